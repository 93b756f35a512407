"""Every node that a page could show, and what it is called there."""

import polars as pl

from ...core.taxonomy import SEPARATOR
from ...results.about import FEWEST_BASKETS_NAMED
from .contents import Contents


def named_nodes(contents: Contents) -> pl.DataFrame:
    """Those that are sold or in the rows, with ids as text. In a graph, none has a parent."""
    nodes = in_rows = _named_in_rows(contents)
    if contents.backdrop:
        parent = pl.col("parent") if contents.is_tree else pl.lit(None).alias("parent")
        sold = contents.backdrop.nodes.with_columns(
            pl.col("node").cast(pl.String), parent.cast(pl.String)
        )
        nodes = pl.concat([sold, in_rows.join(sold, "node", "anti")], how="diagonal_relaxed")
    is_in_rows = pl.col("node").is_in(in_rows["node"].implode())
    return _without_rare_names(_told_apart(_with_names(nodes)).with_columns(is_in_rows=is_in_rows))


def _named_in_rows(contents: Contents) -> pl.DataFrame:
    """The nodes of the rows, as far as the rows describe them."""
    texts, numbers = ["node", "parent", "label"], ["level", "utility", "baskets"]
    parts = [
        pl.DataFrame(schema=dict.fromkeys(texts, pl.String) | dict.fromkeys(numbers, pl.Int64))
    ]
    for rows in (excerpt.rows for excerpt in contents.excerpts):
        for ids, labels in contents.kind.sides.items():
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


def _told_apart(nodes: pl.DataFrame) -> pl.DataFrame:
    """A name that several have gets its id beside it, unless a path already is the id."""
    spelled = pl.col("title").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()
    needs_id = spelled.is_duplicated() & (pl.col("other_id") != "")
    return nodes.with_columns(
        pl.when(needs_id).then(pl.format("{} ({})", name, "other_id")).otherwise(name).alias(name)
        for name in ("name", "title")
    )


def _without_rare_names(nodes: pl.DataFrame) -> pl.DataFrame:
    """A rare category is on the page only to hold a product of the rows, and needs no name."""
    is_rare = ~pl.col("is_in_rows") & (pl.col("baskets") < FEWEST_BASKETS_NAMED)
    is_under_rare = pl.col("parent").is_in(pl.col("node").filter(is_rare).implode())
    name = pl.when(is_rare).then(pl.lit("A rare category")).otherwise("name")
    return nodes.with_columns(
        name=name,
        title=pl.when(is_rare | is_under_rare).then(name).otherwise("title"),
        other_id=pl.when(is_rare).then(pl.lit("")).otherwise("other_id"),
    )


def _flat(column: pl.Series) -> pl.Series:
    return column.explode(keep_nulls=False) if column.dtype == pl.List else column
