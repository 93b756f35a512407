"""Results as CSV that opens correctly in Excel. docs/files.md describes the format."""

import io
import re
from collections.abc import Callable
from typing import IO

import polars as pl

from ..errors import InputError, some
from ..readers.files import DataFile
from ..readers.text import read_text
from ..results import flat
from ..results.columns import Column, own_columns
from ..results.result import Result

_FORMULA = r"^('*(?:\s*[=+\-@]|[\t\r]))"
_GUARDED = r"^'('*(?:\s*[=+\-@]|[\t\r]))"
_NEGATIVE_NUMBER = r"^-\d+([.,]\d+)?$"
_HEADER_CELL = re.compile(r'("(?:[^"]|"")*"|[^,;\r\n]*)([,;]?)')
_LINE = re.compile(r'(?:"[^"]*"|[^"\n]+)*+\n')
_MAY_BE_TYPED = r"^([-+]?\d[\d.,:e +-]*|true|false|NaN|-?inf)$"
_DATETIME = "%Y-%m-%d %H:%M:%S%.f"
_GUESSES = [pl.Int64(), pl.UInt64(), pl.Float64(), pl.Date(), pl.Datetime("us"), pl.Boolean()]


def write_csv(result: Result, file: IO[bytes], *, decimal_comma: bool, bom: bool) -> None:
    def looks_typed(text: pl.Series) -> bool:
        return _guessed(text, decimal_comma) != pl.String

    header = _header(result, decimal_comma, looks_typed)
    file.write(("\N{ZERO WIDTH NO-BREAK SPACE}" * bom + header).encode())
    _write_rows(result.rows, file, decimal_comma)


def csv_lines(result: Result, *, decimal_comma: bool) -> tuple[str, list[str]]:
    """The header and each row as text. Any choice of the rows reads back right under it."""
    rows = io.BytesIO()
    _write_rows(result.rows, rows, decimal_comma)
    header = _header(result, decimal_comma, lambda text: text.str.contains(_MAY_BE_TYPED).any())
    return header, _LINE.findall(rows.getvalue().decode())


def _header(result: Result, decimal_comma: bool, looks_typed: Callable[[pl.Series], bool]) -> str:
    """CSV has no types. Quotes around a column's name, which no reader minds, say that its values
    are text even where they look like numbers.
    """
    names, frame, own = [], result.rows, result.own_columns
    for name, column in zip(
        _guarded(pl.Series(frame.columns)), map(flat.plain, frame), strict=True
    ):
        values = column.explode() if column.dtype == pl.List else column
        is_open = column.name not in own or own[column.name].holds == "id"
        is_quoted = re.search(r'[,;"\r\n]', name) or (
            is_open and values.dtype == pl.String and looks_typed(values)
        )
        names.append('"' + name.replace('"', '""') + '"' if is_quoted else name)
    return (";" if decimal_comma else ",").join(names) + "\n"


def _write_rows(frame: pl.DataFrame, file: IO[bytes], decimal_comma: bool) -> None:
    columns = []
    for column in map(flat.plain, frame):
        if column.dtype == pl.List:
            column = flat.joined(column, decimal_comma=decimal_comma)
        is_text = column.dtype in (pl.String, pl.Categorical, pl.Enum)
        columns.append(_guarded(column.cast(pl.String)) if is_text else column)
    pl.DataFrame(columns).write_csv(
        file,
        include_header=False,
        separator=";" if decimal_comma else ",",
        decimal_comma=decimal_comma,
        datetime_format=_DATETIME,
    )


def read_csv(path: DataFile) -> pl.DataFrame:
    data = read_text(path)
    is_quoted, separator = [], ","
    for cell in _HEADER_CELL.finditer(data[: 1 << 16].decode("utf-8-sig", "ignore")):
        is_quoted.append(cell[1].startswith('"'))
        if not cell[2]:
            break
        separator = cell[2]
    frame = pl.read_csv(data, separator=separator, infer_schema=False)
    frame = frame.filter(~pl.all_horizontal(pl.all().is_null()))
    frame.columns = _unguarded(pl.Series(frame.columns)).to_list()
    own = own_columns(frame.columns)
    if len(is_quoted) != frame.width or len(set(frame.columns)) < 2:
        raise InputError(f"{path} is not a result as write_results writes it. Try read_table.")

    columns, decimal_comma = [], separator == ";"
    for text, is_text in zip(map(_unguarded, frame), is_quoted, strict=True):
        declared = own.get(text.name)
        is_list = bool(declared and declared.each)
        cells = flat.split(text) if is_list else text
        values = cells.explode(keep_nulls=False) if is_list else cells
        if declared and declared.is_number:
            dtype = _number_type(values, declared, decimal_comma, path)
        elif is_text or (declared and declared.holds == "text"):
            dtype = pl.String()
        else:
            dtype = _guessed(values, decimal_comma)
        typed = _parsed(pl.element() if is_list else pl.first(), dtype, decimal_comma)
        columns.append(cells.list.eval(typed) if is_list else _apply(typed, cells))
    return pl.DataFrame(columns)


def _guarded(text: pl.Series) -> pl.Series:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    is_number = text.str.contains(_NEGATIVE_NUMBER).fill_null(False)
    return text.zip_with(is_number, text.str.replace(_FORMULA, "'${1}"))


def _unguarded(text: pl.Series) -> pl.Series:
    return text.str.replace(_GUARDED, "${1}")


def _number_type(
    text: pl.Series, declared: Column, decimal_comma: bool, path: DataFile
) -> pl.DataType:
    is_unread = _apply(_parsed(pl.first(), pl.Float64(), decimal_comma), text).is_null()
    if len(unread := text.filter(is_unread).drop_nulls()):
        raise InputError(f"{path} column {text.name!r} has {some(unread)} in place of numbers.")
    is_whole = text.count() > 0 and text.cast(pl.Int64, strict=False).count() == text.count()
    return pl.Int64() if declared.holds == "amount" and is_whole else declared.dtype


def _guessed(text: pl.Series, decimal_comma: bool) -> pl.DataType:
    """The first type whose values are written exactly as all of this text is."""

    def fits(dtype: pl.DataType, part: pl.Series) -> bool:
        values = _apply(_parsed(pl.first(), dtype, decimal_comma), part)
        written = values.dt.to_string(_DATETIME) if dtype == pl.Datetime else values.cast(pl.String)
        return (written.str.replace(r"^(-?\d+)\.", "${1},") if decimal_comma else written).equals(
            part
        )

    if not text.count():
        return pl.String()
    return next((t for t in _GUESSES if fits(t, text.head(100)) and fits(t, text)), pl.String())


def _parsed(text: pl.Expr, dtype: pl.DataType, decimal_comma: bool) -> pl.Expr:
    """The values of that type, with null for other text."""
    if dtype.is_float() and decimal_comma:
        text = text.str.replace(",", ".")
    if dtype == pl.Datetime:
        return text.str.to_datetime(_DATETIME, time_unit="us", strict=False)
    if dtype == pl.Date:
        return text.str.to_date("%F", strict=False)
    if dtype == pl.Boolean:
        return text.replace_strict({"true": True, "false": False}, default=None)
    return text.cast(dtype, strict=False)


def _apply(expression: pl.Expr, column: pl.Series) -> pl.Series:
    return column.to_frame().select(expression).to_series().alias(column.name)
