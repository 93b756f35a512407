"""The examples in the docs, the notebooks and the sample are what they claim to be."""

import doctest
import re
import shlex
import shutil
from dataclasses import fields

import nbformat
import pytest
from nbclient import NotebookClient

from clhui_frames.cli import main
from clhui_frames.options import DataOptions, SearchOptions
from clhui_frames.readers.dialect import Dialect
from data import make_grocery
from tests.cases import DATA, GROCERY, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def named(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


@named(PAGES)
def test_examples_and_links(path, tmp_path, monkeypatch):
    shutil.copytree(DATA, tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    flags = doctest.NORMALIZE_WHITESPACE
    assert (
        doctest.testfile(
            str(path), module_relative=False, optionflags=flags, encoding="utf-8"
        ).failed
        == 0
    )
    text = path.read_text("utf-8")
    for command in re.findall(r"(?:^\$ |&& \.venv/bin/)clhui (.*)", text, re.MULTILINE):
        assert main(shlex.split(command)) == 0
    for link in re.findall(r"\]\(([^):#]+)[)#]", text):
        assert (path.parent / link).exists(), link


def test_every_keyword_is_documented():
    text = "".join(path.read_text("utf-8") for path in PAGES)
    names = [
        field.name for record in (DataOptions, SearchOptions, Dialect) for field in fields(record)
    ]
    assert [name for name in names if f"`{name}" not in text] == []


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^.*pytest$", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE)
    assert command in (ROOT / ".ci" / "run").read_text()


@named(sorted((ROOT / "notebooks").glob("*.ipynb")))
def test_notebooks_run_and_are_stored_small_with_their_outputs(path):
    notebook = nbformat.read(path, 4)
    assert path.stat().st_size < 400_000
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
    NotebookClient(notebook, resources={"metadata": {"path": path.parent}}).execute()


def test_the_sample_is_what_its_script_writes(tmp_path):
    make_grocery.main(tmp_path)
    for path in GROCERY.iterdir():
        assert (tmp_path / path.name).read_bytes() == path.read_bytes()
