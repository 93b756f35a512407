"""Work in threads, so that the caller's stays free."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

import polars as pl

from .pool import Pool
from .progress import Progress

In = TypeVar("In")
Out = TypeVar("Out")

SHARE_OF_WORK = 500_000
"""The fewest lines that repay a thread."""


_first_users: list[int] = []


def refuse_fork() -> None:
    """Polars' threads do not survive a fork, and a child that calls on them waits for ever."""
    if not _first_users:
        _first_users.append(os.getpid())
    if _first_users[0] != os.getpid():
        raise RuntimeError(
            "This process was forked from one that had used clhui-frames, and would hang. Start it "
            'with spawn: multiprocessing.get_context("spawn").Pool(). by= mines groups in parallel.'
        )


def in_shares(function: Callable[[slice], Out], size: int, work: int) -> list[Out]:
    """Map over slices of `range(size)`. Loading has no `n_jobs`, so it takes Polars' threads."""
    threads = min(pl.thread_pool_size(), work // SHARE_OF_WORK, size)
    if threads < 2:
        return [function(slice(0, size))]
    bounds = [size * share // threads for share in range(threads + 1)]
    with Pool(threads) as pool:
        return list(pool.map(function, map(slice, bounds, bounds[1:])))


def in_threads(
    function: Callable[[In], Out],
    inputs: Sequence[In],
    threads: int,
    progress: Progress,
    ahead: int | None = None,
) -> Iterator[Out]:
    """Map in worker threads, which leaves this one free for Ctrl-C and the timeout.

    `ahead` is the most answers that may wait to be read.
    """
    if threading.get_ident() != progress.owner and min(threads, len(inputs)) == 1:
        for value in inputs:
            progress.check()
            yield function(value)
        return
    with Pool(threads) as pool:
        submitted = (pool.submit(function, value) for value in inputs)
        waiting = deque(islice(submitted, ahead))
        while waiting:
            waiting.extend(islice(submitted, 1))
            yield progress.wait_for(waiting.popleft())
