"""Published data sets, with answers that were computed elsewhere."""

import csv
import json

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from benchmarks.datasets import FOLDER, JOURNEY_LEVELS, journey_file, load
from clhui_frames import InputError, TooManyResultsError, measure_itemsets, mine_clhui, read_spmf
from tests.cases import needs_benchmark_data

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.* lacks 17 sold items")]


def expected_rows():
    if not FOLDER.is_dir():
        return []
    with (FOLDER / "expected.csv").open() as file:
        return [
            pytest.param(row, id=" ".join(list(row.values())[:4])) for row in csv.DictReader(file)
        ]


def parsed(options):
    pairs = (option.split("=") for option in options.split(";") if option)
    return {k: v if k in ("keep", "must_contain") else json.loads(v.lower()) for k, v in pairs}


def mined(name, minutil, with_taxonomy=True, **options):
    sales, taxonomy, keywords = load(name, with_taxonomy)
    return mine_clhui(sales, taxonomy, minutil, **keywords, **options)


def count_and_sum(result):
    return len(result), round(result["utility"].sum(), 2)


@needs_benchmark_data
@pytest.mark.parametrize("row", expected_rows())
def test_count_and_sum(row):
    options = parsed(row["options"])
    result = mined(row["dataset"], row["minutil"] or None, row["taxonomy"] == "yes", **options)
    assert count_and_sum(result) == (int(row["itemsets"]), float(row["utility_sum"]))


@needs_benchmark_data
@pytest.mark.parametrize("algorithm", ["feacp", "feacp-lu", "clh-miner"])
@pytest.mark.parametrize(("name", "minutil"), [("liquor", 10_000), ("chess", 2_050_000)])
def test_the_papers_algorithms_give_the_same_frame(algorithm, name, minutil):
    assert_frame_equal(mined(name, minutil, algorithm=algorithm), mined(name, minutil))


@needs_benchmark_data
def test_online_retail_with_its_returns():
    assert count_and_sum(mined("online_retail", "1.2%")) == (24, 3_230_440.98)
    assert len(mined("online_retail", "1%")) == 106


@needs_benchmark_data
def test_a_taxonomy_that_numbers_items_and_categories_alike_is_refused():
    sales, taxonomy = read_spmf(FOLDER / "fruithut.txt", FOLDER / "fruithut_corrupt_taxonomy.txt")
    with pytest.raises(InputError, match="levels="):
        mine_clhui(sales, taxonomy, 10_000)


def test_journey_from_its_two_parquet_files():
    result = mine_clhui(
        pl.scan_parquet(journey_file("transactions")),
        pl.scan_parquet(journey_file("products")),
        100_000,
        tid="basket_id",
        item="product_id",
        utility="sales_value",
        levels=JOURNEY_LEVELS,
    )
    assert count_and_sum(result) == (2_268, 367_140_219.07)


def test_buns_with_beef():
    sales, products, keywords = load("journey")
    (row,) = measure_itemsets(
        [["HAMBURGER BUNS", "MEAT > BEEF"]], sales, products, **keywords
    ).to_dicts()
    assert (row["utility"], row["baskets"]) == (28_543.69, 2_850)
    measures = [round(row[name], 3) for name in ("lift", "adjusted_lift", "interest")]
    assert measures == [3.639, 1.585, 1.25]


@needs_benchmark_data
def test_online_retail_at_its_cliff():
    assert count_and_sum(mined("online_retail", None, top_k=1000)) == (1000, 95_971_550.18)
    for share in ("0.9%", "0.5%", "0.1%"):
        with pytest.raises(TooManyResultsError, match="nearly any large set"):
            mined("online_retail", share)


@needs_benchmark_data
def test_online_retails_closed_rows_under_its_cliff():
    assert len(mined("online_retail", "0.9%", keep="closed")) == 279


def test_journeys_best_rows_above_a_floor_on_lift():
    result = mined("journey", None, top_k=100, min_len=2, min_adjusted_lift=1.5)
    assert count_and_sum(result) == (100, 1_636_500.28)


@needs_benchmark_data
def test_dense_chess():
    assert len(mined("chess", 340_000, with_taxonomy=False)) == 1_961_424
