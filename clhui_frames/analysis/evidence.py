"""How surprising a count of baskets is, beside the number that was expected."""

import numpy as np

from ..core.compiling import Array

FALSE_ALARM_RATE = 0.05


def is_beyond_chance(
    observed: Array, expected: Array, tests: int, repeats: Array | float = 1
) -> Array:
    """Whether chance would give any of so many tests such a count only once in twenty times.

    Where a customer has `repeats` of the baskets on average, that many count as one.
    """
    # A whole quotient must not be rounded up for the noise in its last digit.
    tails = poisson_tail(np.ceil(observed / repeats - 1e-9), expected / repeats)
    return tails * tests <= FALSE_ALARM_RATE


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
