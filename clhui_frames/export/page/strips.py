"""Figures over time as a strip of columns, for the picture and for each row's trend."""

from typing import Any, NamedTuple

import numpy as np

from ...core.compiling import Array
from ...results.backdrop import Trends
from .figures import day_in_words, tables_for_script

TREND_FIGURES = ["utility", "baskets", "support"]


class Strip(NamedTuple):
    """SVG's paths, in a box in which a period is 1 wide and the whole 100 high."""

    solid: str
    pale: str
    zero: int


def strip_of(values: Array, is_solid: Array, scale_by: Array) -> Strip:
    """The strip has room for zero and for all of `scale_by`."""
    low, high = scale_by.min(initial=0), scale_by.max(initial=0)
    zero, *tops = ((high - np.append(0, values)) * 100 / (high - low or 1)).round().astype(int)

    def path(is_drawn: Array) -> str:
        return "".join(f"M{at}.1 {zero}V{tops[at]}h.8V{zero}" for at in np.flatnonzero(is_drawn))

    return Strip(path(is_solid), path(~is_solid), int(zero))


def trends_for_script(trends: Trends, unit: str) -> dict[str, Any]:
    starts, every = trends.starts, trends.every
    is_whole = np.isin(np.arange(len(starts)), trends.whole)
    values = trends.figures["utility"].to_numpy().reshape(-1, len(starts))
    layouts = {"month": "%b %Y", "quarter": "Q%q %Y", "year": "%Y"}
    names = starts.dt.to_string(layouts[every]) if every in layouts else map(day_in_words, starts)
    return {
        **tables_for_script(trends.figures, TREND_FIGURES, unit),
        "every": every,
        "periods": list(names),
        "isWhole": is_whole.tolist(),
        "strips": [strip_of(own, is_whole, own) for own in values],
    }
