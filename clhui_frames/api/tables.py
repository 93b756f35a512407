"""Tables of other shapes become the ones that are mined."""

from typing import Any, overload

import polars as pl

from ..frames.kinds import Kind
from ..frames.tables import as_table
from ..inputs.levels import edge_table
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
    return Kind.of(table).give(edge_table(table, levels, item, label))
