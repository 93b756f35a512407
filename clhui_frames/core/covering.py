"""Counts each line once, for the first of some itemsets that has it."""

from typing import NamedTuple

import numpy as np

from .baskets import Baskets
from .compiling import Array, kernel
from .counting import Listing
from .indexed import IndexedBaskets
from .lists import Lists
from .progress import Progress


class Added(NamedTuple):
    """For each itemset, what no earlier one has. Those of the parts of the data add up."""

    units: Array
    baskets: Array

    def plus(self, other: "Added") -> "Added":
        return Added(*map(np.add, self, other))


class _Remainder(NamedTuple):
    """The lines that are not yet counted lie from each basket's offset to its stop."""

    baskets: Baskets
    stops: Array


def added_by_each(
    itemsets: Lists, indexed: IndexedBaskets, threads: int, progress: Progress
) -> Added:
    offsets, item, units = indexed.baskets
    remainder = _Remainder(Baskets(offsets, item.copy(), units.copy()), offsets[1:].copy())
    added, lineage = Added(*np.zeros((2, itemsets.size), np.int64)), indexed.taxonomy.lineage
    for run, listing in indexed.listed(itemsets, lambda run, own: (run, own), threads, progress):
        _strike(itemsets, run.start, listing, lineage, remainder, added)
    return added


@kernel
def _strike(
    itemsets: Lists, first: int, listing: Listing, lineage: Lists, rest: _Remainder, added: Added
) -> None:
    (offsets, item, units), stops = rest
    is_member = np.zeros(len(lineage.offsets), np.bool_)
    for at in range(len(listing.starts)):
        row = first + at
        members = itemsets.values[itemsets.offsets[row] : itemsets.offsets[row + 1]]
        for node in members:
            is_member[node] = True
        for basket in listing.baskets[listing.starts[at] : listing.stops[at]]:
            added.baskets[row] += stops[basket] == offsets[basket + 1]
            for line in range(stops[basket] - 1, offsets[basket] - 1, -1):
                for above in range(lineage.offsets[item[line]], lineage.offsets[item[line] + 1]):
                    if is_member[lineage.values[above]]:
                        added.units[row] += units[line]
                        stops[basket] -= 1
                        item[line], units[line] = item[stops[basket]], units[stops[basket]]
                        break
        for node in members:
            is_member[node] = False
