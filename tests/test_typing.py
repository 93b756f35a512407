"""What a type checker sees, and that it is what the keywords, the flags and the docs say."""

import inspect
import re
import textwrap
from dataclasses import fields
from typing import Literal, get_args, get_origin

import polars as pl
import pytest

import clhui_frames
from clhui_frames.cli.arguments import build_parser
from clhui_frames.options import (
    DECLARED,
    CompanionOptions,
    CompareOptions,
    CoverOptions,
    CustomerOptions,
    DataOptions,
    RuleOptions,
    RunOptions,
    SearchOptions,
)
from clhui_frames.readers.dialect import Dialect
from tests.cases import ROOT

SCRIPT = """
    import pandas as pd
    import polars as pl
    import clhui_frames as clhui
    from clhui_frames import mine_clhui, prepare

    df, frame = pd.DataFrame(), pl.DataFrame()
    mine_clhui(df, None, 5, max_len=3, top_k=10, keep="closed", tid=["a", "b"], unit_profit={1: 2})
    prepare(df, date=False, where=pl.col("a") > 1, by=["a", pl.col("b"), pd.Grouper(key="c")])
    prepare(df, date=True)  # error
    mine_clhui(df, None, 5, max_lenn=3)  # error
    mine_clhui(df, None, 5, top_k="ten")  # error
    mine_clhui(df, None, 5, algorithm="efim")  # error
    mine_clhui("sales.csv", None, 5)  # error
    prepare(df).mine(5, tid="receipt")  # error
    clhui.find_bundels  # error
    reveal_type(mine_clhui(df, frame, 5))  # pandas
    reveal_type(mine_clhui(frame, df, 5))  # polars
    reveal_type(mine_clhui(frame.lazy(), top_k=5))  # polars
    reveal_type(prepare(df).find_bundles())  # pandas
    reveal_type(prepare(frame.lazy()).mine(5))  # polars
    reveal_type(clhui.measure_itemsets([["a", "b"]], prepare(df)))  # pandas
    reveal_type(clhui.association_rules(df, frame, min_confidence=0.5))  # polars
    reveal_type(clhui.explode_members(df))  # pandas
    reveal_type(clhui.explode_members(frame, prepare(df)))  # polars
    reveal_type(clhui.explain_bundle(["a", "b"], df, min_baskets=5))  # pandas
    reveal_type(clhui.cover_itemsets(df, frame, pick=10, every="month"))  # polars
    reveal_type(clhui.find_customers("a", df, customer="c", lacking=["b"]))  # pandas
    reveal_type(prepare(frame).compare_itemsets(df, every="week", window=13, lag=52))  # polars
    mine_clhui(df, None, 5, every="fortnight")  # error
    mine_clhui(df, None, 5, lag=1)  # error
    prepare(df).cover_itemsets(df, pick="ten")  # error
"""

TAKES = {
    "mine_clhui": [DataOptions, SearchOptions],
    "find_bundles": [DataOptions, SearchOptions],
    "explore": [DataOptions, SearchOptions],
    "prepare": [DataOptions],
    "measure_itemsets": [DataOptions, RunOptions],
    "association_rules": [DataOptions, RuleOptions],
    "find_companions": [DataOptions, CompanionOptions],
    "compare_itemsets": [DataOptions, CompareOptions],
    "cover_itemsets": [DataOptions, CoverOptions],
    "find_customers": [DataOptions, CustomerOptions],
    "explain_bundle": [DataOptions, SearchOptions],
    "find_baskets": [DataOptions, RunOptions],
}
COMMANDS = {
    "mine": "mine_clhui",
    "bundles": "find_bundles",
    "summary": "prepare",
    "companions": "find_companions",
    "compare": "compare_itemsets",
    "customers": "find_customers",
    "explain": "explain_bundle",
}


def keywords_of(function):
    parameters = inspect.signature(function).parameters
    return {name: parameter for name, parameter in parameters.items() if name in DECLARED}


@pytest.mark.slow
def test_mypy_checks_a_users_script(tmp_path, monkeypatch):
    from mypy import api as mypy

    monkeypatch.chdir(ROOT)
    script = textwrap.dedent(SCRIPT)
    (tmp_path / "script.py").write_text(script)
    report, *_ = mypy.run([str(tmp_path / "script.py")])
    said = re.findall(r'script.py:(\d+): (?:(error)|note: Revealed type is "(\w+))', report)
    expected = {
        number: line.partition("# ")[2]
        for number, line in enumerate(script.splitlines(), 1)
        if "# " in line
    }
    assert {int(number): error or library for number, error, library in said} == expected, report


@pytest.mark.parametrize("name", TAKES)
def test_a_signature_has_each_declared_keyword_with_its_type(name):
    declared = {field.name: field.type for record in TAKES[name] for field in fields(record)}
    keywords = keywords_of(getattr(clhui_frames, name))
    assert set(keywords) == set(declared)
    types = {k: eval(t, {"pl": pl}) if isinstance(t, str) else t for k, t in declared.items()}
    differ = {k for k, parameter in keywords.items() if parameter.annotation != types[k]}
    assert differ == {"unit_profit"}  # its frames are named only where Polars may be imported

    if name != "prepare":
        method = getattr(clhui_frames.Dataset, name.removesuffix("_clhui"))
        assert set(keywords_of(method)) == set(declared) - {f.name for f in fields(DataOptions)}


def test_choices_are_literals():
    choices = [field for field in DECLARED.values() if isinstance(field.metadata["takes"], tuple)]
    types = [get_args(f.type)[0] if f.default is None else f.type for f in choices]
    assert list(map(get_origin, types)) == [Literal] * 3


@pytest.mark.parametrize("command", COMMANDS)
def test_each_keyword_is_a_flag(command, capsys):
    with pytest.raises(SystemExit):
        build_parser().parse_args([command, "--help"])
    flags = set(re.findall(r"^  --([\w-]+)", capsys.readouterr().out, re.MULTILINE))
    keywords = keywords_of(getattr(clhui_frames, COMMANDS[command]))
    assert {name.replace("_", "-") for name in keywords} <= flags


def test_each_keyword_is_in_the_docs():
    text = "".join(path.read_text("utf-8") for path in (ROOT / "docs").glob("*.md"))
    names = [*DECLARED, *(field.name for field in fields(Dialect))]
    assert [name for name in names if not re.search(f"`{name}[`=]", text)] == []
