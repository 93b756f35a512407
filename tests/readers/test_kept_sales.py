"""An export counts what the shop kept. The orders are made up, under the vendors' headers."""
# ruff: noqa: E501

import random
from fractions import Fraction

import polars as pl
import pytest

from clhui_frames import InputError, InputWarning, mine_clhui, read_export

SHOPIFY = """\
Name,Financial Status,Subtotal,Total,Discount Amount,Refunded Amount,Lineitem quantity,Lineitem name,Lineitem price,Lineitem requires shipping
#1,partially_refunded,80.00,100.00,0.00,25.00,1,Kettle,60.00,true
#1,,,,,,2,Tea,10.00,true
#2,paid,63.00,70.00,2.00,0.00,1,Kettle,60.00,true
#2,,,,,,1,Birthday gift card,5.00,true
#3,expired,60.00,70.00,0.00,0.00,1,Kettle,60.00,true
#4,paid,35.00,35.00,0.00,0.00,1,Corner Shop Gift Card - 25,25.00,false
#4,,,,,,1,Tea,10.00,true
"""


@pytest.fixture
def read(files):
    def read(text, *dropped):
        frame = pl.read_csv(text.encode(), infer_schema=False).drop(dropped)
        files({"o.csv": frame.write_csv()})
        return read_export("o.csv")

    return read


def values(exported):
    return {(tid, item): worth for tid, item, worth in exported[0]["tid", "item", "utility"].rows()}


def test_shopifys_lines_share_a_refund(read, clhui):
    assert values(read(SHOPIFY)) == {
        ("#1", "Kettle"): 45,
        ("#1", "Tea"): 15,
        ("#2", "Kettle"): 58.15,
        ("#2", "Birthday gift card"): 4.85,
        ("#4", "Tea"): 10,
    }
    said = clhui("summary", "o.csv").out
    assert "1 line of expired orders, 1 line of gift cards and the like, 20.00 of partial" in said
    assert values(read(SHOPIFY, "Total"))["#1", "Kettle"] == 41.25
    assert values(read(SHOPIFY, "Total", "Subtotal"))["#1", "Kettle"] == 41.25
    assert "#1" not in read(SHOPIFY.replace(",25.00,1,K", ",90.00,1,K"), "Total")[0]["tid"]
    assert values(read(SHOPIFY.replace(",25.00,1,K", ",-5.00,1,K")))["#1", "Kettle"] == 60


@pytest.mark.parametrize("seed", range(4))
def test_each_order_keeps_its_share_to_the_cent(read, seed):
    rng, rows, exact = random.Random(seed), [SHOPIFY.splitlines()[0]], {}
    for order in range(50):
        cents = [rng.randint(0, 5000) for _ in range(rng.randint(1, 4))]
        discount = rng.randint(0, sum(cents) // 2)
        total = sum(cents) - discount + rng.randint(1, 900)
        refund = rng.choice([0, rng.randrange(total)])
        fields = ",".join(str(n / 100) for n in (sum(cents) - discount, total, discount, refund))
        for line, own in enumerate(cents):
            rows.append(f"#{order},paid,{fields},1,item {line},{own / 100},true")
            kept = (1 - Fraction(discount, sum(cents))) * (1 - Fraction(refund, total))
            exact[f"#{order}", f"item {line}"] = own * kept
    found = {line: round(100 * worth) for line, worth in values(read("\n".join(rows))).items()}
    assert all(abs(found[line] - exact[line]) <= 2 for line in exact)
    for order in {order for order, _ in exact}:
        assert abs(sum(found[line] - exact[line] for line in exact if line[0] == order)) <= 0.5


WOO = """\
Order Number,Order Status,Order Subtotal Amount,Cart Discount Amount,Order Total Amount,Order Refund Amount,Item Name,Quantity,Quantity (- Refund),Item Cost,Order Line Total,Order Line Total Refunded,Order Line Total (- Refund),Category
1,Completed,210,0,220,180,Parka,1,0,150,150,150,0,Coats
1,Completed,210,0,220,180,Beanie,2,1,30,60,30,30,"Hats,Offers"
2,Completed,11,1,20,0,Cap,3,3,3.33,10,0,10,Hats
2,Completed,11,1,20,0,Sticker,1,1,0,0,0,0,"Bits, Bobs"
3,Completed,40,0,50,5,Fedora,1,1,40,40,0,40,"Apparel,Hats"
"""
REFUNDS = ["Order Line Total Refunded", "Order Line Total (- Refund)"]


@pytest.mark.parametrize(
    "dropped",
    [
        [],
        REFUNDS[1:],
        REFUNDS,
        [*REFUNDS, "Quantity"],
        [*REFUNDS, "Item Cost"],
        [*REFUNDS, "Quantity", "Order Line Total"],
        ["Quantity", "Item Cost", "Order Line Total", REFUNDS[0]],
    ],
    ids=str,
)
def test_woocommerce_is_net_of_refunds_whichever_columns_say_so(read, dropped):
    expected = {("1", "Beanie"): 30, ("2", "Cap"): 10, ("2", "Sticker"): 0, ("3", "Fedora"): 36}
    if "Order Line Total" in dropped and REFUNDS[1] in dropped:
        expected["2", "Cap"] = 9.99
    assert values(read(WOO, *dropped)) == expected


def test_a_weight_that_was_cut_to_a_whole_number_is_no_refund(read):
    lines = "1,Completed,Ham,1,8,12\n1,Completed,Brie,0,8,4\n1,Completed,Pins,1000,0.12,124\n"
    header = "Order Number,Order Status,Item Name,Quantity (- Refund),Item Cost,Order Line Total\n"
    assert read(header + lines)[0]["utility"].to_list() == [12, 4, 124]


def test_webtoffees_refunds_are_taken_off(read):
    header = "order_id,status,item_name,item_quantity,item_total,item_refunded,item_refunded_qty\n"
    lines = "1,completed,Belt,2,20,10,1\n1,completed,Cap,1,7,7,1\n1,completed,Pin,1,2,,\n"
    assert read(header + lines)[0]["item", "qty", "utility"].rows() == [
        ("Belt", 1, 10),
        ("Pin", 1, 2),
    ]


def test_a_product_is_under_one_of_its_listed_categories(read):
    assert dict(read(WOO)[1].rows()) == {
        "Beanie": "Hats",
        "Cap": "Hats",
        "Fedora": "Hats",
        "Sticker": "Bits, Bobs",
    }


TOAST = """\
Order #,Order Date,Menu Item,Net Price,Qty,Void?,Deferred
1,3/2/26 6:05 PM,Soup,6.00,1,false,false
1,3/2/26 6:05 PM,Roll,2.00,1,false,false
1,3/2/26 6:05 PM,Gift Card,40.00,1,false,true
1,3/2/26 6:05 PM,Deposit,90.00,1,false,true
"""


def test_gift_cards_are_no_sales(read, clhui):
    assert read(TOAST)[0]["utility"].sum() == 8
    assert "less 2 lines of gift cards and the like" in clhui("summary", "o.csv").out
    assert "Gift Card" not in read(TOAST, "Deferred")[0]["item"]
    square = "Transaction ID,Item,Qty,Net Sales\na,Soup,1,6\na,eGift Card,1,40\na,Roll (Voided),1,0"
    assert values(read(square)) == {("a", "Soup"): 6}
    odoo = "name,state,order_line/product_id,order_line/price_subtotal,amount_untaxed\n"
    odoo += "S1,sale,Gift Card,50,50\nS2,sale,Desk,80,30\n,,Gift Card,-50,\n"
    assert values(read(odoo)) == {("S2", "Desk"): 80}


ODOO = """\
name,amount_untaxed,order_line/state,order_line/currency_id,order_line/product_id,order_line/product_id/categ_id,order_line/product_uom_qty,order_line/price_unit,order_line/price_subtotal
S1,300,Sales Order,EUR,Drone,All / Toys / Flying,1,300,300
,,Sales Order,EUR,Leaflet,All,1,0,0
,,Sales Order,EUR,,,0,0,0
S2,0,Sales Order,EUR,Leaflet,All,5,0,0
,,Sales Order,EUR,Toys,All / Toys,1,,
S3,700,Cancelled,EUR,Drone,All / Toys / Flying,2,350,700
S4,9000,Sales Order,JPY,Drone,All / Toys / Flying,1,9000,9000
"""


def test_odoos_free_goods_stay_and_its_lines_give_the_status_and_currency(read, mine):
    sales, taxonomy = read(ODOO)
    assert sales["tid"].to_list() == ["S1", "S1", "S2", "S2", "S4"]
    assert dict(taxonomy.rows()) == {
        "Drone": "All > Toys > Flying",
        "Leaflet": "All",
        "Toys": "All > Toys",
        "All > Toys > Flying": "All > Toys",
        "All > Toys": "All",
    }
    with pytest.raises(InputError, match="'EUR', 'JPY'"):
        mine_clhui(sales, taxonomy, 1)
    assert mine("o.csv --where \"currency = 'EUR'\"")["Leaflet+Drone"] == 300


@pytest.mark.parametrize(
    ("text", "line", "short", "above", "total"),
    [
        (SHOPIFY, 2, "'Subtotal', by 20.00 in all: '#1'", "'Subtotal', by 20.00", 133),
        (ODOO, 7, None, "'amount_untaxed', by 9,000.00 JPY", 9300),
        (ODOO.replace("S1,300", "S1,330"), 3, "'amount_untaxed', by 30.00 EUR", None, None),
        (WOO, 3, "'Order Subtotal Amount', by 10.00", "'Order Subtotal Amount', by 10.00", 76),
    ],
    ids=["shopify", "odoo above", "odoo short", "woocommerce"],
)
def test_orders_are_held_to_their_stated_totals(read, text, line, short, above, total):
    lines = text.splitlines(keepends=True)
    if short:
        with pytest.warns(InputWarning, match=f"In 1 order of o.csv .* short of the {short}"):
            read("".join(lines[:line] + lines[line + 1 :]))
    if above:
        with pytest.warns(InputWarning, match=f"In 1 order of o.csv .* above the {above}"):
            sales, _ = read("".join(lines[: line + 1] + lines[line:]))
        assert sales["utility"].sum() == pytest.approx(total)


def test_a_paid_order_with_a_balance_is_pointed_out(read):
    text = SHOPIFY.replace("Refunded Amount", "Outstanding Balance")
    with pytest.warns(InputWarning, match="outstanding though it is paid, by 25.00 in all: '#1'"):
        read(text.replace("partially_refunded", "paid"))


@pytest.mark.parametrize(
    ("text", "dropped", "unseen"),
    [
        (SHOPIFY, ["Financial Status"], "voided, expired and refunded orders"),
        (SHOPIFY, ["Discount Amount", "Subtotal"], "the orders' discounts"),
        (SHOPIFY, ["Refunded Amount"], "partial refunds"),
        (TOAST, ["Void?"], "voids"),
        (WOO, ["Order Status"], "cancelled, unpaid and refunded orders"),
        (WOO, ["Order Refund Amount", "Quantity (- Refund)", *REFUNDS], "partial refunds"),
        (WOO, ["Item Cost", "Quantity", *REFUNDS], "refunds of part of a line"),
        (ODOO, ["order_line/state"], "cancelled orders and quotations"),
        (ODOO, ["order_line/price_subtotal", "amount_untaxed"], "discounts"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_trimmed_file_says_what_cannot_be_seen(read, text, dropped, unseen):
    with pytest.warns(InputWarning, match=f"o.csv has no column '.*', so {unseen} cannot be seen"):
        read(text, *dropped)


def test_the_subtotal_shows_the_discounts_by_itself(read):
    assert values(read(SHOPIFY, "Discount Amount")) == values(read(SHOPIFY))


WOO_ORDER = "Order Number,Order Status,Order Total Amount,Order Refund Amount,Item Name,Quantity (- Refund),Item Cost"
ODOO_ORDER = (
    "name,state,amount_untaxed,amount_total,order_line/product_id,order_line/price_subtotal"
)
SHOPIFY_ORDER = (
    "Name,Financial Status,Discount Amount,Lineitem quantity,Lineitem name,Lineitem price"
)
KEPT = {
    "a refund that is partly on a line": (
        f"{WOO_ORDER},Order Subtotal Amount,Cart Discount Amount\n"
        "1,Completed,120,72,Pin,0,10,100,0\n1,Completed,120,72,Hat,1,90,100,0",
        40,
    ),
    "a refund with tax that a line shows": (
        f"{WOO_ORDER},Order Subtotal Amount,Cart Discount Amount\n"
        "1,Completed,120,12,Pin,0,10,100,0\n1,Completed,120,12,Hat,1,90,100,0",
        90,
    ),
    "a refunded line that is left out": (
        f"{WOO_ORDER},Order Line Total\n1,Completed,100,40,Hat,1,60,60",
        60,
    ),
    "a refund beside only a total": (f"{WOO_ORDER}\n1,Completed,100,30,Hat,1,100", 70),
    "an eWallet": (
        f"{ODOO_ORDER}\nS1,sale,50,50,Top-up eWallet,50\nS2,sale,30,30,Desk,80\n,,,,eWallet,-50",
        80,
    ),
    "a gift card with a reference": (
        f"{ODOO_ORDER}\nS1,sale,60,60,[GC] Gift Card,50\n,,,,Pen,10",
        10,
    ),
    "tax that is withheld": (f"{ODOO_ORDER}\nS1,sale,100,85,Advice,100", 100),
    "a return with tax": (f"{ODOO_ORDER}\nS1,sale,,-120,Desk,-100", -100),
    "a total that shows no discount": (
        "name,state,amount_total,order_line/product_id,order_line/product_uom_qty,order_line/price_unit\n"
        "S1,sale,20,Pen,2,10",
        20,
    ),
    "a discount beside a gift card": (
        f"{SHOPIFY_ORDER}\n#1,paid,10,1,Tea,50\n#1,,,1,Acme - Gift Card,100\n#1,,,1,Giftcard - Gold - 5,5",
        40,
    ),
    "a discount that is more than the goods": (f"{SHOPIFY_ORDER}\n#1,paid,10,1,Tea,4", 0),
}


@pytest.mark.parametrize("case", KEPT)
def test_what_is_kept(read, case):
    text, kept = KEPT[case]
    assert read(text)[0]["utility"].sum() == kept


def test_lines_are_lowered_to_what_a_gift_card_and_the_customer_paid(read):
    with pytest.warns(InputWarning, match="above the 'amount_total', by 20.00"):
        sales, _ = read(f"{ODOO_ORDER}\nS1,sale,,10,Desk,120\n,,,,Gift Card,-90")
    assert sales["utility"].sum() == 100


def test_an_exchange_keeps_its_lines_beside_an_order_with_a_discount(read):
    lines = "#1,paid,0,1,Tea,5\n#1,,,-1,Jam,5\n#2,paid,1,1,Tea,5"
    assert read(f"{SHOPIFY_ORDER}\n{lines}")[0]["utility"].to_list() == [5, -5, 4]


def test_an_order_that_has_lost_its_first_line_is_pointed_out(read):
    header, _, *others = SHOPIFY.splitlines()
    with pytest.warns(InputWarning, match="no status or total for 1 order: '#1'"):
        read("\n".join([header, *others]))


def test_a_sole_category_comes_before_a_larger_one(read):
    lines = ['Cap,1,1,"Hats,Sale"', "Hat,1,1,Hats", 'Pin,1,1,"Bits,Sale"', 'Pen,1,1,"Bits,Sale"']
    text = "\n".join([f"{WOO_ORDER},Category", *(f"1,Completed,4,0,{line}" for line in lines)])
    assert dict(read(text)[1].rows())["Cap"] == "Hats"


def test_a_later_file_may_refund_a_free_line(files):
    header = "Transaction ID,Item,Qty,Net Sales\n"
    files(
        {"s/1.csv": header + "a,Tea,2,10\na,Cup,1,0", "s/2.csv": header + "a,Tea,-1,-5\na,Cup,-1,0"}
    )
    assert read_export("s")[0]["utility"].sum() == 5
