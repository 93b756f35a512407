"""Keeps compiled kernels on disk, in place of Numba's own cache.

That one would miss edits to what a kernel uses from other files, reads no folder that it cannot
write, and holds code for one model of processor. This calls methods that are private to Numba.
Where those fail, the kernel is compiled.
"""

import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from itertools import count
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import llvmlite
import numba
from numba.core.bytecode import FunctionIdentity
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

from ..errors import PACKAGE
from . import aside
from .processors import ANY_PROCESSOR

KERNEL_FOLDERS = ("core", "search")
SUFFIX = ".kernel"

_HERE = Path(__file__).parent

# Numba names its symbols by counters. Code from two processes could have one name for the kernels
# of different records, and whichever was loaded first would serve for both.
FunctionIdentity._unique_ids = count(int.from_bytes(os.urandom(6)))


def folders() -> list[Path]:
    """The first that can be written takes new kernels."""
    chosen = [Path(numba.config.CACHE_DIR, PACKAGE)] if numba.config.CACHE_DIR else []
    return [*chosen, _HERE / "__pycache__", Path(user_cache_dir(PACKAGE, False))]


def writable_folder() -> Path | None:
    for folder in folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            NamedTemporaryFile(dir=folder).close()
            return folder
    return None


class KernelCache:
    """A file for each signature. Its name says all that the code in it depends on."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.name = f"{function.__module__.removeprefix(f'{PACKAGE}.')}.{function.__name__}"
        self.function, self.cache_path = function, None

    def paths(self, signature: Any, context: Any) -> Iterator[Path]:
        """Code for this processor comes first. NUMBA_CACHE_DIR is the one place for that."""
        own, portable = self._names(signature, context)
        yield from (folder / own for folder in folders()[: 1 if numba.config.CACHE_DIR else None])
        yield from (folder / portable for folder in folders())

    def load_overload(self, signature: Any, context: Any) -> Any:
        aside.wait_for(self.function.__name__)
        for path in self.paths(signature, context):
            with suppress(Exception):
                parts = pickle.loads(_unsealed(path.read_bytes()))
                rtsys.initialize(context)  # all else that Numba would set up is for compiling
                return CompileResult._rebuild(context, *parts)
        return None

    def compile_aside(self, signature: Any, context: Any) -> bool:
        if any(map(os.path.exists, self.paths(signature, context))) or not writable_folder():
            return False
        return aside.start(self.function.__module__, self.function.__name__, signature)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # a full disk costs the next process a compile, and no more
            if folder := writable_folder():
                for path in folder.glob(f"{self.name}-*{SUFFIX}"):
                    if _sources() not in path.name:
                        path.unlink(missing_ok=True)
                name = self._names(signature, compiled.target_context)[0]
                _replace(folder / name, _sealed(dumps(compiled._reduce())))

    def _names(self, signature: Any, context: Any) -> tuple[str, str]:
        """(For the processor that Numba compiles for, and for any.)"""
        system, processor, features = context.codegen().magic_tuple()
        versions = numba.__version__, llvmlite.__version__, sys.implementation.cache_tag, system
        start = f"{self.name}-{_digest(str(tuple(signature)))}-{_sources()}-{_digest(*versions)}"
        own = "any" if processor == ANY_PROCESSOR and not features else _digest(processor, features)
        return f"{start}-{own}{SUFFIX}", f"{start}-any{SUFFIX}"


def _sealed(content: bytes) -> bytes:
    return sha256(content).digest() + content


def _unsealed(stored: bytes) -> bytes:
    """Damaged machine code may still unpickle, and would crash every run that loads it."""
    content = stored[sha256().digest_size :]
    if _sealed(content) != stored:
        raise ValueError("The checksum does not match.")
    return content


def _replace(path: Path, content: bytes) -> None:
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@cache
def _sources() -> str:
    paths = sorted(path for name in KERNEL_FOLDERS for path in _HERE.parent.glob(f"{name}/*.py"))
    return _digest(*(path.read_text("utf-8") for path in paths))


def _digest(*texts: str) -> str:
    return sha256("\0".join(texts).encode()).hexdigest()[:12]
