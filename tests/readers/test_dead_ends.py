"""Inputs that are not what was expected are read, or get a message that leads on."""

import io
import re
import sqlite3
import sys
from contextlib import closing
from math import inf

import pandas as pd
import polars as pl
import pytest

from clhui_frames import (
    InputError,
    mine_clhui,
    read_baskets,
    read_results,
    read_spmf,
    read_table,
    write_results,
)
from clhui_frames.cli import main
from tests.cases import workbook, worths
from tests.readers.test_folders import BOTH, FRAME, LATER, MONDAY, TUESDAY


def test_notes_beside_the_table_hide_no_header(tmp_path, files, mine):
    rows = [["Bon", "Ware", "Betrag"], [1, "tea", 4, None, 6, "in all"], [1, "jam", 2]]
    workbook(tmp_path / "s.xlsx", one=rows)
    files({"s.csv": "Bon,Ware,Betrag,,,\n1,tea,4,,6,in all\n1,jam,2,,,\n"})
    for name in ("s.xlsx", "s.csv"):
        mine(name, refused=r"are 'Bon' .*, 'Ware' .*, 'Betrag' \(numbers, 2 values\)\.")
        assert mine(f"{name} --tid Bon --item Ware --utility Betrag")["jam+tea"] == 6


def test_headers_in_another_script(files, mine):
    files({"s.csv": "小票,货品\n1,米\n1,油\n".encode("gbk")})
    mine("s.csv", refused="--encoding")
    mine("s.csv --encoding gbk", refused=r"'小票' \(numbers.*'货品' \(text.*--tid.*--item")


def test_a_database_is_called_one(tmp_path, mine):
    with closing(sqlite3.connect(tmp_path / "till.db")) as database:
        database.execute("CREATE TABLE sales (tid, item)")
    mine("till.db", refused='till.db is a database.*recipe "From a database"')


def test_spaces_between_items(files, mine):
    files({"s.txt": "oat milk\noat\nmilk oat fig\n", "n.txt": "@ITEM=1=oat\n1 2\n1\n2 1\n"})
    mine("s.txt", refused="--separator ' '")
    mine("s.txt --format baskets", refused="--separator ' '")
    assert mine("s.txt --format baskets --separator ' '")["milk+oat"] == 4
    mine("n.txt", refused="--format spmf")
    assert read_spmf("n.txt")[0]["utility"].to_list() == [1] * 5


def test_a_generator_of_baskets_and_a_frame_of_them():
    baskets = [["oat", "fig"], ["fig", "oat"], ["oat", None]]
    assert worths(mine_clhui(iter(baskets), top_k=1)) == {("fig", "oat"): 4}
    with pytest.raises(InputError, match=r"a basket on each row, pass df.values.tolist\(\)"):
        mine_clhui(pd.DataFrame(baskets), top_k=1)


@pytest.mark.parametrize("text", ["7up,oat\nv8,oat\nb12,fig\n", "rye bread\n\noat,fig\noat\n"])
def test_baskets_that_only_look_like_ids_or_a_title(files, text):
    files({"s.csv": text})
    assert read_baskets("s.csv")["item"].to_list() == re.findall(r"[^,\n]+", text)


def test_folders_as_other_programs_write_them(files, mine):
    litter = {"s/Icon\r": "", "s/store%20id=7/0.parquet:Zone.Identifier": "[ZoneTransfer]"}
    files({"s/store%20id=7/0.parquet": FRAME, "s/store%20id=Caf%E9/0.parquet": LATER, **litter})
    assert mine("s --by 'store id' --top-k 1") == {"7 tea": 7, "Café jam": 10}


def test_a_pattern_in_a_folder_whose_name_looks_like_one(files, mine, tmp_path, monkeypatch):
    files({"[2026]/s/1.csv": MONDAY, "[2026]/s/2.csv": TUESDAY})
    assert mine("[2026]") == BOTH
    monkeypatch.chdir(tmp_path / "[2026]")
    assert mine("'s/*.csv'") == mine("'../*/s/**.csv'") == BOTH


def test_a_pipe_that_lacks_a_character(files, monkeypatch):
    files({"s.csv": "tid,item,額\n1,oat,1\n1,fig,2\n"})
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(pipe := io.BytesIO(), "cp1252"))
    assert main(["summary", "s.csv", "--utility", "額"]) == 0
    sys.stdout.flush()
    assert b"3, from \\u984d" in pipe.getvalue()


def test_infinity_goes_into_a_workbook_and_back(tmp_path):
    rows = pl.DataFrame({"itemset": [["a"]] * 4, "utility": 1, "lift": [inf, -inf, None, 0.1]})
    write_results(rows, tmp_path / "r.xlsx")
    assert read_results(tmp_path / "r.xlsx").equals(rows)


def test_a_very_long_cell(files):
    long = "x" * 140_000
    files({"s.csv": f'tid,item,{long}\n1,oat,"{long}\nmore"\n1,fig,\n'})
    assert read_table("s.csv", ids="item")["item"].to_list() == ["oat", "fig"]


@pytest.mark.parametrize("flags", ["", "--by store", "--where 'store > 0'", "--utility 'qty * 2'"])
def test_a_broken_line_is_named_whichever_keyword_meets_it_first(files, mine, flags):
    files({"s.csv": "tid,item,qty,store\n1,tea,1,1\n1,jam,1,1,oops\n"})
    mine(f"s.csv {flags}", refused="line 3 has more cells")
