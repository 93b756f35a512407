"""Numba's cache, made safe for kernels that use each other across files.

It extends classes that are private to Numba. Without them this module fails to import, and the
kernels are compiled in every process.
"""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache

KERNEL_FOLDERS = ("core", "search")


def _digest_sources() -> str:
    package, digest = Path(__file__).parents[1], sha256()
    for path in sorted(path for name in KERNEL_FOLDERS for path in package.glob(f"{name}/*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


_SOURCES = _digest_sources()


class _CacheNames(CompileResultCacheImpl):  # type: ignore[misc]
    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        return f"{super().get_filename_base(fullname, abiflags)}.{_SOURCES}"


class KernelCache(FunctionCache):  # type: ignore[misc]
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
