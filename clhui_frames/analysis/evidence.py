"""How surprising a count of baskets is, beside the number that was expected."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from ..core.chance import USUAL_DEVIATIONS
from ..core.compiling import Array
from ..core.lists import Lists, batches
from .scope import Scope

FALSE_ALARM_RATE = 0.05
PAIRS_AT_ONCE = 30_000


class Surprise(NamedTuple):
    """Counts of baskets, each one of so many `tests`."""

    baskets: Array
    expected: Array
    """Where it is NaN there is nothing to explain the count, which passes."""
    tests: Array | int
    repeats: Array | float = 1
    """Where a customer has so many of the baskets on average, that many count as one."""

    @property
    def passed(self) -> Array:
        """Whether chance would give any of the tests such a count only once in twenty times."""
        # A whole quotient must not be rounded up for the noise in its last digit.
        observed = np.ceil(self.baskets / self.repeats - 1e-9)
        tails = poisson_tail(observed, self.expected / self.repeats)
        passed: Array = (tails * self.tests <= FALSE_ALARM_RATE) | np.isnan(self.expected)
        return passed

    @property
    def needed(self) -> int:
        """The fewest baskets with which the first count would pass."""

        def passes(baskets: int) -> bool:
            return bool(self._replace(baskets=np.array([baskets])).passed[0])

        return bisect_left(range(2**40), True, key=passes)


def repeat_factors(itemsets: Lists, scope: Scope) -> Array:
    """For each itemset, how many of its baskets the customer of one of them has, on average."""
    if not scope.has_customers:
        return np.ones(itemsets.size)
    customers = scope.customers(itemsets)
    factors: Array = np.maximum(customers.squares, 1) / np.maximum(customers.baskets, 1)
    return factors


def expected_from_parents(members: Array, others: Array, scope: Scope) -> Array:
    """The baskets with both, if each member went with the other as its parent does.

    It is NaN where a member has no parent, or one that is above the other too.
    """
    taxonomy, expected = scope.taxonomy, np.full(len(members), np.nan)
    parents = taxonomy.parent[members]
    usable = np.flatnonzero(parents >= 0)
    usable = usable[~taxonomy.is_at_or_under(others[usable], parents[usable])]
    if not len(usable):
        return expected
    nodes = np.unique([members[usable], parents[usable]])
    holding = scope.nodes_by_size(nodes)
    usable = usable[np.argsort(parents[usable], kind="stable")]  # so that siblings share a batch
    for rows in (usable[run] for run in batches(len(usable), PAIRS_AT_ONCE)):
        general, pair = np.unique(
            np.column_stack([parents[rows], others[rows]]), axis=0, return_inverse=True
        )
        together = scope.itemsets_by_size(Lists.of_rows(general))[pair.ravel()]
        member, parent = (holding[np.searchsorted(nodes, n[rows])] for n in (members, parents))
        expected[rows] = (member / np.maximum(parent, 1) * together).sum(axis=1)
    return expected


def poisson_tail(observed: Array, expected: Array) -> Array:
    """P(X >= observed). It is given as 1 where the count is a usual one."""
    from scipy.special import pdtrc  # a tenth of a second, which mining alone should not pay

    tails = np.ones(len(observed))
    is_more = (observed > expected + USUAL_DEVIATIONS * np.sqrt(expected)) & (expected > 0)
    tails[is_more] = pdtrc(observed[is_more] - 1, expected[is_more])
    return tails


def evidence(observed: Array, lift: Array) -> Array:
    """The log of how much likelier the count is under that lift than under chance.

    It is rounded, so that figures tie which differ only by how their floats were summed.
    """
    weight: Array = observed * (np.log(lift) - 1 + 1 / lift)
    return weight.astype(np.float32)
