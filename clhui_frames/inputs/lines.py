"""The lines of the sales table, checked. Every step here works on any part of the table."""

from functools import reduce
from operator import and_
from typing import NamedTuple

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..frames.faults import refuse_rows
from ..frames.ids import clean_ids, factorize_rows
from ..frames.keys import clean_keys
from ..frames.tables import Table
from .amounts import check_numeric
from .catalog import Catalog
from .layout import SalesLayout


class Lines(NamedTuple):
    basket: pl.DataFrame
    """The columns that tell baskets apart."""
    node: Array
    factors: list[pl.Series]


def read_rows(table: Table, layout: SalesLayout) -> pl.DataFrame:
    """The columns in use, with clean ids, less the rows that are empty in all of them."""
    frame = table.read([*layout.basket, *layout.product], layout.factors)
    ids = {*layout.tid, *layout.product} - {*layout.by, *layout.factors}
    rows = pl.DataFrame([clean_ids(c, layout.table) if c.name in ids else c for c in frame])
    rows = pl.DataFrame([clean_keys(c, layout.table) if c.name in layout.by else c for c in rows])
    required = [*layout.tid, layout.item]
    if any(rows[column].has_nulls() for column in required):
        blanks = (_is_blank(rows[column]) for column in [*required, *layout.factors])
        rows = rows.filter(~reduce(and_, blanks))
        for column in required:
            _refuse_empty(rows[column], rows, layout)
    return rows


def list_products(rows: pl.DataFrame, layout: SalesLayout) -> tuple[Array, pl.DataFrame]:
    """Each row's product, and the distinct products."""
    return factorize_rows([rows[column] for column in layout.product])


def value_lines(rows: pl.DataFrame, product: Array, catalog: Catalog, layout: SalesLayout) -> Lines:
    """Drop the excluded rows, and check what the others are worth."""
    node = catalog.node[product]
    if catalog.node.min(initial=0) < 0:
        kept = node >= 0
        rows, product, node = rows.filter(pl.Series(kept)), product[kept], node[kept]

    factors = [check_numeric(rows[column], layout.table) for column in layout.factors]
    for factor in factors:
        _refuse_empty(factor, rows, layout)
    if len(factors) == 2:
        refuse_rows(
            (factors[0] < 0) & (factors[1] < 0),
            rows,
            f"{layout.table} columns {factors[0].name!r} and {factors[1].name!r} are both negative",
            "Their product would count a return as a sale. Compute each line's value with the sign "
            "that you mean, and name that column with utility=.",
        )
    if catalog.prices is not None:
        factors.append(_listed_prices(catalog.prices[product], rows[layout.item], layout))
    for factor in factors:
        if factor.dtype.is_float():
            refuse_rows(
                factor.is_infinite(),
                rows,
                f"{layout.table} has an infinite {factor.name!r}",
                "Correct or drop those rows.",
            )
    return Lines(pl.DataFrame([rows[column] for column in layout.basket]), node, factors)


def _is_blank(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        return column.str.strip_chars().fill_null("") == ""
    return (column.fill_nan(None) if column.dtype.is_float() else column).is_null()


def _refuse_empty(column: pl.Series, rows: pl.DataFrame, layout: SalesLayout) -> None:
    if column.has_nulls():
        refuse_rows(
            column.is_null(),
            rows,
            f"{layout.table} column {column.name!r} is empty (null or NaN)",
            "Fill it in, or drop those rows.",
        )


def _listed_prices(prices: pl.DataFrame, items: pl.Series, layout: SalesLayout) -> pl.Series:
    where = f"{layout.table} column {layout.item!r} has an item with"
    refuse_rows(
        prices["price"].is_null(),
        items,
        f"{where} no unit profit",
        "Give each sold item one, or leave it out with exclude=.",
    )
    refuse_rows(
        prices["several"],
        items,
        f"{where} two different unit profits",
        "Keep one for each item, or give each line its own in a column of the sales.",
    )
    return prices["price"].alias("unit_profit")


def find_runs(keys: pl.DataFrame) -> tuple[Array, Array, pl.DataFrame]:
    """Split lines into runs of one basket: (where runs start and end, their baskets, the keys).

    Sales mostly come basket by basket, so far fewer keys are hashed than there are lines.
    """
    changes = np.ones(keys.height + 1, bool)
    changes[1:-1] = False
    for column in keys:
        changes[1:-1] |= column[1:].ne_missing(column[:-1]).to_numpy()
    bounds = np.flatnonzero(changes)
    basket, distinct = factorize_rows(keys[bounds[:-1]].get_columns())
    return bounds, basket, distinct
