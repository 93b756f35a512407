"""Dask gives the frames and the errors of one machine."""

import os
import signal
import time
import warnings
from itertools import count, pairwise

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from dask.sizeof import sizeof
from distributed import Client, LocalCluster, WorkerPlugin

from benchmarks.datasets import load
from clhui_frames import (
    InputError,
    TooManyResultsError,
    find_bundles,
    measure_itemsets,
    mine_clhui,
    prepare,
    read_results,
)
from clhui_frames.api.dataset import analyst_of
from clhui_frames.cli import main
from clhui_frames.core import progress
from clhui_frames.readers import pieces
from clhui_frames.search import splitting
from tests.cases import (
    FILTERS,
    GROCERY,
    TREE_ONLY,
    Shop,
    needs_benchmark_data,
    sample,
    tolerates_odd_shops,
)

pytestmark = tolerates_odd_shops


@pytest.fixture(scope="module")
def workers():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        yield cluster


@pytest.fixture
def client(workers):
    with Client(workers) as client:
        client.wait_for_workers(2)
        yield client


def partition_lines(lines):
    return dask.config.set({"clhui-frames.partition-lines": lines})


def stored(frame, cuts):
    """A Dask frame cut at these rows, which may split baskets and leave partitions empty."""
    bounds = [0, *sorted(cuts), len(frame)]
    parts = [frame.iloc[start:stop] for start, stop in pairwise(bounds)]
    return dd.from_map(lambda place: parts[place], range(len(parts)), meta=frame.iloc[:0])


def assert_same(function, sales, spread, *arguments, **keywords):
    expected = function(sales, *arguments, **keywords)
    pd.testing.assert_frame_equal(
        function(spread, *arguments, **keywords), expected, check_exact=True
    )
    return expected


def check_random_shop(seed):
    shop = Shop(seed, graph=seed % 5 == 0, baskets=30)
    rng = shop.rng
    names = [name for name in FILTERS if seed % 5 or name not in TREE_ONLY]
    keywords = (
        shop.keywords
        | {"allow_split_baskets": True}
        | shop.filters(*rng.sample(names, rng.randint(0, 2)))
    )
    sales = shop.sales.with_columns(
        store=pl.Series(rng.choices(["A", "B", None], k=len(shop.lines)))
    )
    keywords |= rng.choice([{}, {"metrics": True}, {"by": "store"}, {"exclude": shop.nodes[-1]}])
    sales = sales.to_pandas()
    spread = stored(sales, rng.choices(range(len(sales)), k=rng.randint(0, 4)))
    with partition_lines(rng.choice([15, 40, 1000])):
        assert_same(mine_clhui, sales, spread, shop.taxonomy, shop.threshold(), **keywords)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.repeat
def test_random_shops_on_worker_processes(client, seed):
    check_random_shop(seed)


@pytest.mark.parametrize("seed", range(12, 60))
def test_random_shops_on_the_default_scheduler(seed):
    check_random_shop(seed)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "minutil"),
    [
        ("journey", "2%"),
        pytest.param("foodmart", 90_000, marks=needs_benchmark_data),
        pytest.param("liquor", 10_000, marks=needs_benchmark_data),
    ],
)
def test_real_data(client, tmp_path, name, minutil):
    sales, taxonomy, keywords = load(name)
    by_item = sales.sort(
        keywords.get("item", "item")
    )  # each file has other goods, and parts of baskets
    for number, part in enumerate(by_item.iter_slices(len(sales) // 4)):
        part.write_parquet(tmp_path / f"{number}.parquet")
    with partition_lines(len(sales) // 3 + 1):
        assert_same(
            mine_clhui, sales.to_pandas(), dd.read_parquet(tmp_path), taxonomy, minutil, **keywords
        )


def test_bundles_measures_top_k_and_summary(client):
    sales, taxonomy = sample()
    sales = sales.to_pandas().set_index("tid")
    spread = stored(sales, [0, 5000, 5001])
    with partition_lines(5000):
        bundles = assert_same(find_bundles, sales, spread, taxonomy)
        assert len(bundles) == 3
        assert_same(
            lambda df: measure_itemsets([*bundles["itemset"], ["Brie"]], df, taxonomy),
            sales,
            spread,
        )
        assert_same(mine_clhui, sales, spread, taxonomy, top_k=40, min_len=3)
        assert prepare(spread, taxonomy).summary() == prepare(sales, taxonomy).summary()


def test_parts_that_differ_in_decimals_and_labels():
    sales = pd.DataFrame(
        {
            "tid": [1, 1, 1, 2, 2],
            "item": [7, 7, 8, 7, 8.5],
            "utility": [1, 2, 0.125, 4, 5],
            "label": list("abcbd"),
        }
    )
    assert_same(mine_clhui, sales, stored(sales, [1, 3]), minutil="1%", metrics=True)


def outcome(sales, taxonomy, **keywords):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            mine_clhui(sales, taxonomy, **{"minutil": "5%"} | keywords)
        except (InputError, TooManyResultsError) as error:
            return isinstance(error, InputError), str(error)
    (warning,) = caught
    return None, str(warning.message)


@pytest.mark.parametrize(
    ("change", "keywords"),
    [
        ({"item": lambda df: df["item"].mask(df.index % 2000 == 7)}, {}),
        (
            {"unit_profit": lambda df: df["unit_profit"].mask(df.index % 5000 == 7, float("inf"))},
            {},
        ),
        ({"item": lambda df: df["item"].mask(df.index % 200 == 7, "Bag")}, {}),
        ({"qty": lambda df: -df["qty"]}, {}),
        ({}, {"max_results": 10}),
        ({}, {"item": "sku"}),
    ],
)
@pytest.mark.repeat
def test_errors_and_warnings_speak_of_the_whole_data(client, change, keywords):
    sales, taxonomy = sample()
    sales = sales.to_pandas().assign(**change)
    with partition_lines(5000):
        assert outcome(stored(sales, [3000, 9000]), taxonomy, **keywords) == outcome(
            sales, taxonomy, **keywords
        )


def test_too_many_candidates_are_an_error_of_their_own_which_top_k_steps_back_from(monkeypatch):
    monkeypatch.setattr(splitting, "MIN_CANDIDATE_LIMIT", 1000)
    sales = pd.DataFrame({"tid": 1, "item": range(30), "qty": range(100, 130)})
    with partition_lines(10):
        with pytest.raises(TooManyResultsError, match="partitions has more than 1,000 candidates"):
            mine_clhui(stored(sales, [5]), minutil=500, max_results=100)
        assert_same(mine_clhui, sales, stored(sales, [5]), top_k=5, max_results=100)


class DiesOnce(WorkerPlugin):
    """Kills the first worker that starts a task of this name."""

    def __init__(self, task, marker):
        self.task, self.marker = task, marker

    def transition(self, key, start, finish, **_):
        if finish == "executing" and self.task in str(key):
            try:
                self.marker.touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["_gather", "_candidates"])
def test_a_worker_that_dies_mid_run_changes_nothing(client, tmp_path, task):
    sales, taxonomy = sample()
    sales = sales.to_pandas()
    client.register_plugin(DiesOnce(task, tmp_path / "died"), name="dies")
    with partition_lines(5000):
        assert_same(mine_clhui, sales, stored(sales, [3000, 9000]), taxonomy, "3%")
    client.unregister_worker_plugin("dies")
    assert (tmp_path / "died").exists()


@pytest.mark.parametrize("extension", ["csv", "parquet"])
@pytest.mark.repeat
def test_the_command_cuts_large_files_for_a_scheduler(workers, tmp_path, monkeypatch, extension):
    monkeypatch.setattr(pieces, "PART_BYTES", 100_003)
    monkeypatch.setattr(pieces, "PART_ROWS", 5000)
    sales, taxonomy = sample()
    path = tmp_path / f"sales.{extension}"
    if extension == "csv":
        text = sales.write_csv(separator=";", decimal_comma=True, line_terminator="\r\n")
        path.write_bytes(f"Export\r\n{text}Total;;;;9;\r\n".encode("cp1252"))
    else:
        sales.write_parquet(path)
    address = workers.scheduler_address if extension == "csv" else "local"
    flags = ["--taxonomy", GROCERY / "taxonomy.csv", "--minutil", "3%", "-o", tmp_path / "r.csv"]
    assert (
        main(list(map(str, ["mine", path, *flags, "--skip-incomplete", "--scheduler", address])))
        == 0
    )
    assert read_results(tmp_path / "r.csv").equals(mine_clhui(sales, taxonomy, "3%"))


def running_tasks(dask_worker):
    return len(dask_worker.active_keys)


@pytest.mark.repeat
def test_stopping_a_call_stops_its_tallies_too(client):
    def endless(part, watch):
        for _ in range(2400):
            watch.check()
            time.sleep(0.05)

    sales = prepare(
        stored(pd.DataFrame({"tid": 1, "item": [1, 2], "qty": 1}), [])
    )._analyst.data.sales
    with pytest.raises(TimeoutError):
        sales.fold(endless, max, progress.Progress(timeout=2))
    assert_workers_come_to_rest(client)


def assert_workers_come_to_rest(client):
    for _ in range(600):
        if not any(client.run(running_tasks).values()):
            return
        time.sleep(0.1)
    pytest.fail("A task is still running.")


@pytest.mark.parametrize("stop", ["timeout", "ctrl-c"])
@pytest.mark.repeat
def test_stopping_a_call_stops_its_running_tasks(client, stop, press_ctrl_c, caplog, monkeypatch):
    monkeypatch.setattr(progress, "LOG_SECONDS", 0.5)
    sales = pd.DataFrame({"tid": [1] * 60 + [2] * 60, "item": [*range(120)], "qty": 1})
    dataset = prepare(stored(sales, [60]))
    endless = {"max_results": None, "min_len": 60, "top_k": 10**9, "algorithm": "feacp"}
    dataset.mine(60, algorithm="feacp")  # the workers compile
    if stop == "ctrl-c":
        press_ctrl_c(after=2)
    with pytest.raises(TimeoutError if stop == "timeout" else KeyboardInterrupt):
        dataset.mine(30, timeout=2 if stop == "timeout" else None, **endless)
    assert_workers_come_to_rest(client)
    assert "one worker mines all the sales" in caplog.text
    assert len(dataset.mine(60)) == 2


def test_customers_are_counted_once_where_workers_hash_differently(monkeypatch):
    """As those with different versions of Polars do."""
    seeds, hashed = count(), pl.Series.hash
    monkeypatch.setattr(pl.Series, "hash", lambda values: hashed(values, next(seeds)))
    sales = pd.DataFrame({"tid": range(1000), "who": [n % 100 for n in range(1000)]})
    sales = sales.merge(pd.DataFrame({"item": ["tea", "jam"]}), how="cross")
    with partition_lines(500):
        result = measure_itemsets([["tea"]], stored(sales, [700]), customer="who", qty=1)
    assert result["customers"].tolist() == [100]


def test_dask_knows_how_large_a_partition_is():
    sales = pd.DataFrame({"tid": np.arange(50_000) // 5, "item": np.arange(50_000) % 7, "qty": 1})
    assert 12 * 50_000 < sizeof(analyst_of(prepare(sales)).data.sales) < 20 * 50_000
