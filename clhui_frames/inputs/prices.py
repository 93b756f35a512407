"""Unit profits that are given by item."""

from collections.abc import Mapping, Sequence
from numbers import Number
from typing import Any

import polars as pl

from ..errors import InputError
from ..frames.ids import clean_ids, standard_spelling
from ..frames.libraries import as_table
from ..frames.numbers import check_numeric
from ..frames.series import from_objects, is_instance


def read_price_list(unit_profit: Any, item: str) -> tuple[pl.Series, pl.Series]:
    """The (items, unit profits) of a mapping, a pandas Series or a two-column frame."""
    if isinstance(unit_profit, Mapping) or is_instance(unit_profit, "pandas", "Series"):
        items = from_objects(list(unit_profit.keys()), is_amount=False).alias("item")
        values = unit_profit.values
        prices = from_objects(list(values()) if callable(values) else unit_profit, is_amount=True)
        return clean_ids(items, "unit_profit"), prices.alias("unit_profit")
    if isinstance(unit_profit, Number | Sequence | pl.Series):
        raise InputError(
            "unit_profit must be a column's name, or a mapping, pandas Series or two-column frame "
            f"by item, not {unit_profit!r}."
        )
    table = as_table(unit_profit, "unit_profit")
    columns = table.columns
    if len(columns) != 2:
        raise InputError(
            f"A unit_profit frame has two columns, the item and its unit profit, not {columns}."
        )
    key = table.find(item) or table.find("item") or columns[0]
    price = columns[1 - columns.index(key)]
    frame = table.read([key], [price])
    return clean_ids(frame[key], table.name), frame[price]


def prices_of(products: pl.Series, items: pl.Series, prices: pl.Series, table: str) -> pl.DataFrame:
    """For each product, its `price` (or null) and whether it has `several`."""
    listed = pl.DataFrame(
        {"item": standard_spelling(items.cast(pl.String)), "price": check_numeric(prices, table)}
    )
    by_item = (
        listed.drop_nulls()
        .group_by("item")
        .agg(
            pl.col("price").first(),
            several=pl.col("price").cast(pl.Float64).round(10).n_unique() > 1,
        )
    )
    wanted = pl.DataFrame({"item": standard_spelling(products.cast(pl.String))})
    return wanted.join(by_item, on="item", how="left", maintain_order="left").drop("item")
