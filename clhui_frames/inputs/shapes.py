"""Sales of other shapes become the long table, so that nothing further in knows of shapes."""

from collections.abc import Sequence
from itertools import chain
from numbers import Number
from typing import Any

import numpy as np
import polars as pl

from ..core.lists import Lists
from ..errors import InputError
from ..frames.faults import refuse_rows
from ..frames.ids import clean_ids
from ..frames.libraries import PolarsTable, as_table
from ..frames.series import LIST_TYPES, from_objects, is_instance
from ..frames.tables import Frame, Table

PART_STRIDE = 2**32
"""Where baskets are known by their rows, each part of a table has this many numbers to itself."""


def as_sales_table(df: Frame) -> Table:
    """Like `as_table`, but a list of baskets will do."""
    is_column = isinstance(df, pl.Series) or is_instance(df, "pandas", "Series")
    if not (isinstance(df, list | tuple) or is_column):
        return as_table(df, "df")
    baskets = df.to_list() if is_column else df
    for other in (basket for basket in baskets if not isinstance(basket, LIST_TYPES)):
        raise InputError(f"df must be a frame, or a list of lists of items, but has {other!r}.")
    _refuse_records(baskets[:1000])
    items = from_objects(list(chain.from_iterable(baskets)), is_amount=False)
    lengths = np.fromiter(map(len, baskets), np.int64, len(baskets))
    lines = basket_lines(Lists.of_lengths(lengths, lengths).to_series(items), 0, "df")
    return PolarsTable(lines, "df", "polars" if isinstance(df, pl.Series) else "pandas")


def basket_lines(baskets: pl.Series, first: int, table: str) -> pl.DataFrame:
    """`tid`, `item` and `qty` from a list of items for each basket. The first has that number."""
    lines = baskets.to_frame("item").with_columns(
        tid=pl.int_range(first, first + pl.len(), dtype=pl.Int64)
    )
    lines = lines.explode("item")
    named = lines.with_columns(clean_ids(lines["item"], table)).drop_nulls("item")
    return named.group_by("tid", "item", maintain_order=True).agg(qty=pl.len().cast(pl.Int64))


def one_item_a_row(
    rows: pl.DataFrame, table: Table, item: str, amounts: Sequence[str], separator: str | None
) -> pl.DataFrame:
    """Spread out lists of items, and the lists of their amounts or names beside them."""
    if separator and not rows[item].dtype.is_nested():
        rows = rows.with_columns(_split(rows[item].cast(pl.String), separator))
    if separator:
        texts = [rows[name] for name in amounts if rows[name].dtype == pl.String]
        rows = rows.with_columns(_split(text, separator) for text in texts)
    lists = [column.name for column in rows if column.dtype in (pl.List, pl.Array)]
    if item not in lists:
        return rows
    rows = rows.with_columns(rows[n].arr.to_list() for n in lists if rows[n].dtype == pl.Array)
    rows = rows.filter(rows[item].list.len() > 0)
    lengths = rows[item].list.len()
    for name in dict.fromkeys([*amounts, *lists]):
        own = rows[name].list.len().fill_null(0) if name in lists else 1
        refuse_rows(
            lengths != own,
            rows,
            f"{table.name} column {name!r} does not have one value for each item of {item!r}",
            "One amount cannot be shared out among several items. Give a list of them, or count "
            "each item once with qty=1.",
        )
    lines = rows.explode(lists)
    lines = lines.filter(clean_ids(lines[item], table.name).is_not_null())
    texts = [lines[name] for name in amounts if separator and lines[name].dtype == pl.String]
    return lines.with_columns(table.as_amounts(text.str.strip_chars()) for text in texts)


def _split(cells: pl.Series, separator: str) -> pl.Series:
    """A list that was saved as Python prints it, `['fig', 'oat']`, loses its wrapping."""
    cells = cells.str.strip_chars()
    if not cells.str.contains(r"^(\[.*\]|\{.*\})$").all():
        return cells.str.strip_suffix(separator.strip()).str.split(separator)
    pieces = cells.str.slice(1).str.head(-1).str.split(separator)
    return pieces.list.eval(pl.element().str.replace(r"""^\s*['"](.*)['"]\s*$""", "${1}"))


def _refuse_records(rows: Sequence[Any]) -> None:
    """The rows of a long table, such as (1, "tea", 2), would pass for baskets."""
    shapes = {tuple(isinstance(cell, Number) for cell in row) for row in rows}
    if len(rows) > 1 and len(shapes) == 1 and len(set(shapes.pop())) == 2:
        raise InputError(
            f"df is read as a list of baskets, but {rows[0]!r} looks like a row of a table. "
            "Make a frame of the rows, with the columns tid, item and qty."
        )
