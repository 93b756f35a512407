"""The lines of the sales table, checked. Every step here works on any part of the table."""

from functools import reduce
from operator import and_, mul
from typing import NamedTuple

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.threads import look_up
from ..frames.column_roles import plain_numbers_in
from ..frames.faults import hidden, refuse_rows, remedy_for_gaps
from ..frames.findings import Findings
from ..frames.ids import clean_ids, factorize_rows
from ..frames.keys import clean_keys
from ..frames.names import only
from ..frames.numbers import check_numeric
from ..frames.parsing import Reading, Request
from ..frames.series import with_gaps
from ..frames.tables import Table
from ..options import listed
from .catalog import Catalog
from .expression import Expression
from .formulas import amounts_of
from .layout import SalesLayout
from .readings import profiles_in, profiles_of
from .screening import has_lists, screen
from .shapes import one_item_a_row
from .skipping import wanted_cells
from .trading_days import lines_by_hour, starting_hour, trading_days


class Lines(NamedTuple):
    rows: pl.DataFrame
    node: Array
    factors: list[pl.Series]
    """One or two columns, whose product is each line's utility."""

    def count_returns(self, layout: SalesLayout) -> int:
        """Only a quantity tells a return from a coupon or a sale at a loss."""
        if layout.worth.quantity is None:
            return 0
        quantity, *prices = self.factors
        return int(reduce(and_, (price > 0 for price in prices), quantity < 0).sum())

    def directions(self, layout: SalesLayout) -> Array | None:
        """1 where goods went out, and -1 where they came back; None if none did.

        With no quantity, the value tells.
        """
        worth = layout.worth
        tellers = self.factors[:1] if worth.quantity else self.factors
        units = [
            plain_numbers_in(c) if not c.dtype.is_numeric() else c
            for c in only(self.rows, listed(worth.units))
        ]
        if not any((column < 0).any() for column in [*units, *tellers]):
            return None
        signs = [*map(_signs, units), reduce(mul, map(_signs, tellers))]
        return pl.select(pl.coalesce(signs)).to_series().to_numpy()


def _signs(numbers: pl.Series) -> pl.Series:
    return (numbers > 0).cast(pl.Int8) - (numbers < 0).cast(pl.Int8)


def request_for(layout: SalesLayout) -> Request:
    worth, ids = layout.worth, [name for name in layout.ids if name not in layout.computed]
    operands = [name for expression in layout.expressions for name in expression.columns]
    others = [
        *layout.context.columns,
        *operands,
        *worth.columns,
        *listed(worth.units),
        *layout.fill_down,
        *layout.suspects,
    ]
    tid, of_basket = layout.stored_tid, [*layout.stored_tid, *listed(layout.trading_date)]
    if layout.item_separator:  # the amounts may be joined too
        return Request([*ids, *worth.amounts], [], others, of_basket, tid)
    filled = [] if isinstance(worth.value, Expression) else worth.columns  # it may fill its gaps
    return Request(ids, worth.amounts, others, [*of_basket, layout.item, *filled], tid)


def read_rows(table: Table, layout: SalesLayout, above: pl.DataFrame | None = None) -> Reading:
    """The columns in use, with clean ids and one item a row, less the rows that are no purchase.

    `above` is for a part of the sales: see `screen`.
    """
    worth, required = layout.worth, [*layout.stored_tid, layout.item]
    request = request_for(layout)
    if layout.untyped and table.can_skip:
        layout = layout.typed(profiles_of(table, layout.untyped, layout.profile))
    parts, unread = wanted_cells(table, request, layout)
    if layout.untyped:
        layout = layout.typed(profiles_in((p.rows for p in parts), layout.untyped, layout.profile))
    parts, findings = screen(parts, layout, above, table.as_amounts)
    frame, more = table.parsed(parts, request)
    findings += more + Findings(left_out=unread)
    del parts
    if has_lists(frame, layout):
        product = [name for name in layout.product if name not in layout.computed]
        frame = one_item_a_row(frame, table, product, worth.amounts, layout.item_separator)
        if layout.where:
            named = frame.with_columns(clean_ids(frame[layout.item], table.name))
            kept = layout.where.values(named, table.as_amounts)
            frame, findings = frame.filter(kept), findings + Findings(left_out=int((~kept).sum()))
    frame = frame.with_columns(
        expression.values(frame).alias(name) for name, expression in layout.computed.items()
    )

    def cleaned(column: pl.Series) -> pl.Series:
        if column.name in layout.by or (column.name in layout.tid and column.dtype.is_temporal()):
            return clean_keys(column, layout.table)
        return column if column.name in worth.amounts else clean_ids(column, layout.table)

    rows = frame.with_columns(cleaned(frame[name]) for name in layout.ids)
    if any(rows[column].has_nulls() for column in required):
        blanks = (with_gaps(rows[column]).is_null() for column in [*required, *worth.columns])
        rows = rows.filter(~reduce(and_, blanks))
        for column in required:
            _refuse_empty(rows[column], rows, layout)
    rows = rows if worth.quantity is None else _without_zeros(rows, rows[worth.quantity])
    if date := layout.trading_date:
        rows = rows.with_columns(_trading_days(rows[hidden(date)].alias(date), rows, layout))
    return Reading(rows, findings + Findings(table.doubts))


def _trading_days(times: pl.Series, rows: pl.DataFrame, layout: SalesLayout) -> pl.Series:
    _refuse_empty(times, rows, layout)
    if layout.first_hour is None:
        return trading_days(times, starting_hour(lines_by_hour(times, rows[layout.receipt_number])))
    return trading_days(times, layout.first_hour)


def _without_zeros(rows: pl.DataFrame, quantity: pl.Series) -> pl.DataFrame:
    if quantity.dtype == pl.Boolean:  # the flags of a melted table
        rows = rows.with_columns(quantity := quantity.cast(pl.Int64))
    is_zero = quantity.eq_missing(0) if quantity.dtype.is_numeric() else None
    return rows.filter(~is_zero) if is_zero is not None and is_zero.any() else rows


def list_products(rows: pl.DataFrame, layout: SalesLayout) -> tuple[Array, pl.DataFrame]:
    """Each row's product, and the distinct products."""
    return factorize_rows([rows[column] for column in layout.product])


def value_lines(rows: pl.DataFrame, product: Array, catalog: Catalog, layout: SalesLayout) -> Lines:
    """Drop the excluded rows, and check what the others are worth. It may take `product` over."""
    is_spare = catalog.prices is None and product.flags.writeable and product.dtype == np.int32
    node = product if is_spare else np.empty(len(product), np.int32)
    look_up(catalog.node, product, node)
    if catalog.node.min(initial=0) < 0:
        kept = node >= 0
        rows, product, node = rows.filter(pl.Series(kept)), product[kept], node[kept]

    if isinstance(layout.worth.value, Expression):
        with layout.worth.value.keeping_customers_out():
            factors = [amounts_of(layout.worth.value, rows, layout.quotable(rows), layout.table)]
    else:
        factors = [check_numeric(rows[name], layout.table) for name in layout.worth.columns]
    for factor in factors:
        _refuse_empty(factor, rows, layout)
    if len(factors) == 2:
        refuse_rows(
            (factors[0] < 0) & (factors[1] < 0),
            layout.quotable(rows),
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
                layout.quotable(rows),
                f"{layout.table} has an infinite {factor.name!r}",
                "Correct or drop those rows.",
            )
    return Lines(rows, node, factors or [pl.Series("qty", np.ones(rows.height, np.int64))])


def _refuse_empty(column: pl.Series, rows: pl.DataFrame, layout: SalesLayout) -> None:
    if column.has_nulls():
        refuse_rows(
            column.is_null(),
            layout.quotable(rows),
            f"{layout.table} column {column.name!r} is empty (null or NaN)",
            remedy_for_gaps(
                column.is_null(),
                [column.name],
                layout.stored_tid,
                "Fill it in, or drop those rows.",
            ),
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
