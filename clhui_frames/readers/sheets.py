"""One file as named columns, before ids and amounts are made of its cells."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import ClassVar, TypeAlias

import polars as pl
import polars.selectors as cs

from ..errors import InputError, some
from ..frames.tables import folded
from .cells import stripped
from .dialect import Dialect
from .paths import unreadable

HEADER_ROWS = 100
"""How far down a header is looked for."""


Amounts: TypeAlias = Mapping[int, pl.DataType | None]
"""The places of amounts, each with its type if its first cells are plain numbers."""


class Sheet(ABC):
    name: str
    columns: list[str]
    usual_decimal: str | None = "."
    row_noun: ClassVar[str] = "row"

    @abstractmethod
    def cells(self, places: Sequence[int], rows: int | None = None) -> pl.DataFrame:
        """The columns at these places, under the header. Text is `stripped`."""

    def typed_cells(self, places: Sequence[int], amounts: Amounts) -> pl.DataFrame:
        """Like `cells`, for a format that can gain from knowing which columns are amounts."""
        return self.cells(places)

    @abstractmethod
    def numbers(self, rows: Sequence[int]) -> list[int]:
        """The numbers by which a person finds these rows of `cells`, given in rising order."""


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
        # Only a cell that holds a number can be read as a truth value.
        truths = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="boolean").to_polars()
        self.is_number = truths.slice(self.header_rows).select(pl.all().is_not_null())

    def cells(self, places: Sequence[int], rows: int | None = None) -> pl.DataFrame:
        return self.grid.select(stripped(pl.nth(places))).slice(0, rows)

    def typed_cells(self, places: Sequence[int], amounts: Amounts) -> pl.DataFrame:
        """Numbers get an exponent. An amount then has no mark that a convention could misread,
        and an id past a sheet's 15 digits shows as rounded."""
        columns = []
        for place, text in zip(places, self.cells(places), strict=True):
            if place in amounts:
                decimals = text.str.extract(r"\.(\d+)$").str.len_bytes().cast(pl.String)
                written = text.str.replace(".", "", literal=True) + "E-" + decimals
            else:
                digits = text.str.extract(r"^(\d{16,})$")
                power = (digits.str.len_bytes() - 1).cast(pl.String)
                written = digits.str.head(1) + "." + digits.str.slice(1, 5) + "E+" + power
            columns.append(written.zip_with(self.is_number[:, place] & written.is_not_null(), text))
        return pl.DataFrame(columns)

    def numbers(self, rows: Sequence[int]) -> list[int]:
        return [self.header_rows + row + 1 for row in rows]


class ParquetSheet(Sheet):
    usual_decimal = None

    def __init__(self, path: Path, start: int = 0, length: int | None = None) -> None:
        self.path, self.name, self.start = path, str(path), start
        folders = dict(part.split("=", 1) for part in path.parent.parts if "=" in part)
        scan = pl.scan_parquet(path, glob=False, hive_partitioning=True)
        try:
            schema = scan.collect_schema()
        except (pl.exceptions.PolarsError, OSError) as error:
            raise unreadable(path, error) from None
        # As numbers, the folders store=007 and store=7 would be one, and so would 1.10 and 1.1.
        as_typed = [
            pl.lit(value).alias(key)
            for key, value in folders.items()
            if key in schema
            and schema[key].is_numeric()
            and not re.fullmatch(r"0|-?[1-9]\d*", value)
        ]
        self.columns = schema.names()
        self.scan = scan.with_columns(as_typed).slice(start, length)

    def cells(self, places: Sequence[int], rows: int | None = None) -> pl.DataFrame:
        try:
            chosen = self.scan.select(pl.nth(places)).slice(0, rows)
            return chosen.with_columns(stripped(cs.string()), cs.float().fill_nan(None)).collect()
        except (pl.exceptions.PolarsError, OSError) as error:
            raise unreadable(self.path, error) from None

    def numbers(self, rows: Sequence[int]) -> list[int]:
        return [self.start + row + 1 for row in rows]
