"""Which itemsets reach a threshold: the question of `mine_clhui`."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from ..core.itemsets import Itemsets
from ..core.ordering import in_result_order
from ..core.specific import most_specific
from ..core.taxonomy import Taxonomy
from ..engine.sales import Sales
from ..errors import InputError, TooManyResultsError
from ..inputs.amounts import Scale
from ..inputs.names import find_nodes
from ..options import SearchOptions, Threshold, listed
from ..search.collector import Collector
from ..search.query import UNLIMITED, Query
from ..search.top_k import Round, lower_until
from .measures import Measures, passing_floors
from .results import itemset_frame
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
        )
        return Miner(threshold, options, query)

    @property
    def _stop_at(self) -> int | None:
        """How many rows the search may settle for: `top_k`, unless `keep` must see them all."""
        return self.options.top_k if self.options.keep == "all" else None

    def itemsets(self, scope: Scope) -> Itemsets:
        options, taxonomy = self.options, scope.taxonomy
        minutil = minutil_in_units(self.threshold, scope.sales, scope.scale)
        if self._stop_at:
            highest = int(scope.sales.totals.weight.max(initial=0))
            found = lower_until(self._stop_at, highest, minutil, partial(self._search, scope))
        else:
            found = self._search(scope, minutil).found
        if options.keep != "all":
            closed, threads = options.keep == "closed", scope.threads
            found = most_specific(
                found, taxonomy, closed=closed, threads=threads, watch=scope.watch
            )
        found = in_result_order(found, taxonomy, scope.threads, scope.watch)
        if options.top_k and found.size > options.top_k:
            return found.take(np.arange(options.top_k))
        return found

    def frame(self, scope: Scope, found: Itemsets) -> pl.DataFrame:
        return (
            Measures(found, scope).frame() if self.options.metrics else itemset_frame(found, scope)
        )

    def sift(self, scope: Scope, found: Itemsets) -> Itemsets:
        """Apply the filters that cannot prune."""
        options = self.options
        if options.min_len:
            found = found.where(found.members.lengths >= options.min_len)
        measures = Measures(found, scope)
        return passing_floors(measures, options.min_adjusted_lift, options.min_interest)

    def _search(self, scope: Scope, minutil: int) -> Round:
        limit, sift = self.options.max_results, partial(self.sift, scope)
        collector = Collector(minutil, limit, scope.watch, sift, self._stop_at)
        try:
            effort = scope.sales.search(replace(self.query, threads=scope.threads), collector)
        except TooManyResultsError as error:
            raise type(error)(f"{error} {self._advice(scope, minutil)}") from None
        return Round(minutil, collector.result(), effort.work)

    def _advice(self, scope: Scope, minutil: int) -> str:
        amount, total = map(scope.scale.to_decimal, (minutil, scope.sales.totals.net))
        share = "2%"
        if self.threshold and not self.threshold.is_share and self.threshold.value < 1:
            share = f"{float(self.threshold.value * 100):g}%"
        return (
            f"It is the amount {amount:,f}, of a total of {total:,f}. Raise minutil (a share is "
            f'written as text, "{share}"), ask for the best rows with top_k=100, or shorten them '
            "with max_len=3. max_results=None lifts the limit."
        )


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
