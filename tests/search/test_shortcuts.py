"""Each way in which the search saves work, held to the brute force where it has most to lose."""

import random

import pytest

from clhui_frames import TooManyResultsError, prepare
from tests.cases import Shop, edge_frame, rows_of, sales_frame, tolerates_odd_shops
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
