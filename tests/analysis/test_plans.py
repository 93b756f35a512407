"""Covers, customers and exploded members, each held to a naive twin."""

import random
import re
from collections import defaultdict
from datetime import date

import dask
import dask.dataframe as dd
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from benchmarks.datasets import load
from clhui_frames import (
    InputError,
    InputWarning,
    cover_itemsets,
    explode_members,
    find_customers,
    measure_itemsets,
    mine_clhui,
    prepare,
    read_results,
    write_results,
)
from clhui_frames.analysis import cover
from tests.analysis.test_bundles import EDGES, TAXONOMY
from tests.analysis.test_periods import dated_shop
from tests.cases import GROCERY, Shop, edge_frame, records, sample, tolerates_odd_shops
from tests.naive import Naive

pytestmark = tolerates_odd_shops
FILES = GROCERY / "sales.csv", "--taxonomy", GROCERY / "taxonomy.csv"
LEVELS = ["department", "category"]


def naive_cover(naive, itemsets, pick=None):
    def lines_of(itemset):
        return {
            (number, item)
            for number, basket in enumerate(naive.baskets)
            for item in basket
            if set(itemset) <= naive.contents[number] and naive.lineage(item) & set(itemset)
        }

    def worth(lines):
        return sum(naive.baskets[number][item] for number, item in lines)

    covered, rows = set(), []
    while len(rows) < (pick or len(itemsets)):
        if pick is None:
            itemset = itemsets[len(rows)]
        else:
            itemset = max(itemsets, key=lambda one: worth(lines_of(one) - covered), default=())
        added = worth(lines_of(itemset) - covered)
        if pick and added <= 0:
            break
        covered |= lines_of(itemset)
        figures = map(float, (naive.utility(itemset), added, worth(covered)))
        rows.append((naive.ordered(itemset), *figures, len({number for number, _ in covered})))
    return rows


def covered(result):
    names = "itemset", "utility", "added_utility", "total_utility", "total_baskets"
    return [tuple(row[name] for name in names) for row in records(result)]


@pytest.mark.kernels
@pytest.mark.parametrize("graph", [False, True])
@pytest.mark.parametrize("pick", [None, 2, 50])
def test_a_cover_agrees_with_its_twin(graph, pick, seeds, monkeypatch):
    monkeypatch.setattr(cover, "FIRST_RECOUNT", 1)
    for seed in seeds(60):
        shop = Shop(seed, graph=graph)
        itemsets = shop.rng.choices(list(shop.naive.everything), k=shop.rng.randint(0, 20))
        found = cover_itemsets(itemsets, shop.sales, shop.taxonomy, pick=pick, **shop.keywords)
        assert covered(found) == naive_cover(shop.naive, itemsets, pick), seed


def test_a_row_that_adds_nothing_at_first_is_picked_once_its_loss_is_covered():
    lines = [(1, "a", 10), (1, "b", -5), (2, "b", -5), (2, "c", 4), (3, "a", 9), (3, "d", 1)]
    sales = pl.DataFrame([*lines, (1, "e", 3)], ["tid", "item", "utility"], orient="row")
    found = cover_itemsets([["b", "e"], ["a", "b"], ["b", "c"]], sales, pick=3)
    assert covered(found) == [(("a", "b"), 5, 5, 5, 1), (("b", "e"), -2, 3, 8, 1)]


def twin_of(sales):
    return Naive(sales["tid", "item", "utility"].rows(), EDGES)


@pytest.mark.parametrize("on_dask", [False, pytest.param(True, marks=pytest.mark.repeat)])
@pytest.mark.parametrize("pick", [None, 4])
def test_a_grouped_result_is_covered_within_its_groups(pick, on_dask):
    sales = dated_shop(0).filter(pl.col("tid") < 300)
    mined = mine_clhui(sales, TAXONOMY, top_k=25, by="store").reverse()
    with dask.config.set({"clhui-frames.partition-lines": 500}):
        given = dd.from_pandas(sales.to_pandas(), 3) if on_dask else sales.to_pandas()
        found = cover_itemsets(mined, given, TAXONOMY, pick=pick)
    assert found["store"].is_monotonic_decreasing
    for store in (0, 1):
        itemsets = [row["itemset"] for row in records(mined.filter(store=store))]
        expected = naive_cover(twin_of(sales.filter(store=store)), itemsets, pick)
        assert covered(found[found["store"] == store]) == expected


def naive_customers(sales, itemset, lacking):
    naive, rows, ruled_out = twin_of(sales), defaultdict(list), set()
    trips = sales.unique("tid", maintain_order=True)["who", "date"].rows()
    for (who, time), basket, nodes in zip(trips, naive.baskets, naive.contents, strict=True):
        if who is not None and set(itemset) <= nodes:
            rows[who].append((naive.worth(itemset, basket), time.date()))
        if nodes & set(lacking):
            ruled_out.add(who)
    found = [
        (who, len(own), sum(worth for worth, _ in own), max(day for _, day in own))
        for who, own in rows.items()
        if who not in ruled_out
    ]
    return sorted(found, key=lambda row: (-row[2], row[0]))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("on_dask", [False, pytest.param(True, marks=pytest.mark.repeat)])
def test_customers_agree_with_their_twin(seed, on_dask):
    sales, rng = dated_shop(seed), random.Random(seed)
    itemset = [["a0", "b1"], ["c"], ["a", "b11"]][seed % 3]
    lacking = rng.sample(["d00", "e1", "a03", "b12"], seed % 4)
    with dask.config.set({"clhui-frames.partition-lines": 2000}):
        given = dd.from_pandas(sales.to_pandas(), 3) if on_dask else sales.to_pandas()
        data = prepare(given, TAXONOMY, customer="who", by="store")
        whole, grouped = (
            pl.from_pandas(data.find_customers(itemset, lacking=lacking, by=by)).cast(
                {"last_date": pl.Date}
            )
            for by in (None, "store")
        )
    assert whole.columns == ["who", "baskets", "utility", "last_date"]
    assert whole.rows() == naive_customers(sales, itemset, lacking) != []
    assert grouped.rows() == [
        (store, *row)
        for store in (0, 1)
        for row in naive_customers(sales.filter(store=store), itemset, lacking)
    ]


CARDS = pl.DataFrame(
    {"tid": [1, 1, 2, 3], "item": ["tea", "jam", "tea", "tea"], "card_no": [7, 7, 8, None]},
    schema_overrides={"card_no": pl.Int16},
)


def test_customers_keep_their_type_and_need_no_date():
    found = find_customers("tea", CARDS, customer="card_no", lacking="jam")
    assert found.schema == {"card_no": pl.Int16, "baskets": pl.Int64, "utility": pl.Int64}
    assert found.rows() == [(8, 1, 1)]
    assert find_customers("jam", CARDS, customer="card_no", lacking="tea").schema == found.schema


@pytest.mark.parametrize(
    ("sales", "keywords", "message"),
    [
        (CARDS.rename({"card_no": "household"}), {}, "customer='household'"),
        (CARDS, {"customer": "card_no", "lacking": "jma"}, "lacking names 'jma', which is no node"),
        (CARDS, {"customer": "card_no", "by": "card_no"}, "by= names 'card_no'"),
        (CARDS.rename({"card_no": "baskets"}), {"customer": "baskets"}, "customer= names"),
    ],
)
def test_customers_that_cannot_be_listed_are_refused(sales, keywords, message):
    with pytest.raises(InputError, match=message):
        find_customers("tea", sales, **keywords)


@pytest.mark.parametrize("extension", ["csv", "xlsx", "parquet"])
def test_the_commands_write_what_the_functions_give(clhui, extension):
    (sales, taxonomy), path = sample(), f"a.{extension}"
    data = prepare(sales, taxonomy, by="store")
    clhui(
        "mine", *FILES, "--minutil", "2%", "--min-len", 2, "--by", "store", "--pick", 3, "-o", path
    )
    mined = data.mine("2%", min_len=2, by="store")
    assert_frame_equal(read_results(path), data.cover_itemsets(mined, pick=3), check_dtypes=False)
    clhui("bundles", *FILES, "--pick", 2, "--explode", "-o", path)
    exploded = explode_members(data.cover_itemsets(data.find_bundles(), pick=2), data)
    assert_frame_equal(read_results(path), exploded, check_dtypes=False)

    sales = sales.with_columns(card=(pl.col("tid") % 900).cast(pl.String).str.zfill(4))
    sales.write_csv("cards.csv")
    flags = "--customer", "card", "--of", "Cheese,Wine", "--lacking", "Pesto"
    clhui("customers", "cards.csv", *FILES[1:], *flags, "-o", path)
    found = find_customers(["Cheese", "Wine"], sales, taxonomy, customer="card", lacking="Pesto")
    assert_frame_equal(read_results(path), found)
    write_results(found, path)
    assert_frame_equal(read_results(path), found)


def test_a_lacking_node_that_was_left_out_is_named():
    with pytest.warns(InputWarning, match="lacking names 'jam', which no basket has"):
        assert (
            len(find_customers("tea", CARDS, customer="card_no", lacking="jam", exclude="jam")) == 2
        )


def test_the_pages_show_the_cover_and_what_the_customers_buy(clhui, tmp_path):
    clhui("mine", *FILES, "--top-k", 50, "--min-len", 2, "--pick", 3, "-o", "a.html")
    assert "Value so far</th>" in re.sub(
        r"<(?!/th>)[^>]*>|\s(?=\s|<)", "", (tmp_path / "a.html").read_text("utf-8")
    )
    clhui("customers", *FILES, "--customer", "store", "--of", "Brie", "-o", "a.xlsx")
    assert ("of", "Brie") in pl.read_excel("a.xlsx", sheet_name="about")[:, :2].rows()


def test_the_command_picks_within_each_period(clhui):
    clhui("mine", *FILES, "--top-k", 30, "--every", "month", "--pick", 2, "-o", "a.parquet")
    sales, taxonomy = sample()
    later = prepare(sales.filter(month="2026-02"), taxonomy)
    found = read_results("a.parquet").filter(period=date(2026, 2, 1))
    assert covered(found) == covered(later.cover_itemsets(later.mine(top_k=30), pick=2))


PRODUCTS = pl.DataFrame(
    [
        (1, "Meat", "Beef", 10),
        (2, "Meat", "Beef", 11),
        (3, "Meat", None, 12),
        (4, "Deli", "Beef", 10),
        (5, "Deli", "A > B", None),
        (6, "Deli", "Unsold", 13),
    ],
    {"sku": pl.Int32, "dept": pl.String, "aisle": pl.String, "shelf": pl.Int64},
    orient="row",
)
SOLD = PRODUCTS.head(5).with_columns(tid=1, utility=1)
SHELVES = {"item": "sku", "levels": ["dept", "aisle", "shelf"]}


@pytest.mark.parametrize("in_sales", [False, True])
def test_members_join_to_the_products_and_filter_by_level(kind, in_sales):
    data = prepare(kind(SOLD), None if in_sales else PRODUCTS, **SHELVES)
    exploded = explode_members(data.mine(1, max_len=1), data)
    rows = records(exploded)
    assert list(rows[0])[-5:] == ["itemset_key", "item", "dept", "aisle", "shelf"]
    facts = [tuple(None if pd.isna(v) else v for v in list(row.values())[-4:]) for row in rows]
    categories = {
        (None, *row[1 : end + 1], *[None] * (3 - end)) for row in SOLD.rows() for end in (1, 2, 3)
    }
    assert sorted(facts, key=str) == sorted([*PRODUCTS.head(5).rows(), *categories], key=str)
    if isinstance(exploded, pd.DataFrame):
        assert len(exploded.merge(kind(PRODUCTS), left_on="item", right_on="sku")) == 5
    else:
        assert pl.DataFrame(exploded).schema["item"] == pl.Int32


@pytest.mark.parametrize("dtype", ["int64", "uint8", "Int32", "float64", "category", "str"])
def test_items_have_the_type_of_the_sales_even_beside_categories(dtype):
    sales, products = (frame.to_pandas().astype({"sku": dtype}) for frame in (SOLD, PRODUCTS))
    data = prepare(sales, products, **SHELVES)
    assert explode_members(data.mine(1, min_level=4), data)["item"].dtype == (
        "int32" if dtype == "category" else sales["sku"].dtype
    )
    exploded = explode_members(data.mine(1, max_len=1), data)
    assert len(exploded.merge(products, left_on="item", right_on="sku")) == 5


def levels_of(itemset, *tables, **keywords):
    data = prepare(*tables, **keywords)
    rows = explode_members(data.measure_itemsets([itemset]), data)
    return rows[:, rows.columns.index("item") :].to_dicts()


def test_levels_with_no_names_are_numbered():
    assert levels_of(["Dairy", "Merlot"], *sample()) == [
        {"item": None, "level_1": "Dairy", "level_2": None, "level_3": None},
        {"item": "Merlot", "level_1": "Drinks", "level_2": "Wine", "level_3": "Merlot"},
    ]
    numbers = SOLD["tid", "sku"], edge_frame((1, 10), (2, 10), (3, 20), (4, 20), (5, 20))
    assert levels_of([2], *numbers, item="sku") == [{"item": 2, "level_1": 10, "level_2": 2}]
    paths = SOLD.select("tid", "sku", path=pl.format("{}/{}", "dept", "aisle"))
    assert levels_of([1], paths, item="sku", levels="path", level_separator="/") == [
        {"item": 1, "level_1": "Meat", "level_2": "Beef", "level_3": "1"}
    ]


@pytest.mark.filterwarnings("ignore:.* under more than one category")
def test_products_that_were_not_sold_or_that_moved_have_their_ids():
    assert levels_of([6], SOLD, PRODUCTS, **SHELVES)[0]["item"] == 6
    moved = SOLD.with_columns(sku=pl.col("sku") % 3)
    assert levels_of(["Deli > 1"], moved["tid", "sku", "dept"], item="sku", levels="dept") == [
        {"item": 1, "dept": "Deli"}
    ]
    assert levels_of(["Meat > Beef"], SOLD.drop_nulls(), item=None, levels=["dept", "aisle"]) == [
        {"item": "Beef", "dept": "Meat", "aisle": "Beef"}
    ]


def test_a_level_never_takes_the_name_of_a_figure():
    sales = SOLD.select("tid", item="sku", length="dept", member="aisle")
    assert levels_of([1], sales, levels=["length", "member"]) == [
        {"item": 1, "length_of_member": "Meat", "member_of_member": "Beef"}
    ]


def test_members_of_other_sales_are_named_in_a_warning():
    result = mine_clhui([["Wine", "Fig"]], top_k=1)
    with pytest.warns(InputWarning, match="lacks 1 member of the result: 'Fig'"):
        exploded = explode_members(result, prepare(*sample()))
    assert exploded["level_2"].fillna("").tolist() == ["", "Wine"]
    with pytest.raises(InputError, match="what prepare returns"):
        explode_members(result, sample()[0])


@pytest.mark.slow
def test_on_journey():
    sales, products, keywords = load("journey")
    data = prepare(sales, products, customer="household_id", **keywords)
    meals = [["MEAT > BEEF", "MEAT > PORK"], ["MEAT > CHICKEN", "MEAT > PORK"], ["MEAT", "PRODUCE"]]
    assert data.cover_itemsets(meals)["added_utility"].to_list() == [64835.25, 15445.45, 315267.61]
    assert len(data.find_customers("GROCERY > CAT FOOD")) == 610
    assert len(data.find_customers("GROCERY > CAT FOOD", lacking="GROCERY > CAT LITTER")) == 249
    with pytest.warns(InputWarning, match="1 partial month, from 2018-01-01"):
        assert len(data.compare_itemsets(meals, every="month")) == 11 * 3
    members = explode_members(measure_itemsets(meals, data), data)
    assert members.filter(product_category="BEEF")["itemset_id"].to_list() == [1]
