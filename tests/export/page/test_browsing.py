"""Each control of the page, in a browser."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from clhui_frames import explore, write_results
from tests.cases import GROCERY, sample

pytestmark = pytest.mark.slow

TOP = "#overview > #answer"


def joined(result):
    return result["labels"].list.join(" + ").to_list()


def figures(result):
    return [
        [f"{utility:,.2f}", f"{baskets:,}", "" if lift is None else f"{lift:.2f}"]
        for utility, baskets, lift in result["utility", "baskets", "trip_lift"].rows()
    ]


def test_the_table_shows_more_and_sorts(read, shop, mined):
    page = read(mined, dataset=shop).flatten()
    for count in (25, 100):
        assert page.names() == joined(mined)[:count]
        page.click("#table .more")
    assert [[*row[1:3], row[4]] for row in page.rows()] == figures(mined)
    assert page.is_hidden("#table .more")

    for is_falling, state in [(True, "descending"), (False, "ascending")]:
        page.get_by_role("button", name="Times chance").click()
        assert page.texts(f"#table [aria-sort={state}]") == ["Times chance"]
        lifts = page.saved()["trip_lift"]
        assert lifts.has_nulls()
        assert lifts.equals(lifts.sort(descending=is_falling, nulls_last=True))
    page.get_by_role("button", name="Value", exact=True).click()
    assert page.names() == joined(mined)[:25]  # 9,999.00 is less than 10,000.00
    page.get_by_role("button", name="Bought together").click()
    assert page.names() == sorted(joined(mined), key=str.lower)[:25]


def test_each_filter_keeps_the_rows_that_the_functions_give(read, shop, mined):
    page, floor = read(mined, dataset=shop), mined["utility"].min()

    def assert_shows(expected):
        assert 0 < expected.height < 300
        assert page.text("#table [role=status]").startswith(f"{expected.height} of 300")
        assert_frame_equal(page.saved(), expected)

    page.click("#departments summary")
    page.get_by_role("checkbox", name="Meat").check()
    assert_shows(shop.mine(floor, must_contain="Meat", metrics=True))
    page.check("#across")
    assert_shows(
        shop.mine(floor, must_contain="Meat", distinct_at_level=1, min_len=2, metrics=True)
    )
    page.uncheck("#across")
    page.get_by_role("checkbox", name="Dairy").check()
    either = pl.concat(shop.mine(floor, must_contain=node) for node in ("Dairy", "Meat"))
    assert_shows(mined.join(either, "itemset", "semi", maintain_order="left"))
    page.get_by_label("Rows with").select_option("all of these")
    assert_shows(shop.mine(floor, must_contain=["Dairy", "Meat"], metrics=True))
    assert page.text("#departments summary") == "Departments: Dairy and Meat"
    for department in ("Dairy", "Meat"):
        page.get_by_role("checkbox", name=department).uncheck()
    page.select_option("#level", index=3)
    assert_shows(mined.filter(pl.col("levels").list.contains(3)))
    page.select_option("#level", label="Any")
    page.fill("#text", " WINE dairy")
    assert_shows(shop.mine(floor, must_contain=["Wine", "Dairy"], metrics=True))
    page.fill("#text", "nothing of the kind")
    assert page.rows() == []
    assert page.get_by_role("button", name="Save as CSV").is_disabled()


@pytest.mark.parametrize("decimal_comma", [False, True])
def test_the_saved_file_is_the_one_that_write_results_writes(read, shop, tmp_path, decimal_comma):
    page = read(shop.explore(), decimal_comma=decimal_comma)
    write_results(shop.find_bundles(), tmp_path / "r.csv", decimal_comma=decimal_comma)
    assert page.download().read_bytes() == (tmp_path / "r.csv").read_bytes()


def test_groups_have_their_own_bundles_and_a_row_shows_how_it_does_in_each(read, shop):
    page, own = read(shop.explore(by="store")), shop.find_bundles(by="store")
    assert page.names() == joined(shop.find_bundles())
    opener = page.get_by_role("button", name="By store").last
    opener.click()
    measured = shop.measure_itemsets([["Beef", "Burger buns"]], by="store")
    rows = page.rows(".details")
    assert [row[0] for row in rows] == measured["store"].to_list()
    assert [[row[1], row[2], row[4]] for row in rows] == figures(measured)
    opener.click()
    assert not page.locator(".details").count()

    page.select_option("#group", label="Each on its own")
    assert_frame_equal(page.saved(), own)
    page.select_option("#group", label="Harbour")
    assert_frame_equal(page.saved(), own.filter(store="Harbour"))


def test_without_the_sales_a_row_shows_the_groups_in_which_it_is_one(read, shop):
    result = shop.mine(top_k=1, by=["store", "month"])
    page = read(result)
    page.get_by_role("button", name="By store, month").first.click()
    same = result.filter(pl.col("itemset") == result["itemset"][0].to_list())
    assert page.rows(".details") == [[f"{s}, {m}", f"{u:,.2f}"] for s, m, _, u, _ in same.rows()]
    assert page.is_visible("#group")
    assert not page.locator("#departments, #map").count()


@pytest.mark.filterwarnings("ignore:There is no companion")
def test_the_search_leads_to_a_nodes_sales_companions_and_rows(read, shop, mined):
    page = read(mined, dataset=shop)
    page.fill("#search", "GRUYERE")
    page.click("#matches li")
    page.settle()
    assert page.text("#profile h1") == "Gruyère"
    assert page.texts(".trail a") == ["All sales", "Dairy", "Cheese"]

    nodes = shop.nodes().filter(pl.col("node").is_in(["Cheese", "Penne", "Meat", "Household"]))
    for node, _, _, _, utility, baskets in nodes.rows():
        page.look_up(node)
        assert page.texts(".figures b") == [f"{utility:,.2f}", f"{baskets:,}"]
        found = shop.find_companions(node).select("companion", pl.nth(4, 5, 8, 7))
        expected = [
            [c, f"{n}", f"{r:.2%}", f"{x:.2f}", f"{e:,.2f}"] for c, n, r, x, e in found.rows()
        ]
        assert page.rows("#companions") == expected
        rows = shop.mine(mined["utility"].min(), must_contain=node)["itemset"].to_list()
        assert (
            page.saved("#its-rows")["itemset"].to_list() if rows else page.rows("#its-rows")
        ) == rows

    page.look_up("zzz")
    assert page.text("#no-match") == "Nothing on this page has a name like that."


def test_names_lead_on_and_back_returns_to_where_the_reader_stood(read, shop, mined):
    page = read(mined, dataset=shop)
    page.follow(".lede", "Drinks")
    assert page.text("#profile h1") == "Drinks"
    assert page.is_hidden(TOP)
    page.back()
    page.fill("#text", "drinks")
    page.click("#table .more")
    page.locator("#table a", has_text="Wine").last.scroll_into_view_if_needed()
    page.settle()
    stood, rows = page.evaluate("scrollY"), page.rows()
    page.locator("#table a", has_text="Wine").last.click()
    page.settle()
    page.follow("#companions", "Cheese")
    assert (page.text("#profile h1"), page.evaluate("scrollY")) == ("Cheese", 0)
    page.back()
    assert page.text("#profile h1") == "Wine"
    page.back()
    assert (page.evaluate("scrollY"), page.rows()) == (stood, rows)
    assert stood > 0

    page.follow(".chart", "Dairy")
    page.reload()
    assert page.text("#profile h1") == "Dairy"
    page.get_by_role("link", name="About").click()
    page.settle()
    assert 0 < page.locator("#about h2").bounding_box()["y"] < 700


def test_after_a_visit_elsewhere_the_filters_and_the_table_agree(read, shop):
    page = read(shop.explore(by="store"))
    page.select_option("#group", label="Harbour")
    page.fill("#text", "wine")
    page.goto("about:blank")
    page.go_back()
    page.settle()
    state = page.input_value("#group"), page.input_value("#text"), len(page.rows())
    assert state in [("Harbour", "wine", 1), ("All sales", "", 3)]


def test_the_map_goes_down_and_its_trail_back_up(read, shop):
    page, nodes = read(shop.explore()), shop.nodes().sort("utility", descending=True)

    def assert_maps(parent):
        expected = nodes.filter(pl.col("parent").eq_missing(parent))
        tiles = page.locator(".tile:visible")
        assert tiles.locator("b").all_text_contents() == expected["node"].to_list()
        amounts = tiles.locator("b + span").all_text_contents()
        assert amounts == [f"{utility:,.2f}" for utility in expected["utility"]]
        areas = pl.Series(tiles.evaluate_all("all => all.map(t => t.offsetWidth * t.offsetHeight)"))
        shares = expected["utility"] / expected["utility"].sum()
        assert list(areas / areas.sum()) == pytest.approx(list(shares), abs=0.005)

    assert_maps(None)
    page.follow("#map", "Dairy")
    assert_maps("Dairy")
    page.follow("#inside", "Cheese")
    assert_maps("Cheese")
    page.follow(".trail", "Dairy")
    assert_maps("Dairy")
    page.follow(".trail", "All sales")
    assert_maps(None)


def test_it_works_by_keyboard_alone(read, shop):
    page = read(shop.explore(by="month"))

    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("wanted => document.activeElement.matches(wanted)", selector):
                return
        pytest.fail(f"Tab does not reach {selector}")

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        page.settle()

    tab_to("#search")
    press("c", "h", "e", "ArrowDown", "ArrowDown", "ArrowUp")
    assert page.texts("#matches [aria-selected=true] span > bdi") == ["Cheddar"]
    press("Escape")
    assert page.is_hidden("#matches")
    press("c", "h", "e", "Enter")
    assert page.text(":focus") == "Cheese"
    tab_to(".tile")
    press("Enter")
    assert page.text(":focus") == "Cheddar"
    page.back()
    assert page.text(":focus b") == "Cheddar"
    page.back()
    tab_to("#across")
    press("Space")
    tab_to("th:nth-child(2) button")
    press("Enter", "Enter")
    assert page.names() == ["Beef + Burger buns", "Cheese + Wine"]
    tab_to(".openers button:last-child")
    press("Enter")
    assert [row[0] for row in page.rows(".details")] == ["2026-01", "2026-02"]


def test_a_phone_scrolls_one_way_and_every_label_of_the_map_fits(read):
    sales, _ = sample()
    sales = sales.with_columns(
        label=pl.col("item") + " in the large family pack " + pl.lit("W" * 50)
    )
    page = read(explore(sales, by="store", min_baskets=5), width=340)
    page.get_by_role("button", name="By store").first.click()
    for _ in range(2):
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.look_up("Penne")
    page.get_by_role("link", name="Map").click()
    page.settle()
    spilled = "t => t.scrollWidth > t.clientWidth || t.scrollHeight > t.clientHeight"
    assert not page.locator(".tile").evaluate_all(f"all => all.some({spilled})")
    drawn = page.locator(".tile").count()
    assert drawn > 1
    assert f"only the largest {drawn} of 45, with " in page.text(".map > .note")
    assert page.text("#map summary").startswith(f"Not on the map: {45 - drawn} more")
    page.set_viewport_size({"width": 1200, "height": 700})
    page.settle()
    assert page.locator(".tile").count() > drawn


def test_print_has_the_choices_in_words_and_no_controls(read, shop):
    page = read(shop.explore())
    page.click("#departments summary")
    page.get_by_role("checkbox", name="Meat").check()
    page.emulate_media(media="print")
    assert not page.locator("input:visible, select:visible, .status button:visible").count()
    assert page.text("#table .status") == "1 of 3 bundles · Meat"
    assert page.is_visible(".chart")
    assert page.is_visible(".board")


def test_without_scripts_it_has_the_answer_and_the_top_rows(read, shop, mined):
    still, live = (read(mined, dataset=shop, scripts=scripts) for scripts in (False, True))
    advice = "Open the file in a web browser for the rest."
    assert still.text(TOP).partition(advice)[2] == live.text(TOP).partition("together")[2]
    assert advice not in live.text(TOP)
    assert still.rows() == live.flatten().rows()
    assert still.locator("#table tbody tr").count() == 25
    assert not still.locator("input:visible, button:visible, #map:visible").count()


def test_the_command_writes_the_same_page(read, clhui, tmp_path, shop):
    files = [GROCERY / "sales.csv", "--taxonomy", GROCERY / "taxonomy.csv"]
    assert "Found 3 bundles" in clhui("bundles", *files, "-o", "r.html").err
    written, explored = read(tmp_path / "r.html"), read(shop.explore())
    from_frame = read(shop.find_bundles(), dataset=shop, kind="bundles")
    for part in (TOP, "#rows", "#map"):
        assert written.text(part) == explored.text(part)
        assert from_frame.text(part) == explored.text(part)
    assert "file sales.csv baskets 4,000" in written.text("#about")

    clhui("compare", *files, "--by", "month", "-o", "r.html")
    assert "against 2026-01: month: 2026-02" in read(tmp_path / "r.html").text(TOP)
    clhui("companions", *files, "--of", "Pasta", "-o", "r.html")
    assert read(tmp_path / "r.html").rows() == [
        ["Pasta", "Sauces", "274", "42.02%", "2.27", "639", "2.26"]
    ]
