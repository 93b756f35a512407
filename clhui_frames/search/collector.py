"""Gathers what the threads find, within `max_results`, and raises the threshold for `top_k`."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core.compiling import Array
from ..core.itemsets import NO_ITEMSETS, Itemsets
from ..core.ordering import in_result_order
from ..core.progress import Progress
from ..core.taxonomy import Taxonomy
from ..errors import TooManyResultsError
from .query import MOST_COVERED, Query

BATCH = 200_000
SPARE_TIES = 64
"""Up to this many rows beyond `top_k`, ties are cheaper to keep than to sort out."""
MIN_CANDIDATE_LIMIT = 10_000_000
"""However low `max_results` is, a search may look at this many itemsets that are no rows."""


class OverBudgetError(Exception):
    """A search has done all the work that it was allowed."""


class Goal(NamedTuple):
    """What to collect."""

    minutil: int
    max_results: int | None = None
    top_k: int | None = None
    min_len: int = 1
    budget: int | None = None
    """In the units of `Effort.work`."""


class Cutoff(NamedTuple):
    minutil: int
    last: Array = NO_ITEMSETS.members.values
    """The members of the k-th row, which is worth `minutil`, once many rows have tied with it."""


class Collector:
    def __init__(
        self,
        goal: Goal,
        taxonomy: Taxonomy,
        progress: Progress,
        sift: Callable[[Itemsets], Itemsets] | None = None,
    ) -> None:
        """`sift` applies the floors on measures, which need more than the search knows."""
        self.goal, self.taxonomy, self.progress, self.sift = goal, taxonomy, progress, sift
        self.cutoff = Cutoff(goal.minutil)
        self.seen = self.work = 0
        self._held = self._unsettled = self._passed_over = 0
        self._kept = NO_ITEMSETS
        self._fresh: list[Itemsets] = []
        self._lock = threading.Lock()

    @property
    def minutil(self) -> int:
        return self.cutoff.minutil

    def counts_as_found(self, query: Query) -> bool:
        """Whether nothing later rejects an itemset that refinement finds with `min_len` members.

        Only then may a shortcut take k such itemsets for proof that the k-th row is worth as much.
        A graph's are counted again, `accepts` checks the wanted nodes that have no bit, and `sift`
        the floors on measures. Any new filter must be met in the kernel, or be named here.
        """
        return self.taxonomy.is_tree and len(query.wanted) <= MOST_COVERED and self.sift is None

    def batch(self, *, raises_itself: bool) -> int:
        """How many itemsets a search should find before it reports them."""
        if not self.goal.top_k:
            return min(BATCH, max(self.seen, BATCH // 20))
        least = 2 * self.goal.top_k + 2000 if raises_itself else max(self.goal.top_k, 64)
        return min(BATCH, max(least, self.seen // 4))

    def spend(self, work: int) -> None:
        with self._lock:
            self.work += work
        if self.goal.budget is not None and self.work > self.goal.budget:
            raise OverBudgetError

    def add(self, found: Itemsets) -> None:
        """Take itemsets with their exact utilities."""
        with self._lock:
            found = found.where(found.utility >= self.minutil)
            self._fresh.append(found)
            self._held += found.size
            self.seen += found.size
            self.progress.found += found.size
            self._unsettled += found.size
            is_due = self._unsettled >= self.batch(raises_itself=False)
            if self.goal.top_k and (is_due or self._is_over()):
                self._settle()
            if self._is_over():
                raise TooManyResultsError(
                    f"More than {self.goal.max_results:,} itemsets reach the threshold."
                )
            limit = max(self.goal.max_results or 0, MIN_CANDIDATE_LIMIT)
            if self.goal.max_results is not None and self._passed_over > limit:
                raise TooManyResultsError(
                    f"Fewer than {self.goal.top_k:,} of {limit:,} itemsets pass the filters."
                )

    def raise_to(self, minutil: int) -> None:
        """For a threshold that `top_k` itemsets are known to reach."""
        with self._lock:
            if minutil > self.minutil:
                self.cutoff = Cutoff(minutil)

    def result(self) -> Itemsets:
        """All that passed; with `top_k`, the best, and perhaps some that tie with the last."""
        with self._lock:
            if self._fresh:
                self._settle()
            return self._kept

    def _is_over(self) -> bool:
        return self.goal.max_results is not None and self._held > self.goal.max_results

    def _settle(self) -> None:
        passed, self._fresh, self._unsettled = Itemsets.concat(self._fresh), [], 0
        offered = passed.size
        if self.goal.min_len > 1:
            passed = passed.where(passed.members.lengths >= self.goal.min_len)
        passed = self.sift(passed) if self.sift else passed
        kept = Itemsets.concat([self._kept, passed]) if self._kept.size else passed
        if top_k := self.goal.top_k:
            kept = kept.where(kept.utility >= self.minutil)
            is_short = kept.size < top_k
            self._passed_over = (self._passed_over + offered - passed.size) * is_short
        if top_k and not is_short:
            minutil = int(np.partition(kept.utility, -top_k)[-top_k])
            kept = kept.where(kept.utility >= minutil)
            room = min(top_k + SPARE_TIES, self.goal.max_results or top_k + SPARE_TIES)
            if kept.size > room or len(self.cutoff.last):
                kept = in_result_order(kept, self.taxonomy, 1, self.progress).take(np.arange(top_k))
                self.cutoff = Cutoff(minutil, kept.members.take(np.array([top_k - 1])).values)
            else:
                self.cutoff = Cutoff(minutil)
        self._kept, self._held = kept, kept.size if top_k else self._held
