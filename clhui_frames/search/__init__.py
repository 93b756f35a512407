"""The searches for itemsets. They see only arrays."""
