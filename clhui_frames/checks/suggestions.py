"""When the columns are not the ones expected, says what there is and what might fit."""

import re
from collections.abc import Sequence
from typing import Any

import polars as pl

from ..errors import SHOWN, InputError, counted, some
from ..frames.column_roles import are_amounts, look_like_data, named_like
from ..frames.names import is_unnamed, places_of
from ..frames.series import is_text, with_gaps
from ..frames.tables import Table, glance_at
from ..inputs.dates import are_dates
from ..inputs.expression import names_in
from ..inputs.shapes import single_values
from ..inputs.trading_days import TRADING_DAY
from ..inputs.vendors import export_in
from ..options import DataOptions, listed

SHOWN_COLUMNS = 40


class AdviceError(InputError):
    """An error that ends in keywords to try."""

    def __init__(self, problem: str, keywords: dict[str, Any]) -> None:
        super().__init__(problem, keywords)
        self.problem, self.keywords = problem, keywords

    def __str__(self) -> str:
        return f"{self.problem}\nTry: {', '.join(f'{k}={v!r}' for k, v in self.keywords.items())}"


def with_advice(
    error: InputError, sales: Table, taxonomy: Table | None, options: DataOptions
) -> InputError:
    """The error about a missing column, with keywords to try if the usual names give any."""
    if export := export_in(sales):
        remedy = (
            "Leave out tid=, item=, qty=, utility= and unit_profit=, and it is"
            if sales.is_file
            else "With read_export(path) its file is"
        )
        return InputError(
            f"{sales.name} is a known export: {export.name}. {remedy} read exactly, with discounts "
            f"taken off and cancelled orders left out. To read it as it is: {error}"
        )
    rows = glance_at(sales, [name for name in sales.columns if not is_unnamed(name)][:200])
    guess = _Guess(sales, rows, taxonomy, options)
    if guess.find_basket_and_item():
        guess.find_worth()
        guess.find_hierarchy()
        guess.find_customer()
        if not guess.keywords:
            return error
        return AdviceError(" ".join([str(error), *guess.what_is_unused()]), guess.keywords)
    return InputError(
        f"{str(error).replace(sales.listing(), _described(sales, rows))} The receipt's column is "
        f"tid=, the product's is item=, and that of a line's value is utility=. "
        + _other_readings(sales, rows)
    )


def _described(sales: Table, rows: pl.DataFrame) -> str:
    """Each column's kind, and how many values the first rows have. Any cell may be personal."""
    is_headless, described = look_like_data(sales.columns), []
    for number, name in enumerate(sales.columns[:SHOWN_COLUMNS], 1):
        shown = f"number {number}" if is_headless else repr(name[:40])
        described.append(f"{shown} ({_kind_of(rows[name])})" if name in rows.columns else shown)
    return ", ".join(described)


def _kind_of(cells: pl.Series) -> str:
    if cells.dtype.is_nested():
        return "lists" if cells.dtype in (pl.List, pl.Array) else "records"
    if (cells := with_gaps(cells).drop_nulls()).is_empty():
        return "empty"
    kind = "dates" if are_dates(cells) else "numbers" if are_amounts(cells) else "text"
    kind = "flags" if cells.dtype == pl.Boolean else kind
    return f"{kind}, {counted(cells.n_unique(), 'value')}"


def _other_readings(sales: Table, rows: pl.DataFrame) -> str:
    """What else the table may be, as far as its shape tells."""
    if not sales.is_file:
        if _are_padded_baskets(rows):
            return "For a basket on each row, pass df.values.tolist(), or df.rows() in Polars."
        return "For a wide table, with a column for each item, pass from_wide(df)."
    if sales.doubts:
        return (
            "It is not UTF-8. If the names look garbled, say how it was saved with encoding=, "
            "such as gbk, shift_jis or cp1251."
        )
    if sales.columns[0].startswith("@") or re.fullmatch(r"[\d ]+:.*", sales.columns[0]):
        return "It looks like SPMF's lines, which need --format spmf."
    if len(sales.columns) == 1 and " " in sales.columns[0]:
        return (
            "If spaces part its cells, write separator=' '; for a basket a row, --format baskets."
        )
    return (
        "A file with no header needs header=False. One with a basket on each row, a column for "
        "each item or SPMF's lines needs --format baskets, wide or spmf."
    )


def _are_padded_baskets(rows: pl.DataFrame) -> bool:
    """Text that thins out to the right, with the same words in several columns."""
    if rows.width < 2 or not all(map(is_text, rows[:, :2])):
        return False
    counts, (first, second) = [column.count() for column in rows], rows[:, :2].cast(pl.String)
    return counts == sorted(counts, reverse=True) and first.is_in(second.implode()).any()


def _with_values(status: pl.Series) -> str:
    """One with many is free text, which may be personal."""
    values = status.drop_nulls().unique().sort()
    is_status = 0 < len(values) <= SHOWN and (is_text(status) or status.dtype == pl.Boolean)
    return repr(status.name) + (f" ({some(values)})" if is_status else "")


class _Guess:
    """No suggestion is better than a wrong one, so only a usual name is ever suggested."""

    def __init__(
        self, sales: Table, rows: pl.DataFrame, taxonomy: Table | None, options: DataOptions
    ) -> None:
        self.sales, self.taxonomy, self.options = sales, taxonomy, options
        self.rows = (
            rows.filter(pl.any_horizontal(False, pl.all().is_not_null())) if rows.width else rows
        )
        self.keywords: dict[str, Any] = {}
        self.tid: list[str] = []
        self.item: list[str] = []

    def find_basket_and_item(self) -> bool:
        rows, options = self.rows, self.options
        numbers = [n for n in self._named("tid") if rows[n].is_duplicated().any()]
        stored = [name for name in listed(options.tid) if name != TRADING_DAY]
        self.tid = self._given(stored) or self._suggest("tid", numbers[:1])
        if options.item is None:
            self.item = self._given(listed(options.levels)[-1:])
        elif not (given := self._given([options.item])):
            ids, labels = self._named("item"), self._named("label")
            listed_too = [
                name for name in ids + labels if self.taxonomy and self.taxonomy.find(name)
            ]
            self.item = self._suggest("item", (listed_too + ids + labels)[:1])
            if self.item and self.item[0] in ids and options.label is None:
                self._suggest("label", labels[:1])
        else:
            self.item = given
        return bool(self.tid and self.item)

    def find_worth(self) -> None:
        sales, options = self.sales, self.options
        if options.utility is not None or sales.find("utility"):
            return
        lacks_price = options.unit_profit is None and not sales.find("unit_profit")
        if lacks_price and self._suggest("utility", self._amounts("utility")[:1]):
            return
        if options.qty is None and not sales.find("qty"):
            self._suggest("qty", self._amounts("qty")[:1])
        if lacks_price:
            prices = named_like("unit_profit", self.taxonomy.columns if self.taxonomy else [])
            self._suggest("unit_profit", [*self._amounts("unit_profit"), *prices][:1])

    def find_hierarchy(self) -> None:
        options, taxonomy = self.options, self.taxonomy
        has_edges = taxonomy and taxonomy.find(options.parent)
        if options.levels is not None or has_edges or not (taxonomy or self.keywords):
            return
        table = taxonomy or self.sales
        cells = glance_at(table, named_like("levels", table.columns))
        levels = [column.name for column in sorted(cells, key=pl.Series.n_unique) if column.count()]
        self._suggest("levels", levels)
        if taxonomy and not taxonomy.find(self.item[0]) and not taxonomy.find(options.child):
            self._suggest("child", named_like("item", taxonomy.columns)[:1])

    def find_customer(self) -> None:
        """One that each basket has at most one of. A 0 would make all guests one customer."""
        if self.options.customer is not None or not self.keywords:
            return
        for name in named_like("customer", self.rows.columns) + named_like(
            "email", self.rows.columns
        ):
            named = self.rows[list(dict.fromkeys([*self.tid, name]))].drop_nulls()
            is_own = named.n_unique() == named[self.tid].n_unique()
            if is_own and named[name].n_unique() > 1 and "0" not in named[name].cast(pl.String):
                self._suggest("customer", [name])
                return

    def what_is_unused(self) -> list[str]:
        """A sentence on each sort of column without which the suggestion may count too much."""
        options, sentences = self.options, []
        sources = [source for source in (options.where, options.utility) if source is not None]
        used = [name for source in sources for name in names_in(source)]
        unused = [name for name in self.rows.columns if not places_of(name, used)]
        if statuses := named_like("status", unused):
            sentences.append(
                f"The suggestion counts every line, whatever its "
                f"{' or '.join(_with_values(self.rows[name]) for name in statuses)}. If some are "
                "no sales, keep the others with where=."
            )
        if discounts := named_like("discount", unused):
            sentences.append(
                f"The suggestion leaves {some(discounts)} unused. If a line's value does not allow "
                "for that yet, take it off in a formula for utility=."
            )
        return sentences

    def _given(self, names: Sequence[Any]) -> list[str]:
        found = [self.sales.find(name) for name in names]
        return [name for name in found if name is not None] if all(found) else []

    def _suggest(self, keyword: str, columns: list[str]) -> list[str]:
        if columns:
            self.keywords[keyword] = columns[0] if len(columns) == 1 else columns
        return columns

    def _named(self, role: str) -> list[str]:
        """Those with no gaps, but for a closing total's; else those whose gaps get a message."""
        rows, taken = self.rows, [*self.tid, *self.item]
        names = [name for name in named_like(role, rows.columns) if name not in taken]
        full = [name for name in names if rows[name].null_count() <= (rows.height > 10)]
        return full or [name for name in names if 4 * rows[name].null_count() <= rows.height]

    def _amounts(self, role: str) -> list[str]:
        values = (
            single_values(self.rows[n], self.options.item_separator) for n in self._named(role)
        )
        return [cells.name for cells in values if are_amounts(cells)]
