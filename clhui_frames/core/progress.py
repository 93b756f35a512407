"""Says how far long work has come, and tells its threads when to give up."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from ..errors import PACKAGE
from .compiling import is_compiling

Out = TypeVar("Out")

BAR_SECONDS = 2.0
LOG_SECONDS = 10.0
MOST_SECONDS_BETWEEN_LOGS = 60.0
QUICKER = "max_len=3, a higher minutil or a lower top_k would be quicker"

logger = logging.getLogger(PACKAGE)


class Progress:
    """Spans one call. Once that ends, by Ctrl-C too, its threads stop at their next check."""

    def __init__(self, timeout: float | None = None, is_stopped: Callable[[], bool] = bool) -> None:
        self.stage = "Starting"
        self.found = 0
        self.details: dict[str, str] = {}
        """Such as the group that the work has reached."""
        self.remark: str | None = None
        """Why the work is slow, to be said if it is."""
        self.threads: int | None = None
        self.owner = threading.get_ident()
        self.is_over = threading.Event()
        self._timeout, self._is_stopped, self._started = timeout, is_stopped, time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def begin(self, stage: str) -> None:
        self.check()
        self.stage = stage

    def how_far(self) -> str:
        if is_compiling():
            return "Compiling for this machine"
        found = [f"{self.found:,} itemsets so far"] * (self.stage == "Mining")
        return ", ".join([self.stage, *found, *list(self.details.values())])

    def advice(self) -> str:
        if is_compiling():
            return "later runs start from a cache"
        return self.remark or (QUICKER if self.stage == "Mining" else "")

    def check(self) -> None:
        if self.is_over.is_set() or self._is_stopped():
            raise CancelledError
        if self._timeout is not None and self.elapsed > self._timeout:
            remedy = self.advice() or "less data would be quicker"
            raise TimeoutError(f"Stopped at timeout={self._timeout:g}. {self.how_far()}; {remedy}.")

    def wait_for(self, future: Future[Out]) -> Out:
        while not future.done() and wait([future], timeout=0.05).not_done:
            self.check()
        return future.result()


_current: ContextVar[Progress | None] = ContextVar("progress", default=None)
current_progress = _current.get


@contextmanager
def tracking(
    show: bool | None = False, timeout: float | None = None, threads: int | None = None
) -> Iterator[Progress]:
    """Start a call's Progress. A method that a public function calls shares the function's."""
    if (outer := _current.get()) is not None:
        yield outer
        return
    progress = Progress(timeout)
    progress.threads = threads
    shows_bar = show or (show is None and _has_audience())
    reporter = threading.Thread(
        target=_draw_bar if shows_bar else _log, args=(progress, bool(show)), daemon=True
    )
    token = _current.set(progress)
    try:
        if show is not False:
            reporter.start()
        yield progress
    finally:
        progress.is_over.set()
        _current.reset(token)
        if shows_bar and reporter.is_alive():
            reporter.join()


def _draw_bar(progress: Progress, was_asked_for: bool) -> None:
    if not was_asked_for and progress.is_over.wait(BAR_SECONDS):
        return
    from tqdm import tqdm

    # How much of a search is left cannot be known, so there is no percentage.
    bar: Any = tqdm(
        bar_format="{desc} [{elapsed}{postfix}]", desc=progress.how_far(), leave=was_asked_for
    )
    bar.start_t -= progress.elapsed
    with bar:
        while True:
            is_over = progress.is_over.wait(0.2)
            bar.set_description_str(progress.how_far(), refresh=False)
            bar.set_postfix_str(
                progress.advice() if progress.remark or progress.elapsed > LOG_SECONDS else ""
            )
            if is_over:
                return


def _log(progress: Progress, _: bool) -> None:
    """A line now and then, for a job that has no terminal."""
    pause = LOG_SECONDS
    while not progress.is_over.wait(pause):
        advice = progress.advice() if pause == LOG_SECONDS else ""
        logger.warning(
            "%s, after %.0f s%s.", progress.how_far(), progress.elapsed, advice and f"; {advice}"
        )
        pause = min(2 * pause, MOST_SECONDS_BETWEEN_LOGS)


def _has_audience() -> bool:
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return is_notebook or (sys.stderr is not None and sys.stderr.isatty())
