"""Sales of other shapes become the long table, so that nothing further in knows of shapes."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from ..core.forks import refuse_fork
from ..core.lists import Lists
from ..errors import InputError, warn
from ..frames.column_roles import are_flags
from ..frames.counts import as_counts
from ..frames.faults import refuse_rows
from ..frames.ids import clean_ids
from ..frames.libraries import as_table
from ..frames.names import only
from ..frames.series import from_objects, is_instance
from ..frames.sheets import sheet_of
from ..frames.tables import SAMPLE_ROWS, Frame, Library, Table

PART_STRIDE = 2**32
"""Where baskets are known by their rows, each part of a table has this many numbers to itself."""

_PYTHONS_PADDING = ["nan", "None", "<NA>"]
_PADDING = [*_PYTHONS_PADDING, "NA", "NaN", "NULL", "#N/A"]


def as_sales_table(df: Frame) -> Table:
    """Like `as_table`, but a list of baskets will do, or a generator of them."""
    refuse_fork()
    df = list(df) if isinstance(df, Iterator) and not hasattr(df, "__arrow_c_stream__") else df
    is_column = isinstance(df, pl.Series) or is_instance(df, "pandas", "Series")
    if not (isinstance(df, list | tuple) or is_column):
        return as_table(df, "df")
    baskets = df.to_list() if is_column else df
    for kind, other in {type(basket): basket for basket in baskets}.items():
        is_list = hasattr(kind, "__len__") and not issubclass(kind, str | bytes | Mapping)
        if not is_list or hasattr(other, "columns"):
            raise InputError(
                f"df must be a frame, or a list of lists of items, but has a {kind.__name__}."
            )
    _refuse_records(baskets[:1000])
    items = from_objects(list(chain.from_iterable(baskets)), is_amount=False)
    lengths = np.fromiter(map(len, baskets), np.int64, len(baskets))
    lists = Lists.of_lengths(lengths, lengths).to_series(items)
    refuse_flags(lists, "df", "Pass a frame with the items' names as its columns.")
    lines = basket_lines(_without_padding(lists), 0, "df")
    library: Library = "polars" if isinstance(df, pl.Series) else "pandas"
    return Table("df", [sheet_of(lines, "df")], library)


def refuse_flags(baskets: pl.Series, table: str, remedy: str) -> None:
    """The rows of a one-hot table would pass for baskets of the items 0 and 1."""
    head = baskets.head(SAMPLE_ROWS).drop_nulls()
    cells = head.explode().drop_nulls()
    if cells.is_empty() or cells.dtype.is_nested() or not are_flags(cells.unique()):
        return
    has_repeats = (head.list.n_unique() < head.list.len()).any()
    has_both = as_counts(cells.unique()).n_unique() == 2 or head.explode().has_nulls()
    is_table = head.list.len().n_unique() == 1 and has_both
    if cells.dtype == pl.Boolean or (has_repeats and is_table):
        raise InputError(f"{table} has flags and no items: it is in the wide format. {remedy}")


def padding_in(baskets: pl.Series) -> list[str]:
    """The words for an empty cell with which some end, if all have been padded to one length."""
    if baskets.dtype != pl.List(pl.String) or baskets.list.len().n_unique() > 1:
        return []
    ends = baskets.list.last()
    return ends.filter(ends.is_in(_PADDING)).unique().to_list()


def _without_padding(baskets: pl.Series) -> pl.Series:
    """As `df.astype(str)` leaves it. A list is typed, so it takes a repeat to show that."""
    for word in padding_in(baskets):
        if (baskets.list.tail(2).list.count_matches(word) == 2).any():
            baskets = baskets.list.filter(pl.element() != word)
        elif word in _PYTHONS_PADDING:
            warn(
                f"The baskets of df have one length, and some end in {word!r}, which counts as an "
                "item. If it is padding, leave it out, or pad with None."
            )
    return baskets


def basket_lines(baskets: pl.Series, first: int, table: str) -> pl.DataFrame:
    """`tid`, `item` and `qty` from a list of items for each basket. The first has that number."""
    lines = baskets.to_frame("item").with_columns(
        tid=pl.int_range(first, first + pl.len(), dtype=pl.Int64)
    )
    lines = lines.explode("item")
    named = lines.with_columns(clean_ids(lines["item"], table)).drop_nulls("item")
    return named.group_by("tid", "item", maintain_order=True).agg(qty=pl.len().cast(pl.Int64))


def one_item_a_row(
    rows: pl.DataFrame,
    table: Table,
    product: Sequence[str],
    amounts: Sequence[str],
    separator: str | None,
) -> pl.DataFrame:
    """Spread out lists of items, and the lists of their amounts, names or categories beside them.

    `product` is the item's column, and then those that describe it.
    """
    item, *described = product
    if separator:
        rows = _with_lists(rows, item, amounts, described, separator)
    lists = [column.name for column in rows if column.dtype in (pl.List, pl.Array)]
    if item not in lists:
        return rows
    rows = rows.with_columns(rows[n].arr.to_list() for n in lists if rows[n].dtype == pl.Array)
    refuse_flags(rows[item], f"{table.name} column {item!r}", "Give each item a column of its own.")
    if lists == [item]:
        rows = rows.with_columns(_without_padding(rows[item]))
    counts = {
        name: pl.col(name).list.len().fill_null(0) if name in lists else pl.lit(1)
        for name in dict.fromkeys([*amounts, *lists])
    }
    has_amounts = (counts[n] > 0 if n in lists else pl.col(n).is_not_null() for n in amounts)
    rows = rows.filter(pl.any_horizontal(counts[item] > 0, *has_amounts))
    for name, count in counts.items():
        refuse_rows(
            rows.select(counts[item] != count).to_series(),
            only(rows, list(dict.fromkeys([item, name]))),
            f"{table.name} column {name!r} does not have one value for each item of {item!r}",
            "One amount cannot be shared out among several items. Give a list of them, or count "
            "each item once with qty=1.",
        )
    lines = rows.explode(lists)
    texts = [lines[name] for name in amounts if separator and lines[name].dtype == pl.String]
    stripped = (text.str.strip_chars().replace("", None) for text in texts)
    lines = lines.with_columns(map(table.as_amounts, stripped))
    # An amount with no item stays, to be refused like any other.
    is_named = clean_ids(lines[item], table.name).is_not_null()
    return lines.filter(pl.any_horizontal(is_named, *(pl.col(n).is_not_null() for n in amounts)))


def single_values(cells: pl.Series, separator: str | None) -> pl.Series:
    """The values of a column, with those of its lists and joined cells taken one by one."""
    if separator and cells.dtype == pl.String:
        cells = _split(cells, separator)
    return cells.explode() if cells.dtype in (pl.List, pl.Array) else cells


def _with_lists(
    rows: pl.DataFrame, item: str, amounts: Sequence[str], described: Sequence[str], separator: str
) -> pl.DataFrame:
    if rows[item].dtype.is_nested():
        return rows
    items = _split(rows[item].cast(pl.String), separator)
    texts = [rows[name] for name in [*amounts, *described] if rows[name].dtype == pl.String]
    # One category may stand for all the items of its row.
    joined = [
        text
        for text in texts
        if text.name in amounts
        or (text.str.contains(separator, literal=True) & (items.list.len() > 1)).any()
    ]
    return rows.with_columns(items, *(_split(text, separator) for text in joined))


def _split(cells: pl.Series, separator: str) -> pl.Series:
    """A list that was saved as Python prints it, `['fig', 'oat']`, loses its wrapping."""
    cells = cells.str.strip_chars().replace("", None)
    is_tuple = r"|\([^()]*,[^()]*\)|\(['\"].*['\"],?\)" if separator.strip() == "," else ""
    if not cells.str.contains(rf"^(\[.*\]|\{{.*\}}{is_tuple})$").all():
        return cells.str.strip_suffix(separator.strip()).str.split(separator)
    marks = pl.escape_regex(separator.strip() or separator)
    pieces = (
        cells.str.slice(1)
        .str.head(-1)
        .str.extract_all(rf"""'[^']*'|"[^"]*"|[^\s{marks}][^{marks}]*""")
    )
    return pieces.list.eval(pl.element().str.replace(r"""^['"](.*)['"]$""", "${1}"))


def _refuse_records(rows: Sequence[Any]) -> None:
    """The rows of a long table, such as (1, "tea", 2), would pass for baskets."""
    shapes = {
        tuple(isinstance(c, Real | Decimal) and not np.isnan(float(c)) for c in row) for row in rows
    }
    if len(rows) > 1 and len(shapes) == 1 and len(set(shapes.pop())) == 2:
        raise InputError(
            "df is read as a list of baskets, but each looks like a row of a table. "
            "Make a frame of the rows, with the columns tid, item and qty."
        )
