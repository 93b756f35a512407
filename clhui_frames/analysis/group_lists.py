"""Why a bundle is missing from a group's own list, in a few words for a page's reader."""

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.lists import Lists
from .bundles import bundled_pairs
from .evidence import Surprise
from .itemsets import Miner
from .pairs import Pairs
from .scope import Scope
from .steps import COMPARING, STEPS, BundleRule, Step

TOO_FEW = "no: too few baskets to be sure"
TOO_WEAK = "no: too weak here"
_NOT_PROVED: dict[Step, str] = {
    BundleRule.chance: TOO_FEW,
    BundleRule.customers: "no: too few customers to be sure",
    BundleRule.parents: "no: not clearly more than their categories explain",
    BundleRule.trip_lift: "no: not clearly more than when, where and who explain",
}
_BELOW_A_FLOOR: dict[Step, str] = {
    BundleRule.baskets: TOO_FEW,
    BundleRule.utility: "no: its value is under the threshold",
}


def why_unlisted(miner: Miner, scope: Scope, itemsets: Lists) -> pl.Series:
    """For each itemset, on the understanding that it is not in the list of these sales."""
    reasons = np.full(itemsets.size, "no", object)
    rows = np.flatnonzero(itemsets.lengths == 2)
    if len(rows) and scope.sales.totals.basket_count and not miner.skips(scope):
        pairs = Pairs.of(scope, itemsets.take(rows).values.reshape(-1, 2))
        reasons[rows] = _of_pairs(bundled_pairs(miner, scope)[0], pairs)
    return pl.Series(reasons.tolist(), dtype=pl.String)


def _of_pairs(rule: BundleRule, pairs: Pairs) -> Array:
    """More baskets would not lift a pair over a floor, so those speak before the tests."""
    floors, tests = [], []
    for step in STEPS[: -len(COMPARING)]:
        if (verdict := step(rule, pairs)) is None:
            continue
        if isinstance(verdict, Surprise):
            floors.append((~verdict.passed & (verdict.baskets <= verdict.expected), TOO_WEAK))
            tests.append((~verdict.passed, _NOT_PROVED[step]))
        else:
            floors.append((~verdict.passed, _BELOW_A_FLOOR.get(step, TOO_WEAK)))
    fails, reasons = zip(*floors, *tests, strict=True)
    return np.asarray(np.select(fails, reasons, "no: a related or better row has its place"))
