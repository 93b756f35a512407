"""Whatever the parsers that are ours are fed, they give a result or an InputError."""

import csv
import io
from contextlib import suppress

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from clhui_frames import InputError, prepare, read_baskets, read_export, read_spmf, read_table

pytestmark = pytest.mark.filterwarnings("ignore::clhui_frames.InputWarning")

quickly = settings(
    max_examples=80,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def made_of(*pieces, size=25):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=1), max_size=size).map("".join)


MARKS = [",", ",", ";", "\t", "\n", "\n", "\r", "\r\n", '"', '""', " ", "\0", "\ufeff", "tea", "1"]
AMOUNTS = made_of(*"0179.,-+()' $€eE", "000", "EUR", "9" * 19, "nan", "inf", "\u0663", size=6)
DATES = made_of(*"-/.: T", "2026", "01", "13", "31", "99", "0000", "Jan", "pm", "+05:30", size=9)
SQL = made_of(
    *["n", "t", "d", "1", "2.5", "'a'", "'2026-01-05'", "TRUE", "NULL", "(", ")", ",", "*", "-"],
    *["/", "=", "<", " AND ", " OR ", " NOT ", " IN ", " LIKE ", " IS ", "ROUND(", "COALESCE("],
    size=7,
)


@quickly
@given(
    st.sampled_from(["", "tid,item,price\n", "tid;item;price\r\n1;", "title\ntid,item,price\n"]),
    made_of(*MARKS).map(str.encode) | st.binary(max_size=30),
)
def test_delimited_text(files, header, body):
    files({"s.csv": header.encode() + body})
    with suppress(InputError):
        rows = read_table("s.csv", ids=["tid", "item"], amounts="price", required="item")
        assert rows["item"].null_count() == 0
    with suppress(InputError):
        assert (read_baskets("s.csv")["qty"] > 0).all()


@quickly
@given(
    st.lists(st.lists(made_of(*MARKS[:11], "a", size=4), min_size=2, max_size=2), max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_cells_come_back_as_they_were_written(files, rows, separator, quoting):
    rows = [[f"<{cell}>" for cell in row] for row in rows]
    csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting).writerows(
        [["a", "b"], *rows]
    )
    files({"s.csv": text.getvalue()})
    assert read_table("s.csv", ids=["a", "b"]).rows() == list(map(tuple, rows))


@quickly
@given(made_of(*'{}[]:,"\\\n', '"item"', '"a"', "1", "1e999", "null", '{"item":', "9" * 40))
def test_json(files, text):
    files({"s.json": text})
    with suppress(InputError):
        assert read_table("s.json", ids="item").columns == ["item"]


@quickly
@given(made_of(*" :\n,@#-.", "1", "2", "9" * 20, "@ITEM=", "="), made_of(*"12,\n ", size=8))
def test_spmf(files, sales, taxonomy):
    files({"s.txt": sales, "t.txt": taxonomy})
    with suppress(InputError):
        assert read_spmf("s.txt", "t.txt")[0]["utility"].dtype.is_numeric()


@quickly
@given(st.lists(AMOUNTS, min_size=1, max_size=3), st.sampled_from([None, ".", ","]))
def test_amounts(files, cells, decimal):
    files({"s.csv": pl.DataFrame({"item": "tea", "price": cells}).write_csv(separator=";")})
    with suppress(InputError):
        prices = read_table("s.csv", ids="item", amounts="price", decimal=decimal)["price"]
        assert prices.is_finite().all()


@quickly
@given(st.lists(DATES, min_size=2, max_size=2), st.sampled_from([None, "%d/%m/%Y", "%", "%s"]))
def test_dates(cells, date_format):
    sales = pl.DataFrame({"tid": 1, "item": ["tea", "jam"], "day": cells})
    with suppress(InputError):
        assert prepare(sales, date="day", date_format=date_format).summary().lines == 2


@quickly
@given(SQL)
def test_conditions_and_formulas(sql):
    cells = {"n": [1, 2], "t": ["007", "7"], "d": ["2026-01-05", None]}
    sales = pl.DataFrame({"tid": 1, "item": ["tea", "jam"], **cells})
    with suppress(InputError):
        summary = prepare(sales, qty=1, where=sql).summary()
        assert summary.lines + summary.left_out_lines == 2
    with suppress(InputError):
        assert prepare(sales, utility=sql).summary().lines == 2


@quickly
@given(
    st.lists(st.lists(AMOUNTS | made_of("#1", "paid", size=1), min_size=6, max_size=6), max_size=3)
)
def test_an_export(files, rows):
    header = "Name,Financial Status,Subtotal,Lineitem quantity,Lineitem name,Lineitem price"
    csv.writer(text := io.StringIO()).writerows([header.split(","), *rows])
    files({"orders.csv": text.getvalue()})
    with suppress(InputError):
        assert read_export("orders.csv")[0].height <= len(rows)
