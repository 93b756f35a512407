"""Finishes a branch that has few rows and few siblings left, with no taxonomy below them.

On dense data nearly all branches are such, and a step would spend its time on keeping books. Here
the rows are the bits of one word, and every set of the siblings is tried in one small grid.
"""

from typing import NamedTuple

import numpy as np

from ..core.compiling import Array, allocating_kernel, inner_kernel, lowest_bit
from .bins import Scratch
from .forest import Limits

MAX_ROWS = 64
MAX_NODES = 14
"""All sets of this many are tried in a few milliseconds, so Ctrl-C need not reach in here."""

ONE = np.uint64(1)


class Grid(NamedTuple):
    """One thread's scratch space."""

    nodes: Array
    rows_of: Array
    """For each node, its rows as bits."""
    utility: Array
    """For each node and row."""
    later: Array
    """For each node and row, the utility of the nodes after it."""
    chosen: Array
    """For each depth, the node that is being tried; in `rows_at` and `base`, the itemset before."""
    rows_at: Array
    base: Array

    @staticmethod
    def empty() -> "Grid":
        def cells() -> Array:
            return np.empty((MAX_NODES + 1, MAX_ROWS), np.int64)

        nodes, chosen = np.empty((2, MAX_NODES + 1), np.int32)
        rows_of, rows_at = np.empty((2, MAX_NODES + 1), np.uint64)
        return Grid(nodes, rows_of, cells(), cells(), chosen, rows_at, cells())


@allocating_kernel
def finish(
    members: Array,
    spans: Array,
    entries: Array,
    scratch: Scratch,
    size: int,
    grid: Grid,
    limits: Limits,
    found_members: list[np.int32],
    found: list[int],
) -> int:
    """Report each result among `members` with a set of the touched nodes, and count the tries."""
    _fill(spans, entries, scratch, size, grid)
    nodes, rows_of, utility, later, chosen, rows_at, base = grid
    depth = tries = 0
    chosen[0], rows_at[0] = -1, ~np.uint64(0)
    while depth >= 0:
        chosen[depth] += 1
        node = chosen[depth]
        if node == size:
            depth -= 1
            continue
        rows = rows_at[depth + 1] = rows_at[depth] & rows_of[node]
        worth = bound = baskets = 0
        while rows:
            row = lowest_bit(rows)
            rows &= rows - ONE
            base[depth + 1, row] = base[depth, row] + utility[node, row]
            worth += base[depth + 1, row]
            bound += base[depth + 1, row] + later[node, row]
            baskets += int(np.int64(spans[row].baskets))
        tries += 1
        if bound < limits.minutil or baskets < limits.min_baskets:
            continue
        if worth >= limits.minutil:
            for member in members:
                found_members.append(member.node)
            for place in range(depth + 1):
                found_members.append(nodes[chosen[place]])
            found.extend((len(members) + depth + 1, worth, baskets))
        if len(members) + depth + 1 < limits.max_len:
            depth += 1
            chosen[depth] = node
    return tries


@inner_kernel
def _fill(spans: Array, entries: Array, scratch: Scratch, size: int, grid: Grid) -> None:
    """Nodes are taken in the search's own order, from the highest number down."""
    for node in scratch.touched[:size]:
        place = 0
        for other in scratch.touched[:size]:
            place += other > node
        scratch.bins[node].cursor, grid.nodes[place], grid.rows_of[place] = place, node, 0
    for row, span in enumerate(spans):
        grid.base[0, row], later = span.utility, 0
        for entry in entries[span.start : span.stop]:
            place = scratch.bins[entry.node].cursor
            grid.rows_of[place] |= ONE << np.uint64(row)
            grid.utility[place, row], grid.later[place, row] = entry.utility, later
            later += int(np.int64(entry.utility))
