"""A table of pairs of nodes. docs/measures.md defines its figures. NaN stands for null."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..core.compiling import Array
from ..core.itemsets import Itemsets
from ..core.lists import Lists
from .evidence import evidence, repeat_factors
from .expectations import Expectations, ratio
from .scope import Scope


class Pairs:
    """Each column is computed when it is first asked for, and then goes with the rows."""

    def __init__(self, expectations: Expectations, nodes: Array, **known: Array) -> None:
        self.expectations, self.scope, self.nodes = expectations, expectations.scope, nodes
        vars(self).update(known)

    @staticmethod
    def of(scope: Scope, nodes: Array, **known: Array) -> "Pairs":
        """`nodes` has a row for each pair."""
        nodes = nodes.astype(np.int32)
        return Pairs(Expectations(scope, np.unique(nodes)), nodes, **known)

    @staticmethod
    def concat(parts: Sequence["Pairs"]) -> "Pairs":
        """With the columns that all have. The last one's expectations must know all the nodes."""
        names = set.intersection(*(set(part._columns) for part in parts))
        columns = {name: np.concatenate([vars(part)[name] for part in parts]) for name in names}
        return Pairs(parts[-1].expectations, **columns)

    @property
    def _columns(self) -> dict[str, Array]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    @property
    def size(self) -> int:
        return len(self.nodes)

    def take(self, rows: Array) -> "Pairs":
        taken = {name: column.take(rows, axis=0) for name, column in self._columns.items()}
        return Pairs(self.expectations, **taken)

    def where(self, passed: Array) -> "Pairs":
        return self if passed.all() else self.take(np.flatnonzero(passed))

    def turned(self) -> "Pairs":
        """The second nodes first."""
        turned = {"nodes": self.nodes[:, ::-1], "units": self.units[:, ::-1]}
        return Pairs(self.expectations, **self._columns | turned)

    def highest_first(self, scores: Array) -> Array:
        """An order of the rows, in which ties go as in the result of mining."""
        nodes, places = np.unique(self.nodes, return_inverse=True)
        ranks = np.sort(self.scope.taxonomy.ranks_among(nodes)[places].reshape(-1, 2))
        return np.lexsort((ranks[:, 1], ranks[:, 0], -self.utility, -scores))

    @property
    def members(self) -> Lists:
        return Lists.of_rows(self.nodes)

    @property
    def itemsets(self) -> Itemsets:
        return Itemsets(self.members, self.utility, self.baskets)

    @cached_property
    def baskets(self) -> Array:
        return self.scope.baskets(self.members)

    @cached_property
    def units(self) -> Array:
        """What each of the two earns in those baskets."""
        return self.scope.count(self.members).member_utility.reshape(-1, 2)

    @property
    def utility(self) -> Array:
        """In a tree."""
        utility: Array = self.units[:, 0] + self.units[:, 1]
        return utility

    @property
    def lift(self) -> Array:
        totals = self.scope.sales.totals
        first, second = totals.baskets[self.nodes].T
        return ratio(self.baskets * float(totals.basket_count), first * second.astype(float))

    @cached_property
    def expected(self) -> Array:
        return self.expectations.baskets(self.nodes)

    @property
    def adjusted_lift(self) -> Array:
        return ratio(self.baskets, self.expected)

    @cached_property
    def evidence(self) -> Array:
        return evidence(self.baskets, self.adjusted_lift)

    @cached_property
    def repeats(self) -> Array:
        return repeat_factors(self.members, self.scope)

    @cached_property
    def factors(self) -> Array:
        """A column for each context, and a last one for their gaps."""
        return self.expectations.factors(self.nodes)

    @property
    def expected_in_context(self) -> Array:
        """`expected`, times the gaps' factor, the timing and the audience."""
        factors = np.fmax(self.factors, 1)
        timing = factors[:, : len(self.scope.contexts.timing)].prod(axis=1)
        expected: Array = self.expected * factors[:, -1] * timing * self._audience
        return expected

    @property
    def _audience(self) -> Array:
        """The strongest place's factor, times what the customer's has beyond it.

        A customer's other baskets are from the same place only so often, so the customer's factor
        holds only that share of the place's.
        """
        contexts, factors = self.scope.contexts, np.fmax(self.factors, 1)
        places = factors[:, contexts.of_places]
        place: Array = places.max(axis=1, initial=1)
        if contexts.customer is None:
            return place
        customer = factors[:, contexts.of_places.stop]
        loyalty = self.scope.loyalties[places.argmax(axis=1)] if contexts.places else 1
        audience: Array = place * np.maximum(1, customer / (1 + loyalty * (place - 1)))
        return audience

    @property
    def trip_lift(self) -> Array:
        return ratio(self.baskets, self.expected_in_context)


def from_the_trip(amounts: Array, trip_lift: Array) -> Array:
    """The part of each amount that neither chance nor the contexts explain.

    A loss that is made less often than by chance is no gain from buying together, so it is NaN.
    """
    part = amounts * (1 - ratio(np.ones(len(amounts)), trip_lift))
    return np.where((trip_lift < 1) & (part > 0), np.nan, part)
