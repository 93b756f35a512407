"""What a line is worth: which columns its utility comes from."""

from typing import Any, NamedTuple

import polars as pl

from ..errors import InputError
from ..frames.column_roles import named_like
from ..frames.tables import MissingColumnError, Table
from ..options import DataOptions
from .expression import Expression
from .formulas import parse_formula


class Worth(NamedTuple):
    """Either a value on each line, or a quantity times a price. What is absent counts as 1."""

    value: str | Expression | None = None
    quantity: str | None = None
    price: str | None = None
    """A column of the sales."""
    listed_price: str | None = None
    """A column of the taxonomy."""
    units: str | None = None
    """Beside a value, a quantity that only tells a return from a sale at a loss."""

    @property
    def columns(self) -> list[str]:
        """Those of the sales."""
        if isinstance(self.value, Expression):
            return self.value.columns
        return [name for name in (self.value, self.quantity, self.price) if name is not None]

    @property
    def amounts(self) -> list[str]:
        """Those that must hold numbers. A Polars expression may look at any column."""
        is_polars = isinstance(self.value, Expression) and isinstance(self.value.source, pl.Expr)
        return [] if is_polars else self.columns

    def described(self, options: DataOptions) -> str:
        if isinstance(self.value, Expression):
            return str(self.value)
        by_item = "unit_profit by item" if is_lookup(options.unit_profit) else self.listed_price
        return " x ".join(filter(None, [*self.columns, by_item])) or "1 for each line"


def is_lookup(unit_profit: object) -> bool:
    return unit_profit is not None and not isinstance(unit_profit, str)


def in_either(
    sales: Table, taxonomy: Table | None, name: Any, keyword: str
) -> tuple[str | None, str | None]:
    """Look in both tables for a column that is named, or else called like its keyword."""
    wanted = keyword if name is None else name
    found = sales.find(wanted), taxonomy.find(wanted) if taxonomy else None
    if name is not None and found == (None, None):
        present = "; ".join(f"{t.name} has {t.listing()}" for t in (sales, taxonomy) if t)
        raise MissingColumnError(
            f"No table has the column {name!r} that {keyword}= names: {present}."
        )
    return found


def counts_once(sales: Table, options: DataOptions) -> bool:
    return str(options.qty) == "1" and sales.find("1") is None


def find_worth(sales: Table, taxonomy: Table | None, options: DataOptions) -> Worth:
    named = [name for name in sales.columns if name == options.qty]
    units = next(iter([*named, *named_like("qty", sales.columns)]), None)
    if (source := options.utility) is not None:
        if options.unit_profit is not None:
            raise InputError("Give utility= or unit_profit=, not both.")
        if isinstance(source, pl.Expr):
            return Worth(parse_formula(source, sales, options), units=units)
        return Worth(sales.find(source) or parse_formula(str(source), sales, options), units=units)

    price = listed_price = None
    if not is_lookup(options.unit_profit):
        price, listed_price = in_either(sales, taxonomy, options.unit_profit, "unit_profit")
    is_once = counts_once(sales, options)
    if options.unit_profit is None and not is_once and (utility := sales.find("utility")):
        if rival := price or listed_price or options.qty:
            raise InputError(
                f"The utility could come from the column {utility!r} or from {rival!r}. "
                "Say which with utility= or unit_profit=."
            )
        return Worth(utility, units=units)

    quantity = None if is_once else sales.find("qty")
    if options.qty is not None and not is_once:
        quantity = sales.require(str(options.qty), "qty")
    return Worth(None, quantity, price, None if price else listed_price)
