"""What a keyword computes from the sales' columns: SQL, a Polars expression or a pandas Grouper."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import polars as pl

from ..errors import InputError, some
from ..frames.column_roles import is_personal
from ..frames.faults import hidden
from ..frames.series import from_pandas, is_instance, is_text
from ..frames.tables import MissingColumnError, Table
from ..options import DataOptions


class Expression(NamedTuple):
    keyword: str
    source: Any
    operands: Mapping[str, str]
    """Each name in it, and the column that it stands for."""
    dated: list[str]
    """A Grouper's column, if its dates are text."""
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
        if sales.parts and not isinstance(source, str) and not _is_by_line(source):
            raise across_lines(keyword)
        columns = list(operands.values())
        is_grouper = not isinstance(source, str | pl.Expr)
        dated = columns if is_grouper and is_text(sales.sample(columns).to_series()) else []
        customer = options.customer and sales.find(options.customer)
        reads_customer = any(name == customer or is_personal(name) for name in operands.values())
        return Expression(keyword, source, operands, dated, reads_customer)

    def __str__(self) -> str:
        return str(self.source)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(self.operands.values()))

    def values(self, rows: pl.DataFrame) -> pl.Series:
        """`rows` has the dates that it needs, under their `hidden` names."""
        operands = {
            name: rows[hidden(column) if column in self.dated else column]
            for name, column in self.operands.items()
        }
        with self.keeping_customers_out():
            return self.evaluate(pl.DataFrame(operands))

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

    def evaluate(self, operands: pl.DataFrame, hint: str = "") -> pl.Series:
        try:
            if isinstance(self.source, str):  # unlike sql_expr, a query reads '2026-01-05' as a day
                return operands.sql(f"SELECT ({self.source}\n) AS value FROM self").to_series()
            if isinstance(self.source, pl.Expr):
                return operands.with_columns(self.source.alias(name := hidden("value")))[name]
            return _periods(self.source, operands.to_series())
        except (pl.exceptions.PolarsError, TypeError) as error:
            reason = str(error).partition("\n")[0].rstrip(".")
            raise InputError(
                f"{self.keyword}={str(self)!r} cannot be computed: {reason}.{hint}"
            ) from None


def across_lines(keyword: str) -> InputError:
    return InputError(
        f"{keyword}= looks at other lines than its own, and on Dask each part of the sales "
        "would give another value. Add it to the sales as a column first."
    )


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


def _is_by_line(source: Any) -> bool:
    if not isinstance(source, pl.Expr):
        return bool(source.freq.n == 1)  # longer periods are counted from the first line's
    with suppress(pl.exceptions.ColumnNotFoundError):  # Polars cannot tell of a Python function
        return bool(source.meta.is_row_separable())
    return True


def _periods(grouper: Any, times: pl.Series) -> pl.Series:
    """Each time's period, under the label that pandas gives it."""
    distinct = times.drop_nulls().unique().sort()
    sizes = distinct.to_frame(grouper.key).to_pandas().groupby(copy.copy(grouper)).size()
    labels = from_pandas(sizes.index.repeat(sizes), is_amount=False).cast(times.dtype)
    return times.replace_strict(distinct, labels, default=None, return_dtype=times.dtype)
