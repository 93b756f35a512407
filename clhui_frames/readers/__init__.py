"""Files become tables."""
