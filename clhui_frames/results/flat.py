"""A result's columns as the cells of a spreadsheet, and back."""

import polars as pl

JOINER = " | "


def plain(column: pl.Series) -> pl.Series:
    """Times of day and durations as text, since a spreadsheet would take them for dates."""
    return column.dt.to_string() if column.dtype in (pl.Time, pl.Duration) else column


def joined(lists: pl.Series, *, decimal_comma: bool = False) -> pl.Series:
    """Each list as one cell. A value's own `|` gets a backslash where it could pass for ours."""
    values = pl.element().cast(pl.String)
    if lists.dtype == pl.List(pl.String):
        values = values.str.replace_all(r"(^| )(\\*)\|", r"${1}${2}\|")
    elif decimal_comma:
        values = values.str.replace(".", ",", literal=True)
    return lists.list.eval(values).list.join(JOINER)


def split(cells: pl.Series) -> pl.Series:
    values = pl.element().str.replace_all(r"(^| )(\\*)\\\|", "${1}${2}|")
    return cells.str.split(JOINER).list.eval(values)
