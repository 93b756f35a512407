"""A day that starts when the shop is quietest, so that an order past midnight stays whole."""

import numpy as np
import polars as pl

from ..core.compiling import Array

TRADING_DAY = "trading_day"
"""What `tid` calls it."""


def lines_by_hour(times: pl.Series, numbers: pl.Series) -> Array:
    """A row for all lines, and one for those of a receipt whose number is 1."""
    hours = times.cast(pl.Datetime("us")).dt.hour()
    is_first = numbers.cast(pl.String).str.contains(r"^\D*0*1$")
    return np.array(
        [np.bincount(h.to_numpy(), minlength=24) for h in (hours, hours.filter(is_first))]
    )


def starting_hour(by_hour: Array) -> int:
    """The quietest, unless the till starts counting at midnight: a day would repeat numbers."""
    lines, firsts = by_hour
    quietest = _quietest_hour(lines)
    return 0 if 4 * firsts[:quietest].sum() > firsts.sum() else quietest


def _quietest_hour(lines: Array) -> int:
    """Of several, the one that is furthest from the busy ones."""

    def nearby(hour: int) -> list[int]:
        return [lines[hour - apart] + lines[(hour + apart) % 24] for apart in range(13)]

    return min(range(24), key=nearby)


def trading_days(times: pl.Series, first_hour: int) -> pl.Series:
    """Each goes by the date that has most of its hours."""
    offset = first_hour if first_hour < 12 else first_hour - 24
    shifted = times.cast(pl.Datetime("us")).dt.offset_by(f"{-offset}h")
    return shifted.dt.date().alias(TRADING_DAY)
