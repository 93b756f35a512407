"""The periods that some sales span, and which of them are whole. docs/groups.md has the rules."""

from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..errors import InputError, counted, some, warn
from ..options import Every
from ..results.columns import PERIOD

LACKING_SHARE, LACKING_DAYS = 1 / 20, 3
"""A period is partial if more of its trading days than either lie outside the sales."""
MOST_STRAY = 3
"""So few days, more than a year from all the others, are mistakes or stand for no date."""

_INTERVALS = {"day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}


class Calendar(NamedTuple):
    """All periods from the first sale to the last, known by their places."""

    every: Every
    starts: pl.Series
    whole: range
    """All but a partial first or last one."""
    days: pl.Series
    """Those with sales, in order. A null stands for baskets with no date."""

    @staticmethod
    def of(days: pl.Series, every: Every) -> "Calendar":
        days, interval = days.unique().sort(), _INTERVALS[every]
        if (traded := days.drop_nulls()).is_empty():
            return Calendar(every, traded.alias(PERIOD), range(0), days)
        starts = pl.date_range(traded.dt.truncate(interval)[0], traded[-1], interval, eager=True)
        first, last = (_is_partial(starts[end], interval, traded) for end in (0, -1))
        return Calendar(every, starts.alias(PERIOD), range(first, len(starts) - last), days)

    def place_of(self, days: pl.Series) -> Array:
        """A null is past all periods."""
        places = self.starts.search_sorted(days, "right").to_numpy().astype(np.int64) - 1
        return np.where(days.is_null().to_numpy(), len(self.starts), places)

    def named(self, value: object) -> int:
        """The period of a day or a time, which may be text such as 2026-01; or -1."""
        text = str(value)[:10]
        try:
            day = date.fromisoformat(text + "-01-01"[max(len(text) - 4, 0) :])
        except ValueError:
            raise InputError(
                f"With every=, baseline is a day such as '2026-01-31', not {value!r}."
            ) from None
        start = pl.Series([day]).dt.truncate(_INTERVALS[self.every])
        return int(self.place_of(start)[0]) if start[0] in self.starts else -1

    def ends_of_windows(self, length: int) -> range:
        return range(min(self.whole.start + length - 1, self.whole.stop), self.whole.stop)

    def check_span(self) -> None:
        """For windows and comparisons, which take the time between two sales to have had none."""
        if len(stray := stray_days(self.days.drop_nulls())):
            raise InputError(
                f"The sales have {some(map(str, stray))}, more than a year from their other days, "
                "so the periods between would count as having sold nothing. Correct those dates, "
                "or leave their lines out with where=."
            )
        if self.days.has_nulls():
            warn("Baskets with no date are in no period, and are left out.")

    def warn_of_partial_periods(self) -> None:
        ends = {0, len(self.starts) - 1} if len(self.starts) else set()
        if partial := [str(self.starts[end]) for end in sorted(ends) if end not in self.whole]:
            warn(
                f"Left out {counted(len(partial), f'partial {self.every}')}, from "
                f"{' and '.join(partial)}: the sales lack some of the trading days."
            )


def name_months(days: pl.Series) -> bool:
    """Whether distinct days only stand for their months, being all their first or last."""
    return len(days) > 1 and (
        days.equals(days.dt.month_start()) or days.equals(days.dt.month_end())
    )


def _is_partial(start: date, interval: str, traded: pl.Series) -> bool:
    first, last = traded[0], traded[-1]
    if name_months(traded):
        first, last = traded.dt.month_start()[0], traded.dt.month_end()[-1]
    days = pl.date_range(start, pl.lit(start).dt.offset_by(interval), closed="left", eager=True)
    days = days.filter(days.dt.weekday().is_in(_trading_weekdays(traded).implode()))
    lacking = (~days.is_between(first, last)).sum()
    return lacking > min(LACKING_SHARE * len(days), LACKING_DAYS)


def _trading_weekdays(traded: pl.Series) -> pl.Series:
    """Those with sales in most of the weeks that have any. If sales are that rare, all with any."""
    mondays = traded.dt.truncate("1w").unique()
    days = pl.concat([mondays + timedelta(days=later) for later in range(7)])
    days = days.filter(days.is_between(traded[0], traded[-1]))
    by_weekday = pl.DataFrame({"weekday": days.dt.weekday(), "sold": days.is_in(traded.implode())})
    usual = by_weekday.group_by("weekday").mean().filter(pl.col("sold") > 0.5)["weekday"]
    return usual if len(usual) else traded.dt.weekday().unique()


def stray_days(days: pl.Series) -> pl.Series:
    """Spells of sales are parted by gaps of over a year. Beside a long one, the tiny are stray."""
    spell = np.cumsum(np.diff(days.to_physical().to_numpy(), prepend=0) > 366)
    lengths = np.bincount(spell)[spell]
    return days.filter((lengths <= MOST_STRAY) & (lengths.max(initial=0) > MOST_STRAY))
