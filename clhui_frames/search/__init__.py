"""The searches, and the counting of given itemsets."""
