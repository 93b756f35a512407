"""The rows of a Delta table, as Polars scans them or else as deltalake streams them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from functools import partial
from importlib.util import find_spec
from typing import Any

import polars as pl
import pyarrow as pa
from polars.io.plugins import register_io_source

from ..errors import InputError
from ..frames.sheets import ROW, Sheet, scan_numbered
from .dialect import Dialect
from .files import DataFile
from .parquet import read_failures
from .traits import traits_of

_IN_ORDER = {"datafusion.execution.target_partitions": "1"}


def delta_sheet(file: DataFile, dialect: Dialect, span: range | None, version: int | None) -> Sheet:
    """`span` is the rows to take, if not all."""
    with _failures(file):
        frame = _scan(_open(file, version), file)
        return Sheet(
            str(file),
            frame.collect_schema().names()[1:],
            partial(scan_numbered, frame, span),
            can_skip=True,
            file=traits_of(file, dialect, None, span.start if span else 0),
            failures=partial(_failures, file),
        )


def extent_of(file: DataFile) -> tuple[int, int]:
    """(The current version, its number of rows.)"""
    with _failures(file):
        table = _open(file, None)
        return table.version(), _height(_scan(table, file))


def _open(file: DataFile, version: int | None) -> Any:
    from deltalake import DeltaTable

    return DeltaTable(file.place.delta_url, version, file.place.delta_options)


def _scan(table: Any, file: DataFile) -> pl.LazyFrame:
    """Only Polars can skip files and rows. It takes no column mapping, and under a path with a
    space it misses the rows that were deleted, so its count is held to the log's."""
    features = table.protocol().reader_features or ()
    if table.metadata().configuration.get("delta.columnMapping.mode", "none") == "none":
        with suppress(pl.exceptions.PolarsError, ValueError):
            frame = pl.scan_delta(table, **file.place.polars_options).with_row_index(ROW)
            if "deletionVectors" not in features or _height(frame) == table.count():
                return frame

    def batches(
        columns: list[str] | None, condition: pl.Expr | None, rows: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        for batch in table.scan(columns, session_config=_IN_ORDER):
            own = pl.DataFrame(batch).slice(0, rows)
            yield own if condition is None else own.filter(condition)
            if rows is not None and not (rows := rows - own.height):
                break

    schema = pl.DataFrame(pa.schema(table.schema().to_arrow()).empty_table()).schema
    return register_io_source(batches, schema=schema).with_row_index(ROW)


def _height(frame: pl.LazyFrame) -> int:
    return int(frame.select(pl.len()).collect().item())


def _failures(file: DataFile) -> AbstractContextManager[None]:
    if find_spec("deltalake") is None:
        raise InputError(f'{file} is a Delta table. To read it, install the "delta" extra.')
    from deltalake.exceptions import DeltaError

    return read_failures(file, DeltaError)
