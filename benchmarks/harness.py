"""Timing, peak memory, peers and tables: what the benchmarks share."""

import json
import os
import platform
import re
import subprocess
import sys
import threading
import time
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import polars as pl
import psutil

from benchmarks.datasets import load
from clhui_frames import mine_clhui, prepare, read_results

ROOT = Path(__file__).parents[1]


class Run(NamedTuple):
    seconds: float
    result: object
    megabytes: float | None = None


def once(call):
    start = time.perf_counter()
    result = call()
    return Run(time.perf_counter() - start, result)


def timed(call, budget=3.0):
    """The best of several calls, after one that warms the caches."""
    call()
    times = []
    while len(times) < 3 or (sum(times) < budget and len(times) < 200):
        result = None  # so that freeing the last result is not timed
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return Run(min(times), result)


def in_turns(*calls, rounds=5):
    """Time calls by turns, so that a busy spell of the machine slows them alike."""
    results = [call() for call in calls]
    times = [[] for _ in calls]
    for _ in range(rounds):
        for own, call in zip(times, calls, strict=True):
            start = time.perf_counter()
            call()
            own.append(time.perf_counter() - start)
    return [Run(min(own), result) for own, result in zip(times, results, strict=True)]


def mining(name, minutil=None, with_taxonomy=True, **options):
    """The whole call, on frames that are already in memory."""
    sales, taxonomy, keywords = load(name, with_taxonomy)
    return partial(mine_clhui, sales, taxonomy, minutil, **keywords | options)


def with_peak(call, processes=lambda: [psutil.Process()]):
    """Run once: (the run with the highest resident memory of any process, the memory before)."""
    watched = processes()
    before = peak = max(process.memory_info().rss for process in watched)
    done = threading.Event()

    def watch():
        nonlocal peak
        while not done.wait(0.001 if len(watched) == 1 else 0.05):
            peak = max(peak, *(process.memory_info().rss for process in watched))

    watcher = threading.Thread(target=watch)
    watcher.start()
    start = time.perf_counter()
    try:
        result = call()
    finally:
        seconds = time.perf_counter() - start
        done.set()
        watcher.join()
    return Run(seconds, result, peak / 1e6), before / 1e6


def in_fresh_process(
    function, *arguments, python=sys.executable, timeout=None, module=None, checkout=None
):
    """Call a module's function where no earlier run has left memory. JSON goes in and out.

    With `checkout`, it runs on that checkout's clhui_frames.
    """
    module, name = (module, function) if module else (function.__module__, function.__name__)
    module = sys.modules[module].__spec__.name if module == "__main__" else module
    script = f"import json, {module} as m; print(json.dumps(m.{name}(*{list(arguments)!r})))"
    if checkout:
        script = f"import sys; sys.path.insert(0, {str(checkout)!r}); import clhui_frames; " + (
            f"del sys.path[0]; {script}"
        )
    command = [python, "-W", "ignore", "-c", script]
    run = subprocess.run(
        command, cwd=ROOT, stdout=subprocess.PIPE, text=True, timeout=timeout, check=True
    )
    return json.loads(run.stdout.splitlines()[-1])


class Spmf:
    """Runs SPMF on a data set, written in whole cents and with numbers for nodes."""

    def __init__(self, jar, folder):
        self.jar, self.folder = Path(jar).absolute(), Path(folder)

    def write(self, name, with_taxonomy):
        """Write the files: (the sales file, each node's number, the units in an amount of 1)."""
        sales, taxonomy, keywords = load(name, with_taxonomy)
        tid, item, utility = (keywords.get(key, key) for key in ("tid", "item", "utility"))
        nodes = prepare(sales, taxonomy, **keywords).nodes()
        is_numbered = nodes["node"].dtype.is_integer()
        numbers = nodes["node"] if is_numbered else range(1, len(nodes) + 1)
        number = dict(zip(nodes["node"], numbers, strict=True))
        units = 100 if sales[utility].dtype.is_float() else 1
        baskets = (
            sales.group_by(
                tid,
                pl.col(item).cast(nodes["node"].dtype).replace_strict(number),
                maintain_order=True,
            )
            .agg((pl.col(utility) * units).round().cast(pl.Int64).sum())
            .group_by(tid, maintain_order=True)
            .agg(
                pl.col(item).cast(pl.String).str.join(" "),
                pl.col(utility).sum().alias("total"),
                pl.col(utility).cast(pl.String).str.join(" "),
            )
        )
        path = self.folder / "sales.txt"
        baskets.drop(tid).write_csv(path, include_header=False, separator=":")
        edges = nodes.drop_nulls("parent").select(pl.col("node", "parent").replace_strict(number))
        edges.write_csv(self.folder / "taxonomy.txt", include_header=False)
        return path, number, units

    def run(self, algorithm, name, minutil, with_taxonomy=True):
        """Its own figures for time and memory, which leave out Java's start, and its itemsets."""
        _, number, units = self.write(name, with_taxonomy)
        arguments = ["./sales.txt", "found.txt", str(int(minutil * units))]
        arguments += ["taxonomy.txt"] * with_taxonomy
        command = ["java", "-jar", self.jar, "run", algorithm, *arguments]
        log = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, check=True
        ).stdout
        milliseconds = re.search(r"time ~ ?: (\d+) ms", log)[1]
        megabytes = re.search(r"[Mm]emory[ ~]*: ?([\d.]+)", log)[1]
        node = {value: key for key, value in number.items()}
        found = read_results(self.folder / "found.txt")["itemset"].to_list()
        itemsets = {frozenset(map(node.get, itemset)) for itemset in found}
        return Run(int(milliseconds) / 1000, itemsets, float(megabytes) * 2**20 / 1e6)


def itemsets_of(result):
    return set(map(frozenset, result["itemset"].to_list()))


def compared(label, call, baseline_label, baseline, rounds=5):
    first, second = in_turns(call, baseline, rounds=rounds)
    ratio = f"{first.seconds / second.seconds:.2f}"
    return label, duration(first.seconds), baseline_label, duration(second.seconds), ratio


def duration(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def print_table(header, rows):
    """Markdown, a row as soon as it is measured."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def machine():
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "polars", "pandas"))
    return (
        f"{model[1] if model else platform.processor()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB; Python {platform.python_version()}, "
        f"{libraries}"
    )
