"""Which basket each line is in, and whose basket that is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..frames.faults import refuse_rows
from ..frames.ids import factorize, factorize_rows, in_one_spelling, standard_spelling


class Runs(NamedTuple):
    """Sales mostly come basket by basket, so far fewer keys are hashed than there are lines."""

    bounds: Array
    """Where each run of one basket's lines starts, and where the last ends."""
    basket: Array
    keys: pl.DataFrame
    """For each basket."""
    customer: pl.Series | None
    """For each basket."""

    def are_returns(self, directions: Array) -> Array:
        """For each basket, whether it is returns alone. See `Lines.directions`."""
        has_sale, has_return = np.zeros((2, self.keys.height), bool)
        if directions.min(initial=0) < 0:
            has_sale[self.basket[np.maximum.reduceat(directions, self.bounds[:-1]) > 0]] = True
            has_return[self.basket[np.minimum.reduceat(directions, self.bounds[:-1]) < 0]] = True
        are_returns: Array = has_return & ~has_sale
        return are_returns


def find_runs(
    keys: pl.DataFrame, customer: pl.Series | None, by: Sequence[str], table: str
) -> Runs:
    changes = np.ones(keys.height + 1, bool)
    changes[1:-1] = False
    for column in [*keys, *([] if customer is None else [customer])]:
        changes[1:-1] |= column[1:].ne_missing(column[:-1]).to_numpy()
    bounds = np.flatnonzero(changes)
    starts = [
        in_one_spelling(column)[0] if column.name in by else standard_spelling(column)
        for column in keys[bounds[:-1]]
    ]
    basket, distinct = factorize_rows(starts)
    if customer is not None:
        customer = _customers(
            standard_spelling(customer.gather(bounds[:-1])), basket, distinct, table
        )
    return Runs(bounds, basket, distinct, customer)


def _customers(of_runs: pl.Series, basket: Array, keys: pl.DataFrame, table: str) -> pl.Series:
    """A basket takes the customer that its lines name. Some exports name one on the first only."""
    named = np.flatnonzero(of_runs.is_not_null().to_numpy())
    codes, customers = factorize(of_runs.gather(named))
    own = np.full(keys.height, -1)
    own[basket[named]] = codes
    has_two = np.zeros(keys.height, bool)
    has_two[basket[named][own[basket[named]] != codes]] = True
    refuse_rows(
        pl.Series(has_two),
        keys,
        f"{table} column {of_runs.name!r} names two customers",
        "Those receipt numbers stand for more than one basket: add the column that tells them "
        "apart, such as the store or the day, to tid=.",
        noun="basket",
    )
    return customers.extend_constant(None, 1).gather(own)
