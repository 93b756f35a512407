"""Files as sheets: whole, or in pieces that Dask's workers read one by one."""

from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from ..frames.tables import FILE_COLUMN, folded
from .copies import refuse_copies
from .cuts import cut_lines
from .delimited import HEADER_BYTES, TextSheet
from .dialect import Dialect
from .excel import open_workbook
from .files import DataFile
from .paths import Source, list_files
from .sheets import Expected, Sheet
from .text import Text, as_utf8, open_text
from .typed import DeltaSheet, JsonSheet, ParquetSheet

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
                return [ParquetSheet(file, self.span)]
            case "delta":
                return [DeltaSheet(file, self.span, self.version)]
            case "json":
                return [JsonSheet(file, dialect)]
            case "excel":
                return open_workbook(file, _stored(expected, file), dialect)
            case "text":
                text = self.text(dialect.encoding)
                return [TextSheet(file, text, _stored(expected, file), dialect, self.skipped)]


def list_sales_files(source: Source, expected: Expected, dialect: Dialect) -> list[DataFile]:
    """Like `list_files`, for rows that must not count twice."""

    def has_rows(file: DataFile) -> bool:
        sheets = Piece(file).sheets(expected, dialect)
        heads = (sheet.cells(range(len(sheet.columns)), 1000) for sheet in sheets if sheet.columns)
        return any(column.count() for head in heads for column in head)

    files = list_files(source)
    refuse_copies(files, has_rows)
    return files


def open_sheets(source: Source, expected: Expected, dialect: Dialect) -> list[Sheet]:
    files = list_sales_files(source, expected, dialect)
    return [sheet for file in files for sheet in Piece(file).sheets(expected, dialect)]


def cut_file(file: DataFile, expected: Expected, dialect: Dialect) -> list[Piece]:
    # Workers may have another working folder.
    file = replace(file, path=file.path.absolute(), typed=file.path)
    if file.format == "delta" or (file.format == "parquet" and file.is_plain):
        sheet = DeltaSheet(file) if file.format == "delta" else ParquetSheet(file)
        version = getattr(sheet, "version", None)
        spans = [sheet.span[start : start + PART_ROWS] for start in sheet.span[::PART_ROWS]]
        pieces = [Piece(file, span, version=version) for span in spans if sheet.can_be_cut]
        return pieces or [Piece(file)]
    if file.format != "text" or not file.is_plain or file.path.stat().st_size <= PART_BYTES:
        return [Piece(file)]
    with file.path.open("rb") as stream:
        head = stream.read(HEADER_BYTES) + stream.readline(PART_BYTES)
        if b"\0" in head or head.count(b"\r") > head.count(b"\r\n"):
            return [Piece(file)]  # UTF-16 and bare returns have no newline bytes to cut at
        text = as_utf8(head, dialect.encoding, str(file))
        lines = TextSheet(file, text, _stored(expected, file), dialect).header_lines
        stream.seek(0)
        header = b"".join(islice(stream, lines))
        return [
            Piece(file, span, header, skipped) for span, skipped in cut_lines(stream, PART_BYTES)
        ]


def _stored(expected: Expected, file: DataFile) -> Expected:
    """A header need not have the columns that the file's place supplies."""
    supplied = {FILE_COLUMN, *map(folded, file.folders)}
    return [names for names in expected if supplied.isdisjoint(map(folded, names))]
