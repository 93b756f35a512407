"""The known exports. Each says what its columns are, what a line is worth and what is no sale.

Their expressions use our names for the columns. One that a trimmed file lacks is all null.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import polars as pl

from ..core.taxonomy import SEPARATOR
from ..frames.counts import FLAGS
from ..frames.names import Places
from ..frames.tables import Table

AMOUNTS = {
    *["qty", "price", "net", "discount"],
    *["ordered", "returned", "kept_net", "line_refund"],
    *["order_discount", "subtotal", "total", "refunded", "outstanding"],
}
"""Our names for the columns that hold numbers."""
VARIANT = " - "
"""What stands between a product's name and its variant's."""

_tid, _item, _qty, _price, _net = map(pl.col, ["tid", "item", "qty", "price", "net"])
_subtotal, _total, _refunded = map(pl.col, ["subtotal", "total", "refunded"])
_discount, _status, _utility = pl.col("discount").fill_null(0), pl.col("status"), pl.col("utility")
_cards = pl.col("cards")
"""What the order's deferred lines came to. They have left, but its totals have them."""
_NO_AMOUNT = pl.lit(None, pl.Float64)
_before_variant = _item.str.replace(f"^(.+){VARIANT}.+$", "${1}")
_paid = pl.coalesce(_total, _subtotal)
_is_wholly_refunded = (_status == "refunded") | ((_refunded >= _paid) & (_paid > 0))
_GIFT_CARD = "(?i)^e?gift card$"


def _is_set(flag: str) -> pl.Expr:
    return pl.col(flag).str.to_lowercase().replace(FLAGS) == "1"


def _is_note(quantity: pl.Expr, *values: pl.Expr) -> pl.Expr:
    """Free goods are worth nothing too, but have a product, a quantity and a price of zero."""
    is_free = pl.all_horizontal(value.fill_null(0) == 0 for value in values)
    has_no_quantity = (quantity.fill_null(0) == 0) & (quantity.count() > 0)
    return is_free & (_item.is_null() | has_no_quantity)


class Total(NamedTuple):
    """What an order's lines come to at most, by the export's own word."""

    column: str
    amount: pl.Expr
    is_least: bool = True
    """Whether they also come to no less, which they do not where it has tax in it."""


_BEFORE_OR_AFTER_TAX = [
    Total("subtotal", _subtotal - _cards),
    Total("total", pl.when(_subtotal.is_null()).then(_total - _cards), is_least=False),
]


class Need(NamedTuple):
    """A column without which the sales come out too high."""

    columns: str
    """With `|` between those of which one will do."""
    unseen: str
    is_felt: pl.Expr = pl.lit(True)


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
    discount: pl.Expr = _NO_AMOUNT
    """The order's own, which its lines share."""
    totals: Sequence[Total] = ()
    charged: pl.Expr = _utility
    """What a line adds to those totals."""
    unpaid: pl.Expr = _NO_AMOUNT
    """What those totals have that the shop will not get."""
    refunded_share: pl.Expr = _NO_AMOUNT
    """Of the order, where the export does not say which lines came back."""
    deferred: pl.Expr = pl.lit(False)
    """Gift cards and the like. They are in an order's totals, and are sales only when spent."""
    needs: Sequence[Need] = ()
    of_order: Sequence[str] = ()
    """The columns that may be on only the first line of an order."""
    statuses: Sequence[str] = ()
    """All that `status` can say, if they are known. In another language it would be misread."""
    has_own_statuses: bool = False
    """Whether a shop can add to them."""
    lists_categories: bool = False
    """Whether a product may have several, with a bare comma between them."""
    tid: pl.Expr = _tid
    date: pl.Expr = pl.col("date")
    is_month_first: bool = False
    """Whether it writes the 2nd of March as 3/2. A file that was saved as 02/03 may say either."""

    def found_in(self, header: Sequence[str]) -> dict[str, str]:
        """The header's name for each of our columns that it has."""
        places = Places(header)
        found = {
            ours: [header[at] for name in names.split("|") for at in places(name)]
            for ours, names in self.columns.items()
        }
        return {ours: names[0] for ours, names in found.items() if names}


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
        "outstanding": "Outstanding Balance",
        "status": "Financial Status",
        "cancelled": "Cancelled at",
        "date": "Created at",
        "store": "Location",
        "customer": "Email",
        "currency": "Currency",
    },
    leaving={
        "cancelled or voided orders": pl.col("cancelled").is_not_null() | (_status == "voided"),
        "expired orders": _status == "expired",
        "wholly refunded orders": _is_wholly_refunded,
        "tips": (_item == "Tip") & pl.col("sku").is_null() & _is_set("is_shipped").ne_missing(True),
    },
    computed={
        "utility": _qty * _price - _discount,
        "product": _before_variant,
        "customer": pl.col("customer").str.to_lowercase(),
    },
    # `Discount Amount` has the lines' own discounts in it, and any on shipping too.
    discount=pl.min_horizontal(
        pl.col("order_discount") - _discount.sum().over(_tid),
        _utility.sum().over(_tid) + _cards - _subtotal,
    ),
    totals=_BEFORE_OR_AFTER_TAX,
    unpaid=pl.when(_status == "paid").then("outstanding"),
    refunded_share=_refunded / pl.coalesce(_paid, _utility.sum().over(_tid) + _cards),
    deferred=_item.str.contains(f"(?i)gift ?cards?($|{VARIANT})")
    & _is_set("is_shipped").ne_missing(True),
    needs=[
        Need("status", "voided, expired and refunded orders"),
        Need("order_discount|subtotal", "the orders' discounts"),
        Need("refunded", "partial refunds", (_status == "partially_refunded").any()),
    ],
    of_order=[
        *["order_discount", "subtotal", "total", "refunded", "outstanding", "status", "cancelled"],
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
    leaving={"voids": _item.str.ends_with(" (Voided)") & (_net == 0)},
    deferred=pl.col("product").str.contains(_GIFT_CARD),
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
        "is_deferred": "Deferred",
        "store": "Location",
    },
    leaving={"voids": _is_set("status")},
    deferred=pl.coalesce(_is_set("is_deferred"), _item.str.contains(_GIFT_CARD)),
    needs=[Need("status", "voids")],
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

_is_its_total = (_utility.sum().over(_tid) + _cards - _total).abs() < 0.01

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
        "subtotal": "order_line/order_id/amount_untaxed|amount_untaxed|Untaxed Amount",
        "total": "order_line/order_id/amount_total|amount_total|Total",
        "status": "order_line/order_id/state|state|Status"
        "|order_line/state|Order Lines/Order Status",
        "date": "order_line/order_id/date_order|date_order|Order Date|create_date|Creation Date",
        "store": "order_line/order_id/warehouse_id|warehouse_id|Warehouse",
        "customer": "order_line/order_id/partner_id|partner_id|Customer"
        "|order_line/order_partner_id|Order Lines/Customer",
        "currency": "order_line/order_id/currency_id|currency_id|Currency"
        "|order_line/currency_id|Order Lines/Currency",
    },
    leaving={
        "cancelled orders": _status.is_in(["cancel", "cancelled"]),
        "quotations": _status.is_in(["draft", "sent", "quotation", "quotation sent"]),
        "notes": _is_note(_qty, _price, _net),
    },
    computed={
        # Some versions leave a zero blank.
        "utility": pl.coalesce(
            _net, _qty * _price * (1 - _discount / 100), pl.when(_price.is_null()).then(0)
        ),
        "item": _item.str.extract("(.+)"),  # a description goes on under the name
        "category": pl.col("category").str.replace_all(" / ", SEPARATOR, literal=True),
    },
    totals=_BEFORE_OR_AFTER_TAX,
    # As Odoo names them when they are sold and spent, after any internal reference.
    deferred=_item.str.contains(r"^(\[.*\] )?(Gift Card|Top-up eWallet|eWallet)$"),
    needs=[
        Need("status", "cancelled orders and quotations"),
        Need("discount|net|subtotal", "discounts", ~_is_its_total.fill_null(False).all()),
    ],
    of_order=["tid", "subtotal", "total", "status", "date", "store", "customer", "currency"],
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
_ordered, _kept_net = pl.col("ordered"), pl.col("kept_net")
_as_ordered = pl.coalesce(_net, _ordered * _price)
_after_coupons = _subtotal - pl.col("order_discount")
_is_unrefunded = (_refunded == 0).fill_null(_as_ordered.is_not_null())


def _after_woocommerces_refunds() -> pl.Expr:
    """A line's total is that of all that was ordered, even beside a quantity that is not.

    That quantity is cut to a whole number and `Item Cost` is rounded, so less than a unit is none.
    """
    line_refund, gone = pl.col("line_refund"), _net - _qty * _price
    is_short = (gone >= 0.99 * _price) & (gone > 0.005 * _qty) & (_price > 0)
    return pl.coalesce(
        _kept_net,
        pl.when(line_refund.count() > 0).then(_as_ordered - line_refund.abs().fill_null(0)),
        pl.when(_ordered - _qty >= 1).then(_as_ordered * _qty / _ordered),
        pl.when(is_short).then(_qty * _price).when((_qty == 0) & _price.is_null()).then(0),
        _as_ordered,
        _qty * _price,
    )


def _share_that_no_line_shows() -> pl.Expr:
    """The lines may show some of an order's refund, or all. They keep no more than it leaves."""
    ordered = pl.when(_as_ordered.is_not_null()).then(_as_ordered.sum().over(_tid))
    left = pl.coalesce(
        _after_coupons * (1 - _refunded / _total),
        pl.coalesce(_total, _after_coupons, ordered) - _refunded,
    )
    return pl.when(_refunded > 0).then(1 - left / _utility.sum().over(_tid))


WOOCOMMERCE = Export(
    "WooCommerce orders",
    ["tid", "item", "net|price|kept_net", "mark"],
    {  # as the plugins Advanced Order Export and WebToffee name them
        "mark": f"{_PLUGINS_OWN}|Order Status|item_total",
        "tid": "Order Number|order_number|order_id",
        "item": "Item Name|item_name|Product Name",
        "category": "Category",
        "qty": "Quantity (- Refund)",
        "ordered": "Quantity|item_quantity",
        "returned": "Quantity (Refunded)|item_refunded_qty",
        "price": "Item Cost",
        "net": "Order Line Total|Order Line (w/o tax)|item_total",
        "kept_net": "Order Line Total (- Refund)",
        "line_refund": "Order Line Total Refunded|item_refunded",
        "subtotal": "Order Subtotal Amount|order_subtotal",
        "order_discount": "Cart Discount Amount|discount_total",
        "total": "Order Total Amount|order_total",
        "refunded": "Order Refund Amount|refunded_total",
        "status": "Order Status|status",
        "date": "Order Date|order_date",
        "customer": "Email (Billing)|billing_email|customer_email",
        "currency": "Currency|order_currency",
    },
    leaving={
        "cancelled or unpaid orders": _status.is_in(_NEVER_PAID),
        "wholly refunded orders": _is_wholly_refunded,
        "notes": _is_note(pl.coalesce(_ordered, _qty), _price, _net, _kept_net)
        | pl.coalesce(_price, _net, _kept_net).is_null(),
    },
    computed={
        "qty": pl.coalesce(_qty, _ordered - pl.col("returned").abs().fill_null(0)),
        "utility": _after_woocommerces_refunds(),
        "product": _before_variant,
        "customer": pl.col("customer").str.to_lowercase(),
    },
    # The plugin can be set to leave out refunded lines, so only the other orders must add up.
    totals=[Total("subtotal", pl.when(_is_unrefunded).then(_after_coupons))],
    charged=pl.coalesce(_as_ordered, _utility),
    refunded_share=_share_that_no_line_shows(),
    needs=[
        Need("status", "cancelled, unpaid and refunded orders"),
        Need("refunded|qty|returned|kept_net|line_refund", "partial refunds"),
        Need("price|ordered|kept_net|line_refund", "refunds of part of a line", _qty.count() > 0),
    ],
    of_order=[
        *["tid", "subtotal", "order_discount", "total", "refunded"],
        *["status", "date", "customer", "currency"],
    ],
    lists_categories=True,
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
