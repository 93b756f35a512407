"""What is worth saying about a result."""

import polars as pl

from ..core.taxonomy import Taxonomy
from ..errors import InputError, warn
from ..frames.column_roles import named_like
from ..inputs.layout import Layout

FEW_ROWS = 10


def warn_of_one_product(result: pl.DataFrame, taxonomy: Taxonomy) -> None:
    """A department may well be in most rows. A single product seldom is, if it is merchandise."""
    if result.height < FEW_ROWS:
        return
    members = result["itemset"].explode()
    products = members.filter(~members.is_in(taxonomy.parent_ids.drop_nulls().implode()))
    for product, rows in products.value_counts().sort("count", "itemset").tail(1).rows():
        if rows * 2 > result.height:
            warn(
                f"{product!r} is in {rows / result.height:.0%} of the rows. If it is no "
                f"merchandise, like postage or bags, leave it out with exclude={product!r}."
            )


def require_customer(layout: Layout) -> str:
    if layout.sales.customer is None:
        likely = "".join(map(repr, named_like("customer", layout.columns)[:1]))
        raise InputError(
            f"To list customers, name the column that says who bought: customer={likely}"
        )
    return layout.sales.customer


def suggest_customer(layout: Layout) -> None:
    unused = [name for name in layout.columns if name not in layout.sales.ids]
    names = named_like("customer", unused)
    if names and layout.sales.customer is None:
        warn(
            "One regular customer can make a bundle. To rule that out, and if that column says who "
            f"bought, write customer={names[0]!r}."
        )
