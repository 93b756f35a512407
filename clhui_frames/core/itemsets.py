"""Itemsets in bulk."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .compiling import Array
from .lists import Lists


class Itemsets(NamedTuple):
    members: Lists
    utility: Array
    """In units: see `Scale`."""
    baskets: Array

    @staticmethod
    def concat(parts: Sequence["Itemsets"]) -> "Itemsets":
        if len(parts) < 2:
            return parts[0] if parts else NO_ITEMSETS
        members, utility, baskets = zip(*parts, strict=True)
        return Itemsets(Lists.concat(members), np.concatenate(utility), np.concatenate(baskets))

    @property
    def size(self) -> int:
        return len(self.utility)

    def take(self, rows: Array) -> "Itemsets":
        return Itemsets(self.members.take(rows), self.utility[rows], self.baskets[rows])

    def where(self, passed: Array) -> "Itemsets":
        return self if passed.all() else self.take(np.flatnonzero(passed))


NO_ITEMSETS = Itemsets(
    Lists(np.zeros(1, np.int64), np.zeros(0, np.int32)),
    np.zeros(0, np.int64),
    np.zeros(0, np.int64),
)
