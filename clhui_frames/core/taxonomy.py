"""The nodes, and how they are related."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from ..errors import InputError
from .compiling import Array, kernel
from .lists import Lists

MAX_LEVELS = 100
SEPARATOR = " > "


def refuse_depth(levels: int, table: str) -> None:
    if levels > MAX_LEVELS:
        raise InputError(
            f"{table} is more than {MAX_LEVELS} levels deep, which is the limit. "
            "Check that its columns really are a child and its category."
        )


@dataclass(frozen=True, eq=False)
class Taxonomy:
    """A node is a place in `ids`, and in each of the other arrays."""

    ids: pl.Series
    level: Array
    parent: Array
    """-1 at level 1. In a graph, a parent on the longest path, which makes a spanning tree."""
    lineage: Lists
    """Each node, then every node above it; in a tree, nearest first."""
    is_tree: bool
    label_votes: Sequence[pl.DataFrame] = field(default=())
    """Frames of `node`, `label` and `votes`."""

    @property
    def size(self) -> int:
        return len(self.ids)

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
        """Each node's most frequent display name, or its id as text."""
        labels = self.ids.cast(pl.String).clone()
        if not self.label_votes:
            return labels
        winners = (
            pl.concat(self.label_votes)
            .drop_nulls()
            .group_by("node", "label")
            .sum()
            .sort("node", "votes", "label", descending=[False, True, False])
            .unique("node", keep="first", maintain_order=True)
        )
        return labels.scatter(winners["node"], winners["label"])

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

    def in_order(self, nodes: Array) -> Array:
        """Sort nodes by level, then id."""
        by_id = nodes[self.ids.gather(nodes).arg_sort().to_numpy()]
        ordered: Array = by_id[np.argsort(self.level[by_id], kind="stable")]
        return ordered

    def with_ids(self, ids: pl.Series) -> "Taxonomy":
        """This taxonomy under a longer list of ids. The added nodes are items at level 1."""
        added = np.arange(self.size, len(ids), dtype=np.int32)
        return replace(
            self,
            ids=ids,
            level=np.append(self.level, np.ones_like(added)),
            parent=np.append(self.parent, np.full_like(added, -1)),
            lineage=Lists.concat([self.lineage, Lists.of_rows(added[:, None])]),
        )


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
