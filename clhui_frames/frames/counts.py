"""The cells of a wide table, where each column is an item: flags or counts."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..errors import InputError
from .keys import as_float64
from .series import is_text

CELLS_AT_ONCE = 4_000_000

FLAGS = {
    **dict.fromkeys(["true", "t", "yes", "y", "x", "wahr", "vrai", "verdadero"], "1"),
    **dict.fromkeys(["false", "f", "no", "n", "?", "-", "", "nan", "falsch", "faux", "falso"], "0"),
}
_MAY_BE_THOUSANDS = r"^[1-9]\d{0,2}\.\d{3}$"
_USUAL_ZEROS = ["0", "0.0", "False", "FALSE", "false"]


class Filled(NamedTuple):
    """The cells of some rows that are not zero, False or empty."""

    row: Array
    column: Array
    qty: pl.Series


def filled_cells(
    cells: pl.DataFrame, first_column: int, table: str, decimal: str | None = "."
) -> Iterator[Filled]:
    """Columns of one type are taken end to end, as there may be thousands of short ones."""
    height, columns = max(cells.height, 1), cells.get_columns()
    width = max(1, CELLS_AT_ONCE // height)
    for _, run in groupby(range(len(columns)), lambda at: (columns[at].dtype, at // width)):
        places = list(run)
        values = pl.concat([columns[place] for place in places])
        at = _may_count(values).fill_null(False)
        counts = as_counts(values.filter(at), decimal)
        column, row = np.divmod(at.arg_true().to_numpy().astype(np.int64), height)
        if counts.has_nulls():
            name = columns[places[column[counts.is_null().arg_true()[0]]]].name
            unread = values.filter(at).filter(counts.is_null())[0]  # it may be anything, as a name
            is_number = re.fullmatch(_MAY_BE_THOUSANDS, str(unread))
            raise InputError(
                f"{table} column {name!r} has {repr(unread) if is_number else 'other values'}, "
                "and a wide table holds flags or counts. Name the basket's column with tid=, and "
                "drop the other columns that are no items."
            )
        kept = (counts != 0).to_numpy()
        yield Filled(row[kept], column[kept] + first_column + places[0], counts.filter(kept))


def _may_count(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells.cast(pl.Boolean)
    return ~cells.is_in(_USUAL_ZEROS) if cells.dtype == pl.String else cells.is_not_null()


def as_counts(cells: pl.Series, decimal: str | None = ".") -> pl.Series:
    """Int64 where all are whole, else Float64. NaN is zero, and what is no count is null."""
    if is_text(cells):
        text = cells.cast(pl.String).str.strip_chars().str.to_lowercase().replace(FLAGS)
        if decimal != ".":  # 1.200 may then be twelve hundred
            text = text.str.replace(_MAY_BE_THOUSANDS, "")
        cells = text.str.replace(r"^(\d+),(\d{1,2})$", "${1}.${2}").cast(pl.Float64, strict=False)
    elif not (cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null)):
        return pl.Series(dtype=pl.Int64).clear(len(cells))
    numbers = as_float64(cells).fill_nan(0)
    return (
        numbers.cast(pl.Int64) if ((numbers % 1 == 0) & (numbers.abs() < 2**53)).all() else numbers
    )
