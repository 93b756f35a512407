"""Sales in partitions of whole baskets. `search.splitting` says how those are mined."""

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
from ...core.lists import Lists
from ...core.pairs import Floors, PairCounts, PairTable, Sieve, in_batches
from ...core.progress import Progress
from ...core.strata import Apart, Grain
from ...core.taxonomy import Taxonomy
from ...errors import TooManyCandidatesError, TooManyResultsError
from ...search.collector import Collector
from ...search.query import Query
from ...search.scheduler import Effort
from ...search.splitting import Candidates, Stake, safe_parts
from ..sales import LocalSales, Out
from . import strata
from .tasks import Lazy, kept, merged, run, shared, stopping_tasks, task


class ClusterSales:
    def __init__(self, parts: list[Lazy], taxonomy: Taxonomy, most_lines: int) -> None:
        """Each part is a LocalSales. `most_lines` is how many lines one task can mine."""
        self._parts, self.taxonomy, self.most_lines = parts, taxonomy, most_lines
        self._dealt: dict[int, ClusterSales] = {}

    @cached_property
    def partitions(self) -> list[Lazy]:
        parts, self._parts = self._parts, []  # or the workers would hold each under two keys
        return kept([task(_tallied, part) for part in parts])

    @cached_property
    def totals(self) -> Totals:
        totals: Totals = run(merged(add, [partition.totals for partition in self.partitions]))
        return totals

    def under(self, taxonomy: Taxonomy) -> "ClusterSales":
        return ClusterSales(self._each(LocalSales.under, taxonomy), taxonomy, self.most_lines)

    def split_off(self, cells: Array, kept: Array) -> "ClusterSales":
        return self.changed(LocalSales.split_off, cells)

    def pairs(
        self,
        nodes: Array,
        start: int,
        floors: Floors,
        sieve: Sieve | None,
        threads: int,
        progress: Progress,
    ) -> Iterator[PairCounts]:
        """Those that reach a share of the floors in some partition are counted again in all.

        No partition can tell what the sieve would drop, so all are listed.
        """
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
        teams = self._teams(collector.minutil)
        stake, is_whole = Stake.of(query, collector, self.totals, len(teams)), len(teams) == 1
        if not is_whole:
            stake = stake._replace(query=replace(stake.query, threads=1))
        elif len(self.partitions) > 1:
            collector.progress.remark = (
                "one worker mines all the sales, as the threshold is too near one basket's worth "
                "to be split. A higher minutil would use them all"
            )
        try:
            with stopping_tasks() as is_stopped:
                own = [task(_candidates, team, stake, is_stopped) for team in teams]
                found: Candidates = run(merged(Candidates.plus, own), collector.progress)
        except TooManyResultsError:
            if is_whole and not collector.goal.top_k:
                raise
            raise TooManyCandidatesError(
                f"One of {len(teams)} partitions has more than {stake.goal.max_results:,} "
                "candidates, as happens when its share of the threshold is less than one long "
                "basket is worth. Workers with more memory need fewer partitions."
            ) from None
        return found.settle(self.count(found.members, 1, collector.progress), query, collector)

    def count(self, itemsets: Lists, threads: int, progress: Progress) -> Counts:
        if not itemsets.size:
            return Counts(*np.zeros((3, 0), np.int64))
        return self.fold(_count, Counts.plus, progress, itemsets)

    def _each(self, step: Callable[..., Any], *known: Any) -> list[Lazy]:
        arguments = list(map(shared, known))
        return [task(step, partition, *arguments) for partition in self.partitions]

    def _teams(self, minutil: int) -> list[list[Lazy]]:
        """Partitions to mine as one: enough of them to keep shares safe, if memory allows."""
        lines, safe = self.totals.line_count, safe_parts(minutil, self.totals)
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


def _candidates(team: list[LocalSales], stake: Stake, is_stopped: Callable[[], bool]) -> Candidates:
    sales = LocalSales.concat(team)
    return stake.candidates(sales.indexed, sales.search, Progress(is_stopped=is_stopped))


def _pair_table(sales: LocalSales, nodes: Array) -> PairTable:
    return PairTable.of(nodes, sales.indexed)


def _passing(pairs: PairCounts, floors: Floors) -> PairCounts:
    return pairs.take(floors.passed_by(pairs))


def _either(first: Array, second: Array) -> Array:
    return pl.Series(np.append(first, second)).unique().to_numpy()


def _tracked(
    sales: LocalSales, step: Callable[..., Out], is_stopped: Callable[[], bool], *known: Any
) -> Out:
    return step(sales, Progress(is_stopped=is_stopped), *known)


def _count(sales: LocalSales, progress: Progress, itemsets: Lists) -> Counts:
    return sales.count(itemsets, 1, progress)
