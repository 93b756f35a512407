"""The last step of loading, here or on Dask: the baskets are checked and summed up."""

from collections import Counter
from datetime import date
from decimal import Decimal
from operator import add
from typing import NamedTuple

import numpy as np
import polars as pl

from ..checks.data_checks import check_lone_items, warn_of_guests
from ..checks.totals import count_sums, refuse_total_rows
from ..core.compiling import Array
from ..core.lists import Lists
from ..core.progress import Progress
from ..errors import InputError, NoSalesWarning, counted, some, warn
from ..frames.findings import Findings
from ..inputs.amounts import Scale
from ..inputs.catalog import Catalog, Products
from ..inputs.layout import COMPUTED, Layout
from .gathering import Tally
from .properties import Contexts
from .sales import LocalSales, Sales
from .summary import Summary

SLIGHT_SHARE = 0.001
"""Items outside the taxonomy that have less of the utility are no reason to fail a job."""


class Currencies(NamedTuple):
    column: str | None
    of_cells: list[tuple[int, str]]

    def among(self, cells: Array | None = None) -> list[str]:
        chosen = None if cells is None else set(cells.tolist())
        return sorted({name for cell, name in self.of_cells if chosen is None or cell in chosen})

    def of_parts(self, cells: Array) -> "Currencies":
        """For new cells, each of which is a part of that old one. No cell has two currencies."""
        known = dict(self.of_cells)
        parts = enumerate(cells.tolist() if known else [])
        return self._replace(of_cells=[(new, known[old]) for new, old in parts if old in known])

    def refuse_mixing(self, groups: Lists | None = None) -> None:
        """`groups` has the cells of each group. With None, all the sales are added up."""
        if len(self.among()) < 2:
            return
        if groups is not None:
            pairs = pl.DataFrame(self.of_cells, ["cell", "currency"], orient="row")
            owners = pl.DataFrame({"cell": groups.values, "group": groups.owners})
            if (
                not pairs.join(owners, "cell")
                .unique(["group", "currency"])["group"]
                .is_duplicated()
                .any()
            ):
                return
        raise InputError(
            f"The column {self.column!r} has {some(self.among())}, and this answer would add up "
            f"amounts in different currencies. Keep one with where=, or ask about each with "
            f"by={self.column!r}. If the amounts are converted already, write "
            "allow_mixed_currencies=True."
        )


class Loaded(NamedTuple):
    """What a Dataset holds."""

    sales: Sales
    cells: pl.DataFrame
    """The `by` columns, with a row for each cell: see `Sales`."""
    currencies: Currencies
    contexts: Contexts
    """With no rows: they tell what there is to hold fixed."""
    scale: Scale
    summary: Summary
    layout: Layout
    products: Products


class _Traits(NamedTuple):
    """Of some baskets. Those of parts add up."""

    sums: Counter[tuple[int, bool]]
    busiest: Counter[object]
    days: list[date]
    """The first and the last."""
    contexts: Contexts

    @staticmethod
    def of(part: LocalSales, _: Progress) -> "_Traits":
        customer, dates, busiest = part.properties.customer, part.properties.date, {}
        if customer is not None:
            counts = customer.drop_nulls().alias("customer").value_counts()
            busiest = dict(counts.top_k(100, by="count").rows())
        days = [] if dates is None or not dates.count() else [dates.min(), dates.max()]
        return _Traits(
            count_sums(part.indexed.baskets),
            Counter(busiest),
            pl.Series(days).cast(pl.Date).to_list(),
            part.properties.take(np.arange(0)).contexts,
        )

    def plus(self, other: "_Traits") -> "_Traits":
        return _Traits._make([*map(add, self[:-1], other[:-1]), self.contexts])


def finish(
    sales: Sales,
    cells: pl.DataFrame,
    tally: Tally,
    findings: Findings,
    returns: int,
    catalog: Catalog,
    scale: Scale,
    layout: Layout,
    progress: Progress,
) -> Loaded:
    if tally.fault:
        raise tally.fault
    own, context, totals, taxonomy = (
        layout.sales,
        layout.sales.context,
        sales.totals,
        sales.taxonomy,
    )
    currencies = Currencies(context.currency, list(tally.currencies))
    currencies.refuse_mixing(Lists.of_rows(np.arange(max(cells.height, 1))[:, None]))
    traits = sales.fold(_Traits.of, _Traits.plus, progress)
    is_sold = totals.baskets > 0
    outside = catalog.listed_nodes + np.flatnonzero(is_sold[catalog.listed_nodes :])
    outside_units = int(totals.utility[outside].sum())
    items = np.flatnonzero(np.bincount(catalog.node + 1)[1:])

    refuse_total_rows(taxonomy.ids, items, totals, traits.sums, own.table)
    # Without their signs, so that losses hide no gains.
    is_slight = (
        np.abs(totals.utility[outside]).sum() < SLIGHT_SHARE * np.abs(totals.utility[items]).sum()
    )
    if len(outside) and layout.taxonomy and not is_slight:
        share = f", with {outside_units / totals.net:.2%} of the utility" if totals.net > 0 else ""
        warn(
            f"{layout.taxonomy.table} lacks {counted(len(outside), 'sold item')}{share}: "
            f"{some(taxonomy.ids.gather(taxonomy.in_order(outside)))}. They stay as level-1 items."
        )
    if totals.basket_count > 1 and len(totals.by_size) == 2:
        check_lone_items(taxonomy.ids.gather(items), own)
    if own.customer is not None:
        warn_of_guests(traits.busiest, totals.basket_count, own.customer)
    if not tally.lines:
        warn(_why_no_lines(findings, catalog, layout), NoSalesWarning)

    def amount(units: int) -> Decimal:
        return scale.to_decimal(units) if len(currencies.among()) < 2 else Decimal("NaN")

    listed_label = layout.taxonomy.label if layout.taxonomy else None
    by_level = np.bincount(taxonomy.level[is_sold]).tolist()
    date = None if findings.date_doubt else context.date
    summary = Summary(
        baskets=totals.basket_count,
        lines=tally.lines,
        items=len(items),
        nodes_by_level={level: nodes for level, nodes in enumerate(by_level) if nodes},
        total_utility=amount(totals.net),
        utility_from=layout.source,
        negative_lines=tally.negative_lines,
        negative_utility=amount(tally.negative_units),
        return_lines=returns,
        items_outside_taxonomy=len(outside),
        utility_outside_taxonomy=amount(outside_units),
        left_out_lines=findings.left_out if own.where else None,
        tid=[name.removesuffix(COMPUTED) for name in dict.fromkeys([*own.splitting, *own.tid])],
        date=date,
        calendar=[] if date else context.calendar,
        date_doubt=findings.date_doubt or context.date_doubt,
        first_day=min(traits.days, default=None),
        last_day=max(traits.days, default=None),
        within=[name for name in context.within if name != own.customer],
        customer=own.customer,
        label=(own.label or "").replace(COMPUTED, "") or listed_label,
        currency=context.currency,
        currencies=currencies.among(),
        remarks=layout.remarks,
    )
    cells = cells.rename(lambda name: name.removesuffix(COMPUTED))
    return Loaded(
        sales, cells, currencies, traits.contexts, scale, summary, layout, catalog.products
    )


def _why_no_lines(findings: Findings, catalog: Catalog, layout: Layout) -> str:
    table = layout.sales.table
    if len(catalog.node):
        return f"exclude= leaves none of the lines of {table}."
    if findings.left_out:
        return f"where= keeps none of the {counted(findings.left_out, 'line')} of {table}."
    if findings.skipped_rows:
        return f"{table} has no complete line."
    if layout.sales.is_export:
        return f"{table} has no sales. It was read as {layout.remarks['export']}."
    if layout.sales.worth.quantity:
        return f"{table} has no lines, or only those with a quantity of zero."
    return f"{table} has no lines."
