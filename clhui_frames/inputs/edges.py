"""Children and parents are checked and become a Taxonomy."""

from graphlib import CycleError, TopologicalSorter

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.lists import Lists
from ..core.taxonomy import MAX_LEVELS, Taxonomy, refuse_depth, trace_lineages
from ..errors import InputError, counted, some


def link_nodes(
    ids: pl.Series, child: Array, parent: Array, table: str, *, allow_multiple_parents: bool
) -> Taxonomy:
    """Build the taxonomy whose nodes are the places in `ids`. Edges may repeat."""
    edges = np.sort(child.astype(np.int64) << 32 | parent)
    edges = edges[np.diff(edges, prepend=-1) != 0]
    child, parent = edges >> 32, edges & 0xFFFFFFFF
    level = _levels(ids, child, parent, table)
    parents = Lists.of_lengths(np.bincount(child, minlength=len(ids)), parent)
    is_tree = bool(np.all(parents.lengths <= 1))
    if not (is_tree or allow_multiple_parents):
        raise _several_parents(ids, parents, table)

    tree_parent = np.full(len(ids), -1, np.int32)
    on_longest_path = level[child] == level[parent] + 1
    tree_parent[child[on_longest_path]] = parent[on_longest_path]
    return Taxonomy(ids, level, tree_parent, Lists(*trace_lineages(parents)), is_tree)


def _levels(ids: pl.Series, child: Array, parent: Array, table: str) -> Array:
    level = np.ones(len(ids), np.int64)
    for depth in range(1, MAX_LEVELS + 1):
        deeper = level[parent] == depth
        child, parent = child[deeper], parent[deeper]
        if not len(child):
            return level
        level[child] = depth + 1
    _refuse_cycle(ids, child, parent, table)
    refuse_depth(MAX_LEVELS + 1, table)
    raise AssertionError("that depth is refused")


def _refuse_cycle(ids: pl.Series, child: Array, parent: Array, table: str) -> None:
    sorter: TopologicalSorter[int] = TopologicalSorter()
    for below, above in zip(child.tolist(), parent.tolist(), strict=True):
        sorter.add(above, below)
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = [repr(node) for node in ids.gather(error.args[1])]
        shown = cycle if len(cycle) <= 12 else [*cycle[:8], "...", *cycle[-3:]]
        raise InputError(
            f"{table} has a cycle from child to parent: {' -> '.join(shown)}. A top node has an "
            "empty parent. If items and categories share numbers, give a product table with "
            "levels=."
        ) from None


def _several_parents(ids: pl.Series, parents: Lists, table: str) -> InputError:
    nodes = np.flatnonzero(parents.lengths > 1)
    return InputError(
        f"{table} has {counted(len(nodes), 'node')} with more than one parent: "
        f"{some(ids.gather(nodes))}. {ids[int(nodes[0])]!r} is under "
        f"{some(ids.gather(parents.take(nodes[:1]).values))}. Most likely one name is used for two "
        "categories, or child and parent are swapped. A product table with levels= keeps such "
        "names apart. If it is meant, allow_multiple_parents=True counts its sales under every "
        "parent."
    )
