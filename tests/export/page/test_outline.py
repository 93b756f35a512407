"""Mined rows as an outline."""

import polars as pl
import pytest

from clhui_frames import prepare, write_results
from tests.cases import Shop, edge_frame, sample, tolerates_odd_shops
from tests.export.page.test_file import data_in

OPEN_ALL = """() => {
    const closed = '.refiner[aria-expanded=false], .outline td > button';
    for (let next; (next = document.querySelector(closed)); ) next.click();
}"""
LINES = """body => [+body.dataset.depth, [...body.querySelectorAll("a")].map(a => a.textContent),
    body.querySelector("[data-heading='Of its parent row']").textContent]"""


def refines(row, other, parents):
    def is_under(node, above):
        return node is not None and (node == above or is_under(parents[node], above))

    return (
        set(row) != set(other)
        and all(any(is_under(node, above) for above in other) for node in row)
        and all(any(is_under(node, above) for node in row) for above in other)
    )


def assert_placed(rows, above, shop):
    parents = dict(shop.nodes()["node", "parent"].rows())
    rows = rows.rows(named=True)
    for row, found in zip(rows, above, strict=True):
        refined = {
            at: other["utility"]
            for at, other in enumerate(rows)
            if other.get("store") == row.get("store")
            and refines(row["itemset"], other["itemset"], parents)
        }
        least = [at for at in refined if refined[at] == min(refined.values())]
        assert found in (least or [None])
        assert not any(
            refines(rows[at]["itemset"], rows[found]["itemset"], parents) for at in least
        )


@tolerates_odd_shops
@pytest.mark.parametrize("seed", range(12))
def test_each_row_lies_under_the_least_valuable_one_that_it_refines(seed, tmp_path):
    case = Shop(seed)
    sales = case.sales.with_columns(store=pl.col("tid") % 2)
    shop = prepare(sales, case.taxonomy, by="store", **case.keywords)
    rows = shop.mine(top_k=40, by="store" if seed % 2 else None, min_len=1 + seed % 3 // 2)
    write_results(rows, path := tmp_path / "page.html", dataset=shop)
    outline = data_in(path.read_text("utf-8"))["sheets"][0]["outline"]
    assert_placed(rows, outline["above"] if outline else [None] * rows.height, shop)


@pytest.mark.slow
def test_it_opens_with_combinations_of_departments_and_goes_down_to_products(read, shop):
    mined = shop.mine("3%", max_len=3)
    page = read(mined, dataset=shop)
    assert page.texts(".outline h3") == ["Combinations", "Single categories and products"]
    departments = mined.filter(pl.col("levels").list.max() == 1, pl.col("levels").list.len() > 1)
    shown = [names for _, names, _ in page.each(".outline tbody:has(a)", LINES)]
    assert shown[:25] == departments["itemset"].to_list()[:25]

    page.evaluate(OPEN_ALL)
    lines, itemsets = page.each(".outline tbody", LINES), mined["itemset"].to_list()
    assert sorted(names for _, names, _ in lines) == sorted(itemsets)
    above, trail, utility = {}, [None], mined["utility"]
    for depth, names, share in lines:
        trail = [*trail[: depth + 1], row := itemsets.index(names)]
        above[row] = trail[-2]
        assert share == (f"{utility[row] / utility[above[row]]:.2%}" if depth else "")
    assert_placed(mined, [above[row] for row in range(mined.height)], shop)
    assert any(3 in mined["levels"][row] for row in above if above[row] is not None)

    page.locator(".refiner").first.press("Enter")
    assert [depth for depth, *_ in page.each(".outline tbody", LINES)[:2]] == [0, 0]
    assert page.flatten().names() == [" + ".join(names) for names in itemsets[:25]]


@pytest.mark.slow
def test_a_group_keeps_the_outline_and_any_other_filter_lists_its_matches(read, shop):
    mined = shop.mine(top_k=30, by="store")
    page = read(mined, dataset=shop, width=360)
    page.select_option("#group", label="Harbour")
    page.evaluate(OPEN_ALL)
    shown = [names for _, names, _ in page.each(".outline tbody", LINES)]
    assert sorted(shown) == sorted(mined.filter(store="Harbour")["itemset"].to_list())
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.fill("#text", "wine")
    assert not page.locator(".outline").count()
    page.fill("#text", "")
    assert page.is_visible(".outline")


@pytest.mark.slow
def test_a_single_root_is_open_from_the_start(read):
    sales, taxonomy = sample()
    tops = taxonomy.filter(~pl.col("parent").is_in(pl.col("child").implode()))["parent"].unique()
    shop = prepare(sales, pl.concat([taxonomy, edge_frame(*((top, "Shop") for top in tops))]))
    lines = read(shop.mine(top_k=10), dataset=shop).each(".outline tbody", LINES)
    assert lines[0][:2] == [0, ["Shop"]]
    assert ["Dairy", "Drinks"] in [names for depth, names, _ in lines if depth == 1]
