"""Pairs that are bought together grow into meals, one member at a time."""

from typing import NamedTuple

import numpy as np

from ..core.compiling import Array
from ..core.itemsets import Itemsets
from ..core.lists import Lists, batches
from .evidence import Surprise, evidence
from .itemsets import Miner
from .measures import Measures
from .pairs import Pairs
from .redundancy import KEPT, repeated_sets
from .steps import BundleRule

JOINS_ONE_IN = 5
"""A node must be in at least a fifth of a set's baskets to join it."""
LEAST_LIFT = 2
LEAST_TRIP_LIFT = 1.2
"""Of the node that joins, with each member."""
CELLS_AT_ONCE = 10_000_000


class _Grower(NamedTuple):
    rule: BundleRule
    nodes: Array
    """Those that may join, in the order of members."""
    shares: Array
    """For each of them and each size, the share of such baskets that hold it."""
    tests: int

    def joiners(self, sets: Array) -> Array:
        """For each row of a matrix of members, the node that joins it, or -1."""
        row, node, weight = self._likely(sets)
        allowed = self._allowed(np.column_stack([sets[row], node]))
        best = allowed[np.argsort(-weight[allowed], kind="stable")]
        rows, first = np.unique(row[best], return_index=True)
        joiners = np.full(len(sets), -1, np.int32)
        joiners[rows] = node[best[first]]
        return joiners

    def _likely(self, sets: Array) -> tuple[Array, Array, Array]:
        """The nodes that each set's baskets hold far too often: (set, node, evidence)."""
        scope, members = self.rule.scope, Lists.of_rows(sets)
        by_size, held = scope.itemsets_by_size(members), scope.itemsets_by_node(members, self.nodes)
        least = np.maximum(by_size.sum(axis=1) / JOINS_ONE_IN, self.rule.floors.baskets)
        row, place = np.nonzero(held >= least[:, None])
        baskets = held[row, place].astype(np.int64)
        expected = (by_size[row] * self.shares[place]).sum(axis=1)
        passed = (baskets >= LEAST_LIFT * expected) & Surprise(baskets, expected, self.tests).passed
        weight = evidence(baskets[passed], baskets[passed] / expected[passed])
        return row[passed], self.nodes[place[passed]], weight

    def _allowed(self, longer: Array) -> Array:
        """The rows that pass every filter that a still longer row would have to."""
        rule, scope, options = self.rule, self.rule.scope, self.rule.options
        rows = np.flatnonzero(rule.allows(longer))
        measures = Measures(scope.counted(Lists.of_rows(longer[rows])), scope)
        passed = measures.found.utility >= rule.floors.utility
        passed &= ~(measures.adjusted_lift < float(options.min_adjusted_lift or 0))
        passed &= ~(measures.interest < float(options.min_interest or 0))
        rows = rows[passed]
        members, joiners = longer[rows, :-1], longer[rows, -1:]
        pairs = np.stack(np.broadcast_arrays(members, joiners), axis=2).reshape(-1, 2)
        lifts = Pairs.of(scope, pairs).trip_lift.reshape(members.shape)
        return rows[(lifts >= LEAST_TRIP_LIFT).all(axis=1)]


def grown(pairs: Pairs, miner: Miner, rule: BundleRule) -> Itemsets:
    """Each pair, or in its place the set that it grows into, less the sets that repeat others."""
    scope = rule.scope
    scope.progress.begin(f"Growing {pairs.size:,} pairs")
    grower, query, taxonomy = _grower(pairs, miner, rule), miner.query_in(scope), scope.taxonomy
    sets, rows = pairs.nodes, np.arange(pairs.size)
    finished: list[tuple[Array, Array]] = []
    while len(rows) and sets.shape[1] < query.max_len:
        runs = batches(len(rows), max(2, CELLS_AT_ONCE // max(len(grower.nodes), 1)))
        joiners = np.concatenate([grower.joiners(sets[run]) for run in runs])
        grows = joiners >= 0
        finished.append((rows[~grows], sets[~grows]))
        rows, sets = rows[grows], np.column_stack([sets, joiners])[grows]
    places, matrices = zip(*finished, (rows, sets), strict=True)
    members = Lists.concat(list(map(Lists.of_rows, matrices))).take(
        np.argsort(np.concatenate(places))
    )

    is_kept = (members.lengths >= (miner.options.min_len or 2)) & query.accepts(members, taxonomy)
    long = np.flatnonzero(is_kept & (members.lengths > 2))
    is_kept[long] = repeated_sets(members.take(long), taxonomy) == KEPT
    return scope.counted(members.take(np.flatnonzero(is_kept)))


def _grower(pairs: Pairs, miner: Miner, rule: BundleRule) -> _Grower:
    scope = rule.scope
    query, totals, taxonomy = miner.query_in(scope), scope.sales.totals, scope.taxonomy
    is_common = rule.floors.within_reach(totals)
    nodes = taxonomy.in_order(np.flatnonzero(is_common & query.candidates(query.levels, taxonomy)))
    shares = scope.nodes_by_size(nodes) / totals.by_size[scope.sizes]
    tests = int(np.count_nonzero(totals.baskets)) * pairs.size
    return _Grower(rule, nodes.astype(np.int32), shares, tests)
