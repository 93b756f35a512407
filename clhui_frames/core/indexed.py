"""Baskets under a taxonomy, with what has been worked out about them."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial, reduce
from operator import add

import numpy as np

from .baskets import Baskets, Postings, Share, Totals, by_likeness
from .bitmaps import count_by_bitmaps, suits_bitmaps
from .compiling import Array
from .counting import Counter, Counts, Index, Listing
from .lists import Lists, batches, in_runs, renumbering
from .progress import Progress
from .tallies import by_size
from .taxonomy import Taxonomy
from .threads import Out, in_threads, shares_of, side_by_side

COUNT_BATCH = 4_000
LISTED_AT_ONCE = 1_000_000

MOST_INDEXED = 200_000_000
"""The most postings, of 12 bytes each, that are kept."""

FEW_BASKETS = 1000
"""So few lie in the cache in any order."""


class IndexedBaskets:
    def __init__(self, baskets: Baskets, taxonomy: Taxonomy) -> None:
        self.baskets, self.taxonomy = baskets, taxonomy
        self._index: Index | None = None
        self._kept: Array = np.zeros(0, np.int32)

    @property
    def totals(self) -> Totals:
        return self._tallied[0]

    @property
    def shares(self) -> list[Share]:
        return self._tallied[1]

    @cached_property
    def _tallied(self) -> tuple[Totals, list[Share]]:
        runs = shares_of(self.baskets.size, len(self.baskets.item))
        owns = side_by_side(lambda run: Totals.of(self.baskets.part(run), self.taxonomy), runs)
        return reduce(add, owns), list(map(Share, runs, (own.baskets for own in owns)))

    @cached_property
    def order(self) -> Array:
        """The baskets in the order that a search reads fastest. Each stays in its share."""
        if self.baskets.size < FEW_BASKETS:
            return np.arange(self.baskets.size)
        return by_likeness(
            self.baskets, self.taxonomy, self.totals, [run for run, _ in self.shares]
        )

    def take(self, baskets: Array) -> "IndexedBaskets":
        return IndexedBaskets(self.baskets.take(baskets), self.taxonomy)

    def narrowed(self, kept: Array) -> "IndexedBaskets":
        """The same baskets under only the nodes that they have, and `kept`."""
        taxonomy, item = self.taxonomy.narrowed(self.baskets.item, kept)
        return IndexedBaskets(self.baskets._replace(item=item), taxonomy)

    def keep_index(self, nodes: Array | None) -> None:
        """The next count lists the baskets of these nodes, or of all, for later ones too."""
        nodes = np.arange(self.taxonomy.size) if nodes is None else nodes
        if len(nodes) > len(self._kept) and self.totals.baskets[nodes].sum() <= MOST_INDEXED:
            self._kept, self._index = nodes, None

    def index(self, nodes: Array) -> Index:
        """One that has at least these nodes, which must all differ."""
        if self._index is None and len(self._kept):
            self._index = self._index_of(self._kept)
        if (kept := self._index) is not None and kept.place[nodes].min(initial=0) >= 0:
            return kept
        return self._index_of(nodes)

    def _index_of(self, nodes: Array) -> Index:
        postings = Postings.of(nodes, self.baskets, self.taxonomy, self.shares)
        return Index(renumbering(nodes, self.taxonomy.size), postings)

    def containing(self, nodes: Array) -> Array:
        """The baskets that hold all of these nodes."""
        nodes = np.unique(nodes)
        lists = sorted(map(self.index(nodes).baskets_with, nodes), key=len)
        return reduce(lambda few, more: few[np.isin(few, more)], lists).astype(np.int64)

    def counter(self, nodes: Array) -> Counter:
        return Counter(nodes, self.index(nodes), self.baskets, self.taxonomy)

    def count(
        self, itemsets: Lists, threads: int, progress: Progress, *, utilities: bool = True
    ) -> Counts:
        progress.check()
        is_common = suits_bitmaps(itemsets, self.totals) & (self.taxonomy.is_tree or not utilities)
        if not is_common.any():
            return self._count_by_postings(itemsets, threads, progress, utilities)
        common, rare = (itemsets.take(np.flatnonzero(mask)) for mask in (is_common, ~is_common))
        parts = (
            count_by_bitmaps(
                common,
                self.baskets,
                self.order,
                self.taxonomy,
                threads,
                progress,
                utilities=utilities,
            ),
            self._count_by_postings(rare, threads, progress, utilities),
        )
        masks = is_common, is_common, np.repeat(is_common, itemsets.lengths)
        return Counts(*map(_interleaved, masks, *parts))

    def _count_by_postings(
        self, itemsets: Lists, threads: int, progress: Progress, utilities: bool
    ) -> Counts:
        if not itemsets.size:
            return Counts(*np.zeros((3, 0), np.int64))
        counter = self.counter(np.flatnonzero(np.bincount(itemsets.values) > 0))
        count = partial(counter.count, utilities=utilities)
        runs = batches(itemsets.size, min(COUNT_BATCH, itemsets.size // threads + 1))
        if itemsets.size < 100:  # too quick to be worth a thread
            return count(itemsets)
        parts = in_threads(lambda rows: count(itemsets.take(rows)), runs, threads, progress)
        return Counts(*map(np.concatenate, zip(*parts, strict=True)))

    def baskets_by_size(self, nodes: Array, sizes: Array) -> Array:
        """For each node and each number of items, the baskets of that size that contain it."""
        index = self.index(nodes)
        return by_size(Listing(*index.bounds(nodes), index.postings.basket), self.baskets, sizes)

    def tally(
        self,
        itemsets: Lists,
        table_of: Callable[[Listing], Array],
        threads: int,
        progress: Progress,
    ) -> Array:
        """A row for each itemset, which `table_of` makes from its baskets."""
        tables = self.listed(itemsets, lambda _, listing: table_of(listing), threads, progress)
        return np.concatenate(list(tables))

    def listed(
        self,
        itemsets: Lists,
        use: Callable[[range, Listing], Out],
        threads: int,
        progress: Progress,
    ) -> Iterator[Out]:
        """Give `use` each run of the itemsets in turn, with their baskets."""
        counter = self.counter(np.unique(itemsets.values))
        room = itemsets.reduce(np.minimum, self.totals.baskets[itemsets.values])

        def list_run(run: range) -> Out:
            rows = np.arange(run.start, run.stop)
            return use(run, counter.listing(itemsets.take(rows), room[rows]))

        runs = list(in_runs(room, LISTED_AT_ONCE))
        return in_threads(list_run, runs, threads, progress, ahead=4 * threads)

    def lines_of(self, members: Array) -> tuple[Array, Lists]:
        """The baskets that hold all the members, and in each its lines that lie under one."""
        holding, (offsets, item, _) = self.containing(members), self.baskets
        lines = Lists(offsets, item).positions(holding)
        return holding, lines.where(self.taxonomy.at_or_under(members.tolist())[item[lines.values]])


def _interleaved(mask: Array, chosen: Array, others: Array) -> Array:
    whole = np.empty(len(mask), np.int64)
    whole[mask], whole[~mask] = chosen, others
    return whole
