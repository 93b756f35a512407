"""The rows of a worksheet as XML, made a column at a time.

XlsxWriter takes a call for each cell, and ten times as long. It still writes all the rest.
"""

import re
import zipfile
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import IO

import polars as pl
from xlsxwriter.utility import xl_col_to_name, xl_range

FIRST_SHEET = "xl/worksheets/sheet1.xml"

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# XML has no place for most control characters, and would read a return as a line feed.
_ESCAPES = {chr(code): f"_x{code:04X}_" for code in [*range(9), *range(11, 32), 0xFFFE, 0xFFFF]}
_RUN = '<r><t xml:space="preserve">'
_IN_TWO_RUNS = f"_</t></r>{_RUN}${{1}}"
"""For text that looks like such an escape. Not every reader would undo an escape of it."""


def copy_with_rows(
    book: IO[bytes],
    file: IO[bytes],
    slices: Iterable[pl.DataFrame],
    height: int,
) -> None:
    """The first sheet of `book` has its header, and a row of blanks with the styles."""
    with (
        zipfile.ZipFile(book) as source,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy,
    ):
        for part in source.infolist():
            if part.filename != FIRST_SHEET:
                copy.writestr(part, source.read(part))
        sheet = source.read(FIRST_SHEET).decode()
        above, blanks, below = re.split(r'(<row r="2".*</row>)', sheet)
        styles = re.findall(r' s="(\d+)"', blanks)
        extent = f'<dimension ref="{xl_range(0, 0, height, len(styles) - 1)}"/>'
        with copy.open(FIRST_SHEET, "w") as xml:
            xml.write(re.sub("<dimension [^>]*>", extent, above).encode())
            first = 2
            for cells in slices:
                xml.write(_rows(cells, first, styles).encode())
                first += cells.height
            xml.write(below.encode())


def _rows(cells: pl.DataFrame, first: int, styles: Sequence[str]) -> str:
    number = pl.int_range(first, first + pl.len()).cast(pl.String)
    tags = (
        pl.concat_str(
            pl.lit(f'<c r="{xl_col_to_name(at)}'),
            number,
            pl.lit(f'" s="{style}"'),
            _cell(pl.nth(at), dtype),
        )
        for at, (dtype, style) in enumerate(zip(cells.dtypes, styles, strict=True))
    )
    row = pl.concat_str(
        pl.lit('<row r="') + number + '">', *tags, pl.lit("</row>"), ignore_nulls=True
    )
    text: str = cells.select(row.str.join()).item()
    return text


def _cell(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """What follows a cell's address and style. Null and NaN are no cell."""
    if dtype == pl.String:
        text = value.str.replace_many(_ENTITIES).str.replace_all("_(x[0-9a-fA-F]{4})", _IN_TWO_RUNS)
        start = pl.lit(f' t="inlineStr"><is>{_RUN}')
        return start + text.str.replace_many(_ESCAPES) + "</t></r></is></c>"
    if dtype == pl.Boolean:
        return pl.lit(' t="b"><v>') + value.cast(pl.Int8).cast(pl.String) + "</v></c>"
    if dtype.is_temporal():
        clock = value.cast(pl.Datetime) if dtype == pl.Date else value.dt.replace_time_zone(None)
        days = (clock - datetime(1899, 12, 31)).dt.total_microseconds() / 864e8
        value = days + (days >= 60)  # spreadsheets count a 29 February 1900
    number = pl.lit("><v>") + value.cast(pl.String) + "</v></c>"
    if not dtype.is_float():
        return number
    infinite = _cell(value.cast(pl.String), pl.String())  # a sheet has no such number
    return pl.when(value.is_finite()).then(number).when(value.is_infinite()).then(infinite)
