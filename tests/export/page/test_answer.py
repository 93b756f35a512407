"""What the page opens with, in a browser."""

import re
from datetime import date

import polars as pl
import pytest

from benchmarks.confounded import CAUSES, STRONG
from benchmarks.confounded import shop as confounded
from clhui_frames import explore, prepare
from tests.cases import sample

pytestmark = pytest.mark.slow


def widths(page, part):
    return pl.Series(page.each(f".bar .{part}", "bar => bar.getBBox().width"))


def test_the_first_two_screens_of_a_phone_have_three_bundles_by_one_named_figure(read, shop):
    page, bundles = read(shop.explore(by="store", unit="$"), width=375), shop.find_bundles()
    cards = [" ".join(text.split()) for text in page.texts(".leaders p")]
    assert cards == [
        f"${extra:.0f} extra value in 59 days. Bought together in {baskets} baskets, "
        f"{lift:.2f} times as often as by chance."
        for extra, baskets, lift in bundles["attach_value", "baskets", "trip_lift"].rows()
    ]
    assert page.texts(".leaders a") == bundles["labels"].explode().to_list()
    assert page.text(".basis") == (
        "4,000 baskets, from 1 Jan 2026 to 28 Feb 2026, with a value of $58,514.63 in all. Values "
        "are totals of qty x unit_profit. The answer and the map are for every store together, 3 "
        "in all. The table has each one's own too."
    )
    assert "ranked by extra value" in page.text(".lede")
    assert "it is not a forecast" in page.text(".lede")
    caveat = page.locator(".caveat").bounding_box()
    assert caveat["y"] + caveat["height"] < 2 * 667
    text = page.text("main")
    assert (text.count("overlap"), text.count("not a cause")) == (1, 1)


def test_a_unit_goes_with_every_amount_and_into_no_saved_figure(read, shop):
    page, bundles = read(shop.explore(unit="<kg>")), shop.find_bundles()
    assert page.rows()[0][1:4] == ["4,053.64\xa0<kg>", "191", "855\xa0<kg>"]
    assert page.texts(".tile b + span")[0] == "12,069.78\xa0<kg>"
    assert page.saved().equals(bundles)
    losing = bundles.with_columns(-pl.col("utility"))
    assert read(losing, unit="R$").rows()[0][1] == "-R$4,053.64"


def test_a_bar_has_what_chance_gives_what_the_contexts_add_and_what_is_left(read):
    shop = prepare(confounded(1, CAUSES, STRONG), customer="customer_id")
    page, bundles = read(shop.explore()), shop.find_bundles()
    chance, context, trip, extra = (
        widths(page, p) for p in ("chance", "context", "beyond", "lead")
    )
    whole = chance + context + trip
    assert list(whole / chance) == pytest.approx(list(bundles["adjusted_lift"]), 0.01)
    assert list(whole / (chance + context)) == pytest.approx(list(bundles["trip_lift"]), 0.01)
    for drawn, figures in [(whole, bundles["baskets"]), (extra, bundles["attach_value"])]:
        assert list(drawn / drawn[0] * figures[0]) == pytest.approx(list(figures), 0.01)
    assert "the same shoppers, stores and seasons" in page.text(".chart-head")
    assert "these: week, weekday and hour, store, customer_id." in page.text("#held-fixed")
    assert "could not" not in page.text("#held-fixed")


def test_it_says_what_was_held_fixed_and_what_could_not_be(read, shop):
    def said(source, **keywords):
        return read(source, **keywords).text("#held-fixed").partition("size of baskets")[2]

    assert said(shop.explore()).startswith(
        ", and these: week, weekday and hour, store. It could not allow for shoppers, as no such"
    )
    bare = prepare(sample()[0].drop("month"), sample()[1], date=False, within=[])
    assert said(bare.explore()).startswith(
        ", and nothing else. It could not allow for shoppers, stores or seasons"
    )
    stored_long_ago = shop.find_bundles().drop("trip_lift")
    assert said(stored_long_ago, dataset=shop, kind="bundles").startswith(", and nothing else. Any")
    for dataset in (None, shop):  # these sales would hold more fixed than the rows do
        assert "The rows do not say" in said(bare.find_bundles(), dataset=dataset)


def test_baskets_with_no_customer_or_no_date_are_counted(read):
    sales, taxonomy = sample()
    tid, day = pl.col("tid"), pl.col("date").str.to_date()
    sales = sales.drop("month").with_columns(
        who=pl.when(tid % 4 > 0).then(tid % 700),
        date=pl.when(tid == 1001).then(date(1900, 1, 1)).when(tid > 1003).then(day),
    )
    page = read(explore(sales, taxonomy, customer="who"))
    assert "counts as one. There are 1,000 such baskets" in page.text("#anonymous")
    assert "shopper in 1,000 baskets with no customer's id" in page.text("#held-fixed")
    assert "from 1 Jan 2026 to 28 Feb 2026" in page.text(".basis")
    assert "That counts 3 baskets with no date, or a stray one." in page.text(".basis")
    undated = read(explore(sales, taxonomy, date=False))
    assert "cannot say over what period" in undated.text(".basis")
    assert "days" not in undated.text(".lede")


def test_a_mined_result_leads_with_combinations_and_says_what_they_touch(read, shop, mined):
    page = read(mined, dataset=shop)
    assert 1 in mined["length"][:3]
    best = mined.filter(pl.col("length") > 1).head(10)
    assert page.texts(".leaders a") == best["labels"][:3].explode().to_list()
    assert page.texts(".leaders b") == [f"{utility:,.2f}" for utility in best["utility"][:3]]
    touched = shop.cover_itemsets(best)["total_utility"][-1]
    assert touched < best["utility"].sum()
    share = touched / float(shop.summary().total_utility)
    assert f"10 rows touch {touched:,.2f} of the sales, or {share:.1%}," in page.text("#touched")
    assert "worth" not in page.text("#touched")
    assert "No row on this page combines" in read(mined.filter(length=1)).text(".lede")


def test_rows_of_groups_touch_only_their_own_groups_lines(read, shop):
    rows = shop.find_bundles(by="store")
    page, touched = read(rows, dataset=shop, kind="bundles"), shop.cover_itemsets(rows)
    assert f"touch {touched['added_utility'].sum():,.2f} of" in page.text("#touched")
    assert "days" not in page.text(".lede")


def test_about_gives_the_settings_in_sentences_and_explains_every_saved_column(read, shop):
    page = read(shop.explore(5, by="store", must_contain="Dairy", distinct_at_level=1))
    assert {
        "Each store has its own rows.",
        "A list stops at its best 5 rows.",
        "A row has at least 2 members.",
        "Each row has these, or something under them: Dairy.",
        "Members meet at least 1.1 times as often as their categories predict.",
    } < set(page.texts(".facts li"))
    assert not re.search("min len|floor on", page.text("#about"))
    assert set(page.saved().columns) <= set(page.texts(".definitions code"))
