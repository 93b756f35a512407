"""Itemsets and nodes become frames."""

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.itemsets import Itemsets
from ..core.lists import Lists
from ..core.threads import look_up
from .scope import Scope


def itemset_frame(found: Itemsets, scope: Scope) -> pl.DataFrame:
    members, taxonomy = found.members, scope.taxonomy
    return pl.DataFrame(
        {
            "itemset": of_members(members, taxonomy.ids),
            "utility": scope.scale.to_amounts(found.utility),
            "levels": members.to_series(look_up(taxonomy.level, members.values)),
        }
    )


def of_members(members: Lists, by_node: pl.Series) -> pl.Series:
    """A list column with each member's value."""
    if by_node.dtype == pl.String:
        return members.to_series(by_node[members.values.view(np.uint32)])
    # NumPy asks for huge pages, which makes its gather several times as fast for a large result.
    return members.to_series(look_up(by_node.to_numpy(), members.values))


def nullable(values: Array) -> pl.Series:
    return pl.Series(values, nan_to_null=True)


def node_frame(scope: Scope) -> pl.DataFrame:
    """Each item and category that has sales."""
    taxonomy, totals = scope.taxonomy, scope.sales.totals
    frame = pl.DataFrame(
        {
            "node": taxonomy.ids,
            "parent": taxonomy.parent_ids,
            "label": taxonomy.labels,
            "level": taxonomy.level,
            "utility": scope.scale.to_amounts(totals.utility),
            "baskets": totals.baskets,
        }
    )
    return frame.filter(pl.col("baskets") > 0).sort("level", "node")
