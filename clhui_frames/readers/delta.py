"""Spots the tables in a listing. Delta's are read through their log; Iceberg and Hudi are not."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from ..errors import InputError
from .files import DataFile
from .places import Place, each
from .stores import WEB, AccessError

_KINDS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata": "an Iceberg"}
_MARKED = re.compile(r"(.*?)/(_delta_log(?=/)|\.hoodie(?=/)|metadata(?=/[^/]*\.metadata\.json$))")


def tables_among(
    places: Sequence[Place], folders: Sequence[Place]
) -> tuple[dict[Place, list[Place]], list[Place]]:
    """(Each table that is wholly in the folders, with all its files; the other places.)"""
    whole = tuple(f"{folder.path.rstrip('/')}/" for folder in folders)
    roots = (place.at(marked[1]) for place in places if (marked := _MARKED.match(place.path)))
    tables = {root: list[Place]() for root in roots if f"{root.path}/".startswith(whole)}
    others: list[Place] = []
    for place in places:
        around = (own for table, own in tables.items() if place.path.startswith(f"{table.path}/"))
        next(around, others).append(place)
    return tables, others


def refuse_inside_table(files: Sequence[DataFile], named: Sequence[Place]) -> None:
    """Only a table's log says which rows of its files still count."""
    if any(file.format == "parquet" and file.place.scheme not in WEB for file in files):
        above = {str(up) for place in named for up in PurePosixPath(place.path).parents if up.name}
        each(_refuse_table, list(map(named[0].at, sorted(above))), named[0])


def _refuse_table(folder: Place) -> None:
    for marker in _KINDS:
        inside = []
        with suppress(AccessError):  # a login may be for one folder alone
            inside = folder.at(f"{folder.path}/{marker}").children()
        if any(_MARKED.match(place.path) for place in inside):
            raise _refusal(folder, marker)


def _refusal(table: Place, marker: str) -> InputError:
    export = "Export it, or in Python pass a lazy frame"
    return InputError(
        f"The files are inside {_KINDS[marker]} table, {str(table)!r}, and may hold rows that were "
        f"deleted. {'Give its folder' if marker == '_delta_log' else export}."
    )


def files_of_table(table: Place, listed: Sequence[Place]) -> list[DataFile]:
    markers = {marked[2] for place in listed if (marked := _MARKED.match(place.path))}
    if "_delta_log" not in markers:
        raise _refusal(table, markers.pop())
    return [DataFile(table, "delta")]
