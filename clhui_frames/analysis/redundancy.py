"""Finds the rows that say what an earlier one does, at other levels.

Each function gives, for each row, the first kept row that it repeats, or KEPT.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import numpy as np

from ..core.compiling import Array
from ..core.lists import Lists
from ..core.taxonomy import Taxonomy

KEPT = -1

Seat = tuple[int, int]
"""A kept row, and the place of a member in it."""


def repeated_pairs(pairs: Lists, taxonomy: Taxonomy) -> Array:
    """A pair repeats one whose two members are related to its own two."""

    def repeated(relatives: Sequence[set[Seat]]) -> Iterable[int]:
        few, many = sorted(relatives, key=len)
        return (row for row, place in few if (row, 1 - place) in many)

    return _repeated(pairs.offsets, taxonomy.lineage.take(pairs.values), repeated)


def repeated_sets(sets: Lists, taxonomy: Taxonomy) -> Array:
    """A set repeats one that has relatives of all its members, or all but one."""

    def repeated(relatives: Sequence[set[Seat]]) -> Iterable[int]:
        matched = Counter(row for seats in relatives for row in {row for row, _ in seats})
        return (row for row, members in matched.items() if members >= len(relatives) - 1)

    return _repeated(sets.offsets, taxonomy.lineage.take(sets.values), repeated)


def repeated_companions(pairs: Lists, taxonomy: Taxonomy) -> Array:
    """A pair repeats one that has its first member, and a relative of its second."""
    nodes, companions = pairs.values.reshape(-1, 2).T
    lineages = taxonomy.lineage.take(companions)
    own = lineages.holding(nodes[lineages.owners].astype(np.int64) << 32 | lineages.values)
    return _repeated(np.arange(pairs.size + 1), own, lambda seats: (row for row, _ in seats[0]))


def _repeated(
    offsets: Array, lineages: Lists, repeated: Callable[[Sequence[set[Seat]]], Iterable[int]]
) -> Array:
    at: dict[int, set[Seat]] = defaultdict(set)
    under: dict[int, set[Seat]] = defaultdict(set)
    listed, earlier = lineages.as_lists(), []
    for row, (start, stop) in enumerate(pairwise(offsets.tolist())):
        members = listed[start:stop]  # each starts with the member itself
        relatives = [under[own[0]].union(*filter(None, map(at.get, own))) for own in members]
        earlier.append(min(repeated(relatives), default=KEPT))
        if earlier[-1] != KEPT:
            continue
        for place, (member, *above) in enumerate(members):
            at[member].add((row, place))
            for node in above:
                under[node].add((row, place))
    return np.array(earlier, np.int64)
