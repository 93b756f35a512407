"""`by=` on every question, on frames and on prepared data, in one process and on Dask."""

import datetime as dt
from decimal import Decimal

import dask.dataframe as dd
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

from clhui_frames import (
    InputError,
    association_rules,
    explode_members,
    find_bundles,
    measure_itemsets,
    mine_clhui,
    prepare,
    read_results,
    write_results,
)
from tests.cases import Shop, records, sample, tolerates_odd_shops
from tests.naive import Naive

SALES, TAXONOMY = sample()
PAIRS = [["Cheese", "Wine"], ["Pasta", "Sauces"]]

here_and_on_dask = pytest.mark.parametrize(
    "spread", [lambda df: df, lambda df: dd.from_pandas(df, 3)], ids=["here", "dask"]
)


@here_and_on_dask
@pytest.mark.parametrize("by", ["store", ["month", "store"]])
def test_a_grouped_result_measured_on_its_own_sales_comes_back(spread, by):
    sales = spread(SALES.to_pandas())
    result = mine_clhui(sales, TAXONOMY, top_k=6, by=by, metrics=True)
    result = result.sample(frac=1, random_state=0).reset_index(drop=True)
    pd.testing.assert_frame_equal(measure_itemsets(result, sales, TAXONOMY), result)


@tolerates_odd_shops
def test_each_row_is_measured_in_its_group_as_the_brute_force_does(kind, seeds):
    for seed in seeds(15):
        shop = Shop(seed)
        stores = [shop.rng.choice(["A", "B", None]) for _ in shop.lines]
        sales = kind(shop.sales.with_columns(store=pl.Series(stores, dtype=pl.String)))
        result = mine_clhui(sales, shop.taxonomy, top_k=5, by="store", **shop.keywords)
        for by in (None, "store"):
            rows = records(measure_itemsets(result, sales, shop.taxonomy, by=by, **shop.keywords))
            itemsets = {row["itemset"] for row in records(result)}
            assert len(rows) == (len(itemsets) * len(set(stores)) if by else len(result))
            for row in rows:
                store = None if pd.isna(row["store"]) else row["store"]
                lines = [x for x, own in zip(shop.lines, stores, strict=True) if own == store]
                naive, itemset = Naive(lines, shop.edges), row["itemset"]
                assert row["utility"] == float(naive.utility(itemset)), seed
                assert row["support"] == naive.count(itemset) / len(naive.baskets), seed


@here_and_on_dask
def test_a_dataset_with_two_group_columns_answers_by_either_both_or_none(spread):
    sales = SALES.to_pandas()
    dataset = prepare(spread(sales), TAXONOMY, by=["store", "month"])
    for by in ["store", "MONTH", ["month", "store"], None]:
        for ask in [
            lambda *data, by: mine_clhui(*data, minutil="15%", by=by),
            lambda *data, by: measure_itemsets(PAIRS, *data, by=by),
            lambda *data, by: association_rules(PAIRS, *data, by=by),
            find_bundles,
        ]:
            pd.testing.assert_frame_equal(ask(dataset, by=by), ask(sales, TAXONOMY, by=by))


def test_rules_are_those_of_each_groups_own_sales():
    result = find_bundles(SALES, TAXONOMY, by="month").reverse()
    expected = [
        association_rules([row["itemset"]], SALES.filter(month=row["month"]), TAXONOMY).select(
            pl.lit(row["month"]).alias("month"), pl.all()
        )
        for row in result.to_dicts()
    ]
    assert_frame_equal(association_rules(result, SALES, TAXONOMY), pl.concat(expected))


def test_a_dataset_prepared_without_the_column_refuses():
    result, dataset = mine_clhui(SALES, top_k=1, by="store"), prepare(SALES, by="month")
    for ask in [lambda: dataset.measure_itemsets(result), lambda: dataset.mine(1, by="store")]:
        with pytest.raises(InputError, match=r"prepared without 'store'.*by=\['month', 'store'\]"):
            ask()
    with pytest.raises(InputError, match="'region', and the sales have only 'tid'"):
        dataset.mine(1, by="region")
    with pytest.raises(InputError, match="prepared already, so 'by'"):
        prepare(dataset, by="store")


def test_a_leading_column_that_the_sales_lack_is_kept_with_a_warning():
    result = mine_clhui(SALES, top_k=1, by="store")
    with pytest.warns(UserWarning, match="'store' before 'itemset'"):
        measured = measure_itemsets(result, SALES.drop("store"))
    assert measured["store"].equals(result["store"])
    assert measured.drop("store").equals(measure_itemsets(result.drop("store"), SALES))


def test_a_group_that_the_sales_lack_counts_zero_with_a_warning():
    result = mine_clhui(SALES, top_k=1, by="month")
    with pytest.warns(UserWarning, match="no baskets in 1 group.*2026-01"):
        measured = measure_itemsets(result, SALES.filter(month="2026-02"))
    assert measured["utility"].to_list() == [0, result["utility"][1]]


def test_a_group_column_may_be_the_results_index():
    sales = SALES.to_pandas()
    result = mine_clhui(sales, top_k=2, by="store", metrics=True)
    pd.testing.assert_frame_equal(measure_itemsets(result.set_index("store"), sales), result)


def test_a_group_named_like_a_column_of_the_result_is_refused():
    with pytest.raises(InputError, match="by= names 'levels'"):
        mine_clhui(SALES.rename({"store": "levels"}), top_k=1, by="levels")


DAYS = pd.to_datetime(["2026-01-31 23:30", "2026-02-01 00:30", "2026-10-01 09:00"])
SIZES = ["small", "medium", "large"]
RISING_KEYS = {
    "ordered": pd.Categorical(SIZES, SIZES, ordered=True),
    "category of numbers": pd.Categorical([30, 4, 100], [30, 4, 100, 5]),
    "bins": pd.cut([1, 7, 20], [0, 5, 10, 100]),
    "months": DAYS.to_period("M"),
    "weeks": pd.period_range("2026-01-01", periods=3, freq="W"),
    "dates": DAYS.date,
    "times": sorted(DAYS.time),
    "seconds": DAYS.as_unit("s"),
    "named zone": DAYS.tz_localize("Europe/Paris"),
    "offset": DAYS.tz_localize("+05:30"),
    "durations": pd.to_timedelta([2, 10, 100], unit="D"),
    "int8": pd.array([2, 10, None], "Int8"),
    "truth": pd.array([False, True, None], "boolean"),
    "float32": pd.array([0.1, 2.5, 10], "float32"),
    "decimals": [Decimal("0.10"), Decimal("2.50"), Decimal("10.00")],
    "arrow dates": pd.array(DAYS.date, pd.ArrowDtype(pa.date32())),
}


def keyed_sales(keys):
    sales = pd.DataFrame({"key": keys, "tid": [1, 2, 3], "qty": [1, 2, 3]}).iloc[::-1]
    return pd.concat([sales.assign(item="a"), sales.assign(item="b")], ignore_index=True)


@pytest.mark.parametrize("name", RISING_KEYS)
def test_keys_come_back_in_their_type_and_order_and_every_writer_takes_them(tmp_path, name):
    keys = pd.Series(RISING_KEYS[name], name="key")
    sales = keyed_sales(keys)
    result = mine_clhui(sales, top_k=1, by="key")
    pd.testing.assert_series_equal(result["key"], keys)
    pd.testing.assert_series_equal(measure_itemsets(result, sales)["key"], keys)
    assert explode_members(result)["key"].dtype == keys.dtype
    write_results(result, tmp_path / "r.html")
    for extension in ["csv", "xlsx", "parquet"]:
        write_results(result, tmp_path / f"r.{extension}")
        stored = read_results(tmp_path / f"r.{extension}")
        assert measure_itemsets(stored, sales)["utility"].to_list() == [2, 4, 6], extension


@pytest.mark.parametrize("name", ["ordered", "bins", "months", "offset", "int8"])
def test_keys_on_dask(name):
    sales = keyed_sales(RISING_KEYS[name])
    pd.testing.assert_frame_equal(
        mine_clhui(dd.from_pandas(sales, 4), top_k=1, by="key"),
        mine_clhui(sales, top_k=1, by="key"),
    )


def test_intervals_are_in_order():
    keys = pd.IntervalIndex.from_breaks([0, 5, 10, 100])
    assert mine_clhui(keyed_sales(keys), top_k=1, by="key")["key"].to_list() == list(keys)


@pytest.mark.parametrize("name", ["ordered", "dates", "times", "offset", "int8", "float32"])
def test_keys_of_an_arrow_table(name):
    table = pa.Table.from_pandas(keyed_sales(RISING_KEYS[name]))
    keys = mine_clhui(table, top_k=1, by="key")["key"]
    assert keys.type == table["key"].type
    assert keys.to_pylist() == table["key"].to_pylist()[2::-1]


@pytest.mark.parametrize(
    "keys",
    [
        pl.Series(SIZES, dtype=pl.Enum(SIZES)),
        pl.Series(sorted(SIZES), dtype=pl.Categorical),
        pl.Series([dt.time(9), dt.time(10), None]),
        pl.Series([2, 10, 100], dtype=pl.UInt8),
    ],
)
def test_keys_of_a_polars_frame(keys):
    sales = pl.DataFrame({"key": keys.reverse(), "tid": range(len(keys)), "qty": 1}).join(
        pl.DataFrame({"item": ["a", "b"]}), how="cross"
    )
    assert_frame_equal(mine_clhui(sales, top_k=1, by="key")[["key"]], keys.to_frame("key"))


def test_a_group_column_called_rank_is_a_group_even_with_one_row_for_each():
    sales = keyed_sales([1, 2, 3]).rename(columns={"key": "rank"})
    result = mine_clhui(sales, top_k=1, by="rank")
    assert measure_itemsets(result, sales)["utility"].to_list() == [2, 4, 6]
