"""How surprising a count of baskets is, beside the number that was expected."""

import numpy as np

from ..core.compiling import Array
from ..core.lists import Lists, batches
from .scope import Scope

FALSE_ALARM_RATE = 0.05
PARENT_MARGIN = 1.1
"""Without it, one real pair would push its siblings into false ones."""
PAIRS_AT_ONCE = 30_000


def is_beyond_chance(
    observed: Array, expected: Array, tests: Array | int, repeats: Array | float = 1
) -> Array:
    """Whether chance would give any of so many tests such a count only once in twenty times.

    Where a customer has `repeats` of the baskets on average, that many count as one.
    """
    # A whole quotient must not be rounded up for the noise in its last digit.
    tails = poisson_tail(np.ceil(observed / repeats - 1e-9), expected / repeats)
    return tails * tests <= FALSE_ALARM_RATE


def beats_parents(observed: Array, predicted: Array, tests: Array | int, repeats: Array) -> Array:
    """`predicted` is from `expected_from_parents`. A pair with no such figure passes."""
    beats = is_beyond_chance(observed, PARENT_MARGIN * predicted, tests, repeats)
    passed: Array = beats | np.isnan(predicted)
    return passed


def repeat_factors(itemsets: Lists, scope: Scope) -> Array:
    """For each itemset, how many of its baskets the customer of one of them has, on average."""
    if not scope.has_customers:
        return np.ones(itemsets.size)
    customers = scope.customers(itemsets)
    factors: Array = np.maximum(customers.squares, 1) / np.maximum(customers.baskets, 1)
    return factors


def expected_from_parents(members: Array, others: Array, scope: Scope) -> Array:
    """The baskets with both, if each member went with the other as the rest of its parent does.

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
    """P(X >= observed). It is given as 1 where no more than expected was observed."""
    from scipy.special import pdtrc  # a tenth of a second, which mining alone should not pay

    return np.where((observed > expected) & (expected > 0), pdtrc(observed - 1, expected), 1.0)


def evidence(observed: Array, lift: Array) -> Array:
    """The log of how much likelier the count is under that lift than under chance."""
    weight: Array = observed * (np.log(lift) - 1 + 1 / lift)
    return weight


def highest_first(scores: Array) -> Array:
    """Scores that differ only by how their floats were summed tie, and keep their order."""
    return np.argsort(-scores.astype(np.float32), kind="stable")
