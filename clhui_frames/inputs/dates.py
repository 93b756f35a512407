"""Dates and times of any type or spelling, as the clock showed them."""

import re
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import polars as pl

from ..frames.ids import factorize

EITHER_ORDER = "its dates could be day-first or month-first"

_ORDERS = ["%d %m %Y", "%m %d %Y", "%y %m %d"]
_PLAIN = ["%Y %m %d", "%d %B %Y", "%B %d %Y", "%Y %B %d"]
_THREE_NUMBERS = r"^\d\d? \d\d? \d\d(\d\d)?$"
_TIME = (
    r"(?:^|T|[\s,]+(?:at )?)(?<h>\d\d?):(?<m>\d\d)(?::(?<s>\d\d)(?:[.,]\d+)?)?"
    r"(?:\s*(?<half>[apAP])\.?[mM]\b\.?)?(?:\s*(?:Z|UTC|[A-Z]{2,3}T)\b)?(?:\s*[-+]\d\d(?::?\d\d)?)?"
)
_SPARE = r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\b(of)\b|(\d)(?:st|nd|rd|th)\b|\b(sep)t\b"


class Spelling(NamedTuple):
    """How one column writes the days that are three numbers."""

    format: str = _ORDERS[0]
    doubt: str = ""
    """Why the format may be wrong. It still tells whether two cells are the same day."""

    @staticmethod
    def of(days: pl.Series, given: str | None = None) -> "Spelling":
        """`days` is from `days_in`, for all of the column."""
        is_open = days.str.contains(_THREE_NUMBERS)
        if given or not is_open.any():
            return Spelling(given or _ORDERS[0])
        readings = {order: _read(days.filter(is_open), order) for order in _ORDERS}
        fewest = min(reading.null_count() for reading in readings.values())
        (best, dates), *rivals = (r for r in readings.items() if r[1].null_count() == fewest)
        # 13/01/26 is also a day of 2013, but a month of such days would then span decades.
        rivals = [r for r in rivals if r[0] != _ORDERS[2] or _span(r[1]) <= _span(dates)]
        if not all(dates.equals(other) for _, other in rivals):
            return Spelling(best, EITHER_ORDER)
        others = _read(days.filter(~is_open), _PLAIN[0]).drop_nulls()
        if len(others) and (others.dt.day() <= 12).all() and (dates.dt.day() > 12).all():
            return Spelling(best, "a spreadsheet seems to have swapped some of its days and months")
        return Spelling(best)

    def read(self, cells: pl.Series) -> pl.Series:
        """Times with no zone; null where a cell spells none."""
        if cells.dtype in (pl.Date, pl.Datetime):
            has_zone = getattr(cells.dtype, "time_zone", None)
            return cells.dt.replace_time_zone(None) if has_zone else cells
        if (times := _iso_times(cells)) is not None:
            return times
        codes, distinct = factorize(cells if cells.dtype.is_numeric() else cells.cast(pl.String))
        return self._times(_as_text(distinct)).gather(codes)

    def _times(self, text: pl.Series) -> pl.Series:
        day_format = _bare(pl.Series([re.split("T?%[HIkl]|%[TRX]", self.format)[0]]), "%").item()
        codes, days = factorize(_days(text))
        readings = (_read(days, spelled) for spelled in [day_format, *_PLAIN])
        day = pl.select(pl.coalesce(*readings)).to_series().gather(codes)
        hour, minute, second, half = text.str.extract_groups(_TIME).struct.unnest()
        hours, is_late = hour.cast(pl.Int64), half.str.to_lowercase() == "p"
        hours = (hours % 12 + 12 * is_late.cast(pl.Int64)).fill_null(hours).fill_null(0)
        seconds = (
            3600 * hours
            + (60 * minute.cast(pl.Int64)).fill_null(0)
            + second.cast(pl.Int64).fill_null(0)
        )
        times = pl.lit(day).cast(pl.Datetime("us")) + pl.duration(seconds=pl.lit(seconds))
        if self.format not in _ORDERS and not re.search("%[:#]?z|%Z", self.format):
            with suppress(pl.exceptions.PolarsError):  # one such as %s has no day to split off
                whole = text.str.to_datetime(self.format, time_unit="us", strict=False)
                times = pl.coalesce(pl.when(whole.dt.year() >= 1900).then(whole), times)
        return pl.select(times).to_series().alias(text.name)


def days_in(cells: pl.Series) -> pl.Series:
    """The distinct days of a column of text, each as bare words and numbers: `5 jan 2026`."""
    if cells.dtype in (pl.Date, pl.Datetime):
        return pl.Series("day", dtype=pl.String)
    if cells.dtype == pl.String and _iso_times(cells.head(100)) is not None:
        cells = cells.str.head(11).unique().str.strip_suffix("T")
    return _days(_as_text(cells.unique())).drop_nulls().unique().alias("day")


def are_dates(cells: pl.Series, given: str | None = None) -> bool:
    """Whether most of a sample are, in whichever order."""
    if cells.dtype in (pl.Date, pl.Datetime):
        return True
    if cells.dtype.is_nested() or not cells.count():
        return False
    cells = cells.drop_nulls().head(50)
    return 2 * Spelling.of(days_in(cells), given).read(cells).count() > len(cells)


def _iso_times(cells: pl.Series) -> pl.Series | None:
    """The quick way, for text that is all as programs write it."""
    first = cells.first(ignore_nulls=True) if cells.dtype == pl.String else None
    if not (match := re.fullmatch(r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d:\d\d)?", str(first))):
        return None
    layout = "%Y-%m-%d" + f"{match[1]}%H:%M:%S" * bool(match[1])
    times = cells.str.to_datetime(layout, time_unit="us", strict=False, cache=not match[1])
    is_whole = times.null_count() == cells.null_count() and (times >= datetime(1900, 1, 1)).all()
    return times if is_whole else None


def _as_text(cells: pl.Series) -> pl.Series:
    """With a gap, pandas makes the day 20260105 a float."""
    if cells.dtype.is_float():
        return cells.cast(pl.Int64, strict=False).cast(pl.String)
    return cells.cast(pl.String, strict=False).str.strip_chars().replace("", None)


def _days(text: pl.Series) -> pl.Series:
    days = text.str.replace(_TIME, " ").str.to_lowercase().str.replace_all(_SPARE, "${3}${4}")
    days = _bare(days).str.replace(r"^(\d{4}|\d\d)(\d\d)(\d\d)$", "${1} ${2} ${3}")
    return days.str.replace(r"^\d+$", "")  # a format would split any other number at will


def _bare(text: pl.Series, kept: str = "") -> pl.Series:
    return text.str.replace_all(f"[^a-zA-Z0-9{kept}]+", " ").str.strip_chars()


def _read(days: pl.Series, spelled: str) -> pl.Series:
    """`%Y` at the end also takes a year of two digits."""
    dates = pl.Series(dtype=pl.Date).clear(len(days))
    for own in dict.fromkeys([spelled, re.sub("%Y$", "%y", spelled)]):
        with suppress(pl.exceptions.PolarsError):  # a caller's format may be no format
            read = days.str.to_date(own, strict=False)
            dates = read.zip_with((read.dt.year() >= 1900).fill_null(False), dates)
    return dates


def _span(dates: pl.Series) -> int:
    days = dates.drop_nulls().cast(pl.Int64).to_list()
    return int(max(days, default=0) - min(days, default=0))
