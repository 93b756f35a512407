"""What every algorithm starts from, and how the scheduler talks to it."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..core.baskets import Postings
from ..core.compiling import Array
from ..core.indexed import IndexedBaskets
from ..core.lists import Lists
from ..errors import InputError


class Forest(NamedTuple):
    """The nodes that can be members, numbered from 0.

    A search adds up *worths*: a line's gain times `base`, plus its loss if `base` is above 1. As
    `base` is then more than all losses together, one sum holds an itemset's gains, which bound all
    that lies under it, and its losses, which make the utility exact.
    """

    indexed: IndexedBaskets
    nodes: Array
    parent: Array
    """-1 where the parent cannot be a member."""
    base: int

    @staticmethod
    def of(nodes: Array, parent: Array, indexed: IndexedBaskets, base: int) -> "Forest":
        # The searches index with 32 bits, and a posting takes up to two places.
        if 2 * indexed.totals.baskets[nodes].sum() + indexed.baskets.size >= 2**32:
            raise InputError(
                "These sales have more than 2 billion pairs of basket and node, the limit for one "
                "process. Raise minutil, or pass a Dask DataFrame."
            )
        return Forest(indexed, nodes, parent, base)

    @property
    def size(self) -> int:
        return len(self.parent)

    @property
    def level(self) -> Array:
        level: Array = self.indexed.taxonomy.level[self.nodes]
        return level

    @property
    def weight(self) -> Array:
        weight: Array = self.indexed.totals.weight[self.nodes]
        return weight

    @property
    def basket_count(self) -> int:
        return self.indexed.baskets.size

    @property
    def weights(self) -> tuple[int, int]:
        """What a unit of gain, and one of loss, is worth."""
        return self.base, int(self.base > 1)

    def postings(self) -> Postings:
        indexed = self.indexed
        return Postings.of(
            self.nodes,
            indexed.baskets,
            indexed.taxonomy,
            indexed.shares,
            self.weights,
            indexed.order,
        )

    def children(self, *keys: Array) -> Lists:
        """Each node's children, then the roots, sorted by these keys, the last key first."""
        family = np.where(self.parent < 0, self.size, self.parent)
        order = np.lexsort((*keys, family)).astype(np.int32)
        return Lists.of_lengths(np.bincount(family, minlength=self.size + 1), order)


class Limits(NamedTuple):
    """What a kernel looks for, and when it hands back what is left."""

    minutil: int
    max_len: int
    min_baskets: int
    max_found: int
    max_work: Array
    """One number, which the scheduler lowers while a kernel runs when another thread is idle."""
    last: Array
    """The nodes of the last row of a `top_k`, which is worth `minutil`, if many tie with it."""


Task: TypeAlias = Any
"""A named tuple of arrays whose `branches` are independent, so that slicing them splits it."""

Outcome: TypeAlias = tuple[Array, Array, list[Task], int, int]
"""What a kernel returns: the members of the itemsets found, end to end; their (length, worth,
baskets); the tasks that are left, oldest first; the candidates visited; and the work done."""


Explorer: TypeAlias = Callable[[Task, Limits], Outcome]


class Search(NamedTuple):
    root: Task
    make_explorer: Callable[[], Explorer]
    """Called once by each thread, since an explorer has its own scratch space."""
    places: Array | None = None
    """For each node of the search, its number in the forest, where the search has its own."""
    detach: Callable[[Task], Task] = lambda task: task
    """Makes a task fit to be handed to another thread."""
