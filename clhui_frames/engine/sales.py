"""What a question needs of the sales, and the sales that one process holds."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeVar

import polars as pl

from ..core.baskets import Totals
from ..core.compiling import Array
from ..core.counting import Counts
from ..core.ledger import Ledger
from ..core.lists import Lists
from ..core.progress import Watch
from ..core.taxonomy import Taxonomy
from ..search import driver
from ..search.collector import Collector
from ..search.query import Query
from ..search.scheduler import Effort

Out = TypeVar("Out")


class Sales(Protocol):
    """Baskets under a taxonomy, in this process or on a cluster.

    A *cell* is one combination of values in the `by` columns. Each basket is in one cell, and a
    group by any of those columns is a set of cells.
    """

    @property
    def taxonomy(self) -> Taxonomy: ...

    @property
    def totals(self) -> Totals: ...

    def under(self, taxonomy: Taxonomy) -> "Sales":
        """The same baskets under a taxonomy that has more nodes at its end."""

    def search(self, query: Query, collector: Collector) -> Effort:
        """Give the collector every itemset that meets the query and reaches its threshold."""

    def count(self, itemsets: Lists, threads: int, watch: Watch) -> Counts:
        """The baskets and the utility of each itemset."""

    def split_off(self, cells: Array) -> "Sales":
        """The baskets of these cells."""

    def fold(
        self, step: Callable[..., Out], merge: Callable[[Out, Out], Out], watch: Watch, *known: Any
    ) -> Out:
        """Call `step(part, *known)` on each part, a LocalSales, and merge what it gives."""


class BasketKeys(NamedTuple):
    """What identifies each basket."""

    tid: pl.DataFrame
    """The `tid` columns, but for those that are also in `by`."""
    cell: Array
    customer: pl.Series | None

    def take(self, baskets: Array) -> "BasketKeys":
        return BasketKeys(
            self.tid[baskets] if self.tid.width else self.tid,
            self.cell[baskets],
            None if self.customer is None else self.customer.gather(baskets),
        )


class LocalSales:
    def __init__(self, ledger: Ledger, keys: BasketKeys) -> None:
        self.ledger, self.keys = ledger, keys

    @property
    def taxonomy(self) -> Taxonomy:
        return self.ledger.taxonomy

    @property
    def totals(self) -> Totals:
        return self.ledger.totals

    def under(self, taxonomy: Taxonomy) -> "LocalSales":
        return LocalSales(Ledger(self.ledger.baskets, taxonomy), self.keys)

    def search(self, query: Query, collector: Collector) -> Effort:
        return driver.search(self.ledger, query, collector)

    def count(self, itemsets: Lists, threads: int, watch: Watch) -> Counts:
        return self.ledger.count(itemsets, threads, watch)

    def split_off(self, cells: Array) -> "LocalSales":
        by_cell = self._baskets_by_cell
        baskets = by_cell.take(cells[cells < by_cell.size]).values
        return LocalSales(self.ledger.take(baskets), self.keys.take(baskets))

    def fold(
        self, step: Callable[..., Out], merge: Callable[[Out, Out], Out], watch: Watch, *known: Any
    ) -> Out:
        return step(self, *known)

    @cached_property
    def _baskets_by_cell(self) -> Lists:
        return Lists.grouping(self.keys.cell)
