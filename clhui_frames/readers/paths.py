"""Which files a path, folder, glob or URL stands for."""

import os
import posixpath
import re
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, takewhile
from pathlib import PurePosixPath
from typing import TypeAlias
from urllib.parse import unquote

from ..core.forks import refuse_fork
from ..errors import InputError, some, warn
from ..options import StorageOptions
from .delta import files_of_table, refuse_inside_table, tables_among
from .files import FORMATS, DataFile, kind_by_name, unreadable
from .places import PathLike, Place, each
from .stores import WEB

Source: TypeAlias = PathLike | Iterable[PathLike]

# What programs leave beside data: hidden and lock files, and Spark's markers.
_IS_LITTER = re.compile(
    r"\..*|~\$.*|__macosx|__pycache__|thumbs\.db|icon\r|.*[:\uf03a]zone\.identifier|.*_\$folder\$"
    r"|_(success|temporary|delta_log|(common_|spark_)?metadata|committed_.*|started_.*)",
    re.IGNORECASE,
)
_IS_NOTE = re.compile(
    r"readme(.*\.txt)?|licen[cs]e(\.txt)?"
    r"|.*\.(crc|md5|sha\d+|md|pdf|docx?|pptx?|png|jpe?g|svg|ini|lnk|py|ipynb|r|sh|sql|ya?ml)",
    re.IGNORECASE,
)
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_DATABASE = re.compile(b"SQLite format 3|.{8}DUCK\\W|.{4}Standard (Jet|ACE)", re.DOTALL)


def list_files(source: Source, options: StorageOptions = None) -> list[DataFile]:
    """Each file once, however often it is named."""
    refuse_fork()
    names = [source] if isinstance(source, str | os.PathLike) else list(source)
    if not names:
        raise InputError("No file was given.")
    places = [Place.of(name, options) for name in names]
    listings = each(_matching, places, places[0])
    found = {(f.place.identity, f.member): f for files, _ in listings for f in files}
    levels = zip(*(PurePosixPath(top).parts for _, top in listings), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return [_placed(file, shared) for file in found.values()]


def one_file(source: Source, options: StorageOptions, what: str) -> DataFile:
    files = list_files(source, options)
    if len(files) > 1:
        raise InputError(f"{what} is read one file at a time, not {some(map(str, files))}.")
    return files[0]


def refuse_changed(files: Sequence[DataFile]) -> None:
    """After reading. What was given is listed again, so a folder costs no request for each file."""
    files = [file for file in files if file.place.version and file.content is None]
    if not files:
        return
    origins = list({file.origin or file.place for file in files})
    listings = each(lambda origin: _files_in(origin.entries(), origin), origins, origins[0])
    versions = {place: place.version for place in chain(*listings)}
    for file in files:
        if versions.get(file.place) != file.place.version:
            raise file.place.changed()


def _files_in(entries: list[Place], given: Place) -> list[Place]:
    inside = each(Place.files, [place for place in entries if place.is_folder], given)
    return sorted({*chain(*inside), *(p for p in entries if not p.is_folder)}, key=_parts)


def _matching(given: Place) -> tuple[list[DataFile], str]:
    """(The files, the folder that was given: what comes before any file's name or pattern.)"""
    entries = given.entries()
    if not entries:
        raise InputError(
            f"There is no file {str(given)!r}{', or no such bucket' * bool(given.scheme)}."
        )
    itself = next((place for place in entries if place.path == given.path), None)
    if itself and not itself.is_folder:
        files = _identified(itself, is_named=True)
        refuse_inside_table(files, [itself])
        return files, posixpath.dirname(_normal(given))
    top = _normal(given) if itself else _normal(given.before_pattern())
    folders = [place for place in entries if place.is_folder]
    tables, others = tables_among(_files_in(entries, given), folders)
    depth = len(PurePosixPath(top).parts)
    tables = {table: own for table, own in tables.items() if _is_data((*_parts(table)[depth:], ""))}
    others = [p for p in others if not _is_marker(p) and _is_data(_parts(p)[depth:])]

    def identified(place: Place) -> list[DataFile]:
        return _identified(place, is_named=not itself and given.suffix == place.suffix != "")

    files = [replace(file, origin=given) for file in chain(*each(identified, others, given))]
    refuse_inside_table(files, entries)
    files += chain(*map(files_of_table, tables, tables.values()))
    if not files:
        raise InputError(f"{str(given)!r} has no CSV, JSON, Excel or Parquet file.")
    one_of_each = {f.format: f.member or f.place.name for f in files}
    if len(one_of_each) > 1 and itself:
        raise InputError(
            f"The folder {str(given)!r} mixes formats, which may be copies of the same sales: "
            f"{some(one_of_each.values())}. Choose with a pattern such as '{given}/*.csv'."
        )
    return files, top


def _normal(place: Place) -> str:
    return posixpath.normpath(str(place) if place.scheme in WEB else place.path)


def _parts(place: Place) -> tuple[str, ...]:
    return PurePosixPath(_normal(place)).parts


def _is_marker(place: Place) -> bool:
    """In a store, an empty folder is an empty object."""
    return bool(place.store) and place.size == 0 and kind_by_name(place.name)[0] is None


def _is_data(parts: tuple[str, ...]) -> bool:
    *folders, name = parts
    folders = [folder for folder in folders if "=" not in folder]
    if any(map(_IS_LITTER.fullmatch, [*folders, name])) or _IS_NOTE.fullmatch(name):
        return False
    for folder in folders:
        if folder.startswith("_"):
            warn(f"Left out the folder {folder!r}, as Spark would. To read it, give its path too.")
            return False
    return True


def _identified(place: Place, *, is_named: bool) -> list[DataFile]:
    """A file of no known format is text if the user named it, and else an error."""
    can_seek = place.local.is_file() if place.local else place.scheme not in WEB
    file = DataFile(place, "parquet", content=None if can_seek else place.read())
    if place.suffix == ".zip":
        with file.open() as stream:
            try:
                names = sorted(zipfile.ZipFile(stream).namelist())
            except zipfile.BadZipFile as error:
                raise unreadable(place, error) from None
        members = [n for n in names if not n.endswith("/") and _is_data(tuple(n.split("/")))]
        if not members:
            raise InputError(f"The archive {place} has no CSV, JSON, Excel or Parquet file.")
        return [
            _by_name(replace(file, member=name), is_named=len(members) == 1) for name in members
        ]
    if place.suffix in FORMATS and (not place.local or FORMATS[place.suffix] == "parquet"):
        return [_by_name(file, is_named=is_named)]  # a look at it would cost a request
    with file.open() as stream:
        start = stream.read(32)
    if _DATABASE.match(start):
        raise InputError(
            f'{place} is a database. Query it in Python, as the recipe "From a database" shows, '
            "or export the sales as CSV or Parquet."
        )
    # Spark's parts may have no extension, and pandas' end in .gzip.
    return [file if start.startswith(b"PAR1") else _by_name(file, is_named=is_named)]


def _by_name(file: DataFile, *, is_named: bool) -> DataFile:
    kind, codec = kind_by_name(file.member or file.place.name)
    if kind is None and not is_named:
        raise InputError(
            f"{file} may hold sales, but its name tells no format. Move it away, or choose the "
            "files with a pattern such as '*.csv'. A file that is named on its own is read as CSV."
        )
    return replace(file, format=kind or "text", codec=codec)


def _placed(file: DataFile, depth: int) -> DataFile:
    own = _parts(file.place)
    below = [*own[depth:], *(file.member.split("/") if file.member else [])]
    pairs = (folder.partition("=") for folder in below[:-1] if "=" in folder)
    folders = {_decoded(key): _decoded(v) if v != _HIVE_NULL else None for key, _, v in pairs}
    return replace(file, label=posixpath.join(*below or "."), folders=folders)


def _decoded(name: str) -> str:
    """As text: a guessed type would make one store of 007 and 7, and read 01-02-2026 somehow."""
    with suppress(UnicodeDecodeError):
        return unquote(name, errors="strict")
    return unquote(name, "latin-1")
