"""Counts many itemsets of common nodes at once, with a bit for each basket.

The baskets are taken a block at a time, so that the bits and units at hand stay in the cache.
"""

from typing import NamedTuple

import numpy as np

from .baskets import Baskets, Totals, lineage_among, look_ahead
from .compiling import Array, bits_set, inner_kernel, kernel, lowest_bit
from .counting import Counts
from .lists import Lists, renumbering
from .progress import Progress
from .taxonomy import Taxonomy
from .threads import in_threads

WORDS = 32
BLOCK = 64 * WORDS
COMMON = 256
"""A node in one of so many baskets has its bits read sooner than its postings."""
PASSES = 4
"""The postings that take as long to read as a line takes to be turned into bits."""
WORK_AT_ONCE = 2_000_000
"""Members times blocks."""
ONE = np.uint64(1)


class _Block(NamedTuple):
    """A row for each node, and a bit or a column for each basket."""

    bits: Array
    units: Array


def suits_bitmaps(itemsets: Lists, totals: Totals) -> Array:
    """A mask of the itemsets whose members are all common, if they repay a pass over the lines."""
    baskets = totals.baskets[itemsets.values]
    is_common: Array = itemsets.reduce(np.minimum, baskets) * COMMON >= totals.basket_count
    return is_common & (itemsets.reduce(np.add, baskets) @ is_common > PASSES * totals.line_count)


def count_by_bitmaps(
    itemsets: Lists,
    baskets: Baskets,
    order: Array,
    taxonomy: Taxonomy,
    threads: int,
    progress: Progress,
    *,
    utilities: bool,
) -> Counts:
    """Its utilities are for a tree, in which members share no line. It is quickest with baskets
    that are alike next to each other in `order`."""
    nodes = np.flatnonzero(np.bincount(itemsets.values))
    members = itemsets.holding(renumbering(nodes, taxonomy.size)[itemsets.values])
    lineage, list_of = lineage_among(nodes, taxonomy)

    def count(run: Array) -> tuple[Array, Array]:
        units = np.zeros((len(nodes) * utilities, BLOCK), np.int64)
        block = _Block(np.zeros((len(nodes), WORDS), np.uint64), units)
        sums = np.zeros(members.size, np.int64), np.zeros(len(members.values), np.int64)
        _count(members, baskets, run, lineage, list_of, block, *sums)
        return sums

    held, units = np.zeros(members.size, np.int64), np.zeros(len(members.values), np.int64)
    size = BLOCK * max(
        4, min(WORK_AT_ONCE // len(members.values), len(order) // (8 * threads * BLOCK))
    )
    runs = np.split(order, range(size, len(order), size))
    for own_held, own_units in in_threads(count, runs, threads, progress, ahead=2 * threads):
        held, units = held + own_held, units + own_units
    return Counts(held, members.reduce(np.add, units), units)


@kernel
def _count(
    members: Lists,
    baskets: Baskets,
    order: Array,
    lineage: Lists,
    list_of: Array,
    block: _Block,
    held: Array,
    units: Array,
) -> None:
    shared, columns = np.empty(WORDS, np.uint64), np.empty(BLOCK, np.uint16)
    for first in range(0, len(order), BLOCK):
        _fill(block, baskets, order[first : first + BLOCK], lineage, list_of)
        for row in range(len(held)):
            own = range(np.uint64(members.offsets[row]), np.uint64(members.offsets[row + 1]))
            for word in range(WORDS):
                shared[word] = ~np.uint64(0)
            for at in own:
                node = np.uint32(members.values[at])
                for word in range(WORDS):
                    shared[word] &= block.bits[node, word]
            count = 0
            for word in range(WORDS):
                count += bits_set(shared[word])
            held[row] += count
            if count and len(block.units):
                _list_bits(shared, columns)
                for at in own:
                    node, total = np.uint32(members.values[at]), 0
                    for place in range(np.uint64(count)):
                        total += block.units[node, columns[place]]
                    units[at] += total


@inner_kernel
def _fill(block: _Block, baskets: Baskets, chosen: Array, lineage: Lists, list_of: Array) -> None:
    """A cell of `units` holds for this block only where its bit is set."""
    for node in range(len(block.bits)):
        for word in range(WORDS):
            block.bits[node, word] = 0
    for column in range(np.uint64(len(chosen))):
        look_ahead(baskets, chosen, int(np.int64(column)))
        basket, bit = np.uint64(chosen[column]), ONE << (np.uint64(column) & np.uint64(63))
        word = column >> 6
        for line in range(
            np.uint64(baskets.offsets[basket]), np.uint64(baskets.offsets[basket + ONE])
        ):
            own = np.uint32(list_of[np.uint32(baskets.item[line])])
            for at in range(np.uint64(lineage.offsets[own]), np.uint64(lineage.offsets[own + 1])):
                place = np.uint32(lineage.values[at])
                if len(block.units):
                    earlier = block.units[place, column] * (block.bits[place, word] & bit != 0)
                    block.units[place, column] = earlier + baskets.units[line]
                block.bits[place, word] |= bit


@inner_kernel
def _list_bits(words: Array, places: Array) -> None:
    count = np.uint64(0)
    for word in range(WORDS):
        bits = words[word]
        while bits:
            places[count] = word * 64 + lowest_bit(bits)
            count, bits = count + ONE, bits & bits - ONE
