"""Shows that long work goes on, and tells worker threads when to give up."""

import sys
import threading
import time
from concurrent.futures import CancelledError, Future, wait
from typing import Any, Self, TypeVar

Out = TypeVar("Out")

LONG_SECONDS = 2.0
VERY_LONG_SECONDS = 30.0


class Watch:
    """Spans one call. Leaving it, by Ctrl-C too, stops the call's threads at their next check."""

    def __init__(self, progress: bool | None = False) -> None:
        self.found = 0
        self._is_over = False
        self._owner = threading.get_ident()
        self._started = time.monotonic()
        self._delay = 0.0 if progress else LONG_SECONDS
        self._shows = _has_audience() if progress is None else progress
        self._stays = bool(progress)
        self._bar: Any = None

    def __enter__(self) -> Self:
        self._draw()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over = True
        if self._bar is not None:
            self._draw()
            self._bar.close()

    def check(self) -> None:
        if self._is_over:
            raise CancelledError

    def wait_for(self, future: Future[Out]) -> Out:
        while wait([future], timeout=0.1).not_done:
            self.check()
            self._draw()
        return future.result()

    def _draw(self) -> None:
        elapsed = time.monotonic() - self._started
        if not self._shows or elapsed < self._delay or threading.get_ident() != self._owner:
            return
        if self._bar is None:
            from tqdm import tqdm

            # How much of a search is left cannot be known, so there is no percentage.
            layout = "Mining: {n:,} itemsets so far [{elapsed}{postfix}]"
            self._bar = tqdm(bar_format=layout, initial=self.found, leave=self._stays)
            self._bar.start_t -= elapsed
        if elapsed > VERY_LONG_SECONDS:
            self._bar.set_postfix_str("max_len=3 or a higher minutil is faster", refresh=False)
        self._bar.n = self.found
        self._bar.refresh()


def _has_audience() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
