"""Files that are larger than memory, as parts that workers read."""

from collections import ChainMap
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import polars as pl

from ...frames.findings import name_of
from ...frames.keys import stacked_frames
from ...frames.tables import SAMPLE_ROWS, Bounds, PartitionedTable, Table, places_of
from ...inputs.shapes import PART_STRIDE
from ...options import listed
from ...readers.baskets import BasketRows
from ...readers.dialect import Dialect
from ...readers.files import DataFile
from ...readers.pieces import Piece, cut_file
from ...readers.places import each
from ...readers.sheets import Expected
from ...readers.tables import SAMPLE_SHEETS, FileTable, find_column, origins_of, united
from .tasks import Lazy, gathered, run, task


class PartitionedFiles(PartitionedTable):
    is_file = True

    def __init__(
        self,
        files: Sequence[DataFile],
        expected: Expected,
        dialect: Dialect,
        *,
        has_basket_rows: bool = False,
    ) -> None:
        by_file = each(lambda file: cut_file(file, expected, dialect), files, files[0].place)
        self.pieces = [piece for pieces in by_file for piece in pieces]
        self.firsts = [pieces[0] for pieces in by_file]
        self.open: Callable[[Piece, int], Table] = (
            partial(_open_baskets, dialect)
            if has_basket_rows
            else partial(_open_table, expected, dialect)
        )
        self.name = name_of(list(dict.fromkeys(file.whole for file in files)))
        opened = [task(self.open, piece, 0) for piece in self.firsts]
        self.headers, doubts = zip(
            *gathered([task(_glimpse, table) for table in opened]), strict=True
        )
        self.doubts = dict(ChainMap(*doubts))
        self.columns = united(self.headers)
        self.folders = united([list(file.folders) for file in files])
        sheets = [*files] * max(len(listed(dialect.sheet)), 1)
        self.origins = None if has_basket_rows else origins_of(sheets)

    def find(self, name: str) -> str | None:
        return find_column(self, name)

    def read(self, ids: Sequence[str], amounts: Sequence[str] = ()) -> pl.DataFrame:
        raise AssertionError("sales in parts are read by the workers")

    def sample(self, columns: Sequence[str], rows: int = SAMPLE_ROWS) -> pl.DataFrame:
        """The heads of some files, and of the first that has each column."""
        files = set(range(0, len(self.firsts), -(-len(self.firsts) // SAMPLE_SHEETS)))
        for name in columns:
            files.add(next((n for n, own in enumerate(self.headers) if places_of(name, own)), 0))
        tables = (task(self.open, self.firsts[file], 0) for file in sorted(files))
        return stacked_frames(
            gathered([t.sample(tuple(columns), rows // len(files)) for t in tables])
        )

    def bounds(self, columns: Sequence[str], files: int | None = None) -> dict[str, Bounds] | None:
        if any(piece.file.format != "parquet" for piece in self.pieces):
            return None
        parts = gathered([part.bounds(tuple(columns)) for part in self.parts(columns)[:files]])
        return {name: Bounds.stacked([part[name] for part in parts]) for name in columns}

    def blank(self, column: str) -> Any:
        first = self.pieces[0]
        is_typed = first.file.format == "parquet"
        return run(task(_blank, task(self.open, first, 0), column)) if is_typed else None

    def parts(self, columns: Sequence[str]) -> list[Lazy]:
        return [task(self.open, piece, number) for number, piece in enumerate(self.pieces)]


def _open_table(expected: Expected, dialect: Dialect, piece: Piece, _: int) -> Table:
    return FileTable(piece.sheets(expected, dialect), dialect, has_integer_ids=True)


def _glimpse(table: Table) -> tuple[list[str], dict[str, str]]:
    return table.columns, dict(table.doubts)


def _blank(table: Table, column: str) -> Any:
    table.sample([column])
    return table.blank(column)


def _open_baskets(dialect: Dialect, piece: Piece, number: int) -> Table:
    return BasketRows([piece], dialect, has_integer_ids=True, first=number * PART_STRIDE + 1)
