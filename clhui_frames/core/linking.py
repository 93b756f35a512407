"""Compiles a kernel that only kernels call no further than its callers need.

Numba would optimise it and make machine code of it, and then do both again inside each caller.
This extends classes that are private to Numba. Without them it fails to import, and compiling
takes longer.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Whole(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _ForLinking(_Whole):
    @property
    def codegen(self) -> Any:
        """There is no machine code whose environment could be set."""
        return SimpleNamespace(set_env=lambda *_: None)

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class OuterCompiler(Compiler):  # type: ignore[misc]
    library = _Whole

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = self.library(self.state.targetctx.codegen(), "kernel")
        self.state.library.enable_object_caching()


class InnerCompiler(OuterCompiler):
    library = _ForLinking
