"""The rows that `where` rules out are not even read, where Polars can tell which they are."""

import polars as pl

from ..errors import InputError, StorageError
from ..frames.parsing import Cells, Request
from ..frames.series import TEXT_TYPES
from ..frames.tables import Table
from .layout import SalesLayout


def wanted_cells(table: Table, request: Request, layout: SalesLayout) -> tuple[list[Cells], int]:
    """(At least the lines that meet the condition, how many others were not read.)"""
    if layout.where and _can_skip(table, layout):
        try:
            parts = table.cells(request, layout.where.filter)
        except StorageError:
            raise
        except (pl.exceptions.PolarsError, InputError):  # reading all rows will say what is wrong
            return table.cells(request), 0
        heights = table.each(lambda sheet: sheet.aggregate(sheet.columns[0], _height).item())
        return parts, sum(heights) - sum(part.rows.height for part in parts)
    return table.cells(request), 0


def may_have_gaps(table: Table, layout: SalesLayout) -> bool:
    """Whether a row may take a value from the rows above it, which must then be read."""
    names = [*layout.fill_down, *layout.carried]
    if not table.can_skip:
        return bool(names)
    return any(table.aggregate(name, _first_gap).len() for name in names)


def _can_skip(table: Table, layout: SalesLayout) -> bool:
    assert layout.where
    if not table.can_skip or layout.has_lists:
        return False
    return layout.where.is_by_line and not may_have_gaps(table, layout)


def _height(column: pl.LazyFrame) -> pl.LazyFrame:
    return column.select(pl.len())


def _first_gap(column: pl.LazyFrame) -> pl.LazyFrame:
    """The comparisons let Polars settle it from a file's index."""
    cell, (dtype,) = pl.first(), column.collect_schema().dtypes()
    is_gap = cell.is_null()
    if dtype in TEXT_TYPES:
        cell = cell if dtype == pl.String else cell.cast(pl.String)
        is_gap |= ((cell < "!") | (cell > "~")) & (cell.str.strip_chars() == "")
    elif dtype.is_float():
        is_gap |= cell.is_nan()
    return column.filter(is_gap).head(1)
