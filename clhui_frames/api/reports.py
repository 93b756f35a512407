"""A result, and what the sales add to it, become a file."""

from collections.abc import Sequence

import polars as pl

from ..analysis.analyst import Analyst
from ..analysis.bundles import require_tree
from ..analysis.itemsets import Miner
from ..analysis.survey import Survey
from ..errors import InputError, some
from ..export.formats import write_file
from ..export.page.contents import Contents, Excerpt
from ..export.page.document import write_page
from ..options import Grouping, SearchOptions, Threshold, listed
from ..readers.places import Place
from ..results.kinds import BUNDLES, CHANGES, ITEMSETS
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
    if len(currencies := analyst.data.currencies.among()) > 1:
        raise InputError(
            "This page adds up all the sales, which are in different currencies: "
            f"{some(currencies)}. Keep one currency with where=."
        )
    analyst.groups(by)  # a wrong column is refused before the work
    with analyst.scope(options) as whole:
        results = analyst.bundles(threshold, options, None, *[by] * bool(listed(by)))
        bundler = Miner.of(threshold, options, whole.taxonomy)
        return _contents(results, Survey(analyst, whole, bundler=bundler))


def _contents(results: Sequence[Result], survey: Survey | None) -> Contents:
    if survey and results[0].kind is CHANGES:
        results = [survey.with_baseline(results[0])]
    excerpts = list(map(Excerpt.of, results))
    if survey is None:
        return Contents(excerpts)
    group_count = survey.group_count(results[-1])
    contents = Contents(excerpts, survey.facts(), survey.backdrop(), group_count=group_count)
    if contents.kind in (BUNDLES, ITEMSETS):
        contents = _with_figures_of_itemsets(contents, results[-1], survey)
    pictured = contents.opening.pictured
    if pictured.total and pictured.result.kind.sides and pictured.times_chance == "trip_lift":
        contents = contents._replace(held_fixed=survey.held_fixed(pictured.result))
    return contents


def _with_figures_of_itemsets(contents: Contents, by_group: Result, survey: Survey) -> Contents:
    *excerpts, last = contents.excerpts
    if "adjusted_lift" not in last.rows.columns:
        # A code's label has its category's name, which may be too rare to show.
        added = survey.measures(last.result).drop(*last.rows.columns, "labels", strict=False)
        last = last.holding(last.rows.hstack(added))
    contents = contents._replace(excerpts=[*excerpts, last])
    best_first = pl.concat(excerpt.best_first["itemset"] for excerpt in contents.excerpts)
    itemsets = best_first.unique(maintain_order=True)
    if itemsets.is_empty():
        return contents
    contents = contents._replace(breakdown=survey.breakdown(itemsets, by_group))
    if contents.backdrop is None:  # the groups' amounts do not add up
        return contents
    touched = survey.touched(contents.opening.pictured.result)
    return contents._replace(touched=touched, trends=survey.trends(itemsets))
