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

_SCRIPT = """
import importlib, os, pickle, sys
module, name, signature = pickle.load(sys.stdin.buffer)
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
        with helper.stdin as pipe:
            pickle.dump((module, name, signature), pipe)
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
        _helpers.pop(name, None)


def is_running() -> bool:
    return any(helper.poll() is None for helper in list(_helpers.values()))


@atexit.register
def _stop() -> None:
    for helper in list(_helpers.values()):
        helper.kill()
        helper.wait()
