"""Which itemsets reach a threshold: the question of `mine_clhui`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import add

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.itemsets import NO_ITEMSETS, Itemsets
from ..core.ordering import in_result_order
from ..core.pairs import Floors
from ..core.progress import Progress
from ..core.specific import are_most_specific
from ..core.taxonomy import Taxonomy
from ..engine.sales import LocalSales, Sales
from ..errors import InputError, TooManyResultsError, counted, some, warn
from ..inputs.amounts import Scale
from ..inputs.names import find_nodes
from ..options import SearchOptions, Threshold, listed
from ..search.collector import Collector, Goal, OverBudgetError
from ..search.query import UNLIMITED, Query
from ..search.top_k import FEW_LINES, Round, lower_until
from .frames import itemset_frame
from .groups import Groups, refuse_clash
from .measures import Measures, passing_floors
from .scan import find_partners
from .scope import Scope


@dataclass(frozen=True)
class Miner:
    """A threshold and options, resolved against a taxonomy, to mine any of its sales with."""

    threshold: Threshold | None
    options: SearchOptions
    query: Query

    @staticmethod
    def of(threshold: Threshold | None, options: SearchOptions, taxonomy: Taxonomy) -> "Miner":
        if not taxonomy.is_tree:
            _refuse_graph(options)
        depth = int(taxonomy.level.max(initial=0))
        levels = range(
            max(options.min_level or 1, options.distinct_at_level or 1),
            min(options.max_level or depth, depth) + 1,
        )
        query = Query(
            options.algorithm,
            [range(level, level + 1) for level in levels] if options.same_level else [levels],
            min(options.max_len or UNLIMITED, UNLIMITED),
            min(options.min_baskets or 1, UNLIMITED),
            find_nodes(taxonomy, listed(options.must_contain), "must_contain"),
            options.distinct_at_level,
            options.threads,
            skips_unclosed=options.keep != "all",
        )
        return Miner(threshold, options, query)

    @property
    def _stop_at(self) -> int | None:
        """How many rows the search may settle for: `top_k`, unless `keep` must see them all."""
        return self.options.top_k if self.options.keep == "all" else None

    def itemsets(self, scope: Scope) -> Itemsets:
        options, taxonomy = self.options, scope.taxonomy
        minutil = self.minutil(scope)
        scope.progress.begin("Mining")
        if self._stop_at:
            found = self._best(scope, self._stop_at, minutil)
        else:
            found = self._search(scope, minutil, None).found
        if options.keep != "all":
            closed, run = options.keep == "closed", (scope.threads, scope.progress)
            found = found.where(are_most_specific(found, taxonomy, closed, *run))
        found = in_result_order(found, taxonomy, scope.threads, scope.progress)
        if options.top_k and found.size > options.top_k:
            return found.take(np.arange(options.top_k))
        return found

    def minutil(self, scope: Scope) -> int:
        threshold, wanted = self.threshold, self.query_in(scope).wanted
        if not (threshold and threshold.follows_nodes and wanted):
            return minutil_in_units(threshold, scope.sales, scope.scale)
        total = scope.sales.fold(_worth_of_baskets, add, scope.progress, np.array(wanted))
        return max(1, -(-threshold.value * total // 1))

    def skips(self, scope: Scope) -> bool:
        """Whether the threshold is a share of a total that is not positive."""
        return (
            bool(self.threshold and self.threshold.is_share) and not scope.sales.totals.has_shares
        )

    def frame(self, scope: Scope, found: Itemsets) -> pl.DataFrame:
        return (
            Measures(found, scope).frame() if self.options.metrics else itemset_frame(found, scope)
        )

    def query_in(self, scope: Scope) -> Query:
        wanted = self.query.wanted and scope.taxonomy.own(np.array(self.query.wanted)).tolist()
        return replace(self.query, wanted=wanted, threads=scope.threads)

    def sift(self, scope: Scope, found: Itemsets) -> Itemsets:
        """Apply the floors on measures."""
        options, measures = self.options, Measures(found, scope)
        return passing_floors(measures, options.min_adjusted_lift, options.min_interest)

    def _best(self, scope: Scope, k: int, minutil: int) -> Itemsets:
        totals, wanted = scope.sales.totals, self.query_in(scope).wanted
        highest = int(totals.weight[wanted].min() if wanted else totals.weight.max(initial=0))
        lines, guess = totals.line_count, minutil
        if wanted and lines:  # only their baskets are searched
            lines = lines * int(totals.baskets[wanted].min()) // totals.basket_count
        elif lines <= FEW_LINES and k <= len(totals.utility):  # k single nodes reach this
            guess = int(np.partition(totals.utility, -k)[-k])
        thresholds = range(minutil, highest + 1)
        return lower_until(k, thresholds, guess, lines, partial(self._search, scope))

    def _search(self, scope: Scope, minutil: int, budget: int | None) -> Round:
        options, query, progress = self.options, self._pruning_query(scope, minutil), scope.progress
        if budget and not scope.is_group:
            progress.details["threshold"] = f"trying {scope.scale.to_decimal(minutil):,f} for top_k"
        has_floors = (options.min_adjusted_lift, options.min_interest) != (None, None)
        collector = Collector(
            Goal(minutil, options.max_results, self._stop_at, options.min_len or 1, budget),
            scope.taxonomy,
            progress,
            partial(self.sift, scope) if has_floors else None,
        )
        try:
            effort = scope.sales.search(query, collector)
        except OverBudgetError:
            return Round(minutil, collector.result(), collector.work, collector.minutil)
        except TooManyResultsError as error:
            raise type(error)(f"{error} {self._advice(scope, minutil)}") from None
        return Round(minutil, collector.result(), effort.work)

    def _pruning_query(self, scope: Scope, minutil: int) -> Query:
        """A floor on adjusted lift holds for each pair of members, so it says who may meet."""
        query, floor, taxonomy = (
            self.query_in(scope),
            self.options.min_adjusted_lift,
            scope.taxonomy,
        )
        can_prune = taxonomy.is_tree and query.algorithm != "clh-miner" and query.max_len > 2
        if (
            floor is None
            or not can_prune
            or not query.level_ranges
            or minutil > scope.sales.totals.gain
        ):
            return query
        allowed, floors = (
            query.candidates(query.levels, taxonomy),
            Floors(query.min_baskets, minutil),
        )
        return replace(query, partners=find_partners(scope, allowed, floors, float(floor)))

    def _advice(self, scope: Scope, minutil: int) -> str:
        amount, total = map(scope.scale.to_decimal, (minutil, scope.sales.totals.net))
        share = "2%"
        if self.threshold and not self.threshold.is_share and self.threshold.value < 1:
            share = f"{float(self.threshold.value * 100):g}%"
        fewer = "ask for fewer rows" if self._stop_at else "ask for the best rows with top_k=100"
        return (
            f"The threshold is the amount {amount:,f}, of a total of {total:,f}. Raise minutil (a "
            f'share is written as text, "{share}"), {fewer}, or shorten them with max_len=3. '
            "max_results=None lifts the limit."
        )


def search_groups(
    miner: Miner, find: Callable[[Miner, Scope], Itemsets], whole: Scope, groups: Groups
) -> pl.DataFrame:
    """What `find` gives in each group, or in all the sales if there are no groups."""
    if not groups.keys.width:
        return miner.frame(whole, find(miner, whole))
    empty, wanted = miner.frame(whole, NO_ITEMSETS), np.array(miner.query.wanted, np.int32)
    refuse_clash(groups.keys.columns, empty.columns)

    def answer(scope: Scope, _: int) -> tuple[Itemsets, pl.DataFrame | None] | None:
        if miner.skips(scope):
            return None
        found = find(miner, scope)
        members = found.members.holding(scope.taxonomy.in_whole(found.members.values))
        # Without measures, one frame for all groups is made far sooner than one for each.
        measured = miner.frame(scope, found) if miner.options.metrics and found.size else None
        return found._replace(members=members), measured

    rows, frames, skipped, limit = [], [empty], [], miner.options.max_results
    count = 0
    for group, answered in enumerate(
        groups.ask(whole, range(groups.cells.size), lambda _: wanted, answer)
    ):
        found, measured = answered or (NO_ITEMSETS, None)
        rows.append(found)
        frames += [] if measured is None else [measured]
        skipped += [] if answered else [groups.name_of(group)]
        if limit is not None and (count := count + found.size) > limit:
            raise TooManyResultsError(
                f"The groups have more than {limit:,} rows together. Raise minutil, or limit each "
                "group with top_k= or max_len=. max_results=None lifts the limit."
            )
    if skipped:
        warn(
            f"Skipped {counted(len(skipped), 'group')} whose total utility is not positive, so "
            f"that a share of it means nothing: {some(skipped, 20)}."
        )
    frame = (
        pl.concat(frames, rechunk=True)
        if miner.options.metrics
        else itemset_frame(Itemsets.concat(rows), whole)
    )
    return groups.keyed(frame, [found.size for found in rows])


def minutil_in_units(threshold: Threshold | None, sales: Sales, scale: Scale) -> int:
    """The least utility that counts. With no threshold, that is anything above zero."""
    if threshold is None:
        return 1
    if not threshold.is_share:
        return scale.at_least(threshold.value)
    total = sales.totals.net
    if not sales.totals.has_shares:
        raise InputError(
            f"minutil={threshold.written!r} is a share of the total utility, which is "
            f"{scale.to_decimal(total):,f} and not positive. Give an amount instead."
        )
    return max(1, -(-threshold.value * total // 1))


def _worth_of_baskets(part: LocalSales, _: Progress, nodes: Array) -> int:
    return int(part.indexed.baskets.take(part.indexed.containing(nodes)).units.sum())


def _refuse_graph(options: SearchOptions) -> None:
    if options.algorithm != "refine":
        raise InputError(
            f"algorithm={options.algorithm!r} needs a tree, and this taxonomy has nodes with "
            "several parents. algorithm='refine' mines it exactly."
        )
    for name in ("distinct_at_level", "min_interest"):
        if getattr(options, name) is not None:
            raise InputError(
                f"{name} needs a tree, and this taxonomy has nodes with several parents."
            )
