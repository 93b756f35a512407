"""What a question needs of the sales, and the sales that one process holds."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import polars as pl

from ..core.baskets import Baskets, Totals
from ..core.compiling import Array
from ..core.counting import Counts
from ..core.indexed import Ledger
from ..core.lists import Lists, in_runs
from ..core.pairs import Floors, PairCounts, PairTable
from ..core.progress import Watch
from ..core.tallies import ANONYMOUS
from ..core.taxonomy import Taxonomy
from ..core.threads import in_threads
from ..errors import TooManyResultsError, counted, some
from ..frames.ids import factorize
from ..search import driver
from ..search.collector import Collector
from ..search.proof import LongBasketsError
from ..search.query import Query
from ..search.scheduler import Effort

Out = TypeVar("Out")

PAIR_BATCH = 200_000
"""Pairs are counted for nodes in about this many baskets at a time."""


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

    def split_off(self, cells: Array, kept: Array) -> "Sales":
        """The baskets of these cells. Their taxonomy may be narrowed to their nodes and `kept`."""

    def pairs(
        self, nodes: Array, floors: Floors, threads: int, watch: Watch
    ) -> Iterator[PairCounts]:
        """The pairs of these nodes that reach the floors, a batch at a time."""

    def by_customer(self) -> "Sales":
        """The same baskets, in parts that have no customer in common."""

    def without_returns(self) -> "Sales":
        """The baskets in which something was bought."""

    def keep_index(self) -> None:
        """Let the first count spend time and memory that make later ones quick."""

    def fold(
        self, step: Callable[..., Out], merge: Callable[[Out, Out], Out], watch: Watch, *known: Any
    ) -> Out:
        """Call `step(part, watch, *known)` on each part, a LocalSales, and merge what it gives."""


class BasketKeys(NamedTuple):
    """What identifies each basket."""

    tid: pl.DataFrame
    """The `tid` columns, but for those that are also in `by`."""
    cell: Array
    customer: pl.Series | None
    is_return: Array
    """Whether it holds returns alone."""

    def take(self, baskets: Array) -> "BasketKeys":
        return BasketKeys(
            self.tid[baskets] if self.tid.width else self.tid,
            self.cell[baskets],
            None if self.customer is None else self.customer.gather(baskets),
            self.is_return[baskets],
        )


class LocalSales:
    def __init__(self, ledger: Ledger, keys: BasketKeys) -> None:
        self.ledger, self._keys = ledger, keys

    @staticmethod
    def concat(parts: Sequence["LocalSales"]) -> "LocalSales":
        if len(parts) == 1:
            return parts[0]
        baskets = Baskets.concat([part.ledger.baskets for part in parts])
        tid, cell, customer, is_return = zip(*(part.keys for part in parts), strict=True)
        customers = None if customer[0] is None else pl.concat(customer)
        keys = BasketKeys(
            pl.concat(tid), np.concatenate(cell), customers, np.concatenate(is_return)
        )
        return LocalSales(Ledger(baskets, parts[0].taxonomy), keys)

    @property
    def keys(self) -> BasketKeys:
        return self._keys

    @property
    def taxonomy(self) -> Taxonomy:
        return self.ledger.taxonomy

    @property
    def totals(self) -> Totals:
        return self.ledger.totals

    def under(self, taxonomy: Taxonomy) -> "LocalSales":
        return LocalSales(Ledger(self.ledger.baskets, taxonomy), self.keys)

    def search(self, query: Query, collector: Collector) -> Effort:
        try:
            return driver.search(self.ledger, query, collector)
        except LongBasketsError as error:
            raise TooManyResultsError(self._blaming(error)) from None

    def count(self, itemsets: Lists, threads: int, watch: Watch) -> Counts:
        return self.ledger.count(itemsets, threads, watch)

    def by_customer(self) -> "LocalSales":
        return self

    def without_returns(self) -> "LocalSales":
        is_return = self.keys.is_return
        return self.take(np.flatnonzero(~is_return)) if is_return.any() else self

    @cached_property
    def customer_numbers(self) -> Array:
        """For each basket."""
        assert self.keys.customer is not None
        is_named = self.keys.customer.is_not_null().to_numpy()
        return np.where(is_named, factorize(self.keys.customer)[0], ANONYMOUS).astype(np.int64)

    def take(self, baskets: Array) -> "LocalSales":
        return LocalSales(self.ledger.take(baskets), self.keys.take(baskets))

    def keep_index(self) -> None:
        self.ledger.keeps_index = True

    def split_off(self, cells: Array, kept: Array | None = None) -> "LocalSales":
        by_cell = self._baskets_by_cell
        baskets = by_cell.take(cells[cells < by_cell.size]).values
        ledger = self.ledger.take(baskets)
        return _Part(ledger if kept is None else ledger.narrowed(kept), self, baskets)

    def pairs(
        self, nodes: Array, floors: Floors, threads: int, watch: Watch
    ) -> Iterator[PairCounts]:
        table, runs = (
            PairTable.of(nodes, self.ledger),
            in_runs(self.totals.baskets[nodes], PAIR_BATCH),
        )
        return in_threads(partial(table.pairs_of, floors=floors), list(runs), threads, watch)

    def fold(
        self, step: Callable[..., Out], merge: Callable[[Out, Out], Out], watch: Watch, *known: Any
    ) -> Out:
        return step(self, watch, *known)

    @cached_property
    def _baskets_by_cell(self) -> Lists:
        return Lists.grouping(self.keys.cell)

    def _blaming(self, error: LongBasketsError) -> str:
        tid = self.keys.take(error.baskets[:20]).tid
        names = sorted(tid.to_series() if tid.width == 1 else tid.rows())
        baskets = counted(len(error.baskets), "long basket")
        return (
            f"{error.message} {baskets} does: {some(names) or 'that of its group'}. If those are "
            "bulk orders, leave them out of the sales."
        )


class _Part(LocalSales):
    """Few questions need a group's keys, so they are taken only when asked for."""

    def __init__(self, ledger: Ledger, whole: LocalSales, baskets: Array) -> None:
        self.ledger, self._whole, self._baskets = ledger, whole, baskets

    @cached_property
    def keys(self) -> BasketKeys:
        return self._whole.keys.take(self._baskets)

    def __reduce__(self) -> tuple[Any, ...]:
        return LocalSales, (self.ledger, self.keys)
