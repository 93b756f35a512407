"""Lines in runs. Sales mostly come basket by basket, so far fewer keys are hashed than lines."""

from typing import NamedTuple

import numpy as np
import polars as pl

from ..checks.receipts import DIRECTION, PART, STARTS_PART
from ..core.compiling import Array
from ..frames.faults import hidden
from ..frames.ids import clean_ids, factorize_rows, in_one_spelling, standard_spelling
from ..frames.keys import clean_keys
from ..frames.series import changes_in
from ..inputs.layout import SalesLayout
from ..inputs.screening import check_dates, spelling_of

CELL = hidden("#cell")


class Runs(NamedTuple):
    """A run is adjacent lines that are alike in all that describes a basket."""

    bounds: Array
    """Where each starts, and where the last ends."""
    described: pl.DataFrame
    """For each: the `own_tid` columns, CELL, each property under its `hidden` name, and what
    `checks.receipts` needs."""
    cells: pl.DataFrame
    """The `by` columns, with a row for each value of CELL."""
    date_doubt: str = ""

    def directed(self, of_lines: Array | None) -> "Runs":
        """With DIRECTION: 1 for a run in which anything was bought, else -1 for any return."""
        direction = np.ones(self.described.height, np.int8)
        if of_lines is not None:
            most, least = (f.reduceat(of_lines, self.bounds[:-1]) for f in (np.maximum, np.minimum))
            direction = np.where(most > 0, most, least)
        return self._replace(described=self.described.with_columns(pl.Series(DIRECTION, direction)))

    def among(self, cell: Array, cells: pl.DataFrame) -> "Runs":
        """Under other cells, given the number that each of its own has there."""
        if not cells.width:
            return self
        numbers = pl.Series(CELL, cell[self.described[CELL].to_numpy()], pl.Int32)
        return self._replace(described=self.described.with_columns(numbers), cells=cells)


def spelled_alike(cells: pl.DataFrame) -> tuple[Array, pl.DataFrame]:
    """Each cell's number once all spellings of a key are one, and those cells."""
    if not cells.width:
        return np.zeros(0, np.int32), cells
    return factorize_rows([in_one_spelling(column)[0] for column in cells])


def find_runs(rows: pl.DataFrame, layout: SalesLayout, first_part: int = 0) -> Runs:
    context = layout.context
    properties = {name: rows[name] for name in [*context.columns, *layout.suspects]}
    keys = [*layout.tid, *layout.splitting, *([context.origin] if context.origin else [])]
    new_parts = changes_in(*(rows[name] for name in dict.fromkeys(keys)))
    others = [*(rows[name] for name in layout.by), *properties.values()]
    is_start = new_parts | changes_in(*others) if others else new_parts
    starts, mask = np.flatnonzero(is_start), pl.Series(is_start)

    def firsts(column: pl.Series) -> pl.Series:
        """On a scan's many chunks, a filter is much faster than a gather."""
        return column if len(starts) == len(column) else column.filter(mask).rechunk()

    dates, date_doubt = {}, ""
    if context.date and hidden(context.date) in rows.columns:
        dates[context.date] = firsts(rows[hidden(context.date)])
    elif context.date:
        text = firsts(rows[context.date])
        spelling = spelling_of([text], layout)
        dates[context.date] = spelling.read(text)
        date_doubt = check_dates(text, dates[context.date], spelling, layout, "basket")

    def cleaned(name: str) -> pl.Series:
        if name in dates:
            return dates[name].alias(hidden(name))
        clean = clean_ids if name == layout.customer else clean_keys
        return standard_spelling(clean(firsts(properties[name]), layout.table)).alias(hidden(name))

    cell, cells = np.zeros(len(starts), np.int32), pl.DataFrame()
    if layout.by:
        cell, cells = factorize_rows([firsts(rows[name]) for name in layout.by])
    described = pl.DataFrame(
        [
            *(standard_spelling(firsts(rows[name])) for name in layout.own_tid),
            *map(cleaned, properties),
            pl.Series(CELL, cell),
            pl.Series(STARTS_PART, new_parts[starts]),
            pl.Series(PART, first_part + np.cumsum(new_parts[starts])),
        ]
    )
    if context.origin:  # a file may end in the middle of a basket, so its last one proves nothing
        origin = pl.col(hidden(context.origin))
        described = described.with_columns(
            pl.when(pl.col(PART) < pl.col(PART).max().over(origin)).then(origin).name.keep()
        )
    return Runs(np.append(starts, rows.height), described, cells, date_doubt)
