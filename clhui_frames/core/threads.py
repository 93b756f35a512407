"""Work in threads, so that the caller's stays free."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise, starmap
from typing import Any, TypeVar

import numpy as np
import polars as pl

from .compiling import Array
from .pool import Pool
from .progress import Progress, current_progress

In = TypeVar("In")
Out = TypeVar("Out")

SHARE_OF_WORK = 500_000
"""The fewest lines that repay a thread."""
SLICE_ROWS = 1 << 20


def shares_of(size: int, work: int) -> list[slice]:
    """`range(size)` in a slice for each thread that so much work repays."""
    count = max(1, min(threads_at_hand(), work // SHARE_OF_WORK, size))
    return list(starmap(slice, pairwise(size * share // count for share in range(count + 1))))


def slices_of(size: int) -> list[slice]:
    """For work on a column, which may copy the slice at hand."""
    return [slice(start, start + SLICE_ROWS) for start in range(0, max(size, 1), SLICE_ROWS)]


def side_by_side(function: Callable[..., Out], *inputs: Sequence[Any]) -> list[Out]:
    """Map, with work that is too short to need stopping."""
    if (threads := min(threads_at_hand(), len(inputs[0]))) < 2:
        return list(map(function, *inputs))
    with Pool(threads) as pool:
        return list(pool.map(function, *inputs))


def look_up(table: Array, places: Array, out: Array | None = None) -> Array:
    """`table[places]`, a little at a time: NumPy would first make a wider copy of the places."""
    values = np.empty(len(places), table.dtype) if out is None else out

    def fill(share: slice) -> None:
        for start in range(share.start, share.stop, 1 << 15):
            at = slice(start, min(start + (1 << 15), share.stop))
            table.take(places[at], out=values[at], mode="wrap")

    side_by_side(fill, shares_of(len(places), len(places)))
    return values


def threads_at_hand() -> int:
    """The call's `n_jobs`; for `prepare`, which has none, Polars'. A worker thread has itself."""
    progress = current_progress()
    return progress.threads or pl.thread_pool_size() if progress else 1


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
