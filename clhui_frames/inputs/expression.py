"""A line's value as an SQL expression over the sales' columns."""

import re
from typing import NamedTuple

import polars as pl

from ..errors import InputError, some
from ..frames.faults import refuse_rows
from ..frames.tables import MissingColumnError, Table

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


class Expression(NamedTuple):
    text: str
    operands: dict[str, str]
    """Each name in the text, and the column that it stands for."""

    @staticmethod
    def parse(text: str, sales: Table) -> "Expression":
        """`text` names no column."""
        unquoted = re.sub(r'"[^"]*"|`[^`]*`', "_", text)
        if not re.search(r"[-+*/(]|\bcase\b", unquoted, re.IGNORECASE):
            sales.require(text, "utility")
        calls = [name.lower() for name in re.findall(r"([A-Za-z]\w*)\s*\(", unquoted)]
        unknown = [name for name in calls if name not in FUNCTIONS + _NOT_FUNCTIONS]
        try:
            parsed = None if unknown or "--" in unquoted else pl.sql_expr(text)
        except pl.exceptions.PolarsError:
            parsed = None
        # In SQL, `sales - unit cost` is `sales - unit` under the name cost.
        if parsed is None or not parsed.meta.eq(parsed.meta.undo_aliases()):
            raise _unusable(text, sales, "it is no expression that can be read")
        operands = {name: sales.find(name) for name in parsed.meta.root_names()}
        if (missing := [name for name in operands if operands[name] is None]) or not operands:
            raise _unusable(text, sales, f"as an expression it needs {some(missing) or 'one'}")
        return Expression(text, {name: str(column) for name, column in operands.items()})

    def evaluate(self, columns: dict[str, pl.Series], rows: pl.DataFrame, table: str) -> pl.Series:
        """`columns` are numeric. `rows` is what a message shows."""
        operands = pl.DataFrame({name: columns[column] for name, column in self.operands.items()})
        try:
            values = _values(_as_on_decimals(self.text), operands.cast(pl.Float64))
            has_integers = all(dtype.is_integer() for dtype in operands.dtypes)
            exact = _values(self.text, operands.cast(pl.Int128)) if has_integers else values
        except pl.exceptions.PolarsError as error:
            reason = str(error).partition("\n")[0]
            raise InputError(f"utility={self.text!r} cannot be computed: {reason}.") from None
        if not values.dtype.is_numeric():
            raise InputError(f"utility={self.text!r} gives {values.dtype} values, not amounts.")
        values = values.cast(pl.Float64)
        refuse_rows(
            ~(values.abs() < 2.0**63).fill_null(False),
            rows,
            f"In {table}, utility={self.text!r} is empty, too large or a division by zero",
            "Correct those rows. COALESCE(column, 0) fills a gap.",
        )
        if has_integers and exact.dtype.is_integer():
            return exact.cast(pl.Int64)
        # A difference has only as many true digits as its largest operand has room for.
        largest = operands.select(
            pl.max_horizontal(pl.all().cast(pl.Float64).abs(), 1.0)
        ).to_series()
        power = 10.0 ** (14 - largest.log10().ceil()).clip(2, 10)
        return ((values * power).round() / power).zip_with(values.abs() <= largest, values)


def _values(text: str, operands: pl.DataFrame) -> pl.Series:
    return operands.select(pl.sql_expr(text).alias("utility")).to_series()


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


def _unusable(text: str, sales: Table, reason: str) -> MissingColumnError:
    return MissingColumnError(
        f"{sales.name} has no column {text!r}, and {reason}. Its columns are {sales.listing()}. "
        "In an expression, a name with a space goes in double quotes, and the functions are "
        f"{', '.join(FUNCTIONS).upper()}."
    )
