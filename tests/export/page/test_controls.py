"""What readers expect of any page's controls, in a browser."""

import re

import polars as pl
import pytest

from clhui_frames import explore
from tests.cases import sample

pytestmark = pytest.mark.slow


def test_the_sort_is_by_exact_figures_and_outlasts_a_change_of_group(read, shop):
    page, own = read(shop.explore(by="store")), shop.find_bundles(by="store")
    assert page.texts("#table [aria-sort=descending]") == ["Extra value"]
    page.get_by_role("button", name="Baskets").click()
    page.select_option("#group", label="Each on its own")
    assert page.texts("#table [aria-sort=descending]") == ["Baskets"]
    assert page.saved()["baskets"].equals(own["baskets"].sort(descending=True))

    alike = shop.find_bundles().with_columns(trip_lift=pl.Series([2.001, 2.003, 2.002]))
    page = read(alike)
    page.get_by_role("button", name="Times chance").click()
    assert [row[-1] for row in page.rows()] == ["2.00"] * 3
    assert page.saved()["trip_lift"].to_list() == [2.003, 2.002, 2.001]


@pytest.mark.parametrize("kind", ["bundles", "changes"])
def test_nothing_is_off_the_edge_at_any_width(read, shop, kind):
    changes = shop.compare_itemsets(shop.find_bundles(), by=["store", "month"])
    page = read(shop.explore(by=["store", "month"], unit="USD") if kind == "bundles" else changes)
    page.locator(".openers button").last.click()
    for width in (320, 660, 744, 900, 1200):
        page.set_viewport_size({"width": width, "height": 700})
        page.settle()
        assert max(page.each("button, td", "e => e.getBoundingClientRect().right")) <= width


def test_headings_stay_in_view(read, shop, mined):
    page = read(mined, dataset=shop).flatten()
    page.locator("#table tbody tr").last.scroll_into_view_if_needed()
    header, heading = (page.locator(s).first.bounding_box() for s in ("header", "#table th"))
    assert page.locator("#table tbody tr").first.bounding_box()["y"] < 0
    assert heading["y"] == pytest.approx(header["height"], abs=1)


def test_a_profile_has_its_companions_on_the_first_screen_and_its_name_on_the_tab(read, shop):
    page = read(shop.explore(), width=375)
    page.look_up("Cheese")
    assert page.locator("#companions tbody a").first.bounding_box()["y"] < 667
    assert page.title() == "Cheese · What sells together"
    page.back()
    assert page.title() == "What sells together"


def test_a_double_click_goes_down_one_level(read, shop):
    page = read(shop.explore())
    page.look_up("Household")
    tile = page.locator("#inside .tile").first
    name = tile.locator("b").text_content()
    tile.click()
    page.settle()
    page.locator(".trail a").first.dispatch_event("click", {"detail": 2})
    page.settle()
    assert page.text("#profile h1") == name


def test_a_change_of_width_keeps_the_maps_list_open_and_the_focus(read):
    page = read(explore(sample()[0], min_baskets=5), width=400)
    page.click("#map summary")
    link = page.locator("#map details a").first
    link.focus()
    name = link.text_content()
    for width in (1200, 380):  # where it has a box, and then none again
        page.set_viewport_size({"width": width, "height": 700})
        page.settle()
        assert page.text(":focus").startswith(name)
        assert page.is_visible("#map details table")


def test_a_phone_prints_on_as_few_sheets_as_a_desktop(read, shop):
    def sheets(width):
        page = read(shop.explore(by="store"), width=width)
        page.select_option("#group", label="Harbour")
        page.emulate_media(media="print")
        assert "These figures are for every store together" in page.text(".basis")
        assert "for every store together" in page.text("#map")
        assert page.text("#table .status").endswith("store: Harbour")
        return len(re.findall(rb"/Type /Page\b", page.pdf(format="A4")))

    assert 0 < sheets(375) <= sheets(1200)


def test_a_wide_table_stays_a_table_after_a_visit_to_a_group(read, shop):
    page = read(shop.explore(by="store"))
    for group in ("Harbour", "All sales"):
        page.select_option("#group", label=group)
        page.settle()
        assert not page.locator("#table .cards").count()


def test_a_phones_map_has_room_for_long_amounts(read):
    worths = {"Grocery": 2_300_000.25, "Drug store": 600_000.5, "Fuel": 330_000.75}
    sales = pl.DataFrame(
        {"tid": range(30), "item": [*worths] * 10, "utility": [*worths.values()] * 10}
    )
    with pytest.warns(UserWarning, match="There is no bundle"):
        page = read(explore(sales.with_columns(pl.col("tid") // 2), unit="$"), width=375)
    assert page.texts(".tile b") == list(worths)
