import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import polars as pl
import psutil
import pytest
from polars.testing import assert_frame_equal

from benchmarks.datasets import FOLDER
from clhui_frames import InputWarning, find_bundles, mine_clhui, read_results
from tests.cases import DATA, GROCERY, needs_benchmark_data, sample

SAMPLE = [GROCERY / "sales.csv", "--taxonomy", GROCERY / "taxonomy.csv"]


def test_a_pipe_gets_csv_and_the_run_is_explained(clhui):
    paper = DATA / "feacp"
    printed = clhui(
        "mine", paper / "sales.csv", "--taxonomy", paper / "taxonomy.csv", "--minutil", "55%"
    )
    assert printed.out == "itemset,utility,levels\nX | Z,94,1 | 1\nX,75,1\n"
    assert [
        line.partition(" in ")[0].rpartition(".csv")[2] for line in printed.err.splitlines()
    ] == [
        ": 25 lines, 8 baskets, 6 items, 3 levels",
        "Utility: 129, from qty x unit_profit",
        "Threshold: 71 (55% of the total)",
        "Found 2 itemsets",
    ]


def test_a_terminal_gets_the_top_rows(clhui, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    printed = clhui("mine", *SAMPLE, "--minutil", "5%")
    assert len(printed.out.splitlines()) == 21
    assert "Dairy + Drinks" in printed.out
    assert "These are the top 20" in printed.err


def test_flags_are_the_keywords(clhui):
    flags = "--top-k 5 --by store,month --min-len 2 --must-contain Dairy --exclude Wine --metrics"
    clhui(
        "mine",
        *SAMPLE,
        *flags.split(),
        "--algorithm",
        "feacp",
        "--max-results",
        "none",
        "-o",
        "r.parquet",
    )
    keywords = {
        "top_k": 5,
        "min_len": 2,
        "must_contain": "Dairy",
        "exclude": "Wine",
        "metrics": True,
    }
    assert_frame_equal(
        read_results("r.parquet"), mine_clhui(*sample(), by=["store", "month"], **keywords)
    )


def test_bundles_summary_explode_and_report(clhui, tmp_path):
    clhui("bundles", *SAMPLE, "-o", "r.xlsx")
    assert_frame_equal(read_results("r.xlsx"), find_bundles(*sample()))
    assert "baskets               4,000" in clhui("summary", *SAMPLE).out
    assert clhui("bundles", *SAMPLE, "--explode", "--decimal-comma").out.startswith(
        "itemset_id;member;"
    )
    clhui("mine", *SAMPLE, "--top-k", 3, "--by", "store", "-o", "r.html")
    assert "Old Town" in (tmp_path / "r.html").read_text("utf-8")


def save(frame, path, separator=",", comma=False, encoding="utf-8", end="\n", title="", header=str):
    frame = frame.rename(header)
    if path.suffix == ".xlsx":
        frame.write_excel(path, position="B3")
    elif path.suffix == ".parquet":
        frame.write_parquet(path)
    else:
        text = frame.write_csv(separator=separator, decimal_comma=comma, line_terminator=end)
        path.write_bytes((title + text).encode(encoding))
    return path


@pytest.mark.parametrize(
    ("extension", "way"),
    [
        ("csv", {"separator": ";", "comma": True, "encoding": "cp1252", "end": "\r\n"}),
        ("csv", {"comma": True, "encoding": "utf-8-sig", "header": str.upper}),
        ("txt", {"separator": "\t", "encoding": "utf-16", "title": "Export\t\t\n\n"}),
        ("csv", {"separator": "|", "end": "\r", "header": str.title}),
        ("xlsx", {"header": str.title}),
        ("parquet", {}),
    ],
)
@pytest.mark.parametrize(
    ("tree", "flags"), [("taxonomy", []), ("products", ["--levels", "department,category"])]
)
def test_the_sample_saved_in_other_ways(clhui, tmp_path, extension, way, tree, flags):
    clean = [GROCERY / "sales.csv", GROCERY / f"{tree}.csv"]
    saved = [save(pl.read_csv(p), tmp_path / f"{p.stem}.{extension}", **way) for p in clean]
    ours, expected = (
        clhui("mine", sales, "--taxonomy", taxonomy, "--minutil", "1%", "--max-len", 1, *flags).out
        for sales, taxonomy in (saved, clean)
    )
    assert "Crème" in expected
    assert ours == expected


def test_a_price_column_is_not_passed_over(clhui, tmp_path):
    (tmp_path / "s.csv").write_text("tid;item;qty;Price\n1;10;2;1,50 €\n1;9;1;2,00 €\nTotal;;3;\n")
    assert "with --utility, or" in clhui("mine", "s.csv", "--minutil", 1, status=2).err
    flags = ["mine", "s.csv", "--minutil", 5, "--unit-profit", "price"]
    assert "s.csv line 4" in clhui(*flags, status=2).err
    printed = clhui(*flags, "--skip-incomplete")
    assert "Skipped 1 incomplete row" in printed.err
    assert printed.out.splitlines()[1:] == ["9 | 10,5.0,1 | 1"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["none.csv", "--minutil", 1], "There is no file 'none.csv'"),
        ([*SAMPLE, "--minutil", 1, "--item", "sku"], "no column 'sku'.*--item"),
        ([*SAMPLE, "--minutil", 1, "--utility", "net"], "no column 'net'.*--utility"),
        ([*SAMPLE, "--minutil", "lots"], "--minutil must be an amount"),
        ([*SAMPLE, "--minutil", 1, "--max-len", "x"], "--max-len"),
        ([*SAMPLE, "--minutil", 1, "--max-len", 0], "--max-len must be a whole number"),
        ([*SAMPLE, "--minutil", 1, "--decimal", ";"], "--decimal must be"),
        ([*SAMPLE, "--minutil", 1, "--encoding", "klingon"], "klingon"),
        (SAMPLE, "--minutil 500 or .* --top-k 100"),
        ([*SAMPLE, "--minutil", 1, "-o", "no/folder/r.csv"], "Cannot write no/folder/r.csv"),
        ([*SAMPLE, "--minutil", 1, "-o", "r.json"], "end its name in"),
        (["s.csv", "--minutil", 1, "-o", "s.csv"], "one of the input files"),
    ],
)
def test_a_mistake_gets_one_message_before_any_work(clhui, tmp_path, arguments, message):
    (tmp_path / "s.csv").touch()
    printed = clhui("mine", *arguments, status=2)
    (line,) = (line for line in printed.err.splitlines() if not line.startswith("Try: "))
    assert pl.Series([line]).str.contains(f"^clhui: error: .*{message}").all(), line


@needs_benchmark_data
def test_postage_is_pointed_out(clhui):
    columns = "--tid InvoiceNo --item StockCode --qty Quantity --unit-profit UnitPrice"
    printed = clhui("mine", FOLDER / "online_retail.parquet", *columns.split(), "--minutil", "1%")
    assert "--exclude 'DOT'" in printed.err


def test_spmf_in_and_out(clhui, tmp_path):
    (tmp_path / "s.txt").write_text("1 2:8:5 3\n2:1:1\n")
    (tmp_path / "t.txt").write_text("1,7\n2,7\n")
    clhui("mine", "s.txt", "--taxonomy", "t.txt", "--format", "spmf", "--minutil", 8, "-o", "r.txt")
    assert (tmp_path / "r.txt").read_text() == "7 #UTIL: 9\n1 2 #UTIL: 8\n"


def test_help_loads_no_frame_library():
    command = [sys.executable, "-X", "importtime", "-m", "clhui_frames", "mine", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "example:" in run.stdout
    loaded = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "argparse" in loaded
    assert not loaded & {"numba", "numpy", "pandas", "polars", "pyarrow"}


def test_a_reader_that_stops_early_is_no_error():
    command = [sys.executable, "-m", "clhui_frames", "mine", *SAMPLE, "--minutil", "0.5%"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert b"rror" not in process.stderr.read()
        assert process.wait() == 0


def test_flags_for_the_sales_leave_a_plain_taxonomy_alone(clhui, tmp_path):
    (tmp_path / "s.csv").write_text("tid~item~qty\n1~a~1,250\n1~b~1\n")
    (tmp_path / "p.csv").write_text("item,dept,unit_profit\na,A,1.125\nb,B,2.375\n")
    flags = "s.csv --taxonomy p.csv --levels dept --decimal , --separator ~"
    assert "3.78125," in clhui("summary", *flags.split()).out


def test_a_terminal_shows_keys_as_they_are_and_amounts_in_full(clhui, tmp_path, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    rows = "".join(f"2026,\x1b[2JN,1,{item},0.002\n" for item in (100234, 7))
    (tmp_path / "s.csv").write_text("year,store,tid,item,utility\n" + rows)
    flags = ["mine", "s.csv", "--top-k", 1, "--by", "year,store"]
    assert clhui(*flags).out.split()[5:] == ["2026", "[2JN", "7", "+", "100234", "0.004", "1", "1"]
    assert "100234" in clhui(*flags, "--explode").out


@pytest.mark.skipif(sys.platform != "linux", reason="a cap on file size stands for the full disk")
@pytest.mark.parametrize("extension", ["csv", "parquet", "xlsx", "txt", "html"])
@pytest.mark.slow
def test_a_full_disk_is_one_message_and_leaves_the_earlier_file(tmp_path, extension):
    script = """if True:
        import resource, sys
        from clhui_frames.cli import main
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        sys.exit(main())
    """
    target, paper = tmp_path / f"r.{extension}", DATA / "feacp" / "sales.csv"
    target.write_text("last night's")
    command = [sys.executable, "-B", "-c", script, "mine", paper, "--minutil", "1", "-o", target]
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.returncode, "Traceback" in run.stderr) == (2, False), run.stderr
    assert run.stderr.splitlines()[-1] == f"clhui: error: Cannot write {target}: File too large."
    assert [path.read_text() for path in tmp_path.iterdir()] == ["last night's"]


@pytest.mark.skipif(sys.platform != "linux", reason="it sends signals")
def test_a_write_that_is_terminated_leaves_only_the_earlier_file(tmp_path):
    script = """if True:
        import os, signal, sys, polars as pl
        from clhui_frames import write_results
        rows = pl.DataFrame({"itemset": [["tea"]], "utility": 1})
        write_results(rows, sys.argv[1])
        assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
        os.fsync = lambda _: signal.raise_signal(signal.SIGTERM)
        write_results(rows.clear(), sys.argv[1])
    """
    run = subprocess.run([sys.executable, "-c", script, tmp_path / "r.csv"])
    assert run.returncode == -signal.SIGTERM
    assert [read_results(path).height for path in tmp_path.iterdir()] == [1]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it sends signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
@pytest.mark.parametrize(
    "arguments",
    [["compile"], ["mine", DATA / "feacp" / "sales.csv", "--top-k", "1", "--n-jobs", "2"]],
)
def test_a_compile_that_is_stopped_leaves_no_process(tmp_path, name, arguments):
    script = """if True:
        import signal
        from clhui_frames.cli import command
        signal.signal(signal.SIGINT, signal.default_int_handler)
        command()
    """
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_CPU_NAME": "generic"}
    with psutil.Popen([sys.executable, "-c", script, *arguments], env=environment) as run:
        while not (children := run.children()):
            assert run.poll() is None
            time.sleep(0.02)
        run.send_signal(getattr(signal, name))

    def is_working(child):
        with suppress(psutil.NoSuchProcess):
            return child.status() != psutil.STATUS_ZOMBIE

    while any(map(is_working, children)):
        time.sleep(0.02)
    assert not list(tmp_path.rglob("search.*")), "a child went on to compile the search"


@pytest.mark.parametrize("command", [["mine", "--minutil", "1%"], ["bundles"], ["companions"]])
@pytest.mark.parametrize(
    ("lines", "keywords", "cause"),
    [
        ("", {}, "has no lines"),
        ("1,tea,0\n", {}, "a quantity of zero"),
        ("1,tea,1\n", {"where": "qty > 5"}, "keeps none of the 1 line"),
        ("1,tea,1\n", {"exclude": "tea"}, "leaves none of the lines"),
    ],
)
def test_sales_with_no_line_keep_last_nights_report(files, clhui, command, lines, keywords, cause):
    files({"s.csv": f"tid,item,qty\n{lines}", "r.csv": "last night's"})
    flags = [word for name, value in keywords.items() for word in (f"--{name}", value)]
    (said,) = clhui(*command, "s.csv", *flags, "-o", "r.csv", status=2).err.splitlines()
    assert said.startswith("clhui: error:")
    assert cause in said
    assert Path("r.csv").read_text() == "last night's"
    assert cause in clhui("summary", "s.csv", *flags).err
    with pytest.warns(InputWarning) as warned:
        assert find_bundles(pl.read_csv("s.csv"), **keywords).is_empty()
    assert [cause in str(warning.message) for warning in warned] == [True]
