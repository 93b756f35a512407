"""The door: frames of every kind come in here, and leave as Polars columns."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from numbers import Number
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import polars as pl
import pyarrow as pa

from ..core.threads import refuse_fork
from ..errors import InputError, counted, some, warn
from .series import from_arrow, from_objects, from_pandas, is_instance

if TYPE_CHECKING:
    import pandas as pd

Frame: TypeAlias = Any
"""A pandas or Polars frame, an Arrow table, or whatever has the Arrow stream interface."""

Library: TypeAlias = Literal["pandas", "polars", "arrow"]


class Table(ABC):
    """Named columns, of which only those that are asked for get read."""

    library: Library = "polars"
    """Whose frames the results from this table are."""

    name: str
    """What messages call it: `df`, `taxonomy_df` or a path."""

    columns: list[str]

    skipped_rows = 0
    """How many incomplete rows the last `read` dropped, having been told to."""

    @abstractmethod
    def is_numeric(self, column: str) -> bool:
        """Whether the column holds numbers."""

    @abstractmethod
    def read(self, ids: Sequence[str], amounts: Sequence[str] = ()) -> pl.DataFrame:
        """Read columns, named exactly as in `columns`. A name that is given twice comes once."""

    def blank(self, column: str) -> Any:
        """A column that has been read, with no rows and in its own type; None if it has none."""
        return None

    def preview(self, columns: Sequence[str]) -> pl.DataFrame:
        """The first rows, to explain an error with."""
        return self.read(columns).head(1000)

    def find(self, name: str) -> str | None:
        """The column of that name, or else the one that differs only in case and outer spaces."""
        matches = [self.columns[place] for place in places_of(name, self.columns)]
        if len(matches) > 1:
            raise InputError(
                f"{self.name} has {len(matches)} columns that could be {name!r}: {some(matches)}. "
                "Rename or drop all but one."
            )
        return matches[0] if matches else None

    def require(self, name: str, keyword: str) -> str:
        """Like `find`, for a column that must exist. `keyword` is the option that names it."""
        column = self.find(name)
        if column is None:
            raise InputError(
                f"{self.name} has no column {name!r}. Its columns are {some(self.columns, 40)}. "
                f"Name the right one with {keyword}=."
            )
        return column


def warn_of_skipped(rows: int, table: str) -> None:
    if rows:
        warn(f"Skipped {counted(rows, 'incomplete row')} of {table}.")


def places_of(name: str, columns: Sequence[str]) -> list[int]:
    """Where the columns of that name are, or else those that differ only in case and spaces."""
    exact = [place for place, column in enumerate(columns) if column == name]
    return exact or [p for p, column in enumerate(columns) if folded(column) == folded(name)]


def folded(name: object) -> str:
    """A column's name without its case, outer spaces and line breaks."""
    return " ".join(str(name).split()).casefold()


class PolarsTable(Table):
    def __init__(self, frame: pl.DataFrame | pl.LazyFrame, name: str) -> None:
        self.frame, self.name = frame, name
        self.schema = frame.collect_schema()
        self.columns = self.schema.names()

    def is_numeric(self, column: str) -> bool:
        return self.schema[column].is_numeric()

    def blank(self, column: str) -> pl.Series:
        return pl.Series(dtype=self.schema[column])

    def read(self, ids: Sequence[str], amounts: Sequence[str] = ()) -> pl.DataFrame:
        wanted = list(dict.fromkeys([*ids, *amounts]))
        if isinstance(self.frame, pl.LazyFrame):
            frame = self.frame.select(pl.nth([*map(self.columns.index, wanted)])).collect()
        else:
            frame = self.frame
        return pl.DataFrame([_typed(frame[column], column in amounts) for column in wanted])


class PandasTable(Table):
    library = "pandas"

    def __init__(self, frame: "pd.DataFrame", name: str) -> None:
        self.frame, self.name = frame, name
        columns = [str(column) for column in frame.columns]
        self.index_levels = {
            str(level): level
            for level in frame.index.names
            if level is not None and str(level) not in columns
        }
        self.columns = [*self.index_levels, *columns]

    def is_numeric(self, column: str) -> bool:
        values = self._values(column)
        if values.dtype == object:  # one "n/a" must not hide a column of prices
            return any(isinstance(value, Number) and value == value for value in values)
        return from_pandas(values[:1], is_amount=True).dtype.is_numeric()

    def read(self, ids: Sequence[str], amounts: Sequence[str] = ()) -> pl.DataFrame:
        wanted = dict.fromkeys([*ids, *amounts])
        return pl.DataFrame(
            {c: from_pandas(self._values(c), is_amount=c in amounts) for c in wanted}
        )

    def blank(self, column: str) -> "pd.Series[Any]":
        import pandas as pd

        values = pd.Series(self._values(column))
        # Intervals are kept as text, which neither sorts nor parses, so they are looked up.
        is_interval = isinstance(values.dtype, pd.IntervalDtype)
        return (values.astype("category") if is_interval else values).iloc[:0].copy()

    def _values(self, column: str) -> "pd.Series[Any] | pd.Index[Any]":
        if column in self.index_levels:
            return self.frame.index.get_level_values(str(self.index_levels[column]))
        return self.frame.iloc[:, self.columns.index(column) - len(self.index_levels)]


class ArrowTable(Table):
    """An Arrow stream. It can be read once."""

    def __init__(self, source: Frame, name: str) -> None:
        self.library = "arrow" if isinstance(source, pa.Table) else "polars"
        self.reader, self.name = pa.RecordBatchReader.from_stream(source), name
        self.columns = self.reader.schema.names
        self.blanks: dict[str, Any] = {}

    def blank(self, column: str) -> Any:
        return self.blanks[column] if self.library == "arrow" else None

    def is_numeric(self, column: str) -> bool:
        return from_arrow(self.reader.schema.empty_table()[column]).dtype.is_numeric()

    def read(self, ids: Sequence[str], amounts: Sequence[str] = ()) -> pl.DataFrame:
        wanted = list(dict.fromkeys([*ids, *amounts]))
        schema = pa.schema(map(self.reader.schema.field, wanted))
        table = pa.Table.from_batches((batch.select(wanted) for batch in self.reader), schema)
        self.blanks = {c: _blank_of(table[c]) for c in wanted}
        return pl.DataFrame({c: from_arrow(table[c]) for c in wanted})


class PartitionedTable(Table):
    """A table in parts, which Dask's workers read one by one."""

    @abstractmethod
    def parts(self, columns: Sequence[str]) -> list[Any]:
        """For each part, a Dask Delayed that gives a Table with at least these columns."""


class DaskTable(PartitionedTable):
    library = "pandas"

    def __init__(self, frame: Frame, name: str) -> None:
        self.frame, self.name = frame, name
        self.empty = PandasTable(frame._meta, name)
        self.columns = self.empty.columns

    def is_numeric(self, column: str) -> bool:
        return self.empty.is_numeric(column)

    def blank(self, column: str) -> "pd.Series[Any] | None":
        import pandas as pd
        from dask.dataframe.utils import has_known_categories

        blank = self.empty.blank(column)
        if isinstance(blank.dtype, pd.CategoricalDtype):
            return blank if len(blank.cat.categories) and has_known_categories(blank) else None
        # Dask has put its own type on text, in place of the caller's.
        return None if isinstance(blank.dtype, pd.StringDtype) else blank

    def read(self, ids: Sequence[str], amounts: Sequence[str] = ()) -> pl.DataFrame:
        return PandasTable(self._only([*ids, *amounts]).compute(), self.name).read(ids, amounts)

    def preview(self, columns: Sequence[str]) -> pl.DataFrame:
        return PandasTable(self._only(columns).partitions[0].compute(), self.name).preview(columns)

    def parts(self, columns: Sequence[str]) -> list[Any]:
        from dask.delayed import delayed

        return [delayed(PandasTable)(part, self.name) for part in self._only(columns).to_delayed()]

    def _only(self, columns: Sequence[str]) -> Frame:
        return self.frame[[column for column in self.frame.columns if str(column) in columns]]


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
        return DaskTable(frame, name)
    is_column = isinstance(frame, pl.Series) or is_instance(frame, "pandas", "Series")
    if hasattr(frame, "__arrow_c_stream__") and not is_column:
        return ArrowTable(pa.table(frame) if is_small else frame, name)
    raise InputError(
        f"{name} must be a pandas or Polars frame or an Arrow table, not {type(frame).__name__}. "
        "read_table turns a file into one."
    )


def _blank_of(column: Any) -> Any:
    if pa.types.is_dictionary(column.type) and column.num_chunks:
        column = column.unify_dictionaries().chunk(0)
        return column.take(pa.array([], pa.int64()))
    return pa.array([], column.type)


def _typed(column: pl.Series, is_amount: bool) -> pl.Series:
    if column.dtype == pl.Object:
        return from_objects(column.to_list(), is_amount=is_amount).alias(column.name)
    return column
