"""Every algorithm and every option, held to the brute force."""

import random

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from clhui_frames import InputError, mine_clhui, prepare
from clhui_frames.options import ALGORITHMS
from clhui_frames.search import scheduler
from tests.cases import (
    FILTERS,
    KINDS,
    TREE_ONLY,
    Shop,
    edge_frame,
    rows_of,
    sales_frame,
    sample,
    tolerates_odd_shops,
    worths,
)
from tests.naive import Naive

pytestmark = tolerates_odd_shops
every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)


def mined(shop, minutil, **options):
    return mine_clhui(shop.sales, shop.taxonomy, minutil, **shop.keywords, **options)


@every_algorithm
@pytest.mark.parametrize(
    ("paper", "minutil", "expected"),
    [
        ("clh_miner", 60, {"XZ": 84, "ZYc": 84, "ZY": 71, "Xe": 64, "Yce": 64, "X": 61, "Yc": 61}),
        ("feacp", 65, {"XZ": 94, "X": 75, "Xe": 70, "ZY": 70, "Xde": 67}),
    ],
)
@pytest.mark.kernels
def test_the_papers_running_examples(algorithm, paper, minutil, expected):
    result = mine_clhui(*sample(paper), minutil, algorithm=algorithm)
    assert {"".join(members): utility for members, utility in worths(result).items()} == expected


@every_algorithm
def test_plain_itemsets_of_the_running_example(algorithm):
    result = mine_clhui(sample("clh_miner")[0], minutil=30, algorithm=algorithm)
    assert result["utility"].to_list() == [40, 37, 36, 34, 34, 31, 31, 30]


def test_every_algorithm_gives_the_brute_forces_frame(seeds):
    for seed in seeds(250):
        shop = Shop(seed)
        minutil = shop.threshold()
        default = mined(shop, minutil)
        assert rows_of(default) == shop.naive.mine(minutil), seed
        for algorithm in ALGORITHMS[1:]:
            assert_frame_equal(mined(shop, minutil, algorithm=algorithm), default)


def test_any_mix_of_frames(kind, seeds):
    for seed in seeds(40):
        shop = Shop(seed)
        other = shop.rng.choice(list(KINDS.values()))
        taxonomy = None if shop.taxonomy is None else other(shop.taxonomy)
        minutil = shop.threshold()
        result = mine_clhui(kind(shop.sales), taxonomy, minutil, **shop.keywords)
        assert rows_of(result) == shop.naive.mine(minutil), seed


@every_algorithm
@pytest.mark.parametrize("n_jobs", [1, 2, 5])
def test_threads_that_hand_over_work_at_every_step(monkeypatch, algorithm, n_jobs, seeds):
    monkeypatch.setattr(scheduler, "FULL_SLICE", 0)
    monkeypatch.setattr(scheduler, "SHORT_SLICE", 0)
    for seed in seeds(25):
        shop = Shop(seed)
        result = mined(shop, "0.01", algorithm=algorithm, n_jobs=n_jobs)
        assert rows_of(result) == shop.naive.mine("0.01"), seed


@pytest.mark.parametrize("with_taxonomy", [False, True])
@pytest.mark.kernels
def test_dense_baskets_where_siblings_are_dropped_and_rows_merge(with_taxonomy):
    for seed in range(12):
        rng = random.Random(seed)
        lines = [
            (tid, item, rng.randint(1, 9))
            for tid in range(40)
            for item in range(8)
            if rng.random() < 0.35 + item / 12
        ]
        edges = [(item, 100 + item // 6) for item in range(8)] if with_taxonomy else []
        naive, dataset = (
            Naive(lines, edges),
            prepare(sales_frame(*lines), edge_frame(*edges) if edges else None),
        )
        for share in (0.05, 0.15, 0.3):
            minutil, filters = int(naive.total * share), {"min_baskets": rng.choice([1, 12])}
            assert rows_of(dataset.mine(minutil, **filters)) == naive.mine(minutil, **filters), seed


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.kernels
def test_each_filter_alone(name, seeds):
    for seed in seeds(60):
        shop = Shop(seed)
        minutil, filters = shop.threshold(), shop.filters(name)
        algorithm = ALGORITHMS[seed % 4] if seed % 3 else "refine"
        result = mined(shop, minutil, algorithm=algorithm, **filters)
        assert rows_of(result) == shop.naive.mine(minutil, **filters), (seed, filters)


@pytest.mark.parametrize("graph", [False, True])
def test_filters_combined(graph, seeds):
    names = [name for name in FILTERS if not (graph and name in TREE_ONLY)]
    with_rows = 0
    for seed in seeds(400):
        shop = Shop(seed, graph=graph)
        filters = shop.filters(*shop.rng.sample(names, shop.rng.randint(0, 4)))
        needs_threshold = "top_k" not in filters or "keep" in filters
        minutil = min(shop.threshold(), shop.threshold()) if needs_threshold or seed % 2 else None
        algorithm = "refine" if graph or seed % 3 else shop.rng.choice(ALGORITHMS)
        expected = shop.naive.mine(minutil, **filters)
        assert rows_of(mined(shop, minutil, algorithm=algorithm, **filters)) == expected, (
            seed,
            filters,
        )
        with_rows += bool(expected)
    assert with_rows > 0.625 * len(seeds(400))


def test_exclude_is_mining_without_those_lines(seeds):
    for seed in seeds(80):
        shop = Shop(seed, graph=seed % 4 == 0)
        node = shop.rng.choice(shop.nodes)
        rest = Naive([x for x in shop.lines if node not in shop.naive.lineage(x[1])], shop.edges)
        if rest.total > 0:
            assert rows_of(mined(shop, "25%", exclude=node)) == rest.mine(rest.total / 4), seed


def test_by_is_mining_each_group_alone(kind, seeds):
    for seed in seeds(25):
        shop = Shop(seed)
        store = pl.Series("store", [shop.rng.choice("BAC") for _ in shop.lines])
        options = {"top_k": 4, "metrics": True}
        result = mine_clhui(
            kind(shop.sales.with_columns(store)),
            shop.taxonomy,
            1,
            by="store",
            **shop.keywords,
            **options,
        )
        expected = [
            (name, row)
            for name in "ABC"
            for row in Naive(
                [line for line, own in zip(shop.lines, store, strict=True) if own == name],
                shop.edges,
            ).mine(1, top_k=4)
        ]
        stores = pl.Series(result["store"]).to_list()
        assert list(zip(stores, rows_of(result), strict=True)) == expected, seed


@pytest.mark.parametrize(
    "option",
    [
        {"algorithm": "feacp"},
        {"algorithm": "clh-miner"},
        {"min_interest": 1},
        {"distinct_at_level": 1},
    ],
)
def test_what_needs_a_tree_refuses_a_graph(option):
    sales, graph = (
        sales_frame((1, "a", 1), (1, "b", 1)),
        edge_frame(("a", "X"), ("a", "Y"), ("b", "Y")),
    )
    with pytest.raises(InputError, match="needs a tree") as refusal:
        mine_clhui(sales, graph, 1, allow_multiple_parents=True, **option)
    assert ("'refine'" in str(refusal.value)) == ("algorithm" in option)
