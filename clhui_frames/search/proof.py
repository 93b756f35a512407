"""Proves, long before a search could, that there are more results than the limit.

Take a few baskets, and the lowest nodes that they all hold. A *core* of those nodes is in just the
baskets that all of them are in. So is the core with any set of the others, and the utility of each
such itemset is exactly the sum of its members' in those baskets. Counting the sets that reach the
threshold is a knapsack problem, which is solved with every rounding against the count.
"""

from math import log2

import numpy as np

from ..core.compiling import Array
from ..core.itemsets import Itemsets
from ..core.ledger import Ledger
from ..core.lists import Lists
from ..errors import TooManyResultsError
from .query import Query

FEW_BASKETS = 32
"""More baskets than this seldom have much in common."""
STEPS = 2000


class LongBasketsError(TooManyResultsError):
    """The message lacks the names of the baskets, which only the engine knows."""

    def __init__(self, message: str, baskets: Array) -> None:
        super().__init__(message, baskets)
        self.message, self.baskets = message, baskets


class Prover:
    def __init__(
        self, ledger: Ledger, nodes: Array, query: Query, minutil: int, limit: int
    ) -> None:
        """`nodes` are those that can be members."""
        self.ledger, self.query, self.minutil, self.limit = ledger, query, minutil, limit
        self.is_candidate = np.zeros(ledger.taxonomy.size, bool)
        self.is_candidate[nodes] = True
        self.next_try = 0

    @staticmethod
    def applies(ledger: Ledger, query: Query, limit: int) -> bool:
        longest = min(len(ledger.totals.by_size) - 1, query.max_len)
        is_plain = query.distinct_at_level is None and query.partners is None
        return ledger.taxonomy.is_tree and is_plain and longest > log2(limit + 1)

    def try_long_baskets(self) -> None:
        """Those that reach the threshold alone."""
        baskets = self.ledger.baskets
        if self.ledger.totals.richest_basket >= self.minutil:
            lengths = np.diff(baskets.offsets)
            rich = np.flatnonzero(
                np.add.reduceat(baskets.units, baskets.offsets[:-1]) >= self.minutil
            )
            for basket in rich[np.argsort(-lengths[rich])[:3]]:
                self._try(np.array([basket]))

    def try_rows(self, found: Itemsets, seen: int) -> None:
        """The baskets of the longest row that has few, each time that `seen` has doubled."""
        rows = np.flatnonzero(found.baskets <= FEW_BASKETS)
        if seen >= self.next_try and len(rows) and seen >= min(self.limit, 10_000) // 2:
            self.next_try = 2 * seen
            longest = rows[np.argmax(found.members.lengths[rows])]
            self._try(self.ledger.containing(found.members.take(np.array([longest])).values))

    def _try(self, baskets: Array) -> None:
        ledger, query = self.ledger, self.query
        shared = self._lowest_shared(baskets)
        if not log2(self.limit + 1) < len(shared):
            return
        index = ledger.index(shared)
        lists = {node: index.baskets_with(node) for node in shared.tolist()}
        wanted = [shared[ledger.taxonomy.at_or_under([node])[shared]][:1] for node in query.wanted]
        if not all(map(len, wanted)):
            return
        core = {int(node[0]) for node in wanted}
        rarest_first = sorted(lists, key=lambda node: (node not in core, len(lists[node])))
        core.add(rarest_first[0])
        baskets = lists[rarest_first[0]]
        for node in rarest_first:
            if not (has := np.isin(baskets, lists[node])).all():
                baskets = baskets[has]
                core.add(node)
        if len(baskets) < query.min_baskets or len(core) > query.max_len:
            return

        worth = ledger.counter(shared).count(Lists.of_rows(shared[None])).member_utility
        in_core = np.isin(shared, list(core))
        others = np.sort(worth[~in_core & (worth >= 0)])[::-1][: query.max_len - len(core)]
        count = _sets_within(others, int(worth[in_core].sum() + others.sum()) - self.minutil)
        if count > self.limit:
            raise LongBasketsError(
                f"More than {self.limit:,} itemsets reach the threshold, since nearly any large "
                f"set of the {len(shared):,} items in",
                baskets.astype(np.int64),
            )

    def _lowest_shared(self, baskets: Array) -> Array:
        """The candidates that all these baskets hold, but for those above another such."""
        few = self.ledger.take(baskets)
        taxonomy = few.taxonomy
        shared = np.flatnonzero((few.totals.baskets == len(baskets)) & self.is_candidate)
        lineages = taxonomy.lineage.take(shared)
        above = lineages.values[lineages.values != shared[lineages.owners]]
        return np.setdiff1d(shared, above).astype(np.int32)


def _sets_within(worths: Array, slack: int) -> float:
    """At least how many sets of these can be left out, at a cost of no more than `slack`."""
    if slack < 0:
        return 0
    step = slack // STEPS + 1
    sets = np.zeros(slack // step + 1)
    sets[0] = 1
    for cost in (-(-worths // step)).tolist():
        if cost < len(sets):
            # The cap keeps the sums finite, and can only lower the count.
            sets[cost:] = np.minimum(sets[cost:] + sets[: len(sets) - cost], 2.0**500)
    return float(sets.sum()) * (1 - 1e-9)
