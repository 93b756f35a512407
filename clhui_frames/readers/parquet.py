"""Parquet files, of which only the columns and row groups that are needed are fetched.

PyArrow reads them, since Polars panics on a time zone such as +05:30 in any column.
"""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from ..frames.counts import CELLS_AT_ONCE
from ..frames.series import from_arrow, from_columns
from ..frames.tables import SAMPLE_ROWS, Bounds
from .files import DataFile, unreadable
from .sheets import Sheet, tidied

PAGE_BYTES = 1 << 14
"""How far to read ahead when only the first rows are wanted."""


class Block(NamedTuple):
    """Those rows of a row group that a sheet has. Both ranges count from the file's start."""

    group: int
    whole: range
    own: range


class ParquetSheet(Sheet):
    usual_decimal, has_types = None, True

    def __init__(self, file: DataFile, span: range | None = None) -> None:
        self.file, self.name = file, str(file)
        self.metadata: Any = None
        self.source = None if file.is_plain and not file.path else file.source()
        with self._opened() as parquet:
            self.schema, self.metadata = parquet.schema_arrow, parquet.metadata
        self.columns = file.logged.row.columns if file.logged else self.schema.names
        self.alive = file.logged.alive if file.logged else None
        self.height: int = self.metadata.num_rows
        self.blocks = list(_blocks(self.metadata, span or range(self.height)))
        self.orders: dict[str, pl.Series] = {}
        self.heads: dict[int, pl.Series] = {}

    def cells(self, places: Sequence[int], rows: int | None = None) -> pl.DataFrame:
        if rows and rows <= SAMPLE_ROWS:
            if new := [place for place in places if place not in self.heads]:
                self.heads |= zip(new, self._read(new, SAMPLE_ROWS), strict=True)
            return pl.DataFrame([self.heads[place] for place in places]).head(rows)
        return self._read(places, rows)

    def batches(self, places: Sequence[int]) -> Iterator[pl.DataFrame]:
        size = max(1000, CELLS_AT_ONCE // len(places))
        for rows, batch in self._batches(self._stored(places), size):
            yield self._frame(batch, places, [rows])

    def order(self, place: int) -> pl.Series | None:
        return self.orders.get(self.columns[place])

    def numbers(self, rows: Sequence[int]) -> list[int]:
        numbers = np.concatenate([np.arange(b.own.start, b.own.stop) for b in self.blocks])
        alive = self._alive([block.own for block in self.blocks])
        return list(map(int, (numbers if alive is None else numbers[alive.to_numpy()])[rows] + 1))

    def bounds(self, name: str) -> Bounds:
        spans = [block.own for block in self.blocks]
        counts = [len(s) if (alive := self._alive([s])) is None else alive.sum() for s in spans]
        rows = pl.Series(counts, dtype=pl.Int64)
        if name not in self.schema.names:
            return Bounds.of_constant(
                self.file.logged.row[name] if self.file.logged else None, rows
            )
        field = self.schema.field(name)
        with suppress(ValueError, TypeError, AttributeError, pa.ArrowException):
            leaf = [column.path for column in self.metadata.schema].index(name)
            facts = [self.metadata.row_group(b.group).column(leaf).statistics for b in self.blocks]
            dtype = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
            ends = ([getattr(f, end) for f in facts] for end in ("min", "max"))
            low, high = (
                self._as_logged(name, from_arrow(pa.array(e, dtype), field.metadata)) for e in ends
            )
            return Bounds(
                rows, low, high, pl.Series([f.null_count == 0 for f in facts], dtype=pl.Boolean)
            )
        return Bounds.of_constant(None, rows)

    def without(self, is_skipped: pl.Series) -> "ParquetSheet":
        """The same file with fewer blocks."""
        sheet = copy.copy(self)
        sheet.blocks = [block for block, no in zip(self.blocks, is_skipped, strict=True) if not no]
        sheet.heads = {}
        return sheet

    def _read(self, places: Sequence[int], rows: int | None) -> pl.DataFrame:
        names = self._stored(places)
        if rows is None and self.blocks and all(b.own == b.whole for b in self.blocks):
            with self._opened() as parquet:
                groups, is_here = (
                    [block.group for block in self.blocks],
                    bool(self.file.place.local),
                )
                table = parquet.read_row_groups(groups, names, use_threads=is_here)
            return self._frame(table, places, [block.own for block in self.blocks])
        spans, batches, wanted = list[range](), list[Any](), self.height if rows is None else rows
        for span, batch in self._batches(names, min(wanted, 1 << 20)) if wanted else ():
            spans, batches = [*spans, span], [*batches, batch]
            if sum(map(len, spans)) >= wanted:
                break
        table = pa.Table.from_batches(batches, pa.schema(map(self.schema.field, names)))
        return self._frame(table, places, spans).head(wanted)

    def _stored(self, places: Sequence[int]) -> list[str]:
        """A Delta table's partitions are in no file, nor its later columns in the earlier files."""
        return [name for place in places if (name := self.columns[place]) in self.schema.names]

    def _batches(self, names: list[str], size: int) -> Iterator[tuple[range, Any]]:
        with self._opened(PAGE_BYTES if size <= SAMPLE_ROWS else 0) as parquet:
            for group, whole, own in self.blocks:
                first = whole.start
                for batch in parquet.iter_batches(
                    size, [group], names, bool(self.file.place.local)
                ):
                    span = range(max(first, own.start), min(first + batch.num_rows, own.stop))
                    if span:
                        yield span, batch[span.start - first : span.stop - first]
                    if (first := first + batch.num_rows) >= own.stop:
                        break

    def _frame(self, table: Any, places: Sequence[int], spans: list[range]) -> pl.DataFrame:
        for name, column in zip(table.schema.names, table.columns, strict=True):
            if getattr(column.type, "ordered", False) and len(column):
                whole = pa.chunked_array(getattr(column, "chunks", [column])).unify_dictionaries()
                self.orders[name] = from_arrow(whole.chunk(0).dictionary)
        frame = from_columns(table)
        if logged := self.file.logged:
            height, names = sum(map(len, spans)), (self.columns[place] for place in places)
            frame = pl.DataFrame(
                self._as_logged(n, frame[n])
                if n in frame
                else logged.row[n].new_from_index(0, height)
                for n in names
            )
        return tidied(frame if (alive := self._alive(spans)) is None else frame.filter(alive))

    def _as_logged(self, name: str, cells: pl.Series) -> pl.Series:
        """Spark stores times with no zone, which its log calls UTC."""
        return cells.cast(self.file.logged.row.schema[name]) if self.file.logged else cells

    def _alive(self, spans: list[range]) -> pl.Series | None:
        if self.alive is None or not spans:
            return None
        mask = self.alive.extend_constant(True, max(self.height - len(self.alive), 0))
        return pl.concat([mask[span.start : span.stop] for span in spans])

    @contextmanager
    def _opened(self, buffer: int = 0) -> Iterator[Any]:
        source = pa.BufferReader(self.source) if isinstance(self.source, bytes) else self.source
        options = {"metadata": self.metadata, "buffer_size": buffer, "pre_buffer": False}
        with self.file.place.failures():
            stream = self.file.place.stream() if source is None else source
            try:
                with pq.ParquetFile(stream, **options) as parquet:
                    yield parquet
            except pa.ArrowException as error:
                raise unreadable(self.file, error) from None


def _blocks(metadata: Any, span: range) -> Iterator[Block]:
    heights = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    for group, (height, end) in enumerate(zip(heights, accumulate(heights), strict=True)):
        if own := range(max(end - height, span.start), min(end, span.stop)):
            yield Block(group, range(end - height, end), own)
