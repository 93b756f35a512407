"""Which files a path, folder or glob stands for."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, TypeAlias

from ..core.threads import refuse_fork
from ..errors import InputError, some

PathLike: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = PathLike | Iterable[PathLike]
Format: TypeAlias = Literal["text", "excel", "parquet"]

FORMATS: dict[str, Format] = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".gz"], "text"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
}


def format_of(path: Path) -> Format:
    return FORMATS.get(path.suffix.lower(), "text")


def list_files(source: Source) -> list[Path]:
    """Each file once, however often it is named."""
    refuse_fork()
    names = [source] if isinstance(source, str | os.PathLike) else list(source)
    if "" in names:
        raise InputError("A file's name is empty.")
    files = {file.resolve(): file for name in names for file in _matching(Path(name).expanduser())}
    if not files:
        raise InputError("No file was given.")
    for path, file in files.items():
        if path.suffix == ".gz" and path.with_suffix("") in files:
            raise InputError(f"{file} is there unzipped as well, so its sales would count twice.")
    return list(files.values())


def _matching(path: Path) -> list[Path]:
    if path.is_dir():
        return _inside(path)
    if path.exists():
        return [path]
    matches = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not matches:
        raise InputError(f"There is no file {str(path)!r}.")
    return [file for match in matches if _is_data(match.name) for file in _matching(match)]


def _inside(folder: Path) -> list[Path]:
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in FORMATS
        and path.is_file()
        and all(map(_is_data, path.relative_to(folder).parts))
    ]
    if not files:
        raise InputError(f"The folder {str(folder)!r} has no CSV, xlsx or Parquet file.")
    one_of_each = {format_of(file): file.name for file in files}
    if len(one_of_each) > 1:
        raise InputError(
            f"The folder {str(folder)!r} mixes formats, which may be copies of the same sales: "
            f"{some(one_of_each.values())}. Choose with a pattern such as '{folder}/*.csv'."
        )
    return files


def _is_data(name: str) -> bool:
    """Hidden files, Spark's markers and Excel's lock files are not."""
    is_marker = name.startswith("_") and Path(name).suffix.lower() not in FORMATS
    return not (is_marker or name.startswith((".", "~$")))


def unreadable(path: Path, error: Exception) -> InputError:
    reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
    return InputError(f"Cannot read {path}: {reason}.")
