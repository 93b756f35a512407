"""Finds one file that is there twice."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from hashlib import sha256

from ..errors import InputError
from .files import DataFile
from .places import each

HEAD_BYTES = 1 << 16


def refuse_copies(files: Sequence[DataFile], has_rows: Callable[[DataFile], bool]) -> None:
    """Each test is dearer than the one before, and is only for the files that are alike so far.

    Folders such as `store=7` are data, and a Delta table may rightly have the same rows twice.
    """
    suspects = [[file for file in files if file.format != "delta"]]
    sizes_tell = all(file.is_plain for file in files)
    for test in (
        lambda f: (sizes_tell and f.place.size, *sorted(f.folders.items())),
        _head,
        _whole,
    ):
        suspects = [alike for group in suspects if group[1:] for alike in _alike(group, test)]
    for first, second, *_ in suspects:
        if has_rows(first):
            raise InputError(
                f"{first} and {second} have the same content, so their sales would count "
                "twice. Remove one."
            )


def _alike(files: Sequence[DataFile], test: Callable[[DataFile], Hashable]) -> list[list[DataFile]]:
    by_outcome = defaultdict(list)
    for file, outcome in zip(files, each(test, files, files[0].place), strict=True):
        by_outcome[outcome].append(file)
    return [group for group in by_outcome.values() if len(group) > 1]


def _head(file: DataFile) -> bytes:
    with file.open() as stream:
        return sha256(stream.read(HEAD_BYTES)).digest()


def _whole(file: DataFile) -> bytes:
    digest = sha256()
    with file.open() as stream:
        while piece := stream.read(1 << 20):
            digest.update(piece)
    return digest.digest()
