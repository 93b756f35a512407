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


class Scratch(NamedTuple):
    bins: Array
    touched: Array
    """The nodes whose bins are in use."""


@inner_kernel
def weigh(spans: Array, entries: Array, scratch: Scratch, touched: int) -> tuple[int, int]:
    """Add to the bins: each node's utility in the itemset, and a bound with later siblings too.

    `touched` bins are in use already. It returns how many are now, and the entries that it read.
    """
    count, scanned = np.uint64(touched), 0
    for span in spans:
        start, stop = np.uint64(span.start), np.uint64(span.stop)
        base = with_later = span.utility
        counts = np.int64(span.baskets) * 2**32 + 1
        for at in range(start, stop):
            node, utility = entries[at].node, entries[at].utility
            tally = scratch.bins[node]
            if tally.counts == 0:
                scratch.touched[count] = node
                count += np.uint64(1)
            with_later += utility
            tally.utility += base + utility
            # A row with no later sibling is lost as soon as one is added.
            tally.bound += with_later * (at != start)
            tally.counts += counts
        scanned += length(span)
    return int(np.int64(count)), scanned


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
