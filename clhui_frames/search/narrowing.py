"""Shortens a step's spans before siblings are added: the local utility and merging of EFIM.

Merging is for sales with no taxonomy, where a row has no blocks that would set it apart.
"""

import numpy as np

from ..core.compiling import Array, allocating_kernel, inner_kernel
from .bins import Scratch, clear, length


@allocating_kernel
def narrow(
    spans: Array, entries: Array, merge: bool, scratch: Scratch, minutil: int
) -> tuple[Array, Array]:
    """Drop the siblings whose rows, with all that they span, fall short of the threshold.

    Each one dropped lowers the others' sums, so this repeats while it pays. In long baskets that
    peels away nearly everything, where the bound in `weigh` would let thousands of branches by.
    """
    is_copy = False
    while True:
        size = 0
        for span in spans:
            size += length(span)
        if size < (2 if merge else 24) * len(spans) or not size:  # short spans do not repay it
            return spans, entries

        touched = _weigh_rows(spans, entries, scratch)
        dropped = 0
        for node in scratch.touched[:touched]:
            dropped += scratch.bins[node].counts * (scratch.bins[node].bound < minutil)
        if dropped == size:
            spans = spans[:0]
        elif dropped * 8 > size or (merge and not is_copy and len(spans) > 1):
            target = entries if is_copy else np.empty(size - dropped + 1, entries.dtype)
            spans = _compact(spans, entries, target, merge, scratch.bins, minutil)
            entries, is_copy = target, True
        clear(scratch, touched)
        if dropped * 4 <= size:
            return spans, entries


@inner_kernel
def _weigh_rows(spans: Array, entries: Array, scratch: Scratch) -> int:
    """Fill the bins with the papers' local utility, and count those in use."""
    count = np.uint64(0)
    for span in spans:
        whole = span.utility
        for at in range(np.uint64(span.start), np.uint64(span.stop)):
            whole += entries[at].utility
        for at in range(np.uint64(span.start), np.uint64(span.stop)):
            tally = scratch.bins[entries[at].node]
            if tally.counts == 0:
                scratch.touched[count] = entries[at].node
                count += np.uint64(1)
            tally.bound += whole
            tally.counts += 1
    return int(np.int64(count))


@allocating_kernel
def _compact(
    spans: Array, entries: Array, target: Array, merge: bool, bins: Array, minutil: int
) -> Array:
    """Copy the entries that stay. With `merge`, rows that span the same nodes become one."""
    slots = np.zeros(2 * len(spans) * merge + 1, np.uint32)  # by hash, a kept span's number + 1
    count = free = np.uint64(0)
    for source in range(len(spans)):
        span, start, digest = spans[source], free, np.uint64(0)
        for at in range(np.uint64(span.start), np.uint64(span.stop)):
            node = entries[at].node
            stays = np.uint64(bins[node].bound >= minutil)
            target[free] = entries[at]
            free += stays
            digest += stays * np.uint64(node + 1) ** np.uint64(3)
        if free == start:
            continue

        if merge:
            scrambled = digest * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
            slot = scrambled * np.uint64(len(slots)) >> np.uint64(32)
            if slots[slot] and _absorb(spans[slots[slot] - 1], span, target, start, free):
                free = start
                continue
            slots[slot] = count + np.uint64(1)
        spans[count] = span
        spans[count].start, spans[count].stop = start, free
        count += np.uint64(1)
    return spans[:count]


@inner_kernel
def _absorb(
    kept: np.record, span: np.record, entries: Array, start: np.uint64, stop: np.uint64
) -> bool:
    """Add a row to an earlier one, if its entries are of the same nodes."""
    size = stop - start
    if kept.stop - kept.start != size:
        return False
    for offset in range(size):
        if entries[kept.start + offset].node != entries[start + offset].node:
            return False
    for offset in range(size):
        entries[kept.start + offset].utility += entries[start + offset].utility
    kept.utility += span.utility
    kept.baskets += span.baskets
    return True
