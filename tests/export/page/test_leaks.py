"""Text is planted wherever a mailed file must not look, and is then searched for in the file."""

import re
import shlex
import zipfile

import polars as pl
import pytest

from clhui_frames import InputWarning, explode_members, explore, prepare, write_results
from tests.cases import sample
from tests.export.page.test_file import data_in

pytestmark = pytest.mark.filterwarnings("ignore:There is no (bundle|companion)")

KEYWORDS = {"customer": "who", "exclude": "SECRET-excluded"}
FLAGS = ["--taxonomy", "tree.csv", "--customer", "who", "--exclude", "SECRET-excluded"]


def marked():
    """The sample, with a rare, an excluded and a made-to-order product, and a tiny fourth store."""
    sales, taxonomy = sample()
    first = sales.unique("tid", keep="first", maintain_order=True)
    added = {
        "SECRET-cake for J. Doe": first.head(1).with_columns(unit_profit=250.0),
        "SECRET-nine times": first.head(9),
        "SECRET-excluded": first.head(500),
        "Ten times": first.head(10),
        "Made to order": first.head(40),
    }
    kiosk = first.head(3).with_columns(store=pl.lit("SECRET-kiosk"), tid=pl.col("tid") + 10**6)
    lines = [own.with_columns(item=pl.lit(name)) for name, own in added.items()]
    sales = pl.concat([sales, *lines, kiosk]).sort("tid", maintain_order=True)
    parents = ["SECRET-rare category", "Dairy", "Dairy", "Dairy", "Dairy"]
    taxonomy = pl.concat([taxonomy, pl.DataFrame({"child": list(added), "parent": parents})])
    return sales.with_columns(
        tid=pl.format("SECRET-receipt {}", "tid"),
        who=pl.format("SECRET-person {}", pl.col("tid") % 900),
        mail=pl.format("SECRET-{}@example.com", pl.col("tid") % 900),
        remark=pl.lit("SECRET-remark"),
        label=pl.when(item="Made to order").then(pl.format("SECRET-for guest {}", "tid")),
    ), taxonomy


@pytest.fixture(scope="module")
def shop():
    return prepare(*marked(), by=["store", "mail", "who"], **KEYWORDS)


def text_in(path):
    if path.suffix == ".html":
        return path.read_text("utf-8")
    with zipfile.ZipFile(path) as book:
        return "".join(book.read(name).decode() for name in book.namelist())


def secrets_in(path):
    return set(re.findall(r"SECRET[^\"<]{0,25}", text_in(path)))


@pytest.fixture(params=["html", "xlsx"])
def path(request, tmp_path):
    return tmp_path / f"mailed.{request.param}"


@pytest.mark.parametrize("by", [None, "store", "mail", "who"])
def test_explore(tmp_path, by):
    path = tmp_path / "page.html"
    explore(*marked(), by=by, max_level=2, **KEYWORDS).save(path)
    assert secrets_in(path) == set()
    assert {"Ten times", "Made to order"} <= set(data_in(text_in(path))["nodes"]["name"])


QUESTIONS = {
    "itemsets": lambda shop, **by: shop.mine(1000, max_len=2, **by),
    "bundles": lambda shop, **by: shop.find_bundles(**by),
    "exploded": lambda shop, **by: explode_members(shop.find_bundles(**by)),
    "rules": lambda shop, **by: shop.association_rules(shop.find_bundles(**by)),
    "companions": lambda shop, **by: shop.find_companions(["Cheese", "Pasta"], **by),
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_write_results(shop, path, name):
    write_results(QUESTIONS[name](shop), path, dataset=shop)
    assert secrets_in(path) == set()
    assert "4,003" in text_in(path)


@pytest.mark.parametrize("name", QUESTIONS)
def test_one_stores_rows_come_with_that_stores_sales(shop, path, name):
    write_results(QUESTIONS[name](shop, by="store").filter(store="Old Town"), path, dataset=shop)
    sales, taxonomy = marked()
    own, chain = (
        prepare(lines, taxonomy, **KEYWORDS).summary()
        for lines in (sales.filter(store="Old Town"), sales)
    )
    text = text_in(path)
    assert "store: Old Town" in text
    assert f"{own.total_utility:,}" in text
    others = ["SECRET", "Harbour", "Hillside", f"{chain.total_utility:,}", "4,003"]
    assert [other for other in others if other in text] == []


def test_the_map_of_one_stores_rows_is_that_of_its_own_sales(shop, tmp_path):
    sales, taxonomy = marked()
    alone = prepare(sales.filter(store="Harbour"), taxonomy, by="store", **KEYWORDS)
    rows = shop.mine(1000, by="store").filter(store="Harbour")
    pages = []
    for dataset in (shop, alone):
        write_results(rows, tmp_path / "page.html", dataset=dataset)
        pages.append(text_in(tmp_path / "page.html"))
    assert data_in(pages[0]) == data_in(pages[1]) | {"only": "store: Harbour"}
    assert ["only about the sales of" in page for page in pages] == [True, False]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows.drop("store"), "figures are not those"),
        (lambda rows: rows.rename({"store": "Shop"}), "figures are not those"),
        (lambda rows: rows.drop("store", "utility", "baskets", strict=False), "figures are not"),
        (lambda rows: rows.with_columns(month=1).select("month", *rows.columns), "by=.'month'"),
    ],
)
@pytest.mark.parametrize("name", ["itemsets", "exploded", "rules", "companions"])
def test_rows_whose_sales_cannot_be_told_come_with_none(shop, path, name, change, cause):
    rows = change(QUESTIONS[name](shop, by="store").filter(store="Old Town"))
    with pytest.warns(InputWarning, match=f"{cause}.* nothing else"):
        write_results(rows, path, dataset=shop)
    assert not re.search("4,003|Ten times", text_in(path))


@pytest.mark.parametrize("by", ["who", "card"])
def test_one_customers_rows_do_not_bring_their_other_purchases(path, by):
    sales, taxonomy = marked()
    shop = prepare(sales.with_columns(card="who"), taxonomy, by=by, **KEYWORDS)
    write_results(shop.mine(top_k=1, by=by).head(1), path, dataset=shop)
    assert not re.search("4,003|What was read", text_in(path))


def test_baskets_come_alone_and_a_comparison_with_its_baseline(shop, path):
    write_results(shop.find_baskets(["Cheese", "Wine"]), path, dataset=shop)
    assert "What was read" not in text_in(path)
    changes = shop.compare_itemsets([["Cheese", "Wine"]], by="store")
    write_results(explode_members(changes), path, dataset=shop)
    assert "4,003" in text_in(path)


def test_a_rare_product_of_the_rows_is_named_and_its_rare_category_is_not(shop, path):
    rows = shop.measure_itemsets([["SECRET-cake for J. Doe"]]).select("itemset", "utility")
    write_results(rows, path, dataset=shop)
    assert "SECRET-cake" in text_in(path)
    assert "SECRET-rare" not in text_in(path)


@pytest.mark.parametrize(
    "command",
    [
        "mine --minutil 1000 --max-len 2 --by store",
        "mine --minutil 1000 --by mail",
        "mine --minutil 1000 --must-contain 'SECRET-nine times'",
        "bundles --by store",
        "bundles --by mail",
        "companions --of 'Cheese,SECRET-nine times' --by store",
        "compare --by month",
    ],
)
def test_the_commands_cover_all_the_sales(clhui, path, command):
    sales, taxonomy = marked()
    sales.write_csv("sales.csv")
    taxonomy.write_csv("tree.csv")
    name, *flags = shlex.split(command)
    clhui(name, "sales.csv", *FLAGS, *flags, "-o", path)
    assert secrets_in(path) == set()
    assert "4,003" in text_in(path)
