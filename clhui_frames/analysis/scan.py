"""Goes through the pairs of nodes that meet, never holding them all."""

from collections.abc import Iterator

import numpy as np

from ..core.compiling import Array
from ..core.lists import Lists
from ..core.pairs import Floors, Sieve
from ..engine.sales import LocalSales
from .expectations import Expectations
from .pairs import Pairs
from .scope import Scope


def scan(
    scope: Scope, asked: Array, others: Array, floors: Floors, dropped: Array | None = None
) -> Iterator[Pairs]:
    """In batches, each pair that reaches the floors, once. Its first node is an asked one.

    Its second is that too, or one of the others. Both arguments are masks of the nodes.
    With `dropped`, pairs of nodes that are in both may be counted there instead: see `Sieve`.
    """
    sales = scope.sales
    if 2 * sales.totals.baskets[asked].sum() < sales.totals.basket_count:
        sales = sales.changed(holding_any, np.flatnonzero(asked))
    baskets, is_common = sales.totals.baskets, floors.within_reach(sales.totals)
    nodes = np.flatnonzero((asked | others) & is_common).astype(np.int32)
    # A node is paired with those before it, so the commonest, which cost most, come early.
    nodes = nodes[np.lexsort((-baskets[nodes], asked[nodes]))]
    if (start := np.count_nonzero(~asked[nodes])) == len(nodes):
        return
    expectations = Expectations(scope, nodes)
    sieve = None
    if dropped is not None:
        is_sifted = (asked & others)[nodes]
        sieve = Sieve.of(nodes, is_sifted, expectations.least, scope.taxonomy)
    for met in sales.pairs(nodes, int(start), floors, sieve, scope.threads, scope.progress):
        yield Pairs(
            expectations,
            np.column_stack([nodes[met.first], nodes[met.second]]),
            baskets=met.baskets,
            units=np.column_stack([met.first_units, met.second_units]),
        )
    if sieve and dropped is not None:
        dropped[nodes] = sieve.dropped


def find_partners(scope: Scope, allowed: Array, floors: Floors, least_lift: float) -> Lists | None:
    """For each node, those with which it reaches the floors and this adjusted lift.

    It is None where most pairs do, as pruning by them would then cost more than it saves.
    """
    passing, count = [np.zeros((0, 2), np.int32)], 0
    for pairs in scan(scope, allowed, allowed, floors):
        pairs = pairs.where(~scope.taxonomy.are_related(*pairs.nodes.T))
        passing.append(pairs.nodes[~(pairs.adjusted_lift < least_lift)])
        count += pairs.size
    partners = np.concatenate(passing)
    if 2 * len(partners) > count:
        return None
    owners = Lists.grouping(partners.ravel(), scope.taxonomy.size)
    return owners.holding(partners[:, ::-1].ravel()[owners.values])


def holding_any(part: LocalSales, nodes: Array) -> LocalSales:
    holds = np.zeros(part.indexed.baskets.size, bool)
    holds[part.indexed.index(nodes).baskets_of(nodes).values] = True
    return part.where(holds)
