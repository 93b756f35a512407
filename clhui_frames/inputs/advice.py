"""When the columns are not the ones expected, suggests keywords that would fit. It never acts."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from ..errors import InputError
from ..frames.tables import Table
from ..options import DataOptions, listed
from .clues import (
    LEVEL_NAMES,
    are_amounts,
    are_flags,
    are_negative,
    are_whole,
    is_customer_name,
    is_place_name,
    is_unnamed,
    may_be_money,
    may_be_quantity,
    may_hold_days,
    words,
)
from .suspicions import columns_spanned, repeats_a_total

_NUMBER = "(id|no|nr|num|number|#|key|code)"
# For each part, patterns for the `words` of a name, the likeliest first. They cover the exports of
# Shopify, WooCommerce, Square, Etsy, Amazon, Toast and Loyverse, and the best-known public sets.
NAMES = {
    "tid": [
        "tid",
        rf"(amazon |sales )?(order|basket|receipt|invoice|ticket|bill) ?{_NUMBER}",
        rf"(transaction|trans|txn|check|sale|cart) ?{_NUMBER}",
        "order|basket|receipt|invoice|ticket|bill|transaction|bon|beleg(nummer)?",
    ],
    "item": [
        rf"(item )?(product|stock|article) ?{_NUMBER}",
        "(item |lineitem )?sku|upc|ean|gtin|barcode|asin|item (id|code|no|number)",
    ],
    "label": [
        "item",
        "(lineitem|line item|item|product|article) ?(name|title|description|detail)|menu item",
        "product|article|artikel|description|name",
    ],
    "qty": ["qty|quantity", r"(\w+ )?(qty|quantity)( sold| ordered)?", "units( sold)?|menge|count"],
    "utility": [
        "utility",
        "net (sales|price|amount|revenue)|(order )?line (total|amount|value)|item total",
        "sales( value| amount)?|revenue|total price|extended price|spend",
        "gross sales|total( amount| sales)?|amount|item price|profit",
    ],
    "unit_profit": ["unit profit|unit ?price|lineitem price", "price|item cost|selling price"],
    "levels": LEVEL_NAMES,
}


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
    """The error about a missing column, with what to try if anything fits."""
    names = [name for name in dict.fromkeys(sales.columns) if not is_unnamed(name)]
    try:
        rows = sales.sample(names[:200]) if names else pl.DataFrame()
    except InputError:  # it is no table at all
        rows = pl.DataFrame(schema=names)
    rows = rows.filter(pl.any_horizontal(pl.all().is_not_null())) if rows.width else rows
    keywords = _Guess(sales, rows, taxonomy, options).keywords()
    if keywords:
        return AdviceError(str(error), keywords)
    if sales.find(options.item or "item") is None and (shape := _shape(sales, rows)):
        remark, flags = shape
        return AdviceError(f"{error} {remark}", flags) if flags else InputError(f"{error} {remark}")
    return error


def _shape(sales: Table, rows: pl.DataFrame) -> tuple[str, dict[str, Any]] | None:
    """A remark on a table of another shape, and the command's flags for it."""
    header = sales.columns
    counts = [c for c in rows if c.count() and (are_flags(c) or are_whole(c))]
    has_numbers = any(re.fullmatch(r"-?\d+([.,]\d+)?", name) for name in header)
    has_zeros = sum(
        c.cast(pl.String).str.contains(r"^(?i)(0(\.0)?|false)$").any() or c.has_nulls()
        for c in counts
    )
    if len(counts) >= max(2, rows.width - 1) and (
        has_zeros * 2 >= len(counts) or all(map(are_flags, counts))
    ):
        remark = "It looks like a wide table, with a column for each item"
        if not sales.is_file:
            return f"{remark}: pass from_wide(df).", {}
        other = [
            name
            for name in rows.columns[:1]
            if not are_flags(rows[name]) and rows[name].is_unique().all()
        ]
        return f"{remark}.", {"format": "wide"} | (
            {"tid": other} if other and other != ["tid"] else {}
        )
    if not sales.is_file:
        return None
    if "\0" in "".join(header):
        return "It looks like UTF-16 with no byte order mark.", {"encoding": "utf-16-le"}
    if re.fullmatch(r"[\d ]+:[\d.]+:[\d. ]+", header[0]):
        return "It looks like one of SPMF's files.", {"format": "spmf"}
    is_ragged = not rows.height or any(column.has_nulls() for column in rows)
    if has_numbers and len(header) > 1 and not is_ragged:
        names = dict(
            zip(
                ["tid", "item", "qty"],
                (f"column_{n + 1}" for n in range(len(header))),
                strict=False,
            )
        )
        return "It seems to have no header.", {"header": False, **names}
    if is_ragged or set(header) & {cell for column in rows for cell in column}:
        return "It looks like a basket on each row.", {"format": "baskets"}
    return None


class _Guess:
    def __init__(
        self, sales: Table, rows: pl.DataFrame, taxonomy: Table | None, options: DataOptions
    ) -> None:
        self.sales, self.rows, self.taxonomy, self.options = sales, rows, taxonomy, options
        self.guessed: dict[str, Any] = {}
        self.taken: list[str] = []

    def keywords(self) -> dict[str, Any]:
        """Those to add or to change. There are none if the basket or the item cannot be told."""
        options = self.options
        tid = self._given(listed(options.tid)) or self._guess("tid", self._baskets())
        if options.item is None:
            item = self._given(listed(options.levels)[-1:])
        else:
            item = self._given([options.item]) or self._guess("item", self._items())
        if not (tid and item):
            return {}
        self._worth(tid)
        if "item" in self.guessed and options.label is None:
            is_id = any(re.fullmatch(pattern, words(item[0])) for pattern in NAMES["item"])
            self._guess("label", list(self._named("label"))[: int(is_id)])
        self._hierarchy(item[0])
        if self.guessed and options.customer is None:
            self._guess("customer", self._customers(tid)[:1])
        return self.guessed

    def _given(self, names: Sequence[Any]) -> list[str]:
        found = [self.sales.find(name) for name in names]
        columns = [name for name in found if name is not None] if all(found) else []
        self.taken += columns
        return columns

    def _guess(self, keyword: str, columns: list[str]) -> list[str]:
        if columns:
            self.guessed[keyword] = columns[0] if len(columns) == 1 else columns
            self.taken += columns
        return columns

    def _named(self, part: str, among: Sequence[str] | None = None) -> Iterator[str]:
        for pattern in NAMES[part]:
            for name in self.rows.columns if among is None else among:
                if name not in self.taken and re.fullmatch(pattern, words(name)):
                    yield name

    def _is_full(self, name: str) -> bool:
        """A closing total may leave one cell empty."""
        return self.rows[name].null_count() <= (self.rows.height > 10)

    def _baskets(self) -> list[str]:
        rows, spelled = self.rows, {words(name): name for name in self.rows.columns}
        days = [name for name in rows.columns if may_hold_days(name, rows[name].dtype)]
        places = [name for name in rows.columns if is_place_name(name)]
        shopify = [spelled["name"]] if {"name", "lineitem name"} <= set(spelled) else []
        numbers = [name for name in [*shopify, *self._named("tid")] if self._is_full(name)]
        for name in numbers:
            if rows[name].n_unique() < rows.height:
                sold = rows.filter(
                    ~pl.any_horizontal(False, *(are_negative(rows[q]) for q in self._named("qty")))
                )
                return [
                    name,
                    *columns_spanned(sold, [name], [*places[:1], *days[:1]], is_whole=False),
                ]
        # With no number that repeats, a basket is what one customer, or one till, had at one time.
        who = [name for name in rows.columns if is_customer_name(name) and self._is_full(name)]
        visit = [*who[:1], *days[:1]] if who else [*places[:1], *days[:2]]
        is_visit = len(visit) > 1 and days and rows[visit].n_unique() < rows.height
        return visit if is_visit else numbers[:1]

    def _items(self) -> list[str]:
        names = [*self._named("item"), *self._named("label")]
        if self.taxonomy:
            names.sort(key=lambda name: self.taxonomy is not None and not self.taxonomy.find(name))
        return [name for name in names if self._is_full(name)][:1]

    def _worth(self, tid: list[str]) -> None:
        options, rows = self.options, self.rows

        def amounts(part: str) -> list[str]:
            usable = (n for n in self._named(part) if self._is_full(n))
            return [name for name in usable if are_amounts(rows[name]) or not rows.height]

        if options.utility is not None or self.sales.find("utility"):
            return
        has_price = options.unit_profit is not None or self.sales.find("unit_profit")
        totals = [
            name
            for name in amounts("utility")
            if not repeats_a_total(rows[tid].get_columns(), rows[name])
        ]
        if not has_price and self._guess("utility", totals[:1]):
            return
        if options.qty is None and not self.sales.find("qty"):
            self._guess("qty", amounts("qty")[:1])
        if not has_price:
            listed_prices = self._named(
                "unit_profit", self.taxonomy.columns if self.taxonomy else []
            )
            self._guess("unit_profit", [*amounts("unit_profit"), *listed_prices][:1])
        has_quantity = options.qty is not None or self.sales.find("qty") or "qty" in self.guessed
        unused = [cells for cells in rows if cells.name not in self.taken]
        asks_money = not (has_price or "unit_profit" in self.guessed) and any(
            map(may_be_money, unused)
        )
        if not has_quantity and not asks_money and any(map(may_be_quantity, unused)):
            self.guessed["qty"] = 1

    def _hierarchy(self, item: str) -> None:
        options, taxonomy = self.options, self.taxonomy
        if options.levels is not None or (taxonomy and taxonomy.find(options.parent)):
            return
        if taxonomy is None and not self.guessed:
            return
        table = taxonomy or self.sales
        if levels := list(self._named("levels", table.columns)):
            cells = table.sample(levels)
            levels = sorted(
                (n for n in levels if cells[n].count()), key=lambda n: cells[n].n_unique()
            )
        if self._guess("levels", levels) and taxonomy and not taxonomy.find(item):
            keys = [*self._named("item", taxonomy.columns), *taxonomy.columns]
            self._guess("child", keys[:1])
        elif (
            not levels
            and taxonomy
            and len(taxonomy.columns) == 2
            and "unit_profit" not in self.guessed
        ):
            child, parent = taxonomy.sample(taxonomy.columns).cast(pl.String)
            has_edges = child.name != item or parent.is_in(child.implode()).any()
            edges = {"child": child.name, "parent": parent.name}
            self.guessed |= edges if has_edges else {"levels": parent.name}

    def _customers(self, tid: list[str]) -> list[str]:
        rows = self.rows
        names = [n for n in rows.columns if is_customer_name(n)]
        names += [
            n for n in rows.columns if words(n) in ("email", "email billing", "billing email")
        ]
        return [name for name in names if can_be_customer(rows, tid, name)]


def can_be_customer(rows: pl.DataFrame, tid: Sequence[str], name: str) -> bool:
    """Whether each basket of a sample has at most one, and not all the same one."""
    named = pl.DataFrame([rows[column] for column in dict.fromkeys([*tid, name])]).drop_nulls()
    is_guest = named[name].cast(pl.String) == "0"  # all guests would be one customer
    return (
        named[name].n_unique() > 1
        and not is_guest.any()
        and named.n_unique() == named[list(tid)].n_unique()
    )
