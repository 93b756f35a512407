"""Exact mining on Dask: split the baskets, mine each partition, recount the candidates."""
