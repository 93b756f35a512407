"""The baskets, laid out for refinement.

A *block* is what one basket holds of one node's children. Take a basket with the cheeses Brie (5)
and Feta (3), and Rioja (9). Its entries are, as node: utility -> link,

    0   (no block)
    1   header: 8 -> 4      the block of Cheese, which ends at 4
    2   Brie: 5 -> 0
    3   Feta: 3 -> 0
    4   Cheese: 8 -> 1      the basket's roots, which need no header
    5   Rioja: 9 -> 0

So a member's children in a basket are one short run, reached by one link. The blocks of one node
lie side by side, in the order of the baskets, so that a step reads memory in one direction.
"""

from typing import NamedTuple

import numpy as np

from ..core.baskets import Baskets, Share, look_ahead, starts_of
from ..core.compiling import Array, kernel, record
from ..core.rolling import Roller, roll
from ..core.threads import side_by_side
from .forest import Forest

# An entry's `link` is its own block, or NO_BLOCK if the basket has none of its children. A header
# has the parent's utility, and its `link` is where the block ends. The small form holds nearly all
# sales, and is faster by the quarter that it is smaller.
ENTRY = record(utility="i8", node="u4", link="u4")
SMALL_ENTRY = record(utility="i4", node="u4", link="u4")
NO_BLOCK = 0

# An itemset in one basket, or in several that have merged. The entries from `start` to `stop` may
# join it, and `source` is its row in the itemset that it came from. When a row is delivered to a
# branch, the entry at `stop` is the branch's new member.
ROW = record(utility="i8", start="u4", stop="u4", source="u4", baskets="u4")


class Blocks(NamedTuple):
    entries: Array
    rows: Array
    """The empty itemset in each basket. It spans the basket's roots."""


def lay_out(forest: Forest) -> Blocks:
    """The forest must be numbered family by family, each before its parent, and the roots last."""
    indexed = forest.indexed
    rooms = [_room(forest, share.held[forest.nodes]) for share in indexed.shares]
    # With no taxonomy, rows merge, and an entry may come to hold all baskets.
    most = indexed.totals.richest_basket if (forest.parent >= 0).any() else indexed.totals.gain
    dtype = SMALL_ENTRY if (most + 1) * forest.base < 2**31 else ENTRY
    entries, rows = np.empty(1 + np.sum(rooms), dtype), np.empty(forest.basket_count, ROW)
    entries[NO_BLOCK], order = 0, indexed.order

    def write(share: Share, free: Array) -> None:
        roller = Roller.of(forest.nodes, indexed.taxonomy, *forest.weights)
        _write(
            indexed.baskets, order[share.run], roller, forest.parent, free, entries, rows[share.run]
        )

    side_by_side(write, indexed.shares, list(1 + starts_of(rooms)))
    return Blocks(entries, rows)


def _room(forest: Forest, baskets: Array) -> Array:
    """For each family's blocks. The spare parent at the end, -1, is that of the roots."""
    room = np.bincount(forest.parent % (forest.size + 1), baskets).astype(np.int64)
    room[:-1] += baskets * (room[:-1] > 0)
    return room


@kernel
def _write(
    baskets: Baskets,
    order: Array,
    roller: Roller,
    parents: Array,
    free: Array,
    entries: Array,
    rows: Array,
) -> None:
    """`free` is where each family's next entry goes."""
    block_of = np.zeros(len(free), np.uint32)  # in this basket
    for place, basket in enumerate(order):
        look_ahead(baskets, order, place)
        first_root = free[-1]
        for at in range(roll(baskets, basket, roller)):
            node = roller.places[at]
            parent = parents[node]
            if parent >= 0 and block_of[parent] == NO_BLOCK:
                block_of[parent] = free[parent]
                entries[free[parent]].utility = roller.units[parent]
                free[parent] += 1
            own, block = free[parent], block_of[node]
            # A leaf has no header, so this goes to its own entry, which beats a jump.
            entries[own if block == NO_BLOCK else block].link = free[node]
            entry, free[parent] = entries[own], own + 1
            entry.utility, entry.node, entry.link = roller.units[node], node, block
            roller.units[node] = block_of[node] = 0
        row = rows[place]
        row.utility, row.start, row.stop, row.baskets = 0, first_root, free[-1], 1
