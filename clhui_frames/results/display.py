"""A result's cells as people read them, in a terminal, a plot or the page."""

import re
from math import floor, log10

import polars as pl

from ..core.compiling import read_only
from ..core.floats import fewest_decimals
from .columns import Column

# Control codes, and the marks that reverse the direction of the text that follows.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
EXACT_DECIMALS = 4
_LAYOUTS = {"count": "{:,}", "share": "{:.2%}", "ratio": "{:,.2f}", "chance": "{:.3f}"}


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def decimals_for(amounts: pl.Series) -> int:
    """All that the amounts have, if those are few; else enough for the smallest to show."""
    values = amounts.cast(pl.Float64).drop_nulls().drop_nans().abs()
    needed = fewest_decimals(read_only(values.to_numpy()))
    if needed <= EXACT_DECIMALS:
        return 0 if amounts.dtype.is_integer() else max(needed, 2)
    smallest = values.filter(values > 0).to_numpy().min()
    return min(needed, max(2, 2 - floor(log10(smallest))))


def as_text(cells: pl.Series, declared: Column | None) -> list[str]:
    """Keys and ids stay as they are. Only our own figures are rounded and grouped."""
    if cells.dtype == pl.List:
        between = " " if declared and declared.is_number else " + "
        values = iter(as_text(cells.explode(keep_nulls=False), declared))
        return [between.join(next(values) for _ in range(n or 0)) for n in cells.list.len()]
    if declared is None or not declared.is_number:
        return list(map(printable, _each(cells, "{}")))
    if declared.holds == "amount":
        return _each(cells, f"{{:,.{decimals_for(cells)}f}}")
    if declared.holds == "estimate":
        return _each(cells, "{:,.0f}" if (cells.abs() >= 100).all() else "{:,.2f}")
    return _each(cells, _LAYOUTS[declared.holds])


def group_names(keys: pl.DataFrame) -> list[str]:
    """A name for each row of keys. A spreadsheet's dates arrive as midnights."""
    cells = []
    for column in keys:
        is_days = column.dtype == pl.Datetime and (column == column.dt.truncate("1d")).all()
        cells.append(as_text(column.dt.date() if is_days else column, None))
    return [", ".join(cell or "(blank)" for cell in row) for row in zip(*cells, strict=True)]


def _each(cells: pl.Series, layout: str) -> list[str]:
    return ["" if value is None else layout.format(value) for value in cells.to_list()]
