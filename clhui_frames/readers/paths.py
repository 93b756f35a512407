"""Which files a path, folder or glob stands for."""

import glob
import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import takewhile
from pathlib import Path, PurePath
from typing import TypeAlias

import pyarrow as pa
from pyarrow import fs

from ..core.threads import refuse_fork
from ..errors import InputError, some, warn
from .files import READ_ERRORS, DataFile, kind_by_name, unreadable

PathLike: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = PathLike | Iterable[PathLike]

# What programs leave beside data: hidden and lock files, and Spark's markers.
_IS_LITTER = re.compile(
    r"\..*|~\$.*|__macosx|__pycache__|thumbs\.db"
    r"|_(success|temporary|delta_log|change_data|(common_|spark_)?metadata|committed_.*|started_.*)",
    re.IGNORECASE,
)
_IS_NOTE = re.compile(
    r"readme(.*\.txt)?|licen[cs]e(\.txt)?"
    r"|.*\.(crc|md5|sha\d+|md|pdf|docx?|pptx?|png|jpe?g|svg|ini|lnk|py|ipynb|r|sh|sql|ya?ml)",
    re.IGNORECASE,
)


def list_files(source: Source) -> list[DataFile]:
    """Each file once, however often it is named."""
    refuse_fork()
    names = [source] if isinstance(source, str | os.PathLike) else list(source)
    if not names:
        raise InputError("No file was given.")
    found = {
        (f.path.resolve(), f.member): f
        for name in names
        for f in _matching(os.fspath(name), len(names) == 1)
    }
    try:
        top = Path(os.path.commonpath([_top(Path(name).expanduser()) for name in names]))
    except ValueError:  # they are on different drives
        top = Path()
    return [_placed(file, top) for file in found.values()]


def _matching(name: str, is_alone: bool) -> list[DataFile]:
    if not name:
        raise InputError("A file's name is empty.")
    if re.match(r"\w\w+://", name):
        raise InputError(
            f"{name!r} is a URL, and only local files are read. Download it, or in Python pass a "
            "lazy frame, such as polars.scan_parquet(url)."
        )
    path = Path(name).expanduser()
    if path.exists() and not path.is_dir():
        # Several named files are often a pattern that the shell has expanded.
        return list(_identified(path, is_named=True) if is_alone else _as_tables([path], [], path))
    matches = [path] if path.exists() else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not matches:
        raise InputError(f"There is no file {str(path)!r}.")
    top = _top(path)
    paths = [file for match in matches for file in (_inside(match) if match.is_dir() else [match])]
    files = list(_as_tables([p for p in paths if _is_data(_below(p, top))], matches, path))
    if not files:
        raise InputError(f"{str(path)!r} has no CSV, JSON, Excel or Parquet file.")
    one_of_each = {file.format: file.member or file.path.name for file in files}
    if len(one_of_each) > 1 and path.is_dir():
        raise InputError(
            f"The folder {str(path)!r} mixes formats, which may be copies of the same sales: "
            f"{some(one_of_each.values())}. Choose with a pattern such as '{path}/*.csv'."
        )
    return files


def _inside(folder: Path) -> list[Path]:
    try:
        entries = fs.LocalFileSystem().get_file_info(fs.FileSelector(str(folder), recursive=True))
    except OSError as error:
        raise unreadable(folder, error) from None
    paths = (entry.path for entry in entries if entry.type != fs.FileType.Directory)
    return sorted(folder / os.path.relpath(path, folder) for path in paths)


def _top(path: Path) -> Path:
    """The folder that was given: the path itself, or what comes before its file or pattern."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 - resolve() would follow links
    if path.exists():
        return path if path.is_dir() else path.parent
    return Path(*takewhile(lambda part: not re.search(r"[*?[]", part), path.parts))


def _below(path: Path, top: Path) -> PurePath:
    absolute = Path(os.path.abspath(path))  # noqa: PTH100
    return absolute.relative_to(top) if absolute.is_relative_to(top) else absolute


def _is_data(path: PurePath) -> bool:
    is_litter = any(_IS_LITTER.fullmatch(part) for part in path.parts if "=" not in part)
    if is_litter or _IS_NOTE.fullmatch(path.name):
        return False
    for folder in path.parts[:-1]:
        if folder.startswith("_") and "=" not in folder:
            warn(f"Left out the folder {folder!r}, as Spark would. To read it, give its path too.")
            return False
    return True


def _as_tables(paths: list[Path], matches: list[Path], given: Path) -> Iterator[DataFile]:
    """A Delta table's files give way to the table, since its log says which of them still count."""
    table_of = cache(_table_around)
    for path in paths:
        table = table_of(path.absolute().parent)
        is_named = path == given or (given.suffix == path.suffix != "" and not given.is_dir())
        if table is None:
            yield from _identified(path, is_named=is_named)
        elif any(table.is_relative_to(match.absolute()) for match in matches):
            yield DataFile(table, "delta")
        else:
            raise InputError(
                f"{str(given)!r} is inside the Delta table {str(table)!r}, whose files may hold "
                "rows that were deleted. Give the table's folder."
            )


def _table_around(folder: Path) -> Path | None:
    for above in [folder, *folder.parents]:
        if (above / "_delta_log").is_dir():
            return above
        is_iceberg = any(above.glob("metadata/*.metadata.json"))
        if is_iceberg or (above / ".hoodie").is_dir():
            raise InputError(
                f"{str(above)!r} is {'an Iceberg' if is_iceberg else 'a Hudi'} table, whose files "
                "may hold rows that were deleted. Export it, or in Python pass a lazy frame."
            )
    return None


def _identified(path: Path, *, is_named: bool) -> Iterator[DataFile]:
    """A file of no known format is text if the user named it, and else an error."""
    try:
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                members = sorted(name for name in archive.namelist() if not name.endswith("/"))
            members = [name for name in members if _is_data(PurePath(name))]
            if not members:
                raise InputError(f"The archive {path} has no CSV, JSON, Excel or Parquet file.")
            for member in members:
                yield _by_name(path, member, is_named=len(members) == 1)
        elif _is_parquet(path):  # Spark's parts may have no extension, and pandas' end in .gzip
            yield DataFile(path, "parquet")
        else:
            yield _by_name(path, None, is_named=is_named)
    except READ_ERRORS as error:
        raise unreadable(path, error) from None


def _is_parquet(path: Path) -> bool:
    if not path.is_file():  # a pipe can be read only once
        return False
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def _by_name(path: Path, member: str | None, *, is_named: bool) -> DataFile:
    kind, codec = kind_by_name(member or path.name)
    file = DataFile(path, kind or "text", codec, member)
    if kind is None and not is_named:
        raise InputError(
            f"{file} may hold sales, but its name tells no format. Move it away, or choose the "
            "files with a pattern such as '*.csv'. A file that is named on its own is read as CSV."
        )
    return file


def _placed(file: DataFile, top: Path) -> DataFile:
    below = _below(file.path, top) / (file.member or "")
    return replace(file, label=below.as_posix(), folders=_hive_values(below.parent))


@cache
def _hive_values(folders: PurePath) -> dict[str, str | None]:
    """As text: a guessed type would make one store of 007 and 7, and read 01-02-2026 somehow."""
    keys = dict.fromkeys(part.partition("=")[0] for part in folders.parts if "=" in part)
    if not keys:
        return {}
    from pyarrow import dataset

    scheme = dataset.partitioning(pa.schema((key, pa.string()) for key in keys), flavor="hive")
    return {**keys, **dataset.get_partition_keys(scheme.parse(f"{folders.as_posix()}/"))}
