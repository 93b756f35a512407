"""Sales in partitions, each of which holds whole baskets.

Split the threshold among the partitions in proportion to their gains. An itemset that reaches the
threshold reaches its share in at least one, so the partitions' results hold every result. They are
recounted over all partitions.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from operator import add
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from ...core.baskets import Totals
from ...core.compiling import Array
from ...core.counting import Counts
from ...core.itemsets import Itemsets
from ...core.lists import Lists, in_runs
from ...core.ordering import sort_members
from ...core.pairs import Floors, PairCounts, PairTable
from ...core.progress import Progress
from ...core.taxonomy import Taxonomy
from ...errors import TooManyCandidatesError, TooManyResultsError
from ...search.collector import MIN_CANDIDATE_LIMIT, Collector, Goal
from ...search.query import Query
from ...search.scheduler import Effort
from ..sales import PAIR_BATCH, LocalSales, Out
from .tasks import Lazy, kept, merged, run, shared, stopping_tasks, task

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

    def split_off(self, cells: Array, kept: Array) -> "ClusterSales":
        return ClusterSales(self._each(LocalSales.split_off, cells), self.taxonomy, self.most_lines)

    def pairs(
        self, nodes: Array, floors: Floors, threads: int, progress: Progress
    ) -> Iterator[PairCounts]:
        """A floor holds for the sums, so each partition must list all the pairs that it has."""
        tables = kept(self._each(_pair_table, nodes))
        for firsts in in_runs(self.totals.baskets[nodes], PAIR_BATCH * len(tables)):
            counts = [task(PairTable.pairs_of, table, firsts, Floors()) for table in tables]
            yield run(task(_passing, merged(PairCounts.plus, counts), floors), progress)

    def by_customer(self) -> "ClusterSales":
        return self._regrouped

    def without_returns(self) -> "ClusterSales":
        return ClusterSales(self._each(LocalSales.without_returns), self.taxonomy, self.most_lines)

    @cached_property
    def _regrouped(self) -> "ClusterSales":
        count = len(self.partitions)
        dealt = self._each(_dealt_by_customer, count)
        parts = [task(LocalSales.concat, [hand[part] for hand in dealt]) for part in range(count)]
        return ClusterSales(parts, self.taxonomy, self.most_lines)

    def keep_index(self) -> None:
        """Not here: Dask could neither see that memory nor spill it."""

    def fold(
        self,
        step: Callable[..., Out],
        merge: Callable[[Out, Out], Out],
        progress: Progress,
        *known: Any,
    ) -> Out:
        with stopping_tasks() as is_stopped:
            folded: Out = run(
                merged(merge, self._each(_tracked, step, is_stopped, *known)), progress
            )
        return folded

    def search(self, query: Query, collector: Collector) -> Effort:
        if collector.minutil > self.totals.gain:
            return Effort()
        goal, teams = collector.goal, self._teams(collector.minutil)
        is_whole, limit = len(teams) == 1, goal.max_results
        if limit is not None and (goal.top_k or not is_whole):
            limit = max(limit, MIN_CANDIDATE_LIMIT)
        if not (is_whole and collector.sift is None):  # a part cannot tell which rows are the best
            goal = goal._replace(top_k=None, min_len=1)
        if is_whole and len(self.partitions) > 1:
            collector.progress.remark = (
                "one worker mines all the sales, as the threshold is too near one basket's worth "
                "to be split. A higher minutil would use them all"
            )
        local = query if is_whole else replace(query, min_baskets=1, threads=1)
        stake = goal._replace(max_results=limit), self.totals.gain
        try:
            with stopping_tasks() as is_stopped:
                found = [task(_candidates, team, local, stake, is_stopped) for team in teams]
                candidates, effort = run(merged(_united, found), collector.progress)
        except TooManyResultsError:
            if is_whole and not collector.goal.top_k:
                raise
            raise TooManyCandidatesError(
                f"One of {len(teams)} partitions has more than {limit:,} candidates, as happens "
                "when its share of the threshold is less than one long basket is worth. Workers "
                "with more memory need fewer partitions."
            ) from None

        counts = self.count(candidates, 1, collector.progress)
        exact = Itemsets(candidates, counts.utility, counts.baskets)
        collector.add(exact.where(counts.baskets >= query.min_baskets))
        return Effort(*effort)

    def count(self, itemsets: Lists, threads: int, progress: Progress) -> Counts:
        if not itemsets.size:
            return Counts(*np.zeros((3, 0), np.int64))
        return self.fold(_count, Counts.plus, progress, itemsets)

    def _each(self, step: Callable[..., Any], *known: Any) -> list[Lazy]:
        arguments = list(map(shared, known))
        return [task(step, partition, *arguments) for partition in self.partitions]

    def _teams(self, minutil: int) -> list[list[Lazy]]:
        """Partitions to mine as one: enough of them to keep shares safe, if memory allows."""
        lines = self.totals.line_count
        safe = minutil // (SHARE_IN_BASKETS * self.totals.richest_basket)
        count = min(len(self.partitions), max(safe, -(-lines // self.most_lines)))
        return [self.partitions[first::count] for first in range(count)]


def _tallied(sales: LocalSales) -> LocalSales:
    _ = sales.totals  # computed once here, they are kept with the partition
    return sales


def _dealt_by_customer(sales: LocalSales, parts: int) -> list[LocalSales]:
    customer = sales.properties.customer
    assert customer is not None
    # Workers must agree on it. Polars' hash differs between its versions, and pandas' does not.
    hashed = pd.util.hash_array(customer.cast(pl.String).fill_null("").to_numpy()) % parts
    part = np.where(customer.is_null().to_numpy(), np.arange(len(customer)) % parts, hashed)
    return [sales.take(np.flatnonzero(part == number)) for number in range(parts)]


def _candidates(
    team: list[LocalSales], query: Query, stake: tuple[Goal, int], is_stopped: Callable[[], bool]
) -> tuple[Lists, Effort]:
    sales, (goal, all_gains) = LocalSales.concat(team), stake
    share = max(1, -(-goal.minutil * sales.totals.gain // all_gains))
    progress = Progress(is_stopped=is_stopped)
    collector = Collector(goal._replace(minutil=share), sales.taxonomy, progress)
    effort = sales.search(query, collector)
    return sort_members(collector.result().members, sales.taxonomy), effort


def _pair_table(sales: LocalSales, nodes: Array) -> PairTable:
    return PairTable.of(nodes, sales.indexed)


def _passing(pairs: PairCounts, floors: Floors) -> PairCounts:
    return pairs.take(floors.passed_by(pairs))


def _united(first: tuple[Lists, Effort], second: tuple[Lists, Effort]) -> tuple[Lists, Effort]:
    return Lists.concat([first[0], second[0]]).distinct(), first[1].plus(second[1])


def _tracked(
    sales: LocalSales, step: Callable[..., Out], is_stopped: Callable[[], bool], *known: Any
) -> Out:
    return step(sales, Progress(is_stopped=is_stopped), *known)


def _count(sales: LocalSales, progress: Progress, itemsets: Lists) -> Counts:
    return sales.count(itemsets, 1, progress)
