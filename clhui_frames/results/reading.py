"""The result frames that a caller hands back."""

import polars as pl

from ..errors import InputError, some
from ..frames.kinds import FrameKind
from ..frames.libraries import as_table
from ..frames.tables import Frame
from .columns import group_columns, own_columns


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
