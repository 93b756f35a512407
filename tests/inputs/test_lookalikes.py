"""Tables that look like one thing and are another: the right value, or a message with the cause."""

import shlex
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest

from clhui_frames import (
    InputError,
    InputWarning,
    from_wide,
    measure_itemsets,
    mine_clhui,
    prepare,
    read_baskets,
    read_results,
    read_table,
    write_results,
)
from tests.cases import worths

WIDE = ["--format", "wide", "--top-k", 9]
SALES = pd.DataFrame({"tid": [1, 1, 2], "item": ["tea", "jam", "tea"], "qty": [2, 1, 1]})


def everything(sales, taxonomy=None, **keywords):
    found = worths(mine_clhui(sales, taxonomy, top_k=100, **keywords))
    return {"+".join(members): worth for members, worth in found.items()}


@pytest.mark.parametrize("name", ["license_sales.csv", "Licensed stores/a.csv", "shop.md/a.csv"])
def test_sales_named_like_notes_are_read(files, name):
    files({"in/a.csv": "tid\n1\n", f"in/{name}": "tid\n2\n", "in/LICENSE": "x", "in/a.md": "x"})
    assert sorted(read_table("in", ids="tid")["tid"]) == ["1", "2"]


def test_folders_in_an_archive_give_their_values(files):
    with zipfile.ZipFile("sales.zip", "w") as archive:
        for store in "12":
            archive.writestr(f"store={store}/a.csv", "tid\n1\n")
    assert read_table("sales.zip", ids="store")["store"].to_list() == [1, 2]


@pytest.mark.parametrize(
    "text",
    [
        "tea,jam,NA\ntea,NA,NA\n",
        "tea,jam,NaN\ntea,NaN,NaN\n",
    ],
)
def test_padding_is_no_item(files, text):
    files({"a.csv": text})
    assert read_baskets("a.csv").rows() == [(1, "tea", 1), (1, "jam", 1), (2, "tea", 1)]


@pytest.mark.parametrize("gap", ["nan", "None", "<NA>"])
def test_lists_that_were_made_text_lose_their_padding(gap):
    padded = [["tea", "jam", "bun"], ["tea", gap, gap], ["jam", "tea", gap]]
    assert everything(padded) == everything([["tea", "jam", "bun"], ["tea"], ["jam", "tea"]])
    assert everything([["tea", "jam", gap], ["tea", gap]])[gap] == 2
    with pytest.warns(InputWarning, match=f"end in '{gap}', which counts as an item"):
        assert everything(padded[::2])[gap] == 1


@pytest.mark.parametrize(
    "baskets",
    [
        [[True, False], [False, True]],
        [[1, 1, 0], [0, 1, 1]],
        np.array([[1.0, 1, 0], [0, 1, 1]]).tolist(),
        pl.DataFrame({"tid": [1, 2], "item": [[True, False], [False, True]]}),
    ],
)
def test_lists_of_flags_are_no_baskets(baskets):
    with pytest.raises(InputError, match="wide format"):
        mine_clhui(baskets, top_k=1)
    assert worths(mine_clhui([[0, 1], [1, 0]], top_k=1)) == {(0, 1): 4}


@pytest.mark.parametrize(
    "text",
    [
        "tea,jam,bun\n1,1,0\n1,1,1\n0,1,1\n",
        "tea,jam\n1,0\n0,1\n",
        "True,False,False\nTrue,True,False\nFalse,True,True\n",
        ",tea,jam\nA,1,1\nB,0,1\n",
        "tea,jam,bun\n2,1,0\n1,3,1\n",
    ],
)
def test_a_wide_file_is_no_file_of_baskets(files, mine, text):
    files({"a.csv": text})
    mine("a.csv --format baskets", refused="--format wide")


def test_in_python_one_last_word_is_no_padding():
    result = mine_clhui([["tea", "NA"], ["jam", "NA"]], top_k=1)
    assert worths(result) == {("NA",): 2}


def test_a_first_basket_of_rare_items_is_no_header_where_others_are_as_rare(files):
    files({"a.csv": "figs,kelp\n" + "tea,jam\ntea\n" * 10 + "rye,sage\n"})
    assert read_baskets("a.csv").head(2)["item"].to_list() == ["figs", "kelp"]


def test_commas_in_names_and_counting_numbers_are_items(files):
    files({"a.csv": "milk 1,5%;jam\nmilk 1,5%\n", "b.txt": "1 2 3\n4 5\n"})
    assert read_baskets("a.csv")["item"].to_list() == ["milk 1,5%", "jam", "milk 1,5%"]
    assert read_baskets("b.txt").height == 5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("T1,tea,jam\nT2,tea\nT3,jam\n", "a number or a date before"),
        ("2026-01-01,tea,jam\n2026-01-01,tea\n", "a number or a date before"),
        ("".join(f"{100 + n},5,7\n" for n in range(10)), "a number or a date before"),
        ("Transaction,Products\ntea,jam\ntea\n", "a title or a header"),
        ("Erstes,Zweites\n" + "tea,jam\ntea\n" * 10, "a title or a header"),
        ('"tea,jam"\n"tea"\n', "one cell on each row"),
        ("['tea', 'jam']\n['tea']\n", "as Python prints them"),
    ],
)
def test_what_would_pass_for_an_item_is_refused(files, text, cause):
    files({"a.csv": text})
    with pytest.raises(InputError, match=cause):
        read_baskets("a.csv")


@pytest.mark.parametrize(
    "baskets",
    [
        [["tea", "jam", np.nan], ["tea", "jam", np.nan]],
        [pd.array(["tea", "jam"], dtype="string")] * 2,
    ],
)
def test_lists_as_pandas_makes_them(baskets):
    assert everything(baskets) == {"jam+tea": 4, "tea": 2, "jam": 2}


def test_a_cross_table_with_margins_is_refused_but_a_product_called_total_is_not():
    with pytest.raises(InputError, match="Drop the column 'All' and the row 'All'"):
        from_wide(pd.crosstab(SALES.tid, SALES["item"], margins=True))
    assert len(from_wide(pd.DataFrame({"Total": [1, 0], "jam": [1, 1]}))) == 3


def test_an_index_that_repeats_joins_only_rows_of_one_item():
    dummies = pd.get_dummies(SALES.set_index("tid")["item"].rename_axis("order"))
    assert everything(dummies) == {"jam+tea": 2, "tea": 2, "jam": 1}
    by_day = pd.DataFrame({"tea": [1, 1], "jam": [1, 0]}, index=pd.Index(["mon"] * 2, name="day"))
    with pytest.raises(InputError, match="share a value of the index"):
        from_wide(by_day)
    assert set(from_wide(by_day, tid="day")["tid"]) == {"mon"}


def test_wide_files_that_number_their_rows_alike_stay_apart(files, clhui):
    files({"a/1.csv": ",tea,jam\n0,1,1\n1,1,0\n", "a/2.csv": ",tea,jam\n0,0,1\n1,0,1\n"})
    assert "jam | tea,2," in clhui("mine", "a", *WIDE).out
    files({"b/1.csv": "tid,tea,jam\n0,1,1\n1,1,0\n", "b/2.csv": "tid,tea,jam\n0,0,1\n1,0,1\n"})
    assert "--tid file,tid" in clhui("mine", "b", *WIDE, status=2).err


@pytest.mark.parametrize(
    ("text", "cause"),
    [("order,tea\n1,1\n2,1\n", "like an id"), ("tea;jam\n1.200;1\n", "has '1.200'")],
)
def test_what_would_pass_for_a_count_is_refused(files, clhui, text, cause):
    files({"a.csv": text})
    assert cause in clhui("mine", "a.csv", *WIDE, status=2).err


@pytest.mark.parametrize("cell", ["['tea, green', 'jam']", "('tea, green', 'jam')"])
def test_printed_lists_keep_commas_in_names(cell):
    sales = pl.DataFrame({"tid": [1], "item": [cell]})
    assert set(everything(sales, item_separator=",")) == {"jam", "tea, green", "jam+tea, green"}


def test_joined_categories_are_split_and_no_amount_is_dropped():
    sales = pl.DataFrame({"tid": [1], "item": ["tea|jam"], "qty": ["1|2"], "cat": ["Hot|Sweet"]})
    assert everything(sales, levels="cat", item_separator="|")["Sweet"] == 2
    for item, qty in [(None, "5"), ("tea||jam", "1|4|2")]:
        lacking = pl.DataFrame({"tid": [1, 2], "item": ["tea|jam", item], "qty": ["1|1", qty]})
        with pytest.raises(InputError, match=r"one value for each item|'item' is empty"):
            prepare(lacking, item_separator="|")


@pytest.mark.parametrize(
    ("utility", "price", "worth"),
    [
        ("floor(100 * price)", 1.15, 115),
        ("ceil(100 * price)", 0.07, 7),
        ("round(price, 2)", 1.005, 1.01),
        ("round(abs(price) / 2, 2)", 1.25, 0.63),
    ],
)
def test_an_expression_rounds_as_a_till_does(utility, price, worth):
    sales = pl.DataFrame({"tid": [1], "item": ["tea"], "price": [price]})
    assert everything(sales, utility=utility) == {"tea": worth}


def test_lookups_that_could_be_joined_or_priced_two_ways_are_refused():
    sales = pl.DataFrame({"tid": [1, 1], "item": [1, 2]})
    products = pl.DataFrame({"id": [1, 2], "category_id": [2, 1]})
    categories = pl.DataFrame({"id": [1, 2], "category": ["Food", "Drinks"]})
    with pytest.raises(InputError, match="matches both 'id' and 'category_id'"):
        prepare(sales, [products, categories], child="id", levels="category")
    prices = pl.DataFrame({"item": [1, 2], "price": [3, 4]})
    with pytest.raises(InputError, match="both have 'price'"):
        prepare(
            sales,
            [prices.with_columns(c=pl.lit("X"), price=9), prices],
            levels="c",
            unit_profit="price",
        )


def test_row_numbers_are_no_groups_and_days_come_back_from_text(files):
    found = mine_clhui(SALES, None, 1)
    measured = measure_itemsets(found.reset_index(), SALES.reset_index())
    assert measured["utility"].tolist() == found["utility"].tolist()

    sales = SALES.assign(day=pd.to_datetime(["2026-01-01", "2026-01-01", "2026-01-02"]))
    found = mine_clhui(sales.assign(day=sales["day"].astype(str)), None, 1, by="day")
    write_results(found, "days.csv")
    assert list(measure_itemsets(read_results("days.csv"), sales)["utility"]) == [3, 2, 1, 1]


@pytest.mark.parametrize(
    "text",
    [
        "Order ID,Quantity Ordered,Product,Price Each\n1,2,tea,1.5\n1,3,jam,4\n2,4,tea,1.5\n",
        "order_id,sold,Items,Unit Price (USD)\n1,2,tea,1.5\n1,3,jam,4\n2,4,tea,1.5\n",
        "Order,Qty,Product,Price,Total\n1,2,tea,1.5,15\n1,3,jam,4,15\n2,4,tea,1.5,6\n",
        "tid,qty,item\n1,2,tea\n1,3,jam\n2,4,tea\n",
    ],
)
def test_the_suggested_worth_is_quantity_times_price(files, clhui, text):
    files({"a.csv": text, "prices.csv": "sku,margin\ntea,1.5\njam,4\n"})
    refusal = clhui(
        "mine",
        "a.csv",
        "--top-k",
        1,
        *["--taxonomy", "prices.csv"] * text.startswith("tid"),
        status=2,
    )
    command = shlex.split(refusal.err.partition("Try: clhui ")[2])
    assert "jam | tea,15.0," in clhui(*command).out
