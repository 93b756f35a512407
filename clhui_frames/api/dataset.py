"""Sales that have been checked and converted, ready for many questions."""

from collections.abc import Iterable
from decimal import Decimal
from functools import partial
from typing import Any, Generic, TypeAlias, TypeVar, Unpack, cast

from ..analysis import measures, rules
from ..analysis.analyst import Analyst
from ..analysis.cover import cover
from ..analysis.given import GivenItemsets, Question
from ..analysis.itemsets import minutil_in_units
from ..core.forks import refuse_fork
from ..engine.summary import Summary
from ..errors import counted
from ..export.page.document import Page
from ..frames.kinds import FrameKind
from ..options import (
    ALL_PAIRS,
    BUNDLE_DEFAULTS,
    CompanionOptions,
    CompareOptions,
    CoverOptions,
    CustomerOptions,
    Grouping,
    Minutil,
    Nodes,
    RuleOptions,
    RunOptions,
    SearchOptions,
    Threshold,
    bundle_options,
    bundle_threshold,
    options_of,
    required_threshold,
)
from ..results.columns import group_columns
from ..results.result import Result
from .keywords import (
    AnyFrame,
    CompanionKeywords,
    CompareKeywords,
    CoverKeywords,
    CustomerKeywords,
    FilterKeywords,
    RuleKeywords,
    RunKeywords,
    SearchKeywords,
    spelled_out,
)
from .reports import explored

COMPANION_DEFAULTS = vars(CompanionOptions())

Answer = TypeVar("Answer", covariant=True)
ItemsetsLike: TypeAlias = AnyFrame | Iterable[Nodes]


class Dataset(Generic[Answer]):
    """What `prepare` returns. Every function that takes `df` takes a Dataset in its place.

    Examples:
        >>> import pandas as pd
        >>> lines = [(1, "tea", 2), (1, "jam", 4), (2, "tea", 1)]
        >>> sales = pd.DataFrame(lines, columns=["tid", "item", "qty"])
        >>> data = prepare(sales)
        >>> data
        <Dataset: 2 baskets, 3 lines, 2 items, 1 level; utility 7 from qty>
        >>> data.threshold("50%")
        Decimal('4')
        >>> data.mine("50%")
              itemset  utility  levels
        0  (jam, tea)        6  (1, 1)
        1      (jam,)        4    (1,)
    """

    def __init__(self, analyst: Analyst) -> None:
        self._analyst = analyst

    def __repr__(self) -> str:
        summary = self._analyst.data.summary
        return (
            f"<Dataset: {counted(summary.baskets, 'basket')}, {counted(summary.lines, 'line')}, "
            f"{counted(summary.items, 'item')}, {counted(len(summary.nodes_by_level), 'level')}; "
            f"utility {summary.total_utility:,f} from {summary.utility_from}>"
        )

    def summary(self) -> Summary:
        """Counts and totals, to check that the data was read as it was meant."""
        return analyst_of(self).summary

    def threshold(self, minutil: Minutil) -> Decimal:
        """The least utility that reaches `minutil`: what a share such as "2%" comes to."""
        data = analyst_of(self).data
        data.currencies.refuse_mixing()
        return data.scale.to_decimal(
            minutil_in_units(Threshold.parse(minutil), data.sales, data.scale)
        )

    def nodes(self) -> Answer:
        """Each item and category that has sales.

        The columns are `node`, `parent`, `label`, `level`, `utility` and `baskets`. In a graph,
        `parent` is the one on the longest path.
        """
        return cast(Answer, self._analyst.frame_kind.give(analyst_of(self).nodes()))

    @spelled_out()
    def mine(
        self,
        minutil: Minutil | None = None,
        *,
        by: Grouping | None = None,
        **keywords: Unpack[SearchKeywords],
    ) -> Answer:
        """Every itemset worth `minutil` or more: see `mine_clhui`."""
        options = options_of(SearchOptions, keywords)
        threshold = required_threshold(minutil, options)
        analyst, by = analyst_of(self).asking(options, by)
        return self._give(analyst.itemsets(threshold, options, by))

    @spelled_out(**BUNDLE_DEFAULTS)
    def find_bundles(
        self,
        top_k: int | None = BUNDLE_DEFAULTS["top_k"],
        *,
        minutil: Minutil | None = None,
        by: Grouping | None = None,
        **keywords: Unpack[FilterKeywords],
    ) -> Answer:
        """The most valuable combinations that are really bought together: see `find_bundles`."""
        options = bundle_options({**keywords, "top_k": top_k})
        analyst, by = analyst_of(self).asking(options, by)
        return self._give(*analyst.bundles(bundle_threshold(minutil), options, by))

    @spelled_out(**BUNDLE_DEFAULTS)
    def explain_bundle(
        self,
        pair: Nodes,
        *,
        minutil: Minutil | None = None,
        by: Grouping | None = None,
        **keywords: Unpack[SearchKeywords],
    ) -> Answer:
        """Why a pair is or is not a bundle: see `explain_bundle`."""
        threshold, options = bundle_threshold(minutil), bundle_options({**keywords, **ALL_PAIRS})
        analyst, by = analyst_of(self).asking(options, by)
        return self._give(analyst.explanation(pair, threshold, options, by))

    @spelled_out(**BUNDLE_DEFAULTS)
    def explore(
        self,
        top_k: int | None = None,
        *,
        minutil: Minutil | None = None,
        by: Grouping | None = None,
        unit: str | None = None,
        **keywords: Unpack[FilterKeywords],
    ) -> Page:
        """The page about these sales and their bundles: see `explore`."""
        options = bundle_options({**keywords, "top_k": top_k, "metrics": True})
        analyst, by = analyst_of(self).asking(options, by)
        return Page(explored(analyst, bundle_threshold(minutil), options, by).in_unit(unit))

    @spelled_out()
    def measure_itemsets(
        self, itemsets: ItemsetsLike, *, by: Grouping | None = None, **keywords: Unpack[RunKeywords]
    ) -> Answer:
        """The utility and measures of given itemsets: see `measure_itemsets`."""
        return self._ask_about(itemsets, measures.measure, options_of(RunOptions, keywords), by)

    @spelled_out()
    def association_rules(
        self, result: ItemsetsLike, *, by: Grouping | None = None, **keywords: Unpack[RuleKeywords]
    ) -> Answer:
        """The rules within given itemsets: see `association_rules`."""
        options = options_of(RuleOptions, keywords)
        return self._ask_about(result, partial(rules.find_rules, options=options), options, by)

    @spelled_out(**COMPANION_DEFAULTS)
    def find_companions(
        self,
        nodes: Nodes | None = None,
        top_k: int | None = CompanionOptions.top_k,
        *,
        by: Grouping | None = None,
        **keywords: Unpack[CompanionKeywords],
    ) -> Answer:
        """What goes with each of these nodes: see `find_companions`."""
        options = options_of(CompanionOptions, {**keywords, "top_k": top_k})
        analyst, by = analyst_of(self).asking(options, by)
        return self._give(analyst.companions(nodes, options, by))

    @spelled_out()
    def compare_itemsets(
        self,
        itemsets: ItemsetsLike,
        *,
        by: Grouping | None = None,
        baseline: object = None,
        **keywords: Unpack[CompareKeywords],
    ) -> Answer:
        """How itemsets differ from one group to the others: see `compare_itemsets`."""
        given, options = GivenItemsets.of(itemsets), options_of(CompareOptions, keywords)
        analyst, by = analyst_of(self).asking(options, by)
        return self._give(analyst.changes(given, options, by, baseline))

    @spelled_out()
    def find_baskets(
        self, itemset: Nodes, *, by: Grouping | None = None, **keywords: Unpack[RunKeywords]
    ) -> Answer:
        """The baskets behind one row: see `find_baskets`."""
        options = options_of(RunOptions, keywords)
        analyst, by = analyst_of(self).asking(options, by)
        return self._give(analyst.baskets(GivenItemsets.of_one(itemset), options, by))

    @spelled_out()
    def cover_itemsets(
        self,
        itemsets: ItemsetsLike,
        *,
        by: Grouping | None = None,
        **keywords: Unpack[CoverKeywords],
    ) -> Answer:
        """What rows are worth together: see `cover_itemsets`."""
        options = options_of(CoverOptions, keywords)
        return self._ask_about(itemsets, partial(cover, pick=options.pick), options, by)

    @spelled_out()
    def find_customers(
        self, itemset: Nodes, *, by: Grouping | None = None, **keywords: Unpack[CustomerKeywords]
    ) -> Answer:
        """Who buys one row: see `find_customers`."""
        options = options_of(CustomerOptions, keywords)
        analyst, by = analyst_of(self).asking(options, by)
        return self._give(analyst.customers(GivenItemsets.of_one(itemset), options, by))

    def _ask_about(
        self, itemsets: Any, question: Question, options: RunOptions, by: Grouping | None
    ) -> Answer:
        given, kind = GivenItemsets.of(itemsets), self._analyst.frame_kind
        analyst, by = analyst_of(self).asking(options, by)
        rows = analyst.ask_about(given, question, options, by)
        if not by:  # the keys are then those of the itemsets' own frame
            kind = (given.kind or FrameKind()).as_library(kind.library)
        return cast(Answer, kind.give(rows, group_columns(rows.columns)))

    def _give(self, result: Result) -> Answer:
        return cast(Answer, self._analyst.frame_kind.give(result.rows, result.groups))


def analyst_of(dataset: Dataset[Any]) -> Analyst:
    refuse_fork()
    return dataset._analyst
