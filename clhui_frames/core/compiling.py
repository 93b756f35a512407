"""How kernels are compiled and cached."""

import logging
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, event
from numba.extending import intrinsic
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

PACKAGE = __name__.partition(".")[0]
logger = logging.getLogger(PACKAGE)


def kernel(function: Function) -> Function:
    """Compile a function on first use, to run without the GIL.

    Numba's cache does not notice edits to other files, so kernels that call each other share one.
    """
    options = {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # no cache folder is writable, so every process compiles
        return cast(Function, numba.njit(**options)(function))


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


prefetch: Callable[[Array, Any], None] = intrinsic(_emit_prefetch)
"""In a kernel, start fetching `array[index]` from memory. An index out of range does no harm."""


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
            logger.warning("clhui-frames is compiling for this machine, which takes a few seconds.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
