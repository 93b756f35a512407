"""Why a pair is or is not a bundle: what each step of the rule says of it, in words."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..engine.summary import of_shoppers
from ..errors import counted
from ..results.columns import EXPLANATION
from .bundles import bundled_pairs
from .evidence import Surprise
from .itemsets import Miner
from .pairs import Pairs
from .scope import Scope
from .steps import COMPARING, MARGIN, STEPS, BundleRule, Floor, Mask, Rivals

SCHEMA = {name: column.dtype for name, column in EXPLANATION.items()}

_UNTESTED = {
    "adjusted_lift": "min_adjusted_lift asks for none.",
    "interest": "min_interest asks for none.",
    "customers": "With no customer=, nothing shows whether this is the habit of a few regulars.",
    "trip_lift": "No date, store or customer is in use, so nothing shows whether the two only "
    "sell at the same times, in the same stores or to the same people.",
    "keep": "No row gives way to a more specific one, as keep is 'all'.",
}
_NO_PARENT = "Neither lies in a category that could stand in for it."
_NO_SHARE = "The total utility is not positive, so minutil as a share of it means nothing."


def explain(miner: Miner, scope: Scope, nodes: Array) -> pl.DataFrame:
    """The rows end early where the later steps would have nothing to measure."""
    if miner.skips(scope) and scope.is_group:
        return pl.DataFrame([("utility", None, None, False, _NO_SHARE)], SCHEMA, orient="row")
    rule, bundles = bundled_pairs(miner, scope)
    pair, rows = Pairs.of(scope, nodes[None]), []
    # If it is no bundle it comes last, and so gives way to any bundle that says the same.
    pair.evidence = np.array([-np.inf], np.float32)
    for step in STEPS:
        name, judged = step.__name__, pair
        if step in COMPARING:
            judged = _with_others(pair, rule.left[name])
        if (verdict := step(rule, judged)) is None:
            rows.append((name, None, None, True, _UNTESTED[name]))
            continue
        reason, figure, needed = getattr(_Telling(rule, judged, bundles), name)(verdict)
        rows.append((name, figure, needed, bool(verdict.passed[0]), reason))
        if scope.taxonomy.are_related(*pair.nodes.T)[0] or (name == "baskets" and not figure):
            break
    return pl.DataFrame(rows, SCHEMA, orient="row")


def _with_others(pair: Pairs, left: Pairs) -> Pairs:
    others = left.where(~_is(pair, left))
    nodes = np.concatenate([pair.nodes, others.nodes])
    known = {
        name: np.concatenate([getattr(pair, name), getattr(others, name)])
        for name in ("baskets", "units", "evidence")
    }
    return Pairs.of(pair.scope, nodes, **known)


def _is(pair: Pairs, among: Pairs) -> Array:
    return np.asarray(np.isin(among.nodes, pair.nodes[0]).all(axis=1))


class _Said(NamedTuple):
    reason: str
    figure: Any = None
    needed: Any = None


class _Telling(NamedTuple):
    """A method for each step, which words its verdict on the first of the pairs."""

    rule: BundleRule
    pairs: Pairs
    bundles: Pairs

    def filters(self, _: Mask) -> _Said:
        broken = dict.fromkeys(name for name, bad in self.rule.breaches(self.pairs.nodes) if bad[0])
        if "related" in broken:
            return _Said("One is a category above the other, so they are not two things.")
        if broken:
            return _Said(f"{self._names(0)} is ruled out by {' and '.join(broken)}.")
        return _Said(f"No filter rules out {self._names(0)}.")

    def baskets(self, floor: Floor) -> _Said:
        baskets, needed = floor.figures[0], floor.needed
        asks = f"min_baskets asks for {needed:,}" if self.rule.options.min_baskets else "it takes 1"
        reason = f"They meet in {counted(baskets, 'basket')}, and {asks}."
        return _Said(reason, baskets, needed)

    def utility(self, floor: Floor) -> _Said:
        earned, needed = (
            self.rule.scope.scale.to_decimal(int(units))
            for units in (floor.figures[0], floor.needed)
        )
        reason = f"They earn {earned:,f} there, and minutil comes to {needed:,f}."
        return _Said(reason, float(earned), float(needed))

    def chance(self, test: Surprise) -> _Said:
        cause = "Baskets of the same sizes, filled at random, would hold both"
        return _against(test, f"{cause} {_times(test.expected[0])} times.")

    def adjusted_lift(self, floor: Floor) -> _Said:
        lift, needed = floor.figures[0], floor.needed
        reason = f"They meet {lift:,.2f} times as often as that"
        return _Said(f"{reason}, and min_adjusted_lift asks for {needed:g}.", lift, needed)

    def interest(self, floor: Floor) -> _Said:
        if np.isnan(interest := floor.figures[0]):
            return _Said(_NO_PARENT)
        reason = f"They meet {interest:,.2f} times as often as their categories predict"
        return _Said(
            f"{reason}, and min_interest asks for {floor.needed:g}.", interest, floor.needed
        )

    def customers(self, test: Surprise) -> _Said:
        customers = counted(self.rule.scope.customers(self.pairs.members).distinct[0], "customer")
        return _against(
            test,
            f"The baskets belong to {customers}. To allow for their repeat purchases, all counts "
            f"are divided by {self.pairs.repeats[0]:,.2f}.",
        )

    def parents(self, test: Surprise) -> _Said:
        if np.isnan(expected := test.expected[0] / MARGIN):
            return _Said(_NO_PARENT)
        cause = "If one went with the other only as its category does as a whole, they would meet"
        return _against(
            test, f"{cause} {_times(expected)} times, and they must beat that by a tenth."
        )

    def trip_lift(self, test: Surprise) -> _Said:
        pair, scope = self.pairs, self.rule.scope
        names = [context.name for context in scope.contexts.columns]
        if len(scope.by_gaps) > 1:
            names.append("which of those a basket lacks")
        named = zip(names, np.nan_to_num(pair.factors[0], nan=1), strict=False)
        factors = ", ".join(f"{name} {factor:,.3f}" for name, factor in named)
        expected, lift = pair.expected_in_context[0], pair.trip_lift[0]
        needed = test.needed / expected
        reason = (
            "Selling at the same times, in the same places or to the same people multiplies chance "
            f"by {expected / pair.expected[0]:,.2f} (factors: {factors}). That accounts for "
            f"{_times(expected)} baskets and leaves a trip lift of {lift:,.3f}, where it takes "
            f"{needed:,.3f} to rule out luck."
        )
        if scope.compared_share is not None:
            reason += f" {of_shoppers(scope.compared_share).capitalize()}."
        return _Said(reason, lift, needed)

    def keep(self, verdict: Mask) -> _Said:
        which = "no" if verdict.passed[0] else "a"
        return _Said(
            f"keep={self.rule.options.keep!r} finds {which} more specific pair in its place."
        )

    def idea(self, rivals: Rivals) -> _Said:
        if not rivals.passed[0]:
            rival = rivals.rows[0]
            return _Said(f"{self._names(rival)} stands for the same idea. {self._rank(rival)}")
        return _Said(f"No other bundle stands for the same idea. {self._rank(0)}".strip())

    def _names(self, row: int) -> str:
        taxonomy = self.rule.scope.taxonomy
        return " + ".join(taxonomy.labels[taxonomy.in_order(self.pairs.nodes[row])])

    def _rank(self, row: int) -> str:
        places = np.flatnonzero(_is(self.pairs.take(np.array([row])), self.bundles))
        return "".join(f"It is bundle {place + 1:,} of {self.bundles.size:,}." for place in places)


def _against(test: Surprise, cause: str) -> _Said:
    baskets, needed, tests = test.baskets[0], test.needed, int(np.max(test.tests))
    luck = f"Among {counted(tests, 'pair')}, it takes {needed:,} to rule out luck"
    return _Said(f"{cause} {luck}, and they have {baskets:,}.", baskets, needed)


def _times(expected: float) -> str:
    return f"{expected:,.1f}" if expected >= 1 else f"{expected:.2g}"
