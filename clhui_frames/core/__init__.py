"""Arrays, and the compiled work on them that more than one search needs."""
