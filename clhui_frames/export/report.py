"""One self-contained page about a result."""

import base64
import io
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from typing import Any

import jinja2
import polars as pl

from ..api.dataset import Dataset
from ..errors import warn
from ..frames.kinds import read_itemsets
from . import plots

TOP_ROWS = 50

# column -> (heading, format, what it means)
MEASURES = {
    "utility": ("Utility", "{:,.2f}", "What the members earn in the baskets that hold them all."),
    "share": ("Share", "{:.2%}", "The utility as a share of the total."),
    "baskets": ("Baskets", "{:,}", "How many baskets hold all the members."),
    "lift": ("Lift", "{:.2f}", "How many times as often they meet as independent products would."),
    "adjusted_lift": (
        "Adjusted lift",
        "{:.2f}",
        "The same among baskets of one size, since big baskets hold everything. 1 is chance.",
    ),
    "interest": ("Interest", "{:.2f}", "How far they beat what their categories predict."),
}


def render_report(
    result: pl.DataFrame, dataset: Dataset | None, settings: Mapping[str, object]
) -> str:
    frame = read_itemsets(result)
    groups = frame.columns[: frame.columns.index("itemset")]
    top = frame.sort("utility", descending=True, maintain_order=True).head(TOP_ROWS)
    if dataset and not groups and "labels" not in top.columns:
        top = read_itemsets(dataset.measure_itemsets(top))
    columns = [name for name in MEASURES if name in top.columns]
    rows = [
        {
            "groups": [row[name] for name in groups],
            "members": row.get("labels") or row["itemset"],
            "numbers": [
                "" if row[name] is None else MEASURES[name][1].format(row[name]) for name in columns
            ],
        }
        for row in top.iter_rows(named=True)
    ]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    return environment.get_template("report.html").render(
        count=frame.height,
        summary=dataset.summary().described() if dataset else {},
        settings=settings,
        figures=_figures(frame, top, dataset),
        groups=groups,
        measures=[MEASURES[name] for name in columns],
        rows=rows,
    )


def _figures(frame: pl.DataFrame, top: pl.DataFrame, dataset: Dataset | None) -> dict[str, str]:
    if find_spec("matplotlib") is None:
        warn('The report has no plots, which need Matplotlib: install the "plot" extra.')
        return {}
    figures = {}
    if frame.height:
        height = 1.2 + 0.42 * min(top.height, 15)
        figures["The most valuable rows"] = _png(partial(plots.plot_itemsets, top), height)
    if dataset and dataset.summary().total_utility > 0:
        figures["Where the money sits"] = _png(partial(plots.plot_taxonomy, dataset, None, top), 7)
    if frame.height > 1:
        figures["Rows at each threshold"] = _png(partial(plots.plot_thresholds, frame), 3.5)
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
