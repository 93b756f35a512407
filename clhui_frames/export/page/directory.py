"""The products and categories that a page knows by name."""

from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from ...core.floats import MAX_DECIMALS
from ...core.taxonomy import SEPARATOR
from ...options import CompanionOptions
from ..display import as_text, printable
from .contents import Contents
from .figures import shown

LEAST_BYTES = 1_500_000
"""The nodes get this much whatever the rows take, and rare products get no more."""
NODE_BYTES, COMPANION_BYTES = 30, 25
"""What each takes in the page's data, beside its text."""
WEIGHTY_NODES = 3000
COMPANION_FIGURES = ["baskets", "attach_rate", "adjusted_lift", "extra_utility"]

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
    utility: str


class Directory:
    """The page's script knows a node by its place in `listed`."""

    def __init__(self, contents: Contents, room: int) -> None:
        """`room` is the bytes that the page has to spare."""
        named, self._companions = _named_in_rows(contents), contents.companions
        self.is_tree = self._companions is not None
        nodes = named
        if contents.nodes is not None:
            parent = pl.col("parent") if self.is_tree else pl.lit(None).alias("parent")
            sold = contents.nodes.with_columns(
                pl.col("node").cast(pl.String), parent.cast(pl.String)
            )
            nodes = pl.concat([sold, named.join(sold, "node", "anti")], how="diagonal_relaxed")
        nodes = _with_names(nodes)

        is_listed = pl.col("node").is_in(self._chosen(nodes, named["node"], room).implode())
        self.listed = nodes.filter(is_listed).with_row_index("place")
        self._unlisted = nodes.filter(~is_listed).with_columns(above=self._parents())

    def places(self, ids: pl.Expr) -> pl.Expr:
        """Null for a node that is not listed."""
        known, places = self.listed["node"], self.listed["place"].cast(pl.Int64)
        return ids.cast(pl.String).replace_strict(
            known, places, default=None, return_dtype=pl.Int64
        )

    def name_at(self, place: int) -> Name:
        titles, above = [], place
        while above != TOP:
            titles.append(printable(self.listed["title"][above]))
            above = self._above[above]
        return Name(place, titles[0], STEP.join(titles[:0:-1]))

    def left_out(self) -> LeftOut | None:
        if self._unlisted.is_empty():
            return None
        (utility,) = shown(self._unlisted_by_parent.sum()["utility"])
        most = self._unlisted["baskets"].top_k(1).item()
        return LeftOut(self._unlisted.height, most, utility)

    def for_script(self) -> dict[str, Any]:
        """Column by column, which takes half the bytes of a list of objects."""
        name, title = self.listed["name"], self.listed["title"]
        above, counts, utility = self._unlisted_by_parent
        return {
            "name": as_text(name, None),
            "id": as_text(self.listed["other_id"], None),
            "isCode": (name != title).cast(pl.Int8).to_list(),
            "parent": self._above.to_list(),
            "level": self.listed["level"].to_list(),
            "utility": shown(self.listed["utility"]),
            "baskets": self.listed["baskets"].to_list(),
            "companions": self._companions_as_text(),
            "unlisted": dict(zip(above, zip(counts, shown(utility), strict=True), strict=True)),
        }

    @cached_property
    def _unlisted_by_parent(self) -> pl.DataFrame:
        """What is under a category that is not listed itself counts in that one's utility."""
        under_listed = self._unlisted.drop_nulls("above").group_by("above")
        return under_listed.agg(pl.len(), pl.sum("utility").round(MAX_DECIMALS)).sort("above")

    @cached_property
    def _above(self) -> pl.Series:
        return self.listed.select(self._parents()).to_series()

    def _parents(self) -> pl.Expr:
        parent = pl.col("parent")
        return pl.when(parent.is_null()).then(TOP).otherwise(self.places(parent))

    def _chosen(self, nodes: pl.DataFrame, needed: pl.Series, room: int) -> pl.Series:
        """Those that the rows need, the categories, and then the products that fit."""
        node, counts = pl.col("node"), pl.lit(0)
        if self._companions is not None:
            owners = self._companions["node"].cast(pl.String).value_counts()
            counts = node.replace_strict(*owners, default=0, return_dtype=pl.Int64)
        size = pl.col("name").str.len_bytes() + pl.col("other_id").str.len_bytes()
        # A rare product may still be worth much, or lose much, and the map must then have it.
        is_weighty = pl.col("utility").abs().rank("ordinal", descending=True) <= WEIGHTY_NODES
        is_needed, is_category = (
            node.is_in(needed.implode()),
            node.is_in(pl.col("parent").implode()),
        )
        is_common = pl.col("baskets") >= CompanionOptions.min_baskets
        limit = (
            pl.when(is_category | is_weighty | is_common)
            .then(max(room, LEAST_BYTES))
            .otherwise(LEAST_BYTES)
        )
        chosen = (
            nodes.with_columns(size=NODE_BYTES + size + COMPANION_BYTES * counts)
            .sort(~is_needed, ~is_category, ~is_weighty, -pl.col("baskets"), maintain_order=True)
            .filter(is_needed | (pl.col("size").cum_sum() <= limit))
        )
        parts = [chosen]
        while (parents := parts[-1]["parent"].drop_nulls().unique()).len():
            parts.append(nodes.filter(node.is_in(parents.implode())))
        return pl.concat(part["node"] for part in parts)

    def _companions_as_text(self) -> list[str]:
        """For each node, `place figure figure ...` for each companion, joined by `;`."""
        texts = [""] * self.listed.height
        if self._companions is None:
            return texts
        rows = self._companions.with_columns(self.places(pl.col("node", "companion"))).drop_nulls(
            "node"
        )
        cells = [shown(rows[name]) for name in ["companion", *COMPANION_FIGURES]]
        for node, *row in zip(rows["node"], *cells, strict=True):
            texts[node] += ";" * bool(texts[node]) + " ".join(row)
        return texts


def _named_in_rows(contents: Contents) -> pl.DataFrame:
    """The nodes of the rows, as far as the rows describe them."""
    texts, numbers = ["node", "parent", "label"], ["level", "utility", "baskets"]
    parts = [
        pl.DataFrame(schema=dict.fromkeys(texts, pl.String) | dict.fromkeys(numbers, pl.Int64))
    ]
    for rows, *_ in contents.sheets:
        for ids, labels in contents.genre.sides.items():
            node = _flat(rows[ids]).cast(pl.String)
            facts = {"label": labels, "level": "levels"}
            known = {
                fact: _flat(rows[name]) for fact, name in facts.items() if name in rows.columns
            }
            known = {fact: values for fact, values in known.items() if len(values) == len(node)}
            parts.append(pl.DataFrame({"node": node, **known}))
    named = pl.concat(parts, how="diagonal_relaxed").drop_nulls("node")
    label = pl.col("label").fill_null(pl.col("node"))
    return named.unique("node", keep="first", maintain_order=True).with_columns(label)


def _with_names(nodes: pl.DataFrame) -> pl.DataFrame:
    """`title` is the label without its path, and `name` that without a code's category.

    `other_id` is the id, where neither of them shows it.
    """
    node, parent, label, title, name = map(pl.col, ["node", "parent", "label", "title", "name"])
    nodes = nodes.with_columns(title=label.str.strip_prefix(parent + SEPARATOR).fill_null(label))
    category = parent.replace_strict(
        nodes["node"], nodes["title"], default=None, return_dtype=pl.String
    )
    nodes = nodes.with_columns(name=title.str.strip_suffix(" (" + category + ")").fill_null(title))
    return nodes.with_columns(
        other_id=pl.when((node == name) | (node == label)).then(pl.lit("")).otherwise(node)
    )


def _flat(column: pl.Series) -> pl.Series:
    return column.explode(keep_nulls=False) if column.dtype == pl.List else column
