"""Times the whole call beside its peers, checks the answers, and prints the docs' tables.

python -m benchmarks.speed --spmf spmf.jar [--peers PYTHON] [SECTION ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl

from benchmarks import shapes
from benchmarks.datasets import FOLDER, JOURNEY_LEVELS, load
from benchmarks.harness import (
    Spmf,
    compared,
    duration,
    in_fresh_process,
    in_turns,
    itemsets_of,
    machine,
    mining,
    once,
    print_table,
    timed,
    with_peak,
)
from benchmarks.scipy_pairs import valuable_pairs
from clhui_frames import (
    association_rules,
    explore,
    find_bundles,
    mine_clhui,
    prepare,
    read_results,
    read_table,
)
from clhui_frames.engine.sales import LocalSales

PEER_SECONDS = 60


def added_megabytes(name, minutil):
    """What the call adds to the peak, once the libraries and the compiled code are loaded."""
    sales, taxonomy, keywords = load(name)
    mine_clhui(sales.head(100), taxonomy, top_k=1, **keywords)
    run, before = with_peak(mining(name, minutil))
    return run.megabytes - before


def beside_spmf(spmf, _):
    yield "data", "algorithm", "itemsets", "ours", "SPMF", "ratio", "memory added", "SPMF's memory"
    for name, minutil, theirs, algorithms in [
        ("chess", 1_700_000, "FEACP", ["refine", "feacp"]),
        ("foodmart", 90_000, "FEACP", ["refine", "feacp"]),
        ("journey", 500_000, "FEACP", ["refine"]),
        ("liquor", 10_000, "FEACP", ["refine"]),
        ("liquor", 10_000, "CLHMiner", ["clh-miner"]),
    ]:
        peer = spmf.run(theirs, name, minutil)
        for algorithm in algorithms:
            ours = timed(mining(name, minutil, algorithm=algorithm))
            found = itemsets_of(ours.result)
            assert found >= peer.result if theirs == "CLHMiner" else found == peer.result
            lost = f", finds {len(peer.result):,}" if found != peer.result else ""
            memory = ["", ""]
            if algorithm == "refine":
                added = in_fresh_process(added_megabytes, name, minutil)
                memory = [f"{added:,.0f} MB", f"{peer.megabytes:,.0f} MB"]
            yield (
                f"{name} at {minutil:,}",
                algorithm,
                f"{len(found):,}",
                duration(ours.seconds),
                f"{duration(peer.seconds)} ({theirs}{lost})",
                f"{peer.seconds / ours.seconds:,.0f}x",
                *memory,
            )


def without_taxonomy(spmf, peers):
    yield "data", "itemsets", "ours", "SPMF's EFIM", "rusket", "PAMI's EFIM", "ratio to the fastest"
    for name, minutil in [
        ("chess", 500_000),
        ("chess", 340_000),
        ("foodmart", 10_000),
        ("journey", 4596.04),
    ]:
        efim = spmf.run("EFIM", name, minutil, with_taxonomy=False)
        ours = timed(mining(name, minutil, with_taxonomy=False))
        assert itemsets_of(ours.result) == efim.result
        path, _, units = spmf.write(name, with_taxonomy=False)
        times, cells = [efim.seconds], [duration(efim.seconds)]
        for peer in ("rusket", "pami"):
            if not peers:
                cells.append("not run")
                continue
            try:
                seconds, found = in_fresh_process(
                    peer,
                    str(path),
                    round(minutil * units),
                    module="benchmarks.plain_peers",
                    python=peers,
                    timeout=PEER_SECONDS,
                )
            except subprocess.TimeoutExpired:
                cells.append(f"over {PEER_SECONDS} s")
                continue
            times.append(seconds)
            cells.append(duration(seconds) + f" (finds {found:,})" * (found != len(ours.result)))
        label = f"{name} at {minutil:,}" if name != "journey" else "journey at 0.1%"
        ratio = f"{min(times) / ours.seconds:,.1f}x"
        yield label, f"{len(ours.result):,}", duration(ours.seconds), *cells, ratio


def against_ourselves(spmf, _):
    yield "work", "time", "against", "time", "ratio"
    yield compared(
        "journey at 100,000", mining("journey", 100_000), "at 500,000", mining("journey", 500_000)
    )
    for name, minutil in [("journey", 50_000), ("chess", 1_300_000)]:
        one, two = (mining(name, minutil, n_jobs=threads) for threads in (1, 2))
        yield compared(f"{name} at {minutil:,}, one thread", one, "two threads", two, rounds=11)
    retail = partial(mining, "online_retail")
    yield compared("Online Retail at 1%", retail("1%"), "at 1.2%", retail("1.2%"))

    top = mining("foodmart", top_k=1000)
    last = top()["utility"].min()
    yield compared(
        "foodmart, top_k=1000", top, f"at {last:,}, where it ends", mining("foodmart", last)
    )
    lacking_one = partial(mine_clhui, shapes.each_lacks_one(20), None, 1)
    for label, mine in [
        ("Ta-Feng at 0.1%", mining("ta_feng", "0.1%")),
        ("21 baskets at 1", lacking_one),
    ]:
        for keep in ("closed", "maximal"):
            yield compared(f"{label}, {keep}", partial(mine, keep=keep), "all rows", mine, rounds=1)

    (sales, products, keywords), mine = load("journey"), mining("journey", "1%")
    rules = partial(association_rules, mine(), sales, products, **keywords)
    yield compared("the rules of journey at 1%", rules, "mining it", mine)
    yield compared(
        "journey at 1% with `metrics=True`", partial(mine, metrics=True), "without", mine
    )
    bulk = shapes.bulk_orders()
    yield compared(
        "`explore` with 12 orders of 8,000 lines",
        lambda: explore(**bulk).save(spmf.folder / "page.html"),
        "`find_bundles`",
        partial(find_bundles, **bulk),
        rounds=2,
    )
    large = shapes.longer_journey(10).select("basket_id", "product_id", "sales_value")
    for label, ask in [("at 2%", partial(mine_clhui, minutil="2%")), ("bundles", find_bundles)]:
        one, two = (partial(ask, large, products, n_jobs=n, **keywords) for n in (1, 2))
        yield compared(f"14.7M lines, {label}, one thread", one, "two threads", two, rounds=2)

    sales, taxonomy, _ = load("foodmart")
    for kind, frame in [("Polars", sales), ("pandas", sales.to_pandas())]:
        calls = [
            split_at_search_end(partial(mine_clhui, frame, taxonomy, 10_000)) for _ in range(11)
        ]
        whole, building = min(calls)
        label = f"foodmart at 10,000: building 2.06M rows for {kind}"
        yield (
            label,
            duration(building),
            "the whole call",
            duration(whole),
            f"{building / whole:.2f}",
        )


def split_at_search_end(call):
    """Seconds: (the whole call, all that follows the search)."""
    search, ends = LocalSales.search, []

    def noting_the_end(*arguments):
        effort = search(*arguments)
        ends.append(time.perf_counter())
        return effort

    with mock.patch.object(LocalSales, "search", noting_the_end):
        start = time.perf_counter()
        result = call()
        end = time.perf_counter()
    assert len(result) == 2_062_182
    return end - start, end - ends[0]


def against_libraries(spmf, _):
    yield "work", "time", "against", "time", "ratio"
    sales, products, keywords = load("journey")
    baseline = partial(
        valuable_pairs, sales.to_pandas(), products.to_pandas(), JOURNEY_LEVELS, 0.001
    )
    pairs = mining("journey", "0.1%", min_len=2, max_len=2, metrics=True)
    theirs, ours = baseline(), pairs()
    for column in theirs:
        np.testing.assert_allclose(np.sort(ours[column].to_numpy()), np.sort(theirs[column]), 1e-9)
    label = "SciPy's sparse products"
    yield compared(
        f"journey's {len(ours):,} pairs at 0.1%, with measures", pairs, label, baseline, 3
    )
    bundles = partial(find_bundles, sales, products, **keywords)
    yield compared("journey's bundles", bundles, label, baseline, 3)

    path = spmf.folder / "clean.csv"
    shapes.resampled_journey(10_000_000).write_csv(path)
    ours = partial(read_table, path, ids=["basket_id", "product_id"], amounts="sales_value")
    yield compared(
        "read_table, 10M lines of CSV", ours, "polars.read_csv", partial(pl.read_csv, path)
    )


def worst_shapes(*_):
    yield "shape", "lines", "itemsets", "time", "per million lines", "ten times the size takes"
    for label, make in shapes.SHAPES.items():
        small, large = make(1), make(10)
        less, more = in_turns(*(partial(mine_clhui, **case) for case in (small, large)), rounds=3)
        lines = len(large["df"])
        yield (
            label,
            f"{lines:,}",
            f"{len(more.result):,}",
            duration(more.seconds),
            duration(more.seconds / lines * 1e6),
            f"{more.seconds / less.seconds:.1f}x",
        )


def loading_one_hot(baskets):
    table = shapes.one_hot(baskets)
    prepare(table.head(100))
    run, before = with_peak(partial(prepare, table))
    fastest = min(run.seconds, timed(partial(prepare, table), budget=0).seconds)
    return run.result.summary().lines, fastest, run.megabytes - before


def one_hot_tables(*_):
    yield "baskets of 3,600 items", "lines", "time to load", "memory added", "if it were dense"
    for baskets in (300_000, 3_000_000):
        lines, seconds, megabytes = in_fresh_process(loading_one_hot, baskets)
        dense = f"{baskets * 3600 / 1e6:,.0f} MB"
        yield f"{baskets:,}", f"{lines:,}", duration(seconds), f"{megabytes:,.0f} MB", dense


def start_up(spmf, _):
    """As whole processes, with Python's bytecode written, as after `pip install`."""
    yield "command", "time"
    variables = {
        "PYTHONPYCACHEPREFIX": str(spmf.folder / "bytecode"),
        "PYTHONDONTWRITEBYTECODE": "",
    }

    def process(*command, cache=None, folder=None):
        environment = os.environ | variables | ({"NUMBA_CACHE_DIR": cache} if cache else {})
        return partial(
            subprocess.run, command, cwd=folder, env=environment, capture_output=True, check=True
        )

    clhui, empty = (
        [sys.executable, "-m", "clhui_frames"],
        partial(tempfile.mkdtemp, dir=spmf.folder),
    )
    grocery = ["data/grocery/sales.csv", "--taxonomy", "data/grocery/taxonomy.csv"]
    mine = [*clhui, "mine", *grocery, "--minutil", "10%"]
    yield "`clhui --help`", duration(timed(process(*clhui, "--help"), budget=1).seconds)
    yield "`clhui mine` on the sample", duration(timed(process(*mine)).seconds)
    yield "the same, compiling first", duration(once(process(*mine, cache=empty())).seconds)
    bundles = process(*clhui, "bundles", *grocery, cache=empty())
    yield "`clhui bundles` on the sample, compiling first", duration(once(bundles).seconds)
    yield (
        "`clhui compile`",
        duration(once(process(*clhui, "compile", cache=(image := empty()))).seconds),
    )
    yield (
        "`clhui mine` on the sample after that",
        duration(once(process(*mine, cache=image)).seconds),
    )

    files, found = ["./liquor.txt", "liquor_taxonomy.txt"], spmf.folder / "found.txt"
    flags = ["--taxonomy", files[1], "--format", "spmf", "--minutil", "10000", "-o", found]
    ours, theirs = in_turns(
        process(*clhui, "mine", files[0], *flags, folder=FOLDER),
        process(
            "java",
            "-jar",
            spmf.jar,
            "run",
            "FEACP",
            files[0],
            found,
            "10000",
            files[1],
            folder=FOLDER,
        ),
    )
    yield "`clhui mine` on liquor at 10,000", duration(ours.seconds)
    yield "SPMF's FEACP on the same, with Java's start", duration(theirs.seconds)


def same_lines_as_spmf(spmf, _):
    """Both commands on the published files, as they are."""
    yield "data", "itemsets in both outputs"
    for name, minutil in [("chess", "1900000"), ("foodmart", "90000")]:
        files = [f"./{name}.txt", f"{name}_taxonomy.txt"]
        theirs, ours = spmf.folder / "theirs.txt", spmf.folder / "ours.txt"
        flags = ["--taxonomy", files[1], "--format", "spmf", "--minutil", minutil, "-o", ours]
        for command in (
            ["java", "-jar", spmf.jar, "run", "FEACP", files[0], theirs, minutil, files[1]],
            [sys.executable, "-m", "clhui_frames", "mine", files[0], *flags],
        ):
            subprocess.run(command, cwd=FOLDER, capture_output=True, check=True)
        assert itemsets_of(read_results(ours)) == itemsets_of(read_results(theirs))
        yield f"{name} at {int(minutil):,}", f"{len(read_results(ours)):,}"


SECTIONS = {
    "spmf": beside_spmf,
    "plain": without_taxonomy,
    "lines": same_lines_as_spmf,
    "ourselves": against_ourselves,
    "libraries": against_libraries,
    "shapes": worst_shapes,
    "wide": one_hot_tables,
    "start": start_up,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"Of {', '.join(SECTIONS)}; by default all.")
    parser.add_argument("--spmf", type=Path, help="SPMF's jar, for spmf, plain, lines and start.")
    parser.add_argument("--peers", help="A Python that has rusket and PAMI, for plain.")
    arguments = parser.parse_args()
    sections = arguments.sections or list(SECTIONS)
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"no section {unknown}")
    if not arguments.spmf and {"spmf", "plain", "lines", "start"} & set(sections):
        parser.error("those sections need --spmf")
    warnings.simplefilter("ignore", UserWarning)
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        for section in sections:
            rows = SECTIONS[section](Spmf(arguments.spmf or "", folder), arguments.peers)
            print_table(next(rows), rows)


if __name__ == "__main__":
    main()
