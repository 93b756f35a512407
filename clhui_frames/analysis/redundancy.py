"""Drops rows that say what an earlier one does, at other levels."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from ..core.compiling import Array
from ..core.lists import Lists
from ..core.taxonomy import Taxonomy

Seat = tuple[int, int]
"""A kept row, and the place of a member in it."""


def distinct_pairs(pairs: Lists, taxonomy: Taxonomy) -> Array:
    """The rows to keep: those whose two members are not related to the two of an earlier one."""
    return _kept(pairs, taxonomy, _repeats_a_pair)


def distinct_sets(sets: Lists, taxonomy: Taxonomy) -> Array:
    """The rows to keep: those with at least two members that an earlier one has no relative of."""
    return _kept(sets, taxonomy, _repeats_a_set)


def _repeats_a_pair(relatives: Sequence[set[Seat]]) -> bool:
    few, many = sorted(relatives, key=len)
    return any((row, 1 - place) in many for row, place in few)


def _repeats_a_set(relatives: Sequence[set[Seat]]) -> bool:
    matched = Counter(row for seats in relatives for row in {row for row, _ in seats})
    return max(matched.values(), default=0) >= len(relatives) - 1


def _kept(rows: Lists, taxonomy: Taxonomy, repeats: Callable[[Sequence[set[Seat]]], bool]) -> Array:
    at: dict[int, set[Seat]] = defaultdict(set)
    under: dict[int, set[Seat]] = defaultdict(set)
    lineages, kept = taxonomy.lineage.take(rows.values).as_lists(), []
    for row, (start, stop) in enumerate(pairwise(rows.offsets.tolist())):
        members = lineages[start:stop]  # each starts with the member itself
        if repeats([under[own[0]].union(*(at[node] for node in own)) for own in members]):
            continue
        kept.append(row)
        for place, (member, *above) in enumerate(members):
            at[member].add((row, place))
            for node in above:
                under[node].add((row, place))
    return np.array(kept, np.int64)


def distinct_companions(nodes: Array, companions: Array, taxonomy: Taxonomy) -> Array:
    """The rows to keep: those whose companion is not related to an earlier one of the same node."""
    at: set[int] = set()
    at_or_under: set[int] = set()
    kept = []
    lineages = taxonomy.lineage.take(companions)
    keys = lineages.holding(nodes[lineages.owners].astype(np.int64) << 32 | lineages.values)
    for row, lineage in enumerate(keys.as_lists()):
        if lineage[0] not in at_or_under and at.isdisjoint(lineage):
            kept.append(row)
            at.add(lineage[0])
            at_or_under.update(lineage)
    return np.array(kept, np.int64)
