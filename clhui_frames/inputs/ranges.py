"""Which blocks of rows a condition rules out, by their lowest and highest values alone."""

import operator
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import timedelta
from functools import reduce
from typing import Any, NamedTuple

import polars as pl
from polars.io.plugins import register_io_source

from ..frames.tables import Bounds
from .dates import Spelling
from .expression import Content, Expression

_MIRRORED = {
    operator.lt: operator.gt,
    operator.le: operator.ge,
    operator.gt: operator.lt,
    operator.ge: operator.le,
    operator.eq: operator.eq,
}
_CLOSED: Any = ("both", "left", "right", "none")


class _Range(NamedTuple):
    """The values that the condition can see in each block, nulls aside. Null is not known."""

    low: pl.Series
    high: pl.Series
    is_fixed: pl.Series
    """Whether every row has the one value."""


def ruled_out(
    where: Expression, bounds: Mapping[str, Bounds], date_format: str | None
) -> pl.Series:
    """A mask of the blocks in which no row can meet the condition."""
    ranges = {
        name: _as_read(bounds[column], where.contents.get(name), date_format)
        for name, column in where.operands.items()
    }
    with suppress(pl.exceptions.PolarsError):  # reading the rows will say what is wrong
        if (condition := _resolved(where, ranges)) is not None:
            return ~_may_hold(condition, ranges)
    return pl.repeat(False, len(bounds[where.columns[0]].rows), eager=True)


def is_gapless(bounds: Bounds) -> bool:
    """NaN and blank text are gaps too, and no index counts them."""
    _, low, high, is_full = bounds
    if low.dtype == pl.String:
        is_full &= _starts_plainly(low, high)
    return is_full.all() and not low.dtype.is_float()


def _starts_plainly(low: pl.Series, high: pl.Series) -> pl.Series:
    """Whether no text between the two is blank, or starts with a space that reading strips."""
    is_one = (low == high) & low.str.contains(r"^\S")
    return (is_one | (low.str.contains("^[!-~]") & high.str.contains("^[!-~]"))).fill_null(False)


def _as_read(bounds: Bounds, content: Content | None, date_format: str | None) -> _Range:
    """Text that is read as more has another order."""
    rows, low, high, is_full = bounds
    is_one, is_known = low == high, low.is_not_null()
    if content == "dates":
        low, high = low.cast(pl.String), high.cast(pl.String)
        is_known = (low.str.head(3) == high.str.head(3)) & (date_format is None)
        is_known &= reduce(
            operator.and_, (e.str.contains(r"^\d{4}(-\d\d-|\d\d)\d\d") for e in (low, high))
        )
        low, high = Spelling().read(low), Spelling().read(high)
        low = low.zip_with(is_one, low.dt.truncate("1d"))
        high = high.zip_with(is_one, high.dt.truncate("1d") + timedelta(1, microseconds=-1))
    elif content == "amounts":
        low = high = low.cast(pl.Int64, strict=False)
        is_known = is_one
    elif content == "flags":
        low = high = pl.Series(dtype=pl.Boolean).clear(len(rows))
    elif low.dtype == pl.String:
        is_known = _starts_plainly(low, high)
        low, high = low.str.strip_chars(), high.zip_with(~is_one, high.str.strip_chars())
    is_known = (is_known & low.is_not_null() & high.is_not_null()).fill_null(False)
    low, high = (pl.select(pl.when(is_known).then(end)).to_series() for end in (low, high))
    may_be_nan = low.dtype.is_float()  # which is in no bound, and is read as null
    return _Range(low, high, is_full & is_known & is_one.fill_null(False) & (not may_be_nan))


def _resolved(where: Expression, bounds: Mapping[str, _Range]) -> pl.Expr | None:
    """The condition as Polars hands it to a reader: simplified, and with its literals typed."""
    schema, handed = pl.Schema({name: bounds[name].low.dtype for name in bounds}), []

    def source(_: Any, predicate: pl.Expr | None, *__: Any) -> Iterator[pl.DataFrame]:
        handed.append(predicate)
        yield pl.DataFrame(schema=schema)

    where.filter(register_io_source(source, schema=schema)).collect()
    return next(iter(handed), None)


def _may_hold(condition: pl.Expr, bounds: Mapping[str, _Range]) -> pl.Series:
    """False for the blocks in which no row can meet it."""
    lows = pl.DataFrame({name: bounds[name].low for name in bounds})
    is_fixed = [bounds[name].is_fixed for name in condition.meta.root_names()]
    exact = pl.when(pl.all_horizontal(True, *is_fixed)).then(condition.fill_null(False))
    parts = _by_parts(condition, bounds)
    return lows.with_columns(pl.coalesce(exact, parts, True).alias(""))[""]


def _by_parts(condition: pl.Expr, bounds: Mapping[str, _Range]) -> pl.Expr | pl.Series | None:
    """Polars tells an expression's inputs, but its operator only by comparing with another."""
    is_it = condition.meta.eq
    match condition.meta.pop()[::-1]:
        case [first, second] if is_it(first & second):
            return _may_hold(first, bounds) & _may_hold(second, bounds)
        case [first, second] if is_it(first | second):
            return _may_hold(first, bounds) | _may_hold(second, bounds)
        case [column, values] if column.meta.is_column() and is_it(column.is_in(values)):
            if not values.meta.root_names():
                listed = pl.select(values).to_series().explode()
                own = bounds[column.meta.output_name()]
                tests = (_compared(operator.eq, own, pl.lit(v, listed.dtype)) for v in listed)
                return pl.any_horizontal(False, *tests)
        case [first, second]:
            for compare, mirrored in _MIRRORED.items():
                for op, column, value in [(compare, first, second), (mirrored, second, first)]:
                    is_simple = column.meta.is_column() and not value.meta.root_names()
                    if is_simple and is_it(compare(first, second)):
                        return _compared(op, bounds[column.meta.output_name()], value)
        case [column, start, end]:
            for closed in (c for c in _CLOSED if is_it(column.is_between(start, end, c))):
                above = column >= start if closed in ("both", "left") else column > start
                below = column <= end if closed in ("both", "right") else column < end
                return _may_hold(above & below, bounds)
    return None


def _compared(compare: Any, bounds: _Range, value: pl.Expr) -> pl.Expr:
    low, high = pl.lit(bounds.low), pl.lit(bounds.high)
    if compare in (operator.gt, operator.ge):
        return compare(high, value)  # type: ignore[no-any-return]
    if (
        bounds.low.dtype == pl.String
    ):  # a higher text may be lower once its last spaces are stripped
        is_low_enough = low.str.head(value.str.len_chars()) <= value
        return is_low_enough & (high >= value) if compare is operator.eq else is_low_enough
    return (low <= value) & (high >= value) if compare is operator.eq else compare(low, value)
