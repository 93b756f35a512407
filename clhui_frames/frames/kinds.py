"""Result frames, to and from the caller's kind of frame."""

from typing import Any

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..errors import InputError, some
from .ids import factorize
from .tables import Frame, Kind, as_table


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

    return pd.DataFrame({column.name: _for_pandas(column) for column in frame}, copy=False)


LIST_COLUMNS: dict[str, type[pl.DataType]] = {
    "itemset": pl.String,
    "levels": pl.Int64,
    "member_utility": pl.Float64,
    "labels": pl.String,
    "antecedents": pl.String,
    "consequents": pl.String,
}


def _for_pandas(column: pl.Series) -> Any:
    if column.dtype == pl.List:
        return _tuples(column)
    if column.dtype.is_integer() and column.has_nulls():  # as floats, long ids would merge
        return column.to_pandas(use_pyarrow_extension_array=True).convert_dtypes()
    return column.to_pandas().copy()  # Polars' own memory is read-only


def _tuples(lists: pl.Series) -> NDArray[Any]:
    """Tuples are made in bulk, all of one length at a time, and share their distinct values."""
    lengths = lists.list.len().fill_null(0).cast(pl.Int64).to_numpy()
    starts = np.cumsum(lengths) - lengths
    codes, values = _coded(lists.explode(keep_nulls=False))
    tuples = np.full(len(lists), None)
    for length in (np.flatnonzero(np.bincount(lengths)[1:]) + 1).tolist():
        rows = np.flatnonzero(lengths == length)
        matrix = sliding_window_view(codes, length)[starts[rows]]
        copies: Any = slice(None)
        if len(values) ** length < 100 * len(rows):  # as for levels: few patterns, many rows
            patterns = matrix @ len(values) ** np.arange(length)
            copies, distinct = factorize(pl.Series(patterns))
            example = np.empty(len(distinct), np.int64)
            example[copies] = np.arange(len(rows))
            matrix = matrix[example]
        cells = iter(values[matrix.ravel()].tolist())
        tuples[rows] = np.fromiter(zip(*[cells] * length, strict=True), object, len(matrix))[copies]
    return tuples


def _coded(column: pl.Series) -> tuple[NDArray[Any], NDArray[Any]]:
    """Codes, and the Python object that each stands for."""
    if column.dtype == pl.Int64 and len(column) and not column.has_nulls():
        numbers = column.to_numpy()
        if numbers.min() >= 0 and (highest := numbers.max()) < len(numbers) // 100:
            return numbers, np.arange(highest + 1).astype(object)  # they are their own codes
    codes, distinct = factorize(column)
    return codes, np.fromiter(distinct, object, len(distinct))
