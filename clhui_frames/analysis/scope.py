"""The sales that one question is about, and the means to answer it."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from operator import add

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.counting import Counts, Listing
from ..core.itemsets import Itemsets
from ..core.lists import Lists
from ..core.progress import Progress
from ..core.rolling import Roller
from ..core.tallies import Customers, by_customer, by_node, by_size
from ..core.taxonomy import Taxonomy
from ..engine.properties import Contexts
from ..engine.sales import LocalSales, Sales
from ..inputs.amounts import Scale
from .regulars import compared_share, loyalties

MOST_PARTS = 20
"""In a smaller part of the baskets, a pair's own few meetings would set what chance expects."""


@dataclass(frozen=True)
class Scope:
    sales: Sales
    """All of them, or one group's."""
    scale: Scale
    threads: int
    progress: Progress
    has_customers: bool
    contexts: Contexts
    """With no rows."""
    is_group: bool = False
    """A group's taxonomy may number the nodes in its own way: see `Taxonomy.own`."""
    group: int = -1
    """Its number, where the question is put to each of some groups."""

    @property
    def taxonomy(self) -> Taxonomy:
        return self.sales.taxonomy

    def count(self, itemsets: Lists) -> Counts:
        return self.sales.count(itemsets, self.threads, self.progress)

    def baskets(self, itemsets: Lists) -> Array:
        """Quicker than `count`."""
        if len(itemsets.values) == itemsets.size:  # single nodes, or none
            single: Array = self.sales.totals.baskets[itemsets.values]
            return single
        return self.sales.fold(_baskets, add, self.progress, itemsets, self.threads)

    def counted(self, itemsets: Lists) -> Itemsets:
        counts = self.count(itemsets)
        return Itemsets(itemsets, counts.utility, counts.baskets)

    def customers(self, itemsets: Lists) -> Customers:
        """It is for sales that `has_customers`."""
        if not itemsets.size:
            return Customers(*np.zeros((len(Customers._fields), 0), np.int64))
        return self.sales.by_customer().fold(
            _customers, Customers.plus, self.progress, itemsets, self.threads
        )

    @cached_property
    def by_gaps(self) -> list["Scope"]:
        """For sales with a context: their baskets, parted by the times and places they lack."""
        baskets = self.sales.fold(_gap_patterns, add, self.progress)
        by_size = sorted(baskets, key=lambda gaps: (-baskets[gaps], gaps))
        apart = [gaps for gaps in by_size[1:] if baskets[gaps] * MOST_PARTS >= baskets.total()]
        if not apart:
            return [self]
        parts = [[gaps for gaps in baskets if gaps not in apart], *([gaps] for gaps in apart)]
        return [replace(self, sales=self.sales.changed(_with_gaps, gaps)) for gaps in parts]

    @cached_property
    def compared_share(self) -> float | None:
        """That of the baskets which can show a customer's taste; None with no customer."""
        if self.contexts.customer is None or not self.sales.totals.basket_count:
            return None
        return compared_share(self.sales, self.progress)

    @cached_property
    def loyalties(self) -> Array:
        """For each place, in sales that have a place and a customer: see `regulars`."""
        return loyalties(self.sales, self.contexts.of_places, self.progress)

    @property
    def sizes(self) -> Array:
        """The numbers of items that baskets have."""
        return np.flatnonzero(self.sales.totals.by_size)

    def nodes_by_size(self, nodes: Array) -> Array:
        """For each of some distinct nodes and each of `sizes`, the baskets that hold it."""
        return self.sales.fold(_nodes_by_size, add, self.progress, nodes, self.sizes)

    def itemsets_by_size(self, itemsets: Lists) -> Array:
        return self.sales.fold(
            _itemsets_by_size, add, self.progress, itemsets, self.sizes, self.threads
        )

    def itemsets_by_node(self, itemsets: Lists, nodes: Array) -> Array:
        """For each itemset and each of these nodes, the baskets that hold both."""
        return self.sales.fold(_itemsets_by_node, add, self.progress, itemsets, nodes, self.threads)


def _gap_patterns(part: LocalSales, _: Progress) -> Counter[int]:
    return Counter(dict(pl.Series("gaps", part.gaps).value_counts().rows()))


def _with_gaps(part: LocalSales, gaps: list[int]) -> LocalSales:
    return part.where(np.isin(part.gaps, gaps))


def _baskets(part: LocalSales, progress: Progress, itemsets: Lists, threads: int) -> Array:
    return part.indexed.count(itemsets, threads, progress, utilities=False).baskets


def _customers(part: LocalSales, progress: Progress, itemsets: Lists, threads: int) -> Customers:
    numbers = part.customer_numbers
    tallies = part.indexed.tally(
        itemsets, lambda rows: by_customer(rows, numbers), threads, progress
    )
    return Customers(*tallies.T)


def _nodes_by_size(part: LocalSales, _: Progress, nodes: Array, sizes: Array) -> Array:
    return part.indexed.baskets_by_size(nodes, sizes)


def _itemsets_by_size(
    part: LocalSales, progress: Progress, itemsets: Lists, sizes: Array, threads: int
) -> Array:
    indexed = part.indexed
    return indexed.tally(
        itemsets, lambda rows: by_size(rows, indexed.baskets, sizes), threads, progress
    )


def _itemsets_by_node(
    part: LocalSales, progress: Progress, itemsets: Lists, nodes: Array, threads: int
) -> Array:
    def table_of(rows: Listing) -> Array:
        return by_node(rows, part.indexed.baskets, Roller.of(nodes, part.taxonomy))

    return part.indexed.tally(itemsets, table_of, threads, progress)
