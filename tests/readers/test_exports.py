"""Made-up orders under the vendors' headers."""
# ruff: noqa: E501

import csv
import io
import random
from contextlib import suppress
from datetime import datetime
from fractions import Fraction
from unicodedata import normalize

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from clhui_frames import InputError, mine_clhui, read_export
from tests.cases import worths

SHOPIFY = """\
Name,Email,Financial Status,Currency,Subtotal,Total,Discount Amount,Created at,Lineitem quantity,\
Lineitem name,Lineitem price,Lineitem sku,Lineitem requires shipping,Cancelled at,Refunded Amount,\
Source,Lineitem discount
#7,Ann@example.org,paid,EUR,27.00,33.00,9.00,2026-03-02 23:10:00 +0100,2,Mug - Blue,12.00,MB,true,,0.00,web,6.00
#7,Ann@example.org,,,,,,2026-03-02 23:10:00 +0100,1,Tea,12.00,T,true,,,,0.00
#7,Ann@example.org,,,,,,2026-03-02 23:10:00 +0100,1,Tip,1.50,,false,,,,0.00
#8,ann@example.org,partially_refunded,EUR,24.00,24.00,4.50,2026-03-04 08:00:00 +0100,1,Mug - Red,12.00,MR,true,,2.00,pos,0.00
#8,ann@example.org,,,,,,2026-03-04 08:00:00 +0100,1,Tea,12.00,T,true,,,,0.00
#9,bo@example.org,paid,EUR,12.00,12.00,0.00,2026-03-05 08:00:00 +0100,1,Tea,12.00,T,true,2026-03-06 08:00:00 +0100,0.00,web,0.00
#9,bo@example.org,,,,,,2026-03-05 08:00:00 +0100,1,Mug - Red,0.00,MR,true,,,,0.00
#10,bo@example.org,refunded,EUR,12.00,12.00,0.00,2026-03-07 08:00:00 +0100,1,Tea,12.00,T,true,,12.00,web,0.00
"""
PRODUCTS = """\
Handle,Title,Product Category,Type,Variant SKU
mug,Mug,Home > Kitchen > Cups,,MB
mug,,,,MR
tea,Leaf tea,Food > Drinks,Pantry,T
"""
SQUARE = """\
Date,Time,Category,Item,Qty,Price Point Name,Gross Sales,Net Sales,Transaction ID,Location,Customer ID
2026-03-02,08:05:00,None,Coffee,1.0,Large,$4.00,$3.50,aX,Quay,", "
2026-03-02,08:05:00,Cakes,Bun,2.0,Regular,$3.00,$3.00,aX,Quay,", "
2026-03-14,17:30:00,Coffee,Coffee,1.0,Regular,$3.00,$3.00,bY,Hill,C1
2026-03-14,17:30:00,Cakes,Bun,1.0,Regular,$1.50,$1.50,bY,Hill,C1
2026-03-15,09:00:00,Cakes,Bun,-1.0,Regular,-$1.50,-$1.50,cZ,Hill,C1
"""
TOAST = """\
Location,Order Id,Order #,Order Date,Menu Item,Menu Group,Net Price,Qty,Void?
Quay,9E+17,4,3/2/26 6:05 PM,Fish,Tacos,9.50,1,false
Quay,9E+17,4,3/2/26 6:05 PM,Beer,Drinks,10.00,2,false
Hill,9E+17,4,3/2/26 6:05 PM,Fish,Salads,12.00,1,false
Quay,9E+17,4,3/4/26 6:05 PM,Fish,Tacos,9.50,1,false
Quay,9E+17,4,3/4/26 6:05 PM,Beer,Drinks,5.00,1,true
"""
ODOO = """\
Order Reference,Order Date,Customer,Status,Order Lines/Product,Order Lines/Description,\
Order Lines/Quantity,Order Lines/Unit Price,Order Lines/Subtotal
S1,2026-03-02 10:00:00,Ann,Sales Order,Desk,"Desk
in oak",1,200.00,180.50
,,,,,Bring it upstairs,0,0.00,0.00
,,,,Lamp,Lamp,2,15.00,30.00
S2,2026-03-14 10:00:00,Bo,Cancelled,Desk,Desk,1,200.00,200.00
,,,,Lamp,Lamp,1,15.00,15.00
S3,2026-03-15 10:00:00,Bo,Quotation,Desk,Desk,1,200.00,200.00
"""
WOO = """\
Order Number,Order Status,Order Date,Email (Billing),Item Name,Quantity (- Refund),Item Cost
51,Completed,2026-03-02 10:00,a@example.org,"Hoodie - Blue, Logo",2,20.25
51,Completed,2026-03-02 10:00,a@example.org,Belt,1,5.00
51,Completed,2026-03-02 10:00,a@example.org,Cap,0,7.00
51,Completed,2026-03-02 10:00,a@example.org,Leave it at the door,1,
52,Cancelled,2026-03-14 10:00,b@example.org,Belt,1,5.00
53,Failed,2026-03-15 10:00,b@example.org,Belt,1,5.00
"""
TOFFEE = """\
order_id,order_date,status,customer_id,customer_email,item_name,item_quantity,item_subtotal,item_total,item_refunded
3,2026-03-14 10:00:00,completed,0,a@example.org,Belt,2,10.00,8.50,
3,2026-03-14 10:00:00,completed,0,a@example.org,Cap,1,7.00,7.00,
4,2026-03-15 10:00:00,refunded,0,b@example.org,Cap,1,7.00,7.00,7.00
"""
CASES = {
    "shopify": (SHOPIFY, 2, 49, {"Mug+Tea": 49, "Mug": 27.2, "Mug - Blue": 16.2, "Tea": 21.8}),
    "square": (SQUARE, 3, 9.5, {"Bun+Coffee": 11, "Coffee - Regular": 3, "Coffee (category)": 6.5}),
    "toast": (TOAST, 3, 41, {"Beer+Fish (Tacos)": 19.5, "Salads": 12, "Drinks": 10}),
    "odoo": (ODOO, 1, 210.5, {"Desk+Lamp": 210.5}),
    "woocommerce": (WOO, 1, 45.5, {"Belt+Hoodie": 45.5, "Hoodie - Blue, Logo": 40.5}),
    "webtoffee": (TOFFEE, 1, 15.5, {"Belt+Cap": 15.5}),
}
trimmed = pytest.mark.filterwarnings("ignore:.* has no column .* cannot be seen")
each_export = pytest.mark.parametrize("name", CASES)


def by_sorted_names(found):
    return {"+".join(sorted(names)): utility for names, utility in found}


@each_export
def test_in_python_and_through_the_command(files, mine, name):
    text, baskets, total, some = CASES[name]
    files({"orders.csv": text})
    sales, taxonomy = read_export("orders.csv")
    assert (sales["tid"].n_unique(), sales["utility"].sum()) == (baskets, total)
    assert sales["date"].dt.month().unique().item() == 3
    found = by_sorted_names(worths(mine_clhui(sales, taxonomy, 1)).items())
    assert found.items() >= some.items()
    assert by_sorted_names((k.split("+"), v) for k, v in mine("orders.csv").items()) == found


def typed(cell):
    """As a spreadsheet takes a cell that it opens."""
    readings = [float, lambda text: {"true": True, "false": False}[text], datetime.fromisoformat]
    readings += [lambda text, f=f: datetime.strptime(text, f) for f in ("%m/%d/%y %I:%M %p", "%X")]
    for read in readings if "+0" not in cell else []:
        with suppress(ValueError, KeyError):
            return read(cell.replace("$", ""))
    return cell


def in_german(value):
    if isinstance(value, bool):
        return "WAHR" if value else "FALSCH"
    if isinstance(value, datetime):
        return (
            f"{value:%X}"
            if value.year == 1900
            else f"{value:%d.%m.%Y %H:%M}".removesuffix(" 00:00")
        )
    return f"{value:g}".replace(".", ",") if isinstance(value, float) else value


@each_export
def test_saved_again_by_a_spreadsheet(files, name):
    files({"orders.csv": CASES[name][0]})
    rows = [list(map(typed, row)) for row in csv.reader(io.StringIO(CASES[name][0]))]
    with xlsxwriter.Workbook("orders.xlsx", {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["Orders of March"], [], *rows]):
            sheet.write_row(number, 0, row)
    csv.writer(text := io.StringIO(), delimiter=";").writerows(map(in_german, row) for row in rows)
    files({"german.csv": text.getvalue().encode("utf-8-sig")})
    (sales, taxonomy), *others = map(read_export, ["orders.csv", "orders.xlsx", "german.csv"])
    for other, tree in others:
        # Once it is 02.03.2026, nothing in Toast's two days says which is the month.
        unsettled = ["date"] * (name == "toast" and other is others[-1][0])
        assert other.drop("tid", *unsettled).equals(sales.drop("tid", *unsettled))
        assert (other["date"].dtype == pl.String) == bool(unsettled)
        assert other["tid"].n_unique() == sales["tid"].n_unique()
        assert tree.equals(taxonomy)


@each_export
def test_spellings_that_look_alike_are_one(files, name):
    text = CASES[name][0].replace("Tea", "Thé").replace("Quay", "Quaé").replace("Cakes", "Cakés")
    header, *lines = text.splitlines(keepends=True)
    lines[::2] = (normalize("NFD", line).replace(" - ", "\xa0-\xa0") for line in lines[::2])
    files({"clean.csv": text, "typed.csv": "".join([header, *lines])})
    for clean, other in zip(read_export("clean.csv"), read_export("typed.csv"), strict=True):
        assert other.equals(clean)


def test_the_command_says_what_it_did_and_takes_other_flags(files, clhui, mine):
    files({"o.csv": SHOPIFY, "p.csv": PRODUCTS, "t.csv": "child,parent\nMug,Gifts\n"})
    said = clhui("summary", "o.csv").out
    assert "Shopify orders, less 2 lines of cancelled or voided orders, 1 line of wholly" in said
    assert "1 line of tips" in said
    assert clhui("customers", "o.csv", "--of", "Mug").out.splitlines()[1:] == [
        "ann@example.org,2,27.2,2026-03-04"
    ]
    assert mine("o.csv --taxonomy p.csv")["Cups+Pantry"] == 49
    assert mine("o.csv --taxonomy t.csv")["Gifts+Tea"] == 49
    assert mine("o.csv --by Source --top-k 1") == {"pos Mug+Tea": 22, "web Mug+Tea": 27}
    assert mine("o.csv --where \"Source = 'pos'\" --no-date")["Tea"] == 11
    as_it_is = "o.csv --tid Name --item 'Lineitem name' --utility 'Lineitem price'"
    assert mine(as_it_is)["Tip"] == 1.5
    mine("o.csv --tid Name", refused="known export: Shopify orders. Leave out --tid, --item")


def test_a_flag_sees_the_exports_own_column(files, mine):
    files({"o.csv": SQUARE, "w.csv": WOO.replace("Failed", "Shipped")})
    assert mine(
        "o.csv --where \"Date <= '2026-03-14' AND Item <> 'Coffee'\"", warned="two items"
    ) == {
        "Bun": 4.5,
        "Cakes": 4.5,
    }
    assert "None" not in mine("o.csv --levels Category")
    assert mine("w.csv", warned="'shipped', which count as sales")["Belt"] == 10


def test_a_frame_of_one_is_told_of_read_export():
    with pytest.raises(InputError, match="Square items. With read_export"):
        mine_clhui(pd.read_csv(io.StringIO(SQUARE)), top_k=1)


@trimmed
def test_a_product_is_found_by_its_longest_title_or_by_its_sku(files):
    lines = "".join(
        f"#1,1,{name},1,{sku}\n"
        for name, sku in [
            ("Box - Gift", ""),
            ("Box - Gift - XL", ""),
            ("Box - XL", ""),
            ("Tea", "T"),
        ]
    )
    header = "Name,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku\n"
    files({"o.csv": header + lines, "p.csv": PRODUCTS + "g,Box - Gift,,Sets,\nb,Box,,,\n"})
    assert dict(read_export("o.csv", "p.csv")[1].rows()) == {
        "Box - Gift - Regular": "Box - Gift",
        "Box - Gift - XL": "Box - Gift",
        "Box - Gift": "Sets",
        "Box - XL": "Box",
        "Box": None,
        "Tea": "Leaf tea",
        "Leaf tea": "Pantry",
    }


@trimmed
@pytest.mark.parametrize("seed", range(4))
def test_shopify_lines_share_the_discount_and_add_up_in_any_order(files, seed):
    rng, rows, exact = random.Random(seed), [], {}
    for order in range(60):
        lines = [
            (rng.randint(1, 3), rng.randint(50, 900), rng.choice([0, 0, 35])) for _ in range(4)
        ]
        owns = [qty * cents - off for qty, cents, off in lines]
        rest, on_shipping = (
            rng.choice([0, sum(owns), rng.randrange(sum(owns))]),
            rng.choice([0, 495]),
        )
        fields = [
            (sum(owns) - rest) / 100,
            (rest + on_shipping + sum(off for *_, off in lines)) / 100,
        ]
        for item, ((qty, cents, off), own) in enumerate(zip(lines, owns, strict=True)):
            rows.append([f"#{order}", f"i{item}", qty, cents / 100, off / 100, *fields])
            fields, exact[f"#{order}", f"i{item}"] = (
                [None, None],
                own * (1 - Fraction(rest, sum(owns))),
            )
    header = ["Name", *(f"Lineitem {n}" for n in ["name", "quantity", "price", "discount"])]
    frame = pl.DataFrame(rows, [*header, "Subtotal", "Discount Amount"], orient="row")
    files(
        {
            "o.csv": frame.write_csv(),
            "m.csv": frame.sample(fraction=1, shuffle=True, seed=seed).write_csv(),
        }
    )
    sales, mixed = (read_export(name)[0].sort("tid", "item") for name in ("o.csv", "m.csv"))
    assert sales.equals(mixed)
    cents = {(tid, item): round(100 * value) for tid, item, _, value in sales.rows()}
    assert all(abs(cents[line] - exact[line]) <= 1 for line in exact)
    for order in {order for order, _ in exact}:
        assert sum(cents[line] - exact[line] for line in exact if line[0] == order) == 0


def test_dates_that_nothing_settles_are_left_unused(files, clhui):
    files({"o.csv": WOO.replace("2026-03-02", "2/3/2026").replace("2026-03-1", "2/3/202")})
    assert "could be day-first or month-first" in clhui("summary", "o.csv").out
    assert "from 2026-03-02" in clhui("summary", "o.csv", "--date-format", "%d/%m/%Y").out


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"a.csv": SHOPIFY, "b.csv": SHOPIFY[:-20]}, "Several files have the orders '#7', '#8'"),
        ({"a.csv": ODOO.replace("Cancelled", "Annulé")}, "'Status'.*'annulé'.*in English"),
        ({"a.csv": TOAST.replace("true", "PRAWDA")}, "'Void\\?'.*'prawda'"),
        ({"a.csv": SQUARE + ",,,,4.0,,,$9.50,,,\n"}, "lacks the order.*skip_incomplete=True"),
        ({"a.csv": TOFFEE, "b.csv": TOFFEE.replace("completed", "refunded")}, "Several files"),
        ({"a.csv": TOFFEE.replace("completed", "fertig").replace("refunded", "x")}, "in English"),
        (
            {
                "a.csv": "name,order_line/name,order_line/price_subtotal\n"
                + "S1,a,1\n" * 6
                + ",b,1\n" * 6
            },
            "sorted",
        ),
        ({"a.csv": "Order Number,Name,Quantity,Item Cost\n1,Ann,1,2\n"}, "none of the known"),
        ({"a.csv": PRODUCTS}, "none of the known exports"),
    ],
)
def test_what_would_be_misread_is_refused(files, contents, message):
    files({f"in/{name}": text for name, text in contents.items()})
    with pytest.raises(InputError, match=message):
        read_export("in")


def test_a_file_with_our_own_columns_is_read_as_it_is(files, mine):
    files({"s.csv": "tid,Transaction ID,Item,Net Sales,utility\n1,a,tea,1,5\n1,b,jam,1,2\n"})
    assert mine("s.csv")["jam+tea"] == 7


@pytest.mark.parametrize(
    ("items", "flags", "said"),
    [
        (
            ["Mug, blue", "Mug, red", "Cup, blue", "Cup, red"],
            "",
            {"warned": "No order .* two items"},
        ),
        (["Mug|Cup"] * 12, "", {}),
        (["Mug|Cup"] * 12, "--by 'Lineitem name'", {"refused": r"--levels\.$"}),
    ],
)
def test_no_advice_turns_the_reading_of_an_export_off(files, clhui, mine, items, flags, said):
    """The lines of each order have one price, as if that were its total."""
    lines = (
        f'#{number},paid,0,1,"{item}",{number + 1}\n'
        for number, own in enumerate(items)
        for item in own.split("|")
    )
    header = (
        "Name,Financial Status,Discount Amount,Lineitem quantity,Lineitem name,Lineitem price\n"
    )
    files({"o.csv": header + "".join(lines)})
    mine(f"o.csv {flags}", **said)
    assert "--tid" not in clhui("summary", "o.csv").err
