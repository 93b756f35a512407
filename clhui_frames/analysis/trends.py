"""When the sales were made, and how itemsets did over that time."""

from operator import add

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.lists import Lists
from ..core.progress import Progress
from ..engine.sales import LocalSales
from ..options import Every
from ..results.about import FEWEST_BASKETS_NAMED
from ..results.backdrop import Days, Trends
from .calendars import Calendar, name_months, stray_days
from .expectations import ratio
from .frames import nullable
from .given import GivenItemsets
from .periods import days_of
from .scope import Scope

MOST_PERIODS: dict[Every, int] = {"week": 30, "month": 60, "quarter": 60}
"""A trend has the shortest periods of which there are at most so many; else years."""
MOST_FIGURES = 15_000
"""Itemsets times periods."""


def baskets_by_day(scope: Scope) -> pl.DataFrame:
    """For sales with a date: each `day` but the stray ones, in order, and its `baskets`."""
    parts = scope.sales.fold(_baskets_by_day, pl.DataFrame.vstack, scope.progress)
    daily = parts.drop_nulls().group_by("day").sum().sort("day")
    return daily.filter(~pl.col("day").is_in(stray_days(daily["day"]).implode()))


def span_of(daily: pl.DataFrame, scope: Scope) -> Days:
    days, dated = daily["day"], int(daily["baskets"].sum())
    return Days(days[0], days[-1], name_months(days), scope.sales.totals.basket_count - dated)


def trends_of(itemsets: pl.Series, daily: pl.DataFrame, scope: Scope) -> Trends | None:
    """Of the first itemsets, but for rare ones, whose periods would date single purchases."""
    calendar = _calendar_for(daily["day"])
    if (periods := len(calendar.starts)) < 2:
        return None
    itemsets = itemsets.head(MOST_FIGURES // periods)
    members, scope = GivenItemsets.of(itemsets.to_frame()).resolved(scope)
    counts = scope.sales.fold(_by_period, add, scope.progress, members, calendar, scope.threads)
    is_common = counts[0].sum(axis=1) >= FEWEST_BASKETS_NAMED
    baskets, units = counts[:, is_common]
    all_baskets = np.bincount(calendar.place_of(daily["day"]), daily["baskets"], periods)
    figures = {
        "of": np.arange(baskets.size) // periods,
        "utility": scope.scale.to_amounts(units.ravel()),
        "baskets": baskets.ravel(),
        "support": nullable(ratio(baskets, all_baskets).ravel()),
    }
    return Trends(
        itemsets.filter(is_common),
        calendar.every,
        calendar.starts,
        calendar.whole,
        pl.DataFrame(figures),
    )


def _calendar_for(days: pl.Series) -> Calendar:
    for every, most in MOST_PERIODS.items():
        calendar = Calendar.of(days, every)
        if len(calendar.starts) <= most and not (every == "week" and name_months(days)):
            return calendar
    return Calendar.of(days, "year")


def _by_period(
    part: LocalSales, progress: Progress, itemsets: Lists, calendar: Calendar, threads: int
) -> Array:
    """The baskets, and then the units, of each itemset in each period."""
    days, periods = days_of(part), len(calendar.starts)
    is_dated = days.is_in(calendar.days.implode()).fill_null(False)
    offsets, baskets = Lists.grouping(np.where(is_dated, calendar.place_of(days), periods), periods)
    table = np.zeros((2, itemsets.size, periods), np.int64)
    for period in np.flatnonzero(np.diff(offsets)[:periods]):
        own = part.indexed.take(baskets[offsets[period] : offsets[period + 1]])
        counts = own.count(itemsets, threads, progress)
        table[:, :, period] = counts.baskets, counts.utility
    return table


def _baskets_by_day(part: LocalSales, _: Progress) -> pl.DataFrame:
    return days_of(part).alias("day").value_counts(name="baskets").cast({"baskets": pl.Int64})
