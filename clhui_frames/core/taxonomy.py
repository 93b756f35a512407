"""The nodes, and how they are related."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from ..errors import InputError
from .compiling import Array, kernel, lowest_bit
from .lists import Lists, renumbering

MAX_LEVELS = 100
SEPARATOR = " > "
_CODE = r"^[\w./#-]*\d[\w./#-]*$"


def refuse_depth(levels: int, table: str) -> None:
    if levels > MAX_LEVELS:
        raise InputError(
            f"{table} is more than {MAX_LEVELS} levels deep, which is the limit. "
            "Check that its columns really are a child and its category."
        )


class Taxonomy:
    """A node is a place in `ids`, and in each of the other arrays."""

    def __init__(
        self,
        ids: pl.Series,
        level: Array,
        parent: Array,
        lineage: Lists,
        is_tree: bool,
        label_votes: Sequence[pl.DataFrame] = (),
    ) -> None:
        self._ids, self.level, self.is_tree = ids, level, is_tree
        self.parent = parent
        """-1 at level 1. In a graph, a parent on the longest path, which makes a spanning tree."""
        self.lineage = lineage
        """Each node, then every node above it; in a tree, nearest first."""
        self.label_votes = label_votes
        """Frames of `node`, `label` and `votes`."""

    @property
    def ids(self) -> pl.Series:
        return self._ids

    @property
    def size(self) -> int:
        return len(self.level)

    @cached_property
    def rank(self) -> Array:
        return self.ranks_among(np.arange(self.size))

    @property
    def parent_ids(self) -> pl.Series:
        """Each node's parent's id, or null: the parent -1 is the null at the end."""
        return self.ids.extend_constant(None, 1).gather(self.parent)

    @cached_property
    def sole_parent(self) -> Array:
        """For each node, the parent whose lineage is the rest of its own; else the node itself."""
        lengths = self.lineage.lengths
        is_sole = (self.parent >= 0) & (lengths == lengths[self.parent] + 1)
        return np.where(is_sole, self.parent, np.arange(self.size))

    @cached_property
    def labels(self) -> pl.Series:
        """What each node is shown as. A bare code says nothing, so it gets its category's name."""
        is_leaf = np.bincount(self.parent + 1, minlength=self.size + 1)[1:] == 0
        name, parents = pl.lit(self.names), self.names.extend_constant(None, 1).gather(self.parent)
        category = pl.lit(parents).str.split(SEPARATOR).list.last()
        is_bare = (name == self.ids.cast(pl.String)) & name.str.contains(_CODE) & pl.Series(is_leaf)
        with_category = pl.when(is_bare & ~category.str.contains(_CODE)).then(
            name + " (" + category + ")"
        )
        return pl.select(with_category.otherwise(name)).to_series()

    @cached_property
    def names(self) -> pl.Series:
        """Each node's most frequent display name, or its id as text."""
        names = self.ids.cast(pl.String).clone()
        if not self.label_votes:
            return names
        winners = (
            pl.concat(self.label_votes)
            .drop_nulls()
            .group_by("node", "label")
            .sum()
            .sort("node", "votes", "label", descending=[False, True, False])
            .unique("node", keep="first", maintain_order=True)
        )
        return names.scatter(winners["node"], winners["label"])

    def at_or_under(self, nodes: Sequence[int]) -> Array:
        """A mask of these nodes and all below them."""
        chosen = np.zeros(self.size, bool)
        chosen[list(nodes)] = True
        return self.lineage.reduce(np.logical_or, chosen[self.lineage.values])

    def ancestor_at(self, level: int) -> Array:
        """For each node of a tree, the node of that level at or above it, or -1."""
        steps = self.level - level
        above = self.lineage.values[self.lineage.offsets[:-1] + np.maximum(steps, 0)]
        return np.where(steps >= 0, above, -1)

    def has_related(self, itemsets: Lists) -> Array:
        """Which lists of nodes have one twice, or one above another."""
        owners = itemsets.owners << 32
        members = np.sort(owners | itemsets.values)
        lineages = self.lineage.take(itemsets.values)
        reached = np.sort(owners[lineages.owners] | lineages.values)
        # Each member is reached once from itself.
        times = np.searchsorted(reached, members, "right") - np.searchsorted(reached, members)
        return itemsets.reduce(np.logical_or, times > 1)

    def is_at_or_under(self, nodes: Array, others: Array) -> Array:
        """For each pair of nodes of a tree, whether the first is the second or lies under it."""
        steps = self.level[nodes] - self.level[others]
        above = self.lineage.values[self.lineage.offsets[nodes] + np.maximum(steps, 0)]
        is_under: Array = above == others
        return is_under

    def are_related(self, first: Array, second: Array) -> Array:
        are_related: Array = self.is_at_or_under(first, second) | self.is_at_or_under(second, first)
        return are_related

    def ranks_among(self, nodes: Array) -> Array:
        """For each of these nodes, a number that sorts as `in_order` does."""
        ranks: Array = renumbering(self.in_order(nodes), self.size)[nodes]
        return ranks

    def in_order(self, nodes: Array) -> Array:
        """Sort nodes by level, then id."""
        by_id = nodes[self.ids[nodes].arg_sort().to_numpy()]
        ordered: Array = by_id[np.argsort(self.level[by_id], kind="stable")]
        return ordered

    def with_ids(self, ids: pl.Series) -> "Taxonomy":
        """This taxonomy under a longer list of ids. The added nodes are items at level 1."""
        added = np.arange(self.size, len(ids), dtype=np.int32)
        return Taxonomy(
            ids,
            np.append(self.level, np.ones_like(added)),
            np.append(self.parent, np.full_like(added, -1)),
            Lists.concat([self.lineage, Lists.of_rows(added[:, None])]),
            self.is_tree,
            self.label_votes,
        )

    def narrowed(self, items: Array, kept: Array) -> tuple["Taxonomy", Array]:
        """Only the nodes at or above these items and `kept`; and the items as its nodes."""
        source, items, parent, *lineage = _narrow(items, kept, self.parent, self.lineage)
        return Narrowed(self, source, parent, Lists(*lineage)), items

    def own(self, nodes: Array) -> Array:
        """Nodes of the whole taxonomy as this one numbers them."""
        return nodes

    def in_whole(self, nodes: Array) -> Array:
        return nodes


class Narrowed(Taxonomy):
    """The part of a taxonomy that one group sells, so that the group does not pay for the rest."""

    def __init__(self, whole: Taxonomy, source: Array, parent: Array, lineage: Lists) -> None:
        super().__init__(whole.ids, whole.level[source], parent, lineage, whole.is_tree)
        self.whole, self.source = whole, source

    @cached_property
    def ids(self) -> pl.Series:
        return self.whole.ids.gather(self.source)

    @cached_property
    def labels(self) -> pl.Series:
        return self.whole.labels.gather(self.source)

    def ranks_among(self, nodes: Array) -> Array:
        ranks: Array = self.whole.rank[self.source[nodes]]
        return ranks

    def in_order(self, nodes: Array) -> Array:
        ordered: Array = nodes[np.argsort(self.ranks_among(nodes))]
        return ordered

    def own(self, nodes: Array) -> Array:
        return np.searchsorted(self.source, nodes).astype(np.int32)

    def in_whole(self, nodes: Array) -> Array:
        whole: Array = self.source[nodes]
        return whole


@kernel
def _narrow(
    items: Array, kept: Array, parent: Array, lineage: Lists
) -> tuple[Array, Array, Array, Array, Array]:
    """The nodes that stay, in rising order; then in their numbers: items, parents, lineages."""
    offsets, above = lineage
    words = np.zeros(len(parent) // 64 + 1, np.uint64)  # a bit for each node that stays
    size = room = 0
    for place in range(len(items) + len(kept)):
        item = items[place] if place < len(items) else kept[place - len(items)]
        for node in above[offsets[item] : offsets[item + 1]]:
            bit = np.uint64(1) << np.uint64(node & 63)
            if words[node >> 6] & bit:
                continue
            words[node >> 6] |= bit
            size, room = size + 1, room + offsets[node + 1] - offsets[node]

    source, number = np.empty(size, np.int32), np.empty(len(parent) + 1, np.int32)
    size, number[-1] = 0, -1
    for word, bits in enumerate(words):
        while bits:
            source[size] = word * 64 + lowest_bit(bits)
            number[source[size]], size, bits = size, size + 1, bits & (bits - np.uint64(1))

    own_items, own_parent = np.empty(len(items), np.int32), np.empty(size, np.int32)
    for place, item in enumerate(items):
        own_items[place] = number[item]
    own_offsets, own_above = np.zeros(size + 1, np.int64), np.empty(room, np.int32)
    for place, node in enumerate(source):
        own_parent[place], end = number[parent[node]], own_offsets[place]
        for at in range(offsets[node], offsets[node + 1]):
            own_above[end], end = number[above[at]], end + 1
        own_offsets[place + 1] = end
    return source, own_items, own_parent, own_offsets, own_above


@kernel
def trace_lineages(parents: Lists) -> tuple[Array, Array]:
    """The offsets and values of `Taxonomy.lineage`, from each node's parents."""
    size = len(parents.offsets) - 1
    offsets = np.zeros(size + 1, np.int64)
    lineage = [np.int32(0)][:0]
    seen_from = np.zeros(size, np.int64)
    for node in range(size):
        visited = len(lineage)
        lineage.append(np.int32(node))
        while visited < len(lineage):
            below = lineage[visited]
            visited += 1
            for above in parents.values[parents.offsets[below] : parents.offsets[below + 1]]:
                if seen_from[above] != node + 1:
                    seen_from[above] = node + 1
                    lineage.append(np.int32(above))
        offsets[node + 1] = len(lineage)
    return offsets, np.array(lineage)
