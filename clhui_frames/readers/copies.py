"""Finds one file that is there twice."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from hashlib import sha256

from ..errors import InputError
from .files import DataFile

HEAD_BYTES = 1 << 16


def refuse_copies(files: Sequence[DataFile], has_rows: Callable[[DataFile], bool]) -> None:
    """Only files that start alike are read to their ends. Folders such as `store=7` are data."""
    files = [file for file in files if file.codec or file.path.is_file()]
    for suspects in _alike(files, _head) if len(files) > 1 else ():
        for first, second, *_ in _alike(suspects, _whole):
            if has_rows(first):
                raise InputError(
                    f"{first} and {second} have the same content, so their sales would count "
                    "twice. Remove one."
                )


def _alike(files: Sequence[DataFile], digest: Callable[[DataFile], bytes]) -> list[list[DataFile]]:
    by_digest = defaultdict(list)
    for file in files:
        by_digest[digest(file), *sorted(file.folders.items())].append(file)
    return [group for group in by_digest.values() if len(group) > 1]


def _head(file: DataFile) -> bytes:
    with file.open() as stream:
        return sha256(stream.read(HEAD_BYTES)).digest()


def _whole(file: DataFile) -> bytes:
    digest = sha256()
    with file.open() as stream:
        while piece := stream.read(1 << 20):
            digest.update(piece)
    return digest.digest()
