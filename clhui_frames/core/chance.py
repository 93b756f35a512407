"""How often two nodes would meet if every basket kept its size and drew its items at random."""

from collections.abc import Callable
from math import expm1, log1p
from typing import NamedTuple

import numpy as np

from .compiling import Array, kernel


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

    def expected(self, first: Array, second: Array) -> Array:
        """For each pair of places, the baskets that would hold both."""
        return _expected(self, first.astype(np.int64), second.astype(np.int64))

    def least_expected(self) -> Callable[[Array, Array], Array]:
        """A far quicker function for a figure that is just under `expected`.

        A basket that holds the first node has all its draws but one left for the second.
        """
        with_first = (self.holding * self.baskets * (1 - 1e-4)).astype(np.float32)
        in_the_rest = (1 - (1 - self.per_draw) ** (self.sizes - 1)).astype(np.float32)
        return lambda first, second: _dots(
            with_first, in_the_rest, first.astype(np.int64), second.astype(np.int64)
        )


@kernel
def _dots(left: Array, right: Array, first: Array, second: Array) -> Array:
    dots = np.zeros(len(first))
    for pair in range(len(first)):
        a, b, total = left[first[pair]], right[second[pair]], np.float32(0)
        for at in range(len(a)):
            total += a[at] * b[at]
        dots[pair] = total
    return dots


@kernel
def _expected(shares: SizeShares, first: Array, second: Array) -> Array:
    sizes, baskets, holding, per_draw = shares
    expected = np.zeros(len(first))
    for pair in range(len(first)):
        a, b = first[pair], second[pair]
        for at, size in enumerate(sizes):
            if holding[a, at] == 0 or holding[b, at] == 0:
                continue
            drawn = per_draw[a, at] + per_draw[b, at]
            either = -expm1(size * log1p(-drawn)) if drawn < 1 else 1.0
            both = holding[a, at] + holding[b, at] - either
            if both >= 1e-15 * either:  # less is rounding, where the two cannot meet
                expected[pair] += both * baskets[at]
    return expected
