import polars as pl
import pytest

from clhui_frames import InputError, measure_itemsets, mine_clhui, prepare, taxonomy_from_columns
from tests.cases import GROCERY, edge_frame, records, rows_of, sales_frame, sample, worths

SALES = sales_frame((1, "a", 5), (1, "b", 2), (2, "a", 1))


def products(*rows, levels=("dept", "aisle")):
    return pl.DataFrame(rows, ["item", *levels], orient="row")


def parents(table, levels=("dept", "aisle"), **keywords):
    return {
        r["child"]: r["parent"] for r in records(taxonomy_from_columns(table, levels, **keywords))
    }


def test_repeated_rows_unsold_items_and_roots_with_an_empty_parent():
    messy = edge_frame(
        ("X", ""), ("b", "X"), (None, None), ("a", "X "), ("b", "X"), ("u", "Y"), ("X", None)
    )
    clean = edge_frame(("a", "X"), ("b", "X"))
    assert rows_of(mine_clhui(SALES, messy, 1)) == rows_of(mine_clhui(SALES, clean, 1))


def test_items_outside_it_stay_at_level_1_with_one_warning():
    with pytest.warns(
        UserWarning, match="lacks 1 sold item, with 25.00% of the utility: 'b'"
    ) as caught:
        result = mine_clhui(SALES, edge_frame(("a", "X")), 7)
    assert len(caught) == 1
    assert rows_of(result) == [(("X", "b"), 7, (1, 1)), (("b", "a"), 7, (1, 2))]


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([("0a", "X")], "No sold item is in taxonomy_df.*leading zeros"),
        ([("a", "X"), ("X", "X")], "cycle from child to parent: 'X' -> 'X'"),
        (
            [("a", "X"), ("X", "Y"), ("Y", "Z"), ("Z", "X")],
            "'X' -> 'Y' -> 'Z'|'Z' -> 'X' -> 'Y'|'Y' -> 'Z' -> 'X'",
        ),
        ([("a", "X"), ("a", "Y")], "'a' is under 'X', 'Y'.*levels=.*allow_multiple_parents"),
        ([("a", "b")], "1 item with children.*'b'.*levels=.*allow_category_sales"),
        ([("a", "X"), (None, "X")], "column 'child' is empty in 1 row"),
        ([("a", "0"), *((str(n), str(n + 1)) for n in range(99))], "more than 100 levels"),
        ([("a", "0"), *((str(n), str(n + 1)) for n in range(50_000))], "more than 100 levels"),
    ],
)
def test_bad_taxonomies_are_refused(edges, message):
    with pytest.raises(InputError, match=message):
        prepare(SALES, edge_frame(*edges))


def test_100_levels_are_mined():
    chain = edge_frame(("a", "0"), ("b", "0"), *((str(n), str(n + 1)) for n in range(98)))
    result = mine_clhui(SALES, chain, 7)
    assert len(result) == 100
    assert rows_of(result)[-1] == (("a", "b"), 7, (100, 100))


def test_category_sales_count_for_the_category_and_above():
    result = mine_clhui(SALES, edge_frame(("a", "b"), ("b", "X")), 1, allow_category_sales=True)
    assert worths(result) == {("X",): 8, ("b",): 8, ("a",): 6}


def test_categories_are_named_by_their_paths(kind):
    table = products(
        ("a", "FOOD", "OTHER"), ("b", "HOME", "OTHER"), ("c", "HOME", None), ("d", None, " ")
    )
    assert {
        child: parent if parent == parent else None
        for child, parent in parents(kind(table)).items()
    } == {
        "a": "FOOD > OTHER",
        "b": "HOME > OTHER",
        "c": "HOME",
        "d": None,
        "FOOD > OTHER": "FOOD",
        "HOME > OTHER": "HOME",
    }


@pytest.mark.parametrize("dtype", [pl.Int64, pl.Float64, pl.String])
def test_numeric_codes_carry_their_column(dtype):
    table = products((1, 1, 1), (2, 1, 2)).cast(dtype)
    assert parents(table)["2"] == "dept=1 > aisle=2"
    result = mine_clhui(
        sales_frame((1, 1, 3), (1, 2, 4)), table, 7, levels=["dept", "aisle"], max_len=1
    )
    assert worths(result) == {("dept=1",): 7}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([("Tea", "Tea", "Green")], {"Tea": "dept=Tea > Green"}),
        ([("a", "X", None), ("b", None, "X")], {"a": "dept=X", "b": "aisle=X"}),
        ([("a", "X", "Y"), ("b", "X > Y", None)], {"a": "X > aisle=Y", "b": "dept=X > Y"}),
    ],
)
def test_names_that_would_clash_carry_their_column(rows, expected):
    assert expected.items() <= parents(products(*rows)).items()


def test_a_product_under_two_categories_is_named():
    table = products(("a", "X", "P"), ("b", "X", "P"), ("b", "X", "P"), ("a", "X", "Q"))
    with pytest.raises(InputError, match="1 product under different categories: 'a'"):
        prepare(SALES, table, levels=["dept", "aisle"])
    with pytest.raises(InputError, match="'a' is under 'X > P', 'X > Q'"):
        parents(table)


def test_levels_in_a_product_table_in_the_sales_or_as_edges_are_the_same(kind):
    sales, table = sample()[0], pl.read_csv(GROCERY / "products.csv")
    levels = ["department", "category"]
    wide = kind(sales.join(table, on="item"))
    expected = rows_of(mine_clhui(sales, taxonomy_from_columns(table, levels), "5%"))
    assert len(expected) > 100
    assert rows_of(mine_clhui(sales, kind(table), "5%", levels=levels)) == expected
    assert (
        rows_of(mine_clhui(sales, table.rename({"item": "sku"}), "5%", levels=levels, child="sku"))
        == expected
    )
    assert rows_of(mine_clhui(wide, minutil="5%", levels=levels)) == expected
    assert rows_of(mine_clhui(wide, minutil="5%", levels=[*levels, "item"], item=None)) == expected


def test_a_last_level_that_repeats_a_name_is_kept_apart():
    sales = pl.DataFrame(
        {"tid": 1, "dept": ["A", "B", "B"], "aisle": ["OTHER", "OTHER", "TEA"], "qty": 1}
    )
    result = mine_clhui(sales, minutil=3, levels=["dept", "aisle"], item=None, min_level=2)
    assert list(worths(result)) == [("A > OTHER", "B > OTHER", "TEA")]


def test_the_most_frequent_label_wins():
    sales = sales_frame(*[(1, "a", 1)] * 4, (1, "b", 1))
    sales = sales.with_columns(name=pl.Series(["Damaged", "Tea", "Tea", None, None]))
    taxonomy = edge_frame(("a", "X"), ("b", "Y"), ("Y", None)).with_columns(
        name=pl.Series([None, None, "Jams"])
    )
    result = measure_itemsets([["a", "b"], ["X", "Y"]], sales, taxonomy, label="name")
    assert result["labels"].to_list() == [["Tea", "b"], ["X", "Jams"]]


def test_nodes_are_found_by_id_label_or_last_part():
    table = products(("a", "FOOD", "TEA"), ("b", "FOOD", "OTHER"), ("c", "HOME", "OTHER"))
    dataset = prepare(
        SALES,
        table.with_columns(label=pl.Series(["Sencha", "Jam", "Mop"])),
        levels=["dept", "aisle"],
    )
    assert dataset.mine(1, must_contain="TEA").equals(dataset.mine(1, must_contain="FOOD > TEA"))
    assert dataset.mine(1, must_contain="Sencha").equals(dataset.mine(1, must_contain="a"))
    assert dataset.mine(1, must_contain="Mop").is_empty()
    with pytest.raises(InputError, match="'OTHER', which could be 'FOOD > OTHER', 'HOME > OTHER'"):
        dataset.mine(1, must_contain="OTHER")
    with pytest.raises(
        InputError, match=r"'sensha', which is no node. The nearest names are 'a' \(Sencha\)"
    ):
        dataset.mine(1, must_contain="sensha")


def test_a_key_that_is_named_wins_over_the_item_column():
    table = products(("b", "X", None), ("a", "Y", None)).with_columns(sku=pl.Series(["a", "b"]))
    result = mine_clhui(SALES, table, 6, levels="dept", child="sku", max_level=1, max_len=1)
    assert worths(result) == {("X",): 6}


def test_a_few_slight_items_outside_it_are_only_in_the_summary():
    def summary(*others):
        lines = [(1, "tea", 5000), (1, "jam", 4000), *((2, n, u) for n, u in enumerate(others))]
        sales = sales_frame(*((tid, str(item), utility) for tid, item, utility in lines))
        return prepare(sales, edge_frame(("tea", "Food"), ("jam", "Food"))).summary()

    assert summary(4, 5).items_outside_taxonomy == 2
    for others in [(5, 5), (500, -500)]:
        with pytest.warns(UserWarning, match="lacks 2 sold items"):
            summary(*others)
