import csv
import datetime
import random
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from clhui_frames import (
    InputError,
    association_rules,
    explode_members,
    mine_clhui,
    prepare,
    read_results,
    read_table,
    write_results,
)
from tests.cases import GROCERY, records, sample

FORMATS = ["csv", "parquet", "xlsx"]
PIECES = [
    *["=1+1", "+", "-", "@", "'", '"', "|", " | ", "\\", "\\|", ",", ";", "\n", "\r\n", "\t", " "],
    *["Crème", "<b>", "<r>", "</r>", "&amp;", "$x^$", "007", "7", "1.50", "NA", "true", "_x0041_"],
]


def awkward_shop(seed):
    rng = random.Random(seed)

    def text():
        return "".join(rng.choices(PIECES, k=rng.randint(1, 3))).strip() or "x"

    ids = rng.choice([[text() for _ in range(4)], ["7", "8", "-9"], [-5, 3, 10**17 + 1]])
    groups = rng.choice(
        [
            [text(), text()],
            [1, None],
            [datetime.date(2026, 1, 31)],
            ["2026-01-31"],
            [True],
            [2.5, 10.0],
            ["1.5"],
        ]
    )
    lines = [
        (rng.choice(groups), tid, item, text(), rng.randint(-2, 900) / rng.choice([1, 100]))
        for tid in range(6)
        for item in rng.sample(ids, 3)
    ]
    return pl.DataFrame(lines, ["=group", "tid", "item", "label", "utility"], orient="row")


@pytest.mark.filterwarnings("ignore:No basket has two")
@pytest.mark.parametrize(
    ("extension", "decimal_comma"), [*((f, False) for f in FORMATS), ("csv", True)]
)
def test_awkward_results_come_back_unchanged_and_hold_no_formula(
    tmp_path, extension, decimal_comma, seeds
):
    path, apart = tmp_path / f"result.{extension}", {"within": "=group"}
    for seed in seeds(40):
        sales = awkward_shop(seed)
        result = mine_clhui(sales, minutil=0.01, by="=group", metrics=True, **apart)
        for frame in (result, explode_members(result), association_rules(result, sales, **apart)):
            if frame.is_empty():
                continue
            write_results(frame, path, decimal_comma=decimal_comma)
            assert_frame_equal(read_results(path), frame, check_exact=True)
            if extension == "xlsx":
                sheets = openpyxl.load_workbook(path)
                assert all(c.data_type != "f" for sheet in sheets for row in sheet for c in row)
            if extension == "csv":
                with path.open(encoding="utf-8-sig", newline="") as file:
                    rows = csv.reader(file, delimiter=";" if decimal_comma else ",")
                    for cell in (cell for row in rows for cell in row):
                        if cell.lstrip().startswith(("=", "+", "-", "@")):
                            assert float(cell.replace(",", ".")) <= 0, seed


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize("minutil", ["15%", 10**9])
def test_any_kind_of_result_and_an_empty_one(tmp_path, kind, extension, minutil):
    sales, taxonomy = sample()
    write_results(
        mine_clhui(kind(sales), taxonomy, minutil, metrics=True), tmp_path / f"r.{extension}"
    )
    expected = mine_clhui(sales, taxonomy, minutil, metrics=True)
    assert_frame_equal(read_results(tmp_path / f"r.{extension}"), expected, check_exact=True)


RESULT = pl.DataFrame(
    {"itemset": [["=1+1", "a | b"], ["Crème"]], "utility": [84.5, 7.0], "levels": [[1, 2], [3]]}
)


def test_the_csv_format(tmp_path):
    write_results(RESULT, tmp_path / "r.csv")
    assert (tmp_path / "r.csv").read_text("utf-8") == (
        "\ufeffitemset,utility,levels\n'=1+1 | a \\| b,84.5,1 | 2\nCrème,7.0,3\n"
    )
    write_results(RESULT, tmp_path / "r.csv", decimal_comma=True)
    assert (tmp_path / "r.csv").read_text("utf-8").splitlines()[1] == "'=1+1 | a \\| b;84,5;1 | 2"


@pytest.mark.parametrize("extension", FORMATS)
def test_files_of_the_first_format_still_open(extension):
    assert_frame_equal(read_results(Path(__file__).parent / "stored" / f"v1.{extension}"), RESULT)


def test_a_workbook_has_numbers_a_frozen_header_and_fitted_columns(tmp_path):
    write_results(RESULT, tmp_path / "r.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "r.xlsx").active
    assert (sheet["B2"].value, sheet.freeze_panes) == (84.5, "A2")
    assert sheet.column_dimensions["A"].width >= len(sheet["A2"].value)


def test_a_workbook_says_what_was_read_and_asked(clhui, tmp_path):
    def about():
        sheet = openpyxl.load_workbook(tmp_path / "r.xlsx")["about"]
        assert all(cell.data_type != "f" for row in sheet for cell in row)
        return {name: value for name, value, *_ in sheet.values}

    files = [GROCERY / "sales.csv", "--taxonomy", GROCERY / "taxonomy.csv"]
    clhui("bundles", *files, "--exclude", "Wine", "--max-level", 2, "-o", "r.xlsx")
    facts = {"file": "sales.csv", "max level": "2", "min baskets": "10"}
    assert about()["excluded"] == "1 of the products and categories"
    assert facts.items() <= about().items()
    assert about()["threshold"].endswith("(0.03% of the total)")
    assert "chance" in about()["adjusted_lift"]

    shop = prepare(*sample())
    write_results(shop.mine(top_k=2), tmp_path / "r.xlsx", dataset=shop, settings={"=1": "=2"})
    assert {"baskets": "4,000", "=1": "=2", "rows": "2"}.items() <= about().items()
    assert "file" not in about()
    table = read_table(tmp_path / "r.xlsx", ids=["itemset"], amounts=["utility"])
    assert table["utility"].to_list() == [13096.07, 12069.78]


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (pl.DataFrame({"utility": range(1_048_576)}), "A sheet holds"),
        (pl.DataFrame({"itemset": [["x" * 40_000]]}), "A cell holds"),
    ],
)
def test_what_a_workbook_cannot_hold_is_refused(tmp_path, result, message):
    with pytest.raises(InputError, match=message):
        write_results(result, tmp_path / "r.xlsx")


@pytest.mark.parametrize("failure", [OSError("No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_earlier_file(tmp_path, monkeypatch, failure):
    def fail(*_, **__):
        raise failure

    path = tmp_path / "r.csv"
    path.write_text("last night's")
    monkeypatch.setattr(pl.DataFrame, "write_csv", fail)
    with pytest.raises(type(failure)):
        write_results(RESULT, path)
    assert path.read_text() == "last night's"
    assert list(tmp_path.iterdir()) == [path]


def test_a_link_and_a_files_permissions_are_kept(tmp_path):
    target, link = tmp_path / "private.csv", tmp_path / "latest.csv"
    target.touch(0o600)
    link.symlink_to(target)
    write_results(RESULT, link)
    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o600
    assert records(read_results(target)) == records(RESULT)


@pytest.mark.parametrize("group", ["member", "length"])
def test_a_group_may_be_named_like_one_of_our_columns(tmp_path, group):
    result = RESULT.select(pl.lit("long").alias(group), pl.all())
    write_results(result, tmp_path / "r.csv")
    assert_frame_equal(read_results(tmp_path / "r.csv"), result)


def test_a_result_that_was_saved_again_is_read_right_or_refused(tmp_path):
    path = tmp_path / "r.csv"
    path.write_text('"itemset","utility","levels"\r\n"a | b","84.5","1 | 2"\r\n\r\n')
    assert read_results(path).rows() == [(["a", "b"], 84.5, [1, 2])]
    for text in [
        'itemset,utility\na,"1,234.5"\n',
        "itemset\tutility\na\t1\n",
        "itemset,utility\ra,1\r",
    ]:
        path.write_bytes(text.encode())
        with pytest.raises(InputError, match="r.csv"):
            read_results(path)


def test_other_readers_see_text_that_looks_like_an_escape_as_it_is(tmp_path):
    names = ["bolt_x1000", "a_x0041_x0042_b", "_x000D_ & <r>"]
    rows = pl.DataFrame({"shop": names, "itemset": [["a"]] * 3, "utility": 1})
    write_results(rows, tmp_path / "r.xlsx")
    assert pd.read_excel(tmp_path / "r.xlsx")["shop"].tolist() == names
    assert read_results(tmp_path / "r.xlsx").equals(rows)


def test_a_workbook_keeps_narrow_floats_and_the_first_day_of_1900(tmp_path):
    day, size = datetime.datetime(1900, 1, 1), pl.Series([2.39], dtype=pl.Float32)
    rows = pl.DataFrame({"since": day, "size": size, "itemset": [["a"]], "utility": 1})
    write_results(rows, tmp_path / "r.xlsx")
    assert read_results(tmp_path / "r.xlsx").rows() == [(day, 2.39, ["a"], 1)]
