"""How kernels are compiled and cached."""

import logging
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
from numba.core import event
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

logger = logging.getLogger(__package__)


def kernel(function: Function) -> Function:
    """Compile a function on first use, to run without the GIL.

    Numba's cache does not notice edits to other files, so kernels that call each other share one.
    """
    options = {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # no cache folder is writable, so every process compiles
        return cast(Function, numba.njit(**options)(function))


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
        if not self.told and module.startswith(f"{__package__}."):
            self.told = True
            logger.warning("clhui-frames is compiling for this machine, which takes a few seconds.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
