"""The two passes of a step over its spans: add up each node, then hand out the rows.

A *span* is a row whose entries are the nodes that the step tries. Within a block, a node's *later*
siblings lie before it, so those that may still join it are the entries already passed.
"""

from typing import NamedTuple

import numpy as np

from ..core.compiling import Array, inner_kernel, prefetch, record

# One node's sums in a step. Between steps all bins are zero. `counts` has the rows in its low half
# and their baskets in its high half, since one addition less is a tenth of the search's time.
BIN = record(utility="i8", bound="i8", counts="i8", cursor="u4", is_delivered="u4")
LOW_HALF = 2**32 - 1

RUN = 2048
ONE = np.uint64(1)


class Scratch(NamedTuple):
    bins: Array
    touched: Array
    """The nodes whose bins are in use."""
    starts_span: Array

    @staticmethod
    def empty(nodes: int) -> "Scratch":
        return Scratch(
            np.zeros(nodes, BIN), np.empty(nodes, np.uint32), np.zeros(RUN + nodes, bool)
        )


@inner_kernel
def weigh(spans: Array, entries: Array, scratch: Scratch, touched: int) -> tuple[int, int, int]:
    """Add to the bins: each node's utility in the itemset, and a bound with later siblings too.

    `touched` bins are in use already. It returns how many are now, the entries that it read, and
    what the spans are worth with all of those.

    Spans are short and uneven, so a loop over each would mispredict its end nearly every time.
    Instead, the entries of many spans are numbered end to end, and go through one loop.
    """
    bins, in_use, starts_span = scratch
    count, scanned, worth, first = np.uint64(touched), 0, np.int64(0), 0
    while first < len(spans):
        last, size = _mark_starts(spans, first, starts_span)
        place, at, with_later = np.uint64(first) - ONE, np.uint64(0), np.int64(0)
        for number in range(np.uint64(size)):
            is_start, starts_span[number] = starts_span[number], False
            place += np.uint64(is_start)
            span, goes_on = spans[place], np.int64(is_start) - 1  # no bits, or all
            at = ((at + ONE) & np.uint64(goes_on)) | (np.uint64(span.start) & ~np.uint64(goes_on))
            node, utility = entries[at].node, np.int64(entries[at].utility)
            tally = bins[node]
            if tally.counts == 0:
                in_use[count], count = node, count + ONE
            with_later = (with_later & goes_on) + utility
            worth += utility + (span.utility & ~goes_on)
            tally.utility += span.utility + utility
            # A row with no later sibling is lost as soon as one is added.
            tally.bound += (span.utility + with_later) & goes_on
            tally.counts += np.int64(span.baskets) * 2**32 + 1
        first, scanned = last, scanned + size
    return int(np.int64(count)), scanned, int(worth)


@inner_kernel
def _mark_starts(spans: Array, first: int, starts_span: Array) -> tuple[int, int]:
    """Number the entries of as many spans as fit: (the span after them, their entries)."""
    size = 0
    while first < len(spans) and size < RUN:
        starts_span[np.uint64(size)] = True
        size, first = size + length(spans[first]), first + 1
    return first, size


@inner_kernel
def promise(scratch: Scratch, touched: int) -> int:
    """The most that any node is worth, or may be with siblings."""
    most = 0
    for node in scratch.touched[:touched]:
        most = max(most, scratch.bins[node].utility, scratch.bins[node].bound)
    return most


@inner_kernel
def deliver(spans: Array, entries: Array, bins: Array, rows: Array) -> None:
    """Give each branch its rows. Other nodes' rows go to a spare first place: that beats a jump."""
    for place, span in enumerate(spans):
        soon = spans[np.uint64(min(place + 16, len(spans) - 1))]
        prefetch(entries, soon.start)
        prefetch(entries, soon.stop - 1)
        base, start, source, baskets = span.utility, span.start, span.source, span.baskets
        for at in range(np.uint64(start), np.uint64(span.stop)):
            tally, utility = bins[entries[at].node], entries[at].utility
            row = rows[tally.cursor]
            tally.cursor += tally.is_delivered
            row.utility, row.start, row.stop = base + utility, start, at
            row.source, row.baskets = source, baskets


@inner_kernel
def clear(scratch: Scratch, touched: int) -> None:
    for node in scratch.touched[:touched]:
        tally = scratch.bins[node]
        tally.utility = tally.bound = tally.counts = 0
        tally.cursor = tally.is_delivered = 0


@inner_kernel
def length(span: np.record) -> int:
    return int(np.int64(span.stop) - np.int64(span.start))
