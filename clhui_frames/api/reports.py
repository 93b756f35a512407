"""A result, and what the sales add to it, become a file."""

from collections.abc import Sequence

import polars as pl

from ..analysis.analyst import Analyst
from ..analysis.bundles import require_tree
from ..analysis.survey import Survey
from ..export.formats import write_file
from ..export.page.contents import Contents, Excerpt
from ..export.page.document import write_page
from ..options import Grouping, SearchOptions, Threshold, listed
from ..readers.places import Place
from ..results.kinds import CHANGES
from ..results.result import Result


def write(
    result: Result, place: Place, survey: Survey | None, *, decimal_comma: bool, unit: str | None
) -> None:
    if place.suffix == ".html":
        write_page(_contents([result], survey).in_unit(unit), place, decimal_comma=decimal_comma)
    else:
        write_file(result, place, survey.facts() if survey else {}, decimal_comma=decimal_comma)


def explored(
    analyst: Analyst, threshold: Threshold, options: SearchOptions, by: Grouping | None
) -> Contents:
    """The bundles of all the sales, and then those of each group."""
    require_tree(analyst.data.sales.taxonomy, "explore")
    analyst.groups(by)  # a wrong column is refused before the work
    with analyst.scope(options) as whole:
        results = analyst.bundles(threshold, options, None, *[by] * bool(listed(by)))
        return _contents(results, Survey(analyst, whole))


def _contents(results: Sequence[Result], survey: Survey | None) -> Contents:
    excerpts = list(map(Excerpt.of, results))
    if survey is None:
        return Contents(excerpts)
    contents = Contents(excerpts, survey.facts(), survey.backdrop())
    last, total = excerpts[-1]
    if last.kind is CHANGES:
        last = last._replace(baseline=last.baseline or survey.baseline(results[-1]))
        return contents._replace(excerpts=[Excerpt(last, total)])
    if "itemset" not in last.kind.sides:
        return contents
    if "adjusted_lift" not in last.rows.columns:
        # A code's label has its category's name, which may be too rare to show.
        added = survey.measures(last).drop(*last.rows.columns, "labels", strict=False)
        excerpts[-1] = excerpts[-1].holding(last.rows.hstack(added))
    itemsets = pl.concat(excerpt.best_first["itemset"] for excerpt in excerpts)
    breakdown = survey.breakdown(itemsets.unique(maintain_order=True), last)
    return contents._replace(excerpts=excerpts, breakdown=breakdown)
