"""Files that are larger than memory, as parts that workers read."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import polars as pl

from ...frames.tables import PartitionedTable
from ...readers.delimited import HEADER_BYTES, TextSheet
from ...readers.dialect import Dialect
from ...readers.paths import Source, format_of, list_files
from ...readers.sheets import ParquetSheet, Sheet
from ...readers.tables import FileTable, open_sheet
from ...readers.text import as_utf8
from .tasks import Lazy, task

PART_ROWS = 4_000_000
PART_BYTES = 64 << 20


class PartitionedFiles(PartitionedTable):
    """Its columns are those of the first part."""

    def __init__(self, source: Source, expected: Sequence[Sequence[str]], dialect: Dialect) -> None:
        # Workers may have another working folder.
        paths = [path.absolute() for path in list_files(source)]
        self.openers = [opener for path in paths for opener in _split(path, expected, dialect)]
        self.first = FileTable([self.openers[0]()], dialect)
        self.name, self.columns = FileTable.name_of(list(map(str, paths))), self.first.columns
        self.required: Sequence[str] = ()

    def is_numeric(self, column: str) -> bool:
        return self.first.is_numeric(column)

    def read(self, ids: Sequence[str], amounts: Sequence[str] = ()) -> pl.DataFrame:
        sheets = [opener() for opener in self.openers]
        return FileTable(sheets, self.first.dialect).read(ids, amounts)

    def preview(self, columns: Sequence[str]) -> pl.DataFrame:
        return self.first.preview(columns)

    def parts(self, columns: Sequence[str]) -> list[Lazy]:
        dialect, required = self.first.dialect, tuple(self.required)
        return [task(_open, opener, dialect, required) for opener in self.openers]


def _open(opener: Callable[[], Sheet], dialect: Dialect, required: Sequence[str]) -> FileTable:
    table = FileTable([opener()], dialect, has_integer_ids=True)
    table.required = required
    return table


def _split(
    path: Path, expected: Sequence[Sequence[str]], dialect: Dialect
) -> Iterator[Callable[[], Sheet]]:
    if format_of(path) == "parquet":
        rows = ParquetSheet(path).scan.select(pl.len()).collect().item()
        for start in range(0, max(rows, 1), PART_ROWS):
            yield partial(ParquetSheet, path, start, PART_ROWS)
    elif header := _header_of_large_text(path, expected, dialect):
        for start in range(len(header), path.stat().st_size, PART_BYTES):
            yield partial(_block, path, header, range(start, start + PART_BYTES), expected, dialect)
    else:
        yield partial(open_sheet, path, expected, dialect)


def _header_of_large_text(path: Path, expected: Sequence[Sequence[str]], dialect: Dialect) -> bytes:
    """The bytes before the first row, if the file is worth cutting at its newline bytes."""
    if (
        format_of(path) != "text"
        or path.suffix.lower() == ".gz"
        or path.stat().st_size <= PART_BYTES
    ):
        return b""
    with path.open("rb") as file:
        head = file.read(HEADER_BYTES).rpartition(b"\n")[0]
        if not head or b"\0" in head:  # bare CR and UTF-16 have no such bytes to cut at
            return b""
        sheet = TextSheet(as_utf8(head, dialect.encoding, str(path)), str(path), expected, dialect)
        file.seek(0)
        return b"".join(islice(file, sheet.header_lines))


def _block(
    path: Path, header: bytes, span: range, expected: Sequence[Sequence[str]], dialect: Dialect
) -> Sheet:
    """The lines that start within these bytes, under the file's header."""
    with path.open("rb") as file:
        file.seek(span.start - 1)
        file.readline()
        start = file.tell()
        body = file.read(span.stop - start - 1) + file.readline() if start < span.stop else b""
    name = (
        str(path) if span.start == len(header) else f"{path} (its header, then from byte {start})"
    )
    return TextSheet(as_utf8(header + body, dialect.encoding, name), name, expected, dialect)
