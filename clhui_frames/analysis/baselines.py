"""Which group is set against which, in a comparison."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..errors import InputError, counted, some, warn
from ..frames.series import from_objects
from ..inputs.column_roles import is_named
from ..options import CompareOptions, listed
from ..results.display import group_names
from .groups import Groups
from .periods import Calendar, Timeline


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
    length, every = options.window or 1, calendar.every
    timeline, ends = Timeline.of(groups, calendar), calendar.ends_of_windows(length)
    calendar.say_what_is_left_out(partial=True)
    own = np.flatnonzero((timeline.period >= ends.start) & (timeline.period < ends.stop))
    period, everything = timeline.period[own], np.arange(ends.start, ends.stop)
    if baseline is None:
        lag = min(options.lag or length, len(calendar.starts))
        name = f"the {every} before" if lag == 1 else f"the period {counted(lag, every)} before"
        sources, now = np.tile(own, 2), np.append(period, period + lag)
        then = now - lag
    else:
        base = _fixed(calendar, ends, options, baseline)
        name, based = str(calendar.starts[base]), own[period == base]
        sources = np.append(own, np.repeat(based, len(ends)))
        now = np.append(period, np.tile(everything, len(based)))
        then = np.full_like(now, base)
    usable = np.flatnonzero((now != then) & (now < ends.stop) & (then >= ends.start))
    codes, first = np.unique(timeline.code(sources[usable], now[usable]), return_index=True)
    if not len(codes):
        have = counted(len(calendar.whole), f"whole {every}")
        need = length + ((options.lag or length) if baseline is None else 1)
        raise InputError(
            f"There is nothing to compare: the sales have {have}, and it takes {need:,}."
        )
    now, then = now[usable[first]], then[usable[first]]
    known = dict(zip(timeline.code(own, period).tolist(), own.tolist(), strict=True))
    sides = (
        np.array([known.get(code, -1) for code in side.tolist()])
        for side in (codes, codes - now + then)
    )
    return Comparisons(
        timeline.keys(codes), next(sides), next(sides), abs(now - then) < length, name
    )


def _fixed(calendar: Calendar, ends: range, options: CompareOptions, baseline: Any) -> int:
    if options.lag:
        raise InputError("lag= and baseline= each say what to compare with. Give one of them.")
    values = listed(baseline)
    if (base := calendar.named(values[0] if len(values) == 1 else baseline)) not in ends:
        starts = some(str(calendar.starts[end]) for end in ends) or "there are none"
        raise InputError(f"The baseline {some(values)} is in none of the whole periods: {starts}.")
    return base


def _may_be_out_of_order(keys: pl.Series) -> bool:
    """Text is ordered by the alphabet, which is not the order of Jan and Feb, or of W9 and W10."""
    names = keys.drop_nulls()
    if keys.dtype != pl.String or names.is_empty() or names[0] != names.min():
        return False
    if names.str.contains(r"^(\D*\d+\D*|\d{4}\D.*)$").all():  # one number, or the year first
        padded = names.str.replace_all(r"\d+", "000000000${0}")
        if names.str.replace_all(r"\d+", "").n_unique() == 1:
            return padded.str.replace_all(r"\d*(\d{9})", "${1}").arg_min() != 0
    return is_named(keys.name, "date", "any date", "period")


def _named(groups: Groups, baseline: Any) -> int:
    values = list(baseline) if isinstance(baseline, list | tuple) else [baseline]
    group = -1
    if len(values) == groups.keys.width:
        named = zip(groups.keys.columns, values, strict=True)
        keys = pl.DataFrame({name: from_objects([value], is_amount=False) for name, value in named})
        group = int(groups.with_keys(keys)[0])
    if group < 0:
        names = map(groups.name_of, range(groups.keys.height))
        raise InputError(f"The baseline {baseline!r} is none of the groups: {some(names, 20)}.")
    return group
