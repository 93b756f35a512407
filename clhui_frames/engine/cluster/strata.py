"""Meetings on different trips, where the baskets of one week or store lie in many partitions.

A context with many kinds, as the customer is, is dealt out so that each kind lies in one part. The
kinds of the others are *common*: all parts number them alike, and add up their counts first.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from ...core.compiling import Array
from ...core.lists import Lists
from ...core.progress import Progress
from ...core.strata import Apart, Grain, Holding, Strata, meetings_apart
from ..properties import number_kinds
from ..sales import LocalSales

MANY_KINDS = 500
"""With more, dealing them out leaves parts of much the same size."""

Kinds = dict[int, pl.Series]
"""The values of the common contexts, which are known by their places."""


class CommonCounts(NamedTuple):
    """For each common stratum. Those of the parts add up."""

    sizes: Array
    holding: csr_array
    """A row for each node."""

    def plus(self, other: "CommonCounts") -> "CommonCounts":
        return CommonCounts(self.sizes + other.sizes, self.holding + other.holding)


def count_kinds(part: LocalSales, _: Progress) -> Array:
    return np.array([column.n_unique() for column in part.properties.contexts.columns])


def list_kinds(part: LocalSales, _: Progress, dealt: int | None) -> Kinds:
    columns = enumerate(part.properties.contexts.columns)
    return {place: column.drop_nulls().unique() for place, column in columns if place != dealt}


def unite_kinds(first: Kinds, second: Kinds) -> Kinds:
    return {place: pl.concat([first[place], second[place]]).unique() for place in first}


def count_common(
    part: LocalSales, _: Progress, kinds: Kinds, grain: Grain, nodes: Array
) -> CommonCounts:
    strata, common = _strata(part, kinds, grain)
    baskets = part.indexed.index(nodes).baskets_of(nodes)
    lengths = np.bincount(nodes, baskets.lengths, part.taxonomy.size).astype(np.int64)
    by_basket = _flags(Lists.of_lengths(lengths, baskets.values), len(strata.band))
    by_stratum = _flags(Lists.of_rows(strata.of_basket), len(strata.sizes))[:, :common]
    return CommonCounts(strata.sizes[:common], by_basket @ by_stratum)


def count_apart(
    part: LocalSales,
    progress: Progress,
    kinds: Kinds,
    grain: Grain,
    whole: CommonCounts,
    pairs: Array,
) -> Apart:
    strata, common = _strata(part, kinds, grain)
    strata.sizes[:common] = whole.sizes
    offsets, columns, counts = (
        array.astype(np.int64)
        for array in (whole.holding.indptr, whole.holding.indices, whole.holding.data)
    )
    shared = Holding(Lists(offsets, columns), counts)
    return meetings_apart(pairs, part.indexed, strata, grain, 1, progress, shared)


def _strata(part: LocalSales, kinds: Kinds, grain: Grain) -> tuple[Strata, int]:
    """The part's, and how many of them are common."""
    columns, common = part.properties.contexts.columns, 0
    numbers = number_kinds(columns)
    numbers[numbers >= 0] += sum(map(len, kinds.values()))
    for place, values in kinds.items():
        is_known = numbers[:, place] >= 0
        listed_first = number_kinds([pl.concat([values, columns[place]])])[len(values) :, 0]
        numbers[is_known, place] = common + listed_first[is_known]
        common += len(values)
    return Strata.of(numbers, part.indexed.baskets, common, grain.bands), common * grain.bands


def _flags(rows: Lists, width: int) -> csr_array:
    ones = np.ones(len(rows.values), np.int32)
    return csr_array((ones, rows.values, rows.offsets), shape=(rows.size, width))
