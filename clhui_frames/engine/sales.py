"""What a question needs of the sales, and the sales that one process holds."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, Protocol, TypeVar

import numpy as np

from ..core.baskets import Baskets, Totals
from ..core.compiling import Array
from ..core.counting import Counts
from ..core.indexed import IndexedBaskets
from ..core.lists import Lists
from ..core.numbering import NO_KIND
from ..core.pairs import Floors, PairCounts, PairTable, Sieve, in_batches
from ..core.progress import Progress
from ..core.strata import Apart, Grain, Strata, meetings_apart
from ..core.taxonomy import Taxonomy
from ..core.threads import in_threads
from ..errors import TooManyResultsError, counted, some
from ..frames.column_roles import is_personal
from ..frames.names import only
from ..search.collector import Collector
from ..search.proof import LongBasketsError
from ..search.query import Query
from ..search.scheduler import Effort
from ..search.splitting import search_in_parts
from .properties import Properties, number_kinds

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

    def changed(self, change: Callable[..., "LocalSales"], *known: Any) -> "Sales":
        """With `change(part, *known)` in the place of each part, a LocalSales."""

    def under(self, taxonomy: Taxonomy) -> "Sales":
        """The same baskets under a taxonomy that has more nodes at its end."""

    def search(self, query: Query, collector: Collector) -> Effort:
        """Give the collector every itemset that meets the query and reaches its threshold."""

    def count(self, itemsets: Lists, threads: int, progress: Progress) -> Counts:
        """The baskets and the utility of each itemset."""

    def split_off(self, cells: Array, kept: Array) -> "Sales":
        """The baskets of these cells. Their taxonomy may be narrowed to their nodes and `kept`."""

    def pairs(
        self,
        nodes: Array,
        start: int,
        floors: Floors,
        sieve: Sieve | None,
        threads: int,
        progress: Progress,
    ) -> Iterator[PairCounts]:
        """In batches: each node from `start` on with those before it, that reach the floors."""

    def meetings_apart(self, pairs: Array, grain: Grain, threads: int, progress: Progress) -> Apart:
        """For sales that have a context, and pairs that are sorted by their first node."""

    def by_customer(self) -> "Sales":
        """The same baskets, in parts that have no customer in common."""

    def keep_index(self, nodes: Array | None = None) -> None:
        """Let the first count spend time and memory that make later ones of these nodes quick."""

    def fold(
        self,
        step: Callable[..., Out],
        merge: Callable[[Out, Out], Out],
        progress: Progress,
        *known: Any,
    ) -> Out:
        """Call `step(part, progress, *known)` on each part, a LocalSales, and merge the answers."""


class LocalSales:
    def __init__(self, indexed: IndexedBaskets, properties: Properties) -> None:
        self.indexed, self._properties = indexed, properties

    @staticmethod
    def concat(parts: Sequence["LocalSales"]) -> "LocalSales":
        if len(parts) == 1:
            return parts[0]
        baskets = Baskets.concat([part.indexed.baskets for part in parts])
        properties = Properties.concat([part.properties for part in parts])
        return LocalSales(IndexedBaskets(baskets, parts[0].taxonomy), properties)

    def __sizeof__(self) -> int:
        """Dask spills only what it knows to be large."""
        parts = [*self.indexed.baskets, *(part for part in self.properties if part is not None)]
        return int(
            sum(p.nbytes if isinstance(p, np.ndarray) else p.estimated_size() for p in parts)
        )

    @property
    def properties(self) -> Properties:
        return self._properties

    @property
    def taxonomy(self) -> Taxonomy:
        return self.indexed.taxonomy

    @property
    def totals(self) -> Totals:
        return self.indexed.totals

    def under(self, taxonomy: Taxonomy) -> "LocalSales":
        return LocalSales(IndexedBaskets(self.indexed.baskets, taxonomy), self.properties)

    def search(self, query: Query, collector: Collector) -> Effort:
        try:
            return search_in_parts(self.indexed, query, collector)
        except LongBasketsError as error:
            raise TooManyResultsError(self._blaming(error)) from None

    def count(self, itemsets: Lists, threads: int, progress: Progress) -> Counts:
        return self.indexed.count(itemsets, threads, progress)

    def by_customer(self) -> "LocalSales":
        return self

    def changed(self, change: Callable[..., "LocalSales"], *known: Any) -> "LocalSales":
        return change(self, *known)

    def where(self, is_chosen: Array) -> "LocalSales":
        return self if is_chosen.all() else self.take(np.flatnonzero(is_chosen))

    def meetings_apart(self, pairs: Array, grain: Grain, threads: int, progress: Progress) -> Apart:
        return meetings_apart(pairs, self.indexed, self.strata, grain, threads, progress)

    @cached_property
    def customer_numbers(self) -> Array:
        """For each basket."""
        assert self.properties.customer is not None
        return number_kinds([self.properties.customer])[:, 0]

    @cached_property
    def kinds(self) -> Array:
        return number_kinds(self.properties.contexts.columns)

    @cached_property
    def gaps(self) -> Array:
        """For each basket, a bit for each time or place that it has no value of."""
        count = self.properties.contexts.of_places.stop
        gaps: Array = (self.kinds[:, :count] == NO_KIND) @ (1 << np.arange(count))
        return gaps

    @cached_property
    def strata(self) -> Strata:
        return Strata.of(self.kinds, self.indexed.baskets)

    def take(self, baskets: Array) -> "LocalSales":
        return _Part(self.indexed.take(baskets), self, baskets)

    def keep_index(self, nodes: Array | None = None) -> None:
        self.indexed.keep_index(nodes)

    def split_off(self, cells: Array, kept: Array | None = None) -> "LocalSales":
        by_cell = self._baskets_by_cell
        baskets = by_cell.take(cells[cells < by_cell.size]).values
        indexed = self.indexed.take(baskets)
        if kept is not None and len(indexed.baskets.item) < self.taxonomy.size:
            indexed = indexed.narrowed(kept)
        return _Part(indexed, self, baskets)

    def pairs(
        self,
        nodes: Array,
        start: int,
        floors: Floors,
        sieve: Sieve | None,
        threads: int,
        progress: Progress,
    ) -> Iterator[PairCounts]:
        table = PairTable.of(nodes, self.indexed)
        runs = list(in_batches(nodes, start, floors, self.totals))
        count = partial(table.pairs_of, floors=floors, sieve=sieve)
        return in_threads(count, runs, threads, progress, ahead=2 * threads)

    def fold(
        self,
        step: Callable[..., Out],
        merge: Callable[[Out, Out], Out],
        progress: Progress,
        *known: Any,
    ) -> Out:
        return step(self, progress, *known)

    @cached_property
    def _baskets_by_cell(self) -> Lists:
        return Lists.grouping(self.properties.cell)

    def _blaming(self, error: LongBasketsError) -> str:
        own = self.properties.take(error.baskets[:20])
        customer = None if own.customer is None else own.customer.name
        tid = only(own.tid, [n for n in own.tid.columns if n != customer and not is_personal(n)])
        names = sorted(tid.to_series() if tid.width == 1 else tid.rows())
        baskets = counted(len(error.baskets), "long basket")
        return (
            f"{error.message} {baskets} does{f': {some(names)}' if names else ''}. If those are "
            "bulk orders, leave them out of the sales."
        )


class _Part(LocalSales):
    """Few questions need a group's properties, so they are taken only when asked for."""

    def __init__(self, indexed: IndexedBaskets, whole: LocalSales, baskets: Array) -> None:
        self.indexed, self._whole, self._baskets = indexed, whole, baskets

    @cached_property
    def properties(self) -> Properties:
        return self._whole.properties.take(self._baskets)

    @cached_property
    def kinds(self) -> Array:
        kinds: Array = self._whole.kinds[self._baskets]
        return kinds

    def __reduce__(self) -> tuple[Any, ...]:
        return LocalSales, (self.indexed, self.properties)
