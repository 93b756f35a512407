"""The baskets behind one itemset, and the customers who have them."""

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.progress import Progress
from ..engine.properties import Properties
from ..engine.sales import LocalSales
from .groups import Groups, refuse_clash
from .scan import holding_any
from .scope import Scope

_CELL, _GROUP, _UNITS, _WHO = "\0cell", "\0group", "\0units", "\0who"


def find_baskets(scope: Scope, members: Array, groups: Groups) -> pl.DataFrame:
    """What tells each basket apart, and the itemset's utility in it. `groups` have every cell."""
    found = scope.sales.fold(_baskets, pl.DataFrame.vstack, scope.progress, members)
    tid = found.columns[:-2]
    shown = [column for column in groups.keys if column.name not in tid]  # as a date's month may be
    keys = [*(column.name for column in shown), *tid]
    refuse_clash(keys, ["utility"])
    if shown:  # a basket is in several windows, or in none
        owners = pl.DataFrame({_CELL: groups.cells.values, _GROUP: groups.cells.owners})
        found = found.join(owners, _CELL)
        found = found.hstack([column.gather(found[_GROUP]) for column in shown])
    found = found.sort(_UNITS, *keys, descending=[True] + [False] * len(keys), nulls_last=True)
    utility = scope.scale.to_amounts(found[_UNITS].to_numpy())
    return pl.DataFrame([*(found[key] for key in keys), pl.Series("utility", utility)])


def find_customers(scope: Scope, members: Array, lacking: Array, column: str) -> pl.DataFrame:
    found = scope.sales.fold(_customers, _by_customer, scope.progress, members)
    if len(lacking):
        buyers = scope.sales.fold(_buyers, pl.DataFrame.vstack, scope.progress, lacking)
        found = found.join(buyers, _WHO, how="anti")
    found = found.sort("utility", _WHO, descending=[True, False])
    refuse_clash([column], found.columns, "customer")
    utility = scope.scale.to_amounts(found["utility"].to_numpy())
    return found.with_columns(utility=utility).rename({_WHO: column})


def _holding(part: LocalSales, members: Array) -> tuple[Properties, Array]:
    """The baskets that hold the members, and what those earn in each."""
    baskets, lines = part.indexed.lines_of(members)
    units = lines.reduce(np.add, part.indexed.baskets.units[lines.values])
    return part.properties.take(baskets), units


def _baskets(part: LocalSales, _: Progress, members: Array) -> pl.DataFrame:
    own, units = _holding(part, members)
    cell = pl.Series(_CELL, own.cell, pl.Int64)
    return pl.DataFrame([*own.tid, cell, pl.Series(_UNITS, units)])


def _customers(part: LocalSales, _: Progress, members: Array) -> pl.DataFrame:
    own, units = _holding(part, members)
    columns = {_WHO: own.customer, "baskets": np.ones_like(units), "utility": units}
    columns |= {} if own.date is None else {"last_date": own.date.dt.date()}
    return _by_customer(pl.DataFrame(columns).drop_nulls(_WHO))


def _by_customer(*frames: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(frames).group_by(_WHO).agg(pl.sum("baskets", "utility"), pl.max("^last_date$"))


def _buyers(part: LocalSales, _: Progress, nodes: Array) -> pl.DataFrame:
    return pl.DataFrame({_WHO: holding_any(part, nodes).properties.customer}).unique()
