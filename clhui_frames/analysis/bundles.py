"""Which valuable itemsets are really bought together. docs/bundles.md gives the reasons."""

import numpy as np

from ..core.itemsets import NO_ITEMSETS, Itemsets
from ..core.ordering import sort_members
from ..core.taxonomy import Taxonomy
from ..errors import InputError
from .dead_ends import DeadEnd
from .growing import grown
from .itemsets import Miner
from .pairs import Pairs, from_the_trip
from .scope import Scope
from .steps import BundleRule


def find_bundles(miner: Miner, scope: Scope, dead_ends: list[DeadEnd]) -> Itemsets:
    """If there are none, it adds the reason to `dead_ends`."""
    if miner.query.max_len < 2:
        dead_ends.append(DeadEnd("length", 0, scope.group))
        return NO_ITEMSETS
    rule, pairs = bundled_pairs(miner, scope)
    if not pairs.size:
        step, count = rule.dead_end()
        is_crowded = step == "filters" and len(rule.wanted) > 2
        dead_ends.append(DeadEnd("length" if is_crowded else step, count, scope.group))
        return pairs.itemsets
    found = grown(pairs, miner, rule) if miner.query.max_len > 2 else pairs.itemsets
    if not found.size:
        dead_ends.append(DeadEnd("growth", pairs.size, scope.group))
        return found
    found = found.take(np.arange(min(found.size, miner.options.top_k or found.size)))
    return found._replace(members=sort_members(found.members, scope.taxonomy))


def bundled_pairs(miner: Miner, scope: Scope) -> tuple[BundleRule, Pairs]:
    """The rule, with what it counted; and the pairs that pass it, highest attach value first."""
    taxonomy, wanted = scope.taxonomy, miner.query_in(scope).wanted
    # A pair has room for two of the nodes of `must_contain`. Others may join it later.
    wanted = wanted[:2] if miner.query.max_len > 2 else wanted
    rule = BundleRule(scope, miner.options, miner.minutil(scope), wanted)
    rarest = sorted(wanted, key=scope.sales.totals.baskets.__getitem__)[:1]
    scope.progress.begin("Counting pairs")
    pairs = rule.apply(taxonomy.at_or_under(rarest) if wanted else np.ones(taxonomy.size, bool))
    if pairs.size:
        least = scope.scale.to_amounts(pairs.units.min(axis=1))
        pairs = pairs.take(pairs.highest_first(from_the_trip(least, pairs.trip_lift)))
    return rule, pairs


def require_tree(taxonomy: Taxonomy, function: str) -> None:
    if not taxonomy.is_tree:
        raise InputError(
            f"{function} needs a tree: where nodes have several parents, categories that share a "
            "product would look bought together. Use mine_clhui."
        )
