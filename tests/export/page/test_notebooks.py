"""The page as a notebook's output, in a browser."""

import re
import sys

import pytest

from clhui_frames import explore
from tests.export.page.test_odd_data import paired

pytestmark = pytest.mark.slow


def test_two_pages_in_a_notebook_leave_each_other_and_the_notebook_alone(read, shop, tmp_path):
    pages = "".join(shop.explore(top_k)._repr_html_() for top_k in (3, 2))
    (path := tmp_path / "notebook.html").write_text(
        f"<meta charset=utf-8><h1>Notes</h1>{pages}", "utf-8"
    )
    notebook = read(path)
    first, second = (type(notebook)(frame, tmp_path) for frame in notebook.frames[1:])
    first.follow(".lede", "Wine")
    second.fill("#text", "pasta")
    assert (first.text("#profile h1"), first.input_value("#text")) == ("Wine", "")
    assert second.saved()["itemset"].to_list() == [["Pasta", "Sauces"]]
    assert notebook.url == path.as_uri()
    assert notebook.evaluate("getComputedStyle(document.body).marginLeft") == "8px"
    notebook.back()
    assert first.is_visible("#answer")


def test_a_notebook_that_strips_the_frame_still_says_what_to_do(shop):
    output = shop.explore()._repr_html_()
    outside = re.sub("<iframe.*</iframe>", "", output, flags=re.DOTALL)
    assert "Trust this notebook" in outside


def test_a_notebooks_output_is_hardly_larger_than_the_file_and_keeps_every_name(read, tmp_path):
    names = ["緑茶 🍵", 'L\'été &amp; "co"', *(f"item {number}" for number in range(400))]
    page = explore(paired(names))
    page.save(file := tmp_path / "page.html")
    output = page._repr_html_()
    assert sys.getsizeof(output) < 1.05 * file.stat().st_size
    (path := tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{output}", "utf-8")
    notebook = read(path)
    framed = type(notebook)(notebook.frames[1], tmp_path)
    assert framed.saved().equals(read(file).saved())


def test_a_viewer_that_forbids_downloads_is_named_as_the_cause(read, shop, tmp_path):
    viewer = shop.explore()._repr_html_().replace(" allow-downloads", "")
    (path := tmp_path / "viewer.html").write_text(f"<meta charset=utf-8>{viewer}", "utf-8")
    framed, alone = read(path).frames[1], read(shop.explore())
    framed.get_by_role("button", name="Save as CSV").click()
    assert "this viewer forbids it" in framed.inner_text("#table")
    alone.download()
    assert "forbids" not in alone.text("#table")
    read.complaints[:] = [c for c in read.complaints if "Download is disallowed" not in c.text]
