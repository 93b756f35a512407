"""How far a compressed file may expand."""

import bz2
import gzip
import lzma
import zipfile

import polars as pl
import pyarrow as pa
import pytest

from clhui_frames import InputError, read_table
from clhui_frames.readers import files as files_module
from clhui_frames.readers.paths import one_file
from tests.cases import GROCERY, workbook
from tests.readers.test_folders import FRAME, MONDAY, zipped

CODECS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
}
PADDING = b"\n" * 4_000_000
TOO_LARGE = r"expands to over \d+ MB and over 500 times its size"


@pytest.fixture
def low_limit(monkeypatch):
    monkeypatch.setattr(files_module, "FREE_BYTES", 100_000)


@pytest.mark.parametrize("codec", ["gz", "xz", "zst"])
def test_ten_gigabytes_are_refused_from_their_start(files, codec):
    pack = CODECS[codec]
    files({f"s.csv.{codec}": pack(MONDAY.encode()) + pack(PADDING * 5) * 500})
    with pytest.raises(InputError, match=f"s.csv.{codec} {TOO_LARGE}"):
        read_table(f"s.csv.{codec}", ids="tid")


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("s.csv.bz2", bz2.compress),
        ("s.zip", lambda content: zipped(**{"s.csv": content})),
        ("s.zip", lambda content: zipped(**{"s.csv.bz2": bz2.compress(content)})),
        ("s.zip", lambda content: zipped(**{f"{n}.csv": content[: 10**6 + n] for n in range(3)})),
    ],
)
def test_whatever_the_packing(files, mine, monkeypatch, name, pack):
    monkeypatch.setattr(files_module, "FREE_BYTES", 2_000_000)
    files({name: pack(MONDAY.encode() + PADDING)})
    mine(name, refused=TOO_LARGE)


def test_a_workbook_is_an_archive_too(tmp_path, mine, low_limit):
    workbook(tmp_path / "s.xlsx", sales=[FRAME.columns, *FRAME.rows()])
    assert mine("s.xlsx")["tea"] == 7
    with zipfile.ZipFile(tmp_path / "s.xlsx", "a", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/padding.xml", PADDING * 4)
    mine("s.xlsx", refused=TOO_LARGE)


@pytest.mark.parametrize("codec", CODECS)
def test_sales_of_any_size_pass_even_with_many_constant_columns(files, low_limit, codec):
    constants = {f"note {n}": pl.lit("the same text") for n in range(20)}
    sales = pl.read_csv(GROCERY / "sales.csv", n_rows=3000).with_columns(**constants)
    content = sales.write_ndjson().encode()
    files({f"s.json.{codec}": CODECS[codec](content)})
    assert one_file(f"s.json.{codec}", None, "It").source() == content


def test_a_small_file_may_expand_by_any_factor(files):
    files({"s.csv.gz": gzip.compress(PADDING)})
    assert one_file("s.csv.gz", None, "It").source() == PADDING
