"""What the page's file holds, and what is refused. These need no browser."""

import json
import re
import subprocess
import sys

import dask.dataframe as dd
import polars as pl
import pytest

from clhui_frames import InputError, InputWarning, explore, mine_clhui, prepare, write_results
from clhui_frames.analysis import breakdown
from tests.cases import GROCERY, edge_frame, sales_frame, sample


@pytest.fixture
def text_of(tmp_path):
    def text_of(source, **keywords):
        path = tmp_path / "page.html"
        source.save(path) if hasattr(source, "save") else write_results(source, path, **keywords)
        return path.read_text("utf-8")

    return text_of


def data_in(text):
    return json.loads(re.search(r'application/json">(.*?)</script>', text)[1])


def test_it_holds_no_basket_or_customer_unless_the_result_does(text_of):
    sales, taxonomy = sample()
    sales = sales.with_columns(
        tid=pl.format("receipt#{}", "tid"), who=pl.format("person#{}", pl.col("tid") % 900)
    )
    shop = prepare(sales, taxonomy, customer="who", by="store")
    assert not re.search("receipt#|person#", text_of(shop.explore(by="store")))
    by_person = prepare(sales, taxonomy, by="who")
    assert "person#" not in text_of(by_person.mine(top_k=5), dataset=by_person)
    assert "receipt#1389" in text_of(shop.find_baskets(["Cheese", "Wine"]), dataset=shop)


def test_it_names_no_customer_and_no_store_that_the_rows_do_not(text_of):
    sales, taxonomy = sample()
    sales = sales.with_columns(who=pl.format("person#{}", pl.col("tid") % 200))
    shop = prepare(sales, taxonomy, customer="who", by=["who", "store"])
    with pytest.warns(InputWarning, match="There is no bundle in 'group "):
        assert "person#" not in text_of(shop.explore(by="who"))
    harbour = shop.mine(top_k=3, by="store").filter(store="Harbour")
    assert data_in(text_of(harbour, dataset=shop))["breakdown"]["groups"] == ["Harbour"]


def test_rows_from_other_sales_get_no_figures_from_these(text_of):
    sales, taxonomy = sample()
    later = prepare(sales.filter(month="2026-02"), taxonomy, by="store")
    bundles = prepare(sales, taxonomy, by="store").find_bundles(by="store")
    with pytest.warns(InputWarning, match="figures are not those of dataset="):
        assert text_of(bundles, dataset=later) == text_of(bundles)


def test_a_frame_is_told_by_its_columns_or_its_kind_in_any_order(text_of):
    shop = prepare(*sample(), by="store")
    bundles = shop.find_bundles()
    results = {
        "combination": bundles,
        "comparison": shop.compare_itemsets(bundles, by="store"),
        "companion": shop.find_companions(),
        "rule": shop.association_rules(bundles),
        "row": bundles.drop("itemset"),
    }
    for noun, result in results.items():
        for rows in (result, result.reverse(), result.sort(result.columns[-1])):
            assert data_in(text_of(rows))["noun"] == noun
    for rows in (bundles, bundles.sort("utility", descending=True), bundles.sort("lift")):
        assert data_in(text_of(rows, kind="bundles"))["noun"] == "bundle"
    with pytest.raises(InputError, match="kind='bundles' needs the columns .*'attach_value'"):
        text_of(shop.mine(top_k=3), kind="bundles")
    with pytest.raises(InputError, match="kind must be one of"):
        text_of(bundles, kind="pairs")


def test_every_kind_of_frame_gives_one_page(text_of, kind):
    sales, taxonomy = sample()
    assert text_of(explore(kind(sales), taxonomy, by="month")) == text_of(
        explore(sales, taxonomy, by="month")
    )


def test_dask_gives_it_too(text_of):
    sales, taxonomy = sample()
    parts = dd.from_pandas(sales.to_pandas(), 3)
    ours, expected = (data_in(text_of(explore(s, taxonomy, by="store"))) for s in (parts, sales))
    for sheet in (*ours["sheets"], *expected["sheets"]):
        del sheet["csv"]  # with every digit of floats that were summed in another order
    assert ours == expected


def test_measures_are_added_from_the_sales_that_the_rows_came_from_and_no_others(text_of):
    sales, taxonomy = sample()
    result = mine_clhui(sales, taxonomy, top_k=3)

    def headings(result, sales):
        (sheet,) = data_in(text_of(result, dataset=prepare(sales, taxonomy)))["sheets"]
        return [column["heading"] for column in sheet["columns"]]

    assert headings(result, sales) == [
        "Value",
        "Baskets",
        "Extra value",
        "Times chance",
    ]
    with pytest.warns(InputWarning, match="not those of dataset="):
        assert headings(result, sales.head(5000)) == ["Value"]
    with pytest.warns(InputWarning, match="prepared without by="):
        assert headings(mine_clhui(sales, taxonomy, top_k=3, by="store"), sales) == ["Value"]
    assert headings(result.with_columns(owner=pl.lit("Dairy team")), sales)[-1] == "owner"


@pytest.mark.parametrize(
    "limit",
    ["MOST_KEPT", "MOST_MEASURED"],
)
def test_a_row_has_its_figures_in_all_groups_or_in_none(text_of, monkeypatch, limit):
    monkeypatch.setattr(breakdown, limit, 8)
    figures = data_in(text_of(explore(*sample(), by="store")))["breakdown"]
    assert figures["of"] == [0, 0, 0, 1, 1, 1]


def test_it_needs_no_matplotlib(tmp_path):
    script = "import sys, clhui_frames.cli as c; sys.modules['matplotlib'] = None; c.main()"
    arguments = ["bundles", GROCERY / "sales.csv", "-o", tmp_path / "page.html"]
    subprocess.run([sys.executable, "-c", script, *arguments], check=True, capture_output=True)
    assert "<rect" in (tmp_path / "page.html").read_text("utf-8")


def test_what_is_refused(tmp_path):
    graph = edge_frame(("tea", "Drinks"), ("tea", "Gifts"), ("jam", "Gifts"))
    with pytest.raises(InputError, match="explore needs a tree"):
        explore(sales_frame((1, "tea", 1), (1, "jam", 1)), graph, allow_multiple_parents=True)
    with pytest.raises(InputError, match="what prepare returns"):
        write_results(mine_clhui(*sample(), top_k=1), tmp_path / "r.html", dataset=sample()[0])
    page = explore(*sample())
    with pytest.raises(InputError, match="ends in .html"):
        page.save(tmp_path / "sales.csv")
    with pytest.raises(InputError, match="Cannot write"):
        page.save(tmp_path / "absent" / "page.html")
