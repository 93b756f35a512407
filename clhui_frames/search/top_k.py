"""Finds a threshold that k itemsets reach, by lowering it in steps.

A search can take fifty times as long for a threshold a sixth lower, so each step is sized from how
fast the work grew over the one before. That cannot foresee a cliff, so each search also has a
budget, and one that exceeds it is tried again half way back. Within a search, the threshold rises
as soon as k rows are found.
"""

from collections.abc import Callable
from math import inf, log
from typing import NamedTuple

from ..core.itemsets import NO_ITEMSETS, Itemsets
from ..errors import TooManyCandidatesError

WORK_GROWTH = 6
"""How many times the last search's work the next should do."""
BUDGET_GROWTH = 12
"""And how many times it may."""
LEAST_BUDGET = 5_000_000
FEW_LINES = 50_000


class Round(NamedTuple):
    minutil: int
    found: Itemsets
    work: int
    reached: int | None = None
    """For a search that was stopped, what its threshold had risen to."""


def lower_until(
    k: int, thresholds: range, guess: int, lines: int, search: Callable[[int, int], Round]
) -> Itemsets:
    """Search downwards until k itemsets are found, or the lowest threshold has been tried.

    No itemset is worth more than the highest. `search` takes a threshold and a budget.
    """
    lowest, before, last = thresholds.start, None, Round(thresholds.stop, NO_ITEMSETS, 0)
    budget, too_low, spent_there = max(LEAST_BUDGET, 10 * lines), 0, 0.0
    while last.found.size < k and last.minutil > lowest:
        minutil = int(last.minutil * _next_ratio(before, last, k))
        if lines <= FEW_LINES:  # setting a search up then costs more than running it
            minutil = guess if guess < last.minutil and before is None else lowest
        is_narrow = last.minutil - too_low <= max(1, last.minutil // 200)
        if too_low and is_narrow and spent_there < inf:
            budget = max(budget, int(4 * spent_there))
        if budget < 4 * spent_there:
            minutil = max(minutil, (too_low + last.minutil) // 2)
        minutil = min(max(minutil, lowest), last.minutil - 1)
        try:
            tried = search(minutil, budget)
        except TooManyCandidatesError:
            if last.minutil - minutil <= max(1, last.minutil // 1000):
                raise
            too_low, spent_there = minutil, inf  # no budget would help down there
            continue
        if tried.reached is None:
            before, last, budget = last, tried, max(budget, BUDGET_GROWTH * tried.work)
        else:
            lowest = tried.reached if tried.reached > minutil else lowest
            too_low, spent_there = tried.reached, budget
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
