"""`top_k` beside every other keyword of the search, held to the brute force."""

import random
from dataclasses import fields
from functools import cache
from itertools import combinations
from typing import NamedTuple

import pytest

from benchmarks import datasets
from clhui_frames import Dataset, TooManyResultsError, mine_clhui, prepare
from clhui_frames.options import ALGORITHMS, SearchOptions
from clhui_frames.search import collector
from tests.cases import edge_frame, rows_of, sales_frame, tolerates_odd_shops
from tests.naive import Naive

pytestmark = tolerates_odd_shops

KEYWORDS = [f.name for f in fields(SearchOptions) if f.metadata["group"] == "filters"]
PAIRS = list(combinations([*KEYWORDS, "minutil", "max_results"], 2))
SHOPS, CASES_A_PAIR = 16, 3


class Case(NamedTuple):
    dataset: Dataset
    naive: Naive
    keywords: dict

    def rows(self, *without):
        keywords = {k: v for k, v in self.keywords.items() if k not in (*without, "max_results")}
        return self.naive.mine(**keywords)

    def depends_on(self, name):
        """`max_results` changes no row, and `minutil` none of the best: they can only be tight."""
        if name in ("minutil", "max_results"):
            return name in self.keywords
        return self.rows(name) != self.rows()


@cache
def shop(seed):
    """Two or three departments, whose categories and products meet in most baskets."""
    rng = random.Random(seed)
    categories = {f"c{n}": f"D{n % rng.randint(2, 3)}" for n in range(4)}
    edges = [*categories.items(), *((f"p{n}", f"c{n % 4}") for n in range(6))]
    amounts = rng.choice([[1, 2], range(1, 20), range(-4, 15)])
    lines = [
        (tid, f"p{n}", rng.choice(amounts))
        for tid in range(rng.randint(5, 9))
        for n in rng.sample(range(6), rng.randint(1, 5))
    ]
    if seed == 0:  # by chance alone, no three products have a lift
        lines += [(10 + tid, f"p{3 * (tid % 2) + n}", 9) for tid in range(12) for n in range(3)]
    return prepare(sales_frame(*lines), edge_frame(*edges)), Naive(lines, edges)


def draw(rng, pair):
    dataset, naive = shop(rng.randrange(SHOPS))
    worths, k = sorted(naive.everything.values()), rng.choice([1, 2, 3, 5, 8, 20, 50])
    values = {
        "min_len": rng.randint(2, 3),
        "max_len": 2 if "min_adjusted_lift" in pair else rng.randint(1, 3),  # one item has no lift
        "min_level": rng.randint(2, 3),
        "max_level": rng.randint(1, 2),
        "same_level": True,
        "must_contain": rng.sample(sorted(naive.nodes_in(naive.sold)), rng.randint(1, 2)),
        "distinct_at_level": rng.randint(1, 2),
        "min_baskets": rng.randint(2, 4),
        "min_adjusted_lift": rng.choice([1.03, 1.21, 1.43]),
        "min_interest": rng.choice([1, 1.1]),
        "keep": rng.choice(["closed", "maximal"]),
        "minutil": max(1, int(rng.choice(worths))),
        # `keep` must see every itemset above the threshold.
        "max_results": len(worths) if "keep" in pair else k,
    }
    names = [*pair, *["minutil"] * ("keep" in pair)]
    return Case(dataset, naive, {"top_k": k} | {name: values[name] for name in names})


@cache
def cases(pair):
    """Those in which both keywords change the rows, and `top_k` cuts some off."""
    rng, found = random.Random(str(pair)), []
    for _ in range(2000):
        case = draw(rng, pair)
        keywords = case.keywords
        is_possible = all(
            keywords.get(f"min_{what}", 0) <= keywords.get(f"max_{what}", 9)
            for what in ("len", "level")
        )
        if is_possible and all(map(case.depends_on, ["top_k", *pair])):
            found.append(case)
        if len(found) == CASES_A_PAIR:
            break
    return found


@pytest.mark.repeat
def test_the_cases_reach_every_pair_of_keywords():
    assert len(KEYWORDS) >= 11
    assert [pair for pair in PAIRS if len(cases(pair)) < CASES_A_PAIR] == []


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.repeat
def test_every_pair_of_keywords(algorithm, any_size):
    for case in (case for pair in PAIRS for case in cases(pair)):
        result = case.dataset.mine(algorithm=algorithm, **case.keywords)
        assert rows_of(result) == case.rows(), case.keywords


@pytest.mark.parametrize("below_the_top", ["min_level", "same_level", "must_contain"])
def test_the_best_across_departments(below_the_top, seeds):
    """Roots of the search then share a department, and their rows must not raise the threshold."""
    for seed in seeds(60):
        case = draw(random.Random(seed), (below_the_top, "distinct_at_level", "min_len"))
        assert rows_of(case.dataset.mine(**case.keywords)) == case.rows(), case.keywords


@pytest.mark.kernels
@pytest.mark.parametrize("below_the_top", [{"min_level": 2}, {"same_level": True, "min_len": 2}])
def test_rows_within_one_department_do_not_push_out_those_across(below_the_top):
    sales = sales_frame((1, "cheese", 4), (1, "wine", 9), (1, "beer", 7))
    taxonomy = edge_frame(("cheese", "Dairy"), ("wine", "Drinks"), ("beer", "Drinks"))
    k = 3 if "same_level" in below_the_top else 2
    result = mine_clhui(sales, taxonomy, top_k=k, distinct_at_level=1, **below_the_top)
    assert [row[:2] for row in rows_of(result)[-2:]] == [
        (("cheese", "wine"), 13),
        (("beer", "cheese"), 11),
    ]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_limit_that_the_rows_fit_in_refuses_nothing(algorithm, any_size):
    lines = [(tid, item, 1 + item * tid % 7) for tid in range(3) for item in range(12)]
    dataset, naive = prepare(sales_frame(*lines)), Naive(lines, [])
    result = dataset.mine(top_k=100, max_results=100, algorithm=algorithm)
    assert rows_of(result) == naive.mine(top_k=100)
    with pytest.raises(TooManyResultsError, match="More than 99 .* ask for fewer rows"):
        dataset.mine(top_k=100, max_results=99, algorithm=algorithm)


def test_a_search_in_which_nothing_passes_still_ends(monkeypatch):
    monkeypatch.setattr(collector, "MIN_CANDIDATE_LIMIT", 500)
    dataset = prepare(sales_frame(*((1, item, 1) for item in range(14))))
    with pytest.raises(TooManyResultsError, match="Fewer than 5 of 500 itemsets pass"):
        dataset.mine(top_k=5, max_results=5, min_len=15)


@pytest.fixture(scope="module")
def journey():
    sales, products, keywords = datasets.load("journey")
    return prepare(sales, products, **keywords)


@pytest.mark.slow
def test_journeys_best_categories_across_departments(journey):
    result = journey.mine(top_k=10, min_len=2, min_level=2, distinct_at_level=1)
    assert result["utility"].sum() == pytest.approx(933_857.62, abs=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_on_real_sales_it_gives_the_first_rows_of_a_threshold(journey, seed):
    rng = random.Random(seed)
    values = {
        "min_len": 2,
        "max_len": 3,
        "min_level": 2,
        "max_level": 3,
        "same_level": True,
        "must_contain": ["MEAT"],
        "min_baskets": 500,
        "min_adjusted_lift": 1.1,
        "min_interest": 1.05,
    }
    keywords = {name: values[name] for name in rng.sample(sorted(values), 3)}
    keywords |= {"distinct_at_level": 1} if seed % 3 else {}
    best = journey.mine(top_k=25, **keywords)
    assert best.equals(journey.mine(best["utility"].min(), **keywords).head(25)), keywords
    assert best.height == 25
