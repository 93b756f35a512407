"""A table of any origin, as named Polars columns that are read on request."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import Any, Literal, NamedTuple, Protocol, Self, TypeAlias

import polars as pl

from ..errors import InputError, some
from .counts import Filled, filled_cells

Frame: TypeAlias = Any
"""A pandas or Polars frame, an Arrow table, or whatever has the Arrow stream interface."""

Library: TypeAlias = Literal["pandas", "polars", "arrow"]

SAMPLE_ROWS = 10_000


class MissingColumnError(InputError):
    """A keyword names a column that is not there, or is needed to choose among those that are."""


class Needs(NamedTuple):
    """What the lines of the sales must be like. A file can say where they are not."""

    filled: Sequence[str]
    basket: Sequence[str]


class Findings(Protocol):
    """What a read noticed that can be judged only for a whole table, and so over all its parts."""

    def __add__(self, other: Self) -> Self: ...

    def report(self) -> None:
        """Warn, or raise."""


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

    findings: Findings | None = None
    """Those of the last `read`."""

    @abstractmethod
    def read(
        self, ids: Sequence[str], amounts: Sequence[str] = (), needs: Needs | None = None
    ) -> pl.DataFrame:
        """Read columns, named exactly as in `columns`. A name that is given twice comes once."""

    @abstractmethod
    def sample(self, columns: Sequence[str], start: int = 0) -> pl.DataFrame:
        """Up to SAMPLE_ROWS rows from about row `start` on, unchecked. It may have none."""

    def dtype(self, column: str) -> pl.DataType | None:
        """The column's type, where that is known without reading it."""
        return None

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
        return some((column[:40] for column in self.columns), 40)


class PartitionedTable(Table):
    """A table in parts, which Dask's workers read one by one.

    Rows have no numbers across parts. A sample from a later row has the first part's rows from
    there on, and the first rows of the last part.
    """

    @abstractmethod
    def parts(self, columns: Sequence[str]) -> list[Any]:
        """For each part, a Dask Delayed that gives a Table with at least these columns."""


def report_findings(*tables: Table | None) -> None:
    for table in tables:
        if table and table.findings:
            table.findings.report()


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
