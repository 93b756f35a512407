"""The baskets behind one itemset."""

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.progress import Progress
from ..engine.loaded import Loaded
from ..engine.sales import LocalSales
from .given import GivenItemsets
from .groups import refuse_clash
from .scope import Scope

_CELL, _UNITS = "\0cell", "\0units"


def find_baskets(given: GivenItemsets, scope: Scope, data: Loaded) -> pl.DataFrame:
    """What tells each basket apart, and the itemset's utility in it."""
    tid = data.layout.sales.own_tid
    cells = [column for column in data.cells if column.name not in tid]  # as a date's month may be
    keys = [*(column.name for column in cells), *tid]
    refuse_clash(keys, ["utility"])
    members, scope = given.resolved(scope)
    found = scope.sales.fold(_holding, pl.DataFrame.vstack, scope.progress, members.values)
    found = found.hstack([column.gather(found[_CELL]) for column in cells])
    found = found.sort(_UNITS, *keys, descending=[True] + [False] * len(keys), nulls_last=True)
    utility = scope.scale.to_amounts(found[_UNITS].to_numpy())
    return pl.DataFrame([*(found[key] for key in keys), pl.Series("utility", utility)])


def _holding(part: LocalSales, _: Progress, members: Array) -> pl.DataFrame:
    found = part.take(part.indexed.containing(members))
    offsets, item, units = found.indexed.baskets
    own = units * part.taxonomy.at_or_under(members.tolist())[item]
    cell, worth = found.properties.cell.astype(np.int64), np.add.reduceat(own, offsets[:-1])
    return pl.DataFrame([*found.properties.tid, pl.Series(_CELL, cell), pl.Series(_UNITS, worth)])
