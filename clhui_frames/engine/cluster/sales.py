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
from ...core.lists import Lists
from ...core.ordering import sort_members
from ...core.pairs import Floors, PairCounts, PairTable, in_batches
from ...core.progress import Progress
from ...core.strata import Apart, Grain
from ...core.taxonomy import Taxonomy
from ...errors import TooManyCandidatesError, TooManyResultsError
from ...search.collector import MIN_CANDIDATE_LIMIT, Collector, Goal
from ...search.query import Query
from ...search.scheduler import Effort
from ..sales import LocalSales, Out
from . import strata
from .tasks import Lazy, kept, merged, run, shared, stopping_tasks, task

# If one basket alone is worth more than a partition's part of the threshold, nearly all of its
# subsets become candidates.
SHARE_IN_BASKETS = 5


class ClusterSales:
    def __init__(self, parts: list[Lazy], taxonomy: Taxonomy, most_lines: int) -> None:
        """Each part is a LocalSales. `most_lines` is how many lines one task can mine."""
        self.parts, self.taxonomy, self.most_lines = parts, taxonomy, most_lines
        self._dealt: dict[int, ClusterSales] = {}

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
        return self.changed(LocalSales.split_off, cells)

    def pairs(
        self, nodes: Array, start: int, floors: Floors, threads: int, progress: Progress
    ) -> Iterator[PairCounts]:
        """Those that reach a share of the floors in some partition are counted again in all."""
        tables = kept(self._each(_pair_table, nodes))
        share, anything = floors.in_some_of(len(tables)), Floors(baskets=0)
        for firsts in in_batches(nodes, start, floors, self.totals, len(tables)):
            hopeful = [task(PairTable.pairs_of, table, firsts, share).keys for table in tables]
            keys = task(np.sort, merged(_either, hopeful))
            counts = [task(PairTable.pairs_of, table, firsts, anything, keys) for table in tables]
            yield run(task(_passing, merged(PairCounts.plus, counts), floors), progress)

    def meetings_apart(self, pairs: Array, grain: Grain, threads: int, progress: Progress) -> Apart:
        counts: Array = self.fold(strata.count_kinds, np.maximum, progress)
        dealt = int(counts.argmax()) if counts.max() > strata.MANY_KINDS else None
        # From the end, so that `by_customer` shares its copy of the baskets.
        sales = self if dealt is None else self._dealt_by(dealt - len(counts))
        known = sales.fold(strata.list_kinds, strata.unite_kinds, progress, dealt), grain
        firsts = np.unique(pairs[:, 0])
        whole = sales.fold(strata.count_common, strata.CommonCounts.plus, progress, *known, firsts)
        return sales.fold(strata.count_apart, Apart.plus, progress, *known, whole, pairs)

    def by_customer(self) -> "ClusterSales":
        return self._dealt_by(-1)

    def _dealt_by(self, context: int) -> "ClusterSales":
        """In parts that have no kind of it in common. It is counted from the end."""
        if context not in self._dealt:
            count = len(self.partitions)
            hands = self._each(_hands, context, count)
            parts = [task(LocalSales.concat, [own[part] for own in hands]) for part in range(count)]
            self._dealt[context] = ClusterSales(parts, self.taxonomy, self.most_lines)
        return self._dealt[context]

    def changed(self, change: Callable[..., LocalSales], *known: Any) -> "ClusterSales":
        return ClusterSales(self._each(change, *known), self.taxonomy, self.most_lines)

    def keep_index(self, nodes: Array | None = None) -> None:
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
            goal, query = goal._replace(top_k=None, min_len=1), replace(query, skips_unclosed=False)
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


def _hands(sales: LocalSales, context: int, parts: int) -> list[LocalSales]:
    kind = sales.properties.contexts.columns[context]
    # Workers must agree on it. Polars' hash differs between its versions, and pandas' does not.
    hashed = pd.util.hash_array(kind.cast(pl.String).fill_null("").to_numpy()) % parts
    part = np.where(kind.is_null().to_numpy(), np.arange(len(kind)) % parts, hashed)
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


def _either(first: Array, second: Array) -> Array:
    return pl.Series(np.append(first, second)).unique().to_numpy()


def _united(first: tuple[Lists, Effort], second: tuple[Lists, Effort]) -> tuple[Lists, Effort]:
    return Lists.concat([first[0], second[0]]).distinct(), first[1].plus(second[1])


def _tracked(
    sales: LocalSales, step: Callable[..., Out], is_stopped: Callable[[], bool], *known: Any
) -> Out:
    return step(sales, Progress(is_stopped=is_stopped), *known)


def _count(sales: LocalSales, progress: Progress, itemsets: Lists) -> Counts:
    return sales.count(itemsets, 1, progress)
