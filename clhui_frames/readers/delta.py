"""A Delta table is those of its Parquet files that its log lists. Iceberg and Hudi are refused."""

import io
import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote, urlsplit

import polars as pl
import pyarrow as pa

from ..errors import InputError, some
from .files import DataFile, Logged, unreadable
from .places import Place, each
from .stores import WEB, AccessError

FEATURES = {"deletionVectors", "timestampNtz", "variantType", "variantType-preview"}
"""Those that change nothing in how the other columns are read, or that we apply."""

_KINDS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata": "an Iceberg"}
_MARKED = re.compile(r"(.*?)/(_delta_log(?=/)|\.hoodie(?=/)|metadata(?=/[^/]*\.metadata\.json$))")
_VERSION = re.compile(r"/_delta_log/(\d{20})(\.checkpoint\.parquet$)?")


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
    """The log is read from a copy, so that one driver and one login serve for all the files."""
    markers = {marked[2] for place in listed if (marked := _MARKED.match(place.path))}
    if "_delta_log" not in markers:
        raise _refusal(table, markers.pop())
    if find_spec("deltalake") is None:
        raise InputError(f'{table} is a Delta table. To read it, install the "delta" extra.')
    from deltalake import DeltaTable
    from deltalake.exceptions import DeltaError

    with TemporaryDirectory() as folder:
        try:
            return _logged_files(DeltaTable(table.local or _log_in(folder, table, listed)), table)
        except (DeltaError, OSError, pa.ArrowException) as error:
            raise unreadable(table, error) from None


def _log_in(folder: str, table: Place, listed: Sequence[Place]) -> str:
    """The entries since the last checkpoint, and the files that mark deleted rows."""
    entries = {place: found for place in listed if (found := _VERSION.search(place.path))}
    since = max((found[1] for found in entries.values() if found[2]), default="")
    needed = [place for place in entries if entries[place][1] >= since]
    needed += [place for place in listed if place.name.startswith("deletion_vector_")]
    for place, content in zip(needed, each(Place.read, needed, table), strict=True):
        copy = Path(
            folder, *(p for p in place.path.removeprefix(table.path).split("/") if p != "..")
        )
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content)
    return folder


def _logged_files(log: Any, table: Place) -> list[DataFile]:
    protocol = log.protocol()
    features = {"column mapping"} if protocol.min_reader_version == 2 else protocol.reader_features
    if unknown := sorted({*(features or ())} - FEATURES):
        raise InputError(f"Cannot read {table}: it is a Delta table with {some(unknown)}.")
    no_rows = pl.DataFrame(pa.schema(log.schema().to_arrow()).empty_table())
    blank, partitioned = no_rows.clear(1), log.metadata().partition_columns
    vectors = (
        pl.DataFrame(log.deletion_vectors()) if "deletionVectors" in (features or ()) else None
    )
    alive = (
        {_name(uri): mask for uri, mask in zip(*vectors, strict=True)}
        if vectors is not None
        else {}
    )
    files = []
    for added in pl.DataFrame(log.get_add_actions(flatten=True)).iter_rows(named=True):
        values = (pl.Series(n, [added[f"partition.{n}"]], blank.schema[n]) for n in partitioned)
        path = unquote(added["path"])
        path = Place.of(path).path if urlsplit(path).scheme else f"{table.path}/{path}"
        logged = Logged(table.path, blank.with_columns(values), alive.get(_name(added["path"])))
        files.append(DataFile(table.at(path), "parquet", logged=logged))
    if not files:
        no_rows.write_parquet(empty := io.BytesIO())
        return [
            DataFile(
                table, "parquet", logged=Logged(table.path, blank, None), content=empty.getvalue()
            )
        ]
    return sorted(files, key=lambda file: file.place.path)


def _name(uri: str) -> str:
    return posixpath.basename(uri)
