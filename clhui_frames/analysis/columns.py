"""Every column of a result, declared once. Writers, plots and the terminal go by this."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import polars as pl

Content: TypeAlias = Literal[
    "id", "text", "amount", "estimate", "count", "share", "ratio", "chance"
]
"""An id is integers or text, and an amount integers or floats, as they are in the sales.

An estimate is in the amounts' unit, and always a float.
"""


class Column(NamedTuple):
    holds: Content
    heading: str
    meaning: str
    each: str | None = None
    """For a list with a value for each member, what `explode_members` calls one of them."""
    is_headline: bool = False
    """Whether it is shown where there is room for only a few columns."""

    @property
    def is_number(self) -> bool:
        return self.holds not in ("id", "text")

    @property
    def dtype(self) -> pl.DataType:
        """The type of one value, where no value tells."""
        if not self.is_number:
            return pl.String()
        return pl.Int64() if self.holds == "count" else pl.Float64()


COLUMNS = {
    "itemset": Column(
        "id", "Bought together", "The products and categories.", each="member", is_headline=True
    ),
    "utility": Column(
        "amount",
        "Utility",
        "What the members earn in the baskets that hold them all.",
        is_headline=True,
    ),
    "levels": Column(
        "count", "Levels", "Each member's level, from 1 at the top.", each="level", is_headline=True
    ),
    "length": Column("count", "Members", "How many members there are."),
    "baskets": Column(
        "count", "Baskets", "How many baskets hold all the members.", is_headline=True
    ),
    "support": Column("share", "Support", "Those baskets as a share of all baskets."),
    "share": Column("share", "Share", "The utility as a share of the total."),
    "member_utility": Column(
        "amount", "By member", "What each member adds to the utility.", each="member_utility"
    ),
    "labels": Column("text", "Names", "Each member's display name.", each="label"),
    "lift": Column(
        "ratio",
        "Lift",
        "How many times as often they meet as independent products would.",
        is_headline=True,
    ),
    "adjusted_lift": Column(
        "ratio",
        "Adjusted lift",
        "Lift among baskets of one size, since big baskets hold everything. 1 is chance.",
        is_headline=True,
    ),
    "interest": Column(
        "ratio", "Interest", "How far they beat what their categories predict.", is_headline=True
    ),
    "excess_utility": Column(
        "estimate", "Beyond chance", "The part of the utility that chance does not explain."
    ),
    "attach_value": Column(
        "estimate",
        "Attach value",
        "The extra that the pairing goes with, counting only the member that earns least.",
        is_headline=True,
    ),
    "customers": Column("count", "Customers", "How many customers those baskets belong to."),
    "top_customer_share": Column(
        "share", "Top customer", "The largest share of those baskets that one customer has."
    ),
    "antecedents": Column("id", "If", "What a basket holds.", each="antecedent"),
    "consequents": Column("id", "Then", "What it may hold as well.", each="consequent"),
    "confidence": Column(
        "share", "Confidence", "Of the baskets with the antecedents, those with the consequents."
    ),
    "itemset_key": Column("text", "Key", "The members as text, the same from run to run."),
    "node": Column("id", "With", "A product or category.", is_headline=True),
    "companion": Column("id", "Goes", "What goes with it.", is_headline=True),
    "node_label": Column("text", "Name", "The node's display name."),
    "companion_label": Column("text", "Companion's name", "The companion's display name."),
    "attach_rate": Column(
        "share", "Attach rate", "Of the node's baskets, those with the companion.", is_headline=True
    ),
    "extra_utility": Column(
        "estimate", "Extra", "What the companion earns there beyond chance.", is_headline=True
    ),
    "baseline_utility": Column("amount", "Baseline", "The utility in the baseline group."),
    "change": Column("amount", "Change", "The utility less the baseline's.", is_headline=True),
    "from_traffic": Column(
        "estimate", "Traffic", "The change from more or fewer baskets.", is_headline=True
    ),
    "from_reach": Column(
        "estimate", "Reach", "The change from the share of baskets that hold it.", is_headline=True
    ),
    "from_spend": Column(
        "estimate", "Spend", "The change from what each of those is worth.", is_headline=True
    ),
    "p_value": Column(
        "chance",
        "p",
        "The chance of so large a change in reach between like groups.",
        is_headline=True,
    ),
}

ROW_NUMBER = "itemset_id"
"""The first column of an exploded result."""

_EXPLODED = {column.each: column._replace(each=None) for column in COLUMNS.values() if column.each}
_FIRST_OWN = ("itemset", "member", "antecedents")


def group_columns(names: Sequence[str]) -> list[str]:
    """The columns before a result's own. They are the user's, and may have any name."""
    # Companions start with their node, and an itemset's baskets end with its utility.
    firsts = (
        _FIRST_OWN
        if set(names) & set(_FIRST_OWN)
        else ["node" if "companion" in names else "utility"]
    )
    first_own = max((place for place, name in enumerate(names) if name in firsts), default=0)
    return [name for name in names[:first_own] if name != ROW_NUMBER]


def own_columns(names: Sequence[str]) -> dict[str, Column]:
    """The declarations of a result's own columns."""
    declared = COLUMNS | _EXPLODED if ROW_NUMBER in names else COLUMNS
    groups = group_columns(names)
    return {name: declared[name] for name in names if name in declared and name not in groups}
