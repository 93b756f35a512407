import datetime as dt
import inspect
import uuid
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

import clhui_frames
from clhui_frames import InputError, mine_clhui, prepare
from clhui_frames.frames.ids import factorize
from tests.cases import edge_frame, records, rows_of, sales_frame, sample, worths

SALES = sales_frame((1, 7, 5), (1, 8, 2), (2, 7, 1))
EXPECTED = {(7, 8): 7, (7,): 6, (8,): 2}


def test_the_result_is_of_the_sales_kind_and_goes_to_parquet(tmp_path):
    schema = {"itemset": pl.List(pl.Int64), "utility": pl.Int64, "levels": pl.List(pl.Int64)}
    assert mine_clhui(SALES.lazy(), minutil=1).schema == schema
    assert isinstance(mine_clhui(SALES.to_arrow(), minutil=1), pa.Table)
    result = mine_clhui(SALES.to_pandas(), minutil=1)
    assert result["itemset"][0] == (7, 8)
    result.to_parquet(tmp_path / "result.parquet")
    assert pl.read_parquet(tmp_path / "result.parquet").schema == schema


def test_anything_with_the_arrow_stream_interface():
    relation = duckdb.from_arrow(SALES.to_arrow())
    assert worths(mine_clhui(relation, minutil=1)) == EXPECTED
    assert worths(mine_clhui(SALES.to_arrow().to_reader(), minutil=1)) == EXPECTED


def test_a_lazy_frame_computes_only_the_columns_in_use():
    failing = pl.col("item").map_batches(lambda _: 1 / 0, return_dtype=pl.String)
    assert worths(mine_clhui(SALES.lazy().with_columns(note=failing), minutil=1)) == EXPECTED


def test_the_order_of_the_rows_does_not_matter():
    sales, taxonomy = sample()
    mixed = (frame.sample(fraction=1, shuffle=True, seed=1) for frame in (sales, taxonomy))
    assert_frame_equal(
        mine_clhui(*mixed, "2%", metrics=True, n_jobs=3),
        mine_clhui(sales, taxonomy, "2%", metrics=True, n_jobs=1),
        check_exact=True,
    )


def test_the_callers_frames_are_not_changed():
    frames = [
        sales_frame((2, " a", 1), (1, "b", 2), (1, "b", 3), (1, "a", 1)),
        edge_frame(("a", "X"), ("b", "X")),
    ]
    frames += [frame.to_pandas() for frame in frames]
    copies = [records(frame) for frame in frames]
    mine_clhui(*frames[:2], 1, metrics=True)
    mine_clhui(*frames[2:], 1, metrics=True)
    assert [records(frame) for frame in frames] == copies


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        (pd.Series([7, 8, 7], dtype="int8"), (7, 8)),
        (pd.Series([7, 8, 7], dtype="Int64"), (7, 8)),
        (pd.Series([7.0, 8.0, 7.0]), (7, 8)),
        (pd.Series([7, 8, 7], dtype="category"), (7, 8)),
        (pd.Series([7, 8, 7], dtype=object), (7, 8)),
        (pd.Series([Decimal(7), Decimal(8), Decimal(7)]), (7, 8)),
        (pd.Series([" 7", "8", "7 "], dtype="category"), ("7", "8")),
        (pd.Series([7, "8", 7.0], dtype=object), ("7", "8")),
        (pl.Series(["7", "8", "7"], dtype=pl.Categorical), ("7", "8")),
        (pl.Series(["7", "8", "7"], dtype=pl.Enum(["8", "7"])), ("7", "8")),
        (pl.Series([7, "8", 7.0], dtype=pl.Object), ("7", "8")),
    ],
)
def test_ids_match_across_tables_whatever_their_type(items, expected):
    is_polars = isinstance(items, pl.Series)
    sales = SALES.with_columns(item=items) if is_polars else SALES.to_pandas().assign(item=items)
    taxonomy = pd.DataFrame({"child": [7, 8, 1], "parent": [1, 1, None]})
    root = type(expected[0])(1)
    result = worths(mine_clhui(sales, taxonomy, 6))
    assert result == {(root,): 8, expected: 7, expected[:1]: 6}


@pytest.mark.parametrize(
    "ids",
    [["007", "7"], ["NA", "nan"], ["A", "a"], [-(2**63), 2**63 - 1], [2**64 - 2, 2**64 - 1]],
)
def test_different_ids_stay_apart(kind, ids):
    column = pl.Series(ids, dtype=pl.UInt64 if ids[0] == 2**64 - 2 else None)
    sales = pl.DataFrame({"tid": 1, "item": column, "qty": 1})
    assert list(worths(mine_clhui(kind(sales), minutil=2))) == [tuple(ids)]


def test_floats_that_have_lost_digits_are_no_ids():
    with pytest.raises(InputError, match="'tid' has a float too large"):
        prepare(SALES.with_columns(pl.col("tid") + 1e17))


def test_receipt_numbers_that_repeat_across_stores(kind):
    sales = SALES.with_columns(tid=1, store=pl.Series(["A", "A", "B"]))
    assert worths(mine_clhui(kind(sales), minutil=1, tid=["store", "tid"])) == EXPECTED


def test_column_names_in_another_case_and_tid_as_the_index():
    sales = SALES.to_pandas().set_axis(["TID", " Item ", "UTILITY"], axis=1).set_index("TID")
    assert worths(mine_clhui(sales, minutil=1)) == EXPECTED


def test_rows_that_are_empty_throughout_are_ignored(kind):
    sales = pl.concat([SALES.clear(2), SALES])
    assert worths(mine_clhui(kind(sales), minutil=1)) == EXPECTED


@pytest.mark.parametrize("column", ["tid", "item"])
@pytest.mark.parametrize("empty", [None, " "])
def test_an_empty_id_is_refused(kind, column, empty):
    sales = SALES.with_columns(pl.Series(column, ["1", empty, "2"]))
    with pytest.raises(
        InputError, match=f"df column '{column}' is empty .* in 1 row: .*'utility': 2"
    ):
        prepare(kind(sales))


@pytest.mark.parametrize("minutil", [1, "2%"])
@pytest.mark.filterwarnings("ignore:df has no lines")
def test_no_sales_give_an_empty_frame_of_the_usual_types(kind, minutil):
    sales, taxonomy = sample()
    usual = mine_clhui(sales, taxonomy, "20%", metrics=True).schema
    result = mine_clhui(kind(sales.clear()), taxonomy, minutil, metrics=True)
    assert records(result) == []
    if isinstance(result, pd.DataFrame):
        assert (list(result), result["utility"].dtype) == (usual.names(), np.float64)
    else:
        assert pl.DataFrame(result).schema == usual


def test_a_line_number_for_tid_gets_a_warning_at_the_callers_line():
    with pytest.warns(UserWarning, match="looks like a line number") as caught:
        prepare(SALES.with_columns(tid=pl.int_range(3)))
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ((500,), {}, "minutil=500"),
        (("2%",), {}, "minutil='2%'"),
        ((), {}, "Give a threshold"),
        ((None, 0), {}, "above zero"),
        ((None, "-1%"), {}, "above zero"),
        ((None, float("nan")), {}, "must be an amount"),
        ((None, "1,000"), {}, "must be an amount"),
        ((None, True), {}, "must be an amount"),
        (("tree.csv", 1), {}, "read_table"),
        ((None, 1), {"item": "sku"}, "no column 'sku'. Its columns are 'tid', 'item', 'utility'"),
        ((None, 1), {"item": None}, "needs levels="),
        ((None, 1), {"max_len": 0}, "max_len must be a whole number from 1, not 0"),
        ((None, 1), {"top_k": 2.5}, "top_k must be"),
        ((None, 1), {"n_jobs": 0}, "n_jobs must be"),
        ((None, 1), {"algorithm": "efim"}, "one of 'refine', 'feacp'"),
        ((None, 1), {"min_len": 3, "max_len": 2}, "no row could pass"),
        ((), {"top_k": 1, "keep": "closed"}, "needs minutil="),
    ],
)
def test_bad_arguments_are_refused(arguments, keywords, message):
    with pytest.raises(InputError, match=message):
        mine_clhui(SALES, *arguments, **keywords)


def test_a_share_of_a_total_that_is_not_positive_is_refused():
    with pytest.raises(InputError, match="which is -1 and not positive"):
        mine_clhui(sales_frame((1, "a", 1), (1, "b", -2)), minutil="1%")


def test_groups_that_a_share_cannot_apply_to_are_named():
    sales = sales_frame((1, "a", 1), (1, "b", 3), (2, "a", -2)).with_columns(
        store=pl.col("tid") * 10
    )
    with pytest.warns(UserWarning, match="Skipped 1 group .*: 20"):
        result = mine_clhui(sales, minutil="100%", by="store")
    assert result.rows() == [(10, ["a", "b"], 4, [1, 1])]


def test_an_empty_group_key_is_a_group_of_its_own():
    sales = SALES.with_columns(store=pl.Series([None, None, "A"]))
    assert mine_clhui(sales, top_k=1, by="store").rows() == [
        ("A", [7], 1, [1]),
        (None, [7, 8], 7, [1, 1]),
    ]


def test_a_misspelt_keyword_gets_the_nearest():
    with pytest.raises(TypeError, match="'maxlen'. Did you mean 'max_len'"):
        mine_clhui(SALES, minutil=1, maxlen=2)


def test_help_shows_every_keyword():
    assert inspect.signature(mine_clhui).parameters["max_results"].default == 10_000_000
    assert "allow_category_sales: " in mine_clhui.__doc__
    assert all(getattr(clhui_frames, name).__doc__ for name in clhui_frames.__all__)


def test_a_prepared_dataset_stands_in_for_the_frames():
    dataset = prepare(*sample())
    assert rows_of(mine_clhui(dataset, minutil="9%")) == rows_of(mine_clhui(*sample(), "9%"))
    with pytest.raises(InputError, match="prepared already, so 'exclude'"):
        mine_clhui(dataset, minutil=1, exclude="Dairy")


def test_sales_and_taxonomy_from_one_duckdb_connection():
    sales, taxonomy = sample("feacp")
    connection = duckdb.connect()
    relations = [connection.from_arrow(frame.to_arrow()) for frame in (sales, taxonomy)]
    assert mine_clhui(*relations, 65).equals(mine_clhui(sales, taxonomy, 65))


@pytest.mark.parametrize(
    "baskets",
    [
        [dt.time(1, 1, 1, 5000), dt.time(1, 1, 1, 9000)],
        [dt.timedelta(seconds=1), dt.timedelta(seconds=1.5)],
        [dt.date(2026, 1, 1), dt.datetime(2026, 1, 1, 12)],
        [dt.datetime(2026, 1, 1), 1001],
        [uuid.UUID(int=1), uuid.UUID(int=2)],
        [b"\xff", b"\xfe"],
        [2**70, 2**70 + 1],
        [[1], 1],
    ],
)
def test_basket_ids_of_any_sort_stay_apart(baskets):
    sales = SALES.to_pandas().assign(tid=pd.Series([baskets[0], *baskets], dtype=object))
    assert worths(mine_clhui(sales, minutil=1)) == EXPECTED


def test_an_id_that_excel_made_a_date_leaves_the_others_alone():
    sales = SALES.to_pandas().assign(item=[dt.datetime(2020, 3, 1), 1001, 1002])
    assert ("1001",) in worths(mine_clhui(sales, minutil=1))


def test_arrow_dictionaries_and_extension_types():
    table = pa.table(SALES.with_columns(pl.col("item").cast(pl.String).cast(pl.Categorical)))
    tids = pa.array([uuid.UUID(int=2**127 + tid).bytes for tid in (1, 1, 2)], pa.uuid())
    assert worths(mine_clhui(table.set_column(0, "tid", tids), minutil=7)) == {("7", "8"): 7}


def test_a_pandas_result_can_be_edited():
    result = mine_clhui(SALES.to_pandas(), minutil=1, metrics=True)
    result.loc[0, "utility"] = result.loc[0, "support"] = 0
    assert result["utility"][0] == 0


@pytest.mark.parametrize("keys", [pd.array([10**17 + 1, 10**17 + 2, None]), [2.5, 10.0, 11.0]])
def test_group_keys_come_back_as_they_were(keys):
    sales = pd.concat([SALES.to_pandas()] * 3)
    sales["store"] = pd.Series(keys).repeat(3).array
    assert mine_clhui(sales, top_k=1, by="store")["store"].equals(pd.Series(keys))


def test_options_as_numpy_numbers_whole_floats_and_iterators():
    numbers = {"top_k": np.uint32(2), "distinct_at_level": np.uint64(1), "max_results": 1e7}
    result = mine_clhui(SALES, tid=iter(["tid"]), must_contain=iter([8]), **numbers)
    assert worths(result) == {(7, 8): 7, (8,): 2}


@pytest.mark.slow
def test_a_large_result_is_in_order_and_the_same_in_pandas():
    sales = pl.DataFrame({"tid": 1, "item": range(18), "qty": [1] * 17 + [2**40]})
    rows = rows_of(mine_clhui(sales, minutil=1))
    assert len(set(rows)) == 2**18 - 1
    assert rows == sorted(rows, key=lambda row: (-row[1], len(row[0]), row[0]))
    assert rows_of(mine_clhui(sales.to_pandas(), minutil=1)) == rows


@pytest.mark.kernels
def test_many_integer_ids_are_numbered_in_order_of_appearance():
    ids = np.random.default_rng(0).integers(-4000, 4000, 25_000) << 40
    codes, distinct = factorize(pl.Series(ids))
    assert distinct.to_list() == list(dict.fromkeys(ids.tolist()))
    assert (distinct.to_numpy()[codes] == ids).all()
