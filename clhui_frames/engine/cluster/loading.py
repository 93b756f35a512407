"""A partitioned table becomes baskets, by the steps of `engine.loading` and with its messages.

The parts are read once, and their rows stay with the workers for three passes, as each needs what
the one before learnt of the whole: which products were sold, then the scale of the amounts, then
the lines themselves. Text in a condition, gaps to fill down, dates that could be in either order
and the trading day each take one look before that.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from operator import add
from typing import Any, NamedTuple

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

from ...checks.data_checks import warn_of_respellings
from ...checks.receipts import Spread, check_receipts
from ...checks.totals import warn_of_repeated_totals
from ...core.compiling import Array
from ...core.progress import Progress
from ...frames.faults import RowsError, first_fault, hidden
from ...frames.findings import Findings
from ...frames.ids import factorize_rows, standard_spelling
from ...frames.keys import stacked, stacked_frames
from ...frames.names import only
from ...frames.parsing import Request
from ...frames.tables import SAMPLE_ROWS, Opener, Table, glance_at
from ...inputs.amounts import Extent, Scale
from ...inputs.catalog import Catalog, build_catalog
from ...inputs.dates import Spelling, days_in
from ...inputs.expression import across_lines
from ...inputs.layout import Layout, SalesLayout
from ...inputs.lines import Lines, list_products, read_rows, request_for, value_lines
from ...inputs.readings import Profiler, Profiles, may_be_text, merged_profiles, profiles_of
from ...inputs.screening import last_values
from ...inputs.shapes import PART_STRIDE
from ...inputs.skipping import may_have_gaps
from ...inputs.trading_days import lines_by_hour, starting_hour
from ...options import DataOptions
from ..gathering import Gathered, Tally, gather, splitting_cells
from ..loaded import Loaded, finish
from ..loading import fit_scale
from ..runs import CELL, Runs, find_runs, spelled_alike
from .sales import ClusterSales
from .tasks import Lazy, capacity, gathered, has_client, kept, merged, run, shared, task

_LINE = np.dtype([("node", "i4"), ("units", "i8")])


@dataclass(frozen=True, repr=False)
class Part:
    """It has no repr, since Dask logs the arguments of a task that fails."""

    rows: pl.DataFrame
    findings: Findings
    number: int

    def __sizeof__(self) -> int:
        """Dask spills only what it knows to be large."""
        return int(self.rows.estimated_size())


class Inventory(NamedTuple):
    """What some parts hold."""

    products: pl.DataFrame
    line_counts: Array
    cells: pl.DataFrame
    extremes: pl.DataFrame
    """The lowest and highest of the basket's ids and contexts, to agree on their types."""
    head: pl.DataFrame
    findings: Findings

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
            self.findings + other.findings,
        )


class Plan(NamedTuple):
    """What every part must agree on."""

    layout: SalesLayout
    inventory: Inventory
    catalog: Catalog
    cell: Array
    """For each of the inventory's cells, its place in `cells`."""
    cells: pl.DataFrame


class Amounts(NamedTuple):
    extent: Extent
    returns: int

    def merged(self, other: "Amounts") -> "Amounts":
        return Amounts(self.extent.merged(other.extent), self.returns + other.returns)


def load_partitions(
    table: Table,
    taxonomy_table: Table | None,
    layout: Layout,
    options: DataOptions,
    progress: Progress,
) -> Loaded:
    progress.begin("Reading the sales")
    own = _with_spellings(table, _with_typed_condition(table, layout.sales, progress), progress)
    aboves = _aboves(table, own)

    def parts(layout: SalesLayout) -> list[Lazy]:
        tables = enumerate(_parts_of(table, request_for(layout).columns))
        return [task(_attempt, _read, part, n, aboves.get(n), layout) for n, part in tables]

    if own.trading_date:
        probing = replace(own, first_hour=0)
        lines = _over_parts(parts(probing), _lines_by_hour, add, probing, progress)
        own = replace(own, first_hour=starting_hour(lines))
    # Without a cluster nothing spills, so a Dask frame is rather computed again for each pass.
    read = kept(parts(own)) if table.is_file or has_client() else parts(own)
    inventory = _over_parts(read, _inventory, Inventory.merged, own, progress)
    inventory.findings.report()
    catalog = build_catalog(
        inventory.products, inventory.line_counts, taxonomy_table, layout, options
    )
    warn_of_respellings(catalog, layout, options.item is None)
    small = inventory._replace(head=pl.DataFrame())
    plan = Plan(own, small, catalog, *spelled_alike(inventory.cells))
    line_count = int(inventory.line_counts.sum())
    progress.begin(f"Checking {line_count:,} lines")
    extent, returns = _over_parts(read, _amounts, Amounts.merged, shared(plan), progress)
    scale = fit_scale(extent, catalog, layout)
    warn_of_repeated_totals(inventory.head, own)

    progress.begin("Gathering the baskets")
    workers, most_lines = capacity()

    def partitions_of(parts: list[Lazy], layout: SalesLayout) -> list[Lazy]:
        known = plan._replace(layout=layout)
        head = inventory.head.clear().with_columns(pl.lit(None).alias(n) for n in layout.suspects)
        no_lines = Lines(head, np.zeros(0, np.int32), [pl.Series(dtype=pl.Int8)])
        nothing, known = _shuffled(no_lines, np.zeros(0, np.int64), 0, known), shared(known)
        frames = [task(_encode, part, known, scale) for part in parts]
        together = dd.from_delayed(frames, meta=nothing, verify_meta=False).shuffle(
            [name for name in nothing.columns if name.startswith("key")],
            npartitions=max(workers, -(-line_count // most_lines)),
            ignore_index=True,
        )
        return [task(_gather, frame, known) for frame in together.to_delayed()]

    def tally_of(partitions: Sequence[Lazy]) -> Tally:
        tally: Tally = run(merged(add, [partition.tally for partition in partitions]), progress)
        return tally

    def spread_with(suspects: Sequence[str]) -> Spread:
        wider = replace(own, suspects=suspects)
        return tally_of(partitions_of(parts(wider), wider)).spread

    partitions = kept(partitions_of(read, own))
    del read
    tally = tally_of(partitions)
    check_receipts(tally.spread, table, own, options, spread_with)
    sales = ClusterSales(
        [partition.sales for partition in partitions], catalog.taxonomy, most_lines
    )
    findings = inventory.findings
    del partitions  # see `ClusterSales.partitions`
    return finish(sales, plan.cells, tally, findings, returns, catalog, scale, layout, progress)


def _parts_of(table: Table, columns: Sequence[str]) -> list[Lazy]:
    assert table.parts
    return table.parts(columns)


def _with_typed_condition(table: Table, layout: SalesLayout, progress: Progress) -> SalesLayout:
    if layout.where is None:
        return layout
    columns, profile = tuple(layout.untyped), layout.profile
    if table.can_skip or not may_be_text(table, columns):
        typed = layout.typed(profiles_of(table, columns, profile))
    else:
        own = [task(_profiles_of, part, columns, profile) for part in _parts_of(table, columns)]
        typed = layout.typed(run(merged(merged_profiles, own), progress))
    if (
        typed.where
        and isinstance(typed.where.expression.source, str)
        and not typed.where.is_by_line
    ):
        raise across_lines("where")
    return typed


def _profiles_of(part: Opener, columns: Sequence[str], profile: Profiler) -> Profiles:
    return profiles_of(part.open(), columns, profile)


def _with_spellings(table: Table, layout: SalesLayout, progress: Progress) -> SalesLayout:
    """One part may have only days up to the 12th, so all must be asked."""
    spellings = dict.fromkeys(layout.dated, Spelling(layout.date_format or Spelling().format))
    for cells in glance_at(table, [] if layout.date_format else layout.dated):
        if cells.dtype not in (pl.Date, pl.Datetime):
            days = [task(_days_of, part, cells.name) for part in _parts_of(table, [cells.name])]
            spellings[cells.name] = Spelling.of(run(merged(_united, days), progress))
    return replace(layout, spellings=spellings)


def _days_of(part: Opener, column: str) -> pl.Series:
    return days_in(_cells_of(part, [column])[column])


def _united(first: pl.Series, second: pl.Series) -> pl.Series:
    return pl.concat([first, second]).unique()


def _aboves(table: Table, layout: SalesLayout) -> dict[int, pl.DataFrame | None]:
    """For each part but the first, the `last_values` before it."""
    if not may_have_gaps(table, layout):
        return {}

    def after(above: pl.DataFrame | None, own: pl.DataFrame | None) -> pl.DataFrame | None:
        return above if own is None else last_values(own, layout, above)

    lasts = gathered([task(_last_of, part, layout) for part in _parts_of(table, layout.gapped)])
    return dict(enumerate(accumulate(lasts, after), 1))


def _last_of(part: Opener, layout: SalesLayout) -> pl.DataFrame | None:
    return last_values(_cells_of(part, layout.gapped), layout, None)


def _cells_of(part: Opener, columns: Sequence[str]) -> pl.DataFrame:
    return part.open().lines(Request([], others=columns)).rows


def _over_parts(
    parts: Sequence[Lazy],
    step: Callable[..., Any],
    merge: Callable[[Any, Any], Any],
    known: Any,
    progress: Progress,
) -> Any:
    """Merge what a step makes of each part. Bad rows are counted over all parts."""
    outcomes = [task(_attempt, step, part, known) for part in parts]
    outcome = run(merged(partial(_merge_outcomes, merge), outcomes), progress)
    if isinstance(outcome, RowsError):
        raise outcome
    return outcome


def _attempt(step: Callable[..., Any], part: Any, *known: Any) -> Any:
    """An error is passed on as a value, and so is one that reading the part ended in."""
    try:
        return part if isinstance(part, RowsError) else step(part, *known)
    except RowsError as error:
        return error.with_traceback(None)


def _read(part: Opener, number: int, above: pl.DataFrame | None, layout: SalesLayout) -> Part:
    return Part(*read_rows(part.open(), layout, above), number)


def _merge_outcomes(merge: Callable[[Any, Any], Any], first: Any, second: Any) -> Any:
    errors = (outcome for outcome in (first, second) if isinstance(outcome, RowsError))
    return first_fault(*errors) or merge(first, second)


def _lines_by_hour(part: Part, layout: SalesLayout) -> Array:
    assert layout.trading_date
    return lines_by_hour(part.rows[hidden(layout.trading_date)], part.rows[layout.receipt_number])


def _inventory(part: Part, layout: SalesLayout) -> Inventory:
    rows, findings = part.rows, part.findings
    product, products = list_products(rows, layout)
    runs = find_runs(rows, layout)
    contexts = [name for name in layout.context.describing if name != layout.context.date]
    ids = runs.described[[*layout.own_tid, *map(hidden, contexts), CELL]]
    head = rows[np.arange(min(rows.height, SAMPLE_ROWS))]  # a slice would hold on to all the rows
    findings += Findings(date_doubt=runs.date_doubt)
    return Inventory(products, np.bincount(product), runs.cells, _extremes(ids), head, findings)


def _extremes(ids: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([ids.min(), ids.max()]).head(2 * ids.height)


def _lines(part: Part, plan: Plan) -> Lines:
    product, products = list_products(part.rows, plan.layout)
    product = _rows_in(products, plan.inventory.products)[product]
    return value_lines(part.rows, product, plan.catalog, plan.layout)


def _amounts(part: Part, plan: Plan) -> Amounts:
    lines = _lines(part, plan)
    return Amounts(Extent.of(lines.factors), lines.count_returns(plan.layout))


def _encode(part: Part, plan: Plan, scale: Scale) -> pd.DataFrame:
    lines = _lines(part, plan)
    return _shuffled(lines, scale.to_units(lines.factors), part.number, plan)


def _shuffled(lines: Lines, units: Array, number: int, plan: Plan) -> pd.DataFrame:
    """A row for each run, in the same types for every part. Dask cannot shuffle lists, so a
    run's lines go as bytes."""
    layout, extremes = plan.layout, plan.inventory.extremes
    runs = find_runs(lines.rows, layout, number * PART_STRIDE).directed(lines.directions(layout))
    if layout.by:
        runs = runs.among(plan.cell[_rows_in(runs.cells, plan.inventory.cells)], plan.cells)
    date = layout.context.date and hidden(layout.context.date)
    texts = map(hidden, [*layout.context.columns, *layout.suspects])
    types: Any = dict.fromkeys(texts, pl.String) | ({date: pl.Datetime("us")} if date else {})

    def agreed(column: pl.Series) -> pl.Series:
        if column.name in extremes.columns and column.name != date:
            like = extremes[column.name]
            return standard_spelling(stacked(like, column)[len(like) :])
        return column.cast(types.get(column.name, column.dtype), strict=False)

    described = pl.DataFrame(list(map(agreed, runs.described)))
    keys = [*only(described, layout.own_tid), *splitting_cells(described[CELL], plan.cells, layout)]
    columns = {f"key {place}": key.to_pandas() for place, key in enumerate(keys)}
    for column in described.get_columns()[len(layout.own_tid) :]:
        columns[column.name] = column.to_pandas(use_pyarrow_extension_array=True)
    packed = np.empty(len(units), _LINE)
    packed["node"], packed["units"] = lines.node, units
    buffers = [None, *map(pa.py_buffer, (runs.bounds * _LINE.itemsize, packed.view("u1")))]
    cells = pa.Array.from_buffers(pa.large_binary(), described.height, buffers)
    return pd.DataFrame({**columns, "lines": pd.arrays.ArrowExtensionArray(cells)}, copy=False)


def _gather(frame: pd.DataFrame, plan: Plan) -> Gathered:
    layout, runs = plan.layout, pl.from_pandas(frame.drop(columns="lines"))
    tid = [runs[f"key {place}"].alias(name) for place, name in enumerate(layout.own_tid)]
    described = pl.DataFrame([*tid, *(c for c in runs if not c.name.startswith("key"))])
    cells = pa.table(frame[["lines"]])["lines"].combine_chunks()
    offsets, content = (np.frombuffer(buffer or b"", "u1") for buffer in cells.buffers()[1:])
    bounds = offsets.view("i8")[cells.offset : cells.offset + len(cells) + 1]
    lines = content[bounds[0] : bounds[-1]].view(_LINE)
    doubt = plan.inventory.findings.date_doubt
    own = Runs((bounds - bounds[0]) // _LINE.itemsize, described, plan.cells, doubt)
    return gather(own, lines["node"].copy(), lines["units"].copy(), plan.catalog.taxonomy, layout)


def _rows_in(rows: pl.DataFrame, distinct: pl.DataFrame) -> Array:
    """For each row, its place among the distinct rows of the whole."""
    codes, _ = factorize_rows(stacked_frames([distinct, rows]).get_columns())
    return codes[distinct.height :]
