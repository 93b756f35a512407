"""How itemsets differ between groups, and why. docs/follow-ups.md defines the figures."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.lists import Lists
from ..engine.sales import LocalSales
from ..errors import InputError, some, warn
from ..frames.series import from_objects
from ..inputs.column_roles import is_named
from .evidence import repeat_factors
from .frames import of_members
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


def compare(given: GivenItemsets, whole: Scope, groups: Groups, baseline: Any) -> pl.DataFrame:
    """Each itemset in each group but the baseline, against that one."""
    if groups.keys.height < 2:
        raise InputError(
            f"by= must give at least two groups to compare, and gives {groups.keys.height}."
        )
    base = baseline_of(groups, baseline)
    if baseline is None and any(map(_may_be_out_of_order, groups.keys)):
        warn(
            f"The baseline is {groups.name_of(0)!r}, which is first in the groups' order but may "
            "not be the earliest. Choose it with baseline=."
        )
    members, whole = given.resolved(whole)
    members = members.distinct() if given.leading.width else members

    def standing(scope: Scope, _: int) -> Standing:
        own = members.holding(scope.taxonomy.own(members.values))
        trips = replace(scope, sales=scope.sales.among(_is_a_purchase))
        bought, all_baskets = trips.count(own), trips.sales.totals.basket_count
        net = bought if all_baskets == scope.sales.totals.basket_count else scope.count(own)
        repeats = repeat_factors(own, trips)
        return Standing(net.utility, bought.utility, bought.baskets, repeats, all_baskets)

    standings = list(
        groups.ask(whole, range(groups.keys.height), lambda _: members.values, standing)
    )
    others = [now for group, now in enumerate(standings) if group != base]
    frame = pl.concat([_changes(members, now, standings[base], whole) for now in others])
    refuse_clash(groups.keys.columns, frame.columns)
    return groups.keyed(frame, [members.size * (group != base) for group in range(len(standings))])


def _is_a_purchase(part: LocalSales) -> Array:
    return ~part.properties.is_return


def _changes(members: Lists, now: Standing, then: Standing, scope: Scope) -> pl.DataFrame:
    utility, bought, before = map(scope.scale.to_amounts, (now.units, now.bought_units, then.units))
    growth, is_new = now.all_baskets / max(then.all_baskets, 1), then.baskets == 0
    each = before / np.maximum(then.baskets, 1)
    return pl.DataFrame(
        {
            "itemset": of_members(members, scope.taxonomy.ids),
            "labels": of_members(members, scope.taxonomy.labels),
            "utility": utility,
            "baseline_utility": before,
            "change": scope.scale.to_amounts(now.units - then.units),
            "from_traffic": np.where(is_new, 0.0, before * (growth - 1)) + 0.0,  # no -0.0
            "from_reach": np.where(is_new, bought, (now.baskets - then.baskets * growth) * each),
            "from_spend": utility - np.where(is_new, bought + before, now.baskets * each),
            "p_value": _p_values(now, then),
        }
    )


def _p_values(now: Standing, then: Standing) -> Array:
    """A two-sided, pooled test of the two shares of baskets."""
    from scipy.special import ndtr

    (held, of), (held_then, of_then) = (
        (side.baskets / side.repeats, max(side.all_baskets, 1) / side.repeats)
        for side in (now, then)
    )
    pooled = (held + held_then) / (of + of_then)
    spread = np.sqrt(pooled * (1 - pooled) * (1 / of + 1 / of_then))
    distance = np.abs(held / of - held_then / of_then) / np.where(spread > 0, spread, np.inf)
    return np.asarray(2 * ndtr(-distance * bool(now.all_baskets and then.all_baskets)))


def _may_be_out_of_order(keys: pl.Series) -> bool:
    """Text is ordered by the alphabet, which is not the order of Jan and Feb, or of W9 and W10."""
    names = keys.drop_nulls()
    if keys.dtype != pl.String or names.is_empty() or names[0] != names.min():
        return False
    if names.str.contains(r"^(\D*\d+\D*|\d{4}\D.*)$").all():  # one number, or the year first
        padded = names.str.replace_all(r"\d+", "000000000${0}")
        if names.str.replace_all(r"\d+", "").n_unique() == 1:
            return padded.str.replace_all(r"\d*(\d{9})", "${1}").arg_min() != 0
    return is_named(keys.name, "date", "any date", "period")


def baseline_of(groups: Groups, baseline: Any) -> int:
    if baseline is None:
        return 0
    values = list(baseline) if isinstance(baseline, list | tuple) else [baseline]
    group = -1
    if len(values) == groups.keys.width:
        named = zip(groups.keys.columns, values, strict=True)
        keys = pl.DataFrame({name: from_objects([value], is_amount=False) for name, value in named})
        group = int(groups.with_keys(keys)[0])
    if group < 0:
        names = map(groups.name_of, range(groups.keys.height))
        raise InputError(f"The baseline {baseline!r} is none of the groups: {some(names, 20)}.")
    return group
