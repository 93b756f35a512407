"""Why a pair is no bundle, and why an answer is empty."""

import random
import re
import sys
from itertools import combinations

import dask
import dask.dataframe as dd
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from clhui_frames import (
    InputError,
    InputWarning,
    TooManyResultsError,
    explain_bundle,
    find_bundles,
    find_companions,
    prepare,
    read_results,
    write_results,
)
from tests.analysis.test_bundles import TAXONOMY, itemsets, random_shop, twin_of
from tests.cases import GROCERY, edge_frame, records, sales_frame, sample
from tests.naive_bundles import tail

KEYWORDS = [
    {},
    {"keep": "maximal", "min_baskets": 25},
    {"distinct_at_level": 1, "min_level": 2, "min_interest": None},
    {"same_level": True, "minutil": "1%", "keep": "closed"},
    {"max_level": 2, "min_adjusted_lift": 1.2},
    {"must_contain": "the department of a bundle's member"},
]


def failed(steps):
    return [row["step"] for row in records(steps) if not row["passed"]]


@pytest.mark.filterwarnings("ignore:There is no bundle", "ignore:.* of the rows. If it is no")
@pytest.mark.parametrize("seed", range(12))
def test_every_step_passes_exactly_for_the_bundles(seed):
    sales, keywords = random_shop(seed)[0], KEYWORDS[seed % 6]
    data = prepare(sales, TAXONOMY, customer=["who", None][seed // 6])
    if "must_contain" in keywords:
        keywords = {"must_contain": data.find_bundles()["itemset"][0][0][0]}
    bundles = set(itemsets(data.find_bundles(None, **keywords)))
    # The pairs that come nearest to passing, and some of any kind.
    near = data.mine("0.03%", min_len=2, max_len=2, min_baskets=20, min_adjusted_lift=1.7)
    rng, nodes = random.Random(seed), data.nodes()["node"]
    others = rng.sample(itemsets(near), 25) + rng.sample(list(combinations(nodes, 2)), 5)
    assert bundles
    for pair in [*bundles, *others]:
        steps = data.explain_bundle(rng.sample(pair, 2), **keywords)
        assert (not failed(steps)) == (pair in bundles), steps.rows()
        for row in records(steps.drop_nulls()):
            assert (row["figure"] >= row["needed"]) == row["passed"], row


def test_the_figures_are_those_of_the_twin():
    sales, _ = random_shop(2)
    twin, data = twin_of(sales, True), prepare(sales, TAXONOMY, customer="who")
    bundles = itemsets(data.find_bundles(None))
    pair, tested = bundles[1], data.mine("0.03%", min_len=2, max_len=2, min_baskets=10).height
    steps = {row["step"]: row for row in records(data.explain_bundle(pair))}
    for name in ("utility", "adjusted_lift", "trip_lift"):
        assert steps[name]["figure"] == pytest.approx(float(getattr(twin, name)(pair)))
    needed, expected = steps["chance"]["needed"], twin.expected(*pair)
    assert tail(needed, expected) <= 0.05 / tested < tail(needed - 1, expected)
    contexts = ["week", "weekday and hour", "store", "who", "which of those a basket lacks"]
    factors = ", ".join(map("{} {:.3f}".format, contexts, twin.factors(*pair)))
    assert factors in steps["trip_lift"]["reason"]
    assert f"bundle 2 of {len(bundles)}" in steps["idea"]["reason"]


@pytest.mark.parametrize(
    ("pair", "keywords", "step", "words"),
    [
        (
            ["Brie", "Wine"],
            {},
            "idea",
            r"Cheese \+ Wine stands for the same idea. It is bundle 1 of",
        ),
        (["Brie", "Wine"], {}, "interest", "1.0. times as often as their categories"),
        (["Milk", "Fruit"], {}, "chance", "it takes .* to rule out luck, and they have"),
        (["Dairy", "Brie"], {}, "filters", "One is a category above the other"),
        (["Cheese", "Wine"], {"minutil": 5000}, "utility", "earn 4,053.64 .* comes to 5,000.00"),
        (["Cheese", "Wine"], {"min_baskets": 200}, "baskets", "in 191 baskets, .* asks for 200"),
        (["Pasta", "Sauces"], {"distinct_at_level": 1}, "filters", "out by distinct_at_level"),
        (
            ["Pasta", "Sauces"],
            {"must_contain": "Wine", "min_level": 3},
            "filters",
            "level and must",
        ),
    ],
)
def test_a_failed_step_says_why(pair, keywords, step, words):
    (row,) = records(explain_bundle(pair, *sample(), **keywords).filter(step=step))
    assert not row["passed"]
    assert re.search(words, row["reason"])


def test_a_pair_that_never_meets_ends_at_that_step():
    steps = explain_bundle(["a", "c"], [["a", "b"], ["b", "c"]])
    assert steps[["step", "passed"]].values.tolist() == [["filters", True], ["baskets", False]]


def test_length_and_top_k_change_nothing():
    data = prepare(*sample())
    plain = data.explain_bundle(["Pasta", "Sauces"])
    assert_frame_equal(data.explain_bundle(["Pasta", "Sauces"], top_k=1, max_len=1), plain)


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        ("Wine", "two products or categories"),
        (["Wine", "Brie", "Cola"], "two products or categories"),
        (["Wine", "Wine"], "one node twice"),
        (["Wine", "Chese"], "nearest names are 'Cheese'"),
    ],
)
def test_what_is_no_pair_is_refused(pair, message):
    with pytest.raises(InputError, match=message):
        explain_bundle(pair, *sample())


def test_a_graph_is_refused():
    graph = edge_frame(("a", "X"), ("a", "Y"), ("b", "Y"))
    with pytest.raises(InputError, match="explain_bundle needs a tree"):
        explain_bundle(["a", "b"], [["a", "b"]], graph, allow_multiple_parents=True)


def test_each_group_is_explained_as_it_would_be_alone():
    (sales, taxonomy), pair = sample(), ["Beef", "Burger buns"]
    closed = sales.head(2).with_columns(tid=0, store=pl.lit("Closed"), qty=-1)
    found = explain_bundle(
        pair, pl.concat([sales, closed], how="vertical_relaxed"), taxonomy, by="store"
    )
    assert found.filter(store="Closed")["step", "passed"].rows() == [("utility", False)]
    for (store,), part in sales.group_by("store"):
        alone = explain_bundle(pair, part, taxonomy)
        assert_frame_equal(found.filter(store=store).drop("store"), alone)


@pytest.mark.repeat
def test_dask_explains_the_same():
    sales, taxonomy = (frame.to_pandas() for frame in sample())
    with dask.config.set({"clhui-frames.partition-lines": 5000}):
        spread = explain_bundle(["Brie", "Wine"], dd.from_pandas(sales, 3), taxonomy)
    pd.testing.assert_frame_equal(spread, explain_bundle(["Brie", "Wine"], sales, taxonomy))


@pytest.mark.parametrize("extension", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("pair", ["Brie,Wine", "Brie,Cheese"])
def test_the_command_writes_what_the_function_gives(clhui, extension, pair):
    files, path = (GROCERY / "sales.csv", "--taxonomy", GROCERY / "taxonomy.csv"), f"a.{extension}"
    steps = explain_bundle(pair.split(","), *sample(), by="month")
    clhui("explain", *files, "--of", pair, "--by", "month", "-o", path)
    assert_frame_equal(read_results(path), steps)
    write_results(steps.to_pandas(), path)
    assert_frame_equal(read_results(path), steps)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--of", "Wine"], "--of takes two names"),
        ([], "required: --of"),
        (["--of", "Wine,Brie", "--explode"], "explain lists none"),
        (["--of", "Wine,Brie", "-o", "a.txt"], "not .txt"),
    ],
)
def test_the_command_refuses_what_it_cannot_do(clhui, flags, message):
    assert message in clhui("explain", GROCERY / "sales.csv", *flags, status=2).err


def test_a_column_of_the_users_may_have_the_name_of_a_step(tmp_path):
    rows = find_bundles(*sample()).with_columns(figure=pl.lit("see page 3"), step=1)
    write_results(rows, tmp_path / "rows.csv")
    assert read_results(tmp_path / "rows.csv")["figure", "step"].row(0) == ("see page 3", 1)


def two_stores():
    north = [["tea", "jam"], ["milk", "eggs"], ["milk", "rice"], ["eggs", "rice"]] * 50
    baskets = [*north, *[["tea", "milk"], ["tea", "rice"], ["milk", "rice"]] * 30, ["tea", "fig"]]
    sales = sales_frame(*((tid, item, 1) for tid, items in enumerate(baskets) for item in items))
    stores = pl.Series(["North"] * 200 + ["South"] * 90 + ["Kiosk"])
    return sales.with_columns(store=stores[sales["tid"]])


def test_a_group_with_no_bundle_gives_its_reason():
    with pytest.warns(InputWarning) as warned:
        assert find_bundles(two_stores(), by="store")["store"].to_list() == ["North"]
    assert [str(warning.message) for warning in warned] == [
        "There is no bundle in 'South': the 3 pairs in enough baskets could be chance. "
        "There is no bundle in 'Kiosk': no pair reaches minutil in min_baskets baskets, under the "
        "other filters."
    ]


@pytest.mark.parametrize(
    ("nodes", "keywords", "message"),
    [
        ("fig", {}, "^There is no companion of 'fig': no pair reaches min_baskets"),
        (["jam", "fig"], {}, "^There is no companion of 'fig': [^:]*$"),
        ("jam", {"min_adjusted_lift": 9}, "of 'jam': of the 1 candidate beyond chance, none reach"),
        ("tea", {"by": "store"}, "of 'tea' in 'South': the 2 .* of 'tea' in 'Kiosk': no pair"),
        ("jam", {"by": "store"}, "'jam' in 'Kiosk' or of 'jam' in 'South': .* is in no basket"),
        (None, {"min_baskets": 1000}, "^There is no companion: no pair reaches min_baskets"),
        (None, {"by": "store"}, "^There is no companion in 'South': .* companion in 'Kiosk': "),
    ],
)
def test_a_node_with_no_companion_gives_its_reason(nodes, keywords, message):
    with pytest.warns(InputWarning, match=message):
        find_companions(nodes, two_stores(), **keywords)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"must_contain": ["tea", "jam", "milk"]}, "max_len leaves none"),
        ({"min_len": 1, "max_len": 1}, "max_len leaves none"),
        ({"must_contain": "jam", "by": "store"}, "in 'South': what was asked for is in no basket"),
    ],
)
def test_a_question_that_no_pair_could_meet_says_so(keywords, message):
    with pytest.warns(InputWarning, match=message):
        find_bundles(two_stores(), **keywords)


def test_a_page_and_a_terminal_have_every_step(clhui, tmp_path, monkeypatch):
    flags = GROCERY / "sales.csv", "--of", "Brie,Merlot", "--by", "store"
    clhui("explain", *flags, "-o", "a.html")
    assert "What it takes to pass." in (tmp_path / "a.html").read_text("utf-8")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert clhui("explain", *flags).out.count("No filter") == 3


def test_many_empty_groups_make_one_short_warning():
    with pytest.warns(InputWarning, match="in 0 or in 1 .* in 4, or in 286 more cases: no pair"):
        assert find_bundles(two_stores(), by="tid").is_empty()


def test_max_results_limits_the_pairs_that_are_held():
    with pytest.raises(TooManyResultsError, match="More than 2 pairs may be bundles"):
        find_bundles(*sample(), max_results=2)
