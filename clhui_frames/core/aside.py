"""Compiles a kernel in a second process, while this one compiles those that it needs first.

Numba compiles one function at a time in a process. The two meet in the cache.
"""

import atexit
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

ENDS_WITH_PARENT = """
import os, threading
threading.Thread(target=lambda: os.read(0, 1) or os._exit(1), daemon=True).start()
"""
"""For a child whose parent holds its standard input open. However that ends, the pipe closes."""

_SCRIPT = f"""
import importlib, pickle, sys
module, name, signature = pickle.load(sys.stdin.buffer)
{ENDS_WITH_PARENT}
getattr(importlib.import_module(module), name).compile(signature)
os._exit(0)
"""

_helpers: dict[str, subprocess.Popen[bytes]] = {}
_chores: list[Callable[[], None]] = []


def with_our_imports() -> dict[str, str]:
    """The environment for a Python process that is to import the same modules as this one."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}


def start(module: str, name: str, signature: Any) -> bool:
    """Whether it has. A program that embeds Python may name itself as the interpreter."""
    if name in _helpers or not Path(sys.executable or "").name.lower().startswith("python"):
        return False
    with suppress(OSError):
        _helpers[name] = helper = subprocess.Popen(
            [sys.executable, "-P", "-c", _SCRIPT],
            env=with_our_imports(),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        assert helper.stdin
        pickle.dump((module, name, signature), helper.stdin)
        helper.stdin.flush()
    return name in _helpers


def meanwhile(chore: Callable[[], None]) -> None:
    """Something to do in place of waiting for a helper."""
    _chores.append(chore)


def wait_for(name: str) -> None:
    """If it has failed, the cache has nothing, and this process compiles as it would have."""
    if helper := _helpers.get(name):
        while _chores:
            _chores.pop()()
        helper.wait()
        _dismiss(name)


def _dismiss(name: str) -> None:
    if helper := _helpers.pop(name, None):
        with suppress(OSError), helper:  # which closes its pipe, and waits
            helper.kill()


def is_running() -> bool:
    return any(helper.poll() is None for helper in list(_helpers.values()))


@atexit.register
def _stop() -> None:
    for name in list(_helpers):
        _dismiss(name)
