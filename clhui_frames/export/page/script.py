"""The page's script, and the data that it reads."""

import json
import re
from importlib.resources import files

from ...results.about import FEWEST_BASKETS_NAMED
from ...results.display import printable
from ...results.kinds import CHANGES
from .contents import Contents
from .directory import Directory
from .strips import trends_for_script
from .tables import RowTable, breakdown_for_script

FIRST_ROWS = 25
MODULES = (
    "data dom matching grid table nodes outline trend groups rows filters search treemap map "
    "profile main"
)
"""Each uses only those before it."""
_IMPORT_OR_EXPORT = re.compile(r"^import [^;]*;\n|^export ", re.MULTILINE)


def joined_script() -> str:
    """Modules that import each other would each need a file, or an address, of their own."""
    folder = files(__package__) / "scripts"
    sources = ((folder / f"{name}.js").read_text("utf-8") for name in MODULES.split())
    return _IMPORT_OR_EXPORT.sub("", "".join(sources))


def data_for_script(
    tables: list[RowTable], contents: Contents, directory: Directory, decimal_comma: bool
) -> str:
    """As JSON. With no `<` in it, no name can end its element or open a comment."""
    breakdown = contents.breakdown
    data = {
        "noun": contents.kind.noun,
        "lead": next(iter(contents.kind.needs), None),
        "isComparison": contents.kind is CHANGES,
        "rowsLeftOut": sum(excerpt.total - excerpt.rows.height for excerpt in contents.excerpts),
        "pageRows": FIRST_ROWS,
        "total": contents.all_sales,
        "isTree": contents.is_tree,
        "leftOut": (left_out := directory.left_out()) and left_out._asdict(),
        "nodes": directory.for_script(),
        "companions": directory.companions_for_script(),
        "sheets": [table.for_script(contents, decimal_comma=decimal_comma) for table in tables],
        "breakdown": breakdown and breakdown_for_script(breakdown, contents.unit),
        "trends": contents.trends and trends_for_script(contents.trends, contents.unit),
        "span": contents.span,
        "only": printable(contents.backdrop.only) if contents.backdrop else "",
        "isFiltered": bool(contents.backdrop and contents.backdrop.is_filtered),
        "fewestBaskets": FEWEST_BASKETS_NAMED,
    }
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
