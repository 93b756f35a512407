"""The door: the frames of each library as Tables."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
import pyarrow as pa

from ..core.forks import refuse_fork
from ..errors import InputError
from .counts import Filled, filled_cells
from .keys import stacked_frames
from .series import from_columns, from_pandas, is_instance
from .sheets import ORIGIN, Sheet, Wanted, scan_lazily, sheet_of
from .tables import Frame, Opener, Table

if TYPE_CHECKING:
    import pandas as pd

KEPT_BYTES = 256 << 20
_FILES = "_clhui_frames_files"


class SpentStreamError(InputError):
    """An Arrow stream was too large to keep, and cannot be read again."""


def as_table(frame: Frame, name: str, *, is_small: bool = False) -> Table:
    """Wrap a frame of any kind. `name` is what messages call it.

    A small stream is read at once, since a DuckDB connection serves one stream at a time.
    """
    refuse_fork()
    if isinstance(frame, Table):
        return frame
    if isinstance(frame, pl.DataFrame):
        return _from_polars(frame, name)
    if isinstance(frame, pl.LazyFrame):
        schema, scan = frame.collect_schema(), partial(scan_lazily, frame)
        sheet = Sheet(name, schema.names(), scan, can_skip=True, blank=_blanks_of(schema))
        return Table(name, [sheet])
    if is_instance(frame, "pandas", "DataFrame"):
        return _from_pandas(frame, name)
    if is_instance(frame, "dask.dataframe", "DataFrame"):
        return _from_pandas(frame.compute(), name) if is_small else _from_dask(frame, name)
    is_column = isinstance(frame, pl.Series) or is_instance(frame, "pandas", "Series")
    if hasattr(frame, "__arrow_c_stream__") and not is_column:
        return _from_arrow(pa.table(frame) if is_small else frame, name)
    raise InputError(
        f"{name} must be a pandas or Polars frame or an Arrow table, not {type(frame).__name__}. "
        "read_table turns a file into one."
    )


def remember_files(frame: pl.DataFrame, table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """Let a frame that was read know each row's file, until it is changed or converted."""
    if table.origins:
        vars(frame)[_FILES] = table.origins, rows[ORIGIN]
    return frame


def _from_polars(frame: pl.DataFrame, name: str) -> Table:
    origins, files = vars(frame).get(_FILES, (None, ()))
    if origins and len(files) == frame.height:
        frame = frame.with_columns(files)
    else:
        origins = None
    return Table(name, [sheet_of(frame, name, blank=_blanks_of(frame.schema))], origins=origins)


def _blanks_of(schema: pl.Schema) -> Callable[[int], pl.Series]:
    return lambda place: pl.Series(dtype=schema.dtypes()[place])


def _from_pandas(frame: "pd.DataFrame", name: str) -> Table:
    import pandas as pd

    stored = list(map(str, frame.columns))
    levels: dict[str, Any] = {
        str(n): n for n in frame.index.names if n is not None and str(n) not in stored
    }
    index, columns = list(levels.values()), [*levels, *stored]

    @cache
    def values(place: int) -> Any:
        if place < len(index):
            return pd.Series(frame.index.get_level_values(index[place]))
        return frame.iloc[:, place - len(index)]

    def scan(wanted: Wanted) -> pl.LazyFrame:
        def converted(place: int) -> pl.Series:
            column = values(place) if wanted.rows is None else values(place).iloc[: wanted.rows]
            return from_pandas(column, is_amount=place in wanted.amounts).alias(str(place))

        return pl.LazyFrame(list(map(converted, wanted.places)))

    def blank(place: int) -> "pd.Series[Any]":
        column = values(place)
        # Intervals are kept as text, which neither sorts nor parses, so they are looked up.
        is_interval = isinstance(column.dtype, pd.IntervalDtype)
        return pd.Series((column.astype("category") if is_interval else column).array[:0]).copy()

    def filled(places: Sequence[int]) -> Iterator[Filled]:
        for number, place in enumerate(places):
            column, rows = values(place), None
            if isinstance(column.dtype, pd.SparseDtype):
                gap = column.dtype.fill_value
                if pd.isna(gap) or gap == 0:
                    rows = column.array.sp_index.to_int_index().indices.astype(np.int64)
                    column = pd.Series(column.array.sp_values)
            cells = from_pandas(column, is_amount=True).to_frame(columns[place])
            for own in filled_cells(cells, number, name):
                yield own if rows is None else own._replace(row=rows[own.row])

    sheet = Sheet(name, columns, scan, blank=blank, filled=lambda at: (len(frame), filled(at)))
    return Table(name, [sheet], "pandas", list(levels))


def _from_dask(frame: Frame, name: str) -> Table:
    import pandas as pd
    from dask.dataframe.utils import has_known_categories
    from dask.delayed import delayed

    empty = _from_pandas(frame._meta, name)

    def only(columns: Sequence[str]) -> Frame:
        wanted = set(columns)
        return frame[[column for column in frame.columns if str(column) in wanted]]

    def pieces(wanted: Wanted) -> Iterator[pl.DataFrame]:
        names = [empty.columns[place] for place in wanted.places]
        amounts = [empty.columns[place] for place in wanted.amounts]
        yield empty.sheets[0].cells(names)
        left = wanted.rows
        for part in only(names).to_delayed():
            if left == 0:
                break
            rows = part.iloc[:left].compute()
            yield _from_pandas(rows, name).sheets[0].cells(names, amounts=amounts)
            left = None if left is None else left - len(rows)

    def blank(place: int) -> "pd.Series[Any] | None":
        own = empty.sheets[0].blank(place)
        if isinstance(own.dtype, pd.CategoricalDtype):
            return own if len(own.cat.categories) and has_known_categories(own) else None
        # Dask has put its own type on text, in place of the caller's.
        return None if isinstance(own.dtype, pd.StringDtype) else own

    def parts(columns: Sequence[str]) -> list[Any]:
        return [delayed(Opener)(_from_pandas, part, name) for part in only(columns).to_delayed()]

    sheet = Sheet(
        name,
        empty.columns,
        lambda wanted: stacked_frames(list(pieces(wanted))).lazy(),
        blank=blank,
        stream=lambda places: pieces(Wanted(places, places)),
    )
    return Table(name, [sheet], "pandas", empty.index_levels, parts=parts)


def _from_arrow(source: Frame, name: str) -> Table:
    stream = _Stream(source)
    sheet = Sheet(
        name, stream.schema.names, stream.scan, blank=stream.blanks.get, stream=stream.batches
    )
    return Table(name, [sheet], "arrow" if stream.is_table else "polars")


class _Stream:
    """An Arrow stream can be read once, so its first KEPT_BYTES are kept."""

    def __init__(self, source: Frame) -> None:
        self.is_table, self.is_spent = isinstance(source, pa.Table), False
        self.reader = pa.RecordBatchReader.from_stream(source)
        self.schema = self.reader.schema
        self.first: list[Any] = list(self.reader) if self.is_table else []
        self.blanks: dict[int, Any] = {}

    def scan(self, wanted: Wanted) -> pl.LazyFrame:
        if wanted.rows is not None:
            self._read_ahead(len, wanted.rows)
        batches = self._all() if wanted.rows is None else self.first
        schema = pa.schema(map(self.schema.field, wanted.places))
        table = pa.Table.from_batches((batch.select(wanted.places) for batch in batches), schema)
        if self.is_table and wanted.rows is None:
            self.blanks.update(zip(wanted.places, map(_blank_of, table.columns), strict=True))
        return from_columns(table.slice(0, wanted.rows)).lazy()

    def batches(self, places: Sequence[int]) -> Iterator[pl.DataFrame]:
        return (from_columns(batch.select(places)) for batch in self._all())

    def _all(self) -> Iterator[Any]:
        if self.is_spent:
            raise SpentStreamError("An Arrow stream can be read only once.")
        if not self.is_table:
            self.is_spent = not self._read_ahead(pa.ipc.get_record_batch_size, KEPT_BYTES)
        return chain(self.first, self.reader)

    def _read_ahead(self, size_of: Callable[[Any], int], enough: int) -> bool:
        """Whether the stream has ended."""
        size = sum(map(size_of, self.first))
        while size < enough and (batch := next(iter(self.reader), None)) is not None:
            self.first.append(batch)
            size += size_of(batch)
        return size < enough


def _blank_of(column: Any) -> Any:
    if pa.types.is_dictionary(column.type) and column.num_chunks:
        return column.unify_dictionaries().chunk(0).take(pa.array([], pa.int64()))
    return pa.array([], column.type)
