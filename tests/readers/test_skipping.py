"""What `where` rules out is not read, and that changes no answer."""

import random
from datetime import date, datetime, timedelta

import polars as pl
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

from clhui_frames import InputWarning, prepare
from clhui_frames.api.opening import open_sales
from clhui_frames.readers.dialect import Dialect
from clhui_frames.readers.tables import open_table
from tests.cases import tolerates_odd_shops

pytestmark = [tolerates_odd_shops, pytest.mark.filterwarnings("ignore:where= keeps none")]

START = datetime(2025, 12, 20)
DAYS = ["'2025-12-24'", "'2025-12-31'", "'2026-01-01'", "'2026-01-09'"]
LITERALS = {
    "size": ["3", "7", "7.5", "12"],
    "share": ["0.5", "2", "3.25"],
    "code": ["9", "10", "'10'"],
    "kind": ["'ab'", "'abc'", "'b'", "'é'"],
    **dict.fromkeys(["shipped", "ship_time", "ship_zoned", "ship_text"], DAYS),
}


def shop(rng, rows=40):
    def rising(values, odd=None):
        return [rng.choice(odd) if odd and rng.random() < 0.05 else v for v in sorted(values)]

    times = sorted(START + timedelta(hours=rng.randrange(600)) for _ in range(rows))
    kinds = rng.choices(["ab", "abc", "b", "é"], k=rows)
    return pl.DataFrame(
        {
            "tid": range(rows),
            "item": range(rows),
            "utility": 1,
            "size": rising(rng.choices(range(15), k=rows), [None]),
            "share": rising([rng.randrange(16) / 4 for _ in range(rows)], [float("nan")]),
            "code": rising(rng.choices(["9", "10", "100"], k=rows)),
            "kind": rising(kinds, [" b", "ab\N{NO-BREAK SPACE}", "\N{NO-BREAK SPACE}ab", "", None]),
            "shipped": [time.date() for time in times],
            "ship_time": times,
            "ship_zoned": pl.Series(times).dt.replace_time_zone("Asia/Tokyo"),
            "ship_text": [f"{time:%F %T}" for time in times],
        }
    )


def condition(rng, depth=2):
    if depth and rng.random() < 0.5:
        first, second = condition(rng, depth - 1), condition(rng, depth - 1)
        return f"{rng.choice(['', '', 'NOT '])}({first} {rng.choice(['AND', 'OR'])} {second})"
    name = rng.choice(list(LITERALS))
    low, high = rng.choices(LITERALS[name][: 2 if name == "code" and depth != 2 else None], k=2)
    sign = rng.choice(["<", "<=", ">", ">=", "=", "<>"] if low != "'10'" else ["="])
    others = [f"{name} BETWEEN {low} AND {high}", f"{name} IN ({low}, {high})", f"{name} IS NULL"]
    return rng.choice([f"{name} {sign} {low}", f"{low} {sign} {name}"] + others * (name != "code"))


def kept(source, where):
    """Each line is an item of its own."""
    data = open_sales(source, None, {"where": where}).data
    return sorted(data.sales.taxonomy.ids), data.summary.left_out_lines


@pytest.mark.parametrize("seed", range(5))
def test_the_lines_are_those_that_reading_everything_gives(tmp_path, seed):
    rng, path = random.Random(seed), tmp_path / "s.parquet"
    pq.write_table((sales := shop(rng)).to_arrow(), path, row_group_size=rng.choice([2, 3, 5]))
    for where in (condition(rng) for _ in range(20)):
        for source in (open_table(path, [], Dialect()), pl.scan_parquet(path)):
            assert kept(source, where) == kept(sales, where), where


def spoil_first_group(path, column):
    """So that reading it fails."""
    metadata = pq.read_metadata(path)
    chunk = metadata.row_group(0).column(metadata.schema.names.index(column))
    with path.open("r+b") as file:
        file.seek(chunk.dictionary_page_offset or chunk.data_page_offset)
        file.write(b"\xff" * chunk.total_compressed_size)


@pytest.mark.parametrize(
    "where",
    [
        "day >= '2026-01-03' AND utility > 0",
        "day BETWEEN '2026-01-03' AND '2026-01-04'",
        "narrow IN (3, 4)",
        "Narrow > 2 AND utility * 100 > 0",
        "store IN ('c', 'd')",
        "store = 'c' OR 4 <= tid",
        "NOT store LIKE 'a%' AND tid > 1",
    ],
)
def test_usual_conditions_skip_all_that_they_can(tmp_path, mine, where):
    days, path = [date(2026, 1, day) for day in (1, 2, 3, 4)], tmp_path / "s.parquet"
    sales = pl.DataFrame({"tid": [1, 1, 3, 4], "item": "tea", "utility": 1, "day": days})
    sales = sales.with_columns(store=pl.Series(list("abcd")), narrow=pl.col("tid").cast(pl.Int8))
    pq.write_table(sales.with_columns(value=1).to_arrow(), path, row_group_size=2)
    spoil_first_group(path, "value")
    flags = "s.parquet --utility value"
    assert mine(f'{flags} --where "{where}"', warned="two items") == {"tea": 2}
    with pytest.warns(InputWarning, match="two items"):
        summary = prepare(pl.scan_parquet(path), utility="value", where=where).summary()
    assert (summary.lines, summary.left_out_lines) == (2, 2)
    mine(flags, refused="Cannot read s.parquet")


@pytest.mark.parametrize("gap", [None, "", " "])
def test_a_store_on_a_first_line_holds_for_the_next_row_group(tmp_path, mine, gap):
    stores = ["a", "a", "b", gap, gap, gap]
    sales = pl.DataFrame({"tid": [1, 1, 2, 2, 2, 2], "item": "tea", "utility": 1, "store": stores})
    pq.write_table(sales.to_arrow(), tmp_path / "s.parquet", row_group_size=2)
    assert mine("s.parquet --where \"store = 'b'\"") == {"tea": 4}
    assert (
        prepare(pl.scan_parquet(tmp_path / "s.parquet"), where="store = 'b'").summary().lines == 4
    )


def test_an_error_has_the_files_own_row_number(tmp_path, mine):
    sales = pl.DataFrame({"tid": [1, 2, 3, 4], "item": ["a", "b", "c", None], "utility": 1})
    pq.write_table(sales.to_arrow(), tmp_path / "s.parquet", row_group_size=2)
    mine("s.parquet --where 'tid > 2'", refused="s.parquet row 4: 'item' is empty")


def test_a_partition_that_is_ruled_out_is_not_opened(files, mine):
    def week(number):
        return pl.DataFrame({"tid": number, "item": "tea", "utility": [number]})

    files({"s/week=1/0.parquet": "broken", **{f"s/week={n}/0.parquet": week(n) for n in (9, 10)}})
    assert mine("s --where 'week > 1 AND utility > 0'", warned="two items") == {"tea": 19}
    mine("s --where 'week > 10'", refused="keeps none")
    mine("s --where 'week > 1 OR utility > 0'", refused="Cannot read s/week=1/0.parquet")


def test_a_stored_column_wins_over_its_folder(files, mine):
    rows = pl.DataFrame({"item": "tea", "utility": [1], "week": 5})
    files({f"s/week={n}/0.parquet": rows.with_columns(tid=n) for n in (1, 5)})
    assert mine("s --where 'week = 5'", warned="two items") == {"tea": 2}


def test_a_delta_tables_files_are_skipped(tmp_path, mine):
    for week in (2, 1):
        sales = pl.DataFrame({"tid": week, "item": ["tea", "jam"], "utility": week, "week": week})
        write_deltalake(tmp_path / "t", sales.to_arrow(), mode="append", partition_by="week")
    spoil_first_group(next(tmp_path.glob("t/week=2/*")), "utility")
    assert mine("t --where 'tid < 2' --top-k 1") == {"jam+tea": 2}
    mine("t", refused="Cannot read t")
