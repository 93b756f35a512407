"""What rows are worth together, each line counted once; and which few are worth most so."""

from dataclasses import replace

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.covering import Added, added_by_each
from ..core.indexed import IndexedBaskets
from ..core.lists import Lists
from ..core.progress import Progress
from ..engine.sales import LocalSales
from .frames import itemset_frame
from .given import SOURCE_ROW
from .scope import Scope

FIRST_RECOUNT = 200
UNKNOWN = np.iinfo(np.int64).min


def cover(scope: Scope, itemsets: Lists, pick: int | None) -> pl.DataFrame:
    """The rows of `cover_itemsets`."""
    rows = np.arange(itemsets.size) if pick is None else _picked(scope, itemsets, pick)
    itemsets, amounts = itemsets.take(rows), scope.scale.to_amounts
    added = Added(*np.zeros((2, 0), np.int64))
    if itemsets.size:
        added = scope.sales.fold(_added, Added.plus, scope.progress, itemsets, scope.threads)
    columns = {
        "added_utility": amounts(added.units),
        "total_utility": amounts(added.units.cumsum()),
        "total_baskets": added.baskets.cumsum(),
        SOURCE_ROW: rows,
    }
    return itemset_frame(scope.counted(itemsets), scope).hstack(pl.DataFrame(columns))


def _picked(scope: Scope, itemsets: Lists, most: int) -> Array:
    """A picked row's lines become worth nothing, so what another would add is just its utility.

    That can rise, where the lines were losses. But a member's *gains* in the row's baskets only
    fall, so their last count is a bound, and most rows need no other.
    """
    scope.progress.begin("Picking")
    gains, picked = np.full(len(itemsets.values), np.iinfo(np.int64).max), list[int]()
    nodes = np.unique(itemsets.values)
    while len(picked) < min(most, itemsets.size):
        has_losses = scope.sales.totals.loss > 0
        gaining = replace(scope, sales=scope.sales.changed(_gains_only)) if has_losses else scope
        gaining.sales.keep_index(nodes)
        gains = np.minimum(gains, gaining.sales.totals.utility[itemsets.values])
        adds, batch = np.full(itemsets.size, UNKNOWN), FIRST_RECOUNT
        while len(rows := _contenders(itemsets.reduce(np.add, gains), adds, batch)):
            counts = gaining.count(own := itemsets.take(rows))
            gains[itemsets.positions(rows).values] = counts.member_utility
            adds[rows], batch = (scope.count(own) if has_losses else counts).utility, 4 * batch
        if adds.max() <= 0:
            break
        picked.append(int(adds.argmax()))
        members = itemsets.take(np.array(picked[-1:])).values
        scope = replace(scope, sales=scope.sales.changed(_without_worth, members))
    return np.array(picked, np.int64)


def _contenders(bounds: Array, adds: Array, most: int) -> Array:
    """The likeliest of the uncounted rows that may add as much as the best counted one."""
    rows = np.flatnonzero((adds == UNKNOWN) & (bounds >= max(adds.max(), 1)))
    return rows[np.argsort(-bounds[rows])[:most]]


def _added(part: LocalSales, progress: Progress, itemsets: Lists, threads: int) -> Added:
    return added_by_each(itemsets, part.indexed, threads, progress)


def _gains_only(part: LocalSales) -> LocalSales:
    return _worth(part, np.maximum(part.indexed.baskets.units, 0))


def _without_worth(part: LocalSales, members: Array) -> LocalSales:
    units = part.indexed.baskets.units.copy()
    units[part.indexed.lines_of(members)[1].values] = 0
    return _worth(part, units)


def _worth(part: LocalSales, units: Array) -> LocalSales:
    baskets = part.indexed.baskets._replace(units=units)
    return LocalSales(IndexedBaskets(baskets, part.taxonomy), part.properties)
