"""Many short lists in two arrays."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from .compiling import Array


class Lists(NamedTuple):
    """List `i` is `values[offsets[i]:offsets[i + 1]]`."""

    offsets: Array
    values: Array

    @staticmethod
    def of_lengths(lengths: Array, values: Array) -> "Lists":
        return Lists(offsets_of(lengths), values)

    @staticmethod
    def of_rows(matrix: Array) -> "Lists":
        rows, width = matrix.shape
        return Lists(np.arange(rows + 1) * width, matrix.flatten())

    @staticmethod
    def grouping(codes: Array, size: int = 0) -> "Lists":
        """For each code, the places that have it. There are at least `size` lists."""
        lengths = np.bincount(codes, minlength=size)
        return Lists.of_lengths(lengths, np.argsort(codes, kind="stable"))

    @staticmethod
    def concat(parts: Sequence["Lists"]) -> "Lists":
        return Lists.of_lengths(
            np.concatenate([part.lengths for part in parts]),
            np.concatenate([part.values for part in parts]),
        )

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    @property
    def owners(self) -> Array:
        """For each value, the list that it is in."""
        return np.repeat(np.arange(self.size), self.lengths)

    def positions(self, chosen: Array) -> "Lists":
        """Where in `values` the lists with these numbers lie."""
        starts = self.offsets[chosen]
        lengths = self.offsets[chosen + 1] - starts
        offsets = offsets_of(lengths)
        return Lists(offsets, np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1]))

    def take(self, chosen: Array) -> "Lists":
        """The lists with these numbers."""
        offsets, positions = self.positions(chosen)
        return Lists(offsets, self.values[positions])

    def where(self, kept: Array) -> "Lists":
        """The same lists with only the values that a mask keeps."""
        return Lists(offsets_of(kept)[self.offsets], self.values[kept])

    def distinct(self) -> "Lists":
        """Each list once, in the order of first appearance."""
        is_first = self.to_series(self.values).is_first_distinct()
        return self.take(np.flatnonzero(is_first.to_numpy()))

    def holding(self, values: Array) -> "Lists":
        """Lists of the same lengths with other values."""
        return Lists(self.offsets, values)

    def reduce(self, operation: np.ufunc, values: Array) -> Array:
        """Fold one value for each position into one for each list. No list may be empty."""
        return operation.reduceat(values, self.offsets[:-1])

    def as_lists(self) -> list[list[int]]:
        values = self.values.tolist()
        return [values[start:stop] for start, stop in pairwise(self.offsets.tolist())]

    def to_series(self, values: pl.Series | Array) -> pl.Series:
        """A list column with one of these values for each position."""
        flat = pl.Series(values).to_arrow(compat_level=pl.CompatLevel.newest())
        offsets = pl.Series(self.offsets).to_arrow()
        return pl.Series(pa.LargeListArray.from_arrays(offsets, flat))


def offsets_of(lengths: Array) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def batches(size: int, most: int) -> list[Array]:
    """The numbers below `size` in runs of at most `most`. There is always at least one run."""
    return np.array_split(np.arange(size), size // most + 1)


def in_runs(sizes: Array, most: int, start: int = 0) -> Iterator[range]:
    """One or more runs of the places from `start`, whose sizes add up to about `most`."""
    steps = np.flatnonzero(np.diff(np.cumsum(sizes[start:]) // most))
    bounds = [start, *start + steps + 1, len(sizes)]
    return map(range, bounds, bounds[1:])


def renumbering(chosen: Array, size: int) -> Array:
    """For each number below `size`, its place in `chosen`, or -1. It maps -1 to -1 as well."""
    place = np.full(size + 1, -1, np.int32)
    place[chosen] = np.arange(len(chosen))
    return place
