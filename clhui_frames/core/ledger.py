"""Baskets under a taxonomy, with what has been worked out about them."""

from functools import cached_property

import numpy as np

from .baskets import Baskets, Postings, Totals
from .compiling import Array
from .counting import Counter, Counts, baskets_by_size
from .lists import Lists, batches
from .progress import Watch
from .taxonomy import Taxonomy
from .threads import in_threads

COUNT_BATCH = 4_000


class Ledger:
    def __init__(self, baskets: Baskets, taxonomy: Taxonomy) -> None:
        self.baskets, self.taxonomy = baskets, taxonomy

    @cached_property
    def totals(self) -> Totals:
        return Totals.of(self.baskets, self.taxonomy)

    def take(self, baskets: Array) -> "Ledger":
        return Ledger(self.baskets.take(baskets), self.taxonomy)

    def postings(self, nodes: Array) -> Postings:
        return Postings.of(nodes, self.baskets, self.taxonomy, self.totals)

    def containing(self, nodes: Array) -> Array:
        """The baskets that hold all of these nodes."""
        nodes = np.unique(nodes)
        return np.flatnonzero(np.bincount(self.postings(nodes).basket) == len(nodes))

    def counter(self, nodes: Array) -> Counter:
        return Counter(nodes, self.baskets, self.taxonomy, self.totals)

    def count(self, itemsets: Lists, threads: int, watch: Watch) -> Counts:
        counter = self.counter(np.flatnonzero(np.bincount(itemsets.values)))
        runs = batches(itemsets.size, COUNT_BATCH)
        parts = in_threads(lambda rows: counter.count(itemsets.take(rows)), runs, threads, watch)
        return Counts(*map(np.concatenate, zip(*parts, strict=True)))

    def baskets_by_size(self, nodes: Array, sizes: Array) -> Array:
        """For each node and each number of items, the baskets of that size that contain it."""
        return baskets_by_size(nodes, sizes, self.baskets, self.postings(nodes))
