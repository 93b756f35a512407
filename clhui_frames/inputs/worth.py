"""What a line is worth: which columns its utility comes from."""

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import polars as pl

from ..errors import InputError, some
from ..frames.tables import MissingColumnError, Table, is_unnamed
from ..options import DataOptions
from .column_roles import may_be_money, may_be_quantity
from .expression import Expression
from .shapes import single_values


class Worth(NamedTuple):
    """Either a value on each line, or a quantity times a price. What is absent counts as 1."""

    value: str | Expression | None = None
    quantity: str | None = None
    price: str | None = None
    """A column of the sales."""
    listed_price: str | None = None
    """A column of the taxonomy."""

    @property
    def columns(self) -> list[str]:
        """Those of the sales."""
        if isinstance(self.value, Expression):
            return list(dict.fromkeys(self.value.operands.values()))
        return [name for name in (self.value, self.quantity, self.price) if name is not None]

    def described(self, options: DataOptions) -> str:
        if isinstance(self.value, Expression):
            return self.value.text
        by_item = "unit_profit by item" if is_lookup(options.unit_profit) else self.listed_price
        return " x ".join(filter(None, [*self.columns, by_item])) or "1 for each line"


def is_lookup(unit_profit: object) -> bool:
    return unit_profit is not None and not isinstance(unit_profit, str)


def in_either(
    sales: Table, taxonomy: Table | None, name: str | None, keyword: str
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


def find_worth(
    sales: Table, taxonomy: Table | None, options: DataOptions, ids: Sequence[str | None]
) -> Worth:
    """`ids` are the columns, of either table, that have a part already."""
    if options.utility is not None:
        if options.unit_profit is not None:
            raise InputError("Give utility= or unit_profit=, not both.")
        return Worth(sales.find(options.utility) or Expression.parse(str(options.utility), sales))

    price = listed_price = None
    if not is_lookup(options.unit_profit):
        price, listed_price = in_either(sales, taxonomy, options.unit_profit, "unit_profit")
    counts_once = str(options.qty) == "1" and sales.find("1") is None
    if options.unit_profit is None and not counts_once and (utility := sales.find("utility")):
        if rival := price or listed_price or options.qty:
            raise InputError(
                f"The utility could come from the column {utility!r} or from {rival!r}. "
                "Say which with utility= or unit_profit=."
            )
        return Worth(utility)

    quantity = None
    if not counts_once:
        quantity = (
            sales.find("qty") if options.qty is None else sales.require(str(options.qty), "qty")
        )
        unused = cache(partial(_unused, used=[*ids, quantity, price], options=options))
        if options.unit_profit is None and not (price or listed_price):
            for table in filter(None, (sales, taxonomy)):
                _ask_about_money(table, unused(table), quantity)
        if quantity is None:
            _ask_about_quantity(sales, unused(sales))
    return Worth(None, quantity, price, None if price else listed_price)


def _ask_about_money(table: Table, unused: Sequence[pl.Series], quantity: str | None) -> None:
    """Counting units where money is at hand would be a silently wrong answer."""
    if money := [cells.name for cells in unused if may_be_money(cells)]:
        units = f"units, write utility={quantity!r}" if quantity else "lines, write qty=1"
        raise MissingColumnError(
            f"What is a line worth? {table.name} has {some(money)}. Name a line's value with "
            "utility=, or what the quantity is multiplied by with unit_profit=. "
            f"To count {units}."
        )


def _ask_about_quantity(sales: Table, unused: Sequence[pl.Series]) -> None:
    if counts := [cells.name for cells in unused if may_be_quantity(cells)]:
        raise MissingColumnError(
            f"{sales.name} has no column 'qty', but has {some(counts)}. If that is the quantity, "
            "name it with qty=. To count each line once, write qty=1."
        )


def _unused(table: Table, used: Sequence[str | None], options: DataOptions) -> list[pl.Series]:
    names = [
        name for name in dict.fromkeys(table.columns) if name not in used and not is_unnamed(name)
    ]
    columns = table.sample(names).get_columns() if names else []
    return [single_values(cells, options.item_separator) for cells in columns]
