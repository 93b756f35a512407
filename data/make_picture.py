"""Takes the picture of the sample's page that the README shows. It needs Chromium."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from playwright.sync_api import sync_playwright

from clhui_frames import explore

DATA = Path(__file__).parent


def main():
    sales, taxonomy = (pl.read_csv(DATA / "grocery" / f"{n}.csv") for n in ("sales", "taxonomy"))
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        explore(sales, taxonomy, by="store", unit="$").save(path := Path(folder) / "page.html")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1140, "height": 700})
        tab.goto(path.as_uri())
        bottom = tab.locator("#map h2").bounding_box()["y"] - 8
        clip = {"x": 0, "y": 0, "width": 1120, "height": bottom}
        tab.screenshot(path=DATA.parent / "docs" / "page.png", full_page=True, clip=clip)


if __name__ == "__main__":
    main()
