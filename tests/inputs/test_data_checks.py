"""Ordinary data that would give a wrong number, and good data that must pass without a word."""

import random
import re

import pandas as pd
import polars as pl
import pytest

from benchmarks.datasets import FOLDER, journey_file, load
from clhui_frames import InputError, InputWarning, mine_clhui, prepare
from tests.cases import edge_frame, needs_benchmark_data, sales_frame, worths

SALES = sales_frame((1, "tea", 4), (1, "jam", 2), (2, "tea", 3))
UNITS = SALES.rename({"utility": "qty"})


@pytest.mark.parametrize("keywords", [{"utility": "total"}, {"unit_profit": "total"}])
def test_an_orders_total_on_each_line(any_kind, keywords):
    sales = pl.DataFrame({"tid": [1, 1, 2, 2, 2, 3], "item": list("ababca"), "qty": 1})
    with pytest.warns(InputWarning, match="'total' has one value on all lines"):
        prepare(any_kind(sales.with_columns(total=pl.col("tid") * 7.5)), **keywords)
    prepare(any_kind(sales.with_columns(total=1.25)), **keywords)


def test_a_zero_quantity_is_no_purchase_but_a_free_line_is(any_kind):
    sales = UNITS.with_columns(qty=pl.Series([4, 0, 3]), price=pl.Series([1, None, 0]))
    sales = pl.concat(
        [sales, sales.tail(1).with_columns(item=pl.lit("egg"), price=pl.lit(2, pl.Int64))]
    )
    assert worths(mine_clhui(any_kind(sales), minutil=1, unit_profit="price")) == {
        ("egg",): 6,
        ("egg", "tea"): 6,
        ("tea",): 4,
    }
    assert ("jam", "tea") in worths(mine_clhui(any_kind(sales), minutil=1, utility="qty"))


def test_a_melted_one_hot_table(files, mine):
    flags = pd.DataFrame({"tid": [1, 2], "tea": True, "jam": [True, False]})
    melted = flags.melt("tid", var_name="item")
    with pytest.raises(InputError, match="'value'. If that is the quantity"):
        prepare(melted)
    assert worths(mine_clhui(melted, minutil=2, qty="value")) == {("tea",): 2, ("jam", "tea"): 2}
    files({"s.csv": melted.to_csv(index=False)})
    assert mine("s.csv --qty value") == {"tea": 2, "jam+tea": 2, "jam": 1}


def test_spellings_that_look_the_same_are_one_id(any_kind):
    composed, apart = "cr\xe8me fra\xeeche", "cre\u0300me\xa0frai\u0302che\u200b"
    lines = [("1", composed, 5), ("1.0", "7", 1), ("2", apart, 5), ("2", "7.0", 1)]
    sales = sales_frame(*lines).with_columns(store=pl.Series([composed, apart] * 2))
    dataset = prepare(any_kind(sales), edge_frame((apart, "X"), ("7.00", "X")), by="store")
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


@pytest.mark.parametrize("names", [("1.5 L", "15 L"), ("C", "C#"), ("C", "C++")])
def test_categories_that_differ_in_their_numbers_or_signs_are_not_alike(names):
    prepare(SALES, edge_frame(*zip(["tea", "jam"], names, strict=True)))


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
def test_rows_of_totals_are_no_product(any_kind, totals):
    lines = SALES.cast({"tid": pl.String})
    sales, name = pl.concat([lines, sales_frame(*totals)]), totals[0][1]
    with pytest.raises(InputError, match=re.escape(f"exclude={[name]}")):
        prepare(any_kind(sales))
    assert prepare(any_kind(sales), exclude=[name]).summary().total_utility == 9
    toothpaste = pl.concat([lines, sales_frame(("1", name, 4))])
    assert prepare(any_kind(toothpaste)).summary().total_utility == 13


def test_one_id_for_all_guests_is_pointed_out(any_kind):
    def sales(guest):
        who = [guest if tid % 5 == 0 else f"c{tid % 70}" for tid in range(1000)]
        return any_kind(
            pl.DataFrame({"tid": range(1000), "who": who}).join(UNITS[:2, 1:], how="cross")
        )

    with pytest.warns(InputWarning, match="commonest value of 'who' has 20% of the baskets"):
        prepare(sales("GUEST"), customer="who")
    assert prepare(sales(None), customer="who").summary().baskets == 1000


def receipts_with_totals(*names, baskets=30):
    rng, lines = random.Random(0), []
    for tid in range(baskets):
        own = [
            (tid, item, rng.randint(1, 50)) for item in rng.sample("abcdefgh", rng.randint(1, 4))
        ]
        lines += own + [(tid, name, sum(amount for *_, amount in own)) for name in names]
    return sales_frame(*lines)


@pytest.mark.parametrize("names", [["Order total"], ["合計"], ["Zwischensumme netto", "Endbetrag"]])
def test_rows_of_totals_in_any_language(any_kind, names):
    with pytest.raises(InputError, match=f"rows of totals.*exclude=.'{names[0]}'"):
        prepare(any_kind(receipts_with_totals(*names)))
    summary = prepare(any_kind(receipts_with_totals(*names)), exclude=names).summary()
    assert summary.total_utility == receipts_with_totals()["utility"].sum()


def test_one_closing_total_in_any_language():
    sales = receipts_with_totals()
    closing = sales_frame((99, "Jumlah", sales["utility"].sum()))
    with pytest.raises(InputError, match="exclude=.'Jumlah'"):
        prepare(pl.concat([sales, closing]))


def test_a_product_that_costs_twice_the_others_is_no_total():
    menu = [("tea", 2), ("bun", 2), ("soup", 4)]
    prepare(sales_frame(*((tid, *line) for tid in range(50) for line in menu)))


def test_a_shop_with_one_price_that_raises_it(any_kind):
    lines = [
        (tid, item, 1 + tid // 20 * 0.25) for tid in range(40) for item in "abc"[: 1 + tid % 3]
    ]
    prepare(any_kind(sales_frame(*lines)))


def test_a_spreadsheets_subtotals():
    lines = [(n, item, worth) for n in range(30) for item, worth in [("a", n + 1), ("b", 3)]]
    lines += [(n, f"{n} Total", n + 4) for n in range(30)]
    with pytest.raises(InputError, match="rows of totals.*where="):
        prepare(sales_frame(*lines).sort("tid"))
    assert prepare(sales_frame(*lines), where="item NOT LIKE '% Total'").summary().items == 2
