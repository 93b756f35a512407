"""One file as named columns, before ids and amounts are made of its cells."""

import csv
import gzip
import io
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import ClassVar

import polars as pl
from bs4.dammit import UnicodeDammit

from ..errors import InputError, some
from ..inputs.tables import folded
from .dialect import Dialect

SEPARATORS = ",;\t|"
HEADER_ROWS = 100
"""How far down a header is looked for."""
HEADER_BYTES = 1 << 18


class Sheet(ABC):
    name: str
    columns: list[str]
    usual_decimal: str | None = "."
    row_noun: ClassVar[str] = "row"

    @abstractmethod
    def cells(self, places: Sequence[int], rows: int | None = None) -> pl.DataFrame:
        """The columns at these places, under the header."""

    @abstractmethod
    def numbers(self, rows: Sequence[int]) -> list[int]:
        """The numbers by which a person finds these rows of `cells`, given in rising order."""


def read_text(path: Path, encoding: str | None) -> bytes:
    """A text file, gzipped or not, as UTF-8."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            return as_utf8(file.read(), encoding, str(path))
    except (OSError, EOFError, zlib.error) as error:
        raise unreadable(path, error) from None


def as_utf8(raw: bytes, encoding: str | None, name: str) -> bytes:
    try:
        if encoding:
            return raw.decode(encoding).encode()
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{name} cannot be read as {encoding}: {error}.") from None
    text = UnicodeDammit(raw or b"\n", user_encodings=["utf-8", "windows-1252"])
    if text.contains_replacement_characters and text.unicode_markup:
        raise InputError(f"{name} is not UTF-8, UTF-16 or Windows-1252 text. Set encoding=.")
    return raw if text.original_encoding == "utf-8" else (text.unicode_markup or "").encode()


def unreadable(path: Path, error: Exception) -> InputError:
    reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
    return InputError(f"Cannot read {path}: {reason}.")


@dataclass(frozen=True)
class Header:
    row: int
    cells: list[str]
    missing: list[str]
    """The first name of each expected column that is not among the cells."""

    @staticmethod
    def find(rows: Iterable[Sequence[str | None]], expected: Sequence[Sequence[str]]) -> "Header":
        """The row that has the most expected columns, each under any of its names."""
        headers = [Header(0, [], [names[0] for names in expected])]
        for number, row in enumerate(islice(rows, HEADER_ROWS)):
            cells = [(cell or "").strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            present = set(map(folded, cells))
            missing = [names[0] for names in expected if present.isdisjoint(map(folded, names))]
            headers.append(Header(number, cells, missing))
            if not missing:
                break
        return min(headers, key=Header.rank)

    def rank(self) -> tuple[int, int]:
        return len(self.missing), -len(self.cells)

    def require(self, file: str) -> None:
        if not self.cells:
            raise InputError(f"{file} is empty.")
        if self.missing:
            raise MissingColumnsError(
                f"{file} has no column {some(self.missing)}. Its columns seem to be "
                f"{some((cell[:40] for cell in self.cells), 40)}."
            )


class MissingColumnsError(InputError):
    """No row of a file has the columns that were asked for."""


class TextSheet(Sheet):
    row_noun = "line"

    def __init__(
        self, data: bytes, name: str, expected: Sequence[Sequence[str]], dialect: Dialect
    ) -> None:
        self.name = name
        self.data = data if b"\n" in data[:HEADER_BYTES] else data.replace(b"\r", b"\n")
        headers = {}
        for self.separator in dialect.separator or SEPARATORS:
            rows = (row for _, row in self._records(self.data[:HEADER_BYTES], strict=False))
            headers[self.separator] = Header.find(rows, expected)
        self.separator, header = min(headers.items(), key=lambda found: found[1].rank())
        header.require(name)
        self.columns, self.header_rows = header.cells, header.row + 1
        # Where commas part the cells, the locale is not one of decimal commas.
        self.usual_decimal = "." if self.separator == "," else None

    @property
    def header_lines(self) -> int:
        """How many lines come before the first row. A cell in quotes may take several."""
        records = self._records(self.data[:HEADER_BYTES], strict=False)
        return next(islice(records, self.header_rows - 1, None))[0]

    def cells(self, places: Sequence[int], rows: int | None = None) -> pl.DataFrame:
        width = len(self.columns)
        wanted = [str(place) for place in places]
        scan = pl.scan_csv(
            self.data,
            has_header=False,
            separator=self.separator,
            skip_lines=self.header_lines,
            schema={str(place): pl.String for place in range(width + 1)},
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            raise_if_empty=False,
            n_rows=rows,
        )
        try:
            frame = scan.select(*wanted, spills=pl.col(str(width)).str.len_bytes() > 0).collect()
            if not frame["spills"].any() and not self._has_loose_quotes():
                return frame.drop("spills")
        except pl.exceptions.PolarsError:
            pass
        # Polars knows only strict CSV. People also type 12" PIZZA, and a space before a quote.
        picked = islice(self._picked(places), rows)
        return pl.DataFrame(picked, dict.fromkeys(wanted, pl.String), orient="row")

    def numbers(self, rows: Sequence[int]) -> list[int]:
        records = self._records(self.data, strict=False)
        ends = [
            end for end, _ in islice(records, self.header_rows - 1, self.header_rows + rows[-1])
        ]
        return [ends[row] + 1 for row in rows]

    def _has_loose_quotes(self) -> bool:
        return b'"' in self.data and f'{self.separator} "'.encode() in self.data

    def _picked(self, places: Sequence[int]) -> Iterator[list[str]]:
        width = len(self.columns)
        for line, row in islice(self._records(self.data, strict=True), self.header_rows, None):
            if any(cell.strip() for cell in row[width:]):
                raise InputError(
                    f"{self.name} line {line} has more cells than the header's {width}: "
                    f"{some(row, 20)}. Put quotes around a cell that holds {self.separator!r}."
                )
            yield [row[place] if place < len(row) else "" for place in places]

    def _records(self, data: bytes, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
        """Each row, after the number of its last line."""
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace", newline="")
        reader = csv.reader(text, delimiter=self.separator, skipinitialspace=True, strict=strict)
        line = 0
        try:
            for row in reader:
                line = reader.line_num
                yield line, row
        except csv.Error as error:
            if strict:
                raise InputError(
                    f"{self.name} line {line + 1} has a quote that is not closed at the end of its "
                    f"cell ({error}). Put the whole cell in quotes, and double those inside it."
                ) from None


class ExcelSheet(Sheet):
    def __init__(self, path: Path, expected: Sequence[Sequence[str]], dialect: Dialect) -> None:
        import fastexcel

        try:
            book = fastexcel.read_excel(path)
            titles = [dialect.sheet] if dialect.sheet else book.sheet_names
            sheets = [
                book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
                for title in titles
            ]
        except fastexcel.FastExcelError as error:
            raise unreadable(path, error) from None
        grids = {sheet.name: sheet.to_polars() for sheet in sheets}
        headers = {title: Header.find(grid.iter_rows(), expected) for title, grid in grids.items()}
        title = min(headers, key=lambda title: headers[title].rank())
        headers[title].require(str(path))
        if len(rivals := [title for title, header in headers.items() if not header.missing]) > 1:
            raise InputError(f"{path} has those columns on the sheets {some(rivals)}. Set sheet=.")
        self.name = str(path)
        self.columns, self.header_rows = headers[title].cells, headers[title].row + 1
        self.grid = grids[title].slice(self.header_rows)

    def cells(self, places: Sequence[int], rows: int | None = None) -> pl.DataFrame:
        return self.grid.select(pl.nth(places)).slice(0, rows)

    def numbers(self, rows: Sequence[int]) -> list[int]:
        return [self.header_rows + row + 1 for row in rows]


class ParquetSheet(Sheet):
    usual_decimal = None

    def __init__(self, path: Path, start: int = 0, length: int | None = None) -> None:
        self.path, self.name, self.start = path, str(path), start
        folders = dict(part.split("=", 1) for part in path.parent.parts if "=" in part)
        padded = [key for key, value in folders.items() if _has_leading_zero(value)]
        scan = pl.scan_parquet(path, glob=False, hive_partitioning=True)
        try:
            self.columns = scan.collect_schema().names()
        except (pl.exceptions.PolarsError, OSError) as error:
            raise unreadable(path, error) from None
        as_typed = (pl.lit(folders[key]).alias(key) for key in padded if key in self.columns)
        self.scan = scan.with_columns(as_typed).slice(start, length)

    def cells(self, places: Sequence[int], rows: int | None = None) -> pl.DataFrame:
        try:
            return self.scan.select(pl.nth(places)).slice(0, rows).collect()
        except (pl.exceptions.PolarsError, OSError) as error:
            raise unreadable(self.path, error) from None

    def numbers(self, rows: Sequence[int]) -> list[int]:
        return [self.start + row + 1 for row in rows]


def _has_leading_zero(value: str) -> bool:
    return value.isdecimal() and value != str(int(value))
