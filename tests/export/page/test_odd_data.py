"""The page of data that is awkward, empty, losing or large, in a browser."""

import random

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from clhui_frames import InputWarning, explode_members, explore, prepare
from tests.cases import Shop, edge_frame, sales_frame, sample, tolerates_odd_shops

pytestmark = pytest.mark.slow

NAMES = [
    *["</script><script>alert(1)</script>", "=1+1", "緑茶", "おにぎり", "<!--<script>", "{{ 1 }}"],
    *["<img src=x onerror=alert(1)>", 'a, "b"; c | d', "007", "7", "__proto__", "חלב 3%"],
]


def paired(names, worth=lambda place: place + 1):
    """Each two names make a bundle."""
    pairs = [(place, place + 1) for place in range(0, len(names), 2)] * 30
    return sales_frame(*((t, names[at], worth(at)) for t, pair in enumerate(pairs) for at in pair))


def test_users_text_stays_text(read):
    group, department = "<b>=x</b>", "</title><i>@dept"
    sales = paired(NAMES).with_columns(pl.lit("</option>+1").alias(group))
    taxonomy = edge_frame(
        *((name, department) for name in NAMES[::2]), *((n, None) for n in NAMES[1::2])
    )
    shop = prepare(sales, taxonomy, by=group)
    result = shop.mine(1, min_len=2, by=group, metrics=True)
    page = read(result, dataset=shop, settings={"<u>": "</dd><u>"}).flatten()
    assert [row[1] for row in page.rows()] == result["labels"].list.join(" + ").to_list()
    assert_frame_equal(page.saved(), result)
    assert "\n'=1+1" not in (text := page.download().read_text("utf-8"))
    assert ",'=1+1 | " in text
    assert "<u>: </dd><u>" in page.text("#about")
    for name in [*NAMES, department]:
        page.look_up(name)
        assert page.texts("#profile h1")[0].removesuffix(f" ({department})") == name
    assert not page.locator("img, i, u").count()
    assert page.locator("script").count() == 2
    assert read(result, scripts=False).text("#table tbody").count(NAMES[0]) == 1


def test_a_choice_of_rows_whose_ids_look_like_numbers_is_saved_as_text(read):
    page = read(explore(paired(["7", "8", "tea", "jam", "line\nbreak", "milk"])))
    page.fill("#text", "7")
    assert page.saved()["itemset"].to_list() == [["7", "8"]]
    page.fill("#text", "break")
    assert page.saved()["itemset"].to_list() == [["line\nbreak", "milk"]]


def test_the_policy_stops_a_script_that_is_not_ours(read, tmp_path):
    explore(*sample()).save(path := tmp_path / "edited.html")
    added = "<script>document.title = 'ran'</script></body>"
    path.write_text(path.read_text("utf-8").replace("</body>", added), "utf-8")
    assert read(path).title() == "What sells together"
    assert "Content Security Policy" in read.complaints.pop().text


def test_no_taxonomy(read):
    shop = prepare(paired([11, 12, 13, 14]))
    page = read(shop.explore())
    assert page.names() == ["13 + 14", "11 + 12"]
    assert page.texts(".filters label") == ["Name contains"]
    assert page.texts(".tile b") == ["14", "13", "12", "11"]
    page.follow("#map", "12")
    figures = shop.find_companions(12)["trip_lift", "extra_utility"].row(0)
    assert page.rows("#companions") == [["11", "30", "100.00%", *(f"{n:.2f}" for n in figures)]]


def test_a_single_root_is_no_department_and_the_map_starts_under_it(read):
    sales, taxonomy = sample()
    tops = taxonomy.filter(~pl.col("parent").is_in(pl.col("child").implode()))["parent"].unique()
    page = read(explore(sales, pl.concat([taxonomy, edge_frame(*((top, "Shop") for top in tops))])))
    assert set(page.texts(".tile b")) == set(tops)
    page.check("#across")
    assert page.names() == ["Cheese + Wine", "Beef + Burger buns"]


def test_columns_that_the_user_added_are_shown_and_searched(read):
    bundles = prepare(*sample()).find_bundles().to_pandas().reset_index()
    page = read(bundles.assign(owner=["Deli team", "Pantry team", "Grill team"]))
    page.fill("#text", "grill")
    assert [(row[0], *row[-2:]) for row in page.rows()] == [
        ("Beef + Burger buns", "2", "Grill team")
    ]
    assert not page.locator("#group").count()


def test_a_code_is_shown_with_its_category_and_a_labelled_product_is_found_by_its_id(read):
    sales = paired([1106523, 2, 3, 4]).with_columns(
        aisle=pl.col("item").replace_strict({1106523: "Milk", 2: "Tea", 3: "Milk", 4: "Tea"}),
        label=pl.when(pl.col("item") == 2).then(pl.lit("Sencha")),
    )
    page = read(explore(sales, levels="aisle", min_interest=None))
    assert page.names() == ["3 (Milk) + 4 (Tea)", "1106523 (Milk) + Sencha"]
    page.look_up("2")
    assert page.text("#profile").startswith("All sales Tea Sencha Id: 2")


def test_losses(read):
    worths = [5, 9, -4, 20, -30, -1]
    shop = prepare(paired(["tea", "jam", "milk", "cake", "bag", "fee"], worths.__getitem__))
    page = read(shop.explore(minutil=1))
    assert page.names() == ["jam + tea", "cake + milk"]
    zero = page.locator(".bar line").first.bounding_box()["x"]
    gain, loss = (bar.bounding_box() for bar in page.locator(".bar .lead").all())
    assert [gain["x"], loss["x"] + loss["width"]] == pytest.approx([zero, zero], abs=1.5)
    assert page.texts(".tile b") == ["cake", "jam", "tea"]
    page.click("#map summary")
    assert "3 more (3 below zero)" in page.text("#map summary")
    assert [row[:2] for row in page.rows("#map")] == [
        ["bag", "-900"],
        ["milk", "-120"],
        ["fee", "-30"],
    ]
    assert "below zero 90 lines worth -1,050" in page.text("#about")
    assert "return" not in page.text("main")
    assert "%" not in page.text("#map")  # of a total that is a loss
    assert "which is no gain" in read(shop.explore(minutil=1, must_contain="milk")).text(".lede")


def test_past_five_thousand_rows_each_group_keeps_its_best(read):
    shop = prepare(*sample(), by="store")
    result = shop.mine(top_k=2000, by="store")
    page = read(result)
    assert "top 5,000 of 6,000 combinations in groups, and leaves out 1,000." in page.text("#rows")
    kept = page.saved()
    assert kept.height == 5000
    for (store,), rows in kept.group_by("store"):
        assert rows.height in (1666, 1667)
        assert_frame_equal(rows, result.filter(store=store).head(rows.height))


def test_a_large_range_is_cut_to_size_and_the_page_says_so(read, tmp_path):
    rng, products = random.Random(0), 100_000
    items = [*range(products)] * 10 + [rng.randrange(2000) for _ in range(100_000)]
    sales = pl.DataFrame({"tid": rng.sample(range(len(items)), len(items)), "item": items})
    sales = sales.with_columns(
        tid=pl.col("tid") // 2,
        aisle="Aisle " + (pl.col("item") % 50).cast(pl.String),
        label="A product with the number " + pl.col("item").cast(pl.String),
        utility=pl.when(pl.col("item") == 99_999).then(-500).otherwise(1),
    )
    with pytest.warns(InputWarning, match="There is no bundle"):
        explore(sales, levels="aisle").save(path := tmp_path / "large.html")
    assert path.stat().st_size < 5_000_000
    page = read(path)
    listed = page.evaluate(
        "JSON.parse(document.getElementById('data').textContent).nodes.name.length"
    )
    left_out = products + 50 - listed
    assert f"leaves out {left_out:,} of the rarer" in page.text("#left-out")
    assert f"10 baskets, and together they have a value of {10 * left_out:,}." in page.text(
        "#left-out"
    )
    page.look_up("Aisle 49")
    page.click("#inside summary")
    assert page.rows("#inside")[0][:2] == ["A product with the number 99999", "-5,000"]
    assert "The page leaves out" in page.text("#inside")
    page.look_up("number 99998")
    assert f"leaves out {left_out:,} rare ones" in page.text("#no-match")


@tolerates_odd_shops
@pytest.mark.parametrize("seed", range(8))
def test_any_result_of_a_random_shop_has_a_page_that_saves_it(read, seed):
    case = Shop(seed, graph=seed % 4 == 3)
    sales = case.sales.with_columns(store=pl.col("tid") % 2)
    shop = prepare(sales, case.taxonomy, by="store", **case.keywords)
    mined = shop.mine(top_k=20, metrics=True)
    results = [mined, shop.mine(top_k=5, by="store", metrics=True), shop.association_rules(mined)]
    results += [explode_members(mined), shop.find_baskets(mined["itemset"][0]), shop.nodes()]
    results += [shop.compare_itemsets(mined, by="store")] if sales["store"].n_unique() > 1 else []
    for result in filter(len, results):
        page = read(result, dataset=shop if (seed + len(result)) % 3 else None)
        if page.locator(".outline").count():
            page.flatten()
        assert len(page.rows()) == min(25, result.height)
        assert page.download().read_text("utf-8").count("\n") == result.height + 1
        if page.locator("#table a").count():
            name = page.texts("#table a")[0]
            page.follow("#table", name)
            assert page.texts("#profile h1") == [name]
            assert page.rows("#its-rows")
