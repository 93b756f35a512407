"""Itemsets become result frames, and the caller's result frames are read again."""

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.itemsets import Itemsets
from ..core.lists import Lists
from ..errors import InputError, some
from ..frames.kinds import FrameKind
from ..frames.libraries import as_table
from ..frames.tables import Frame
from ..results.columns import ROW_NUMBER, group_columns, own_columns
from .scope import Scope


def itemset_frame(found: Itemsets, scope: Scope) -> pl.DataFrame:
    members, taxonomy = found.members, scope.taxonomy
    return pl.DataFrame(
        {
            "itemset": of_members(members, taxonomy.ids),
            "utility": scope.scale.to_amounts(found.utility),
            "levels": members.to_series(taxonomy.level[members.values]),
        }
    )


def of_members(members: Lists, by_node: pl.Series) -> pl.Series:
    """A list column with each member's value."""
    if by_node.dtype == pl.String:
        return members.to_series(by_node[members.values.view(np.uint32)])
    # NumPy asks for huge pages, which makes its gather several times as fast for a large result.
    return members.to_series(by_node.to_numpy()[members.values])


def nullable(values: Array) -> pl.Series:
    return pl.Series(values, nan_to_null=True)


def read_frame(result: Frame) -> tuple[pl.DataFrame, FrameKind]:
    """A result of any kind as a Polars frame, and the kind that it had."""
    table = as_table(result, "result")
    frame = table.read(table.columns)
    # pandas keeps no type for an empty column of tuples.
    untyped = [
        pl.col(name).cast(pl.List(column.dtype))
        for name, column in own_columns(frame.columns).items()
        if column.each and frame.schema[name] == pl.Null
    ]
    return frame.with_columns(untyped), FrameKind.of(table, group_columns(frame.columns))


def read_itemsets(result: Frame) -> tuple[pl.DataFrame, FrameKind]:
    """Like `read_frame`, for a result that must have its itemsets as lists."""
    frame, kind = read_frame(result)
    if "itemset" in frame.columns:
        refuse_joined(frame["itemset"])
    if frame.schema.get("itemset") != pl.List or "utility" not in frame.columns:
        raise InputError(
            "result needs the columns 'itemset', of lists, and 'utility'. "
            f"Its columns are {some(frame.columns, 40)}."
        )
    return frame, kind


def refuse_joined(itemsets: pl.Series) -> None:
    if itemsets.dtype == pl.String and len(
        joined := itemsets.filter(itemsets.str.contains(r" \| "))
    ):
        raise InputError(
            f"The itemsets are text, such as {joined[0]!r}, as a saved result has them. Read that "
            "file with read_results, which makes lists of them again."
        )


def exploded(frame: pl.DataFrame, keys: pl.Series) -> pl.DataFrame:
    """One row for each member. `keys` has each itemset as text."""
    lists = {name: c.each for name, c in own_columns(frame.columns).items() if c.each}
    if taken := {ROW_NUMBER, "itemset_key", *lists.values()} & (set(frame.columns) - set(lists)):
        raise InputError(f"result already has the column {some(taken)}. Rename it.")
    unknown = pl.lit(None).repeat_by(pl.col("itemset").list.len())
    filled = frame.with_columns(pl.col(n).fill_null(unknown) for n in lists if frame[n].has_nulls())
    numbered = filled.select(
        pl.int_range(1, pl.len() + 1).alias(ROW_NUMBER), pl.all(), itemset_key=keys
    )
    return numbered.explode(list(lists)).rename(lists)


def node_frame(scope: Scope) -> pl.DataFrame:
    """Each item and category that has sales."""
    taxonomy, totals = scope.taxonomy, scope.sales.totals
    frame = pl.DataFrame(
        {
            "node": taxonomy.ids,
            "parent": taxonomy.parent_ids,
            "label": taxonomy.labels,
            "level": taxonomy.level,
            "utility": scope.scale.to_amounts(totals.utility),
            "baskets": totals.baskets,
        }
    )
    return frame.filter(pl.col("baskets") > 0).sort("level", "node")
