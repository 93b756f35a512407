"""What `top_k` adds to refinement: a threshold that rises at once, and an end to ties.

Results are ordered by utility, then length, then members. Refining never moves a row up that order,
since it is then worth no more, and is longer or deeper. So nothing under a row that is behind the
k-th can matter, however many itemsets tie with it.
"""

from typing import NamedTuple

import numpy as np

from ..core.compiling import Array, inner_kernel


class Best(NamedTuple):
    """The best rows that one thread has found. A row is a slot in `worth`, `length` and `ranks`."""

    heap: Array
    """Slots, with that of the last row first. One more slot, at the end, is spare."""
    worth: Array
    length: Array
    ranks: Array
    """Of each row's members, in rising order."""
    rank: Array
    """For each node of the search, its rank in the order of members."""

    @staticmethod
    def empty(rows: int, longest: int, rank: Array) -> "Best":
        worth, length = np.zeros((2, rows + 1), np.int64)
        return Best(
            np.arange(rows + 1), worth, length, np.empty((rows + 1, longest), np.int32), rank
        )

    def set_last(self, worth: int, ranks: Array) -> None:
        """For a heap of one row, which the kernel is told of and does not add to."""
        self.worth[0], self.length[0], self.ranks[0, : len(ranks)] = worth, len(ranks), ranks


@inner_kernel
def last_worth(best: Best) -> int:
    return int(best.worth[best.heap[0]])


@inner_kernel
def threshold(minutil: int, best: Best | None) -> int:
    if best is None:
        return minutil
    return max(minutil, last_worth(best))


@inner_kernel
def last_length(best: Best) -> int:
    return int(best.length[best.heap[0]])


@inner_kernel
def is_behind(best: Best, members: Array, added: int) -> bool:
    """Whether some members and one more, which tie with the last row, come after it."""
    if len(members) + 1 != last_length(best):
        return len(members) + 1 > last_length(best)
    _hold(best, members, added, last_worth(best))
    return _precedes(best, best.heap[0], best.heap[-1])


@inner_kernel
def offer(best: Best, members: Array, added: int, worth: int) -> None:
    """Let a row take the place of the last, if it comes before it."""
    if worth < last_worth(best):
        return
    _hold(best, members, added, worth)
    heap, slot, size = best.heap, best.heap[-1], len(best.heap) - 1
    if not _precedes(best, slot, heap[0]):
        return
    heap[-1], place = heap[0], 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and _precedes(best, heap[child], heap[child + 1]):
            child += 1
        if not _precedes(best, slot, heap[child]):
            break
        heap[place], place = heap[child], child
    heap[place] = slot


@inner_kernel
def _hold(best: Best, members: Array, added: int, worth: int) -> None:
    """Put a row in the spare slot."""
    slot = best.heap[-1]
    best.worth[slot], best.length[slot] = worth, len(members) + 1
    for count in range(len(members) + 1):
        rank, place = best.rank[members[count].node if count < len(members) else added], count
        while place and best.ranks[slot, place - 1] > rank:
            best.ranks[slot, place], place = best.ranks[slot, place - 1], place - 1
        best.ranks[slot, place] = rank


@inner_kernel
def _precedes(best: Best, slot: int, other: int) -> bool:
    if best.worth[slot] != best.worth[other]:
        return bool(best.worth[slot] > best.worth[other])
    if best.length[slot] != best.length[other]:
        return bool(best.length[slot] < best.length[other])
    for place in range(best.length[slot]):
        if best.ranks[slot, place] != best.ranks[other, place]:
            return bool(best.ranks[slot, place] < best.ranks[other, place])
    return False


@inner_kernel
def siblings_needed(rows: Array, entries: Array, base: int) -> int:
    """The fewest that an itemset must add to reach its bound: all that gain anything in a row."""
    most = 1
    for row in rows:
        gaining = 0
        for at in range(np.uint64(row.start), np.uint64(row.stop)):
            gaining += entries[at].utility >= base
        most = max(most, gaining)
    return most
