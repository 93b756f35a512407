"""The sheets of a workbook."""

from typing import Any, NamedTuple

import polars as pl

from ..errors import InputError, some
from ..frames.cells import stripped
from ..frames.sheets import Sheet, Wanted
from ..options import listed
from .dialect import Dialect
from .files import DataFile, unreadable
from .headers import Expected, Header
from .traits import traits_of


class _Tab(NamedTuple):
    title: str
    header: Header
    grid: pl.DataFrame


def workbook_sheets(file: DataFile, expected: Expected, dialect: Dialect) -> list[Sheet]:
    """The sheets that were named, or else the one that has the columns."""
    import fastexcel

    named, tabs = listed(dialect.sheet), []
    try:
        book = fastexcel.read_excel(file.source())
        if unknown := [title for title in named if title not in book.sheet_names]:
            raise InputError(f"{file} has no sheet {some(unknown)}, only {some(book.sheet_names)}.")
        for title in named or book.sheet_names:
            grid = _load(book, title, "string")
            header = Header.find(grid.iter_rows(), expected, exists=dialect.header)
            tabs.append(_Tab(title, header, grid.slice(header.rows)))
    except fastexcel.FastExcelError as error:
        raise unreadable(file, error) from None
    if len(named) > 1:
        return [_sheet(file, book, tab, dialect, tab.title) for tab in tabs]
    best = min(tabs, key=lambda tab: tab.header.rank())
    rivals = [
        t.title for t in tabs if t.header.cells and _is_rival(t.header, best.header, expected)
    ]
    if len(rivals) > 1:
        raise InputError(
            f"{file} has those columns on the sheets {some(rivals, 20)}. Set sheet= to one, "
            "or to each that holds sales."
        )
    return [_sheet(file, book, best, dialect, "")]


def _is_rival(header: Header, best: Header, expected: Expected) -> bool:
    return header.cells == best.cells if best.missing or not expected else not header.missing


def _load(book: Any, title: str, dtype: str) -> pl.DataFrame:
    grid: pl.DataFrame = book.load_sheet(
        title, header_row=None, skip_rows=0, dtypes=dtype
    ).to_polars()
    return grid


def _sheet(file: DataFile, book: Any, tab: _Tab, dialect: Dialect, title: str) -> Sheet:
    """`title` is empty unless several sheets are read."""
    name = f"{file} sheet {title!r}" if title else str(file)
    tab.header.require_cells(name)

    def scan(wanted: Wanted) -> pl.LazyFrame:
        cells = tab.grid.slice(0, wanted.rows).select(stripped(pl.nth(wanted.places)))
        if wanted.rows is not None:
            return cells.lazy()
        # Only a cell that holds a number can be read as a truth value.
        flags = _load(book, tab.title, "boolean").slice(tab.header.rows)
        columns = []
        for place, text in zip(wanted.places, cells, strict=True):
            written = _exact(text) if place in wanted.amounts else _as_rounded(text)
            is_number = flags[:, place].is_not_null() & written.is_not_null()
            columns.append(written.zip_with(is_number, text))
        return pl.LazyFrame(columns)

    traits = traits_of(file, dialect, ".", tab.header.rows, title)
    traits = traits._replace(has_types=False, marks_numbers=True)
    return Sheet(name, tab.header.cells, scan, file=traits)


def _exact(numbers: pl.Series) -> pl.Series:
    """With an exponent, and so with no mark that a convention could misread."""
    decimals = numbers.str.extract(r"\.(\d+)$").str.len_bytes().cast(pl.String)
    return numbers.str.replace(".", "", literal=True) + "E-" + decimals


def _as_rounded(numbers: pl.Series) -> pl.Series:
    """Those past a sheet's 15 digits, as the sheet shows them."""
    digits = numbers.str.extract(r"^(\d{16,})$")
    power = (digits.str.len_bytes() - 1).cast(pl.String)
    return digits.str.head(1) + "." + digits.str.slice(1, 5) + "E+" + power
