"""A partitioned table becomes baskets, by the steps of `engine.loading` and with its messages.

The parts are read three times, as each pass needs what the one before learnt of the whole: which
products were sold, then the scale of the amounts, then the lines themselves.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import and_
from typing import Any, NamedTuple

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl

from ...checks.data_checks import warn_of_recurring_baskets, warn_of_repeated_totals
from ...core.compiling import Array, read_only
from ...core.progress import Progress
from ...frames.faults import RowsError
from ...frames.ids import clean_ids, factorize_rows, in_one_spelling, standard_spelling
from ...frames.keys import stacked, stacked_frames
from ...frames.tables import SAMPLE_ROWS, Findings, PartitionedTable, Table
from ...inputs.amounts import Extent, Scale
from ...inputs.catalog import Catalog, build_catalog
from ...inputs.layout import Layout, SalesLayout
from ...inputs.lines import Lines, list_products, read_rows, value_lines
from ...options import DataOptions, listed
from ..loading import LineCounts, Loaded, fit_scale, gather_baskets, number_cells, summarize
from ..runs import find_runs
from ..sales import LocalSales
from .sales import ClusterSales
from .tasks import Lazy, capacity, kept, merged, run, shared, task


class Inventory(NamedTuple):
    """What some parts hold."""

    products: pl.DataFrame
    line_counts: Array
    cells: pl.DataFrame
    extremes: pl.DataFrame
    """The lowest and highest of the basket's and the customer's ids, to agree on their types."""
    head: pl.DataFrame
    again_at: int
    """The last row of the first part that has the first row's basket."""
    findings: Findings | None

    def merged(self, other: "Inventory") -> "Inventory":
        both = stacked_frames([self.products, other.products])
        product, products = factorize_rows(both.get_columns())
        line_counts = np.bincount(product, np.append(self.line_counts, other.line_counts))
        return Inventory(
            products,
            line_counts.astype(np.int64),
            stacked_frames([self.cells, other.cells]).unique(maintain_order=True),
            _extremes(stacked_frames([self.extremes, other.extremes])),
            stacked_frames([self.head, other.head]).head(SAMPLE_ROWS),
            self.again_at,
            self.findings + other.findings if self.findings and other.findings else None,
        )


class Plan(NamedTuple):
    """What every part must agree on."""

    layout: SalesLayout
    inventory: Inventory
    catalog: Catalog
    cell: Array
    """For each of the inventory's cells, its number once all spellings of a key are one."""


class Amounts(NamedTuple):
    extent: Extent
    returns: int

    def merged(self, other: "Amounts") -> "Amounts":
        return Amounts(self.extent.merged(other.extent), self.returns + other.returns)


class Partition(NamedTuple):
    sales: LocalSales
    counts: LineCounts


def load_partitions(
    table: PartitionedTable,
    taxonomy_table: Table | None,
    layout: Layout,
    options: DataOptions,
    progress: Progress,
) -> Loaded:
    columns = [*layout.sales.ids, *layout.sales.worth.columns]
    progress.begin("Reading the sales")
    inventory = _over_parts(
        table.parts(columns), _inventory, Inventory.merged, layout.sales, progress
    )
    if inventory.findings:
        inventory.findings.report()
    catalog = build_catalog(
        inventory.products, inventory.line_counts, taxonomy_table, layout, options
    )
    spelled = pl.DataFrame([in_one_spelling(column)[0] for column in inventory.cells])
    cell, cells = number_cells(spelled, layout.sales.by)
    known = Plan(
        layout.sales, inventory._replace(head=pl.DataFrame(), findings=None), catalog, cell
    )
    plan = shared(known)
    line_count = int(inventory.line_counts.sum())
    progress.begin(f"Checking {line_count:,} lines")
    extent, returns = _over_parts(table.parts(columns), _amounts, Amounts.merged, plan, progress)
    scale = fit_scale(extent, catalog, layout)
    warn_of_repeated_totals(inventory.head, layout.sales)
    again_at = max(inventory.again_at, min(line_count - 1, SAMPLE_ROWS))
    warn_of_recurring_baskets(table, layout.sales, line_count, again_at)

    progress.begin("Gathering the baskets")
    workers, most_lines = capacity()
    keys = inventory.extremes.clear()
    no_lines = Lines(
        keys,
        keys.get_column(layout.sales.customer or "", default=None),
        np.zeros(0, np.int32),
        [pl.Series(dtype=pl.Int8)],
    )
    nothing = _shuffled_frame(no_lines, np.zeros(0, np.int64), known)
    frames = [task(_encode, part, plan, scale) for part in table.parts(columns)]
    together = dd.from_delayed(frames, meta=nothing, verify_meta=False).shuffle(
        [name for name in nothing.columns if name.startswith(("cell", "tid"))],
        npartitions=max(workers, -(-line_count // most_lines)),
        ignore_index=True,
    )
    partitions = kept([task(_attempt, _gather, frame, plan) for frame in together.to_delayed()])

    counts = _outcome(
        [task(_counts_of, partition) for partition in partitions], LineCounts.plus, progress
    )
    parts = [partition.sales for partition in partitions]
    sales = ClusterSales(parts, catalog.taxonomy, most_lines)
    summary = summarize(sales, counts, returns, catalog, scale, layout, progress)
    return Loaded(sales, cells, scale, summary, layout)


def _over_parts(
    parts: Sequence[Lazy],
    step: Callable[..., Any],
    merge: Callable[[Any, Any], Any],
    known: Any,
    progress: Progress,
) -> Any:
    return _outcome([task(_attempt, step, part, known) for part in parts], merge, progress)


def _outcome(outcomes: Sequence[Lazy], merge: Callable[[Any, Any], Any], progress: Progress) -> Any:
    """Merge what a step made of each part. Bad rows are counted over all parts."""
    outcome = run(merged(partial(_merge_outcomes, merge), outcomes), progress)
    if isinstance(outcome, RowsError):
        raise outcome
    return outcome


def _attempt(step: Callable[..., Any], part: Any, known: Any) -> Any:
    try:
        return step(part, known)
    except RowsError as error:
        return error.with_traceback(None)


def _merge_outcomes(merge: Callable[[Any, Any], Any], first: Any, second: Any) -> Any:
    errors = [outcome for outcome in (first, second) if isinstance(outcome, RowsError)]
    if len(errors) == 2 and errors[0].problem == errors[1].problem:
        return errors[0] + errors[1]
    return errors[0] if errors else merge(first, second)


def _counts_of(outcome: Partition | RowsError) -> LineCounts | RowsError:
    return outcome if isinstance(outcome, RowsError) else outcome.counts


def _inventory(part: Table, layout: SalesLayout) -> Inventory:
    rows = read_rows(part, layout)
    product, products = list_products(rows, layout)
    _, cells = number_cells(rows, layout.by)
    ids = {name: rows[name] for name in [*layout.basket, *listed(layout.customer)]}
    is_first = reduce(and_, (rows[name].eq_missing(rows[name].head(1)) for name in layout.tid))
    again_at = int(is_first.arg_true().tail(1).sum())
    head = rows[np.arange(min(rows.height, SAMPLE_ROWS))]  # a slice would hold on to all the rows
    return Inventory(
        products,
        np.bincount(product),
        cells,
        _extremes(pl.DataFrame(ids)),
        head,
        again_at,
        part.findings,
    )


def _extremes(ids: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([ids.min(), ids.max()]).head(2 * ids.height)


def _lines(part: Table, plan: Plan) -> Lines:
    rows = read_rows(part, plan.layout)
    product, products = list_products(rows, plan.layout)
    product = _rows_in(products, plan.inventory.products)[product]
    return value_lines(rows, product, plan.catalog, plan.layout)


def _amounts(part: Table, plan: Plan) -> Amounts:
    lines = _lines(part, plan)
    return Amounts(Extent.of(lines.factors), lines.count_returns(plan.layout))


def _encode(part: Table, plan: Plan, scale: Scale) -> pd.DataFrame:
    lines = _lines(part, plan)
    return _shuffled_frame(lines, scale.to_units(lines.factors), plan)


def _shuffled_frame(lines: Lines, units: Array, plan: Plan) -> pd.DataFrame:
    """The lines, with their ids in the same types and spelling for every part."""
    layout, extremes = plan.layout, plan.inventory.extremes

    def agreed(ids: pl.Series, like: pl.Series) -> pl.Series:
        return standard_spelling(stacked(like, ids)[len(like) :])

    columns: dict[str, Any] = {}
    if layout.by:
        columns["cell"] = plan.cell[_rows_in(lines.basket[layout.by], plan.inventory.cells)]
    for place, name in enumerate(layout.own_tid):
        columns[f"tid{place}"] = agreed(lines.basket[name], extremes[name]).to_pandas()
    if lines.customer is not None:
        like = clean_ids(extremes[lines.customer.name], layout.table)
        customer = agreed(clean_ids(lines.customer, layout.table), like)
        columns["customer"] = customer.to_pandas(use_pyarrow_extension_array=True)
    columns["direction"] = lines.directions(layout)
    return pd.DataFrame({**columns, "node": lines.node, "units": units}, copy=False)


def _gather(frame: pd.DataFrame, plan: Plan) -> Partition:
    lines, layout = pl.from_pandas(frame), plan.layout
    keys = {name: lines[f"tid{place}"] for place, name in enumerate(layout.own_tid)}
    cell = ", ".join(layout.by)  # a name for messages
    keys |= {cell: lines["cell"]} if layout.by else {}
    customer = None if layout.customer is None else lines["customer"].alias(layout.customer)
    runs = find_runs(pl.DataFrame(keys), customer, (), layout.table)
    cells = runs.keys[cell].to_numpy() if layout.by else np.zeros(runs.keys.height, np.int32)
    node, units = lines["node"].to_numpy(), lines["units"].to_numpy()
    sales = gather_baskets(
        runs,
        cells,
        runs.are_returns(lines["direction"].to_numpy()),
        read_only(node),
        read_only(units),
        plan.catalog.taxonomy,
        layout,
    )
    return Partition(sales, LineCounts.of(units))


def _rows_in(rows: pl.DataFrame, distinct: pl.DataFrame) -> Array:
    """For each row, its place among the distinct rows of the whole."""
    codes, _ = factorize_rows(stacked_frames([distinct, rows]).get_columns())
    return codes[distinct.height :]
