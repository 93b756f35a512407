"""The page's one picture: the best rows as bars, which need no script."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ...core.compiling import Array
from ...results.columns import CHANGE_PARTS, COLUMNS
from ...results.kinds import RULES
from .comparisons import FIRM
from .contents import Contents
from .figures import shown


class Span(NamedTuple):
    """Places and widths are percentages of a panel."""

    part: str
    start: float
    width: float


class Bar(NamedTuple):
    spans: list[Span]
    net: float
    text: str


class Panel(NamedTuple):
    heading: str
    legend: dict[str, str]
    zero: float
    bars: list[Bar]
    marks_net: bool


def panels_of(contents: Contents) -> list[Panel]:
    excerpt, kind, unit = contents.opening.pictured, contents.kind, contents.unit
    rows = excerpt.rows
    if excerpt.firmness:
        return [_in_three_parts(rows, excerpt.firmness.verdicts(rows), unit)]
    lead = _single(rows[kind.needs[0]], "lead", unit)
    if kind is RULES:
        return [_single(rows["confidence"], "beyond", unit), lead]
    if (times := excerpt.times_chance) and {"baskets", "adjusted_lift"} <= set(rows.columns):
        return [_against_chance(rows, times, contents.causes), lead]
    return [lead]


def _in_three_parts(rows: pl.DataFrame, verdicts: pl.Series, unit: str) -> Panel:
    traffic, reach, spend = (_values(rows[name]) for name in CHANGE_PARTS)
    is_firm = (verdicts == FIRM).to_numpy()
    parts = {
        "from_traffic": traffic,
        "from_reach": reach * is_firm,
        "doubtful": reach * ~is_firm,
        "from_spend": spend,
    }
    legend = dict(zip(parts, ["traffic", "reach, firm", "reach, not firm", "spend"], strict=True))
    changes = shown(rows["change"], unit)
    texts = [f"{c} \N{MIDDLE DOT} reach: {v}" for c, v in zip(changes, verdicts, strict=True)]
    return _stacked("Change in value", parts, legend, texts)._replace(marks_net=True)


def _against_chance(rows: pl.DataFrame, times: str, causes: str) -> Panel:
    """The lift of a longer row is that of one of its pairs, so only a pair's bar is split."""
    baskets, lift, trip_lift = (_values(rows[n]) for n in ("baskets", "adjusted_lift", times))
    lengths = _values(rows["itemset"].list.len()) if "itemset" in rows.columns else 2
    split = np.where((lengths == 2) & (lift > 0), baskets, 0)
    by_chance, in_context = split / np.maximum(lift, 1), split / np.maximum(trip_lift, 1)
    parts = {
        "chance": by_chance,
        "context": np.maximum(in_context - by_chance, 0),
        "beyond": split - in_context,
        "unsplit": baskets - split,
    }
    words = {
        "chance": "explained by chance alone",
        "context": f"and by the same {causes}",
        "beyond": "the extra, beyond that",
        "unsplit": "in all",
    }
    legend = {part: words[part] for part, values in parts.items() if values.any()}
    counts, lifts = (shown(rows[name], "") for name in ("baskets", times))
    expected = (expected_baskets(row, times) for row in rows.iter_rows(named=True))
    texts = [
        count
        + f", against {usual} explained" * bool(usual)
        + f" ({lift}\N{MULTIPLICATION SIGN})" * bool(lift)
        for count, usual, lift in zip(counts, expected, lifts, strict=True)
    ]
    return _stacked("Baskets", parts, legend, texts)


def expected_baskets(row: dict[str, Any], times: str | None) -> str:
    """Nothing for a row that is no pair, since its lift is not that of its own baskets."""
    lift = row.get(times or "")
    if not lift or not row.get("baskets") or ("itemset" in row and len(row["itemset"]) != 2):
        return ""
    expected = float(row["baskets"]) / float(lift)
    return f"{expected:,.0f}" if expected >= 10 else f"{expected:.2g}"


def _single(figures: pl.Series, part: str, unit: str) -> Panel:
    return _stacked(
        COLUMNS[figures.name].heading, {part: _values(figures)}, {}, shown(figures, unit)
    )


def _stacked(
    heading: str, parts: dict[str, Array], legend: dict[str, str], texts: list[str]
) -> Panel:
    """Gains go right of zero and losses left, on one scale for all bars."""
    values = np.array(list(parts.values()))
    gains, losses = np.maximum(values, 0).cumsum(axis=0), np.minimum(values, 0).cumsum(axis=0)
    low, high = losses.min(initial=0), gains.max(initial=0)
    scale = 100 / ((high - low) or 1)
    starts = ((np.where(values < 0, losses, gains - values) - low) * scale).round(2)
    widths, nets = (np.abs(values) * scale).round(2), ((values.sum(axis=0) - low) * scale).round(2)
    bars = [
        Bar([span for span in map(Span, parts, start, width) if span.width], net, text)
        for start, width, net, text in zip(starts.T, widths.T, nets, texts, strict=True)
    ]
    return Panel(heading, legend, round(-low * scale, 2), bars, marks_net=False)


def _values(figures: pl.Series) -> Array:
    return np.asarray(np.nan_to_num(figures.cast(pl.Float64).to_numpy(), posinf=0, neginf=0))
