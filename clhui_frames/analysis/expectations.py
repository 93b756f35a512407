"""How often nodes would meet if the trip had no part in it. docs/measures.md has the formulas."""

from functools import cached_property

import numpy as np
import polars as pl

from ..core.chance import LeastExpected, SizeShares, least_of_pairs
from ..core.compiling import Array
from ..core.lists import batches, renumbering
from ..core.progress import Progress
from ..core.strata import Grain, band_of
from ..core.threads import in_threads
from ..engine.sales import LocalSales
from .scope import Scope

EXPECTED_AT_ONCE = 20_000
FACTORS_AT_ONCE = 100_000
MORE_THAN_WEEKS = 5000
"""Of so many different dates in any sales, two are in one week."""


class Expectations:
    """For pairs of some distinct nodes, given as the rows of a matrix."""

    def __init__(self, scope: Scope, nodes: Array) -> None:
        self.scope, self._nodes = scope, nodes

    def baskets(self, pairs: Array) -> Array:
        """Those that would hold both, if each kept its size and drew its items at random."""
        return self._by_band(pairs, np.zeros(len(self.scope.sizes), np.uint8))[:, 0]

    def fewer_baskets(self, pairs: Array) -> Array:
        """Just under `baskets`, and far quicker."""
        return least_of_pairs(self.least, self._place[pairs])

    def factors(self, pairs: Array) -> Array:
        """For each context, how many times as often as that they meet on different trips.

        A last column has the same for the gaps. Baskets that lack a date, say, are compared only
        with each other, so that having one is a cause of its own, which no context counts again.
        """
        factors = np.ones((len(pairs), len(self.scope.contexts.columns) + 1))
        if not (len(pairs) and self.scope.contexts.columns):
            return factors
        if len(self.scope.by_gaps) == 1:
            factors[:, :-1] = self._of_contexts(pairs)
        else:
            expected = np.array([part.baskets(pairs) for part in self._by_gaps])
            own = np.array([part._of_contexts(pairs) for part in self._by_gaps])
            weighted, total = np.nansum(own * expected[..., None], axis=0), expected.sum(axis=0)
            factors[:, :-1] = ratio(weighted, total[:, None])
            factors[:, -1] = ratio(total, self.baskets(pairs))
        if self._weeks_fix_the_hour():
            factors[:, 1] = 1
        return factors

    @cached_property
    def _by_gaps(self) -> list["Expectations"]:
        for scope in self.scope.by_gaps:
            scope.sales.keep_index(self._nodes)
        return [Expectations(scope, self._nodes) for scope in self.scope.by_gaps]

    def _of_contexts(self, pairs: Array) -> Array:
        factors = np.ones((len(pairs), len(self.scope.contexts.columns)))
        rows = np.flatnonzero((baskets := self.scope.sales.totals.baskets)[pairs].all(axis=1))
        if not len(rows):
            return factors
        # The work for a pair is to read the baskets of its second node, so that is the rarer.
        turn = np.lexsort((pairs[rows], -baskets[pairs[rows]]))
        turned = np.take_along_axis(pairs[rows], turn, axis=1)
        order = np.argsort(turned[:, 0], kind="stable")
        for run in batches(len(order), FACTORS_AT_ONCE):
            factors[rows[order[run]]] = self._factors(turned[order[run]])
        return factors

    def _factors(self, pairs: Array) -> Array:
        scope, band = self.scope, band_of(self.scope.sizes)
        grain = Grain.of(scope.sales.totals)
        in_band = band[:, None] == np.arange(grain.bands)
        baskets, holding = self._shares.baskets @ in_band, self._holding.astype(float) @ in_band
        met, alone = scope.sales.meetings_apart(pairs, grain, scope.threads, scope.progress)
        by_chance = holding[self._place[pairs]].prod(axis=1) / np.maximum(baskets, 1)
        ratios = ratio(met / grain.unit, by_chance[:, None]) + alone / np.maximum(baskets, 1)
        expected = self._by_band(pairs, band)[:, None]
        return ratio(np.nansum(expected * ratios, axis=2), expected.sum(axis=2))

    def _weeks_fix_the_hour(self) -> bool:
        """As where each month's sales are dated on its first day. The hour's factor would then
        count the season a second time."""
        scope = self.scope
        if len(scope.contexts.timing) < 2:
            return False
        dates = (
            scope.sales.fold(_some_dates, pl.DataFrame.vstack, scope.progress).to_series().unique()
        )
        is_alone = dates.dt.truncate("1w").n_unique() == len(dates)
        return is_alone and dates.dt.weekday().n_unique() > 1

    def _by_band(self, pairs: Array, band: Array) -> Array:
        if not len(pairs):
            return np.zeros((0, 1))
        scope, shares, places = self.scope, self._shares, self._place[pairs]
        if len(pairs) <= EXPECTED_AT_ONCE:
            return shares.expected(places, band)
        runs = batches(len(pairs), EXPECTED_AT_ONCE)
        parts = in_threads(
            lambda run: shares.expected(places[run], band), runs, scope.threads, scope.progress
        )
        return np.concatenate(list(parts))

    @cached_property
    def _place(self) -> Array:
        return renumbering(self._nodes, self.scope.taxonomy.size)

    @cached_property
    def _holding(self) -> Array:
        return self.scope.nodes_by_size(self._nodes)

    @cached_property
    def _shares(self) -> SizeShares:
        sizes = self.scope.sizes
        return SizeShares.of(sizes, self.scope.sales.totals.by_size[sizes], self._holding)

    @cached_property
    def least(self) -> LeastExpected:
        return self._shares.least_expected()


def _some_dates(part: LocalSales, _: Progress) -> pl.DataFrame:
    assert part.properties.date is not None
    return part.properties.date.drop_nulls().unique().head(MORE_THAN_WEEKS).to_frame()


def ratio(part: Array, whole: Array | int) -> Array:
    """A quotient that is NaN where the whole is not positive."""
    quotient = np.full(part.shape, np.nan)
    np.divide(part, whole, out=quotient, where=np.greater(whole, 0))
    return quotient
