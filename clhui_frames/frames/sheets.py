"""A frame, a file or a worksheet, whatever it is, as a name and a LazyFrame of its columns."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import polars as pl

from ..errors import InputError
from .cells import DecimalMark
from .counts import CELLS_AT_ONCE, Filled
from .faults import hidden
from .names import Places, listing_of, values_named
from .series import with_plain_type

FILE_COLUMN = "file"
ORIGIN = hidden(FILE_COLUMN)
"""An unlisted column with each line's file, where files may each number their own receipts."""
ROW = hidden("#row")
"""An unlisted column with each row's place in its file, where some rows were not read."""

Filter: TypeAlias = Callable[[pl.LazyFrame], pl.LazyFrame]
"""Leaves out those rows of a scan that it can tell are not wanted."""


class Wanted(NamedTuple):
    """Columns go by their places, since a header may repeat a name."""

    places: Sequence[int]
    amounts: Collection[int] = ()
    """Those that are to be numbers, for a source that can gain from knowing."""
    rows: int | None = None
    """Only so many of the first."""
    is_numbered: bool = False
    """Whether ROW is to follow them. It is asked only of a file that can skip."""


class FileTraits(NamedTuple):
    """What a file has, and a frame lacks. Its text is parsed, and its gaps have line numbers."""

    constants: Mapping[str, str | None]
    """The columns that come from where it lies: its name, and folders such as `store=7`."""
    decimal: DecimalMark
    numbers: Callable[[Sequence[int]], list[int]]
    """The numbers by which a person finds some rows, given in rising order."""
    row_noun: str = "row"
    has_types: bool = True
    """Without, its cells come as `stripped` text."""
    marks_numbers: bool = False
    """Whether the amounts that were stored as numbers have an exponent. The others were typed."""


@dataclass(frozen=True, repr=False)
class Sheet:
    name: str
    columns: list[str]
    scan: Callable[[Wanted], pl.LazyFrame]
    """It takes the columns, as those of pandas and of CSV cost time to convert, used or not."""
    can_skip: bool = False
    """Whether a filter on the scan saves reading."""
    file: FileTraits | None = None
    doubts: Mapping[str, str] = field(default_factory=dict)
    """See `Findings`."""
    failures: Callable[[], AbstractContextManager[Any]] = nullcontext
    """Puts an error in reading into words."""
    blank: Callable[[int], Any] = lambda _: None
    """A column that has been read, with no rows and in its own type; None if it has none."""
    stream: Callable[[Sequence[int]], Iterator[pl.DataFrame]] | None = None
    """For `batches`, where a scan would hold all the rows at once."""
    filled: Callable[[Sequence[int]], tuple[int, Iterator[Filled]]] | None = None
    """Where columns may be sparse: the number of rows, and the cells of a wide table that count."""

    @cached_property
    def places(self) -> Places:
        return Places(self.columns)

    def cells(
        self,
        names: Sequence[str],
        *,
        required: Collection[str] = (),
        amounts: Collection[str] = (),
        rows: int | None = None,
        where: Filter | None = None,
    ) -> pl.DataFrame:
        """The columns as they are, under these names. One that it lacks is a constant, or empty."""
        stored = {name: at[0] for name in names if (at := self.places(name))}
        for name in required:
            self.require(name)
        if not names:
            return pl.DataFrame()
        places = list(dict.fromkeys(stored.values())) or [0]
        if len(places) != len(stored):  # no column, or one under two names: a filter would miss it
            where = None
        numbers = {stored[name] for name in amounts if name in stored}
        with self.failures():
            frame = self.scan(Wanted(places, numbers, rows, bool(where and self.file)))
            if where:
                names_read = enumerate([*stored, ROW] if self.file else stored)
                frame = where(frame.select(pl.nth(at).alias(name) for at, name in names_read))
            collected = self.collect(frame)
        read = dict(zip(places, collected, strict=False))
        columns = {n: with_plain_type(read[at], n in amounts) for n, at in stored.items()}
        if self.file and not self.file.has_types:
            columns = _without_headers(columns, [self.columns[at] for at in stored.values()])
        if missing := [name for name in names if name not in stored]:
            columns |= self._supplied(missing, beside=list(columns.values() or read.values()))
        cells = pl.DataFrame({name: columns[name] for name in names})
        return cells.with_columns(collected[ROW]) if ROW in collected.columns else cells

    def collect(self, frame: pl.LazyFrame) -> pl.DataFrame:
        """Columns that are in memory already need not be cut up for streaming."""
        return frame.collect(engine="auto" if self.can_skip else "in-memory")

    def aggregate(self, name: str, query: Callable[[pl.LazyFrame], pl.LazyFrame]) -> pl.Series:
        """The answer to a query on one column, which Polars may find with little reading."""
        if not (places := self.places(name)):
            return query(self.constant(name, 1).to_frame().lazy()).collect().to_series()
        with self.failures():
            answer = self.collect(query(self.scan(Wanted(places[:1]))))
        return with_plain_type(answer.to_series(), is_amount=False).alias(name)

    def batches(self, places: Sequence[int]) -> Iterator[pl.DataFrame]:
        """All rows, in pieces that each fit in memory."""
        with self.failures():
            if self.stream:
                yield from self.stream(places)
            elif self.can_skip:
                rows = max(1000, CELLS_AT_ONCE // len(places))
                yield from self.scan(Wanted(places)).collect_batches(chunk_size=rows)
            else:
                yield self.collect(self.scan(Wanted(places)))

    def constant(self, name: str, rows: int) -> pl.Series:
        if name == ORIGIN:
            return pl.repeat(self.name, rows, dtype=pl.Categorical, eager=True).alias(name)
        value = next(iter(self._constants(name)), None)
        return pl.repeat(value, rows, dtype=pl.String, eager=True).alias(name)

    def _supplied(self, names: Sequence[str], beside: Sequence[pl.Series]) -> dict[str, pl.Series]:
        """Constants, but in the empty rows, which must stay empty."""
        is_empty = pl.select(pl.all_horizontal(cells.is_null() for cells in beside)).to_series()
        columns = {name: self.constant(name, len(is_empty)) for name in names}
        if is_empty.any():
            return {name: cells.set(is_empty, None) for name, cells in columns.items()}
        return columns

    def _constants(self, name: str) -> list[str | None]:
        return values_named(name, self.file.constants if self.file else {})

    def require(self, name: str) -> None:
        """A stored column wins over a constant."""
        places = self.places(name)
        if len(places) > 1 and self.file:
            raise InputError(f"{self.name} has {len(places)} columns named {name!r}.")
        if not (places or self._constants(name) or name == ORIGIN):
            raise InputError(
                f"{self.name} has no column {name!r}, which other files have. Its columns seem to "
                f"be {listing_of(self.columns)}."
            )


def scan_lazily(frame: pl.LazyFrame, wanted: Wanted) -> pl.LazyFrame:
    columns = frame.select(pl.nth(wanted.places))
    if wanted.rows is None:
        return columns
    # Even for a head of no rows, Polars may run a lazy frame's functions.
    return columns.head(wanted.rows) if wanted.rows else columns.clear()


def scan_numbered(frame: pl.LazyFrame, span: range | None, wanted: Wanted) -> pl.LazyFrame:
    """Of a file, or of a `span` of its rows. Its first column is ROW, added right after the scan:
    added any later, or with a slice for the span, it would keep Polars from skipping."""
    if span is not None:
        rows = pl.col(ROW)
        frame = frame.filter(rows >= span.start, rows < span.stop).with_columns(rows - span.start)
    places = [place + 1 for place in wanted.places]
    return scan_lazily(
        frame, wanted._replace(places=[*places, 0] if wanted.is_numbered else places)
    )


def sheet_of(frame: pl.DataFrame, name: str, **traits: Any) -> Sheet:
    """Of rows that are in memory."""

    def scan(wanted: Wanted) -> pl.LazyFrame:
        return pl.DataFrame(map(frame.to_series, wanted.places)).slice(0, wanted.rows).lazy()

    return Sheet(name, frame.columns, scan, **traits)


def _without_headers(columns: dict[str, pl.Series], header: Sequence[str]) -> dict[str, pl.Series]:
    """Empty the rows that repeat the header, as in exports that were joined end to end."""
    if len(columns) < 2 or any(column.dtype != pl.String for column in columns.values()):
        return columns
    is_header = pl.repeat(True, len(next(iter(columns.values()))), eager=True)
    for column, name in zip(columns.values(), header, strict=True):
        is_header &= column.is_in([name, f"\N{ZERO WIDTH NO-BREAK SPACE}{name}"]).fill_null(False)
        if not is_header.any():
            return columns
    return {name: column.set(is_header, None) for name, column in columns.items()}
