"""Sales that have been checked and converted, ready for many questions."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import partial
from typing import Any, Generic, Self, TypeAlias, TypeVar, Unpack, cast

import numpy as np
import polars as pl

from ..analysis import measures, rules
from ..analysis.bundles import Bundler, require_tree
from ..analysis.changes import compare
from ..analysis.companions import find_companions
from ..analysis.frames import node_frame
from ..analysis.given import GivenItemsets, Question, in_every_group, in_own_groups
from ..analysis.groups import Groups, in_each_group
from ..analysis.itemsets import Miner, minutil_in_units, search_groups
from ..analysis.receipts import find_baskets
from ..analysis.remarks import suggest_customer, warn_of_one_product
from ..analysis.scope import Scope
from ..analysis.survey import Survey
from ..core.itemsets import Itemsets
from ..core.progress import tracking
from ..core.threads import refuse_fork
from ..engine.loading import Loaded
from ..engine.summary import Summary
from ..errors import counted, warn
from ..export.page.contents import Contents
from ..export.page.document import Page
from ..frames.kinds import FrameKind
from ..inputs.names import find_nodes
from ..options import (
    BUNDLE_DEFAULTS,
    CompanionOptions,
    Minutil,
    Names,
    Nodes,
    RuleOptions,
    RunOptions,
    SearchOptions,
    Threshold,
    bundle_options,
    bundle_threshold,
    listed,
    options_of,
    required_threshold,
)
from ..results.about import About, search_settings
from ..results.columns import group_columns
from .keywords import (
    AnyFrame,
    CompanionKeywords,
    FilterKeywords,
    RuleKeywords,
    RunKeywords,
    SearchKeywords,
    spelled_out,
)

COMPANION_DEFAULTS = vars(CompanionOptions())

Result = TypeVar("Result", covariant=True)
ItemsetsLike: TypeAlias = AnyFrame | Iterable[Nodes]


class Dataset(Generic[Result]):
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

    def __init__(self, data: Loaded, kind: FrameKind) -> None:
        self._loaded, self._kind = data, kind

    @property
    def _data(self) -> Loaded:
        refuse_fork()
        return self._loaded

    def __repr__(self) -> str:
        summary = self._data.summary
        return (
            f"<Dataset: {counted(summary.baskets, 'basket')}, {counted(summary.lines, 'line')}, "
            f"{counted(summary.items, 'item')}, {counted(len(summary.nodes_by_level), 'level')}; "
            f"utility {summary.total_utility:,f} from {summary.utility_from}>"
        )

    def summary(self) -> Summary:
        """Counts and totals, to check that the data was read as it was meant."""
        return self._data.summary

    def threshold(self, minutil: Minutil) -> Decimal:
        """The least utility that reaches `minutil`: what a share such as "2%" comes to."""
        sales, scale = self._data.sales, self._data.scale
        return scale.to_decimal(minutil_in_units(Threshold.parse(minutil), sales, scale))

    def nodes(self) -> Result:
        """Each item and category that has sales.

        The columns are `node`, `parent`, `label`, `level`, `utility` and `baskets`. In a graph,
        `parent` is the one on the longest path.
        """
        with self._scope(RunOptions()) as scope:
            return cast(Result, self._kind.give(node_frame(scope)))

    @spelled_out()
    def mine(
        self,
        minutil: Minutil | None = None,
        *,
        by: Names | None = None,
        **keywords: Unpack[SearchKeywords],
    ) -> Result:
        """Every itemset worth `minutil` or more: see `mine_clhui`."""
        options = options_of(SearchOptions, keywords)
        threshold, groups = required_threshold(minutil, options), self._groups(by)
        return self._give(self._search(Miner.itemsets, threshold, options, groups), groups)

    @spelled_out(**BUNDLE_DEFAULTS)
    def find_bundles(
        self,
        top_k: int | None = BUNDLE_DEFAULTS["top_k"],
        *,
        minutil: Minutil | None = None,
        by: Names | None = None,
        **keywords: Unpack[FilterKeywords],
    ) -> Result:
        """The most valuable combinations that are really bought together: see `find_bundles`."""
        options = bundle_options({**keywords, "top_k": top_k})
        bundler, groups = Bundler(), self._groups(by)
        frame = self._search(bundler, bundle_threshold(minutil), options, groups)
        self._remark_on_bundles(frame, bundler, options)
        return self._give(frame, groups)

    @spelled_out(**BUNDLE_DEFAULTS)
    def explore(
        self,
        top_k: int | None = None,
        *,
        minutil: Minutil | None = None,
        by: Names | None = None,
        **keywords: Unpack[FilterKeywords],
    ) -> Page:
        """The page about these sales and their bundles: see `explore`."""
        options = bundle_options({**keywords, "top_k": top_k, "metrics": True})
        threshold, bundler, groups = bundle_threshold(minutil), Bundler(), self._groups(by)
        require_tree(self._data.sales.taxonomy, "explore")
        with self._survey(options) as survey:
            splits = [self._groups(None), groups] if groups.keys.width else [groups]
            results = [self._search(bundler, threshold, options, split) for split in splits]
            first = next((frame for frame in results if frame.height), results[0])
            self._remark_on_bundles(first, bundler, options)
            about = About.of(
                self._data, search_settings(threshold, options, listed(by), self._data)
            )
            return Page(Contents.of_bundles(results, about, survey, bundler.why_none()))

    @spelled_out()
    def measure_itemsets(
        self, itemsets: ItemsetsLike, *, by: Names | None = None, **keywords: Unpack[RunKeywords]
    ) -> Result:
        """The utility and measures of given itemsets: see `measure_itemsets`."""
        return self._ask_about(itemsets, measures.measure, options_of(RunOptions, keywords), by)

    @spelled_out()
    def association_rules(
        self, result: ItemsetsLike, *, by: Names | None = None, **keywords: Unpack[RuleKeywords]
    ) -> Result:
        """The rules within given itemsets: see `association_rules`."""
        options = options_of(RuleOptions, keywords)
        return self._ask_about(result, partial(rules.find_rules, options=options), options, by)

    @spelled_out(**COMPANION_DEFAULTS)
    def find_companions(
        self,
        nodes: Nodes | None = None,
        top_k: int | None = CompanionOptions.top_k,
        *,
        by: Names | None = None,
        **keywords: Unpack[CompanionKeywords],
    ) -> Result:
        """What goes with each of these nodes: see `find_companions`."""
        options = options_of(CompanionOptions, {**keywords, "top_k": top_k})
        taxonomy, groups = self._data.sales.taxonomy, self._groups(by)
        require_tree(taxonomy, "find_companions")
        asked = np.array(
            list(dict.fromkeys(find_nodes(taxonomy, listed(nodes), "nodes"))), np.int32
        )

        def question(scope: Scope) -> pl.DataFrame:
            return find_companions(
                scope, None if nodes is None else scope.taxonomy.own(asked), options
            )

        with self._scope(options) as whole:
            frame = in_each_group(whole, groups, asked, question)
        if frame.height:
            suggest_customer(self._data.layout)
        return self._give(frame, groups)

    @spelled_out()
    def compare_itemsets(
        self,
        itemsets: ItemsetsLike,
        *,
        by: Names,
        baseline: object = None,
        **keywords: Unpack[RunKeywords],
    ) -> Result:
        """How itemsets differ from one group to the others: see `compare_itemsets`."""
        given, groups = GivenItemsets.of(itemsets), self._groups(by)
        with self._scope(options_of(RunOptions, keywords)) as whole:
            return self._give(compare(given, whole, groups, baseline), groups)

    @spelled_out()
    def find_baskets(
        self, itemset: Nodes, *, by: Names | None = None, **keywords: Unpack[RunKeywords]
    ) -> Result:
        """The baskets behind one row: see `find_baskets`."""
        self._groups(by)  # refuses columns that the data was not prepared with
        with self._scope(options_of(RunOptions, keywords)) as whole:
            frame = find_baskets(GivenItemsets.of_one(itemset), whole, self._data)
        return cast(Result, self._kind.give(frame, self._data.layout.sales.basket))

    def _for_many_questions(self) -> Self:
        self._data.sales.keep_index()
        return self

    def _warn_of_one_product(self, result: pl.DataFrame) -> None:
        warn_of_one_product(result, self._data.sales.taxonomy)

    def _remark_on_bundles(
        self, found: pl.DataFrame, bundler: Bundler, options: SearchOptions
    ) -> None:
        if found.is_empty():
            warn(bundler.why_none())
        else:
            suggest_customer(self._data.layout)
        if not options.must_contain:
            self._warn_of_one_product(found)

    def _search(
        self,
        find: Callable[[Miner, Scope], Itemsets],
        threshold: Threshold | None,
        options: SearchOptions,
        groups: Groups,
    ) -> pl.DataFrame:
        miner = Miner.of(threshold, options, self._data.sales.taxonomy)
        with self._scope(options) as whole:
            frame = search_groups(miner, find, whole, groups)
            whole.progress.found = frame.height
        return frame

    def _ask_about(
        self, itemsets: Any, question: Question, options: RunOptions, by: Names | None
    ) -> Result:
        given, groups = GivenItemsets.of(itemsets), self._groups(by)
        with self._scope(options) as whole:
            if groups.keys.width:
                return self._give(in_every_group(given, whole, groups, question), groups)
            own = given.groups_among(self._data.layout.columns)
            frame = in_own_groups(given, own, whole, self._groups(own), question)
        kind = (given.kind or FrameKind()).as_library(self._kind.library)
        return cast(Result, kind.give(frame, group_columns(frame.columns)))

    def _groups(self, by: Names | None) -> Groups:
        return Groups.of(self._data, listed(by), self._kind)

    def _give(self, frame: pl.DataFrame, groups: Groups) -> Result:
        return cast(Result, self._kind.give(frame, groups.keys.columns))

    @contextmanager
    def _survey(self, options: RunOptions) -> Iterator[Survey]:
        with self._scope(options) as whole:
            yield Survey(whole, self._data, self._kind)

    @contextmanager
    def _scope(self, options: RunOptions) -> Iterator[Scope]:
        with tracking(options.progress, options.timeout) as progress:
            data = self._data
            has_customers = data.layout.sales.customer is not None
            yield Scope(data.sales, data.scale, options.threads, progress, has_customers)
