"""What the page opens with, in a browser."""

import re
from datetime import date

import polars as pl
import pytest

from benchmarks.confounded import CAUSES, STRONG
from benchmarks.confounded import shop as confounded
from clhui_frames import InputError, explore, prepare
from tests.cases import sample

pytestmark = pytest.mark.slow


def widths(page, part):
    return pl.Series(page.each(f".bar .{part}", "bar => bar.getBBox().width"))


def test_the_first_two_screens_of_a_phone_have_three_bundles_by_one_named_figure(read, shop):
    page, bundles = read(shop.explore(by="store", unit="$"), width=375), shop.find_bundles()
    cards = [" ".join(text.split()) for text in page.texts(".leaders p")]
    assert cards == [
        f"${extra:.0f} extra value. Bought together in {baskets} baskets, where chance "
        f"would explain {baskets / lift:.0f}."
        for extra, baskets, lift in bundles["attach_value", "baskets", "trip_lift"].rows()
    ]
    assert page.texts(".leaders a") == bundles["labels"].explode().to_list()
    assert page.text(".basis") == (
        "4,000 baskets, from 1 Jan 2026 to 28 Feb 2026, with a value of $58,514.63 in all. Values "
        "are totals of qty x unit_profit. These figures are for every store together. The table "
        "also has each store on its own, 3 in all."
    )
    assert page.text(".lede p") == (
        "The three bundles to try first, ranked by extra value: a cautious figure for what "
        "they earned together beyond chance from 1 Jan 2026 to 28 Feb 2026. It is not a "
        "forecast, and the amounts cannot be added up."
    )
    assert bundles["member_utility"][0].arg_min() == 0
    assert "made least: in the first bundle, that is Cheese." in page.text(".lede")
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
    assert "these: week, time of the week, store, customer_id." in page.text("#held-fixed")
    assert "could not" not in page.text("#held-fixed")


def test_it_says_what_was_held_fixed_and_what_could_not_be(read, shop):
    def said(source, **keywords):
        return read(source, **keywords).text("#held-fixed").partition("size of baskets")[2]

    assert said(shop.explore()).startswith(
        ", and these: week, time of the week, store. It could not allow for shoppers, as no such"
    )
    bare = prepare(sample()[0].drop("month"), sample()[1], date=False, within=[])
    assert said(bare.explore()).startswith(
        ", and nothing else. It could not allow for shoppers, stores or seasons"
    )
    stored_long_ago = shop.find_bundles().drop("trip_lift")
    assert said(stored_long_ago, dataset=shop, kind="bundles").startswith(", and nothing else. Any")
    for dataset in (None, shop):  # these sales would hold more fixed than the rows do
        assert "The rows do not say" in said(bare.find_bundles(), dataset=dataset)


def test_the_customer_is_not_called_fixed_where_few_come_back(read):
    sales, taxonomy = sample()
    who = pl.when(pl.col("tid") % 8 == 0).then(pl.col("tid") % 200).otherwise("tid")
    said = read(explore(sales.with_columns(who=who), taxonomy, customer="who")).text("#held-fixed")
    assert "these: week, time of the week, store. Only 12% of the baskets can be compared" in said
    assert "a bundle may be two things that the same people like" in said


def test_baskets_with_no_customer_or_no_date_are_counted(read):
    sales, taxonomy = sample()
    tid, day = pl.col("tid"), pl.col("date").str.to_date()
    sales = sales.drop("month").with_columns(
        who=pl.when(tid % 4 > 0).then(tid % 700),
        date=pl.when(tid == 1001).then(date(1900, 1, 1)).when(tid > 1003).then(day),
    )
    page = read(explore(sales, taxonomy, customer="who"))
    assert "counts as one. There are 1,000 such baskets" in page.text("#anonymous")
    share = prepare(sales, taxonomy, customer="who").summary().compared_share
    assert 0.5 < share < 0.75
    assert f"store, who. {int(100 * share)}% of the baskets can be compared" in page.text(
        "#held-fixed"
    )
    assert "from 1 Jan 2026 to 28 Feb 2026" in page.text(".basis")
    assert "That counts 3 baskets with no date, or a stray one" in page.text(".basis")
    undated = read(explore(sales, taxonomy, date=False))
    assert "cannot say over what period" in undated.text(".basis")
    assert "Jan" not in undated.text(".lede")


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
    singles = read(mined.filter(length=1))
    assert "No row on this page combines" in singles.text(".lede")
    assert not singles.locator("#held-fixed").count()


def test_rows_of_groups_touch_only_their_own_groups_lines(read, shop):
    rows = shop.find_bundles(by="store")
    page, touched = read(rows, dataset=shop, kind="bundles"), shop.cover_itemsets(rows)
    assert f"touch {touched['added_utility'].sum():,.2f} of" in page.text("#touched")
    assert "Jan" not in page.text(".lede")


def test_about_gives_the_settings_in_sentences_and_explains_every_saved_column(read, shop):
    page = read(shop.explore(5, by="store", must_contain="Dairy", distinct_at_level=1))
    assert {
        "Each store has its own rows.",
        "Each list was cut after its best 5.",
        "A row has 2 or more members.",
        "Each row has these, or something under them: Dairy.",
        "Members meet at least 1.1 times as often as their categories predict.",
    } < set(page.texts(".facts li"))
    assert not re.search("min len|floor on", page.text("#about"))
    assert set(page.saved().columns) <= set(page.texts(".definitions code"))
    assert "cut after its best 5. There may be more." in page.text("#rows")


def test_the_period_is_not_overstated(read):
    sales, taxonomy = sample()
    monthly = read(explore(sales.with_columns(date=pl.col("month") + "-01"), taxonomy))
    assert "in the months from Jan 2026 to Feb 2026. It is not a forecast" in monthly.text(".lede")
    day = pl.col("date").str.to_date()
    seldom = read(explore(sales.with_columns(date=pl.when(day.dt.day() < 3).then(day)), taxonomy))
    assert "which may lie outside that time" in seldom.text(".basis")
    assert "Jan" not in seldom.text(".lede")
    blank = sales.drop("month").with_columns(date=pl.lit(None, pl.Date))
    assert "these: store. It could not allow for shoppers or seasons" in read(
        explore(blank, taxonomy, date="date")
    ).text("#held-fixed")


@pytest.mark.filterwarnings("ignore:There is no bundle")
def test_it_says_which_sales_and_groups_it_has(read):
    sales, taxonomy = sample()
    store = pl.when(pl.col("tid") % 50 == 0).then(pl.lit("Kiosk")).otherwise("store")
    sales = sales.with_columns(store=store)
    page = read(explore(sales, taxonomy, by="store", where="store <> 'Harbour'"))
    assert "Some of the sales were left out on purpose" in page.text(".basis")
    assert "has 2 of the 3 on their own: those with any bundle." in page.text(".basis")
    assert "In the sales that were not left out" in page.text("#map")


def test_amounts_in_several_currencies_are_not_ranked_as_advice(read):
    sales, taxonomy = sample()
    currency = pl.when(store="Harbour").then(pl.lit("EUR")).otherwise(pl.lit("USD"))
    shop = prepare(sales.with_columns(currency=currency), taxonomy, by="currency")
    for dataset in (shop, None):
        page = read(shop.find_bundles(by="currency"), dataset=dataset, kind="bundles")
        assert "their order across groups means nothing" in page.text(".basis")
        assert "to try first" not in page.text(".lede")
        assert not page.locator("#touched, #map").count()
    with pytest.raises(InputError, match="Keep one currency with where="):
        shop.explore(by="currency")


def test_companions_and_rules_lead_with_their_own_figures(read, shop):
    found = shop.find_companions("Pasta")
    extra, rate, baskets, lift = found["extra_utility", "attach_rate", "baskets", "trip_lift"].row(
        0
    )
    assert read(found, dataset=shop).text(".leaders p") == (
        f"{extra:.0f} extra value. Of the baskets with the first, {rate:.2%} also have the second. "
        f"That is {baskets} baskets, where chance would explain {baskets / lift:.0f}."
    )
    rules = shop.association_rules(shop.find_bundles()).sort("lift", descending=True)
    assert read(rules.reverse()).texts(".leaders b")[0] in {
        f"{c:.2%}" for c in rules["confidence"][:2]
    }
