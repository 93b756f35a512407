"""Which group is set against which, in a comparison."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..errors import InputError, counted, some, warn
from ..frames.series import from_objects
from ..options import CompareOptions, listed
from ..results.display import group_names
from ..results.time_order import names_time, sortable
from .calendars import Calendar
from .groups import Groups
from .periods import Timeline


class Comparisons(NamedTuple):
    """Each has a row of `keys`. The group -1 has no baskets."""

    keys: pl.DataFrame
    now: Array
    then: Array
    overlap: Array
    """Whether the two share a period."""
    baseline: str
    """Its name."""


def against_one_group(groups: Groups, baseline: Any) -> Comparisons:
    if groups.keys.height < 2:
        raise InputError(
            f"by= must give at least two groups to compare, and gives {groups.keys.height}."
        )
    base = 0 if baseline is None else _named(groups, baseline)
    if baseline is None and any(map(_may_be_out_of_order, groups.keys)):
        warn(
            f"The baseline is {groups.name_of(0)!r}, which is first in the groups' order but may "
            "not be the earliest. Choose it with baseline=."
        )
    others = np.delete(np.arange(groups.keys.height), base)
    (name,) = group_names(groups.keys[[base]])
    overlap = np.zeros(len(others), bool)
    return Comparisons(groups.keys[others], others, np.full_like(others, base), overlap, name)


def against_other_periods(
    groups: Groups, calendar: Calendar, options: CompareOptions, baseline: Any
) -> Comparisons:
    """Within each series, wherever one of the two has baskets."""
    length, timeline = options.window or 1, Timeline.of(groups, calendar)
    ends = calendar.ends_of_windows(length)
    calendar.warn_of_partial_periods()
    own = np.flatnonzero((timeline.period >= ends.start) & (timeline.period < ends.stop))
    period, every = timeline.period[own], calendar.every
    filled = timeline.slots(own, period)
    if baseline is None:
        lag = min(options.lag or length, len(calendar.starts))
        slots = np.union1d(
            filled[period - lag >= ends.start], filled[period + lag < ends.stop] + lag
        )
        lags, name = np.full_like(slots, lag), f"the {every} {counted(lag, every)} before"
        name = f"the {every} before" if lag == 1 else name
    else:
        base = _fixed(calendar, ends, options, baseline)
        slots = np.union1d(filled, timeline.slots(own[period == base, None], np.array(ends)))
        slots = slots[timeline.period_of(slots) != base]
        lags, name = timeline.period_of(slots) - base, str(calendar.starts[base])
    if not len(slots):
        have = counted(len(calendar.whole), f"whole {every}")
        need = length + ((options.lag or length) if baseline is None else 1)
        raise InputError(
            f"There is nothing to compare: the sales have {have}, and it takes {need:,}."
        )
    name = f"the window of {length} {every}s that ends with {name}" if length > 1 else name
    now, then = timeline.group_in(slots), timeline.group_in(slots - lags)
    return Comparisons(timeline.keys(slots), now, then, abs(lags) < length, name)


def _fixed(calendar: Calendar, ends: range, options: CompareOptions, baseline: Any) -> int:
    if options.lag:
        raise InputError("lag= and baseline= each say what to compare with. Give one of them.")
    values = listed(baseline)
    if (base := calendar.named(values[0] if len(values) == 1 else baseline)) not in ends:
        starts = some(str(calendar.starts[end]) for end in ends) or "there are none"
        those = "periods that end a window" if options.window else "whole periods"
        raise InputError(f"The baseline {some(values)} is in none of the {those}: {starts}.")
    return base


def _may_be_out_of_order(keys: pl.Series) -> bool:
    names = keys.drop_nulls()
    if keys.dtype != pl.String or names.is_empty() or names[0] != names.min():
        return False
    return names_time(keys) if (in_time := sortable(names)) is None else in_time.arg_min() != 0


def _named(groups: Groups, baseline: Any) -> int:
    values = list(baseline) if isinstance(baseline, list | tuple) else [baseline]
    group = -1
    if len(values) == groups.keys.width:
        named = zip(groups.keys.columns, values, strict=True)
        keys = pl.DataFrame({name: from_objects([value], is_amount=False) for name, value in named})
        group = int(groups.with_keys(keys)[0])
    if group < 0:
        if groups.are_personal:
            raise InputError("The baseline is none of the groups.")
        names = map(groups.name_of, range(groups.keys.height))
        raise InputError(f"The baseline {baseline!r} is none of the groups: {some(names, 20)}.")
    return group
