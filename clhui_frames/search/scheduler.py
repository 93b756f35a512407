"""Runs a search on several threads, in slices short enough to stop between."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core.compiling import Array
from ..core.itemsets import Itemsets
from ..core.lists import Lists
from ..core.progress import Progress
from ..core.threads import in_threads
from .forest import Limits, Search, Task

# In rows and entries scanned: a few hundredths of a second, and a few ten-thousandths.
FULL_SLICE = 10_000_000
SHORT_SLICE = 100_000


class Effort(NamedTuple):
    candidates: int = 0
    work: int = 0

    def plus(self, other: "Effort") -> "Effort":
        return Effort(self.candidates + other.candidates, self.work + other.work)


def run_search(
    search: Search,
    limits: Callable[[Array], Limits],
    report: Callable[[Itemsets], None],
    spend: Callable[[int], None],
    threads: int,
    progress: Progress,
) -> Effort:
    """Explore every branch. `limits` is asked before each slice, since a threshold may rise."""
    pool = _Pool(search, threads)

    def work() -> Effort:
        explore, effort = search.make_explorer(), Effort()
        stack: list[Task] = []
        paid = 0
        try:
            while (task := pool.next_task(stack)) is not None:
                members, found, left, *spent = explore(task, limits(pool.max_work))
                stack += left
                pool.share(stack)
                effort = effort.plus(Effort(*spent))
                if len(found):
                    lengths, utility, baskets = found.reshape(-1, 3).T.copy()
                    report(Itemsets(Lists.of_lengths(lengths, members), utility, baskets))
                if stack:  # a search that has just ended is not over its budget
                    spend(effort.work - paid)
                    paid = effort.work
                progress.check()
        finally:
            pool.close()
        return effort

    total = Effort()
    for effort in in_threads(lambda _: work(), range(threads), threads, progress):
        total = total.plus(effort)
    return total


class _Pool:
    """Each thread works down its own stack, and gives its oldest work to threads that have none."""

    def __init__(self, search: Search, threads: int) -> None:
        self.detach = search.detach
        self.tasks, self.threads, self.idle, self.is_closed = [search.root], threads, 0, False
        self.changed = threading.Condition()
        self.max_work = np.array([SHORT_SLICE if threads > 1 else FULL_SLICE])

    def next_task(self, stack: list[Task]) -> Task | None:
        """None when all is done, or another thread has failed."""
        with self.changed:
            if not stack:
                self.idle += 1
                while not (self.tasks or self.is_closed or self.idle == self.threads):
                    self.max_work[0] = SHORT_SLICE
                    self.changed.wait()
                if self.is_closed or not self.tasks:
                    return None
                stack.append(self.tasks.pop())
                self.idle -= 1
            return None if self.is_closed else stack.pop()

    def share(self, stack: list[Task]) -> None:
        with self.changed:
            while stack and self.idle > len(self.tasks):
                oldest = stack[0]
                if len(oldest.branches) > 1:
                    half = oldest._replace(branches=oldest.branches[::2].copy())
                    self.tasks.append(self.detach(half))
                    stack[0] = oldest._replace(branches=oldest.branches[1::2].copy())
                elif len(stack) > 1:
                    self.tasks.append(self.detach(stack.pop(0)))
                else:
                    break
                self.changed.notify()
            self.max_work[0] = SHORT_SLICE if self.idle > len(self.tasks) else FULL_SLICE

    def close(self) -> None:
        with self.changed:
            self.is_closed, self.max_work[0] = True, 0
            self.changed.notify_all()
