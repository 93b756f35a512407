"""A category with one child is often the same column of numbers twice. Search it once."""

from collections.abc import Iterator

import numpy as np

from ..core.compiling import Array, kernel
from ..core.itemsets import Itemsets
from ..core.lists import Lists, renumbering
from ..core.threads import look_up

BATCH = 500_000


def merge_twins(nodes: Array, parent: Array, lines: Array) -> tuple[Lists, Array]:
    """Group each node with its twins: (the groups, each group's parent group).

    A twin is an only child that has all its parent's lines. `parent` holds places in `nodes`.
    """
    is_only_child = (parent >= 0) & (np.bincount(parent + 1)[parent + 1] == 1)
    is_twin = is_only_child & (lines == lines[parent])
    top = np.where(is_twin, parent, np.arange(len(nodes)))
    while (top != top[top]).any():
        top = top[top]
    tops = np.flatnonzero(~is_twin)
    group = np.append(renumbering(tops, len(nodes))[top], np.int32(-1))
    members = nodes[np.argsort(group[:-1], kind="stable")]
    return Lists.of_lengths(np.bincount(group[:-1]), members), group[parent[tops]]


def spell_out(found: Itemsets, twins: Lists) -> Iterator[Itemsets]:
    """Each itemset with every choice among its members' twins, in batches of a bounded size."""
    if len(twins.values) == twins.size:
        yield found._replace(
            members=found.members.holding(look_up(twins.values, found.members.values))
        )
        return
    row = variant = 0
    while row < found.size:
        sources, members, row, variant = _variants(found.members, twins, row, variant)
        lists = Lists.of_lengths(found.members.lengths[sources], members)
        yield Itemsets(lists, found.utility[sources], found.baskets[sources])


@kernel
def _variants(
    members: Lists, twins: Lists, row: int, variant: int
) -> tuple[Array, Array, int, int]:
    """Go on from this variant of this row. A variant is a number with a digit for each member."""
    sources, spelled = [0][:0], [np.int32(0)][:0]
    while row < len(members.offsets) - 1 and len(spelled) < BATCH:
        digits, is_last = variant, True
        for member in members.values[members.offsets[row] : members.offsets[row + 1]]:
            choices = twins.offsets[member + 1] - twins.offsets[member]
            digit = 0
            if choices > 1:
                digits, digit = divmod(digits, choices)
            spelled.append(twins.values[twins.offsets[member] + digit])
            is_last &= digit == choices - 1
        sources.append(row)
        row, variant = (row + 1, 0) if is_last else (row, variant + 1)
    return np.array(sources), np.array(spelled), row, variant
