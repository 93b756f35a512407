"""Finds a threshold that k itemsets reach, by lowering it in steps.

A search can take fifty times as long for a threshold a sixth lower, so each step is sized from how
fast the work grew over the one before. Within a search, the collector raises the threshold as soon
as it holds k rows.
"""

from collections.abc import Callable
from math import log
from typing import NamedTuple

from ..itemsets import Itemsets

WORK_GROWTH = 6
"""How many times the last search's work the next may do."""


class Round(NamedTuple):
    minutil: int
    found: Itemsets
    work: int


def lower_until(k: int, highest: int, lowest: int, search: Callable[[int], Round]) -> Itemsets:
    """Search from `highest` down until k itemsets are found, or `lowest` has been tried."""
    before, last = None, search(max(highest, lowest))
    while last.found.size < k and last.minutil > lowest:
        lowered = int(last.minutil * _next_ratio(before, last, k))
        before, last = last, search(max(lowest, min(lowered, last.minutil - 1)))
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
