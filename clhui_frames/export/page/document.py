"""A page's contents become one HTML file."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from ...core.forks import refuse_fork
from ...errors import InputError, counted
from ...options import StorageOptions
from ...readers.places import PathLike, Place
from ...results.about import CAVEAT, FEWEST_BASKETS_NAMED
from ...results.columns import COLUMNS, ROW_NUMBER, Column
from ...results.display import printable
from ...results.kinds import TABLE
from ...version import __version__
from ..atomic import replacing
from .chart import expected_baskets, panels_of
from .contents import CHART_ROWS, Contents
from .directory import COMPANION_FIGURES, Directory
from .figures import amount, in_series
from .script import FIRST_ROWS, data_for_script, joined_script
from .strips import TREND_FIGURES
from .tables import BREAKDOWN_FIGURES, RowTable
from .timeline import timeline_of

if TYPE_CHECKING:
    from jinja2 import Template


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
    refuse_fork()
    directory = Directory(contents)
    tables = [RowTable(excerpt, directory) for excerpt in contents.excerpts]
    opening = next(table for table in tables if table.excerpt is contents.opening)
    definitions = _definitions(tables, contents)
    in_csv = opening.excerpt.result.own_columns if opening.excerpt.total else {}
    return _template().render(
        **contents._asdict(),
        kind=contents.kind,
        asked=contents.excerpts[-1].result.settings,
        why_none=opening.excerpt.result.why_none,
        fewest_baskets=FEWEST_BASKETS_NAMED,
        **_answer(contents, directory),
        total=contents.all_sales,
        span=contents.span,
        has_currencies=contents.has_currencies,
        opening=opening,
        has_names=directory.listed.height > 0,
        is_exploded=ROW_NUMBER in opening.columns,
        first_rows=opening.first(FIRST_ROWS),
        has_map=contents.is_tree,
        left_out=directory.left_out(),
        definitions=definitions,
        only_in_csv={name: column for name, column in in_csv.items() if name not in definitions},
        caveat=CAVEAT,
        version=__version__,
        data=data_for_script(tables, contents, directory, decimal_comma),
        style=(files(__package__) / "page.css").read_text("utf-8"),
        script=joined_script(),
        digest=_digest,
    )


@cache
def _template() -> "Template":
    """Compiling it takes longer than all else on a small page."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals.update(counted=counted, expected=expected_baskets)
    environment.filters.update(printable=printable, series=in_series)
    return environment.get_template("page.html")


def _answer(contents: Contents, directory: Directory) -> dict[str, Any]:
    if contents.kind is TABLE or not contents.opening.total:
        return {"best": []}
    pictured, touched = contents.opening.pictured, contents.touched
    timeline = timeline_of(contents.opening)
    return {
        "best": RowTable(pictured, directory).first(CHART_ROWS),
        "timeline": timeline,
        "leads": timeline and RowTable(timeline.leads, directory),
        "times": (times := pictured.times_chance),
        "times_heading": times and COLUMNS[times].heading,
        "panels": panels_of(contents),
        "causes": contents.causes,
        "touched_text": touched is not None and amount(touched, contents.unit),
        "baseline": printable(pictured.result.baseline or ""),
    }


def _definitions(tables: list[RowTable], contents: Contents) -> dict[str, Column]:
    """Of each figure that can come into view, by the name that it has in the CSV."""
    own = {name: column for table in tables for name, column in table.columns.items() if column}
    names = BREAKDOWN_FIGURES * bool(contents.breakdown) + COMPANION_FIGURES * contents.is_tree
    names += TREND_FIGURES * bool(contents.trends)
    return own | {name: COLUMNS[name] for name in names}


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
