"""Finds a threshold that k itemsets reach, by lowering it in steps.

A search can take fifty times as long for a threshold a sixth lower, so each step is sized from how
fast the work grew over the one before. That cannot foresee a cliff, so each search also has a
budget, and one that exceeds it is tried again half way back. Within a search, the threshold rises
as soon as k rows are found.
"""

from collections.abc import Callable
from math import log
from typing import NamedTuple

from ..core.itemsets import NO_ITEMSETS, Itemsets
from ..errors import TooManyCandidatesError

WORK_GROWTH = 6
"""How many times the last search's work the next should do."""
BUDGET_GROWTH = 30
"""And how many times it may."""
LEAST_BUDGET = 5_000_000
FEW_LINES = 50_000


class Round(NamedTuple):
    minutil: int
    found: Itemsets
    work: int
    is_complete: bool = True


def lower_until(
    k: int, highest: int, lowest: int, lines: int, search: Callable[[int, int], Round]
) -> Itemsets:
    """Search downwards until k itemsets are found, or `lowest` has been tried.

    No itemset is worth more than `highest`. `search` takes a threshold and a budget.
    """
    before, last = None, Round(highest + 1, NO_ITEMSETS, 0)
    budget, too_low = max(LEAST_BUDGET, 10 * lines), 0
    # On few lines, setting a search up costs more than running it, so one search is best.
    step = lowest if lines <= FEW_LINES else None
    while last.found.size < k and last.minutil > lowest:
        minutil = step or max(int(last.minutil * _next_ratio(before, last, k)), lowest)
        if too_low:  # no budget would help down there
            minutil = max(minutil, (too_low + last.minutil) // 2)
        minutil, step = min(minutil, last.minutil - 1), None
        try:
            tried = search(minutil, budget)
        except TooManyCandidatesError:
            if last.minutil - minutil <= max(1, last.minutil // 1000):
                raise
            too_low = minutil
            continue
        if tried.is_complete:
            before, last, budget = last, tried, max(budget, BUDGET_GROWTH * tried.work)
            continue
        if tried.found.size >= k:  # no lower threshold is needed
            minutil = lowest = int(tried.found.utility.min())
        budget *= 2
        step = max((minutil + last.minutil) // 2, lowest)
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
