from itertools import combinations

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from mlxtend import frequent_patterns
from polars.testing import assert_frame_equal

from clhui_frames import (
    InputError,
    association_rules,
    explode_members,
    measure_itemsets,
    mine_clhui,
    prepare,
)
from clhui_frames.core import bitmaps
from tests.cases import Shop, edge_frame, records, sales_frame, sample, tolerates_odd_shops


def near(value):
    return None if value is None else pytest.approx(float(value), rel=1e-9, abs=1e-9)


def lowest_part(amounts, lift):
    part = lift and min(amount * (1 - 1 / lift) for amount in amounts)
    return None if not lift or (lift < 1 and part > 0) else part


@tolerates_odd_shops
@pytest.mark.parametrize("graph", [False, True])
@pytest.mark.kernels
def test_each_measure_is_its_definition(graph):
    for seed in range(70):
        shop = Shop(seed, graph=graph)
        naive = shop.naive
        is_tree = len({child for child, _ in shop.edges}) == len(shop.edges)
        result = mine_clhui(
            shop.sales, shop.taxonomy, shop.threshold(), metrics=True, **shop.keywords
        )
        for row in records(result):
            itemset = row["itemset"]
            parts, utility = naive.member_utility(itemset), naive.utility(itemset)
            lift = naive.adjusted_lift(itemset)
            assert row == {
                "itemset": itemset,
                "utility": float(utility),
                "levels": tuple(map(naive.level, itemset)),
                "length": len(itemset),
                "baskets": naive.count(itemset),
                "support": naive.count(itemset) / len(naive.baskets),
                "share": near(utility / naive.total if naive.total > 0 else None),
                "member_utility": tuple(map(float, parts)) if sum(parts) == utility else None,
                "labels": tuple(map(str, itemset)),
                "lift": near(naive.lift(itemset)),
                "adjusted_lift": near(naive.adjusted_lift(itemset)),
                "trip_lift": near(lift),
                "interest": near(naive.interest(itemset) if is_tree else None),
                "excess_utility": near(lowest_part([utility], lift)),
                "attach_value": near(lowest_part(parts, lift)),
            }, seed


@tolerates_odd_shops
def test_measuring_a_result_gives_it_back_in_the_order_given(kind):
    for seed in range(15):
        shop = Shop(seed)
        dataset = prepare(shop.sales, shop.taxonomy, **shop.keywords)
        result = dataset.mine(shop.threshold(), metrics=True).sample(
            fraction=1, shuffle=True, seed=seed
        )
        assert_frame_equal(measure_itemsets(kind(result), dataset), result)


@pytest.mark.parametrize(
    ("wine", "attach_value", "excess_utility"),
    [(5, -151.72, -121.38), (0.5, -15.17, None), (-5, None, None)],
)
def test_a_loss_leader_gains_nothing_from_what_it_avoids(wine, attach_value, excess_utility):
    worth = {"milk": -1.0, "wine": float(wine), "tea": 2.0, "jam": 3.0}
    baskets = [["milk", "wine"]] * 10 + [["milk", "tea"], ["wine", "jam"]] * 100
    sales = sales_frame(*((n, item, worth[item]) for n, own in enumerate(baskets) for item in own))
    row = measure_itemsets([["milk", "wine"]], sales)["trip_lift", "attach_value", "excess_utility"]
    assert row.select(pl.all().round(2)).row(0) == (0.25, attach_value, excess_utility)


def test_itemsets_may_be_typed_by_label_and_in_any_order(kind):
    sales = sales_frame((1, 7, 5), (1, 8, 2), (2, 7, 1)).with_columns(
        label=pl.Series(["Tea", "Jam", "Tea"])
    )
    (row,) = records(measure_itemsets([{"Jam", 7}], kind(sales)))
    assert (row["itemset"], row["labels"], row["member_utility"]) == (
        (7, 8),
        ("Tea", "Jam"),
        (5, 2),
    )


def test_a_product_that_is_no_longer_sold_is_in_no_basket():
    with pytest.warns(UserWarning, match="1 node that neither.*'Briee'.*nearest names are 'Brie'"):
        result = measure_itemsets([["Briee", "Wine"], ["Wine"]], *sample())
    assert result["itemset"].to_list() == [["Briee", "Wine"], ["Wine"]]
    assert result.select("utility", "baskets", "lift").row(0) == (0, 0, None)
    assert result["utility"][1] > 0


@pytest.mark.parametrize(
    ("itemsets", "message"),
    [
        ([["Brie", "Dairy"]], "above another"),
        ([["Brie", "Brie"]], "twice"),
        ([[]], "empty"),
        ("Brie", "list of lists"),
    ],
)
def test_what_is_no_itemset_is_refused(itemsets, message):
    with pytest.raises(InputError, match=message):
        measure_itemsets(itemsets, *sample())


def test_rules_agree_with_mlxtend():
    sales = sample()[0].to_pandas()
    one_hot = pd.crosstab(sales["tid"], sales["item"]) > 0
    frequent = frequent_patterns.apriori(one_hot, min_support=0.005, use_colnames=True)
    floor = 0.2001  # at 0.2, mlxtend's rounding drops rules that hold in exactly a fifth
    theirs = frequent_patterns.association_rules(frequent, min_threshold=floor)
    theirs = theirs[theirs["consequents"].map(len) == 1]
    ours = association_rules(frequent, sales, min_confidence=floor)

    def by_rule(rules):
        return {
            (frozenset(r.antecedents), frozenset(r.consequents)): (r.support, r.confidence, r.lift)
            for r in rules.itertuples()
        }

    assert len(ours) > 100
    assert by_rule(ours) == {
        rule: pytest.approx(values) for rule, values in by_rule(theirs).items()
    }


def test_rules_across_levels_carry_the_itemsets_utility():
    sales = sales_frame((1, "a", 3), (1, "b", 4), (2, "a", 1), (3, "c", 1))
    rules = association_rules(
        [["X", "b"], ["a"]], sales, edge_frame(("a", "X"), ("b", None), ("c", "X"))
    )
    assert rules.rows() == [
        (["b"], ["X"], 1 / 3, 1.0, 1.0, 7),
        (["X"], ["b"], 1 / 3, 1 / 3, 1.0, 7),
    ]


def test_explode_members(kind):
    result = mine_clhui(kind(sample("feacp")[0]), sample("feacp")[1], top_k=2, metrics=True)
    columns = ["itemset_id", "member", "level", "label", "member_utility", "utility"]
    assert [[row[name] for name in columns] for row in records(explode_members(result))] == [
        [1, "X", 1, "X", 58, 94],
        [1, "Z", 1, "Z", 36, 94],
        [2, "X", 1, "X", 75, 75],
    ]


def test_explode_members_that_overlap():
    sales, graph = (
        sales_frame((1, "a", 1), (1, "b", 1)),
        edge_frame(("a", "X"), ("a", "Y"), ("b", "Y")),
    )
    result = measure_itemsets([["X", "Y"]], sales, graph, allow_multiple_parents=True)
    assert explode_members(result).select("member", "member_utility", "utility").rows() == [
        ("X", None, 2),
        ("Y", None, 2),
    ]


def test_every_function_accepts_an_empty_result(kind):
    sales, taxonomy = sample()
    empty = mine_clhui(kind(sales), taxonomy, 10**30, metrics=True)
    assert len(empty) == 0
    assert len(explode_members(empty)) == 0
    assert len(measure_itemsets(empty, sales, taxonomy)) == 0
    assert len(association_rules(empty, sales, taxonomy)) == 0


def test_summary():
    sales = sales_frame(
        (1, "a", 2.5), (1, "a", -1.0), (1, "z", 3.0), (2, "b", 4.0), (2, "bag", 9.0)
    )
    with pytest.warns(UserWarning, match="lacks 1 sold item"):
        dataset = prepare(sales, edge_frame(("a", "X"), ("b", "X"), ("unsold", "Y")), exclude="bag")
    assert (
        repr(dataset)
        == "<Dataset: 2 baskets, 4 lines, 3 items, 2 levels; utility 8.5 from utility>"
    )
    assert str(dataset.summary()).splitlines() == [
        "baskets               2",
        "lines                 4",
        "items                 3",
        "nodes                 2 at level 1, 2 at level 2",
        "total utility         8.5, from utility",
        "below zero            1 line worth -1.0",
        "outside the taxonomy  1 item worth 3.0",
    ]
    assert np.array_equal(dataset.nodes()["utility"], [5.5, 3.0, 1.5, 4.0])


@pytest.mark.parametrize("parts", [None, 2])
def test_only_a_negative_quantity_makes_a_line_a_return(parts):
    sales = pd.DataFrame({"tid": 1, "item": list("abcde"), "qty": [9, -1, -2, 1, -1]})
    sales = sales.assign(unit_profit=[5, 3, 3, -4, 0])
    if parts:
        sales = dd.from_pandas(sales, npartitions=parts)
    by_quantity, by_value = (
        prepare(sales, **worth).summary().described()["below zero"]
        for worth in ({}, {"utility": "qty * unit_profit"})
    )
    assert by_quantity == "3 lines worth -13, including 2 returns"
    assert by_value == "3 lines worth -13"


def test_a_results_id_that_is_gone_does_not_become_a_node_of_that_name():
    then = mine_clhui(sales_frame((1, "Milk", 2), (1, "Bread", 1)), minutil=3)
    now = sales_frame((1, "Oat drink", 20), (1, "Bread", 1)).with_columns(
        label=pl.Series(["Milk", None])
    )
    with pytest.warns(UserWarning, match="'Milk'"):
        assert measure_itemsets(then, now)["baskets"].to_list() == [0]


def test_an_item_named_by_its_path_is_found_where_its_name_does_not_repeat():
    sales = pl.DataFrame({"tid": 1, "dept": ["A", "B"], "aisle": ["OTHER", "TEA"], "qty": [5, 1]})
    then = pd.DataFrame({"itemset": [("A > OTHER", "TEA")]})
    assert measure_itemsets(then, sales, levels=["dept", "aisle"], item=None)["utility"][0] == 6


def test_tuples_may_mix_numbers_and_text():
    sales = sales_frame((1, "a", 1), (1, "2", 2))
    result = measure_itemsets(pd.DataFrame({"itemset": [("a", 2), ("a",)]}), sales)
    assert result["utility"].to_list() == [3, 1]


def test_counts_over_several_blocks_of_bitmaps_and_threads():
    rng = np.random.default_rng(0)
    held = rng.random((5 * bitmaps.BLOCK + 77, 7)) < 0.6
    units = rng.integers(-3, 9, held.shape) * held
    tid, item = np.nonzero(held)
    sales = pl.DataFrame({"tid": tid, "item": item, "utility": units[held]})
    given = [list(members) for size in (2, 3, 5) for members in combinations(range(7), size)]
    measured = measure_itemsets(given, sales, n_jobs=2)
    for members, (baskets, parts) in zip(
        given, measured["baskets", "member_utility"].rows(), strict=True
    ):
        rows = units[held[:, members].all(axis=1)]
        assert (baskets, parts) == (len(rows), rows[:, members].sum(axis=0).tolist())
