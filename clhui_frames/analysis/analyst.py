"""Every question that can be put to loaded sales. The API and the command both ask through this."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from ..core.itemsets import Itemsets
from ..core.progress import tracking
from ..engine.loaded import Loaded
from ..engine.summary import Summary
from ..errors import InputError, some, warn
from ..frames.kinds import FrameKind
from ..inputs.names import find_nodes
from ..options import (
    CompanionOptions,
    CompareOptions,
    CoverOptions,
    CustomerOptions,
    Every,
    Grouping,
    Nodes,
    RunOptions,
    SearchOptions,
    Threshold,
    listed,
    two_names,
)
from ..results.about import Fact
from ..results.columns import PERIOD
from ..results.kinds import BUNDLES, CHANGES, COMPANIONS, ITEMSETS, TABLE, ResultKind
from ..results.result import Result
from .baselines import against_one_group, against_other_periods
from .bundles import find_bundles, require_tree
from .calendars import Calendar
from .changes import compare
from .companions import find_companions
from .cover import cover
from .dead_ends import DeadEnd, why_each_has_none, why_none
from .explaining import explain
from .frames import node_frame
from .given import GivenItemsets, Question, in_every_group, in_own_groups
from .groups import Groups, in_each_group
from .itemsets import Miner, search_groups
from .periods import in_periods, in_windows
from .receipts import find_baskets, find_customers
from .remarks import require_customer, suggest_customer, warn_of_one_product
from .scope import Scope
from .settings import discreetly, search_settings, settings_of


@dataclass(frozen=True)
class Analyst:
    data: Loaded
    frame_kind: FrameKind
    calendar: Calendar | None = None
    """With one, PERIOD is a column of the cells."""
    window: int | None = None
    _dated: dict[Every, tuple[Loaded, Calendar]] = field(default_factory=dict)

    def asking(self, options: RunOptions, by: Grouping | None) -> tuple["Analyst", list[Any]]:
        """Whom to ask, and by what groups, for an answer by the periods of these options too."""
        if (every := options.every) is None:
            return self, listed(by)
        if every not in self._dated:
            with self.scope(options) as whole:
                self._dated[every] = in_periods(self.data, every, whole.progress)
        data, calendar = self._dated[every]
        if options.window or isinstance(options, CompareOptions):
            calendar.check_span()
        if (window := options.window or 0) > (count := len(calendar.whole)) and data.summary.lines:
            warn(f"window={window} needs as many whole {every}s, and the sales have {count:,}.")
        return Analyst(data, self.frame_kind, calendar, options.window), [*listed(by), PERIOD]

    @cached_property
    def summary(self) -> Summary:
        """With what takes a pass over the customers, which loading does not pay for."""
        with self.scope(RunOptions()) as whole:
            return replace(self.data.summary, compared_share=whole.compared_share)

    def nodes(self) -> pl.DataFrame:
        self.data.currencies.refuse_mixing()
        with self.scope(RunOptions()) as whole:
            return node_frame(whole)

    def itemsets(
        self, threshold: Threshold | None, options: SearchOptions, by: Grouping | None
    ) -> Result:
        return self._search(Miner.itemsets, ITEMSETS, threshold, options, by)

    def bundles(
        self, threshold: Threshold, options: SearchOptions, *groupings: Grouping | None
    ) -> list[Result]:
        """A result for each of these values of `by`."""
        require_tree(self.data.sales.taxonomy, "find_bundles")
        results = []
        for by in groupings:
            ends: list[DeadEnd] = []
            find = partial(find_bundles, dead_ends=ends)
            results.append(
                self._saying_why(self._search(find, BUNDLES, threshold, options, by), ends, by)
            )
        if (found := next((r.rows for r in results if r.rows.height), None)) is not None:
            suggest_customer(self.data.layout)
            if not options.must_contain:
                warn_of_one_product(found, self.data.sales.taxonomy)
        return results

    def explanation(
        self, pair: Nodes, threshold: Threshold, options: SearchOptions, by: Grouping | None
    ) -> Result:
        taxonomy, groups = self.data.sales.taxonomy, self.groups(by)
        require_tree(taxonomy, "explain_bundle")
        nodes = np.array(find_nodes(taxonomy, names := two_names(pair), "pair"), np.int32)
        if nodes[0] == nodes[1]:
            raise InputError(f"pair names one node twice: {some(names)}.")
        miner = Miner.of(threshold, options, taxonomy)

        def question(scope: Scope) -> pl.DataFrame:
            return explain(miner, scope, scope.taxonomy.own(nodes))

        with self.scope(options) as whole:
            rows = in_each_group(whole, groups, np.append(nodes, miner.query.wanted), question)
        by, of = groups.keys.columns, self._naming(names)
        settings = {"of": of, **search_settings(threshold, options, by, self.data)}
        return Result(rows, TABLE, by, settings)

    def companions(
        self, nodes: Nodes | None, options: CompanionOptions, by: Grouping | None
    ) -> Result:
        taxonomy, groups = self.data.sales.taxonomy, self.groups(by)
        require_tree(taxonomy, "find_companions")
        names = listed(nodes)
        asked = np.array(list(dict.fromkeys(find_nodes(taxonomy, names, "nodes"))), np.int32)
        ends: list[DeadEnd] = []

        def question(scope: Scope) -> pl.DataFrame:
            own = None if nodes is None else scope.taxonomy.own(asked)
            # The question is also put to no baskets at all, for the columns' types.
            return find_companions(
                scope, own, options, ends if scope.sales.totals.basket_count else []
            )

        with self.scope(options) as whole:
            rows = in_each_group(whole, groups, asked, question)
        if rows.height:
            suggest_customer(self.data.layout)
        keys, of = groups.keys.columns, discreetly(names, self.data, "nodes")
        settings = settings_of(options, self.data, of=of, by=keys)
        return self._saying_why(Result(rows, COMPANIONS, keys, settings), ends, by)

    def changes(
        self, given: GivenItemsets, options: CompareOptions, by: Grouping, baseline: object
    ) -> Result:
        if not listed(by):
            raise InputError('Say what to compare: groups with by=, or periods with every="month".')
        groups = self.groups(by)
        series = Groups.of(self.data, listed(by)[:-1] if self.calendar else [], self.frame_kind)
        self._refuse_mixing(series)  # the two sides of a comparison share a currency
        if self.calendar:
            pairs = against_other_periods(groups, self.calendar, options, baseline)
        else:
            pairs = against_one_group(groups, baseline)
        with self.scope(options) as whole:
            rows = compare(given, whole, groups, pairs)
        settings = settings_of(options, self.data, by=pairs.keys.columns, baseline=pairs.baseline)
        return Result(rows, CHANGES, pairs.keys.columns, settings)

    def baskets(self, itemset: GivenItemsets, options: RunOptions, by: Grouping | None) -> Result:
        Groups.of(self.data, listed(by), self.frame_kind)  # this refuses unprepared columns
        with self.scope(options) as whole:
            members, whole = itemset.resolved(whole)
            rows = find_baskets(whole, members.values, self.groups(self.data.cells.columns))
        return Result(rows, TABLE, rows.columns[:-1])

    def customers(
        self, itemset: GivenItemsets, options: CustomerOptions, by: Grouping | None
    ) -> Result:
        column, groups = require_customer(self.data.layout), self.groups(by)
        lacking = find_nodes(self.data.sales.taxonomy, listed(options.lacking), "lacking")
        lacked, taxonomy = np.unique(np.array(lacking, np.int32)), self.data.sales.taxonomy
        if unsold := some(taxonomy.ids[lacked[self.data.sales.totals.baskets[lacked] == 0]]):
            warn(f"lacking names {unsold}, which no basket has, so it rules nobody out.")
        with self.scope(options) as whole:
            members, whole = itemset.resolved(whole)

            def question(scope: Scope) -> pl.DataFrame:
                own = scope.taxonomy.own
                return find_customers(scope, own(members.values), own(lacked), column)

            rows = in_each_group(whole, groups, np.append(members.values, lacked), question)
        of = self._naming(taxonomy.ids[members.values[members.values < taxonomy.size]].to_list())
        settings = {"of": of, **settings_of(options, self.data, by=groups.keys.columns)}
        return Result(rows, TABLE, [*groups.keys.columns, column], settings)

    def picked(self, result: Result, options: CoverOptions) -> Result:
        """The cover of a result of these sales, within each of its groups."""
        given, question = GivenItemsets.of(result.rows), partial(cover, pick=options.pick)
        with self.scope(options) as whole:
            rows = in_own_groups(given, result.groups, whole, self.groups(result.groups), question)
        settings = {**result.settings, **settings_of(options, self.data)}
        return result._replace(rows=rows, kind=ITEMSETS, settings=settings)

    def ask_about(
        self, given: GivenItemsets, question: Question, options: RunOptions, by: Grouping | None
    ) -> pl.DataFrame:
        """Each itemset in every group of `by`, or else in its own."""
        with self.scope(options) as whole:
            if by := listed(by):
                return in_every_group(given, whole, self.groups(by), question)
            own = given.groups_among([*self.data.layout.columns, *self.data.cells.columns])
            return in_own_groups(given, own, whole, self.groups(own), question)

    def groups(self, by: Grouping | None) -> Groups:
        """Those to answer for, none of which may add up two currencies."""
        groups = Groups.of(self.data, listed(by), self.frame_kind)
        if self.calendar and self.window and PERIOD in groups.keys.columns:
            groups = in_windows(groups, self.calendar, self.window)
        self._refuse_mixing(groups)
        return groups

    @contextmanager
    def scope(self, options: RunOptions) -> Iterator[Scope]:
        data, has_customers = self.data, self.data.layout.sales.customer is not None
        with tracking(options.progress, options.timeout, options.threads) as progress:
            yield Scope(
                data.sales, data.scale, options.threads, progress, has_customers, data.contexts
            )

    def _refuse_mixing(self, groups: Groups) -> None:
        self.data.currencies.refuse_mixing(groups.cells if groups.keys.width else None)

    def _naming(self, names: Nodes) -> Fact:
        return Fact(", ".join(map(str, discreetly(names, self.data, "nodes"))))

    def _saying_why(self, result: Result, ends: list[DeadEnd], by: Grouping | None) -> Result:
        noun = result.kind.noun
        if ends and self.data.summary.lines:  # else loading has said why
            warn(why_each_has_none(noun, ends, self.groups(by)))
        return result if result.rows.height else result._replace(why_none=why_none(noun, ends))

    def _search(
        self,
        find: Callable[[Miner, Scope], Itemsets],
        kind: ResultKind,
        threshold: Threshold | None,
        options: SearchOptions,
        by: Grouping | None,
    ) -> Result:
        groups, miner = self.groups(by), Miner.of(threshold, options, self.data.sales.taxonomy)
        with self.scope(options) as whole:
            rows = search_groups(miner, find, whole, groups)
            whole.progress.found = rows.height
        by = groups.keys.columns
        return Result(rows, kind, by, search_settings(threshold, options, by, self.data))
