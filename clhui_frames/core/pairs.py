"""Counts every pair of some nodes that meets in a basket, in memory that grows with the lines."""

import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .baskets import Baskets, Share, Totals, lineage_among, starts_of
from .chance import USUAL_DEVIATIONS, LeastExpected, least_of_pair
from .compiling import Array, inner_kernel, kernel, prefetch, record
from .indexed import IndexedBaskets
from .lists import Lists, in_runs, offsets_of
from .rolling import Roller, roll
from .taxonomy import Taxonomy
from .threads import side_by_side

TALLY = record(baskets="i8", first_units="i8", second_units="i8", weight="i8")
BEFORE_BITS = 28
PAIR_BATCH = 200_000
"""Pairs are counted for nodes in about this many baskets at a time."""


class PairCounts(NamedTuple):
    """Sums over baskets, so those of the parts of the data add up. Nodes are known by places."""

    first: Array
    second: Array
    baskets: Array
    first_units: Array
    """The first node's utility in the baskets that hold both."""
    second_units: Array
    weight: Array
    """The gains of those whole baskets."""

    def take(self, chosen: Array) -> "PairCounts":
        return PairCounts(*(column[chosen] for column in self))

    @property
    def keys(self) -> Array:
        keys: Array = self.first << 32 | self.second
        return keys

    def plus(self, other: "PairCounts") -> "PairCounts":
        """With other counts of the same pairs."""
        return PairCounts(self.first, self.second, *map(np.add, self[2:], other[2:]))


class Floors(NamedTuple):
    """What a pair must reach to be listed."""

    baskets: int = 1
    weight: int = 0
    utility: int = -(2**63)

    def in_some_of(self, parts: int) -> "Floors":
        """What a pair that reaches these floors must reach in at least one of so many parts."""
        name = "utility" if self.utility > 0 else "weight" if self.weight else "baskets"
        return Floors(**{name: -(-getattr(self, name) // parts)})

    def within_reach(self, totals: Totals) -> Array:
        """A mask of the nodes that a pair which reaches these floors can have."""
        is_common: Array = totals.baskets >= self.baskets
        return is_common & (totals.weight >= max(self.weight, self.utility))

    def passed_by(self, pairs: PairCounts) -> Array:
        passed: Array = (pairs.baskets >= self.baskets) & (pairs.weight >= self.weight)
        return passed & (pairs.first_units + pairs.second_units >= self.utility)


def in_batches(
    nodes: Array, start: int, floors: Floors, totals: Totals, parts: int = 1
) -> Iterator[range]:
    """Runs of the nodes' places. Few go together where long baskets give each many pairs."""
    baskets, longest = totals.baskets[nodes], len(totals.by_size)
    partners = np.minimum(np.arange(len(nodes)), baskets * longest // floors.baskets)
    return in_runs(baskets + partners // 2, PAIR_BATCH * parts, start)


class Sieve(NamedTuple):
    """A few bulk orders make millions of pairs that are no surprise at all. Where their nodes are
    unrelated, such pairs are counted here and not listed."""

    least: LeastExpected
    is_sifted: Array
    """For each node. The pairs of any other are all listed."""
    lineages: Lists
    dropped: Array
    """For each node."""

    @staticmethod
    def of(nodes: Array, is_sifted: Array, least: LeastExpected, taxonomy: Taxonomy) -> "Sieve":
        lineages, list_of = lineage_among(nodes, taxonomy)
        return Sieve(
            least, is_sifted, lineages.take(list_of[nodes]), np.zeros(len(nodes), np.int64)
        )


_TALLYING = threading.Lock()


class PairTable(NamedTuple):
    """The baskets rolled up to some nodes, and for each node where it is among them."""

    places: Array
    units: Array
    """Each basket's start with one more, which is its gains."""
    offsets: Array
    """For each node, where its postings start."""
    postings: Array
    """Where a basket's nodes start, and in the BEFORE_BITS how many come before this one."""

    @staticmethod
    def of(nodes: Array, indexed: IndexedBaskets) -> "PairTable":
        sizes = [share.held[nodes] for share in indexed.shares]
        offsets = offsets_of(indexed.totals.baskets[nodes])
        places, units = (np.empty(offsets[-1] + indexed.baskets.size, t) for t in ("u4", "i8"))
        table = PairTable(places, units, offsets, np.empty(offsets[-1], np.int64))

        def fill(share: Share, first: int, free: Array) -> None:
            roller = Roller.of(nodes, indexed.taxonomy)
            _fill(indexed.baskets.part(share.run), roller, first + share.run.start, free, table)

        firsts = offsets_of(np.sum(sizes, axis=1))[:-1].tolist()
        side_by_side(fill, indexed.shares, firsts, list(starts_of(sizes)))
        return table

    def pairs_of(
        self, firsts: range, floors: Floors, keys: Array | None = None, sieve: Sieve | None = None
    ) -> PairCounts:
        """The pairs of each node in `firsts` with those at lower places, or of sorted `keys`."""
        dropped = np.zeros(firsts.stop, np.int64)
        rows = _count(self, firsts.start, firsts.stop, floors, keys, sieve, dropped)
        if sieve:
            with _TALLYING:
                sieve.dropped[: firsts.stop] += dropped
        return PairCounts(*rows.reshape(-1, len(PairCounts._fields)).T)


@kernel
def _fill(baskets: Baskets, roller: Roller, start: int, free: Array, table: PairTable) -> None:
    for basket in range(len(baskets.offsets) - 1):
        count, gain = roll(baskets, basket, roller), 0
        for line in range(baskets.offsets[basket], baskets.offsets[basket + 1]):
            gain += max(baskets.units[line], 0)
        table.units[start], start = gain, start + 1
        for at in range(count):
            place = roller.places[at]
            table.places[start + at], table.units[start + at] = place, roller.units[place]
            table.postings[free[place]] = start << BEFORE_BITS | at
            roller.units[place], free[place] = 0, free[place] + 1
        start += count


@kernel
def _count(
    table: PairTable,
    start: int,
    stop: int,
    floors: Floors,
    keys: Array | None,
    sieve: Sieve | None,
    dropped: Array,
) -> Array:
    places, units, offsets, postings = table
    tallies, touched = np.zeros(stop, TALLY), np.empty(stop + 1, np.uint32)
    found = [0][:0]
    for first in range(start, stop):
        count, last = np.uint64(0), offsets[first + 1] - 1
        # A node in many baskets meets most others, which then need not be listed as they come.
        meets_most = 4 * (last - offsets[first]) > first
        for posting in range(offsets[first], last + 1):
            soon = postings[min(posting + 8, last)] >> BEFORE_BITS
            prefetch(places, soon)
            prefetch(places, soon + 16)
            for ahead in range(-1, 31, 8):
                prefetch(units, soon + ahead)
            begin = np.uint64(postings[posting] >> BEFORE_BITS)
            own = begin + np.uint64(postings[posting] & 2**BEFORE_BITS - 1)
            for at in range(begin, begin if meets_most else own):
                touched[count] = places[at]
                count += np.uint64(tallies[places[at]].baskets == 0)
            worth, gain = units[own], units[begin - np.uint64(1)]
            for at in range(begin, own):
                tally = tallies[places[at]]
                tally.baskets += 1
                tally.first_units += worth
                tally.second_units += units[at]
                tally.weight += gain
        for second in range(first * meets_most):
            touched[count] = second
            count += np.uint64(tallies[second].baskets != 0)
        seconds = touched[:count]
        if keys is not None:
            low, high = np.searchsorted(keys, first << 32), np.searchsorted(keys, first + 1 << 32)
            seconds = keys[low:high].astype(np.uint32)
        for second in seconds:
            tally = tallies[second]
            is_common = tally.baskets >= floors.baskets and tally.weight >= floors.weight
            if not is_common or tally.first_units + tally.second_units < floors.utility:
                continue
            if sieve is not None and _falls_through(
                sieve, first, int(np.int64(second)), tally.baskets
            ):
                dropped[first] += 1
                dropped[second] += 1
            else:
                found.extend((first, int(np.int64(second)), tally.baskets))
                found.extend((tally.first_units, tally.second_units, tally.weight))
        for second in touched[:count]:
            tally = tallies[second]
            tally.baskets = tally.first_units = tally.second_units = tally.weight = 0
    return np.array(found, np.int64)


@inner_kernel
def _falls_through(sieve: Sieve, first: int, second: int, baskets: int) -> bool:
    if not (sieve.is_sifted[first] and sieve.is_sifted[second]):
        return False
    offsets, above = sieve.lineages
    for node, other in ((first, second), (second, first)):
        for at in range(offsets[node], offsets[node + 1]):
            if above[at] == other:
                return False
    least = least_of_pair(sieve.least, first, second)
    return bool(baskets <= least + USUAL_DEVIATIONS * np.sqrt(least))
