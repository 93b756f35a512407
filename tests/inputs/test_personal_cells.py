"""Messages reach logs, so none quotes an unused column or the customer's.

Shops with a mark in those cells are damaged in many ways, and asked many things.
"""

import random
import re
import shlex
import warnings
from datetime import datetime, timedelta

import dask.dataframe as dd
import polars as pl
import pytest

import clhui_frames as cf
from clhui_frames.cli import main
from tests.cases import KINDS

MARK = re.compile("secret|98765", re.IGNORECASE)
ROW = pl.int_range(pl.len())
BASKET = ROW // 3

SHOP = pl.DataFrame({"row": range(360)}).select(
    tid=BASKET + 1,
    item=pl.lit(pl.Series(["tea", "jam", "bun", "pie", "egg"])).gather((ROW + BASKET) % 5),
    qty=ROW % 2 + 1,
    unit_profit=ROW % 7 + 0.5,
    aisle=pl.lit("food"),
    store=pl.format("s{}", BASKET % 2),
    date=pl.lit(datetime(2026, 3, 2, 10)) + BASKET * timedelta(hours=6),
    customer=pl.format("secret-{}", BASKET % 9),
    street=pl.format("{} Secret Road", BASKET % 9),
    phone=9876500 + BASKET % 9,
)


def changed(**columns):
    return lambda shop: shop.with_columns(**columns)


def spoiled(name, value):
    """One cell in the middle is changed, and text turns the column into text."""
    old = pl.col(name).cast(pl.String) if isinstance(value, str) else pl.col(name)
    return changed(**{name: pl.when(ROW == 100).then(pl.lit(value)).otherwise(old)})


USED = ["tid", "item", "qty", "unit_profit", "aisle", "store", "date"]
DAMAGE = [
    *(lambda shop, name=name: shop.drop(name) for name in USED),
    *(spoiled(name, value) for name in USED for value in (None, "", "what?", "1,5")),
    *(spoiled("unit_profit", value) for value in (float("nan"), float("inf"), 1e30)),
    *(spoiled("customer", value) for value in (None, "secret-other", " SECRET-1")),
    changed(tid=ROW),
    changed(tid=BASKET % 7),
    changed(tid=1, item=ROW.cast(pl.String)),
    changed(tid=BASKET + 1e17),
    changed(item=pl.format("{}|jam", "item"), tid=ROW),
    changed(qty=0),
    changed(unit_profit=BASKET + 1),
    changed(currency=pl.lit(pl.Series(["EUR", "USD"])).gather(BASKET % 2)),
    changed(customer=pl.lit("secret-guest")),
    changed(customer=pl.format("secret-{}", ROW)),
    changed(customer=pl.col("phone")),
    changed(customer=pl.col("phone") + 0.5),
    changed(customer=pl.col("phone") * 1e11),
    changed(customer=pl.format("9.8765{}E+15", BASKET % 9)),
    changed(customer=pl.when(ROW % 2 == 0).then(pl.lit("098765")).otherwise(pl.lit("98765"))),
    changed(customer=pl.concat_list("customer")),
    changed(customer=pl.struct("customer", "street")),
    changed(customer=pl.col("customer").cast(pl.Binary)),
    changed(Customer=pl.col("street")),
    lambda shop: shop.rename({"tid": "Order ID", "item": "Product", "customer": "Customer ID"}),
    lambda shop: shop.rename({name: f"c{n}" for n, name in enumerate(shop.columns[:4])}),
    lambda shop: shop.vstack(shop),
    lambda shop: shop.clear(),
    lambda shop: shop.sort("item").with_columns(tid=pl.when(ROW % 3 == 0).then("tid")),
    lambda shop: shop.group_by(pl.exclude("item", "qty", "unit_profit")).agg(
        "item", pl.col("qty").head(2)
    ),
    lambda shop: shop.group_by("tid").agg(lines=pl.struct(pl.exclude("tid"))),
    lambda shop: shop.group_by("tid").agg(item=pl.struct(pl.exclude("tid"))),
]
KEYWORDS = [
    {},
    {"customer": "customer"},
    {"customer": "phone"},
    {"customer": "phone", "by": "phone"},
    {"customer": "customer", "fill_down": "customer"},
    {"by": "customer"},
    {"by": ["store", "customer"], "every": "week"},
    {"tid": "customer"},
    {"tid": ["customer", "trading_day"], "by": "store"},
    {"tid": ["tid", "customer"]},
    {"within": "customer"},
    {"levels": "aisle"},
    {"fill_down": "tid"},
    {"where": "customer > 5"},
    {"where": "CAST(customer AS INTEGER) > 5"},
    {"where": "customer = 'nobody'"},
    {"where": "customer = DATE '2026-03-02'"},
    {"where": "customer"},
    {"where": "missing = 1"},
    {"where": "store = 'nowhere'"},
    {"utility": "qty / (qty - 1)"},
    {"utility": "missing"},
    {"every": "month"},
]
PAIR = ["tea", "jam"]
QUESTIONS = [
    lambda sales, **given: cf.mine_clhui(sales, None, "5%", max_len=2, **given),
    lambda sales, **given: cf.mine_clhui(sales, None, 1, max_results=3, **given),
    lambda sales, **given: cf.mine_clhui(sales, None, 1e9, must_contain="cake", **given),
    cf.find_bundles,
    lambda sales, **given: cf.compare_itemsets([PAIR], sales, **given),
    lambda sales, **given: cf.compare_itemsets([PAIR], sales, baseline="x", **given),
    lambda sales, **given: cf.find_customers(PAIR, sales, **given),
]
SOURCES = [*KINDS.values(), lambda frame: dd.from_pandas(KINDS["pandas-arrow"](frame), 2)]

# Each takes the lines of a CSV file.
FILE_DAMAGE = [
    lambda lines: lines,
    lambda lines: lines[1:],
    lambda lines: ["Sales of March", *lines],
    lambda lines: [*lines[:50], lines[50] + ",secret,secret", *lines[51:]],
    lambda lines: [*lines[:50], lines[50].partition(",")[2], *lines[51:]],
    lambda lines: [*lines[:50], lines[50].replace("secret", '"secret'), *lines[51:]],
    lambda lines: [*lines[:50], lines[50].replace("secret", '"secret"x'), *lines[51:]],
    lambda lines: [*lines[:50], lines[50].replace("secret", "secret\0"), *lines[51:]],
    lambda lines: [line.replace(" Secret", ", Secret") for line in lines],
    lambda lines: [line.replace(",", " ") for line in lines],
    lambda lines: [*lines, *(line.replace(",", ";") for line in lines)],
    lambda lines: [*lines, *lines],
    lambda lines: [*lines[:-1], lines[-1][:-12]],
]
COMMANDS = [
    "mine --minutil 5%",
    "mine --minutil 5% --no-header",
    "mine --minutil 5% --format wide",
    "mine --minutil 5% --format spmf",
    "mine --minutil 5% --separator ;",
    "mine --minutil 5% --skip-incomplete --customer customer",
    "mine --minutil 5% --taxonomy s.csv",
    "mine --minutil 5% --taxonomy s.csv --levels aisle",
    "bundles --customer customer",
    "compare --by customer",
    "customers --customer customer --of tea",
    "summary --tid customer",
]


def said_in(ask, *arguments, **keywords):
    """The warnings, and the error with each that a traceback would show as its cause."""
    said = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            ask(*arguments, **keywords)
        except (cf.InputError, cf.TooManyResultsError) as refusal:
            error = refusal
            while error:
                said.append(str(error))
                error = error.__cause__ or (not error.__suppress_context__ and error.__context__)
    return said + [str(warning.message) for warning in caught]


def assert_discreet(said, different):
    assert not {message for message in said if MARK.search(message)}
    openings = {" ".join(re.sub(r"'.*?'|\d+", "", message).split()[:6]) for message in said}
    assert len(openings) >= different


@pytest.mark.parametrize("seed", range(3))
def test_frames(seed):
    draw, said = random.Random(seed).choice, []
    for damage in DAMAGE:
        for keywords in [{}, {"customer": "customer"}, draw(KEYWORDS), draw(KEYWORDS)]:
            said += said_in(draw(QUESTIONS), draw(SOURCES)(damage(SHOP)), **keywords)
    assert_discreet(said, 25)


@pytest.mark.parametrize("keywords", KEYWORDS, ids=str)
def test_each_question_of_a_sound_shop(keywords):
    said = [message for ask in QUESTIONS for message in said_in(ask, SHOP, **keywords)]
    assert_discreet(said, 1)


@pytest.mark.parametrize("seed", range(5))
def test_files(seed, files, capsys):
    draw, said = random.Random(seed).choice, []
    flat = [shop for damage in DAMAGE if can_be_csv(shop := damage(SHOP))]
    cases = [(SHOP, damage, command) for damage in FILE_DAMAGE for command in COMMANDS[seed::5]]
    cases += [(shop, FILE_DAMAGE[0], draw(COMMANDS)) for shop in flat]
    for shop, damage, command in cases:
        files({"s.csv": "\n".join(damage(shop.write_csv().splitlines()))})
        name, *flags = shlex.split(command)
        main([name, "s.csv", *flags])
        said.append(capsys.readouterr().err)
    assert_discreet(said, 15)


def can_be_csv(shop):
    return not any(dtype.is_nested() or dtype == pl.Binary for dtype in shop.dtypes)


def test_a_header_with_a_year_or_a_brand_is_still_shown():
    with pytest.raises(cf.InputError, match="'Facture'.*'7up'.*'CA 2024'"):
        cf.prepare(pl.DataFrame({"Facture": [1], "7up": [2], "CA 2024": [3]}), tid="Factur")
