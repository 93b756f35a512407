"""Data that can be mined, but most likely does not mean what it says.

Each check looks at a bounded sample or at the nodes, so that large data pays nothing for it.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.taxonomy import SEPARATOR, Taxonomy
from ..errors import InputError, counted, some, warn
from ..frames.ids import factorize_rows
from ..frames.keys import stacked_frames
from ..frames.tables import SAMPLE_ROWS, Table
from ..inputs.column_roles import (
    TOTAL_NAME,
    are_negative,
    days_of,
    is_place_name,
    may_hold_days,
    words,
)
from ..inputs.layout import SalesLayout

SPANNING_SHARE = 0.1
NEARLY_ALL = 0.9
GUEST_BASKETS, GUEST_SHARE, GUEST_LEAD = 100, 0.02, 5


def warn_of_recurring_baskets(table: Table, layout: SalesLayout, lines: int, again_at: int) -> None:
    """`again_at` is the row where the first basket's number last comes up: it is worth a look."""
    others = [name for name in dict.fromkeys(table.columns) if name not in layout.basket]
    suspects = [n for n in others if is_place_name(n) or may_hold_days(n, table.dtype(n))]
    if not suspects:
        return
    shelved = [layout.item] if "location" in map(words, suspects) else []
    columns = list(dict.fromkeys([*layout.basket, *suspects, *layout.worth.columns, *shelved]))
    starts = [0, again_at] if again_at >= SAMPLE_ROWS else [0]
    rows = stacked_frames([table.sample(columns, start) for start in starts])
    for name in layout.worth.columns:  # a return may quote its receipt, on another day
        rows = rows.filter(~are_negative(rows[name]))
    suspects = [name for name in suspects if not _holds_shelves(rows, name, layout.item)]
    if spanned := columns_spanned(rows, layout.basket, suspects, is_whole=lines <= SAMPLE_ROWS):
        warn(
            f"Many baskets of {layout.table} have lines with different {some(spanned)}, so their "
            "receipt numbers seem to recur, and different baskets were merged. If that is not "
            f"meant, write tid={[*layout.tid, *spanned]}."
        )


def _holds_shelves(rows: pl.DataFrame, name: str, item: str) -> bool:
    """A location that follows from the product is a place in the store, and not a store."""
    if words(name) != "location" or name == item:
        return False
    return rows.select(item, name).n_unique() == rows[item].n_unique() < rows.height


def columns_spanned(
    rows: pl.DataFrame, basket: Sequence[str], suspects: Sequence[str], *, is_whole: bool
) -> list[str]:
    """The places and days among `suspects` that often vary within a basket."""
    values = {name: rows[name] if is_place_name(name) else days_of(rows[name]) for name in suspects}
    varying = {
        name: cells
        for name, cells in values.items()
        if cells is not None and not cells.dtype.is_nested()
    }
    if not varying:
        return []
    keys = [rows[name].alias(f"key {place}") for place, name in enumerate(basket)]
    cells = [cells.alias(str(place)) for place, cells in enumerate(varying.values())]
    baskets = (
        pl.DataFrame([*keys, *cells])
        .group_by([key.name for key in keys])
        .agg(pl.len(), *(pl.col(c.name).drop_nulls().n_unique() > 1 for c in cells))
    )
    # A sample shows only some of a basket's lines, and one line cannot differ from itself.
    judged = baskets.height if is_whole else int((baskets["len"] > 1).sum())
    spanning = (baskets[c.name].sum() for c in cells)
    return [
        name
        for name, n in zip(varying, spanning, strict=True)
        if n and n >= SPANNING_SHARE * judged
    ]


def repeats_a_total(keys: Sequence[pl.Series], amounts: pl.Series) -> bool:
    """Whether nearly each basket of several lines has one amount on all, and baskets differ."""
    # Where most neighbours in a basket differ, as in nearly all sales, nothing need be grouped.
    differs = amounts[1:].ne_missing(amounts[:-1]).to_numpy()
    are_neighbours = np.all([(key[1:].eq_missing(key[:-1])).to_numpy() for key in keys], axis=0)
    if 2 * np.count_nonzero(differs & are_neighbours) > np.count_nonzero(are_neighbours):
        return False
    baskets = (
        pl.DataFrame({"basket": factorize_rows(keys)[0], "amount": amounts})
        .group_by("basket")
        .agg(pl.len(), first=pl.col("amount").first(), values=pl.col("amount").n_unique())
        .filter(pl.col("len") > 1)
    )
    flat = baskets.filter(values=1)
    has_evidence = flat["first"].n_unique() > 1 and flat["len"].sum() - flat.height >= 3
    return has_evidence and flat.height >= NEARLY_ALL * baskets.height


def warn_of_repeated_totals(head: pl.DataFrame, layout: SalesLayout) -> None:
    """`head` is the first rows of `read_rows`."""
    worth, keys = layout.worth, [head[name] for name in layout.basket]
    money = [name for name in worth.columns if name != worth.quantity]
    if money and all(repeats_a_total(keys, head[name]) for name in money):
        warn(
            f"{layout.table} column {money[0]!r} has one value on all lines of a basket, like an "
            "order's total. It then counts once for each line. Name each line's own value with "
            "utility=, or its price with unit_profit=."
        )


def check_lone_items(items: pl.Series, layout: SalesLayout) -> None:
    """For sales in which no basket has two items."""
    texts = items.head(SAMPLE_ROWS).cast(pl.String).to_list()
    for separator in "" if layout.item_separator else "|;,+":
        pieces = Counter(
            piece.strip(" []{}'\"") for text in texts for piece in text.split(separator)
        )
        joined = [text for text in texts if separator in text]
        if 3 * len(joined) >= len(texts) and 2 * sum(n > 1 for n in pieces.values()) >= len(pieces):
            raise InputError(
                f"No basket has two items, and {layout.table} column {layout.item!r} seems to hold "
                f"several in a cell, such as {joined[0]!r}. Write item_separator={separator!r}. "
                "If those are single items, name the receipt's column with tid=."
            )
    warn(
        f"No basket has two items: tid ({some(layout.tid)}) looks like a line number. "
        "Name the receipt's column with tid=."
    )


def warn_of_respellings(taxonomy: Taxonomy, suspects: Array, is_category: Array) -> None:
    """Categories whose names differ only by case, accents, letter width or punctuation."""
    if taxonomy.ids.dtype != pl.String or not is_category.any():
        return
    nodes = np.flatnonzero(suspects)
    letters = (
        pl.col("id")
        .str.normalize("NFKD")
        .str.to_lowercase()
        .str.replace_all(r"(\d)[\p{P}\s]+(\d)", "${1}~${2}")  # 1.5 is not 15
        .str.replace_all(r"[\p{P}\s\u0300-\u036f]", "")
    )
    frame = pl.DataFrame(
        {
            "id": taxonomy.ids.gather(nodes),
            "parent": taxonomy.parent_ids.gather(nodes),
            "is_category": is_category[nodes],
        }
    )
    alike = frame.with_columns(letters=letters).filter(pl.col("letters").is_duplicated())
    # Paths under two spellings of a department differ too, but say nothing new.
    is_inherited = pl.col("id").str.starts_with(pl.col("parent") + SEPARATOR).fill_null(
        False
    ) & pl.col("parent").is_in(alike["id"].implode())
    names = (
        alike.filter(~is_inherited.fill_null(False))
        .group_by("letters")
        .agg(pl.col("id").sort(), pl.col("is_category").any())
        .filter(pl.col("is_category") & (pl.col("id").list.len() > 1))["id"]
        .sort()
    )
    if len(names):
        warn(
            f"The taxonomy spells {counted(len(names), 'name')} in more than one way: "
            f"{some(names.to_list())}. Each spelling is a category of its own. If they are meant "
            "as one, spell them alike."
        )


def refuse_total_rows(items: pl.Series, units: Array, table: str) -> None:
    """A product may be called Total, but it is not worth just what all the others are together."""
    if items.dtype != pl.String:
        return
    is_total = items.str.contains(TOTAL_NAME).to_numpy()
    others = int(units[~is_total].sum())
    # Twice as much, where each receipt has its total and the file has one too.
    is_sum = np.isclose(units[is_total, None], [others, 2 * others], rtol=1e-4, atol=0).any(axis=1)
    if others and np.count_nonzero(~is_total) > 1 and is_sum.any():
        names = items.gather(np.flatnonzero(is_total)[is_sum]).sort().to_list()
        raise InputError(
            f"{table} has rows of totals, which would count as sales of {some(names)}. Drop them, "
            f"or write exclude={names!r}."
        )


def warn_of_guests(busiest: Counter[object], baskets: int, column: str) -> None:
    """One id for all unknown buyers would make their real bundles look like one person's habit."""
    (customer, most), (_, second) = [*busiest.most_common(2), (None, 0), (None, 0)][:2]
    if most >= max(GUEST_BASKETS, GUEST_SHARE * baskets, GUEST_LEAD * second):
        warn(
            f"The customer {customer!r} has {most / baskets:.0%} of the baskets, far more than any "
            f"other. If that stands for guests, empty those cells of {column!r}: as one person's "
            "habit, their purchases hide real bundles."
        )
