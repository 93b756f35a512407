"""Gathers what the threads find, within `max_results`, and raises the threshold for `top_k`."""

import threading
from collections.abc import Callable

import numpy as np

from ..core.itemsets import NO_ITEMSETS, Itemsets
from ..core.progress import Watch
from ..errors import TooManyResultsError

BATCH = 200_000


class Collector:
    def __init__(
        self,
        minutil: int,
        max_results: int | None,
        watch: Watch,
        sift: Callable[[Itemsets], Itemsets] = lambda found: found,
        top_k: int | None = None,
    ) -> None:
        """`sift` applies the filters that cannot prune."""
        self.minutil, self.max_results, self.watch = minutil, max_results, watch
        self.sift, self.top_k = sift, top_k
        self.seen = 0
        self._held = 0
        self._kept = NO_ITEMSETS
        self._fresh: list[Itemsets] = []
        self._lock = threading.Lock()

    @property
    def batch(self) -> int:
        """How many itemsets a search should find before it reports them."""
        return min(BATCH, max(self.top_k, self.seen // 4, 64)) if self.top_k else BATCH

    def add(self, found: Itemsets) -> None:
        """Take itemsets with their exact utilities."""
        with self._lock:
            found = found.where(found.utility >= self.minutil)
            self._fresh.append(found)
            self._held += found.size
            self.seen += found.size
            self.watch.found += found.size
            if self.top_k and (self._is_over() or sum(f.size for f in self._fresh) >= self.batch):
                self._settle()
            if self._is_over():
                raise TooManyResultsError(
                    f"More than {self.max_results:,} itemsets reach the threshold."
                )

    def result(self) -> Itemsets:
        """All that passed; with `top_k`, the best, and those tied with the last of them."""
        self._settle()
        return self._kept

    def _is_over(self) -> bool:
        return self.max_results is not None and self._held > self.max_results

    def _settle(self) -> None:
        passed = self.sift(Itemsets.concat(self._fresh))
        self._fresh = []
        kept = Itemsets.concat([self._kept, passed]) if self._kept.size else passed
        if self.top_k and kept.size >= self.top_k:
            self.minutil = int(np.partition(kept.utility, -self.top_k)[-self.top_k])
            kept = kept.where(kept.utility >= self.minutil)
            self._held = kept.size
        self._kept = kept
