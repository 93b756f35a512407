"""What listed baskets are like: their sizes, their customers, and what else they hold."""

from typing import NamedTuple

import numpy as np

from .baskets import Baskets
from .compiling import Array, kernel
from .counting import Listing
from .lists import in_runs, renumbering
from .numbering import NO_KIND
from .rolling import Roller, roll
from .threads import SHARE_OF_WORK, side_by_side


class Customers(NamedTuple):
    """For each itemset, how its baskets fall to customers."""

    baskets: Array
    distinct: Array
    squares: Array
    """The sum of the squares of each one's baskets."""
    most: Array
    """The baskets of the one who has most."""

    def plus(self, others: "Customers") -> "Customers":
        """With parts of the sales that have no customer in common."""
        return Customers(*map(np.add, self, others))._replace(
            most=np.maximum(self.most, others.most)
        )


def by_size(listing: Listing, baskets: Baskets, sizes: Array) -> Array:
    """For each list and each number of items in `sizes`, its baskets of that size."""
    table = np.zeros((len(listing.starts), len(sizes)), np.int64)
    column = renumbering(sizes, sizes.max(initial=0) + 1)

    def count(rows: slice) -> None:
        own = Listing(listing.starts[rows], listing.stops[rows], listing.baskets)
        _by_size(own, baskets.offsets, column, table[rows])

    runs = in_runs(listing.stops - listing.starts, SHARE_OF_WORK)
    side_by_side(count, [slice(run.start, run.stop) for run in runs])
    return table


@kernel
def _by_size(listing: Listing, offsets: Array, column: Array, table: Array) -> None:
    for row in range(len(table)):
        for basket in listing.baskets[listing.starts[row] : listing.stops[row]]:
            table[row, column[offsets[basket + 1] - offsets[basket]]] += 1


@kernel
def by_customer(listing: Listing, customer: Array) -> Array:
    """A row for each list, with the fields of `Customers`. `customer` is each basket's number."""
    table, own = np.zeros((len(listing.starts), 4), np.int64), np.zeros(len(customer) + 1, np.int64)
    for row in range(len(table)):
        listed = listing.baskets[listing.starts[row] : listing.stops[row]]
        distinct = squares = most = 0
        for basket in listed:
            before = own[customer[basket]]
            own[customer[basket]] += customer[basket] != NO_KIND
            distinct += before == 0
            squares += 2 * before + 1
            most = max(most, before + 1)
        for basket in listed:
            own[customer[basket]] = 0
        table[row, 0], table[row, 1] = len(listed), distinct
        table[row, 2], table[row, 3] = squares, most
    return table


@kernel
def by_node(listing: Listing, baskets: Baskets, roller: Roller) -> Array:
    """For each list and each of the roller's nodes, its baskets that hold the node."""
    table = np.zeros((len(listing.starts), len(roller.units)), np.uint32)
    for row in range(len(table)):
        for basket in listing.baskets[listing.starts[row] : listing.stops[row]]:
            for place in roller.places[: roll(baskets, int(np.int64(basket)), roller)]:
                table[row, place] += 1
                roller.units[place] = 0
    return table
