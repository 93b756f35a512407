"""Mines large sales a part at a time, since a search takes five times the memory of its baskets.

Split the threshold among the parts in proportion to their gains. An itemset that reaches the
threshold reaches its share in at least one, so the parts' results hold every result. They are
counted again in all the sales.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..core.baskets import Baskets, Totals
from ..core.counting import Counts
from ..core.indexed import IndexedBaskets
from ..core.itemsets import Itemsets
from ..core.lists import Lists
from ..core.ordering import sort_members
from ..core.progress import Progress
from ..errors import TooManyResultsError
from . import driver
from .collector import MIN_CANDIDATE_LIMIT, Collector, Goal
from .query import Query
from .scheduler import Effort

PART_LINES = 10_000_000
STRIPES = 200
"""A part is so many runs of baskets from all over the sales, so that the parts are alike."""
SHARE_IN_BASKETS = 5
"""If one basket alone is worth more than a part's share, nearly all its subsets are candidates."""

Search = Callable[[Query, Collector], Effort]


class Candidates(NamedTuple):
    members: Lists
    effort: Effort

    def plus(self, other: "Candidates") -> "Candidates":
        members = Lists.concat([self.members, other.members]).distinct()
        return Candidates(members, self.effort.plus(other.effort))

    def settle(self, counts: Counts, query: Query, collector: Collector) -> Effort:
        """With their counts in all the sales."""
        exact = Itemsets(self.members, counts.utility, counts.baskets)
        collector.add(exact.where(counts.baskets >= query.min_baskets))
        return self.effort


class Stake(NamedTuple):
    """What each part is asked."""

    query: Query
    goal: Goal
    all_gains: int

    @staticmethod
    def of(query: Query, collector: Collector, totals: Totals, parts: int) -> "Stake":
        goal, limit = collector.goal, collector.goal.max_results
        if limit is not None and (goal.top_k or parts > 1):
            goal = goal._replace(max_results=max(limit, MIN_CANDIDATE_LIMIT))
        if parts > 1 or collector.sift:  # a part cannot tell which rows are the best, or closed
            goal, query = goal._replace(top_k=None, min_len=1), replace(query, skips_unclosed=False)
        return Stake(replace(query, min_baskets=1) if parts > 1 else query, goal, totals.gain)

    def candidates(self, part: IndexedBaskets, search: Search, progress: Progress) -> Candidates:
        share = max(1, -(-self.goal.minutil * part.totals.gain // self.all_gains))
        collector = Collector(self.goal._replace(minutil=share), part.taxonomy, progress)
        earlier = progress.found
        try:
            effort = search(self.query, collector)
        finally:
            progress.found = earlier  # the next part finds mostly the same itemsets
        return Candidates(sort_members(collector.result().members, part.taxonomy), effort)


def safe_parts(minutil: int, totals: Totals) -> int:
    return minutil // (SHARE_IN_BASKETS * max(totals.richest_basket, 1))


def search_in_parts(indexed: IndexedBaskets, query: Query, collector: Collector) -> Effort:
    """Or whole, where they are few lines, or their shares would be too near one basket's worth."""
    totals, progress = indexed.totals, collector.progress
    count = min(totals.line_count // PART_LINES, safe_parts(collector.minutil, totals) // 4)
    # With nodes that are wanted, only their baskets are searched.
    if count < 2 or query.wanted or collector.minutil > totals.gain:
        return driver.search(indexed, query, collector)
    stake = Stake.of(query, collector, totals, count)
    parts = (IndexedBaskets(part, indexed.taxonomy) for part in _striped(indexed.baskets, count))
    try:
        found = reduce(
            Candidates.plus,
            (stake.candidates(part, partial(driver.search, part), progress) for part in parts),
        )
    except TooManyResultsError:  # only all the sales can tell whether those are too many
        return driver.search(indexed, query, collector)
    return found.settle(indexed.count(found.members, query.threads, progress), query, collector)


def _striped(baskets: Baskets, count: int) -> Iterator[Baskets]:
    bounds = np.linspace(0, baskets.size, count * STRIPES + 1).astype(np.int64).tolist()
    stripes = [baskets.part(slice(*run)).trimmed() for run in pairwise(bounds)]
    return (Baskets.concat(stripes[first::count]) for first in range(count))
