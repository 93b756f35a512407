"""Made-up rows under the headers of real exports: the suggested command runs, and is right."""

import csv
import io

import pandas as pd
import pytest

from clhui_frames import InputError, prepare

# Each cell names what fills it.
EXPORTS = {
    "etsy": (
        "Sale Date=day,Item Name=name,Buyer=customer,Quantity=qty,Price=price,Order Shipping=4.5,"
        "Item Total=value,Transaction ID=row,Listing ID=name,Date Shipped=day,Order ID=order,SKU="
    ),
    "loyverse": (
        "Date=time,Receipt number=order,Receipt type=Sale,Category=category,SKU=name,Item=name,"
        "Quantity=qty,Gross sales=99,Net sales=value,Cost of goods=1,Gross profit=1,Store=Main"
    ),
    "superstore": (
        "Row ID=row,Order ID=order,Order Date=day,Ship Date=day,Customer ID=customer,Region=West,"
        "Product ID=name,Category=Food,Sub-Category=category,Product Name=name,Sales=value,"
        "Quantity=qty,Discount=0.2,Profit=1.5"
    ),
    "online retail": (
        "InvoiceNo=order,StockCode=name,Description=name,Quantity=qty,InvoiceDate=time,"
        "UnitPrice=price,CustomerID=customer,Country=France"
    ),
    "dunnhumby": (
        "household_key=customer,BASKET_ID=order,DAY=1,PRODUCT_ID=name,QUANTITY=qty,"
        "SALES_VALUE=value,STORE_ID=364,RETAIL_DISC=-0.6,TRANS_TIME=1631"
    ),
    "instacart": "order_id=order,product_id=name,add_to_cart_order=line,reordered=1",
    "bread basket": "Date=day,Time=clock,Transaction=order,Item=name",
}
WITHOUT_MONEY = {"instacart", "bread basket"}
ORDERS = [[("tea", 2, 1.5), ("jam", 1, 4)], [("tea", 1, 1.5)], [("jam", 3, 4), ("tea", 1, 1.5)]] * 2


def export(layout):
    header, fills = zip(*(cell.split("=") for cell in layout.split(",")), strict=True)
    rows = [header]
    for number, lines in enumerate(ORDERS, 1):
        day = f"2026-03-0{number}"
        for line, (name, qty, price) in enumerate(lines, 1):
            cells = {
                **{"order": f"#100{number}", "row": len(rows), "line": line, "name": name},
                **{
                    "qty": qty,
                    "price": price,
                    "value": qty * price,
                },
                **{
                    "category": f"{name}s",
                },
                **{"day": day, "clock": "09:30:00", "time": f"{day} 09:30"},
                **{"customer": f"c{number % 2}"},
            }
            rows.append([cells.get(fill, fill) for fill in fills])
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("name", EXPORTS)
def test_the_suggested_command_runs_and_is_right(files, mine, name):
    files({"my export.csv": export(EXPORTS[name])})
    command = mine("'my export.csv'", refused='\nTry: clhui mine "my export.csv" --minutil 1 ')
    result = mine(command.partition(" mine ")[2])
    expected = (6, 4, 8) if name in WITHOUT_MONEY else (12, 32, 41)
    assert (result["tea"], result["jam"], result["jam+tea"]) == expected, command
    assert ("--levels" in command) == ("=category" in EXPORTS[name])
    assert ("--customer" in command) == ("=customer" in EXPORTS[name])


PLAIN = (
    "Order ID=order,Customer ID=customer,Category=category,Product Name=name,Quantity=qty,"
    "Unit Price=price"
)


def test_a_flag_that_was_wrong_is_replaced_and_the_others_stay(files, mine):
    files({"s.csv": export(PLAIN)})
    command = mine("s.csv --tid Order --qty Quantity", refused="no column 'Order'")
    assert command.replace(" --scheduler local", "") == (
        'Try: clhui mine s.csv --qty Quantity --minutil 1 --tid "Order ID" --item "Product Name" '
        '--unit-profit "Unit Price" --levels Category --customer "Customer ID"'
    )


def test_in_python_it_is_the_keywords():
    sales = pd.read_csv(io.StringIO(export(PLAIN)))
    with pytest.raises(InputError) as refusal:
        prepare(sales)
    keywords = eval(f"dict({str(refusal.value).partition('Try: ')[2]})")
    assert prepare(sales, **keywords).summary().total_utility == 44


@pytest.mark.parametrize(
    ("products", "flags"),
    [
        (
            "item,Sub-Category,Department\ntea,Hot,Food\njam,Sweet,Food\n",
            "--levels Department,Sub-Category",
        ),
        ("sku,category\ntea,Food\njam,Food\n", "--levels category --child sku"),
    ],
)
def test_a_taxonomys_columns_are_suggested_too(files, mine, products, flags):
    files({"s.csv": export("tid=order,item=name,qty=qty"), "p.csv": products})
    mine("s.csv --taxonomy p.csv", refused=f"Try: .*{flags}$")
    assert mine(f"s.csv --taxonomy p.csv {flags}")["Food"] == 16


@pytest.mark.parametrize(
    "layout",
    [
        "a=order,b=name",
        "Member_number=customer,Date=day,itemDescription=name",
        "transaction_id=row,transaction_date=day,product_id=name,unit_price=price",
    ],
)
def test_where_no_usual_name_fits_the_columns_are_shown_with_their_kinds(files, mine, layout):
    files({"s.csv": export(layout)})
    said = mine("s.csv", refused=r"no column 'tid'.*\(text, 2 values\).*--tid.*--item.*--utility")
    assert said.startswith("clhui: error")


@pytest.mark.parametrize(
    ("columns", "said", "flags"),
    [
        (
            "Status=Cancelled",
            r"whatever its 'Status' \('Cancelled'\)\. .* --where",
            "--where \"Status = 'Closed'\"",
        ),
        ("Voided=true", r"whatever its 'Voided' .* --where", "--where 'NOT voided'"),
        (
            "Discount Amount=1,Discount Code=HALF",
            r"leaves 'Discount Amount' unused\. .* --utility",
            '--utility \'"Unit Price" - "Discount Amount"\'',
        ),
    ],
)
def test_a_suggestion_names_the_status_or_discount_that_it_leaves(
    files, mine, columns, said, flags
):
    files({"s.csv": export(f"{PLAIN},{columns}")})
    mine("s.csv", refused=f"{said}.*\nTry:")
    mine(f"s.csv {flags}", refused="^(?!.*The suggestion).*\nTry:")
