"""`where=`: its columns are typed, and it then means what it means in Polars."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from ..errors import InputError, some
from ..frames.counts import as_counts
from ..frames.faults import hidden, refuse_rows
from ..frames.series import TEXT_TYPES, is_text, with_gaps
from ..frames.tables import Table
from ..options import DataOptions
from .comparisons import Chooser, Contents, Operation, kinds_of, null_row, operations_in
from .expression import Expression
from .readings import Profiles

_REMEDY = (
    "Write a date as '2026-01-31', other text in single quotes, and a number with no quotes; or "
    "give a column the type that you mean with CAST."
)


@dataclass(frozen=True)
class Condition:
    expression: Expression
    profiles: Profiles | None = None
    """Of each of its columns. Until they are known, it cannot be computed."""
    contents: Contents = field(default_factory=dict)
    """What the columns of text are read as, and numbers that stand for days."""

    @staticmethod
    def of(sales: Table, options: DataOptions) -> "Condition | None":
        if (where := options.where) is None:
            return None
        # Both are valid SQL, and Polars' tree would not show that they are slips.
        unquoted = re.sub("'[^']*'|\"[^\"]*\"", "", where) if isinstance(where, str) else ""
        if re.search(r"\d{4}-\d\d-\d\d", unquoted):
            raise InputError(
                "where= has a date with no quotes, which SQL would read as a subtraction."
            )
        if {"&", "|"} & set(unquoted.replace("||", "")):
            raise InputError("where= is SQL: write AND and OR, as & and | would work on bits.")
        return Condition(Expression.of(where, sales, "where", options))

    @property
    def columns(self) -> list[str]:
        return self.expression.columns

    @property
    def dated(self) -> list[str]:
        return [name for name, content in self.contents.items() if content == "dates"]

    def typed(self, profiles: Profiles) -> "Condition":
        source, operands = self.expression.source, self.expression.operands
        if not isinstance(source, str):
            return replace(self, profiles=profiles)
        contents, fit = Chooser(source, operands, profiles).choose()
        typed = replace(self, profiles=profiles, contents=contents)
        typed._evaluate(null_row(profiles, contents))  # it raises what Polars refuses, in its words
        if not fit:
            raise InputError(
                f"where={source!r} cannot be computed: it would compare {some(self.columns)} with "
                f"another kind of value, or order numbers or dates by their letters. {_REMEDY}"
            )
        return typed

    def values(self, rows: pl.DataFrame, as_amounts: Callable[[pl.Series], pl.Series]) -> pl.Series:
        """A mask of the rows that meet it. They have their dates under `hidden` names."""
        with self.expression.keeping_customers_out():
            return self._evaluate(self.converted(rows, self.columns, as_amounts)).fill_null(False)

    def converted(
        self, rows: pl.DataFrame, columns: list[str], as_amounts: Callable[[pl.Series], pl.Series]
    ) -> pl.DataFrame:
        profiles = self.profiles or {}

        def read(cells: pl.Series) -> pl.Series:
            match self.contents.get(cells.name):
                case "dates":
                    return rows[hidden(cells.name)].alias(cells.name)
                case "flags":
                    return _as_flags(with_gaps(cells))
                case "amounts" if is_text(cells):
                    try:
                        return as_amounts(with_gaps(cells.cast(pl.String).str.strip_chars()))
                    except InputError as error:
                        raise InputError(f"{error} It is in where=. {_REMEDY}") from None
                case "text":
                    return cells.cast(pl.String)
            if is_text(cells) and not cells.count():  # a file may lack the column
                return pl.Series(cells.name, dtype=profiles[cells.name].dtype).clear(len(cells))
            return cells

        return pl.DataFrame([read(rows[name]) for name in columns])

    def operands(self, schema: pl.Schema) -> list[pl.Expr]:
        """Each name in it, in a type that neither wraps nor rounds.

        Polars can skip rows only by a column that is left as it is.
        """
        assert self.profiles
        is_sql, operands = isinstance(self.expression.source, str), []
        for name, column in self.expression.operands.items():
            if column not in schema:
                continue
            cell, dtype = pl.nth(schema.names().index(column)), schema[column]
            if dtype.is_integer() and dtype != pl.Int64 and self._is_computed_on(name):
                cell = cell.cast(pl.Int128 if dtype in (pl.UInt64, pl.Int128) else pl.Int64)
            elif dtype.is_float():  # by way of text, the Float32 2.39 is 2.39
                cell = cell if dtype == pl.Float64 else cell.cast(pl.String).cast(pl.Float64)
                cell = cell.fill_nan(None)
            elif is_sql and getattr(dtype, "time_zone", None) not in (None, "UTC"):
                cell = cell.dt.replace_time_zone(None)  # or its day would be that of UTC
            elif is_sql and dtype in TEXT_TYPES:
                cell = cell if dtype == pl.String else cell.cast(pl.String)
                cell = cell.str.strip_chars() if self.profiles[column].is_padded else cell
            operands.append(cell.alias(name))
        return operands

    def filter(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        """The rows of a scan that meet it; or all, unless it takes the columns as they are."""
        schema = frame.collect_schema()
        for name in self.columns:
            if name not in schema:
                return frame
            stored = "text" if schema[name] in TEXT_TYPES else "amounts"
            if self.contents.get(name, stored) != stored:
                return frame
        saved = [pl.nth(at).alias(hidden(f"#{at}")) for at in range(len(schema))]
        kept = self._kept(frame.select(*saved, *self.operands(schema)))
        return kept.select(pl.nth(at).alias(name) for at, name in enumerate(schema))

    def clauses(self, known: Mapping[str, pl.DataType] | None = None) -> list[pl.Expr]:
        """Some that each line must meet by itself, on the operands. There are none where it looks
        at other lines. They are what Polars would hand to a reader, with `known` types."""
        assert self.profiles
        row = null_row(self.profiles, self.contents)
        schema, handed = {**row.select(self.operands(row.schema)).schema, **(known or {})}, []

        def source(_: Any, condition: pl.Expr | None, *__: Any) -> Iterator[pl.DataFrame]:
            handed.append(condition)
            yield pl.DataFrame(schema=schema)

        with suppress(pl.exceptions.PolarsError):  # SQL allows an aggregate only outside WHERE
            self._kept(register_io_source(source, schema=schema)).collect()
        clauses, waiting = [], [condition for condition in handed if condition is not None]
        while waiting:
            clause = waiting.pop()
            if (operation := Operation(clause, clause.meta.pop()[::-1])).is_one_of(operator.and_):
                waiting += operation.inputs
            else:
                clauses.append(clause)
        return clauses

    @property
    def is_by_line(self) -> bool:
        """Whether that is certain, as it is not for a Python function."""
        if isinstance(source := self.expression.source, str):
            return bool(self.clauses())
        with suppress(pl.exceptions.PolarsError):
            return bool(source.meta.is_row_separable())
        return False

    def _kept(self, operands: pl.LazyFrame) -> pl.LazyFrame:
        source = self.expression.source
        if isinstance(source, str):
            return operands.sql(f"SELECT * FROM self WHERE ({source}\n)")
        return operands.filter(source)

    def _evaluate(self, columns: pl.DataFrame) -> pl.Series:
        hint = f" {_REMEDY}" if isinstance(self.expression.source, str) else ""
        kept = self.expression.evaluate(columns.select(self.operands(columns.schema)), hint)
        if kept.dtype not in (pl.Boolean, pl.Null):
            raise InputError(
                f"where={str(self.expression)!r} gives {kept.dtype}, and not true or false."
            )
        return kept.cast(pl.Boolean)

    def _is_computed_on(self, name: str) -> bool:
        """Whether this column of integers takes part in more than comparisons."""
        source, probe = self.expression.source, pl.DataFrame(schema={name: pl.Int64})
        tree = pl.sql_expr(source) if isinstance(source, str) else source
        return any(
            any(value.meta.eq(pl.col(name)) for value in operation.inputs)
            and kinds_of(operation.whole, probe) != {"flags"}
            for operation in operations_in(tree)
        )


def _as_flags(cells: pl.Series) -> pl.Series:
    flags = as_counts(cells).cast(pl.Boolean)
    problem = f"where= needs true or false in {cells.name!r}, which has other text"
    refuse_rows(flags.is_null() & cells.is_not_null(), cells, problem, _REMEDY)
    return flags
