"""`keep="closed"` and `keep="maximal"`: dropping rows that have a more specific one."""

from typing import NamedTuple

import numpy as np

from .baskets import Baskets, Postings, Totals
from .compiling import Array, allocating_kernel, inner_kernel, kernel
from .itemsets import Itemsets
from .lists import Lists, batches
from .progress import Progress
from .taxonomy import Taxonomy
from .threads import in_threads

ROWS_AT_ONCE = 10_000


class RowIndex(NamedTuple):
    """The rows by falling number of baskets, so those more specific than one never come earlier,
    except among its equals."""

    members: Lists
    rows_under: Postings
    """For each node, the rows with a member at or under it."""
    signature: Array
    """For each row, a hash bit of each node that it is listed under."""


def are_most_specific(
    found: Itemsets, taxonomy: Taxonomy, closed: bool, threads: int, progress: Progress
) -> Array:
    order, is_kept = np.argsort(-found.baskets), np.empty(found.size, bool)
    found = found.take(order)
    # A row is more specific than an itemset exactly when, read as a basket, it contains it.
    rows = Baskets(*found.members, np.zeros(len(found.members.values), np.int64))
    nodes = np.arange(taxonomy.size)
    rows_under = Postings.of(nodes, rows, taxonomy, Totals.of(rows, taxonomy))
    index = RowIndex(found.members, rows_under, np.zeros(found.size, np.int64))
    _sign(index)

    first = np.searchsorted(-found.baskets, -found.baskets)
    last = np.searchsorted(-found.baskets, -found.baskets, "right")
    if not closed:
        last[:] = found.size
    runs = batches(found.size, ROWS_AT_ONCE)
    kept = in_threads(lambda rows: _unrivalled(index, rows, first, last), runs, threads, progress)
    is_kept[order] = np.concatenate(list(kept))
    return is_kept


@inner_kernel
def _bit(node: int) -> int:
    return 1 << int((np.int64(node) * 2654435761 >> 16) % 63)


@kernel
def _sign(index: RowIndex) -> None:
    offsets, rows, _ = index.rows_under
    for node in range(len(offsets) - 1):
        for row in rows[offsets[node] : offsets[node + 1]]:
            index.signature[row] |= _bit(node)


@kernel
def _unrivalled(index: RowIndex, rows: Array, first: Array, last: Array) -> Array:
    """Whether each row is alone, from `first` to `last`, in the lists of all its members."""
    offsets, listed, _ = index.rows_under
    is_kept = np.ones(len(rows), np.bool_)
    for place, row in enumerate(rows):
        members = index.members.values[index.members.offsets[row] : index.members.offsets[row + 1]]
        needed, rarest = 0, members[0]
        for node in members:
            needed |= _bit(node)
            if offsets[node + 1] - offsets[node] < offsets[rarest + 1] - offsets[rarest]:
                rarest = node
        rivals = listed[offsets[rarest] : offsets[rarest + 1]]
        for rival in rivals[np.searchsorted(rivals, first[row]) :]:
            if rival >= last[row]:
                break
            may_contain = index.signature[rival] & needed == needed and rival != row
            if may_contain and _is_listed(index.rows_under, members, rival):
                is_kept[place] = False
                break
    return is_kept


@allocating_kernel
def _is_listed(rows_under: Postings, nodes: Array, row: int) -> bool:
    for node in nodes:
        rows = rows_under.basket[rows_under.offsets[node] : rows_under.offsets[node + 1]]
        place = np.searchsorted(rows, np.int64(row))
        if place == len(rows) or rows[place] != row:
            return False
    return True
