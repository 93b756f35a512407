"""pandas, Polars and Arrow frames come in as Polars columns, and go back out."""
