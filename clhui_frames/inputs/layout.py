"""Which column plays which part."""

from dataclasses import dataclass

from ..errors import InputError, warn
from ..frames.tables import MissingColumnError, Table
from ..options import DataOptions, Names, listed
from .column_roles import is_level_name
from .worth import Worth, find_worth, in_either


@dataclass(frozen=True)
class SalesLayout:
    """Columns of the sales table."""

    table: str
    tid: list[str]
    by: list[str]
    item: str
    levels: list[str]
    label: str | None
    customer: str | None
    worth: Worth
    item_separator: str | None

    @property
    def ids(self) -> list[str]:
        return list(dict.fromkeys([*self.basket, *self.product, *listed(self.customer)]))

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
    tid = [sales.require(name, "tid") for name in listed(options.tid)]
    item = sales.require(item_name, "item")
    groups = list(dict.fromkeys(sales.require(name, "by") for name in listed(by)))
    customer = None if options.customer is None else sales.require(options.customer, "customer")
    label, listed_label = in_either(sales, taxonomy, options.label, "label")

    # Beside a price list, the levels may be in the sales.
    has_own_levels = not taxonomy or (
        levels and not any(map(taxonomy.find, levels)) and all(map(sales.find, levels))
    )
    holder = sales if has_own_levels or not taxonomy else taxonomy
    level_columns = [_require_level(holder, name) for name in levels]
    node, parent = _find_key(taxonomy, item_name, options) if taxonomy else (None, None)

    ids = [*tid, item, *groups, *level_columns, customer, label, listed_label, node, parent]
    worth = find_worth(sales, taxonomy, options, ids)
    own_levels, listed_levels = (level_columns, []) if holder is sales else ([], level_columns)
    listing = None
    if taxonomy and node is not None:
        listing = TaxonomyLayout(
            taxonomy.name, node, parent, listed_levels, listed_label, worth.listed_price
        )
        if not listing.has_hierarchy and options.item is not None:
            _check_flat(taxonomy, listing, options)
    return Layout(
        SalesLayout(
            sales.name,
            tid,
            groups,
            item,
            own_levels,
            label,
            customer,
            worth,
            options.item_separator,
        ),
        listing,
        worth.described(options),
        sales.columns,
        sales.name if sales.is_file else None,
        listed(options.exclude),
    )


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
    if options.levels is None and (levels := list(filter(is_level_name, taxonomy.columns))):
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
