"""Itemsets are filtered, measured and turned into frames."""
