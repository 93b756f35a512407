"""Result frames, to and from the caller's kind of frame."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..errors import InputError, some
from ..inputs.tables import Frame, Kind, as_table


def read_frame(result: Frame) -> tuple[pl.DataFrame, Kind]:
    """A result of any kind as a Polars frame, and the kind that it had."""
    table = as_table(result, "result")
    frame = table.read(table.columns)
    # pandas keeps no type for an empty column of tuples.
    untyped = [
        pl.col(name).cast(pl.List(dtype))
        for name, dtype in LIST_COLUMNS.items()
        if frame.schema.get(name) == pl.Null
    ]
    return frame.with_columns(untyped), table.kind


def read_itemsets(result: Frame) -> pl.DataFrame:
    """A result that must have its itemsets as lists, as a Polars frame."""
    frame, _ = read_frame(result)
    if frame.schema.get("itemset") != pl.List or "utility" not in frame.columns:
        raise InputError(
            "result needs the columns 'itemset', of lists, and 'utility'. "
            f"Its columns are {some(frame.columns, 40)}."
        )
    return frame


def to_kind(frame: pl.DataFrame, kind: Kind) -> Frame:
    """Give a Polars frame back as the caller's kind. In pandas, lists become tuples."""
    if kind == "polars":
        return frame
    if kind == "arrow":
        return frame.to_arrow(compat_level=pl.CompatLevel.oldest())
    import pandas as pd

    return pd.DataFrame(
        {c.name: _tuples(c) if c.dtype == pl.List else c.to_pandas() for c in frame}, copy=False
    )


LIST_COLUMNS: dict[str, type[pl.DataType]] = {
    "itemset": pl.String,
    "levels": pl.Int64,
    "member_utility": pl.Float64,
    "labels": pl.String,
    "antecedents": pl.String,
    "consequents": pl.String,
}


def _tuples(lists: pl.Series) -> NDArray[Any]:
    return np.fromiter((row and tuple(row) for row in lists.to_list()), object, len(lists))
