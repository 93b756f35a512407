"""How a page's rows do in each group."""

import polars as pl

from ..core.lists import Lists
from ..results.backdrop import Breakdown
from .given import GivenItemsets, in_every_group
from .group_lists import why_unlisted
from .groups import Groups
from .itemsets import Miner
from .measures import measure
from .scope import Scope

MOST_MEASURED = 300_000
"""Itemsets times groups."""
MOST_KEPT = 25_000
"""The rows of a breakdown."""
WHY = "why it is not listed"


def break_down(
    itemsets: pl.Series, rows: pl.DataFrame, groups: Groups, whole: Scope, bundler: Miner | None
) -> Breakdown:
    """As many of these distinct itemsets as fit. `bundler` found the groups' `rows`, if known."""

    def question(scope: Scope, own: Lists) -> pl.DataFrame:
        reasons = [why_unlisted(bundler, scope, own).alias(WHY)] if bundler else []
        return measure(scope, own).hstack(reasons)

    itemsets, place = itemsets.head(MOST_MEASURED // groups.keys.height), pl.int_range(pl.len())
    figures = (
        in_every_group(GivenItemsets.of(itemsets.to_frame()), whole, groups, question)[
            :, groups.keys.width :
        ]
        .with_columns(of=place % len(itemsets), group=place // len(itemsets))
        .filter(pl.col("baskets") > 0)
        .sort("of", "group")
    )
    if bundler:
        group = groups.with_keys(rows[groups.keys.columns])
        listed = rows.select("itemset", group=group, listed=pl.lit("yes"))
        figures = figures.join(listed, ["itemset", "group"], "left", maintain_order="left")
        figures = figures.with_columns(listed=pl.coalesce("listed", WHY))
    kept = figures["of"][MOST_KEPT] if figures.height > MOST_KEPT else len(itemsets)
    return Breakdown(itemsets.head(kept), groups.keys, figures.filter(pl.col("of") < kept))
