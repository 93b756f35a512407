"""Tables become baskets, in one process."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..checks.data_checks import warn_of_respellings
from ..checks.receipts import Spread, check_receipts
from ..checks.totals import warn_of_repeated_totals
from ..core.pool import Pool
from ..core.progress import Progress
from ..core.threads import threads_at_hand
from ..frames.findings import Findings
from ..frames.tables import SAMPLE_ROWS, Table
from ..inputs.amounts import Extent, Scale
from ..inputs.catalog import Catalog, build_catalog
from ..inputs.layout import Layout, SalesLayout
from ..inputs.lines import Lines, list_products, read_rows, value_lines
from ..options import DataOptions
from .gathering import gather
from .loaded import Loaded, finish
from .runs import Runs, find_runs, spelled_alike


def load(
    table: Table,
    taxonomy_table: Table | None,
    layout: Layout,
    options: DataOptions,
    progress: Progress,
) -> Loaded:
    own = layout.sales
    progress.begin("Reading the sales")
    rows, findings = read_rows(table, own)
    progress.begin(f"Checking {rows.height:,} lines")
    findings.report()
    with Pool() as beside:
        is_worth_it = (
            rows.height > SAMPLE_ROWS * 10 and threads_at_hand() > 1 and not options.exclude
        )
        early = beside.submit(find_runs, rows, own) if is_worth_it else None
        product, products = list_products(rows, own)
        line_counts = np.bincount(product) if own.label else None
        catalog = build_catalog(products, line_counts, taxonomy_table, layout, options)
        warn_of_respellings(catalog, layout, options.item is None)
        lines = value_lines(rows, product, catalog, own)
        warn_of_repeated_totals(rows.head(SAMPLE_ROWS), own)
        runs = _finished(early.result() if early else find_runs(lines.rows, own), lines, own)
    findings += Findings(date_doubt=runs.date_doubt)
    runs = runs._replace(date_doubt=findings.date_doubt)
    node, factors, returns = lines.node, lines.factors, lines.count_returns(own)
    del rows, product, lines  # the table's columns are as large as all that follows
    scale = fit_scale(Extent.of(factors), catalog, layout)
    units = scale.to_units(factors)
    del factors

    progress.begin("Gathering the baskets")
    sales, tally = gather(runs, node, units, catalog.taxonomy, own)

    def spread_with(suspects: Sequence[str]) -> Spread:
        wider = replace(own, suspects=suspects)
        rows = read_rows(table, wider).rows
        lines = value_lines(rows, list_products(rows, wider)[0], catalog, wider)
        runs, units = (
            _finished(find_runs(lines.rows, wider), lines, wider),
            scale.to_units(lines.factors),
        )
        return gather(runs, lines.node, units, catalog.taxonomy, wider).tally.spread

    check_receipts(tally.spread, table, own, options, spread_with)
    return finish(sales, runs.cells, tally, findings, returns, catalog, scale, layout, progress)


def _finished(runs: Runs, lines: Lines, layout: SalesLayout) -> Runs:
    return runs.directed(lines.directions(layout)).among(*spelled_alike(runs.cells))


def fit_scale(extent: Extent, catalog: Catalog, layout: Layout) -> Scale:
    taxonomy = catalog.taxonomy
    overlap = 1 if taxonomy.is_tree else int(taxonomy.lineage.lengths.max())
    return Scale.fit(extent, layout.source, overlap)
