"""The default search: refinement.

Replacing a member by its parent never lowers an itemset's gains, so each result is reached from a
more general result. A *step* takes the rows of one itemset and tries every node of some spans:

- a member's children, each in that member's place, if the itemset is a result;
- the later siblings of the newest member, each beside it, if a bound says that it may pay.

A member whose step finds nothing can find nothing further down, and is frozen. So are the members
whose steps come later, which makes the path to each itemset unique.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..core.baskets import Postings
from ..core.compiling import Array, kernel, prefetch, record
from ..core.lists import Lists
from .forest import Forest, Limits, Outcome, Search

# A *block* is what one basket holds of one node's children: a header, then an entry for each child
# with the later siblings first. An entry's `link` is its own block, or 0 if it has none. A header
# has the parent's utility, and its `link` is where the block ends.
ENTRY = record(utility="i8", node="u4", link="u4")

# An itemset in one basket, or in several that have merged. The entries from `start` to `stop` may
# join it, and `source` is its row in the itemset that it came from. When a row is delivered to a
# branch, the entry at `stop` is the branch's new member.
ROW = record(utility="i8", start="u4", stop="u4", source="u4", baskets="u4")

# One node's sums in a step. Between steps all bins are zero. `counts` has the rows in its low half
# and their baskets in its high half, since one addition less is a tenth of the search's time.
BIN = record(utility="i8", bound="i8", counts="i8", cursor="u4", is_delivered="u4")
LOW_HALF = 2**32 - 1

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


class Scratch(NamedTuple):
    bins: Array
    touched: Array
    """The nodes whose bins are in use."""


def prepare_search(forest: Forest, covers: Array, required: int, takes_siblings: Array) -> Search:
    # Lighter siblings are taken first, as their rows are few and their spans long. So are those
    # that cover something: a branch that has passed them all by can then be cut.
    children = forest.children(-forest.weight, covers != 0)
    has_children = children.lengths[:-1] > 0
    nodes = np.empty(forest.size, NODE)
    nodes["covers"], nodes["has_children"] = covers, has_children
    nodes["takes_siblings"] = takes_siblings

    parents = np.flatnonzero(has_children)
    parents = parents[np.argsort(-forest.level[parents])]
    postings = np.diff(forest.postings.offsets)
    headers = 1 + postings[parents].sum() + forest.basket_count
    entries = np.empty(headers + postings.sum(), ENTRY)
    links = np.zeros(postings.sum(), np.uint32)
    rows = np.empty(forest.basket_count, ROW)
    _lay_out(forest.postings, children, parents, links, entries, rows)

    database = Database(entries, nodes, required, not len(parents))
    branch = np.array([(0, np.iinfo("i8").max, NO_NODE, 0, len(rows))], BRANCH)
    root = Step(np.empty(0, MEMBER), np.empty((0, 0), np.uint32), entries, rows, branch)

    def make_explorer() -> partial[Outcome]:  # it must not keep the forest's postings alive
        scratch = Scratch(np.zeros(len(nodes), BIN), np.empty(len(nodes), np.uint32))
        return partial(_explore, database, scratch)

    return Search(root, make_explorer)


@kernel
def _lay_out(
    postings: Postings, children: Lists, parents: Array, links: Array, entries: Array, rows: Array
) -> None:
    """Write the blocks, one parent after another from the bottom up, and the root's rows."""
    entries[0].utility, entries[0].link = 0, 0
    free = 1
    cursor = np.zeros(len(rows), np.uint32)
    for turn in range(len(parents) + 1):
        is_root = turn == len(parents)
        parent = len(children.offsets) - 2 if is_root else parents[turn]
        family = children.values[children.offsets[parent] : children.offsets[parent + 1]]
        for child in family:
            for basket in postings.basket[postings.offsets[child] : postings.offsets[child + 1]]:
                cursor[basket] += 1

        first = np.uint64(0 if is_root else postings.offsets[parent])
        last = np.uint64(0 if is_root else postings.offsets[parent + 1])
        for posting in range(first, last):
            basket = postings.basket[posting]
            size = cursor[basket]
            entries[free].utility, entries[free].link = postings.units[posting], free + 1 + size
            links[posting], cursor[basket] = free * (size > 0), free + 1
            free += size + (size > 0)
        for basket in range(len(rows) * is_root):
            row = rows[basket]
            row.utility, row.start, row.stop, row.baskets = 0, free, free + cursor[basket], 1
            cursor[basket], free = free, free + cursor[basket]

        for child in family:
            offsets = postings.offsets
            for posting in range(np.uint64(offsets[child]), np.uint64(offsets[child + 1])):
                entry = entries[cursor[postings.basket[posting]]]
                entry.utility, entry.node = postings.units[posting], child
                entry.link = links[posting]
                cursor[postings.basket[posting]] += 1
        for posting in range(first, last):
            cursor[postings.basket[posting]] = 0


@kernel
def _explore(database: Database, scratch: Scratch, task: Step, limits: Limits) -> Outcome:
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
        useful = np.zeros(len(members), np.bool_)
        for turn in range(len(members) + 1):
            if turn < len(members):
                if members[turn].column == FROZEN or branch.utility < limits.minutil:
                    continue
                entries = database.entries
                live = _child_spans(rows, blocks[members[turn].column], entries, spans)
            else:
                if branch.bound < limits.minutil:
                    continue
                useful[:] = True
                entries = step.entries
                live = _sibling_spans(rows, spans)
                if len(members) + 1 < limits.max_len:
                    live, entries = _narrow(
                        live, entries, database.is_flat, scratch, limits.minutil
                    )

            touched, scanned = _weigh(live, entries, scratch)
            visited += len(touched)
            work += 16 + len(rows) + scanned
            if not _any_promise(touched, scratch.bins, limits.minutil):
                continue
            kept = _without(members, turn, useful)
            branches = _choose(database, kept, touched, scratch.bins, limits, found_members, found)
            if len(branches):
                delivered = _deliver(live, entries, scratch.bins, branches[-1].stop)
                stack.append(Step(kept, blocks, entries, delivered, branches))
            _clear(touched, scratch.bins)
            if turn < len(members):
                useful[turn] = True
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
        count += np.uint64(block != 0)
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
def _weigh(spans: Array, entries: Array, scratch: Scratch) -> tuple[Array, int]:
    """Fill the bins: each node's utility in the itemset, and a bound with later siblings too."""
    count = np.uint64(0)
    scanned = 0
    for place, span in enumerate(spans):
        _look_ahead(spans, place, entries)
        start, stop = np.uint64(span.start), np.uint64(span.stop)
        base = with_later = span.utility
        counts = span.baskets * 2**32 + 1
        for at in range(start, stop):
            node, utility = entries[at].node, entries[at].utility
            tally = scratch.bins[node]
            if tally.counts == 0:
                scratch.touched[count] = node
                count += np.uint64(1)
            with_later += utility
            tally.utility += base + utility
            # A row with no later sibling is lost as soon as one is added.
            tally.bound += with_later * (at != start)
            tally.counts += counts
        scanned += _length(span)
    return scratch.touched[:count], scanned


@kernel
def _look_ahead(spans: Array, place: int, entries: Array) -> None:
    """Once the blocks outgrow the cache, this saves a third of the search's time."""
    soon = spans[np.uint64(min(place + 16, len(spans) - 1))]
    prefetch(entries, soon.start)
    prefetch(entries, soon.stop - 1)


@kernel
def _length(span: np.record) -> int:
    return int(np.int64(span.stop) - np.int64(span.start))


@kernel
def _any_promise(touched: Array, bins: Array, minutil: int) -> bool:
    """Whether some node reaches the threshold or may. If none does, the bins are cleared."""
    for node in touched:
        if max(bins[node].utility, bins[node].bound) >= minutil:
            return True
    _clear(touched, bins)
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


@kernel
def _deliver(spans: Array, entries: Array, bins: Array, size: int) -> Array:
    """Give each branch its rows. Other nodes' rows go to a spare first place: that beats a jump."""
    rows = np.empty(size + 1, ROW)
    for place, span in enumerate(spans):
        _look_ahead(spans, place, entries)
        base, start, source, baskets = span.utility, span.start, span.source, span.baskets
        for at in range(np.uint64(start), np.uint64(span.stop)):
            tally, utility = bins[entries[at].node], entries[at].utility
            row = rows[tally.cursor]
            tally.cursor += tally.is_delivered
            row.utility, row.start, row.stop = base + utility, start, at
            row.source, row.baskets = source, baskets
    return rows[1:]


@kernel
def _clear(touched: Array, bins: Array) -> None:
    for node in touched:
        tally = bins[node]
        tally.utility = tally.bound = tally.counts = 0
        tally.cursor = tally.is_delivered = 0


@kernel
def _narrow(
    spans: Array, entries: Array, merge: bool, scratch: Scratch, minutil: int
) -> tuple[Array, Array]:
    """Drop the siblings whose rows, with all that they span, fall short of the threshold.

    Each one dropped lowers the others' sums, so this repeats while it pays. In long baskets that
    peels away nearly everything, where the bound in `_weigh` would let thousands of branches by.
    """
    is_copy = False
    while True:
        size = 0
        for span in spans:
            size += _length(span)
        if size < (2 if merge else 8) * len(spans) or not size:  # short spans do not repay it
            return spans, entries

        touched = _weigh_rows(spans, entries, scratch)
        dropped = 0
        for node in touched:
            dropped += scratch.bins[node].counts * (scratch.bins[node].bound < minutil)
        if dropped == size:
            spans = spans[:0]
        elif dropped * 8 > size or (merge and not is_copy and len(spans) > 1):
            target = entries if is_copy else np.empty(size - dropped + 1, ENTRY)
            spans = _compact(spans, entries, target, merge, scratch.bins, minutil)
            entries, is_copy = target, True
        _clear(touched, scratch.bins)
        if dropped * 4 <= size:
            return spans, entries


@kernel
def _weigh_rows(spans: Array, entries: Array, scratch: Scratch) -> Array:
    """Fill the bins with the papers' local utility."""
    count = np.uint64(0)
    for span in spans:
        whole = span.utility
        for at in range(np.uint64(span.start), np.uint64(span.stop)):
            whole += entries[at].utility
        for at in range(np.uint64(span.start), np.uint64(span.stop)):
            tally = scratch.bins[entries[at].node]
            if tally.counts == 0:
                scratch.touched[count] = entries[at].node
                count += np.uint64(1)
            tally.bound += whole
            tally.counts += 1
    return scratch.touched[:count]


@kernel
def _compact(
    spans: Array, entries: Array, target: Array, merge: bool, bins: Array, minutil: int
) -> Array:
    """Copy the entries that stay. With `merge`, rows that span the same nodes become one."""
    slots = np.zeros(2 * len(spans) * merge + 1, np.uint32)  # by hash, a kept span's number + 1
    count = free = np.uint64(0)
    for source in range(len(spans)):
        span, start, digest = spans[source], free, np.uint64(0)
        for at in range(np.uint64(span.start), np.uint64(span.stop)):
            node = entries[at].node
            stays = np.uint64(bins[node].bound >= minutil)
            target[free] = entries[at]
            free += stays
            digest += stays * np.uint64(node + 1) ** np.uint64(3)
        if free == start:
            continue

        if merge:
            scrambled = digest * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
            slot = scrambled * np.uint64(len(slots)) >> np.uint64(32)
            if slots[slot] and _absorb(spans[slots[slot] - 1], span, target, start, free):
                free = start
                continue
            slots[slot] = count + np.uint64(1)
        spans[count] = span
        spans[count].start, spans[count].stop = start, free
        count += np.uint64(1)
    return spans[:count]


@kernel
def _absorb(
    kept: np.record, span: np.record, entries: Array, start: np.uint64, stop: np.uint64
) -> bool:
    """Add a row to an earlier one, if its entries are of the same nodes."""
    size = stop - start
    if kept.stop - kept.start != size:
        return False
    for offset in range(size):
        if entries[kept.start + offset].node != entries[start + offset].node:
            return False
    for offset in range(size):
        entries[kept.start + offset].utility += entries[start + offset].utility
    kept.utility += span.utility
    kept.baskets += span.baskets
    return True
