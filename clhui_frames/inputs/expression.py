"""What a keyword computes from the sales' columns: SQL, a Polars expression or a pandas Grouper."""

import copy
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import product
from typing import Any, Literal, NamedTuple, TypeAlias

import polars as pl

from ..errors import InputError, some
from ..frames.column_roles import are_amounts, are_flags, is_personal
from ..frames.counts import as_counts
from ..frames.faults import hidden, refuse_rows
from ..frames.series import from_pandas, is_instance, is_text, with_gaps
from ..frames.tables import MissingColumnError, PartitionedTable, Table
from ..options import DataOptions
from .dates import are_dates

Content: TypeAlias = Literal["text", "amounts", "dates", "flags"]
_TYPES = {"text": pl.String, "amounts": pl.Float64, "dates": pl.Datetime, "flags": pl.Boolean}
_ORDER = r"<(?!>)=?|(?<!<)>=?|(not\s+)?between"
_EQUALITY = r"==?|<>|!=|is(\s+not)?"
_IN_LIST = r"""(?i)('[^']*'|"[^"]*")|\b(not\s+)?in\s*\(('[^']*'|[^()'])*\)"""
_DAY = r"'\d{4}-\d\d-\d\d[^']*'"


class Expression(NamedTuple):
    keyword: str
    source: Any
    operands: Mapping[str, str]
    """Each name in it, and the column that it stands for."""
    contents: Mapping[str, Content]
    """What the operands that are text are read as."""
    reads_customer: bool

    @staticmethod
    def of(source: Any, sales: Table, keyword: str, options: DataOptions) -> "Expression":
        names = names_in(source)
        operands = {name: column for name in names if (column := sales.find(name)) is not None}
        if missing := [name for name in names if name not in operands]:
            raise MissingColumnError(
                f"{keyword}= needs the column {some(missing)}, and {sales.name} has "
                f"{sales.listing()}. In SQL, text goes in single quotes, and a name with a space "
                "in double quotes."
            )
        if not operands:
            raise InputError(f"{keyword}={str(source)!r} is no expression that names a column.")
        if isinstance(sales, PartitionedTable) and not is_by_line(source):
            raise InputError(
                f"{keyword}= looks at other lines than its own, and on Dask each part of the sales "
                "would give another value. Add it to the sales as a column first."
            )
        customer = options.customer and sales.find(options.customer)
        reads_customer = any(name == customer or is_personal(name) for name in operands.values())
        return Expression(keyword, source, operands, {}, reads_customer)

    def __str__(self) -> str:
        return str(self.source)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(self.operands.values()))

    def typed(self, sales: Table, date_format: str | None) -> "Expression":
        """A file's cells are all text. Each column is read as what it looks like, if the SQL can
        take it so: `store = 7` compares numbers, and `store = '007'` text."""
        head = sales.sample(self.columns, 1000)
        cells = {name: head[column] for name, column in self.operands.items()}
        sql = self.source if isinstance(self.source, str) else ""
        choices = {
            name: _contents_of(cells[name].alias(name), sql, date_format)
            for name in ([] if isinstance(self.source, pl.Expr) else cells)
            if is_text(cells[name]) or _is_days_as_numbers(cells[name].alias(name), sql)
        }
        for chosen in product(*choices.values()):
            contents = dict(zip(choices, chosen, strict=True))
            types: Any = {name: _TYPES[content] for name, content in contents.items()}
            empty = pl.DataFrame(schema={n: types.get(n, cells[n].dtype) for n in cells})
            with suppress(InputError):
                self.evaluate(empty)
                return self._replace(contents=contents)
        return self._replace(contents={n: c[-1] for n, c in choices.items()})  # the rows will fail

    def values(self, rows: pl.DataFrame, as_amounts: Callable[[pl.Series], pl.Series]) -> pl.Series:
        """`rows` has the dates that it needs, under their `hidden` names."""

        def operand(name: str, column: str) -> pl.Series:
            cells, content = rows[column], self.contents.get(name)
            if content == "dates":
                return rows[hidden(column)]
            if content == "flags":
                flags = as_counts(cells).cast(pl.Boolean)
                problem = f"{self.keyword}= needs true or false in {column!r}, which has other text"
                is_other = flags.is_null() & with_gaps(cells).is_not_null()
                refuse_rows(is_other, cells, problem, "Compare it with text in single quotes.")
                return flags
            if content == "amounts":
                return as_amounts(cells.cast(pl.String)) if is_text(cells) else cells
            return cells.cast(pl.String) if content else cells

        with self.keeping_customers_out():
            return self.evaluate(pl.DataFrame({n: operand(n, c) for n, c in self.operands.items()}))

    @contextmanager
    def keeping_customers_out(self) -> Iterator[None]:
        """Our errors and Polars' quote the cells that fail."""
        try:
            yield
        except InputError:
            if not self.reads_customer:
                raise
            raise InputError(
                f"{self.keyword}= cannot be computed from the values of {some(self.columns)}, "
                "which are not shown as they name customers. In SQL, text goes in single quotes."
            ) from None

    def filter(self, operands: pl.LazyFrame) -> pl.LazyFrame:
        if isinstance(self.source, str):
            return operands.sql(f"SELECT * FROM self WHERE ({self.source}\n)")
        return operands.filter(self.source)

    def evaluate(self, operands: pl.DataFrame) -> pl.Series:
        try:
            if isinstance(self.source, str):  # unlike sql_expr, a query reads '2026-01-05' as a day
                return operands.sql(f"SELECT ({self.source}\n) AS value FROM self").to_series()
            if isinstance(self.source, pl.Expr):
                return operands.with_columns(self.source.alias(name := hidden("value")))[name]
            return _periods(self.source, operands.to_series())
        except (pl.exceptions.PolarsError, TypeError) as error:
            reason = str(error).partition("\n")[0].rstrip(".")
            hint = " Write a date as '2026-01-31', and a number with no quotes." * (
                self.keyword == "where" and "'" in str(self)
            )
            raise InputError(
                f"{self.keyword}={str(self)!r} cannot be computed: {reason}.{hint}"
            ) from None


def is_computed(source: object) -> bool:
    if is_instance(source, "pandas", "Grouper"):
        if getattr(source, "key", None) is None:
            raise InputError("A Grouper in by= needs key=, the column of dates.")
        return getattr(source, "freq", None) is not None
    return isinstance(source, pl.Expr) and not source.meta.is_column()


def column_name(source: Any) -> str:
    """What a group or a label is called, whether it is a column or is computed."""
    if isinstance(source, pl.Expr):
        return source.meta.output_name(raise_if_undetermined=False) or ""
    return str(getattr(source, "key", source))


def are_alike(first: Any, second: Any) -> bool:
    if isinstance(first, pl.Expr) and isinstance(second, pl.Expr):
        return first.meta.eq(second)
    return repr(first) == repr(second)


def names_in(source: Any) -> list[str]:
    """The columns that SQL or an expression reads; none, where it is not one expression."""
    if isinstance(source, str):
        try:
            source = pl.sql_expr(source)
        except pl.exceptions.PolarsError:
            return []
        # In SQL, `sales - unit cost` is `sales - unit` under the name cost.
        if not source.meta.eq(source.meta.undo_aliases()):
            return []
    is_polars = isinstance(source, pl.Expr)
    return list(dict.fromkeys(source.meta.root_names())) if is_polars else [column_name(source)]


def is_by_line(source: Any) -> bool:
    if not isinstance(source, str | pl.Expr):
        return bool(source.freq.n == 1)  # longer periods are counted from the first line's
    if isinstance(source, str):  # of SQL's IN, Polars cannot tell without the types
        source = pl.sql_expr(re.sub(_IN_LIST, lambda found: found[1] or " IS NULL", source))
    with suppress(pl.exceptions.ColumnNotFoundError):  # nor of a Python function
        return bool(source.meta.is_row_separable())
    return True


def _contents_of(cells: pl.Series, sql: str, date_format: str | None) -> list[Content]:
    """The likeliest first. Polars would compare text with a flag, and order dates and amounts
    that are text by their letters, with no error: so those readings are never offered."""
    is_empty, is_amount = not cells.count(), are_amounts(cells)
    is_date = are_dates(cells, date_format) or _is_compared(cells.name, sql, _ORDER, _DAY)
    text = cells.cast(pl.String).drop_nulls()
    is_code = text.str.contains(r"^\d{4,}$").all() and text.str.len_bytes().n_unique() == 1
    is_scale = is_date or (is_amount and not is_code)
    offered: dict[Content, bool] = {
        "flags": (is_empty or are_flags(cells))
        and _is_used_as_flag(cells.name, sql, or_as_number=not (is_empty or is_amount)),
        "amounts": is_empty or is_amount,
        "dates": is_empty or is_date,
        "text": not (is_scale and _is_compared(cells.name, sql, _ORDER)),
    }
    return [content for content in offered if offered[content]]


def _is_used_as_flag(name: str, sql: str, *, or_as_number: bool) -> bool:
    """On its own or beside true or false, and nowhere beside other text."""
    column = _spelled(name)
    marked = re.sub(r"'(?:true|false)'|('[^']*')", lambda m: "'" if m[1] else "true", sql)
    clauses = re.split(r"(?i)\b(?:and|or|when|then|else)\b", marked)
    own = [clause for clause in clauses if re.search(column, clause)]
    sign = rf"(?i)^(not\b|[\s(])*{column}[\s)]*$|\b(true|false)\b" + r"|\b[01]\b" * or_as_number
    return "'" not in "".join(own) and any(re.search(sign, clause) for clause in own)


def _is_days_as_numbers(cells: pl.Series, sql: str) -> bool:
    return cells.dtype.is_numeric() and _is_compared(cells.name, sql, f"{_ORDER}|{_EQUALITY}", _DAY)


def _is_compared(name: str, sql: str, operator: str, other: str = "") -> bool:
    column, between = _spelled(name), rf"\s*({operator})\s*"
    return bool(re.search(f"(?i){column}{between}{other}|{other}{between}{column}", sql))


def _spelled(name: str) -> str:
    return rf"[\"`]?(?<!\w){re.escape(name)}(?!\w)[\"`]?"


def _periods(grouper: Any, times: pl.Series) -> pl.Series:
    """Each time's period, under the label that pandas gives it."""
    distinct = times.drop_nulls().unique().sort()
    sizes = distinct.to_frame(grouper.key).to_pandas().groupby(copy.copy(grouper)).size()
    labels = from_pandas(sizes.index.repeat(sizes), is_amount=False).cast(times.dtype)
    return times.replace_strict(distinct, labels, default=None, return_dtype=times.dtype)
