"""Tables of other shapes become the ones that are mined."""

from typing import Any, overload

import polars as pl

from ..frames.kinds import FrameKind
from ..frames.libraries import as_table
from ..frames.names import only
from ..inputs.levels import edge_table
from ..inputs.wide import Wide, properties_in
from ..options import Names
from .keywords import AnyFrame, FrameT, Untyped


@overload
def taxonomy_from_columns(
    products: FrameT | pl.LazyFrame,
    levels: Names,
    *,
    item: str | None = "item",
    label: str | None = None,
) -> FrameT: ...
@overload
def taxonomy_from_columns(
    products: Untyped, levels: Names, *, item: str | None = "item", label: str | None = None
) -> Any: ...
def taxonomy_from_columns(
    products: AnyFrame, levels: Names, *, item: str | None = "item", label: str | None = None
) -> Any:
    """Turn a product table with one column a level into a (child, parent, label) frame.

    A category is named by its path, `GROCERY > CHEESE`, and empty levels are skipped. A numeric
    code, or a name that would clash with another node's, carries its column: `aisle=24`.

    Args:
        products: A frame of any kind. The result is of the same kind.
        levels: The columns of the hierarchy, top first.
        item: The column of product ids, or None when that is the last of `levels`.
        label: A column of display names; by default `label`, if there is one.

    Examples:
        >>> import polars as pl
        >>> products = pl.DataFrame({"item": ["brie"], "dept": ["DAIRY"], "aisle": ["CHEESE"]})
        >>> taxonomy_from_columns(products, ["dept", "aisle"]).rows()
        [('brie', 'DAIRY > CHEESE', None), ('DAIRY > CHEESE', 'DAIRY', None)]
    """
    table = as_table(products, "products")
    return FrameKind.of(table).give(edge_table(table, levels, item, label))


@overload
def from_wide(frame: FrameT | pl.LazyFrame, *, tid: str | None = None) -> FrameT: ...
@overload
def from_wide(frame: Untyped, *, tid: str | None = None) -> Any: ...
def from_wide(frame: AnyFrame, *, tid: str | None = None) -> Any:
    """Turn a table with a column for each item, of flags or counts, into `tid`, `item` and `qty`.

    Zero, False and empty cells make no line. A column named like a store, a customer, a date or a
    period is no item, and is kept after `tid`. A sparse table is never made dense.

    Args:
        frame: A frame of any kind. The result is of the same kind.
        tid: The column of basket ids. By default it is one called `tid`, else an unnamed first
            column, else a named pandas index, else the row's number from 0.

    Examples:
        >>> import pandas as pd
        >>> from_wide(pd.DataFrame({"tea": [2, 1], "jam": [1, 0]}))
           tid item  qty
        0    0  tea    2
        1    0  jam    1
        2    1  tea    1
    """
    source = as_table(frame, "frame")
    wide = Wide(source, tid, properties_in(source))
    lines = only(wide.lines(), wide.columns)
    lines.columns = ["tid", *lines.columns[1:]]
    return FrameKind(source.library).give(lines)
