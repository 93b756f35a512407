"""What a page or a workbook may say of the sales behind a result. docs/page.md has the rules."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import add
from pathlib import PurePath
from typing import cast

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.floats import MAX_DECIMALS
from ..core.lists import Lists
from ..core.progress import Progress
from ..engine.sales import LocalSales
from ..engine.summary import FEW_COMPARED, of_shoppers
from ..errors import warn
from ..frames.names import places_of
from ..results import flat
from ..results.about import Fact, Facts
from ..results.backdrop import Backdrop, Breakdown, HeldFixed, Trends
from ..results.columns import PERIOD
from ..results.display import group_names
from ..results.result import Result
from .analyst import Analyst
from .breakdown import break_down
from .companions import companions_of_all
from .cover import cover
from .frames import node_frame
from .given import GivenItemsets, Question, in_own_groups
from .groups import Groups
from .itemsets import Miner
from .measures import measure
from .scope import Scope
from .trends import baskets_by_day, span_of, trends_of

MOST_CHECKED = 5000
"""The rows that are counted again, to see that they come from these sales."""
MOST_GROUPS = 5000
GROUPS_LISTED = 8
MANY_GROUPS, SMALL_GROUP = 20, 100

_PLAINER = {
    "items": "products",
    "nodes": "hierarchy",
    "total utility": "total value",
    "within": "also held fixed",
}


@dataclass(frozen=True)
class Survey:
    analyst: Analyst
    whole: Scope
    only: Groups | None = None
    """The groups that it is about, if not all."""
    bundler: Miner | None = None
    """What found the groups' bundles, if that is known."""

    def behind(self, result: Result) -> "Survey | None":
        """For rows that a caller gives: just the sales that they come from, if those can be told.

        Whoever has cut a result down to one store does not mean to show the others.
        """
        layout, by = self.analyst.data.layout, self._prepared_among(result)
        if not any(column.holds == "id" for column in result.own_columns.values()):
            return None  # single baskets, or a table that is no result
        if unknown := [c for c in result.groups if c not in by and places_of(c, layout.columns)]:
            return _withheld(f"dataset= was prepared without by={unknown!r}")
        if PERIOD in result.groups and PERIOD not in by:
            return _withheld("The rows do not say how long their periods are")
        if (counts := _stated_counts(result, by)) is None or not self._has_counts(counts, by):
            return _withheld("The result's figures are not those of dataset=")
        if not by:
            return self
        groups = self.analyst.groups(by)
        named = _named(groups, result.rows[by])
        # A comparison has no rows for its baseline.
        if named.keys.height + ("baseline_utility" in result.own_columns) >= groups.keys.height:
            return self
        # One shopper's whole history is more than their rows say.
        is_withheld = self._may_be_people(groups) or named.keys.is_empty()
        return None if is_withheld else replace(self, only=named)

    def facts(self) -> Facts:
        data, totals = self.analyst.data, self._covered.sales.totals
        layout, described = data.layout, self.analyst.summary.described()
        if self.only:
            described = {
                "only": self._only_in_words,
                "baskets": f"{totals.basket_count:,}",
                "total utility": f"{data.scale.to_decimal(totals.net):,f}, from {layout.source}",
            }
        facts = {
            # The sender's folders are not the reader's business, nor is another group's file.
            "file": not self.only and layout.file and PurePath(layout.file).name,
            **{_PLAINER.get(name, name): text for name, text in described.items()},
            "basket": ", ".join(data.summary.tid),
            "excluded": layout.excluded
            and f"{len(layout.excluded):,} of the products and categories",
        }
        return {name: Fact(str(value)) for name, value in facts.items() if value}

    def backdrop(self) -> Backdrop | None:
        """None where its totals would add up several currencies."""
        data = self.analyst.data
        if len(data.currencies.among(self.only and self.only.cells.values)) > 1:
            return None
        scope, totals = self._covered, self._covered.sales.totals
        return Backdrop(
            totals.basket_count,
            scope.sales.fold(_anonymous_baskets, add, scope.progress) if scope.has_customers else 0,
            span_of(self._daily, scope) if self._daily.height else None,
            scope.scale.to_decimal(totals.net),
            self._values_in_words,
            bool(data.summary.left_out_lines or data.layout.excluded),
            self._only_in_words,
            node_frame(scope),
            companions_of_all(scope) if scope.taxonomy.is_tree else None,
        )

    def measures(self, result: Result) -> pl.DataFrame:
        """Those of its itemsets, each in its own group."""
        return self._ask_about(result, measure)

    def held_fixed(self, result: Result) -> HeldFixed | None:
        """None if its trip lifts are not these sales', as when it was found with other keywords."""
        stated, own = result.rows["trip_lift"].cast(pl.Float64), self.measures(result)["trip_lift"]
        if not np.allclose(stated, own, 0, 0.0051, equal_nan=True):
            return None
        timing, places, customer = self.whole.contexts
        is_blank = self.analyst.data.summary.date and self._daily.is_empty()
        held = HeldFixed.of(
            [] if is_blank else [column.name for column in timing],
            [column.name for column in places],
            None if customer is None else customer.name,
        )
        if (share := self._covered.compared_share) is None:
            return held
        contexts = held.contexts[:-1] if share < FEW_COMPARED else held.contexts
        return held._replace(contexts=contexts, shoppers=of_shoppers(share))

    def touched(self, result: Result) -> float | None:
        """The value of its rows' lines, each counted once. Windows share lines, and give None."""
        if self.analyst.window and result.groups:
            return None
        added = self._ask_about(result, partial(cover, pick=None))["added_utility"]
        return round(cast(float, added.sum()), MAX_DECIMALS)

    def group_count(self, result: Result) -> int:
        """Into how many groups by its columns the sales fall, or 0 if that is not known."""
        if (by := self._prepared_among(result)) != result.groups or self.analyst.window:
            return 0
        return (self.only or self.analyst.groups(by)).keys.height

    def breakdown(self, itemsets: pl.Series, result: Result) -> Breakdown | None:
        """As many of these distinct itemsets as fit, in the groups that the result has rows for."""
        by = result.groups
        if not by or by != self._prepared_among(result):
            return None
        groups = self.analyst.groups(by)
        named = _named(groups, result.rows[by])
        if not 0 < named.keys.height <= MOST_GROUPS:
            return None
        others = 0 if self.only else groups.keys.height - named.keys.height
        breakdown = break_down(itemsets, result.rows, named, self.whole, self.bundler)
        return breakdown._replace(unnamed_groups=others)

    def trends(self, itemsets: pl.Series) -> Trends | None:
        """In all the sales that it covers: one group's could be one person's."""
        return trends_of(itemsets, self._daily, self._covered) if self._daily.height else None

    def with_baseline(self, compared: Result) -> Result:
        """Its baseline is the one group that is not among its own, if that is just one."""
        if compared.baseline or not (by := self._prepared_among(compared)):
            return compared
        groups = self.analyst.groups(by)
        others = np.setdiff1d(np.arange(groups.keys.height), groups.with_keys(compared.rows[by]))
        if len(others) != 1:
            return compared
        # It is missing too where each period was set against the one before.
        stated = compared.rows.head(MOST_CHECKED).select("itemset", utility="baseline_utility")
        if not self._has_counts(groups.keys[others.repeat(stated.height)].hstack(stated), by):
            return compared
        (name,) = group_names(groups.keys[others])
        return compared._replace(settings={**compared.settings, "baseline": Fact(name)})

    @cached_property
    def _covered(self) -> Scope:
        if self.only is None:
            return self.whole
        sales = self.whole.sales.split_off(self.only.cells.values, np.zeros(0, np.int32))
        return replace(self.whole, sales=sales, is_group=True)

    @cached_property
    def _daily(self) -> pl.DataFrame:
        return baskets_by_day(self._covered) if self.analyst.data.summary.date else pl.DataFrame()

    @property
    def _values_in_words(self) -> str:
        summary = self.analyst.data.summary
        if self.analyst.data.layout.sales.is_export:
            return ", in ".join(["sales after discounts, not profit", *summary.currencies])
        is_count = summary.utility_from == "1 for each line"
        return "counts of lines" if is_count else f"totals of {summary.utility_from}"

    @property
    def _only_in_words(self) -> str:
        if self.only is None:
            return ""
        keys = self.only.keys
        more = [f"and {keys.height - GROUPS_LISTED:,} more"] * (keys.height > GROUPS_LISTED)
        return f"{', '.join(keys.columns)}: {'; '.join(group_names(keys[:GROUPS_LISTED]) + more)}"

    def _ask_about(self, result: Result, question: Question) -> pl.DataFrame:
        """Each row's members, in its own group."""
        by = self._prepared_among(result)
        members = result.rows.select(itemset=pl.concat_list(*result.kind.sides))
        given = GivenItemsets.of(pl.DataFrame([*map(result.rows.get_column, by), *members]))
        return in_own_groups(given, by, self.whole, self.analyst.groups(by), question)

    def _prepared_among(self, result: Result) -> list[str]:
        """The result's columns that the sales can be split by, wherever they stand."""
        prepared, own = self.analyst.data.cells.columns, result.own_columns
        return [c for c in result.rows.columns if c not in own and places_of(c, prepared)]

    def _may_be_people(self, groups: Groups) -> bool:
        """Whatever their column is called, many small groups may well be."""
        sales, count, by = self.analyst.data.layout.sales, groups.keys.height, groups.keys.columns
        are_small = (
            count >= MANY_GROUPS and self.whole.sales.totals.basket_count < SMALL_GROUP * count
        )
        return are_small or groups.are_personal or set(sales.tid) <= set(by)

    def _has_counts(self, stated: pl.DataFrame, by: list[str]) -> bool:
        """Whether the last column is what these sales give, but for rounding."""
        figures = stated[:, -1].cast(pl.Float64)
        given, groups = GivenItemsets.of(stated), self.analyst.groups(by)
        is_known = groups.with_keys(stated[by]).min(initial=0) >= 0 if by else True
        if not is_known:
            return False
        counted = in_own_groups(given, by, self.whole, groups, _count)[figures.name]
        rounding = 0.5 if (figures % 1 == 0).all() else 0.05
        return bool(np.allclose(figures, counted, 1e-9, rounding))


def _anonymous_baskets(part: LocalSales, _: Progress) -> int:
    assert part.properties.customer is not None
    return part.properties.customer.null_count()


def _named(groups: Groups, keys: pl.DataFrame) -> Groups:
    chosen: Array = np.setdiff1d(groups.with_keys(keys.unique()), [-1])
    return groups._replace(keys=groups.keys[chosen], cells=groups.cells.take(chosen))


def _withheld(reason: str) -> "Survey | None":
    warn(f"{reason}, so the file holds the rows and nothing else about the sales.")
    return None


def _stated_counts(result: Result, by: list[str]) -> pl.DataFrame | None:
    """Some rows as their groups, an `itemset`, and its `utility` or `baskets`, if they say so."""
    own, rows = result.own_columns, result.rows.gather_every(result.rows.height // MOST_CHECKED + 1)
    figures = [n for n in ("utility", "baskets") if n in own and rows.schema[n].is_numeric()]
    if not figures or not (result.kind.sides or "itemset_key" in own):
        return None
    members = (
        pl.concat_list(*result.kind.sides)
        if result.kind.sides
        else flat.split(rows["itemset_key"].cast(pl.String))
    )
    return rows.select(*by, itemset=members).with_columns(rows[figures[0]]).drop_nulls(figures[0])


def _count(scope: Scope, itemsets: Lists) -> pl.DataFrame:
    counts = scope.count(itemsets)
    utility = scope.scale.to_amounts(counts.utility)
    return pl.DataFrame({"utility": utility, "baskets": counts.baskets})
