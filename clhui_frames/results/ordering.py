"""The one order of members and rows, whatever found them."""

import numpy as np
import polars as pl

from ..compiling import Array, kernel
from ..itemsets import Itemsets
from ..lists import Lists, offsets_of, renumbering
from ..taxonomy import Taxonomy


def sort_members(members: Lists, taxonomy: Taxonomy) -> Lists:
    """Order each itemset's members by level, then id."""
    ranks, nodes = _ranked(members, taxonomy)
    return members.holding(nodes[ranks.values])


def in_result_order(found: Itemsets, taxonomy: Taxonomy) -> Itemsets:
    """Highest utility first; ties by fewer members, then member by member."""
    ranks, nodes = _ranked(found.members, taxonomy)
    lengths = ranks.lengths
    longest = int(lengths.max(initial=1))
    bits = max(len(nodes), longest).bit_length()
    words = np.zeros((longest // (63 // bits) + 1, found.size), np.int64)
    _pack(ranks, bits, words)
    keys = pl.DataFrame([-found.utility, *words], orient="col")
    order = keys.select(pl.arg_sort_by(keys.columns)).to_series().to_numpy().astype(np.int64)
    members = Lists(offsets_of(lengths[order]), np.empty_like(ranks.values))
    _gather(ranks, order, nodes, members)
    return Itemsets(members, found.utility[order], found.baskets[order])


def _ranked(members: Lists, taxonomy: Taxonomy) -> tuple[Lists, Array]:
    """Each itemset as its members' rising ranks, and the node of each rank."""
    is_used = np.zeros(taxonomy.size, bool)
    is_used[members.values] = True
    nodes = taxonomy.in_order(np.flatnonzero(is_used)).astype(np.int32)
    ranks = members.holding(renumbering(nodes, taxonomy.size)[members.values])
    _sort_each(ranks)
    return ranks, nodes


@kernel
def _sort_each(lists: Lists) -> None:
    """Shell sort, which for the usual short list is a plain insertion sort."""
    for row in range(len(lists.offsets) - 1):
        values = lists.values[lists.offsets[row] : lists.offsets[row + 1]]
        gap = len(values)
        while gap > 1:
            gap = gap // 3 if gap > 16 else 1
            for place in range(gap, len(values)):
                value = values[place]
                while place >= gap and values[place - gap] > value:
                    values[place] = values[place - gap]
                    place -= gap
                values[place] = value


@kernel
def _pack(ranks: Lists, bits: int, words: Array) -> None:
    """Write each itemset's length and ranks as the digits of a few integers that sort like it."""
    for row in range(len(ranks.offsets) - 1):
        values = ranks.values[ranks.offsets[row] : ranks.offsets[row + 1]]
        word, shift = 0, 63 - bits
        words[word, row] = len(values) << shift
        for rank in values:
            word, shift = (word, shift - bits) if shift >= bits else (word + 1, 63 - bits)
            words[word, row] |= np.int64(rank) << shift


@kernel
def _gather(ranks: Lists, order: Array, nodes: Array, out: Lists) -> None:
    for row, source in enumerate(order):
        start = ranks.offsets[source] - out.offsets[row]
        for at in range(out.offsets[row], out.offsets[row + 1]):
            out.values[at] = nodes[ranks.values[start + at]]
