"""A page's rows as text, for its script and for its first view."""

from typing import Any, NamedTuple

import polars as pl

from ...results.backdrop import Breakdown, Trends
from ...results.columns import COLUMNS, EXPLANATION, Column
from ...results.display import group_names, printable
from ...results.kinds import ITEMSETS, TABLE
from ..csv_results import csv_lines
from .comparisons import reworded
from .contents import Contents, Excerpt
from .directory import Directory, Name
from .figures import coded, table_columns, tables_for_script
from .outline import outline_for_script, rows_above

MOST_FIGURES = 7
"""Of more columns than this, only the plain ones are shown."""
BREAKDOWN_FIGURES = ["utility", "baskets", "support", "trip_lift", "attach_value"]


class Row(NamedTuple):
    group: str
    sides: list[list[Name]]
    cells: dict[str, str]
    figures: dict[str, Any]


class RowTable:
    def __init__(self, excerpt: Excerpt, directory: Directory) -> None:
        kind = excerpt.result.kind
        self.excerpt, self._directory = excerpt, directory
        self.group_heading = printable(", ".join(excerpt.groups))
        self.side_headings = [COLUMNS[name].heading for name in kind.sides]
        self.columns = _shown_columns(excerpt)
        self._groups = (
            group_names(excerpt.rows.select(excerpt.groups)) or [""] * excerpt.rows.height
        )
        self._sides = [self._places(excerpt.rows[name]) for name in kind.sides]
        rows = excerpt.rows
        if excerpt.firmness:
            self.verdicts = excerpt.firmness.verdicts(rows)
            rows = rows.with_columns(self.verdicts)
            self.columns = reworded(self.columns, excerpt.result.baseline)
        self.cells = table_columns(rows, self.columns, directory.unit)

    def first(self, count: int) -> list[Row]:
        return [
            Row(
                self._groups[row],
                [list(map(self._directory.name_at, side[row])) for side in self._sides],
                {column["name"]: column["texts"][row] for column in self.cells},
                self.excerpt.rows.row(row, named=True),
            )
            for row in range(min(count, self.excerpt.rows.height))
        ]

    def for_script(self, contents: Contents, *, decimal_comma: bool) -> dict[str, Any]:
        header, lines = csv_lines(self.excerpt.result, decimal_comma=decimal_comma)
        return {
            "groupHeading": self.group_heading,
            "sideHeadings": self.side_headings,
            "columns": self.cells,
            "csvHeader": header,
            "group": self._groups,
            "sides": self._sides,
            "csv": lines,
            "breakdown": self._places_among(contents.breakdown),
            "trend": self._places_among(contents.trends),
            "outline": self._outline(),
        }

    def _outline(self) -> dict[str, Any] | None:
        """None unless some mined row refines another, which only a tree of the sales shows."""
        if self.excerpt.result.kind is not ITEMSETS or not self._directory.is_tree:
            return None
        utility = self.excerpt.rows["utility"]
        above = rows_above(self._sides[0], self._groups, utility, self._directory.lineage_of)
        return outline_for_script(above, utility)

    def _places_among(self, part: Breakdown | Trends | None) -> list[int | None]:
        if part is None:
            return []
        places = {tuple(itemset): at for at, itemset in enumerate(part.itemsets.to_list())}
        return [places.get(tuple(itemset)) for itemset in self.excerpt.rows["itemset"].to_list()]

    def _places(self, ids: pl.Series) -> list[list[int]]:
        lists = pl.select(pl.concat_list(pl.lit(ids))).to_series()
        places = lists.list.eval(self._directory.places(pl.element()).drop_nulls())
        return [row or [] for row in places.to_list()]


def breakdown_for_script(breakdown: Breakdown, unit: str) -> dict[str, Any]:
    figures = breakdown.figures
    return {
        **tables_for_script(figures, BREAKDOWN_FIGURES, unit),
        "group": figures["group"].to_list(),
        "groups": group_names(breakdown.keys),
        "listed": coded(figures["listed"]) if "listed" in figures.columns else None,
        "unnamedGroups": breakdown.unnamed_groups,
    }


def _shown_columns(excerpt: Excerpt) -> dict[str, Column | None]:
    """Each with its declaration, unless it is a column of the user's own."""
    rows, kind, own = excerpt.rows, excerpt.result.kind, excerpt.result.own_columns
    # A user may have turned our figures into text.
    figures = {n: c for n, c in own.items() if c.is_number and rows.schema[n].is_numeric()}
    if kind is TABLE:
        return dict.fromkeys(rows.columns) | (own if own == EXPLANATION else figures)
    if len(figures) > MOST_FIGURES:
        spoken_of = {*kind.needs} - {"adjusted_lift"} | {excerpt.times_chance}
        figures = {name: c for name, c in figures.items() if c.is_plain or name in spoken_of}
    added = [name for name in rows.columns if name not in own and name not in excerpt.groups]
    return {**figures, **dict.fromkeys(added)}
