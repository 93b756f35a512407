"""The sales as arrays: by basket, and turned around by node."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .compiling import Array, kernel, read_only
from .lists import Lists, offsets_of, renumbering
from .taxonomy import Taxonomy


class Baskets(NamedTuple):
    """Basket `b` has the lines from `offsets[b]` to `offsets[b + 1]`, one for each of its items."""

    offsets: Array
    item: Array
    units: Array

    @staticmethod
    def of_runs(bounds: Array, basket: Array, item: Array, units: Array, nodes: int) -> "Baskets":
        """Gather runs of lines into their baskets, and add up the lines of one item."""
        lengths = np.bincount(basket, np.diff(bounds)).astype(np.int64)
        baskets = Baskets(offsets_of(lengths), np.empty(len(item), np.int32), np.empty_like(units))
        _gather_runs(bounds, read_only(basket), read_only(item), read_only(units), baskets)
        lines = _merge_repeats(baskets, nodes)
        return Baskets(baskets.offsets, baskets.item[:lines], baskets.units[:lines])

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @staticmethod
    def concat(parts: Sequence["Baskets"]) -> "Baskets":
        offsets, item = Lists.concat([Lists(part.offsets, part.item) for part in parts])
        return Baskets(offsets, item, np.concatenate([part.units for part in parts]))

    def take(self, chosen: Array) -> "Baskets":
        offsets, lines = Lists(self.offsets, self.item).positions(chosen)
        return Baskets(offsets, self.item[lines], self.units[lines])


@dataclass(frozen=True, eq=False)
class Totals:
    """Sums over baskets, so those of the parts of the data add up to those of the whole.

    A *gain* is a line worth more than zero. Bounds on gains hold whatever the losses are.
    """

    baskets: Array
    """For each node, how many baskets contain it."""
    weight: Array
    """For each node, the gains of those whole baskets: the papers' GTWU."""
    utility: Array
    """For each node, the sum of the lines at or under it."""
    lines: Array
    by_size: Array
    """For each number of distinct items, how many baskets have it."""
    gain: int
    loss: int
    richest_basket: int
    """The highest gains of one basket."""

    @staticmethod
    def of(baskets: Baskets, taxonomy: Taxonomy) -> "Totals":
        tallies = np.zeros(taxonomy.size, TALLY)
        gain, loss, richest = _tally(baskets, taxonomy.lineage, tallies)
        by_node = {
            n: tallies[n].astype(np.int64) for n in ("baskets", "weight", "utility", "lines")
        }
        by_size = np.bincount(np.diff(baskets.offsets))
        return Totals(**by_node, by_size=by_size, gain=gain, loss=loss, richest_basket=richest)

    @property
    def net(self) -> int:
        return self.gain - self.loss

    @property
    def basket_count(self) -> int:
        return int(self.by_size.sum())

    def __add__(self, other: "Totals") -> "Totals":
        by_size = np.zeros(max(len(self.by_size), len(other.by_size)), np.int64)
        for counts in (self.by_size, other.by_size):
            by_size[: len(counts)] += counts
        summed = ("baskets", "weight", "utility", "lines", "gain", "loss")
        return Totals(
            **{name: getattr(self, name) + getattr(other, name) for name in summed},
            by_size=by_size,
            richest_basket=max(self.richest_basket, other.richest_basket),
        )


class Postings(NamedTuple):
    """For each of some nodes, the baskets that contain it, in order, and its units in each."""

    offsets: Array
    basket: Array
    units: Array

    @staticmethod
    def of(
        nodes: Array, baskets: Baskets, taxonomy: Taxonomy, totals: Totals, *, gains_only: bool
    ) -> "Postings":
        offsets = offsets_of(totals.baskets[nodes])
        postings = Postings(offsets, np.empty(offsets[-1], np.uint32), np.zeros(offsets[-1], "i8"))
        floor = 0 if gains_only else np.iinfo(np.int64).min
        _post(baskets, lineage_among(nodes, taxonomy), floor, postings)
        return postings


def lineage_among(nodes: Array, taxonomy: Taxonomy) -> Lists:
    """For every node, the places in `nodes` of those at or above it."""
    places = renumbering(nodes, taxonomy.size)[taxonomy.lineage.values]
    return taxonomy.lineage.holding(places).where(places >= 0)


TALLY = np.dtype(
    [("weight", "i8"), ("utility", "i8"), ("lines", "i8"), ("baskets", "u4"), ("last_basket", "u4")]
)


@kernel
def _gather_runs(bounds: Array, basket: Array, item: Array, units: Array, out: Baskets) -> None:
    free = out.offsets.copy()
    for run in range(len(basket)):
        to = np.uint64(free[basket[run]])
        for line in range(np.uint64(bounds[run]), np.uint64(bounds[run + 1])):
            out.item[to], out.units[to] = item[line], units[line]
            to += np.uint64(1)
        free[basket[run]] = to


@kernel
def _merge_repeats(baskets: Baskets, nodes: int) -> int:
    offsets, item, units = baskets
    end_of_last = np.zeros(nodes, np.int64)  # one past the latest line kept for each item
    kept = start = 0
    for basket in range(len(offsets) - 1):
        first, stop = kept, offsets[basket + 1]
        for line in range(start, stop):
            node = np.uint32(item[line])
            if end_of_last[node] > first:
                units[end_of_last[node] - 1] += units[line]
            else:
                item[kept], units[kept] = node, units[line]
                kept += 1
                end_of_last[node] = kept
        start, offsets[basket + 1] = stop, kept
    return kept


@kernel
def _tally(baskets: Baskets, lineage: Lists, tallies: Array) -> tuple[int, int, int]:
    gain = loss = richest = 0
    for basket in range(1, len(baskets.offsets)):  # from 1, as a fresh tally's last basket is 0
        lines = range(np.uint64(baskets.offsets[basket - 1]), np.uint64(baskets.offsets[basket]))
        basket_gain = 0
        for line in lines:
            basket_gain += max(baskets.units[line], 0)
            loss += max(-baskets.units[line], 0)
        gain, richest = gain + basket_gain, max(richest, basket_gain)
        for line in lines:
            item = np.uint32(baskets.item[line])
            for at in range(np.uint64(lineage.offsets[item]), np.uint64(lineage.offsets[item + 1])):
                tally = tallies[np.uint32(lineage.values[at])]
                is_new = tally.last_basket != basket
                tally.last_basket = basket
                tally.baskets += is_new
                tally.weight += is_new * basket_gain
                tally.utility += baskets.units[line]
                tally.lines += 1
    return gain, loss, richest


@kernel
def _post(baskets: Baskets, lineage: Lists, floor: int, postings: Postings) -> None:
    end = postings.offsets.copy()
    last_basket = np.zeros(len(end), np.int64)
    for basket in range(len(baskets.offsets) - 1):
        for line in range(
            np.uint64(baskets.offsets[basket]), np.uint64(baskets.offsets[basket + 1])
        ):
            item, units = np.uint32(baskets.item[line]), max(baskets.units[line], floor)
            for at in range(np.uint64(lineage.offsets[item]), np.uint64(lineage.offsets[item + 1])):
                node = np.uint32(lineage.values[at])
                end[node] += last_basket[node] != basket + 1
                last_basket[node] = basket + 1
                posting = np.uint64(end[node] - 1)
                postings.basket[posting] = basket
                postings.units[posting] += units
