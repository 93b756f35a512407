"""Results as a workbook. docs/files.md describes the format."""

import io
import re
from datetime import datetime
from itertools import pairwise
from math import isfinite
from typing import IO, Any

import fastexcel
import polars as pl
import xlsxwriter

from ..errors import InputError
from ..frames.cells import EXCEL_ROWS
from ..frames.keys import as_float64
from ..readers.files import DataFile, unreadable
from ..results import flat
from ..results.about import CAVEAT, Fact, Facts
from ..results.columns import EXPLANATION
from ..results.result import Result
from ..version import __version__

MAX_CELL = 32_767
MAX_WIDTH = 80
EXACT_DIGITS = 15
TYPES_SHEET = "types"
"""A hidden sheet with each column's name and type, which cells alone would not give back."""

_TYPES: dict[str, pl.DataType] = {
    "text": pl.String(),
    "integer": pl.Int64(),
    "unsigned": pl.UInt64(),
    "float": pl.Float64(),
    "boolean": pl.Boolean(),
    "date": pl.Date(),
    "datetime": pl.Datetime("us"),
}
# XlsxWriter would not escape the first, and not every reader undoes its escape of the second.
_MARKUP = re.compile(r"^<(?=r>)|_(?=x[0-9a-fA-F]{4})")
_DAY_ZERO = datetime(1899, 12, 31)
_FORMATS = {
    "text": "@",
    "integer": "0",
    "float": "#,##0.00#",
    "date": "yyyy-mm-dd",
    "datetime": "yyyy-mm-dd hh:mm:ss",
}


class _InFull(float):
    """XlsxWriter would print 16 digits, and a float may need 17 to come back as it was."""

    def __format__(self, _: str) -> str:
        return repr(self)


def write_excel(result: Result, file: IO[bytes], read: Facts) -> None:
    frame = result.rows
    if frame.height >= EXCEL_ROWS:
        raise InputError(
            f"A sheet holds {EXCEL_ROWS - 1:,} rows and this result has {frame.height:,}. "
            "Write .parquet or .csv, or ask for fewer with top_k=."
        )
    shares = [name for name, c in result.own_columns.items() if c.holds == "share"]
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet, notes, types = map(book.add_worksheet, ["results", "about", TYPES_SHEET])
        bold = book.add_format({"bold": True})
        for place, column in enumerate(map(_as_cells, frame)):
            kind = _type_name(column.dtype)
            shown = "0.00%" if column.name in shares else _FORMATS.get(kind, "General")
            _write_text(sheet, 0, place, column.name, bold)
            _write_cells(sheet, place, column, book.add_format({"num_format": shown}))
            sheet.set_column(place, place, _width(column))
            _write_text(types, place, 0, column.name, None)
            types.write_string(place, 1, _type_name(frame.dtypes[place]))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, frame.height, frame.width - 1)
        types.hide()
        _write_about(notes, result, read, bold)
    file.write(content.getbuffer())  # XlsxWriter would report a full disk in an error of its own


def read_excel(path: DataFile) -> pl.DataFrame:
    try:
        book = fastexcel.read_excel(path.source())
        if TYPES_SHEET not in book.sheet_names:
            raise InputError(f"{path} was not written by write_results. Read it with read_table.")
        types = dict(
            book.load_sheet(TYPES_SHEET, header_row=None, dtypes="string").to_polars().rows()
        )
        as_read: Any = {
            at: "float" if t == "float" else "string" for at, t in enumerate(types.values())
        }
        texts = book.load_sheet(0, dtypes=as_read).to_polars()
    except fastexcel.FastExcelError as error:
        raise unreadable(path, error) from None

    columns = []
    for text in texts:
        kind = types.get(text.name, "text")
        dtype = _TYPES[kind.removeprefix("list of ")]
        if kind.startswith("list of "):
            columns.append(flat.split(text).cast(pl.List(dtype)))
        elif dtype.is_temporal():
            columns.append(text.str.to_datetime("%Y-%m-%d %H:%M:%S%.f").cast(dtype))
        elif kind == "boolean":
            columns.append(text == "true")
        else:
            columns.append(text.cast(dtype))
    return pl.DataFrame(columns)


def _write_about(sheet: Any, result: Result, read: Facts, bold: Any) -> None:
    frame, own = result.rows, result.own_columns
    made = {"rows": Fact(f"{frame.height:,}"), "made by": Fact(f"clhui-frames {__version__}")}
    sections = {
        "What was read": read,
        "What was asked": result.settings,
        "The result": made
        | ({"mind": Fact(CAVEAT)} if len(own) > 1 and own != EXPLANATION else {}),
        "Its columns": {name: Fact(column.meaning) for name, column in own.items()},
    }
    row = 0
    for heading, facts in sections.items():
        if facts:
            _write_text(sheet, row, 0, heading, bold)
            for line, (name, fact) in enumerate(facts.items(), row + 1):
                for place, text in enumerate([name, *filter(None, fact)]):
                    _write_text(sheet, line, place, text, None)
            row += len(facts) + 2
    sheet.set_column(0, 0, 22)
    sheet.set_column(1, 1, 36)


def _type_name(dtype: Any) -> str:
    if dtype == pl.List:
        return f"list of {_type_name(dtype.inner)}"
    if dtype.is_numeric() and dtype != pl.UInt64:
        return "integer" if dtype.is_integer() else "float"
    return next(
        (name for name, known in _TYPES.items() if dtype.base_type() is type(known)), "text"
    )


def _has_long_numbers(column: pl.Series) -> bool:
    ends: Any = column.min() or 0, column.max() or 0
    return bool(max(map(abs, ends)) >= 10**EXACT_DIGITS)


def _as_cells(column: pl.Series) -> pl.Series:
    is_text = column.dtype.is_integer() and _has_long_numbers(column)
    column = flat.plain(column)
    if column.dtype == pl.List:
        column = flat.joined(column)
    if is_text or _type_name(column.dtype) == "text":
        column = column.cast(pl.String)
        if (column.str.len_chars() > MAX_CELL).any():
            raise InputError(
                f"A cell holds {MAX_CELL:,} characters, too few for the column {column.name!r}. "
                "Write .parquet or .csv, or one row for each member."
            )
    return column


def _write_cells(sheet: Any, place: int, column: pl.Series, style: Any) -> None:
    """Null and NaN are no cell, and a sheet has no number for infinity."""
    if column.dtype.is_float():
        column = as_float64(column).fill_nan(None)
    elif column.dtype.is_temporal():  # XlsxWriter would take 1 January 1900 for a time of day
        clock = column.cast(pl.Datetime) if column.dtype == pl.Date else column
        days = (clock.dt.replace_time_zone(None) - _DAY_ZERO).dt.total_microseconds() / 864e8
        column = days + (days >= 60)  # spreadsheets count a 29 February 1900
    for row, value in enumerate(column, 1):
        if isinstance(value, str):
            _write_text(sheet, row, place, value, style)
        elif isinstance(value, float) and isfinite(value):
            sheet.write_number(row, place, _InFull(value), style)
        elif isinstance(value, float):
            _write_text(sheet, row, place, str(value), style)
        elif value is not None:
            sheet.write(row, place, value, style)


def _write_text(sheet: Any, row: int, place: int, text: str, style: Any) -> None:
    """Text that looks like markup is cut into runs, where nothing can take it for that."""
    cuts = [found.end() for found in _MARKUP.finditer(text)]
    if not cuts:
        sheet.write_string(row, place, text, style)
        return
    ends = sorted({0, 1, 2, *cuts, len(text)})  # XlsxWriter wants at least three runs
    runs = [text[start:stop] for start, stop in pairwise(ends)]
    sheet.write_rich_string(row, place, *runs, *filter(None, [style]))


def _width(column: pl.Series) -> int:
    shown = column.round(3) if column.dtype.is_float() else column
    longest = shown.cast(pl.String).str.len_chars().top_k(1).sum()
    return min(MAX_WIDTH, max(len(column.name), int(longest)) + 4)
