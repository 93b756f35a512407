"""How kernels are compiled and cached.

Kernels live in `core/` and `search/` alone, and use nothing from any other folder.
"""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import caching, cgutils, event
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from ..errors import PACKAGE

Array: TypeAlias = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

KERNEL_FOLDERS = ("core", "search")

logger = logging.getLogger(PACKAGE)


def kernel(function: Function) -> Function:
    """Compile a function on first use, to run without the GIL."""
    return _compile(function, _nrt=True)


def inner_kernel(function: Function) -> Function:
    """A kernel that makes no array and returns none, and so need not count references to them.

    Each count is an atomic operation, and in a small step they would outweigh the work.
    """
    return _compile(function, _nrt=False)


def _compile(function: Function, **options: bool) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # no cache folder is writable, so every process compiles
        compiled._cache = _Cache(function)
    if compiled is not function:  # as it is with the JIT off
        compiled.compile = partial(_off_the_main_thread, compiled.compile)
    return cast(Function, compiled)


def _off_the_main_thread(compile_for: Callable[[Any], Any], signature: Any) -> Any:
    """Ctrl-C reaches the main thread only. Inside LLVM's callbacks it would be lost, or crash."""
    if threading.current_thread() is not threading.main_thread():
        return compile_for(signature)
    executor = ThreadPoolExecutor(1, thread_name_prefix=PACKAGE)
    try:
        return executor.submit(compile_for, signature).result()
    finally:
        executor.shutdown(wait=False)


def record(**fields: str) -> np.dtype[Any]:
    """The type of an array of structs, whose fields are attributes with or without the JIT."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def _digest_sources() -> str:
    package, digest = Path(__file__).parents[1], sha256()
    for path in sorted(path for name in KERNEL_FOLDERS for path in package.glob(f"{name}/*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


_SOURCES = _digest_sources()


class _CacheNames(caching.CompileResultCacheImpl):  # type: ignore[misc]
    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        return f"{super().get_filename_base(fullname, abiflags)}.{_SOURCES}"


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's own cache notices edits to a kernel's file, but not to the tuples, constants and
    kernels that it uses from other files. So the names of our cache files cover all those sources.
    """

    _impl_class = _CacheNames

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            compiled = super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None
        # Two processes that compile for different types at once may take the same file's name.
        return compiled if compiled and compiled.signature.args == tuple(signature) else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        name = self._impl.filename_base.partition("-")[0]
        with suppress(Exception):  # a full disk costs the next process a compile, and no more
            for path in Path(self.cache_path).glob(f"{name}-*.nb[ic]"):
                if _SOURCES not in path.name:
                    path.unlink()
            super().save_overload(signature, compiled)


def prefetch(array: Array, index: Any) -> None:
    """In a kernel, start fetching `array[index]` from memory. An index out of range is harmless."""


def _emit_prefetch(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.gep(data, [context.cast(builder, arguments[1], index, numba.intp)])
        word, pointer = ir.IntType(32), ir.IntType(8).as_pointer()
        declared = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, declared, "llvm.prefetch.p0")
        for_reading, keep_near, is_data = word(0), word(3), word(1)
        builder.call(function, [builder.bitcast(address, pointer), for_reading, keep_near, is_data])

    return numba.void(array, index), emit


_prefetch = intrinsic(_emit_prefetch)
overload(prefetch, strict=False)(lambda array, index: lambda array, index: _prefetch(array, index))


def lowest_bit(word: Any) -> int:
    """The place of the lowest bit that is set, which in a kernel is one instruction."""
    return (int(word) & -int(word)).bit_length() - 1


overload(lowest_bit, strict=False)(lambda word: lambda word: np.int64(trailing_zeros(word)))


def read_only(array: Array) -> Array:
    """A read-only view. Polars hands out both kinds of array, and Numba would compile for each."""
    view = array.view()
    view.flags.writeable = False
    return view


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait, once a process."""

    told = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if not self.told and module.startswith(f"{PACKAGE}."):
            self.told = True
            logger.warning(
                "clhui-frames is compiling for this machine, which takes up to half a minute."
            )

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
