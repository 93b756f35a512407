import numpy as np
import polars as pl
import pytest
from scipy import stats

from benchmarks.datasets import load
from clhui_frames import InputError, find_bundles
from clhui_frames.analysis.bundles import poisson_tail
from data.make_grocery import BUNDLES
from tests.cases import edge_frame, records, sales_frame, sample

pytestmark = pytest.mark.filterwarnings("ignore:.* lacks .* sold item")


def shuffled(sales, tid, seed):
    """The same lines, dealt anew into baskets of the same sizes."""
    return sales.drop("store", "store_id", strict=False).with_columns(pl.col(tid).shuffle(seed))


def test_finds_what_was_planted_and_nothing_else(kind):
    sales, taxonomy = sample()
    found = {frozenset(row["itemset"]) for row in records(find_bundles(kind(sales), taxonomy))}
    assert found == {frozenset(members) for *members, _ in BUNDLES}


@pytest.mark.parametrize("seed", range(5))
def test_finds_nothing_in_the_shuffled_sample(seed):
    sales, taxonomy = sample()
    assert find_bundles(shuffled(sales, "tid", seed), taxonomy).is_empty()


@pytest.mark.slow
@pytest.mark.parametrize("store", [None, 367])
def test_finds_nothing_in_shuffled_journey(store):
    sales, products, keywords = load("journey")
    sales = sales.filter(store_id=store) if store else sales
    assert len(find_bundles(sales, products, **keywords)) >= 10
    assert find_bundles(shuffled(sales, "basket_id", 0), products, **keywords).is_empty()


@pytest.mark.slow
def test_journeys_bundles_say_each_idea_once():
    sales, products, keywords = load("journey")
    bundles = find_bundles(sales, products, **keywords)
    assert len(bundles) == 50
    assert bundles["utility"].is_sorted(descending=True)
    with_buns = [row for row in bundles["itemset"].to_list() if "HAMBURGER BUNS" in " ".join(row)]
    assert [row[0] for row in with_buns if row[0].startswith("MEAT > BEEF")] == ["MEAT > BEEF"]


def test_top_k_cuts_and_defaults_can_be_changed():
    everything = find_bundles(*sample())
    assert find_bundles(*sample(), 1).equals(everything.head(1))
    assert find_bundles(*sample(), max_len=3).equals(everything)
    assert find_bundles(*sample(), min_len=3).is_empty()
    assert find_bundles(*sample(), must_contain="Pantry")["itemset"].to_list() == [
        ["Pasta", "Sauces"]
    ]


def test_by_gives_each_groups_bundles():
    sales, taxonomy = sample()
    result = find_bundles(sales, taxonomy, by="month")
    for (month,), part in sales.group_by("month"):
        assert result.filter(month=month).drop("month").equals(find_bundles(part, taxonomy))


def test_a_graph_is_refused():
    sales, graph = (
        sales_frame((1, "a", 1), (1, "b", 1)),
        edge_frame(("a", "X"), ("a", "Y"), ("b", "Y")),
    )
    with pytest.raises(InputError, match="needs a tree"):
        find_bundles(sales, graph, allow_multiple_parents=True)


def test_the_poisson_tail_includes_the_count_itself():
    expected = np.geomspace(0.01, 1e6, 60)
    observed = np.ceil(expected + 4 * np.sqrt(expected) + 1).astype(int)
    assert poisson_tail(observed, expected) == pytest.approx(
        stats.poisson.sf(observed - 1, expected)
    )
