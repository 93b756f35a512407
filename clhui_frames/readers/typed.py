"""Formats whose columns have types: Parquet, Delta tables and JSON."""

import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import InputError
from ..frames.counts import CELLS_AT_ONCE
from ..frames.series import from_arrow, from_columns, from_objects
from .dialect import Dialect
from .files import DataFile, unreadable
from .sheets import Sheet, tidied
from .text import as_stream, open_text


class TypedSheet(Sheet):
    usual_decimal: str | None = None
    span = range(0)
    """The rows of the file that this sheet has."""
    can_be_cut = has_types = True

    def numbers(self, rows: Sequence[int]) -> list[int]:
        return [self.span.start + row + 1 for row in rows]

    @contextmanager
    def reading(self, *errors: type[Exception]) -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowException, pl.exceptions.PolarsError, *errors) as error:
            raise unreadable(self.file, error) from None


class ParquetSheet(TypedSheet):
    """Read by PyArrow, since Polars panics on a time zone such as +05:30 in any column."""

    def __init__(self, file: DataFile, span: range | None = None) -> None:
        self.file, self.name, self.source = file, str(file), file.source()
        with self._opened() as parquet:
            self.schema, self.metadata = parquet.schema_arrow, parquet.metadata
        self.columns = self.schema.names
        self.span = range(self.metadata.num_rows)[
            slice(span.start, span.stop) if span else slice(None)
        ]
        self.orders: dict[int, pl.Series] = {}

    def cells(self, places: Sequence[int], rows: int | None = None) -> pl.DataFrame:
        wanted = self.span[:rows]
        if len(wanted) == self.metadata.num_rows:
            with self._opened() as parquet:
                return self._frame(parquet.read([self.columns[p] for p in places]), places)
        schema = pa.schema(map(self.schema.field, places))
        batches = self._batches(places, wanted, min(len(wanted), 1 << 20) or 1)
        return self._frame(pa.Table.from_batches(batches, schema), places)

    def batches(self, places: Sequence[int]) -> Iterator[pl.DataFrame]:
        for batch in self._batches(places, self.span, max(1000, CELLS_AT_ONCE // len(places))):
            yield tidied(from_columns(batch))

    def order(self, place: int) -> pl.Series | None:
        return self.orders.get(place)

    def _batches(self, places: Sequence[int], wanted: range, size: int) -> Iterator[Any]:
        """Only the row groups that have some of the wanted rows are read."""
        first = group = 0
        while wanted and first + self.metadata.row_group(group).num_rows <= wanted.start:
            first, group = first + self.metadata.row_group(group).num_rows, group + 1
        with self._opened() as parquet:
            groups = range(group, self.metadata.num_row_groups)
            for batch in parquet.iter_batches(size, groups, [self.columns[p] for p in places]):
                yield batch[max(wanted.start - first, 0) : wanted.stop - first]
                if (first := first + batch.num_rows) >= wanted.stop:
                    break

    def _frame(self, table: Any, places: Sequence[int]) -> pl.DataFrame:
        for place, column in zip(places, table.columns, strict=True):
            if getattr(column.type, "ordered", False) and column.num_chunks:
                self.orders[place] = from_arrow(column.unify_dictionaries().chunk(0).dictionary)
        return tidied(from_columns(table))

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        source = self.source if isinstance(self.source, Path) else pa.BufferReader(self.source)
        with self.reading(), pq.ParquetFile(source) as parquet:
            yield parquet


class DeltaSheet(TypedSheet):
    def __init__(
        self, file: DataFile, span: range | None = None, version: int | None = None
    ) -> None:
        """The parts of one table are all given its `version`, in case it is written meanwhile."""
        if find_spec("deltalake") is None:
            raise InputError(f'{file} is a Delta table. To read it, install the "delta" extra.')
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError

        self.file, self.name, self.errors = file, str(file), DeltaError
        with self.reading(DeltaError):
            self.table = table = DeltaTable(file.path, version=version)
            self.version, self.scan = table.version(), pl.scan_delta(table)
            self.columns = self.scan.collect_schema().names()
            # Polars misses the deletion vectors of files whose addresses are percent-encoded.
            # deltalake's own reader does not, but its rows come in no fixed order.
            has_vectors = "deletionVectors" in (table.protocol().reader_features or ())
            self.can_be_cut = not has_vectors or "%" not in f"{table.table_uri}{table.file_uris()}"
            self.span = span or range(self.scan.select(pl.len()).collect().item())

    def cells(self, places: Sequence[int], rows: int | None = None) -> pl.DataFrame:
        wanted, scan = self.span[:rows], self.scan.select(pl.nth(places))
        with self.reading(self.errors):
            if not self.can_be_cut:
                scan = pl.DataFrame(self.table.scan([self.columns[at] for at in places])).lazy()
            return tidied(scan.slice(wanted.start, len(wanted)).collect())


class JsonSheet(TypedSheet):
    """An object on each line, or one array of objects."""

    usual_decimal, has_types = ".", False

    def __init__(self, file: DataFile, dialect: Dialect) -> None:
        self.file, self.name = file, str(file)
        content, self.doubt = open_text(file, dialect.encoding)
        with as_stream(content) as stream, self.reading():
            text = stream.read().removeprefix(b"\xef\xbb\xbf").strip()
        self.frame = self._parse(text if text.startswith(b"[") else _as_array(text))
        self.columns = self.frame.columns

    def cells(self, places: Sequence[int], rows: int | None = None) -> pl.DataFrame:
        return tidied(self.frame.slice(0, rows).select(pl.nth(places)))

    def _parse(self, text: bytes) -> pl.DataFrame:
        try:
            return pl.read_json(io.BytesIO(text), infer_schema_length=None)
        except pl.exceptions.PolarsError:
            # Polars fails on a column of mixed types, used or not, and says little of bad syntax.
            with self.reading(json.JSONDecodeError):
                rows = json.loads(text)
        if not all(isinstance(row, dict) for row in rows):
            raise InputError(f"{self.name} must hold an object for each line of the sales.")
        names = dict.fromkeys(name for row in rows for name in row)
        return pl.DataFrame(
            {name: from_objects([row.get(name) for row in rows], is_amount=False) for name in names}
        )


def _as_array(lines: bytes) -> bytes:
    """Each line stays on its line, for the messages."""
    return b"[" + re.sub(rb"}(?=\s*[\r\n]\s*{)", b"},", lines) + b"]"
