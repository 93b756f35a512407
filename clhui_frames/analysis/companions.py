"""What goes with each node: the rule for bundles, seen from one member."""

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.lists import renumbering
from ..options import CompanionOptions, SearchOptions
from ..results.backdrop import Companions
from .dead_ends import DeadEnd, plainly
from .pairs import Pairs, from_the_trip
from .scope import Scope
from .steps import BundleRule


def find_companions(
    scope: Scope, nodes: Array | None, options: CompanionOptions, dead_ends: list[DeadEnd]
) -> pl.DataFrame:
    """`nodes` are distinct, and in the order of the result. None stands for all.

    It adds to `dead_ends` each of them that has no companion; for all, only that none has any.
    """
    taxonomy = scope.taxonomy
    rule, pairs = _paired(scope, np.arange(taxonomy.size) if nodes is None else nodes, options)
    answered = np.unique(pairs.nodes[:, 0])
    if nodes is not None:
        for node in nodes[~np.isin(nodes, answered)].tolist():
            dead_ends.append(DeadEnd(*rule.dead_end(node), scope.group, taxonomy.ids[node]))
    elif not pairs.size:
        dead_ends.append(DeadEnd(*rule.dead_end(), scope.group))
    return _frame(pairs, taxonomy.in_order(answered) if nodes is None else nodes, options.top_k)


def companions_of_all(scope: Scope) -> Companions:
    """Under the defaults."""
    options, taxonomy = CompanionOptions(), scope.taxonomy
    rule, pairs = _paired(scope, nodes := np.arange(taxonomy.size), options)
    sentences = pl.Series([plainly("companion", step) for step in rule.passes])
    last_steps = np.argmin(np.array(list(rule.passes.values())) > 0, axis=0)
    by_node = {
        "node": taxonomy.ids,
        "count": np.bincount(pairs.nodes[:, 0], minlength=taxonomy.size),
        "why_none": sentences[last_steps],
    }
    return Companions(_frame(pairs, nodes, options.top_k), pl.DataFrame(by_node))


def _paired(scope: Scope, asked: Array, options: CompanionOptions) -> tuple[BundleRule, Pairs]:
    rule = BundleRule(scope, SearchOptions(**vars(options), max_results=None), is_one_sided=True)
    scope.progress.begin("Finding companions")
    return rule, rule.apply(renumbering(asked, scope.taxonomy.size)[:-1] >= 0)


def _frame(pairs: Pairs, nodes: Array, top_k: int | None) -> pl.DataFrame:
    scope, taxonomy = pairs.scope, pairs.scope.taxonomy
    extra = from_the_trip(scope.scale.to_amounts(pairs.units[:, 1]), pairs.trip_lift)
    order, turn = pairs.highest_first(extra), renumbering(nodes, taxonomy.size)[pairs.nodes[:, 0]]
    order = order[np.argsort(turn[order], kind="stable")]
    if top_k:
        order = order[np.arange(len(order)) - np.searchsorted(turn[order], turn[order]) < top_k]
    pairs = pairs.take(order)
    node, companion = pairs.nodes.T
    return pl.DataFrame(
        {
            "node": taxonomy.ids[node],
            "companion": taxonomy.ids[companion],
            "node_label": taxonomy.labels[node],
            "companion_label": taxonomy.labels[companion],
            "baskets": pairs.baskets,
            "attach_rate": pairs.baskets / scope.sales.totals.baskets[node],
            "adjusted_lift": pairs.adjusted_lift,
            "extra_utility": extra[order],
            "trip_lift": pairs.trip_lift,
        }
    )
