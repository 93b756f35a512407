"""Journey's baskets, resampled to a chain's year: on one machine, and on Dask.

python -m benchmarks.scale [--scratch FOLDER] [--billion]
"""

import argparse
import logging
import tempfile
from functools import partial
from pathlib import Path

import polars as pl
import psutil

from benchmarks.datasets import load
from benchmarks.harness import duration, in_fresh_process, machine, print_table, with_peak
from benchmarks.shapes import resampled_journey
from clhui_frames import mine_clhui

FILE_LINES = 2_000_000
WORKER_MEMORY = "4GB"


def mine(sales):
    _, products, keywords = load("journey")
    return mine_clhui(sales, products, "2%", **keywords)


def figures(run, megabytes):
    return run.seconds, megabytes, len(run.result), round(float(run.result["utility"].sum()), 2)


def direct(paths, in_memory):
    """From Parquet, with the process's peak; or from memory, with what the call adds to it."""
    sales = pl.scan_parquet(paths)
    mine(sales.head(20_000))
    if not in_memory:
        run, _ = with_peak(partial(mine, sales))
        return figures(run, run.megabytes)
    call = partial(mine, sales.collect())
    run, before = with_peak(call)
    fastest = min([run, with_peak(call)[0], with_peak(call)[0]], key=lambda run: run.seconds)
    return figures(fastest, run.megabytes - before)


def on_dask(paths):
    import dask.dataframe as dd
    from distributed import Client, LocalCluster

    workers = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit=WORKER_MEMORY,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=logging.CRITICAL,
    )
    with workers, Client(workers):
        mine(dd.read_parquet(paths[:1]))
        run, _ = with_peak(partial(mine, dd.read_parquet(paths)), psutil.Process().children)
    return figures(run, run.megabytes)


def rows(folder, is_billion):
    paths = [str(folder / f"{number}.parquet") for number in range(500 if is_billion else 100)]
    for seed, path in enumerate(paths):
        resampled_journey(FILE_LINES, seed).write_parquet(path)

    def row(files, way, measured, memory, base=None):
        seconds, megabytes, itemsets, _ = measured
        ratio = f"{seconds / base[0]:.1f}x the time" if base else ""
        ratio += f", {megabytes / base[1]:.1f}x the memory" if base and memory == "added" else ""
        size = f"{megabytes / 1000:.2f} GB {memory}"
        return (
            f"{files * FILE_LINES // 10**6:,}M",
            way,
            f"{itemsets:,}",
            duration(seconds),
            size,
            ratio,
        )

    dask = f"Parquet, two Dask workers of {WORKER_MEMORY}"
    if is_billion:
        yield row(500, dask, in_fresh_process(on_dask, paths), "peak of a worker")
        return
    small, large = (in_fresh_process(direct, paths[:files], True) for files in (1, 10))
    yield row(1, "a frame in memory", small, "added")
    yield row(10, "a frame in memory", large, "added", small)
    alone = in_fresh_process(direct, paths[:20], False)
    yield row(20, "Parquet, one process", alone, "peak")
    spread = in_fresh_process(on_dask, paths[:20])
    assert spread[2:] == alone[2:]
    yield row(20, dask, spread, "peak of a worker", alone)
    yield row(50, "Parquet, one process", in_fresh_process(direct, paths[:50], False), "peak")
    yield row(100, dask, in_fresh_process(on_dask, paths), "peak of a worker")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scratch", help="Where to keep a gigabyte of Parquet for the run.")
    parser.add_argument(
        "--billion", action="store_true", help="That row alone. It needs 40 GB of disk."
    )
    arguments = parser.parse_args()
    print(machine())
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
        header = ["lines", "from", "itemsets at 2%", "time", "memory", "against the row above"]
        print_table(header, rows(Path(folder), arguments.billion))


if __name__ == "__main__":
    main()
