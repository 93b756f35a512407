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
from benchmarks.shapes import resampled_journey, wider_journey

CUSTOMERS = {"journey": "household_id", "ta_feng": "customer", "online_retail": "CustomerID"}
DAYS = {"journey": "week", "ta_feng": "date", "online_retail": "InvoiceDate"}


def halves(name, by):
    """The earlier and the later half of the days, or of the lines, and what else a call takes."""
    sales, taxonomy, keywords = load(name)
    if name == "online_retail":
        sales = sales.filter(pl.col("Quantity") > 0, pl.col("UnitPrice") >= 0)
    time = pl.col(DAYS[name]).to_physical()
    is_early = time <= (time.median() if by == "lines" else (time.min() + time.max()) / 2)
    return sales.filter(is_early), sales.filter(~is_early), taxonomy, keywords


def lifts_later(name, by="days"):
    early, late, taxonomy, keywords = halves(name, by)
    found = clhui.find_bundles(early, taxonomy, customer=CUSTOMERS[name], **keywords)
    return clhui.measure_itemsets(found, late, taxonomy, **keywords)["adjusted_lift"].fill_null(0)


def held_out(_):
    yield "data", "halved by", "rows", "still at 1.5", "median adjusted lift"
    for name in CUSTOMERS:
        for by in ("days", "lines"):
            lifts = lifts_later(name, by)
            yield name, by, len(lifts), (lifts >= 1.5).sum(), f"{lifts.median():.2f}"


def finding(sales=None, **options):
    own, products, keywords = load("journey")
    return partial(
        clhui.find_bundles, own if sales is None else sales, products, **keywords, **options
    )


def default_call():
    return timed(finding()).seconds


def cost(checkout):
    yield "work", "time", "against", "time", "ratio"
    if checkout:
        now, then = (in_fresh_process(default_call, checkout=at) for at in (None, checkout))
        yield "journey's bundles", duration(now), "before", duration(then), f"{now / then:.2f}"
    for options in ({"customer": "household_id"}, {"max_len": 5}):
        label = ", ".join(f"{name}={value!r}" for name, value in options.items())
        yield compared(label, finding(**options), "the default call", finding(), rounds=3)
    parts = [resampled_journey(2_000_000, seed) for seed in range(10)]
    large, small = finding(pl.concat(parts, rechunk=True)), finding(parts[0])
    yield compared("20M lines", large, "2M lines", small, rounds=1)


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
    label = f"every node's, which adds {added:,.0f} MB"
    yield compared(label, dataset.find_companions, *bundles, rounds=1)


def page(_):
    yield "work", "time", "against", "time", "ratio", "size", "nodes left out"
    keywords = load("journey").keywords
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
        left_out = re.search(r"leaves out the (\S+) rarest.*?more than (\S+)", text, re.DOTALL)
        size = f"{len(text.encode()) / 1e6:.2f} MB"
        yield *row, size, "{}, in up to {} baskets".format(*left_out.groups())


def save_page(sales, keywords, path):
    clhui.explore(*sales, **keywords).save(path)


SECTIONS = {"held-out": held_out, "cost": cost, "companions": companions, "page": page}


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
