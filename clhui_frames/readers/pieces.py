"""Files as sheets: whole, or in pieces that Dask's workers read one by one."""

from collections.abc import Sequence
from itertools import chain, islice
from typing import NamedTuple

from ..frames.names import folded
from ..frames.sheets import FILE_COLUMN, Sheet
from .copies import refuse_copies
from .cuts import cut_lines
from .delimited import HEADER_BYTES, Delimited, text_sheet
from .delta_rows import delta_sheet, extent_of
from .dialect import Dialect
from .excel import workbook_sheets
from .files import DataFile
from .headers import Expected
from .json_rows import json_sheet
from .parquet import height_of, parquet_sheet
from .paths import Source, list_files
from .places import each
from .text import Text, as_utf8, open_text

PART_ROWS = 4_000_000
PART_BYTES = 64 << 20


class Piece(NamedTuple):
    file: DataFile
    span: range | None = None
    """Bytes of text, or rows of another format; None for the whole file."""
    header: bytes = b""
    skipped: int = 0
    """The lines between the header and the span."""
    version: int | None = None
    """Of a Delta table, so that all its pieces are of the same."""

    def text(self, encoding: str | None) -> Text:
        if self.span is None:
            return open_text(self.file, encoding)
        with self.file.open() as stream:
            stream.seek(self.span.start)
            return as_utf8(self.header + stream.read(len(self.span)), encoding, str(self.file))

    def sheets(self, expected: Expected, dialect: Dialect) -> list[Sheet]:
        file = self.file
        match file.format:
            case "parquet":
                return [parquet_sheet(file, dialect, self.span)]
            case "delta":
                return [delta_sheet(file, dialect, self.span, self.version)]
            case "json":
                return [json_sheet(file, dialect)]
            case "excel":
                return workbook_sheets(file, _stored(expected, file), dialect)
            case "text":
                text = self.text(dialect.encoding)
                return [text_sheet(file, text, _stored(expected, file), dialect, self.skipped)]


def list_sales_files(source: Source, expected: Expected, dialect: Dialect) -> list[DataFile]:
    return without_copies(list_files(source, dialect.storage_options), expected, dialect)


def without_copies(files: list[DataFile], expected: Expected, dialect: Dialect) -> list[DataFile]:
    """The same files, for rows that must not count twice."""

    def has_rows(file: DataFile) -> bool:
        sheets = Piece(file).sheets(expected, dialect)
        heads = (sheet.cells(list(dict.fromkeys(sheet.columns)), rows=1000) for sheet in sheets)
        return any(column.count() for head in heads for column in head)

    refuse_copies(files, has_rows)
    return files


def sheets_of(files: Sequence[DataFile], expected: Expected, dialect: Dialect) -> list[Sheet]:
    return list(chain(*each(lambda f: Piece(f).sheets(expected, dialect), files, files[0].place)))


def cut_file(file: DataFile, expected: Expected, dialect: Dialect) -> list[Piece]:
    if file.format in ("parquet", "delta") and file.is_plain:
        version, height = extent_of(file) if file.format == "delta" else (None, height_of(file))
        starts = range(0, height, PART_ROWS)
        spans = [range(start, min(start + PART_ROWS, height)) for start in starts]
        return [Piece(file, span, version=version) for span in (spans if spans[1:] else [None])]
    if file.format != "text" or not file.is_plain or (file.place.size or 0) <= PART_BYTES:
        return [Piece(file)]
    with file.open(ahead=PART_BYTES // 8) as stream:
        head = stream.read(HEADER_BYTES) + stream.readline(PART_BYTES)
        if b"\0" in head or head.count(b"\r") > head.count(b"\r\n"):
            return [Piece(file)]  # UTF-16 and bare returns have no newline bytes to cut at
        text = as_utf8(head, dialect.encoding, str(file))
        rows = Delimited.of(text.content, str(file), _stored(expected, file), dialect)
        stream.seek(0)
        header = b"".join(islice(stream, rows.header_lines))
        return [
            Piece(file, span, header, skipped) for span, skipped in cut_lines(stream, PART_BYTES)
        ]


def _stored(expected: Expected, file: DataFile) -> Expected:
    """A header need not have the columns that the file's place supplies."""
    supplied = {FILE_COLUMN, *map(folded, file.folders)}
    return [names for names in expected if supplied.isdisjoint(map(folded, names))]
