import random
from datetime import datetime, timedelta

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

from benchmarks.bundles import lifts_later
from benchmarks.datasets import load
from clhui_frames import InputError, InputWarning, find_bundles, prepare
from clhui_frames.analysis.evidence import FALSE_ALARM_RATE, poisson_tail
from clhui_frames.core.chance import USUAL_DEVIATIONS
from data.make_grocery import BUNDLES
from tests.cases import edge_frame, needs_benchmark_data, records, sales_frame, sample
from tests.naive_bundles import NaiveBundles

pytestmark = pytest.mark.filterwarnings(
    "ignore:.* lacks .* sold item",
    "ignore:There is no bundle",
    "ignore:.* of the rows. If it is no",
)
without_customers = pytest.mark.filterwarnings("ignore:One regular customer")


def catalog(departments, width):
    """Departments such as "a" have categories such as "a0", which have products such as "a00"."""
    products = [f"{d}{c}{p}" for d in departments for c in range(width) for p in range(width)]
    return products, sorted({(name[:n], name[: n - 1]) for name in products for n in (2, 3)})


PRODUCTS, EDGES = catalog("abcdefg", 4)
TAXONOMY = edge_frame(*EDGES)
NEW_YEAR = datetime(2026, 1, 1)


def under(node, products=PRODUCTS):
    return [product for product in products if product.startswith(node)]


def visits(rng, count, sizes=(1, 2, 3, 4), planted=(), rate=0, products=PRODUCTS):
    """Baskets of independent products. Some also get one product under each planted node."""
    popularity = {product: rng.uniform(1, 4) for product in products}

    def draw(among, count=1):
        return rng.choices(among, [popularity[product] for product in among], k=count)

    for _ in range(count):
        basket = draw(products, rng.choice(sizes))
        for nodes in planted:
            if rng.random() < rate:
                basket += [draw(under(node, products))[0] for node in nodes]
        yield basket


def frame_of(baskets, customers=None):
    sales = sales_frame(
        *(
            (tid, item, 1 + sum(map(ord, item)) % 5)
            for tid, basket in enumerate(baskets)
            for item in basket
        )
    )
    if customers is None:
        return sales
    return sales.with_columns(who=pl.Series(customers, dtype=pl.String).gather(sales["tid"]))


def itemsets(result):
    return [row["itemset"] for row in records(result)]


def random_shop(seed):
    rng = random.Random(seed)
    planted = [
        [product[: rng.randint(2, 3)] for product in rng.sample(PRODUCTS, rng.randint(2, 4))]
        for _ in range(3)
    ]
    baskets = list(visits(rng, 2500, range(1, 6), planted, rate=0.06))
    customers = [rng.choice([None, *map(str, range(1500))]) for _ in baskets]
    habit = rng.sample(PRODUCTS, 2)
    baskets, customers = baskets + [habit] * 60, customers + ["regular"] * 60
    hours = [rng.randrange(24 * 70) for _ in baskets]
    in_season = [product[: rng.randint(2, 3)] for product in rng.sample(PRODUCTS, 3)]
    for basket, hour in zip(baskets[:2500], hours, strict=False):
        if hour < 24 * 17:
            basket += [rng.choice(under(node)) for node in in_season if rng.random() < 0.5]
    undated = 50 if seed % 2 else 10  # too few to be a part of their own, or enough
    times = [NEW_YEAR + timedelta(days=-14, hours=h) if h % undated else None for h in hours]
    sales = frame_of(baskets, customers).with_columns(
        utility=pl.Series([rng.randint(-20, 400) for basket in baskets for _ in basket]),
        store=pl.col("tid") % 3 // 2,
    )
    if seed % 3:
        dates = pl.Series(times).gather(sales["tid"])
        sales = sales.with_columns(date=dates.dt.date() if seed % 3 == 1 else dates)
    options = [
        {},
        {"max_len": 4},
        {"max_len": 4, "min_len": 3},
        {"max_len": 3, "distinct_at_level": 1},
        {"max_len": 3, "same_level": True},
        {"max_len": 3, "must_contain": [planted[0][0]]},
    ][seed % 6]
    return sales, options


def twin_of(sales, has_customers):
    def by_tid(column, kind=lambda value: value):
        return {tid: None if v is None else kind(v) for tid, v in sales["tid", column].rows()}

    customer_of, timing = by_tid("who") if has_customers else None, []
    if "date" in sales.columns:
        timing = [
            by_tid("date", lambda time: time.isocalendar()[:2]),
            by_tid("date", lambda time: (time.weekday(), getattr(time, "hour", 0))),
        ]
    lines = sales["tid", "item", "utility"].rows()
    return NaiveBundles(lines, EDGES, customer_of, timing, [by_tid("store")])


@pytest.mark.parametrize(
    "seed", [0, pytest.param(1, marks=pytest.mark.kernels), 2, 3, 4, 10, 11, 12]
)
@pytest.mark.parametrize("customer", [None, "who"])
def test_the_rule_agrees_with_its_twin(seed, customer):
    sales, options = random_shop(seed)
    twin = twin_of(sales, customer)
    found = find_bundles(sales, TAXONOMY, None, customer=customer, **options)
    assert itemsets(found) == twin.bundles(**options) != []
    for row in records(found):
        members, beyond = row["itemset"], 1 - 1 / twin.trip_lift(row["itemset"])
        assert row["trip_lift"] == pytest.approx(twin.trip_lift(members))
        assert row["attach_value"] == pytest.approx(twin.attach_value(members))
        assert row["excess_utility"] == pytest.approx(twin.utility(members) * beyond)
        if customer:
            own = twin.by_customer(members)
            assert row["customers"] == len(own)
            assert row["top_customer_share"] == max(own.values()) / own.total()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.repeat
def test_groups_agree_with_the_twin_here_and_on_dask(seed):
    sales, options = random_shop(seed)
    options |= {"customer": "who", "by": "store"}
    found = find_bundles(sales.to_pandas(), TAXONOMY, None, **options)
    assert len(found)
    filters = {name: value for name, value in options.items() if name not in ("customer", "by")}
    for (store,), part in sales.group_by("store"):
        assert itemsets(found[found["store"] == store]) == twin_of(part, True).bundles(**filters)
    with dask.config.set({"clhui-frames.partition-lines": 3000}):
        spread = find_bundles(dd.from_pandas(sales.to_pandas(), 3), TAXONOMY, None, **options)
    pd.testing.assert_frame_equal(spread, found)


def cafe(rng):
    drinks, foods = under("a"), under("b")[:6]
    return frame_of(
        [rng.choice(drinks), *rng.sample(foods, rng.random() < 0.3)] for _ in range(10_000)
    )


def mixed_sizes(rng):
    return frame_of(visits(rng, 3000, sizes=(1, 1, 2, 3, 10, 25)))


def one_regular(rng):
    baskets = [*visits(rng, 2000), *[rng.sample(PRODUCTS, 2)] * 60]
    return frame_of(baskets, [str(rng.randrange(500)) for _ in range(2000)] + ["regular"] * 60)


@pytest.mark.parametrize("shop", [cafe, mixed_sizes, one_regular])
@pytest.mark.slow
def test_shops_with_no_bundle_seldom_give_a_row(shop):
    customer = "who" if shop is one_regular else None
    shops = (shop(random.Random(seed)) for seed in range(40))
    assert sum(len(find_bundles(s, TAXONOMY, customer=customer)) > 0 for s in shops) <= 2


def test_one_regular_makes_a_bundle_until_customers_are_named():
    sales = one_regular(random.Random(0)).rename({"who": "Customer ID"})
    with pytest.warns(InputWarning, match="write customer='Customer ID'"):
        assert len(find_bundles(sales, TAXONOMY)) == 1
    with pytest.warns(InputWarning, match="came from too few customers"):
        assert find_bundles(sales, TAXONOMY, customer="Customer ID").is_empty()


@pytest.mark.parametrize("seed", range(5))
def test_planted_bundles_are_found_at_their_levels_and_nothing_else(seed):
    pairs, triple = [("a0", "b1"), ("c2", "d00"), ("a11", "b22")], ("a22", "c00", "d11")
    products, edges = catalog("abcdefgh", 5)
    baskets = visits(random.Random(seed), 10_000, range(1, 9), [*pairs, triple], 0.03, products)
    dataset = prepare(frame_of(baskets), edge_frame(*edges))
    assert sorted(itemsets(dataset.find_bundles(max_len=5))) == sorted([*pairs, triple])
    assert itemsets(dataset.find_bundles(min_len=3)) == [triple]
    assert itemsets(dataset.find_bundles(max_len=3, must_contain=triple)) == [triple]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"minutil": "90%"}, "no pair reaches minutil"),
        ({"min_adjusted_lift": 50}, r"of the [\d,]+ pairs beyond chance, none reaches min_adj"),
        ({"min_interest": 50, "min_level": 3}, "fell short of min_interest"),
        ({"min_len": 3}, "none grew"),
    ],
)
def test_an_empty_answer_names_the_step_that_emptied_it(options, cause):
    with pytest.warns(InputWarning, match=cause):
        assert find_bundles(*sample(), **options).is_empty()


def test_one_product_in_most_bundles_is_named():
    baskets = [["postage", f"gift {n}"] for n in range(12)] * 30 + [
        [f"x{n % 50}", f"y{n % 47}"] for n in range(2000)
    ]
    with pytest.warns(InputWarning, match="'postage' is in 100% .* exclude='postage'"):
        assert len(find_bundles(baskets)) == 12


def test_finds_what_was_planted_in_the_sample(kind):
    sales, taxonomy = sample()
    found = set(map(frozenset, itemsets(find_bundles(kind(sales), taxonomy))))
    assert found == {frozenset(members) for *members, _ in BUNDLES}


def shuffled(sales, tid, seed):
    """The same lines, dealt anew into baskets of the same sizes."""
    contexts = "store", "month", "date", "store_id", "household_id", "week", "transaction_timestamp"
    return sales.drop(contexts, strict=False).with_columns(pl.col(tid).shuffle(seed))


@pytest.mark.parametrize("seed", range(5))
def test_finds_nothing_in_the_shuffled_sample(seed):
    sales, taxonomy = sample()
    assert find_bundles(shuffled(sales, "tid", seed), taxonomy).is_empty()


@pytest.mark.slow
@without_customers
@pytest.mark.parametrize("store", [None, 367])
def test_finds_nothing_in_shuffled_journey(store):
    sales, products, keywords = load("journey")
    sales = sales.filter(store_id=store) if store else sales
    assert len(find_bundles(sales, products, date=False, within=[], **keywords)) >= 10
    assert find_bundles(shuffled(sales, "basket_id", 0), products, **keywords).is_empty()


@pytest.mark.slow
def test_journeys_bundles_are_the_ones_that_a_grocer_knows():
    sales, products, keywords = load("journey")
    dataset = prepare(sales, products, customer="household_id", **keywords)

    def names(**options):
        rows = itemsets(dataset.find_bundles(**options))
        return [{member.split(" > ")[-1] for member in row} for row in rows]

    assert dataset.find_bundles()["attach_value"].is_sorted(descending=True)
    assert {"HOT DOGS", "HOT DOG BUNS"} in names()
    assert names(must_contain="FROSTING")[0] == {"FROSTING", "LAYER CAKE MIX"}
    meals = names(max_len=4, min_len=3)
    assert {"DRY NOODLES/PASTA", "PASTA SAUCE", "FRZN GARLIC BREAD/TOAST/STICKS", "LEAN"} in meals
    assert any({"TORTILLA/NACHO CHIPS", "MEXICAN SEASONING MIXES"} < meal for meal in meals)
    assert "MEAT > BEEF > LEAN" in dataset.find_companions("PASTA SAUCE")["companion"]
    assert not any("NUTRITION" in row for row in names(top_k=None))
    steps = dataset.explain_bundle(["NUTRITION", "PRODUCE > ORGANICS FRUIT & VEGETABLES"])
    assert steps.filter(~pl.col("passed"))["step"].to_list() == ["trip_lift"]


@pytest.mark.slow
@without_customers
@needs_benchmark_data
@pytest.mark.filterwarnings("ignore:.* under more than one category", "ignore:.* no basket")
def test_postage_does_not_fill_the_list_and_bundles_hold_later():
    sales, _, keywords = load("online_retail")
    rows = itemsets(find_bundles(sales, **keywords))
    assert len(rows) == 50
    assert sum(not {"DOT", "POST"}.isdisjoint(row) for row in rows) <= 8
    for name in ("journey", "ta_feng", "online_retail"):
        later = lifts_later(name)
        assert (later["trip_lift"] >= 1.2).sum() >= 48
        assert (later["adjusted_lift"] >= 1.5).sum() >= 46


def test_a_real_pair_is_found_where_most_orders_hold_one_item():
    rng = random.Random(0)
    others = [rng.sample(PRODUCTS, 2) for _ in range(300)]
    baskets = [["tea"], ["mug"]] * 1500 + [["tea", "mug"]] * 70 + others
    (row,) = records(find_bundles(frame_of(baskets)))
    assert row["itemset"] == ("mug", "tea")
    assert row["lift"] < 0.1 < 3 < row["trip_lift"]


def test_top_k_cuts_and_defaults_can_be_changed():
    everything = find_bundles(*sample())
    assert find_bundles(*sample(), 1).equals(everything.head(1))
    assert find_bundles(*sample(), max_len=3).equals(everything)
    assert itemsets(find_bundles(*sample(), must_contain="Pantry")) == [("Pasta", "Sauces")]


def test_a_graph_is_refused():
    sales, graph = (
        sales_frame((1, "a", 1), (1, "b", 1)),
        edge_frame(("a", "X"), ("a", "Y"), ("b", "Y")),
    )
    with pytest.raises(InputError, match="needs a tree"):
        find_bundles(sales, graph, allow_multiple_parents=True)


def test_the_poisson_tail_includes_the_count_itself():
    expected = np.geomspace(0.01, 1e6, 60)
    observed = np.ceil(expected + 4 * np.sqrt(expected) + 1).astype(int)
    assert poisson_tail(observed, expected) == pytest.approx(
        stats.poisson.sf(observed - 1, expected)
    )


def test_a_count_that_is_called_usual_could_never_pass():
    expected = np.geomspace(0.01, 1e6, 5000)
    highest = np.floor(expected + USUAL_DEVIATIONS * np.sqrt(expected))
    assert (poisson_tail(highest, expected) == 1).all()
    assert stats.poisson.sf(highest - 1, expected).min() > FALSE_ALARM_RATE
