"""One file as named columns, before ids and amounts are made of its cells."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import ClassVar

import polars as pl

from ..errors import InputError, some
from ..inputs.tables import folded
from .cells import stripped
from .dialect import Dialect
from .paths import unreadable

HEADER_ROWS = 100
"""How far down a header is looked for."""


class Sheet(ABC):
    name: str
    columns: list[str]
    usual_decimal: str | None = "."
    row_noun: ClassVar[str] = "row"

    @abstractmethod
    def cells(self, places: Sequence[int], rows: int | None = None) -> pl.DataFrame:
        """The columns at these places, under the header. Text is `stripped`."""

    def typed_cells(self, places: Sequence[int], types: Mapping[int, pl.DataType]) -> pl.DataFrame:
        """Like `cells`, but quicker if these places hold plain numbers of these types."""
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

    def cells(self, places: Sequence[int], rows: int | None = None) -> pl.DataFrame:
        return self.grid.select(stripped(pl.nth(places))).slice(0, rows)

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
            chosen = self.scan.select(pl.nth(places)).slice(0, rows)
            return chosen.with_columns(stripped(pl.col(pl.String))).collect()
        except (pl.exceptions.PolarsError, OSError) as error:
            raise unreadable(self.path, error) from None

    def numbers(self, rows: Sequence[int]) -> list[int]:
        return [self.start + row + 1 for row in rows]


def _has_leading_zero(value: str) -> bool:
    return value.isdecimal() and value != str(int(value))
