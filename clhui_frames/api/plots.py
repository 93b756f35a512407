"""The plots. They need the `plot` extra."""

from typing import TYPE_CHECKING, Any, Unpack

import polars as pl

from ..errors import InputError, some
from ..export.plots import draw_changes, draw_itemsets, draw_taxonomy, draw_thresholds, draw_trends
from ..inputs.shapes import as_sales_table
from ..options import DataOptions, Grouping, Minutil, split_keywords
from ..results.columns import CHANGE_PARTS, group_columns
from ..results.reading import read_frame, read_itemsets
from .dataset import Dataset
from .keywords import AnyFrame, DataAndSearch, DataKeywords, Taxonomies, spelled_out
from .opening import open_dataset
from .questions import Sales, mine_clhui

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CURVE_ROWS = 1000


def plot_itemsets(
    result: AnyFrame, *, figure: str = "utility", top: int = 15, ax: "Axes | None" = None
) -> "Axes":
    """A bar for each of the first rows, the longest on top.

    With the measures, a utility is split by what each member earns, and a member has one colour.

    Args:
        result: A frame of itemsets.
        figure: The column to draw, such as `"attach_value"`, by which bundles are ranked.
        top: How many rows to take.
        ax: Where to draw.

    Examples:
        >>> import pandas as pd
        >>> sales = pd.DataFrame({"tid": 1, "item": ["tea", "jam"], "qty": [2, 4]})
        >>> ax = plot_itemsets(mine_clhui(sales, top_k=2, metrics=True))
        >>> [label.get_text() for label in ax.get_yticklabels()]
        ['jam + tea', 'jam']
    """
    frame = read_itemsets(result)[0]
    return draw_itemsets(frame.head(top), _checked(figure, frame), ax)


def plot_changes(result: AnyFrame, *, top: int = 15, ax: "Axes | None" = None) -> "Axes":
    """The largest changes of `compare_itemsets`, each as a dot over a bar of its three parts.

    Examples:
        >>> import pandas as pd
        >>> sales = pd.DataFrame({"tid": [1, 1, 2], "item": ["tea", "jam", "tea"], "qty": 2})
        >>> sales["year"] = [2025, 2025, 2026]
        >>> ax = plot_changes(compare_itemsets([["tea"], ["jam"]], sales, by="year"))
        >>> [text.get_text() for text in ax.get_legend().get_texts()]
        ['Change', 'Traffic', 'Reach', 'Spend']
    """
    frame = read_itemsets(result)[0]
    if not {"change", *CHANGE_PARTS} <= set(frame.columns):
        raise InputError("plot_changes draws a result of compare_itemsets, and this is none.")
    largest = frame.sort(pl.col("change").abs(), descending=True, maintain_order=True)
    return draw_changes(largest.head(top), ax)


def plot_trends(
    measured: AnyFrame, *, figure: str = "utility", top: int = 8, ax: "Axes | None" = None
) -> "Axes":
    """A line for each itemset over its periods, from a result with `every=`.

    Args:
        measured: Its last group column gives the periods. Each other group has lines of its own.
        figure: The column to draw, such as `"support"`, which busier periods do not raise.
        top: How many lines to draw, of those with the highest utility.
        ax: Where to draw.

    Examples:
        >>> import pandas as pd
        >>> sales = pd.DataFrame({"tid": [1, 1, 2], "item": ["tea", "jam", "tea"], "qty": 2})
        >>> sales["date"] = ["2026-01-31", "2026-01-31", "2026-02-01"]
        >>> ax = plot_trends(measure_itemsets([["tea"]], sales, every="month"))
        >>> ax.lines[0].get_label(), ax.lines[0].get_ydata().tolist()
        ('tea', [2.0, 2.0])
    """
    frame = read_itemsets(measured)[0]
    if not group_columns(frame.columns):
        raise InputError('plot_trends needs periods: measure the itemsets with every="week".')
    return draw_trends(frame, _checked(figure, frame), top, ax)


def _checked(figure: str, frame: pl.DataFrame) -> str:
    if figure not in (numbers := [c.name for c in frame if c.dtype.is_numeric()]):
        raise InputError(f"figure must be one of {some(numbers, 20)}, not {figure!r}.")
    return figure


@spelled_out()
def plot_taxonomy(
    df: Sales,
    taxonomy_df: Taxonomies | None = None,
    result: AnyFrame | None = None,
    *,
    depth: int = 3,
    ax: "Axes | None" = None,
    **keywords: Unpack[DataKeywords],
) -> "Axes":
    """Where the money sits: a column a level, each node as tall as its utility, beside its parent.

    The members of `result` are marked. `df`, `taxonomy_df` and the keywords are those of `prepare`.

    Examples:
        >>> import pandas as pd
        >>> sales = pd.DataFrame({"tid": 1, "item": ["tea", "jam"], "dept": "Food", "qty": [1, 3]})
        >>> [text.get_text() for text in plot_taxonomy(sales, levels="dept").texts]
        ['Food  100%', 'jam  75%', 'tea  25%']
    """
    (data,) = split_keywords(keywords, DataOptions)
    nodes, _ = read_frame(open_dataset(df, taxonomy_df, data).nodes())
    return draw_taxonomy(nodes, None if result is None else read_itemsets(result)[0], depth, ax)


@spelled_out()
def plot_thresholds(
    df: Sales,
    taxonomy_df: Taxonomies | None = None,
    minutil: Minutil | None = None,
    *,
    by: Grouping | None = None,
    ax: "Axes | None" = None,
    **keywords: Unpack[DataAndSearch],
) -> "Axes":
    """How many rows each threshold gives, to choose one by.

    Give a result, or the arguments of `mine_clhui`. With no `minutil`, the curve goes down to the
    best 1,000 rows.

    Examples:
        >>> import pandas as pd
        >>> sales = pd.DataFrame({"tid": 1, "item": ["tea", "jam"], "qty": [2, 4]})
        >>> plot_thresholds(sales).lines[0].get_xydata().tolist()  # threshold, rows
        [[2.0, 3.0], [4.0, 2.0], [6.0, 1.0]]
    """
    table: Any = df if isinstance(df, Dataset) else as_sales_table(df)
    if isinstance(table, Dataset) or "itemset" not in table.columns or "item" in keywords:
        keywords.setdefault("top_k", CURVE_ROWS if minutil is None else None)
        table = mine_clhui(table, taxonomy_df, minutil, by=by, **keywords)
    return draw_thresholds(read_itemsets(table)[0], ax)
