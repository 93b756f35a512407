"""A row's trend, in a browser."""

import re

import polars as pl
import pytest

from clhui_frames import explore, prepare
from tests.cases import sample

pytestmark = pytest.mark.slow


def trend_of(page, row=0):
    page.get_by_role("button", name="Trend").nth(row).click()
    page.click(".details summary")
    return page.rows(".details")


def stretched(times):
    """The sample, with so many days for each of its own."""
    sales, taxonomy = sample()
    day = pl.col("date").str.to_date()
    return sales.drop("month").with_columns(date=day.min() + (day - day.min()) * times), taxonomy


@pytest.mark.parametrize(
    ("times", "every", "layout", "partial"),
    [
        (1, "week", "%-d %b %Y", [0, 8]),
        (7, "month", "%b %Y", [13]),
        (40, "quarter", "Q%q %Y", [25]),
    ],
)
def test_a_bundle_opens_to_its_figures_in_each_period(read, times, every, layout, partial):
    shop = prepare(*stretched(times))
    page, measured = read(shop.explore()), shop.measure_itemsets([["Pasta", "Sauces"]], every=every)
    names = measured["period"].dt.to_string(layout)
    figures = measured["utility", "baskets", "support"].rows()
    expected = [
        [name + " (part)" * (at in partial), f"{utility:,.2f}", f"{baskets}", f"{share:.2%}"]
        for at, (name, (utility, baskets, share)) in enumerate(zip(names, figures, strict=True))
    ]
    assert trend_of(page, 1) == expected[:25]
    assert f"The highest is {measured['utility'].max():.2f}, in" in page.text(".details")

    solid, pale = (
        {int(at): 100 - int(top) for at, top in re.findall(r"M(\d+)\.1 100V(\d+)", path)}
        for path in page.each(".strip path", "path => path.getAttribute('d')")
    )
    heights = measured["utility"] / measured["utility"].max() * 100
    assert list(pale) == partial
    assert solid | pale == pytest.approx(dict(enumerate(heights)), abs=0.51)


def test_dates_that_only_name_their_months_give_months(read):
    sales, taxonomy = sample()
    page = read(explore(sales.with_columns(date=pl.col("month") + "-01"), taxonomy))
    assert [row[0] for row in trend_of(page)] == ["Jan 2026", "Feb 2026"]


def test_one_stores_rows_have_that_stores_trend(read, shop):
    page = read(shop.find_bundles(by="store").filter(store="Harbour"), dataset=shop)
    own = shop.measure_itemsets([["Cheese", "Wine"]], by="store", every="week")
    assert [int(row[2]) for row in trend_of(page)] == list(own.filter(store="Harbour")["baskets"])
    assert "in the sales of store: Harbour" in page.text(".details")


def test_a_rare_row_has_no_trend_and_neither_have_sales_with_no_date(read, shop):
    rare = shop.measure_itemsets([["Penne", "Cheddar", "Beef"]])
    assert 0 < rare["baskets"][0] < 10
    page = read(rare, dataset=shop)
    page.get_by_role("button", name="Trend").click()
    assert "none in fewer than 10 baskets" in page.text(".details")
    assert not read(explore(*sample(), date=False)).get_by_role("button", name="Trend").count()
