"""Tables become baskets, in one process."""

from collections import Counter
from operator import add
from typing import NamedTuple

import numpy as np
import polars as pl

from ..checks.data_checks import (
    check_lone_items,
    refuse_total_rows,
    warn_of_guests,
    warn_of_recurring_baskets,
    warn_of_repeated_totals,
)
from ..core.baskets import Baskets
from ..core.compiling import Array
from ..core.indexed import IndexedBaskets
from ..core.progress import Progress
from ..core.taxonomy import Taxonomy
from ..errors import counted, some, warn
from ..frames.ids import factorize_rows
from ..frames.tables import SAMPLE_ROWS, Table, report_findings
from ..inputs.amounts import Extent, Scale
from ..inputs.catalog import Catalog, build_catalog
from ..inputs.layout import Layout, SalesLayout
from ..inputs.lines import list_products, read_rows, value_lines
from ..options import DataOptions
from .runs import Runs, find_runs
from .sales import BasketKeys, LocalSales, Sales
from .summary import Summary


class LineCounts(NamedTuple):
    lines: int
    negative: int
    negative_units: int

    @staticmethod
    def of(units: Array) -> "LineCounts":
        negative = units[units < 0] if units.min(initial=0) < 0 else units[:0]
        return LineCounts(len(units), len(negative), int(negative.sum()))

    def plus(self, other: "LineCounts") -> "LineCounts":
        return LineCounts(*map(add, self, other))


class Loaded(NamedTuple):
    """What a Dataset holds."""

    sales: Sales
    cells: pl.DataFrame
    """The `by` columns, with a row for each cell: see `Sales`."""
    scale: Scale
    summary: Summary
    layout: Layout


def load(
    table: Table,
    taxonomy_table: Table | None,
    layout: Layout,
    options: DataOptions,
    progress: Progress,
) -> Loaded:
    progress.begin("Reading the sales")
    rows = read_rows(table, layout.sales)
    progress.begin(f"Checking {rows.height:,} lines")
    report_findings(table)
    product, products = list_products(rows, layout.sales)
    line_counts = np.bincount(product) if layout.sales.label else None
    catalog = build_catalog(products, line_counts, taxonomy_table, layout, options)
    lines = value_lines(rows, product, catalog, layout.sales)
    warn_of_repeated_totals(rows.head(SAMPLE_ROWS), layout.sales)
    del rows, product  # the table's columns are as large as all that follows
    runs = find_runs(lines.basket, lines.customer, layout.sales.by, layout.sales.table)
    node, factors, returns = lines.node, lines.factors, lines.count_returns(layout.sales)
    is_return = runs.are_returns(lines.directions(layout.sales))
    del lines
    scale = fit_scale(Extent.of(factors), catalog, layout)
    units = scale.to_units(factors)
    del factors
    counts = LineCounts.of(units)
    warn_of_recurring_baskets(table, layout.sales, len(units), _first_baskets_last_run(runs))

    progress.begin(f"Gathering {len(runs.keys):,} baskets")
    cell, cells = number_cells(runs.keys, layout.sales.by)
    sales = gather_baskets(runs, cell, is_return, node, units, catalog.taxonomy, layout.sales)
    summary = summarize(sales, counts, returns, catalog, scale, layout, progress)
    return Loaded(sales, cells, scale, summary, layout)


def gather_baskets(
    runs: Runs,
    cell: Array,
    is_return: Array,
    node: Array,
    units: Array,
    taxonomy: Taxonomy,
    layout: SalesLayout,
) -> LocalSales:
    baskets = Baskets.of_runs(runs.bounds, runs.basket, node, units, taxonomy.size)
    tid = pl.DataFrame([runs.keys[column] for column in layout.own_tid])
    return LocalSales(
        IndexedBaskets(baskets, taxonomy), BasketKeys(tid, cell, runs.customer, is_return)
    )


def _first_baskets_last_run(runs: Runs) -> int:
    """Where it starts; 0 for lines in no order, whose first rows are a fair sample already."""
    is_in_order = 0 < len(runs.basket) < 0.9 * runs.bounds[-1]
    return int(runs.bounds[np.flatnonzero(runs.basket == 0)[-1]]) if is_in_order else 0


def number_cells(keys: pl.DataFrame, by: list[str]) -> tuple[Array, pl.DataFrame]:
    """Each row's cell, and the cells. With no `by`, all rows are in cell 0."""
    if not by:
        return np.zeros(keys.height, np.int32), pl.DataFrame()
    return factorize_rows([keys[column] for column in by])


def fit_scale(extent: Extent, catalog: Catalog, layout: Layout) -> Scale:
    taxonomy = catalog.taxonomy
    overlap = 1 if taxonomy.is_tree else int(taxonomy.lineage.lengths.max())
    return Scale.fit(extent, layout.source, overlap)


def summarize(
    sales: Sales,
    counts: LineCounts,
    returns: int,
    catalog: Catalog,
    scale: Scale,
    layout: Layout,
    progress: Progress,
) -> Summary:
    """Sum up the data, and warn of what looks like a mistake."""
    totals, taxonomy = sales.totals, sales.taxonomy
    is_sold = totals.baskets > 0
    outside = catalog.listed_nodes + np.flatnonzero(is_sold[catalog.listed_nodes :])
    outside_units = int(totals.utility[outside].sum())
    items = np.flatnonzero(np.bincount(catalog.node + 1)[1:])
    refuse_total_rows(taxonomy.ids.gather(items), totals.utility[items], layout.sales.table)
    if len(outside) and layout.taxonomy:
        share = f", with {outside_units / totals.net:.2%} of the utility" if totals.net > 0 else ""
        warn(
            f"{layout.taxonomy.table} lacks {counted(len(outside), 'sold item')}{share}: "
            f"{some(taxonomy.ids.gather(taxonomy.in_order(outside)))}. They stay as level-1 items."
        )
    if totals.basket_count > 1 and len(totals.by_size) == 2:
        check_lone_items(taxonomy.ids.gather(items), layout.sales)
    if layout.sales.customer is not None:
        busiest = sales.fold(_busiest_customers, add, progress)
        warn_of_guests(busiest, totals.basket_count, layout.sales.customer)
    by_level = np.bincount(taxonomy.level[is_sold]).tolist()
    return Summary(
        baskets=totals.basket_count,
        lines=counts.lines,
        items=len(items),
        nodes_by_level={level: nodes for level, nodes in enumerate(by_level) if nodes},
        total_utility=scale.to_decimal(totals.net),
        utility_from=layout.source,
        negative_lines=counts.negative,
        negative_utility=scale.to_decimal(counts.negative_units),
        return_lines=returns,
        items_outside_taxonomy=len(outside),
        utility_outside_taxonomy=scale.to_decimal(outside_units),
    )


def _busiest_customers(part: LocalSales, _: Progress) -> Counter[object]:
    assert part.keys.customer is not None
    counts = part.keys.customer.drop_nulls().alias("customer").value_counts()
    return Counter(dict(counts.top_k(100, by="count").rows()))
