"""Which column plays which part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from ..errors import InputError, some, warn
from ..frames.column_roles import is_named, is_personal, named_like
from ..frames.names import only
from ..frames.sheets import FILE_COLUMN
from ..frames.tables import MissingColumnError, Table, glance_at
from ..options import DataOptions, Grouping, listed
from .conditions import Condition
from .context import GLANCED_ROWS, Context, find_context, on_first_lines
from .dates import Spelling
from .expression import Expression, column_name, is_computed
from .readings import Profile, Profiles
from .shapes import single_values
from .trading_days import TRADING_DAY
from .worth import Worth, find_worth, in_either

COMPUTED = " (computed)"
"""Sets a group or a label that is computed apart from the column whose name it takes."""


@dataclass(frozen=True)
class SalesLayout:
    """Columns of the sales table."""

    table: str
    tid: list[str]
    by: list[str]
    splitting: list[str]
    """Those of `by` that tell receipts apart. Each other one has a single value in a basket."""
    item: str
    levels: list[str]
    label: str | None
    customer: str | None
    worth: Worth
    context: Context
    computed: Mapping[str, Expression]
    where: Condition | None
    fill_down: list[str]
    carried: list[str]
    """Columns that `by` or `where` reads, and that a receipt may have on its first line only."""
    date_format: str | None
    item_separator: str | None
    has_lists: bool
    """For `where`: whether a row holds several items, and so is not yet a line."""
    stored_tid: list[str]
    """`tid` without the trading day, which is computed from the date."""
    is_export: bool
    """Its basket, item and value are then declared, and naming any would turn its reading off."""
    suspects: Sequence[str] = ()
    """Unused columns, which are read only to see whether they tell receipts apart."""
    spellings: Mapping[str, Spelling] | None = None
    """Of the `dated` columns, where a part of the sales cannot tell by itself."""
    first_hour: int | None = None
    """Of the trading day, likewise."""

    @property
    def ids(self) -> list[str]:
        names = [*self.by, *self.stored_tid, *self.product, *listed(self.customer)]
        return list(dict.fromkeys(names))

    @property
    def trading_date(self) -> str | None:
        """The date, if `tid` has its trading day."""
        return None if self.tid == self.stored_tid else self.context.date

    @property
    def basket(self) -> list[str]:
        return list(dict.fromkeys([*self.by, *self.tid]))

    @property
    def own_tid(self) -> list[str]:
        """The columns that tell apart the baskets of one cell."""
        return [column for column in self.tid if column not in self.by]

    @property
    def product(self) -> list[str]:
        """The columns that describe what was sold."""
        return list(dict.fromkeys([self.item, *self.levels, *listed(self.label)]))

    @property
    def used(self) -> list[str]:
        return [*self.ids, *self.worth.columns, *self.context.columns]

    @property
    def receipt_number(self) -> str:
        """The column of `tid` that counts the receipts, where another may be a store or a till."""
        usual = named_like("tid", self.stored_tid)
        return usual[0] if usual else self.stored_tid[-1]

    @cached_property
    def personal(self) -> set[str]:
        """The columns in use that say who bought, and those that are computed from them."""
        operands = [name for expression in self.expressions for name in expression.columns]
        names = {*filter(is_personal, [*self.used, *operands]), *listed(self.customer)}
        return names | {n for n, own in self.computed.items() if names.intersection(own.columns)}

    def quotable(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The columns by which a message may point at some lines."""
        names = dict.fromkeys([*self.tid, self.item, *self.worth.columns])
        return only(rows, [n for n in names if n in rows.columns and n not in self.personal])

    @property
    def gapped(self) -> list[str]:
        """The columns that it takes to fill the gaps."""
        carried = [*self.stored_tid, *self.carried] if self.carried else []
        return list(dict.fromkeys([*self.fill_down, *carried]))

    @property
    def expressions(self) -> list[Expression]:
        return [*self.computed.values(), *([self.where.expression] if self.where else [])]

    @property
    def date_operands(self) -> list[str]:
        """The columns of text that an expression reads as dates, and that of the trading day."""
        operands = [name for expression in self.computed.values() for name in expression.dated]
        return [*operands, *(self.where.dated if self.where else []), *listed(self.trading_date)]

    @property
    def dated(self) -> list[str]:
        return list(dict.fromkeys([*listed(self.context.date), *self.date_operands]))

    @property
    def untyped(self) -> list[str]:
        """The columns of `where`, until it knows what they hold."""
        return self.where.columns if self.where and self.where.profiles is None else []

    def profile(self, cells: pl.Series) -> Profile:
        """Of a column of `where`, which sees the values of lists one by one."""
        is_joined = cells.name in [*self.product, *self.worth.amounts]
        if self.has_lists:
            cells = single_values(cells, self.item_separator if is_joined else None)
        return Profile.of(cells, self.date_format)

    def typed(self, profiles: Profiles) -> "SalesLayout":
        return replace(self, where=self.where and self.where.typed(profiles))


@dataclass(frozen=True)
class TaxonomyLayout:
    """Columns of the taxonomy: a parent for each node, levels for each product, or only prices."""

    table: str
    node: str
    parent: str | None
    levels: list[str]
    label: str | None
    unit_profit: str | None

    @property
    def has_hierarchy(self) -> bool:
        return bool(self.parent or self.levels)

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
    file: str | None
    excluded: list[str | int]
    remarks: Mapping[str, str]


def find_layout(
    sales: Table, taxonomy: Table | None, options: DataOptions, by: Grouping | None
) -> Layout:
    levels = listed(options.levels)
    item_name = options.item
    if item_name is None:
        if not levels:
            raise InputError(
                "item=None takes the last of levels= as the item, so it needs levels=."
            )
        item_name = levels.pop()
    tid, stored_tid = find_tid(sales, options)
    item, computed = sales.require(item_name, "item"), dict[str, Expression]()

    def column_for(source: Any, keyword: str) -> str:
        if not is_computed(source):
            return sales.require(column_name(source), keyword)
        name = column_name(source) + COMPUTED * (1 if keyword == "by" else 2)
        if name in computed:
            raise InputError(
                f"by= has two groups called {column_name(source)!r}. Give one an alias."
            )
        computed[name] = Expression.of(source, sales, keyword, options)
        return name

    groups = list(dict.fromkeys(column_for(source, "by") for source in listed(by)))
    if twice := [name for name in groups if name + COMPUTED in groups]:
        raise InputError(f"by= has two groups called {some(twice)}. Give one an alias.")
    customer = None if options.customer is None else sales.require(options.customer, "customer")
    label: str | None
    if isinstance(options.label, pl.Expr):
        label, listed_label = column_for(options.label, "label"), None
    else:
        label, listed_label = in_either(sales, taxonomy, options.label, "label")

    # Beside a price list, the levels may be in the sales.
    has_own_levels = not taxonomy or (
        levels and not any(map(taxonomy.find, levels)) and all(map(sales.find, levels))
    )
    holder = sales if has_own_levels or not taxonomy else taxonomy
    level_columns = [_require_level(holder, name) for name in levels]
    node, parent = _find_key(taxonomy, item_name, options) if taxonomy else (None, None)

    worth = find_worth(sales, taxonomy, options)
    own_levels, listed_levels = (level_columns, []) if holder is sales else ([], level_columns)
    listing = None
    if taxonomy and node is not None:
        listing = TaxonomyLayout(
            taxonomy.name, node, parent, listed_levels, listed_label, worth.listed_price
        )
        if not listing.has_hierarchy and options.item is not None:
            _check_flat(taxonomy, listing, options)
    product = [item, *own_levels, *listed(label)]
    context = find_context(
        sales, options, list(dict.fromkeys(tid + groups)), product, customer, worth
    )
    apart = {*tid, *context.periods, *context.within, *sales.folders, FILE_COLUMN}
    apart |= {name for name in computed if _gives_periods(computed[name], context)}
    where = Condition.of(sales, options)
    fill_down = [sales.require(name, "fill_down") for name in listed(options.fill_down)]
    read = [name for g in groups for name in (computed[g].columns if g in computed else [g])]
    read += where.columns if where else []
    if tid != stored_tid:
        read.append(_date_of_trading_day(context, stored_tid))
    whole = {*tid, *fill_down, *product, *worth.amounts}
    read = [name for name in dict.fromkeys(read) if name not in whole]
    # In a group, a gap may also be another receipt with the same number, so it takes evidence.
    carried = [name for name in read if name in context.columns and name not in groups]
    carried += on_first_lines(
        sales, [name for name in read if name not in carried], stored_tid, context
    )
    return Layout(
        SalesLayout(
            sales.name,
            tid,
            groups,
            [name for name in groups if name in apart],
            item,
            own_levels,
            label,
            customer,
            worth,
            context,
            computed,
            where,
            fill_down,
            carried,
            options.date_format,
            options.item_separator,
            bool(options.item_separator) or (where is not None and _holds_lists(sales, item)),
            stored_tid,
            "export" in sales.remarks,
        ),
        listing,
        worth.described(options),
        sales.columns,
        sales.name if sales.is_file else None,
        listed(options.exclude),
        dict(sales.remarks),
    )


def find_tid(sales: Table, options: DataOptions) -> tuple[list[str], list[str]]:
    """(Its columns, those of them that the sales have.)"""
    tid, stored = [], []
    for name in listed(options.tid):
        if name == TRADING_DAY and not sales.find(name):
            tid.append(name)
        else:
            tid.append(sales.require(name, "tid"))
            stored.append(tid[-1])
    return list(dict.fromkeys(tid)), list(dict.fromkeys(stored))


def _holds_lists(sales: Table, column: str) -> bool:
    return any(dtype.is_nested() for dtype in glance_at(sales, [column], GLANCED_ROWS).dtypes)


def _date_of_trading_day(context: Context, stored_tid: list[str]) -> str:
    if not stored_tid:
        raise InputError(f"tid= needs the receipt's column beside {TRADING_DAY!r}.")
    if context.date is None:
        raise InputError(f"{TRADING_DAY!r} is the day of a date: name its column with date=.")
    return context.date


def _gives_periods(group: Expression, context: Context) -> bool:
    """A Grouper does, and so does an expression that is named so or reads only the date."""
    is_grouper = not isinstance(group.source, pl.Expr)
    name = column_name(group.source)
    return is_grouper or group.columns == [context.date] or is_named(name, "date", "period")


def _check_flat(taxonomy: Table, listing: TaxonomyLayout, options: DataOptions) -> None:
    """A table that gives no hierarchy must be there for its prices or names."""
    if not (listing.label or listing.unit_profit):
        for name in listed(options.levels):
            _require_level(taxonomy, name)
        raise MissingColumnError(
            f"{taxonomy.name} has no column {options.parent!r}. Its columns are "
            f"{taxonomy.listing()}. Name a product table's hierarchy with levels=, a price "
            "list's prices with unit_profit=, or each node's parent with child= and parent=."
        )
    if options.levels is None and (levels := named_like("levels", taxonomy.columns)):
        warn(
            f"{taxonomy.name} gives only prices or names, so no category is mined. To use its "
            f"hierarchy, write levels={levels}, top first."
        )


def _require_level(table: Table, name: str) -> str:
    try:
        return table.require(name, "levels")
    except MissingColumnError as error:
        remedy = "repeat --taxonomy" if table.is_file else "give a list as taxonomy_df"
        raise MissingColumnError(f"{error} If it is in another table, {remedy}.") from None


def _find_key(taxonomy: Table, item: str, options: DataOptions) -> tuple[str, str | None]:
    """The taxonomy's column of nodes, and of their parents if it has one."""
    is_named = options.child != DataOptions.child
    by_item = None if is_named else taxonomy.find(item)
    has_edges = options.parent != DataOptions.parent or taxonomy.find(options.parent)
    is_price_list = is_named and options.unit_profit is not None and len(taxonomy.columns) == 2
    if options.levels is None and (has_edges or not (by_item or is_price_list)):
        return taxonomy.require(options.child, "child"), taxonomy.require(options.parent, "parent")
    return by_item or taxonomy.require(options.child, "child"), None
