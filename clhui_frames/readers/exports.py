"""A shop's own export becomes sales and a taxonomy, as its declaration says."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import polars as pl

from ..errors import InputError, counted, some, warn
from ..frames.faults import refuse_rows
from ..frames.findings import Findings
from ..frames.ids import standard_spelling
from ..frames.parsing import Request
from ..frames.sheets import ORIGIN
from ..frames.tables import Table
from ..inputs.dates import EITHER_ORDER, Spelling, days_in
from ..inputs.first_lines import refuse_sorted
from ..inputs.menus import with_hierarchy, with_listed_products, with_one_category
from ..inputs.orders import as_charged, less_refunds
from ..inputs.vendors import AMOUNTS, EXPORTS, SHOPIFY, SHOPIFY_PRODUCTS, Export, export_of
from ..options import Names, StorageOptions, listed
from .dialect import Dialect, Hints
from .paths import Source
from .tables import open_table

SALES_COLUMNS = ["tid", "item", "qty", "utility", "date", "store", "customer", "currency"]
_NAMES = dict.fromkeys(export.name for export in EXPORTS)
_REQUIRED = ["tid", "item", "utility"]
_SORT_KEYS = ["item", "category", "qty", "ordered", "price", "net"]
_IS_VOID = (pl.col("qty") == 0) & (pl.col("utility").fill_null(0) == 0)


class ExportedSales(NamedTuple):
    sales: pl.DataFrame
    taxonomy: pl.DataFrame
    remark: str
    """Which export it is, and what was left out of it."""


def read_export(
    source: Source,
    products: Source | None = None,
    *,
    columns: Names = (),
    separator: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: Names | None = None,
    skip_incomplete: bool = False,
    storage_options: StorageOptions = None,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Read the orders of Shopify, Square, Toast, Odoo or WooCommerce as `(sales, taxonomy)`.

    The export is known by its header. Cancelled orders, gift cards and the like leave, and a line's
    `utility` is its value after discounts and refunds. The sales also have `date`, `store`,
    `customer` and `currency` where the export does. The other keywords are those of `read_table`.

    Args:
        source: A file, folder or glob, as a path or a URL, or a list of them.
        products: Shopify's export of the products, which gives its orders their categories.
        columns: More of the export's columns to keep, as text: for `by=` or `where=`.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("orders_export.csv").write_text(
        ...     "Name,Financial Status,Subtotal,Lineitem quantity,Lineitem name,Lineitem price\\n"
        ...     "#1001,paid,7.00,2,Tea - Large,4.00\\n"
        ...     "#1001,,,1,Jam,2.00\\n"
        ... )
        >>> mine_clhui(*read_export("orders_export.csv"), "90%").rows()
        [(['Jam', 'Tea'], 7.0, [1, 1]), (['Jam', 'Tea - Large'], 7.0, [1, 2])]
    """
    dialect = Dialect(separator, encoding, decimal, sheet, True, skip_incomplete, storage_options)
    hints = Hints.of(dialect)
    listing = None if products is None else open_table(products, [], hints)
    table = open_table(source, [], dialect)
    return exported_sales(table, listing, listed(columns))[:2]


def exported_sales(table: Table, listing: Table | None, columns: Iterable[str]) -> ExportedSales:
    if (export := export_of(table.columns)) is None:
        raise InputError(
            f"{table.name} is none of the known exports: {', '.join(_NAMES)}. "
            f"Its columns are {table.listing()}. Read it with read_table."
        )
    more = [table.require(name, "columns") for name in columns if name not in SALES_COLUMNS]
    names = export.found_in(table.columns)
    lines, left_out = _lines(table, export, more), list[str]()
    lines = lines.with_columns(date=_dates(lines.select(export.date).to_series(), export))
    lines = lines.with_columns(tid=export.tid)
    _refuse_overlap(lines)
    lines = _without(lines, export.leaving, left_out)
    for name, values in [("utility", pl.col("net")), *export.computed.items()]:
        lines = lines.with_columns(values.alias(name))
    lines = _complete(lines.with_columns(product=pl.coalesce("product", "item")), table, export)
    lines = lines.with_columns(cards=pl.when(export.deferred).then("utility").sum().over("tid"))
    lines = _without(lines, {"gift cards and the like": export.deferred}, left_out)
    _warn_of_missing_columns(lines, export, names, table.name)
    lines, refunds = less_refunds(as_charged(lines, export, names, table.name), export)
    lines = lines.with_columns(pl.col("utility").round(6))  # which clears the traces of floats
    lines = _without(lines, {"no quantity": _IS_VOID}, left_out)
    if refunds:
        left_out.append(f"{refunds} of partial refunds, shared among their orders' lines")
    if export.lists_categories:
        lines = with_one_category(lines)
    if listing:
        lines = with_listed_products(lines, _products(listing, export))
    lines = lines.sort(pl.col("date").min().over("tid"), maintain_order=True)
    lines, taxonomy = with_hierarchy(lines)
    filled = [name for name in SALES_COLUMNS if name in _REQUIRED or lines[name].count()]
    kept = {name: lines[f"_{name}"] for name in more}
    if (category := names.get("category")) in kept:
        kept[category] = lines["category"]  # without Square's `None`
    sales = lines[filled].with_columns(**kept)
    return ExportedSales(
        sales, taxonomy, ", less ".join(filter(None, [export.name, ", ".join(left_out)]))
    )


def _without(
    lines: pl.DataFrame, leaving: Mapping[str, pl.Expr], left_out: list[str]
) -> pl.DataFrame:
    """It adds to `left_out` what has left, in words."""
    for what, is_out in leaving.items():
        if (kept := lines.remove(is_out)).height < lines.height:
            left_out.append(f"{counted(lines.height - kept.height, 'line')} of {what}")
            lines = kept
    return lines


def _warn_of_missing_columns(
    lines: pl.DataFrame, export: Export, found: dict[str, str], table: str
) -> None:
    for need in export.needs:
        ours = need.columns.split("|")
        if found.keys().isdisjoint(ours) and lines.select(need.is_felt).item():
            names = export.columns[ours[0]].split("|")
            name = next((name for name in names if name[0].isupper()), names[0])
            warn(
                f"{table} has no column {name!r}, so {need.unseen} cannot be seen, and the "
                "sales may be too high. Export it again with that column."
            )


def _lines(table: Table, export: Export, more: list[str]) -> pl.DataFrame:
    """Under our names, with an order's fields on all its lines. The others get a `_` before."""
    theirs = export.found_in(table.columns)
    key, amounts = export.needed[0], [theirs[n] for n in theirs if n in AMOUNTS]
    ids = [theirs[name] for name in (key, "item") if name in theirs]
    others = [*theirs.values(), *more, *[ORIGIN] * bool(table.origins)]
    rows, findings = table.lines(Request(ids, amounts, others))
    (findings + Findings(table.doubts)).report()

    def column(name: str) -> pl.Series:
        dtype = pl.Float64 if name in AMOUNTS else pl.String
        if name not in theirs:
            return pl.Series(dtype=dtype).clear(rows.height)
        return standard_spelling(rows[theirs[name]].cast(dtype))

    names = {*export.columns, *AMOUNTS, *SALES_COLUMNS, "status", "product", "category"}
    lines = pl.DataFrame({name: column(name) for name in names}).with_columns(
        pl.col("status").str.to_lowercase().str.strip_prefix("wc-"),
        *(rows[name].alias(f"_{name}") for name in more),
        file=rows[ORIGIN] if table.origins else pl.lit(table.name),
    )
    if key in export.of_order:
        for own in lines.drop_nulls("item").partition_by("file"):
            named = {ours: own[ours].alias(name) for ours, name in theirs.items()}
            refuse_sorted(named[key], [named[n] for n in _SORT_KEYS if n in named], own["file"][0])
        lines = lines.with_columns(pl.col(key).forward_fill().over("file"))
    is_alone = (pl.col(f"_{name}").count().over(key) <= 1 for name in more if export.of_order)
    shared = [*export.of_order, *(c.name for c in lines.select(is_alone) if c.all())]
    lines = lines.with_columns(
        pl.col(n).first(ignore_nulls=True).over(key, "file") for n in shared if n != key
    )
    _check_statuses(lines["status"], export, f"{table.name} column {theirs.get('status')!r}")
    return lines


def _check_statuses(statuses: pl.Series, export: Export, column: str) -> None:
    is_unknown = ~statuses.is_in(export.statuses or statuses.implode())
    if not export.has_own_statuses or is_unknown.all():
        problem = f"{column} has a value that {export.name} do not"
        remedy = "It says which lines are sales, so export them again in English."
        refuse_rows(is_unknown, statuses, problem, remedy)
    elif is_unknown.any():
        others = statuses.filter(is_unknown).unique().sort()
        warn(f"{column} has {some(others)}, which count as sales.")


def _dates(text: pl.Series, export: Export) -> pl.Series:
    """In doubt they stay text, so that a question says why they are unused, or takes a format."""
    spelling = Spelling.of(days_in(text))
    is_as_exported = export.is_month_first and text.str.contains(r"^[1-9]\d?/[1-9]\d?/").all()
    if spelling.doubt == EITHER_ORDER and is_as_exported:
        spelling = Spelling("%m %d %Y")
    dates = spelling.read(text)
    return text if spelling.doubt or dates.count() < text.count() else dates


def _complete(lines: pl.DataFrame, table: Table, export: Export) -> pl.DataFrame:
    has_gap = pl.any_horizontal(pl.col(_REQUIRED).is_null())
    is_incomplete = lines.select(has_gap & ~_IS_VOID.fill_null(False)).to_series()
    if not table.skip_incomplete:
        refuse_rows(
            is_incomplete,
            lines[_REQUIRED],
            f"{table.name} is read as {export.name}, and lacks the order, the item or its value",
            "Complete those rows, or drop them, such as totals, with skip_incomplete=True.",
        )
    Findings(skipped_rows=Counter({table.name: int(is_incomplete.sum())})).report()
    return lines.filter(~is_incomplete)


def _refuse_overlap(lines: pl.DataFrame) -> None:
    """A refund may come in a later export than its sale."""
    if lines["file"].n_unique() < 2:
        return
    is_refund = pl.any_horizontal(pl.col("net", "qty").fill_null(0) < 0)
    twice = lines.drop_nulls("tid").filter(pl.col("file").n_unique().over("tid", is_refund) > 1)
    if twice.height:
        first = twice.filter(tid=twice["tid"][0])["file"].unique(maintain_order=True)
        raise InputError(
            f"Several files have the orders {some(twice['tid'].unique(maintain_order=True))}, as "
            f"do {first[0]} and {first[1]}. Export days that do not overlap, of one shop."
        )


def _products(listing: Table, export: Export) -> pl.DataFrame:
    if export is not SHOPIFY or not export_of(listing.columns, [SHOPIFY_PRODUCTS]):
        raise InputError(
            f"{listing.name} must be Shopify's export of products, with Handle and Title, beside "
            "its export of orders. The other exports have their categories in them."
        )
    return _lines(listing, SHOPIFY_PRODUCTS, []).with_columns(**SHOPIFY_PRODUCTS.computed)
