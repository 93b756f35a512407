"""How often two nodes meet on different trips of one kind. docs/measures.md has the formula.

A *stratum* is the baskets of one kind, such as a week or a customer, in one band of sizes.
"""

from typing import NamedTuple

import numpy as np

from .baskets import Baskets, Postings, Totals
from .compiling import Array, kernel, read_only
from .indexed import IndexedBaskets
from .lists import Lists, in_runs
from .numbering import number_integers
from .progress import Progress
from .threads import in_threads

BANDS = 32
POSTINGS_AT_ONCE = 1_000_000


def band_of(sizes: Array) -> Array:
    """0 for one item, 1 for two, 2 for three or four, 3 for five to eight, and so on."""
    return np.asarray(np.frexp(sizes - 1)[1], np.uint8)


class Strata(NamedTuple):
    """Those of all contexts, in one numbering."""

    of_basket: Array
    """A row for each basket, with a column for each context."""
    band: Array
    """For each basket."""
    sizes: Array
    """For each stratum, its baskets."""

    @staticmethod
    def of(kinds: Array, baskets: Baskets, common: int = 0, bands: int = BANDS) -> "Strata":
        """`kinds` has the shape of `of_basket`, and no number in two columns but NO_KIND.

        The kinds below `common` have the first `common * bands` strata, whatever the baskets.
        """
        band, first = band_of(np.diff(baskets.offsets)), np.arange(common * bands)
        keys = np.append(first, kinds.astype(np.int64) * bands + band[:, None])
        numbers = np.empty(len(keys), np.int32)
        distinct = number_integers(read_only(keys), numbers)
        sizes = np.bincount(numbers[len(first) :], minlength=len(distinct))
        of_basket = numbers[len(first) :].reshape(kinds.shape)
        return Strata(of_basket, band, np.where(distinct < 0, 1, sizes))


class Holding(NamedTuple):
    """For each node some strata, and how many of their baskets hold it."""

    strata: Lists
    baskets: Array


class Apart(NamedTuple):
    """Sums over baskets, for each context and band. Those of the parts of the data add up."""

    met: Array
    """For each pair: over the second's baskets, the share of the others in their stratum that
    hold the first. It is in whole units, so that it does not depend on the baskets' order."""
    alone: Array
    """The baskets that have no other in their stratum."""

    def plus(self, other: "Apart") -> "Apart":
        return Apart(*map(np.add, self, other))


class Grain(NamedTuple):
    """What all parts of the data must agree on."""

    bands: int
    unit: int
    """What a share of 1 counts for."""

    @staticmethod
    def of(totals: Totals) -> "Grain":
        longest = np.flatnonzero(totals.by_size).max()
        return Grain(int(band_of(longest)) + 1, 2**62 // totals.basket_count)


def meetings_apart(
    pairs: Array,
    indexed: IndexedBaskets,
    strata: Strata,
    grain: Grain,
    threads: int,
    progress: Progress,
    shared: Holding | None = None,
) -> Apart:
    """`pairs` is sorted by its first column. `shared` has the first nodes' counts in all the data,
    for the strata that reach into other parts of it."""
    index, contexts = indexed.index(np.unique(pairs)), strata.of_basket.shape[1]
    if shared is None:
        nothing = np.zeros(0, np.int64)
        shared = Holding(Lists(np.zeros(indexed.taxonomy.size + 1, np.int64), nothing), nothing)
    met = np.zeros((len(pairs), contexts, grain.bands), np.int64)
    weights = np.where(strata.sizes > 1, grain.unit / np.maximum(strata.sizes - 1, 1), 0)

    def meet(run: range) -> None:
        rows = slice(run.start, run.stop)
        _meet(pairs[rows], index.place, index.postings, strata, weights, shared, met[rows])

    runs = list(in_runs(indexed.totals.baskets[pairs[:, 1]], POSTINGS_AT_ONCE))
    list(in_threads(meet, runs, threads, progress))
    is_alone = (strata.sizes == 1)[strata.of_basket]
    alone = [np.bincount(strata.band[column], minlength=grain.bands) for column in is_alone.T]
    return Apart(met, np.array(alone))


@kernel
def _meet(
    pairs: Array,
    place: Array,
    postings: Postings,
    strata: Strata,
    weights: Array,
    shared: Holding,
    met: Array,
) -> None:
    """Only one node's counts by stratum are at hand at a time."""
    (offsets, listed, _), (of_basket, band, _) = postings, strata
    counts, holds = np.zeros(len(weights), np.int32), np.zeros(len(band), np.int8)
    row = 0
    while row < len(pairs):
        first = pairs[row, 0]
        own = listed[offsets[place[first]] : offsets[place[first] + 1]]
        given = range(shared.strata.offsets[first], shared.strata.offsets[first + 1])
        for basket in own:
            holds[basket] = 1
            for context in range(of_basket.shape[1]):
                counts[np.uint32(of_basket[basket, context])] += 1
        for at in given:
            counts[shared.strata.values[at]] = shared.baskets[at]

        while row < len(pairs) and pairs[row, 0] == first:
            second = place[pairs[row, 1]]
            for basket in listed[offsets[second] : offsets[second + 1]]:
                for context in range(of_basket.shape[1]):
                    stratum = np.uint32(of_basket[basket, context])
                    others = counts[stratum] - holds[basket]
                    met[row, context, band[basket]] += np.int64(others * weights[stratum])
            row += 1

        for basket in own:
            holds[basket] = 0
            for context in range(of_basket.shape[1]):
                counts[np.uint32(of_basket[basket, context])] = 0
        for at in given:
            counts[shared.strata.values[at]] = 0
