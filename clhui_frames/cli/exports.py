"""A known export needs no flags."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from ..frames.libraries import as_table
from ..frames.tables import Table
from ..inputs.expression import names_in
from ..inputs.vendors import SHOPIFY_PRODUCTS, export_in, export_of
from ..options import DataOptions, listed
from ..readers.dialect import Dialect
from ..readers.exports import exported_sales
from ..readers.tables import open_table
from .arguments import given

OWN_READING = ("tid", "item", "qty", "utility", "unit_profit")
"""The flags that say to read a file as it is."""


def is_export(sales: Table, arguments: Namespace) -> bool:
    is_told = any(flag in arguments for flag in OWN_READING) or arguments.format != "table"
    return not is_told and export_in(sales) is not None


def open_export(
    sales: Table, tables: Sequence[Table], arguments: Namespace, dialect: Dialect
) -> tuple[Table, list[Table], dict[str, Any]]:
    """(The sales, the taxonomy, the keywords that go with them.) Exports fit in one process."""
    options = DataOptions(**given(arguments, DataOptions))
    if sales.parts:
        sales = open_table(arguments.sales, [], dialect)
    listings = [table for table in tables if export_of(table.columns, [SHOPIFY_PRODUCTS])]
    tables = [table for table in tables if not export_of(table.columns, [SHOPIFY_PRODUCTS])]
    sheets = [sheet for table in listings for sheet in table.sheets]
    named = [
        *listed(getattr(arguments, "by", None)),
        *names_in(options.where or ""),
        *listed(options.within),
        *listed(options.levels),
        *filter(None, [options.label, options.customer, options.date]),
    ]
    rows, edges, remark = exported_sales(
        replace(sales, has_integer_ids=False),
        replace(listings[0], sheets=sheets, has_integer_ids=False) if sheets else None,
        dict.fromkeys(str(name) for name in named if sales.find(str(name))),
    )
    if options.customer not in (None, "customer"):
        rows = rows.drop("customer", strict=False)
    remarks = {"export": remark, **sales.remarks}
    read = replace(as_table(rows, sales.name), is_file=True, remarks=remarks)
    keywords = {"customer": "customer"} if "customer" in rows.columns else {}
    if options.levels is None and all(table.find(options.parent) for table in tables):
        tables = [_grafted(edges, tables, options, sales.name)]
    return read, tables, keywords


def _grafted(
    edges: pl.DataFrame, tables: Sequence[Table], options: DataOptions, name: str
) -> Table:
    """The user's own taxonomy decides for the nodes that it lists."""
    names = [options.child, options.parent]
    edges = edges.rename(dict(zip(edges.columns, names, strict=True)))
    for table in tables:
        columns = [table.require(options.child, "child"), table.require(options.parent, "parent")]
        columns += listed(table.find(str(options.label or "label")))
        own = table.read(columns).cast(pl.String).rename(dict(zip(columns, names, strict=False)))
        edges = pl.concat([own, edges.join(own, on=options.child, how="anti")], how="diagonal")
        name = table.name
    return as_table(edges, name)
