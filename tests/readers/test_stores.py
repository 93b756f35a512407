"""URLs, against an S3 server that the tests start on 127.0.0.1."""

import functools
import gzip
import http.server
import io
import json
import logging
import os
import shlex
import subprocess
import sys
import threading
import traceback
import uuid
import zipfile

import polars as pl
import pytest
from deltalake import DeltaTable, write_deltalake

import clhui_frames
from benchmarks.bucket import serving
from clhui_frames import InputError, mine_clhui, read_results, read_table, write_results
from clhui_frames.cli import main
from clhui_frames.readers import pieces, places
from tests.cases import sales_frame, workbook
from tests.readers.test_folders import BOTH, FRAME, HEADER, LATER, MONDAY, TUESDAY, delete_baskets
from tests.readers.test_folders import zipped as zip_of


@pytest.fixture(scope="module")
def server():
    with serving() as bucket:
        yield bucket


@pytest.fixture
def s3(server, tmp_path, files):
    """A new bucket. `put` writes files as `files` does, and uploads all of the working folder."""
    name = uuid.uuid4().hex
    server.create(name)

    def put(contents):
        files(contents)
        for path in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
            server.write(name, path.relative_to(tmp_path).as_posix(), path.read_bytes())

    server.forget()
    server.url, server.put = f"s3://{name}", put
    server.put_empty = lambda key: server.write(name, key, b"")
    server.get = lambda key: server.read(name, key)
    server.login = f"--storage-options {shlex.quote(json.dumps(server.options))}"
    return server


def test_files_folders_globs_and_partitions(s3, mine, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PART_BYTES", 10)
    workbook(tmp_path / "book.xlsx", sales=[LATER.columns, *LATER.rows()])
    s3.put(
        {
            "text/1.csv": MONDAY,
            "text/2.csv.gz": gzip.compress(TUESDAY.encode()),
            "text/_SUCCESS": "",
            "text.zip": zip_of(**{"1.csv": MONDAY, "2.csv": TUESDAY}),
            "hive/shop=Old%20Town/part-0": FRAME,
            "hive/shop=007/0.parquet": LATER,
            "tree.csv": "child,parent\ntea,food\njam,food\n",
        }
    )
    for marker in ["text/", "hive", "hive/shop=007", "hive/shop=007_$folder$"]:
        s3.put_empty(marker)
    for source in ["text", "text/", "text/*.csv*", "text.zip", "hive", "h*/shop=*", "hive/**"]:
        assert mine(f"{s3.url}/{source} {s3.login}") == BOTH, source
    assert mine(f"{s3.url}/text/1.csv {s3.url}/book.xlsx {s3.login}") == BOTH
    assert mine(f"text/1.csv {s3.url}/book.xlsx {s3.login}") == BOTH
    by_shop = mine(f"{s3.url}/hive --taxonomy {s3.url}/tree.csv --by shop --max-level 1 {s3.login}")
    assert by_shop == {"007 food": 10, "Old Town food": 9}


def test_a_delta_table_from_its_last_checkpoint_without_deleted_rows(s3, mine, tmp_path):
    frame = pl.concat([FRAME, sales_frame((8, "tea", 50), (9, "oat", 70))]).with_columns(
        store=pl.lit("Old Town")
    )
    vectors = {"delta.enableDeletionVectors": "true"}
    write_deltalake(tmp_path / "t", frame.to_arrow(), partition_by="store", configuration=vectors)
    delete_baskets(tmp_path / "t", 8, 9)
    DeltaTable(tmp_path / "t").create_checkpoint()
    later = LATER.with_columns(store=pl.lit("Quay"), note=pl.lit("new"))
    write_deltalake(tmp_path / "t", later.to_arrow(), mode="append", schema_mode="merge")
    s3.put({})
    assert mine(f"{s3.url}/t {s3.login}") == BOTH
    assert not any(f"{0:020}.json" in path for path in s3.sent())
    assert (
        mine(f"{s3.url}/t {s3.login} --where \"note IS NULL AND store = 'Old Town'\"")["tea"] == 7
    )
    mine(f"{s3.url}/t/**/*.parquet {s3.login}", refused="inside a Delta table")
    mine(f"{s3.url}/t/store=Quay {s3.login}", refused="inside a Delta table")


@pytest.mark.slow
def test_over_a_thousand_files_count_in_full_or_not_at_all(s3, clhui):
    s3.put({f"s/{n:04}.csv": f"{HEADER}{n},tea,1\n" for n in range(1005)})
    command = ["mine", f"{s3.url}/s", "--top-k", 1, *shlex.split(s3.login)]
    assert "tea,1005," in clhui(*command).out
    s3.fail("continuation-token")
    assert "login was refused" in clhui(*command, status=2).err


def test_a_new_file_is_seen_by_the_next_call(s3):
    read = functools.partial(read_table, f"{s3.url}/s", ids="tid", storage_options=s3.options)
    s3.put({"s/1.csv": MONDAY})
    assert read().height == 3
    s3.put({"s/2.csv": TUESDAY})
    assert read().height == 4


def test_the_login_in_the_words_of_pandas_or_polars_or_in_the_environment(s3, mine, monkeypatch):
    s3.put({"s.csv": TUESDAY})
    as_in_polars = {
        "aws_access_key_id": "other-key",
        "AWS_SECRET_ACCESS_KEY": "other-secret",
        "aws_region": "eu-west-1",
        "aws_endpoint_url": s3.address,
        "aws_allow_http": "true",
    }
    assert read_table(f"{s3.url}/s.csv", ids="item", storage_options=as_in_polars).item() == "jam"
    pairs = ",".join(map("=".join, as_in_polars.items()))
    assert mine(f"{s3.url}/s.csv --storage-options {pairs}") == {"jam": 10}
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3.address)
    assert mine(f"{s3.url}/s.csv") == {"jam": 10}


@pytest.mark.parametrize("extension", ["csv", "parquet", "xlsx", "txt"])
def test_results_go_there_and_back(s3, extension):
    result, url = mine_clhui(FRAME, minutil=1), f"{s3.url}/out/best.{extension}"
    write_results(result, url, storage_options=s3.options)
    assert read_results(url, storage_options=s3.options)[:, :2].equals(result[:, :2])


def test_the_other_readers_and_the_page(s3):
    s3.put({"b.csv": "tea,jam\ntea\n", "spmf.txt": "1 2:8:5 3"})
    login = {"storage_options": s3.options}
    baskets = clhui_frames.read_baskets(f"{s3.url}/b.csv", **login)
    assert baskets["item"].to_list() == ["tea", "jam", "tea"]
    assert clhui_frames.read_spmf(f"{s3.url}/spmf.txt", **login)[0]["utility"].sum() == 8
    clhui_frames.explore([["tea", "jam"], ["a", "b"], ["a", "c"], ["b", "c"]] * 50).save(
        f"{s3.url}/page.html", **login
    )
    assert b"</html>" in s3.get("page.html")


@pytest.mark.parametrize(
    ("request_", "fault", "said"),
    [
        ("list-type", "refuse", "Cannot read s3://.*/s: the login was refused"),
        ("GET .*/2\\.", "refuse", "Cannot read s3://.*/s/2.*: the login was refused"),
        ("GET .*/2\\.", "drop", "Cannot read s3://.*/s/2"),
        ("PUT", "refuse", "Cannot write s3://.*/out.csv: the login was refused"),
    ],
)
@pytest.mark.parametrize("extension", ["parquet", pytest.param("csv", marks=pytest.mark.repeat)])
def test_a_failure_is_one_line_and_leaves_the_last_result(
    s3, mine, request_, fault, said, extension
):
    sales = (FRAME, LATER) if extension == "parquet" else (MONDAY, TUESDAY)
    s3.put({f"s/1.{extension}": sales[0], f"s/2.{extension}": sales[1], "out.csv": "earlier"})
    s3.fail(request_, fault)
    line = mine(f"{s3.url}/s -o {s3.url}/out.csv {s3.login}", refused=said)
    assert "made-up" not in line
    assert s3.get("out.csv") == b"earlier"


@pytest.mark.repeat
def test_whichever_request_fails_no_other_answer_is_given(s3, clhui, capsys):
    dated = FRAME.with_columns(date=pl.date(2026, 1, 5), store=pl.lit("Quay"), note=pl.lit("EUR"))
    s3.put({"s.parquet": dated})
    command = ["summary", f"{s3.url}/s.parquet", *shlex.split(s3.login)]
    expected, refusals = clhui(*command).out, 0
    assert "2026-01-05" in expected
    reads = sum(request.startswith("GET") and "s.parquet" in request for request in s3.requests())
    assert reads > 5
    for failing in range(reads):
        s3.fail("GET .*s.parquet", after=failing, times=1)
        status, printed = main(command), capsys.readouterr()  # Polars may ask again
        assert printed.out == expected if status == 0 else "Cannot read" in printed.err
        refusals += status == 2
    assert refusals > reads / 2


def test_a_login_that_may_only_write_can_write(s3, mine):
    s3.put({"s.csv": MONDAY, "r.csv": "earlier"})
    s3.fail("^(?!PUT)")
    mine(f"s.csv -o {s3.url}/r.csv {s3.login}")
    assert b"tea,7" in s3.get("r.csv")


def test_what_is_missing_is_named(s3, mine, monkeypatch):
    s3.put({"s.csv": MONDAY})
    mine(f"s3://nowhere/s.csv {s3.login}", refused="s3://nowhere/s.csv")
    mine(f"{s3.url}/t.csv {s3.login}", refused="There is no file 's3://.*/t.csv'")
    mine(f"{s3.url}//s.csv/x {s3.login}", refused="There is no file")
    mine("s.csv -o ''", refused="name is empty")
    mine("s.csv -o ~nobody-here/r.csv", refused="Cannot write")
    mine(f"s.csv -o s3://nowhere/r.csv {s3.login}", refused="Cannot write.*no such bucket")
    mine(f"{s3.url}/s.csv -o {s3.url}/s.csv {s3.login}", refused="one of the input files")
    closed = os.environ["AWS_ENDPOINT_URL"]
    mine(f"{s3.url}/s.csv --storage-options endpoint={closed}", refused="not connect")
    mine("ftp://127.0.0.1/s.csv", refused="a URL starts with s3")
    monkeypatch.setattr(places, "find_spec", lambda _: None)
    for scheme, extra in [("s3", "s3"), ("gs", "gcs"), ("abfss", "azure")]:
        mine(f"{scheme}://127.0.0.1/s.csv", refused=f'install the "{extra}" extra')


@pytest.fixture
def web(tmp_path):
    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    handler = functools.partial(Quiet, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{site.server_port}"
        site.shutdown()


def test_no_secret_reaches_a_message_a_log_or_a_file(web, s3, files, clhui, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    files(
        {"s.parquet": FRAME, "t.csv": "child,parent\ntea,food\n", "o.csv": "order,sku\n1,a\n1,b\n"}
    )
    sales, tree, other, lost = (
        f"http://ann:SECRET@{web}/{name}?sig=SECRET/x&y=SECRET.csv"
        for name in ("s.parquet", "t.csv", "o.csv", "lost.csv")
    )
    printed = [
        clhui("mine", sales, "--taxonomy", tree, "--top-k", 2, "-o", f"r.{extension}")
        for extension in ("html", "xlsx")
    ]
    refused = [
        [other],
        [lost],
        [sales, "-o", lost],
        [sales, "--itemsets", lost],
        ["s3://ann:SEC/SECRET@bucket/s.csv"],
        ["s3://bucket/s.csv?X-Amz-Signature=SECRET"],
        ["s.parquet", "-o", f"{s3.url}/r.csv?sig=SECRET"],
        [other.replace("?", "?a=b c&")],
        ["--storage-options", "key=ann", "secret=SECRET", "o.csv"],
        ["o.csv", "--storage", "secret=SECRET"],
        ["o.csv", "--storage-options=secret=SECRET"],
        ["o.csv", "--storage-options", "SECRET"],
        ["o.csv", "--storage-options", "key=ann", "--max-len", 1, "secret=SECRET"],
        [f"{s3.url}/s.csv", "--storage-options", "pasword=SECRET"],
    ]
    printed += [clhui("mine", "--top-k", 2, *flags, status=2) for flags in refused]
    assert f"Try: clhui mine --top-k 2 http://{web}/o.csv " in printed[2].err
    with zipfile.ZipFile(tmp_path / "r.xlsx") as book:
        cells = book.read("xl/sharedStrings.xml").decode()
    assert ">s.parquet<" in cells
    for text in [cells, (tmp_path / "r.html").read_text(), caplog.text, *map("".join, printed)]:
        assert "SECRET" not in text
    with pytest.raises(InputError) as refusal:
        read_table(lost, ids="tid")
    assert "SECRET" not in "".join(traceback.format_exception(refusal.value))


def test_only_what_a_question_needs_is_fetched(s3, mine, clhui):
    lines = pl.select(tid=pl.int_range(60_000) // 2, item=pl.int_range(60_000) % 2, utility=1)
    lines = lines.with_columns(note=pl.int_range(60_000).hash().cast(pl.String))
    s3.put(
        {f"s/week={n}/0.parquet": lines.with_columns(pl.col("tid") + n * 10**5) for n in range(4)}
    )
    question = f"{s3.url}/s --where 'week >= 2 AND tid < 300000' {s3.login}"
    assert mine(question) == {"0+1": 60_000, "0": 30_000, "1": 30_000}
    assert {path.split("/")[3] for path in s3.sent() if "week" in path} == {"week=2", "week=3"}
    s3.forget()
    command = [sys.executable, "-m", "clhui_frames", "mine", *shlex.split(question), "--top-k", "1"]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "Not opened: 2 files" in said
    assert "Left out: 60,000 lines" in said
    # Only the first file is asked whether the notes are currencies.
    (skipped,) = (size for path, size in s3.sent().items() if "week=3" in path)
    lines[["note"]].write_parquet(notes := io.BytesIO())
    assert skipped < notes.tell()
    assert "180,000 lines, by a condition" in clhui("summary", *shlex.split(question)).out
