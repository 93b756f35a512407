"""Sales in partitions, each of which holds whole baskets.

Split the threshold among the partitions in proportion to their gains. An itemset that reaches the
threshold reaches its share in at least one, so the partitions' results hold every result. They are
recounted over all partitions.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from operator import add
from typing import Any

import numpy as np

from ...core.baskets import Baskets, Totals
from ...core.compiling import Array
from ...core.counting import Counts
from ...core.itemsets import Itemsets
from ...core.ledger import Ledger
from ...core.lists import Lists
from ...core.ordering import sort_members
from ...core.progress import Watch
from ...core.taxonomy import Taxonomy
from ...errors import TooManyCandidatesError, TooManyResultsError
from ...search.collector import Collector
from ...search.driver import MIN_CANDIDATE_LIMIT, search
from ...search.query import Query
from ...search.scheduler import Effort
from ..sales import LocalSales, Out
from .tasks import Lazy, kept, merged, run, shared, task

# If one basket alone is worth more than a partition's part of the threshold, nearly all of its
# subsets become candidates.
SHARE_IN_BASKETS = 5


class ClusterSales:
    def __init__(self, parts: list[Lazy], taxonomy: Taxonomy, most_lines: int) -> None:
        """Each part is a LocalSales. `most_lines` is how many lines one task can mine."""
        self.parts, self.taxonomy, self.most_lines = parts, taxonomy, most_lines

    @cached_property
    def partitions(self) -> list[Lazy]:
        return kept([task(_tallied, part) for part in self.parts])

    @cached_property
    def totals(self) -> Totals:
        totals: Totals = run(merged(add, [partition.totals for partition in self.partitions]))
        return totals

    def under(self, taxonomy: Taxonomy) -> "ClusterSales":
        return ClusterSales(self._each(LocalSales.under, taxonomy), taxonomy, self.most_lines)

    def split_off(self, cells: Array) -> "ClusterSales":
        return ClusterSales(self._each(LocalSales.split_off, cells), self.taxonomy, self.most_lines)

    def fold(
        self, step: Callable[..., Out], merge: Callable[[Out, Out], Out], watch: Watch, *known: Any
    ) -> Out:
        folded: Out = run(merged(merge, self._each(step, *known)), watch)
        return folded

    def search(self, query: Query, collector: Collector) -> Effort:
        if collector.minutil > self.totals.gain:
            return Effort()
        teams = self._teams(collector.minutil)
        is_whole = len(teams) == 1
        limit = collector.max_results
        if limit is not None and (collector.top_k or not is_whole):
            limit = max(limit, MIN_CANDIDATE_LIMIT)
        local = query if is_whole else replace(query, min_baskets=1, threads=1)
        stake = collector.minutil, self.totals.gain
        found = [task(_candidates, team, local, stake, limit) for team in teams]
        try:
            candidates, effort = run(merged(_united, found), collector.watch)
        except TooManyResultsError:
            if is_whole and not collector.top_k:
                raise
            raise TooManyCandidatesError(
                f"One of {len(teams)} partitions has more than {limit:,} candidates, as happens "
                "when its share of the threshold is less than one long basket is worth. Workers "
                "with more memory need fewer partitions."
            ) from None

        counts = self.count(candidates, 1, collector.watch)
        exact = Itemsets(candidates, counts.utility, counts.baskets)
        collector.add(exact.where(counts.baskets >= query.min_baskets))
        return Effort(*effort)

    def count(self, itemsets: Lists, threads: int, watch: Watch) -> Counts:
        if not itemsets.size:
            return Counts(*np.zeros((3, 0), np.int64))
        return self.fold(_count, Counts.plus, watch, itemsets)

    def _each(self, step: Callable[..., Any], *known: Any) -> list[Lazy]:
        arguments = list(map(shared, known))
        return [task(step, partition, *arguments) for partition in self.partitions]

    def _teams(self, minutil: int) -> list[list[Lazy]]:
        """Partitions to mine as one: enough of them to keep shares safe, if memory allows."""
        lines = int(self.totals.by_size @ np.arange(len(self.totals.by_size)))
        safe = minutil // (SHARE_IN_BASKETS * self.totals.richest_basket)
        count = min(len(self.partitions), max(safe, -(-lines // self.most_lines)))
        return [self.partitions[first::count] for first in range(count)]


def _tallied(sales: LocalSales) -> LocalSales:
    _ = sales.totals  # computed once here, they are kept with the partition
    return sales


def _candidates(
    team: list[LocalSales], query: Query, stake: tuple[int, int], limit: int | None
) -> tuple[Lists, Effort]:
    ledger = team[0].ledger
    if len(team) > 1:
        ledger = Ledger(Baskets.concat([part.ledger.baskets for part in team]), ledger.taxonomy)
    minutil, all_gains = stake
    share = max(1, -(-minutil * ledger.totals.gain // all_gains))
    with Watch() as watch:
        collector = Collector(share, limit, watch)
        effort = search(ledger, query, collector)
    return sort_members(collector.result().members, ledger.taxonomy), effort


def _united(first: tuple[Lists, Effort], second: tuple[Lists, Effort]) -> tuple[Lists, Effort]:
    return Lists.concat([first[0], second[0]]).distinct(), first[1].plus(second[1])


def _count(sales: LocalSales, itemsets: Lists) -> Counts:
    with Watch() as watch:
        return sales.count(itemsets, 1, watch)
