"""The picture of a comparison of periods: the leading series, each as a strip in their order."""

from typing import NamedTuple

import numpy as np

from ...results.display import group_names
from ...results.time_order import sortable
from .comparisons import FIRM, series_of
from .contents import CHART_ROWS, Excerpt
from .strips import Strip, strip_of


class Timeline(NamedTuple):
    leads: Excerpt
    """Each series' largest change, without its period."""
    peaks: list[str]
    """That period."""
    strips: list[Strip]
    periods: list[str]


def timeline_of(excerpt: Excerpt) -> Timeline | None:
    if not (period := excerpt.period) or not excerpt.firmness:
        return None
    series = (series_of(excerpt.result, period).rank("dense") - 1).to_numpy()
    rows, series = excerpt.rows.filter(series < CHART_ROWS), series[series < CHART_ROWS]
    in_time = sortable(rows[period])
    assert in_time is not None
    time = (in_time.rank("dense") - 1).fill_null(in_time.n_unique() - 1).to_numpy()
    changes, is_firm = np.zeros((2, series.max() + 1, time.max() + 1))
    changes[series, time] = rows["change"]
    is_firm[series, time] = excerpt.firmness.verdicts(rows) == FIRM

    largest = np.lexsort((-np.abs(changes[series, time]), series))
    leads = rows[largest[np.unique(series[largest], return_index=True)[1]]]
    others = [name for name in excerpt.groups if name != period]
    return Timeline(
        excerpt._replace(result=excerpt.result._replace(rows=leads, groups=others)),
        group_names(leads[[period]]),
        [strip_of(own, firm > 0, changes) for own, firm in zip(changes, is_firm, strict=True)],
        group_names(rows[[period]][np.unique(time, return_index=True)[1]]),
    )
