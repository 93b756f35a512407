"""The little that the package needs of Dask, beside its shuffle."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, TypeAlias

import dask
from dask.base import compute, persist
from dask.delayed import delayed
from distributed import default_client

from ...core.progress import Watch
from ...core.threads import in_threads

Lazy: TypeAlias = Any
"""A Dask Delayed."""

FAN_IN = 8
DEFAULT_PARTITION_LINES = 10_000_000

# Mining takes about 100 bytes a line at its peak. The rest is room for the partitions that wait.
MEMORY_PER_LINE = 400


def task(function: Callable[..., Any], *arguments: Any) -> Lazy:
    """Call a function later. Arguments that are not lazy, or lists of lazy ones, travel whole."""
    return delayed(function, pure=False)(
        *(a if isinstance(a, list) else shared(a) for a in arguments)
    )


def shared(value: Any) -> Lazy:
    """A value for many tasks. Unlike a scattered one, it outlives the worker that holds it."""
    return delayed(value, pure=False, traverse=False)


def merged(merge: Callable[[Any, Any], Any], values: Sequence[Lazy]) -> Lazy:
    """Fold values in order, a few at a time, so that no process holds them all."""
    while len(values) > 1:
        runs = [list(values[start : start + FAN_IN]) for start in range(0, len(values), FAN_IN)]
        values = [task(reduce, merge, run) for run in runs]
    return values[0]


def run(value: Any, watch: Watch | None = None) -> Any:
    """Compute on the caller's client, or else on Dask's default scheduler."""
    if watch is None:
        return value.compute()
    return next(in_threads(run, [value], 1, watch))


def gathered(values: Sequence[Lazy]) -> list[Any]:
    return list(compute(*values))


def kept(values: Sequence[Lazy]) -> list[Lazy]:
    """Compute now, and leave the values with the workers."""
    return list(persist(*values))


def capacity() -> tuple[int, int]:
    """(How many tasks run at once, how many lines one of them can mine.)"""
    try:
        workers = list(default_client().scheduler_info(n_workers=-1)["workers"].values())
    except ValueError:  # there is no client
        workers = []
    threads = sum(worker["nthreads"] for worker in workers)
    memory = [w["memory_limit"] // w["nthreads"] for w in workers if w["memory_limit"]]
    lines = min(memory) // MEMORY_PER_LINE if memory else DEFAULT_PARTITION_LINES
    return max(threads, 1), dask.config.get("clhui-frames.partition-lines", lines)
