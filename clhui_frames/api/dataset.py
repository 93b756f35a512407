"""Sales that have been checked and converted, ready for many questions."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

import polars as pl

from ..analysis.itemsets import Miner, minutil_in_units
from ..analysis.measures import Measures
from ..analysis.members import resolve_itemsets
from ..analysis.results import measured_frame, rule_frame
from ..core.itemsets import NO_ITEMSETS, Itemsets
from ..core.progress import Watch
from ..engine.loading import Groups, Loaded
from ..engine.summary import Summary
from ..errors import InputError, TooManyResultsError, counted, some, warn
from ..frames.kinds import to_kind
from ..frames.tables import Frame, Kind
from ..options import (
    BUNDLE_DEFAULTS,
    BUNDLE_MINUTIL,
    Minutil,
    SearchOptions,
    Threshold,
    bundle_options,
    required_threshold,
    split_keywords,
    takes_keywords,
)
from ..search.query import Query
from ..search.scheduler import in_threads


class Dataset:
    """What `prepare` returns. Every function that takes `df` takes a Dataset in its place."""

    def __init__(self, loaded: Loaded, kind: Kind) -> None:
        self._sales, self._groups, self._scale, self._summary = loaded
        self._kind = kind

    def __repr__(self) -> str:
        summary = self._summary
        return (
            f"<Dataset: {counted(summary.baskets, 'basket')}, {counted(summary.lines, 'line')}, "
            f"{counted(summary.items, 'item')}, {counted(len(summary.nodes_by_level), 'level')}; "
            f"utility {summary.total_utility:,f} from {summary.utility_from}>"
        )

    def summary(self) -> Summary:
        """Counts and totals, to check that the data was read as it was meant."""
        return self._summary

    def threshold(self, minutil: Minutil) -> Decimal:
        """The least utility that reaches `minutil`: what a share such as "2%" comes to."""
        units = minutil_in_units(Threshold.parse(minutil), self._sales, self._scale)
        return self._scale.to_decimal(units)

    @takes_keywords(SearchOptions)
    def mine(self, minutil: Minutil | None = None, **keywords: Any) -> Frame:
        """Every itemset worth `minutil` or more: see `mine_clhui`."""
        options = SearchOptions(**split_keywords(keywords, SearchOptions)[0])
        return self._answer(Miner.itemsets, required_threshold(minutil, options), options)

    @takes_keywords(SearchOptions, **BUNDLE_DEFAULTS)
    def find_bundles(
        self,
        top_k: int | None = BUNDLE_DEFAULTS["top_k"],
        *,
        minutil: Minutil = BUNDLE_MINUTIL,
        **keywords: Any,
    ) -> Frame:
        """The most valuable combinations that are really bought together: see `find_bundles`."""
        given = split_keywords({**keywords, "top_k": top_k}, SearchOptions)[0]
        options = bundle_options(given)
        if not self._sales.taxonomy.is_tree:
            raise InputError(
                "find_bundles needs a tree: where nodes have several parents, categories that "
                "share a product would look bought together. Use mine_clhui."
            )
        return self._answer(Miner.bundles, Threshold.parse(minutil), options)

    def measure_itemsets(self, itemsets: Any, *, n_jobs: int | None = -1) -> Frame:
        """The utility and measures of given itemsets: see `measure_itemsets`."""
        with Watch() as watch:
            measures, parts = self._measure(itemsets, n_jobs, watch)
            return to_kind(measured_frame(measures, self._scale, parts), self._kind)

    def association_rules(
        self, result: Any, *, min_confidence: float = 0.0, n_jobs: int | None = -1
    ) -> Frame:
        """The rules within given itemsets: see `association_rules`."""
        if not (isinstance(min_confidence, Real | Decimal) and 0 <= float(min_confidence) <= 1):
            raise InputError(f"min_confidence must be from 0 to 1, not {min_confidence!r}.")
        with Watch() as watch:
            measures, _ = self._measure(result, n_jobs, watch)
            return to_kind(rule_frame(measures, self._scale, float(min_confidence)), self._kind)

    def nodes(self) -> Frame:
        """Each item and category that has sales: `node`, `parent`, `label`, `level`, `utility`
        and `baskets`. In a graph, `parent` is the one on the longest path."""
        taxonomy, totals = self._sales.taxonomy, self._sales.totals
        frame = pl.DataFrame(
            {
                "node": taxonomy.ids,
                "parent": taxonomy.parent_ids,
                "label": taxonomy.labels,
                "level": taxonomy.level,
                "utility": self._scale.to_amounts(totals.utility),
                "baskets": totals.baskets,
            }
        )
        return to_kind(frame.filter(pl.col("baskets") > 0).sort("level", "node"), self._kind)

    def _measure(self, itemsets: Any, n_jobs: int | None, watch: Watch) -> tuple[Measures, Any]:
        threads = SearchOptions(n_jobs=n_jobs).threads
        members, taxonomy = resolve_itemsets(itemsets, self._sales.taxonomy)
        sales = self._sales if taxonomy is self._sales.taxonomy else self._sales.under(taxonomy)
        counts = sales.count(members, threads, watch)
        found = Itemsets(members, counts.utility, counts.baskets)
        return Measures(found, sales, threads, watch), counts.member_utility

    def _answer(
        self,
        find: Callable[[Miner], Itemsets],
        threshold: Threshold | None,
        options: SearchOptions,
    ) -> Frame:
        query = Query.of(options, self._sales.taxonomy)
        with Watch(options.progress) as watch:
            miner = Miner(self._sales, self._scale, threshold, options, query, watch)
            if self._groups is None:
                frame = miner.frame(find(miner))
            else:
                frame = _answer_by_group(find, miner, self._groups)
            watch.found = frame.height
        return to_kind(frame, self._kind)


def _answer_by_group(
    find: Callable[[Miner], Itemsets], whole: Miner, groups: Groups
) -> pl.DataFrame:
    keys, threads, limit = groups.keys, whole.query.threads, whole.options.max_results
    empty = whole.frame(NO_ITEMSETS)
    if taken := [column for column in keys.columns if column in empty.columns]:
        raise InputError(f"by= names {some(taken)}, as the result names a column. Rename it.")
    query = replace(whole.query, threads=-(-threads // max(keys.height, 1)))

    def answer(group: int) -> pl.DataFrame | None:
        miner = replace(whole, sales=groups.sales(group), query=query)
        return miner.frame(find(miner)) if miner.has_threshold else None

    order = keys.select(pl.arg_sort_by(keys.columns, nulls_last=True)).to_series().to_list()
    frames, skipped, rows = [keys.clear().hstack(empty)], [], 0
    for group, frame in zip(order, in_threads(answer, order, threads, whole.watch), strict=True):
        if frame is None:
            skipped.append(keys[group, 0] if keys.width == 1 else keys.row(group))
            continue
        frames.append(keys[group].join(frame, how="cross", maintain_order="right"))
        rows += frame.height
        if limit is not None and rows > limit:
            raise TooManyResultsError(
                f"The groups have more than {limit:,} rows together. Raise minutil, or limit each "
                "group with top_k= or max_len=. max_results=None lifts the limit."
            )
    if skipped:
        warn(
            f"Skipped {counted(len(skipped), 'group')} whose total utility is not positive, so "
            f"that a share of it means nothing: {some(skipped, 20)}."
        )
    return pl.concat(frames, rechunk=True)
