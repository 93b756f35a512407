"""One self-contained page about a result."""

import base64
import io
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import polars as pl

from ..analysis.columns import group_columns, own_columns
from ..engine.summary import Summary
from ..errors import warn
from . import plots
from .display import as_text

TOP_ROWS = 50


class Report(NamedTuple):
    result: pl.DataFrame
    top: pl.DataFrame
    summary: Summary | None
    nodes: pl.DataFrame | None
    settings: Mapping[str, object]


def render_report(report: Report) -> str:
    import jinja2

    frame, top, summary, _, settings = report
    groups = group_columns(frame.columns)
    columns = {
        name: c for name, c in own_columns(top.columns).items() if c.is_headline and not c.each
    }
    cells = {name: as_text(top[name], columns.get(name)) for name in [*groups, *columns]}
    rows = [
        {
            "groups": [cells[name][place] for name in groups],
            "members": row.get("labels") or row["itemset"],
            "numbers": [cells[name][place] for name in columns],
        }
        for place, row in enumerate(top.iter_rows(named=True))
    ]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    return environment.get_template("report.html").render(
        count=frame.height,
        summary=summary.described() if summary else {},
        settings=settings,
        figures=_figures(report),
        groups=groups,
        measures=list(columns.values()),
        rows=rows,
    )


def _figures(report: Report) -> dict[str, str]:
    frame, top, summary, nodes, _ = report
    if find_spec("matplotlib") is None:
        warn('The report has no plots, which need Matplotlib: install the "plot" extra.')
        return {}
    figures = {}
    if frame.height:
        height = 1.2 + 0.42 * min(top.height, 15)
        figures["The most valuable rows"] = _png(partial(plots.draw_itemsets, top.head(15)), height)
    if nodes is not None and summary and summary.total_utility > 0:
        figures["Where the money sits"] = _png(partial(plots.draw_taxonomy, nodes, top, 3), 7)
    if frame.height > 1:
        figures["Rows at each threshold"] = _png(partial(plots.draw_thresholds, frame), 3.5)
    return figures


def _png(plot: Callable[..., Any], height: float) -> str:
    # A bare Figure needs no display, and leaves a notebook's own figures alone.
    from matplotlib.figure import Figure

    figure, image = Figure((10, height), layout="constrained"), io.BytesIO()
    plot(ax=figure.subplots())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the table shows those names in full
        figure.savefig(image, format="png", dpi=150)
    return base64.b64encode(image.getvalue()).decode()
