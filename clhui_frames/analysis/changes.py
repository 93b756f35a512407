"""How itemsets differ between groups, and why. docs/follow-ups.md defines the figures."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.lists import Lists
from ..engine.sales import LocalSales
from .baselines import Comparisons
from .evidence import repeat_factors
from .frames import nullable, of_members
from .given import GivenItemsets
from .groups import Groups, refuse_clash
from .scope import Scope


class Standing(NamedTuple):
    """Some itemsets in one group. A basket of returns alone counts in `units` and nowhere else."""

    units: Array
    bought_units: Array
    baskets: Array
    repeats: Array
    all_baskets: int


def compare(
    given: GivenItemsets, whole: Scope, groups: Groups, comparisons: Comparisons
) -> pl.DataFrame:
    members, whole = given.resolved(whole)
    members = members.distinct() if given.leading.width else members

    def standing(scope: Scope, _: int) -> Standing:
        own = members.holding(scope.taxonomy.own(members.values))
        trips = replace(scope, sales=scope.sales.changed(_purchases))
        bought, all_baskets = trips.count(own), trips.sales.totals.basket_count
        net = bought if all_baskets == scope.sales.totals.basket_count else scope.count(own)
        repeats = repeat_factors(own, trips)
        return Standing(net.utility, bought.utility, bought.baskets, repeats, all_baskets)

    keys, now, then, overlap, _ = comparisons
    needed = np.union1d(now, then).tolist()
    answers = groups.ask(whole, needed, lambda _: members.values, standing)
    standings = dict(zip(needed, answers, strict=True))
    frame = pl.concat(
        _changes(members, standings[one], standings[other], whole)
        for one, other in zip(now, then, strict=True)
    )
    refuse_clash(keys.columns, frame.columns)
    row = np.repeat(np.arange(keys.height), members.size)
    # The test takes the two for independent samples.
    return keys[row].hstack(frame.with_columns(pl.when(~pl.Series(overlap[row])).then("p_value")))


def _purchases(part: LocalSales) -> LocalSales:
    return part.where(~part.properties.is_return)


def _changes(members: Lists, now: Standing, then: Standing, scope: Scope) -> pl.DataFrame:
    utility, bought, before = map(scope.scale.to_amounts, (now.units, now.bought_units, then.units))
    growth, is_new = now.all_baskets / max(then.all_baskets, 1), then.baskets == 0
    each = before / np.maximum(then.baskets, 1)
    traffic = np.where(is_new, 0.0, before * (growth - 1)) + 0.0  # no -0.0
    reach = np.where(is_new, bought, (now.baskets - then.baskets * growth) * each)
    if not then.all_baskets:  # no share of no baskets can have changed
        traffic, reach = reach, traffic
    return pl.DataFrame(
        {
            "itemset": of_members(members, scope.taxonomy.ids),
            "labels": of_members(members, scope.taxonomy.labels),
            "utility": utility,
            "baseline_utility": before,
            "change": scope.scale.to_amounts(now.units - then.units),
            "from_traffic": traffic,
            "from_reach": reach,
            "from_spend": utility - np.where(is_new, bought + before, now.baskets * each),
            "p_value": nullable(_p_values(now, then)),
            "baskets": now.baskets,
            "baseline_baskets": then.baskets,
        }
    )


def _p_values(now: Standing, then: Standing) -> Array:
    """A two-sided, pooled test of the two shares of baskets."""
    from scipy.special import ndtr

    if not (now.all_baskets and then.all_baskets):
        return np.full(len(now.baskets), np.nan)
    (held, of), (held_then, of_then) = (
        (side.baskets / side.repeats, side.all_baskets / side.repeats) for side in (now, then)
    )
    pooled = (held + held_then) / (of + of_then)
    spread = np.sqrt(pooled * (1 - pooled) * (1 / of + 1 / of_then))
    distance = np.abs(held / of - held_then / of_then) / np.where(spread > 0, spread, np.inf)
    return np.asarray(2 * ndtr(-distance))
