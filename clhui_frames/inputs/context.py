"""Which columns describe a basket: when, where and who. Those that are not named are found."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

import polars as pl

from ..frames.column_roles import CURRENCIES, are_flags, is_named, named_like, words
from ..frames.names import is_unnamed, only
from ..frames.series import changes_in, is_text, with_gaps
from ..frames.sheets import FILE_COLUMN, ORIGIN
from ..frames.tables import Table, glance_at
from ..options import DataOptions, listed
from .dates import Spelling, are_dates
from .worth import Worth

GLANCED_ROWS = 500
TELLING_RECEIPTS = 10
_ROLES = ("date", "any date", "week or month", "year", "store", "customer", "currency")


class Context(NamedTuple):
    date: str | None
    is_date_named: bool
    date_doubt: str
    """Why a column that is named like the date is not taken for it."""
    calendar: list[str]
    """A week or a month, with any year. They stand in for a date that is missing or in doubt."""
    within: list[str]
    """The customer's is among them."""
    currency: str | None
    """Where amounts in different currencies could be added up."""
    origin: str | None
    """The column that says which file a line is from."""
    periods: list[str]
    """Those of `by` that hold dates or periods."""

    @property
    def describing(self) -> list[str]:
        """When, where and who."""
        return list(dict.fromkeys([*listed(self.date), *self.calendar, *self.within]))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.describing, *listed(self.currency), *listed(self.origin)]))


def find_context(
    sales: Table,
    options: DataOptions,
    basket: Sequence[str],
    product: Sequence[str],
    customer: str | None,
    worth: Worth,
) -> Context:
    """`basket` is the `tid` and `by` columns, which may be contexts too."""
    taken = {*product, *worth.amounts}
    names = [name for name in sales.columns if name not in taken and not is_unnamed(name)]
    others = [name for name in names if name not in basket]
    # Other numbers are no context, and a lazy frame might have to compute them.
    types = glance_at(sales, names, 0).schema
    seen = [n for n in types if not types[n].is_numeric() or n in basket or is_named(n, *_ROLES)]
    unnamed = [
        n for n in seen if types[n] == pl.String and n not in basket and not is_named(n, *_ROLES)
    ]
    wordy = _longer_than_codes(sales, unnamed)
    head = glance_at(
        sales, [*(name for name in seen if name not in wordy), product[0]], GLANCED_ROWS
    )
    plain = [
        cells.name for cells in head if cells.name not in taken and not cells.dtype.is_nested()
    ]

    date, doubt = None, ""
    if isinstance(options.date, str):
        date = sales.require(options.date, "date")
    elif options.date is None:
        tid = [name for name in basket if name in head.columns]
        date, doubt = _find_date(only(head, plain), only(head, tid), options.date_format)

    within = [sales.require(name, "within") for name in listed(options.within)]
    if options.within is None:
        found = [name for name in plain if is_named(name, "store", "customer")]
        within = [name for name in found if not _holds_shelves(head, name, product[0])]
    calendar = []
    if options.date is None and head.schema.get(date or "") not in (pl.Date, pl.Datetime):
        calendar = _find_calendar(head, [n for n in plain if n not in [date, *within]], product[0])
    return Context(
        date,
        isinstance(options.date, str),
        doubt,
        calendar,
        list(dict.fromkeys([*within, *listed(customer)])),
        None if options.allow_mixed_currencies else _find_currency(only(head, plain), worth),
        ORIGIN if sales.origins else FILE_COLUMN if FILE_COLUMN in others else None,
        [name for name in basket if name == date or _holds_periods(sales, head, name, product[0])],
    )


def _longer_than_codes(sales: Table, texts: list[str]) -> set[str]:
    """Those that the first file shows to be no currency, so that no other is fetched to see."""
    if len(sales.sheets) == 1:
        return set()
    head = glance_at(Table(sales.name, sales.sheets[:1]), texts, GLANCED_ROWS)
    return {c.name for c in head if is_text(c) and (c.cast(pl.String).str.len_chars() > 3).any()}


def on_first_lines(sales: Table, names: list[str], tid: list[str], context: Context) -> list[str]:
    """Those that some receipts have on their first line, and none on a later one."""
    if not names:
        return []
    head = pl.DataFrame(map(with_gaps, sales.sample(list(dict.fromkeys([*names, *tid])))))
    goes_on = pl.Series(~changes_in(*head[tid].fill_null(strategy="forward")))
    later, firsts = head.filter(goes_on), head.filter(~goes_on & goes_on.shift(-1))
    return [
        name
        for name in names
        if not later[name].count()
        if firsts[name].count() >= (1 if name in context.columns else TELLING_RECEIPTS)
    ]


def _find_date(head: pl.DataFrame, tid: pl.DataFrame, given: str | None) -> tuple[str | None, str]:
    """(The column, or else why the one with that name is none.)"""
    typed = [cells.name for cells in head if cells.dtype in (pl.Date, pl.Datetime)]
    usual = named_like("date", head.columns)
    names = [*usual, *named_like("any date", head.columns), *typed]
    for cells in (head[name] for name in names if not is_named(name, "other date")):
        if cells.name in usual and not cells.count():
            return cells.name, ""
        if are_dates(cells, given) and (cells.name in usual or _describes_baskets(cells, tid)):
            return cells.name, ""
    return None, f"{usual[0]} is left unused, as its cells are no dates" if usual else ""


def _find_calendar(head: pl.DataFrame, names: list[str], item: str) -> list[str]:
    def first(role: str) -> list[str]:
        found = (name for name in named_like(role, names) if not is_named(name, "other date"))
        return [name for name in found if not _follows_product(head, name, item)][:1]

    return (
        list(dict.fromkeys([*period, *first("year")])) if (period := first("week or month")) else []
    )


def _describes_baskets(dates: pl.Series, tid: pl.DataFrame) -> bool:
    """Whether a basket's next line is mostly less than a day away."""
    if not tid.width:
        return True
    steps = Spelling().read(dates).diff().abs().filter(~changes_in(*tid)).drop_nulls()
    return 10 * (steps >= timedelta(days=1)).sum() <= len(steps)


def _holds_shelves(head: pl.DataFrame, name: str, item: str) -> bool:
    """A location that follows from the product is a place in the store, and not a store."""
    return words(name) == "location" and _follows_product(head, name, item)


def _follows_product(head: pl.DataFrame, name: str, item: str) -> bool:
    if not {item, name} <= set(head.columns) or name == item or head[name].n_unique() == 1:
        return False
    return head[[item, name]].n_unique() == head[item].n_unique() < head.height


def _holds_periods(sales: Table, head: pl.DataFrame, name: str, item: str) -> bool:
    """Of the sale, that is: a product's season or a line's shipping date would cut baskets up."""
    if is_named(name, "other date") or _follows_product(head, name, item):
        return False
    dtype = head.schema.get(name)
    is_period = dtype == pl.String and "period[" in str(getattr(sales.blank(name), "dtype", ""))
    is_typed = dtype in (pl.Date, pl.Datetime) or is_period
    return is_typed or is_named(name, "date", "any date", "period")


def _find_currency(head: pl.DataFrame, worth: Worth) -> str | None:
    """Counts and a price list are in one unit, and so is a column such as `price_usd`."""
    money = [name for name in worth.columns if name != worth.quantity and not is_named(name, "qty")]
    if not money or any(is_named(name, "in one currency") for name in money):
        return None
    texts = {c.name: c.cast(pl.String).drop_nulls() for c in head if is_text(c) and c.count()}
    short = [name for name in texts if texts[name].str.contains(r"^(\p{L}{3}|\p{Sc})$").all()]
    codes = [name for name in short if texts[name].str.contains(rf"{CURRENCIES}|\p{{Sc}}").all()]
    others = [*named_like("a currency", short), *codes]
    varying = (name for name in others if texts[name].n_unique() > 1 and not are_flags(texts[name]))
    return next(iter([*named_like("currency", head.columns), *varying, *others]), None)
