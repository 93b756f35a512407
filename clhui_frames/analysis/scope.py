"""The sales that one question is about, and the means to answer it."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import add

import numpy as np

from ..core.compiling import Array
from ..core.counting import Counts, Listing
from ..core.itemsets import Itemsets
from ..core.lists import Lists
from ..core.progress import Watch, watching
from ..core.rolling import Roller
from ..core.tallies import Customers, by_customer, by_node, by_size
from ..core.taxonomy import Taxonomy
from ..engine.sales import LocalSales, Sales
from ..inputs.amounts import Scale


@dataclass(frozen=True)
class Scope:
    sales: Sales
    """All of them, or one group's."""
    scale: Scale
    threads: int
    watch: Watch
    has_customers: bool
    is_group: bool = False
    """A group's taxonomy may number the nodes in its own way: see `Taxonomy.own`."""

    @property
    def taxonomy(self) -> Taxonomy:
        return self.sales.taxonomy

    def count(self, itemsets: Lists) -> Counts:
        return self.sales.count(itemsets, self.threads, self.watch)

    def counted(self, itemsets: Lists) -> Itemsets:
        counts = self.count(itemsets)
        return Itemsets(itemsets, counts.utility, counts.baskets)

    def customers(self, itemsets: Lists) -> Customers:
        """Where the sales name none, each basket is a customer of its own."""
        if not (self.has_customers and itemsets.size):
            baskets = self.count(itemsets).baskets
            return Customers(baskets, baskets, baskets, np.minimum(baskets, 1))
        return self.sales.by_customer().fold(
            _customers, Customers.plus, self.watch, itemsets, self.threads
        )

    @property
    def sizes(self) -> Array:
        """The numbers of items that baskets have."""
        return np.flatnonzero(self.sales.totals.by_size)

    def nodes_by_size(self, nodes: Array) -> Array:
        """For each of some distinct nodes and each of `sizes`, the baskets that hold it."""
        return self.sales.fold(_nodes_by_size, add, self.watch, nodes, self.sizes)

    def itemsets_by_size(self, itemsets: Lists) -> Array:
        return self.sales.fold(
            _itemsets_by_size, add, self.watch, itemsets, self.sizes, self.threads
        )

    def itemsets_by_node(self, itemsets: Lists, nodes: Array) -> Array:
        """For each itemset and each of these nodes, the baskets that hold both."""
        return self.sales.fold(_itemsets_by_node, add, self.watch, itemsets, nodes, self.threads)


def _customers(part: LocalSales, itemsets: Lists, threads: int) -> Customers:
    numbers = part.customer_numbers
    return Customers(*_tally(part, itemsets, lambda rows: by_customer(rows, numbers), threads).T)


def _nodes_by_size(part: LocalSales, nodes: Array, sizes: Array) -> Array:
    return part.ledger.baskets_by_size(nodes, sizes)


def _itemsets_by_size(part: LocalSales, itemsets: Lists, sizes: Array, threads: int) -> Array:
    return _tally(part, itemsets, lambda rows: by_size(rows, part.ledger.baskets, sizes), threads)


def _itemsets_by_node(part: LocalSales, itemsets: Lists, nodes: Array, threads: int) -> Array:
    def table_of(rows: Listing) -> Array:
        return by_node(rows, part.ledger.baskets, Roller.of(nodes, part.taxonomy))

    return _tally(part, itemsets, table_of, threads)


def _tally(
    part: LocalSales, itemsets: Lists, table_of: Callable[[Listing], Array], threads: int
) -> Array:
    with watching() as watch:  # the call's own, or on a worker a new one
        return part.ledger.tally(itemsets, table_of, threads, watch)
