"""A result with its kind, its columns, and what was read and asked."""
