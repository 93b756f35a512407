"""The page of a comparison, in a browser."""

import re

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.stats import false_discovery_control

from clhui_frames import prepare
from tests.cases import sample

pytestmark = pytest.mark.slow


def largest_first(changes):
    return changes.sort(pl.col("change").abs(), descending=True, maintain_order=True)


@pytest.fixture(scope="module")
def no_wine_in_the_harbour():
    sales, taxonomy = sample()
    wines = taxonomy.filter(parent="Wine")["child"].implode()
    is_gone = pl.col("item").is_in(wines) & (pl.col("store") == "Harbour") & (pl.col("tid") % 3 > 0)
    return prepare(sales.filter(~is_gone), taxonomy, by="store")


def test_it_says_what_is_firm_and_what_was_not_tested(read, no_wine_in_the_harbour):
    shop = no_wine_in_the_harbour
    itemsets = pl.concat([shop.mine(top_k=6, must_contain=node) for node in ("Wine", "Meat")])
    changes = shop.compare_itemsets(itemsets, by="store", baseline="Hillside")
    page, rows = read(changes, dataset=shop), largest_first(changes)
    is_firm = false_discovery_control(rows["p_value"]) <= 0.05
    assert 0 < is_firm[:10].sum() < 10
    assert [row[3] for row in page.rows()] == ["firm" if f else "could be luck" for f in is_firm]
    assert f"{is_firm.sum()} of 24 rows have a firm change in reach" in page.text("#firmness")
    assert "(the value of each) were not tested" in page.text("#firmness")
    assert "not tested either" not in page.text("#firmness")

    top = rows.row(0, named=True)
    assert "changed most, against Hillside:" in page.text(".lede")
    assert page.text(".leaders p") == (
        f"{top['change']:,.2f}, from {top['baseline_utility']:,.2f} to {top['utility']:,.2f}. The "
        f"largest part, {top['from_reach']:,.0f}, comes from reach: a smaller share of the baskets "
        f"holds it. The other parts offset it. "
        f"Its baskets went from {top['baseline_baskets']} to {top['baskets']}. Change in "
        "reach: firm."
    )
    script = """bar => [...bar.querySelectorAll(".from_reach, .doubtful, circle")].flatMap(s =>
        s.cx ? s.cx.baseVal.value : [s.getBBox().width, s.matches(".from_reach")])"""
    reach, is_solid, dots = map(pl.Series, zip(*page.each(".bar svg", script), strict=True))
    scale = (dots[0] - dots[9]) / (rows["change"][0] - rows["change"][9])
    assert list(reach / scale) == pytest.approx(list(rows["from_reach"][:10].abs()), abs=2)
    assert list(is_solid) == list(is_firm[:10])
    page.check("#firm")
    assert_frame_equal(page.saved(), rows.filter(is_firm))
    assert not page.locator("#table .cards").count()


def test_sifting_or_rounding_the_rows_makes_no_luck_firm(read):
    sales, taxonomy = sample()
    shop = prepare(sales.with_columns(half=pl.col("tid") // 3 % 2), taxonomy, by="half")
    changes = shop.compare_itemsets(shop.mine(top_k=1000), by="half")
    lucky = changes.filter(pl.col("p_value") < 0.05)
    assert lucky.height > 10
    for rows in (changes, lucky, changes.with_columns(pl.col(pl.Float64).round(1))):
        assert read(rows).text("#firmness").startswith("No change here is firm.")


@pytest.mark.filterwarnings("ignore:Left out 1 partial week")
def test_the_first_period_is_not_taken_for_the_baseline_of_all(read):
    sales, taxonomy = sample()
    sales = sales.filter(pl.col("date") >= "2026-01-05")
    changes = prepare(sales, taxonomy).compare_itemsets([["Cheese", "Wine"]], every="week")
    week = pl.col("date").str.to_date().dt.truncate("1w")
    page = read(changes, dataset=prepare(sales.with_columns(period=week), taxonomy, by="period"))
    assert page.is_visible("#map")
    assert "a baseline that these rows do not name" in page.text(".lede")


def test_returns_do_not_turn_the_words_around(read):
    def said(*lines):
        sales = pl.DataFrame(list(lines), ["year", "tid", "item", "qty"], orient="row")
        teas = sales.with_columns(item=pl.lit("tea"), qty=pl.col("qty").sign())
        teas = pl.concat([teas, teas.with_columns(tid=-pl.col("tid"), qty=pl.col("qty").abs())])
        changes = prepare(pl.concat([sales, teas]), by="year").compare_itemsets(
            [["urn"]], by="year"
        )
        return read(changes.cast({"baseline_utility": pl.Decimal(9, 2)})).text(".leaders p")

    assert "a larger share of the baskets" in said((2025, 1, "urn", -1), (2026, 2, "urn", 9))
    returned = said((2025, 1, "urn", 10), (2026, 2, "urn", 12), (2026, 3, "urn", -30))
    assert "after any returns, it earns less for each basket" in returned


def test_the_table_is_in_the_pictures_order_and_names_the_baseline(read, shop):
    changes = shop.compare_itemsets(shop.mine(top_k=9), by="store", baseline="Hillside")
    page = read(changes, dataset=shop)
    assert_frame_equal(page.saved(), largest_first(changes))
    assert page.texts("#table [aria-sort=other]") == ["Change"]
    assert {"Value in Hillside", "Baskets in Hillside"} <= set(page.texts("#table th"))
    page.look_up("Cheese")
    assert "all the sales, from 1 Jan 2026 to 28 Feb 2026, for every store together" in page.text(
        "#profile"
    )
    assert "a baseline that these rows do not name" in read(changes).text(".lede")
    named = read(changes, settings={"baseline": "the hill"})
    assert named.text("#baseline").startswith("The baseline is the hill.")


@pytest.mark.filterwarnings("ignore:Left out 2 partial weeks", "ignore:The baseline is")
@pytest.mark.parametrize("as_text", [False, True])
def test_periods_are_drawn_and_listed_in_their_order(read, shop, as_text):
    changes = shop.compare_itemsets(shop.find_bundles(), every="week")
    if as_text:  # W9 comes before W10
        changes = changes.with_columns(period=pl.format("W{}", pl.col("period").dt.week() + 4))
    page = read(changes.sample(fraction=1, shuffle=True, seed=0))
    series = sorted(changes.partition_by("itemset"), key=lambda rows: -rows["change"].abs().max())
    assert_frame_equal(page.saved(), pl.concat(series))
    assert page.texts(".chart .strip small")[:2] == [str(changes["period"][at]) for at in (0, -1)]

    span = max(changes["change"].max(), 0) - min(changes["change"].min(), 0)
    paths = page.each(".chart .strip", "s => [...s.querySelectorAll('path')].map(p => p.outerHTML)")
    for rows, (solid, pale) in zip(series, paths, strict=True):
        columns = sorted(
            tuple(map(int, c)) for c in re.findall(r"M(\d+)\.1 (\d+)V(\d+)", solid + pale)
        )
        heights = [(zero - top) * span / 100 for _, zero, top in columns]
        assert heights == pytest.approx(list(rows["change"]), abs=span / 100)


def test_what_cannot_be_tested_is_not_called_luck(read, shop):
    def verdicts(changes):
        page = read(changes)
        return {row[3] for row in page.rows()}, "not tested either" in page.text("#firmness")

    pair = [["Cheese", "Wine"]]
    with pytest.warns(UserWarning, match="partial week"):
        overlapping = shop.compare_itemsets(pair, every="week", window=3, lag=1)
    assert verdicts(overlapping) == ({"not tested"}, True)
    rare = shop.compare_itemsets([["Penne", "Cheddar", "Beef"]], by="month")
    assert verdicts(rare) == ({"too few baskets to tell"}, False)
    sales, taxonomy = sample()
    closed = prepare(sales.remove(store="Harbour", month="2026-02"), taxonomy, by="store")
    changes = closed.compare_itemsets(pair, by="store", every="month")
    assert verdicts(changes.filter(store="Harbour")) == ({"not tested"}, True)
    stored_long_ago = changes.drop("baskets", "baseline_baskets").fill_null(1.0)
    assert verdicts(stored_long_ago) == ({"not tested", "could be luck"}, True)


def test_more_baskets_deepen_a_loss(read):
    years = [2025, 2026, 2026, 2026]
    shop = prepare(
        pl.DataFrame(
            {"year": years * 2, "tid": [1, 2, 3, 4] * 2, "item": ["bag"] * 4 + ["tea"] * 4}
        ).with_columns(utility=pl.Series([-1] * 4 + [3] * 4)),
        by="year",
    )
    lede = read(shop.compare_itemsets([["bag"]], by="year"), dataset=shop).text(".lede")
    assert "against 2025: year: 2026 bag -2, from -1 to -3." in lede
    assert "there are more baskets" in lede


def test_a_store_that_opens_has_more_baskets(read):
    sales, taxonomy = sample()
    opened = prepare(sales.remove(store="Harbour", month="2026-01"), taxonomy, by="store")
    changes = opened.compare_itemsets([["Cheese", "Wine"]], by="store", every="month")
    assert "traffic: there are more baskets" in read(changes.filter(store="Harbour")).text(".lede")
