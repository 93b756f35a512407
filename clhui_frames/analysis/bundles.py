"""Which valuable itemsets are really bought together. docs/bundles.md gives the reasons."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ..core.itemsets import NO_ITEMSETS, Itemsets
from ..core.specific import most_specific
from ..core.taxonomy import Taxonomy
from ..errors import InputError, counted
from ..options import SearchOptions
from .evidence import (
    beats_parents,
    evidence,
    expected_from_parents,
    highest_first,
    is_beyond_chance,
    repeat_factors,
)
from .growing import grown
from .itemsets import Miner
from .measures import Measures, ratio
from .redundancy import distinct_pairs
from .scope import Scope

STEPS = (
    "no pair reaches minutil in min_baskets baskets, under the other filters",
    "of the {} worth enough, none reaches min_adjusted_lift",
    "the {} with enough lift could be chance. More baskets would tell",
    "the {} beyond chance fell short of min_interest",
    "the {} beyond chance came from too few customers",
    "the {} left did no more than their categories do",
    "of the {} bought together, none grew to meet min_len and must_contain within max_len",
)
"""Why there is no bundle, by the step that removed the last candidates."""


@dataclass
class Bundler:
    """Finds the bundles of some sales, or of each of their groups in turn."""

    dead_ends: list[tuple[int, int]] = field(default_factory=list)
    """For each search that found nothing, its last step and the pairs that came to it."""

    def __call__(self, miner: Miner, scope: Scope) -> Itemsets:
        require_tree(scope.taxonomy, "find_bundles")
        scope.sales.keep_index()
        options, survivors = miner.options, [0]
        found = NO_ITEMSETS if miner.query.max_len < 2 else _pair_miner(miner).itemsets(scope)
        for passed in _tests(found, scope, options):
            if not (found := passed).size:
                self.dead_ends.append((len(survivors) - 1, survivors[-1]))
                return found
            survivors.append(found.size)

        found = _by_attach_value(_one_per_idea(found, scope, options), scope)
        pairs = found.size
        if miner.query.max_len > 2:
            found = grown(found, miner, scope)
        elif len(miner.query.wanted) > 2:
            found = found.where(miner.query_in(scope).accepts(found.members, scope.taxonomy))
        if not found.size:
            self.dead_ends.append((len(STEPS) - 1, pairs))
        return found.take(np.arange(min(found.size, options.top_k or found.size)))

    def why_none(self) -> str:
        """With groups, it speaks of those that got furthest."""
        last = max((step for step, _ in self.dead_ends), default=0)
        pairs = sum(pairs for step, pairs in self.dead_ends if step == last)
        return f"There is no bundle: {STEPS[last].format(counted(pairs, 'pair'))}."


def require_tree(taxonomy: Taxonomy, function: str) -> None:
    if not taxonomy.is_tree:
        raise InputError(
            f"{function} needs a tree: where nodes have several parents, categories that share a "
            "product would look bought together. Use mine_clhui."
        )


def _pair_miner(miner: Miner) -> Miner:
    """A pair has room for two of the nodes of `must_contain`. Others may join it later."""
    return Miner(
        miner.threshold,
        replace(
            miner.options,
            min_len=2,
            max_len=2,
            min_adjusted_lift=None,
            min_interest=None,
            keep="all",
            top_k=None,
        ),
        replace(miner.query, max_len=2, wanted=miner.query.wanted[:2]),
    )


def _tests(pairs: Itemsets, scope: Scope, options: SearchOptions) -> Iterator[Itemsets]:
    """The pairs that are left after each of STEPS but the last. It must not go on after none."""
    yield pairs
    scope.progress.begin(f"Testing {pairs.size:,} pairs")
    mined, measures = pairs.size, Measures(pairs, scope)
    lift = measures.adjusted_lift
    passed = (lift >= float(options.min_adjusted_lift or 0)) & (measures.lift > 1)
    yield pairs.where(passed)

    expected = ratio(pairs.baskets, lift)
    passed &= is_beyond_chance(pairs.baskets, expected, mined)
    pairs, expected = pairs.where(passed), expected[passed]
    yield pairs

    passed = ~(Measures(pairs, scope).interest < float(options.min_interest or 0))
    pairs, expected = pairs.where(passed), expected[passed]
    yield pairs

    tested, repeats = pairs.size, repeat_factors(pairs.members, scope)
    passed = is_beyond_chance(pairs.baskets, expected, mined, repeats)
    pairs, repeats = pairs.where(passed), repeats[passed]
    yield pairs

    nodes = pairs.members.values.reshape(-1, 2)
    by_member = expected_from_parents(nodes.ravel(), nodes[:, ::-1].ravel(), scope)
    predicted = np.fmax(*by_member.reshape(-1, 2).T)
    yield pairs.where(beats_parents(pairs.baskets, predicted, tested, repeats))


def _one_per_idea(pairs: Itemsets, scope: Scope, options: SearchOptions) -> Itemsets:
    taxonomy = scope.taxonomy
    if options.keep != "all":
        closed = options.keep == "closed"
        pairs = most_specific(
            pairs, taxonomy, closed=closed, threads=scope.threads, progress=scope.progress
        )
    order = highest_first(evidence(pairs.baskets, Measures(pairs, scope).adjusted_lift))
    return pairs.take(np.sort(order[distinct_pairs(pairs.members.take(order), taxonomy)]))


def _by_attach_value(pairs: Itemsets, scope: Scope) -> Itemsets:
    least = pairs.members.reduce(np.minimum, scope.count(pairs.members).member_utility)
    return pairs.take(
        np.argsort(-least * (1 - 1 / Measures(pairs, scope).adjusted_lift), kind="stable")
    )
