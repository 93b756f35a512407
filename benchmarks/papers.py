"""The papers' experiments: each algorithm against the threshold, and against the data's size.

python -m benchmarks.papers [--figure docs/algorithms.png]
"""

import argparse
import subprocess
from unittest import mock

import polars as pl

from benchmarks.datasets import load
from benchmarks.harness import duration, in_fresh_process, machine, print_table, with_peak
from clhui_frames import mine_clhui
from clhui_frames.engine.sales import LocalSales
from clhui_frames.options import ALGORITHMS

THRESHOLDS = {
    "liquor": [50_000, 30_000, 10_000],
    "foodmart": [90_000, 50_000, 20_000],
    "chess": [2_100_000, 1_900_000, 1_700_000],
}
PARTS = [0.25, 0.5, 0.75, 1.0]
LIMIT_SECONDS = 120
FIGURES = {
    "itemsets": "Itemsets",
    "candidates": "Candidates visited",
    "seconds": "Seconds",
    "megabytes": "Peak memory added, MB",
}


def measure(name, minutil, algorithm, part):
    """One call on one thread, as in the papers, on the first part of the baskets."""
    sales, taxonomy, _ = load(name)
    sales = sales.filter(pl.col("tid") <= pl.col("tid").max() * part)
    mine_clhui(sales.head(50), taxonomy, top_k=1, algorithm=algorithm)  # loads the compiled code
    search, efforts = LocalSales.search, []

    def noting_the_effort(*arguments):
        efforts.append(search(*arguments))
        return efforts[-1]

    with mock.patch.object(LocalSales, "search", noting_the_effort):
        run, before = with_peak(
            lambda: mine_clhui(sales, taxonomy, minutil, algorithm=algorithm, n_jobs=1)
        )
    return {
        "itemsets": len(run.result),
        "utility": float(run.result["utility"].sum()),
        "candidates": efforts[0].candidates,
        "seconds": run.seconds,
        "megabytes": run.megabytes - before,
    }


def experiment(name, minutil, part=1.0):
    """Each algorithm's figures, or None where it ran out of time. All must agree."""
    runs = {}
    for algorithm in ALGORITHMS:
        try:
            arguments = name, minutil, algorithm, part
            runs[algorithm] = in_fresh_process(measure, *arguments, timeout=LIMIT_SECONDS)
        except subprocess.TimeoutExpired:
            runs[algorithm] = None
    assert len({(run["itemsets"], run["utility"]) for run in runs.values() if run}) == 1
    return runs


def cells(runs):
    yield f"{runs['refine']['itemsets']:,}"
    for run in runs.values():
        yield (
            f"{duration(run['seconds'])}; {run['candidates']:,}; {run['megabytes']:.0f} MB"
            if run
            else f"over {LIMIT_SECONDS} s"
        )


def draw(by_threshold, by_size, path):
    from matplotlib.figure import Figure

    figure = Figure((15, 8.5), layout="constrained")
    grid = figure.subplots(len(THRESHOLDS), len(FIGURES) + 1)

    def lines(ax, points, key, title, label):
        for algorithm, marker in zip(ALGORITHMS, "osv^", strict=True):
            done = {x: runs[algorithm][key] for x, runs in points.items() if runs[algorithm]}
            ax.plot(list(done), list(done.values()), marker=marker, label=algorithm)
        ax.set(title=title, xlabel=label, yscale="linear" if key == "megabytes" else "log")
        ax.set_xticks(list(points), [f"{x:,}" for x in points])

    for name, axes in zip(THRESHOLDS, grid, strict=True):
        for ax, (key, title) in zip(axes, FIGURES.items(), strict=False):
            lines(ax, by_threshold[name], key, f"{name}: {title}", "minutil")
        lines(axes[-1], by_size[name], "seconds", f"{name}: Seconds", "part of the baskets")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.savefig(path, dpi=80)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figure", default="docs/algorithms.png")
    path = parser.parse_args().figure
    print(machine())
    by_threshold = {
        name: {minutil: experiment(name, minutil) for minutil in thresholds}
        for name, thresholds in THRESHOLDS.items()
    }
    # The threshold shrinks with the data, so that it stays about the same share.
    by_size = {
        name: {part: experiment(name, int(thresholds[0] * part), part) for part in PARTS}
        for name, thresholds in THRESHOLDS.items()
    }
    for heading, table in [("minutil", by_threshold), ("part", by_size)]:
        rows = (
            (name, f"{x:,}", *cells(runs))
            for name, points in table.items()
            for x, runs in points.items()
        )
        print_table(["data", heading, "itemsets", *ALGORITHMS], rows)
    draw(by_threshold, by_size, path)


if __name__ == "__main__":
    main()
