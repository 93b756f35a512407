"""Which valuable itemsets are really bought together. docs/bundles.md gives the reasons."""

from itertools import permutations
from math import lgamma

import numpy as np

from ..core.compiling import Array
from ..core.itemsets import Itemsets
from ..core.taxonomy import Taxonomy
from .measures import Measures

FALSE_ALARM_RATE = 0.05


def beyond_chance(measures: Measures, tested: int) -> Itemsets:
    """The itemsets all of whose pairs meet too often for chance, among `tested` itemsets."""
    tails = poisson_tail(measures.pairs.baskets, measures.expected_baskets)
    highest = -measures.lowest_of_pairs(-tails)
    return measures.found.where(highest * tested <= FALSE_ALARM_RATE)


def poisson_tail(observed: Array, expected: Array) -> Array:
    """P(X >= observed). It is given as 1 where no more than expected was observed."""
    tail = np.ones(len(observed))
    above = (observed > expected) & (expected > 0)
    count, mean = observed[above].astype(float), expected[above]
    term = np.exp(count * np.log(mean) - mean - np.array([lgamma(n + 1) for n in count]))
    total = np.zeros_like(term)
    while np.any(term > total * 1e-16):
        total += term
        count += 1
        term *= mean / count
    tail[above] = total
    return tail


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
