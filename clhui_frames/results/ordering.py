"""The one order of members and rows, whatever found them."""

from typing import NamedTuple

import numpy as np

from ..compiling import Array, kernel
from ..itemsets import Itemsets
from ..lists import Lists, offsets_of, renumbering
from ..search.progress import Watch
from ..search.scheduler import in_threads
from ..taxonomy import Taxonomy

BAND_ROWS = 100_000
"""Rows are sorted in bands of utility, each small enough for a processor's cache."""


class Ranking(NamedTuple):
    """The nodes in use by level, then id; and each node's place among them."""

    nodes: Array
    rank: Array

    @staticmethod
    def of(members: Lists, taxonomy: Taxonomy) -> "Ranking":
        nodes = taxonomy.in_order(np.flatnonzero(_is_used(members, taxonomy.size)))
        return Ranking(nodes.astype(np.int32), renumbering(nodes, taxonomy.size))


def sort_members(members: Lists, taxonomy: Taxonomy) -> Lists:
    """Order each itemset's members by level, then id."""
    ranking = Ranking.of(members, taxonomy)
    ranks = _ranks_of(members, np.arange(members.size), ranking)
    return ranks.holding(ranking.nodes[ranks.values])


def in_result_order(found: Itemsets, taxonomy: Taxonomy, threads: int, watch: Watch) -> Itemsets:
    """Highest utility first; ties by fewer members, then member by member."""
    if not found.size:
        return found
    ranking = Ranking.of(found.members, taxonomy)
    if found.size <= BAND_ROWS:
        return _sorted(found, np.arange(found.size), ranking)
    edges = np.unique(np.sort(found.utility[::100])[:: BAND_ROWS // 100])
    offsets, rows = _bands(found.utility, edges)
    bands = [band for band in np.split(rows, offsets[1:-1])[::-1] if len(band)]
    parts = in_threads(lambda band: _sorted(found, band, ranking), bands, threads, watch)
    return Itemsets.concat(list(parts))


def _sorted(found: Itemsets, rows: Array, ranking: Ranking) -> Itemsets:
    ranks, utility = _ranks_of(found.members, rows, ranking), found.utility[rows]
    lengths = ranks.lengths
    # NumPy sorts plain integers very fast, and the first 63 bits of a row settle nearly all ties.
    keys = utility.max() - utility
    sizes = keys.max(), lengths.max(), len(ranking.nodes)
    _append_digits(keys, ranks, *(int(size).bit_length() for size in sizes))
    order = np.argsort(keys)
    _break_ties(order, keys[order], ranks)
    members = Lists(offsets_of(lengths[order]), np.empty_like(ranks.values))
    _gather(ranks, order, ranking.nodes, members)
    return Itemsets(members, utility[order], found.baskets[rows][order])


def _ranks_of(members: Lists, rows: Array, ranking: Ranking) -> Lists:
    """These itemsets as their members' rising ranks."""
    starts = members.offsets[rows]
    offsets = offsets_of(members.offsets[rows + 1] - starts)
    ranks = Lists(offsets, np.empty(offsets[-1], np.int32))
    _insert_ranks(starts, members.values, ranking.rank, ranks)
    return ranks


@kernel
def _is_used(members: Lists, nodes: int) -> Array:
    is_used = np.zeros(nodes, np.bool_)
    for node in members.values:
        is_used[np.uint32(node)] = True
    return is_used


@kernel
def _bands(utility: Array, edges: Array) -> tuple[Array, Array]:
    """A counting sort of the rows by how many edges they reach: (offsets, rows)."""
    band = np.zeros(len(utility), np.uint32)
    offsets = np.zeros(len(edges) + 3, np.int64)
    for row in range(len(utility)):
        low, size = np.uint64(0), np.uint64(len(edges))
        while size > 1:  # a binary search with no jump to mispredict
            half = size >> np.uint64(1)
            low, size = low + half * np.uint64(edges[low + half] <= utility[row]), size - half
        band[row] = low
        offsets[band[row] + 2] += 1
    for place in range(1, len(offsets)):
        offsets[place] += offsets[place - 1]
    rows = np.empty(len(utility), np.int64)
    for row in range(len(utility)):
        rows[offsets[band[row] + 1]] = row
        offsets[band[row] + 1] += 1
    return offsets[:-1], rows


@kernel
def _insert_ranks(starts: Array, members: Array, rank_of: Array, ranks: Lists) -> None:
    for row in range(len(starts)):
        first, last = np.uint64(ranks.offsets[row]), np.uint64(ranks.offsets[row + 1])
        # An insertion sort with no jump to mispredict: each rank is carried past all the others.
        for end in range(first, last):
            rank = rank_of[np.uint32(members[np.uint64(starts[row]) + end - first])]
            for at in range(first, end):
                ranks.values[at], rank = min(ranks.values[at], rank), max(ranks.values[at], rank)
            ranks.values[end] = rank


@kernel
def _append_digits(
    keys: Array, ranks: Lists, key_bits: int, length_bits: int, rank_bits: int
) -> None:
    """Append each row's length and then its ranks to its key, as far as they fit."""
    for row in range(len(keys)):
        first = ranks.offsets[row]
        length = ranks.offsets[row + 1] - first
        key, room, digit, bits, place = keys[row], 63 - key_bits, length, length_bits, 0
        while room:
            taken = min(room, bits)
            key, room = key << taken | digit >> (bits - taken), room - taken
            digit, bits, place = ranks.values[first + min(place, length - 1)], rank_bits, place + 1
        keys[row] = key


@kernel
def _break_ties(order: Array, keys: Array, ranks: Lists) -> None:
    """Shell-sort each run of equal keys."""
    start = 0
    for stop in range(1, len(order) + 1):
        if stop < len(order) and keys[stop] == keys[start]:
            continue
        gap = stop - start
        while gap > 1:
            gap = gap // 3 | 1
            for place in range(start + gap, stop):
                row = order[place]
                while place - gap >= start and _precedes(ranks, row, order[place - gap]):
                    order[place] = order[place - gap]
                    place -= gap
                order[place] = row
        start = stop


@kernel
def _precedes(ranks: Lists, row: int, other: int) -> bool:
    first, second = ranks.offsets[row], ranks.offsets[other]
    length = ranks.offsets[row + 1] - first
    difference = length - (ranks.offsets[other + 1] - second)
    place = 0
    while difference == 0 and place < length:
        difference = ranks.values[first + place] - ranks.values[second + place]
        place += 1
    return bool(difference < 0)


@kernel
def _gather(ranks: Lists, order: Array, nodes: Array, out: Lists) -> None:
    for row in range(len(order)):
        source = np.uint64(ranks.offsets[order[row]])
        for at in range(np.uint64(out.offsets[row]), np.uint64(out.offsets[row + 1])):
            out.values[at] = nodes[np.uint32(ranks.values[source])]
            source += np.uint64(1)
