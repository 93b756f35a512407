"""A partitioned table becomes baskets, by the steps of `engine.loading` and with its messages.

The parts are read three times, as each pass needs what the one before learnt of the whole: which
products were sold, then the scale of the amounts, then the lines themselves.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl

from ...core.baskets import Baskets
from ...core.compiling import Array
from ...core.ledger import Ledger
from ...frames.faults import RowsError
from ...frames.ids import factorize_rows, in_one_type
from ...frames.tables import PartitionedTable, Table, warn_of_skipped
from ...inputs.amounts import Extent, Scale
from ...inputs.catalog import Catalog, build_catalog
from ...inputs.layout import Layout, SalesLayout
from ...inputs.lines import Lines, find_runs, list_products, read_rows, value_lines
from ...options import DataOptions
from ..loading import LineCounts, Loaded, fit_scale, number_cells, summarize
from ..sales import BasketKeys, LocalSales
from .sales import ClusterSales
from .tasks import Lazy, capacity, kept, merged, run, shared, task


class Survey(NamedTuple):
    """What some parts hold."""

    products: pl.DataFrame
    line_counts: Array
    cells: pl.DataFrame
    basket: pl.DataFrame
    """The lowest of each column that tells baskets apart: enough to agree on their types."""
    skipped_rows: int

    def merged(self, other: "Survey") -> "Survey":
        product, products = factorize_rows(_stacked(self.products, other.products).get_columns())
        line_counts = np.bincount(product, np.append(self.line_counts, other.line_counts))
        baskets = _stacked(self.basket, other.basket)
        return Survey(
            products,
            line_counts.astype(np.int64),
            _stacked(self.cells, other.cells).unique(maintain_order=True),
            baskets.select(pl.all().min()).head(baskets.height),
            self.skipped_rows + other.skipped_rows,
        )


class Plan(NamedTuple):
    """What every part must agree on."""

    layout: SalesLayout
    survey: Survey
    catalog: Catalog


class Partition(NamedTuple):
    sales: LocalSales
    counts: LineCounts


def load_partitions(
    table: PartitionedTable, taxonomy_table: Table | None, layout: Layout, options: DataOptions
) -> Loaded:
    columns = [*layout.sales.basket, *layout.sales.product, *layout.sales.factors]
    survey = _over_parts(table.parts(columns), _survey, Survey.merged, layout.sales)
    warn_of_skipped(survey.skipped_rows, table.name)
    catalog = build_catalog(survey.products, survey.line_counts, taxonomy_table, layout, options)
    plan = shared(Plan(layout.sales, survey, catalog))
    extent = _over_parts(table.parts(columns), _extent, Extent.merged, plan)
    scale = fit_scale(extent, catalog, layout)

    workers, most_lines = capacity()
    count = max(workers, -(-int(survey.line_counts.sum()) // most_lines))
    no_lines = np.zeros(0, np.int32), np.zeros(0, np.int64)
    nothing = _shuffled_frame(survey.basket.clear(), *no_lines, survey, layout.sales)
    frames = [task(_encode, part, plan, scale) for part in table.parts(columns)]
    lines = dd.from_delayed(frames, meta=nothing, verify_meta=False)
    together = lines.shuffle(list(nothing.columns[:-2]), npartitions=count, ignore_index=True)
    partitions = kept([task(_gather, frame, plan) for frame in together.to_delayed()])

    counts = run(merged(LineCounts.plus, [partition.counts for partition in partitions]))
    sales = ClusterSales(
        [partition.sales for partition in partitions], catalog.taxonomy, most_lines
    )
    summary = summarize(sales, counts, catalog, scale, layout)
    return Loaded(sales, survey.cells, scale, summary, layout)


def _over_parts(
    parts: Sequence[Lazy], step: Callable[..., Any], merge: Callable[[Any, Any], Any], known: Any
) -> Any:
    """Merge what a step makes of each part. Bad rows are counted over all parts."""
    outcomes = [task(_attempt, step, part, known) for part in parts]
    outcome = run(merged(partial(_merge_outcomes, merge), outcomes))
    if isinstance(outcome, RowsError):
        raise outcome
    return outcome


def _attempt(step: Callable[..., Any], part: Table, known: Any) -> Any:
    try:
        return step(part, known)
    except RowsError as error:
        return error.with_traceback(None)


def _merge_outcomes(merge: Callable[[Any, Any], Any], first: Any, second: Any) -> Any:
    errors = [outcome for outcome in (first, second) if isinstance(outcome, RowsError)]
    if len(errors) == 2 and errors[0].problem == errors[1].problem:
        return errors[0] + errors[1]
    return errors[0] if errors else merge(first, second)


def _survey(part: Table, layout: SalesLayout) -> Survey:
    rows = read_rows(part, layout)
    product, products = list_products(rows, layout)
    basket = pl.DataFrame([rows[column] for column in layout.basket])
    _, cells = number_cells(basket, layout.by)
    lowest = basket.select(pl.all().min()).head(rows.height)
    return Survey(products, np.bincount(product), cells, lowest, part.skipped_rows)


def _lines(part: Table, plan: Plan) -> Lines:
    rows = read_rows(part, plan.layout)
    product, products = list_products(rows, plan.layout)
    product = _rows_in(products, plan.survey.products)[product]
    return value_lines(rows, product, plan.catalog, plan.layout)


def _extent(part: Table, plan: Plan) -> Extent:
    return Extent.of(_lines(part, plan).factors)


def _encode(part: Table, plan: Plan, scale: Scale) -> pd.DataFrame:
    lines = _lines(part, plan)
    units = scale.to_units(lines.factors)
    return _shuffled_frame(lines.basket, lines.node, units, plan.survey, plan.layout)


def _shuffled_frame(
    basket: pl.DataFrame, node: Array, units: Array, survey: Survey, layout: SalesLayout
) -> pd.DataFrame:
    """The columns that tell baskets apart, in the same types for every part; `node`; `units`."""
    columns: dict[str, Any] = {}
    if layout.by:
        columns["cell"] = _rows_in(basket[layout.by], survey.cells)
    for place, name in enumerate(layout.own_tid):
        columns[f"tid{place}"] = basket[name].cast(survey.basket.schema[name]).to_pandas()
    return pd.DataFrame({**columns, "node": node, "units": units}, copy=False)


def _gather(frame: pd.DataFrame, plan: Plan) -> Partition:
    lines, taxonomy = pl.from_pandas(frame), plan.catalog.taxonomy
    bounds, basket, keys = find_runs(lines.drop("node", "units"))
    node, units = lines["node"].to_numpy(), lines["units"].to_numpy()
    ledger = Ledger(Baskets.of_runs(bounds, basket, node, units, taxonomy.size), taxonomy)
    cell = keys["cell"].to_numpy() if plan.layout.by else np.zeros(keys.height, np.int32)
    tid = {name: keys[f"tid{place}"] for place, name in enumerate(plan.layout.own_tid)}
    return Partition(LocalSales(ledger, BasketKeys(pl.DataFrame(tid), cell)), LineCounts.of(units))


def _stacked(first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    """Two parts' ids, which one may hold as integers and the other as text."""
    return pl.DataFrame([pl.concat(in_one_type(*pair)) for pair in zip(first, second, strict=True)])


def _rows_in(rows: pl.DataFrame, distinct: pl.DataFrame) -> Array:
    """For each row, its place among the distinct rows of the whole."""
    codes, _ = factorize_rows(pl.concat([distinct, rows.cast(distinct.schema)]).get_columns())
    return codes[distinct.height :]
