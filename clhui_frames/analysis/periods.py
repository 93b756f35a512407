"""Weeks, months and rolling windows, as groups.

Each cell of the sales is parted by period. A period or a window is then a set of cells, like any
other group.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.lists import Lists
from ..core.progress import Progress
from ..engine.loaded import Loaded
from ..engine.sales import LocalSales
from ..errors import InputError
from ..frames.ids import factorize_rows
from ..options import Every
from ..results.columns import PERIOD
from .calendars import Calendar
from .groups import Groups


class Timeline(NamedTuple):
    """Groups whose last key is a period. A *series* is those that agree in the other keys.

    A *slot* is a number for one period of one series, with or without a group. Slots are in the
    order of the groups, and a series' are adjacent.
    """

    calendar: Calendar
    period: Array
    series: Array
    series_keys: pl.DataFrame

    @staticmethod
    def of(groups: Groups, calendar: Calendar) -> "Timeline":
        *others, starts = groups.keys
        series, keys = factorize_rows(others) if others else (np.zeros(len(starts)), pl.DataFrame())
        return Timeline(calendar, calendar.place_of(starts), series.astype(np.int64), keys)

    def slots(self, groups: Array, periods: Array) -> Array:
        """Of each of these groups' series, in that period."""
        slots: Array = self.series[groups] * len(self.calendar.starts) + periods
        return slots

    def period_of(self, slots: Array) -> Array:
        return slots % max(len(self.calendar.starts), 1)

    def group_in(self, slots: Array) -> Array:
        """-1 where a slot has no baskets."""
        dated = np.flatnonzero(self.period < len(self.calendar.starts))
        filled = dict(zip(self.slots(dated, self.period[dated]).tolist(), dated, strict=True))
        return np.array([filled.get(slot, -1) for slot in slots.tolist()], np.int64)

    def keys(self, slots: Array) -> pl.DataFrame:
        series = slots // max(len(self.calendar.starts), 1)
        columns = [column.gather(series) for column in self.series_keys]
        return pl.DataFrame([*columns, self.calendar.starts.gather(self.period_of(slots))])


def in_windows(periods: Groups, calendar: Calendar, length: int) -> Groups:
    """Each has its last period's keys."""
    timeline, ends = Timeline.of(periods, calendar), calendar.ends_of_windows(length)
    first = np.maximum(timeline.period, ends.start)
    stop = np.minimum(timeline.period + min(length, ends.stop), ends.stop)
    part = np.repeat(np.arange(len(first)), np.maximum(stop - first, 0))  # once for each window
    end = first[part] + np.arange(len(part)) - np.searchsorted(part, part)
    slots, window = np.unique(timeline.slots(part, end), return_inverse=True)
    parts = Lists.grouping(window)
    cells = periods.cells.take(part[parts.values])
    cells = Lists(cells.offsets[parts.offsets], cells.values)
    return periods._replace(keys=timeline.keys(slots), cells=cells)


def in_periods(data: Loaded, every: Every, progress: Progress) -> tuple[Loaded, Calendar]:
    """The same sales, whose cells have the column PERIOD too."""
    _require_date(data)
    days = data.sales.fold(_days_of_cells, _united, progress)
    calendar = Calendar.of(days["day"], every)
    codes = np.unique(_codes(days["cell"].to_numpy(), days["day"], calendar))
    cell, period = np.divmod(codes, len(calendar.starts) + 1)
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


def days_of(part: LocalSales) -> pl.Series:
    assert part.properties.date is not None
    return part.properties.date.dt.date()


def _days_of_cells(part: LocalSales, _: Progress) -> pl.DataFrame:
    return pl.DataFrame({"cell": part.properties.cell, "day": days_of(part)}).unique()


def _united(*frames: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(frames).unique()


def _codes(cells: Array, days: pl.Series, calendar: Calendar) -> Array:
    codes: Array = cells.astype(np.int64) * (len(calendar.starts) + 1) + calendar.place_of(days)
    return codes


def _parted(part: LocalSales, calendar: Calendar, codes: Array) -> LocalSales:
    cell = np.searchsorted(codes, _codes(part.properties.cell, days_of(part), calendar))
    return LocalSales(part.indexed, part.properties._replace(cell=cell))
