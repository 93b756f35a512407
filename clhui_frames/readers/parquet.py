"""Parquet files. Polars scans them, and fetches only the columns and row groups that are needed.

PyArrow takes the first rows, for which it needs just a page, and the types that Polars lacks.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from ..frames.series import from_arrow, from_columns
from ..frames.sheets import ROW, Sheet, Wanted, scan_numbered
from ..frames.tables import SAMPLE_ROWS
from .dialect import Dialect
from .files import DataFile, unreadable
from .traits import traits_of

PAGE_BYTES = 1 << 14
"""How far to read ahead when only the first rows are wanted."""

_PLAIN_TYPES = [
    *[pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal128, pa.types.is_boolean],
    *[pa.types.is_string, pa.types.is_large_string, pa.types.is_string_view, pa.types.is_null],
    *[pa.types.is_binary, pa.types.is_large_binary, pa.types.is_date32, pa.types.is_time],
]


def parquet_sheet(file: DataFile, dialect: Dialect, span: range | None = None) -> Sheet:
    """`span` is the rows to take, if not all."""
    parquet = _Parquet(file, span)
    return Sheet(
        str(file),
        parquet.schema.names,
        parquet.scan,
        can_skip=parquet.frame is not None,
        file=traits_of(file, dialect, None, parquet.span.start),
        failures=partial(read_failures, file),
        blank=parquet.blank,
    )


@contextmanager
def read_failures(file: DataFile, *more: type[Exception]) -> Iterator[None]:
    """The libraries raise a store's failures under the same types as a broken file's."""
    with file.place.failures():
        try:
            yield
        except (pa.ArrowException, pl.exceptions.PolarsError, *more) as error:
            if file.place.store and not isinstance(error, pa.ArrowInvalid):
                raise
            raise unreadable(file, error) from None


class _Parquet:
    def __init__(self, file: DataFile, span: range | None) -> None:
        self.file, self.content = file, None if file.is_plain else file.source()
        self.metadata: Any = None
        self.heads: dict[int, pl.Series] = {}
        with read_failures(file), self._opened() as parquet:
            self.schema, self.metadata = parquet.schema_arrow, parquet.metadata
        self.span = range(self.metadata.num_rows) if span is None else span

    @cached_property
    def frame(self) -> pl.LazyFrame | None:
        """Polars' scan, if it can take the file."""
        if not _are_plain(self.schema):
            return None
        source = self.content or self.file.place.url
        options = self.file.place.polars_options if self.file.is_plain else {}
        frame = pl.scan_parquet(source, glob=False, hive_partitioning=False, **options)
        frame = frame.with_row_index(ROW)
        with self.file.place.failures(), suppress(pl.exceptions.PolarsError):
            frame.collect_schema()  # it fails on a type that is newer than Polars
            return frame
        return None

    def scan(self, wanted: Wanted) -> pl.LazyFrame:
        if wanted.rows is not None:
            return self._head(wanted.places, wanted.rows).lazy()
        if self.frame is not None:
            is_whole = len(self.span) == self.metadata.num_rows
            return scan_numbered(self.frame, None if is_whole else self.span, wanted)
        return from_columns(self._read(wanted.places, self.span)).lazy()

    def blank(self, place: int) -> pl.Series | None:
        """For text that was stored as ordered categories."""
        if not getattr(self.schema.field(place).type, "ordered", False) or not self.span:
            return None
        with read_failures(self.file):
            column = self._read([place], self.span).column(0).unify_dictionaries()
        categories = from_arrow(column.chunk(0).dictionary)
        return pl.Series(dtype=pl.Enum(categories)) if categories.dtype == pl.String else None

    def _head(self, places: Sequence[int], rows: int) -> pl.DataFrame:
        """Of at most SAMPLE_ROWS. Several checks look at it, and it is fetched once."""
        if not rows:
            return from_columns(self._read(places, range(0)))
        if new := [place for place in places if place not in self.heads]:
            head = from_columns(self._read(new, self.span[:SAMPLE_ROWS]))
            self.heads |= zip(new, head, strict=True)
        return pl.DataFrame([self.heads[place] for place in places]).head(rows)

    def _read(self, places: Sequence[int], rows: range) -> Any:
        schema = pa.schema(map(self.schema.field, places))
        batches, size = [], min(len(rows), 1 << 20)
        if rows:
            with self._opened(PAGE_BYTES if size <= SAMPLE_ROWS else 0) as parquet:
                groups, first = self._groups(rows)
                for batch in parquet.iter_batches(size, groups, schema.names, use_threads=False):
                    batches.append(batch[max(rows.start - first, 0) : rows.stop - first])
                    if (first := first + batch.num_rows) >= rows.stop:
                        break
        return pa.Table.from_batches(batches, schema)

    def _groups(self, rows: range) -> tuple[range, int]:
        """(The row groups from the one in which these rows begin, the row that it starts at.)"""
        group = first = 0
        while first + (height := self.metadata.row_group(group).num_rows) <= rows.start:
            group, first = group + 1, first + height
        return range(group, self.metadata.num_row_groups), first

    @contextmanager
    def _opened(self, buffer: int = 0) -> Iterator[Any]:
        with ExitStack() as stack:
            if self.content is not None:
                source = pa.BufferReader(self.content)
            else:
                source = self.file.path or stack.enter_context(self.file.place.stream())
            options = {"metadata": self.metadata, "buffer_size": buffer, "pre_buffer": False}
            yield stack.enter_context(pq.ParquetFile(source, **options))


def height_of(file: DataFile) -> int:
    return len(_Parquet(file, None).span)


def _are_plain(fields: Iterable[Any]) -> bool:
    """Polars panics on some other types, such as the zone +05:30, even in a column not in use."""
    return all(
        _is_plain(field.type) and b"ARROW:extension:name" not in (field.metadata or {})
        for field in fields
    )


def _is_plain(kind: Any) -> bool:
    if pa.types.is_timestamp(kind):
        return kind.tz in (None, "UTC") or "/" in kind.tz
    if pa.types.is_dictionary(kind):
        return _is_plain(kind.value_type)
    if isinstance(kind, pa.ListType | pa.LargeListType | pa.StructType):
        return _are_plain(kind.field(place) for place in range(kind.num_fields))
    return any(is_one(kind) for is_one in _PLAIN_TYPES)
