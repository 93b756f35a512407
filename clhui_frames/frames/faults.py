"""Errors about particular rows."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from ..errors import SHOWN, InputError, counted, some


class RowsError(InputError):
    """Some rows have one problem. Its parts stay apart so that partitions' errors can be added."""

    def __init__(self, problem: str, rows: int, examples: Sequence[object], remedy: str) -> None:
        super().__init__(problem, rows, examples, remedy)
        self.problem, self.rows, self.examples, self.remedy = problem, rows, examples, remedy

    def __str__(self) -> str:
        return (
            f"{self.problem} in {counted(self.rows, 'row')}: {some(self.examples)}. {self.remedy}"
        )

    def __add__(self, other: "RowsError") -> "RowsError":
        added = [example for example in other.examples if example not in self.examples]
        return RowsError(
            self.problem, self.rows + other.rows, [*self.examples, *added], self.remedy
        )


def refuse_rows(bad: pl.Series, shown: pl.Series | pl.DataFrame, problem: str, remedy: str) -> None:
    """Raise if any row is bad, quoting what `shown` holds in the first few."""
    if bad.any():
        first: Any = shown.filter(bad).unique(maintain_order=True).head(SHOWN + 1)
        examples = first.to_list() if isinstance(first, pl.Series) else first.to_dicts()
        raise RowsError(problem, int(bad.sum()), examples, remedy)
