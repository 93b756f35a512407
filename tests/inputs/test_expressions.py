"""`where=`, and expressions as keywords, give what the same call gives on a frame made by hand."""

from datetime import datetime

import dask.dataframe as dd
import pandas as pd
import polars as pl
import pytest

from clhui_frames import InputError, InputWarning, mine_clhui, prepare
from tests.cases import records, sample

SALES, TAXONOMY = sample()
SALES = SALES.head(600).with_columns(
    date=pl.lit(datetime(2026, 1, 20)) + pl.duration(hours=(pl.col("tid") - 1000) * 5),
    zone=pl.format("00{}", pl.col("tid") % 3),
    void=pl.col("tid") % 7 == 0,
)
CONDITIONS = {
    "store = 'Harbour' AND qty > 1": (pl.col("store") == "Harbour") & (pl.col("qty") > 1),
    "unit_profit > 1.5": pl.col("unit_profit") > 1.5,
    "date >= '2026-02-01'": pl.col("date") >= datetime(2026, 2, 1),
    "zone = '001' OR tid IN (1001, 1002)": (pl.col("zone") == "001")
    | pl.col("tid").is_in([1001, 1002]),
    "NOT void AND Item NOT LIKE 'B%'": ~pl.col("void") & ~pl.col("item").str.starts_with("B"),
}


def best(sales, **keywords):
    return records(mine_clhui(sales, TAXONOMY, top_k=8, metrics=True, **keywords))


@pytest.mark.parametrize("sql", CONDITIONS)
def test_where_is_mining_only_those_lines(any_kind, sql):
    kept = SALES.filter(CONDITIONS[sql])
    shop = prepare(any_kind(SALES), TAXONOMY, where=sql)
    assert shop.summary().left_out_lines == SALES.height - kept.height > 0
    assert [row["utility"] for row in records(shop.mine("5%"))] == (
        mine_clhui(kept, TAXONOMY, "5%")["utility"].to_list()
    )
    assert prepare(any_kind(SALES), TAXONOMY, where=CONDITIONS[sql]).summary() == shop.summary()


@pytest.mark.parametrize("sql", CONDITIONS)
def test_where_reads_a_files_text_as_what_it_is(files, mine, sql):
    saved = {"separator": ";", "decimal_comma": True, "datetime_format": "%d.%m.%Y %H:%M"}
    files({"all.csv": SALES.write_csv(**saved), "kept.parquet": SALES.filter(CONDITIONS[sql])})
    assert mine(f'all.csv --max-len 2 --where "{sql}"') == mine("kept.parquet --max-len 2")


@pytest.mark.parametrize(("yes", "no"), [("Y", "N"), ("TRUE", "FALSE"), ("1", "0"), ("Y", None)])
@pytest.mark.parametrize(
    "where",
    [
        "promo = '{}'",
        "'{}' = promo",
        "NOT COALESCE(promo, '') <> '{}'",
        "promo",
        "promo = TRUE AND kind = 'N'",
        "promo IS TRUE",
        "promo = 1",
        "promo <> 0 AND item <> 'x'",
        "COALESCE(promo, false) <> false",
        "COALESCE(promo, false)",
        "promo = 'true'",
    ],
)
def test_text_that_looks_like_flags(yes, no, where):
    sales = pl.DataFrame(
        {"tid": [1, 1, 1], "item": list("abc"), "promo": [yes, no, no], "kind": "N"}
    )
    assert prepare(sales, where=where.format(yes)).summary().lines == 1


@pytest.mark.parametrize(
    ("first", "later", "where"),
    [
        ("1", "2", "cell <> '1'"),
        ("1", "2", "cell = '2'"),
        (None, "paid", "cell = 'paid'"),
        (None, "10", "cell > 9"),
        (None, "15/02/2026", "cell >= '2026-02-01'"),
        (20260131, 20260201, "cell >= '2026-02-01'"),
        ("2026-01", "2026-02", "cell >= '2026-02'"),
        ("00701", "10115", "cell BETWEEN '10000' AND '19999'"),
        ("1", "2", "cell = 2"),
        ("Y", "maybe", "cell IS NOT NULL AND tid >= 1200"),
        ("Apple", "Pear", "cell > 'M'"),
    ],
)
def test_the_first_rows_do_not_mislead_a_condition(first, later, where):
    sales = pl.DataFrame({"tid": range(1500), "item": "a", "cell": [first] * 1200 + [later] * 300})
    sales = pl.concat([sales, sales.with_columns(item=pl.lit("b"))]).sort("tid")
    assert prepare(sales, where=where, qty=1).summary().lines == 600


@pytest.mark.parametrize(
    ("cells", "where", "message"),
    [
        (["15/01/2026", "02/03/2026"], "cell >= '01/02/2026'", "Write a date as"),
        (["15/01/2026", "02/03/2026"], "'2026-02' <= cell", "Write a date as"),
        (["15 Jänner 2026", "2 März 2026"], "cell >= '2026-02-01'", "other than a date"),
        (["260105", "260206"], "cell >= '2026-02-01'", "date_format="),
        (["9", "11"], "cell BETWEEN '10' AND '20'", "number with no quotes"),
    ],
)
def test_dates_and_amounts_are_never_ordered_by_their_letters(cells, where, message):
    with pytest.raises(InputError, match=message):
        prepare(pl.DataFrame({"tid": 1, "item": ["a", "b"], "cell": cells}), where=where, qty=1)


@pytest.mark.parametrize("keywords", [{"tid": pl.col("tid")}, {"date": True}])
def test_a_keyword_that_takes_only_names(keywords):
    with pytest.raises(InputError, match="name"):
        prepare(SALES, **keywords)


def test_a_late_cell_that_is_no_flag_is_refused():
    sales = pl.DataFrame({"tid": 1, "item": "a", "void": ["N"] * 1200 + ["partly"]})
    with pytest.raises(InputError, match="true or false in 'void'.*'partly'"):
        prepare(sales, where="NOT void")


def test_lines_that_are_ruled_out_cause_no_error(files, mine):
    files({"s.csv": "tid,item,utility\n1,tea,$2\n1,jam,$4\n2,tip,n/a\n3,tip,€1\n,Total,$6\n"})
    where = "item NOT IN ('tip', 'Total')"
    assert mine(f's.csv --where "{where}"') == {"jam+tea": 6, "jam": 4, "tea": 2}


def test_where_sees_each_item_of_a_cell():
    sales = pl.DataFrame({"tid": [1, 2], "item": ["tea | bag | jam", "bag"]})
    summary = prepare(sales, item_separator="|", where="item <> 'bag'").summary()
    assert (summary.baskets, summary.lines, summary.left_out_lines) == (1, 2, 2)


@pytest.mark.parametrize("where", ["item <> '7' AND n > 1", "item <> 7 AND n > 1"])
def test_where_sees_each_item_of_a_list(kind, where):
    sales = pl.DataFrame(
        {"tid": [1, 2], "item": [["8", "7", "9", "5"], ["7"]], "n": [[2, 2, 3, 1], [2]]}
    )
    assert prepare(kind(sales), qty="n", where=where).summary().total_utility == 5


def test_where_that_keeps_nothing_says_so():
    with pytest.warns(InputWarning, match="keeps none of the 600 lines"):
        assert mine_clhui(SALES, top_k=1, where="store = 'harbour'").is_empty()


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("store = Harbour", "needs the column 'Harbour'.*single quotes"),
        ("date > 2026-02-01", "date with no quotes"),
        ("qty", "not true or false"),
        ("qty = 'many'", "cannot be computed"),
        ("qty > 1 & tid < 1010", "write AND and OR"),
        ("qty == 1 | qty == 2", "write AND and OR"),
        ("qty > 1; DROP", "no expression"),
        (True, "SQL text or a Polars expression"),
    ],
)
def test_a_bad_condition_is_refused(where, message):
    with pytest.raises(InputError, match=message):
        prepare(SALES, where=where)


def test_the_value_and_the_label_as_expressions(any_kind):
    value = (
        pl.when(pl.col("store") == "Harbour")
        .then(pl.col("qty") * pl.col("unit_profit"))
        .otherwise(1)
    )
    label = pl.col("item").str.to_uppercase()
    by_hand = SALES.with_columns(value=value.round(2), label=label)
    ours, expected = (
        best(any_kind(SALES), utility=value, label=label),
        best(by_hand, utility="value"),
    )
    assert [(r["itemset"], r["utility"], r["labels"]) for r in ours] == [
        (r["itemset"], r["utility"], r["labels"]) for r in expected
    ]


def test_narrow_integers_do_not_wrap_in_an_expression():
    sales = pl.DataFrame({"tid": 1, "item": ["a", "b"], "n": pl.Series([100, 100], dtype=pl.Int8)})
    assert prepare(sales, utility=pl.col("n") * pl.col("n")).summary().total_utility == 20_000


MONTH = pl.col("date").dt.truncate("1mo")


@pytest.mark.parametrize(
    ("by", "key"),
    [
        (MONTH, MONTH),
        (pd.Grouper(key="date", freq="MS"), MONTH),
        (pd.Grouper(key="date", freq="W"), pl.col("date").dt.truncate("1w") + pl.duration(days=6)),
    ],
)
def test_groups_from_an_expression_or_a_grouper(any_kind, by, key):
    def rows(sales, by):
        found = records(mine_clhui(sales, TAXONOMY, top_k=2, by=["store", by]))
        return [(row["store"], row["date"], row["itemset"], row["utility"]) for row in found]

    assert rows(any_kind(SALES), by) == rows(SALES.with_columns(key), "date")


def test_a_dataset_takes_the_expression_that_it_was_prepared_with_or_its_name():
    as_text = SALES.with_columns(pl.col("date").dt.to_string("%d/%m/%Y"))
    month = pd.Grouper(key="date", freq="MS")
    shop = prepare(as_text, TAXONOMY, tid=["tid", "date"], by=month)
    result = shop.mine(top_k=1, by=pd.Grouper(key="date", freq="MS"))
    assert result["date"].to_list() == [datetime(2026, 1, 1), datetime(2026, 2, 1)]
    assert shop.mine(top_k=1, by="date").equals(result)
    assert shop.measure_itemsets(result)["utility"].equals(result["utility"])
    assert shop.find_baskets("Cheese").columns == ["tid", "date", "utility"]
    with pytest.raises(InputError, match="prepared without by="):
        shop.mine(top_k=1, by=pd.Grouper(key="date", freq="W"))


def test_an_expression_over_other_lines_needs_one_process():
    is_large = pl.len().over("tid") > 3
    assert best(SALES, where=is_large) == best(SALES.filter(is_large))
    is_late = "item NOT IN ('in (', 'b') AND tid > AVG(tid) OVER ()"
    fortnights = pd.Grouper(key="date", freq="2W")
    for keywords in [{"where": is_large}, {"where": is_late}, {"by": fortnights}]:
        with pytest.raises(InputError, match="other lines than its own"):
            prepare(dd.from_pandas(SALES.to_pandas(), 2), **keywords)
