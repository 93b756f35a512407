"""Proves, long before a search could, that some number of itemsets reach a threshold.

That refuses a call with more results than its limit, and lifts `top_k` over a cliff.

Take a few baskets, and the lowest nodes that they all hold. A *core* of those nodes is in just the
baskets that all of them are in. So is the core with any set of the others, and the utility of each
such itemset is exactly the sum of its members' in those baskets. Counting the sets that reach the
threshold is a knapsack problem, which is solved with every rounding against the count.
"""

import numpy as np

from ..core.compiling import Array
from ..core.indexed import IndexedBaskets
from ..core.itemsets import Itemsets
from ..core.lists import Lists
from ..errors import TooManyResultsError
from .collector import Collector, Goal
from .query import Query
from .top_k import FEW_LINES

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
        self, indexed: IndexedBaskets, nodes: Array, query: Query, collector: Collector
    ) -> None:
        """`nodes` are those that can be members."""
        self.indexed, self.query, self.collector = indexed, query, collector
        self.enough = _enough(collector.goal)
        self.is_candidate = np.zeros(indexed.taxonomy.size, bool)
        self.is_candidate[nodes] = True
        self.next_try = min(self.enough, 10_000) // 2

    @staticmethod
    def applies(indexed: IndexedBaskets, query: Query, collector: Collector) -> bool:
        goal, longest = collector.goal, min(len(indexed.totals.by_size) - 1, query.max_len)
        is_small = indexed.totals.line_count <= FEW_LINES
        if goal.top_k and (is_small or not collector.counts_as_found(query)):
            return False
        # The proof takes any set of the shared nodes, whichever of them may meet.
        is_plain = query.distinct_at_level is None and query.partners is None
        return indexed.taxonomy.is_tree and is_plain and 0 < _enough(goal) < 2 ** int(longest)

    def try_long_baskets(self) -> None:
        """Those that reach the threshold alone."""
        baskets = self.indexed.baskets
        if self.indexed.totals.richest_basket >= self.collector.minutil:
            lengths = np.diff(baskets.offsets)
            rich = np.flatnonzero(
                np.add.reduceat(baskets.units, baskets.offsets[:-1]) >= self.collector.minutil
            )
            for basket in rich[np.argsort(-lengths[rich])[:3]]:
                self._try(np.array([basket]))

    def try_rows(self, found: Itemsets) -> None:
        """The baskets of the longest row that has few, each time that the rows have doubled."""
        rows, seen = np.flatnonzero(found.baskets <= FEW_BASKETS), self.collector.seen
        if seen >= self.next_try and len(rows):
            self.next_try = 2 * seen
            longest = rows[np.argmax(found.members.lengths[rows])]
            self._try(self.indexed.containing(found.members.take(np.array([longest])).values))

    def _try(self, baskets: Array) -> None:
        indexed, query = self.indexed, self.query
        shared = self._lowest_shared(baskets)
        if 2 ** len(shared) <= self.enough:
            return
        index = indexed.index(shared)
        lists = {node: index.baskets_with(node) for node in shared.tolist()}
        wanted = [shared[indexed.taxonomy.at_or_under([node])[shared]][:1] for node in query.wanted]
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

        worth = indexed.counter(shared).count(Lists.of_rows(shared[None])).member_utility
        in_core = np.isin(shared, list(core))
        others = np.sort(worth[~in_core & (worth >= 0)])[::-1][: query.max_len - len(core)]
        most, goal = int(worth[in_core].sum() + others.sum()), self.collector.goal
        # The best are never left out, so that each set that is counted has `min_len` members.
        fixed = max(goal.min_len - len(core), 0) if goal.top_k else 0
        if fixed > len(others):
            return
        slack = _slack_for(self.enough, others[fixed:], most - self.collector.minutil)
        if slack is None:
            return
        if goal.top_k:
            self.collector.raise_to(most - slack)
            return
        raise LongBasketsError(
            f"More than {goal.max_results:,} itemsets reach the threshold, since nearly any large "
            f"set of the {len(shared):,} items in",
            baskets.astype(np.int64),
        )

    def _lowest_shared(self, baskets: Array) -> Array:
        """The candidates that all these baskets hold, but for those above another such."""
        few = self.indexed.take(baskets)
        taxonomy = few.taxonomy
        shared = np.flatnonzero((few.totals.baskets == len(baskets)) & self.is_candidate)
        lineages = taxonomy.lineage.take(shared)
        above = lineages.values[lineages.values != shared[lineages.owners]]
        return np.setdiff1d(shared, above).astype(np.int32)


def _enough(goal: Goal) -> int:
    """How many itemsets are worth proving; 0 for none."""
    return goal.top_k or (0 if goal.max_results is None else goal.max_results + 1)


def _slack_for(sets: int, worths: Array, most: int) -> int | None:
    """A cost, of at most `most`, within which that many sets of these can surely be left out."""
    if most < 0:
        return None
    step = most // STEPS + 1
    counts = np.zeros(most // step + 1)
    counts[0] = 1
    for cost in (-(-worths // step)).tolist():
        if cost < len(counts):
            # The cap keeps the sums finite, and can only lower them.
            counts[cost:] = np.minimum(counts[cost:] + counts[: len(counts) - cost], 2.0**500)
    steps = int(np.searchsorted(np.cumsum(counts), sets * (1 + 1e-9) if sets > 2**52 else sets))
    return steps * step if steps < len(counts) else None
