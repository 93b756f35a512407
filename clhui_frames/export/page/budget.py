"""Which nodes fit on a page that mail still takes."""

import polars as pl

from ...results.about import FEWEST_BASKETS_NAMED
from ..csv_results import csv_lines
from .contents import Contents

PAGE_BYTES = 4_800_000
LEAST_BYTES = 1_500_000
"""The nodes get this much whatever the rows take."""
ROW_BYTES, NODE_BYTES, COMPANION_BYTES = 90, 44, 45
"""About what each takes in the page's data, beside its names and its line of CSV."""
WEIGHTY_NODES = 3000
"""A product that is seldom sold may still be worth much, or lose much, and belong on the map."""


def fitting(nodes: pl.DataFrame, contents: Contents) -> pl.Series:
    """The ids of those in the rows; then of the common nodes that there is room for."""
    node, is_in_rows = pl.col("node"), pl.col("is_in_rows")
    is_category = node.is_in(pl.col("parent").implode())
    is_weighty = pl.col("utility").abs().rank("ordinal", descending=True) <= WEIGHTY_NODES
    room = max(PAGE_BYTES - _bytes_of_rows(contents), LEAST_BYTES)

    in_turn = nodes.filter(is_in_rows | (pl.col("baskets") >= FEWEST_BASKETS_NAMED)).sort(
        ~is_in_rows, ~is_category, ~is_weighty, -pl.col("baskets"), maintain_order=True
    )
    chosen = [in_turn.filter(is_in_rows | (_bytes_of_node(contents).cum_sum() <= room))]
    while len(parents := chosen[-1]["parent"].drop_nulls()):
        chosen.append(nodes.filter(node.is_in(parents.implode())))
    return pl.concat(part["node"] for part in chosen)


def _bytes_of_rows(contents: Contents) -> int:
    results = (excerpt.result for excerpt in contents.excerpts)
    lines = [line for result in results for line in csv_lines(result, decimal_comma=False)[1]]
    opened = sum(part.figures.height for part in (contents.breakdown, contents.trends) if part)
    return len("".join(lines).encode()) + ROW_BYTES * (len(lines) + opened)


def _bytes_of_node(contents: Contents) -> pl.Expr:
    own = NODE_BYTES + pl.col("name").str.len_bytes() + pl.col("other_id").str.len_bytes()
    if contents.companions is None:
        return own
    owners, counts = contents.companions.best["node"].cast(pl.String).value_counts()
    companions = pl.col("node").replace_strict(owners, counts, default=0, return_dtype=pl.Int64)
    return own + COMPANION_BYTES * companions
