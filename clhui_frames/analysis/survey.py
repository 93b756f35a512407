"""What else the sales say about a result, for those who cannot ask for themselves."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from ..engine.loading import Loaded
from ..frames.kinds import FrameKind
from ..frames.tables import places_of
from ..inputs.clues import is_customer_name
from ..options import CompanionOptions
from .companions import find_companions
from .frames import node_frame
from .given import GivenItemsets, in_every_group, in_own_groups
from .groups import Groups
from .measures import measure
from .scope import Scope

MOST_GROUPS = 5000
MOST_MEASURED = 300_000
"""Itemsets times groups."""
MOST_KEPT = 25_000
"""The rows of a breakdown."""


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
    kind: FrameKind

    def nodes(self) -> pl.DataFrame:
        return node_frame(self.whole)

    def companions(self) -> pl.DataFrame | None:
        if not self.whole.taxonomy.is_tree:
            return None
        return find_companions(self.whole, None, CompanionOptions())

    def measured(self, rows: pl.DataFrame, by: list[str]) -> pl.DataFrame | None:
        """Rows of itemsets as these sales have them, each in its own group."""
        if (groups := self._groups(by)) is None:
            return None
        return in_own_groups(
            GivenItemsets.of(rows.select(*by, "itemset")), by, self.whole, groups, measure
        )

    def breakdown(
        self, itemsets: pl.Series, named: pl.DataFrame, *, only_named: bool
    ) -> Breakdown | None:
        """As many of these distinct itemsets as fit. `named` has the keys of a result's rows.

        Groups that are single people or baskets are never shown unless the result names them.
        """
        groups = self._groups(named.columns)
        if groups is None or not named.width or itemsets.is_empty():
            return None
        if only_named or self._are_personal(groups.keys.columns):
            chosen = np.setdiff1d(groups.with_keys(named.unique()), [-1])
            groups = Groups(groups.keys[chosen], groups.cells.take(chosen))
        if not 0 < groups.keys.height <= MOST_GROUPS:
            return None

        itemsets = itemsets.head(MOST_MEASURED // groups.keys.height)
        figures = in_every_group(GivenItemsets.of(itemsets.to_frame()), self.whole, groups, measure)
        place = pl.int_range(pl.len())
        figures = (
            figures.drop(groups.keys.columns)
            .with_columns(of=place % len(itemsets), group=place // len(itemsets))
            .filter(pl.col("baskets") > 0)
            .sort("of", "group")
        )
        whole = figures["of"][MOST_KEPT] if figures.height > MOST_KEPT else len(itemsets)
        return Breakdown(itemsets.head(whole), groups.keys, figures.filter(pl.col("of") < whole))

    def baseline(self, compared: pl.DataFrame) -> pl.DataFrame | None:
        """The keys of the one group that is not among those of a comparison, if it is just one."""
        groups = self._groups(compared.columns)
        if groups is None or not compared.width:
            return None
        others = np.setdiff1d(np.arange(groups.keys.height), groups.with_keys(compared.unique()))
        return groups.keys[others] if len(others) == 1 else None

    def _groups(self, by: list[str]) -> Groups | None:
        """None where the data was prepared without one of these columns."""
        if all(places_of(name, self.data.cells.columns) for name in by):
            return Groups.of(self.data, by, self.kind)
        return None

    def _are_personal(self, by: list[str]) -> bool:
        layout = self.data.layout.sales
        return layout.customer in by or any(map(is_customer_name, by)) or set(layout.tid) <= set(by)
