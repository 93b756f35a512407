"""What `top_k` adds to refinement: a threshold that rises at once, and an end to ties.

Results are ordered by utility, then length, then members. Refining never moves a row up that order,
since it is then worth no more, and is longer or deeper. So nothing under a row that is behind the
k-th can matter, however many itemsets tie with it.
"""

import numpy as np

from ..core.compiling import Array, inner_kernel
from .forest import Cutoff


@inner_kernel
def replace_lowest(heap: Array, value: int) -> None:
    """Put a value in the place of the lowest of a binary heap."""
    place = 0
    while 2 * place + 1 < len(heap):
        child = 2 * place + 1
        if child + 1 < len(heap) and heap[child + 1] < heap[child]:
            child += 1
        if heap[child] >= value:
            break
        heap[place], place = heap[child], child
    heap[place] = value


@inner_kernel
def is_behind(members: Array, added: int, cutoff: Cutoff) -> bool:
    """Whether an itemset that ties with the last row comes after it. `added` may be -1 for none."""
    size = len(members) + (added >= 0)
    if size != len(cutoff.last):
        return size > len(cutoff.last)
    # Of two sets of one size, that with the lowest member which the other lacks comes first.
    lowest_own, shared_below = 2**31, 0
    for place in range(size):
        rank = cutoff.rank[members[place].node if place < len(members) else added]
        if not _has(cutoff.last, rank):
            lowest_own = min(lowest_own, rank)
    for place in range(size):
        shared_below += (
            cutoff.rank[members[place].node if place < len(members) else added] < lowest_own
        )
    return shared_below < size and bool(cutoff.last[shared_below] < lowest_own)


@inner_kernel
def _has(ranks: Array, rank: int) -> bool:
    low, high = 0, len(ranks) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ranks[middle] < rank else (low, middle)
    return bool(ranks[low] == rank)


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
