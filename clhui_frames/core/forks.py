"""Polars' threads do not survive a fork, and a child that calls on them waits for ever."""

import multiprocessing
import os
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

import polars as pl

PROBE_SECONDS = 5
FORKED_WITHOUT_EXEC = 0x40
"""Linux's flag of a process, in the ninth field of its `stat`."""

_IMPORTED_BY = os.getpid()


def refuse_fork() -> None:
    if _would_hang(os.getpid()):
        raise RuntimeError(
            "This process was forked from one that had used Polars, and would hang. Start it with "
            'spawn: multiprocessing.get_context("spawn").Pool(). by= mines groups in parallel.'
        )


@cache
def _would_hang(pid: int) -> bool:
    """A fork does no harm if its parent had not yet put Polars to work. Only a try can tell."""
    if pid == _IMPORTED_BY and not _is_forked():
        return False
    probe = threading.Thread(target=pl.Series([2, 1, 3]).sort, daemon=True)
    probe.start()
    probe.join(PROBE_SECONDS)
    return probe.is_alive()


def _is_forked() -> bool:
    with suppress(OSError):
        after_name = Path("/proc/self/stat").read_bytes().rpartition(b")")[2]
        return bool(int(after_name.split()[6]) & FORKED_WITHOUT_EXEC)
    method = multiprocessing.get_start_method(allow_none=True)
    return multiprocessing.parent_process() is not None and method == "fork"
