"""The questions of a first hour, each against a plainer one or against an earlier checkout.

python -m benchmarks.questions [--before CHECKOUT] [SECTION ...]
"""

import argparse
import warnings
from contextlib import suppress
from functools import partial

import polars as pl

import clhui_frames as clhui
from benchmarks.datasets import load
from benchmarks.harness import (
    compared,
    duration,
    in_fresh_process,
    machine,
    mining,
    once,
    print_table,
    timed,
    with_peak,
)
from benchmarks.shapes import resampled_journey

HEADER = "work", "time", "against", "time", "ratio"


def ties_and_groups(_):
    sales, products, keywords = load("journey")
    best = "journey, top_k=10", mining("journey", top_k=10)
    store = partial(clhui.mine_clhui, sales.filter(store_id=625), products, top_k=10, **keywords)
    yield compared("its store 625 alone, of 27 lines", store, *best)
    rare = sales.group_by("product_id").len().filter(len=5)["product_id"].min()
    with_rare = mining("journey", top_k=20, must_contain=rare)
    yield compared("top_k=20 with a product sold five times", with_rare, *best)
    for column in ("store_id", "household_id"):
        label = f"by its {sales[column].n_unique():,} values of {column}"
        yield compared(label, mining("journey", top_k=10, by=column), *best, rounds=3)


def refused(share):
    with suppress(clhui.TooManyResultsError):
        mining("online_retail", share)()
        raise AssertionError("it was not refused")


def refusal_peak(share):
    return with_peak(partial(refused, share))[0].megabytes


def cliffs(_):
    retail = partial(mining, "online_retail")
    best = retail(top_k=1000)
    last = best()["utility"].min()
    yield compared("Online Retail, top_k=1000", best, f"at {last:,}, where it ends", retail(last))
    for share in ("0.9%", "0.5%", "0.1%"):
        peak = in_fresh_process(refusal_peak, share)
        label = f"Online Retail at {share}, refused at a peak of {peak:,.0f} MB"
        yield compared(label, partial(refused, share), "at 1%", retail("1%"), rounds=3)


def floors_and_losses(_):
    lifted = mining("journey", top_k=100, min_len=2, min_adjusted_lift=1.5)
    pairs = mining("journey", 10_000, min_len=2, max_len=2, metrics=True)
    label = "journey, top_k=100, min_len=2, min_adjusted_lift=1.5"
    yield compared(label, lifted, "its pairs at 10,000, with measures", pairs, rounds=3)
    profit, sales = (mining("ta_feng", "0.5%", utility=name) for name in ("profit", "sales"))
    yield compared("Ta-Feng's profit at 0.5%", profit, "its sales", sales)


def one_pair():
    sales, products, keywords = load("journey")
    dataset = clhui.prepare(sales, products, **keywords)
    dataset.measure_itemsets([["PRODUCE", "DELI"]])
    pair = pl.DataFrame({"itemset": [["GROCERY > BAKED BREAD/BUNS/ROLLS", "MEAT > BEEF"]]})
    return timed(partial(dataset.measure_itemsets, pair), budget=1).seconds


def many_rows():
    return best_of_two(mining("journey", "0.5%"))


def many_lines():
    _, products, keywords = load("journey")
    sales = pl.concat([resampled_journey(2_000_000, seed) for seed in range(10)], rechunk=True)
    return best_of_two(partial(clhui.mine_clhui, sales, products, "2%", **keywords))


def best_of_two(call):
    """The better of two calls, once the compiled code is loaded."""
    mining("journey", "20%")()
    return min(once(call).seconds for _ in range(2))


def against_before(checkout):
    for label, work in [
        ("one pair measured on prepared journey", one_pair),
        ("journey at 0.5%", many_rows),
        ("20M lines at 2%", many_lines),
    ]:
        now, then = in_fresh_process(work), in_fresh_process(work, checkout=checkout)
        yield label, duration(now), "before", duration(then), f"{then / now:.2f} times as fast"


SECTIONS = {
    "ties": ties_and_groups,
    "cliffs": cliffs,
    "floors": floors_and_losses,
    "before": against_before,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"Of {', '.join(SECTIONS)}; by default all.")
    parser.add_argument("--before", help="A checkout of an earlier version, for that section.")
    arguments = parser.parse_args()
    sections = arguments.sections or [s for s in SECTIONS if arguments.before or s != "before"]
    warnings.simplefilter("ignore", UserWarning)
    print(machine())
    print_table(HEADER, (row for name in sections for row in SECTIONS[name](arguments.before)))


if __name__ == "__main__":
    main()
