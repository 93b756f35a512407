"""The lines of the sales table, checked. Every step here works on any part of the table."""

from functools import reduce
from operator import and_, mul
from typing import NamedTuple

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..frames.faults import refuse_rows
from ..frames.ids import clean_ids, factorize_rows
from ..frames.keys import clean_keys
from ..frames.tables import Needs, Table
from .amounts import SLICE_ROWS, check_numeric
from .catalog import Catalog
from .expression import Expression
from .layout import SalesLayout
from .shapes import one_item_a_row


class Lines(NamedTuple):
    basket: pl.DataFrame
    """The columns that tell baskets apart."""
    customer: pl.Series | None
    node: Array
    factors: list[pl.Series]
    """One or two columns, whose product is each line's utility."""

    def count_returns(self, layout: SalesLayout) -> int:
        """Only a quantity tells a return from a coupon or a sale at a loss."""
        if layout.worth.quantity is None:
            return 0
        quantity, *prices = self.factors
        return int(reduce(and_, (price > 0 for price in prices), quantity < 0).sum())

    def directions(self, layout: SalesLayout) -> Array:
        """1 where goods went out, -1 where they came back. With no quantity, the value tells."""
        tellers = self.factors[:1] if layout.worth.quantity else self.factors
        signs = ((factor > 0).cast(pl.Int8) - (factor < 0).cast(pl.Int8) for factor in tellers)
        return reduce(mul, signs).to_numpy()


def read_rows(table: Table, layout: SalesLayout) -> pl.DataFrame:
    """The columns in use, with clean ids and one item a row, less the rows that are no purchase."""
    worth, required = layout.worth, [*layout.tid, layout.item]
    filled = [] if isinstance(worth.value, Expression) else worth.columns  # it may fill its gaps
    if layout.item_separator:  # the amounts may be joined too
        frame = table.read([*layout.ids, *worth.columns], [], Needs(layout.tid, layout.basket))
    else:
        frame = table.read(layout.ids, worth.columns, Needs([*required, *filled], layout.basket))
    frame = one_item_a_row(frame, table, layout.product, worth.columns, layout.item_separator)

    def cleaned(column: pl.Series) -> pl.Series:
        is_time = column.name in layout.tid and column.dtype.is_temporal()
        if column.name in layout.by or is_time:
            return clean_keys(column, layout.table)
        return column if column.name in worth.columns else clean_ids(column, layout.table)

    rows = pl.DataFrame(list(map(cleaned, frame)))
    if any(rows[column].has_nulls() for column in required):
        blanks = (_is_blank(rows[column]) for column in [*required, *worth.columns])
        rows = rows.filter(~reduce(and_, blanks))
        for column in required:
            _refuse_empty(rows[column], rows, layout)
    return rows if worth.quantity is None else _without_zeros(rows, rows[worth.quantity])


def _without_zeros(rows: pl.DataFrame, quantity: pl.Series) -> pl.DataFrame:
    if quantity.dtype == pl.Boolean:  # the flags of a melted table
        rows = rows.with_columns(quantity := quantity.cast(pl.Int64))
    is_zero = quantity.eq_missing(0) if quantity.dtype.is_numeric() else None
    return rows.filter(~is_zero) if is_zero is not None and is_zero.any() else rows


def list_products(rows: pl.DataFrame, layout: SalesLayout) -> tuple[Array, pl.DataFrame]:
    """Each row's product, and the distinct products."""
    return factorize_rows([rows[column] for column in layout.product])


def value_lines(rows: pl.DataFrame, product: Array, catalog: Catalog, layout: SalesLayout) -> Lines:
    """Drop the excluded rows, and check what the others are worth."""
    node = np.empty(len(product), np.int32)
    for start in range(0, len(product), SLICE_ROWS):  # NumPy would first widen all the codes
        node[start : start + SLICE_ROWS] = catalog.node[product[start : start + SLICE_ROWS]]
    if catalog.node.min(initial=0) < 0:
        kept = node >= 0
        rows, product, node = rows.filter(pl.Series(kept)), product[kept], node[kept]

    amounts = {name: check_numeric(rows[name], layout.table) for name in layout.worth.columns}
    if isinstance(layout.worth.value, Expression):
        factors = [layout.worth.value.evaluate(amounts, rows, layout.table)]
    else:
        factors = [amounts[name] for name in layout.worth.columns]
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
    return Lines(
        pl.DataFrame([rows[column] for column in layout.basket]),
        None if layout.customer is None else clean_ids(rows[layout.customer], layout.table),
        node,
        factors or [pl.Series("qty", np.ones(rows.height, np.int64))],
    )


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
