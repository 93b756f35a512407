"""FEACP: Tung et al., "Efficient mining of cross-level high-utility itemsets in taxonomy
quantitative databases" (2022). Numbers of definitions and lines are the paper's.

A transaction holds an entry for each of its nodes, categories too, so that dropping an item never
takes value from a category. docs/algorithms.md says where this differs from the paper.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..core.baskets import Postings
from ..core.compiling import Array, allocating_kernel, kernel, record
from ..core.lists import Lists
from .forest import Forest, Limits, Outcome, Search

ENTRY = record(utility="i8", node="i8")

# A transaction projected on an itemset: u(P, T), and the entries that may extend P (Definition 12).
ROW = record(utility="i8", start="i8", stop="i8")

# The utility bins of Definition 17. `below` is scratch: a node's children in the current row.
BIN = record(lu="i8", su="i8", rows="i8", cursor="i8", below="i8")

# A primary item, and where its utility-list lies among the rows.
BRANCH = record(node="i8", start="i8", stop="i8")
NO_NODE = -1


class Database(NamedTuple):
    parent: Array
    prunes_subtrees: bool
    """False for FEACP(lu), where every secondary item is primary."""
    partners: Lists
    """Our addition. If there are any lists, each node's has all that may be in a row with it."""


NO_PARTNERS = Lists(np.zeros(1, np.int64), np.zeros(0, np.int32))


class Projection(NamedTuple):
    """An itemset P, its database with only secondary items, and its primary items."""

    members: Array
    entries: Array
    rows: Array
    branches: Array


def prepare_search(forest: Forest, partners: Lists | None, *, prunes_subtrees: bool) -> Search:
    """Algorithm 1. The forest holds the secondary items of the empty set (lines 2 and 3)."""
    order = np.lexsort((-forest.weight, forest.level))
    postings = forest.postings()
    sizes = np.bincount(postings.basket, minlength=forest.basket_count)
    rows = np.zeros(forest.basket_count, ROW)
    rows["start"] = rows["stop"] = np.cumsum(sizes) - sizes
    entries = np.empty(sizes.sum(), ENTRY)
    _sort_transactions(postings, order, rows, entries)

    database = Database(forest.parent, prunes_subtrees, partners or NO_PARTNERS)
    everything = np.array([(NO_NODE, 0, len(rows))], BRANCH)
    root = Projection(np.empty(0, np.int32), entries, rows, everything)
    # The spare bin at the end is the parent, -1, of the roots.
    return Search(root, lambda: partial(_search, database, np.zeros(forest.size + 1, BIN)))


@kernel
def _sort_transactions(postings: Postings, order: Array, rows: Array, entries: Array) -> None:
    """Lines 4 and 5: each transaction's nodes by level, then by falling GTWU."""
    for node in order:
        for posting in range(postings.offsets[node], postings.offsets[node + 1]):
            row = rows[postings.basket[posting]]
            entries[row.stop].node, entries[row.stop].utility = node, postings.units[posting]
            row.stop += 1


@kernel
def _search(database: Database, bins: Array, task: Projection, limits: Limits) -> Outcome:
    """Algorithm 2, with a stack in place of recursion."""
    found_members, found = [np.int32(0)][:0], [0][:0]
    visited = work = 0
    marks = np.zeros(len(bins), np.bool_)
    stack = [task]
    while stack and work <= limits.max_work[0] and len(found) < 3 * limits.max_found:
        prefix = stack.pop()
        branch = prefix.branches[-1]
        if len(prefix.branches) > 1:
            stack.append(
                Projection(prefix.members, prefix.entries, prefix.rows, prefix.branches[:-1])
            )

        members, rows = prefix.members, prefix.rows[branch.start : branch.stop]
        utility = size = 0
        for row in rows:
            utility += row.utility
            size += row.stop - row.start
        work += 16 + len(rows) + size
        if branch.node != NO_NODE:
            visited += 1
            members = np.empty(len(members) + 1, np.int32)
            for place, member in enumerate(prefix.members):
                members[place] = member
            members[-1] = branch.node
            if utility >= limits.minutil:  # line 4
                found_members.extend(members)
                found.extend((len(members), utility, len(rows)))
        if len(members) == limits.max_len:
            continue

        if len(database.partners.offsets) > 1 and branch.node != NO_NODE:
            rows, entries = _project_on(
                database.partners, branch.node, rows, prefix.entries, size, marks
            )
        else:
            rows, entries = _project(database, branch.node, rows, prefix.entries, size, marks)
        items = _fill_bins(database, rows, entries, bins)
        lists, branches = _keep_promising(database, rows, entries, items, bins, limits)
        if len(branches):
            stack.append(Projection(members, entries, lists, branches))
    return np.array(found_members), np.array(found), stack, visited, work


@allocating_kernel
def _project(
    database: Database, node: int, rows: Array, entries: Array, size: int, is_under: Array
) -> tuple[Array, Array]:
    """Lines 2 and 3: the database without the new member's descendants, or empty transactions."""
    projected, kept = np.empty(len(rows), ROW), np.empty(size, ENTRY)
    count = free = 0
    is_under[node] = node != NO_NODE
    for row in rows:
        start = free
        for entry in entries[row.start : row.stop]:
            # Parents come before their children, so a parent's mark is already right.
            is_under[entry.node] = is_under[database.parent[entry.node]]
            kept[free] = entry
            free += not is_under[entry.node]
        projected[count].utility, projected[count].start = row.utility, start
        projected[count].stop = free
        count += free > start
    for row in rows:
        for entry in entries[row.start : row.stop]:
            is_under[entry.node] = False
    is_under[node] = False
    return projected[:count], kept[:free]


@allocating_kernel
def _project_on(
    partners: Lists, node: int, rows: Array, entries: Array, size: int, is_partner: Array
) -> tuple[Array, Array]:
    """Like `_project`, keeping only the new member's partners, of which none is under it."""
    own = partners.values[partners.offsets[node] : partners.offsets[node + 1]]
    for partner in own:
        is_partner[partner] = True
    projected, kept = np.empty(len(rows), ROW), np.empty(size, ENTRY)
    count = free = 0
    for row in rows[: len(rows) if len(own) else 0]:
        start = free
        for at in range(row.start, row.stop):
            kept[free] = entries[at]
            free += is_partner[entries[at].node]
        projected[count].utility, projected[count].start = row.utility, start
        projected[count].stop = free
        count += free > start
    for partner in own:
        is_partner[partner] = False
    return projected[:count], kept[:free]


@allocating_kernel
def _fill_bins(database: Database, rows: Array, entries: Array, bins: Array) -> list[int]:
    """Line 6: local utility (Definition 13) and sub-tree utility (Definition 14)."""
    items = [0][:0]
    for row in rows:
        # Going backwards, a category takes the place of its children, so each line counts once.
        remaining = 0
        for at in range(row.stop - 1, row.start - 1, -1):
            entry = entries[at]
            remaining += entry.utility - bins[entry.node].below
            bins[database.parent[entry.node]].below += entry.utility
            bins[entry.node].su += row.utility + remaining
        for entry in entries[row.start : row.stop]:
            if bins[entry.node].rows == 0:
                items.append(entry.node)
            bins[entry.node].rows += 1
            bins[entry.node].lu += row.utility + remaining
            bins[database.parent[entry.node]].below = 0
    return items


@allocating_kernel
def _keep_promising(
    database: Database, rows: Array, entries: Array, items: list[int], bins: Array, limits: Limits
) -> tuple[Array, Array]:
    """Lines 7 to 9: drop all but the secondary items, and list the primary items' transactions."""
    branches = np.empty(len(items), BRANCH)
    count = size = 0
    for item in items:
        tally = bins[item]
        if tally.rows < limits.min_baskets:
            tally.lu = 0
        is_primary = tally.su >= limits.minutil or not database.prunes_subtrees
        tally.cursor = -1
        if tally.lu >= limits.minutil and is_primary:
            branch = branches[count]
            branch.node, branch.start, branch.stop = item, size, size + tally.rows
            tally.cursor, size, count = size, branch.stop, count + 1

    lists = np.empty(size, ROW)
    for row in rows[: len(rows) if count else 0]:
        stop = row.start
        for entry in entries[row.start : row.stop]:
            if bins[entry.node].lu >= limits.minutil:
                entries[stop] = entry
                stop += 1
        for at in range(row.start, stop):
            tally = bins[entries[at].node]
            if tally.cursor >= 0:
                listed = lists[tally.cursor]
                listed.utility, listed.start = row.utility + entries[at].utility, at + 1
                listed.stop = stop
                tally.cursor += 1
    for item in items:
        bins[item].lu = bins[item].su = bins[item].rows = 0
    return lists, branches[:count]
