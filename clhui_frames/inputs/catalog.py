"""What was sold meets the taxonomy."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.taxonomy import Taxonomy
from ..errors import InputError, counted, some, warn
from ..frames.findings import Findings
from ..frames.ids import clean_ids, factorize, in_one_spelling, in_one_type
from ..frames.names import only
from ..frames.tables import Table
from ..options import DataOptions, listed
from .edges import link_nodes
from .layout import Layout, SalesLayout, TaxonomyLayout
from .levels import Path, edges_from_levels, keyed_rows, parted_paths, refuse_relisted
from .names import find_nodes
from .prices import prices_of, read_price_list


class Products(NamedTuple):
    """What the nodes are in the caller's own tables."""

    nodes: Array
    items: pl.Series
    """Each of `nodes`, as the sales have it."""
    levels: pl.Schema
    """The columns of `levels=`."""
    paths: dict[str, Path]
    """For each category that they make."""


@dataclass(frozen=True)
class Catalog:
    """A *product* is one distinct row of the sales table's item, level and label columns."""

    taxonomy: Taxonomy
    node: Array
    """For each product, its node, or -1 if it is excluded."""
    prices: pl.DataFrame | None
    """For each product, where unit profits are given by item: see `prices_of`."""
    listed_nodes: int
    """Nodes from this one on are sold items that the taxonomy lacks."""
    products: Products


def build_catalog(
    products: pl.DataFrame,
    line_counts: Array | None,
    taxonomy_table: Table | None,
    layout: Layout,
    options: DataOptions,
) -> Catalog:
    """`line_counts` is how often each product was sold, and is needed where it has a label."""
    sales, listing = layout.sales, layout.taxonomy
    products = pl.DataFrame([clean_ids(column, sales.table) for column in products])
    rows, key, table = pl.DataFrame(), sales.item, sales.table
    if taxonomy_table and listing:
        key, table, amounts = listing.node, listing.table, listed(listing.unit_profit)
        rows = keyed_rows(taxonomy_table.read(listing.ids, amounts), key, table, amounts)
        Findings(taxonomy_table.doubts).report()
    spelled = in_one_spelling(*products, *rows)
    products, rows = (
        pl.DataFrame(spelled[: products.width]),
        pl.DataFrame(spelled[products.width :]),
    )

    hierarchy = listing if listing and listing.has_hierarchy else None
    if hierarchy:
        sold, (child, parent, paths) = products[sales.item], _listed_edges(rows, hierarchy, options)
        levels = only(rows, hierarchy.levels)
    else:
        sold, child, parent, paths = _edges_in_sales(products, sales, options)
        levels = only(products, sales.levels)

    has_parent = parent.is_not_null()
    codes, ids = factorize(pl.concat(in_one_type(child, parent.filter(has_parent), sold)))
    listed_codes, node = np.split(codes, [len(codes) - len(sold)])
    child_node, parent_node = np.split(listed_codes, [len(child)])
    taxonomy = link_nodes(
        ids,
        child_node[has_parent.to_numpy()],
        parent_node,
        table,
        allow_multiple_parents=options.allow_multiple_parents,
    )
    listed_nodes = int(listed_codes.max(initial=-1)) + 1 if hierarchy else len(ids)
    if len(node) and node.min() >= listed_nodes:
        raise InputError(
            f"No sold item is in {table}. {sales.table} column {sales.item!r} has {some(sold)}; "
            f"{table} column {key!r} has {some(child) or 'nothing'}. Most likely one is the "
            "wrong column, or has lost its leading zeros."
        )

    votes = []
    if sales.label:
        votes.append(_without_one_offs(_votes(node, products[sales.label], line_counts)))
    if hierarchy and hierarchy.label:
        votes.append(_votes(child_node[: rows.height], rows[hierarchy.label], None))
    elif listing and listing.label:
        sold_items = pl.DataFrame({"item": products[sales.item].cast(pl.String), "node": node})
        names = pl.DataFrame({"item": rows[key].cast(pl.String), "label": rows[listing.label]})
        named = sold_items.join(names, on="item")
        votes.append(_votes(named["node"].to_numpy(), named["label"], None))
    taxonomy.label_votes = votes

    if options.item is None:
        levels = levels.clear().with_columns(products[sales.item].clear())
    described = Products(node, products[sales.item], levels.schema, paths)

    if excluded := find_nodes(taxonomy, listed(options.exclude), "exclude"):
        node = np.where(taxonomy.at_or_under(excluded)[node], np.int32(-1), node)
    if not options.allow_category_sales:
        _refuse_category_sales(ids, node, parent_node, layout, table)

    prices = None
    if listing and listing.unit_profit:
        prices = prices_of(products[sales.item], rows[key], rows[listing.unit_profit], table)
    elif not isinstance(options.unit_profit, str | None):
        price_list = read_price_list(options.unit_profit, sales.item)
        prices = prices_of(products[sales.item], *price_list, "unit_profit")
    return Catalog(taxonomy, node.copy(), prices, listed_nodes, described)


def _listed_edges(
    rows: pl.DataFrame, listing: TaxonomyLayout, options: DataOptions
) -> tuple[pl.Series, pl.Series, dict[str, Path]]:
    if listing.parent:
        return rows[listing.node], rows[listing.parent], {}
    edges, paths = edges_from_levels(
        rows,
        listing.node,
        listing.levels,
        listing.table,
        leaves_by_path=False,
        separator=options.level_separator,
    )
    if not options.allow_multiple_parents:
        refuse_relisted(edges, listing.table)
    return edges["child"], edges["parent"], paths


def _edges_in_sales(
    products: pl.DataFrame, sales: SalesLayout, options: DataOptions
) -> tuple[pl.Series, pl.Series, pl.Series, dict[str, Path]]:
    """(Each product's id, children, parents, paths.) A line counts under what it carries."""
    item, levels, is_level = sales.item, sales.levels, options.item is None
    if options.levels is None:
        return products[item], products[item].clear(), products[item].clear(), {}
    if is_level and not levels:
        products, item, levels = (
            parted_paths(products[item], options.level_separator),
            "item",
            ["level"],
        )
    edges, paths = edges_from_levels(
        products,
        item,
        levels,
        sales.table,
        leaves_by_path=is_level or not options.allow_multiple_parents,
        separator=options.level_separator,
    )
    sold = edges["child"][: products.height]
    moved = (
        products[item].filter(sold != products[item].cast(pl.String)).unique(maintain_order=True)
    )
    if len(moved) and not is_level:
        warn(
            f"{sales.table} has {counted(len(moved), 'product')} under more than one category: "
            f"{some(moved.sort())}. Each line counts under the category that it carries, as in a "
            "pivot table, and such a product is named by its path."
        )
    return sold, edges["child"], edges["parent"], paths


def _votes(nodes: Array, labels: pl.Series, counts: Array | None) -> pl.DataFrame:
    votes = np.ones(len(nodes), np.int64) if counts is None else counts.astype(np.int64)
    return pl.DataFrame({"node": nodes, "label": labels.cast(pl.String), "votes": votes})


def _without_one_offs(votes: pl.DataFrame) -> pl.DataFrame:
    """Text on just a few of a product's labelled lines, such as "for J. Doe", is not its name."""
    votes, lines = votes.drop_nulls(), pl.col("votes").sum()
    own = lines.over("node", "label")
    return votes.filter((own >= 10) | (5 * own >= lines.over("node")))


def _refuse_category_sales(
    ids: pl.Series, sold: Array, parents: Array, layout: Layout, table: str
) -> None:
    is_category = np.zeros(len(ids) + 1, bool)  # the spare place is for -1
    is_category[parents] = True
    categories = np.unique(sold[is_category[sold]])
    if len(categories):
        raise InputError(
            f"{layout.sales.table} column {layout.sales.item!r} has "
            f"{counted(len(categories), 'item')} with children in {table}: "
            f"{some(ids.gather(categories))}. Most likely item and category numbers overlap: a "
            "product table with levels= keeps them apart. If lines really are sold on a category, "
            "pass allow_category_sales=True."
        )
