"""What the members of a result are in the caller's own tables, for joins and filters."""

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.lists import renumbering
from ..core.taxonomy import Taxonomy
from ..engine.loaded import Loaded
from ..errors import InputError, counted, some, warn
from ..frames.ids import clean_ids, factorize
from ..inputs.catalog import Products
from ..inputs.levels import Path
from ..inputs.names import look_up
from ..results.columns import is_declared
from ..results.result import Result

ITEM = "item"


def with_products(exploded: Result, data: Loaded) -> Result:
    """It adds ITEM, and a column for each level."""
    rows, taxonomy = exploded.rows, data.sales.taxonomy
    if ITEM in rows.columns:
        raise InputError(f"result already has the column {ITEM!r}. Rename it.")
    codes, names = factorize(clean_ids(rows["member"], "result"))
    nodes = look_up(taxonomy, names, "result", ids_only=True)
    if len(unknown := names.filter(nodes < 0)):
        warn(f"The dataset lacks {counted(len(unknown), 'member')} of the result: {some(unknown)}.")
    known = nodes[nodes >= 0]
    items = _items(known, taxonomy, data.products)
    levels = _named_levels(known, items, data) or _numbered_levels(known, taxonomy, data.products)
    taken = {ITEM, *rows.columns}
    levels = [
        c.alias(f"{c.name}_of_member") if c.name in taken or is_declared(c.name) else c
        for c in levels
    ]
    place = renumbering(np.flatnonzero(nodes >= 0), len(nodes))[codes]
    return exploded._replace(rows=rows.hstack([_at(column, place) for column in (items, *levels)]))


def _items(nodes: Array, taxonomy: Taxonomy, products: Products) -> pl.Series:
    """A product that was not sold has its id in the taxonomy."""
    sold = _at(products.items, renumbering(products.nodes, taxonomy.size)[nodes])
    items = sold.fill_null(taxonomy.ids.gather(nodes).cast(sold.dtype, strict=False))
    is_above = np.bincount(taxonomy.lineage.values)[nodes] > 1
    return items.set(pl.Series(is_above), None).alias(ITEM)


def _named_levels(nodes: Array, items: pl.Series, data: Loaded) -> list[pl.Series]:
    """There are none without `levels=`, or where its one column holds whole paths."""
    levels, sales = data.products.levels, data.layout.sales
    if any(
        len(dict(path)) < len(path) or path[0][0] not in levels
        for path in data.products.paths.values()
    ):
        return []
    paths = [dict(path) for path in _paths(nodes, data.sales.taxonomy, data.products)]
    return [
        items.alias(name)
        if name == sales.item
        else pl.Series(name, [path.get(name) for path in paths], pl.String).cast(dtype)
        for name, dtype in levels.items()
    ]


def _numbered_levels(nodes: Array, taxonomy: Taxonomy, products: Products) -> list[pl.Series]:
    names, columns = taxonomy.ids, []
    if products.paths:
        parts = {name: path[-1][1] for name, path in products.paths.items()}
        names = names.replace(parts)
    for level in range(int(taxonomy.level.max(initial=0)), 0, -1):
        is_there = taxonomy.level[nodes] == level
        columns.append(_at(names, np.where(is_there, nodes, -1)).alias(f"level_{level}"))
        nodes = np.where(is_there, taxonomy.parent[nodes], nodes)
    return columns[::-1]


def _paths(nodes: Array, taxonomy: Taxonomy, products: Products) -> list[Path]:
    """A category's own, and for a product that of its category."""
    pairs = zip(taxonomy.ids.gather(nodes), taxonomy.parent_ids.gather(nodes), strict=True)
    return [products.paths.get(own) or products.paths.get(parent, ()) for own, parent in pairs]


def _at(values: pl.Series, places: Array) -> pl.Series:
    """The place -1 gives null."""
    return values.extend_constant(None, 1).gather(places)
