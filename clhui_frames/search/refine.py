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
Most refining steps end so, and they stop as soon as the rows that are left cannot make up for it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..core.compiling import Array, allocating_kernel, inner_kernel, kernel, prefetch, record
from ..core.lists import renumbering
from . import dense
from .bins import LOW_HALF, Scratch, clear, deliver, promise, weigh
from .blocks import NO_BLOCK, ROW, SMALL_ENTRY, lay_out
from .closure import NO_NODE, closure_of
from .forest import Explorer, Forest, Limits, Outcome, Search
from .narrowing import narrow
from .ties import Best, is_behind, last_length, last_worth, offer, siblings_needed, threshold

# `utility` decides whether the members are refined, and `bound` whether siblings are added.
BRANCH = record(utility="i8", bound="i8", node="i8", start="u4", stop="u4")

# `column` says where in `Step.blocks` the member's blocks are.
MEMBER = record(node="i4", column="i4")
FROZEN = -1

# `covers` has a bit for each node of `must_contain` that this one is at or under. `department` is
# its ancestor at `distinct_at_level`, which no two members may share; without that it is NO_NODE.
NODE = record(covers="i8", department="i4", has_children="?", takes_siblings="?")


class Rules(NamedTuple):
    """What an itemset must be like, beside its `Limits`."""

    required: int
    """The bits that a result's members must cover."""
    is_ranked: bool
    """Whether only the best rows are wanted, so that the best branches should come first."""
    top_k: int
    """How many, where `Collector.counts_as_found` holds; else 0."""
    min_len: int
    skips_unclosed: bool
    """Whether an itemset may be left out if a more specific result has the same baskets."""


class Database(NamedTuple):
    nodes: Array
    is_flat: bool
    base: int
    """See `Forest`."""
    rules: Rules
    entries: Array
    """Its type varies, so it comes last: Numba 0.60 tells long tuples apart by their ends alone."""


class Step(NamedTuple):
    """Each branch is an itemset to go on from: `members` and the branch's node."""

    members: Array
    blocks: Array
    """For each open member and each source row, the member's block."""
    entries: Array
    rows: Array
    branches: Array
    in_arena: tuple[int, int]
    """How many of its thread's spare rows and blocks it and the steps before it are using."""


class Workspace(NamedTuple):
    """What one thread has to itself."""

    scratch: Scratch
    spans: Array
    spare_rows: Array
    spare_blocks: Array
    """Steps end in the reverse of the order that they began in, so they take these like a stack.
    On large data, fresh memory for each step would cost a third of the time."""

    @staticmethod
    def of(nodes: int, rows: int, entries: int) -> "Workspace":
        spare = np.empty(entries, ROW), np.empty(entries, np.uint32)
        return Workspace(Scratch.empty(nodes), np.empty(rows + 1, ROW), *spare)


def prepare_search(
    forest: Forest, covers: Array, department: Array, rules: Rules, longest: int
) -> Search:
    """`longest` is the most members that a row can have."""
    # The siblings numbered highest are taken first. They are the lighter ones, whose rows are few
    # and spans long, and those that cover something: a branch that has passed them by can be cut.
    parent = forest.parent
    depth = np.where(parent < 0, 0, forest.level)
    order = np.lexsort((-forest.weight, covers != 0, parent, -depth))
    parent = renumbering(order, forest.size)[parent[order]]
    entries, rows = lay_out(forest._replace(nodes=forest.nodes[order], parent=parent))

    nodes = np.empty(forest.size, NODE)
    nodes["covers"], nodes["department"] = covers[order], department[order]
    # Siblings below the roots are in one department.
    nodes["takes_siblings"] = (parent < 0) | (nodes["department"] == NO_NODE)
    nodes["has_children"] = np.bincount(parent + 1, minlength=forest.size + 1)[1:]
    database = Database(nodes, bool(parent.max() < 0), forest.base, rules, entries)

    own = forest.nodes[order]
    rank = forest.indexed.taxonomy.ranks_among(own) if rules.is_ranked else np.zeros(0, np.int32)

    def make_explorer() -> Explorer:
        space = Workspace.of(len(nodes), len(rows), len(entries))
        best, grid = _aids(database, longest, rank)

        def explore(task: Step, limits: Limits) -> Outcome:
            if best and len(limits.last) and not rules.top_k:
                ranks = rank[np.isin(own, limits.last)]
                if len(ranks) == len(limits.last):  # else the last row is of another level
                    best.set_last(limits.minutil, np.sort(ranks))
            return _explore(database, space, task, limits, best, grid)

        return explore

    return Search(_first_step(entries, rows), make_explorer, order, _detached)


def likely_call(
    *, is_flat: bool, is_ranked: bool
) -> tuple[Callable[..., Outcome], tuple[Any, ...]]:
    """The kernel, and arguments of the types that such a search is going to give it."""
    entries, nothing = np.empty(0, SMALL_ENTRY), np.empty(0, np.int32)
    database = Database(np.empty(0, NODE), is_flat, 1, Rules(0, is_ranked, 0, 1, False), entries)
    limits = Limits(1, 1, 1, 1, np.empty(0, np.int64), nothing)
    step, space = _first_step(entries, np.empty(0, ROW)), Workspace.of(0, 0, 0)
    return _explore, (database, space, step, limits, *_aids(database, 0, nothing))


def _first_step(entries: Array, rows: Array) -> Step:
    branch = np.array([(0, np.iinfo("i8").max, NO_NODE, 0, len(rows))], BRANCH)
    return Step(np.empty(0, MEMBER), np.empty((0, 0), np.uint32), entries, rows, branch, (0, 0))


def _aids(database: Database, longest: int, rank: Array) -> tuple[Best | None, dense.Grid | None]:
    """Where one is None, Numba does not compile the code that would use it."""
    if database.rules.is_ranked:
        return Best.empty(max(database.rules.top_k, 1), longest, rank), None
    return None, dense.Grid.empty() if database.is_flat else None


def _detached(step: Step) -> Step:
    if step.in_arena == (0, 0):
        return step
    return step._replace(blocks=step.blocks.copy(), rows=step.rows.copy(), in_arena=(0, 0))


@kernel
def _explore(
    database: Database,
    space: Workspace,
    task: Step,
    limits: Limits,
    best: Best | None,
    grid: dense.Grid | None,
) -> Outcome:
    """Take the branches depth first, until none is left or the slice of work is used up."""
    found_members, found = [np.int32(0)][:0], [0][:0]
    visited = work = 0
    scratch = space.scratch
    stack = [task]
    while stack and work <= limits.max_work[0] and len(found) < 3 * limits.max_found:
        step = stack.pop()
        branch = step.branches[-1]
        rows, minutil = step.rows[branch.start : branch.stop], threshold(limits.minutil, best)
        is_sorted_out = best is not None and _most(branch) < minutil
        if len(step.branches) > 1 and not is_sorted_out:
            rest = step.branches[:-1]
            stack.append(
                Step(step.members, step.blocks, step.entries, step.rows, rest, step.in_arena)
            )
        refines, extends = _is_open(database, step, branch, rows, minutil, best)
        work += 1
        if not (refines or extends):
            continue
        members, columns = _members_of(database, step, branch.node)
        rows_used, blocks_used = step.in_arena
        room, blocks_used = _take(space.spare_blocks, blocks_used, columns * len(rows))
        blocks = room.reshape(columns, len(rows))

        # Each turn refines one member. The last adds siblings instead, and freezes no member.
        stays_open, before_turns = np.zeros(len(members), np.bool_), len(stack)
        for turn in range(0 if refines else len(members), len(members) + extends):
            if turn < len(members):
                if members[turn].column == FROZEN:
                    continue
                entries, own = database.entries, blocks[members[turn].column]
                slack = branch.utility - minutil
                count, touched, spent = _weigh_children(
                    entries, step, turn, rows, own, space, slack
                )
                live = space.spans[:count]
            else:
                live, entries = space.spans[: _sibling_spans(rows, space.spans)], step.entries
                if len(members) + 1 < limits.max_len:
                    live, entries = narrow(live, entries, database.is_flat, scratch, minutil)
                touched, spent = _weigh_siblings(live, entries, scratch, branch.bound - minutil)
                spent += len(rows)
            visited += touched
            work += 16 + spent
            if promise(scratch, touched) < minutil:
                clear(scratch, touched)
                continue

            needed = NO_NODE
            if database.rules.skips_unclosed:
                is_refining = turn < len(members)
                needed, outdoes = closure_of(
                    rows, live, scratch, touched, database.base, is_refining
                )
                while outdoes and len(stack) > before_turns:
                    stack.pop()
            if grid is not None and needed < 0 and _is_small(database, members, len(live), touched):
                tries = dense.finish(
                    members,
                    live,
                    entries,
                    scratch,
                    touched,
                    grid,
                    limits,
                    found_members,
                    found,
                )
                visited, work = visited + tries - touched, work + 8 * tries
                clear(scratch, touched)
                continue
            if turn == len(members):
                _reopen(step, members, stays_open, rows, blocks)
            kept = _without(members, turn, stays_open)
            branches = _choose(
                database, kept, scratch, touched, needed, limits, best, found_members, found
            )
            if len(branches):
                # The first step's rows are shared among the threads, so they lie in no arena.
                spare = space.spare_rows[: len(space.spare_rows) if len(members) else 0]
                delivered, rows_used = _take(spare, rows_used, branches[-1].stop + 1)
                deliver(live, entries, scratch.bins, delivered)
                if best is not None:
                    _put_best_last(branches)
                stack.append(
                    Step(kept, blocks, entries, delivered[1:], branches, (rows_used, blocks_used))
                )
            clear(scratch, touched)
            if turn < len(members):
                stays_open[turn] = True
    return np.array(found_members), np.array(found), stack, visited, work


@inner_kernel
def _is_open(
    database: Database, step: Step, branch: np.record, rows: Array, minutil: int, best: Best | None
) -> tuple[bool, bool]:
    """Whether a branch is still to be refined, and extended. The threshold may have risen."""
    refines, extends = branch.utility >= minutil, branch.bound >= minutil
    if best is not None and last_worth(best) == minutil:
        above_ties = minutil + database.base
        if refines and branch.utility < above_ties:
            refines = not is_behind(best, step.members, branch.node)
        if extends and branch.bound < above_ties:
            needed = siblings_needed(rows, step.entries, database.base)
            extends = len(step.members) + 1 + needed <= last_length(best)
    return refines, extends


@allocating_kernel
def _members_of(database: Database, step: Step, node: int) -> tuple[Array, int]:
    """A branch's members, and how many of them are open."""
    members = np.empty(len(step.members) + (node != NO_NODE), MEMBER)
    columns = 0
    for place in range(len(members)):
        if place < len(step.members):
            members[place].node = step.members[place].node
            is_open = step.members[place].column != FROZEN
        else:
            members[place].node, is_open = node, database.nodes[node].has_children
        members[place].column = columns if is_open else FROZEN
        columns += int(is_open)
    return members, columns


@allocating_kernel
def _take(arena: Array, used: int, size: int) -> tuple[Array, int]:
    if used + size > len(arena):
        return np.empty(size, arena.dtype), used
    return arena[used : used + size], used + size


@inner_kernel
def _find_blocks(step: Step, member: int, rows: Array, blocks: Array) -> None:
    """The blocks of the member at this place, in some rows of a branch."""
    if member == len(step.members):
        for row in range(len(rows)):
            blocks[row] = step.entries[rows[row].stop].link
    else:
        column = np.uint32(step.members[member].column)
        for row in range(len(rows)):
            blocks[row] = step.blocks[column, rows[row].source]


@inner_kernel
def _reopen(step: Step, members: Array, stays_open: Array, rows: Array, blocks: Array) -> None:
    """With a sibling added, a member whose step failed may succeed, so it needs all its blocks."""
    for place, member in enumerate(members):
        if member.column != FROZEN and not stays_open[place]:
            _find_blocks(step, place, rows, blocks[member.column])
        stays_open[place] = True


@inner_kernel
def _weigh_children(
    entries: Array,
    step: Step,
    member: int,
    rows: Array,
    blocks: Array,
    space: Workspace,
    slack: int,
) -> tuple[int, int, int]:
    """Weigh a member's children, some rows at a time: (the spans, the bins in use, the work).

    It gives up once even the best child has missed more than `slack` of what the rows are worth.
    """
    size = _chunk(rows)
    count = touched = work = seen = best = 0
    _find_blocks(step, member, rows[:size], blocks[:size])
    for first in range(0, len(rows), size):
        last, ahead = min(first + size, len(rows)), slice(first + size, first + 2 * size)
        _find_blocks(step, member, rows[ahead], blocks[ahead])
        start = count
        for source in range(np.uint64(first), np.uint64(last)):
            prefetch(entries, blocks[min(source + np.uint64(size), np.uint64(len(rows) - 1))])
            block, row, span = blocks[source], rows[source], space.spans[np.uint64(count)]
            span.utility = row.utility - entries[block].utility
            span.start, span.stop = block + 1, entries[block].link
            span.source, span.baskets = source, row.baskets
            seen += row.utility
            count += block != NO_BLOCK
        touched, scanned, _ = weigh(space.spans[start:count], entries, space.scratch, touched)
        work += scanned + last - first
        if seen - best > slack:
            best = promise(space.scratch, touched)
            if seen - best > slack:
                break
    return count, touched, work


@inner_kernel
def _weigh_siblings(spans: Array, entries: Array, scratch: Scratch, slack: int) -> tuple[int, int]:
    """Like `_weigh_children`. The bound, of which `slack` is the excess, counts whole spans."""
    size = _chunk(spans)
    touched = work = seen = best = 0
    for first in range(0, len(spans), size):
        for soon in spans[first + size : first + 2 * size]:
            prefetch(entries, soon.start)
            prefetch(entries, soon.stop - 1)
        touched, scanned, worth = weigh(spans[first : first + size], entries, scratch, touched)
        work, seen = work + scanned, seen + worth
        if seen - best > slack:
            best = promise(scratch, touched)
            if seen - best > slack:
                break
    return touched, work


@inner_kernel
def _chunk(rows: Array) -> int:
    return min(max(len(rows) // 16, 32), 128)


@inner_kernel
def _sibling_spans(rows: Array, spans: Array) -> int:
    """List the rows that have later siblings, and count them."""
    count = np.uint64(0)
    for source in range(len(rows)):
        spans[count] = rows[source]
        spans[count].source = source
        count += np.uint64(rows[source].start < rows[source].stop)
    return int(np.int64(count))


@inner_kernel
def _is_small(database: Database, members: Array, rows: int, nodes: int) -> bool:
    """Whether `dense.finish` can take over, which knows no rule but the limits."""
    fits = rows <= dense.MAX_ROWS and nodes <= dense.MAX_NODES
    return fits and _covered(database, members) == database.rules.required


@inner_kernel
def _covered(database: Database, members: Array) -> int:
    covered = 0
    for member in members[: len(members) if database.rules.required else 0]:
        covered |= database.nodes[member.node].covers
    return covered


@inner_kernel
def _has_department(database: Database, members: Array, department: int) -> bool:
    """Neither refining nor extending parts two members again, so such a branch leads to nothing."""
    is_taken = False
    for member in members[: len(members) if department != NO_NODE else 0]:
        is_taken |= database.nodes[member.node].department == department
    return is_taken


@allocating_kernel
def _without(members: Array, dropped: int, stays_open: Array) -> Array:
    kept = np.empty(len(members) - (dropped < len(members)), MEMBER)
    for place in range(len(kept)):
        old = place + (place >= dropped)
        kept[place].node = members[old].node
        kept[place].column = members[old].column if stays_open[old] else FROZEN
    return kept


@allocating_kernel
def _choose(
    database: Database,
    members: Array,
    scratch: Scratch,
    touched: int,
    needed: int,
    limits: Limits,
    best: Best | None,
    found_members: list[np.int32],
    found: list[int],
) -> Array:
    """Report the step's results, and make a branch of each itemset that may lead to more.

    The nodes below `needed` could never be joined by it, and are passed over.
    """
    rules, covered, any_open = database.rules, _covered(database, members), False
    for member in members:
        any_open |= member.column != FROZEN
    has_room = len(members) + 1 < limits.max_len

    branches = np.empty(touched, BRANCH)
    count = cursor = 0
    for node in scratch.touched[:touched]:
        tally, facts = scratch.bins[node], database.nodes[node]
        rows, baskets = tally.counts & LOW_HALF, tally.counts >> 32
        is_barred = node < needed or _has_department(database, members, facts.department)
        if is_barred or baskets < limits.min_baskets:
            continue
        minutil = threshold(limits.minutil, best)
        covers_all = covered | facts.covers == rules.required
        is_result = covers_all and tally.utility >= minutil
        if best is not None and is_result and tally.utility < last_worth(best) + database.base:
            is_result = not is_behind(best, members, int(np.int64(node)))
        if is_result:
            for member in members:
                found_members.append(member.node)
            found_members.append(np.int32(node))
            found.extend((len(members) + 1, tally.utility, baskets))
            if best is not None and rules.top_k and len(members) + 1 >= rules.min_len:
                gains, losses = divmod(tally.utility, database.base)
                if gains > losses:
                    offer(best, members, int(np.int64(node)), (gains - losses) * database.base)
        refines = is_result and (any_open or facts.has_children)
        extends = has_room and facts.takes_siblings and tally.bound >= minutil
        extends &= covers_all or facts.covers != 0
        if refines or extends:
            branch = branches[count]
            branch.utility, branch.bound = tally.utility * refines, tally.bound * extends
            branch.node, branch.start, branch.stop = node, cursor, cursor + rows
            tally.cursor, tally.is_delivered = cursor + 1, 1
            count, cursor = count + 1, cursor + rows
    return branches[:count]


@allocating_kernel
def _put_best_last(branches: Array) -> None:
    """A Shell sort. Taken best first, branches lead straight to rows that raise the threshold."""
    held, gap = np.empty(1, BRANCH), len(branches)
    while gap > 1:
        gap = gap // 3 | 1
        for place in range(gap, len(branches)):
            held[0] = branches[place]
            while place >= gap and _most(branches[place - gap]) > _most(held[0]):
                branches[place] = branches[place - gap]
                place -= gap
            branches[place] = held[0]


@inner_kernel
def _most(branch: np.record) -> int:
    return int(max(branch.utility, branch.bound))
