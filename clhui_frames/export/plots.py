"""Views of a result. They need the `plot` extra."""

from collections.abc import Iterator
from colorsys import hls_to_rgb
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from ..core.taxonomy import SEPARATOR
from ..results.columns import CHANGE_PARTS, COLUMNS, group_columns
from ..results.display import group_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

COLOURS = ["#8ec1e3", "#f6bd7c", "#9fd3a5"]
PLAIN, SMALLER, MARKED, MARKED_INK, INK = "#c9d8e6", "#eef2f6", "#f6a04d", "#c25700", "#1f4e79"
FONT_SIZE = 8
CHARACTER_INCHES = FONT_SIZE * 0.68 / 72
FEWEST_CHARACTERS = 6
_LABEL: dict[str, Any] = {"va": "center", "size": FONT_SIZE, "parse_math": False}


def draw_itemsets(frame: pl.DataFrame, figure: str, ax: "Axes | None" = None) -> "Axes":
    """Each group's bars are in the order of their lengths."""
    place = pl.int_range(pl.len())
    group = place.min().over(groups) if (groups := group_columns(frame.columns)) else 0 * place
    frame = frame.sort(
        group, figure, descending=[False, True], nulls_last=True, maintain_order=True
    )
    is_split = figure == "utility" and "member_utility" in frame.columns
    totals = frame[figure].cast(float).fill_null(0).to_numpy()

    ax = ax or _new_axes(10, 1.2 + 0.42 * max(frame.height, 3))
    # The rows' names take about half of the width.
    characters = ax.bbox.width / ax.figure.dpi / 2 / CHARACTER_INCHES / (np.ptp([0, *totals]) or 1)
    colours: dict[object, tuple[float, float, float]] = {}
    for at, (row, total) in enumerate(zip(frame.iter_rows(named=True), totals, strict=True)):
        ends = [0.0, 0.0]  # gains go right of zero and losses left
        if is_split and row["member_utility"]:
            names = row.get("labels") or row["itemset"]
            for member, name, part in zip(
                row["itemset"], names, row["member_utility"], strict=True
            ):
                colour = colours.setdefault(member, _nth_colour(len(colours)))
                ax.barh(at, part, left=ends[part < 0], color=colour, edgecolor="white", height=0.75)
                if (room := int(abs(part) * characters)) >= FEWEST_CHARACTERS:
                    middle, name = ends[part < 0] + part / 2, str(name).rpartition(SEPARATOR)[2]
                    ax.text(middle, at, _fitted(name, room), ha="center", **_LABEL)
                ends[part < 0] += part
        else:
            ax.barh(at, total, color=COLOURS[0], height=0.75)
            ends[0] = max(total, 0)
        if row[figure] is not None:
            ax.annotate(_amount(total), (ends[0], at), (4, 0), textcoords="offset points", **_LABEL)
    _name_rows(ax, frame)
    ax.margins(x=0.14)
    _finish(ax, figure + ", by member from left to right" * is_split, is_empty=frame.is_empty())
    return ax


def _nth_colour(number: int) -> tuple[float, float, float]:
    """Steps of the golden angle keep any number of hues far apart."""
    return hls_to_rgb((0.57 + 0.382 * number) % 1, 0.74 + 0.1 * (number // 8 % 2), 0.6)


def draw_changes(frame: pl.DataFrame, ax: "Axes | None" = None) -> "Axes":
    ax = ax or _new_axes(10, 1.5 + 0.42 * max(frame.height, 3))
    places, (gains, losses) = np.arange(frame.height), np.zeros((2, frame.height))
    for name, colour in zip(CHANGE_PARTS, COLOURS, strict=True):
        part = frame[name].to_numpy()
        start = np.where(part < 0, losses, gains)
        ax.barh(places, part, left=start, color=colour, height=0.75, label=COLUMNS[name].heading)
        gains, losses = gains + np.maximum(part, 0), losses + np.minimum(part, 0)
    ax.plot(frame["change"], places, "o", color=INK, label=COLUMNS["change"].heading)
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.use_sticky_edges = False
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False)
    _name_rows(ax, frame)
    _finish(ax, "Utility, against the baseline", is_empty=frame.is_empty())
    return ax


def draw_trends(frame: pl.DataFrame, figure: str, top: int, ax: "Axes | None" = None) -> "Axes":
    """A line has a gap where the frame has no row, since a mined one may only have been lower."""
    *others, period = group_columns(frame.columns)
    frame = frame.filter(frame[period].is_not_null()).unique(
        [*others, period, "itemset"], maintain_order=True
    )
    periods = frame[period].unique(maintain_order=True)
    is_scale = periods.dtype.is_temporal() or periods.dtype.is_numeric()
    periods = periods.sort() if is_scale else periods
    if periods.dtype.is_temporal() and len(periods) > 2:  # a period with no row at all
        steps = periods.diff().shift(-1)
        before_gaps = periods.filter(steps > steps.sort().drop_nulls()[0] * 1.5)
        periods = pl.concat([periods, before_gaps.dt.offset_by("1d")]).sort()
    places = periods.to_numpy() if is_scale else np.arange(len(periods))
    series = frame.partition_by([*others, "itemset"])
    series.sort(key=lambda rows: -float(rows["utility"].sum()))

    ax = ax or _new_axes(10, 4.8)
    for rows in series[:top]:
        values = periods.replace_strict(rows[period], rows[figure].cast(float), default=None)
        (name,) = _row_names(rows.head(1).drop(period))
        ax.plot(places, values.to_numpy(), marker="o", markersize=3, label=name)
    if series[:top]:
        labels = [str(line.get_label()) for line in ax.lines]
        legend = ax.legend(ax.lines, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        for text in legend.get_texts():
            text.set(fontsize=FONT_SIZE + 1, parse_math=False)
    if not is_scale:
        ax.set_xticks(places, group_names(periods.to_frame()), parse_math=False)
    ax.axhline(0, color=INK, linewidth=0.8)
    ax.tick_params(axis="x", labelrotation=30)
    ax.set_ylabel(figure, parse_math=False)
    _finish(ax, "", is_empty=frame.is_empty(), amounts=ax.yaxis)
    return ax


def _row_names(frame: pl.DataFrame) -> list[str]:
    keys, names = [group_names(frame.select(key)) for key in group_columns(frame.columns)], []
    for place, row in enumerate(frame.iter_rows(named=True)):
        name = _caption([str(name) for name in row.get("labels") or row["itemset"]])
        names.append("".join(f"{_fitted(key[place], 16)}: " for key in keys) + name)
    return names


def _name_rows(ax: "Axes", frame: pl.DataFrame) -> None:
    ax.set_yticks(range(frame.height), _row_names(frame), fontsize=FONT_SIZE + 1, parse_math=False)
    ax.set_ylim(max(frame.height, 1) - 0.4, -0.6)


def draw_taxonomy(
    nodes: pl.DataFrame, result: pl.DataFrame | None, depth: int, ax: "Axes | None" = None
) -> "Axes":
    marked: set[str] = set()
    if result is not None:
        marked.update(result["itemset"].explode().cast(pl.String))
    nodes = nodes.filter(pl.col("utility") > 0, pl.col("level") <= depth)
    levels = nodes["level"].n_unique()
    total = float(nodes.filter(level=1)["utility"].sum())

    ax = ax or _new_axes(max(6, 3.4 * levels), 9)
    width, height = np.array(ax.bbox.size) / ax.figure.dpi
    characters = int(width / max(levels, 1) / CHARACTER_INCHES)
    boxes = list(_boxes(nodes, marked, smallest := total * 1.3 * FONT_SIZE / 72 / height))
    ax.bar(
        [box.level for box in boxes],
        [box.height for box in boxes],
        bottom=[box.top for box in boxes],
        width=0.98,
        color=[box.colour for box in boxes],
        edgecolor="white",
        linewidth=0.4,
    )
    for box in boxes:
        lines = box.lines[: int(box.height / smallest)]
        for at, (name, utility, colour) in enumerate(lines):
            middle = box.top + (at + 0.5) * box.height / len(lines)
            share = f"{utility / total:.{0 if utility >= total / 20 else 1}%}"
            text = f"{_fitted(name, characters - 6)}  {share}"
            ax.text(box.level - 0.46, middle, text, color=colour, **_LABEL)
    ax.set(xlim=(0.5, max(levels, 1) + 0.5), ylim=(total or 1, 0), yticks=[])
    ax.set_xticks(range(1, levels + 1), [f"Level {level}" for level in range(1, levels + 1)])
    ax.spines[:].set_visible(False)
    ax.set_title("Share of the utility" + "; the result's members are orange" * bool(marked))
    return ax


def draw_thresholds(frame: pl.DataFrame, ax: "Axes | None" = None) -> "Axes":
    utility = np.sort(frame["utility"].to_numpy())[::-1]
    utility = utility[utility > 0]

    ax = ax or _new_axes(7, 4.2)
    if len(utility):
        ranks = np.unique(np.geomspace(1, len(utility), 2000).round().astype(int))
        thresholds = np.unique(utility[ranks - 1])
        rows = np.searchsorted(-utility, -thresholds, side="right")
        ax.step(thresholds, rows, where="pre", color=INK, marker="o" if len(rows) < 20 else "")
        ax.set_xscale("log" if utility[0] > 20 * utility[-1] else "linear")
        ax.set_yscale("log" if len(utility) > 100 else "linear")
        if len(utility) <= 100:
            ax.locator_params(axis="y", integer=True)
        ax.yaxis.set_major_formatter("{x:,.0f}")
        ax.yaxis.set_minor_formatter("")
        ax.grid(alpha=0.3)
    ax.set_ylabel("Rows")
    _finish(ax, "minutil", is_empty=not len(utility))
    return ax


class _Box(NamedTuple):
    lines: list[tuple[str, float, str]]
    """Each a name, its utility and its ink, for as many as there is room."""
    colour: str
    level: int
    top: float
    height: float


def _boxes(nodes: pl.DataFrame, marked: set[str], smallest: float) -> Iterator[_Box]:
    """Stack each node's children, largest first, from its own top.

    Those that have no room for a label share one box, which lists the largest. What is under
    them is left out.
    """
    own_name = pl.col("label").str.split(SEPARATOR).list.last()
    as_text = nodes.with_columns(pl.col("node", "parent").cast(pl.String), name=own_name)
    by_worth = as_text.sort("utility", descending=True, maintain_order=True)
    pending: list[tuple[str | None, float, float]] = [(None, 0.0, np.inf)]
    while pending:
        parent, top, room = pending.pop()
        family = by_worth.filter(pl.col("parent").eq_missing(parent))
        # Where a sibling makes a loss, the others come to more than their parent.
        shrink = min(1.0, room / (float(family["utility"].sum()) or 1))
        count = int((family["utility"] * shrink >= smallest).sum())
        count += count == family.height - 1  # one has no other to share with
        for node, name, level, utility in family[:count]["node", "name", "level", "utility"].rows():
            colour = MARKED if node in marked else PLAIN
            yield _Box([(name, utility, "black")], colour, level, top, utility * shrink)
            pending.append((node, top, utility * shrink))
            top += utility * shrink
        if (rest := family[count:]).height:
            members, utility = len(marked.intersection(rest["node"])), float(rest["utility"].sum())
            heading = f"{rest.height:,} smaller" + f", {members:,} in the result" * bool(members)
            lines = [
                (f"   {name}", own, MARKED_INK if node in marked else INK)
                for node, name, own in rest["node", "name", "utility"].rows()
            ]
            lines.insert(0, (heading, utility, "black"))
            yield _Box(lines, SMALLER, rest["level"][0], top, utility * shrink)


def _new_axes(width: float, height: float) -> "Axes":
    try:
        import matplotlib.pyplot as plt
    except ImportError:
        raise ImportError('Plots need Matplotlib: install the "plot" extra.') from None
    return plt.subplots(figsize=(width, height), layout="constrained")[1]


def _finish(ax: "Axes", label: str, *, is_empty: bool, amounts: "Axis | None" = None) -> None:
    ax.set_xlabel(label)
    (amounts or ax.xaxis).set_major_formatter(lambda value, _: _amount(value))
    ax.spines[["top", "right"]].set_visible(False)
    if is_empty:
        ax.text(0.5, 0.5, "No itemsets", ha="center", transform=ax.transAxes)


def _amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _caption(members: list[str]) -> str:
    """An itemset's name. Two paths get a line each; more are cut to their last parts."""
    if len(members) <= 2:
        between = "\n+ " if any(SEPARATOR in member for member in members) else " + "
        return between.join(_fitted(member, 48) for member in members)
    shown = [_fitted(member.rpartition(SEPARATOR)[2], 22) for member in members[:6]]
    shown += [f"{len(members) - 6} more"] * (len(members) > 6)
    return "\n+ ".join(" + ".join(line) for line in (shown[:3], shown[3:]) if line)


def _fitted(name: str, characters: int) -> str:
    """Shorten a name. A path loses its first parts, since the last says most."""
    parts = name.split(SEPARATOR)
    while len(parts) > 1 and len(SEPARATOR.join(parts)) > characters:
        parts.pop(0)
    name = SEPARATOR.join(parts)
    return name if len(name) <= characters else name[: max(characters - 1, 1)] + "…"
