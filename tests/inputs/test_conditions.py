"""`where=` keeps the same lines from every library and format: those that DuckDB keeps."""

import random
from contextlib import nullcontext
from datetime import date, timedelta

import dask.dataframe as dd
import duckdb
import polars as pl
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

from clhui_frames import InputError, prepare
from clhui_frames.cli import commands
from tests.cases import tolerates_odd_shops

pytestmark = [tolerates_odd_shops, pytest.mark.filterwarnings("ignore:where= keeps none")]

ROWS = 24
INTEGERS = [pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64]
FRACTIONS = [0.1, 0.2, 2.39, 5.5, 100.0]
WORDS, CODES = ["ab", "abc", "b", "Zoë"], ["007", "7", "01234", "10115"]
DAYS = [date(2025, 12, 28) + timedelta(3 * step) for step in range(5)]


def lines(**columns):
    """Each line is an item of its own, worth a power of two, so a total tells which were kept."""
    cells = pl.DataFrame(columns)
    numbers = pl.int_range(cells.height, eager=True)
    return cells.with_columns(tid=numbers // 2, item=numbers, utility=2**numbers)


def shop(rng):
    def drawn(values, dtype=None, gaps=(None,)):
        cells = [rng.choice(gaps if rng.random() < 0.15 else values) for _ in range(ROWS - 1)]
        return pl.Series([*cells, values[0]], dtype=dtype)

    return lines(
        a=drawn([0, 1, 2, 7, 100, 120], rng.choice(INTEGERS)),
        b=drawn([0, 3, 7, 90], rng.choice(INTEGERS)),
        f=drawn(FRACTIONS, rng.choice([pl.Float32, pl.Float64]), [None, float("nan")]),
        word=drawn(WORDS, rng.choice([pl.String, pl.Categorical])),
        code=drawn(CODES),
        due=drawn(DAYS).cast(rng.choice([pl.Date, pl.Datetime("us")])),
        flag=drawn([True, False]),
        vat=pl.Series(sorted(rng.choices([5.5, 7.0, 19.0], k=ROWS))),
    )


def condition(rng, depth=2):
    if depth and rng.random() < 0.5:
        first, second = condition(rng, depth - 1), condition(rng, depth - 1)
        return f"{rng.choice(['', '', 'NOT '])}({first} {rng.choice(['AND', 'OR'])} {second})"
    numbers, days = ["0", "2", "7", "100"], [f"'{day}'" for day in DAYS]
    words, codes = ([f"'{text}'" for text in own] for own in (WORDS, CODES))
    value, literals = rng.choice(
        [
            *((own, numbers) for own in ["a", "b", "a - b", "a * b", "COALESCE(a, 0) + b"]),
            *((own, list(map(str, FRACTIONS))) for own in ["f", "COALESCE(f, 0.2)"]),
            ("vat", ["5.5", "7", "19"]),
            *((own, words) for own in ["word", "COALESCE(word, '')"]),
            *((own, codes) for own in ["code", "COALESCE(code, '')", "CAST(code AS TEXT)"]),
            ("due", days),
        ]
    )
    low, high = sorted(rng.choices(literals, k=2))
    return rng.choice(
        [
            f"{value} {rng.choice(['<', '<=', '>', '>=', '=', '<>'])} {low}",
            f"{low} {rng.choice(['<', '=', '>='])} {value}",
            f"{value} BETWEEN {low} AND {high}",
            f"{value} {rng.choice(['', 'NOT '])}IN ({low}, {high})",
            f"{value} IS {rng.choice(['', 'NOT '])}NULL",
            rng.choice(["flag", "NOT flag", "flag = TRUE", "word LIKE 'a%'", "code LIKE '0%'"]),
        ]
    )


def by_duckdb(sales, where):
    """On the numbers that were meant, in types that do not wrap."""
    meant = sales.with_columns(
        pl.col("a", "b").cast(pl.Int64),
        pl.col("f").cast(pl.Float64).round(4).fill_nan(None),
        pl.col("word").cast(pl.String),
    )
    with duckdb.connect() as database:
        database.register("sales", meant.to_arrow())
        return database.sql(f"SELECT SUM(utility) FROM sales WHERE {where}").fetchall()[0][0] or 0


@pytest.fixture
def totals(clhui, tmp_path, monkeypatch):
    """Saves some sales in every format, and gives what each source keeps of them."""
    monkeypatch.setattr(commands, "scheduler", lambda _: nullcontext())

    def saved(sales, folder=None):
        sales.with_columns(pl.selectors.float().fill_nan(None)).write_csv(tmp_path / "s.csv")
        pq.write_table(sales.to_arrow(), tmp_path / "s.parquet", row_group_size=2)
        signed = sales.cast({pl.selectors.unsigned_integer(): pl.Int64, pl.Categorical: pl.String})
        write_deltalake(tmp_path / "delta", signed.to_arrow(), partition_by=folder)
        paths = ["s.csv", "s.parquet", "delta", "s.csv --scheduler local"]
        if folder:
            pq.write_to_dataset(sales.to_arrow(), tmp_path / "parts", [folder])
            paths += ["parts", "parts --scheduler local"]
        nullable = sales.to_pandas(use_pyarrow_extension_array=True)
        frames = {
            "pandas": sales.to_pandas(),
            "nullable": nullable,
            "polars": sales,
            "lazy": pl.scan_parquet(tmp_path / "s.parquet"),
            "arrow": sales.to_arrow(),
            "dask": dd.from_pandas(nullable, 2),
        }

        def of_file(path, where):
            said = clhui("summary", *path.split(), "--where", where).out
            return int(said.partition("total utility")[2].partition(", from")[0].replace(",", ""))

        def of_all(where):
            found = {
                k: prepare(df, where=where).summary().total_utility for k, df in frames.items()
            }
            return found | {path: of_file(path, where) for path in paths}

        return of_all

    return saved


@pytest.mark.parametrize("seed", range(6))
def test_every_source_keeps_the_lines_that_duckdb_keeps(totals, seed):
    rng = random.Random(seed)
    of_all = totals(sales := shop(rng), "vat")
    for where in (condition(rng) for _ in range(6)):
        found = of_all(where)
        assert found == dict.fromkeys(found, by_duckdb(sales, where)), where


ZIPS = {"zip": ["01234", "1234", "10115", None]}


@pytest.mark.parametrize(
    ("columns", "where", "kept"),
    [
        (ZIPS, "COALESCE(zip, '') <> '01234'", [1, 2, 3]),
        (ZIPS, "CAST(zip AS TEXT) LIKE '1%'", [1, 2]),
        (ZIPS, "zip = '1234'", [1]),
        (ZIPS, "zip = 1234", [0, 1]),
        (
            {
                "sold": pl.Series([5, 3], dtype=pl.UInt32),
                "cost": pl.Series([3, 5], dtype=pl.UInt32),
            },
            "sold - cost > 0",
            [0],
        ),
        ({"n": pl.Series([200, 2], dtype=pl.Int16)}, "n * n > 100", [0]),
        ({"d": [0.3, float("nan"), 0.1]}, "d > 0.2", [0]),
        ({"d": pl.Series([2.39, 2.4], dtype=pl.Float32)}, "d BETWEEN 0 AND 2.39", [0]),
        ({"due": ["2026-10-10", "2026-10-2", "2026-10-20"]}, "due < '2026-10-05'", [1]),
        ({"due": ["2026-01-10", "2026-02-01"]}, "due LIKE '2026-01%'", [0]),
        ({"due": ["20260110", "20260201"]}, "due >= 20260201", [1]),
        ({"due": ["15/01/2026", "02/03/2026"]}, "COALESCE(due, '') >= '2026-02-01'", [1]),
        ({"cost": ["2.50", "2.5"]}, "CAST(cost AS TEXT) = '2.50'", [0]),
        ({"kind": ["ab  ", "b", " ab"]}, "kind = 'ab'", [0, 2]),
        ({"x": ["05", "10", "2", "3"], "y": ["10", "9", "02", "1"]}, "x > y", [1, 3]),
        ({"due": ["2026-01-10", "2026-02-01"]}, "LEFT(due, 10) >= '2026-02-01'", [1]),
        ({"due": ["2026-01-10", "2026-02-01", "n/a"]}, "NULLIF(due, 'n/a') > '2026-01-10'", [1]),
        (
            {f"c{n}": ["0", str(n // 11)] for n in range(12)},
            " OR ".join(f"c{n} = '1'" for n in range(12)),
            [1],
        ),
    ],
)
def test_columns_are_typed_before_the_condition_sees_them(totals, columns, where, kept):
    found = totals(lines(**columns))(where)
    assert found == dict.fromkeys(found, sum(2**line for line in kept))


@pytest.mark.parametrize(
    ("values", "where", "kept"),
    [
        (["5.5", "7", "19"], "key IN (5.5)", [0]),
        (["01", "03", "11"], "key >= 3", [1, 2]),
        (["01", "03", "11"], "key = 3 AND utility > 0", [1]),
        (["09", "10", "11"], "key >= '10'", [1, 2]),
        (["12345678901234567", "12345678901234568", "5"], "key <> 12345678901234567", [1, 2]),
        (["007", "7", "8"], "key = '7'", [1]),
        (["2026-10-10", "2026-10-2", "2026-11-01"], "key < '2026-10-05'", [1]),
    ],
)
def test_folders_are_typed_like_columns(files, clhui, values, where, kept):
    sales = lines(key=values)
    files({f"s/key={key}/0.parquet": own.drop("key") for (key,), own in sales.group_by("key")})
    said = clhui("mine", "s", "--where", where, "--minutil", 1, "--max-len", 1).out
    assert sorted(int(row.split(",")[0]) for row in said.splitlines()[1:]) == kept


def test_a_late_word_makes_a_column_text(files, mine):
    files(
        {"s.csv": "tid,item,utility,coupon\n" + "1,tea,1,\n1,jam,2,\n" * 550 + "1,egg,5,SAVE10\n"}
    )
    assert mine("s.csv --where 'coupon IS NULL' --max-len 1") == {"jam": 1100, "tea": 550}


def test_a_polars_expression_gets_the_same_types(any_kind):
    sales = lines(n=pl.Series([3, 5], dtype=pl.UInt8), d=[float("nan"), 1.0])
    for where, total in [(pl.col("n") - 4 > 0, 2), (pl.col("d") > 0, 2)]:
        assert prepare(any_kind(sales), where=where).summary().total_utility == total


@pytest.mark.parametrize(
    ("cells", "where"),
    [
        (["tea", "12"], "cell > 5"),
        ([3, 12], "cell = 'tea'"),
        ([True, False], "cell = 'Y'"),
        (DAYS[:2], "cell > 20260101"),
        (["0.00", "0.50", "NA"], "cell <> 0"),
        (["0.00", "0.50", "NA"], "cell NOT IN (0, 1)"),
        (["01", "03", "10"], "cell <= '3'"),
        (["8:00", "9:30", "12:00"], "cell >= '12:00'"),
    ],
)
def test_where_no_reading_fits_the_error_has_both_remedies(any_kind, cells, where):
    with pytest.raises(InputError, match="cell.*single quotes.*CAST"):
        prepare(any_kind(lines(cell=cells)), where=where)


@pytest.mark.parametrize(
    "where",
    ["due <> '2026-01-20'", "due IN ('2026-01-20')", "COALESCE(due, '2000-01-01') > '2026-01-10'"],
)
def test_a_stray_word_among_dates_is_named(where):
    with pytest.raises(InputError, match="'due' has something other than a date.*'n/a'"):
        prepare(lines(due=["05/01/2026", "20/01/2026", "n/a"]), where=where)


@pytest.mark.parametrize("where", ["CAST(at AS DATE) = '2026-02-01'", "at >= DATE '2026-02-01'"])
def test_a_day_is_that_of_the_shops_clock(kind, where):
    times = pl.Series(["2026-01-31 20:00", "2026-02-01 09:00"]).str.to_datetime()
    sales = lines(at=times.dt.replace_time_zone("America/New_York"))
    assert prepare(kind(sales), where=where).summary().total_utility == 2


def test_a_python_function_sees_the_whole_column(files):
    files({"s.parquet": lines(x=[1, 2, 3, 4])})
    where = pl.col("x").map_batches(lambda x: x > x.mean(), pl.Boolean)
    assert prepare(pl.scan_parquet("s.parquet"), where=where).summary().total_utility == 12


def test_a_flag_that_one_file_lacks(files, mine):
    sales = lines(x=[True, True, False, True])
    files({"s/1.parquet": sales[:2].drop("x"), "s/2.parquet": sales[2:]})
    assert mine("s --where x") == {"3": 8}
