from datetime import datetime

import matplotlib.pyplot as plt
import polars as pl
import pytest
from matplotlib.colors import to_hex

from clhui_frames import mine_clhui, plot_itemsets, plot_taxonomy, plot_thresholds, prepare
from clhui_frames.export import plots
from tests.cases import sample

PAPER = sample("feacp")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_bars_are_split_by_member(kind):
    result = mine_clhui(kind(PAPER[0]), PAPER[1], 75, metrics=True)
    ax = plot_itemsets(result)
    assert [(bar.get_x(), bar.get_width()) for bar in ax.patches] == [(0, 58), (58, 36), (0, 75)]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["X + Z", "X"]


def test_a_member_keeps_its_colour_and_bars_are_in_the_order_of_their_lengths():
    shop = prepare(*sample())
    rows = shop.mine(top_k=12, metrics=True)
    colours = [to_hex(bar.get_facecolor()) for bar in plot_itemsets(rows.reverse()).patches]
    coloured = set(zip(rows["itemset"].explode(), colours, strict=True))
    assert len(coloured) == len(set(colours)) == rows["itemset"].explode().n_unique()

    bundles = shop.find_bundles().with_columns(attach_value=pl.Series([1.0, 3.0, 2.0]))
    ax = plot_itemsets(bundles, figure="attach_value")
    assert [bar.get_width() for bar in ax.patches] == [3, 2, 1]
    assert ax.get_yticklabels()[0].get_text() == "Pasta + Sauces"


def test_nodes_are_as_tall_as_their_utility_and_members_are_marked():
    ax = plot_taxonomy(*PAPER, mine_clhui(*PAPER, 75), depth=1)
    boxes = [(bar.get_y(), bar.get_height(), to_hex(bar.get_facecolor())) for bar in ax.patches]
    assert boxes == [(0, 75, plots.MARKED), (75, 54, plots.MARKED)]
    colours = [
        to_hex(bar.get_facecolor()) for bar in plot_taxonomy(*PAPER, mine_clhui(*PAPER, 75)).patches
    ]
    assert colours.count(plots.PLAIN) == 7


def test_nodes_with_no_room_for_a_label_share_one_box():
    sales = pl.DataFrame({"tid": 1, "item": [f"item {n}" for n in range(202)], "aisle": "Food"})
    shop = prepare(sales.with_columns(utility=pl.Series([501, 299, *[1] * 200])), levels="aisle")
    ax = plot_taxonomy(shop, result=shop.measure_itemsets([["item 1", "item 7"]]))
    assert [text.get_text() for text in ax.texts[:5]] == [
        "Food  100%",
        "item 0  50%",
        "item 1  30%",
        "200 smaller, 1 in the result  20%",
        "   item 10  0.1%",
    ]
    assert [bar.get_height() for bar in ax.patches] == [1000, 501, 299, 200]


def test_the_curve_counts_the_rows_at_each_threshold(kind):
    sales = kind(PAPER[0])
    for ax in (
        plot_thresholds(mine_clhui(sales, PAPER[1], 65)),
        plot_thresholds(sales, PAPER[1], 65),
    ):
        assert ax.lines[0].get_xydata().tolist() == [[67, 5], [70, 4], [75, 2], [94, 1]]


def test_each_draws_an_empty_result_on_the_axes_given():
    empty = mine_clhui(*PAPER, 1000)
    figure, (first, second, third) = plt.subplots(3)
    assert plot_itemsets(empty, ax=first) is first
    assert plot_thresholds(empty, ax=second) is second
    assert plot_taxonomy(*PAPER, empty, ax=third) is third
    figure.canvas.draw()


def test_a_product_that_has_only_a_code_is_shown_with_its_category():
    items = ["1106523", "85123A", "Oat milk", "77", "78"]
    sales = pl.DataFrame({"tid": 1, "item": items, "qty": [5, 4, 3, 2, 1]}).with_columns(
        dept=pl.Series(["Dairy"] * 4 + [None]),
        aisle=pl.Series(["Milk"] * 4 + [None]),
        label=pl.Series([None, None, None, "B12", None]),
    )
    data = prepare(sales, levels=["dept", "aisle"])
    shown = ["1106523 (Milk)", "85123A (Milk)", "Oat milk", "B12", "78"]
    ax = plot_itemsets(data.measure_itemsets([[item] for item in items]))
    assert [label.get_text() for label in ax.get_yticklabels()] == shown
    assert data.measure_itemsets([[name] for name in shown])["utility"].to_list() == [5, 4, 3, 2, 1]


def test_groups_are_named_as_people_write_them():
    days = [datetime(2026, 2, 1), None]
    sales = pl.DataFrame({"day": days * 2, "tid": 1, "item": ["tea"] * 2 + ["jam"] * 2, "qty": 1})
    ax = plot_itemsets(mine_clhui(sales, top_k=1, by="day"))
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert names == ["2026-02-01: jam + tea", "(blank): jam + tea"]
