"""Which valuable itemsets are really bought together. docs/bundles.md gives the reasons."""

from dataclasses import replace
from itertools import permutations

import numpy as np

from ..core.compiling import Array
from ..core.itemsets import Itemsets
from ..core.taxonomy import Taxonomy
from ..errors import InputError
from .itemsets import Miner
from .measures import Measures
from .scope import Scope

FALSE_ALARM_RATE = 0.05


def find_bundles(miner: Miner, scope: Scope) -> Itemsets:
    if not scope.taxonomy.is_tree:
        raise InputError(
            "find_bundles needs a tree: where nodes have several parents, categories that "
            "share a product would look bought together. Use mine_clhui."
        )
    unfloored = replace(miner.options, top_k=None, min_adjusted_lift=None, min_interest=None)
    tested = replace(miner, options=unfloored).itemsets(scope)
    found = miner.sift(scope, beyond_chance(Measures(tested, scope), tested.size))
    return one_per_idea(found, scope.taxonomy, miner.options.top_k)


def beyond_chance(measures: Measures, tested: int) -> Itemsets:
    """The itemsets all of whose pairs meet too often for chance, among `tested` itemsets."""
    tails = poisson_tail(measures.pairs.baskets, measures.expected_baskets)
    highest = -measures.lowest_of_pairs(-tails)
    return measures.found.where(highest * tested <= FALSE_ALARM_RATE)


def poisson_tail(observed: Array, expected: Array) -> Array:
    """P(X >= observed). It is given as 1 where no more than expected was observed."""
    from scipy.special import pdtrc  # a tenth of a second, which mining alone should not pay

    return np.where((observed > expected) & (expected > 0), pdtrc(observed - 1, expected), 1.0)


def one_per_idea(ordered: Itemsets, taxonomy: Taxonomy, top_k: int | None) -> Itemsets:
    """Going down, drop each row that says what a kept one does, at other levels."""

    def lineage(node: int) -> list[int]:
        offsets, above = taxonomy.lineage
        return list(above[offsets[node] : offsets[node + 1]].tolist())

    def repeats(one: list[list[int]], other: list[list[int]]) -> bool:
        return len(one) == len(other) and any(
            all(a[0] in b or b[0] in a for a, b in zip(one, partners, strict=True))
            for partners in permutations(other)
        )

    offsets, members = ordered.members
    kept: dict[int, list[list[int]]] = {}
    for row in range(ordered.size):
        lineages = [lineage(node) for node in members[offsets[row] : offsets[row + 1]]]
        if not any(repeats(lineages, other) for other in kept.values()):
            kept[row] = lineages
        if len(kept) == top_k:
            break
    return ordered.take(np.array(list(kept), np.int64))
