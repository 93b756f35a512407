"""Whether bundles hold in sales that they were not found in, and what finding them costs.

python -m benchmarks.bundles [--before CHECKOUT] [SECTION ...]
"""

import argparse
import re
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import clhui_frames as clhui
from benchmarks.confounded import CAUSES, LOYAL, ROAMING, STRONG, outcome, shop
from benchmarks.datasets import load
from benchmarks.harness import (
    compared,
    duration,
    in_fresh_process,
    machine,
    print_table,
    timed,
    with_peak,
)
from benchmarks.shapes import longer_journey, wider_journey

CUSTOMERS = {"journey": "household_id", "ta_feng": "customer", "online_retail": "CustomerID"}
DAYS = {"journey": "week", "ta_feng": "date", "online_retail": "InvoiceDate"}


def halves(name):
    """The earlier and the later half of the days, and what else a call takes."""
    sales, taxonomy, keywords = load(name)
    if name == "online_retail":
        sales = sales.filter(pl.col("Quantity") > 0, pl.col("UnitPrice") >= 0)
    time = pl.col(DAYS[name]).to_physical()
    is_early = time <= (time.min() + time.max()) / 2
    return sales.filter(is_early), sales.filter(~is_early), taxonomy, keywords


def lifts_later(name):
    early, late, taxonomy, keywords = halves(name)
    keywords = keywords | {"customer": CUSTOMERS[name]}
    found = clhui.find_bundles(early, taxonomy, **keywords)
    later = clhui.measure_itemsets(found, late, taxonomy, **keywords)
    return later.select("trip_lift", "adjusted_lift").fill_null(0)


def held_out(_):
    yield (
        "data",
        "rows",
        "trip lift of 1.2",
        "adjusted lift of 1.5",
        "median trip lift",
    )
    for name in CUSTOMERS:
        trip, adjusted = lifts_later(name)
        yield name, len(trip), (trip >= 1.2).sum(), (adjusted >= 1.5).sum(), f"{trip.median():.2f}"


def false_rows(_):
    yield "shop", "calls with a false row", "false rows", "without contexts", "planted pairs found"
    shops = {cause: ([cause], STRONG) for cause in CAUSES} | {
        "all five, milder, one store a customer": (CAUSES, LOYAL),
        "the same, a quarter of the trips to other stores": (CAUSES, ROAMING),
        "all five": (CAUSES, STRONG),
        "segments, 2 baskets a customer": (["segments"], STRONG, 20_000, 2),
    }
    for name, design in shops.items():
        rows = []
        for sales in (shop(seed, *design) for seed in range(100, 200)):
            planted, false = outcome(sales)
            rows.append((false > 0, false, outcome(sales, date=False, within=[]).false, planted))
        yield name, *map(sum, zip(*rows, strict=True))


def finding(sales=None, **options):
    own, products, keywords = load("journey")
    return partial(
        clhui.find_bundles, own if sales is None else sales, products, **keywords, **options
    )


def whole_call():
    return timed(finding(customer="household_id")).seconds


def all_companions():
    return timed(prepared().find_companions).seconds


def cost(checkout):
    yield "work", "time", "against", "time", "ratio"
    for work in [whole_call, all_companions] * bool(checkout):
        now, then = (in_fresh_process(work, checkout=at) for at in (None, checkout))
        yield work.__name__, duration(now), "before", duration(then), f"{now / then:.2f}"
    known = {"customer": "household_id"}
    for label, options in [
        ("with no context", {"date": False, "within": []}),
        ("with max_len=5", known | {"max_len": 5}),
    ]:
        yield compared(label, finding(**options), "all four contexts", finding(**known), rounds=3)
    large = finding(longer_journey(10), **known)
    yield compared("ten times the baskets", large, "journey", finding(**known), rounds=2)


def prepared():
    sales, products, keywords = load("journey")
    dataset = clhui.prepare(sales, products, customer="household_id", **keywords)
    dataset.find_companions("FROSTING")
    return dataset


def added_by_all_companions():
    run, before = with_peak(prepared().find_companions)
    return run.megabytes - before


def companions(_):
    yield "work", "time", "against", "time", "ratio"
    dataset, added = prepared(), in_fresh_process(added_by_all_companions)
    bundles = "its bundles", dataset.find_bundles
    yield compared("frosting's companions", partial(dataset.find_companions, "FROSTING"), *bundles)
    pair = ["GROCERY > CAT FOOD", "GROCERY > CAT LITTER"]
    yield compared("one pair explained", partial(dataset.explain_bundle, pair), *bundles)
    label = f"every node's, which adds {added:,.0f} MB"
    yield compared(label, dataset.find_companions, *bundles, rounds=1)


def page(_):
    yield "work", "time", "against", "time", "ratio", "size", "nodes left out"
    keywords = load("journey").keywords | {"customer": CUSTOMERS["journey"]}
    for times, rounds in [(1, 3), (10, 1)]:
        sales = wider_journey(times)
        with TemporaryDirectory() as folder:
            path = Path(folder) / "page.html"
            row = compared(
                f"the page of {sales[0]['product_id'].n_unique():,} products",
                partial(save_page, sales, keywords, path),
                "find_bundles",
                partial(clhui.find_bundles, *sales, **keywords),
                rounds=rounds,
            )
            text = path.read_text("utf-8")
        left_out = re.search(r"leaves out (\S+) of the rarer.*?more than (\S+)", text, re.DOTALL)
        size = f"{len(text.encode()) / 1e6:.2f} MB"
        yield *row, size, "{}, in up to {} baskets".format(*left_out.groups())


def save_page(sales, keywords, path):
    clhui.explore(*sales, **keywords).save(path)


SECTIONS = {
    "held-out": held_out,
    "false-rows": false_rows,
    "cost": cost,
    "companions": companions,
    "page": page,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(SECTIONS))
    parser.add_argument("--before", help="A checkout of an earlier version, to compare the cost.")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    print(machine())
    for name in arguments.sections:
        rows = SECTIONS[name](arguments.before)
        print_table(next(rows), rows)


if __name__ == "__main__":
    main()
