"""The sheets of a workbook."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from ..errors import InputError, some
from ..frames.cells import stripped
from ..options import listed
from .dialect import Dialect
from .files import DataFile, unreadable
from .sheets import Amounts, Expected, Header, Sheet


def open_workbook(file: DataFile, expected: Expected, dialect: Dialect) -> list[Sheet]:
    """The sheets that were named, or else the one that has the columns."""
    import fastexcel

    named = listed(dialect.sheet)
    try:
        book = fastexcel.read_excel(file.source())
        if unknown := [title for title in named if title not in book.sheet_names]:
            raise InputError(f"{file} has no sheet {some(unknown)}, only {some(book.sheet_names)}.")
        sheets = [ExcelSheet(file, book, t, expected, dialect) for t in named or book.sheet_names]
    except fastexcel.FastExcelError as error:
        raise unreadable(file, error) from None
    if len(named) > 1:
        for sheet in sheets:
            sheet.name, sheet.title = f"{file} sheet {sheet.tab!r}", sheet.tab
    else:
        best = min(sheets, key=lambda sheet: sheet.header.rank())
        rivals = [s.tab for s in sheets if s.columns and _is_rival(s.header, best.header, expected)]
        if len(rivals) > 1:
            raise InputError(
                f"{file} has those columns on the sheets {some(rivals, 20)}. Set sheet= to one, "
                "or to each that holds sales."
            )
        sheets = [best]
    for sheet in sheets:
        sheet.header.require_cells(sheet.name)
    return list(sheets)


def _is_rival(header: Header, best: Header, expected: Expected) -> bool:
    return header.cells == best.cells if best.missing or not expected else not header.missing


class ExcelSheet(Sheet):
    def __init__(
        self, file: DataFile, book: Any, tab: str, expected: Expected, dialect: Dialect
    ) -> None:
        self.file, self.name, self.book, self.tab = file, str(file), book, tab
        grid = self._load("string")
        self.header = Header.find(grid.iter_rows(), expected, exists=dialect.header)
        self.columns, self.grid = self.header.cells, grid.slice(self.header.rows)

    def _load(self, dtype: str) -> pl.DataFrame:
        sheet = self.book.load_sheet(self.tab, header_row=None, skip_rows=0, dtypes=dtype)
        grid: pl.DataFrame = sheet.to_polars()
        return grid

    def cells(self, places: Sequence[int], rows: int | None = None) -> pl.DataFrame:
        return self.grid.slice(0, rows).select(stripped(pl.nth(places)))

    def typed_cells(self, places: Sequence[int], amounts: Amounts) -> pl.DataFrame:
        """Numbers get an exponent. An amount then has no mark that a convention could misread,
        and an id past a sheet's 15 digits shows as rounded."""
        # Only a cell that holds a number can be read as a truth value.
        is_number = self._load("boolean").slice(self.header.rows).select(pl.all().is_not_null())
        columns = []
        for place, text in zip(places, self.cells(places), strict=True):
            if place in amounts:
                decimals = text.str.extract(r"\.(\d+)$").str.len_bytes().cast(pl.String)
                written = text.str.replace(".", "", literal=True) + "E-" + decimals
            else:
                digits = text.str.extract(r"^(\d{16,})$")
                power = (digits.str.len_bytes() - 1).cast(pl.String)
                written = digits.str.head(1) + "." + digits.str.slice(1, 5) + "E+" + power
            columns.append(written.zip_with(is_number[:, place] & written.is_not_null(), text))
        return pl.DataFrame(columns)

    def numbers(self, rows: Sequence[int]) -> list[int]:
        return [self.header.rows + row + 1 for row in rows]
