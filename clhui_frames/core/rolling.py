"""Rolls a basket's lines up to the nodes that they lie under."""

from typing import NamedTuple

import numpy as np

from .baskets import Baskets, lineage_among
from .compiling import Array, inner_kernel, lowest_bit
from .taxonomy import Taxonomy

ONE = np.uint64(1)


class Roller(NamedTuple):
    """One thread's means to roll baskets up to some nodes, which it knows by their places."""

    offsets: Array
    lineages: Array
    list_of: Array
    """With the two before it, what `lineage_among` gives."""
    gain_weight: int
    loss_weight: int
    """What a unit of gain, and one of loss, adds to a node."""
    units: Array
    """For each place, its sum in the basket. Whoever reads one sets it back to zero."""
    places: Array
    words: Array
    """A bit for each place, and in `pages` one for each word. They sort the places for free."""
    pages: Array

    @staticmethod
    def of(
        nodes: Array, taxonomy: Taxonomy, gain_weight: int = 1, loss_weight: int = -1
    ) -> "Roller":
        lineages, list_of = lineage_among(nodes, taxonomy)
        units, places = np.zeros(len(nodes), np.int64), np.empty(len(nodes), np.uint32)
        bits = (np.zeros(len(nodes) // size + 1, np.uint64) for size in (64, 64 * 64))
        return Roller(*lineages, list_of, gain_weight, loss_weight, units, places, *bits)


@inner_kernel
def roll(baskets: Baskets, basket: int, roller: Roller) -> int:
    """Fill `units`, list the basket's nodes in `places` in rising order, and count them."""
    offsets, lineages, list_of, gain_weight, loss_weight, units, places, words, pages = roller
    for line in range(np.uint64(baskets.offsets[basket]), np.uint64(baskets.offsets[basket + 1])):
        own, worth = np.uint32(list_of[np.uint32(baskets.item[line])]), baskets.units[line]
        worth *= gain_weight if worth >= 0 else -loss_weight
        for at in range(np.uint64(offsets[own]), np.uint64(offsets[own + 1])):
            place = np.uint64(np.uint32(lineages[at]))
            units[place] += worth
            words[place >> np.uint64(6)] |= ONE << (place & np.uint64(63))
            pages[place >> np.uint64(12)] |= ONE << (place >> np.uint64(6) & np.uint64(63))

    count = np.uint64(0)
    for page in range(len(pages)):
        used, pages[page] = pages[page], 0
        while used:
            word = np.uint64(page * 64 + lowest_bit(used))
            used &= used - ONE
            bits, words[word] = words[word], 0
            while bits:
                places[count] = np.int64(word) * 64 + lowest_bit(bits)
                count += ONE
                bits &= bits - ONE
    return int(np.int64(count))
