"""One question, put to one set of sales."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ..core.itemsets import Itemsets
from ..core.ordering import in_result_order
from ..core.progress import Watch
from ..core.specific import most_specific
from ..engine.sales import Sales
from ..errors import InputError, TooManyResultsError
from ..inputs.amounts import Scale
from ..options import SearchOptions, Threshold
from ..search.collector import Collector
from ..search.query import Query
from ..search.top_k import Round, lower_until
from . import bundles
from .measures import Measures, passing_floors
from .results import itemset_frame, measured_frame


@dataclass(frozen=True)
class Miner:
    sales: Sales
    scale: Scale
    threshold: Threshold | None
    options: SearchOptions
    query: Query
    watch: Watch

    @property
    def has_threshold(self) -> bool:
        """False for a share of a total that is not positive."""
        return not (self.threshold and self.threshold.is_share) or self.sales.totals.has_shares

    @property
    def _stop_at(self) -> int | None:
        """How many rows the search may settle for: `top_k`, unless `keep` must see them all."""
        return self.options.top_k if self.options.keep == "all" else None

    def itemsets(self) -> Itemsets:
        """The rows of `mine_clhui`."""
        options, taxonomy = self.options, self.sales.taxonomy
        minutil = minutil_in_units(self.threshold, self.sales, self.scale)
        if self._stop_at:
            highest = int(self.sales.totals.weight.max(initial=0))
            found = lower_until(self._stop_at, highest, minutil, self._search)
        else:
            found = self._search(minutil).found
        if options.keep != "all":
            closed, threads = options.keep == "closed", self.query.threads
            found = most_specific(found, taxonomy, closed=closed, threads=threads, watch=self.watch)
        found = in_result_order(found, taxonomy, self.query.threads, self.watch)
        if options.top_k and found.size > options.top_k:
            return found.take(np.arange(options.top_k))
        return found

    def bundles(self) -> Itemsets:
        """The rows of `find_bundles`."""
        unfloored = replace(self.options, top_k=None, min_adjusted_lift=None, min_interest=None)
        tested = replace(self, options=unfloored).itemsets()
        found = self._sift(bundles.beyond_chance(self._measures(tested), tested.size))
        return bundles.one_per_idea(found, self.sales.taxonomy, self.options.top_k)

    def frame(self, found: Itemsets) -> pl.DataFrame:
        if self.options.metrics:
            return measured_frame(self._measures(found), self.scale)
        return itemset_frame(found, self.sales.taxonomy, self.scale)

    def _search(self, minutil: int) -> Round:
        limit = self.options.max_results
        collector = Collector(minutil, limit, self.watch, self._sift, self._stop_at)
        try:
            effort = self.sales.search(self.query, collector)
        except TooManyResultsError as error:
            raise type(error)(f"{error} {self._advice(minutil)}") from None
        return Round(minutil, collector.result(), effort.work)

    def _sift(self, found: Itemsets) -> Itemsets:
        """Apply the filters that cannot prune."""
        options = self.options
        if options.min_len:
            found = found.where(found.members.lengths >= options.min_len)
        return passing_floors(
            self._measures(found), options.min_adjusted_lift, options.min_interest
        )

    def _measures(self, found: Itemsets) -> Measures:
        return Measures(found, self.sales, self.query.threads, self.watch)

    def _advice(self, minutil: int) -> str:
        amount, total = map(self.scale.to_decimal, (minutil, self.sales.totals.net))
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
