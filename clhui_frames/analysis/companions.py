"""What goes with each node: the rule for bundles, seen from one member."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.lists import Lists, batches, renumbering
from ..core.pairs import Floors
from ..options import CompanionOptions
from .evidence import (
    beats_parents,
    evidence,
    expected_from_parents,
    highest_first,
    is_beyond_chance,
    repeat_factors,
)
from .measures import expected_baskets, ratio, size_shares
from .redundancy import distinct_companions
from .scope import Scope

FEW_NODES = 200
"""For more, one scan of all pairs is quicker than a look at each node's baskets."""


class Candidates(NamedTuple):
    node: Array
    companion: Array
    baskets: Array
    expected: Array

    def take(self, rows: Array) -> "Candidates":
        return Candidates(*(column[rows] for column in self))

    @property
    def pairs(self) -> Lists:
        return Lists.of_rows(np.column_stack([self.node, self.companion]))

    @property
    def adjusted_lift(self) -> Array:
        return ratio(self.baskets, self.expected)


def find_companions(scope: Scope, nodes: Array | None, options: CompanionOptions) -> pl.DataFrame:
    """`nodes` are distinct, and in the order of the result. None stands for all."""
    taxonomy, baskets = scope.taxonomy, scope.sales.totals.baskets
    scope.sales.keep_index()
    scope.progress.begin("Finding companions")
    # The commonest come first, as `Sales.pairs` is then quickest.
    common = np.flatnonzero(baskets >= max(options.min_baskets, 1)).astype(np.int32)
    common = common[np.argsort(-baskets[common], kind="stable")]
    nodes = taxonomy.in_order(common) if nodes is None else nodes[np.isin(nodes, common)]
    found, tested = _beyond_chance(scope, nodes, common, options)

    strong, repeats = (
        np.bincount(found.node, minlength=taxonomy.size),
        repeat_factors(found.pairs, scope),
    )
    passed = is_beyond_chance(found.baskets, found.expected, tested[found.node], repeats)
    found, repeats = found.take(passed), repeats[passed]
    predicted = expected_from_parents(found.companion, found.node, scope)
    found = found.take(beats_parents(found.baskets, predicted, strong[found.node], repeats))

    found = found.take(np.argsort(taxonomy.rank[found.companion], kind="stable"))
    order = highest_first(evidence(found.baskets, found.adjusted_lift))
    kept = distinct_companions(found.node[order], found.companion[order], taxonomy)
    return _frame(found.take(np.sort(order[kept])), nodes, scope, options.top_k)


def _beyond_chance(
    scope: Scope, nodes: Array, common: Array, options: CompanionOptions
) -> tuple[Candidates, Array]:
    """The candidates that pass on their own counts; and for each node, how many it had."""
    taxonomy, totals = scope.taxonomy, scope.sales.totals
    floor, level = float(options.min_adjusted_lift), taxonomy.level
    may_be = (level >= (options.min_level or 1)) & (level <= (options.max_level or level))
    meetings: Iterable[tuple[Array, Array, Array]] = _meetings(
        scope, nodes, common, options.min_baskets
    )
    if len(nodes) <= FEW_NODES:  # few of the common nodes need their sizes
        meetings = list(meetings)
        common = np.unique(np.concatenate([nodes, *(companion for _, companion, _ in meetings)]))
    shares = size_shares(scope, common)
    place, least_expected = renumbering(common, taxonomy.size), shares.least_expected()

    tested, parts = np.zeros(taxonomy.size, np.int64), [Candidates(*np.zeros((4, 0), np.int32))]
    for node, companion, baskets in meetings:
        rows = np.flatnonzero(may_be[companion] & ~taxonomy.are_related(node, companion))
        node, companion, baskets = node[rows], companion[rows], baskets[rows]
        tested += np.bincount(node, minlength=taxonomy.size)
        part = Candidates(node, companion, baskets, least_expected(place[node], place[companion]))
        apart = totals.baskets[node] * totals.baskets[companion].astype(float)
        part = part.take(
            (baskets >= floor * part.expected) & (baskets * float(totals.basket_count) > apart)
        )
        # Both figures are still too low, so whatever fails here would fail later.
        least = np.maximum(part.expected, 1e-9)
        parts.append(part.take(is_beyond_chance(part.baskets, least, tested[part.node])))

    found = Candidates(*map(np.concatenate, zip(*parts, strict=True)))
    found = found._replace(
        expected=expected_baskets(scope, shares, place[found.node], place[found.companion])
    )
    passed = is_beyond_chance(found.baskets, found.expected, tested[found.node])
    return found.take(passed & (found.adjusted_lift >= floor)), tested


def _meetings(
    scope: Scope, nodes: Array, common: Array, least: int
) -> Iterator[tuple[Array, Array, Array]]:
    """In batches: a node, another with which it shares enough baskets, and how many."""
    if not len(nodes):
        return
    if len(nodes) <= FEW_NODES:
        for run in batches(len(nodes), 20):
            held = scope.itemsets_by_node(Lists.of_rows(nodes[run, None]), common)
            row, place = np.nonzero(held >= max(least, 1))
            yield nodes[run][row], common[place], held[row, place].astype(np.int64)
        return
    is_asked = renumbering(nodes, scope.taxonomy.size) >= 0
    for pairs in scope.sales.pairs(common, Floors(least), scope.threads, scope.progress):
        first, second = common[pairs.first], common[pairs.second]
        for node, other in ((first, second), (second, first)):
            rows = is_asked[node]
            yield node[rows], other[rows], pairs.baskets[rows]


def _frame(found: Candidates, nodes: Array, scope: Scope, top_k: int | None) -> pl.DataFrame:
    taxonomy = scope.taxonomy
    earned = scope.scale.to_amounts(scope.count(found.pairs).member_utility[1::2])
    extra = earned * (1 - 1 / found.adjusted_lift)
    turn = renumbering(nodes, taxonomy.size)[found.node]
    order = np.lexsort((-extra, turn))
    if top_k:
        order = order[np.arange(len(order)) - np.searchsorted(turn[order], turn[order]) < top_k]
    found = found.take(order)
    return pl.DataFrame(
        {
            "node": taxonomy.ids[found.node],
            "companion": taxonomy.ids[found.companion],
            "node_label": taxonomy.labels[found.node],
            "companion_label": taxonomy.labels[found.companion],
            "baskets": found.baskets.astype(np.int64),
            "attach_rate": found.baskets / scope.sales.totals.baskets[found.node],
            "adjusted_lift": found.adjusted_lift,
            "extra_utility": extra[order],
        }
    )
