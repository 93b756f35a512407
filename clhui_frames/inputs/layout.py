"""Which column plays which part."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from ..errors import InputError, some
from ..frames.tables import Table, folded
from ..options import DataOptions, Names, listed

MONEY_WORDS = re.compile("price|profit|margin|revenue|amount|sales|total")


@dataclass(frozen=True)
class SalesLayout:
    """Columns of the sales table."""

    table: str
    tid: list[str]
    by: list[str]
    item: str
    levels: list[str]
    label: str | None
    factors: list[str]
    """The utility, or the quantity and perhaps the unit profit."""

    @property
    def basket(self) -> list[str]:
        """The columns that tell baskets apart. No basket spans two groups."""
        return list(dict.fromkeys([*self.by, *self.tid]))

    @property
    def own_tid(self) -> list[str]:
        """The columns that tell apart the baskets of one cell."""
        return [column for column in self.basket if column not in self.by]

    @property
    def product(self) -> list[str]:
        """The columns that describe what was sold."""
        return list(dict.fromkeys([self.item, *self.levels, *listed(self.label)]))


@dataclass(frozen=True)
class TaxonomyLayout:
    """Columns of the taxonomy: a parent for each node, or levels for each product."""

    table: str
    node: str
    parent: str | None
    levels: list[str]
    label: str | None
    unit_profit: str | None

    @property
    def ids(self) -> list[str]:
        return [self.node, *listed(self.parent), *self.levels, *listed(self.label)]


@dataclass(frozen=True)
class Layout:
    sales: SalesLayout
    taxonomy: TaxonomyLayout | None
    source: str
    """What the utility is computed from, in words."""
    columns: list[str]
    """All that the sales table has, used or not."""


def find_layout(
    sales: Table, taxonomy: Table | None, options: DataOptions, by: Names | None
) -> Layout:
    levels = listed(options.levels)
    item_name = options.item
    if item_name is None:
        if not levels:
            raise InputError(
                "item=None takes the last of levels= as the item, so it needs levels=."
            )
        item_name = levels.pop()
    if sales.find(item_name) is None:
        _refuse_one_hot(sales, listed(options.tid))
    tid = [sales.require(name, "tid") for name in listed(options.tid)]
    item = sales.require(item_name, "item")
    groups = list(dict.fromkeys(sales.require(name, "by") for name in listed(by)))
    level_columns = [(taxonomy or sales).require(name, "levels") for name in levels]
    label, taxonomy_label = _in_either(sales, taxonomy, options.label, "label")

    node = parent = None
    if taxonomy and options.levels is None:
        node = taxonomy.require(options.child, "child")
        parent = taxonomy.require(options.parent, "parent")
    elif taxonomy:
        is_named = options.child != DataOptions.child
        by_item = None if is_named else taxonomy.find(item_name)
        node = by_item or taxonomy.require(options.child, "child")

    ids = [*tid, item, *groups, *level_columns, *listed(label or taxonomy_label), node, parent]
    factors, listed_profit = _find_factors(sales, taxonomy, options, ids)
    by_item = "unit_profit by item" if _is_lookup(options.unit_profit) else listed_profit
    return Layout(
        SalesLayout(
            sales.name, tid, groups, item, [] if taxonomy else level_columns, label, factors
        ),
        TaxonomyLayout(taxonomy.name, node, parent, level_columns, taxonomy_label, listed_profit)
        if taxonomy and node
        else None,
        " x ".join([*factors, *listed(by_item)]),
        sales.columns,
    )


def _is_lookup(unit_profit: object) -> bool:
    return unit_profit is not None and not isinstance(unit_profit, str)


def _in_either(
    sales: Table, taxonomy: Table | None, name: str | None, keyword: str
) -> tuple[str | None, str | None]:
    """Look in both tables for a column that is named, or else called like its keyword."""
    wanted = keyword if name is None else name
    found = sales.find(wanted), taxonomy.find(wanted) if taxonomy else None
    if name is not None and found == (None, None):
        present = "; ".join(f"{t.name} has {some(t.columns, 40)}" for t in (sales, taxonomy) if t)
        raise InputError(f"No table has the column {name!r} that {keyword}= names: {present}.")
    return found


def _find_factors(
    sales: Table, taxonomy: Table | None, options: DataOptions, ids: Sequence[str | None]
) -> tuple[list[str], str | None]:
    """The sales columns whose product is a line's utility, and a taxonomy column to multiply by."""
    if options.utility is not None:
        if options.unit_profit is not None:
            raise InputError("Give utility= or unit_profit=, not both.")
        return [sales.require(options.utility, "utility")], None

    line_profit = listed_profit = None
    if not _is_lookup(options.unit_profit):
        line_profit, listed_profit = _in_either(sales, taxonomy, options.unit_profit, "unit_profit")
    if options.unit_profit is None and (utility := sales.find("utility")):
        if rival := line_profit or listed_profit or options.qty:
            raise InputError(
                f"The utility could come from the column {utility!r} or from {rival!r}. "
                "Say which with utility= or unit_profit=."
            )
        return [utility], None

    qty_name = "qty" if options.qty is None else options.qty
    if options.unit_profit is None and not (line_profit or listed_profit):
        _refuse_unnamed_money(sales, taxonomy, qty_name, [*ids, sales.find(qty_name)])
    qty = sales.require(qty_name, "qty")
    return ([qty, line_profit], None) if line_profit else ([qty], listed_profit)


def _refuse_unnamed_money(
    sales: Table, taxonomy: Table | None, qty: str, used: Sequence[str | None]
) -> None:
    """Counting units where money is at hand would be a silently wrong answer."""
    for table in filter(None, (sales, taxonomy)):
        named = [c for c in table.columns if c not in used and MONEY_WORDS.search(folded(c))]
        if money := [column for column in named if table.is_numeric(column)]:
            units = f" To count units, write utility={qty!r}." if sales.find(qty) else ""
            raise InputError(
                f"What is a line worth? {table.name} has {some(money)}. Name a line's value with "
                f"utility=, or what the quantity is multiplied by with unit_profit=.{units}"
            )


def _refuse_one_hot(sales: Table, tid: Sequence[str]) -> None:
    others = [column for column in sales.columns if folded(column) not in map(folded, tid)][:20]
    if len(others) < 2:
        return
    cells = sales.preview(others)
    flags = all(
        column.dtype == pl.Boolean
        or (column.dtype.is_numeric() and column.cast(pl.Float64).is_in([0.0, 1.0]).all())
        for column in cells
    )
    if flags and cells.height:
        raise InputError(
            f"{sales.name} looks like a one-hot table, with a column for each item. Reshape it to "
            "a row for each basket and item. In pandas, with the baskets as the index: "
            'df.astype(int).stack().rename_axis(["tid", "item"]).rename("qty").reset_index()'
            '.query("qty > 0")'
        )
