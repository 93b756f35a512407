"""Writes a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Give a file to write to. Only if that succeeds does it take the place of `path`."""
    with _draft_beside(path) as (draft, target):
        try:
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        except OSError as error:
            reason = error.strerror or str(error)
            raise OSError(error.errno, f"Cannot write {path}: {reason}") from None


def check_writable(path: Path) -> None:
    """Fail now, if writing would fail after the work."""
    with _draft_beside(path):
        pass


@contextmanager
def _draft_beside(path: Path) -> Iterator[tuple[Path, Path]]:
    """In the target's own folder, a draft gets the permissions that the target would."""
    target = path.resolve()  # a link stays a link
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise InputError(f"Cannot write {path}: it is a folder, a device or a read-only file.")
    draft = target.with_name(f".clhui-{secrets.token_hex(6)}.tmp")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}: {target.parent}.") from None
    try:
        if target.exists():
            shutil.copymode(target, draft)
        yield draft, target
    finally:
        draft.unlink(missing_ok=True)
