"""All that a page shows, as frames. Nothing in it is about a single basket or customer."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from ...analysis.columns import group_columns
from ...analysis.survey import Breakdown, Survey
from ...engine.summary import Summary
from ..about import About
from .genres import CHANGES, ITEMSETS, TABLE, Genre

MOST_ROWS = 5000


class Sheet(NamedTuple):
    """The rows of one result that fit on the page, in its order."""

    rows: pl.DataFrame
    total: int
    groups: list[str]


class Contents(NamedTuple):
    genre: Genre
    sheets: list[Sheet]
    """One result; or the answer for all the sales, and then that of each group."""
    about: About
    why_none: str = ""
    summary: Summary | None = None
    nodes: pl.DataFrame | None = None
    companions: pl.DataFrame | None = None
    breakdown: Breakdown | None = None
    baseline: pl.DataFrame | None = None


def gather(
    genre: Genre,
    results: Sequence[pl.DataFrame],
    about: About,
    survey: Survey | None,
    why_none: str = "",
) -> Contents:
    sheets = [_excerpt(result, genre) for result in results]
    if survey is None:
        return Contents(genre, sheets, about, why_none)
    breakdown = None
    if genre is ITEMSETS:
        sheets = [sheet._replace(rows=survey.with_measures(sheet.rows)) for sheet in sheets]
    if "itemset" in genre.sides:
        itemsets = pl.concat([best_first(sheet.rows, genre)["itemset"] for sheet in sheets])
        breakdown = survey.breakdown(itemsets.unique(maintain_order=True), results[-1])
    return Contents(
        genre,
        sheets,
        about,
        why_none,
        survey.data.summary,
        survey.nodes(),
        survey.companions(),
        breakdown,
        survey.baseline(results[-1]) if genre is CHANGES else None,
    )


def best_first(rows: pl.DataFrame, genre: Genre) -> pl.DataFrame:
    return rows.sort(genre.importance, descending=True, maintain_order=True)


def _excerpt(result: pl.DataFrame, genre: Genre) -> Sheet:
    """Each group keeps its best rows, so that a large store does not crowd out the others."""
    groups = [] if genre is TABLE else group_columns(result.columns)
    if result.height <= MOST_ROWS:
        return Sheet(result, result.height, groups)
    rank = genre.importance.rank("ordinal", descending=True)
    turns = result.select(own=rank.over(groups) if groups else rank, overall=rank)
    rows = turns.with_row_index().bottom_k(MOST_ROWS, by=["own", "overall"])["index"].sort()
    return Sheet(result[rows], result.height, groups)
