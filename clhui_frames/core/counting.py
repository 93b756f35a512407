"""Counts given itemsets: for measures and rules, and to settle what a search only bounded."""

from typing import NamedTuple

import numpy as np

from .baskets import Baskets, Postings, lineage_among
from .compiling import Array, inner_kernel, kernel, record
from .lists import Lists, offsets_of, renumbering
from .taxonomy import Taxonomy


class Counts(NamedTuple):
    """Sums over baskets, so those of the parts of the data add up."""

    baskets: Array
    utility: Array
    member_utility: Array
    """One for each member. In a graph they add up to more than `utility` where they overlap."""

    def plus(self, other: "Counts") -> "Counts":
        return Counts(*map(np.add, self, other))


# A basket that holds a prefix of an itemset: the last member's units, and the match for the rest.
MATCH = record(units="i8", previous="i8", basket="u8")


class Index(NamedTuple):
    """The postings of some nodes, or of all."""

    place: Array
    postings: Postings

    def bounds(self, nodes: Array) -> tuple[Array, Array]:
        """Where each node's postings start and stop."""
        places = self.place[nodes]
        return self.postings.offsets[places], self.postings.offsets[places + 1]

    def baskets_of(self, nodes: Array) -> Lists:
        return Lists(*self.postings[:2]).take(self.place[nodes])

    def baskets_with(self, node: int) -> Array:
        place, (offsets, baskets, _) = self.place[node], self.postings
        return baskets[offsets[place] : offsets[place + 1]]


class Listing(NamedTuple):
    """The baskets of some itemsets. Those of each lie in `baskets` from its start to its stop."""

    starts: Array
    stops: Array
    baskets: Array


class Counter:
    """Counts itemsets whose members are among some nodes."""

    def __init__(self, nodes: Array, index: Index, baskets: Baskets, taxonomy: Taxonomy) -> None:
        # With the commonest members first, most itemsets differ from the one before only in their
        # rarest member, whose postings are then all that is read.
        starts, stops = index.bounds(nodes)
        order = np.argsort(starts - stops, kind="stable")
        self.place = renumbering(nodes[order], taxonomy.size)
        self.runs, self.postings, self.baskets = (
            (starts[order], stops[order]),
            index.postings,
            baskets,
        )
        self.overlapping = None
        if not taxonomy.is_tree:
            lineages, list_of = lineage_among(nodes[order], taxonomy)
            self.overlapping = lineages.take(list_of)

    def count(self, itemsets: Lists, *, utilities: bool = True) -> Counts:
        """Without `utilities` it is quicker, and those are zero."""
        nowhere = np.zeros(0, np.int64)
        return self._count(itemsets, Listing(nowhere, nowhere, np.zeros(0, np.uint32)), utilities)

    def listing(self, itemsets: Lists, room: Array) -> Listing:
        """`room` is, for each itemset, at least the number of its baskets."""
        bounds = offsets_of(room)
        listing = Listing(bounds[:-1], bounds[1:], np.empty(bounds[-1], np.uint32))
        baskets = self._count(itemsets, listing, utilities=False).baskets
        return listing._replace(stops=listing.starts + baskets)

    def _count(self, itemsets: Lists, listing: Listing, utilities: bool) -> Counts:
        places = self.place[itemsets.values]
        within = np.argsort(itemsets.owners << 32 | places)
        members = itemsets.holding(places[within])
        order = np.arange(members.size)
        if members.size > 2:
            order = members.to_series(members.values).arg_sort().to_numpy().astype(np.int64)
        counts = Counts(*(np.zeros(n, np.int64) for n in (members.size, members.size, len(places))))
        _count(
            members,
            order,
            self.runs,
            self.postings,
            self.baskets,
            self.overlapping,
            counts,
            listing,
            utilities,
        )
        member_utility = np.empty_like(counts.member_utility)
        member_utility[within] = counts.member_utility
        return counts._replace(member_utility=member_utility)


@kernel
def _count(
    members: Lists,
    order: Array,
    runs: tuple[Array, Array],
    postings: Postings,
    baskets: Baskets,
    overlapping: Lists | None,
    counts: Counts,
    listing: Listing,
    utilities: bool,
) -> None:
    """Walk the itemsets in dictionary order, keeping the matches of the prefix that they share."""
    starts, stops = runs
    room = longest = 0
    for row in order:
        needed = 0
        for node in members.values[members.offsets[row] : members.offsets[row + 1]]:
            needed += stops[node] - starts[node]
        room = max(room, needed)
        longest = max(longest, members.offsets[row + 1] - members.offsets[row])
    matches = np.empty(room + 2, MATCH)
    deepest = np.zeros(len(baskets.offsets), np.uint32)  # each basket's deepest match
    held = np.zeros(len(baskets.offsets), np.uint32)  # and how many members that holds
    ends = np.ones(longest + 1, np.int64)  # matches of depth d lie from ends[d - 1] to ends[d]
    is_member = np.zeros(len(starts), np.bool_)

    prefix = members.values[:0]
    for row in order:
        first = members.offsets[row]
        itemset = members.values[first : members.offsets[row + 1]]
        shared = 0
        while shared < min(len(prefix), len(itemset)) and prefix[shared] == itemset[shared]:
            shared += 1
        for at in range(ends[len(prefix)] - 1, ends[shared] - 1, -1):
            deepest[matches[at].basket] = matches[at].previous
            held[matches[at].basket] -= 1

        for depth in range(shared, len(itemset)):
            end, node = np.uint64(ends[depth]), itemset[depth]
            for posting in range(np.uint64(starts[node]), np.uint64(stops[node])):
                basket = postings.basket[posting]
                matches[end].basket, matches[end].units = basket, postings.units[posting]
                end += np.uint64(held[basket] == depth)
            ends[depth + 1] = end
            for at in range(ends[depth], ends[depth + 1]):
                basket = matches[at].basket
                matches[at].previous, deepest[basket], held[basket] = deepest[basket], at, depth + 1
        prefix = itemset

        complete = range(ends[len(itemset) - 1], ends[len(itemset)])
        counts.baskets[row] = len(complete)
        if len(listing.starts):
            for at in complete:
                listing.baskets[listing.starts[row] + at - complete.start] = matches[at].basket
        if not utilities:
            continue
        for at in complete:
            for place in range(first + len(itemset) - 1, first - 1, -1):
                counts.member_utility[place] += matches[at].units
                counts.utility[row] += matches[at].units
                at = matches[at].previous

        if overlapping is not None:
            counts.utility[row] = 0
            for node in itemset:
                is_member[node] = True
            for at in complete:
                counts.utility[row] += _lines_under(
                    is_member, overlapping, baskets, matches[at].basket
                )
            for node in itemset:
                is_member[node] = False


@inner_kernel
def _lines_under(is_member: Array, lineage: Lists, baskets: Baskets, basket: int) -> int:
    """The units of a basket's lines that lie under some member, each line once."""
    units = 0
    for line in range(baskets.offsets[basket], baskets.offsets[basket + 1]):
        item = baskets.item[line]
        for node in lineage.values[lineage.offsets[item] : lineage.offsets[item + 1]]:
            if is_member[node]:
                units += baskets.units[line]
                break
    return units
