"""Every keyword that a message says to write is written, and must end the complaint."""

import ast
import re
import warnings
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import polars as pl
import pytest

import clhui_frames as cf
from tests.cases import edge_frame

ROW = pl.int_range(pl.len())
BASKET = ROW // 3
DAY = pl.lit(datetime(2026, 3, 2, 10)) + BASKET // 10 * timedelta(days=1)
MINUTE = ROW % 3 * timedelta(minutes=1)
ITEMS = ["tea", "jam", "bun", "pie", "egg"]


def one_of(values, place):
    return pl.lit(pl.Series(values)).gather(place % len(values))


def shop(*dropped, **columns):
    usual = {"tid": BASKET, "item": one_of(ITEMS, ROW + BASKET), "utility": ROW % 7 + 1}
    return pl.DataFrame({"row": range(120)}).select(**usual | columns).drop(dropped)


def asking(question, *arguments, **given):
    return partial(question, *arguments), given


def mining(*tables, **given):
    return asking(cf.mine_clhui, *tables, **{"minutil": 1} | given)


def reading(reader, text, **given):
    def read(**keywords):
        Path("s.csv").write_text(text)
        return reader("s.csv", **keywords)

    return read, given


CARDS = pl.DataFrame({"tid": [1, 1, 2, 2, 1, 1], "item": list("ababab"), "card": list("xxyyzz")})
GRAPH = edge_frame(*((item, "food") for item in ITEMS), ("tea", "drink"))
RESTARTING = BASKET % 10
CASES = {
    "a customer tells receipts apart": mining(CARDS, customer="card"),
    "so does a store": mining(shop(tid=RESTARTING, store=BASKET // 10)),
    "so does a day": mining(shop(tid=RESTARTING, date=DAY)),
    "so does a day whose clock ticks": mining(shop(tid=RESTARTING, date=DAY + MINUTE)),
    "so do a day and a store": mining(shop(tid=RESTARTING, date=DAY, store=BASKET // 10)),
    "so do a day and a customer": mining(
        shop(tid=RESTARTING, date=DAY, card=BASKET), customer="card"
    ),
    "so does an unused column": mining(shop(tid=RESTARTING, lane=pl.format("L{}", BASKET // 10))),
    "sorted by a number that restarts": mining(shop(tid=RESTARTING, date=DAY).sort("tid")),
    "a time cuts orders up": mining(shop(date=DAY + ROW % 3 // 2 * MINUTE), tid=["tid", "date"]),
    "receipts are there twice": mining(pl.concat([shop(), shop()])),
    "a group varies in a basket": mining(shop(promo=ROW % 3 == 0), by="promo"),
    "first lines": mining(shop(tid=pl.when(ROW % 3 == 0).then(BASKET))),
    "other names": mining(shop().rename({"tid": "Order ID", "item": "Product"})),
    "an unused price": mining(shop("utility", qty=2, cost=ROW % 7 + 0.5)),
    "an unused quantity": mining(shop("utility", pieces=ROW % 4 + 1)),
    "items in one cell": mining(
        shop("utility", tid=ROW, item=one_of(["tea|jam", "jam|bun", "bun|tea"], ROW))
    ),
    "one amount for a list": mining(shop("utility", item=pl.lit(["tea", "jam"]), qty=2)),
    "rows of totals": mining(
        shop().vstack(shop().group_by("tid").agg(item=pl.lit("Total"), utility=pl.sum("utility")))
    ),
    "two parents": mining(shop(), GRAPH),
    "two paths": mining(
        shop(), pl.DataFrame({"item": [*ITEMS, "tea"], "aisle": list("aaaaab")}), levels="aisle"
    ),
    "an algorithm for trees": mining(shop(), GRAPH, allow_multiple_parents=True, algorithm="feacp"),
    "unused levels": mining(
        shop("utility", qty=1), pl.DataFrame({"item": ITEMS, "unit_profit": 2, "category": "food"})
    ),
    "sales on a category": mining(shop(), edge_frame(*((i, "tea") for i in ITEMS[1:]))),
    "no threshold": mining(shop(), minutil=None),
    "too many results": mining(shop(tid=ROW // 12, item=ROW % 12), minutil="1%", max_results=2000),
    "a window without periods": mining(shop(date=DAY), window=1),
    "nothing to compare": asking(
        cf.compare_itemsets, [["tea"]], shop(date=pl.date(2026, 1, 1) + ROW // 6 * timedelta(3))
    ),
    "no customer": asking(cf.find_customers, "tea", shop(customer_id=BASKET % 9)),
    "a doubtful decimal mark": reading(cf.read_table, "tid;price\n1;1,500\n", amounts="price"),
    "baskets with spaces": reading(cf.read_baskets, "tea jam bun\njam bun\n"),
    "an incomplete order": reading(
        cf.read_export, "Transaction ID,Item,Qty,Net Sales\na,tea,1,2\na,jam,1,3\n,,2,5\n"
    ),
}

KEYWORD = r"""(\w+)=(\[[^\]]*\]|'[^']*'|"[^"]*"|True|False|\d+)"""
REMEDY = rf"(?:leave out (?P<dropped>\w+)= and write )?{KEYWORD}(?:(?: and |, ){KEYWORD})*"
LEFT_OUT = object()


def remedies_in(message):
    """Keywords go together where a comma or "and" joins them."""
    for remedy in re.finditer(REMEDY, message):
        written = {name: ast.literal_eval(value) for name, value in re.findall(KEYWORD, remedy[0])}
        yield written | ({remedy["dropped"]: LEFT_OUT} if remedy["dropped"] else {})


def complaints_of(ask, keywords):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.filterwarnings("ignore", "Skipped 1 incomplete row")  # which was asked for
        try:
            ask(**{name: value for name, value in keywords.items() if value is not LEFT_OUT})
        except (cf.InputError, cf.TooManyResultsError) as refusal:
            return [str(refusal)]
    return [str(warning.message) for warning in caught]


@pytest.mark.parametrize("case", CASES)
def test_each_remedy_works(case, files):
    ask, given = CASES[case]
    (complaint,) = complaints_of(ask, given)
    remedies = [remedy for remedy in remedies_in(complaint) if given | remedy != given]
    assert remedies, complaint
    for remedy in remedies:
        assert not complaints_of(ask, given | remedy), remedy
