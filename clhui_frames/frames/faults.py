"""Errors about particular rows."""

from typing import Any

import polars as pl

from ..errors import SHOWN, InputError, counted, some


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
        return f"{self.problem} in {where}: {some(self.examples)}. {self.remedy}"

    def __add__(self, other: "RowsError") -> "RowsError":
        examples = self.examples + [new for new in other.examples if new not in self.examples]
        return RowsError(self.problem, self.rows + other.rows, examples, self.remedy, self.noun)


def refuse_rows(
    bad: pl.Series, shown: pl.Series | pl.DataFrame, problem: str, remedy: str, noun: str = "row"
) -> None:
    """Raise if any row is bad, quoting what `shown` holds in the first few."""
    if bad.any():
        first: Any = shown.filter(bad).unique(maintain_order=True).head(SHOWN + 1)
        examples = first.to_list() if isinstance(first, pl.Series) else first.to_dicts()
        raise RowsError(problem, int(bad.sum()), examples, remedy, noun)
