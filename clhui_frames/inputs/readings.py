"""What a column of text can be read as, going by all of its cells."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

import polars as pl

from ..frames.cells import are_all_amounts
from ..frames.column_roles import are_amounts, are_flags
from ..frames.series import TEXT_TYPES, is_text, with_gaps
from ..frames.tables import Table
from .dates import Spelling, days_in

Content: TypeAlias = Literal["amounts", "dates", "flags", "text"]
CONTENTS: tuple[Content, ...] = ("amounts", "dates", "flags", "text")

_UNSORTED_TIME = r"^\d:\d\d|^1899-12-3"  # a workbook puts a day before a time


class Profile(NamedTuple):
    """What a condition must know of a column. Those of its parts are `merged`."""

    dtype: pl.DataType
    contents: frozenset[Content] = frozenset(CONTENTS)
    """The readings that every cell of text allows."""
    has_dates: bool = False
    """Whether some cells are dates, or times of day that do not sort by their letters."""
    is_iso: bool = True
    """Whether every cell that has digits starts with a day such as 2026-01-31."""
    has_numbers: bool = False
    """Whether most are."""
    has_codes: bool = False
    """Whether some number has a leading zero, as `007` does."""
    widths: frozenset[int] = frozenset()
    is_padded: bool = False
    """Whether some text has outer spaces."""

    @staticmethod
    def of(cells: pl.Series, date_format: str | None) -> "Profile":
        if not is_text(cells):
            return Profile(cells.dtype)
        distinct = cells.unique().drop_nulls().cast(pl.String)
        bare = distinct.str.strip_chars()
        text = with_gaps(bare).drop_nulls()
        text = text.filter(text != cells.name)  # a header that is repeated among the rows
        first = _as_dates(text.head(50), date_format)
        are_dates = not first.has_nulls() and not _as_dates(text[50:], date_format).has_nulls()
        has_numbers = are_amounts(text)
        fits: dict[Content, bool] = {
            "amounts": are_all_amounts(text),
            "dates": are_dates,
            "flags": are_flags(text),
            "text": True,
        }
        has_dates = first.count() > 0 and not has_numbers
        return Profile(
            pl.String(),
            frozenset(content for content in fits if fits[content]),
            has_dates or text.str.contains(_UNSORTED_TIME).any(),
            text.str.contains(r"^\d{4}-\d\d-\d\d|^\D*$").all(),
            has_numbers,
            text.str.contains(r"^0\d").any(),
            frozenset(text.str.len_bytes().unique()),
            (bare != distinct).any(),
        )

    def merged(self, other: "Profile") -> "Profile":
        """Text decides the type, unless it is all gaps, as where a file lacks the column."""
        is_blank = self.dtype in (pl.Null, pl.String) and not self.widths
        return Profile(
            other.dtype if other.widths or (is_blank and other.dtype != pl.Null) else self.dtype,
            self.contents & other.contents,
            self.has_dates or other.has_dates,
            self.is_iso and other.is_iso,
            self.has_numbers or other.has_numbers,
            self.has_codes or other.has_codes,
            self.widths | other.widths,
            self.is_padded or other.is_padded,
        )

    @property
    def readings(self) -> list[Content]:
        """The first reading, and then the others. Most types have no choice."""
        if self.dtype != pl.String:
            return ["amounts"] if self.dtype.is_numeric() else []
        own = [content for content in CONTENTS if content in self.contents]
        if not self.widths or (self.has_codes and "amounts" in own):
            return ["text", *own[:-1]]
        return own

    def sorts_like_numbers(self, quoted: str | None) -> bool:
        """Beside that text. Postcodes are also compared with their first digits."""
        if len(self.widths) != 1:
            return False
        (width,) = self.widths
        return quoted is None or len(quoted) == width or width >= 4


Profiles: TypeAlias = Mapping[str, Profile]
Profiler: TypeAlias = Callable[[pl.Series], Profile]


def merged_profiles(*parts: Profiles) -> Profiles:
    profiles = dict(parts[0])
    for part in parts[1:]:
        profiles = {name: profiles[name].merged(part[name]) for name in profiles}
    return profiles


def profiles_in(parts: Iterable[pl.DataFrame], columns: Sequence[str], of: Profiler) -> Profiles:
    """Of rows that have been read."""
    return merged_profiles(*({name: of(part[name]) for name in columns} for part in parts))


def may_be_text(table: Table, columns: Sequence[str]) -> list[str]:
    """pandas' objects show no type without their rows."""
    schemas = [sheet.cells(columns, rows=0).schema for sheet in table.sheets]
    kinds = (*TEXT_TYPES, pl.List, pl.Array, pl.Null)
    return [name for name in columns if any(schema[name] in kinds for schema in schemas)]


def profiles_of(table: Table, columns: Sequence[str], of: Profiler) -> Profiles:
    """Before the rows are read. Only the distinct values of text are fetched for it."""
    texts, empty = may_be_text(table, columns), table.sample(columns, 0)
    return {
        name: of(table.aggregate(name, pl.LazyFrame.unique) if name in texts else empty[name])
        for name in columns
    }


def _as_dates(text: pl.Series, date_format: str | None) -> pl.Series:
    if not text.str.contains(r"\d\D+\d|\d{6}").any():  # which is much quicker to tell
        return pl.Series(dtype=pl.Date).clear(len(text))
    return Spelling.of(days_in(text), date_format).read(text)
