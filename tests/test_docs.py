"""The examples in the docs, the notebooks and the sample are what they claim to be."""

import doctest
import re
import shlex
import shutil

import matplotlib.pyplot as plt
import pytest

import clhui_frames
from benchmarks.bucket import serving
from clhui_frames.cli import main
from clhui_frames.results.columns import COLUMNS
from data import make_grocery
from tests.cases import DATA, GROCERY, ROOT

PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture(scope="module")
def bucket():
    with serving() as server:
        server.create("shop")
        yield server


def named(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


@pytest.mark.slow  # what they print depends on the versions
@named(PAGES)
def test_examples_and_links(path, tmp_path, monkeypatch, bucket):
    monkeypatch.setenv("AWS_ENDPOINT_URL", bucket.address)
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


@pytest.mark.parametrize("name", clhui_frames.__all__)
def test_each_public_name_is_in_the_reference_and_its_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert f"::: clhui_frames.{name}\n" in (ROOT / "docs" / "api.md").read_text("utf-8")
    public = {name: getattr(clhui_frames, name) for name in clhui_frames.__all__}
    example = doctest.DocTestParser().get_doctest(public[name].__doc__, public, name, None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example)
    plt.close("all")
    assert outcome.failed == 0
    assert outcome.attempted or issubclass(public[name], Exception)


def test_each_result_column_is_in_the_docs():
    text = "".join(path.read_text("utf-8") for path in PAGES)
    assert [name for name in COLUMNS if f"`{name}`" not in text] == []


def test_the_changelog_starts_with_this_version():
    versions = re.findall(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.MULTILINE)
    assert versions[0] == clhui_frames.__version__


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^.*pytest$", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE)
    assert command in (ROOT / ".ci" / "run").read_text()


@pytest.mark.slow
@named(sorted((ROOT / "notebooks").glob("*.ipynb")))
def test_notebooks_run_and_are_stored_small_with_their_outputs(path):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(path, 4)
    assert path.stat().st_size < 400_000
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
    NotebookClient(notebook, resources={"metadata": {"path": path.parent}}).execute()


def test_the_sample_is_what_its_script_writes(tmp_path):
    make_grocery.main(tmp_path)
    for path in GROCERY.iterdir():
        assert (tmp_path / path.name).read_bytes() == path.read_bytes()
