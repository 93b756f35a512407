"""A basket is its `tid`: none is cut up, none merged, and good data passes without a word."""

import random
from datetime import date, datetime, timedelta

import dask
import dask.dataframe as dd
import pandas as pd
import polars as pl
import pytest

from clhui_frames import (
    InputError,
    InputWarning,
    find_baskets,
    from_wide,
    mine_clhui,
    prepare,
    read_table,
)
from clhui_frames.readers import pieces
from tests.cases import records, worths

MONDAY = date(2026, 1, 5)


def till(tids, seed=0, **columns):
    """Baskets of two to four items, one after another."""
    rng = random.Random(seed)
    lines = [
        (tid, f"p{item}", rng.randint(1, 99))
        for tid in tids
        for item in rng.sample(range(40), rng.randint(2, 4))
    ]
    frame = pl.DataFrame(lines, ["tid", "item", "utility"], orient="row")
    return frame.with_columns(pl.lit(value).alias(name) for name, value in columns.items())


def two_tills(name, first, second, overlap=range(51, 451)):
    return pl.concat([till(range(1, 401), **{name: first}), till(overlap, 1, **{name: second})])


def baskets_in(sales, **keywords):
    return prepare(sales, **keywords).summary().baskets


@pytest.mark.parametrize(
    ("name", "values", "meant"),
    [
        ("Store ID", (7, 8), {"within": []}),
        ("customer_id", ("ann", "bo"), {"within": []}),
        ("day", (MONDAY, date(2026, 1, 6)), {"date": False}),
        ("InvoiceDate", ("3/1/2026 8:26", "3/2/2026 8:26"), {"date": False}),
        ("when", ("Mon 5 Jan 2026", "Tue 6 Jan 2026"), {"allow_split_baskets": True}),
    ],
)
def test_numbers_that_start_again_are_refused_with_the_tid(any_kind, name, values, meant):
    sales = two_tills(name, *values)
    with pytest.raises(InputError, match=rf"350 of the 450 receipts .*tid=\['tid', '{name}'\]\."):
        prepare(any_kind(sales))
    assert baskets_in(any_kind(sales), tid=["tid", name]) == 800
    assert baskets_in(any_kind(sales), **meant) == 450


def test_a_tenth_of_the_receipts_is_enough_wherever_they_are():
    with pytest.raises(InputError, match="40 of the 400 receipts"):
        prepare(two_tills("store", 1, 2, range(361, 401)))
    assert baskets_in(two_tills("store", 1, 2, range(362, 401))) == 400


def test_on_dask_every_partition_counts():
    sales = dd.from_pandas(two_tills("store", 1, 2).to_pandas(), 5)
    with (
        dask.config.set({"clhui-frames.partition-lines": 500}),
        pytest.raises(InputError, match="350 of the 450 receipts"),
    ):
        prepare(sales)


def test_the_command_gives_flags(files, mine):
    files({"s.csv": two_tills("store", 1, 2).with_columns(date="store").write_csv()})
    mine("s.csv --max-len 1", refused="--tid tid,store.*--within ['\"]{2}")
    assert mine("s.csv --max-len 1 --within ''") == mine("s.csv --max-len 1 --tid tid,store")
    files({"s.csv": two_tills("date", "2026-01-05", "2026-01-06").write_csv()})
    mine("s.csv --max-len 1", refused="--tid tid,date.*--no-date")
    assert mine("s.csv --max-len 1 --no-date")


def test_a_time_on_each_line_is_not_offered_as_the_tid():
    sales = two_tills("at", datetime(2026, 1, 5), datetime(2026, 1, 6))
    sales = sales.with_columns(pl.col("at") + pl.duration(seconds=pl.int_range(pl.len())))
    with pytest.raises(InputError, match=r"Try: tid=\['tid', 'trading_day'\]$"):
        prepare(sales)
    assert baskets_in(sales, tid=["tid", "trading_day"]) == 800


NIGHTS = """\
Order #,Sent Date,Menu Item,Net Price
1,2025-04-01 19:00:00,Taco,5
1,2025-04-01 19:20:00,Soda,3
2,2025-04-01 23:50:00,Taco,5
2,2025-04-02 00:25:00,Chips,2
1,2025-04-02 18:00:00,Taco,5
1,2025-04-02 18:05:00,Soda,3
2,2025-04-02 23:59:00,Chips,2
2,2025-04-03 01:10:00,Taco,5
"""


def test_the_suggestions_lead_to_the_trading_day(files, mine):
    files({"s.csv": NIGHTS})
    command = mine("s.csv", refused="Try:").partition(" mine ")[2]
    command = mine(command, refused='Try: .*--tid "Order #,trading_day"$').partition(" mine ")[2]
    found = mine(command)
    assert (found["Soda+Taco"], found["Chips+Taco"]) == (16, 14)
    cut_up = command.replace("trading_day", "Sent Date")
    files({"s.csv": NIGHTS + "3,2025-04-03 19:00:00,Taco,5\n3,2025-04-03 19:00:00,Soda,3\n"})
    mine(cut_up, warned='cuts them up. Write --tid "Order #,trading_day"')


@pytest.mark.parametrize("hours", [0, 3, 9, 17])
def test_a_trading_day_keeps_an_order_whole_at_any_hour(any_kind, hours):
    sales = pl.read_csv(NIGHTS.encode(), new_columns=["tid", "date", "item", "utility"])
    sales = sales.with_columns(pl.col("date").str.to_datetime() + timedelta(hours=hours))
    found = find_baskets("Taco", any_kind(sales), tid=["tid", "trading_day"])
    assert [row["utility"] for row in records(found)] == [5] * 4
    assert baskets_in(any_kind(sales), tid=["tid", "trading_day"]) == 4
    if not hours:
        assert [row["trading_day"].day for row in records(found)] == [1, 2, 1, 2]


def test_a_till_that_counts_from_midnight_keeps_its_receipts_apart(any_kind):
    starts = ["1 00:30", "1 20:00", "1 22:00", "2 00:10", "2 00:40", "2 20:00"]
    lines = [
        (n % 3 + 1, datetime.fromisoformat(f"2026-03-0{start}:0{second}"), f"item {second}")
        for n, start in enumerate(starts)
        for second in range(2)
    ]
    sales = pl.DataFrame(lines, ["tid", "date", "item"], orient="row")
    assert baskets_in(any_kind(sales), tid=["tid", "trading_day"]) == 6


def test_a_trading_day_needs_a_date_on_every_receipt():
    sales, tid = two_tills("date", MONDAY, date(2026, 1, 6)), ["tid", "trading_day"]
    first_only = sales.with_columns(pl.when(pl.col("tid").diff().ne_missing(0)).then("date"))
    assert baskets_in(first_only, tid=tid) == 800
    with pytest.raises(InputError, match="'date' is empty"):
        prepare(sales.with_columns(pl.when(pl.col("tid") != 7).then("date")), tid=tid)
    with pytest.raises(InputError, match="name its column with date="):
        prepare(sales, tid=tid, date=False)
    with pytest.raises(InputError, match="needs the receipt's column"):
        prepare(sales, tid="trading_day")
    assert baskets_in(sales.drop("date").with_columns(trading_day=1), tid=tid) == 450


def test_a_tid_that_is_the_customer_spans_days_on_purpose():
    sales = two_tills("date", MONDAY, date(2026, 1, 6)).rename({"tid": "household_id"})
    assert baskets_in(sales, tid="household_id") == 450
    assert baskets_in(sales.rename({"household_id": "who"}), tid="who", customer="who") == 450


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("quarter", ("Q1", "Q2")),
        ("city", ("Bonn", "Graz")),
        ("Store #", (1, 2)),
        ("timestamp", (1767600000, 1767700000)),
    ],
)
def test_any_unused_column_is_evidence(any_kind, name, values):
    with pytest.warns(InputWarning, match=rf"a different '{name}' .*tid=\['tid', '{name}'\]"):
        prepare(any_kind(two_tills(name, *values)))


def test_a_month_that_stands_in_for_the_date_proves_that_receipts_were_merged():
    sales = two_tills("month", "Jan", "Feb")
    with pytest.raises(InputError, match=r"tid=\['tid', 'month'\]"):
        prepare(sales)
    assert prepare(sales, tid=["tid", "month"]).summary().calendar == ["month"]


def test_an_unused_column_of_a_file_is_evidence(files, mine):
    files({"s.csv": two_tills("restaurant", "Pier", "Mall").write_csv()})
    mine("s.csv --max-len 1", warned="--tid tid,restaurant")


def described(sales):
    number = pl.col("item").str.slice(1).cast(int)
    return sales.with_columns(
        date=pl.lit(MONDAY) + pl.duration(days=pl.col("tid") // 50),
        store=pl.col("tid") % 3,
        aisle=number % 2,
        price=number + 0.5,
    )


GOOD = described(till(range(400)))
IN_ANY_ORDER = GOOD.with_columns(pl.col("tid") * 7919 % 1009)
LINE = pl.int_range(pl.len())


@pytest.mark.parametrize(
    "sales",
    [
        GOOD.sample(fraction=1, shuffle=True, seed=0),
        GOOD.sort("item"),
        GOOD.sort("aisle", "tid"),
        GOOD.with_columns(dispatch_date=pl.col("date") + pl.duration(days=LINE % 3)),
        GOOD.with_columns(location=pl.col("aisle")),
        GOOD.with_columns(pl.when(pl.col("tid").is_first_distinct()).then(pl.col("date", "store"))),
        IN_ANY_ORDER.with_columns(warehouse=LINE % 2, store=LINE % 3),
        pl.concat([GOOD, GOOD.with_columns(-pl.col("utility") // 2, store=pl.col("store") + 5)]),
    ],
    ids=["shuffled", "by product", "by aisle", "dispatch", "shelf", "once", "sellers", "returns"],
)
def test_good_data_is_quiet(any_kind, sales):
    assert baskets_in(any_kind(sales)) == 400


@pytest.mark.parametrize("order", ["tid", "item"])
def test_a_sort_hides_the_parts_so_both_readings_are_given(any_kind, order):
    sales = two_tills("store", 1, 2).sort(order, maintain_order=True)
    with pytest.warns(InputWarning, match=r"tid=\['tid', 'store'\].*within=\[\]") as caught:
        prepare(any_kind(sales))
    assert len(caught) == 1


def test_a_basket_takes_its_earliest_date_and_least_context():
    sales = IN_ANY_ORDER.with_columns(
        date=pl.col("date").cast(pl.Datetime) + pl.duration(hours=30 - LINE % 3 * 9), store=LINE % 5
    )
    expected = sales.group_by("tid").agg(pl.min("date", "store")).sort("tid")
    here = prepare(sales)._analyst.data.sales
    (there,) = dask.compute(
        *prepare(dd.from_pandas(sales.to_pandas(), 3))._analyst.data.sales.partitions
    )
    for own in (here.properties, there.properties):
        assert pl.DataFrame([*own.tid, own.date, *own.within]).sort("tid").equals(expected)


FOLDERS = {
    "overlap": (
        till(range(250)).filter(pl.col("tid") < 100),
        till(range(250)).filter(pl.col("tid").is_between(80, 179)),
    ),
    "small overlap": (
        till(range(250)).filter(pl.col("tid") < 125),
        till(range(250)).filter(pl.col("tid") > 120),
    ),
    "two tills": (till(range(100)), till(range(50, 150), 1)),
    "restart": (till(range(100)), till(range(90), 1)),
}


@pytest.mark.parametrize("extension", ["csv", "parquet"])
@pytest.mark.parametrize("name", FOLDERS)
def test_files_that_share_receipts(files, mine, name, extension):
    days = (frame.write_csv() if extension == "csv" else frame for frame in FOLDERS[name])
    files({f"days/2026-01-0{n}.{extension}": day for n, day in enumerate(days, 5)})
    cause = "there twice" if "overlap" in name else "in other files too"
    mine("days --max-len 1", refused=cause)
    sales = read_table("days", ids=["file", "tid", "item"], amounts="utility")
    for frame in (read_table("days", ids=["tid", "item"], amounts="utility"), sales.to_pandas()):
        with pytest.raises(InputError, match=cause):
            prepare(frame)
    assert baskets_in(sales, tid=["file", "tid"]) == sum(f["tid"].n_unique() for f in FOLDERS[name])


def test_exports_that_overlap_in_one_frame(any_kind):
    with pytest.raises(InputError, match="20 receipts of df are there twice"):
        prepare(any_kind(pl.concat(FOLDERS["overlap"])))


@pytest.mark.parametrize(
    "name", ["part-0000{}.parquet", "aisle={}/0.parquet", "data_{}.parquet", "part.{}.parquet"]
)
def test_the_parts_of_one_table_share_baskets(files, mine, name):
    files({f"s/{name.format(n)}": GOOD.filter(aisle=n).drop("aisle") for n in (0, 1)})
    assert sum(mine("s --max-len 1").values()) == GOOD["utility"].sum()


def test_files_that_are_cut_anywhere(files, mine):
    files({f"s/{n}.csv": rows.write_csv() for n, rows in enumerate(GOOD.head(90).iter_slices(7))})
    assert sum(mine("s --max-len 1").values()) == GOOD["utility"].head(90).sum()


@pytest.mark.parametrize("by", ["promo", pl.col("price") > 20])
def test_a_group_that_describes_lines_is_refused(any_kind, by):
    sales = any_kind(GOOD.with_columns(promo=LINE % 2 == 0))
    message = r"has several values in \d+ baskets.*where=.*levels=.*tid=\['tid', '(promo|price)'\]"
    with pytest.raises(InputError, match=message):
        prepare(sales, by=by)


@pytest.mark.parametrize(
    ("name", "values", "keywords"),
    [
        ("store", "AB", {}),
        ("month", ("Jan", "Feb"), {}),
        ("x", (MONDAY, MONDAY + timedelta(7)), {}),
        ("channel", ("web", "shop"), {"within": "channel"}),
        ("channel", ("web", "shop"), {"tid": ["tid", "channel"]}),
    ],
)
def test_a_date_or_a_context_still_tells_receipts_apart(any_kind, name, values, keywords):
    assert baskets_in(any_kind(two_tills(name, *values)), by=name, **keywords) == 800


def test_so_does_a_pandas_period():
    sales = two_tills("x", "2026-01", "2026-02").to_pandas()
    assert baskets_in(sales.assign(x=pd.PeriodIndex(sales["x"], freq="M")), by="x") == 800


def test_any_other_group_changes_no_ungrouped_answer(any_kind):
    sales = GOOD.with_columns(paid=pl.col("tid") % 4)
    shop = prepare(any_kind(sales), by="paid")
    assert records(shop.mine(top_k=20)) == records(mine_clhui(sales, top_k=20))
    each = [worths(mine_clhui(sales.filter(paid=paid), top_k=1)) for paid in range(4)]
    rows = records(shop.mine(top_k=1, by="paid"))
    assert [{row["itemset"]: row["utility"]} for row in rows] == each


FIRST_LINES = "tid,item,utility\n1,oat,3\n,fig,4\n,rye,1\n\n2,oat,3\n,fig,2\n3,bun,1\n,oat,1\n"


@pytest.mark.parametrize("size", [12, 30, 1000])
def test_a_number_on_the_first_line_only(files, mine, monkeypatch, size):
    monkeypatch.setattr(pieces, "PART_BYTES", size)
    files({"s.csv": FIRST_LINES})
    if size == 1000:
        assert "--skip-incomplete" not in mine("s.csv", refused="--fill-down '?tid")
    found = mine("s.csv --fill-down tid")
    assert (found["fig+oat"], found["bun+oat"], found["fig+oat+rye"]) == (12, 2, 8)


def test_filling_down_a_frame(any_kind):
    sales = pl.read_csv(FIRST_LINES.encode())
    with pytest.raises(InputError, match="fill_down='tid'"):
        prepare(any_kind(sales))
    summary = prepare(any_kind(sales), fill_down="tid").summary()
    assert (summary.baskets, summary.total_utility) == (3, 15)


def test_a_wide_tables_store_and_date_are_no_items(files, mine):
    wide = pl.DataFrame(
        {"store": [7, 8], "date": [20260105, 20260106], "tea": [2, 1], "jam": [1, 0]}
    )
    lines = from_wide(wide)
    assert lines.columns == ["tid", "store", "date", "item", "qty"]
    summary = prepare(lines).summary()
    assert (summary.items, summary.within, summary.first_day) == (2, ["store"], MONDAY)
    files({"w.csv": wide.write_csv()})
    assert mine("w.csv --format wide") == {"jam+tea": 3, "tea": 3, "jam": 1}
    fruit = pl.DataFrame({"date": [2, 0], "fig": [1, 1]})
    assert from_wide(fruit)["item"].to_list() == ["date", "fig", "fig"]


def on_first_lines_only(*names):
    """A third of the receipts are from no store."""
    tid = pl.col("tid")
    whole = till(range(60)).with_columns(store=pl.when(tid % 3 > 0).then(tid % 3), paid=tid % 2)
    return whole, whole.with_columns(
        pl.when(tid.is_first_distinct()).then(n).alias(n) for n in names
    )


@pytest.mark.parametrize("fill_down", [[], ["tid"]])
@pytest.mark.parametrize(
    "keywords", [{"by": "store"}, {"where": "store = 1 OR paid = 1"}, {"by": "paid"}]
)
def test_what_a_receipt_has_on_its_first_line_holds_for_all(any_kind, fill_down, keywords):
    whole, gapped = on_first_lines_only("store", "paid", *fill_down)

    def rows(sales, **more):
        found = records(mine_clhui(any_kind(sales), top_k=3, metrics=True, **keywords, **more))
        return [(row["itemset"], row["utility"], row["support"]) for row in found]

    assert rows(gapped, fill_down=fill_down) == rows(whole)


@pytest.mark.parametrize("fill_down", [[], ["tid"]])
def test_first_lines_reach_across_the_parts_of_a_table(files, mine, monkeypatch, fill_down):
    whole, gapped = on_first_lines_only("store", *fill_down)
    expected = prepare(whole, where="store = 1").summary().total_utility
    pieces_of_two = dd.from_pandas(gapped.to_pandas(), chunksize=2)
    shop = prepare(pieces_of_two, where="store = 1", fill_down=fill_down)
    assert shop.summary().total_utility == expected
    monkeypatch.setattr(pieces, "PART_BYTES", 200)
    files({"whole.csv": whole.write_csv(), "gapped.csv": gapped.write_csv()})
    flags = "--max-len 1 --where 'store = 1'"
    assert mine(f"gapped.csv {flags}" + " --fill-down tid" * len(fill_down)) == mine(
        f"whole.csv {flags}"
    )


@pytest.mark.parametrize(
    "keywords", [{"date": False}, {"within": []}, {"tid": ["customer", "tid"]}]
)
def test_no_other_keyword_lets_an_overlap_through(keywords):
    sales = till(range(300)).with_columns(customer=pl.col("tid") % 9)
    with pytest.raises(InputError, match="59 receipts of df are there twice"):
        prepare(
            pl.concat([sales.filter(pl.col("tid") < 180), sales.filter(pl.col("tid") > 120)]),
            **keywords,
        )


@pytest.mark.parametrize("name", ["season", "model_year", "prep_time", "ship_date", "is_mandate"])
def test_a_period_of_the_product_or_the_line_cuts_no_basket(name):
    of_line = name in ("ship_date", "is_mandate")
    value = pl.col("utility") if of_line else pl.col("item").str.slice(1).cast(pl.Int64)
    with pytest.raises(InputError, match="A basket cannot be in two groups"):
        prepare(till(range(200)).with_columns((value % 2).alias(name)), by=name)


@pytest.mark.parametrize("name", ["Customer Name", "card_number"])
def test_other_names_of_a_tid_that_is_the_customer(name):
    assert baskets_in(two_tills("store", 1, 2).rename({"tid": name}), tid=name) == 450


def test_first_lines_that_are_sparse_or_begin_late(any_kind):
    tid = pl.col("tid")
    whole = till(range(400)).with_columns(
        store=tid % 2, status=pl.when(tid % 9 == 0).then(pl.lit("void"))
    )
    gapped = whole.with_columns(
        store=pl.when(tid.is_first_distinct() | (tid < 300)).then("store"),
        status=pl.when(tid.is_first_distinct()).then("status"),
    )
    summary = prepare(any_kind(gapped), where="store = 1 AND status IS NULL").summary()
    assert summary.lines == whole.filter(pl.col("status").is_null(), store=1).height


@pytest.mark.parametrize("reorder", [pl.DataFrame.reverse, lambda sales: sales.sort("item")])
def test_a_condition_on_a_value_that_is_not_on_the_first_line(reorder):
    _, gapped = on_first_lines_only("store")
    with pytest.raises(InputError, match="'store' on some lines only"):
        prepare(reorder(gapped), where="store = 1")


def on_first_lines(sales):
    return sales.with_columns(pl.when(pl.col("tid").diff().ne_missing(0)).then("tid"))


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize(
    "key",
    [pl.col("item"), pl.col("item").str.slice(1).cast(int), pl.col("utility"), pl.col("tid")],
    ids=["as text", "in a spreadsheet's way", "by value", "by number"],
)
def test_first_lines_that_have_been_sorted_are_refused(files, mine, key, descending):
    sales = on_first_lines(till(range(150)))
    sales = sales.sort(key, descending=descending, nulls_last=True, maintain_order=True)
    with pytest.raises(InputError, match="been sorted.*export it again"):
        prepare(sales, fill_down="tid")
    odoo = {"tid": "name", "item": "order_line/name", "utility": "order_line/price_subtotal"}
    files({"s.csv": sales.write_csv(), "odoo.csv": sales.rename(odoo).write_csv()})
    mine("s.csv --fill-down tid", refused="been sorted")
    mine("odoo.csv", refused="been sorted")


def test_an_order_of_first_lines_that_may_be_chance_loads():
    each_in_order = till(range(150)).sort("tid", "item")
    assert baskets_in(on_first_lines(each_in_order), fill_down="tid") == 150
    lines = [(number // 12, f"p{number:02}", 1 + number % 7) for number in range(48)]
    short = pl.DataFrame(lines, ["tid", "item", "utility"], orient="row")
    assert baskets_in(on_first_lines(short), fill_down="tid") == 4
    one_price = till(range(150)).with_columns(utility=1 + pl.col("tid") // 50)
    assert baskets_in(on_first_lines(one_price).rename({"utility": "qty"}), fill_down="tid") == 150


@pytest.mark.parametrize("key", ["tid", "qty"])
def test_a_sort_shows_among_mostly_single_lines_and_few_values(key):
    tid = [number for number in range(200) for _ in range(1 + (number % 7 == 0))]
    row = pl.int_range(pl.len())
    sales = pl.DataFrame({"tid": tid}).with_columns(item=row % 11, qty=1 + row % 3)
    with pytest.raises(InputError, match="been sorted"):
        prepare(
            on_first_lines(sales).sort(key, nulls_last=True, maintain_order=True), fill_down="tid"
        )


def test_products_that_follow_each_other_in_time_are_no_sort():
    sales = till(range(24)).with_columns(menu=pl.format("meal {}", pl.col("tid") // 8))
    sales = sales.with_columns(item=pl.format("{} {}", "menu", "item"))
    assert baskets_in(on_first_lines(sales), fill_down="tid", levels="menu") == 24
    last_is_long = pl.DataFrame({"tid": [*range(6), *[None] * 5], "item": range(11)})
    assert baskets_in(last_is_long, fill_down="tid") == 6
