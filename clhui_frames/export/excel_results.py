"""Results as a workbook. docs/files.md describes the format."""

from math import inf
from typing import IO, Any

import fastexcel
import polars as pl
import xlsxwriter

from ..errors import InputError
from ..readers.cells import EXCEL_ROWS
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
_FORMATS = {
    "text": "@",
    "integer": "0",
    "float": "#,##0.00#",
    "date": "yyyy-mm-dd",
    "datetime": "yyyy-mm-dd hh:mm:ss",
}


class _FullFloat(float):
    """XlsxWriter formats a number with 16 digits, and some floats need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self))


def write_excel(result: Result, file: IO[bytes], read: Facts) -> None:
    frame = result.rows
    if frame.height >= EXCEL_ROWS:
        raise InputError(
            f"A sheet holds {EXCEL_ROWS - 1:,} rows and this result has {frame.height:,}. "
            "Write .parquet or .csv, or ask for fewer with top_k=."
        )
    cells = pl.DataFrame([_as_cells(flat.plain(column)) for column in frame])
    shares = [name for name, c in result.own_columns.items() if c.holds == "share"]
    with xlsxwriter.Workbook(file, {"remove_timezone": True, "in_memory": True}) as book:
        sheet, notes, types = map(book.add_worksheet, ["results", "about", TYPES_SHEET])
        bold = book.add_format({"bold": True})
        for place, column in enumerate(cells):
            kind = _type_name(column.dtype)
            shown = "0.00%" if column.name in shares else _FORMATS.get(kind, "General")
            style = book.add_format({"num_format": shown})
            _write_cell(sheet, 0, place, column.name, bold)
            for row, value in enumerate(column, 1):
                _write_cell(sheet, row, place, value, style)
            sheet.set_column(place, place, _width(column))
            _write_cell(types, place, 0, column.name, None)
            types.write_string(place, 1, _type_name(frame.dtypes[place]))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, frame.height, frame.width - 1)
        types.hide()
        _write_about(notes, result, read, bold)


def read_excel(path: DataFile) -> pl.DataFrame:
    try:
        book = fastexcel.read_excel(path.source())
        if TYPES_SHEET not in book.sheet_names:
            raise InputError(f"{path} was not written by write_results. Read it with read_table.")
        types = dict(
            book.load_sheet(TYPES_SHEET, header_row=None, dtypes="string").to_polars().rows()
        )
        texts = book.load_sheet(0, dtypes="string").to_polars()
        floats = book.load_sheet(0, dtypes="float").to_polars()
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
            parsed = text.cast(dtype, strict=kind != "float")
            columns.append(floats[text.name].fill_null(parsed) if kind == "float" else parsed)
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
            _write_cell(sheet, row, 0, heading, bold)
            for line, (name, fact) in enumerate(facts.items(), row + 1):
                for place, text in enumerate([name, *filter(None, fact)]):
                    _write_cell(sheet, line, place, text, None)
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


def _as_cells(column: pl.Series) -> pl.Series:
    if column.dtype == pl.List:
        column = flat.joined(column)
    is_long = (
        column.dtype.is_integer() and (column.cast(pl.Float64).abs() >= 10**EXACT_DIGITS).any()
    )
    if is_long or _type_name(column.dtype) == "text":
        column = column.cast(pl.String)
        if (column.str.len_chars() > MAX_CELL).any():
            raise InputError(
                f"A cell holds {MAX_CELL:,} characters, too few for the column {column.name!r}. "
                "Write .parquet or .csv, or one row for each member."
            )
    return column


def _write_cell(sheet: Any, row: int, place: int, value: object, style: Any) -> None:
    if isinstance(value, str) and value.startswith("<r>"):
        # XlsxWriter would take this for its own markup, and write it unescaped.
        sheet.write_rich_string(row, place, value[0], value[1], value[2:], *filter(None, [style]))
    elif isinstance(value, str) or value in (inf, -inf):  # a sheet has no such number
        sheet.write_string(row, place, str(value), style)
    elif value is not None and value == value:  # NaN is an empty cell too
        sheet.write(row, place, _FullFloat(value) if isinstance(value, float) else value, style)


def _width(column: pl.Series) -> int:
    shown = column.round(3) if column.dtype.is_float() else column
    longest = shown.cast(pl.String).str.len_chars().top_k(1).sum()
    return min(MAX_WIDTH, max(len(column.name), int(longest)) + 4)
