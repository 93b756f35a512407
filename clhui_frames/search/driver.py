"""Sets an algorithm to work on some baskets, and passes what it finds to a collector."""

from collections.abc import Callable
from functools import cache

import numpy as np

from ..core.compiling import Array
from ..core.indexed import COUNT_BATCH, IndexedBaskets
from ..core.itemsets import Itemsets
from ..core.lists import Lists, batches, renumbering
from ..errors import TooManyCandidatesError
from . import clh_miner, feacp, refine
from .collector import MIN_CANDIDATE_LIMIT, Collector
from .forest import Forest, Limits, Search
from .proof import LongBasketsError, Prover
from .query import Query
from .scheduler import Effort, run_search
from .twins import merge_twins, spell_out

MOST_IN_A_HEAP = 20_000_000
"""Members, over all the rows that a kernel keeps as its best."""


def search(indexed: IndexedBaskets, query: Query, collector: Collector) -> Effort:
    """Give the collector every itemset that meets the query and reaches its threshold."""
    chosen = None
    if query.wanted:  # a row with a member at or under each of them is in no other baskets
        chosen = indexed.containing(np.array(query.wanted))
        indexed = indexed.take(chosen)
    effort = Effort()
    try:
        for levels in query.level_ranges:
            effort = effort.plus(_search_levels(indexed, levels, query, collector))
    except LongBasketsError as error:
        error.baskets = error.baskets if chosen is None else chosen[error.baskets]
        raise
    return effort


def _search_levels(
    indexed: IndexedBaskets, levels: range, query: Query, collector: Collector
) -> Effort:
    taxonomy, totals, goal = indexed.taxonomy, indexed.totals, collector.goal
    if collector.minutil > totals.gain:
        return Effort()
    is_heavy = (totals.weight >= collector.minutil) & (totals.baskets >= query.min_baskets)
    if query.partners is not None:
        is_heavy &= (query.partners.lengths > 0) | (totals.utility >= collector.minutil)
    nodes = np.flatnonzero(is_heavy & query.candidates(levels, taxonomy)).astype(np.int32)
    if not len(nodes):
        return Effort()
    # The more specific row must be sure to pass the filters too.
    is_sure = collector.counts_as_found(query)
    is_unbounded = query.max_len >= len(totals.by_size) - 1 and not query.distinct_at_level
    skips = query.skips_unclosed and query.algorithm == "refine" and is_sure and is_unbounded
    # See `Forest`. Where the sums would not fit, or members overlap, results are counted again.
    is_exact = taxonomy.is_tree and (totals.gain + 2) * (totals.loss + 1) < 2**63
    searched, unit = _coarsened(indexed) if skips and not is_exact else (indexed, 1)
    base = searched.totals.loss + 1 if is_exact or skips else 1
    fits_a_heap = (goal.top_k or 0) * _longest(indexed, query) <= MOST_IN_A_HEAP
    top_k = goal.top_k if goal.top_k and fits_a_heap and is_exact and is_sure else 0
    rules = refine.Rules(0, bool(goal.top_k), top_k, goal.min_len, skips)
    prover = None
    if not skips and Prover.applies(indexed, query, collector):
        prover = Prover(indexed, nodes, query, collector)
        prover.try_long_baskets()
    prepared, twins = _prepare(searched, nodes, base, query, rules)
    settle = _settler(indexed, nodes, base, is_exact, collector)

    def report(found: Itemsets) -> None:
        for batch in spell_out(found, twins):
            if query.wanted or query.distinct_at_level:
                batch = batch.where(query.accepts(batch.members, taxonomy))
            collector.add(batch := settle(batch))
            if prover:
                prover.try_rows(batch)
            collector.progress.check()

    def limits(max_work: Array) -> Limits:
        minutil, last = collector.cutoff
        return Limits(
            minutil=-(-minutil // unit) * base,
            max_len=query.max_len,
            min_baskets=query.min_baskets,
            max_found=collector.batch(raises_itself=bool(top_k) and prepared.places is not None),
            max_work=max_work,
            last=last,
        )

    return run_search(prepared, limits, report, collector.spend, query.threads, collector.progress)


def _coarsened(indexed: IndexedBaskets) -> tuple[IndexedBaskets, int]:
    """Baskets whose gains and losses fit one sum, and how many units one of their gains is.

    `closure` must see which lines lose, but not how much. Gains are rounded up, so they stay
    bounds, and no line that has any comes to zero.
    """
    units = indexed.baskets.units
    unit = indexed.totals.gain * (int(np.count_nonzero(units < 0)) + 1) // 2**62 + 1
    coarse = np.where(units < 0, -1, -(-units // unit))
    return IndexedBaskets(indexed.baskets._replace(units=coarse), indexed.taxonomy), unit


def _longest(indexed: IndexedBaskets, query: Query) -> int:
    """The most members that a search can put in a row. In a graph, one line may serve several."""
    lines = len(indexed.totals.by_size) - 1
    overlap = 1 if indexed.taxonomy.is_tree else int(indexed.taxonomy.lineage.lengths.max())
    return min(lines * overlap, query.max_len)


def _prepare(
    indexed: IndexedBaskets, nodes: Array, base: int, query: Query, rules: refine.Rules
) -> tuple[Search, Lists]:
    """Set up the algorithm: (its search, the nodes that each of its own stands for)."""
    taxonomy = indexed.taxonomy
    place = renumbering(nodes, taxonomy.size)
    parent, twins = place[taxonomy.parent[nodes]], Lists.of_rows(nodes[:, None])
    if query.algorithm == "clh-miner":
        return clh_miner.prepare_search(Forest.of(nodes, parent, indexed, base)), twins
    # Refinement cannot use partners, since a pair may have a high lift where its parents have not.
    if query.algorithm != "refine" or query.partners is not None:
        partners = query.partners and query.partners.take(nodes)
        if partners:
            partners = partners.holding(place[partners.values]).where(place[partners.values] >= 0)
        forest, prunes = Forest.of(nodes, parent, indexed, base), query.algorithm != "feacp-lu"
        return feacp.prepare_search(forest, partners, prunes_subtrees=prunes), twins

    covers, required = query.covers(taxonomy)
    if not rules.is_ranked:  # each of a row's twins has a rank of its own
        twins, parent = merge_twins(nodes, parent, indexed.totals.lines[nodes])
        nodes = twins.reduce(np.minimum, twins.values)
    if rules.skips_unclosed:  # the lowest twin outdoes the others
        lowest = twins.reduce(np.maximum, taxonomy.level[twins.values])
        twins = twins.where(taxonomy.level[twins.values] == lowest[twins.owners])
    forest = Forest.of(nodes, parent, indexed, base)
    rules = rules._replace(required=required)
    prepared = refine.prepare_search(
        forest, covers[nodes], query.departments(taxonomy)[nodes], rules, _longest(indexed, query)
    )
    return prepared, twins if prepared.places is None else twins.take(prepared.places)


def _settler(
    indexed: IndexedBaskets, nodes: Array, base: int, is_exact: bool, collector: Collector
) -> Callable[[Itemsets], Itemsets]:
    """Turns the worths that a search adds up into utilities."""
    taxonomy, limit = indexed.taxonomy, collector.goal.max_results
    if is_exact and base == 1:
        return lambda found: found
    counter = cache(lambda: indexed.counter(nodes))
    discarded = 0

    def settle(found: Itemsets) -> Itemsets:
        nonlocal discarded
        candidates = found.size
        if not taxonomy.is_tree:
            found = found.where(~taxonomy.has_related(found.members))
        utility = np.subtract(*np.divmod(found.utility, base))
        for rows in () if is_exact else batches(found.size, COUNT_BATCH):
            utility[rows] = counter().count(found.members.take(rows)).utility
            collector.progress.check()
        found = found._replace(utility=utility).where(utility >= collector.goal.minutil)
        discarded += candidates - found.size
        if limit is not None and discarded > max(limit, MIN_CANDIDATE_LIMIT):
            raise TooManyCandidatesError(
                f"More than {discarded:,} itemsets reach the threshold until their negative "
                "or shared lines are counted, and the search has not ended."
            )
        return found

    return settle
