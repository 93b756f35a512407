"""Polars frames go back as the caller's kind of frame."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .ids import factorize
from .keys import restore_arrow, restore_pandas, restore_polars
from .tables import Frame, Library, Table


@dataclass(frozen=True)
class FrameKind:
    library: Library = "polars"
    blanks: Mapping[str, Any] = field(default_factory=dict)
    """For each key column whose type is known, its blank: see `keys`."""

    @staticmethod
    def of(table: Table, keys: Iterable[str] = ()) -> "FrameKind":
        blanks = {column: table.blank(column) for column in keys}
        return FrameKind(
            table.library, {c: blank for c, blank in blanks.items() if blank is not None}
        )

    def as_library(self, library: Library) -> "FrameKind":
        """One library's types mean nothing to another."""
        return self if library == self.library else FrameKind(library)

    def typing(self, column: str, blank: Any) -> "FrameKind":
        """For ids that are to be joined on. pandas fails to join categories that have gaps."""
        if hasattr(blank, "dtype") and hasattr(blank.dtype, "ordered"):
            blank = blank.astype(blank.dtype.categories.dtype)
        return self if blank is None else FrameKind(self.library, {**self.blanks, column: blank})

    def give(self, frame: pl.DataFrame, keys: Iterable[str] = ()) -> Frame:
        """The frame in this kind. `keys` get their types back, and in pandas lists are tuples."""
        blanks = {column: self.blanks[column] for column in keys if column in self.blanks}
        if self.library == "polars":
            return frame.with_columns(restore_polars(frame[c], b) for c, b in blanks.items())
        if self.library == "arrow":
            table = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
            for column, blank in blanks.items():
                values = restore_arrow(frame[column], blank)
                table = table.set_column(frame.columns.index(column), column, values)
            return table
        import pandas as pd

        columns = {
            c.name: restore_pandas(c, blanks[c.name]) if c.name in blanks else _for_pandas(c)
            for c in frame
        }
        return pd.DataFrame(columns, copy=False)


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
