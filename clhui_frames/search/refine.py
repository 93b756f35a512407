"""The default search: refinement.

A *step* takes the rows of one itemset and tries some nodes on all of them at once. It either

- *refines* a member of a result, by trying each of its children in its place; or
- *extends* an itemset, by trying each later sibling of its newest member beside it.

So a member gives way to a set of its children through one refining step and then extending ones.
The search starts by extending the empty itemset with the roots.

Why it is complete. In a result Q, put a category in the place of all the members under it. The new
itemset is in every basket that Q is in, covers every line that Q covers, and is no longer. So its
gains are at least Q's, and it is a result too. Going on up ends at a set of roots. Read backwards,
that is a way down to Q on which only results are refined. In between, while a set of siblings is
being built, `bound` counts all the siblings that may still join, so it is at least what the
finished set is worth, and the way is not cut.

Why it reaches each itemset once. A set of siblings is built in one order only. What is left to
choose is which member to refine first, where Q lies under several. It is always the last of them:
a step that refines a member *freezes* all those after it, and they are never refined further down.

One more rule saves time. If no child of a member reaches the threshold here, or may with siblings,
then none will in a more specific itemset, by the first argument. That member is frozen as well.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..core.compiling import Array, kernel, record
from .bins import BIN, LOW_HALF, Scratch, clear, deliver, weigh
from .blocks import NO_BLOCK, ROW, lay_out
from .forest import Forest, Limits, Outcome, Search
from .narrowing import narrow

# `utility` decides whether the members are refined, and `bound` whether siblings are added.
BRANCH = record(utility="i8", bound="i8", node="i8", start="u4", stop="u4")

# `column` says where in `Step.blocks` the member's blocks are.
MEMBER = record(node="i4", column="i4")
FROZEN = NO_NODE = -1

# `covers` has a bit for each node of `must_contain` that this one is at, above or under.
NODE = record(covers="i8", has_children="?", takes_siblings="?")


class Database(NamedTuple):
    entries: Array
    nodes: Array
    required: int
    """The bits that a result's members must cover."""
    is_flat: bool


class Step(NamedTuple):
    """Each branch is an itemset to go on from: `members` and the branch's node."""

    members: Array
    blocks: Array
    """For each open member and each source row, the member's block."""
    entries: Array
    rows: Array
    branches: Array


def prepare_search(forest: Forest, covers: Array, required: int, takes_siblings: Array) -> Search:
    # Lighter siblings are taken first, as their rows are few and their spans long. So are those
    # that cover something: a branch that has passed them all by can then be cut.
    children = forest.children(-forest.weight, covers != 0)
    has_children = children.lengths[:-1] > 0
    nodes = np.empty(forest.size, NODE)
    nodes["covers"], nodes["has_children"] = covers, has_children
    nodes["takes_siblings"] = takes_siblings

    entries, rows = lay_out(forest, children)
    database = Database(entries, nodes, required, not has_children.any())
    branch = np.array([(0, np.iinfo("i8").max, NO_NODE, 0, len(rows))], BRANCH)
    root = Step(np.empty(0, MEMBER), np.empty((0, 0), np.uint32), entries, rows, branch)

    def make_explorer() -> partial[Outcome]:  # it must not keep the forest's postings alive
        scratch = Scratch(np.zeros(len(nodes), BIN), np.empty(len(nodes), np.uint32))
        return partial(_explore, database, scratch)

    return Search(root, make_explorer)


@kernel
def _explore(database: Database, scratch: Scratch, task: Step, limits: Limits) -> Outcome:
    """Take the branches depth first, until none is left or the slice of work is used up."""
    found_members, found = [np.int32(0)][:0], [0][:0]
    visited = work = 0
    spans = np.empty(0, ROW)
    stack = [task]
    while stack and work <= limits.max_work[0] and len(found) < 3 * limits.max_found:
        step = stack.pop()
        branch = step.branches[-1]
        if len(step.branches) > 1:
            rest = step.branches[:-1]
            stack.append(Step(step.members, step.blocks, step.entries, step.rows, rest))
        rows = step.rows[branch.start : branch.stop]
        members, blocks = _project(database, step, branch.node, rows)
        if len(spans) < len(rows):
            spans = np.empty(len(rows), ROW)

        # Each turn refines one member. The last adds siblings instead, and freezes no member.
        stays_open = np.zeros(len(members), np.bool_)
        for turn in range(len(members) + 1):
            if turn < len(members):
                if members[turn].column == FROZEN or branch.utility < limits.minutil:
                    continue
                entries = database.entries
                live = _child_spans(rows, blocks[members[turn].column], entries, spans)
            else:
                if branch.bound < limits.minutil:
                    continue
                stays_open[:] = True
                entries = step.entries
                live = _sibling_spans(rows, spans)
                if len(members) + 1 < limits.max_len:
                    live, entries = narrow(live, entries, database.is_flat, scratch, limits.minutil)

            touched, scanned = weigh(live, entries, scratch)
            visited += len(touched)
            work += 16 + len(rows) + scanned
            if not _any_promise(touched, scratch.bins, limits.minutil):
                continue
            kept = _without(members, turn, stays_open)
            branches = _choose(database, kept, touched, scratch.bins, limits, found_members, found)
            if len(branches):
                delivered = deliver(live, entries, scratch.bins, branches[-1].stop)
                stack.append(Step(kept, blocks, entries, delivered, branches))
            clear(touched, scratch.bins)
            if turn < len(members):
                stays_open[turn] = True
    return np.array(found_members), np.array(found), stack, visited, work


@kernel
def _project(database: Database, step: Step, node: int, rows: Array) -> tuple[Array, Array]:
    """A branch's members, and the open ones' blocks in its rows."""
    members = np.empty(len(step.members) + (node != NO_NODE), MEMBER)
    is_category = node != NO_NODE and database.nodes[node].has_children
    columns = int(is_category)
    for place, member in enumerate(step.members):
        members[place].node = member.node
        members[place].column = FROZEN if member.column == FROZEN else columns
        columns += member.column != FROZEN
    if node != NO_NODE:
        members[-1].node, members[-1].column = node, 0 if is_category else FROZEN

    blocks = np.empty((columns, len(rows)), np.uint32)
    if is_category:
        for row in range(len(rows)):
            blocks[0, row] = step.entries[rows[row].stop].link
    for place, member in enumerate(step.members):
        if member.column != FROZEN:
            old, new = np.uint32(member.column), np.uint32(members[place].column)
            for row in range(len(rows)):
                blocks[new, row] = step.blocks[old, rows[row].source]
    return members, blocks


@kernel
def _child_spans(rows: Array, blocks: Array, entries: Array, spans: Array) -> Array:
    """The rows without one member, spanning its children.

    No load here waits for another, so the processor fetches many blocks from memory at once.
    """
    count = np.uint64(0)
    for source in range(len(rows)):
        block, baskets = blocks[source], rows[source].baskets
        utility, stop = rows[source].utility - entries[block].utility, entries[block].link
        span = spans[count]
        span.utility, span.start, span.stop = utility, block + 1, stop
        span.source, span.baskets = source, baskets
        count += np.uint64(block != NO_BLOCK)
    return spans[:count]


@kernel
def _sibling_spans(rows: Array, spans: Array) -> Array:
    """The rows that have later siblings."""
    count = np.uint64(0)
    for source in range(len(rows)):
        spans[count] = rows[source]
        spans[count].source = source
        count += np.uint64(rows[source].start < rows[source].stop)
    return spans[:count]


@kernel
def _any_promise(touched: Array, bins: Array, minutil: int) -> bool:
    """Whether some node reaches the threshold or may. If none does, the bins are cleared."""
    for node in touched:
        if max(bins[node].utility, bins[node].bound) >= minutil:
            return True
    clear(touched, bins)
    return False


@kernel
def _without(members: Array, dropped: int, stays_open: Array) -> Array:
    kept = np.empty(len(members) - (dropped < len(members)), MEMBER)
    for place in range(len(kept)):
        old = place + (place >= dropped)
        kept[place].node = members[old].node
        kept[place].column = members[old].column if stays_open[old] else FROZEN
    return kept


@kernel
def _choose(
    database: Database,
    members: Array,
    touched: Array,
    bins: Array,
    limits: Limits,
    found_members: list[np.int32],
    found: list[int],
) -> Array:
    """Report the step's results, and make a branch of each itemset that may lead to more."""
    covered, any_open = 0, False
    for member in members:
        covered |= database.nodes[member.node].covers
        any_open |= member.column != FROZEN
    has_room = len(members) + 1 < limits.max_len

    branches = np.empty(len(touched), BRANCH)
    count = cursor = 0
    for node in touched:
        tally, facts = bins[node], database.nodes[node]
        rows, baskets = tally.counts & LOW_HALF, tally.counts >> 32
        if baskets < limits.min_baskets:
            continue
        covers_all = covered | facts.covers == database.required
        is_result = covers_all and tally.utility >= limits.minutil
        if is_result:
            for member in members:
                found_members.append(member.node)
            found_members.append(np.int32(node))
            found.extend((len(members) + 1, tally.utility, baskets))
        refines = is_result and (any_open or facts.has_children)
        extends = has_room and facts.takes_siblings and tally.bound >= limits.minutil
        extends &= covers_all or facts.covers != 0
        if refines or extends:
            branch = branches[count]
            branch.utility, branch.bound = tally.utility * refines, tally.bound * extends
            branch.node, branch.start, branch.stop = node, cursor, cursor + rows
            tally.cursor, tally.is_delivered = cursor + 1, 1
            count, cursor = count + 1, cursor + rows
    return branches[:count]
