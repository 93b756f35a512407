"""A line's value from an expression, as exact as a till would have it."""

import re

import polars as pl
import polars.selectors as cs

from ..errors import InputError, some
from ..frames.faults import refuse_rows
from ..frames.numbers import check_numeric
from ..frames.tables import MissingColumnError, Table
from ..options import DataOptions
from .expression import Expression, names_in

# Each works on one line alone. A sum or a window would differ from one partition to the next.
FUNCTIONS = (
    "abs",
    "ceil",
    "coalesce",
    "floor",
    "greatest",
    "if",
    "ifnull",
    "least",
    "nullif",
    "round",
)
_NOT_FUNCTIONS = ("and", "or", "not", "in", "case", "when", "then", "else", "between")
_CLOSERS = {"floor": ", 8)", "ceil": ", 8)", "round": ", 8) * 1.000000000000001"}


def parse_formula(source: str | pl.Expr, sales: Table, options: DataOptions) -> Expression:
    """`source` names no column."""
    if isinstance(source, str):
        unquoted = re.sub(r'"[^"]*"|`[^`]*`', "_", source)
        if not re.search(r"[-+*/(]|\bcase\b", unquoted, re.IGNORECASE):
            sales.require(source, "utility")
        calls = {name.lower() for name in re.findall(r"([A-Za-z]\w*)\s*\(", unquoted)}
        names = (
            [] if calls - {*FUNCTIONS, *_NOT_FUNCTIONS} or "--" in unquoted else names_in(source)
        )
        if (missing := [name for name in names if sales.find(name) is None]) or not names:
            reason = (
                f"as an expression it needs {some(missing)}" if names else "it is no expression"
            )
            raise MissingColumnError(
                f"{sales.name} has no column {source!r}, and {reason}. Its columns are "
                f"{sales.listing()}. In an expression, a name with a space goes in double quotes, "
                f"and the functions are {', '.join(FUNCTIONS).upper()}."
            )
    return Expression.of(source, sales, "utility", options)


def amounts_of(
    formula: Expression, rows: pl.DataFrame, shown: pl.DataFrame, table: str
) -> pl.Series:
    """`shown` has what an error may quote of the rows."""
    is_sql = isinstance(formula.source, str)
    operands = pl.DataFrame(
        {
            name: check_numeric(rows[c], table) if is_sql or rows[c].dtype.is_numeric() else rows[c]
            for name, c in formula.operands.items()
        }
    )
    # Narrow integers would wrap, and a product of Decimals would be rounded.
    operands = operands.cast({cs.integer(): pl.Int128 if is_sql else pl.Int64, cs.decimal(): float})
    values = exact = formula.evaluate(operands)
    if is_sql:
        values = formula._replace(source=_as_on_decimals(formula.source)).evaluate(
            operands.cast(pl.Float64)
        )
    if not values.dtype.is_numeric():
        raise InputError(f"utility={str(formula)!r} gives {values.dtype} values, not amounts.")
    values = values.cast(pl.Float64).alias("utility")
    refuse_rows(
        ~(values.abs() < 2.0**63).fill_null(False),
        shown,
        f"In {table}, utility={str(formula)!r} is empty, too large or a division by zero",
        f"Correct those rows. {'COALESCE(column, 0)' if is_sql else 'fill_null(0)'} fills a gap.",
    )
    if exact.dtype.is_integer():
        return exact.cast(pl.Int64).alias("utility")
    # A difference has only as many true digits as its largest operand has room for.
    largest = operands.with_columns(
        pl.max_horizontal(cs.numeric().cast(float).abs(), 1.0).alias("")
    )[""]
    power = 10.0 ** (14 - largest.log10().ceil()).clip(2, 10)
    return ((values * power).round() / power).zip_with(values.abs() <= largest, values)


def _as_on_decimals(text: str) -> str:
    """As floats, 100 * 1.15 is under 115, and 1.005 is under the half that a till rounds up.

    So whatever is to be rounded first loses that noise.
    """
    tokens, closers = [], []
    for token in re.findall(r'"[^"]*"|`[^`]*`|\w*\s*\(|.', text, re.DOTALL):
        before = after = ""
        if token.endswith("("):
            closers.append(_CLOSERS.get(token[:-1].strip().lower(), ""))
            after = "ROUND(" * bool(closers[-1])
        elif token in "),":
            before = closers.pop()
            closers += [""] * (token == ",")
        tokens += [before, token, after]
    return "".join(tokens)
