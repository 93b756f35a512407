"""The known exports. Each says what its columns are, what a line is worth and what is no sale.

Their expressions use our names for the columns. One that a trimmed file lacks is all null.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import polars as pl

from ..frames.counts import FLAGS
from ..frames.tables import Table, places_of

AMOUNTS = {"qty", "price", "net", "discount", "order_discount", "subtotal", "total", "refunded"}
"""Our names for the columns that hold numbers."""
VARIANT = " - "
"""What stands between a product's name and its variant's."""

_tid, _item, _qty, _price, _net = map(pl.col, ["tid", "item", "qty", "price", "net"])
_discount, _status = pl.col("discount").fill_null(0), pl.col("status")
_is_note = (_price.fill_null(0) == 0) & (_net.fill_null(0) == 0)
_before_variant = _item.str.replace(f"^(.+){VARIANT}.+$", "${1}")


class Export(NamedTuple):
    name: str
    needed: Sequence[str]
    """The columns by which it is known, its key first. Of `net|price`, either will do."""
    columns: Mapping[str, str]
    """Their names for each of ours, the best first, with `|` between them."""
    leaving: Mapping[str, pl.Expr] = {}
    """The lines that are no sales, by what the command calls them."""
    computed: Mapping[str, pl.Expr] = {}
    """In turn, from the lines that stay. By default `utility` is `net`, and `product` is `item`."""
    of_order: Sequence[str] = ()
    """The columns that may be on only the first line of an order."""
    statuses: Sequence[str] = ()
    """All that `status` can say, if they are known. In another language it would be misread."""
    has_own_statuses: bool = False
    """Whether a shop can add to them."""
    tid: pl.Expr = _tid
    date: pl.Expr = pl.col("date")
    is_month_first: bool = False
    """Whether it writes the 2nd of March as 3/2. A file that was saved as 02/03 may say either."""

    def found_in(self, header: Sequence[str]) -> dict[str, str]:
        """The header's name for each of our columns that it has."""
        found = {
            ours: [header[at] for name in names.split("|") for at in places_of(name, header)]
            for ours, names in self.columns.items()
        }
        return {ours: names[0] for ours, names in found.items() if names}


def _after_shopifys_discounts() -> dict[str, pl.Expr]:
    """`Discount Amount` has the lines' own discounts in it, and any on shipping too.

    Shares are rounded as running totals, so that an order's whole cents add up.
    """
    own, whole, running, rest = map(pl.col, ["own", "whole", "running", "rest"])

    def share_of(amount: pl.Expr) -> pl.Expr:
        is_all = (whole - amount).abs() < 1e-6
        return pl.when(is_all).then(rest).otherwise((rest * amount.round(6) / whole).round(2))

    stated = pl.col("order_discount") - pl.col("discount").sum().over(_tid)
    return {
        "own": _qty * _price - _discount,
        "whole": own.sum().over(_tid),
        "running": own.cum_sum().over(_tid, order_by=[_item, own]),
        "rest": pl.min_horizontal(stated, whole - pl.col("subtotal")).clip(0),
        "utility": own - (share_of(running) - share_of(running - own)).fill_nan(0).fill_null(0),
    }


SHOPIFY = Export(
    "Shopify orders",
    ["tid", "item", "qty", "price"],
    {
        "tid": "Name",
        "item": "Lineitem name",
        "qty": "Lineitem quantity",
        "price": "Lineitem price",
        "discount": "Lineitem discount",
        "sku": "Lineitem sku",
        "is_shipped": "Lineitem requires shipping",
        "order_discount": "Discount Amount",
        "subtotal": "Subtotal",
        "total": "Total",
        "refunded": "Refunded Amount",
        "status": "Financial Status",
        "cancelled": "Cancelled at",
        "date": "Created at",
        "store": "Location",
        "customer": "Email",
        "currency": "Currency",
    },
    leaving={
        "cancelled or voided orders": pl.col("cancelled").is_not_null() | (_status == "voided"),
        "wholly refunded orders": (_status == "refunded")
        | ((pl.col("refunded") >= pl.col("total")) & (pl.col("total") > 0)),
        "tips": (_item == "Tip")
        & pl.col("sku").is_null()
        & pl.col("is_shipped").str.to_lowercase().replace(FLAGS).ne_missing("1"),
    },
    computed={
        **_after_shopifys_discounts(),
        "product": _before_variant,
        "customer": pl.col("customer").str.to_lowercase(),
    },
    of_order=[
        *["order_discount", "subtotal", "total", "refunded", "status", "cancelled"],
        *["date", "store", "customer", "currency"],
    ],
)

SHOPIFY_PRODUCTS = Export(
    "Shopify products",
    ["handle", "product"],
    {
        "handle": "Handle|URL handle",
        "product": "Title",
        "type": "Type",
        "category": "Product Category",
        "sku": "Variant SKU|SKU",
    },
    computed={
        "category": pl.coalesce(
            "type", pl.col("category").replace("Uncategorized", None).str.extract(r"([^> ][^>]*)$")
        )
    },
    of_order=["product", "type", "category"],
)

SQUARE = Export(
    "Square items",
    ["tid", "item", "net"],
    {
        "tid": "Transaction ID",
        "item": "Item",
        "variant": "Price Point Name",
        "category": "Category",
        "qty": "Qty",
        "net": "Net Sales",
        "date": "Date",
        "time": "Time",
        "store": "Location",
        "customer": "Customer ID",
    },
    computed={
        "product": _item,
        "item": _item + (VARIANT + pl.col("variant").replace("Regular", None)).fill_null(""),
        "category": pl.col("category").replace("None", None),
        "customer": pl.col("customer").str.extract(r"(\w[^,]*)"),
    },
    # A workbook gives a day a time, and a time a day.
    date=pl.col("date").str.strip_suffix(" 00:00:00")
    + (" " + pl.col("time").str.extract(r"(\d+:\d\d.*)")).fill_null(""),
)

TOAST = Export(
    "Toast item selections",
    ["tid", "date", "item", "net"],
    {
        "tid": "Order #",
        "date": "Order Date",
        "item": "Menu Item",
        "category": "Menu Group",
        "qty": "Qty",
        "net": "Net Price",
        "status": "Void?",
        "store": "Location",
    },
    leaving={"voids": _status.replace(FLAGS) == "1"},
    computed={
        # "Chicken" under Tacos is another dish than under Salads.
        "item": pl.when(pl.col("category").drop_nulls().n_unique().over(_item) > 1)
        .then(_item + (" (" + pl.col("category") + ")").fill_null(""))
        .otherwise(_item),
    },
    statuses=[*FLAGS, "0", "1"],
    # Numbers start again each day, and a spreadsheet rounds the long `Order Id`.
    tid=pl.format(
        "{}{} #{}",
        (pl.col("store") + " ").fill_null(""),
        pl.col("date").cast(pl.String).str.head(19),
        _tid,
    ),
    is_month_first=True,
)

ODOO = Export(
    "Odoo sale orders",
    ["tid", "item", "net|price"],
    {
        "tid": "order_line/order_id/name|name|Order Reference|order_line/order_id|id",
        "item": "order_line/product_id|order_line/product_id/name|Order Lines/Product"
        "|order_line/name|Order Lines/Description",
        "category": "order_line/product_id/categ_id|Order Lines/Product/Product Category",
        "qty": "order_line/product_uom_qty|Order Lines/Quantity",
        "price": "order_line/price_unit|Order Lines/Unit Price",
        "discount": "order_line/discount|Order Lines/Discount (%)",
        "net": "order_line/price_subtotal|Order Lines/Subtotal",
        "status": "order_line/order_id/state|state|Status",
        "date": "order_line/order_id/date_order|date_order|Order Date",
        "store": "order_line/order_id/warehouse_id|warehouse_id|Warehouse",
        "customer": "order_line/order_id/partner_id|partner_id|Customer",
        "currency": "order_line/order_id/currency_id|currency_id|Currency",
    },
    leaving={
        "cancelled orders": _status.is_in(["cancel", "cancelled"]),
        "quotations": _status.is_in(["draft", "sent", "quotation", "quotation sent"]),
        "notes": _is_note,
    },
    computed={
        "utility": pl.coalesce(_net, _qty * _price * (1 - _discount / 100)),
        "item": _item.str.extract("(.+)"),  # a description goes on under the name
    },
    of_order=["tid", "status", "date", "store", "customer", "currency"],
    statuses=[
        *["draft", "sent", "sale", "done", "cancel"],
        *["quotation", "quotation sent", "sale order", "sales order", "locked", "cancelled"],
    ],
)

_NEVER_PAID = [
    "cancelled",
    "failed",
    "pending",
    "pending payment",
    "draft",
    "checkout-draft",
    "trash",
]
_PLUGINS_OWN = "Item #|Quantity (- Refund)|Order Line Total|Email (Billing)"
WOOCOMMERCE = Export(
    "WooCommerce orders",
    ["tid", "item", "net|price", "mark"],
    {  # as the plugins Advanced Order Export and WebToffee name them
        "mark": f"{_PLUGINS_OWN}|Order Status|item_total",
        "tid": "Order Number|order_number|order_id",
        "item": "Item Name|item_name|Product Name",
        "category": "Category",
        "qty": "Quantity (- Refund)|Quantity|item_quantity",
        "price": "Item Cost",
        "net": "Order Line Total (- Refund)|Order Line Total|item_total",
        "status": "Order Status|status",
        "date": "Order Date|order_date",
        "customer": "Email (Billing)|billing_email|customer_email",
        "currency": "Currency|order_currency",
    },
    leaving={
        "cancelled or unpaid orders": _status.is_in(_NEVER_PAID),
        "wholly refunded orders": _status == "refunded",
        "notes": _is_note,
    },
    computed={
        "utility": pl.coalesce(_net, _qty * _price),
        "product": _before_variant,
        "customer": pl.col("customer").str.to_lowercase(),
    },
    of_order=["tid", "status", "date", "customer", "currency"],
    statuses=[*_NEVER_PAID, "refunded", "completed", "processing", "on hold", "on-hold"],
    has_own_statuses=True,
)
# Anywhere else, `Name` is more likely the customer's.
OLD_WOOCOMMERCE = WOOCOMMERCE._replace(
    columns={**WOOCOMMERCE.columns, "item": "Name", "mark": _PLUGINS_OWN}
)

EXPORTS = [SHOPIFY, SQUARE, TOAST, ODOO, WOOCOMMERCE, OLD_WOOCOMMERCE]


def export_of(header: Sequence[str], among: Sequence[Export] = EXPORTS) -> Export | None:
    for export in among:
        found = export.found_in(header).keys()
        if all(found & set(names.split("|")) for names in export.needed):
            return export
    return None


def export_in(sales: Table) -> Export | None:
    """None too for one that has been given our own columns, which say how to read it."""
    return None if sales.find("tid") and sales.find("item") else export_of(sales.columns)
