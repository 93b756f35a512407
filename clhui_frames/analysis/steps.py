"""The steps that a pair must pass to be a bundle or a companion. docs/bundles.md says why."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import combinations, starmap
from operator import or_
from typing import NamedTuple, Protocol

import numpy as np

from ..core.compiling import Array
from ..core.pairs import Floors
from ..core.specific import are_most_specific
from ..errors import TooManyResultsError
from ..options import SearchOptions
from .evidence import Surprise, expected_from_parents
from .measures import Measures
from .pairs import Pairs
from .redundancy import KEPT, repeated_companions, repeated_pairs
from .scan import scan
from .scope import Scope

MARGIN = 1.1
"""A pair must beat by so much what its parents and its contexts predict, as both are estimates.
Without it, one real pair would push its siblings into false ones."""


class Verdict(Protocol):
    @property
    def passed(self) -> Array: ...


class Mask(NamedTuple):
    passed: Array


class Floor(NamedTuple):
    figures: Array
    needed: float

    @property
    def passed(self) -> Array:
        """A null figure is below no floor."""
        return ~(self.figures < self.needed)


class Rivals(NamedTuple):
    rows: Array
    """For each pair, the row that stands for the same idea, or KEPT."""

    @property
    def passed(self) -> Array:
        passed: Array = self.rows == KEPT
        return passed


@dataclass
class BundleRule:
    """The rule at work on some sales. Each method that is in STEPS judges pairs, or gives None
    where it has nothing to go by.

    Tests are counted by *family*. All bundles are one, and so are the companions of each node.
    """

    scope: Scope
    options: SearchOptions
    minutil: int | None = None
    wanted: Sequence[int] = ()
    """The nodes of `must_contain`."""
    is_one_sided: bool = False
    """For companions: the first node of a pair is given, and only the second is judged."""
    passes: dict[str, Array] = field(default_factory=dict)
    """For each step so far and each family, the pairs that passed."""
    left: dict[str, Pairs] = field(default_factory=dict)
    """The pairs that passed each of the steps that compare them."""

    def apply(self, asked: Array) -> Pairs:
        """The pairs that pass every step and have a node of this mask, as their first."""
        self.scope.sales.keep_index()
        families = self.scope.taxonomy.size if self.is_one_sided else 1
        self.passes = {step.__name__: np.zeros(families, np.int64) for step in STEPS}
        pairs = self._candidates(asked)
        self.scope.progress.begin(f"Testing {pairs.size:,} pairs")
        for step in STEPS[IN_THE_SCAN:]:
            pairs = self._passing(step, pairs)
            if step in COMPARING:
                self.left[step.__name__] = pairs
        return pairs

    def dead_end(self, families: int | slice = slice(None)) -> tuple[str, int]:
        """Where no pair is left: the step that dropped the last ones, and how many they were."""
        given = families if isinstance(families, int) else list(self.wanted)
        if not self.scope.sales.totals.baskets[given].all():
            return "unsold", 0
        came = 0
        for name in (step.__name__ for step in STEPS):
            if not (passed := int(self.passes[name][families].sum())):
                break
            came = passed
        return name, came

    def filters(self, pairs: Pairs) -> Mask:
        return Mask(self.allows(pairs.nodes))

    def baskets(self, pairs: Pairs) -> Floor:
        return Floor(pairs.baskets, self.floors.baskets)

    def utility(self, pairs: Pairs) -> Floor | None:
        return None if self.minutil is None else Floor(pairs.utility, self.minutil)

    def chance(self, pairs: Pairs) -> Surprise:
        return Surprise(pairs.baskets, pairs.expected, self._tests("utility", pairs))

    def adjusted_lift(self, pairs: Pairs) -> Floor | None:
        floor = float(self.options.min_adjusted_lift or 0)
        return Floor(pairs.adjusted_lift, floor) if floor else None

    def interest(self, pairs: Pairs) -> Floor | None:
        floor = float(self.options.min_interest or 0)
        return Floor(Measures(pairs.itemsets, self.scope).interest, floor) if floor else None

    def customers(self, pairs: Pairs) -> Surprise | None:
        has_customers = self.scope.has_customers
        return self.chance(pairs)._replace(repeats=pairs.repeats) if has_customers else None

    def parents(self, pairs: Pairs) -> Surprise:
        members, others = self._judged(pairs.nodes), self._judged(pairs.nodes[:, ::-1])
        each = expected_from_parents(members.ravel(), others.ravel(), self.scope)
        expected = np.fmax.reduce(each.reshape(members.shape), axis=1)
        return Surprise(pairs.baskets, MARGIN * expected, self._tests("interest", pairs))

    def trip_lift(self, pairs: Pairs) -> Surprise | None:
        if not self.scope.contexts.columns:
            return None
        expected = MARGIN * pairs.expected_in_context
        return Surprise(pairs.baskets, expected, self._tests("interest", pairs))

    def keep(self, pairs: Pairs) -> Mask | None:
        scope, keep = self.scope, self.options.keep
        if keep == "all":
            return None
        run = scope.threads, scope.progress
        return Mask(are_most_specific(pairs.itemsets, scope.taxonomy, keep == "closed", *run))

    def idea(self, pairs: Pairs) -> Rivals:
        order, rivals = pairs.highest_first(pairs.evidence), np.empty(pairs.size, np.int64)
        repeated = repeated_companions if self.is_one_sided else repeated_pairs
        earlier = repeated(pairs.members.take(order), self.scope.taxonomy)
        rivals[order] = np.where(earlier == KEPT, KEPT, order[earlier])
        return Rivals(rivals)

    def allows(self, rows: Array) -> Array:
        return ~_any(breaks for _, breaks in self.breaches(rows))

    def breaches(self, rows: Array) -> Iterator[tuple[str, Array]]:
        """The name of each filter, and which rows of a matrix of members break it."""
        options, taxonomy, members = self.options, self.scope.taxonomy, rows.T
        yield "related", _any_two(taxonomy.are_related, members)
        if options.min_level:
            yield "min_level", _any(taxonomy.level[self._judged(rows).T] < options.min_level)
        if options.max_level:
            yield "max_level", _any(taxonomy.level[self._judged(rows).T] > options.max_level)
        if options.same_level:
            yield "same_level", _any_two(np.not_equal, taxonomy.level[members])
        if options.distinct_at_level:
            above = taxonomy.ancestor_at(options.distinct_at_level)[members]
            yield "distinct_at_level", _any_two(np.equal, above) | _any(above < 0)
        for node in self.wanted:
            yield "must_contain", ~_any(taxonomy.is_at_or_under(members, np.array(node)))

    @property
    def floors(self) -> Floors:
        floors = Floors(self.options.min_baskets or 1)
        return floors if self.minutil is None else floors._replace(utility=self.minutil)

    def _candidates(self, asked: Array) -> Pairs:
        """Those that pass the first steps, less most that the next will drop."""
        options, level = self.options, self.scope.taxonomy.level
        allowed = (level >= (options.min_level or 1)) & (level <= (options.max_level or level))
        asked = asked if self.is_one_sided else asked & allowed
        nothing, count = np.zeros((0, 2), np.int64), 0
        parts = [Pairs.of(self.scope, nothing, baskets=nothing[:, 0], units=nothing)]
        has_filters_on_pairs = options.same_level or options.distinct_at_level or self.wanted
        dropped = np.zeros(len(level), np.int64)
        for pairs in scan(
            self.scope, asked, allowed, self.floors, None if has_filters_on_pairs else dropped
        ):
            if self.is_one_sided:
                pairs = Pairs.concat([pairs, pairs.where(asked[pairs.nodes[:, 1]]).turned()])
            for step in STEPS[:IN_THE_SCAN]:
                pairs = self._passing(step, pairs)
            # Both figures are still too low, so whatever fails here would fail by chance later.
            fewer = np.maximum(pairs.expectations.fewer_baskets(pairs.nodes), 1e-9)
            hopeful = Surprise(pairs.baskets, fewer, self._tests("utility", pairs))
            parts.append(pairs.where(hopeful.passed))
            if (
                options.max_results is not None
                and (count := count + parts[-1].size) > options.max_results
            ):
                raise TooManyResultsError(
                    f"More than {options.max_results:,} pairs may be bundles. Raise minutil or "
                    "min_baskets. max_results=None lifts the limit."
                )
        for step in STEPS[:IN_THE_SCAN]:
            self.passes[step.__name__] += dropped if self.is_one_sided else dropped.sum() // 2
        return Pairs.concat(parts)

    def _passing(self, step: "Step", pairs: Pairs) -> Pairs:
        if pairs.size and (verdict := step(self, pairs)):
            pairs = pairs.where(verdict.passed)
        passes = self.passes[step.__name__]
        passes += np.bincount(self._families(pairs), minlength=len(passes))
        return pairs

    def _tests(self, step: str, pairs: Pairs) -> Array:
        """For each pair, how many of its family passed that step."""
        tests: Array = np.maximum(self.passes[step][self._families(pairs)], 1)
        return tests

    def _families(self, pairs: Pairs) -> Array:
        return pairs.nodes[:, 0] if self.is_one_sided else np.zeros(pairs.size, np.int32)

    def _judged(self, rows: Array) -> Array:
        return rows[:, 1:] if self.is_one_sided else rows


def _any(masks: Iterable[Array]) -> Array:
    return reduce(or_, masks)


def _any_two(test: Callable[[Array, Array], Array], members: Array) -> Array:
    return _any(starmap(test, combinations(members, 2)))


Step = Callable[[BundleRule, Pairs], Verdict | None]

STEPS: tuple[Step, ...] = (
    BundleRule.filters,
    BundleRule.baskets,
    BundleRule.utility,
    BundleRule.chance,
    BundleRule.adjusted_lift,
    BundleRule.interest,
    BundleRule.customers,
    BundleRule.parents,
    BundleRule.trip_lift,
    BundleRule.keep,
    BundleRule.idea,
)
IN_THE_SCAN = STEPS.index(BundleRule.chance)
"""The first so many need no count of tests, so they judge each batch of pairs as it comes."""
COMPARING = (BundleRule.keep, BundleRule.idea)
"""These judge a pair by the others that are left."""
