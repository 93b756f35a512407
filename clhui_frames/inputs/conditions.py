"""`where=`: its columns are typed, and it then means what it means in Polars.

Text takes the first of its readings that Polars accepts. Polars also accepts much that nobody
means, as when it compares `'007'` with 7 or a flag with `'Y'` by their letters. So the readings are
ranked by what Polars' own tree of the condition sets side by side.
"""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from math import inf
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from ..errors import InputError, some
from ..frames.counts import as_counts
from ..frames.faults import hidden, refuse_rows
from ..frames.series import is_text, with_gaps
from ..frames.tables import Table
from ..options import DataOptions
from .expression import Expression
from .readings import CONTENTS, Content, Profiles

_TYPES = {"text": pl.String, "amounts": pl.Float64, "dates": pl.Datetime, "flags": pl.Boolean}
_ORDERS = (operator.lt, operator.le, operator.gt, operator.ge)
_EQUALITIES = (operator.eq, operator.ne, pl.Expr.eq_missing, pl.Expr.ne_missing)
_REMEDY = (
    "Write a date as '2026-01-31', other text in single quotes, and a number with no quotes; or "
    "give a column the type that you mean with CAST."
)


@dataclass(frozen=True)
class Condition:
    expression: Expression
    profiles: Profiles | None = None
    """Of each of its columns. Until they are known, it cannot be computed."""
    contents: Mapping[str, Content] = field(default_factory=dict)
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
        """With the best reading of each column.

        If none of the readings that the cells allow will do, it takes one that they do not, so that
        reading the rows shows the cells that are in the way.
        """
        known = replace(self, profiles=profiles)
        if not isinstance(self.expression.source, str):
            return known
        allowed, others = dict[str, list[Content]](), dict[str, list[Content]]()
        for name, profile in profiles.items():
            if profile.dtype == pl.String:
                allowed[name] = profile.readings
                others[name] = [content for content in CONTENTS if content not in profile.contents]
            elif profile.dtype.is_numeric():
                allowed[name], others[name] = ["amounts"], ["dates"]  # as 20260131 is
        for readings in [allowed, *(allowed | {name: others[name]} for name in others)]:
            if best := known._best(readings):
                return best
        first = replace(known, contents={name: own[0] for name, own in allowed.items()})
        first._evaluate(first._no_rows())
        raise InputError(
            f"where={str(self.expression)!r} cannot be computed: it compares "
            f"{some(self.columns)} with another kind of value. {_REMEDY}"
        )

    def values(self, rows: pl.DataFrame, as_amounts: Callable[[pl.Series], pl.Series]) -> pl.Series:
        """A mask of the rows that meet it. They have their dates under `hidden` names."""
        with self.expression.keeping_customers_out():
            return self._evaluate(self.converted(rows, self.columns, as_amounts)).fill_null(False)

    def converted(
        self, rows: pl.DataFrame, columns: list[str], as_amounts: Callable[[pl.Series], pl.Series]
    ) -> pl.DataFrame:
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
            elif is_sql and dtype in (pl.String, pl.Categorical, pl.Enum):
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
            stored = "text" if schema[name] in (pl.String, pl.Categorical, pl.Enum) else "amounts"
            if self.contents.get(name, stored) != stored:
                return frame
        saved = [pl.nth(at).alias(hidden(f"#{at}")) for at in range(len(schema))]
        kept = self._kept(frame.select(*saved, *self.operands(schema)))
        return kept.select(pl.nth(at).alias(name) for at, name in enumerate(schema))

    def clauses(self) -> list[pl.Expr]:
        """Some that each line must meet by itself, on the operands. There are none where it looks
        at other lines. They are what Polars would hand to a reader."""
        schema, handed = self._probe().schema, []

        def source(_: Any, condition: pl.Expr | None, *__: Any) -> Iterator[pl.DataFrame]:
            handed.append(condition)
            yield pl.DataFrame(schema=schema)

        with suppress(pl.exceptions.PolarsError):  # SQL allows an aggregate only outside WHERE
            self._kept(register_io_source(source, schema=schema)).collect()
        clauses, open_ = [], [condition for condition in handed if condition is not None]
        while open_:
            inputs = (clause := open_.pop()).meta.pop()[::-1]
            if _is_one_of([operator.and_], clause, inputs):
                open_ += inputs
            else:
                clauses.append(clause)
        return clauses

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

    def _no_rows(self) -> pl.DataFrame:
        """One row of nulls, in the types that the columns are read as."""
        assert self.profiles
        schema: Any = {name: profile.dtype for name, profile in self.profiles.items()}
        for name, content in self.contents.items():
            if not (content == "amounts" and schema[name].is_numeric()):
                schema[name] = _TYPES[content]
        return pl.DataFrame(schema=schema).clear(1)

    def _probe(self) -> pl.DataFrame:
        empty = self._no_rows()
        return empty.select(self.operands(empty.schema))

    def _nodes(self) -> Iterator[tuple[pl.Expr, list[pl.Expr]]]:
        """Each operation in it, with its inputs."""
        source = self.expression.source
        open_ = [pl.sql_expr(source) if isinstance(source, str) else source]
        while open_:
            inputs = (node := open_.pop()).meta.pop()[::-1]
            open_ += inputs
            yield node, inputs

    def _is_computed_on(self, name: str) -> bool:
        """Whether it takes part in more than comparisons."""
        return any(
            any(own.meta.is_column() and own.meta.output_name() == name for own in inputs)
            and not _is_one_of([*_ORDERS, *_EQUALITIES], node, inputs)
            and _kinds(node, pl.DataFrame({name: [1]})) != {"flags"}
            for node, inputs in self._nodes()
        )

    def _best(self, readings: Mapping[str, list[Content]]) -> "Condition | None":
        best, least = None, inf
        for chosen in product(*readings.values()):
            candidate = replace(self, contents=dict(zip(readings, chosen, strict=True)))
            with suppress(InputError):
                candidate._evaluate(candidate._no_rows())
                probe = candidate._probe()
                cost = sum(candidate._cost(*node, probe) for node in candidate._nodes())
                if cost < least:
                    best, least = candidate, cost
            if not least:
                break
        return best

    def _cost(self, node: pl.Expr, inputs: list[pl.Expr], probe: pl.DataFrame) -> float:
        """How far one operation speaks against these readings. With infinity, it rules them out."""
        if len(inputs) == 1 and node.meta.eq(inputs[0].cast(pl.String)):
            return inputs[0].meta.is_column() and _kinds(inputs[0], probe) != {"text"}
        if len(inputs) == 1 and node.meta.eq(inputs[0].cast(pl.Boolean)):
            kinds = _kinds(inputs[0], probe)
            return inf if kinds & {"text", "dates"} else "amounts" in kinds
        if len(inputs) != 2 or _is_one_of([operator.and_, operator.or_], node, inputs):
            return 0
        first, second = (_kinds(own, probe) for own in inputs)
        is_order = _is_one_of(_ORDERS, node, inputs)
        if is_order and "text" in first & second:
            return self._cost_of_letters(inputs, "dates" in first | second)
        if not first or not second or first & second or first | second == {"amounts", "flags"}:
            return 0
        is_compared = is_order or _is_one_of(_EQUALITIES, node, inputs)
        return inf if is_compared and not {"amounts", "text"} <= first | second else 1

    def _cost_of_letters(self, inputs: list[pl.Expr], is_beside_a_date: bool) -> float:
        """Of ordering text. A piece of a date, such as its year, may rightly be ordered so."""
        assert self.profiles
        cost = 0.0
        for own in inputs:
            for column in map(self.expression.operands.__getitem__, own.meta.root_names()):
                is_scale = is_beside_a_date or self.profiles[column].is_scale
                if is_scale and self.contents.get(column) == "text":
                    cost += inf if own.meta.is_column() else 10
        return cost


def _is_one_of(operations: Any, node: pl.Expr, inputs: list[pl.Expr]) -> bool:
    """Polars tells an expression's inputs, but its operator only by comparing with another."""
    return len(inputs) == 2 and any(node.meta.eq(operation(*inputs)) for operation in operations)


def _kinds(value: pl.Expr, probe: pl.DataFrame) -> set[Content]:
    """What it may stand for. In quotes, a date or `'true'` is more than text."""
    try:
        cells = probe.select(value).to_series()
    except pl.exceptions.PolarsError:  # outside a query, Polars compares no date with text
        return set()
    cells = cells.explode() if cells.dtype == pl.List else cells
    if cells.dtype == pl.String:
        is_quoted = not value.meta.root_names() and cells.count()
        if is_quoted and cells.str.contains(r"^\d{4}-\d\d-\d\d").all():
            return {"text", "dates"}
        return {"text", "flags"} if is_quoted and cells.is_in(["true", "false"]).all() else {"text"}
    if cells.dtype in (pl.Date, pl.Datetime):
        return {"dates"}
    if cells.dtype == pl.Boolean:
        return {"flags"}
    return {"amounts"} if cells.dtype.is_numeric() else set()


def _as_flags(cells: pl.Series) -> pl.Series:
    flags = as_counts(cells).cast(pl.Boolean)
    problem = f"where= needs true or false in {cells.name!r}, which has other text"
    refuse_rows(flags.is_null() & cells.is_not_null(), cells, problem, _REMEDY)
    return flags
