"""Files as sheets: whole, or in pieces that Dask's workers read one by one."""

from itertools import chain, islice
from typing import NamedTuple

from ..frames.tables import FILE_COLUMN, folded
from .copies import refuse_copies
from .cuts import cut_lines
from .delimited import HEADER_BYTES, TextSheet
from .dialect import Dialect
from .excel import open_workbook
from .files import DataFile
from .json_rows import JsonSheet
from .parquet import ParquetSheet
from .paths import Source, list_files
from .places import each
from .sheets import Expected, Sheet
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
            case "json":
                return [JsonSheet(file, dialect)]
            case "excel":
                return open_workbook(file, _stored(expected, file), dialect)
            case "text":
                text = self.text(dialect.encoding)
                return [TextSheet(file, text, _stored(expected, file), dialect, self.skipped)]


def list_sales_files(source: Source, expected: Expected, dialect: Dialect) -> list[DataFile]:
    return without_copies(list_files(source, dialect.storage_options), expected, dialect)


def without_copies(files: list[DataFile], expected: Expected, dialect: Dialect) -> list[DataFile]:
    """The same files, for rows that must not count twice."""

    def has_rows(file: DataFile) -> bool:
        sheets = Piece(file).sheets(expected, dialect)
        heads = (sheet.cells(range(len(sheet.columns)), 1000) for sheet in sheets if sheet.columns)
        return any(column.count() for head in heads for column in head)

    refuse_copies(files, has_rows)
    return files


def open_sheets(source: Source, expected: Expected, dialect: Dialect) -> list[Sheet]:
    return sheets_of(list_sales_files(source, expected, dialect), expected, dialect)


def sheets_of(files: list[DataFile], expected: Expected, dialect: Dialect) -> list[Sheet]:
    return list(chain(*each(lambda f: Piece(f).sheets(expected, dialect), files, files[0].place)))


def cut_file(file: DataFile, expected: Expected, dialect: Dialect) -> list[Piece]:
    if file.format == "parquet" and file.is_plain:
        rows = range(ParquetSheet(file).height)
        return [Piece(file, rows[at : at + PART_ROWS]) for at in rows[::PART_ROWS]] or [Piece(file)]
    if file.format != "text" or not file.is_plain or (file.place.size or 0) <= PART_BYTES:
        return [Piece(file)]
    with file.open(ahead=PART_BYTES // 8) as stream:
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
