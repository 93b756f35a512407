"""How often two nodes would meet if every basket kept its size and drew its items at random."""

from math import expm1, log1p
from typing import NamedTuple

import numpy as np

from .compiling import Array, inner_kernel, kernel

USUAL_DEVIATIONS = 1.5
"""A Poisson count comes this far above its mean, or further, more than once in twenty times."""


class SizeShares(NamedTuple):
    """For some nodes, known by their places, and each size of basket. See docs/measures.md."""

    sizes: Array
    baskets: Array
    """How many baskets have each size."""
    holding: Array
    """The share of them that hold the node."""
    per_draw: Array
    """The chance that one item of such a basket is under the node."""

    @staticmethod
    def of(sizes: Array, baskets: Array, holding: Array) -> "SizeShares":
        shares = holding / baskets
        with np.errstate(divide="ignore"):  # log(0) is minus infinity, which gives the right limit
            return SizeShares(sizes, baskets, shares, -np.expm1(np.log1p(-shares) / sizes))

    def expected(self, pairs: Array, band: Array) -> Array:
        """For each pair of places and each band, the baskets that would hold both.

        `band` has a number for each of `sizes`.
        """
        expected = np.zeros((len(pairs), band.max(initial=0) + 1))
        _expected(self, pairs, band, expected)
        return expected

    def least_expected(self) -> "LeastExpected":
        with_first = (self.holding * self.baskets * (1 - 1e-4)).astype(np.float32)
        in_the_rest = (1 - (1 - self.per_draw) ** (self.sizes - 1)).astype(np.float32)
        return LeastExpected(with_first, in_the_rest)


class LeastExpected(NamedTuple):
    """For a figure that is just under `SizeShares.expected`, and far quicker.

    A basket that holds the first node has all its draws but one left for the second.
    """

    with_first: Array
    in_the_rest: Array


@inner_kernel
def least_of_pair(least: LeastExpected, first: int, second: int) -> float:
    total = np.float32(0)
    for at in range(least.with_first.shape[1]):
        total += least.with_first[first, at] * least.in_the_rest[second, at]
    return float(total)


@kernel
def least_of_pairs(least: LeastExpected, pairs: Array) -> Array:
    figures = np.empty(len(pairs))
    for pair in range(len(pairs)):
        figures[pair] = least_of_pair(least, pairs[pair, 0], pairs[pair, 1])
    return figures


@kernel
def _expected(shares: SizeShares, pairs: Array, band: Array, expected: Array) -> None:
    sizes, baskets, holding, per_draw = shares
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        for at, size in enumerate(sizes):
            if holding[a, at] == 0 or holding[b, at] == 0:
                continue
            drawn = per_draw[a, at] + per_draw[b, at]
            either = -expm1(size * log1p(-drawn)) if drawn < 1 else 1.0
            both = holding[a, at] + holding[b, at] - either
            if both >= 1e-15 * either:  # less is rounding, where the two cannot meet
                expected[pair, band[at]] += both * baskets[at]
