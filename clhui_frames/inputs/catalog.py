"""What was sold meets the taxonomy."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.taxonomy import Taxonomy
from ..errors import InputError, counted, some
from ..frames.ids import clean_ids, factorize, in_one_type
from ..frames.tables import Table
from ..options import DataOptions, listed
from .edges import link_nodes
from .layout import Layout
from .levels import edges_from_levels, keyed_rows, refuse_relisted
from .names import find_nodes
from .prices import prices_of, read_price_list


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
    rows, key, levels, table = products, sales.item, sales.levels, sales.table
    if taxonomy_table and listing:
        key, levels, table = listing.node, listing.levels, listing.table
        amounts = listed(listing.unit_profit)
        rows = keyed_rows(taxonomy_table.read(listing.ids, amounts), key, table, amounts)

    sold = products[sales.item]
    if listing and listing.parent:
        child, parent = rows[key], rows[listing.parent]
    elif options.levels is not None:
        by_path = options.item is None and not listing
        edges = edges_from_levels(rows, key, levels, table, leaves_by_path=by_path)
        if not options.allow_multiple_parents:
            refuse_relisted(edges, table)
        child, parent = edges["child"], edges["parent"]
        sold = sold if listing else child[: len(sold)]
    else:
        child = parent = sold.clear()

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
    listed_nodes = int(listed_codes.max(initial=-1)) + 1 if listing else len(ids)
    if len(node) and node.min() >= listed_nodes:
        raise InputError(
            f"No sold item is in {table}. {sales.table} column {sales.item!r} has {some(sold)}; "
            f"{table} column {key!r} has {some(child) or 'nothing'}. Most likely one is the "
            "wrong column, or has lost its leading zeros."
        )

    votes = []
    if sales.label:
        votes.append(_votes(node, products[sales.label], line_counts))
    if listing and listing.label:
        votes.append(_votes(child_node[: rows.height], rows[listing.label], None))
    taxonomy = replace(taxonomy, label_votes=votes)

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
    return Catalog(taxonomy, node.copy(), prices, listed_nodes)


def _votes(nodes: Array, labels: pl.Series, counts: Array | None) -> pl.DataFrame:
    votes = np.ones(len(nodes), np.int64) if counts is None else counts.astype(np.int64)
    return pl.DataFrame({"node": nodes, "label": labels.cast(pl.String), "votes": votes})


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
