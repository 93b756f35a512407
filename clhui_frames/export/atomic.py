"""Writes a file whole or not at all."""

import io
import os
import re
import secrets
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError
from ..readers.places import Place
from ..readers.stores import AccessError, Store


def replacing(place: Place) -> AbstractContextManager[BinaryIO]:
    """Give a file to write to. Only if that succeeds does it take the place of the earlier one."""
    return _renaming(Path(str(place))) if place.local else _uploading(place)


def check_writable(place: Place) -> None:
    """Fail now, if writing would fail after the work."""
    if place.local:
        with _draft_beside(Path(str(place))):
            return
    with suppress(AccessError), place.failures("write"):  # a login may be for writing alone
        _store_of(place).find(place.key)


def _store_of(place: Place) -> Store:
    if place.store is None:
        raise InputError(f"Cannot write {place}: results go to a disk, S3, Google Cloud or Azure.")
    return place.store


@contextmanager
def _uploading(place: Place) -> Iterator[BinaryIO]:
    """An object store shows an object only once all of it has arrived."""
    check_writable(place)
    yield (content := io.BytesIO())
    with place.failures("write"):
        # Part by part, so that a slow line finishes each before the store counts as silent.
        _store_of(place).connect()[0].put(place.key, content.getvalue(), max_concurrency=1)


@contextmanager
def _renaming(path: Path) -> Iterator[BinaryIO]:
    with _draft_beside(path) as (draft, target):
        try:
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        except OSError as error:
            raise failed_write(path, error) from None


def failed_write(target: object, error: OSError) -> OSError:
    """With its cause in words. Polars gives the system's number only in its text."""
    found = re.search(r"os error (\d+)", str(error))
    if number := error.errno or (found and int(found[1])):
        return OSError(number, f"Cannot write {target}: {os.strerror(number)}.")
    return OSError(f"Cannot write {target}: {error}.")


@contextmanager
def _draft_beside(path: Path) -> Iterator[tuple[Path, Path]]:
    """In the target's own folder, a draft gets the permissions that the target would."""
    target = path.resolve()  # a link stays a link
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise InputError(f"Cannot write {path}: it is a folder, a device or a read-only file.")
    draft = target.with_name(f".clhui-{secrets.token_hex(6)}.tmp")
    with _temporary(draft):
        try:
            draft.touch(exist_ok=False)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}: {target.parent}.") from None
        if target.exists():
            shutil.copymode(target, draft)
        yield draft, target


@contextmanager
def _temporary(path: Path) -> Iterator[None]:
    """It is removed at the end, also where a scheduler's SIGTERM would end us without unwinding."""

    def remove() -> None:
        with suppress(OSError):
            path.unlink()

    def terminate(number: int, _: object) -> None:
        remove()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    is_main = threading.current_thread() is threading.main_thread()
    if is_unhandled := is_main and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        remove()
        if is_unhandled:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
