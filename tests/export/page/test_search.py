"""Finding things by name, in a browser."""

import polars as pl
import pytest

from clhui_frames import explore
from tests.export.page.test_odd_data import paired

pytestmark = pytest.mark.slow

NAMES = {
    "Regency teacup and saucer": "Home",
    "Paper chain 50's": "Home",
    "Strawberries": "Produce",
    "Tomato": "Produce",
    "Spaghetti": "Grocery",
    "Frosting": "Grocery",
    "Frosting knife": "Home",
    "Wine": "Grocery",
    "Pine nuts": "Produce",
    "Tea 1234": "Grocery",
    **{f"Jam {number}": "Grocery" for number in range(10, 22)},
}


@pytest.fixture(scope="module")
def named():
    sales = paired(list(NAMES))
    return explore(sales.with_columns(aisle=pl.col("item").replace(NAMES)), levels="aisle")


def test_it_finds_near_matches(read, named):
    page = read(named)
    for typed, expected in {
        "regency teacups": ["Regency teacup and saucer"],
        "strawberry": ["Strawberries"],
        "tomatoes": ["Tomato"],
        "pinenuts": ["Pine nuts"],
        "knives": ["Frosting knife"],
        "spagetti": ["Spaghetti"],
        "spahgetti": ["Spaghetti"],
        "spaghetty": ["Spaghetti"],
        "tomatto": ["Tomato"],
        "50\N{RIGHT SINGLE QUOTATION MARK}s": ["Paper chain 50's"],
        "grocery frosting": ["Frosting"],
        "grocery": ["Grocery"],
        "wine": ["Wine"],  # and not its neighbour, pine
        "spageti": [],
        "1235": [],
    }.items():
        page.fill("#search", typed)
        assert page.texts("#matches span > bdi") == expected, typed


def test_the_count_of_further_matches_leads_to_them(read, named):
    page = read(named)
    page.fill("#search", "jam")
    assert page.texts("#matches li")[-1] == "4 more match. Show all"
    page.press("#search", "ArrowUp")
    page.press("#search", "Enter")
    page.settle()
    jams = {row[0]: row[1:] for row in page.rows("#found")}
    assert jams == {f"Jam {number}": [f"{30 * (number + 1)}", "30"] for number in range(10, 22)}
    page.follow("#found", "Jam 21")
    page.back()
    assert page.text("#profile h1") == "Names like “jam”"


def test_the_table_finds_a_bundle_as_it_is_shown_or_nearly(read, shop):
    page = read(shop.explore())
    for typed in ("Beef + Burger buns", "beef+burgers", "Bakery \u203a Bread", "buregr"):
        page.fill("#text", typed)
        assert page.names() == ["Beef + Burger buns"], typed


def test_two_products_of_one_name_have_their_ids_beside_it(read):
    labels = {1: "Mug", 2: "Tea", 3: "MUG ", 4: "Jam"}
    sales = paired(list(labels)).with_columns(label=pl.col("item").replace_strict(labels))
    page = read(explore(sales))
    assert page.names() == ["MUG (3) + Jam", "Mug (1) + Tea"]
    assert page.texts(".tile b") == ["Jam", "MUG (3)", "Tea", "Mug (1)"]
    page.fill("#search", "mug")
    assert page.texts("#matches span > bdi") == ["Mug (1)", "MUG (3)"]
