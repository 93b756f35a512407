"""What else the sales say about a result, for those who cannot ask for themselves."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from ..engine.loading import Loaded
from ..frames.kinds import Kind
from ..frames.tables import places_of
from ..options import CompanionOptions
from .columns import group_columns
from .companions import find_companions
from .given import Given, in_every_group, in_own_groups
from .groups import Groups
from .measures import measure
from .results import node_frame
from .scope import Scope

MOST_GROUPS = 5000
MOST_MEASURED = 300_000
"""Itemsets times groups."""


class Breakdown(NamedTuple):
    """Some itemsets in every group."""

    itemsets: pl.Series
    keys: pl.DataFrame
    figures: pl.DataFrame
    """The measures, with the places of the itemset and the group in `of` and `group`.

    An itemset has no row for a group in which no basket holds it.
    """


@dataclass(frozen=True)
class Survey:
    whole: Scope
    data: Loaded
    kind: Kind

    def nodes(self) -> pl.DataFrame:
        return node_frame(self.whole)

    def companions(self) -> pl.DataFrame | None:
        if not self.whole.taxonomy.is_tree:
            return None
        return find_companions(self.whole, None, CompanionOptions())

    def with_measures(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Add the measures that rows of itemsets lack, unless they come from other sales."""
        own, groups = group_columns(rows.columns), self._groups_of(rows)
        if groups is None or "adjusted_lift" in rows.columns:
            return rows
        measured = in_own_groups(Given.of(rows), own, self.whole, groups, measure)
        if not np.allclose(rows["utility"].cast(pl.Float64), measured["utility"], 1e-12, 0):
            return rows
        return rows.hstack(measured.drop(rows.columns, strict=False))

    def breakdown(self, itemsets: pl.Series, rows: pl.DataFrame) -> Breakdown | None:
        """The first of these distinct itemsets, in the groups by which `rows` are split."""
        groups = self._groups_of(rows)
        if groups is None or not 0 < groups.keys.height <= MOST_GROUPS or itemsets.is_empty():
            return None
        itemsets = itemsets.head(MOST_MEASURED // groups.keys.height)
        figures = in_every_group(Given.of(itemsets.to_frame()), self.whole, groups, measure)
        place = pl.int_range(pl.len())
        figures = figures.drop(groups.keys.columns).with_columns(
            of=place % len(itemsets), group=place // len(itemsets)
        )
        return Breakdown(itemsets, groups.keys, figures.filter(pl.col("baskets") > 0))

    def baseline(self, changes: pl.DataFrame) -> pl.DataFrame | None:
        """The keys of the one group that has no rows in a comparison, if it is just one."""
        groups = self._groups_of(changes)
        if groups is None or not groups.keys.width:
            return None
        compared = groups.with_keys(changes.select(group_columns(changes.columns)).unique())
        others = np.setdiff1d(np.arange(groups.keys.height), compared)
        return groups.keys[others] if len(others) == 1 else None

    def _groups_of(self, rows: pl.DataFrame) -> Groups | None:
        """None where the data was prepared without one of their group columns."""
        own = group_columns(rows.columns)
        if all(places_of(name, self.data.cells.columns) for name in own):
            return Groups.of(self.data, own, self.kind)
        return None
