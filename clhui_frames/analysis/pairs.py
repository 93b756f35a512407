"""The pairs of nodes that meet, beside how often they would by chance."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.compiling import Array
from ..core.lists import Lists
from ..core.pairs import Floors, PairCounts
from .measures import expected_baskets, ratio, size_shares
from .scope import Scope


class Meetings(NamedTuple):
    counts: PairCounts
    """With nodes in the place of places."""
    expected: Array

    @property
    def adjusted_lift(self) -> Array:
        return ratio(self.counts.baskets, self.expected)


def scan_pairs(scope: Scope, allowed: Array, floors: Floors) -> Iterator[Meetings]:
    """The pairs of allowed nodes, neither above the other, that reach the floors, in batches."""
    totals, taxonomy = scope.sales.totals, scope.taxonomy
    is_common = (totals.baskets >= floors.baskets) & (
        totals.weight >= max(floors.weight, floors.utility)
    )
    nodes = np.flatnonzero(allowed & is_common)
    # A node is paired with those before it, so the commonest, which cost most, come first.
    nodes = nodes[np.argsort(-totals.baskets[nodes], kind="stable")].astype(np.int32)
    shares = size_shares(scope, nodes)
    for pairs in scope.sales.pairs(nodes, floors, scope.threads, scope.progress):
        pairs = pairs.take(~taxonomy.are_related(nodes[pairs.first], nodes[pairs.second]))
        expected = expected_baskets(scope, shares, pairs.first, pairs.second)
        yield Meetings(
            pairs._replace(first=nodes[pairs.first], second=nodes[pairs.second]), expected
        )


def find_partners(scope: Scope, allowed: Array, floors: Floors, least_lift: float) -> Lists | None:
    """For each node, those with which it reaches the floors and this adjusted lift.

    It is None where most pairs do, as pruning by them would then cost more than it saves.
    """
    passing, pairs = [], 0
    for meetings in scan_pairs(scope, allowed, floors):
        passing.append(meetings.counts.take(~(meetings.adjusted_lift < least_lift)))
        pairs += len(meetings.expected)
    first, second, *_ = PairCounts.concat(passing)
    if 2 * len(first) > pairs:
        return None
    owners = Lists.grouping(np.concatenate([first, second]), scope.taxonomy.size)
    return owners.holding(np.concatenate([second, first])[owners.values])
