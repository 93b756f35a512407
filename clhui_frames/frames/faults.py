"""Errors about particular rows."""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any

import polars as pl

from ..errors import SHOWN, InputError, counted, some


def hidden(name: str) -> str:
    """For a column of our own beside the caller's, such as their date once it has been read."""
    return f"\N{UNIT SEPARATOR}{name}"


class RowsError(InputError):
    """Some rows have one problem. Its parts stay apart so that partitions' errors can be added."""

    def __init__(
        self, problem: str, rows: int, examples: list[object], remedy: str, noun: str
    ) -> None:
        super().__init__(problem, rows, examples, remedy, noun)
        self.problem, self.rows, self.examples = problem, rows, examples
        self.remedy, self.noun = remedy, noun

    def __str__(self) -> str:
        where = counted(self.rows, self.noun)
        examples = f": {some(self.examples)}" if self.examples else ""
        return f"{self.problem} in {where}{examples}. {self.remedy}"

    def __add__(self, other: "RowsError") -> "RowsError":
        examples = self.examples + [new for new in other.examples if new not in self.examples]
        return RowsError(self.problem, self.rows + other.rows, examples, self.remedy, self.noun)


def first_fault(*faults: RowsError | None) -> RowsError | None:
    """The first problem of some parts, with its rows in all of them."""
    found = list(filter(None, faults))
    return reduce(add, (f for f in found if f.problem == found[0].problem)) if found else None


def refuse_rows(
    bad: pl.Series,
    shown: pl.Series | pl.DataFrame | None,
    problem: str,
    remedy: str,
    noun: str = "row",
) -> None:
    """Raise if any row is bad, quoting what `shown` holds in the first few.

    That must be in use and not the customer's: a message may reach a log.
    """
    if not bad.any():
        return
    examples: list[object] = []
    if shown is not None and len(shown):
        first: Any = shown.filter(bad).unique(maintain_order=True).head(SHOWN + 1)
        examples = first.to_list() if isinstance(first, pl.Series) else first.to_dicts()
    raise RowsError(problem, int(bad.sum()), examples, remedy, noun)


def remedy_for_gaps(rows: pl.Series, empty: list[str], tid: Sequence[str], otherwise: str) -> str:
    """A closing total leaves one basket id empty, at the end. Other gaps are under a first line."""
    if set(empty) <= set(tid) and not rows[0] and rows[:-1].any():
        columns = empty if empty[1:] else empty[0]
        return f"If only a receipt's first line has its number, write fill_down={columns!r}."
    return otherwise
