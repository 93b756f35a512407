"""When the sales were made."""

import polars as pl

from ..core.progress import Progress
from ..engine.sales import LocalSales
from ..results.backdrop import Days
from .calendars import stray_days
from .periods import days_of
from .scope import Scope


def baskets_by_day(scope: Scope) -> pl.DataFrame:
    """For sales with a date: each `day` but the stray ones, in order, and its `baskets`."""
    parts = scope.sales.fold(_baskets_by_day, pl.DataFrame.vstack, scope.progress)
    daily = parts.drop_nulls().group_by("day").sum().sort("day")
    return daily.filter(~pl.col("day").is_in(stray_days(daily["day"]).implode()))


def span_of(daily: pl.DataFrame, scope: Scope) -> Days:
    days, dated = daily["day"], int(daily["baskets"].sum())
    return Days(days[0], days[-1], scope.sales.totals.basket_count - dated)


def _baskets_by_day(part: LocalSales, _: Progress) -> pl.DataFrame:
    return days_of(part).alias("day").value_counts(name="baskets").cast({"baskets": pl.Int64})
