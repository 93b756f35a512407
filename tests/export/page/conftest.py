import os
import shutil

import pytest

from clhui_frames import prepare, read_results, write_results
from tests.cases import sample

BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
CELLS = """rows => rows.map(row => [...row.cells].map(cell => {
    const names = [...cell.querySelectorAll("a")].map(link => link.textContent);
    return names.length ? names.join(" + ") : cell.textContent;
}))"""


class Reader:
    """Someone with a page open. What Playwright's page or frame can do, this can too."""

    def __init__(self, tab, folder):
        self.tab, self.folder = tab, folder

    def __getattr__(self, name):
        return getattr(self.tab, name)

    def settle(self):
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done, 30)))")

    def text(self, selector):
        return " ".join(self.inner_text(selector).split())

    def texts(self, selector):
        return self.locator(selector).all_text_contents()

    def each(self, selector, script):
        return self.locator(selector).evaluate_all(f"all => all.map({script})")

    def rows(self, within="#table"):
        lines = self.locator(f"{within} tbody").first.locator(":scope > tr:not(.details)")
        return lines.evaluate_all(CELLS)

    def flatten(self):
        self.get_by_role("button", name="Flat table").click()
        return self

    def names(self):
        return [row[0] for row in self.rows()]

    def follow(self, within, name):
        self.locator(within).locator("a", has=self.get_by_text(name, exact=True)).first.click()
        self.settle()

    def look_up(self, name):
        self.fill("#search", name)
        self.press("#search", "Enter")
        self.settle()

    def back(self):
        self.evaluate("history.back()")
        self.wait_for_timeout(150)
        self.settle()

    def download(self, within="#table"):
        with getattr(self.tab, "page", self.tab).expect_download() as download:
            self.locator(within).get_by_role("button", name="Save as CSV").click()
        download.value.save_as(path := self.folder / download.value.suggested_filename)
        return path

    def saved(self, within="#table"):
        return read_results(self.download(within))


@pytest.fixture(scope="module")
def shop():
    return prepare(*sample(), by=["store", "month"])


@pytest.fixture(scope="module")
def mined(shop):
    return shop.mine(top_k=300, metrics=True)


# For a module, since Playwright's event loop would be in the way of other modules' own.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def read(browser, tmp_path):
    """Opens a file, a Page or a result. The test fails if the page logs or requests anything."""
    complaints, contexts = [], []

    def read(source, *, width=1200, scripts=True, **keywords):
        path = tmp_path / f"{len(contexts)}.html"
        if isinstance(source, os.PathLike):
            path = source
        elif hasattr(source, "save"):
            source.save(path, **keywords)
        else:
            write_results(source, path, **keywords)
        size = {"width": width, "height": 700}
        contexts.append(browser.new_context(viewport=size, java_script_enabled=scripts))
        tab = contexts[-1].new_page()
        tab.set_default_timeout(15_000)
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, lambda complaint: complaints.append(complaint))
        tab.on("request", lambda sent: sent.url == path.as_uri() or complaints.append(sent.url))
        tab.goto(path.as_uri())
        reader = Reader(tab, tmp_path)
        if scripts:
            reader.settle()
        return reader

    read.complaints = complaints
    yield read
    for context in contexts:
        context.close()
    assert not complaints
