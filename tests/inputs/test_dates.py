"""Dates as people and spreadsheets spell them give the same days, or a message with the cause."""

from datetime import date, datetime, timedelta

import dask.dataframe as dd
import polars as pl
import pytest

from clhui_frames import InputError, mine_clhui, prepare
from clhui_frames.inputs.dates import Spelling, days_in
from clhui_frames.readers import pieces

TIMES = [datetime(2026, 1, 2, 0, 5) + timedelta(days=n, hours=n) for n in range(24)]
DAYS = (date(2026, 1, 2), date(2026, 1, 25))


def sales_on(dates, name="date"):
    days = pl.DataFrame({"tid": range(len(dates)), name: dates})
    return days.join(pl.DataFrame({"item": ["tea", "jam"], "utility": [1, 2]}), how="cross")


def spelled(layout, times=TIMES):
    return [time.strftime(layout) for time in times]


def span_of(sales, **keywords):
    summary = prepare(sales, **keywords).summary()
    return summary.first_day, summary.last_day


@pytest.mark.parametrize(
    "layout",
    [
        *[
            "%Y-%m-%d %H:%M:%S",
            "%Y-%m-%dT%H:%M:%S.123Z",
            "%Y-%m-%d %H:%M:%S -0500",
            "%Y/%m/%d %H:%M",
        ],
        *["%Y-%m-%dT%H:%M:%S+05:30", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%y, %H:%M"],
        *[
            "%m/%d/%y %I:%M:%S%p EST",
            "%a %d %b %Y %H:%M",
            "%B %d, %Y at %I:%M %p",
            "%c",
            "%y-%m-%d %H:%M",
        ],
        *["%A, %dth of %B %Y %H:%M", "%d-%b-%y %H:%M", "%Y%m%d %H:%M", "%Y年%m月%d日 %H:%M"],
    ],
)
def test_text_gives_the_time_on_the_clock(layout):
    text = pl.Series([*spelled(layout), None, " "])
    spelling = Spelling.of(days_in(text))
    is_open = layout.startswith("%y")  # 26-01-02 is a day in any order
    assert bool(spelling.doubt) == is_open
    spelling = Spelling("%y-%m-%d") if is_open else spelling
    assert spelling.read(text).to_list() == [*TIMES, None, None]


@pytest.mark.parametrize(
    "dates",
    [
        TIMES,
        [time.date() for time in TIMES],
        pl.Series(TIMES).dt.replace_time_zone("Asia/Tokyo"),
        list(map(int, spelled("%Y%m%d"))),
        spelled("%m/%d/%Y"),
    ],
    ids=["times", "days", "zone", "numbers", "text"],
)
def test_the_date_is_found_in_any_frame(any_kind, dates):
    assert span_of(any_kind(sales_on(dates, "Order Date"))) == DAYS


@pytest.mark.parametrize("layout", ["%d/%m/%Y", "%m/%d/%Y %H:%M", None])
def test_the_command_says_which_columns_it_used(files, clhui, monkeypatch, layout):
    sales = sales_on(spelled(layout) if layout else TIMES).with_columns(
        shop=1, client=pl.col("tid")
    )
    sales.write_csv("s", separator=";") if layout else sales.write_excel("s.xlsx")
    said = clhui("mine", "s" if layout else "s.xlsx", "--top-k", 1).err
    assert "Date: date, from 2026-01-02 to 2026-01-25\nWithin: shop, client\n" in said


def test_parts_that_end_before_the_13th_take_the_order_of_the_others(files, mine, monkeypatch):
    monkeypatch.setattr(pieces, "PART_BYTES", 100)
    files({"s.csv": sales_on(spelled("%m/%d/%Y")).write_csv()})
    assert mine("s.csv --where \"date < '2026-01-07'\"")["jam+tea"] == 15


def test_another_date_is_passed_over():
    sales = sales_on(TIMES, "ship_date")
    assert prepare(sales).summary().date is None
    assert span_of(sales, date="ship_date") == DAYS
    assert prepare(sales.with_columns(x=pl.col("ship_date"))).summary().date == "x"
    assert prepare(sales_on(TIMES), date=False).summary().date is None


@pytest.mark.parametrize(
    ("dates", "cause", "named"),
    [
        (spelled("%d/%m/%Y", TIMES[:9]), "day-first or month-first", "day-first or month-first"),
        ([*spelled("%F"), "soon"], "some of its cells", "other than a date in 1 basket: 'soon'"),
        (
            [46024, 46025],
            "its cells are no dates",
            "other than a date in 2 baskets: 46024.*day numbers",
        ),
        (["2 Okt 2026", "3 Okt 2026"], "its cells are no dates", "'2 Okt 2026'"),
        (
            [*spelled("%Y-%d-%m", TIMES[:11]), *spelled("%d/%m/%Y", TIMES[11:])],
            "swapped",
            "swapped",
        ),
    ],
)
@pytest.mark.parametrize("on_dask", [False, True])
def test_a_doubtful_date_is_an_error_only_if_it_was_named(dates, cause, named, on_dask):
    sales = dd.from_pandas(sales_on(dates).to_pandas(), 2) if on_dask else sales_on(dates)
    summary = prepare(sales).summary()
    assert (summary.date, summary.first_day, summary.baskets) == (None, None, len(dates))
    assert cause in str(summary)
    with pytest.raises(InputError, match=f"{named}.*date_format="):
        prepare(sales, date="date")


@pytest.mark.parametrize(
    ("layout", "date_format"),
    [
        ("%d/%m/%Y", "%d/%m/%Y"),
        ("%m/%d/%Y %H:%M", "%m/%d/%Y"),
        ("%m/%d/%Y %H:%M +0900", "%m/%d/%Y %H:%M %z"),
        ("%d%m%Y%H%M", "%d%m%Y%H%M"),
    ],
)
def test_a_format_settles_it(any_kind, layout, date_format):
    sales = any_kind(sales_on(spelled(layout, TIMES[:9])))
    assert span_of(sales, date_format=date_format) == (DAYS[0], date(2026, 1, 10))


def test_a_found_column_is_never_the_cause_of_an_error(files, mine):
    files({"1.csv": "tid,item,utility,date,store,store\n1,a,1,x,1.23457E+17,\n1,b,1,,,\n"})
    files({"2.csv": "tid,item,utility\n2,a,1\n"})
    assert mine("1.csv 2.csv") == {"a": 2, "a+b": 2, "b": 1}
    sales = sales_on([{"a": 1}, {"a": 2}]).with_columns(store=[1], customer=1e300)
    assert len(mine_clhui(sales, top_k=1)) == 1
