"""Work in threads, so that the caller's stays free."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from .progress import Watch

In = TypeVar("In")
Out = TypeVar("Out")


def in_threads(
    function: Callable[[In], Out], inputs: Sequence[In], threads: int, watch: Watch
) -> Iterator[Out]:
    """Map in worker threads, which leaves this one free for Ctrl-C and the progress bar."""
    executor = ThreadPoolExecutor(threads, thread_name_prefix="clhui")
    try:
        for future in [executor.submit(function, value) for value in inputs]:
            yield watch.wait_for(future)
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
