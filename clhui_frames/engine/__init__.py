"""Holds the sales, in this process or on Dask, and searches, counts and splits them."""
