"""Weeks, months and rolling windows, as groups. docs/groups.md has the rules.

Each cell of the sales is parted by period. A period or a window is then a set of cells, like any
other group.
"""

from datetime import date, datetime
from typing import NamedTuple

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.lists import Lists
from ..core.progress import Progress
from ..engine.loaded import Loaded
from ..engine.sales import LocalSales
from ..errors import InputError, counted, warn
from ..frames.ids import factorize_rows
from ..options import Every
from .groups import Groups

PERIOD = "period"
WHOLE_SHARE = 0.8
"""Of its trading days, that the sales must span for a period not to be partial."""

_INTERVALS = {"day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}


class Calendar(NamedTuple):
    """All periods from the first sale to the last, known by their places."""

    every: Every
    starts: pl.Series
    whole: range
    """All but a partial first or last one."""
    has_undated: bool

    def place_of(self, days: pl.Series) -> Array:
        """A null is past all periods."""
        places = self.starts.search_sorted(days, "right").to_numpy().astype(np.int64) - 1
        return np.where(days.is_null().to_numpy(), len(self.starts), places)

    def named(self, value: object) -> int:
        """The period of a day, which may be text such as 2026-01 or 2026-01-31."""
        text = str(value.date() if isinstance(value, datetime) else value)
        try:
            day = date.fromisoformat(text + "-01-01"[max(len(text) - 4, 0) :])
        except ValueError:
            raise InputError(
                f"With every=, baseline is a day such as '2026-01-31', not {value!r}."
            ) from None
        start = pl.Series([day]).dt.truncate(_INTERVALS[self.every])
        return int(self.place_of(start)[0]) if start[0] in self.starts else -1

    def ends_of_windows(self, length: int) -> range:
        return range(self.whole.start + length - 1, self.whole.stop)

    def windows(self, periods: Groups, length: int) -> Groups:
        """Each has its last period's keys. The last key of `periods` is their start."""
        timeline, ends = Timeline.of(periods, self), self.ends_of_windows(length)
        if not ends:
            warn(
                f"window={length} needs as many whole {self.every}s, and the sales have "
                f"{len(self.whole):,}."
            )
        low = np.maximum(timeline.period, ends.start)
        counts = np.maximum(
            np.minimum(timeline.period + min(length, ends.stop), ends.stop) - low, 0
        )
        part = np.repeat(np.arange(len(low)), counts)
        end = low[part] + np.arange(len(part)) - np.searchsorted(part, part)
        distinct, window = np.unique(timeline.code(part, end), return_inverse=True)
        parts = Lists.grouping(window)
        cells = periods.cells.take(part[parts.values])
        return Groups(timeline.keys(distinct), Lists(cells.offsets[parts.offsets], cells.values))

    def say_what_is_left_out(self, *, partial: bool) -> None:
        if self.has_undated:
            warn("Baskets with no date are in no period, and are left out.")
        ends = {0, len(self.starts) - 1} - {*self.whole[:1], *self.whole[-1:]}
        if partial and len(self.starts) and ends:
            days = " and ".join(str(self.starts[end]) for end in sorted(ends))
            warn(
                f"Left out {counted(len(ends), f'partial {self.every}')}, from {days}: the sales "
                "span under four fifths of the trading days."
            )


class Timeline(NamedTuple):
    """Groups whose last key is a period. A *series* is those that agree in the other keys."""

    calendar: Calendar
    period: Array
    series: Array
    series_keys: pl.DataFrame

    @staticmethod
    def of(groups: Groups, calendar: Calendar) -> "Timeline":
        *others, starts = groups.keys
        series, keys = factorize_rows(others) if others else (np.zeros(len(starts)), pl.DataFrame())
        return Timeline(calendar, calendar.place_of(starts), series.astype(np.int64), keys)

    def code(self, groups: Array, periods: Array) -> Array:
        """A number for each of these groups' series in a period, which sorts as groups do."""
        codes: Array = self.series[groups] * len(self.calendar.starts) + periods
        return codes

    def keys(self, codes: Array) -> pl.DataFrame:
        series, period = np.divmod(codes, max(len(self.calendar.starts), 1))
        columns = [column.gather(series) for column in self.series_keys]
        return pl.DataFrame([*columns, self.calendar.starts.gather(period)])


def in_periods(data: Loaded, every: Every, progress: Progress) -> tuple[Loaded, Calendar]:
    """The same sales, whose cells have the column PERIOD too."""
    _require_date(data)
    summary, interval = data.summary, _INTERVALS[every]
    days = data.sales.fold(_days_of_cells, _united, progress)
    traded = days["day"].drop_nulls().unique().sort()
    starts = traded.clear()
    if summary.first_day and summary.last_day:
        first = traded.dt.truncate(interval)[0]
        starts = pl.date_range(first, summary.last_day, interval, eager=True)
    whole = _whole_periods(starts, traded, interval)
    calendar = Calendar(every, starts.alias(PERIOD), whole, days["day"].has_nulls())

    codes = np.unique(_codes(days["cell"].to_numpy(), days["day"], calendar))
    cell, period = np.divmod(codes, len(starts) + 1)
    columns = [column.gather(cell) for column in data.cells]
    cells = pl.DataFrame([*columns, calendar.starts.extend_constant(None, 1).gather(period)])
    sales, currencies = data.sales.changed(_parted, calendar, codes), data.currencies.of_parts(cell)
    return data._replace(sales=sales, cells=cells, currencies=currencies), calendar


def _require_date(data: Loaded) -> None:
    if data.summary.date is None:
        doubt = data.summary.date_doubt
        remedy = (
            f"{doubt}. Say how it is spelled with date_format="
            if doubt
            else "name its column with date="
        )
        raise InputError(f"every= needs the date of the sales: {remedy}.")
    if PERIOD in data.cells.columns:
        raise InputError(f"every= adds the column {PERIOD!r}, and by= has one already. Rename it.")


def _whole_periods(starts: pl.Series, traded: pl.Series, interval: str) -> range:
    def is_partial(start: pl.Series) -> bool:
        stop = start.dt.offset_by(interval)[0]
        days = pl.date_range(start[0], stop, closed="left", eager=True)
        days = days.filter(days.dt.weekday().is_in(traded.dt.weekday().unique().implode()))
        return days.is_between(traded[0], traded[-1]).sum() < WHOLE_SHARE * len(days)

    if starts.is_empty():
        return range(0)
    return range(is_partial(starts[:1]), len(starts) - is_partial(starts[-1:]))


def _days(part: LocalSales) -> pl.Series:
    assert part.properties.date is not None
    return part.properties.date.dt.date()


def _days_of_cells(part: LocalSales, _: Progress) -> pl.DataFrame:
    return pl.DataFrame({"cell": part.properties.cell, "day": _days(part)}).unique()


def _united(*frames: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(frames).unique()


def _codes(cells: Array, days: pl.Series, calendar: Calendar) -> Array:
    codes: Array = cells.astype(np.int64) * (len(calendar.starts) + 1) + calendar.place_of(days)
    return codes


def _parted(part: LocalSales, calendar: Calendar, codes: Array) -> LocalSales:
    cell = np.searchsorted(codes, _codes(part.properties.cell, _days(part), calendar))
    return LocalSales(part.indexed, part.properties._replace(cell=cell))
