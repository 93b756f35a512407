"""What a line is worth: units are never counted by accident, nor currencies added up."""

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest

from clhui_frames import InputError, explore, mine_clhui, prepare
from tests.cases import records, sales_frame, worths

UNITS = sales_frame((1, "tea", 4), (1, "jam", 2), (2, "tea", 3), (2, "oat", 1), amount="qty")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Rate", [2, 9, 2, 5]),
        ("yen", [300, 600, 300, 150]),
        ("x17", [2.5, 9.5, 1.0, 1.0]),
        ("Summe", ["2 €", "9 €", "1 €", "1 €"]),
        ("price", ["$2.50", "n/a", "1,20", "$1"]),
        ("price", [5, 5, 5, 5]),
        ("price", ["Rs. 12.5", "Rs. 3", "Rs. 3", "Rs. 7"]),
        ("price_per_kg", [2.5, 9.5, 1.0, 1.0]),
        ("price_at_order", [2.5, 9.5, 1.0, 1.0]),
        ("total_line", [2.5, 9.5, 1.0, 1.0]),
        ("paid", [2.5, 9.5, 1.0, 1.0]),
        ("weight_price", [2.5, 9.5, 1.0, 1.0]),
    ],
)
def test_units_are_not_counted_with_an_amount_at_hand(any_kind, name, values):
    sales = UNITS.with_columns(pl.Series(name, values))
    with pytest.raises(InputError, match=f"What is a line worth.*'{name}'.*utility='qty'"):
        prepare(any_kind(sales))
    assert prepare(any_kind(sales), utility="qty").summary().total_utility == 10


def test_a_price_list_in_any_language_is_asked_about():
    products = pl.DataFrame({"item": ["tea", "jam", "oat"], "dept": "Food", "harga": [3, 4, 5]})
    with pytest.raises(InputError, match="taxonomy_df has 'harga'"):
        prepare(UNITS, products, levels="dept")
    prepare(UNITS, products.rename({"harga": "brand_id"}), levels="dept")


@pytest.mark.parametrize("name", ["jumlah", "Amount", "quantity_kg", "Volume", "sales_volume"])
def test_a_quantity_by_another_name(files, mine, name):
    files({"s.csv": f"bon,barang,{name},harga\nA,teh,5,100\nA,roti,2,50\nB,teh,2,100\n"})
    flags = "s.csv --tid bon --item barang --unit-profit harga"
    said = mine(flags, refused=f"has '{name}'. If that is the quantity.*--qty 1")
    assert not said.startswith("Try:")
    assert mine(f"{flags} --qty {name}") == {"teh": 700, "roti+teh": 600, "roti": 100}


@pytest.mark.parametrize(
    ("columns", "keywords"),
    [
        ({"item": [["a", "b"]], "price": [[1.5, 2.5]]}, {}),
        ({"item": [["a", "b"]], "n": [[1, 2]]}, {}),
        ({"item": ["a|b"], "quantity": ["1|2"]}, {"item_separator": "|"}),
        ({"item": ["a"], "kg": [1.5]}, {"unit_profit": {"a": 2}}),
        ({"item": ["a"], "qty": [1], "netto": [2]}, {}),
    ],
)
def test_amounts_in_lists_or_on_single_lines_are_asked_about(columns, keywords):
    with pytest.raises(InputError, match="What is a line worth"):
        prepare(pl.DataFrame({"tid": [1], **columns}), **keywords)


@pytest.mark.parametrize("order", ["tid", "item"])
@pytest.mark.parametrize("has_quantity", [True, False])
def test_what_is_neither_quantity_nor_money(files, mine, has_quantity, order):
    tid, line = pl.col("tid"), pl.int_range(pl.len()).over("tid")
    sales = pl.DataFrame({"tid": np.repeat(range(20), 3), "item": list("abc") * 20, "qty": 1})
    sales = sales.with_columns(
        **{"store": tid % 3, "year": 2025 + tid % 2, "sales_year": 2026, "vat": 0.19},
        **{"salesperson": tid % 7, "brand_id": line * 7, "zeile": 10 * line, "promo": line % 2},
        **{"weight_kg": line + 0.5, "PackSize": 6 * line, "gtin": 4 * 10**12 + line, "gap": None},
        **{"productid": line * 7, "CATEGORYID": line * 3},
    )
    sales = sales.sort(order, maintain_order=True).drop([] if has_quantity else "qty")
    files({"s.csv": sales.write_csv()})
    assert prepare(sales).summary().total_utility == mine("s.csv")["a+b+c"] == 60


def test_columns_of_any_sort_are_passed_over():
    others = {"sales_date": "2026-03-01", "gap": np.nan, "z": 1j, "o": [{}, [1], object(), 0]}
    assert prepare(UNITS.to_pandas().assign(**others)).summary().total_utility == 10


ABROAD = pl.DataFrame(
    {
        "tid": [1, 1, 2, 2],
        "item": ["tea", "jam"] * 2,
        "Currency": ["USD", "USD", "JPY", "JPY"],
        "store": ["Boston", "Boston", "Kobe", "Kobe"],
        "qty": 1,
        "price": [2, 4, 300, 600],
    }
)


@pytest.mark.parametrize("column", ["Currency", "mata uang"])
def test_two_currencies_are_not_added_up(any_kind, column):
    def best(**keywords):
        sales = any_kind(ABROAD.rename({"Currency": column}))
        rows = records(mine_clhui(sales, top_k=1, unit_profit="price", **keywords))
        return [row["utility"] for row in rows]

    with pytest.raises(InputError, match=f"'{column}' has 'JPY', 'USD'.*allow_mixed_currencies"):
        best()
    assert best(by=column) == [900, 6]
    assert best(by="store") == [6, 900]
    assert best(where="store = 'Kobe'") == [900]
    assert best(allow_mixed_currencies=True) == [906]


@pytest.mark.parametrize("on_dask", [False, True])
def test_a_dataset_in_two_currencies_answers_only_by_group(on_dask):
    sales = dd.from_pandas(ABROAD.to_pandas(), 2) if on_dask else ABROAD
    shop = prepare(sales, unit_profit="price", by="store")
    assert len(shop.measure_itemsets(shop.mine(top_k=1, by="store"))) == 2
    assert list(shop.find_baskets("tea")["utility"]) == [300, 2]
    assert shop.summary().total_utility.is_nan()
    questions = [
        lambda: shop.mine(top_k=1),
        lambda: shop.measure_itemsets([["tea"]]),
        lambda: shop.compare_itemsets([["tea"]], by="store"),
        lambda: shop.threshold("2%"),
        lambda: explore(shop, by="store"),
        shop.find_companions,
        shop.nodes,
    ]
    for question in questions:
        with pytest.raises(InputError, match="different currencies"):
            question()


def test_a_page_by_currency_has_no_total(files, clhui, tmp_path):
    files({"s.csv": ABROAD.write_csv()})
    clhui("mine", "s.csv", "--unit-profit", "price", "--top-k", 1, "--by", "store", "-o", "r.html")
    assert (
        "906"
        not in (tmp_path / "r.html")
        .read_text("utf-8")
        .partition("<main>")[2]
        .partition("<script")[0]
    )


@pytest.mark.parametrize(
    ("keywords", "best"),
    [
        ({"unit_profit": {"tea": 1, "jam": 2}}, 6),
        ({"unit_profit": "price_usd"}, 12),
        ({"utility": "qty"}, 4),
    ],
)
def test_amounts_that_are_plainly_in_one_unit(keywords, best):
    sales = ABROAD.with_columns(price_usd=3)
    assert worths(mine_clhui(sales, top_k=1, **keywords)) == {("jam", "tea"): best}


@pytest.mark.parametrize(
    ("columns", "value"),
    [
        ({"base_currency": "USD", "order_currency": ["USD", "USD", "JPY", "JPY"]}, "amount"),
        ({"payment_currency": ["usd", "usd", "vnd", "vnd"]}, "amount"),
        ({"currency": ["USD", "USD", "JPY", "JPY"]}, "amount_sold"),
        ({"currency": ["USD", "USD", "JPY", "JPY"]}, "base_amount"),
        ({"base_currency": ["USD", "USD", "JPY", "JPY"]}, "amount"),
        ({"is_foreign_currency": False, "cur": ["USD", "USD", "JPY", "JPY"]}, "amount"),
        ({"Shop Currency": "EUR", "Order Currency": ["USD", "USD", "JPY", "JPY"]}, "amount"),
    ],
)
def test_the_currency_is_found_among_its_neighbours(columns, value):
    sales = pl.DataFrame({**UNITS.rename({"qty": value}).to_dict(), **columns})
    with pytest.raises(InputError, match="allow_mixed_currencies"):
        mine_clhui(sales, top_k=1, utility=value)


def test_an_amount_that_is_named_after_a_currency_is_none():
    sales = UNITS.with_columns(amount_in_local_currency=pl.col("qty") * 1.5)
    assert prepare(sales, utility="qty").summary().currency is None
    assert prepare(sales, utility="amount_in_local_currency").summary().total_utility == 15
