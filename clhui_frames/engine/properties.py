"""A basket is its `tid`. When, where and who are its properties, with one value a basket."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.numbering import NO_KIND
from ..frames.column_roles import named_like
from ..frames.ids import factorize


class Contexts(NamedTuple):
    """What trip lift holds fixed. Each column sorts the baskets into kinds."""

    timing: list[pl.Series]
    places: list[pl.Series]
    """The `within` columns, such as the store, but for the customer's."""
    customer: pl.Series | None
    """The column of `customer=`, or else a `within` column that is named like one."""

    @property
    def columns(self) -> list[pl.Series]:
        return [*self.timing, *self.places, *([] if self.customer is None else [self.customer])]

    @property
    def of_places(self) -> range:
        """Where the places are among the columns."""
        return range(len(self.timing), len(self.timing) + len(self.places))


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
    calendar: pl.DataFrame
    """With no date, its week or month, and perhaps its year."""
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

    @property
    def contexts(self) -> Contexts:
        timing = []
        if self.date is not None:
            day, times = self.date.dt.date(), self.date.cast(pl.Datetime("us"))
            hour = day.dt.weekday().cast(pl.Int16) * 24 + times.dt.hour()
            name = "weekday" if self.date.dtype == pl.Date else "weekday and hour"
            timing = [day.dt.truncate("1w").alias("week"), hour.alias(name)]
        elif self.calendar.width:
            kind = pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)  # a year may be blank
            timing = self.calendar.select(
                pl.when(pl.first().is_not_null()).then(kind)
            ).get_columns()
        if self.customer is None and (found := named_like("customer", self.within.columns)):
            places = [column for column in self.within if column.name != found[0]]
            return Contexts(timing, places, self.within[found[0]])
        return Contexts(timing, self.within.get_columns(), self.customer)

    def take(self, baskets: Array) -> "Properties":
        def taken(values: Any) -> Any:
            return values if values is None or not len(values) else values[baskets]

        return Properties(*map(taken, self))


def number_kinds(columns: Sequence[pl.Series]) -> Array:
    """A row for each basket. Each column numbers its values as they appear, after the last's."""
    kinds, start = np.empty((len(columns[0]), len(columns)), np.int32), 0
    for place, column in enumerate(columns):
        codes, values = factorize(column)
        kinds[:, place] = np.where(column.is_null().to_numpy(), NO_KIND, codes + start)
        start += len(values)
    return kinds
