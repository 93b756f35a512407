"""Finds a threshold that k itemsets reach, by lowering it in steps.

A search can take fifty times as long for a threshold a sixth lower, so each step is sized from how
fast the work grew over the one before. Within a search, the collector raises the threshold as soon
as it holds k rows.
"""

from collections.abc import Callable
from math import log
from typing import NamedTuple

from ..core.itemsets import NO_ITEMSETS, Itemsets
from ..errors import TooManyCandidatesError

WORK_GROWTH = 6
"""How many times the last search's work the next may do."""


class Round(NamedTuple):
    minutil: int
    found: Itemsets
    work: int


def lower_until(k: int, highest: int, lowest: int, search: Callable[[int], Round]) -> Itemsets:
    """Search downwards until k itemsets are found, or `lowest` has been tried.

    No itemset is worth more than `highest`.
    """
    before, last = None, Round(highest + 1, NO_ITEMSETS, 0)
    too_low = 0
    while last.found.size < k and last.minutil > lowest:
        lowered = max(int(last.minutil * _next_ratio(before, last, k)), lowest)
        if too_low:
            lowered = max(lowered, (too_low + last.minutil) // 2)
        try:
            before, last = last, search(min(lowered, last.minutil - 1))
        except TooManyCandidatesError:
            # Partitions cannot raise a threshold as they go, so a step may fall off a cliff.
            if last.minutil - lowered <= max(1, last.minutil // 1000):
                raise
            too_low = lowered
    return last.found


def _next_ratio(before: Round | None, last: Round, k: int) -> float:
    if before is None:
        return 0.5
    ratio = last.minutil / before.minutil
    if last.found.size and last.work <= before.work:
        return ratio**2  # nothing new turns up, so there may be fewer than k

    def ratio_for(growth: float, earlier: int, latest: int) -> float:
        """Extend the power law through the last two rounds."""
        return ratio ** (log(growth) / log(latest / earlier)) if 0 < earlier < latest else 0.0

    for_work = ratio_for(WORK_GROWTH, before.work, last.work)
    for_count = ratio_for(2 * k / max(last.found.size, 1), before.found.size, last.found.size)
    return min(0.9, max(0.25 if last.found.size else 0.5, for_work, for_count))
