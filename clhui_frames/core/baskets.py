"""The sales as arrays: by basket, and turned around by node."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .compiling import Array, inner_kernel, kernel, prefetch, read_only, record
from .lists import Lists, offsets_of, renumbering
from .taxonomy import Taxonomy
from .threads import side_by_side


class Baskets(NamedTuple):
    """Basket `b` has the lines from `offsets[b]` to `offsets[b + 1]`, one for each of its items."""

    offsets: Array
    item: Array
    units: Array

    @staticmethod
    def of_runs(bounds: Array, basket: Array, item: Array, units: Array, nodes: int) -> "Baskets":
        """Gather runs of lines into their baskets, and add up the lines of one item.

        It takes `item` and `units` over, unless they are read-only.
        """
        if len(basket) == basket.max(initial=-1) + 1:  # each is one run, and so in its place
            baskets = Baskets(bounds.copy(), item.astype(np.int32, copy=False), units)
        else:
            lengths = np.bincount(basket, np.diff(bounds)).astype(np.int64)
            baskets = Baskets(
                offsets_of(lengths), np.empty(len(item), np.int32), np.empty_like(units)
            )
            _gather_runs(bounds, read_only(basket), read_only(item), read_only(units), baskets)
        baskets = Baskets(*(array if array.flags.writeable else array.copy() for array in baskets))
        lines = _merge_repeats(baskets, nodes)
        return Baskets(baskets.offsets, baskets.item[:lines], baskets.units[:lines])

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @staticmethod
    def concat(parts: Sequence["Baskets"]) -> "Baskets":
        offsets, item = Lists.concat([Lists(part.offsets, part.item) for part in parts])
        return Baskets(offsets, item, np.concatenate([part.units for part in parts]))

    def part(self, run: slice) -> "Baskets":
        """With no copy made, so its offsets need not start at zero."""
        return self._replace(offsets=self.offsets[run.start : run.stop + 1])

    def trimmed(self) -> "Baskets":
        """Without the lines that a `part` has not."""
        lines = slice(self.offsets[0], self.offsets[-1])
        return Baskets(self.offsets - lines.start, self.item[lines], self.units[lines])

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
        tallies["next"] = taxonomy.sole_parent
        # Their products may pass 64 bits, and only a compiled kernel gives Python's integers.
        gain, loss, richest = map(int, _tally(baskets, taxonomy.lineage, tallies))
        utility, lines = _roll_up(tallies, taxonomy.lineage)
        return Totals(
            tallies["baskets"].astype(np.int64),
            tallies["weight"].copy(),
            utility,
            lines,
            by_size=np.bincount(np.diff(baskets.offsets)),
            gain=gain,
            loss=loss,
            richest_basket=richest,
        )

    @property
    def net(self) -> int:
        return self.gain - self.loss

    @property
    def basket_count(self) -> int:
        return int(self.by_size.sum())

    @property
    def line_count(self) -> int:
        return int(self.by_size @ np.arange(len(self.by_size)))

    @property
    def has_shares(self) -> bool:
        """False for sales whose total is not positive. With no sales, any share finds nothing."""
        return self.net > 0 or not self.basket_count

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


class Share(NamedTuple):
    """A run of the baskets, for one thread."""

    run: slice
    held: Array
    """For each node, how many of them contain it."""


def starts_of(sizes: Sequence[Array]) -> Array:
    """Where each share starts in each of some lists, given how much it has of each."""
    starts: Array = offsets_of(np.column_stack(sizes).ravel())[:-1].reshape(-1, len(sizes)).T.copy()
    return starts


class Postings(NamedTuple):
    """For each of some nodes, the baskets that contain it, in order, and its units in each."""

    offsets: Array
    basket: Array
    units: Array

    @staticmethod
    def of(
        nodes: Array,
        baskets: Baskets,
        taxonomy: Taxonomy,
        shares: Sequence[Share],
        weights: tuple[int, int] = (1, -1),
        order: Array | None = None,
    ) -> "Postings":
        """`weights` is what a unit of gain and one of loss count for. With `order`, a basket is
        known by its place in that."""
        sizes = [share.held[nodes] for share in shares]
        offsets, lineages = offsets_of(np.sum(sizes, axis=0)), lineage_among(nodes, taxonomy)
        postings = Postings(offsets, np.empty(offsets[-1], np.uint32), np.zeros(offsets[-1], "i8"))
        places = np.arange(baskets.size) if order is None else order

        def post(share: Share, ends: Array) -> None:
            _post(baskets, places[share.run], share.run.start, *lineages, weights, ends, postings)

        side_by_side(post, shares, list(starts_of(sizes)))
        return postings


def by_likeness(baskets: Baskets, taxonomy: Taxonomy, totals: Totals, runs: list[slice]) -> Array:
    """An order of each run of the baskets by which of the 63 commonest nodes they hold.

    An itemset's baskets then lie close together, and a search reads them up to twice as fast. The
    fullest baskets come first, since a step that is going to fail shows it soonest on them.
    """
    common = np.argpartition(-totals.baskets, min(63, taxonomy.size - 1))[:63]
    bits = np.zeros(taxonomy.size, np.int64)
    bits[common[np.argsort(totals.baskets[common])]] = 1 << np.arange(len(common))
    item_bits = taxonomy.lineage.reduce(np.bitwise_or, bits[taxonomy.lineage.values])

    def order_of(run: slice) -> Array:
        order: Array = run.start + np.argsort(~_combine_bits(baskets.part(run), item_bits))
        return order

    return np.concatenate(side_by_side(order_of, runs))


def lineage_among(nodes: Array, taxonomy: Taxonomy) -> tuple[Lists, Array]:
    """For every node, the places in `nodes` of those at or above it: (lists, each node's list).

    Most items share their parent's list, so the few lists that are read stay in the cache.
    """
    place = renumbering(nodes, taxonomy.size)
    offsets, places, list_of = _lineages_among(place, taxonomy.sole_parent, taxonomy.lineage)
    return Lists(offsets, places), list_of


@kernel
def _lineages_among(place: Array, sole_parent: Array, lineage: Lists) -> tuple[Array, Array, Array]:
    list_of, own_list = (
        np.empty(len(sole_parent), np.int32),
        np.full(len(sole_parent), -1, np.int32),
    )
    offsets, places = np.zeros(len(sole_parent) + 1, np.int64), np.empty_like(lineage.values)
    lists = 0
    for node in range(len(sole_parent)):
        owner = node if place[node] >= 0 else sole_parent[node]
        if own_list[owner] < 0:
            end = offsets[lists]
            for at in range(lineage.offsets[owner], lineage.offsets[owner + 1]):
                places[end] = place[lineage.values[at]]
                end += places[end] >= 0
            own_list[owner], offsets[lists + 1], lists = lists, end, lists + 1
        list_of[node] = own_list[owner]
    return offsets[: lists + 1], places[: offsets[lists]], list_of


# `next` is where the node's lineage goes on: see `Taxonomy.sole_parent`.
TALLY = record(
    weight="i8", own_utility="i8", own_lines="u4", baskets="u4", last_basket="u4", next="u4"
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
            own = tallies[np.uint32(baskets.item[line])]
            own.own_utility += baskets.units[line]
            own.own_lines += 1
            _meet(own, basket, basket_gain)
            offsets = lineage.offsets
            for at in range(np.uint64(offsets[own.next]), np.uint64(offsets[own.next + 1])):
                _meet(tallies[np.uint32(lineage.values[at])], basket, basket_gain)
    return gain, loss, richest


@inner_kernel
def _meet(tally: np.record, basket: int, gain: int) -> None:
    """Count a basket for a node, once."""
    is_new = tally.last_basket != basket
    tally.last_basket = basket
    tally.baskets += is_new
    tally.weight += is_new * gain


@kernel
def _roll_up(tallies: Array, lineage: Lists) -> tuple[Array, Array]:
    utility, lines = np.zeros(len(tallies), np.int64), np.zeros(len(tallies), np.int64)
    for item in range(len(tallies)):
        for node in lineage.values[lineage.offsets[item] : lineage.offsets[item + 1]]:
            utility[node] += tallies[item].own_utility
            lines[node] += tallies[item].own_lines
    return utility, lines


@kernel
def _combine_bits(baskets: Baskets, item_bits: Array) -> Array:
    bits = np.zeros(len(baskets.offsets) - 1, np.int64)
    for basket in range(len(bits)):
        for item in baskets.item[baskets.offsets[basket] : baskets.offsets[basket + 1]]:
            bits[basket] |= item_bits[np.uint32(item)]
    return bits


@kernel
def _post(
    baskets: Baskets,
    order: Array,
    first_number: int,
    lineage: Lists,
    list_of: Array,
    weights: tuple[int, int],
    end: Array,
    postings: Postings,
) -> None:
    last_basket = np.zeros(len(end), np.int64)
    for basket, source in enumerate(order):
        look_ahead(baskets, order, basket)
        first, last = np.uint64(baskets.offsets[source]), np.uint64(baskets.offsets[source + 1])
        for line in range(first, last):
            own = np.uint32(list_of[np.uint32(baskets.item[line])])
            units = baskets.units[line] * (weights[0] if baskets.units[line] >= 0 else -weights[1])
            for at in range(np.uint64(lineage.offsets[own]), np.uint64(lineage.offsets[own + 1])):
                node = np.uint32(lineage.values[at])
                end[node] += last_basket[node] != basket + 1
                last_basket[node] = basket + 1
                posting = np.uint64(end[node] - 1)
                postings.basket[posting] = first_number + basket
                postings.units[posting] += units


@inner_kernel
def look_ahead(baskets: Baskets, order: Array, place: int) -> None:
    """Start fetching the baskets that come soon in this order."""
    prefetch(baskets.offsets, order[min(place + 16, len(order) - 1)])
    soon = baskets.offsets[order[min(place + 8, len(order) - 1)]]
    prefetch(baskets.item, soon)
    prefetch(baskets.units, soon)
    prefetch(baskets.units, soon + 8)
