"""What every algorithm starts from, and how the scheduler talks to it."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..core.baskets import Postings, by_likeness
from ..core.compiling import Array
from ..core.ledger import Ledger
from ..core.lists import Lists
from ..errors import InputError


class Forest(NamedTuple):
    """The nodes that can be members, numbered from 0, with their gains by basket."""

    parent: Array
    """-1 where the parent cannot be a member."""
    level: Array
    weight: Array
    postings: Postings
    basket_count: int

    @staticmethod
    def of(nodes: Array, parent: Array, ledger: Ledger) -> "Forest":
        baskets, taxonomy, totals = ledger.baskets, ledger.taxonomy, ledger.totals
        # The searches index with 32 bits, and a posting takes up to two places.
        if 2 * totals.baskets[nodes].sum() + baskets.size >= 2**32:
            raise InputError(
                "These sales have more than 2 billion pairs of basket and node, the limit for one "
                "process. Raise minutil, or pass a Dask DataFrame."
            )
        order = by_likeness(baskets, taxonomy, totals)
        return Forest(
            parent,
            taxonomy.level[nodes],
            totals.weight[nodes],
            Postings.of(nodes, baskets, taxonomy, totals, gains_only=True, order=order),
            baskets.size,
        )

    @property
    def size(self) -> int:
        return len(self.parent)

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


Task: TypeAlias = Any
"""A named tuple of arrays whose `branches` are independent, so that slicing them splits it."""

Outcome: TypeAlias = tuple[Array, Array, list[Task], int, int]
"""What a kernel returns: the members of the itemsets found, end to end; their (length, utility,
baskets); the tasks that are left, oldest first; the candidates visited; and the work done."""


class Search(NamedTuple):
    root: Task
    make_explorer: Callable[[], Callable[[Task, Limits], Outcome]]
    """Called once by each thread, since an explorer has its own scratch space."""
