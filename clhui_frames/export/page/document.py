"""A page's contents become one HTML file."""

import base64
import hashlib
import json
import re
from importlib.resources import files
from typing import Any

from ...errors import InputError, counted
from ...options import StorageOptions
from ...readers.places import PathLike, Place
from ...results.about import CAVEAT, FEWEST_BASKETS_NAMED
from ...results.columns import COLUMNS, ROW_NUMBER, Column
from ...results.display import printable
from ...results.kinds import CHANGES, TABLE
from ...version import __version__
from ..atomic import replacing
from .chart import panels_of
from .contents import CHART_ROWS, Contents
from .directory import COMPANION_FIGURES, Directory
from .figures import amount, day_in_words, in_series
from .strips import TREND_FIGURES, trends_for_script
from .tables import BREAKDOWN_FIGURES, RowTable, breakdown_for_script
from .timeline import timeline_of

FIRST_ROWS = 25
SCRIPTS = (
    "data dom matching grid table nodes outline trend groups rows filters search treemap map "
    "profile main"
)
"""Each uses only those before it."""
_IMPORT_OR_EXPORT = re.compile(r"^import [^;]*;\n|^export ", re.MULTILINE)


class Page:
    """What `explore` returns. It shows in a notebook, and `save` writes it as one file.

    Examples:
        >>> baskets = [["tea", "jam"], ["milk", "eggs"], ["milk", "rice"], ["eggs", "rice"]] * 50
        >>> page = explore(baskets)
        >>> page
        <Page: 1 bundle>
        >>> page.save("bundles.html")
    """

    def __init__(self, contents: Contents) -> None:
        self._contents = contents

    def __repr__(self) -> str:
        return f"<Page: {self._contents.subject}>"

    def save(
        self, path: PathLike, *, decimal_comma: bool = False, storage_options: StorageOptions = None
    ) -> None:
        """Write the page. An earlier file at that path stays intact until it is complete.

        Args:
            path: A path or URL that ends in `.html`.
            decimal_comma: Have the page save its CSV for an Excel that has decimal commas.
            storage_options: The login and the like, for a URL.
        """
        place = Place.of(path, storage_options)
        if place.suffix != ".html":
            raise InputError(f"Cannot write {place}: a page's name ends in .html.")
        write_page(self._contents, place, decimal_comma=decimal_comma)

    def _repr_html_(self) -> str:
        """A frame of its own keeps its styles, ids and script from the notebook and other pages."""
        # Within single quotes the data's many double ones can stay. One character past Latin-1
        # would double the text's size in memory, which is what marimo limits.
        page = _render(self._contents, decimal_comma=False).replace("&", "&amp;")
        page = page.replace("'", "&#39;").encode("latin-1", "xmlcharrefreplace").decode("latin-1")
        return (
            f'<iframe title="{self._contents.kind.title}" sandbox="allow-scripts allow-downloads" '
            f"width='100%' height='720' style='border: 1px solid #d5dce3' srcdoc='{page}'></iframe>"
            "<p><small>No page above? Trust this notebook, or run the cell again. Or write it with "
            "<code>.save('page.html')</code>, and open that file in a browser.</small></p>"
        )


def write_page(contents: Contents, place: Place, *, decimal_comma: bool) -> None:
    with replacing(place) as file:
        file.write(_render(contents, decimal_comma).encode())


def _render(contents: Contents, decimal_comma: bool) -> str:
    import jinja2

    kind, folder = contents.kind, files(__package__)
    directory = Directory(contents)
    tables = [RowTable(excerpt, directory) for excerpt in contents.excerpts]
    style = (folder / "page.css").read_text("utf-8")
    # Modules that import each other would each need a file, or an address, of their own.
    sources = ((folder / "scripts" / f"{name}.js").read_text("utf-8") for name in SCRIPTS.split())
    script = _IMPORT_OR_EXPORT.sub("", "".join(sources))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals.update(counted=counted)
    environment.filters.update(printable=printable, series=in_series)
    opening = next(table for table in tables if table.excerpt is contents.opening)
    in_csv = opening.excerpt.result.own_columns
    return environment.get_template("page.html").render(
        **contents._asdict(),
        kind=kind,
        asked=contents.excerpts[-1].result.settings,
        why_none=opening.excerpt.result.why_none,
        fewest_baskets=FEWEST_BASKETS_NAMED,
        **_answer(contents, directory),
        total=_total(contents),
        period=_period(contents),
        opening=opening,
        has_names=directory.listed.height > 0,
        is_exploded=ROW_NUMBER in opening.columns,
        first_rows=opening.first(FIRST_ROWS),
        has_map=contents.is_tree,
        left_out=directory.left_out(),
        definitions=(definitions := _definitions(tables, contents)),
        only_in_csv={
            n: c for n, c in in_csv.items() if n not in definitions and opening.excerpt.total
        },
        caveat=CAVEAT,
        version=__version__,
        data=_as_json(_script_data(tables, contents, directory, decimal_comma)),
        style=style,
        script=script,
        digest=_digest,
    )


def _answer(contents: Contents, directory: Directory) -> dict[str, Any]:
    if contents.kind is TABLE or not contents.opening.total:
        return {"best": []}
    pictured, touched = contents.opening.pictured, contents.touched
    timeline = timeline_of(contents.opening)
    return {
        "best": RowTable(pictured, directory).first(CHART_ROWS),
        "timeline": timeline,
        "leads": timeline and RowTable(timeline.leads, directory),
        "times": pictured.times_chance,
        "panels": panels_of(contents),
        "causes": contents.causes,
        "touched_text": touched is not None and amount(touched, contents.unit),
        "baseline": printable(pictured.result.baseline or ""),
    }


def _script_data(
    tables: list[RowTable], contents: Contents, directory: Directory, decimal_comma: bool
) -> dict[str, Any]:
    breakdown = contents.breakdown
    return {
        "noun": contents.kind.noun,
        "lead": next(iter(contents.kind.needs), None),
        "isComparison": contents.kind is CHANGES,
        "rowsLeftOut": sum(excerpt.total - excerpt.rows.height for excerpt in contents.excerpts),
        "pageRows": FIRST_ROWS,
        "total": _total(contents),
        "isTree": contents.is_tree,
        "leftOut": (left_out := directory.left_out()) and left_out._asdict(),
        "nodes": directory.for_script(),
        "companions": directory.companions_for_script(),
        "sheets": [table.for_script(contents, decimal_comma=decimal_comma) for table in tables],
        "breakdown": breakdown and breakdown_for_script(breakdown, contents.unit),
        "trends": contents.trends and trends_for_script(contents.trends, contents.unit),
        "period": _period(contents),
        "only": printable(contents.backdrop.only) if contents.backdrop else "",
        "fewestBaskets": FEWEST_BASKETS_NAMED,
    }


def _period(contents: Contents) -> str:
    if not (contents.backdrop and (days := contents.backdrop.days)):
        return ""
    first, last = day_in_words(days.first), day_in_words(days.last)
    return f"on {first}" if first == last else f"from {first} to {last}"


def _total(contents: Contents) -> dict[str, Any] | None:
    if (backdrop := contents.backdrop) is None:
        return None
    total = backdrop.total_utility
    exact = float(total) if "." in f"{total:f}" else int(total)
    return {"utility": amount(exact, contents.unit), "worth": exact, "baskets": backdrop.baskets}


def _definitions(tables: list[RowTable], contents: Contents) -> dict[str, Column]:
    """Of each figure that can come into view, by the name that it has in the CSV."""
    own = {name: column for table in tables for name, column in table.columns.items() if column}
    names = BREAKDOWN_FIGURES * bool(contents.breakdown) + COMPANION_FIGURES * contents.is_tree
    names += TREND_FIGURES * bool(contents.trends)
    return own | {name: COLUMNS[name] for name in names}


def _as_json(data: object) -> str:
    """With no `<` in it, no name can end its element or open a comment."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
