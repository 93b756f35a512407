"""The measures of itemsets. docs/measures.md defines them. NaN stands for null."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from ..core.baskets import Baskets
from ..core.compiling import Array
from ..core.counting import Counts
from ..core.indexed import IndexedBaskets
from ..core.itemsets import Itemsets
from ..core.lists import Lists
from .expectations import ratio
from .frames import itemset_frame, nullable, of_members
from .pairs import Pairs, from_the_trip
from .scope import Scope


class Pairing(NamedTuple):
    """The distinct pairs of members, and which of them each itemset has."""

    pairs: Pairs
    of_itemset: Lists


class Measures:
    """Each measure is computed when it is first asked for."""

    def __init__(self, found: Itemsets, scope: Scope) -> None:
        self.found, self.scope, self.sales = found, scope, scope.sales

    def frame(self, parts: Array | None = None) -> pl.DataFrame:
        """The rows with all their measures. `parts` is the members' utilities, if known."""
        found, scope, totals = self.found, self.scope, self.sales.totals
        members = found.members
        parts = _count(scope, members).member_utility if parts is None else parts
        amounts, trip_lift = scope.scale.to_amounts, self.trip_lift
        # Under a trip lift of 1, the member that earns most falls furthest short.
        least, most = (members.reduce(end, parts) for end in (np.minimum, np.maximum))
        attached = np.where(trip_lift < 1, most, least)
        member_utility = members.to_series(amounts(parts))
        # Members that share lines, as in a graph, have no parts that add up.
        if not (adds_up := members.reduce(np.add, parts) == found.utility).all():
            member_utility = pl.select(pl.when(pl.Series(adds_up)).then(member_utility)).to_series()
        columns = {
            "length": members.lengths,
            "baskets": found.baskets,
            "support": nullable(ratio(found.baskets, totals.basket_count)),
            "share": nullable(ratio(found.utility, totals.net)),
            "member_utility": member_utility,
            "labels": of_members(members, scope.taxonomy.labels),
            "lift": nullable(self.lift),
            "adjusted_lift": nullable(self.adjusted_lift),
            "interest": nullable(self.interest),
            "excess_utility": nullable(from_the_trip(amounts(found.utility), trip_lift)),
            "attach_value": nullable(from_the_trip(amounts(attached), trip_lift)),
        }
        if scope.has_customers:
            customers = scope.customers(members)
            columns["customers"] = customers.distinct
            columns["top_customer_share"] = nullable(ratio(customers.most, found.baskets))
        columns["trip_lift"] = nullable(trip_lift)
        return itemset_frame(found, scope).hstack(pl.DataFrame(columns))

    @cached_property
    def pairing(self) -> Pairing:
        members = self.found.members
        owners = members.owners
        partners = members.offsets[owners + 1] - np.arange(len(owners)) - 1
        later = Lists.of_lengths(partners, owners)
        first = later.owners
        second = first + 1 + np.arange(len(first)) - later.offsets[first]
        a, b = members.values[first].astype(np.int64), members.values[second]
        keys, example, pair = np.unique(
            np.minimum(a, b) << 32 | np.maximum(a, b), return_index=True, return_inverse=True
        )
        pairs = Pairs.of(self.scope, np.column_stack([keys >> 32, keys & 0xFFFFFFFF]))
        lengths = members.lengths
        if lengths.max(initial=0) <= 2:
            pairs.baskets = self.found.baskets[owners[first[example]]]
        return Pairing(pairs, Lists.of_lengths(lengths * (lengths - 1) // 2, pair))

    @property
    def lift(self) -> Array:
        return self._lowest_lift(self.pairing.pairs.lift)

    @property
    def adjusted_lift(self) -> Array:
        return self._lowest_lift(self.pairing.pairs.adjusted_lift)

    @property
    def trip_lift(self) -> Array:
        return self._lowest_lift(self.pairing.pairs.trip_lift)

    @cached_property
    def interest(self) -> Array:
        taxonomy, members = self.sales.taxonomy, self.found.members
        interest = np.full(members.size, np.nan)
        if not taxonomy.is_tree:
            return interest
        at = np.flatnonzero(taxonomy.parent[members.values] >= 0)
        member, rows = members.values[at], members.owners[at]
        parent = taxonomy.parent[member]
        general = members.take(rows)
        general.values[general.offsets[:-1] + at - members.offsets[rows]] = parent

        usable = np.flatnonzero(~taxonomy.has_related(general))
        member, parent, rows = member[usable], parent[usable], rows[usable]
        baskets = self.sales.totals.baskets.astype(float)
        predicted = self.scope.baskets(general.take(usable)) * baskets[member]
        np.fmin.at(interest, rows, ratio(self.found.baskets[rows] * baskets[parent], predicted))
        return interest

    @cached_property
    def share_a_product(self) -> Array:
        """For each row, whether one line can stand for two of its members, as in a graph."""
        taxonomy = self.sales.taxonomy
        if taxonomy.is_tree:
            return np.zeros(self.found.size, bool)
        sold = np.flatnonzero(self.sales.totals.baskets).astype(np.int32)
        alone = Baskets(np.arange(len(sold) + 1), sold, np.zeros(len(sold), np.int64))
        pairs = self.pairing.pairs.members
        shared = (
            IndexedBaskets(alone, taxonomy)
            .count(pairs, self.scope.threads, self.scope.progress)
            .baskets
        )
        return self._lowest_of_pairs(-shared) < 0

    def _lowest_lift(self, of_pairs: Array) -> Array:
        return np.where(self.share_a_product, np.nan, self._lowest_of_pairs(of_pairs))

    def _lowest_of_pairs(self, values: Array) -> Array:
        offsets, pair = self.pairing.of_itemset
        lowest = np.full(self.found.size, np.nan)
        has_pairs = np.diff(offsets) > 0
        lowest[has_pairs] = np.minimum.reduceat(values[pair], offsets[:-1][has_pairs])
        return lowest


def measure(scope: Scope, itemsets: Lists) -> pl.DataFrame:
    """The rows of `measure_itemsets`."""
    counts = _count(scope, itemsets)
    found = Itemsets(itemsets, counts.utility, counts.baskets)
    return Measures(found, scope).frame(counts.member_utility)


def _count(scope: Scope, itemsets: Lists) -> Counts:
    """It keeps an index: the measures go on to read the members' baskets and their parents'."""
    members = np.flatnonzero(np.bincount(itemsets.values))
    parents = scope.taxonomy.parent[members]
    scope.sales.keep_index(np.union1d(members, parents[parents >= 0]))
    return scope.count(itemsets)


def passing_floors(
    measures: Measures, adjusted_lift: float | None, interest: float | None
) -> Itemsets:
    """The itemsets that are not below either floor. A null measure is below none.

    But members that share a product have no lift to show, and fail that floor.
    """
    found = measures.found
    if adjusted_lift is not None:
        found = found.where(
            ~((measures.adjusted_lift < float(adjusted_lift)) | measures.share_a_product)
        )
    if interest is not None:
        rest = Measures(found, measures.scope)
        found = found.where(~(rest.interest < float(interest)))
    return found
