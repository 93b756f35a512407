"""Counting units or lines where money is at hand would be a silently wrong answer."""

import polars as pl

from ..errors import some
from ..frames.column_roles import are_amounts, are_flags, is_named, plain_numbers_in
from ..frames.names import is_unnamed
from ..frames.series import changes_in, is_text
from ..frames.tables import MissingColumnError, Table, glance_at
from ..inputs.layout import Layout
from ..inputs.shapes import single_values
from ..inputs.worth import Worth, counts_once, is_lookup
from ..options import DataOptions


def ask_about_worth(
    sales: Table, taxonomy: Table | None, layout: Layout, options: DataOptions
) -> None:
    own, worth = layout.sales, layout.sales.worth
    has_price = bool(worth.price or worth.listed_price) or is_lookup(options.unit_profit)
    if worth.value is not None or counts_once(sales, options) or (has_price and worth.quantity):
        return
    roles = ("qty", "weight") if has_price else ("qty", "utility", "unit_profit")
    tables = [(sales, own.used, own.stored_tid)]
    if taxonomy and layout.taxonomy and not has_price:
        tables.append((taxonomy, layout.taxonomy.ids, []))
    for table, used, tid in tables:
        if found := _unused_amounts(table, used, tid, roles, options.item_separator):
            raise MissingColumnError(
                f"What is a line worth? {table.name} has {some(found)}. {_remedy(worth, has_price)}"
            )


def _remedy(worth: Worth, has_price: bool) -> str:
    money = "Name a line's value with utility=, or a unit's price or profit with unit_profit=."
    if worth.quantity:
        return f"{money} To count units, write utility={worth.quantity!r}."
    quantity = "If that is the quantity, name it with qty=."
    return f"{quantity} {money * (not has_price)} To count each line once, write qty=1.".replace(
        "  ", " "
    )


def _unused_amounts(
    table: Table, used: list[str], tid: list[str], roles: tuple[str, ...], separator: str | None
) -> list[str]:
    unused = [name for name in table.columns if name not in used and not is_unnamed(name)]
    head = glance_at(table, [*unused, *tid] if unused else [])
    if tid and head.width:
        head = head.sort(tid, maintain_order=True)
    goes_on = pl.Series(
        ~changes_in(*head[tid]) if tid and head.width else [False] * head.height, dtype=pl.Boolean
    )
    found = []
    for cells in (cells for cells in head if cells.name in unused):
        values = single_values(cells, separator)
        is_melted = cells.name == "value" and are_flags(values)
        if (
            is_melted
            or (is_named(cells.name, *roles) and (_has_digits(values) or not values.count()))
            or (are_amounts(values) and values.count() and not _is_harmless(values, goes_on))
        ):
            found.append(cells.name)
    return found


def _has_digits(cells: pl.Series) -> bool:
    """As amounts do, whatever the currency is called."""
    if not is_text(cells):
        return cells.dtype.is_numeric()
    return 2 * cells.cast(pl.String).str.contains(r"\d").sum() >= cells.count()


def _is_harmless(cells: pl.Series, goes_on: pl.Series) -> bool:
    """`goes_on` marks the rows that are in the basket of the one above."""
    others = [] if is_named(cells.name, "worth") else ["line number", "measure"]
    if is_named(cells.name, "id", "tid", "levels", *others) or are_flags(cells):
        return True
    numbers = plain_numbers_in(cells)
    if (numbers.abs() >= 1e9).all() and numbers.count():  # a barcode, or Unix seconds
        return True
    if is_text(cells) and cells.cast(pl.String).str.contains(r"^0\d").any():  # a code
        return True
    if len(cells) != len(goes_on) or not goes_on.any():  # no basket shows what varies within it
        return is_named(cells.name, "period", "date", "any date", "store", "customer")
    steps = numbers.diff().filter(goes_on)
    is_line_number = (
        len(steps) >= 10
        and (steps > 0).all()
        and steps.n_unique() <= 3
        and (numbers % 1 == 0).all()
    )
    return (
        is_line_number
        or not cells.ne_missing(cells.shift()).filter(goes_on & cells.is_not_null()).any()
    )
