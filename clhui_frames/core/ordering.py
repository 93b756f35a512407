"""The one order of members and rows, whatever found them."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .compiling import Array, bits_set, inner_kernel, kernel, lowest_bit
from .itemsets import Itemsets
from .lists import Lists, renumbering
from .progress import Progress
from .taxonomy import Taxonomy
from .threads import in_threads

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
    ranks = members.holding(ranking.rank[members.values])
    _sort_each(ranks, len(ranking.nodes))
    return ranks.holding(ranking.nodes[ranks.values])


def in_result_order(
    found: Itemsets, taxonomy: Taxonomy, threads: int, progress: Progress
) -> Itemsets:
    """Highest utility first; ties by fewer members, then member by member."""
    if not found.size:
        return found
    ranking = Ranking.of(found.members, taxonomy)
    tops = np.unique(np.sort(found.utility[::100])[:: -BAND_ROWS // 100])[::-1].copy()
    members = Lists(np.empty_like(found.members.offsets), np.empty_like(found.members.values))
    out = Itemsets(members, np.empty_like(found.utility), np.empty_like(found.baskets))
    bounds = _deal_into_bands(found, tops, ranking.rank, out)
    bands = [slice(*bound) for bound in pairwise(bounds)]
    if len(bands) == 1:
        _sort_band(out, ranking.nodes, bands[0])
    else:
        list(in_threads(partial(_sort_band, out, ranking.nodes), bands, threads, progress))
    return out


def _sort_band(rows: Itemsets, nodes: Array, band: slice) -> None:
    """Sort some rows in place, and turn their ranks into nodes."""
    offsets = rows.members.offsets[band.start : band.stop + 1]
    values = rows.members.values[offsets[0] : offsets[-1]]
    ranks, utility = Lists(offsets - offsets[0], values.copy()), rows.utility[band]
    _sort_each(ranks, len(nodes))
    lengths = ranks.lengths
    # NumPy sorts plain integers very fast, and the first 63 bits of a row settle nearly all ties.
    keys = utility.max() - utility
    sizes = keys.max(), lengths.max(), len(nodes)
    _append_digits(keys, ranks, *(int(size).bit_length() for size in sizes))
    order = np.argsort(keys)
    _break_ties(order, keys[order], ranks)

    ordered = Lists.of_lengths(lengths[order], values)
    _gather(ranks, order, nodes, ordered)
    offsets[1:-1] = offsets[0] + ordered.offsets[1:-1]  # the ends are the next bands' too
    rows.utility[band], rows.baskets[band] = utility[order], rows.baskets[band][order]


@kernel
def _is_used(members: Lists, nodes: int) -> Array:
    is_used = np.zeros(nodes, np.bool_)
    for node in members.values:
        is_used[np.uint32(node)] = True
    return is_used


@kernel
def _deal_into_bands(found: Itemsets, tops: Array, rank_of: Array, out: Itemsets) -> Array:
    """A counting sort by the last of the falling `tops` that a row does not exceed.

    Members become ranks on the way. It returns where the bands start, and where the last ends.
    """
    offsets, members = found.members
    bands = np.empty(len(found.utility), np.uint32)
    next_row, next_member = np.zeros(len(tops) + 1, np.int64), np.zeros(len(tops) + 1, np.int64)
    for row in range(len(bands)):
        band, size = np.uint64(0), np.uint64(len(tops))
        while size > 1:  # a binary search with no jump to mispredict
            half = size >> np.uint64(1)
            band += half * np.uint64(found.utility[row] <= tops[band + half])
            size -= half
        bands[row] = band
        next_row[bands[row] + 1] += 1
        next_member[bands[row] + 1] += offsets[row + 1] - offsets[row]
    for place in range(len(tops)):
        next_row[place + 1] += next_row[place]
        next_member[place + 1] += next_member[place]

    bounds = next_row.copy()
    for row in range(len(bands)):
        band = bands[row]
        to_row, to = np.uint64(next_row[band]), np.uint64(next_member[band])
        out.utility[to_row], out.baskets[to_row] = found.utility[row], found.baskets[row]
        out.members.offsets[to_row] = to
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            out.members.values[to] = rank_of[np.uint32(members[at])]
            to += np.uint64(1)
        next_row[band], next_member[band] = to_row + np.uint64(1), to
    out.members.offsets[-1] = len(members)
    return bounds


@kernel
def _sort_each(lists: Lists, limit: int) -> None:
    """An insertion sort with no jump to mispredict: each value is carried past all the others.

    Where all are below a `limit` of 64, as in dense sales with long rows, a word's bits sort them.
    """
    offsets, values = lists
    for row in range(len(offsets) - 1):
        first, last, bits = np.uint64(offsets[row]), np.uint64(offsets[row + 1]), 0
        for at in range(first, last if limit < 64 else first):
            bits |= 1 << values[at]
        if bits_set(bits) == last - first:  # else some value is there twice
            for at in range(first, last):
                values[at], bits = lowest_bit(bits), bits & bits - 1
            continue
        for end in range(first, last):
            value = values[end]
            for at in range(first, end):
                values[at], value = min(values[at], value), max(values[at], value)
            values[end] = value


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


@inner_kernel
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
