"""What mining needs of the sales, and the sales that one process holds."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Protocol

import numpy as np

from ..core.baskets import Baskets, Postings, Totals
from ..core.compiling import Array
from ..core.counting import Counter, Counts, baskets_by_size
from ..core.itemsets import Itemsets
from ..core.lists import Lists, batches, renumbering
from ..core.progress import Watch
from ..core.taxonomy import Taxonomy
from ..errors import TooManyCandidatesError
from ..search import clh_miner, feacp, refine
from ..search.collector import Collector
from ..search.forest import Forest, Limits, Search
from ..search.query import Query
from ..search.scheduler import Effort, in_threads, run_search
from ..search.twins import merge_twins, spell_out

COUNT_BATCH = 4_000
MIN_CANDIDATE_LIMIT = 10_000_000


class Sales(Protocol):
    """Baskets under a taxonomy, in this process or on a cluster."""

    @property
    def taxonomy(self) -> Taxonomy: ...

    @property
    def totals(self) -> Totals: ...

    def under(self, taxonomy: Taxonomy) -> "Sales":
        """The same baskets under a taxonomy that has more nodes at its end."""

    def search(self, query: Query, collector: Collector) -> Effort:
        """Give the collector every itemset that meets the query and reaches its threshold."""

    def count(self, itemsets: Lists, threads: int, watch: Watch) -> Counts: ...

    def baskets_by_size(self, nodes: Array, sizes: Array) -> Array:
        """For each node and each number of items, the baskets of that size that contain it."""


class LocalSales:
    def __init__(self, baskets: Baskets, taxonomy: Taxonomy) -> None:
        self.baskets, self.taxonomy = baskets, taxonomy

    @cached_property
    def totals(self) -> Totals:
        return Totals.of(self.baskets, self.taxonomy)

    def under(self, taxonomy: Taxonomy) -> "LocalSales":
        return LocalSales(self.baskets, taxonomy)

    def search(self, query: Query, collector: Collector) -> Effort:
        sales = self._containing(query.wanted)
        effort = Effort()
        for levels in query.level_ranges:
            effort = effort.plus(sales._search_levels(levels, query, collector))
        return effort

    def count(self, itemsets: Lists, threads: int, watch: Watch) -> Counts:
        nodes = np.flatnonzero(np.bincount(itemsets.values))
        counter = Counter(nodes, self.baskets, self.taxonomy, self.totals)
        runs = batches(itemsets.size, COUNT_BATCH)
        parts = in_threads(lambda rows: counter.count(itemsets.take(rows)), runs, threads, watch)
        return Counts(*map(np.concatenate, zip(*parts, strict=True)))

    def baskets_by_size(self, nodes: Array, sizes: Array) -> Array:
        return baskets_by_size(nodes, sizes, self.baskets, self._postings(nodes))

    def _postings(self, nodes: Array) -> Postings:
        return Postings.of(nodes, self.baskets, self.taxonomy, self.totals)

    def _containing(self, wanted: list[int]) -> "LocalSales":
        """An itemset with a member at or under each wanted node occurs in no other baskets."""
        if not wanted:
            return self
        nodes = np.unique(wanted)
        chosen = np.flatnonzero(np.bincount(self._postings(nodes).basket) == len(nodes))
        return LocalSales(self.baskets.take(chosen), self.taxonomy)

    def _search_levels(self, levels: range, query: Query, collector: Collector) -> Effort:
        taxonomy, totals = self.taxonomy, self.totals
        if collector.minutil > totals.gain:
            return Effort()
        nodes = np.flatnonzero(
            (taxonomy.level >= levels.start)
            & (taxonomy.level < levels.stop)
            & (totals.weight >= collector.minutil)
            & (totals.baskets >= query.min_baskets)
        ).astype(np.int32)
        if not len(nodes):
            return Effort()
        search, twins = self._prepare(nodes, query)
        settle = self._settler(nodes, collector)

        def report(found: Itemsets) -> None:
            for batch in spell_out(found, twins):
                collector.add(settle(batch.where(query.accepts(batch.members, taxonomy))))
                collector.watch.check()

        def limits(max_work: Array) -> Limits:
            return Limits(
                minutil=collector.minutil,
                max_len=query.max_len,
                min_baskets=query.min_baskets,
                max_found=collector.batch,
                max_work=max_work,
            )

        return run_search(search, limits, report, query.threads, collector.watch)

    def _prepare(self, nodes: Array, query: Query) -> tuple[Search, Lists]:
        """Set up the algorithm: (its search, the nodes that each of its own stands for)."""
        parent = renumbering(nodes, self.taxonomy.size)[self.taxonomy.parent[nodes]]
        twins = Lists.of_rows(nodes[:, None])
        if query.algorithm == "refine":
            twins, parent = merge_twins(nodes, parent, self.totals.lines[nodes])
            nodes = twins.reduce(np.minimum, twins.values)
        forest = Forest.of(nodes, parent, self.baskets, self.taxonomy, self.totals)
        if query.algorithm == "clh-miner":
            return clh_miner.prepare_search(forest), twins
        if query.algorithm != "refine":
            return feacp.prepare_search(forest, prunes_subtrees=query.algorithm == "feacp"), twins
        covers, required = query.covers(self.taxonomy)
        covers = twins.reduce(np.bitwise_or, covers[twins.values])
        # Siblings below the roots share their ancestor at `distinct_at_level`.
        takes_siblings = (parent < 0) | (query.distinct_at_level is None)
        return refine.prepare_search(forest, covers, required, takes_siblings), twins

    def _settler(self, nodes: Array, collector: Collector) -> Callable[[Itemsets], Itemsets]:
        """The searches add up members' gains. With losses or overlaps that is only a bound."""
        taxonomy, totals = self.taxonomy, self.totals
        if taxonomy.is_tree and not totals.loss:
            return lambda found: found
        counter = cache(lambda: Counter(nodes, self.baskets, taxonomy, totals))
        discarded = 0

        def settle(found: Itemsets) -> Itemsets:
            nonlocal discarded
            candidates = found.size
            if not taxonomy.is_tree:
                found = found.where(~taxonomy.has_related(found.members))
            utility = np.empty_like(found.utility)
            for rows in batches(found.size, COUNT_BATCH):
                utility[rows] = counter().count(found.members.take(rows)).utility
                collector.watch.check()
            found = found._replace(utility=utility).where(utility >= collector.minutil)
            discarded += candidates - found.size
            if collector.max_results is not None and discarded > max(
                collector.max_results, MIN_CANDIDATE_LIMIT
            ):
                raise TooManyCandidatesError(
                    f"More than {discarded:,} itemsets reach the threshold until their negative "
                    "or shared lines are counted, and the search has not ended."
                )
            return found

        return settle
