"""Sets an algorithm to work on some baskets, and passes what it finds to a collector."""

from collections.abc import Callable
from functools import cache

import numpy as np

from ..core.compiling import Array
from ..core.itemsets import Itemsets
from ..core.ledger import COUNT_BATCH, Ledger
from ..core.lists import Lists, batches, renumbering
from ..errors import TooManyCandidatesError
from . import clh_miner, feacp, refine
from .collector import Collector
from .forest import Forest, Limits, Search
from .query import Query
from .scheduler import Effort, run_search
from .twins import merge_twins, spell_out

MIN_CANDIDATE_LIMIT = 10_000_000


def search(ledger: Ledger, query: Query, collector: Collector) -> Effort:
    """Give the collector every itemset that meets the query and reaches its threshold."""
    if query.wanted:  # a row with a member at or under each of them is in no other baskets
        ledger = ledger.take(ledger.containing(np.array(query.wanted)))
    effort = Effort()
    for levels in query.level_ranges:
        effort = effort.plus(_search_levels(ledger, levels, query, collector))
    return effort


def _search_levels(ledger: Ledger, levels: range, query: Query, collector: Collector) -> Effort:
    taxonomy, totals = ledger.taxonomy, ledger.totals
    if collector.minutil > totals.gain:
        return Effort()
    nodes = np.flatnonzero(
        (taxonomy.level >= levels.start)
        & (taxonomy.level < levels.stop)
        & (totals.weight >= collector.minutil)
        & (totals.baskets >= query.min_baskets)
    ).astype(np.int32)
    if not len(nodes):
        return Effort()
    prepared, twins = _prepare(ledger, nodes, query)
    settle = _settler(ledger, nodes, collector)

    def report(found: Itemsets) -> None:
        for batch in spell_out(found, twins):
            collector.add(settle(batch.where(query.accepts(batch.members, taxonomy))))
            collector.watch.check()

    def limits(max_work: Array) -> Limits:
        return Limits(
            minutil=collector.minutil,
            max_len=query.max_len,
            min_baskets=query.min_baskets,
            max_found=collector.batch,
            max_work=max_work,
        )

    return run_search(prepared, limits, report, query.threads, collector.watch)


def _prepare(ledger: Ledger, nodes: Array, query: Query) -> tuple[Search, Lists]:
    """Set up the algorithm: (its search, the nodes that each of its own stands for)."""
    taxonomy = ledger.taxonomy
    parent = renumbering(nodes, taxonomy.size)[taxonomy.parent[nodes]]
    twins = Lists.of_rows(nodes[:, None])
    if query.algorithm == "refine":
        twins, parent = merge_twins(nodes, parent, ledger.totals.lines[nodes])
        nodes = twins.reduce(np.minimum, twins.values)
    forest = Forest.of(nodes, parent, ledger)
    if query.algorithm == "clh-miner":
        return clh_miner.prepare_search(forest), twins
    if query.algorithm != "refine":
        return feacp.prepare_search(forest, prunes_subtrees=query.algorithm == "feacp"), twins
    covers, required = query.covers(taxonomy)
    covers = twins.reduce(np.bitwise_or, covers[twins.values])
    # Siblings below the roots share their ancestor at `distinct_at_level`.
    takes_siblings = (parent < 0) | (query.distinct_at_level is None)
    return refine.prepare_search(forest, covers, required, takes_siblings), twins


def _settler(ledger: Ledger, nodes: Array, collector: Collector) -> Callable[[Itemsets], Itemsets]:
    """The searches add up members' gains. With losses or overlaps that is only a bound."""
    taxonomy = ledger.taxonomy
    if taxonomy.is_tree and not ledger.totals.loss:
        return lambda found: found
    counter = cache(lambda: ledger.counter(nodes))
    discarded = 0

    def settle(found: Itemsets) -> Itemsets:
        nonlocal discarded
        candidates = found.size
        if not taxonomy.is_tree:
            found = found.where(~taxonomy.has_related(found.members))
        utility = np.empty_like(found.utility)
        for rows in batches(found.size, COUNT_BATCH):
            utility[rows] = counter().count(found.members.take(rows)).utility
            collector.watch.check()
        found = found._replace(utility=utility).where(utility >= collector.minutil)
        discarded += candidates - found.size
        if collector.max_results is not None and discarded > max(
            collector.max_results, MIN_CANDIDATE_LIMIT
        ):
            raise TooManyCandidatesError(
                f"More than {discarded:,} itemsets reach the threshold until their negative "
                "or shared lines are counted, and the search has not ended."
            )
        return found

    return settle
