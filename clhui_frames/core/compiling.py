"""How kernels are compiled.

Kernels live in `core/` and `search/` alone, and use nothing from any other folder.
"""

import gc
import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial, wraps
from typing import Any, NoReturn, TypeAlias, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, event
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from ..errors import PACKAGE
from . import aside
from .pool import Pool

Array: TypeAlias = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

logger = logging.getLogger(PACKAGE)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, to run without the GIL."""
    compiled = numba.njit(nogil=True, **_options("OuterCompiler"))(function)
    if compiled is not function:  # as it is with the JIT off
        compiled.compile = partial(_off_the_main_thread, compiled.compile)
        with suppress(ImportError):  # every process then compiles
            from .caching import KernelCache

            compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def inner_kernel(function: Function) -> Function:
    """A function that only kernels call. It makes no array and returns none, and so need not count
    references to them: each count is an atomic operation, which would outweigh a small step."""
    return _for_kernels(function, _nrt=False)


def allocating_kernel(function: Function) -> Function:
    """An `inner_kernel` that may make or return arrays."""
    return _for_kernels(function, _nrt=True)


def _for_kernels(function: Function, **options: Any) -> Function:
    if numba.config.DISABLE_JIT:
        return function

    @wraps(function)
    def refuse(*_: Any) -> NoReturn:
        raise TypeError(f"Only a kernel can call {function.__name__}.")

    overload(refuse, options | _options("InnerCompiler"), strict=False)(lambda *_: function)
    return cast(Function, refuse)


def _options(compiler: str) -> dict[str, Any]:
    options: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
    with suppress(ImportError):
        from . import linking

        options["pipeline_class"] = getattr(linking, compiler)
    return options


def compile_aside(function: Any, arguments: Sequence[Any]) -> bool:
    """Start on a kernel that is going to be called with such arguments, unless it is at hand."""
    with suppress(AttributeError):  # with the JIT off, or with no cache
        signature = tuple(map(numba.typeof, arguments))
        is_loaded = signature in function.overloads
        return not is_loaded and function._cache.compile_aside(signature, function.targetctx)
    return False


def _off_the_main_thread(compile_for: Callable[[Any], Any], signature: Any) -> Any:
    """Ctrl-C reaches the main thread only. Inside LLVM's callbacks it would be lost, or crash."""
    if threading.current_thread() is threading.main_thread():
        return Pool().submit(compile_for, signature).result()
    return compile_for(signature)


def record(**fields: str) -> np.dtype[Any]:
    """The type of an array of structs, whose fields are attributes with or without the JIT."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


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


def _emit_trailing_zeros(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return word(word), emit


_trailing_zeros = intrinsic(_emit_trailing_zeros)
overload(lowest_bit, strict=False)(lambda word: lambda word: np.int64(_trailing_zeros(word)))


def bits_set(word: Any) -> int:
    return int(word).bit_count()


_population = intrinsic(lambda _, word: (word(word), lambda _, build, __, args: build.ctpop(*args)))
overload(bits_set, strict=False)(lambda word: lambda word: np.int64(_population(word)))


def read_only(array: Array) -> Array:
    """A read-only view. Polars hands out both kinds of array, and Numba would compile for each."""
    view = array.view()
    view.flags.writeable = False
    return view


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait, once a process. Numba holds a lock while it calls these methods."""

    told = collects = False
    depth = 0
    """How many of our kernels are being compiled, each for the one before."""

    def on_start(self, compilation: Any) -> None:
        if _is_ours(compilation) and not self.depth:  # the collector would take a tenth of the time
            self.collects = gc.isenabled()
            gc.disable()
        self.depth += _is_ours(compilation)
        if self.depth and not self.told:
            self.told = True
            logger.warning("clhui-frames is compiling for this machine, which takes some seconds.")

    def on_end(self, compilation: Any) -> None:
        self.depth -= _is_ours(compilation)
        if _is_ours(compilation) and not self.depth and self.collects:
            gc.enable()


def _is_ours(compilation: Any) -> bool:
    module: str = compilation.data["dispatcher"].py_func.__module__ or ""
    return module.startswith(f"{PACKAGE}.")


_notice = _CompileNotice()
event.register("numba:compile", _notice)


def is_compiling() -> bool:
    return _notice.depth > 0 or aside.is_running()
