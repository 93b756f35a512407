"""Every first question on every data set: what comes back, and how soon.

python -m benchmarks.sweep [--timeout SECONDS] [DATA ...]
"""

import argparse
import warnings

import clhui_frames as clhui
from benchmarks.datasets import load
from benchmarks.harness import duration, machine, once, print_table

DATA = ["chess", "foodmart", "liquor", "fruithut", "journey", "ta_feng", "online_retail"]
QUESTIONS = {
    **{f"top_k={k:,}": {"top_k": k} for k in (1, 100, 10_000)},
    **{share: {"minutil": share} for share in ("10%", "1%", "0.1%", "0.01%")},
}


def outcome(dataset, **options):
    def ask():
        try:
            dataset.mine(progress=False, **options)
        except clhui.TooManyResultsError:
            return "refused in "
        except TimeoutError:
            return None
        return ""

    run = once(ask)
    if run.result is None:
        return f"**over {options['timeout']:g} s**"
    return run.result + duration(run.seconds)


def rows(names, timeout):
    for name in names:
        sales, taxonomy, keywords = load(
            name, with_taxonomy=name != "fruithut"
        )  # its own is faulty
        dataset = clhui.prepare(sales, taxonomy, **keywords)
        dataset.mine(top_k=1, max_len=2)
        for max_len in (None, 3):
            options = {"max_len": max_len, "timeout": timeout}
            cells = [outcome(dataset, **question, **options) for question in QUESTIONS.values()]
            yield name, max_len or "", *cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", default=DATA)
    parser.add_argument("--timeout", type=float, default=60)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    print(machine())
    print_table(("data", "max_len", *QUESTIONS), rows(arguments.data, arguments.timeout))


if __name__ == "__main__":
    main()
