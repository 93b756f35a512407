"""Data that may not mean what it seems to, and what to try. Nothing here changes an answer."""
