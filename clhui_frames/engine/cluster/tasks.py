"""The little that the package needs of Dask, beside its shuffle."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any, TypeAlias

import dask
from dask.base import compute, persist
from dask.delayed import delayed
from distributed import default_client

from ...core.progress import Progress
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


def run(value: Any, progress: Progress | None = None) -> Any:
    """Compute on the caller's client, or else on Dask's default scheduler."""
    if progress is None:
        return value.compute()
    if (client := _client()) is None:
        return next(in_threads(run, [value], 1, progress))
    future = client.compute(value)
    try:
        return next(in_threads(lambda _: future.result(), [None], 1, progress))
    except BaseException:
        future.cancel()
        raise


_stopped: set[str] = set()
"""In each process, the calls whose tasks should give up."""


@contextmanager
def stopping_tasks() -> Iterator[Callable[[], bool]]:
    """Give a check for tasks to poll, which turns true if the block fails, by Ctrl-C too.

    Dask cancels only the tasks that have not started.
    """
    call = uuid.uuid4().hex
    try:
        yield partial(_is_stopped, call)
    except BaseException:
        _stop(call)
        if (client := _client()) is not None:
            client.run(_stop, call, on_error="ignore")
        raise


def _stop(call: str) -> None:
    _stopped.add(call)


def _is_stopped(call: str) -> bool:
    return call in _stopped


def has_client() -> bool:
    return _client() is not None


def _client() -> Any:
    try:
        return default_client()
    except ValueError:
        return None


def gathered(values: Sequence[Lazy]) -> list[Any]:
    return list(compute(*values))


def kept(values: Sequence[Lazy]) -> list[Lazy]:
    """Compute now, and leave the values with the workers."""
    return list(persist(*values))


def capacity() -> tuple[int, int]:
    """(How many tasks run at once, how many lines one of them can mine.)"""
    client = _client()
    workers = list(client.scheduler_info(n_workers=-1)["workers"].values()) if client else []
    threads = sum(worker["nthreads"] for worker in workers)
    memory = [w["memory_limit"] // w["nthreads"] for w in workers if w["memory_limit"]]
    lines = min(memory) // MEMORY_PER_LINE if memory else DEFAULT_PARTITION_LINES
    return max(threads, 1), dask.config.get("clhui-frames.partition-lines", lines)
