import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest

from clhui_frames import InputError, mine_clhui, prepare
from tests.cases import edge_frame, sales_frame, worths


def one_basket(**columns):
    size = len(next(iter(columns.values())))
    return pl.DataFrame({"tid": [1] * size, "item": list("abcdef"[:size]), **columns})


def total(frame, taxonomy=None, **keywords):
    return prepare(frame, taxonomy, **keywords).summary().total_utility


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"utility": [0.1, 0.2]}, "0.3"),
        ({"utility": [0.1 + 0.2, 19.99]}, "20.29"),
        ({"utility": [5.55e-17, 1000.1 - 1000]}, "0.1"),
        ({"utility": pl.Series([2.39, 123456.7, 0.001], dtype=pl.Float32)}, "123459.091"),
        ({"utility": np.float32([2.39, 1]) * np.float32(3)}, "10.17"),
        ({"utility": [Decimal("19.990000"), Decimal("0.01")]}, "20.00"),
        ({"utility": [Decimal("0.1234567891234"), Decimal(1)]}, "1.123456789"),
        ({"utility": [1 / 3, 19999999.99]}, "20000000.323333333"),
        ({"utility": [1 / 3, 1 / 3]}, "0.666666666"),
        ({"utility": [123456789012.34, 0.01]}, "123456789012.35"),
        ({"utility": [2**62, 1]}, str(2**62 + 1)),
        ({"qty": [0.35, 1], "unit_profit": [4.99, 1]}, "2.7465"),
        ({"qty": [Decimal("0.35"), Decimal(1)], "unit_profit": [Decimal("4.99")] * 2}, "6.7365"),
        ({"qty": [3_000_000, 3], "unit_profit": [1 / 3, 1 / 3]}, "1000001.000000000"),
        (
            {
                "qty": pl.Series([100, 100], dtype=pl.Int8),
                "unit_profit": pl.Series([9, 9], dtype=pl.Int8),
            },
            "1800",
        ),
    ],
)
def test_amounts_are_exact(kind, columns, expected):
    frame = kind(one_basket(**columns))
    assert str(total(frame)) == expected
    assert max(worths(mine_clhui(frame, minutil=Decimal(expected))).values()) in (
        float(expected),
        int(Decimal(expected)),
    )
    assert len(mine_clhui(frame, minutil=Decimal(expected) + Decimal("1e-9"))) == 0


def test_cents_of_any_size_are_exact():
    rng = random.Random(0)
    cents = [rng.randrange(10 ** rng.randint(1, 13)) for _ in range(5000)]
    frame = pl.DataFrame({"tid": 1, "item": range(5000), "utility": [c / 100 for c in cents]})
    assert Fraction(total(frame)) == Fraction(sum(cents), 100)


@pytest.mark.kernels
def test_a_computed_amount_gives_up_decimals_where_the_total_needs_it():
    assert total(one_basket(utility=[1e11 / 3, 1e11 / 3, 1 / 3])) == pytest.approx(
        Decimal(2 * 10**11 + 1) / 3, abs=Decimal("1e-4")
    )


@pytest.mark.kernels
def test_a_set_worth_exactly_the_share_is_in():
    sales = sales_frame((1, "a", 0.07), (1, "b", 0.93))
    assert ("a",) in worths(mine_clhui(sales, minutil="7%"))
    assert ("a",) not in worths(mine_clhui(sales, minutil="7.0001%"))


def test_utility_is_an_integer_only_for_integer_columns():
    assert mine_clhui(one_basket(qty=[1, 2]), minutil=1).schema["utility"] == pl.Int64
    assert mine_clhui(one_basket(qty=[1.0, 2.0]), minutil=1).schema["utility"] == pl.Float64


def test_a_single_nodes_utility_is_the_pivot_tables():
    sales = sales_frame((1, "a", 10), (1, "a", -4), (1, "b", 0), (2, "a", -1), (2, "b", 7))
    result = worths(mine_clhui(sales, edge_frame(("a", "X"), ("b", "X")), 1, max_len=1))
    assert result == {("X",): 12, ("b",): 7, ("a",): 5}


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"utility": [2**62, 2**62]}, "past 64 bits"),
        ({"utility": [2**62, -(2**62)]}, "past 64 bits"),
        ({"utility": [9.9e16, 0.01]}, "past 64 bits"),
        ({"utility": [1e300, 1.0]}, "past 64 bits"),
        ({"utility": pl.Series([2**64 - 1, 1], dtype=pl.UInt64)}, "past 64 bits"),
        ({"qty": [2**40, 1], "unit_profit": [2**40, 1]}, "past 64 bits"),
        ({"utility": [1.0, float("nan")]}, r"'utility' is empty \(null or NaN\) in 1 row: .*'b'"),
        ({"utility": [1.0, float("-inf")]}, "infinite 'utility' in 1 row"),
        ({"utility": [1, None]}, "'utility' is empty"),
        ({"utility": ["1", "two"]}, "df column 'utility' has text for an amount in 1 row: 'two'"),
        ({"utility": ["1", "2"]}, "stored as text in 2 rows"),
        ({"utility": [True, False]}, "must be a number"),
        ({"qty": [-1, 1], "unit_profit": [-2.5, 1]}, "both negative in 1 row.*utility="),
    ],
)
def test_bad_amounts_are_refused(kind, columns, message):
    with pytest.raises(InputError, match=message):
        prepare(kind(one_basket(**columns)))


@pytest.mark.parametrize(
    ("amounts", "expected"),
    [
        ([1, 2.5, Decimal("0.25")], "3.75"),
        ([np.float32(2.39), 1, 2.0], "5.39"),
        ([Decimal.from_float(19.99), Decimal(1), Decimal(0)], "20.99"),
        ([Decimal("0.01") / 3, Decimal("123456789.5"), 0], "123456789.503333333"),
    ],
)
def test_a_pandas_column_of_objects(amounts, expected):
    frame = pd.DataFrame(
        {"tid": 1, "item": list("abc"), "utility": pd.Series(amounts, dtype=object)}
    )
    assert total(frame) == Decimal(expected)


def test_a_stray_word_does_not_hide_a_column_of_prices():
    with pytest.raises(InputError, match="What is a line worth"):
        prepare(one_basket(qty=[1, 2]).to_pandas().assign(price=[1.5, "n/a"]))


PRICES = {"a": 2.5, "b": 10}


@pytest.mark.parametrize(
    "unit_profit",
    [
        PRICES,
        PRICES | {"unsold": float("nan")},
        pd.Series(PRICES),
        pd.DataFrame({"price": [2.5, 10, 10], "item": ["a", "b", " b"]}),
        pl.LazyFrame({"sku": ["a", "b"], "margin": [2.5, 10]}),
    ],
)
def test_unit_profits_by_item(kind, unit_profit):
    assert total(kind(one_basket(qty=[2, 3])), unit_profit=unit_profit) == 35


@pytest.mark.parametrize("keywords", [{}, {"unit_profit": "Unit_Profit"}])
def test_unit_profits_in_the_taxonomy(keywords):
    taxonomy = edge_frame(("a", "X"), ("b", "X"), ("X", None))
    taxonomy = taxonomy.with_columns(unit_profit=pl.Series([2.5, 10, None]))
    assert total(one_basket(qty=[2, 3]), taxonomy, **keywords) == 35


def test_a_negative_margin_by_item_comes_back_with_a_return():
    assert total(one_basket(qty=[-1, 1]), unit_profit={"a": -2, "b": 1}) == 3


@pytest.mark.parametrize(
    ("unit_profit", "message"),
    [
        ({"a": 1}, "no unit profit in 1 row: 'b'"),
        (
            pl.DataFrame({"item": ["a", "b", "b"], "p": [1, 2, 3]}),
            "two different unit profits.*'b'",
        ),
        (pl.DataFrame({"item": ["a"], "p": [1], "q": [1]}), "two columns"),
        (2.5, "mapping"),
    ],
)
def test_bad_unit_profits_are_refused(unit_profit, message):
    with pytest.raises(InputError, match=message):
        prepare(one_basket(qty=[2, 3]), unit_profit=unit_profit)


def test_excluded_lines_need_no_amount():
    frame = one_basket(qty=[2, 3, None, 1])
    assert total(frame, unit_profit=PRICES, exclude=["c", "d"]) == 35


@pytest.mark.parametrize(
    ("columns", "keywords", "message"),
    [
        (["utility", "unit_profit", "qty"], {}, "Say which"),
        (["utility", "units"], {"qty": "units"}, "Say which"),
        (["qty", "Net Sales"], {}, "What is a line worth.*'Net Sales'.*utility='qty'"),
        (["qty", "price"], {"utility": "price", "unit_profit": "price"}, "not both"),
        (["qty"], {"unit_profit": "price"}, "No table has the column 'price'"),
    ],
)
def test_an_unclear_source_of_utility_is_refused(kind, columns, keywords, message):
    with pytest.raises(InputError, match=message):
        prepare(kind(one_basket(**dict.fromkeys(columns, (1, 2)))), **keywords)


def test_units_are_counted_when_no_money_is_in_sight_or_on_request():
    assert total(one_basket(qty=[1, 2], sales_channel=["web", "shop"])) == 3
    assert total(one_basket(qty=[1, 2], price=[5, 5]), utility="qty") == 3
