"""A period or a window gives what the same call gives on just its lines."""

import random
import warnings
from datetime import date, datetime, timedelta

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from clhui_frames import (
    InputError,
    InputWarning,
    compare_itemsets,
    find_baskets,
    measure_itemsets,
    mine_clhui,
    plot_trends,
    prepare,
    read_results,
    write_results,
)
from tests.analysis.test_bundles import TAXONOMY, frame_of, visits
from tests.cases import GROCERY, records, sample

pytestmark = pytest.mark.filterwarnings(
    "ignore:There is no (bundle|companion)", "ignore:Left out", "ignore:.* of the rows. If it is no"
)

GIVEN = [["a0", "b1"], ["c"], ["a", "b", "d"]]
ONE_DAY = timedelta(days=1)


def start_of(day, every):
    month = {"month": day.month, "quarter": (day.month - 1) // 3 * 3 + 1, "year": 1}.get(every)
    return date(day.year, month, 1) if month else day - ONE_DAY * day.weekday() * (every == "week")


def whole_periods(days, every):
    """(The starts of all periods from the first day to the last, those that are not partial.)"""
    first, last, weeks = min(days), max(days), {start_of(day, "week") for day in days}
    chances = [
        [d for week in weeks if first <= (d := week + ONE_DAY * n) <= last] for n in range(7)
    ]
    weekdays = [n for n in range(7) if 2 * len(days.intersection(chances[n])) > len(chances[n])]
    trading = {}
    for day in (first + ONE_DAY * n for n in range(-370, (last - first).days + 370)):
        trading.setdefault(start_of(day, every), []).extend([day] * (day.weekday() in weekdays))
    starts = [start for start in trading if start_of(first, every) <= start <= last]
    lacking = {s: sum(not first <= day <= last for day in trading[s]) for s in starts}
    return starts, [s for s in starts if lacking[s] <= 3 and 20 * lacking[s] <= len(trading[s])]


def spans(sales, every, window):
    """For the start of each group's last period, the starts of all its periods."""
    starts, whole = whole_periods(set(sales["date"].dt.date()), every)
    if window is None:
        return {start: [start] for start in starts}
    return {whole[end]: whole[end + 1 - window : end + 1] for end in range(window - 1, len(whole))}


def lines_in(sales, every, starts):
    return sales.filter([start_of(day, every) in starts for day in sales["date"].dt.date()])


def dated_shop(seed, days=130):
    """From before the turn of a year, over 29 February and a change of the clocks. Nothing is sold
    in February's second week, or on some seeds in all of January. Some baskets are returns."""
    rng = random.Random(seed)
    closed = [date(2024, 2, 5) + ONE_DAY * n for n in range(7)]
    closed += [date(2024, 1, 1) + ONE_DAY * n for n in range(31 * (seed % 2))]
    first = date(2023, 11, 28) + ONE_DAY * rng.randrange(9)
    days = [day for n in range(days) if (day := first + ONE_DAY * n) not in closed]
    baskets = list(visits(rng, 1500, range(1, 6), [("a0", "b1")], rate=0.3))
    hours = [0, 1, 10, 23]
    times = [datetime(*rng.choice(days).timetuple()[:3], rng.choice(hours), 30) for _ in baskets]
    sales = frame_of(baskets, [rng.choice([None, *map(str, range(200))]) for _ in baskets])
    return sales.with_columns(
        date=pl.Series(times).dt.replace_time_zone("Europe/Berlin")[sales["tid"]],
        store=pl.col("tid") % 2,
        utility=pl.when(pl.col("tid") % 20 == 0).then(-pl.col("utility")).otherwise("utility"),
    )


QUESTIONS = {
    "mine": lambda data, **groups: data.mine(top_k=4, metrics=True, **groups),
    "measure": lambda data, **groups: data.measure_itemsets(GIVEN, **groups),
    "bundles": lambda data, **groups: data.find_bundles(**groups),
    "companions": lambda data, **groups: data.find_companions(["a0", "c"], **groups),
    "rules": lambda data, **groups: data.association_rules(GIVEN, **groups),
    "explain": lambda data, **groups: data.explain_bundle(GIVEN[0], **groups),
    "cover": lambda data, **groups: data.cover_itemsets(GIVEN, pick=2, **groups),
    "customers": lambda data, **groups: data.find_customers("a0", lacking="g", **groups),
}


@pytest.mark.parametrize(
    ("seed", "every", "window", "by"),
    [
        (0, "month", None, []),
        (1, "month", 2, ["store"]),
        (2, "week", 13, []),
        (3, "week", None, []),
        (4, "quarter", None, ["store"]),
        (5, "year", None, []),
        (6, "day", 120, []),
        (7, "month", 1, []),
    ],
)
def test_a_group_gives_what_its_lines_give(seed, every, window, by):
    sales = dated_shop(seed)
    data, groups = prepare(sales, TAXONOMY, customer="who", by=by), []
    for key, own in sorted(sales.group_by(by), key=lambda group: group[0]) if by else [((), sales)]:
        for start, starts in spans(sales, every, window).items():
            if (lines := lines_in(own, every, starts)).height:
                keys = [
                    pl.lit(value).alias(n)
                    for n, value in zip([*by, "period"], [*key, start], strict=True)
                ]
                groups.append((keys, prepare(lines, TAXONOMY, customer="who")))
    assert len(groups) > 1
    for question in QUESTIONS.values():
        expected = pl.concat(
            (rows := question(alone)).with_columns(keys).select(*by, "period", *rows.columns)
            for keys, alone in groups
        )
        found = question(data, by=by, every=every, window=window)
        assert_frame_equal(found, expected, check_dtypes=False, rel_tol=1e-9)
        assert found.schema["period"] == pl.Date


@pytest.mark.repeat
@pytest.mark.parametrize("name", ["measure", "cover", "customers", "bundles"])
def test_dask_gives_the_same_windows(name):
    sales, groups = dated_shop(0).to_pandas(), {"by": "store", "every": "month", "window": 3}
    with dask.config.set({"clhui-frames.partition-lines": 2000}):
        spread = prepare(dd.from_pandas(sales, 3), TAXONOMY, customer="who", by="store")
        found = QUESTIONS[name](spread, **groups)
    here = prepare(sales, TAXONOMY, customer="who", by="store")
    pd.testing.assert_frame_equal(found, QUESTIONS[name](here, **groups))


@pytest.mark.parametrize(
    ("seed", "every", "keywords"),
    [
        (1, "month", {}),
        (0, "week", {"window": 4, "lag": 2, "by": "store"}),
        (2, "week", {"window": 3}),
        (3, "week", {"lag": 5, "by": "store"}),
        (4, "month", {"baseline": date(2024, 2, 29)}),
        (5, "week", {"window": 4, "baseline": "2024-02-14"}),
    ],
)
def test_each_period_is_compared_as_two_groups_would_be(seed, every, keywords):
    sales, window = dated_shop(seed), keywords.get("window", 1)
    found = compare_itemsets(GIVEN, sales, TAXONOMY, every=every, customer="who", **keywords)
    periods, expected = spans(sales, every, window), []
    pairs = list(zip(list(periods)[keywords.get("lag", window) :], periods, strict=False))
    if "baseline" in keywords:
        base = start_of(date.fromisoformat(str(keywords["baseline"])), every)
        pairs = [(start, base) for start in periods if start != base]
    for store in [0, 1] if "by" in keywords else [None]:
        own = sales if store is None else sales.filter(store=store)
        for now, then in pairs:
            sides = [lines_in(own, every, periods[start]) for start in (then, now)]
            if not any(side.height for side in sides):
                continue
            keys = {"store": store, "period": now} if "by" in keywords else {"period": now}
            rows = compared(*sides)
            overlap = {"p_value": None} if set(periods[now]) & set(periods[then]) else {}
            expected += [keys | row | overlap for row in rows]
    assert expected
    for row, twin in zip(records(found), expected, strict=True):
        assert {name: row[name] for name in twin} == pytest.approx(twin)
    assert found.columns[-2:] == ["baskets", "baseline_baskets"]


def compared(then, now):
    if then.height and now.height:
        both = pl.concat(side.with_columns(side=n) for n, side in enumerate([then, now]))
        rows = compare_itemsets(
            GIVEN, both, TAXONOMY, tid=["side", "tid"], by="side", customer="who"
        )
        return records(rows.drop("side", "itemset", "labels"))
    worth = measure_itemsets(GIVEN, pl.concat([then, now]), TAXONOMY)["utility"]
    sign, empty = (1, "baseline_utility") if now.height else (-1, "utility")
    return [{"change": sign * utility, empty: 0, "p_value": None} for utility in worth]


def daily(first, last, closed=()):
    days = pl.date_range(date.fromisoformat(first), date.fromisoformat(last), eager=True)
    days = days.filter(~days.dt.weekday().is_in(closed))
    sales = pl.DataFrame({"date": days, "item": [["tea", "jam"]] * len(days), "qty": 1})
    return sales.with_row_index("tid").explode("item")


@pytest.mark.parametrize(
    ("sales", "every", "periods", "left_out"),
    [
        (
            daily("2017-11-01", "2018-01-01"),
            "month",
            ["2017-12-01"],
            "1 partial month, from 2018-01",
        ),
        (daily("2026-04-02", "2026-05-30"), "month", ["2026-05-01"], None),
        (daily("2026-03-03", "2026-05-31"), "month", ["2026-05-01"], "from 2026-03-01:"),
        (daily("2026-01-04", "2026-09-26"), "quarter", ["2026-04-01"], "from 2026-07-01:"),
        (daily("2026-01-05", "2026-01-24"), "week", ["2026-01-12"], "from 2026-01-19:"),
        (daily("2026-01-05", "2026-01-24", [7]), "week", ["2026-01-12", "2026-01-19"], None),
        (  # one stray Sunday
            daily("2026-01-05", "2026-01-24").remove(date=date(2026, 1, 18)),
            "week",
            ["2026-01-12", "2026-01-19"],
            None,
        ),
        (  # no weekday sells in most weeks
            daily("2026-01-30", "2026-03-31").filter(pl.col("tid") % 4 == 0),
            "month",
            ["2026-03-01"],
            "from 2026-01-01:",
        ),
        (daily("2026-04-08", "2026-07-24"), "month", ["2026-06-01"], "2 partial months"),
        (daily("2026-01-05", "2026-01-16", [6, 7]), "week", ["2026-01-12"], None),
        (daily("2026-01-07", "2026-01-23", [6, 7]), "week", ["2026-01-19"], "from 2026-01-05:"),
        (
            daily("2026-01-01", "2026-02-01").filter(pl.col("date").dt.day() == 1),
            "month",
            ["2026-02-01"],
            None,
        ),
        (daily("2024-02-28", "2024-03-01"), "day", ["2024-02-29", "2024-03-01"], None),
    ],
)
def test_comparisons_leave_out_partial_periods_and_say_so(sales, every, periods, left_out):
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        found = compare_itemsets([["tea"]], sales, every=every)
    assert found["period"].cast(pl.String).to_list() == periods
    assert [left_out in str(warning.message) for warning in warned] == [True] * bool(left_out)


@pytest.mark.parametrize("stray", [date(1970, 1, 1), date(2062, 1, 1), date(9999, 12, 31)])
@pytest.mark.parametrize("every", ["day", "month", "year"])
def test_a_stray_date_has_its_period_but_stretches_no_window(stray, every):
    sales = daily("2026-01-01", "2026-02-28")
    sales = sales.with_columns(pl.when(tid=9).then(stray).otherwise("date").alias("date"))
    assert start_of(stray, every) in measure_itemsets([["tea"]], sales, every=every)["period"]
    with pytest.raises(InputError, match=f"have '{stray}', more than a year from"):
        measure_itemsets([["tea"]], sales, every=every, window=2)
    with pytest.raises(InputError, match="more than a year from"):
        compare_itemsets([["tea"]], sales, every=every)


@pytest.mark.parametrize(
    "day", [np.datetime64("2026-02-03", "ns"), pd.Timestamp("2026-02-28 23:00"), "2026-02"]
)
def test_a_baseline_may_be_any_kind_of_day(day):
    found = compare_itemsets(
        [["tea"]], daily("2026-01-01", "2026-02-28"), every="month", baseline=day
    )
    assert found["period", "change"].rows() == [(date(2026, 1, 1), 3)]


def test_rows_by_period_say_what_they_lack_when_given_back(tmp_path):
    data = prepare(*sample())
    monthly = data.mine(top_k=1, every="month")
    with pytest.warns(InputWarning, match="give every= again"):
        data.cover_itemsets(monthly)
    with pytest.warns(InputWarning, match="do not say how long their periods are"):
        write_results(monthly, tmp_path / "a.xlsx", dataset=data)


def test_a_week_with_no_sales_and_the_recovery_are_both_traffic():
    sales = daily("2026-01-05", "2026-01-25").remove(pl.col("date").dt.week() == 3)
    found = compare_itemsets([["tea", "jam"]], sales, every="week")
    assert found["from_traffic", "from_reach", "from_spend", "p_value"].rows() == [
        (-14, 0, 0, None),
        (14, 0, 0, None),
    ]


def test_year_on_year():
    sales = daily("2023-01-01", "2024-03-31")
    found = compare_itemsets([["tea"]], sales, every="month", lag=12)
    assert found["baskets", "baseline_baskets"].rows() == [(31, 31), (29, 28), (31, 31)]


@pytest.mark.filterwarnings("ignore:Many receipts of df have lines with different")
def test_a_basket_is_in_the_period_of_its_first_line_by_the_clock():
    times = ["2026-01-31T23:59:00-08:00", "2026-02-01T00:01:00-08:00", "2026-02-01T00:30:00+09:00"]
    sales = pl.DataFrame({"tid": [1, 1, 2], "item": ["tea", "jam", "tea"], "date": times})
    found = mine_clhui(sales, top_k=1, every="month")
    assert found["period", "itemset"].rows() == [
        (date(2026, 1, 1), ["jam", "tea"]),
        (date(2026, 2, 1), ["tea"]),
    ]


def test_baskets_with_no_date_come_last_and_are_in_no_window():
    sales = daily("2026-01-01", "2026-02-28").with_columns(pl.when(pl.col("tid") != 9).then("date"))
    found = measure_itemsets([["tea"]], sales, every="month")
    assert found["period", "baskets"].rows()[1:] == [(date(2026, 2, 1), 28), (None, 1)]
    with pytest.warns(InputWarning, match="no date are in no period"):
        assert measure_itemsets([["tea"]], sales, every="month", window=2)["baskets"].item() == 58
    with pytest.warns(InputWarning, match="no date are in no period"):
        assert compare_itemsets([["tea"]], sales, every="month")["change"].item() == -2


def test_a_basket_is_listed_in_each_of_its_windows():
    found = find_baskets("tea", daily("2026-01-01", "2026-01-03"), every="day", window=2)
    assert [(day.day, tid) for day, tid, _ in found.rows()] == [(2, 0), (2, 1), (3, 1), (3, 2)]


def test_a_window_longer_than_the_sales_gives_no_row_and_says_why():
    with pytest.warns(InputWarning, match="window=13 needs as many whole weeks, and .* have 7"):
        assert mine_clhui(*sample(), top_k=1, every="week", window=13).is_empty()


def test_sales_with_no_line_have_no_period():
    with pytest.warns(InputWarning, match="has no lines"):
        assert mine_clhui(
            daily("2026-01-01", "2026-01-03").clear(), top_k=1, every="day"
        ).is_empty()


def test_each_store_is_compared_in_its_own_currency():
    sales = daily("2026-01-01", "2026-02-28").rename({"qty": "utility"})
    sales = sales.with_columns(currency=pl.Series(["EUR", "SEK"])[sales["tid"] % 2])
    assert compare_itemsets([["tea"]], sales, by="currency", every="month").height == 2
    with pytest.raises(InputError, match="different currencies"):
        prepare(sales, by="currency").mine(1, every="day", window=2)
    with pytest.raises(InputError, match="different currencies"):
        prepare(sales, by="currency").compare_itemsets([["tea"]], every="day")


JANUARY = daily("2026-01-01", "2026-01-31")


@pytest.mark.parametrize(
    ("sales", "keywords", "message"),
    [
        (JANUARY, {}, "Say what to compare"),
        (JANUARY, {"every": "fortnight"}, "every must be one of 'day'"),
        (JANUARY, {"window": 2, "by": "date"}, "window= counts periods"),
        (JANUARY, {"lag": 2, "by": "date"}, "lag= counts periods"),
        (JANUARY, {"every": "week", "lag": 0}, "lag must be a whole number from 1"),
        (JANUARY, {"every": "month"}, "have 1 whole month, and it takes 2"),
        (JANUARY, {"every": "day", "lag": 10**30}, "nothing to compare"),
        (JANUARY, {"every": "day", "lag": 1, "baseline": "2026-01-02"}, "Give one of them"),
        (JANUARY, {"every": "week", "baseline": "2026-01-02"}, "none of the whole periods"),
        (JANUARY, {"every": "day", "baseline": "2027-01-02"}, "none of the whole periods"),
        (JANUARY, {"every": "day", "baseline": "Monday"}, "baseline is a day such as"),
        (JANUARY.drop("date"), {"every": "day"}, "needs the date of the sales: name its column"),
        (JANUARY.with_columns(date=pl.lit("05/01/2026")), {"every": "day"}, "date_format="),
        (JANUARY.with_columns(period=1), {"every": "day", "by": "period"}, "has one already"),
    ],
)
def test_what_has_no_periods_to_compare_is_refused(sales, keywords, message):
    with pytest.raises(InputError, match=message):
        compare_itemsets([["tea"]], sales, **keywords)


def test_an_unused_column_called_period_is_no_obstacle():
    sales = JANUARY.with_columns(period=1)
    weekly = mine_clhui(sales, top_k=1, every="week")
    assert measure_itemsets(weekly, sales, every="month")["baskets"].to_list() == [31]


FILES = GROCERY / "sales.csv", "--taxonomy", GROCERY / "taxonomy.csv"


@pytest.mark.parametrize("extension", ["csv", "xlsx", "parquet"])
def test_the_command_writes_what_the_function_gives(clhui, extension):
    data, path = prepare(*sample(), by="store"), f"a.{extension}"
    clhui(
        "compare", *FILES, "--every", "week", "--window", 4, "--lag", 1, "--by", "store", "-o", path
    )
    changes = data.compare_itemsets(data.find_bundles(), by="store", every="week", window=4, lag=1)
    assert_frame_equal(read_results(path), changes)
    write_results(changes.to_pandas().assign(period=changes["period"].to_list()), path)
    assert_frame_equal(read_results(path), changes)


def test_the_pages_have_the_periods(clhui, tmp_path):
    clhui("compare", *FILES, "--every", "week", "--window", 2, "--lag", 1, "-o", "a.html")
    assert "window of 2 weeks that ends with the week before" in (tmp_path / "a.html").read_text(
        "utf-8"
    )
    assert "in groups" in clhui("bundles", *FILES, "--every", "month", "-o", "a.html").err
    assert "2026-02-01" in (tmp_path / "a.html").read_text("utf-8")
    assert "--by or --every" in clhui("compare", *FILES, status=2).err
    assert "needs --every" in clhui("mine", *FILES, "--top-k", 1, "--window", 2, status=2).err


def test_trends_have_a_line_for_each_itemset_and_group(kind):
    given = [["Wine", "Cheese"], ["Pesto"]]
    measured = measure_itemsets(given, *sample(), by="store", every="week")
    ax = plot_trends(kind(measured[1:].reverse()), figure="baskets", top=3)
    lines = {line.get_label(): line for line in ax.lines[:3]}
    assert set(lines) == {f"{store}: Cheese + Wine" for store in measured["store"]}
    own = measured.filter(store="Harbour", length=2)
    days, baskets = lines["Harbour: Cheese + Wine"].get_data()
    assert pl.Series(days).cast(pl.Date).to_list() == own["period"].to_list()
    assert pl.Series(baskets).fill_nan(None).to_list() == [None, *own["baskets"][1:]]


def test_a_trend_has_a_gap_where_the_shop_was_closed():
    sales = daily("2026-01-05", "2026-02-01").filter(pl.col("date").dt.week() != 4)
    ax = plot_trends(measure_itemsets([["tea", "jam"], ["jam", "tea"]], sales, every="week"))
    assert pl.Series(ax.lines[0].get_ydata()).fill_nan(None).to_list() == [14, 14, None, 14]


def test_trends_take_a_column_of_periods_too():
    ax = plot_trends(measure_itemsets([["Wine"]], *sample(), by="month"))
    assert [label.get_text() for label in ax.get_xticklabels()] == ["2026-01", "2026-02"]
    with pytest.raises(InputError, match="needs periods"):
        plot_trends(measure_itemsets([["Wine"]], *sample()))
    with pytest.raises(InputError, match="figure must be one of 'utility'"):
        plot_trends(measure_itemsets([["Wine"]], *sample(), by="month"), figure="sales")
