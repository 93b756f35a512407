"""Numbers the distinct values of a column of integers. It is half of loading, if left to Arrow."""

import numpy as np

from .compiling import Array, inner_kernel, kernel

NO_KIND = -1
"""In place of the number of a basket's customer, store or week. It is then a kind of its own."""
GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@kernel
def number_integers(values: Array, codes: Array) -> Array:
    """Fill `codes` in order of appearance, and return the distinct values."""
    bits, count, done = 10, 0, 0
    distinct = np.empty(0, np.int64)
    while done < len(values):
        bits += 2
        grown, slots = np.empty(1 << bits - 1, np.int64), np.zeros(1 << bits, np.uint32)
        _fill(distinct[:count], np.empty(count, np.int32), grown, slots, bits, 0)
        distinct = grown
        taken, count = _fill(values[done:], codes[done:], distinct, slots, bits, count)
        done += taken
    return distinct[:count]


@inner_kernel
def _fill(
    values: Array, codes: Array, distinct: Array, slots: Array, bits: int, count: int
) -> tuple[int, int]:
    """Open addressing, until the table is half full: (the values taken, the distinct ones)."""
    shift, mask = np.uint64(64 - bits), np.uint64(len(slots) - 1)
    for place, value in enumerate(values):
        slot = np.uint64(value) * GOLDEN >> shift
        while slots[slot] and distinct[slots[slot] - np.uint32(1)] != value:
            slot = slot + np.uint64(1) & mask
        if not slots[slot]:
            if count == len(distinct):
                return place, count
            distinct[count], slots[slot], count = value, count + 1, count + 1
        codes[place] = slots[slot] - np.uint32(1)
    return len(values), count
