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

from ..core.baskets import Postings
from ..core.compiling import Array, kernel, record
from ..core.lists import Lists
from .forest import Forest

# An entry's `link` is its own block, or NO_BLOCK if the basket has none of its children. A header
# has the parent's utility, and its `link` is where the block ends.
ENTRY = record(utility="i8", node="u4", link="u4")
NO_BLOCK = 0

# An itemset in one basket, or in several that have merged. The entries from `start` to `stop` may
# join it, and `source` is its row in the itemset that it came from. When a row is delivered to a
# branch, the entry at `stop` is the branch's new member.
ROW = record(utility="i8", start="u4", stop="u4", source="u4", baskets="u4")


class Blocks(NamedTuple):
    entries: Array
    rows: Array
    """The empty itemset in each basket. It spans the basket's roots."""


def lay_out(forest: Forest, children: Lists) -> Blocks:
    """`children` has each node's children and then the roots, in the order of their entries."""
    parents = np.flatnonzero(children.lengths[:-1])
    parents = parents[np.argsort(-forest.level[parents])]
    postings = np.diff(forest.postings.offsets)
    # An empty block's header is written too, and then written over, which takes one spare place.
    entries = np.empty(2 + postings[parents].sum() + postings.sum(), ENTRY)
    blocks = Blocks(entries, np.empty(forest.basket_count, ROW))
    _write_all(forest.postings, children, parents, np.zeros(postings.sum(), np.uint32), blocks)
    return blocks


@kernel
def _write_all(
    postings: Postings, children: Lists, parents: Array, links: Array, blocks: Blocks
) -> None:
    """Children come before their parents, so that each posting's link is known when it is used."""
    entries, rows = blocks
    entries[NO_BLOCK].utility, entries[NO_BLOCK].link = 0, 0
    free = 1
    cursor = np.zeros(len(rows), np.uint32)  # for each basket, its block's size, then next place
    for parent in parents:
        family = children.values[children.offsets[parent] : children.offsets[parent + 1]]
        _count_entries(postings, family, cursor)
        own = range(np.uint64(postings.offsets[parent]), np.uint64(postings.offsets[parent + 1]))
        for posting in own:
            basket = postings.basket[posting]
            size = cursor[basket]
            entries[free].utility, entries[free].link = postings.units[posting], free + 1 + size
            links[posting], cursor[basket] = free * (size > 0), free + 1
            free += size + (size > 0)
        _write_entries(postings, family, links, cursor, entries)
        for posting in own:
            cursor[postings.basket[posting]] = 0

    roots = children.values[children.offsets[-2] :]
    _count_entries(postings, roots, cursor)
    for basket, row in enumerate(rows):
        row.utility, row.start, row.stop, row.baskets = 0, free, free + cursor[basket], 1
        cursor[basket], free = free, free + cursor[basket]
    _write_entries(postings, roots, links, cursor, entries)


@kernel
def _count_entries(postings: Postings, family: Array, sizes: Array) -> None:
    for child in family:
        for basket in postings.basket[postings.offsets[child] : postings.offsets[child + 1]]:
            sizes[basket] += 1


@kernel
def _write_entries(
    postings: Postings, family: Array, links: Array, cursor: Array, entries: Array
) -> None:
    offsets = postings.offsets
    for child in family:
        for posting in range(np.uint64(offsets[child]), np.uint64(offsets[child + 1])):
            entry = entries[cursor[postings.basket[posting]]]
            entry.utility, entry.node, entry.link = postings.units[posting], child, links[posting]
            cursor[postings.basket[posting]] += 1
