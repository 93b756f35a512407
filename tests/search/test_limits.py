"""Odd shapes, too many results, and stopping."""

import os
import random
import subprocess
import sys
import threading
from functools import partial

import numba
import numpy as np
import polars as pl
import pytest
from numba.extending import overload

from clhui_frames import InputWarning, TooManyResultsError, mine_clhui, prepare
from clhui_frames.core import progress
from clhui_frames.options import ALGORITHMS
from clhui_frames.search import driver
from tests.cases import ROOT, edge_frame, needs_benchmark_data, sales_frame, sample


def one_basket(size):
    return pl.DataFrame({"tid": 1, "item": range(size), "qty": 1})


@pytest.mark.parametrize("algorithm", ["refine", "feacp", "clh-miner"])
@pytest.mark.slow
def test_a_basket_of_5000_lines(algorithm):
    result = mine_clhui(one_basket(5000), minutil=5000, algorithm=algorithm)
    assert result["itemset"].to_list() == [list(range(5000))]


def test_a_category_of_200_000_items():
    items = np.arange(200_000)
    sales = pl.DataFrame({"tid": items // 2, "item": items, "qty": 1 + (items == 7) * 9})
    result = mine_clhui(sales, pl.DataFrame({"child": items, "parent": -1}), 10, metrics=True)
    assert result["itemset"].to_list() == [[-1], [6, 7], [7]]


def test_max_results_is_exact_and_counts_before_the_filters_that_cannot_prune():
    dataset = prepare(one_basket(10))
    assert len(dataset.mine(1, max_results=1023)) == 1023
    assert len(dataset.mine(1, max_results=10, max_len=1)) == 10
    assert len(dataset.mine(1, max_results=512, must_contain=0)) == 512
    assert len(dataset.mine(max_results=20, top_k=5)) == 5
    with pytest.raises(TooManyResultsError, match="More than 1,022 itemsets"):
        dataset.mine(1, max_results=1022, min_len=10)


def test_the_groups_share_max_results():
    sales = pl.concat([one_basket(3).with_columns(store=store) for store in (1, 2)])
    with pytest.raises(TooManyResultsError, match="more than 10 rows together"):
        mine_clhui(sales, minutil=1, by="store", max_results=10)


def test_a_share_written_as_a_fraction_gets_advice():
    with pytest.raises(TooManyResultsError, match=r'"2%".*top_k.*max_len'):
        mine_clhui(*sample(), 0.02, max_results=1000)


def test_chains_of_only_children_do_not_explode_unseen():
    chains = [
        (f"{item}.{depth}", f"{item}.{depth + 1}") for item in range(40) for depth in range(50)
    ]
    sales = sales_frame(*((1, f"{item}.0", 1) for item in range(40)))
    with pytest.raises(TooManyResultsError):
        mine_clhui(sales, edge_frame(*chains), 40, max_results=10_000)


def test_a_large_order_and_its_cancellation_end_in_an_error(monkeypatch):
    monkeypatch.setattr(driver, "MIN_CANDIDATE_LIMIT", 1000)
    cancelled = pl.concat([one_basket(60), one_basket(60).with_columns(tid=2, qty=-1)])
    with pytest.raises(TooManyResultsError, match="negative"):
        mine_clhui(cancelled, minutil=20, max_results=10)


def test_top_k_beside_a_basket_whose_subsets_are_countless():
    rising = one_basket(60).with_columns(qty=pl.col("item") + 1)
    assert mine_clhui(rising, top_k=4)["utility"].to_list() == [1830, 1829, 1828, 1827]


@pytest.mark.slow
@needs_benchmark_data
@pytest.mark.skipif(sys.platform != "linux", reason="the cap is a Linux limit")
def test_110_million_results_are_refused_within_4_gb():
    script = """if True:
        import resource
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
        from benchmarks.datasets import load
        from clhui_frames import mine_clhui
        mine_clhui(load("foodmart", False).sales, minutil=2000, n_jobs=2)
    """
    run = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert "TooManyResultsError: More than 10,000,000" in run.stderr.splitlines()[-1]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("by", [None, "tid"])
def test_ctrl_c_stops_an_endless_search_and_its_threads(algorithm, by, press_ctrl_c):
    mine_clhui(one_basket(3), minutil=1, algorithm=algorithm, by=by)
    press_ctrl_c(after=0.2)
    with pytest.raises(KeyboardInterrupt):
        mine_clhui(one_basket(60), minutil=30, algorithm=algorithm, max_results=None, by=by)
    for thread in threading.enumerate():
        if thread.name.startswith("clhui"):
            thread.join(timeout=60)
            assert not thread.is_alive()
    assert len(mine_clhui(one_basket(3), minutil=1, algorithm=algorithm)) == 7


def test_progress_shows_when_asked(capsys):
    mine_clhui(one_basket(3), minutil=1)
    assert capsys.readouterr().err == ""
    mine_clhui(one_basket(3), minutil=1, progress=True)
    assert "Mining, 7 itemsets" in capsys.readouterr().err


ENDLESS = {"minutil": 30, "max_results": None, "min_len": 60, "top_k": 10**9, "algorithm": "feacp"}


@pytest.mark.parametrize(
    ("is_terminal", "progress_keyword"), [(True, None), (False, None), (False, False)]
)
def test_long_work_says_how_far_it_has_come(
    capsys, caplog, monkeypatch, is_terminal, progress_keyword
):
    mine_clhui(one_basket(3), top_k=1, algorithm="feacp")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setattr(progress, "BAR_SECONDS", 0.2)
    monkeypatch.setattr(progress, "LOG_SECONDS", 0.3)
    with pytest.raises(
        TimeoutError, match=r"timeout=1\. Mining, [\d,]+ itemsets so far.*max_len=3"
    ):
        mine_clhui(one_basket(60), timeout=1, progress=progress_keyword, **ENDLESS)
    bar, log = capsys.readouterr().err, caplog.text
    assert ("itemsets so far" in bar and "quicker" in bar) == is_terminal
    assert ("itemsets so far" in log and "quicker" in log) == (
        not is_terminal and progress_keyword is None
    )


def test_the_timeout_covers_loading_and_every_question():
    with pytest.raises(TimeoutError, match="less data"):
        mine_clhui(*sample(), "5%", timeout=1e-9)
    with pytest.raises(TimeoutError):
        prepare(*sample()).measure_itemsets([["Wine"]], timeout=1e-9)


def run_script(script, **environment):
    command = [sys.executable, "-W", "ignore", "-c", script]
    options = {"capture_output": True, "text": True, "timeout": 200}
    return subprocess.run(command, env=os.environ | environment, cwd=ROOT, **options)


@pytest.mark.skipif(sys.platform != "linux", reason="fork is Linux's default")
def test_a_forked_child_is_refused_instead_of_hanging():
    script = """if True:
        import multiprocessing, pandas as pd
        from clhui_frames import mine_clhui, prepare, read_table
        from clhui_frames.core import forks
        forks.PROBE_SECONDS = 0.5
        sales = pd.read_csv("data/feacp/sales.csv")
        data = prepare(sales)
        calls = [
            lambda: mine_clhui(sales, top_k=1),
            lambda: mine_clhui([["tea", "jam"]], top_k=1),
            lambda: data.mine(top_k=1),
            lambda: read_table("data/feacp/sales.csv", ids="tid"),
        ]
        def ask(number):
            calls[number]()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            for number in range(len(calls)):
                try:
                    pool.apply_async(ask, [number]).get(20)
                except RuntimeError as error:
                    print(error)
    """
    assert run_script(script).stdout.count('get_context("spawn")') == 4


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="fork is Linux's default")
@pytest.mark.parametrize(
    ("before", "said"), [("pl.Series([2, 1, 3]).sort()", 'get_context("spawn")'), ("", "rows: 1")]
)
def test_a_fork_is_refused_if_its_parent_has_used_only_polars(before, said):
    script = f"""if True:
        import multiprocessing, polars as pl
        {before}
        def ask():
            from clhui_frames import mine_clhui
            return len(mine_clhui([["tea", "jam"]], top_k=1))
        with multiprocessing.get_context("fork").Pool(1) as pool:
            try:
                print("rows:", pool.apply_async(ask).get(100))
            except RuntimeError as error:
                print(error)
    """
    assert said in run_script(script).stdout


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it sends itself signals")
def test_ctrl_c_while_compiling_is_an_ordinary_interrupt(tmp_path):
    script = """if True:
        import os, signal, threading, polars as pl
        from clhui_frames import mine_clhui
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sales = pl.read_csv("data/feacp/sales.csv")
        for attempt in range(12):
            try:
                threading.Timer(0.1 + attempt / 50, os.kill, [os.getpid(), signal.SIGINT]).start()
                mine_clhui(sales, top_k=1)
            except KeyboardInterrupt:
                print("stopped")
        print(len(mine_clhui(sales, top_k=3)))
    """
    run = run_script(script, NUMBA_CACHE_DIR=str(tmp_path))
    assert run.stdout.split() == ["stopped"] * 12 + ["3"]
    assert "Traceback" not in run.stderr


def test_small_and_large_amounts_by_turns_each_get_their_own_kernels():
    for amount in random.Random(0).choices([1, 2**40], k=150):
        assert (
            mine_clhui(sales_frame((1, 1, amount), (1, 2, 1)), minutil=1)["utility"][0]
            == amount + 1
        )


def test_a_wait_for_the_compiler_is_called_that():
    watch, said = progress.Progress(), []
    watch.begin("Mining")

    def report(): ...

    @overload(report)
    def while_compiling():
        said.append(f"{watch.how_far()}; {watch.advice()}")
        return lambda: None

    def ours():
        report()

    ours.__module__ = "clhui_frames.search"
    numba.njit(ours)()
    assert said[0] == "Compiling for this machine; later runs start from a cache"
    assert watch.how_far().startswith("Mining")


def test_a_warning_points_at_the_callers_line():
    sales = sales_frame((1, "tea", 1), (2, "jam", 1))
    for call in (prepare, partial(mine_clhui, top_k=1)):
        with pytest.warns(InputWarning, match="No basket has two") as caught:
            call(sales)
        assert caught[0].filename == __file__


def test_a_thread_that_outlives_the_main_one_still_mines():
    script = """if True:
        import threading
        from clhui_frames import mine_clhui

        def work():
            threading.main_thread().join()
            print(mine_clhui([["tea", "jam"], ["tea", "jam"]], top_k=1)["utility"][0])

        threading.Thread(target=work).start()
    """
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout == "4\n", run.stderr
