"""Runs of lines become baskets with their properties. All of a basket's runs must be at hand."""

from collections import Counter
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
import polars as pl

from ..checks.receipts import BASKET, DIRECTION, Spread
from ..core.baskets import Baskets
from ..core.compiling import Array
from ..core.indexed import IndexedBaskets
from ..core.taxonomy import Taxonomy
from ..errors import SHOWN
from ..frames.faults import RowsError, first_fault, hidden
from ..frames.ids import factorize_rows
from ..frames.names import only
from ..inputs.layout import COMPUTED, SalesLayout
from ..options import listed
from .properties import Properties
from .runs import CELL, Runs
from .sales import LocalSales


@dataclass(frozen=True)
class Tally:
    """What is known of the lines only while they are gathered. Those of parts add up."""

    lines: int
    negative_lines: int
    negative_units: int
    currencies: Counter[tuple[int, str]]
    """The runs of each cell in each currency."""
    spread: Spread
    fault: RowsError | None
    """It waits, since merged receipts may be its cause, and only all parts can show those."""

    def __add__(self, other: "Tally") -> "Tally":
        sums = {f.name: getattr(self, f.name) + getattr(other, f.name) for f in fields(self)[:-1]}
        return Tally(**sums, fault=first_fault(self.fault, other.fault))


class Gathered(NamedTuple):
    sales: LocalSales
    tally: Tally


def gather(
    runs: Runs, node: Array, units: Array, taxonomy: Taxonomy, layout: SalesLayout
) -> Gathered:
    """It takes `node` and `units` over, unless they are read-only."""
    context, described, cells = layout.context, runs.described, runs.cells
    basket, first = _number_baskets(described, cells, layout)
    own = described if len(first) == len(basket) else described[first]
    described = described.with_columns(pl.Series(BASKET, basket))

    watched = [name for name in [*context.columns, *layout.suspects] if name != context.origin]
    names = [CELL] * bool(layout.by) + list(map(hidden, watched))
    varying = _varying(described, own[names]) if names and len(first) < len(basket) else {}
    for name, rows in varying.items():
        least = rows.group_by(BASKET).agg(pl.col(name).min())
        own = own.with_columns(own[name].clone().scatter(least[BASKET], least[name]))

    direction = described[DIRECTION].to_numpy()
    is_return = np.zeros(own.height, bool)
    if direction.min(initial=0) < 0:
        is_return[basket[direction < 0]] = True
        is_return[basket[direction > 0]] = False

    def column(name: str) -> pl.Series:
        return own[hidden(name)].alias(name)

    date = None if runs.date_doubt else context.date
    properties = Properties(
        only(own, layout.own_tid),
        own[CELL].to_numpy(),
        is_return,
        None if date is None else column(date),
        pl.DataFrame([] if date else list(map(column, context.calendar))),
        None if layout.customer is None else column(layout.customer),
        pl.DataFrame([column(name) for name in context.within if name != layout.customer]),
    )
    negative = units[units < 0] if units.min(initial=0) < 0 else units[:0]
    tally = Tally(
        len(units),
        len(negative),
        int(negative.sum()),
        _currencies(described, context.currency),
        Spread.of(described, varying, runs.bounds, node, units, layout),
        _find_fault(varying, own, cells, layout),
    )
    baskets = Baskets.of_runs(runs.bounds, basket, node, units, taxonomy.size)
    return Gathered(LocalSales(IndexedBaskets(baskets, taxonomy), properties), tally)


def splitting_cells(cell: pl.Series, cells: pl.DataFrame, layout: SalesLayout) -> list[pl.Series]:
    """What the `by` columns add to the `own_tid` columns in a basket's key, if anything."""
    if not layout.splitting:
        return []
    codes, _ = factorize_rows([cells[name] for name in layout.splitting])
    return [pl.Series(hidden("#key"), codes[cell.to_numpy()])]


def _number_baskets(
    runs: pl.DataFrame, cells: pl.DataFrame, layout: SalesLayout
) -> tuple[Array, Array]:
    """(Each run's basket, each basket's first run.)"""
    keys = [*only(runs, layout.own_tid), *splitting_cells(runs[CELL], cells, layout)]
    basket, distinct = factorize_rows(keys)  # in order of appearance
    if distinct.height == len(basket):
        return basket, basket
    return basket, np.searchsorted(
        np.maximum.accumulate(basket), np.arange(distinct.height, dtype=basket.dtype)
    )


def _varying(runs: pl.DataFrame, firsts: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """For each column in which some run differs from its basket's first, those baskets' runs."""
    differs = runs.select(
        pl.col(c.name).ne_missing(pl.lit(c).gather(pl.col(BASKET))) for c in firsts
    )
    return {
        column.name: runs.filter(pl.col(BASKET).is_in(runs[BASKET].filter(column).implode()))
        for column in differs
        if column.any()
    }


def _currencies(runs: pl.DataFrame, column: str | None) -> Counter[tuple[int, str]]:
    if column is None:
        return Counter()
    currency = pl.col(hidden(column)).cast(pl.String).str.to_uppercase()
    counts = runs.group_by(CELL, hidden(column)).len().select(CELL, currency, "len").drop_nulls()
    return Counter({(cell, name): count for cell, name, count in counts.rows()})


def _find_fault(
    varying: dict[str, pl.DataFrame], own: pl.DataFrame, cells: pl.DataFrame, layout: SalesLayout
) -> RowsError | None:
    """A group, and the customer that the caller named, must be the same for all of a basket."""
    suspects = []
    if (runs := varying.get(CELL)) is not None:
        for name in (name for name in layout.by if name not in layout.splitting):
            shown = name.removesuffix(COMPUTED)
            stored = layout.computed[name].columns if name in layout.computed else [name]
            tid = [*layout.tid, *stored]
            remedy = (
                "A basket cannot be in two groups. If it describes lines, as a brand or a "
                "promotion does, choose lines with where=, or make it one of the levels=."
            )
            if not layout.is_export:
                remedy += f" If receipt numbers start again in each, write tid={tid}."
            values = runs.select(BASKET, value=cells[name].gather(runs[CELL]))
            suspects.append((values, f"{shown!r} has several values", remedy))
    for name in listed(layout.customer):
        if (runs := varying.get(hidden(name))) is not None:
            remedy = (
                "Those receipt numbers stand for more than one basket: add the column that tells "
                "them apart, such as the store or the day, to tid=."
            )
            values = runs.select(BASKET, value=hidden(name)).drop_nulls()
            suspects.append((values, f"{name!r} names two customers", remedy))
    for values, problem, remedy in suspects:
        baskets = values.unique().filter(pl.col(BASKET).is_duplicated())[BASKET].unique().sort()
        if len(baskets):
            first = own[baskets.head(SHOWN + 1)]
            keys = only(first, layout.own_tid).hstack(
                [cells[n].gather(first[CELL]) for n in layout.splitting]
            )
            keys = only(keys, [name for name in keys.columns if name not in layout.personal])
            where = f"{layout.table} column {problem}"
            return RowsError(where, len(baskets), list(keys.to_dicts()), remedy, "basket")
    return None
