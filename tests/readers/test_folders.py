"""Sales in several files: each line counts, and counts once."""

import bz2
import gzip
import io
import json
import lzma
import string
import struct
import zipfile
from urllib.parse import unquote

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

from clhui_frames import InputError, mine_clhui, read_table
from clhui_frames.readers import pieces
from tests.cases import sales_frame, workbook

HEADER = "tid,item,utility\n"
MONDAY = HEADER + "1,tea,4\n1,jam,2\n2,tea,3\n"
TUESDAY = HEADER + "3,jam,10\n"
BOTH = {"jam": 12, "tea": 7, "jam+tea": 6}
FRAME = sales_frame((1, "tea", 4), (1, "jam", 2), (2, "tea", 3))
LATER = sales_frame((3, "jam", 10))


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def test_receipt_numbers_that_start_again(files, mine):
    files({"days/1.csv": MONDAY, "days/2.csv": HEADER + "1,egg,1\n2.0,egg,1\n5,egg,1\n"})
    mine(
        "days", refused="receipts of days/2.csv are in other.*--tid file,tid.*--allow-split-baskets"
    )
    assert mine("days --tid file,tid") == {"tea": 7, "jam+tea": 6, "egg": 3, "jam": 2}
    assert mine("days --allow-split-baskets")["egg+tea"] == 9
    assert mine("days --by file --max-len 1") == {"1.csv tea": 7, "1.csv jam": 2, "2.csv egg": 3}


def test_a_short_day_before_a_long_one(files, mine):
    files({"1.csv": MONDAY, "2.csv": HEADER + "".join(f"{n},egg,1\n" for n in range(1, 9))})
    mine("1.csv 2.csv", refused="are in other files too")


@pytest.mark.parametrize(
    "contents",
    [
        {"1.csv": MONDAY, "2.csv": HEADER + "2,jam,1\n3,jam,1\n"},
        {"1.csv": MONDAY, "2.csv": HEADER + "2,jam,2\n"},
        {
            "a.csv": HEADER + "1,jam,-1\n2,tea,-1\n",
            "b.csv": MONDAY,
            "c.csv": HEADER + "1,jam,-1\n2,x,-1\n",
        },
        {"part-0.csv": MONDAY, "part-1.csv": HEADER + "1,egg,1\n2,egg,1\n", "_SUCCESS": ""},
        {"0.parquet": FRAME, "1.parquet": FRAME.with_columns(item=pl.lit("egg"))},
    ],
    ids=["cut through a basket", "one basket", "returns", "spark", "parquet"],
)
def test_baskets_that_rightly_span_files(files, mine, contents):
    files({f"sales/{name}": content for name, content in contents.items()})
    assert mine("sales")


def test_sheets_count_as_files_and_all_that_are_named_are_read(tmp_path, mine):
    rows = [FRAME.columns, *FRAME.rows()]
    workbook(
        tmp_path / "s.xlsx",
        jan=rows,
        feb=[LATER.columns, *LATER.rows()],
        mar=[*rows[:-1], [2, "egg", 1]],
    )
    assert mine("s.xlsx --sheet jan --sheet feb") == BOTH
    mine("s.xlsx --sheet jan --sheet mar", refused="sheet 'mar' are in other")
    assert mine("s.xlsx --sheet jan --sheet mar --tid file,tid")["jam+tea"] == 12
    mine("s.xlsx --sheet may", refused="no sheet 'may', only 'jan', 'feb', 'mar'")


@pytest.mark.parametrize(
    "contents",
    [
        {"s.csv": TUESDAY, "s (1).csv": TUESDAY},
        {"s.csv": TUESDAY, "old/t.csv.zip": zipped(t=TUESDAY)},
        {"s.csv": TUESDAY, "s.csv.bz2": bz2.compress(TUESDAY.encode())},
        {"a.parquet": FRAME, "b.parquet": FRAME},
    ],
)
def test_a_copy_is_refused(files, mine, contents):
    files({f"sales/{name}": content for name, content in contents.items()})
    mine("sales", refused="same content, so their sales would count twice")
    mine("sales --allow-split-baskets", refused="count twice")


def test_equal_files_with_no_rows_or_in_other_partitions_are_no_copies(files, mine):
    files({"a/1.csv": MONDAY, "a/2.csv": HEADER, "a/3.csv": HEADER, "a/4.csv": TUESDAY})
    assert mine("a") == BOTH
    files({"b/store=1/0.parquet": FRAME, "b/store=2/0.parquet": FRAME})
    assert mine("b --by store --top-k 1") == {"1 tea": 7, "2 tea": 7}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("feb.csv.zip", zipped(**{"feb.csv": TUESDAY, "__MACOSX/._feb.csv": "x"})),
        ("feb.zip", zipped(**{"a.csv": TUESDAY, "b/c.csv": HEADER, "README.txt": "Hello"})),
        ("feb.csv.gz", gzip.compress(HEADER.encode()) + gzip.compress(b"3,jam,10\n")),
        ("feb.csv.bz2", bz2.compress(HEADER.encode()) + bz2.compress(b"3,jam,10\n")),
        ("feb.CSV.XZ", lzma.compress(TUESDAY.encode())),
        ("feb.csv.zst", pa.compress(TUESDAY.encode(), "zstd", asbytes=True)),
        ("_feb.csv", TUESDAY),
    ],
    ids=lambda value: value if isinstance(value, str) and "," not in value else "",
)
def test_no_file_of_a_folder_is_left_out(files, mine, name, content):
    files({"s/jan.csv": MONDAY, f"s/{name}": content, "s/README.md": "x", "s/.jan.csv.crc": "x"})
    assert mine("s") == BOTH


@pytest.mark.parametrize("name", ["000000_0", "b.parq", "b.parquet.gzip"])
def test_parquet_by_any_name(files, mine, name):
    files({"s/a.parquet": FRAME, f"s/{name}": LATER})
    assert mine("s") == BOTH


def test_what_cannot_be_read_is_named(files, mine, tmp_path):
    files(
        {
            "s/jan.csv": MONDAY,
            "s/feb.dat": TUESDAY,
            "cut.csv.gz": gzip.compress(MONDAY.encode())[:-12],
        }
    )
    mine("s", refused="feb.dat may hold sales")
    assert mine("s/jan.csv s/feb.dat") == BOTH
    mine("cut.csv.gz", refused="Cannot read .*cut.csv.gz")
    files({"t/jan.csv": MONDAY, "t/_old/feb.csv": TUESDAY})
    mine("t", warned="Left out the folder '_old'")
    assert mine("t/jan.csv t/_old") == BOTH


def test_a_linked_folder_is_followed(files, mine, tmp_path):
    files({"s/jan.csv": MONDAY, "elsewhere/feb.csv": TUESDAY})
    (tmp_path / "s" / "more").symlink_to(tmp_path / "elsewhere")
    assert mine("s") == BOTH


def test_a_glob_skips_what_a_folder_would(files, mine):
    files({"s/a.parquet": FRAME, "s/x/b.parquet": LATER, "s/_temporary/0/c.parquet": FRAME.head(2)})
    assert mine("'s/**/*.parquet'") == mine("'s/*'") == mine("s") == BOTH


def test_a_delta_table_is_its_current_version(mine, tmp_path):
    table = tmp_path / "lake" / "sales"
    for frame, mode in [(FRAME.head(2), "error"), (FRAME, "overwrite"), (LATER, "append")]:
        write_deltalake(table, frame.to_arrow(), mode=mode, partition_by="item")
    assert mine("lake/sales") == mine("lake") == BOTH
    mine("'lake/sales/*/*.parquet'", refused="inside a Delta table")
    mine("lake/sales/item=tea", refused="inside a Delta table")
    parts = " ".join(map(str, table.glob("*/*.parquet")))
    mine(parts, refused="inside a Delta table")


@pytest.mark.parametrize(
    ("marker", "name"), [("metadata/v1.metadata.json", "Iceberg"), (".hoodie/x.commit", "Hudi")]
)
def test_other_table_formats_are_refused_by_name(files, mine, marker, name):
    files({"s/data/a.parquet": FRAME, f"s/{marker}": "{}"})
    mine("s", refused=name)
    mine("s/data", refused=name)


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_hive_values_are_as_typed_and_only_from_below(files, mine, extension):
    first, second = (MONDAY, TUESDAY) if extension == "csv" else (FRAME, LATER)
    files(
        {
            f"zone=all/s/item=x/day=01-02-2026/shop=A%2FB/0.{extension}": first,
            f"zone=all/s/item=x/day=__HIVE_DEFAULT_PARTITION__/shop=007/0.{extension}": second,
        }
    )
    rows = read_table("zone=all/s", ids=["day", "shop", "item"]).unique(maintain_order=True).rows()
    assert rows == [
        ("01-02-2026", "A/B", "tea"),
        ("01-02-2026", "A/B", "jam"),
        (None, "007", "jam"),
    ]
    assert mine("zone=all/s --by day --top-k 1") == {"01-02-2026 tea": 7, " jam": 10}
    with pytest.raises(InputError, match="no column 'zone'"):
        read_table("zone=all/s", ids="zone")


def test_a_column_that_only_later_files_have_is_not_passed_over(files, mine):
    files({"1.csv": "tid,item,qty\n1,a,1\n", "2.csv": "tid,item,qty,unit_profit\n2,a,1,5\n"})
    mine("1.csv 2.csv", refused="1.csv has no column 'unit_profit', which other files have")


def test_a_first_file_with_no_rows_hides_no_money(files, mine):
    files({"1.csv": "tid,item,qty,eur\n", "2.csv": "tid,item,qty,eur\n2,a,1,5\n"})
    mine("1.csv 2.csv", refused="What is a line worth")


def test_currencies_are_compared_across_files(files, mine):
    files({"1.csv": HEADER + "1,a,$1\n", "2.csv": HEADER + "2,a,€1\n"})
    mine("1.csv 2.csv", refused="2.csv.*another currency")


def test_keys_of_different_types_in_different_files(files, mine):
    noon = pl.datetime(2026, 1, 1, 12)
    files(
        {
            "1.parquet": FRAME.with_columns(size=1, at=noon.cast(pl.Datetime("us"))),
            "2.parquet": LATER.with_columns(size=1.5, at=noon.cast(pl.Datetime("ns"))),
        }
    )
    assert mine("1.parquet 2.parquet --by size --top-k 1") == {"1.0 tea": 7, "1.5 jam": 10}
    assert mine("1.parquet 2.parquet --by at --top-k 1") == {"2026-01-01 12:00:00 jam": 12}
    assert mine("1.parquet 2.parquet --tid at --top-k 1") == {"jam+tea": 19}


def test_what_pandas_stores_in_parquet(tmp_path, mine):
    days = pd.to_datetime(["2026-01-31 23:30"] * 2 + ["2026-02-01 09:00"])
    FRAME.to_pandas().assign(
        month=days.to_period("M"),
        at=days.tz_localize("+05:30"),
        size=pd.Categorical(["small", "small", "large"], ["small", "large"], ordered=True),
    ).to_parquet(tmp_path / "s.parquet")
    assert mine("s.parquet --by month --top-k 1") == {"2026-01 jam+tea": 6, "2026-02 tea": 3}
    assert "2026-01-31 23:30:00 jam+tea" in mine("s.parquet --by at")
    assert list(mine("s.parquet --by size --top-k 1")) == ["small jam+tea", "large tea"]


def test_a_month_of_pandas_is_its_text(tmp_path, mine):
    FRAME.to_pandas().assign(month=pd.Period("2026-01")).to_parquet(path := tmp_path / "s.parquet")
    assert mine("s.parquet --by month --top-k 1") == {"2026-01 tea": 7}
    assert mine_clhui(pl.read_parquet(path), top_k=1, by="month")["month"].to_list() == ["2026-01"]


@pytest.mark.parametrize("value", ["INTERVAL 3 DAY", "3::VARIANT", "uuid()", "MAP {'a': 1}"])
def test_a_type_of_duckdb_that_is_not_in_use(tmp_path, mine, value):
    if "VARIANT" in value and pa.cpp_version_info.major < 21:
        pytest.skip("an older PyArrow opens no file with that type")
    with duckdb.connect() as database:
        database.register("sales", FRAME.to_arrow())
        database.execute(f"COPY (SELECT *, {value} AS x FROM sales) TO '{tmp_path}/s.parquet'")
    assert mine("s.parquet --top-k 1") == {"tea": 7}


@pytest.mark.parametrize("zone", ["Z", "UTC+02:00"])
def test_a_zone_that_is_not_in_use(tmp_path, mine, zone):
    times = pa.array([1, 2, 3], pa.timestamp("ms", zone))
    pq.write_table(FRAME.to_arrow().append_column("x", times), tmp_path / "s.parquet")
    assert mine("s.parquet --top-k 1") == {"tea": 7}


def test_a_wide_file_that_lacks_the_baskets_column_is_named(files, mine):
    files({"s/a.csv": "tid,tea,jam\n1,1,0\n", "s/b.csv": "tea,jam\n0,1\n"})
    mine("s --format wide", refused="b.csv has no column 'tid'")


@pytest.mark.parametrize("size", [30, 41, 57, 100])
def test_a_large_file_is_cut_between_its_rows(files, mine, monkeypatch, size):
    monkeypatch.setattr(pieces, "PART_BYTES", size)
    rows = "".join(f'{n},tea,2,"a\n{n},egg,9,\n""b"""\n{n},jam,1,\n' for n in range(20))
    files({"s.csv": "tid,item,utility,note\n" + rows})
    assert mine("s.csv") == {"jam+tea": 60, "tea": 40, "jam": 20}
    files({"s.csv": "tid,item,utility,note\n" + rows + "21,jam,free,\n"})
    mine("s.csv", refused="s.csv line 82")


def delete_baskets(table, *tids, partition=""):
    """As Spark does, by a deletion vector. deltalake itself would write the file again."""
    log = table / "_delta_log"
    actions = map(json.loads, (log / f"{0:020}.json").read_text().splitlines())
    files = (action["add"] for action in actions if "add" in action)
    (added,) = (file for file in files if file["path"].startswith(partition))
    stored = pl.read_parquet((table / unquote(added["path"])).read_bytes())
    rows = stored["tid"].is_in(tids).arg_true().to_list()
    bitmap = struct.pack("<IQIIIHHI", 1681511377, 1, 0, 12346, 1, 0, len(rows) - 1, 16)
    bitmap += struct.pack(f"<{len(rows)}H", *rows)
    digits = string.digits + string.ascii_letters + ".-:+=^!/*?&<>()[]{}@%$#"  # Z85
    words = (word for (word,) in struct.iter_unpack(">I", bitmap + bytes(-len(bitmap) % 4)))
    text = "".join(digits[word // 85**place % 85] for word in words for place in (4, 3, 2, 1, 0))
    vector = {"storageType": "i", "pathOrInlineDv": text, "sizeInBytes": len(bitmap)}
    removed = {"path": added["path"], "dataChange": True}
    added["deletionVector"] = vector | {"cardinality": len(rows)}
    (log / f"{1:020}.json").write_text(
        f"{json.dumps({'remove': removed})}\n{json.dumps({'add': added})}"
    )


@pytest.mark.parametrize("store", ["north", "Old Town"])
@pytest.mark.parametrize("folder", ["sales", "My Data", "Café", "50%"])
def test_a_delta_tables_deleted_rows_do_not_count(mine, tmp_path, monkeypatch, folder, store):
    monkeypatch.setattr(pieces, "PART_ROWS", 3)
    frame = pl.concat([FRAME, sales_frame((8, "tea", 50), (9, "oat", 70)), LATER])
    write_deltalake(
        tmp_path / "new",
        frame.with_columns(store=pl.lit(store)).to_arrow(),
        partition_by="store",
        configuration={"delta.enableDeletionVectors": "true"},
    )
    delete_baskets((tmp_path / "new").rename(tmp_path / folder), 8, 9)
    assert mine(f"'{folder}'") == BOTH


@pytest.mark.parametrize("folder", ["sales", "My Data"])
def test_rows_are_deleted_from_one_of_two_files_with_the_same_name(mine, tmp_path, folder):
    frame = pl.concat(
        [
            pl.concat([sales_frame((8, "tea", 50)), LATER]).with_columns(store=pl.lit("a")),
            FRAME.with_columns(store=pl.lit("b")),
        ]
    )
    table, vectors = tmp_path / "new", {"delta.enableDeletionVectors": "true"}
    write_deltalake(table, frame.to_arrow(), partition_by="store", configuration=vectors)
    log = table / "_delta_log" / f"{0:020}.json"
    for path in list(table.glob("*/*.parquet")):
        path.rename(path.with_name("part-0.parquet"))
        log.write_text(log.read_text().replace(path.name, "part-0.parquet"))
    delete_baskets(table.rename(tmp_path / folder), 8, partition="store=a")
    assert mine(f"'{folder}'") == BOTH
    assert mine(f"'{folder}' --where \"store = 'a'\"") == {"jam": 10}


def test_a_delta_table_whose_columns_were_renamed(mine, tmp_path):
    stored = FRAME.rename(lambda name: f"col-{name}")
    write_deltalake(tmp_path / "sales", stored.to_arrow())
    log = tmp_path / "sales" / "_delta_log" / f"{0:020}.json"
    actions = {name: a[name] for a in map(json.loads, log.read_text().splitlines()) for name in a}
    schema = json.loads(actions["metaData"]["schemaString"])
    for number, field in enumerate(schema["fields"], 1):
        mapping = {"id": number, "physicalName": field["name"]}
        field["metadata"] = {f"delta.columnMapping.{key}": mapping[key] for key in mapping}
        field["name"] = field["name"].removeprefix("col-")
    actions["metaData"]["schemaString"] = json.dumps(schema)
    actions["metaData"]["configuration"] = {
        "delta.columnMapping.mode": "name",
        "delta.columnMapping.maxColumnId": "3",
    }
    actions["protocol"] = {"minReaderVersion": 2, "minWriterVersion": 5}
    log.write_text("\n".join(json.dumps({name: actions[name]}) for name in actions))
    assert mine("sales") == {"tea": 7, "jam+tea": 6, "jam": 2}


@pytest.mark.parametrize("folder", ["sales", "My Data"])
def test_the_parts_of_a_delta_table_of_many_files_have_each_row_once(
    mine, tmp_path, monkeypatch, folder
):
    monkeypatch.setattr(pieces, "PART_ROWS", 5)
    table, vectors = tmp_path / "new", {"delta.enableDeletionVectors": "true"}
    first = sales_frame((99, "oat", 70), (100, "tea", 1)).with_columns(store=pl.lit("0"))
    write_deltalake(table, first.to_arrow(), partition_by="store", configuration=vectors)
    delete_baskets(table, 99)
    for day in range(1, 12):
        sales = sales_frame((day, "tea", 2**day), (day, "jam", 3**day))
        write_deltalake(table, sales.with_columns(store=pl.lit(str(day % 4))), mode="append")
    table.rename(tmp_path / folder)
    found = mine(f"'{folder}' --max-len 1")
    assert found == {"tea": 2**12 - 1, "jam": (3**12 - 3) / 2}


def test_a_delta_table_with_an_unknown_feature_is_refused(mine, tmp_path):
    write_deltalake(tmp_path / "sales", FRAME.to_arrow())
    features = {"readerFeatures": ["timeWarp"], "writerFeatures": ["timeWarp"]}
    (tmp_path / "sales" / "_delta_log" / f"{1:020}.json").write_text(
        json.dumps({"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}})
    )
    mine("sales", refused="Cannot read .*sales: .*timeWarp")
