"""`keep="closed"` and `keep="maximal"`: dropping rows that have a more specific one.

A row's *reach* is its members and all above them. It is more specific than just those itemsets
that lie within its reach, and their reach is smaller.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from .baskets import Baskets, Postings, Share, Totals
from .compiling import Array, allocating_kernel, inner_kernel, kernel, prefetch
from .itemsets import Itemsets
from .lists import Lists, batches
from .progress import Progress
from .taxonomy import Taxonomy
from .threads import in_threads

ROWS_AT_ONCE = 10_000
ONE, LOW_HALF = np.uint64(1), np.uint64(2**32 - 1)


class RowIndex(NamedTuple):
    members: Lists
    rows_under: Postings
    """For each node, the rows with a member at or under it."""
    signature: Array
    """For each row, a hash bit of each node that it is listed under."""


class RowTable(NamedTuple):
    """A hash table of the rows. A row's hash is the sum of its members' `codes`."""

    codes: Array
    """The last is 0, for the parent -1."""
    slots: Array
    """The high half of a row's hash, and the row's number + 1."""


def are_most_specific(
    found: Itemsets, taxonomy: Taxonomy, closed: bool, threads: int, progress: Progress
) -> Array:
    """Whatever outdoes a row is itself kept or outdone, so dropped rows need not be rivals."""
    is_kept = np.ones(found.size, bool)
    if not closed:
        _drop_near_generalisations(found.members, taxonomy, is_kept, threads, progress)
    rows = np.flatnonzero(is_kept)
    members = found.members if len(rows) == found.size else found.members.take(rows)
    # Rivals are in the same `league`, and have a lower key.
    league = found.baskets[rows] * closed << 32
    keys = league + (2**31 - _reach_sizes(members, taxonomy.lineage))
    distinct = np.unique(keys) >> 32
    is_contested = np.isin(league >> 32, distinct[1:][distinct[1:] == distinct[:-1]])
    if not len(contested := np.flatnonzero(is_contested)):
        return is_kept
    order = contested[np.argsort(keys[contested], kind="stable")]
    keys, index = keys[order], _index_of(members.take(order), taxonomy)
    first, last = np.searchsorted(keys, league[order]), np.searchsorted(keys, keys)
    runs = batches(len(order), ROWS_AT_ONCE)
    kept = in_threads(lambda run: _unrivalled(index, run, first, last), runs, threads, progress)
    is_kept[rows[order]] = np.concatenate(list(kept))
    return is_kept


def _index_of(members: Lists, taxonomy: Taxonomy) -> RowIndex:
    """A row is more specific than an itemset exactly when, read as a basket, it contains it."""
    rows = Baskets(*members, np.zeros(len(members.values), np.int64))
    whole = Share(slice(0, rows.size), Totals.of(rows, taxonomy).baskets)
    rows_under = Postings.of(np.arange(taxonomy.size), rows, taxonomy, [whole])
    _sign(index := RowIndex(members, rows_under, np.zeros(members.size, np.int64)))
    return index


def _drop_near_generalisations(
    members: Lists, taxonomy: Taxonomy, is_kept: Array, threads: int, progress: Progress
) -> None:
    """Nearly all that `"maximal"` drops are another row less one member, or with its parent."""
    codes = np.random.default_rng(0).integers(2**64, size=taxonomy.size + 1, dtype=np.uint64)
    codes[-1] = 0
    table = RowTable(codes, np.zeros(2 << members.size.bit_length(), np.uint64))
    _enter(members, table)
    drop = partial(_drop, members, table, taxonomy.parent, taxonomy.lineage, is_kept)
    list(in_threads(drop, batches(members.size, 10 * ROWS_AT_ONCE), threads, progress))


@inner_kernel
def _hash(members: Lists, row: int, codes: Array) -> np.uint64:
    total = np.uint64(0)
    for at in range(members.offsets[row], members.offsets[row + 1]):
        total += codes[members.values[at]]
    return total


@kernel
def _enter(members: Lists, table: RowTable) -> None:
    mask = np.uint64(len(table.slots) - 1)
    for row in range(len(members.offsets) - 1):
        slot = digest = _hash(members, row, table.codes)
        while table.slots[slot & mask]:
            slot += ONE
        table.slots[slot & mask] = digest & ~LOW_HALF | np.uint64(row + 1)


@kernel
def _drop(
    members: Lists, table: RowTable, parent: Array, lineage: Lists, is_kept: Array, rows: Array
) -> None:
    """The hash only proposes a row. It is dropped if it does lie within the other's reach."""
    (codes, slots), (offsets, values) = table, members
    mask, reached_by = np.uint64(len(slots) - 1), np.full(len(parent), -1)
    for row in rows:
        whole, own = _hash(members, row, codes), range(offsets[row], offsets[row + 1])
        for at in own:
            prefetch(slots, whole - codes[values[at]] & mask)
            prefetch(slots, whole - codes[values[at]] + codes[parent[values[at]]] & mask)
        _mark_reach(members, row, lineage, reached_by)
        for at in own:
            for above in range(1 + (parent[values[at]] >= 0)):
                slot = digest = (
                    whole - codes[values[at]] + codes[parent[values[at]] if above else -1]
                )
                while slots[slot & mask] and (slots[slot & mask] ^ digest) > LOW_HALF:
                    slot += ONE
                other = np.int64(slots[slot & mask] & LOW_HALF) - 1
                if other >= 0 and other != row and is_kept[other]:
                    is_within = True
                    for place in range(offsets[other], offsets[other + 1]):
                        is_within &= reached_by[values[place]] == row
                    if is_within:
                        is_kept[other] = False


@inner_kernel
def _mark_reach(members: Lists, row: int, lineage: Lists, reached_by: Array) -> int:
    size = 0
    for at in range(np.uint64(members.offsets[row]), np.uint64(members.offsets[row + 1])):
        member = np.uint32(members.values[at])
        for up in range(np.uint64(lineage.offsets[member]), np.uint64(lineage.offsets[member + 1])):
            node = np.uint32(lineage.values[up])
            size, reached_by[node] = size + int(reached_by[node] != row), row
    return size


@kernel
def _reach_sizes(members: Lists, lineage: Lists) -> Array:
    sizes, reached_by = (
        np.empty(len(members.offsets) - 1, np.int64),
        np.full(len(lineage.offsets), -1),
    )
    for row in range(len(sizes)):
        sizes[row] = _mark_reach(members, row, lineage, reached_by)
    return sizes


@inner_kernel
def _bit(node: int) -> int:
    return 1 << int((np.int64(node) * 2654435761 >> 16) % 63)


@kernel
def _sign(index: RowIndex) -> None:
    offsets, rows, _ = index.rows_under
    for node in range(len(offsets) - 1):
        for row in rows[offsets[node] : offsets[node + 1]]:
            index.signature[row] |= _bit(node)


@kernel
def _unrivalled(index: RowIndex, rows: Array, first: Array, last: Array) -> Array:
    """Whether no row from `first` to `last` is in the lists of all of each one's members."""
    offsets, listed, _ = index.rows_under
    is_kept = np.ones(len(rows), np.bool_)
    for place, row in enumerate(rows):
        members = index.members.values[index.members.offsets[row] : index.members.offsets[row + 1]]
        needed, rarest = 0, members[0]
        for node in members:
            needed |= _bit(node)
            if offsets[node + 1] - offsets[node] < offsets[rarest + 1] - offsets[rarest]:
                rarest = node
        rivals = listed[offsets[rarest] : offsets[rarest + 1]]
        for rival in rivals[np.searchsorted(rivals, first[row]) :]:
            if rival >= last[row]:
                break
            may_contain = index.signature[rival] & needed == needed
            if may_contain and _is_listed(index.rows_under, members, rival):
                is_kept[place] = False
                break
    return is_kept


@allocating_kernel
def _is_listed(rows_under: Postings, nodes: Array, row: int) -> bool:
    for node in nodes:
        rows = rows_under.basket[rows_under.offsets[node] : rows_under.offsets[node + 1]]
        place = np.searchsorted(rows, np.int64(row))
        if place == len(rows) or rows[place] != row:
            return False
    return True
