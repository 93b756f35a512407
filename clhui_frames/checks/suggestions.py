"""When the columns are not the ones expected, suggests keywords that would fit. It never acts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import polars as pl

from ..errors import InputError
from ..frames.tables import Table, is_unnamed
from ..inputs.column_roles import (
    BASKET_NAMES,
    LEVEL_NAMES,
    NUMBER,
    are_amounts,
    are_negative,
    are_whole,
    is_customer_name,
    is_named_quantity,
    is_place_name,
    may_be_money,
    may_be_quantity,
    may_hold_days,
    words,
)
from ..inputs.shapes import single_values
from ..options import DataOptions, listed
from .data_checks import columns_spanned, repeats_a_total
from .other_shapes import other_shape

# For each part, patterns for the `words` of a name, the likeliest first. They cover the exports of
# Shopify, WooCommerce, Square, Etsy, Amazon, Toast and Loyverse, and the best-known public sets.
NAMES = {
    "tid": BASKET_NAMES,
    "item": [
        rf"(item )?(product|stock|article) ?{NUMBER}",
        "(item |lineitem )?sku|upc|ean|gtin|barcode|asin|item (id|code|no|number)",
    ],
    "label": [
        "items?",
        "(lineitem|line item|item|product|article) ?(name|title|description|detail)|menu item",
        "products?|article|artikel|description|name",
    ],
    "qty": [
        "qty|quantity",
        r"(\w+ )?(qty|quantity) ?(sold|ordered|shipped)?",
        "units( sold)?|menge|count|sold",
    ],
    "utility": [
        "utility",
        "net (sales|price|amount|revenue)|(order )?line (total|amount|value)|item total",
        "sales( value| amount)?|revenue|total price|extended price|spend",
        "gross sales|total( amount| sales)?|amount|item price|profit",
    ],
    "unit_profit": [
        "unit profit|unit ?price( [a-z]{3}| [$€£¥])?|lineitem price|price ?(each|per unit)",
        "price( [a-z]{3}| [$€£¥])?|item cost|selling price|rate",
    ],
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
    if sales.find(options.item or "item") is None and (shape := other_shape(sales, rows)):
        remark, flags = shape
        return AdviceError(f"{error} {remark}", flags) if flags else InputError(f"{error} {remark}")
    return error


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
        self._worth(tid, item[0])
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

    def _filled(self, names: Iterable[str]) -> list[str]:
        """Those with no gaps, or else those with few: the gaps get a message of their own."""
        names = [name for name in names if 4 * self.rows[name].null_count() <= self.rows.height]
        return list(filter(self._is_full, names)) or names

    def _baskets(self) -> list[str]:
        rows, spelled = self.rows, {words(name): name for name in self.rows.columns}
        days = [name for name in rows.columns if may_hold_days(name, rows[name].dtype)]
        places = [name for name in rows.columns if is_place_name(name)]
        shopify = [spelled["name"]] if {"name", "lineitem name"} <= set(spelled) else []
        numbers = self._filled([*shopify, *self._named("tid")])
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
        return self._filled(names)[:1]

    def _amounts(self, part: str) -> list[str]:
        names = self._filled(self._named(part))
        columns = (single_values(self.rows[name], self.options.item_separator) for name in names)
        return [cells.name for cells in columns if are_amounts(cells) or not self.rows.height]

    def _worth(self, tid: list[str], item: str) -> None:
        options, rows = self.options, self.rows
        if options.utility is not None or self.sales.find("utility"):
            return
        has_price = options.unit_profit is not None or bool(self.sales.find("unit_profit"))
        given = self.sales.find("qty" if options.qty is None else str(options.qty))
        quantities, prices = listed(given) or self._amounts("qty"), self._amounts("unit_profit")
        totals = [
            name
            for name in filter(self._is_full, self._amounts("utility"))
            if not repeats_a_total(rows[tid].get_columns(), rows[name])
            and not (prices and quantities and words(name) == "total")  # it may be the order's
        ][:1]
        if totals and quantities and _is_per_unit(rows, item, quantities[0], totals[0]):
            prices, totals = [*prices, *totals], []
        elif (
            prices
            and not quantities
            and any(words(n) == "amount" and are_whole(rows[n]) for n in totals)
        ):
            quantities, totals = totals, []
        if not has_price and self._guess("utility", totals):
            return
        has_quantity = options.qty is not None or given or self._guess("qty", quantities[:1])
        if not has_price:
            listed_prices = self._named(
                "unit_profit", self.taxonomy.columns if self.taxonomy else []
            )
            has_price = bool(self._guess("unit_profit", [*prices, *listed_prices][:1]))
        if has_quantity:
            return
        unused = [cells for cells in rows if cells.name not in self.taken]
        named = [cells.name for cells in unused if is_named_quantity(cells)]
        if self._guess("qty", named * (len(named) == 1)) or named:
            return
        asks_money = not has_price and any(map(may_be_money, unused))
        if not asks_money and any(map(may_be_quantity, unused)):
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
        elif not levels and taxonomy and len(taxonomy.columns) == 2:
            key, other = taxonomy.sample(taxonomy.columns)
            self.guessed |= self._two_columns(key, other, item)

    def _two_columns(self, key: pl.Series, other: pl.Series, item: str) -> dict[str, str]:
        """A price list, children and parents, or products with one level."""
        child = {} if key.name in (item, self.options.child) else {"child": key.name}
        if may_be_money(other):
            is_given = self.options.unit_profit is not None or self.options.utility is not None
            is_settled = is_given or {"utility", "unit_profit"} & set(self.guessed)
            return child if is_settled else child | {"unit_profit": other.name}
        has_edges = (
            key.name != item or other.cast(pl.String).is_in(key.cast(pl.String).implode()).any()
        )
        return {"child": key.name, "parent": other.name} if has_edges else {"levels": other.name}

    def _customers(self, tid: list[str]) -> list[str]:
        rows = self.rows
        names = [n for n in rows.columns if is_customer_name(n)]
        names += [
            n for n in rows.columns if words(n) in ("email", "email billing", "billing email")
        ]
        return [name for name in names if can_be_customer(rows, tid, name)]


def _is_per_unit(rows: pl.DataFrame, item: str, quantity: str, amount: str) -> bool:
    """Whether an amount mostly stays the same when more of a product is bought."""
    if len({item, quantity, amount}) < 3:
        return False
    kinds = (
        rows.group_by(item).agg(pl.col(quantity, amount).n_unique()).filter(pl.col(quantity) > 1)
    )
    return 2 * int((kinds[amount] == 1).sum()) > kinds.height


def can_be_customer(rows: pl.DataFrame, tid: Sequence[str], name: str) -> bool:
    """Whether each basket of a sample has at most one, and not all the same one."""
    named = pl.DataFrame([rows[column] for column in dict.fromkeys([*tid, name])]).drop_nulls()
    is_guest = named[name].cast(pl.String) == "0"  # all guests would be one customer
    return (
        named[name].n_unique() > 1
        and not is_guest.any()
        and named.n_unique() == named[list(tid)].n_unique()
    )
