"""The rows that `where` rules out are not even read, where their source can tell which they are."""

from contextlib import suppress

import polars as pl

from ..frames.libraries import PolarsTable
from ..frames.tables import Table, glance_at
from .expression import Expression, is_by_line
from .layout import SalesLayout
from .ranges import is_gapless, ruled_out


def narrowed(table: Table, layout: SalesLayout) -> tuple[Table, int]:
    """(A table with at least the lines that meet the condition, how many others it lacks.)"""
    if not (where := layout.where) or not is_by_line(where.source) or layout.item_separator:
        return table, 0
    if any(dtype.is_nested() for dtype in glance_at(table, [layout.item], 0).dtypes):
        return table, 0  # its rows are not yet lines
    if isinstance(table, PolarsTable) and isinstance(table.frame, pl.LazyFrame):
        return _filtered(table, where, [*layout.fill_down, *layout.carried])
    if (bounds := table.bounds(where.columns)) is None or may_have_gaps(table, layout):
        return table, 0
    is_skipped = ruled_out(where, bounds, layout.date_format)
    return table.without(is_skipped), int(bounds[where.columns[0]].rows.filter(is_skipped).sum())


def may_have_gaps(table: Table, layout: SalesLayout) -> bool:
    """Whether a row may take a value from the rows above it, which must then be read."""
    names = [*layout.fill_down, *layout.carried]
    known = table.bounds(names) if names else {}
    return known is None or not all(map(is_gapless, known.values()))


def _filtered(table: PolarsTable, where: Expression, gapped: list[str]) -> tuple[Table, int]:
    """Polars does the skipping, if the condition takes the columns just as they are."""
    frame, types = table.frame.lazy(), table.schema
    as_they_are = all(n == column for n, column in where.operands.items()) and all(
        content == "text" and types[name] == pl.String for name, content in where.contents.items()
    )
    gaps = (frame.filter(_is_gap(name, types[name])).select(name).head(1) for name in gapped)
    with suppress(pl.exceptions.PolarsError):  # reading the rows will say what is wrong
        if as_they_are and all(rows.collect().is_empty() for rows in gaps):
            kept = where.filter(frame)
            before, after = (rows.select(pl.len()).collect().item() for rows in (frame, kept))
            return PolarsTable(kept, table.name), before - after
    return table, 0


def _is_gap(name: str, dtype: pl.DataType) -> pl.Expr:
    """The comparisons let Polars settle it from a file's index."""
    cell = pl.col(name)
    if dtype == pl.String:
        return cell.is_null() | (((cell < "!") | (cell > "~")) & (cell.str.strip_chars() == ""))
    return cell.is_null() | cell.is_nan() if dtype.is_float() else cell.is_null()
