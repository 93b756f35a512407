"""The products and categories that a page knows by name."""

from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from ...core.floats import MAX_DECIMALS
from ...results.display import as_text, printable
from .budget import fitting
from .contents import Contents
from .figures import coded, shown, tables_for_script
from .names import named_nodes

COMPANION_FIGURES = ["baskets", "attach_rate", "trip_lift", "extra_utility"]

STEP = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "
TOP = -1
"""The place of what is above level 1."""


class Name(NamedTuple):
    place: int
    title: str
    path: str
    """The categories above it, from the top."""


class LeftOut(NamedTuple):
    nodes: int
    most_baskets: int
    utility: str | None
    """None in a graph, where it would count a product again in each of its categories."""


class Directory:
    """The page's script knows a node by its place in `listed`."""

    def __init__(self, contents: Contents) -> None:
        nodes, self._companions = named_nodes(contents), contents.companions
        self.unit, self.is_tree = contents.unit, contents.is_tree
        is_listed = pl.col("node").is_in(fitting(nodes, contents).implode())
        self.listed = nodes.filter(is_listed).with_row_index("place")
        self._unlisted = nodes.filter(~is_listed).with_columns(above=self._parents())

    def places(self, ids: pl.Expr) -> pl.Expr:
        """Null for a node that is not listed."""
        known, places = self.listed["node"], self.listed["place"].cast(pl.Int64)
        return ids.cast(pl.String).replace_strict(
            known, places, default=None, return_dtype=pl.Int64
        )

    def lineage_of(self, place: int) -> list[int]:
        """The node, and then those above it."""
        return [] if place == TOP else [place, *self.lineage_of(self._above[place])]

    def name_at(self, place: int) -> Name:
        title, *above = (printable(self.listed["title"][at]) for at in self.lineage_of(place))
        return Name(place, title, STEP.join(above[::-1]))

    def left_out(self) -> LeftOut | None:
        if self._unlisted.is_empty():
            return None
        (utility,) = shown(self._unlisted_by_parent.sum()["utility"], self.unit)
        most = self._unlisted["baskets"].top_k(1).item()
        return LeftOut(self._unlisted.height, most, utility if self.is_tree else None)

    def for_script(self) -> dict[str, Any]:
        """Column by column, which takes half the bytes of a list of objects."""
        name, title = self.listed["name"], self.listed["title"]
        above, counts, utility = self._unlisted_by_parent
        return {
            "name": as_text(name, None),
            "id": as_text(self.listed["other_id"], None),
            "isCode": (name != title).cast(pl.Int8).to_list(),
            "parent": self._above,
            "level": self.listed["level"].to_list(),
            "utility": shown(self.listed["utility"], self.unit),
            "worth": self.listed["utility"].to_list(),
            "baskets": self.listed["baskets"].to_list(),
            "unlisted": dict(
                zip(above, zip(counts, shown(utility, self.unit), strict=True), strict=True)
            ),
        }

    def companions_for_script(self) -> dict[str, Any] | None:
        if self._companions is None:
            return None
        best, by_node = self._companions
        nodes = self.listed.select("node").join(
            by_node.cast({"node": pl.String}), "node", "left", maintain_order="left"
        )
        rows = best.with_columns(
            of=self.places(pl.col("node")), companion=self.places(pl.col("companion"))
        ).drop_nulls("of")
        return {
            "companion": rows["companion"].to_list(),
            "count": nodes["count"].to_list(),
            "whyNone": coded(nodes["why_none"]),
            **tables_for_script(rows, COMPANION_FIGURES, self.unit),
        }

    @cached_property
    def _unlisted_by_parent(self) -> pl.DataFrame:
        """What is under a category that is not listed itself counts in that one's utility."""
        under_listed = self._unlisted.drop_nulls("above").group_by("above")
        return under_listed.agg(pl.len(), pl.sum("utility").round(MAX_DECIMALS)).sort("above")

    @cached_property
    def _above(self) -> list[int]:
        return self.listed.select(self._parents()).to_series().to_list()

    def _parents(self) -> pl.Expr:
        parent = pl.col("parent")
        return pl.when(parent.is_null()).then(TOP).otherwise(self.places(parent))
