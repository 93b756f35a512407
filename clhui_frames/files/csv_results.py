"""Results as CSV that opens correctly in Excel. docs/files.md describes the format."""

import re
from pathlib import Path
from typing import IO

import polars as pl

from ..results.kinds import LIST_COLUMNS
from . import flat
from .text import read_text

_FORMULA = r"^('*(?:\s*[=+\-@]|[\t\r]))"
_GUARDED = r"^'('*(?:\s*[=+\-@]|[\t\r]))"
_NEGATIVE_NUMBER = r"^-\d+([.,]\d+)?$"
_HEADER_CELL = re.compile(r'("(?:[^"]|"")*"|[^,;\r\n]*)([,;]?)')
_FLOAT_COLUMNS = {
    *("utility", "member_utility", "support", "share"),
    *("lift", "adjusted_lift", "interest", "confidence"),
}
_COUNT_COLUMNS = {"levels", "level", "length", "baskets", "itemset_id"}
_GUESSES = [pl.Int64(), pl.UInt64(), pl.Float64(), pl.Date(), pl.Datetime("us"), pl.Boolean()]


def write_csv(frame: pl.DataFrame, file: IO[bytes], *, decimal_comma: bool, bom: bool) -> None:
    separator = ";" if decimal_comma else ","
    header, columns = [], []
    for name, column in zip(_guarded(pl.Series(frame.columns)), frame, strict=True):
        values = column.explode() if column.dtype == pl.List else column
        # CSV has no types. Quotes around a column's name, which no reader minds, say that its
        # values are text even where they look like numbers.
        looks_typed = values.dtype == pl.String and _typed(values, decimal_comma).dtype != pl.String
        is_quoted = looks_typed or re.search(r'[,;"\r\n]', name)
        header.append('"' + name.replace('"', '""') + '"' if is_quoted else name)
        if column.dtype == pl.List:
            column = flat.joined(column, decimal_comma=decimal_comma)
        is_text = column.dtype in (pl.String, pl.Categorical, pl.Enum)
        columns.append(_guarded(column.cast(pl.String)) if is_text else column)
    file.write(("\N{ZERO WIDTH NO-BREAK SPACE}" * bom + separator.join(header) + "\n").encode())
    pl.DataFrame(columns).write_csv(
        file,
        include_header=False,
        separator=separator,
        decimal_comma=decimal_comma,
        datetime_format="%Y-%m-%d %H:%M:%S%.f",
    )


def read_csv(path: Path) -> pl.DataFrame:
    data = read_text(path)
    head = data[: 1 << 16].decode("utf-8-sig", "ignore")
    is_quoted, separator = [], ","
    for cell in _HEADER_CELL.finditer(head):
        is_quoted.append(cell[1].startswith('"'))
        if not cell[2]:
            break
        separator = cell[2]
    frame = pl.read_csv(data, separator=separator, infer_schema=False)
    frame.columns = _unguarded(pl.Series(frame.columns)).to_list()
    is_exploded = "member" in frame.columns

    columns = []
    for text, is_text in zip(map(_unguarded, frame), is_quoted, strict=True):
        if text.name in LIST_COLUMNS and not is_exploded:
            lists = flat.split(text)
            values = lists.drop_nulls().explode()
            dtype = pl.String() if is_text else _typed(values, separator == ";").dtype
            columns.append(lists.list.eval(_parsed(pl.element(), dtype, separator == ";")))
        else:
            columns.append(text if is_text else _typed(text, separator == ";"))
    return pl.DataFrame(columns)


def _guarded(text: pl.Series) -> pl.Series:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula."""
    is_number = text.str.contains(_NEGATIVE_NUMBER).fill_null(False)
    return text.zip_with(is_number, text.str.replace(_FORMULA, "'${1}"))


def _unguarded(text: pl.Series) -> pl.Series:
    return text.str.replace(_GUARDED, "${1}")


def _typed(text: pl.Series, decimal_comma: bool) -> pl.Series:
    """Give text the first type that holds all of it."""
    is_float = text.name in _FLOAT_COLUMNS
    if text.name in ("label", "labels"):
        return text
    if text.null_count() == len(text):
        is_count = text.name in _COUNT_COLUMNS
        return text.cast(pl.Float64 if is_float else pl.Int64 if is_count else pl.String)
    for dtype in _GUESSES:
        # A fraction is an amount only in our own columns: as an id, 1.50 is not 1.5.
        if dtype.is_float() and not is_float:
            continue
        for part in (text.head(100), text):
            values = part.to_frame().select(_parsed(pl.first(), dtype, decimal_comma)).to_series()
            if values.null_count() > part.null_count():
                break
        else:
            return values.alias(text.name)
    return text


def _parsed(text: pl.Expr, dtype: pl.DataType, decimal_comma: bool) -> pl.Expr:
    """The values of that type, with null for text that is written otherwise."""
    if dtype.is_float():
        return (text.str.replace(",", ".") if decimal_comma else text).cast(dtype, strict=False)
    if dtype == pl.Datetime:
        return text.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
    if dtype == pl.Boolean:
        return text.replace_strict({"true": True, "false": False}, default=None)
    values = (
        text.str.to_date("%F", strict=False) if dtype == pl.Date else text.cast(dtype, strict=False)
    )
    return pl.when(values.cast(pl.String) == text).then(values)
