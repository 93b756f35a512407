"""What sells at the same times, in the same stores or to the same people is no bundle."""

import random
import re
from datetime import date, timedelta
from itertools import combinations

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

from benchmarks.confounded import CAUSES, LOYAL, ROAMING, STRONG, outcome, shop
from benchmarks.datasets import load
from clhui_frames import find_bundles, measure_itemsets, mine_clhui, prepare
from clhui_frames.analysis import expectations
from clhui_frames.engine.cluster import strata
from tests.analysis.test_bundles import (
    PRODUCTS,
    TAXONOMY,
    frame_of,
    itemsets,
    random_shop,
    twin_of,
    visits,
)
from tests.cases import records

pytestmark = pytest.mark.filterwarnings("ignore:There is no bundle", "ignore:One regular customer")

GIVEN = [["a", "b"], ["a0", "b"], ["c1", "c2", "d"], ["e00", "f"], ["g"], ["a", "b", "c", "d"]]


@pytest.mark.parametrize("seed", [pytest.param(2, marks=pytest.mark.kernels), 1, 0, 5, 7])
def test_trip_lift_agrees_with_its_twin(seed, monkeypatch):
    monkeypatch.setattr(expectations, "FACTORS_AT_ONCE", 4)
    sales, _ = random_shop(seed)
    twin, data = twin_of(sales, True), prepare(sales, TAXONOMY, customer="who")
    expected = [twin.trip_lift(row) if len(row) > 1 else None for row in GIVEN]
    assert data.measure_itemsets(GIVEN)["trip_lift"].to_list() == pytest.approx(expected)
    mined = data.mine(top_k=5, min_len=2, metrics=True)
    assert mined.columns[-1] == "trip_lift"
    assert mined["trip_lift"].to_list() == pytest.approx(list(map(twin.trip_lift, itemsets(mined))))


@pytest.mark.parametrize(
    ("many_kinds", "keywords"),
    [
        (500, {"customer": "who"}),
        pytest.param(10_000, {"customer": "who", "by": "store"}, marks=pytest.mark.repeat),
        pytest.param(1, {}, marks=pytest.mark.repeat),
        pytest.param(500, {"within": ["who", "store"]}, marks=pytest.mark.repeat),
    ],
)
def test_partitions_give_the_same_whichever_context_is_dealt_out(many_kinds, keywords, monkeypatch):
    monkeypatch.setattr(strata, "MANY_KINDS", many_kinds)
    sales = random_shop(2)[0].to_pandas()
    with dask.config.set({"clhui-frames.partition-lines": 3000}):
        spread = measure_itemsets(GIVEN, dd.from_pandas(sales, 3), TAXONOMY, **keywords)
    pd.testing.assert_frame_equal(spread, measure_itemsets(GIVEN, sales, TAXONOMY, **keywords))


def kiosk(**calendar):
    """Sun cream and ice cream sell in one week of five, and then as often with anything."""
    hot, cold = ([*own, *"abcdefghij"] for own in (["ice cream", "sun cream"], ["tea", "soup"]))
    weeks = [(w, pair) for w in range(5) for pair in combinations(cold if w else hot, 2)] * 30
    sales = pl.DataFrame(weeks, ["w", "item"], orient="row").with_row_index("tid")
    return sales.select("tid", "item", qty=1, **calendar).explode("item")


WEEK = pl.col("w")
MONDAY = date(2026, 7, 6) + pl.duration(weeks=WEEK)


@pytest.mark.parametrize(
    "calendar",
    [
        {"date": MONDAY},
        {"date": MONDAY + pl.duration(days=pl.col("tid") // 330 % 7)},
        {"date": pl.date(2020 + WEEK, 7, 6)},
        {"sold": MONDAY.cast(pl.Datetime)},
        {"Order Date": MONDAY.dt.to_string("%d %b %Y")},
        {"week": WEEK},
        {"Month": pl.format("2026-0{}", WEEK + 1)},
        {"year": 2020 + WEEK, "week_no": 28},
        {"year": pl.lit(None, pl.Int64), "week": WEEK},
        {"store": WEEK},
        {"customer_id": WEEK * 10 + pl.col("tid") // 330 % 10},
    ],
    ids=" ".join,
)
def test_a_context_is_found_and_explains_the_pair(calendar):
    pair, sales = ("ice cream", "sun cream"), kiosk(**calendar)
    assert pair not in itemsets(find_bundles(sales))
    (row,) = measure_itemsets([pair], sales).to_dicts()
    assert row["adjusted_lift"] > 3
    assert row["trip_lift"] < 1.1
    assert pair in itemsets(find_bundles(sales, date=False, within=[]))


def test_with_nothing_to_hold_fixed_the_two_lifts_are_equal():
    rows = mine_clhui(kiosk(), minutil=1, metrics=True)
    assert rows["trip_lift"].equals(rows["adjusted_lift"], check_names=False)


@pytest.mark.parametrize("on_dask", [False, pytest.param(True, marks=pytest.mark.repeat)])
def test_dates_that_only_name_a_month_count_the_season_once(on_dask):
    def lift(sales):
        sales = dd.from_pandas(sales.to_pandas(), 2) if on_dask else sales.to_pandas()
        return measure_itemsets([["ice cream", "sun cream"]], sales)["trip_lift"].item()

    assert lift(kiosk(date=pl.date(2026, WEEK + 4, 1))) == lift(kiosk(month=WEEK))


@pytest.mark.parametrize(
    "gapped", [["date"], ["week"], ["store"], ["date", "store", "who"]], ids=" ".join
)
@pytest.mark.parametrize("sells_where_known", [True, False])
def test_having_a_context_is_one_cause_and_counts_once(gapped, sells_where_known):
    rng, tid = random.Random(0), pl.col("tid")
    baskets = [*visits(rng, 4000, range(1, 9), [("a00", "b00")], rate=0.02)]
    baskets += visits(rng, 4000, products=PRODUCTS[32:])
    is_known = (tid < 4000) == sells_where_known
    contexts = {
        "date": pl.datetime(2026, 1, 5) + pl.duration(hours=tid.hash(0) % 1500),
        "week": tid % 9,
        "store": tid % 4,
        "who": tid % 101,
    }
    sales = frame_of(baskets).with_columns(
        pl.when(is_known).then(contexts[n]).alias(n) for n in gapped
    )
    customer = "who" if "who" in gapped else None
    whole, half = (
        measure_itemsets([["a00", "b00"]], own, customer=customer)["trip_lift"].item()
        for own in (sales, sales.filter(tid < 4000))
    )
    assert whole == pytest.approx(half)
    assert half > 2


@pytest.mark.parametrize(
    ("regulars", "words"),
    [
        (12, "^[^:]*: .* 60% of the baskets can be compared with another of the same customer.$"),
        (4, "Only 20% of .*, so a bundle may be two things that the same people like.$"),
    ],
)
def test_it_says_how_many_baskets_could_show_a_taste(any_kind, regulars, words):
    """Guests and those who came once cannot, nor one whose other basket is of another size."""
    who = ["regular"] * regulars + ["twice", "twice", None, None, *map(str, range(16 - regulars))]
    baskets = [["tea", "jam"]] * 20
    baskets[regulars] = ["tea", "jam", "bun"]
    data = prepare(any_kind(frame_of(baskets, who)), customer="who")
    assert data.summary().compared_share == regulars / 20
    assert ("the same people like" in str(data.summary())) == (regulars < 10)
    steps = {row["step"]: row["reason"] for row in records(data.explain_bundle(["tea", "jam"]))}
    assert re.search(words, steps["trip_lift"])


def test_one_undated_basket_does_not_explain_a_rare_pair():
    baskets = [["x", "y"]] * 10 + [*visits(random.Random(0), 3000)]
    dated = frame_of(baskets).with_columns(date=pl.date(2026, 1, 1 + pl.col("tid") % 28))
    undated = dated.with_columns(pl.when(pl.col("tid") > 0).then("date"))
    whole, gapped = (measure_itemsets([["x", "y"]], own)["trip_lift"] for own in (dated, undated))
    assert gapped.item() > 0.9 * whole.item()


def test_a_guest_is_a_customer_who_came_once():
    tid = pl.col("tid")
    sales = frame_of(visits(random.Random(0), 2000, range(1, 9), [("a00", "b00")], rate=0.02))
    sales = sales.with_columns(week=tid % 9)
    regular = pl.when(tid % 3 > 0).then(tid % 101)
    guests, strangers = (
        measure_itemsets([["a00", "b00"]], sales.with_columns(who=who), customer="who")
        for who in (regular, regular.otherwise(tid + 101))
    )
    assert guests["trip_lift"].item() == strangers["trip_lift"].item()


def test_a_week_runs_from_monday_over_the_turn_of_a_year():
    def lift(first_day):
        days = pl.duration(weeks=WEEK, days=pl.col("tid") // 330 % 7)
        return measure_itemsets([["ice cream", "sun cream"]], kiosk(date=first_day + days))[0, -1]

    monday = date(2025, 12, 29)
    assert lift(monday) == lift(date(2026, 7, 6)) < lift(monday + timedelta(days=3))


def test_a_node_that_only_shares_the_season_does_not_join_a_bundle():
    rng = np.random.default_rng(0)
    baskets, shelf = [], [f"x{n}" for n in range(40)]
    for tid in range(8000):
        week = tid % 8
        basket = rng.choice(shelf + ["sun cream"] * 3 * (week == 0), rng.integers(4, 12)).tolist()
        if week == 0 and rng.random() < 0.2:
            basket[:2] = "burgers", "buns"
        baskets.append((tid, week, basket))
    sales = pl.DataFrame(baskets, ["tid", "week", "item"], orient="row").explode("item")
    assert itemsets(find_bundles(sales, qty=1, max_len=3)) == [("buns", "burgers")]
    assert ("buns", "burgers", "sun cream") in itemsets(
        find_bundles(sales, qty=1, max_len=3, date=False)
    )


@pytest.mark.parametrize("runs", [1, pytest.param(20, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("causes", "strength"),
    [*(([cause], STRONG) for cause in CAUSES), (CAUSES, LOYAL)],
    ids=[*CAUSES, "all"],
)
def test_planted_pairs_are_found_and_false_rows_are_rare(causes, strength, runs):
    outcomes = [outcome(shop(seed, causes, strength)) for seed in range(runs)]
    assert all(planted == 2 for planted, _ in outcomes)
    assert sum(false > 0 for _, false in outcomes) <= runs // 20
    assert outcome(shop(0, causes, strength), date=False, within=[]).false > 0


@pytest.mark.slow
def test_store_and_customer_both_count_where_customers_roam():
    roaming, strong = (
        [outcome(shop(seed, CAUSES, strength)) for seed in range(20)]
        for strength in (ROAMING, STRONG)
    )
    assert all(planted == 2 for planted, _ in roaming + strong)
    assert sum(false > 0 for _, false in roaming) <= 2
    assert sum(false for _, false in strong) < 2 * 20


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.* lacks .* sold item")
@pytest.mark.parametrize(
    ("pair", "figures"),
    [
        (["DELI > CHEESES", "DELI > DELI MEATS"], [3.903, 1.007, 1.045, 1.144, 1.788, 1.975]),
        (["GROCERY > CAT FOOD", "CAT LITTER"], [9.291, 1.028, 1.047, 1.380, 4.258, 1.819]),
        (
            ["MEAT > TURKEY", "GROCERY > DINNER MXS:DRY > STUFFING MIXES"],
            [3.497, 1.477, 1.035, 0.934, 0.952, 2.287],
        ),
        (
            ["NUTRITION", "PRODUCE > ORGANICS FRUIT & VEGETABLES"],
            [2.254, 1.001, 1.008, 1.295, 2.063, 0.991],
        ),
    ],
)
def test_journeys_factors(pair, figures):
    """The figures are the adjusted lift; the week's, hour's, store's and household's; trip lift."""
    sales, products, keywords = load("journey")
    data = prepare(sales, products, customer="household_id", **keywords)
    (row,) = data.measure_itemsets([pair]).to_dicts()
    reason = data.explain_bundle(pair).filter(step="trip_lift")["reason"].item()
    factors = map(float, re.findall(r"(?:week|hour|_id) (\d\.\d+)", reason))
    assert [round(row["adjusted_lift"], 3), *factors, round(row["trip_lift"], 3)] == figures
