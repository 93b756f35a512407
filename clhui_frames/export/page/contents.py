"""All that a page shows, as frames."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from ...analysis.survey import Breakdown, Survey
from ...engine.summary import Summary
from ...errors import warn
from ...results.about import About
from ...results.kinds import BUNDLES, CHANGES, TABLE, ResultKind, genre_of, groups_in

MOST_ROWS = 5000
OTHER_SALES = "The rows come from other sales than the totals, the map and the search."


class Excerpt(NamedTuple):
    """The rows of one result that fit on the page, in its order."""

    rows: pl.DataFrame
    total: int
    groups: list[str]


class Contents(NamedTuple):
    genre: ResultKind
    sheets: list[Excerpt]
    """One result; or the answer for all the sales, and then that of each group."""
    about: About
    why_none: str = ""
    summary: Summary | None = None
    nodes: pl.DataFrame | None = None
    companions: pl.DataFrame | None = None
    breakdown: Breakdown | None = None
    baseline: pl.DataFrame | None = None
    has_other_sales: bool = False
    """Whether the rows come from other sales than the rest does."""

    @property
    def is_tree(self) -> bool:
        """Whether each node is known to have one place, which a map and departments need."""
        return self.companions is not None

    @staticmethod
    def of_bundles(
        results: Sequence[pl.DataFrame], about: About, survey: Survey, why_none: str
    ) -> "Contents":
        sheets = [_excerpt(result, BUNDLES) for result in results]
        contents = Contents(BUNDLES, sheets, about, why_none)._surveyed(survey)
        return contents._broken_down(survey, only_named=False)

    @staticmethod
    def of_result(result: pl.DataFrame, about: About, survey: Survey | None) -> "Contents":
        genre = genre_of(result)
        rows, _, by = sheet = _excerpt(result, genre)
        contents = Contents(genre, [sheet], about)
        if survey is None:
            return contents
        contents = contents._surveyed(survey)
        if "itemset" not in genre.sides or (measured := survey.measured(rows, by)) is None:
            return contents
        if not np.allclose(rows["utility"].cast(pl.Float64), measured["utility"], 1e-9, 0.005):
            warn(
                f"The result's utilities are not those of dataset=, so the page says: {OTHER_SALES}"
            )
            return contents._replace(has_other_sales=True)
        if genre is CHANGES:
            return contents._replace(baseline=survey.baseline(result.select(by)))
        if "adjusted_lift" not in rows.columns:
            sheet = sheet._replace(rows=rows.hstack(measured.drop(rows.columns, strict=False)))
        # Whoever has cut a result down to one store does not mean to show the others.
        return contents._replace(sheets=[sheet])._broken_down(survey, only_named=True)

    def _surveyed(self, survey: Survey) -> "Contents":
        summary, nodes, companions = survey.data.summary, survey.nodes(), survey.companions()
        return self._replace(summary=summary, nodes=nodes, companions=companions)

    def _broken_down(self, survey: Survey, *, only_named: bool) -> "Contents":
        itemsets = pl.concat(best_first(rows, self.genre)["itemset"] for rows, *_ in self.sheets)
        rows, _, by = self.sheets[-1]
        distinct = itemsets.unique(maintain_order=True)
        return self._replace(
            breakdown=survey.breakdown(distinct, rows.select(by), only_named=only_named)
        )


def best_first(rows: pl.DataFrame, genre: ResultKind) -> pl.DataFrame:
    return rows.sort(genre.importance, descending=True, maintain_order=True)


def _excerpt(result: pl.DataFrame, genre: ResultKind) -> Excerpt:
    """Each group keeps its best rows, so that a large store does not crowd out the others."""
    groups = [] if genre is TABLE else groups_in(result)
    if result.height <= MOST_ROWS:
        return Excerpt(result, result.height, groups)
    rank = genre.importance.rank("ordinal", descending=True)
    turns = result.select(own=rank.over(groups) if groups else rank, overall=rank)
    rows = turns.with_row_index().bottom_k(MOST_ROWS, by=["own", "overall"])["index"].sort()
    return Excerpt(result[rows], result.height, groups)
