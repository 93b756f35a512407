"""What the page says where a list is empty or cut, in a browser."""

import warnings

import polars as pl
import pytest

from benchmarks.confounded import STRONG
from benchmarks.confounded import shop as confounded
from clhui_frames import InputWarning, explore, prepare
from tests.cases import edge_frame, sales_frame
from tests.export.page.test_odd_data import paired

pytestmark = pytest.mark.slow


def test_an_empty_result_says_whether_anything_was_tested(read, shop):
    for keywords, said in [
        ({"minutil": 10**9}, "the settings ask for, so none was tested"),
        ({"must_contain": "Household"}, "to test, none meets clearly more often"),
        ({"min_len": 4}, "Some pairs are bought together, but none has all the members"),
        ({"min_adjusted_lift": 50}, "more often than by chance, but by too little to be listed"),
    ]:
        with pytest.warns(InputWarning, match="There is no bundle"):
            page = read(shop.explore(**keywords))
        assert said in page.text(".lede")
    assert "none reaches min_adjusted_lift" in page.text("#answer")
    page.follow("#map", "Dairy")
    assert page.text("#its-rows").endswith("It is in none on this page.")
    assert read(shop.mine(10**9)).text(".lede") == "The result has no rows."


def test_a_category_of_rare_products_says_that_they_are_rare(read):
    sales = paired(["tea", "jam", "milk", "cake"]).with_columns(aisle=pl.lit("Food"))
    rare = sales.head(20).with_columns(item=pl.format("lipstick {}", "tid"), aisle=pl.lit("Beauty"))
    page = read(explore(pl.concat([sales, rare]), levels="aisle"))
    page.look_up("Beauty")
    assert "Everything here is too rare to list." in page.text("#inside")
    assert "leaves out 10 rare ones here, with a value of 50 in all" in page.text("#inside")
    page.fill("#search", "lipstick")
    assert page.text("#no-match").endswith("It leaves out 10 rare ones, which may.")


def test_a_product_in_one_basket_has_too_few_to_tell(read):
    shop = prepare(pl.concat([paired(["tea", "jam", "milk", "cake"]), sales_frame((0, "urn", 9))]))
    page = read(shop.measure_itemsets([["urn"]]), dataset=shop)
    page.look_up("urn")
    assert "Too few baskets to tell" in page.text("#companions")


def test_a_node_with_no_companion_has_the_reason_that_the_function_gives(read):
    shop = prepare(confounded(1, ["segments"], STRONG), customer="customer_id")
    page, seen = read(shop.explore()), set()
    phrases = {
        "could be chance": "none meets clearly more often than by chance",
        "to the same customers": "when, where or to whom they sell may be all the reason",
    }
    for node in shop.nodes()["node"]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            shop.find_companions(node)
        for cause in phrases.keys() - seen:
            if any(cause in str(warning.message) for warning in caught):
                page.look_up(str(node))
                assert phrases[cause] in page.text("#companions")
                seen.add(cause)
    assert seen == phrases.keys()


def test_companions_say_that_they_are_cut_and_how_they_are_ranked(read):
    party = [(tid, f"guest {n}", n + 100) for tid in range(30) for n in range(13)]
    others = [(tid, f"other {tid * 13 + n}", 1) for tid in range(30, 90) for n in range(13)]
    shop = prepare(sales_frame(*party, *others))
    page = read(shop.explore())
    page.look_up("guest 0")
    assert shop.find_companions("guest 0", top_k=None).height == 12
    assert "The 10 best of its 12 companions, ranked by the extra value" in page.text("#companions")
    best = shop.find_companions("guest 0")["companion"].to_list()
    assert [row[0] for row in page.rows("#companions")] == best
    assert page.texts("#companions [aria-sort=descending]") == ["Companion's extra"]


def test_a_node_may_be_in_rows_that_the_page_leaves_out(read, shop):
    page = read(shop.mine(top_k=5100))
    page.look_up("Dairy")
    assert "It may be in some of the 100 that the page leaves out." in page.text("#its-rows")


def test_in_a_graph_what_is_left_out_is_not_added_up(read):
    graph = edge_frame(("urn", "Gifts"), ("urn", "Home"), ("tea", "Food"), ("jam", "Food"))
    sales = pl.concat([paired(["tea", "jam"]), sales_frame((0, "urn", 9))])
    shop = prepare(sales, graph, allow_multiple_parents=True)
    left_out = read(shop.mine(top_k=1), dataset=shop).text("#left-out")
    assert "leaves out 3 of" in left_out
    assert "more than 1 basket. All totals" in left_out


def test_a_weak_link_is_not_called_chance(read):
    baskets = [["tea", "jam"]] * 1400 + [["milk", "eggs"]] * 2400 + [["jam", "eggs"]] * 500
    shop = prepare(baskets + [["tea", "eggs"]] * 2100 + [["milk", "jam"]] * 2100)
    with pytest.warns(InputWarning, match="min_adjusted_lift"):
        shop.find_companions("tea")
    page = read(shop.measure_itemsets([["tea"]]), dataset=shop)
    page.look_up("tea")
    assert "more often than by chance, but by too little to be listed" in page.text("#companions")


def test_a_groups_list_says_why_it_lacks_a_bundle(read):
    stores = {
        "Big": {"jam tea": 90, "cake milk": 80, "fish rice": 70},
        "Small": {"jam tea": 40, "cake milk": 4, "fish rice": 60},
        "Mixed": {"jam tea": 12, "cake tea": 45, "jam milk": 45, "fish rice": 70},
    }
    baskets = [
        (s, b.split()) for s, own in stores.items() for b, n in own.items() for _ in range(n)
    ]
    sales = pl.DataFrame(baskets, ["store", "item"], orient="row").with_row_index("tid")
    shop = prepare(sales.explode("item"), by="store")
    page = read(shop.explore(by="store"))

    def verdicts(page):
        page.fill("#text", "jam + tea")
        page.get_by_role("button", name="By store").click()
        return {row[0]: row[-1] for row in page.rows(".details")}

    page.select_option("#group", label="Small")
    assert "may have too few baskets or customers to be sure" in page.text("#absent")
    page.click("#absent summary")
    (absent,) = page.rows("#absent")
    assert [absent[0], absent[2], absent[-1]] == [
        "cake + milk",
        "4",
        "no: too few baskets to be sure",
    ]

    page.select_option("#group", label="All sales")
    assert verdicts(page) == {"Big": "yes", "Mixed": "no: too weak here", "Small": "yes"}
    steps = shop.explain_bundle(["jam", "tea"], by="store").filter(passed=False)
    assert set(steps["store"]) == {"Mixed"}
    dear = verdicts(read(shop.explore(by="store", minutil=100)))
    assert dear["Small"] == "no: its value is under the threshold"
    cut = read(shop.explore(1, by="store"))
    cut.select_option("#group", label="Big")
    cut.get_by_role("button", name="By store").click()
    assert cut.rows(".details")[-1][::6] == ["Small", "no: a related or better row has its place"]


@pytest.mark.filterwarnings("ignore:There is no bundle", "ignore:.*guests")
def test_many_baskets_of_few_regulars_are_not_called_too_few_baskets(read):
    sales = paired(["tea", "jam", "milk", "cake", "rice", "fish"])
    tid, is_tea = pl.col("tid"), pl.col("item").is_in(["tea", "jam"])
    town = sales.with_columns(store=pl.lit("Town"), who=tid)
    village = sales.with_columns(
        tid + 100, store=pl.lit("Village"), who=pl.when(is_tea).then(tid % 2).otherwise(tid) + 100
    )
    shop = prepare(pl.concat([town, village]), by="store", customer="who")
    steps = shop.explain_bundle(["jam", "tea"], by="store").filter(passed=False)
    assert steps["store", "step"].row(0) == ("Village", "customers")
    page = read(shop.explore(by="store"))
    page.select_option("#group", label="Town")
    page.fill("#text", "tea")
    page.get_by_role("button", name="By store").click()
    assert page.rows(".details")[1][::6] == ["Village", "no: too few customers to be sure"]
