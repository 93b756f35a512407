"""Companions, comparisons, baskets and longer rules, each held to a naive twin."""

import random
from datetime import datetime
from itertools import combinations
from math import sqrt

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.stats import norm

from benchmarks.datasets import load
from clhui_frames import (
    InputError,
    InputWarning,
    TooManyResultsError,
    association_rules,
    compare_itemsets,
    explode_members,
    find_baskets,
    find_companions,
    mine_clhui,
    plot_changes,
    prepare,
    read_results,
    write_results,
)
from clhui_frames.analysis.steps import BundleRule
from clhui_frames.core.pairs import Sieve
from tests.analysis.test_bundles import (
    PRODUCTS,
    TAXONOMY,
    frame_of,
    random_shop,
    shuffled,
    twin_of,
    visits,
)
from tests.cases import GROCERY, Shop, edge_frame, records, sales_frame, sample, tolerates_odd_shops

GIVEN = [["a0", "b"], ["c11"], ["a", "c2", "d"], ["a00", "a01", "a02", "b00", "b01"]]


@pytest.mark.parametrize("seed", [pytest.param(1, marks=pytest.mark.kernels), *range(2, 5)])
def test_companions_agree_with_their_twin(seed):
    sales, customer = random_shop(seed)[0], ["who", None][seed % 2]
    twin, dataset = twin_of(sales, customer), prepare(sales, TAXONOMY, customer=customer)
    found = dataset.find_companions(top_k=2)
    expected = [(node, *row) for node in twin.nodes for row in twin.companions(node)[:2]]
    assert found.select("node", "companion", "baskets").rows() == [row[:3] for row in expected]
    assert found["trip_lift"].to_list() == pytest.approx([row[3] for row in expected])
    assert found["extra_utility"].to_list() == pytest.approx([row[4] for row in expected])
    assert found["attach_rate"].to_list() == [n / twin.count([node]) for node, _, n, *_ in expected]
    last, first = expected[-1][0], expected[0][0]
    asked = pl.concat([found.filter(node=last), found.filter(node=first)])
    assert_frame_equal(dataset.find_companions([last, first], 2), asked)


@pytest.mark.kernels
def test_the_pairs_of_bulk_orders_count_as_tests_though_they_are_not_listed(monkeypatch):
    rng = random.Random(0)
    ordinary = visits(rng, 800, range(1, 9), planted=[["a0", "b1"], ["c00", "d11"]], rate=0.2)
    sales = frame_of([*ordinary, *(rng.sample(PRODUCTS, len(PRODUCTS) - 1) for _ in range(12))])
    rules, apply = [], BundleRule.apply
    monkeypatch.setattr(BundleRule, "apply", lambda r, a: rules.append(r) or apply(r, a))
    sieves, sieve_of = [], Sieve.of
    monkeypatch.setattr(Sieve, "of", lambda *a: sieves.append(sieve_of(*a)) or sieves[-1])

    def answers():
        dataset = prepare(sales, TAXONOMY)
        found = dataset.find_companions().rows(), dataset.find_bundles(None).rows()
        return found, [{step: n.tolist() for step, n in r.passes.items()} for r in rules[-2:]]

    sifted = answers()
    assert all(sifted[0])
    assert min(sieve.dropped.sum() for sieve in sieves) > 100
    monkeypatch.setattr(Sieve, "of", lambda *_: None)
    (found, passes), (own, own_passes) = answers(), sifted
    assert found == own
    assert passes == own_passes


def test_companions_can_be_held_to_a_level():
    dataset = prepare(*sample())
    assert dataset.find_companions("Cheese")["companion"].to_list() == ["Wine"]
    assert dataset.find_companions("Cheese", max_level=1, min_adjusted_lift=1.1)[
        "companion"
    ].to_list() == ["Drinks"]
    assert dataset.find_companions([]).is_empty()


@pytest.mark.parametrize("seed", range(6))
def test_changes_agree_with_their_twin(seed):
    sales, customer = random_shop(seed)[0], ["who", None][seed % 2]
    found = compare_itemsets(GIVEN, sales, TAXONOMY, by="store", baseline=1, customer=customer)
    is_trip = (pl.col("utility").max().over("tid") > 0) | (pl.col("utility").min().over("tid") == 0)
    assert sales.filter(~is_trip).height
    now, then = (
        [twin_of(lines.filter(store=store), customer) for lines in (sales, sales.filter(is_trip))]
        for store in (0, 1)
    )
    assert found["store"].to_list() == [0] * len(GIVEN)
    for itemset, row in zip(GIVEN, records(found), strict=True):
        (u, n, total, d), (u0, n0, total0, d0) = (
            (
                float(everything.utility(itemset)),
                twin.count(itemset),
                len(twin.baskets),
                sum(c * c for c in twin.by_customer(itemset).values()) / max(twin.count(itemset), 1)
                or 1,
            )
            for everything, twin in (now, then)
        )
        parts = [row["from_traffic"], row["from_reach"], row["from_spend"]]
        expected = (
            [0, u, 0]
            if not n0
            else [u0 * (total / total0 - 1), (n - n0 * total / total0) * u0 / n0, u - n * u0 / n0]
        )
        assert (row["utility"], row["baseline_utility"], row["change"]) == (u, u0, u - u0)
        assert parts == pytest.approx(expected)
        assert sum(parts) == pytest.approx(u - u0)
        pooled = (n / d + n0 / d0) / (total / d + total0 / d0)
        spread = sqrt(pooled * (1 - pooled) * (d / total + d0 / total0))
        p_value = 2 * norm.sf(abs(n / total - n0 / total0) / spread) if spread else 1
        assert row["p_value"] == pytest.approx(p_value)


def test_a_planted_change_in_reach_is_found():
    baskets = [
        basket
        for rate in (0.03, 0.08)
        for basket in visits(random.Random(0), 3000, planted=[("a00", "b11")], rate=rate)
    ]
    sales = frame_of(baskets).with_columns(year=2025 + pl.col("tid") // 3000)
    planted, other = records(
        compare_itemsets([["a00", "b11"], ["c", "d"]], sales, TAXONOMY, by="year")
    )
    assert planted["p_value"] < 1e-6 < 0.05 < other["p_value"]
    assert planted["from_reach"] > 0.9 * planted["change"] > 0


@pytest.mark.parametrize("on_dask", [False, True])
@pytest.mark.parametrize("worth", [{"unit_profit": "price"}, {"utility": "qty * price"}])
def test_receipts_of_returns_alone_change_only_the_spend(worth, on_dask):
    bought = [(tid, item, 1) for tid in range(2000) for item in ("tea", ["jam", "oat"][tid % 2])]
    returned = [(tid, "jam", -1) for tid in range(5000, 5300)] + [(6000, "fig", -1)]
    years = [sales_frame(*lines, amount="qty") for lines in (bought, bought + returned)]
    sales = pl.concat(frame.with_columns(year=2025 + n, price=2) for n, frame in enumerate(years))
    sales = dd.from_pandas(sales.to_pandas(), 3) if on_dask else sales
    changes = compare_itemsets([["tea"], ["jam"], ["fig"]], sales, by="year", **worth)
    parts = ["change", "from_traffic", "from_reach", "from_spend", "p_value"]
    assert [[row[name] for name in parts] for row in records(changes)] == [
        [0, 0, 0, 0, 1],
        [-600, 0, 0, -600, 1],
        [-2, 0, 0, -2, 1],
    ]


@pytest.mark.parametrize("worth", [{}, {"utility": "unit_profit"}])
def test_a_sale_at_a_loss_is_still_a_visit(worth):
    lines = [
        (2025, 1, "milk", -1),
        (2025, 1, "jam", 3),
        (2026, 2, "milk", -1),
        (2026, 3, "milk", -1),
    ]
    sales = pl.DataFrame(lines, ["year", "tid", "item", "unit_profit"], orient="row")
    changes = compare_itemsets([["milk"]], sales.with_columns(qty=1), by="year", **worth)
    assert changes.select("change", "from_traffic", "from_spend").row(0) == (-1, -1, 0)


def test_a_baseline_must_be_one_of_several_groups():
    sales, taxonomy = sample()
    with pytest.raises(InputError, match=r"'2025' is none of the groups: '2026-01'"):
        compare_itemsets([["Wine"]], sales, taxonomy, by="month", baseline="2025")
    with pytest.raises(InputError, match="at least two groups"):
        compare_itemsets([["Wine"]], sales.filter(month="2026-01"), taxonomy, by="month")


@tolerates_odd_shops
@pytest.mark.parametrize("graph", [False, True])
def test_baskets_and_rules_agree_with_their_twins(graph):
    for seed in range(40):
        shop = Shop(seed, graph=graph)
        naive, dataset = shop.naive, prepare(shop.sales, shop.taxonomy, **shop.keywords)
        itemset = shop.rng.choice(list(naive.everything))
        tids = dict.fromkeys(tid for tid, *_ in shop.lines)
        worths = [
            (tid, float(naive.worth(itemset, basket)))
            for tid, basket in zip(tids, naive.baskets, strict=True)
            if set(itemset) <= naive.nodes_in(basket)
        ]
        found = dataset.find_baskets(itemset)
        assert found.rows() == sorted(worths, key=lambda row: (-row[1], row[0])), seed
        assert found["utility"].sum() == pytest.approx(float(naive.utility(itemset)))

        rules = records(dataset.association_rules([itemset], max_consequents=2))
        splits = [c for size in (1, 2) if size < len(itemset) for c in combinations(itemset, size)]
        assert [rule["consequents"] for rule in rules] == splits, seed
        for rule in rules:
            assert set(rule["antecedents"]) == set(itemset) - set(rule["consequents"])
            confidence = naive.count(itemset) / naive.count(rule["antecedents"])
            support = naive.count(rule["consequents"]) / len(naive.baskets)
            assert (rule["confidence"], rule["lift"]) == pytest.approx(
                (confidence, confidence / support)
            )


def test_countless_rules_are_refused():
    with pytest.raises(TooManyResultsError, match="max_consequents"):
        association_rules([range(40)], [list(range(40))], max_consequents=20)


QUESTIONS = {
    "companions": lambda *data, **keywords: find_companions(None, *data, **keywords),
    "changes": lambda *data, **keywords: compare_itemsets(GIVEN, *data, **keywords),
    "baskets": lambda *data, **keywords: find_baskets(GIVEN[0], *data, **keywords),
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_groups_on_dask_and_in_every_format(name, tmp_path):
    sales, ask, keywords = random_shop(2)[0], QUESTIONS[name], {"by": "store", "customer": "who"}
    found = ask(sales, TAXONOMY, **keywords)
    assert found.height
    if name != "changes":
        for (store,), part in sales.group_by("store"):
            assert_frame_equal(
                found.filter(store=store).drop("store"), ask(part, TAXONOMY, customer="who")
            )
    with dask.config.set({"clhui-frames.partition-lines": 3000}):
        spread = ask(dd.from_pandas(sales.to_pandas(), 3), TAXONOMY, **keywords)
    pd.testing.assert_frame_equal(spread, ask(sales.to_pandas(), TAXONOMY, **keywords))
    for extension in ("csv", "xlsx", "parquet"):
        write_results(found, tmp_path / f"found.{extension}")
        assert_frame_equal(read_results(tmp_path / f"found.{extension}"), found, check_exact=True)


def test_an_itemsets_key_does_not_depend_on_its_row():
    dataset = prepare(*sample())
    few, many = (
        explode_members(dataset.mine(top_k=k, must_contain="Wine").reverse()) for k in (3, 9)
    )
    assert set(few["itemset_key"]) < set(many["itemset_key"])
    assert many.n_unique("itemset_key") == many.n_unique(["itemset_id", "itemset_key"]) == 9


def test_the_plot_stacks_the_three_parts():
    changes = compare_itemsets([["Wine", "Cheese"]], *sample(), by="month")
    drawn = sum(bar.get_width() for bar in plot_changes(changes).patches)
    assert drawn == pytest.approx(changes["change"].sum())


def test_the_commands(clhui):
    files = [GROCERY / "sales.csv", "--taxonomy", GROCERY / "taxonomy.csv"]
    assert (
        clhui("companions", *files, "--of", "Pasta").out.splitlines()[1].startswith("Pasta,Sauces,")
    )
    clhui("bundles", *files, "-o", "bundles.xlsx")
    compare = ["compare", *files, "--by", "month", "--baseline", "2026-02"]
    printed = clhui(*compare).out
    assert printed.splitlines()[1].startswith("2026-01,Cheese | Wine,")
    assert clhui(*compare, "--itemsets", "bundles.xlsx").out == printed
    assert "writes .csv" in clhui(*compare, "-o", "a.txt", status=2).err


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.* lacks .* sold item")
def test_on_journey():
    sales, products, keywords = load("journey")
    half = (pl.col("basket_id").hash(1) % 2).alias("half")
    dataset = prepare(
        sales.with_columns(half), products, by="half", customer="household_id", **keywords
    )
    first = dataset.find_companions("FROSTING").row(0, named=True)
    assert first["companion"].endswith("LAYER CAKE MIX")
    figures = [first[name] for name in ("baskets", "attach_rate", "adjusted_lift")]
    assert list(map(round, figures, [0, 2, 1])) == [1189, 0.68, 16.7]
    pair = dataset.measure_itemsets([[first["node"], first["companion"]]]).row(0, named=True)
    earned = pair["member_utility"][pair["itemset"].index(first["companion"])]
    assert earned * (1 - 1 / pair["adjusted_lift"]) == pytest.approx(1607.14, abs=0.005)
    assert first["extra_utility"] == pytest.approx(earned * (1 - 1 / pair["trip_lift"]))
    changes = dataset.compare_itemsets(dataset.find_bundles(200), by="half")
    assert len(changes) == 200
    assert (changes["p_value"] < 0.05).sum() <= 20

    dataset = prepare(shuffled(sales, "basket_id", 0), products, **keywords)
    common = np.count_nonzero(dataset.nodes()["baskets"] >= 10)
    assert dataset.find_companions().n_unique("node") <= common / 20


def in_periods(*periods):
    lines = [(period, 1, item, place + 1) for place, period in enumerate(periods) for item in "ab"]
    return pl.DataFrame(lines, ["period", "tid", "item", "qty"], orient="row")


@pytest.mark.parametrize(
    "periods",
    [
        ("Jan", "Feb"),
        ("W9", "W10"),
        ("15/12/2025", "01/01/2026"),
        ("Q4 2025", "Q1 2026"),
        ("before", "after"),
        ("Dec-25", "Apr-26"),
    ],
)
def test_a_default_baseline_that_is_first_only_in_the_alphabet_is_named(periods):
    with pytest.warns(InputWarning, match=f"The baseline is '{periods[1]}'"):
        compare_itemsets([["a"]], in_periods(*periods), by="period")
    chosen = compare_itemsets([["a"]], in_periods(*periods), by="period", baseline=periods[0])
    assert chosen["change"].to_list() == [1]


@pytest.mark.parametrize("periods", [("2025-12", "2026-01"), ("Q1", "Q2"), ("S1", "S10")])
def test_other_default_baselines_pass_without_a_word(periods):
    assert compare_itemsets([["a"]], in_periods(*periods), by="period")["change"].to_list() == [1]


@pytest.mark.parametrize(
    ("name", "periods", "typed", "said"),
    [
        ("s.parquet", (False, True), "True", "True"),
        ("s.xlsx", (datetime(2026, 1, 1), datetime(2026, 2, 1)), "2026-02-01", "2026-02-01"),
    ],
)
def test_the_command_names_its_baseline_and_takes_one_as_typed(clhui, name, periods, typed, said):
    sales = in_periods(*periods)
    sales.write_excel(name) if name.endswith("xlsx") else sales.write_parquet(name)
    write_results(pl.DataFrame({"itemset": [["a"]], "utility": [1]}), "given.csv")
    compare = ["compare", name, "--by", "period", "--itemsets", "given.csv"]
    assert f"Compared 1 itemset with {said}" in clhui(*compare, "--baseline", typed).err
    assert f"with {str(periods[0])[:10]}" in clhui(*compare).err


def test_a_key_outlasts_a_new_product_and_a_new_taxonomy():
    def key(lines, taxonomy=None):
        best = mine_clhui(sales_frame(*lines), taxonomy, top_k=1, min_len=2, must_contain=[9, 10])
        return explode_members(best)["itemset_key"][0]

    as_text = [(1, "9", 1), (1, "10", 1), (2, "POST", 1)]
    deeper = edge_frame(("9", "Tea"), ("10", None), ("POST", None))
    assert key([(1, 9, 1), (1, 10, 1)]) == key(as_text) == key(as_text, deeper) == "10 | 9"


def test_a_result_in_the_wrong_form_is_refused_with_the_right_one(tmp_path):
    sales, taxonomy = sample()
    shop = prepare(sales.to_pandas(), taxonomy, by="month")
    write_results(bundles := shop.find_bundles(), tmp_path / "r.csv")
    for ask in (explode_members, shop.measure_itemsets, shop.association_rules):
        with pytest.raises(InputError, match="read_results"):
            ask(pd.read_csv(tmp_path / "r.csv"))
    for row in (bundles.head(1), bundles.iloc[0], bundles.iloc[0].to_dict()):
        with pytest.raises(InputError, match="Give its cell"):
            shop.find_baskets(row)
    assert len(shop.find_baskets(bundles["itemset"][0], by="month")) == 191
