"""Ordinary data that would give a wrong number, and good data that must pass without a word."""

import re

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

from benchmarks.datasets import FOLDER, journey_file, load
from clhui_frames import InputError, InputWarning, mine_clhui, prepare
from tests.cases import KINDS, edge_frame, needs_benchmark_data, sales_frame, worths

SALES = sales_frame((1, "tea", 4), (1, "jam", 2), (2, "tea", 3))
UNITS = SALES.rename({"utility": "qty"})


@pytest.fixture(params=[*KINDS, "dask", "stream"])
def kind(request):
    more = {
        "dask": lambda frame: dd.from_pandas(frame.to_pandas(), 2),
        "stream": lambda frame: frame.to_arrow().to_reader(max_chunksize=2),
    }
    return (KINDS | more)[request.param]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("day", ["2026-03-01", "2026-03-02", "2026-03-01"]),
        ("InvoiceDate", ["3/1/2026 8:26", "3/2/2026 8:26", "3/1/2026 9:00"]),
        ("when", pd.to_datetime(["2026-03-01", "2026-03-02", "2026-03-01"]).to_numpy()),
        ("DAY", [1, 2, 1]),
        ("Store ID", [7, 8, 7]),
        ("till", ["A", "B", "A"]),
    ],
)
def test_a_number_that_recurs_on_other_days_or_in_other_stores(kind, name, values):
    sales = SALES.with_columns(pl.Series(name, values))
    with pytest.warns(InputWarning, match=rf"different '{name}'.*tid=\['tid', '{name}'\]"):
        prepare(kind(sales))


@pytest.mark.parametrize(
    "columns",
    [
        {"time": ["2026-03-01 08:00", "2026-03-01 08:01", "2026-03-02 08:00"]},
        {"time": ["08:00:01", "08:00:02", "08:00:03"]},
        {"ship_date": ["2026-03-01", "2026-03-02", "2026-03-01"]},
        {"store_brand": [True, False, True]},
        {"store": ["A", None, "B"]},
        {"day": ["2026-03-01", "2026-03-09", "2026-03-01"], "utility": [4, -2, 3]},
    ],
)
def test_what_may_vary_within_a_basket(kind, columns):
    prepare(kind(SALES.with_columns(pl.Series(name, cells) for name, cells in columns.items())))


def test_numbers_that_start_again_far_beyond_the_first_rows(files, mine):
    line = pl.int_range(60_000, eager=True)
    sales = pl.DataFrame(
        {"tid": line % 30_000 // 2, "day": line // 30_000, "item": line % 2, "qty": 1}
    )
    files({"s.csv": sales.write_csv(), "s.parquet": sales})
    for frame in (sales, sales.lazy(), sales.to_pandas(), dd.from_pandas(sales.to_pandas(), 2)):
        with pytest.warns(InputWarning, match="different 'day'"):
            prepare(frame)
    mine("s.csv", warned="--tid tid,day")
    mine("s.parquet", warned="--tid tid,day")
    mine("s.csv --tid tid,day")


@pytest.mark.parametrize("keywords", [{"utility": "total"}, {"unit_profit": "total"}])
def test_an_orders_total_on_each_line(kind, keywords):
    sales = pl.DataFrame({"tid": [1, 1, 2, 2, 2, 3], "item": list("ababca"), "qty": 1})
    with pytest.warns(InputWarning, match="'total' has one value on all lines"):
        prepare(kind(sales.with_columns(total=pl.col("tid") * 7.5)), **keywords)
    prepare(kind(sales.with_columns(total=1.25)), **keywords)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("spend", [2, 9, 1]),
        ("price", ["$2.50", "n/a", "1,20"]),
        ("x17", [2.5, 9.5, 1.0]),
        ("Summe", ["2 €", "9 €", "1 €"]),
        ("weight_price", [2.5, 9.5, 1.0]),
    ],
)
def test_units_are_not_counted_with_money_at_hand(kind, name, values):
    with pytest.raises(InputError, match=f"What is a line worth.*'{name}'"):
        prepare(kind(UNITS.with_columns(pl.Series(name, values))))


def test_fractions_that_are_no_money_and_columns_of_any_sort():
    others = dict.fromkeys(["weight_kg", "PackSize", "tax rate", "latitude"], 1.5)
    others |= {"sales_date": "2026-03-01", "gap": np.nan, "z": 1j, "o": [{}, [1], object()]}
    assert prepare(UNITS.to_pandas().assign(**others)).summary().total_utility == 9


def test_a_zero_quantity_is_no_purchase_but_a_free_line_is(kind):
    sales = UNITS.with_columns(qty=pl.Series([4, 0, 3]), price=pl.Series([1, None, 0]))
    sales = pl.concat(
        [sales, sales.tail(1).with_columns(item=pl.lit("egg"), price=pl.lit(2, pl.Int64))]
    )
    assert worths(mine_clhui(kind(sales), minutil=1, unit_profit="price")) == {
        ("egg",): 6,
        ("egg", "tea"): 6,
        ("tea",): 4,
    }
    assert ("jam", "tea") in worths(mine_clhui(kind(sales), minutil=1, utility="qty"))


def test_a_melted_one_hot_table(files, mine):
    flags = pd.DataFrame({"tid": [1, 2], "tea": True, "jam": [True, False]})
    melted = flags.melt("tid", var_name="item")
    with pytest.raises(InputError, match="'value'. If that is the quantity"):
        prepare(melted)
    assert worths(mine_clhui(melted, minutil=2, qty="value")) == {("tea",): 2, ("jam", "tea"): 2}
    files({"s.csv": melted.to_csv(index=False)})
    assert mine("s.csv --qty value") == {"tea": 2, "jam+tea": 2, "jam": 1}


def test_spellings_that_look_the_same_are_one_id(kind):
    composed, apart = "cr\xe8me fra\xeeche", "cre\u0300me\xa0frai\u0302che\u200b"
    lines = [("1", composed, 5), ("1.0", "7", 1), ("2", apart, 5), ("2", "7.0", 1)]
    sales = sales_frame(*lines).with_columns(store=pl.Series([composed, apart] * 2))
    dataset = prepare(kind(sales), edge_frame((apart, "X"), ("7.00", "X")), by="store")
    result = dataset.mine(1, by="store", must_contain=apart)
    assert worths(result) == {("7", composed): 12, (composed,): 10}
    assert list(map(str, result["store"])) == [composed] * 2


def test_an_id_with_one_spelling_keeps_it_and_is_found_by_either():
    sales = sales_frame((1, "green\xa0tea", 5), (1, "1.0", 1), (1, "1.10", 1), (1, "1.1", 1))
    result = mine_clhui(sales, top_k=1, must_contain="green tea")
    assert list(worths(result)) == [("1.0", "1.1", "1.10", "green\xa0tea")]


@pytest.mark.parametrize("other", ["HOT DRINKS", "Hot-drinks", "Hot  drinks.", "\uff28ot drinks"])
def test_categories_that_are_spelled_in_two_ways(other):
    warning = pytest.warns(InputWarning, match="spells 1 name in more than one way.*'Hot drinks'")
    with warning:
        prepare(SALES, edge_frame(("tea", "Hot drinks"), ("jam", "Food"), (other, "Food")))
    products = pl.DataFrame({"item": ["tea", "jam"], "dept": ["Hot drinks", other], "aisle": "A"})
    with pytest.warns(InputWarning, match="spells 1 name"):
        prepare(SALES, products, levels=["dept", "aisle"])


def test_categories_that_differ_in_their_numbers_are_not_alike():
    prepare(SALES, edge_frame(("tea", "1.5 L"), ("jam", "15 L")))


@pytest.mark.slow
@needs_benchmark_data
@pytest.mark.filterwarnings("ignore:.* lacks .* sold item")
def test_real_data_passes_without_a_word():
    _, products, keywords = load("journey")
    prepare(pl.scan_parquet(journey_file("transactions")), products, **keywords)
    sales, _, keywords = load("online_retail")
    prepare(sales, **keywords)
    prepare(pl.read_parquet(FOLDER / "ta_feng.parquet"), tid=["customer", "date"], utility="sales")


@pytest.mark.parametrize(
    "totals",
    [
        [("Total", "Total", 9)],
        [("1", "Subtotal:", 6), ("2", "Subtotal:", 3)],
        [("1", "TOTAL", 6), ("2", "TOTAL", 3), ("all", "TOTAL", 9)],
    ],
)
def test_rows_of_totals_are_no_product(kind, totals):
    lines = SALES.cast({"tid": pl.String})
    sales, name = pl.concat([lines, sales_frame(*totals)]), totals[0][1]
    with pytest.raises(InputError, match=re.escape(f"exclude={[name]}")):
        prepare(kind(sales))
    assert prepare(kind(sales), exclude=[name]).summary().total_utility == 9
    toothpaste = pl.concat([lines, sales_frame(("1", name, 4))])
    assert prepare(kind(toothpaste)).summary().total_utility == 13


def test_one_id_for_all_guests_is_pointed_out(kind):
    def sales(guest):
        who = [guest if tid % 5 == 0 else f"c{tid % 70}" for tid in range(1000)]
        return kind(pl.DataFrame({"tid": range(1000), "who": who}).join(UNITS[:2, 1:], how="cross"))

    with pytest.warns(InputWarning, match="'GUEST' has 20% of the baskets"):
        prepare(sales("GUEST"), customer="who")
    assert prepare(sales(None), customer="who").summary().baskets == 1000
