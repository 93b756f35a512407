"""A table of any origin, as named Polars columns that are read on request."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, TypeAlias

import polars as pl

from ..errors import InputError, StorageError, some
from .column_roles import look_like_data
from .counts import Filled, filled_cells
from .faults import hidden
from .findings import Findings

Frame: TypeAlias = Any
"""A pandas or Polars frame, an Arrow table, or whatever has the Arrow stream interface."""

Library: TypeAlias = Literal["pandas", "polars", "arrow"]

SAMPLE_ROWS = 10_000

FILE_COLUMN = "file"
ORIGIN = hidden(FILE_COLUMN)
"""An unlisted column with each line's file, where files may each number their own receipts."""


class MissingColumnError(InputError):
    """A keyword names a column that is not there, or is needed to choose among those that are."""


class Screened(NamedTuple):
    cells: list[pl.DataFrame]
    kept: list[pl.Series | None]
    """For each frame, a mask of the rows that count; None for all."""
    findings: Findings


def _unscreened(cells: list[pl.DataFrame]) -> Screened:
    return Screened(cells, [None] * len(cells), Findings())


class Request(NamedTuple):
    """The columns of the sales, by how they are to be read."""

    ids: Sequence[str]
    amounts: Sequence[str] = ()
    others: Sequence[str] = ()
    """Taken as they are, so that they cause no error. Where a file lacks one, it is empty."""
    filled: Sequence[str] = ()
    """Those that no row may leave empty. A file can say on which lines they are."""
    tid: Sequence[str] = ()
    screen: Callable[[list[pl.DataFrame]], Screened] = _unscreened
    """Sees each file's cells before they are checked. It may add columns, and rule rows out."""


class Bounds(NamedTuple):
    """What a file's index says of one column, for each block of rows. Null is not known."""

    rows: pl.Series
    low: pl.Series
    high: pl.Series
    is_full: pl.Series
    """Whether no cell is null."""

    @staticmethod
    def of_constant(cell: pl.Series | None, rows: pl.Series) -> "Bounds":
        value = (pl.Series([None]) if cell is None else cell).new_from_index(0, len(rows))
        return Bounds(rows, value, value, value.is_not_null())

    @staticmethod
    def stacked(parts: Sequence["Bounds"]) -> "Bounds":
        """Values of different types have no one order."""
        rows, low, high, is_full = zip(*parts, strict=True)
        if len(dtypes := {part.dtype for part in low} - {pl.Null}) != 1:
            return Bounds.of_constant(None, pl.concat(rows))
        (dtype,) = dtypes
        ends = (pl.concat([part.cast(dtype) for part in end]) for end in (low, high))
        return Bounds(pl.concat(rows), next(ends), next(ends), pl.concat(is_full))


class Reading(NamedTuple):
    rows: pl.DataFrame
    findings: Findings


class Slab(NamedTuple):
    """Some rows of a wide table."""

    height: int
    keys: pl.DataFrame
    cells: list[Filled]


class Table(ABC):
    library: Library = "polars"
    """Whose frames the results from this table are."""

    name: str
    """What messages call it: `df`, `taxonomy_df` or a path."""

    columns: list[str]

    index_levels: Collection[str] = ()
    """The first columns, where they are a pandas frame's named index."""

    is_file = False
    """Whether it comes from the command, whose flags a message should then name."""

    doubts: Mapping[str, str] = MappingProxyType({})
    """See `Findings`."""

    remarks: Mapping[str, str] = MappingProxyType({})
    """How it was read, under headings for the summary."""

    origins: Literal["exports", "tables"] | None = None
    """If it has the column ORIGIN: whether the files are text or workbooks, as tills write them."""

    folders: Collection[str] = ()
    """The columns that come from folders such as `store=7`."""

    can_be_read_again = True

    @abstractmethod
    def read(self, ids: Sequence[str], amounts: Sequence[str] = ()) -> pl.DataFrame:
        """Read columns, named exactly as in `columns`. A name that is given twice comes once."""

    @abstractmethod
    def sample(self, columns: Sequence[str], rows: int = SAMPLE_ROWS) -> pl.DataFrame:
        """Up to so many of the first rows, unchecked. It may have none."""

    def lines(self, request: Request) -> Reading:
        cells = self.read([*request.ids, *request.others], request.amounts)
        (rows,), (kept,), findings = request.screen([cells])
        return Reading(rows if kept is None else rows.filter(kept), findings)

    def bounds(self, columns: Sequence[str], files: int | None = None) -> dict[str, Bounds] | None:
        """What the index of the first so many files says, if their format has one."""
        return None

    def without(self, is_skipped: pl.Series) -> "Table":
        """The same table, less some of the blocks of its `bounds`."""
        raise AssertionError("only a table with an index has blocks")

    def blank(self, column: str) -> Any:
        """A column that has been read, with no rows and in its own type; None if it has none."""
        return None

    def as_amounts(self, text: pl.Series) -> pl.Series:
        """Pieces of cells as numbers. Those that are none stay text, to be refused later."""
        readings = (text.cast(dtype, strict=False) for dtype in (pl.Int64, pl.Float64))
        return next((r for r in readings if r.null_count() == text.null_count()), text)

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        """All rows, in pieces that each fit in memory."""
        yield self.read(columns)

    def slabs(self, keys: Sequence[str], items: Sequence[str]) -> Iterator[Slab]:
        """All rows, without the cells of `items` that count nothing."""
        for batch in self.batches([*keys, *items]):
            cells = list(filled_cells(batch[:, len(keys) :], 0, self.name))
            yield Slab(batch.height, pl.DataFrame([batch[key] for key in keys]), cells)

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
            raise MissingColumnError(
                f"{self.name} has no column {name!r}. Its columns are {self.listing()}. "
                f"Name the right one with {keyword}=."
            )
        return column

    def listing(self) -> str:
        return listing_of(self.columns)


class PartitionedTable(Table):
    """A table in parts, which Dask's workers read one by one."""

    @abstractmethod
    def parts(self, columns: Sequence[str]) -> list[Any]:
        """For each part, a Dask Delayed that gives a Table with at least these columns."""


def listing_of(columns: Sequence[str]) -> str:
    """What follows "Its columns are" in a message."""
    if look_like_data(columns):
        return f"not shown, as their {len(columns):,} names look like a row of data"
    return some((column[:40] for column in columns), 40)


def glance_at(table: Table, columns: Sequence[str], rows: int = SAMPLE_ROWS) -> pl.DataFrame:
    """A sample of those columns that can be read. One that is only looked at must fail no call."""
    names = [name for name in dict.fromkeys(columns) if len(places_of(name, table.columns)) < 2]
    try:
        return table.sample(names, rows) if names else pl.DataFrame()
    except StorageError:
        raise
    except (Exception, pl.exceptions.PanicException):  # a lazy frame's function may raise anything
        if len(names) == 1:
            return pl.DataFrame()
    halves = (glance_at(table, half, rows) for half in (names[::2], names[1::2]))
    return pl.DataFrame([column for half in halves for column in half])


def places_of(name: str, columns: Sequence[str]) -> list[int]:
    """Where the columns of that name are, or else those that differ only in case and spaces."""
    exact = [place for place, column in enumerate(columns) if column == name]
    return exact or [p for p, column in enumerate(columns) if folded(column) == folded(name)]


def folded(name: object) -> str:
    """A column's name without its case, outer spaces and line breaks."""
    return " ".join(str(name).split()).casefold()


def is_unnamed(name: str) -> bool:
    """As the column that a saved pandas index becomes."""
    return name.strip() in ("", "Unnamed: 0")


def only(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """`select` would read a name such as `*` as a pattern, and `frame[[]]` is no rows."""
    return pl.DataFrame([frame[name] for name in names])
