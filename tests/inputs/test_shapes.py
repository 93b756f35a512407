"""Sales and product tables of other shapes give the answer of the long table."""

import shlex
import tracemalloc

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from benchmarks.datasets import FOLDER
from clhui_frames import (
    InputError,
    InputWarning,
    from_wide,
    mine_clhui,
    prepare,
    read_baskets,
)
from clhui_frames.readers import delimited, pieces
from tests.cases import edge_frame, needs_benchmark_data, records, sales_frame, workbook, worths

BASKETS = [["tea", "jam"], ["tea"], ["jam", "tea"]]
COUNTED = {"jam+tea": 4, "tea": 3, "jam": 2}
FLAGS = pd.DataFrame({"tea": [True, True, True], "jam": [True, False, True]})
SHOP = "tid,item,qty\n1,tea,2\n1,jam,1\n2,tea,1\n"
IN_AISLES = {
    **{"Food": 4, "Food > Drinks": 3, "tea": 3, "Food > Spreads": 1, "jam": 1, "jam+tea": 3},
    **{"Food > Drinks+Food > Spreads": 3, "Food > Drinks+jam": 3, "Food > Spreads+tea": 3},
}


def named(result):
    return {"+".join(map(str, itemset)): utility for itemset, utility in worths(result).items()}


def mined(*data, **keywords):
    return named(mine_clhui(*data, minutil=1, **keywords))


def test_no_quantity(files, mine):
    lines = "".join(f"{n},{item},9\n" for n, basket in enumerate(BASKETS) for item in basket)
    files({"a.csv": "tid,item,customer_id\n" + lines, "b.csv": "tid,item,n_sold\n" + lines})
    assert mine("a.csv") == mine("b.csv --qty 1") == COUNTED
    mine("b.csv", refused="has 'n_sold'. If that is the quantity.*--qty 1")


def test_qty_1_asks_nothing_about_money_and_yields_to_a_column_of_that_name():
    sales = pd.DataFrame({"tid": 1, "item": ["tea", "jam"], "qty": [3, 4], "price": [0.5, 2]})
    assert mined(sales, qty=1)["jam+tea"] == 2
    assert mined(sales, qty=1, unit_profit="price")["jam+tea"] == 2.5
    assert mined(sales.drop(columns="price").rename(columns={"qty": 1}), qty=1)["jam+tea"] == 7


@pytest.mark.parametrize(
    "baskets", [BASKETS, tuple(map(set, BASKETS)), pd.Series(BASKETS), pl.Series([*BASKETS, []])]
)
def test_a_list_of_baskets(baskets):
    assert mined(baskets) == COUNTED


@pytest.mark.parametrize(
    ("rows", "message"),
    [([(1, "tea", 2), (1, "jam", 1)], "row of a table"), (["tea", "jam"], "list of lists")],
)
def test_lists_that_are_no_baskets(rows, message):
    with pytest.raises(InputError, match=message):
        prepare(rows)


@pytest.mark.parametrize(
    "text",
    [
        "tea,jam\ntea\njam,tea\n",
        "\ufefftea;jam;;\r\ntea;;;\r\n;;;\r\njam; tea;;",
        '"tea"\t"jam"\n\ntea\njam\ttea\n',
    ],
)
def test_a_basket_on_each_row(files, mine, monkeypatch, text):
    monkeypatch.setattr(pieces, "PART_BYTES", 7)
    files({"b.csv": text})
    assert mine("b.csv --format baskets") == COUNTED
    mine("b.csv", refused="a basket on each row.* needs --format baskets")


def test_read_baskets(files, tmp_path):
    files({"1.txt": "7 8 7\n9\n", "2.txt": "007,8\n"})
    assert read_baskets(["1.txt", "2.txt"]).rows() == [
        *[(1, "7", 2), (1, "8", 1), (2, "9", 1), (3, "007", 1), (3, "8", 1)]
    ]
    assert mined(read_baskets(workbook(tmp_path / "b.xlsx", baskets=BASKETS))) == COUNTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Item(s),Item 1,Item 2\n2,tea,jam\n1,tea,\n", "header"),
        ("March sales\n\ntea,jam\ntea\n", "title"),
        ("sep=;\ntea;jam\ntea\n", "title"),
        ("0,1\ntea,jam\ntea,\n", "header"),
        ("1,tea,jam\n2,tea\n", "a number or a date before the items"),
    ],
)
def test_what_would_pass_for_items_is_refused(files, text, message):
    files({"b.csv": text})
    with pytest.raises(InputError, match=message):
        read_baskets("b.csv")


@pytest.mark.parametrize(
    "table",
    [
        FLAGS,
        FLAGS.astype(int).assign(tid=["a", "b", "c"]),
        FLAGS.where(FLAGS).rename_axis("receipt"),
        FLAGS.astype(float).replace(0, np.nan).astype(pd.SparseDtype(float)),
        FLAGS.astype(pd.SparseDtype(bool, False)),
        FLAGS.astype(pd.SparseDtype(bool, True)),
        FLAGS.reset_index(names="Unnamed: 0"),
        pl.from_pandas(FLAGS),
        pl.from_pandas(FLAGS).lazy(),
        pl.from_pandas(FLAGS).to_arrow(),
        dd.from_pandas(FLAGS, 2),
    ],
)
def test_a_one_hot_table(table):
    assert mined(table) == mined(from_wide(table)) == COUNTED


def test_counts_need_from_wide():
    counts = pd.DataFrame({"order": [5, 6], "tea": [2, 0], "jam": [1.5, 1]})
    with pytest.raises(InputError, match=r"wide table.*from_wide\(df\)"):
        prepare(counts.drop(columns="order").astype(int))
    late = pd.DataFrame({"tea": [1] * 20_000 + [2], "jam": 1})
    with pytest.raises(InputError, match=r"'tea' holds more than flags.*from_wide"):
        prepare(late)
    assert [tuple(row.values()) for row in records(from_wide(counts, tid="order"))] == [
        *[(5, "tea", 2), (5, "jam", 1.5), (6, "jam", 1)]
    ]


@pytest.mark.parametrize(
    ("other", "message"),
    [(range(12), "'x' .*like an id"), (["a", "b"] * 6, "'x' has other values")],
)
def test_a_wide_tables_other_columns_are_no_items(other, message):
    with pytest.raises(InputError, match=message):
        from_wide(pd.DataFrame({"tea": 1, "x": other}))


def test_a_sparse_table_is_never_made_dense():
    cells = np.random.default_rng(0).choice(200_000 * 300, 6000, replace=False)
    matrix = sparse.csc_array((np.full(6000, 0.5), np.divmod(cells, 300)), shape=(200_000, 300))
    columns = {f"p{n}": pd.arrays.SparseArray.from_spmatrix(matrix[:, [n]]) for n in range(300)}
    table = pd.DataFrame(columns)
    tracemalloc.start()
    lines = from_wide(table)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert lines["qty"].sum() == pytest.approx(matrix.sum())
    assert peak < 200_000 * 8  # less than one dense column


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (",tea,jam\n0,TRUE,TRUE\n1,TRUE,FALSE\n2,True,True\n", ""),
        ("Sales\n\ntea;jam\n1;1\n1,0;\n1;x\n", ""),
        ("order,tea,jam\nA,1,1\nB,1,0\nC,1,1\n", " --tid order"),
    ],
)
def test_a_wide_file(files, mine, monkeypatch, text, flags):
    monkeypatch.setattr(pieces, "PART_BYTES", 7)
    monkeypatch.setattr(delimited, "BATCH_BYTES", 5)
    files({"w.csv": text})
    assert mine(f"w.csv --format wide{flags}") == COUNTED
    if "Sales" not in text:
        mine("w.csv", refused="a column for each item.* needs --format baskets, wide")


def test_wide_files_with_other_items_each_and_a_group(files, mine):
    first = pl.DataFrame({"store": "N", "tea": [1, 1], "jam": [1, 0]})
    files({"1.parquet": first, "2.parquet": pl.DataFrame({"jam": True, "egg": 3, "store": "S"})})
    assert mine("1.parquet 2.parquet --format wide --by store --min-len 2") == {
        "N jam+tea": 2,
        "S egg+jam": 4,
    }


@pytest.mark.parametrize(
    ("cells", "separator"),
    [(["tea | jam", "tea", "jam|tea|"], "|"), ([f'"{basket}"' for basket in BASKETS], ",")],
)
def test_items_joined_in_a_cell(files, mine, cells, separator):
    files({"j.csv": "tid,item\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells))})
    assert mine(f"j.csv --item-separator '{separator}'") == COUNTED
    mine("j.csv", refused=f"several in a cell.*--item-separator '[{separator}]'")


def test_amounts_beside_joined_items(files, mine):
    files({"j.csv": "tid;item;utility\n1;tea|jam;1,50 €|2,00 €\n2;tea;3,00 €\n"})
    assert mine("j.csv --item-separator '|'") == {"tea": 4.5, "jam+tea": 3.5, "jam": 2}
    files({"j.csv": "tid,item,utility\n1,tea|jam,3.5\n"})
    mine("j.csv --item-separator '|'", refused="One amount cannot be shared out")


def test_a_column_of_lists(kind, files, mine):
    sales = pl.DataFrame({"tid": [1, 2, 3, 4], "item": [*BASKETS, []]})
    assert mined(kind(sales)) == COUNTED
    priced = sales.with_columns(utility=pl.Series([[1, 2], [3], [4, 5], []]))
    files({"s.parquet": priced, "s.jsonl": priced.write_ndjson()})
    assert (
        mined(kind(priced))
        == mine("s.parquet")
        == mine("s.jsonl")
        == {"jam+tea": 12, "tea": 9, "jam": 6}
    )
    with pytest.raises(InputError, match="one value for each item"):
        prepare(kind(sales.with_columns(utility=5)))


def test_no_header(files, mine):
    files({"s.csv": SHOP.partition("\n")[2]})
    mine("s.csv", refused="no header needs --no-header")
    mine("s.csv --no-header", refused=r"'column_1' \(numbers, 2 values\), 'column_2' \(text, 2")
    assert mine("s.csv --no-header --tid column_1 --item column_2 --qty column_3") == {
        "tea": 3,
        "jam+tea": 3,
        "jam": 1,
    }


@pytest.mark.parametrize(
    ("expression", "total"),
    [
        ("qty * price * (1 - coalesce(discount, 0))", 1.5 * 10.1 + 4),
        ('"Net Sales" - COST', 0.03),
        ("small * small", 20_000),
        ("qty / 4", 0.75),
    ],
)
def test_a_lines_value_as_an_expression(kind, files, mine, expression, total):
    sales = pl.DataFrame(
        {
            **{"tid": 1, "item": ["tea", "jam"], "qty": [2, 1], "price": [10.1, 4]},
            **{
                "discount": [0.25, None],
                "Net Sales": [12345678.91, 0.3],
                "cost": [12345678.9, 0.28],
            },
            "small": pl.Series([100, 100], dtype=pl.Int8),
        }
    )
    assert float(prepare(kind(sales), utility=expression).summary().total_utility) == round(
        total, 2
    )
    files({"s.csv": sales.write_csv(separator=";", decimal_comma=True)})
    assert mine(f"s.csv --utility {shlex.quote(f'100 * ({expression})')}")["jam+tea"] == round(
        100 * total
    )


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("qty / (qty - 1)", "division by zero in 1 row"),
        ("big * big * big", "too large"),
        ("qty * gap", "is empty"),
        ("qty - unit cost", "double quotes"),
        ("qty * avg(qty)", "the functions are ABS"),
        ("qty * prise", "needs 'prise'"),
        ("revenue", "no column 'revenue'. Its columns"),
        ("qty * item", "text for an amount"),
    ],
)
def test_bad_expressions_are_refused(expression, message):
    sales = pl.DataFrame(
        {"tid": 1, "item": ["a", "b"], "qty": [2, 1], "big": 2**62, "gap": [1, None], "unit": 1}
    )
    with pytest.raises(InputError, match=message):
        prepare(sales, utility=expression)


def test_a_product_that_changed_category(files, mine):
    files({"s.csv": "tid,aisle,item,utility\n1,Hot,tea,2\n1,Spreads,jam,1\n2,Iced,tea,5\n"})
    result = mine("s.csv --levels aisle --max-len 1", warned="1 product under more than one.*'tea'")
    assert result == {"Iced": 5, "Iced > tea": 5, "Hot": 2, "Hot > tea": 2, "Spreads": 1, "jam": 1}


def test_a_price_list_alone(files, mine):
    files({"s.csv": SHOP, "p.csv": "item,price,label\ntea,1.5,Sencha\njam,4,\negg,1,\n"})
    assert mine("s.csv --taxonomy p.csv --unit-profit price") == {
        "jam+tea": 7,
        "tea": 4.5,
        "jam": 4,
    }
    dataset = prepare(pl.read_csv("s.csv"), pl.read_csv("p.csv"), unit_profit="price")
    assert dataset.nodes()["label"].to_list() == ["jam", "Sencha"]


def test_a_price_list_whose_hierarchy_is_left_unused(files, mine):
    files({"s.csv": SHOP, "p.csv": "item,price,category\ntea,1.5,Food\njam,4,Food\n"})
    mine(
        "s.csv --taxonomy p.csv --unit-profit price",
        warned="no category is mined.*--levels category",
    )
    mine("s.csv --taxonomy p.csv --levels dept", refused="repeat --taxonomy")


def test_prices_from_a_list_and_levels_from_the_sales_or_from_edges():
    sales = sales_frame((1, "tea", 2), (1, "jam", 1), amount="qty").with_columns(
        dept=pl.lit("Food")
    )
    prices = pl.DataFrame({"item": ["tea", "jam"], "price": [1.5, 4]})
    edges = edge_frame(("tea", "Food"), ("jam", "Food"), ("Food", None))
    assert mined(sales, prices, levels="dept", unit_profit="price")["Food"] == 7
    assert mined(sales, [edges, prices], unit_profit="price")["Food"] == 7


LOOKUPS = {
    "s.csv": SHOP,
    "products.csv": "item,name,aisle_id\ntea,Sencha,1\njam,Plum jam,2\n",
    "aisles.csv": "Aisles\n\naisle_id;name;aisle;dept_id\n1;A;Drinks;7\n" + "2;B;Spreads;7\n" * 2,
    "depts.csv": "dept_id,dept\n7.0,Food\n",
}


def test_a_chain_of_lookup_tables(files, mine):
    files(LOOKUPS)
    chain = "--taxonomy products.csv --taxonomy aisles.csv --taxonomy depts.csv"
    assert mine(f"s.csv {chain} --levels dept,aisle") == IN_AISLES
    assert mine(f"s.csv {chain} --levels name_2")["A"] == 3
    files({"aisles.csv": "aisle_id,aisle,dept_id\n1,Drinks,7\n"})
    mine(f"s.csv {chain} --levels dept,aisle", warned="aisles.csv lacks 1 value of 'aisle_id': '2'")


def test_tables_with_the_same_columns_are_stacked(files, mine):
    files({"s.csv": SHOP, "a.csv": "item,dept\ntea,Food\n", "b.csv": "Dept,Item\nFood,jam\n"})
    assert mine("s.csv --taxonomy a.csv --taxonomy b.csv --levels dept")["Food"] == 4


@pytest.mark.parametrize(
    ("aisles", "message"),
    [
        ({"id": [1, 2], "name": ["A", "B"]}, "no column whose name and values match"),
        ({"aisle_id": [1, 2], "name": ["Sencha", "Plum"]}, "any of 'aisle_id', 'name'"),
        ({"aisle_id": [1, 2, 2], "x": [1, 2, 3]}, "'2' on rows that differ"),
    ],
)
def test_a_join_is_never_guessed(aisles, message):
    products = pl.DataFrame(
        {"item": ["tea", "jam"], "name": ["Sencha", "Plum"], "aisle_id": [1, 2]}
    )
    table = pl.DataFrame(aisles).with_row_index("aisle")
    with pytest.raises(InputError, match=message):
        prepare(sales_frame((1, "tea", 1), (1, "jam", 1)), [products, table], levels="aisle")


def test_a_path_in_one_column(files, mine):
    files({"s.csv": SHOP, "p.csv": "item,path\ntea,Food > Drinks\njam,Food > Spreads\n"})
    assert mine("s.csv --taxonomy p.csv --levels path") == IN_AISLES
    files({"p.csv": "item,path\ntea,/Food/Drinks\njam,Food / Spreads\n"})
    assert mine("s.csv --taxonomy p.csv --levels path --level-separator /") == IN_AISLES
    files(
        {"s.csv": SHOP.replace("tea", "Food > Drinks > tea").replace("jam", "Food > Spreads > jam")}
    )
    assert mine("s.csv --levels item --item ''") == IN_AISLES


def test_a_basket_has_one_customer(files, mine):
    files({"s.csv": "tid,item,who\n1,tea,a\n1,jam,\n2,tea,\n3,jam,b\n3,tea,b\n"})
    assert mine("s.csv --customer who") == COUNTED
    files({"s.csv": "tid,item,who\n1,tea,a\n2,tea,\n1,jam,b\n"})
    mine("s.csv --customer who", refused="'who' names two customers in 1 basket: {'tid': 1}.*--tid")


@pytest.mark.slow
@needs_benchmark_data
@pytest.mark.parametrize(
    ("utility", "share", "expected"),
    [
        ("sales", "2%", (1_399, 4_765_205_763)),
        ("sales", "0.5%", (43_246, 39_024_919_171)),
        ("sales - cost", "2%", (1_443, 724_520_637)),
        ("profit", "0.5%", (48_199, 6_429_906_830)),
    ],
)
def test_ta_feng_from_its_one_file(utility, share, expected):
    sales, levels = (
        pl.scan_parquet(FOLDER / "ta_feng.parquet"),
        ["department", "category", "subclass"],
    )
    with pytest.warns(InputWarning, match="255 products under more than one category"):
        result = mine_clhui(
            sales, None, share, tid=["customer", "date"], levels=levels, utility=utility
        )
    assert (len(result), result["utility"].sum()) == expected


def test_a_wide_tables_day_is_not_taken_for_a_value(files, mine):
    files({"s.csv": "Day,Month,tea,jam\n20,3,1,2\n20,3,1,1\n21,4,0,1\n"})
    assert mine("s.csv --format wide") == {"jam+tea": 5, "jam": 4, "tea": 2}


@pytest.mark.parametrize("first", [pl.Int64, pl.UInt8, pl.Float32, pl.Decimal(5, 0)])
@pytest.mark.parametrize("second", [pl.Decimal(9, 2), pl.Float64, pl.Float32])
def test_price_lists_of_any_two_types_are_stacked(first, second):
    lists = [
        pl.DataFrame({"item": item, "price": pl.Series([price]).cast(dtype)})
        for item, price, dtype in [("tea", "2", first), ("jam", "2.39", second)]
    ]
    found = mine_clhui([["tea", "jam"]], lists, top_k=1, unit_profit="price")
    assert found["utility"].item() == 4.39


@pytest.mark.parametrize("cell", [{"sku": "tea", "qty": 1}, [{"sku": "tea", "qty": 1}]])
def test_records_are_no_items(kind, cell):
    sales = kind(pl.DataFrame({"tid": [1, 1], "item": [cell, cell]}))
    with pytest.raises(InputError, match="column 'item' holds records"):
        prepare(sales)


def test_a_column_of_lists_loses_its_padding_too(kind):
    lists = [["a", "b", "c"], ["a", "nan", "nan"], ["b", "c", "nan"]]
    assert prepare(kind(pl.DataFrame({"tid": [1, 2, 3], "item": lists}))).summary().items == 3


def test_other_wide_tables_are_no_baskets(files):
    with pytest.raises(InputError, match="wide format"):
        prepare([[1, None, 1], [None, 1, 1], [1, 1, None]])
    files({"s.csv": "id,milk,tea\n" + "".join(f"A{n},{n % 4},2\n" for n in range(15))})
    with pytest.raises(InputError, match="wide format"):
        read_baskets("s.csv")
