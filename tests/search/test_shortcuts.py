"""Each way in which the search saves work, held to the brute force where it has most to lose."""

import random

import pytest

from clhui_frames import TooManyResultsError, mine_clhui, prepare
from clhui_frames.core import bitmaps, indexed, threads
from clhui_frames.core.progress import tracking
from clhui_frames.frames import ids
from clhui_frames.options import ALGORITHMS
from clhui_frames.search import splitting
from tests.cases import (
    FILTERS,
    TREE_ONLY,
    Shop,
    edge_frame,
    records,
    rows_of,
    sales_frame,
    tolerates_odd_shops,
)
from tests.naive import Naive

pytestmark = [tolerates_odd_shops, pytest.mark.kernels]


def long_baskets(seed):
    """Few baskets that share most items, at amounts that tie; by the seed, free lines or losses."""
    rng = random.Random(seed)
    amounts = rng.choice([[1], [1, 2], [0, 1, 1], [-2, 0, 1, 3, 3], [-30, 5, 17, 40]])
    items = range(rng.randint(4, 8))
    lines = [(0, 0, 1)] + [
        (tid, item, rng.choice(amounts))
        for tid in range(rng.randint(1, 4))
        for item in items
        if rng.random() < 0.8
    ]
    edges = [(item, 100 + rng.randrange(3)) for item in items] + [(100, 200)]
    edges = edges if seed % 2 else []
    dataset = prepare(sales_frame(*lines), edge_frame(*edges) if edges else None)
    return rng, dataset, Naive(lines, edges)


def test_top_k_cuts_ties_where_the_whole_list_would(any_size, seeds):
    for seed in seeds(80):
        rng, dataset, naive = long_baskets(seed)
        options = {
            "top_k": rng.choice([1, 2, 5, 17, 60]),
            **rng.choice([{}, {}, {"min_len": 3}, {"max_len": 2}, {"must_contain": [0]}]),
        }
        assert rows_of(dataset.mine(**options)) == naive.mine(None, **options), seed


def test_the_proof_refuses_only_what_is_past_the_limit():
    proved = 0
    for seed in range(120):
        rng, dataset, naive = long_baskets(seed)
        options = rng.choice([{}, {}, {"max_len": 4}, {"min_baskets": 2}, {"must_contain": [0]}])
        minutil = rng.randint(1, max(1, int(max(naive.everything.values()))))
        expected = naive.mine(minutil, **options)
        limit = max(len(expected), 1)
        assert rows_of(dataset.mine(minutil, max_results=limit, **options)) == expected, seed
        for limit in {len(expected) - 1, len(expected) // 4} - {-1, 0}:
            with pytest.raises(TooManyResultsError) as refusal:
                dataset.mine(minutil, max_results=limit, **options)
            proved += "nearly any large set" in str(refusal.value)
    assert proved > 20


def test_the_proof_names_the_basket_and_the_remedy():
    sales = sales_frame(*(("R-17", item, 1) for item in range(200)), ("R-18", 1, 1))
    with pytest.raises(TooManyResultsError, match=r"200 items in.*R-17.*max_len"):
        prepare(sales).mine(100)


def test_a_floor_on_lift_that_prunes_loses_no_row(any_size):
    longer = 0
    for seed in range(60):
        shop = Shop(seed, baskets=25)
        options = shop.filters("min_adjusted_lift", *shop.rng.sample(["min_len", "top_k"], 1))
        minutil = None if "top_k" in options else "0.01"
        expected = shop.naive.mine(minutil, **options)
        dataset = prepare(shop.sales, shop.taxonomy, **shop.keywords)
        assert rows_of(dataset.mine(minutil, **options)) == expected, seed
        longer += any(len(members) > 2 for members, *_ in expected)
    assert longer > 5


def test_keep_leaves_out_branches_and_loses_no_row(seeds):
    for seed in seeds(300):
        rng, dataset, naive = long_baskets(seed)
        filters = [{"min_len": 3}, {"max_len": 3}, {"must_contain": [0]}, {"min_baskets": 2}]
        filters += [{"same_level": True}, {"max_level": 2}, {"min_level": 2}, {"top_k": 2}]
        options = {"keep": rng.choice(["closed", "maximal"]), **rng.choice([{}] * 5 + filters)}
        minutil = rng.randint(1, max(1, int(max(naive.everything.values()))))
        assert rows_of(dataset.mine(minutil, **options)) == naive.mine(minutil, **options), seed


@pytest.mark.parametrize("graph", [False, True])
def test_keep_with_losses_filters_and_graphs(graph, seeds):
    names = [name for name in FILTERS if not (graph and name in TREE_ONLY)]
    for seed in seeds(200):
        shop = Shop(seed, graph=graph, baskets=4)
        options = shop.filters("keep", *shop.rng.sample(names, shop.rng.randint(0, 2)))
        minutil = min(shop.threshold(), shop.threshold())
        dataset = prepare(shop.sales, shop.taxonomy, **shop.keywords)
        assert rows_of(dataset.mine(minutil, **options)) == shop.naive.mine(minutil, **options), (
            seed
        )


@pytest.mark.parametrize("keep", ["closed", "maximal"])
@pytest.mark.parametrize("siblings", [None, 1, 2, 7])
def test_one_long_basket_is_one_row_and_a_short_search(keep, siblings):
    sales = sales_frame(*((1, item, 1) for item in range(56)))
    edges = siblings and edge_frame(*((item, 100 + item // siblings) for item in range(56)))
    ((members, utility, _),) = rows_of(prepare(sales, edges).mine(14, keep=keep, max_results=2000))
    assert (members, utility) == (tuple(range(56)), 56)


@pytest.mark.parametrize("scale", [10**10, 10**15])
def test_keep_prunes_where_gains_times_losses_pass_64_bits(scale, seeds):
    lines = [(1, item, scale + item) for item in range(56)] + [(2, 99, -scale)]
    ((members, *_),) = rows_of(
        prepare(sales_frame(*lines)).mine(14 * scale, keep="closed", max_results=2000)
    )
    assert members == tuple(range(56))
    for seed in seeds(100):
        shop = Shop(seed, baskets=4)
        rng, options = shop.rng, shop.filters("keep", *["top_k"] * (seed % 2))
        lines = [(t, i, rng.randint(-3, 9) * scale + rng.randint(-2, 2)) for t, i, _ in shop.lines]
        naive = Naive(lines, shop.edges)
        minutil = max(1, int(rng.choice(list(naive.everything.values()))))
        found = mine_clhui(sales_frame(*lines), shop.taxonomy, minutil, **shop.keywords, **options)
        expected = [itemset for itemset, *_ in naive.mine(minutil, **options)]
        assert found["itemset", "utility"].rows() == [
            (list(itemset), naive.everything[itemset]) for itemset in expected
        ], seed


@pytest.fixture
def as_if_large(monkeypatch):
    """Shares, slices, parts and bitmaps, on sales that a brute force can mine."""
    for module, name in [(threads, "SHARE_OF_WORK"), (ids, "MANY_ROWS"), (indexed, "FEW_BASKETS")]:
        monkeypatch.setattr(module, name, 1)
    monkeypatch.setattr(threads, "SLICE_ROWS", 7)
    monkeypatch.setattr(bitmaps, "PASSES", 0)
    monkeypatch.setattr(bitmaps, "COMMON", 4)
    monkeypatch.setattr(splitting, "PART_LINES", 12)
    monkeypatch.setattr(splitting, "STRIPES", 2)
    monkeypatch.setattr(splitting, "safe_parts", lambda *_: 12)


@pytest.mark.parametrize("graph", [False, True])
def test_what_large_sales_go_through_gives_the_same_rows(as_if_large, graph, seeds):
    names = [name for name in FILTERS if not (graph and name in TREE_ONLY)]
    for seed in seeds(60):
        shop = Shop(seed, graph=graph, baskets=25)
        options, minutil = shop.filters(*shop.rng.sample(names, seed % 3)), shop.threshold()
        run = {"n_jobs": 3, "algorithm": "refine" if graph else ALGORITHMS[seed % 4]}
        result = mine_clhui(shop.sales, shop.taxonomy, minutil, **shop.keywords, **options, **run)
        assert rows_of(result) == shop.naive.mine(minutil, **options), seed


def test_progress_counts_an_itemset_once_however_many_parts_have_it(as_if_large):
    with tracking() as progress:
        result = mine_clhui([["tea", "jam"]] * 60, minutil=60)
    assert progress.found == len(result) == 3


@pytest.mark.parametrize("graph", [False, True])
def test_bitmaps_count_as_the_brute_force_does(as_if_large, graph, seeds):
    for seed in seeds(60):
        shop = Shop(seed, graph=graph, baskets=25)
        naive, dataset = shop.naive, prepare(shop.sales, shop.taxonomy, **shop.keywords)
        given = shop.rng.choices(list(map(naive.ordered, naive.everything)), k=30)
        for row in records(dataset.measure_itemsets(given)):
            members = row["itemset"]
            assert row["baskets"] == naive.count(members), seed
            assert row["utility"] == float(naive.utility(members)), seed
            if not graph:
                assert row["member_utility"] == tuple(map(float, naive.member_utility(members)))
        for rule in records(dataset.association_rules(given)):
            both = naive.count(rule["antecedents"] + rule["consequents"])
            assert rule["confidence"] == pytest.approx(both / naive.count(rule["antecedents"]))


def test_parts_with_too_many_candidates_leave_it_to_the_whole(as_if_large, monkeypatch):
    monkeypatch.setattr(splitting, "MIN_CANDIDATE_LIMIT", 1)
    lines = [(tid, 10 * (tid % 8 // 2 * 2 % 3) + n, 1) for tid in range(8) for n in range(5)]
    expected = Naive(lines, []).mine(15)
    assert rows_of(prepare(sales_frame(*lines)).mine(15, max_results=len(expected))) == expected


def test_parts_with_no_gains_have_no_rows(as_if_large):
    assert mine_clhui(sales_frame(*((tid, tid % 3, -1) for tid in range(40))), None, 100).is_empty()
