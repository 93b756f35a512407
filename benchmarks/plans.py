"""What periods, windows and picking cost, on prepared journey and on ten times its baskets.

python -m benchmarks.plans
"""

import warnings
from functools import partial

import clhui_frames as clhui
from benchmarks.datasets import load
from benchmarks.harness import compared, in_fresh_process, machine, print_table, with_peak
from benchmarks.shapes import longer_journey


def prepared(times):
    _, products, keywords = load("journey")
    return clhui.prepare(longer_journey(times), products, customer="household_id", **keywords)


def added_by_picking(times):
    warnings.simplefilter("ignore", UserWarning)
    data = prepared(times)
    mined = data.mine("1%")
    data.cover_itemsets(mined.head(5), pick=1)
    run, before = with_peak(partial(data.cover_itemsets, mined, pick=10))
    return run.megabytes - before


def costs(times, rounds):
    added, data = in_fresh_process(added_by_picking, times), prepared(times)
    mined, bundles = data.mine("1%"), data.find_bundles(None)
    for name, itemsets in [("most valuable", mined.head(500)), ("best bundles", bundles.head(500))]:
        for window in (None, 13):
            measure = partial(data.measure_itemsets, itemsets, every="week", window=window)
            label = f"the {len(itemsets)} {name}, by week" + ", window=13" * bool(window)
            yield compared(label, measure, "find_bundles", data.find_bundles, rounds)
    label = f"10 picked of {len(mined):,}, which adds {added:,.0f} MB"
    pick = partial(data.cover_itemsets, mined, pick=10)
    yield compared(label, pick, "mining them", partial(data.mine, "1%"), rounds)


def main():
    warnings.simplefilter("ignore", UserWarning)
    print(machine())
    for times, rounds in [(1, 3), (10, 1)]:
        print_table(
            (f"journey x {times}", "time", "against", "time", "ratio"), costs(times, rounds)
        )


if __name__ == "__main__":
    main()
