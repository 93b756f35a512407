"""Writes a file whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a path to write to. Only if that succeeds does it take the place of `path`."""
    target = path.resolve()  # a link stays a link
    with _scratch_beside(path) as folder:
        draft = Path(folder) / target.name
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def check_writable(path: Path) -> None:
    """Fail now, if writing would fail after the work."""
    _scratch_beside(path).cleanup()


def _scratch_beside(path: Path) -> tempfile.TemporaryDirectory[str]:
    target = path.resolve()
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise InputError(f"Cannot write {path}: it is a folder, a device or a read-only file.")
    try:
        return tempfile.TemporaryDirectory(prefix=".clhui-", dir=target.parent)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}: {target.parent}.") from None
