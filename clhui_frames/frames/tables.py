"""What the user gave, as sheets under one name and one header."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal, TypeAlias, TypeVar

import polars as pl

from ..core.pool import Pool
from ..errors import InputError, StorageError, some
from .cells import DecimalMark, integers_if_unchanged, parse_amounts
from .keys import stacked, stacked_frames
from .names import Places, folded, listing_of, united
from .parsing import Cells, Reading, Request, parse, tidied
from .sheets import FILE_COLUMN, ORIGIN, Filter, Sheet

Frame: TypeAlias = Any
"""A pandas or Polars frame, an Arrow table, or whatever has the Arrow stream interface."""

Library: TypeAlias = Literal["pandas", "polars", "arrow"]
Out = TypeVar("Out")

SAMPLE_ROWS = 10_000
SAMPLE_SHEETS = 8
SCANS_AT_ONCE = 8


class MissingColumnError(InputError):
    """A keyword names a column that is not there, or is needed to choose among those that are."""


@dataclass(frozen=True, repr=False)
class Table:
    name: str
    """What messages call it: `df`, `taxonomy_df` or a path."""
    sheets: Sequence[Sheet]
    library: Library = "polars"
    """Whose frames the results from this table are."""
    index_levels: Collection[str] = ()
    """The first columns, where they are a pandas frame's named index."""
    is_file: bool = False
    """Whether it comes from the command, whose flags a message should then name."""
    remarks: Mapping[str, str] = field(default_factory=dict)
    """How it was read, under headings for the summary."""
    origins: Literal["exports", "tables"] | None = None
    """If it has the column ORIGIN: whether the files are text or workbooks, as tills write them."""
    folders: Sequence[str] = ()
    """The columns that come from folders such as `store=7`."""
    skip_incomplete: bool = False
    has_integer_ids: bool = False
    """Whether a column of ids becomes integers, where that changes no id."""
    refuse_changed: Callable[[], None] = lambda: None
    """Raises if a file was replaced after it was listed, as old and new rows may then be mixed."""
    parts: Callable[[Sequence[str]], list[Any]] | None = None
    """On Dask: for each part, a Delayed of an Opener of at least these columns. The sheets are
    then only for a look at the first rows."""

    @cached_property
    def columns(self) -> list[str]:
        names = united([*(sheet.columns for sheet in self.sheets), self.folders])
        return [name for name in names if name != ORIGIN]

    @cached_property
    def places(self) -> Places:
        return Places(self.columns)

    @property
    def doubts(self) -> dict[str, str]:
        return {file: doubt for sheet in self.sheets for file, doubt in sheet.doubts.items()}

    @property
    def can_skip(self) -> bool:
        return all(sheet.can_skip for sheet in self.sheets)

    def find(self, name: str) -> str | None:
        """The column of that name, or else the one that differs only in case and outer spaces.

        `file` is not listed among the columns of files, but is there for whoever asks for it.
        """
        matches = [self.columns[place] for place in self.places(name)]
        if len(matches) > 1:
            raise InputError(
                f"{self.name} has {len(matches)} columns that could be {name!r}: {some(matches)}. "
                "Rename or drop all but one."
            )
        if matches:
            return matches[0]
        return FILE_COLUMN if folded(name) == FILE_COLUMN and self.sheets[0].file else None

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

    def read(self, ids: Sequence[str], amounts: Sequence[str] = ()) -> pl.DataFrame:
        """Read columns, named exactly as in `columns`. A name that is given twice comes once."""
        return self.lines(Request(ids, amounts)).rows

    def lines(self, request: Request) -> Reading:
        return self.parsed(self.cells(request), request)

    def cells(self, request: Request, where: Filter | None = None) -> list[Cells]:
        """The first half of `lines`. Between the two, columns may be added and rows ruled out."""

        def read(sheet: Sheet) -> Cells:
            columns, required, amounts = request.columns, request.checked, request.amounts
            rows = sheet.cells(columns, required=required, amounts=amounts, where=where)
            return Cells(sheet, rows)

        parts = self.each(read)
        self.refuse_changed()
        return parts

    def parsed(self, parts: Sequence[Cells], request: Request) -> Reading:
        rows, findings = parse(parts, request, self.name, skip_incomplete=self.skip_incomplete)
        ids = [rows[name] for name in request.ids if name not in request.amounts]
        if not self.has_integer_ids:
            ids = [column for column in ids if not self.sheets[0].places(column.name)]
        numbers = {c.name: integers_if_unchanged(c) for c in ids if c.dtype == pl.String}
        return Reading(rows.with_columns(numbers.values()) if numbers else rows, findings)

    def sample(self, columns: Sequence[str], rows: int = SAMPLE_ROWS) -> pl.DataFrame:
        """Up to so many rows, unchecked. They are the first of several files, which may differ."""

        def head(sheet: Sheet, count: int) -> pl.DataFrame:
            return tidied(sheet.cells(columns, rows=count), sheet)

        if len(self.sheets) == 1:
            return head(self.sheets[0], rows)
        step = -(-len(self.sheets) // SAMPLE_SHEETS)
        spread = self.sheets[::step]
        heads = self.each(lambda sheet: head(sheet, rows // len(spread)), spread)
        unseen = [name for name in columns if not any(own[name].count() for own in heads)]
        others = [s for at, s in enumerate(self.sheets) if at % step and any(map(s.places, unseen))]
        heads += self.each(lambda sheet: head(sheet, rows // SAMPLE_SHEETS), others[:SAMPLE_SHEETS])
        return stacked_frames(heads)

    def aggregate(self, name: str, query: Callable[[pl.LazyFrame], pl.LazyFrame]) -> pl.Series:
        """Each sheet's answer to a query on one column."""
        return stacked(*self.each(lambda sheet: sheet.aggregate(name, query)))

    def blank(self, column: str) -> Any:
        """See `Sheet.blank`. The ordered categories of several files are taken together."""
        blanks = [
            sheet.blank(places[0]) if (places := sheet.places(column)) else None
            for sheet in self.sheets
        ]
        if len(blanks) == 1:
            return blanks[0]
        if not all(isinstance(b, pl.Series) and isinstance(b.dtype, pl.Enum) for b in blanks):
            return None
        categories = pl.concat([blank.dtype.categories for blank in blanks if blank is not None])
        return pl.Series(dtype=pl.Enum(categories.unique(maintain_order=True)))

    @property
    def decimal(self) -> DecimalMark:
        return file.decimal if (file := self.sheets[0].file) else DecimalMark()

    def as_amounts(self, text: pl.Series) -> pl.Series:
        return parse_amounts(text, self.decimal, [], lambda _: self.name)

    def each(
        self, function: Callable[[Sheet], Out], sheets: Sequence[Sheet] | None = None
    ) -> list[Out]:
        """Map over the sheets. Scans may have to wait for a store, so they run side by side."""
        sheets = self.sheets if sheets is None else sheets
        if len(sheets) < 2 or not self.can_skip:
            return list(map(function, sheets))
        with Pool(SCANS_AT_ONCE) as pool:
            return list(pool.map(function, sheets))


class Opener:
    """A part of a table, for the task that reads it to open. A Table cannot be sent to another
    worker, and a `partial` would show its cells in Dask's log of a task that fails."""

    def __init__(self, open_: Callable[..., Table], *arguments: Any) -> None:
        self.open = partial(open_, *arguments)


def glance_at(table: Table, columns: Sequence[str], rows: int = SAMPLE_ROWS) -> pl.DataFrame:
    """A sample of those columns that can be read. One that is only looked at must fail no call."""
    names = [name for name in dict.fromkeys(columns) if len(table.places(name)) < 2]
    try:
        return table.sample(names, rows) if names else pl.DataFrame()
    except StorageError:
        raise
    except (Exception, pl.exceptions.PanicException):  # a lazy frame's function may raise anything
        if len(names) == 1:
            return pl.DataFrame()
    halves = (glance_at(table, half, rows) for half in (names[::2], names[1::2]))
    return pl.DataFrame([column for half in halves for column in half])
