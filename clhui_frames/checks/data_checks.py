"""Data that can be mined, but most likely does not mean what it says.

Each check looks at a bounded sample or at the nodes, so that large data pays nothing for it.
"""

from collections import Counter

import numpy as np
import polars as pl

from ..core.taxonomy import SEPARATOR
from ..errors import InputError, counted, some, warn
from ..frames.tables import SAMPLE_ROWS
from ..inputs.catalog import Catalog
from ..inputs.layout import Layout, SalesLayout

GUEST_BASKETS, GUEST_SHARE, GUEST_LEAD = 100, 0.02, 5


def check_lone_items(items: pl.Series, layout: SalesLayout) -> None:
    """For sales in which no basket has two items."""
    if layout.is_export:
        return warn(f"No order of {layout.table} has two items, so nothing is bought together.")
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
    return warn(
        f"No basket has two items: tid ({some(layout.tid)}) looks like a line number. "
        "Name the receipt's column with tid=."
    )


def warn_of_respellings(catalog: Catalog, layout: Layout, is_item_a_level: bool) -> None:
    """Categories whose names differ only by case, accents, letter width or punctuation."""
    taxonomy = catalog.taxonomy
    is_parent, is_sold = (
        np.bincount(n + 1, minlength=taxonomy.size + 1)[1:] > 0
        for n in (taxonomy.parent, catalog.node)
    )
    suspects = is_category = is_parent | is_item_a_level
    if (
        layout.taxonomy and layout.taxonomy.parent
    ):  # a misspelt one may be a leaf that sells nothing
        suspects = is_parent | ~is_sold
    if taxonomy.ids.dtype != pl.String or not is_category.any():
        return
    nodes = np.flatnonzero(suspects)
    letters = (
        pl.col("id")
        .str.normalize("NFKD")
        .str.to_lowercase()
        .str.replace_all(r"(\d)[\p{P}\s]+(\d)", "${1}~${2}")  # 1.5 is not 15
        .str.replace_all(r"[[\p{P}--[#%*@]]\s\u0300-\u036f]", "")  # and C# is not C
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


def warn_of_guests(busiest: Counter[object], baskets: int, column: str) -> None:
    """One id for all unknown buyers would make their real bundles look like one person's habit."""
    most, second, *_ = [*sorted(busiest.values(), reverse=True), 0, 0]
    if most >= max(GUEST_BASKETS, GUEST_SHARE * baskets, GUEST_LEAD * second):
        warn(
            f"The commonest value of {column!r} has {most / baskets:.0%} of the baskets, far more "
            "than any other. If it stands for guests, empty those cells: as one person's habit, "
            "their purchases hide real bundles."
        )
