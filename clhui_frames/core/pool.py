"""A pool of threads that any thread can use, at any time."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from typing import Any, TypeVar

from ..errors import PACKAGE

Out = TypeVar("Out")


class Pool(Executor):
    """The standard one takes no work once the main thread has ended, though others go on."""

    def __init__(self, threads: int = 1) -> None:
        self._idle, self._lock = threads, threading.Lock()
        self._jobs: deque[tuple[Future[Any], Callable[[], Any]]] = deque()

    def submit(self, function: Callable[..., Out], /, *arguments: Any, **named: Any) -> Future[Out]:
        future = Future[Out]()
        with self._lock:
            self._jobs.append((future, partial(function, *arguments, **named)))
            if self._idle:
                self._idle -= 1
                threading.Thread(target=self._work, name=PACKAGE).start()
        return future

    def shutdown(self, wait: bool = False, *, cancel_futures: bool = True) -> None:
        """Drop the jobs that have not begun. It never waits, so that Ctrl-C is felt at once."""
        with self._lock:
            while self._jobs:
                self._jobs.pop()[0].cancel()

    def _work(self) -> None:
        while job := self._next_job():
            future, call = job
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(call())
                except BaseException as error:
                    future.set_exception(error)

    def _next_job(self) -> tuple[Future[Any], Callable[[], Any]] | None:
        with self._lock:
            self._idle += not self._jobs
            return self._jobs.popleft() if self._jobs else None
