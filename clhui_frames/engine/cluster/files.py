"""Files that are larger than memory, as parts that workers read."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from ...frames.findings import name_of
from ...frames.sheets import Sheet, Wanted, sheet_of
from ...frames.tables import SAMPLE_ROWS, SAMPLE_SHEETS, Opener, Table
from ...inputs.shapes import PART_STRIDE
from ...readers.baskets import basket_table
from ...readers.dialect import Dialect
from ...readers.files import DataFile
from ...readers.headers import Expected
from ...readers.pieces import Piece, cut_file, sheets_of
from ...readers.places import each
from ...readers.tables import table_of
from .tasks import Lazy, gathered, task

FEWEST_ROWS = 100
"""Of each file, that are at hand for a look at the sales."""


def table_in_parts(files: Sequence[DataFile], expected: Expected, dialect: Dialect) -> Table:
    by_file = _cut(files, expected, dialect)
    if all(file.format in ("parquet", "delta") and file.is_plain for file in files):
        sheets = sheets_of(files, expected, dialect)
    else:  # to open such a file is to read it
        share = SAMPLE_ROWS * SAMPLE_SHEETS // max(len(files), SAMPLE_SHEETS)
        rows = max(share, FEWEST_ROWS)
        heads = [task(partial(_heads, expected, dialect, rows), own[0]) for own in by_file]
        sheets = [head for own in gathered(heads) for head in own]
    parts = partial(_parts, partial(_open_table, expected, dialect), by_file)
    return table_of(files, sheets, dialect, parts=parts)


def baskets_in_parts(files: Sequence[DataFile], dialect: Dialect) -> Table:
    name = name_of(list(map(str, files)))
    parts = partial(_parts, partial(_open_baskets, dialect), _cut(files, [], dialect))
    no_lines = pl.DataFrame(schema={"tid": pl.Int64, "item": pl.String, "qty": pl.Int64})
    return Table(name, [sheet_of(no_lines, name)], is_file=True, parts=parts)


def _cut(files: Sequence[DataFile], expected: Expected, dialect: Dialect) -> list[list[Piece]]:
    return each(lambda file: cut_file(file, expected, dialect), files, files[0].place)


def _parts(
    open_: Callable[[Piece, int], Table], by_file: list[list[Piece]], _: Sequence[str]
) -> list[Lazy]:
    pieces = (piece for own in by_file for piece in own)
    return [task(Opener, open_, piece, number) for number, piece in enumerate(pieces)]


def _heads(expected: Expected, dialect: Dialect, rows: int, piece: Piece) -> list[Sheet]:
    """Sheets with only the first rows, which hold on to nothing of the file."""

    def head(sheet: Sheet) -> Sheet:
        cells = sheet.collect(sheet.scan(Wanted(range(len(sheet.columns)), rows=rows)))
        copied = cells[np.arange(cells.height)]
        file = sheet.file and sheet.file._replace(numbers=list)
        own = sheet_of(copied, sheet.name, file=file, doubts=sheet.doubts)
        return replace(own, columns=sheet.columns)

    return [head(sheet) for sheet in piece.sheets(expected, dialect) if sheet.columns]


def _open_table(expected: Expected, dialect: Dialect, piece: Piece, _: int) -> Table:
    file = replace(piece.file, origin=None)  # or each part would list the whole folder again
    return table_of([file], piece.sheets(expected, dialect), dialect, has_integer_ids=True)


def _open_baskets(dialect: Dialect, piece: Piece, number: int) -> Table:
    return basket_table([piece], dialect, has_integer_ids=True, first=number * PART_STRIDE + 1)
