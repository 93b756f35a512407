"""A result as it travels inside the package. Users get, and give back, only its rows."""

from typing import NamedTuple

import polars as pl

from ..errors import InputError, some
from .about import NO_FACTS, Fact, Facts
from .columns import ROW_NUMBER, Column, group_columns, is_row_number, own_columns
from .flat import joined
from .kinds import TABLE, KindName, ResultKind, kind_of


class Result(NamedTuple):
    rows: pl.DataFrame
    kind: ResultKind
    groups: list[str]
    """The columns that hold each row's group."""
    settings: Facts = NO_FACTS
    why_none: Fact | None = None

    @staticmethod
    def of_frame(rows: pl.DataFrame, kind: KindName | None = None) -> "Result":
        """A plain frame is told by its columns alone, and never by its values or their order."""
        groups = [name for name in group_columns(rows.columns) if not is_row_number(rows[name])]
        return Result(rows, kind_of(rows, kind), groups)

    @property
    def baseline(self) -> str | None:
        """The name of the group that a comparison is against."""
        return self.settings["baseline"].value if "baseline" in self.settings else None

    @property
    def own_columns(self) -> dict[str, Column]:
        return own_columns(self.rows.columns, self.groups)

    def exploded(self) -> "Result":
        """One row for each member."""
        rows, lists = self.rows, {name: c.each for name, c in self.own_columns.items() if c.each}
        if taken := {ROW_NUMBER, "itemset_key", *lists.values()} & (set(rows.columns) - set(lists)):
            raise InputError(f"result already has the column {some(taken)}. Rename it.")
        # The members' own order goes by their levels and their ids' type, which can both change.
        # On text, `list.sort` takes twenty times as long.
        keys = joined(rows["itemset"].cast(pl.List(pl.String)).list.eval(pl.element().sort()))
        unknown = pl.lit(None).repeat_by(pl.col("itemset").list.len())
        filled = rows.with_columns(
            pl.col(name).fill_null(unknown) for name in lists if rows[name].has_nulls()
        )
        numbered = filled.select(
            pl.int_range(1, pl.len() + 1).alias(ROW_NUMBER), pl.all(), itemset_key=keys
        )
        return self._replace(rows=numbered.explode(list(lists)).rename(lists), kind=TABLE)
