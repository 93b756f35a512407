"""The order of groups that are periods."""

import polars as pl

from ..frames.column_roles import is_named


def names_time(keys: pl.Series) -> bool:
    return keys.dtype.is_temporal() or is_named(keys.name, "date", "any date", "period")


def sortable(keys: pl.Series) -> pl.Series | None:
    """The keys as they sort in time, if that can be told. The alphabet is not the order of Jan
    and Feb, or of W9 and W10."""
    if keys.dtype not in (pl.String, pl.Categorical):
        return keys
    names = keys.cast(pl.String)
    is_numbered = names.str.contains(r"^(\D*\d+\D*|\d{4}\D.*)$").all()  # once, or the year first
    if not is_numbered or names.drop_nulls().str.replace_all(r"\d+", "").n_unique() != 1:
        return None
    return names.str.replace_all(r"\d+", "000000000${0}").str.replace_all(r"\d*(\d{9})", "${1}")
