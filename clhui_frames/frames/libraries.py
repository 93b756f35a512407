"""The door: the frames of each library as Tables."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
import pyarrow as pa

from ..core.forks import refuse_fork
from ..errors import InputError
from .counts import CELLS_AT_ONCE, Filled, filled_cells
from .keys import stacked_frames
from .series import from_columns, from_objects, from_pandas, is_instance
from .tables import ORIGIN, SAMPLE_ROWS, Frame, Library, PartitionedTable, Slab, Table

if TYPE_CHECKING:
    import pandas as pd


KEPT_BYTES = 256 << 20
_FILES = "_clhui_frames_files"


def remember_files(frame: pl.DataFrame, table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """Let a frame that was read know each row's file, until it is changed or converted."""
    if table.origins:
        vars(frame)[_FILES] = table.origins, rows[ORIGIN]
    return frame


class PolarsTable(Table):
    def __init__(
        self, frame: pl.DataFrame | pl.LazyFrame, name: str, library: Library = "polars"
    ) -> None:
        self.frame, self.name, self.library = frame, name, library
        self.schema = frame.collect_schema()
        self.columns = self.schema.names()
        origins, files = vars(frame).get(_FILES, (None, ()))
        if origins and isinstance(frame, pl.DataFrame) and len(files) == frame.height:
            self.frame, self.origins = frame.with_columns(files), origins

    def read(self, ids: Sequence[str], amounts: Sequence[str] = ()) -> pl.DataFrame:
        return self._rows(list(dict.fromkeys([*ids, *amounts])), amounts, None)

    def sample(self, columns: Sequence[str], rows: int = SAMPLE_ROWS) -> pl.DataFrame:
        if not rows:  # even for no rows, Polars may run a lazy frame's functions
            return pl.DataFrame(schema={name: self.schema[name] for name in columns})
        return self._rows(columns, (), rows)

    def blank(self, column: str) -> pl.Series | None:
        return pl.Series(dtype=self.schema[column]) if self.library == "polars" else None

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        if isinstance(self.frame, pl.DataFrame):
            return super().batches(columns)
        rows = max(1000, CELLS_AT_ONCE // len(columns))
        return iter(self._only(self.frame, columns).collect_batches(chunk_size=rows))

    def _only(self, frame: pl.LazyFrame, columns: Sequence[str]) -> pl.LazyFrame:
        place = {name: place for place, name in enumerate(self.columns)}
        return frame.select(pl.nth([place[name] for name in columns]))

    def _rows(
        self, columns: Sequence[str], amounts: Sequence[str], rows: int | None
    ) -> pl.DataFrame:
        if isinstance(self.frame, pl.LazyFrame):
            frame = self._only(self.frame, columns).slice(0, rows).collect()
        else:
            frame = self.frame.slice(0, rows)
        return pl.DataFrame({name: _typed(frame[name], name in amounts) for name in columns})


class PandasTable(Table):
    library = "pandas"

    def __init__(self, frame: "pd.DataFrame", name: str) -> None:
        self.frame, self.name = frame, name
        columns = [str(column) for column in frame.columns]
        self.index_levels: dict[str, Any] = {
            str(level): level
            for level in frame.index.names
            if level is not None and str(level) not in columns
        }
        self.columns = [*self.index_levels, *columns]
        self.places = {name: place for place, name in reversed(list(enumerate(columns)))}

    def read(self, ids: Sequence[str], amounts: Sequence[str] = ()) -> pl.DataFrame:
        wanted = dict.fromkeys([*ids, *amounts])
        return pl.DataFrame(
            {c: from_pandas(self._values(c), is_amount=c in amounts) for c in wanted}
        )

    def sample(self, columns: Sequence[str], rows: int = SAMPLE_ROWS) -> pl.DataFrame:
        head = PandasTable(self.frame.iloc[:rows], self.name)
        return pl.DataFrame({column: head._tolerantly(column) for column in columns})

    def blank(self, column: str) -> "pd.Series[Any]":
        import pandas as pd

        values = self._values(column)
        # Intervals are kept as text, which neither sorts nor parses, so they are looked up.
        is_interval = isinstance(values.dtype, pd.IntervalDtype)
        return pd.Series((values.astype("category") if is_interval else values).array[:0]).copy()

    def slabs(self, keys: Sequence[str], items: Sequence[str]) -> Iterator[Slab]:
        cells = [cell for place, item in enumerate(items) for cell in self._filled(item, place)]
        yield Slab(len(self.frame), self.read(keys), cells)

    def _filled(self, column: str, place: int) -> Iterator[Filled]:
        import pandas as pd

        values: Any = self._values(column)
        rows = None
        if isinstance(values.dtype, pd.SparseDtype):
            gap = values.dtype.fill_value
            if pd.isna(gap) or gap == 0:
                rows = values.array.sp_index.to_int_index().indices.astype(np.int64)
                values = pd.Series(values.array.sp_values)
        cells = from_pandas(values, is_amount=True).to_frame(column)
        for filled in filled_cells(cells, place, self.name):
            yield filled if rows is None else filled._replace(row=rows[filled.row])

    def _tolerantly(self, column: str) -> pl.Series:
        """A column that is only looked at must not be able to fail the call."""
        try:
            return from_pandas(self._values(column), is_amount=False)
        except (pa.ArrowException, pl.exceptions.PolarsError, TypeError, ValueError):
            return pl.Series().clear(len(self.frame))

    def _values(self, column: str) -> "pd.Series[Any] | pd.Index[Any]":
        if column in self.index_levels:
            return self.frame.index.get_level_values(self.index_levels[column])
        return self.frame.iloc[:, self.places[column]]


class ArrowTable(Table):
    """An Arrow stream. It can be read once, so its first KEPT_BYTES are kept."""

    def __init__(self, source: Frame, name: str) -> None:
        self.library = "arrow" if isinstance(source, pa.Table) else "polars"
        self.reader, self.name = pa.RecordBatchReader.from_stream(source), name
        self.schema, self.columns = self.reader.schema, self.reader.schema.names
        self.first: list[Any] = list(self.reader) if self.library == "arrow" else []
        self.blanks: dict[str, Any] = {}

    def read(self, ids: Sequence[str], amounts: Sequence[str] = ()) -> pl.DataFrame:
        self.can_be_read_again = self._read_ahead(pa.ipc.get_record_batch_size, KEPT_BYTES)
        table = self._table(chain(self.first, self.reader), list(dict.fromkeys([*ids, *amounts])))
        self.blanks = {name: _blank_of(table[name]) for name in table.column_names}
        return from_columns(table)

    def sample(self, columns: Sequence[str], rows: int = SAMPLE_ROWS) -> pl.DataFrame:
        self._read_ahead(len, rows)
        return from_columns(self._table(iter(self.first), columns).slice(0, rows))

    def blank(self, column: str) -> Any:
        return self.blanks.get(column) if self.library == "arrow" else None

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        return (from_columns(batch.select(columns)) for batch in chain(self.first, self.reader))

    def _read_ahead(self, size_of: Callable[[Any], int], enough: int) -> bool:
        """Whether the stream has ended."""
        size = sum(map(size_of, self.first))
        while size < enough and (batch := next(iter(self.reader), None)) is not None:
            self.first.append(batch)
            size += size_of(batch)
        return size < enough or self.library == "arrow"

    def _table(self, batches: Iterator[Any], columns: Sequence[str]) -> Any:
        places = list(map(self.columns.index, columns))
        schema = pa.schema(map(self.schema.field, places))
        return pa.Table.from_batches((batch.select(places) for batch in batches), schema)


class DaskTable(PartitionedTable):
    library = "pandas"

    def __init__(self, frame: Frame, name: str) -> None:
        self.frame, self.name = frame, name
        self.empty = PandasTable(frame._meta, name)
        self.columns, self.index_levels = self.empty.columns, self.empty.index_levels

    def read(self, ids: Sequence[str], amounts: Sequence[str] = ()) -> pl.DataFrame:
        return PandasTable(self._only([*ids, *amounts]).compute(), self.name).read(ids, amounts)

    def sample(self, columns: Sequence[str], rows: int = SAMPLE_ROWS) -> pl.DataFrame:
        heads = [self.empty.sample(columns)]
        for part in self._only(columns).to_delayed() if rows else ():
            heads.append(PandasTable(part.iloc[:rows].compute(), self.name).sample(columns, rows))
            if sum(head.height for head in heads) >= rows:
                break
        return stacked_frames(heads)

    def blank(self, column: str) -> "pd.Series[Any] | None":
        import pandas as pd
        from dask.dataframe.utils import has_known_categories

        blank = self.empty.blank(column)
        if isinstance(blank.dtype, pd.CategoricalDtype):
            return blank if len(blank.cat.categories) and has_known_categories(blank) else None
        # Dask has put its own type on text, in place of the caller's.
        return None if isinstance(blank.dtype, pd.StringDtype) else blank

    def slabs(self, keys: Sequence[str], items: Sequence[str]) -> Iterator[Slab]:
        for part in self.parts([*keys, *items]):
            yield from part.compute().slabs(keys, items)

    def parts(self, columns: Sequence[str]) -> list[Any]:
        from dask.delayed import delayed

        return [delayed(PandasTable)(part, self.name) for part in self._only(columns).to_delayed()]

    def _only(self, columns: Sequence[str]) -> Frame:
        wanted = set(columns)
        return self.frame[[column for column in self.frame.columns if str(column) in wanted]]


def as_table(frame: Frame, name: str, *, is_small: bool = False) -> Table:
    """Wrap a frame of any kind. `name` is what messages call it.

    A small stream is read at once, since a DuckDB connection serves one stream at a time.
    """
    refuse_fork()
    if isinstance(frame, Table):
        return frame
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return PolarsTable(frame, name)
    if is_instance(frame, "pandas", "DataFrame"):
        return PandasTable(frame, name)
    if is_instance(frame, "dask.dataframe", "DataFrame"):
        return PandasTable(frame.compute(), name) if is_small else DaskTable(frame, name)
    is_column = isinstance(frame, pl.Series) or is_instance(frame, "pandas", "Series")
    if hasattr(frame, "__arrow_c_stream__") and not is_column:
        return ArrowTable(pa.table(frame) if is_small else frame, name)
    raise InputError(
        f"{name} must be a pandas or Polars frame or an Arrow table, not {type(frame).__name__}. "
        "read_table turns a file into one."
    )


def _blank_of(column: Any) -> Any:
    if pa.types.is_dictionary(column.type) and column.num_chunks:
        return column.unify_dictionaries().chunk(0).take(pa.array([], pa.int64()))
    return pa.array([], column.type)


def _typed(column: pl.Series, is_amount: bool) -> pl.Series:
    if column.dtype == pl.Object:
        return from_objects(column.to_list(), is_amount=is_amount)
    if column.dtype == pl.Extension:
        return from_columns(column.to_frame().to_arrow()).to_series()
    return column
