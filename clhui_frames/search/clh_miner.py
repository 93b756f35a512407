"""CLH-Miner: Fournier-Viger et al., "Mining Cross-Level High Utility Itemsets" (2020). Numbers of
lines are those of its Algorithm 2. With no taxonomy it is HUI-Miner.

Nodes are ordered depth first, siblings by rising GWU. All that can follow a node then lies after
its subtree, which makes REU a bound on both kinds of extension. docs/algorithms.md says where this
differs from the paper.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..core.compiling import Array, inner_kernel, kernel, record
from ..core.lists import Lists
from .forest import Forest, Limits, Outcome, Search

# One transaction in a tax-utility-list. `prefix` is the iutil without the last member, which saves
# a join from looking it up.
ELEMENT = record(tid="i8", iutil="i8", rutil="i8", prefix="i8")

# An itemset's last member, and where its list lies among the elements.
TU_LIST = record(node="i8", start="i8", stop="i8")


class Database(NamedTuple):
    elements: Array
    children: Lists
    """For each node, its children's lists: the "childs" of a tax-utility-list."""
    transaction_utility: Array


class Extensions(NamedTuple):
    """The paper's TULs: itemsets that differ in their last member. A branch is a place in them."""

    prefix: Array
    elements: Array
    lists: Array
    branches: Array


def prepare_search(forest: Forest) -> Search:
    """Algorithm 1. The forest holds the nodes whose GWU reaches the threshold (lines 1 to 3)."""
    postings = forest.postings()
    elements = np.zeros(len(postings.basket), ELEMENT)
    elements["tid"], elements["iutil"] = postings.basket, postings.units
    lists = np.empty(forest.size, TU_LIST)
    lists["node"] = np.arange(forest.size)
    lists["start"], lists["stop"] = postings.offsets[:-1], postings.offsets[1:]
    children = forest.children(forest.weight)
    children = children.holding(lists[children.values])

    database = Database(elements, children, np.zeros(forest.basket_count, np.int64))
    parents = np.flatnonzero(children.lengths[:-1])
    _fill_remaining(database, lists[parents[np.argsort(forest.level[parents])]])
    roots = children.values[children.offsets[-2] :]
    root = Extensions(np.empty(0, np.int32), elements, roots, np.arange(len(roots)))
    return Search(root, lambda: partial(_search, database, np.full(forest.basket_count, -1)))


@kernel
def _fill_remaining(database: Database, parents: Array) -> None:
    """A node's rutil is its later siblings' utility and its parent's rutil, so go top down."""
    elements, (offsets, children), transaction_utility = database
    _add_up_backwards(children[offsets[-2] :], elements, transaction_utility)
    after = np.empty_like(transaction_utility)
    for parent in parents:
        for element in elements[parent.start : parent.stop]:
            after[element.tid] = element.rutil
        _add_up_backwards(
            children[offsets[parent.node] : offsets[parent.node + 1]], elements, after
        )


@inner_kernel
def _add_up_backwards(siblings: Array, elements: Array, after: Array) -> None:
    for sibling in siblings[::-1]:
        for element in elements[sibling.start : sibling.stop]:
            element.rutil = after[element.tid]
            after[element.tid] += element.iutil


@kernel
def _search(database: Database, base: Array, task: Extensions, limits: Limits) -> Outcome:
    """Algorithm 2, with a stack in place of recursion. `base` is -1 for each tid between uses."""
    found_members, found = [np.int32(0)][:0], [0][:0]
    visited = work = 0
    stack = [task]
    while stack and work <= limits.max_work[0] and len(found) < 3 * limits.max_found:
        tuls = stack.pop()
        place = tuls.branches[-1]
        if len(tuls.branches) > 1:
            stack.append(Extensions(tuls.prefix, tuls.elements, tuls.lists, tuls.branches[:-1]))
        x, later = tuls.lists[place], tuls.lists[place + 1 :]
        elements = tuls.elements[x.start : x.stop]
        members = np.empty(len(tuls.prefix) + 1, np.int32)
        for at, member in enumerate(tuls.prefix):
            members[at] = member
        members[-1] = x.node

        utility = remaining = 0
        for element in elements:
            utility += element.iutil
            remaining += element.rutil
        visited += 1
        work += 16 + len(elements)
        if utility >= limits.minutil:  # line 2
            found_members.extend(members)
            found.extend((len(members), utility, len(elements)))
        if utility + remaining < limits.minutil:  # line 9: REU
            continue

        if len(members) == limits.max_len:
            later = later[:0]
        offsets = database.children.offsets
        children = database.children.values[offsets[x.node] : offsets[x.node + 1]]
        room = _size(later) + _size(children) + 1
        work += room

        # Lines 4 to 8: a join extension adds a later node.
        for element in elements:
            base[element.tid] = element.iutil
        out, lists = np.empty(room, ELEMENT), np.empty(len(later), TU_LIST)
        joins = _construct(database, base, later, tuls.elements, out, 0, lists, limits)
        if joins:
            stack.append(Extensions(members, out, lists[:joins], np.arange(joins)))

        # Lines 10 to 14: a taxonomy extension puts a child in the last member's place. It keeps
        # the prefix, so the later itemsets follow it in its TULs, to be joined with it.
        if len(children):
            for element in elements:
                base[element.tid] = element.prefix
            out, lists = np.empty(room, ELEMENT), np.empty(len(children) + len(later), TU_LIST)
            own = _construct(database, base, children, database.elements, out, 0, lists, limits)
            if own:
                free = lists[own - 1].stop
                rest = _construct(
                    database, base, later, tuls.elements, out, free, lists[own:], limits
                )
                stack.append(Extensions(tuls.prefix, out, lists[: own + rest], np.arange(own)))
        for element in elements:
            base[element.tid] = -1
    return np.array(found_members), np.array(found), stack, visited, work


@inner_kernel
def _size(lists: Array) -> int:
    size = 0
    for tu_list in lists:
        size += tu_list.stop - tu_list.start
    return size


@inner_kernel
def _construct(
    database: Database,
    base: Array,
    others: Array,
    elements: Array,
    out: Array,
    free: int,
    lists: Array,
    limits: Limits,
) -> int:
    """Append each other list's last member to the itemset whose iutil by tid is in `base`.

    The lists that pass the GWU test (lines 6 and 12) are written from `free` on, and counted.
    """
    count = 0
    for other in others:
        start, gwu = free, 0
        for element in elements[other.start : other.stop]:
            prefix = base[element.tid]
            if prefix >= 0:
                new = out[free]
                new.tid, new.rutil, new.prefix = element.tid, element.rutil, prefix
                new.iutil = prefix + (element.iutil - element.prefix)
                gwu += database.transaction_utility[element.tid]
                free += 1
        if gwu >= limits.minutil and free - start >= limits.min_baskets:
            lists[count].node, lists[count].start, lists[count].stop = other.node, start, free
            count += 1
        else:
            free = start
    return count
