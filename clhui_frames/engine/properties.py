"""A basket is its `tid`. When, where and who are its properties, with one value a basket."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..core.compiling import Array


class Properties(NamedTuple):
    """Each field has a row for each basket."""

    tid: pl.DataFrame
    """The `tid` columns, but for those that are also in `by`."""
    cell: Array
    """Its values of the `by` columns: see `Sales`."""
    is_return: Array
    """Whether it holds returns alone."""
    date: pl.Series | None
    """Its earliest, as the clock showed it."""
    customer: pl.Series | None
    within: pl.DataFrame
    """Its least value of each other context, such as the store."""

    @staticmethod
    def concat(parts: Sequence["Properties"]) -> "Properties":
        def joined(*pieces: Any) -> Any:
            if pieces[0] is None:
                return None
            return (
                np.concatenate(pieces) if isinstance(pieces[0], np.ndarray) else pl.concat(pieces)
            )

        return Properties(*map(joined, *parts))

    def take(self, baskets: Array) -> "Properties":
        def taken(values: Any) -> Any:
            return values if values is None or not len(values) else values[baskets]

        return Properties(*map(taken, self))
