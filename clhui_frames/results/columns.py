"""Every column of a result, declared once. Writers, plots and the terminal go by this."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import polars as pl

from ..frames.names import is_unnamed

Content: TypeAlias = Literal[
    "id", "text", "flag", "amount", "estimate", "count", "share", "ratio", "chance"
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
    """Whether a terminal shows it, which has room for only a few columns."""
    is_plain: bool = False
    """Whether the page shows it even among many, as it takes no training to read."""

    @property
    def is_number(self) -> bool:
        return self.holds not in ("id", "text", "flag")

    @property
    def dtype(self) -> pl.DataType:
        """The type of one value, where no value tells."""
        if not self.is_number:
            return pl.Boolean() if self.holds == "flag" else pl.String()
        return pl.Int64() if self.holds == "count" else pl.Float64()


COLUMNS = {
    "itemset": Column(
        "id", "Bought together", "The products and categories.", each="member", is_headline=True
    ),
    "utility": Column(
        "amount",
        "Value",
        "What the members earn in the baskets that hold them all.",
        is_headline=True,
        is_plain=True,
    ),
    "levels": Column(
        "count", "Levels", "Each member's level, from 1 at the top.", each="level", is_headline=True
    ),
    "length": Column("count", "Members", "How many members there are."),
    "baskets": Column(
        "count",
        "Baskets",
        "How many baskets hold all the members.",
        is_headline=True,
        is_plain=True,
    ),
    "support": Column("share", "Of all baskets", "The share of baskets that hold all the members."),
    "share": Column("share", "Share", "The value as a share of the total."),
    "member_utility": Column(
        "amount", "By member", "What each member adds to the value.", each="member_utility"
    ),
    "labels": Column("text", "Names", "Each member's display name.", each="label"),
    "lift": Column(
        "ratio", "Lift", "How many times as often they meet as independent products would."
    ),
    "adjusted_lift": Column(
        "ratio",
        "Adjusted lift",
        "How many times as often they meet as they would in baskets of the same sizes, filled at "
        "random. 1 is chance. For three members or more, it is the lowest of any two.",
        is_headline=True,
    ),
    "interest": Column(
        "ratio", "Interest", "How far they beat what their categories predict.", is_headline=True
    ),
    "excess_utility": Column(
        "estimate",
        "Beyond chance",
        "The part of the value that neither chance nor when, where and who explain.",
    ),
    "attach_value": Column(
        "estimate",
        "Extra value",
        "What the member that earns least makes in those baskets, less the part that chance, "
        "and when, where and who, explain. It is a cautious figure for what goes with the pairing, "
        "and not a forecast. Where they meet less often than that, it is the largest shortfall of "
        "any member.",
        is_headline=True,
        is_plain=True,
    ),
    "customers": Column(
        "count",
        "Customers",
        "How many customers those baskets belong to. A basket with no customer's id counts as one.",
        is_plain=True,
    ),
    "top_customer_share": Column(
        "share", "Top customer", "The largest share of those baskets that one customer has."
    ),
    "trip_lift": Column(
        "ratio",
        "Times chance",
        "How many times as often they meet as chance would have it, in baskets of the same sizes. "
        "What comes from selling at the same times, in the same stores or to the same customers "
        "counts as chance, as far as the sales show those. 1 is no more than chance. For three "
        "members or more, it is the lowest of any two.",
        is_headline=True,
        is_plain=True,
    ),
    "antecedents": Column("id", "If", "What a basket holds.", each="antecedent"),
    "consequents": Column("id", "Then", "What it may hold as well.", each="consequent"),
    "confidence": Column(
        "share", "Confidence", "Of the baskets with the first, the share that has the second too."
    ),
    "itemset_key": Column("text", "Key", "The members as text, the same from run to run."),
    "node": Column("id", "With", "A product or category.", is_headline=True),
    "companion": Column("id", "Companion", "What goes with it.", is_headline=True),
    "node_label": Column("text", "Name", "The node's display name."),
    "companion_label": Column("text", "Companion's name", "The companion's display name."),
    "attach_rate": Column(
        "share",
        "Attach rate",
        "Of the baskets with a product or category, the share that has its companion too.",
        is_headline=True,
    ),
    "extra_utility": Column(
        "estimate",
        "Companion's extra",
        "What the companion earns in those baskets, less the part that chance, and when, where and "
        "who, explain.",
        is_headline=True,
    ),
    "baseline_utility": Column("amount", "Baseline's value", "The value in the baseline group."),
    "change": Column("amount", "Change", "The value less the baseline's.", is_headline=True),
    "from_traffic": Column(
        "estimate", "Traffic", "The change from more or fewer baskets in all.", is_headline=True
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
        "The chance of so large a change in reach between like groups. Above 0.05, it may be luck.",
        is_headline=True,
    ),
    "baseline_baskets": Column(
        "count", "Baseline's baskets", "The baskets that hold it in the baseline.", is_plain=True
    ),
    "added_utility": Column(
        "amount",
        "Added",
        "The value of its lines that no earlier row has.",
        is_headline=True,
        is_plain=True,
    ),
    "total_utility": Column(
        "amount",
        "Value so far",
        "What this row and the earlier ones are worth together, each line counted once.",
        is_headline=True,
        is_plain=True,
    ),
    "total_baskets": Column(
        "count",
        "Baskets so far",
        "How many baskets hold this row or an earlier one.",
        is_headline=True,
        is_plain=True,
    ),
}

EXPLANATION = {
    "step": Column("text", "Step", "One test of the rule for bundles.", is_headline=True),
    "figure": Column("ratio", "Figure", "What the pair has.", is_headline=True),
    "needed": Column("ratio", "Needed", "What it takes to pass.", is_headline=True),
    "passed": Column("flag", "Passed", "A bundle passes every step.", is_headline=True),
    "reason": Column("text", "Reason", "The same in words.", is_headline=True),
}
"""These are everyday words, so they are ours only where a frame has them all, and no itemsets."""

CHANGE_PARTS = ("from_traffic", "from_reach", "from_spend")

PERIOD = "period"
"""The group column that `every=` adds."""

ROW_NUMBER = "itemset_id"
"""The first column of an exploded result."""

_EXPLODED = {column.each: column._replace(each=None) for column in COLUMNS.values() if column.each}
_FIRST_OWN = ("itemset", "member", "antecedents")


def group_columns(names: Sequence[str]) -> list[str]:
    """The columns before a plain frame's own. They are the user's, and may have any name."""
    firsts = set(names) & set(_FIRST_OWN)
    if not firsts:  # companions start with their node, and an itemset's baskets end with utility
        firsts = {"node" if "companion" in names else "step" if _explains(names) else "utility"}
    first_own = max((place for place, name in enumerate(names) if name in firsts), default=0)
    return [name for name in names[:first_own] if name != ROW_NUMBER]


def own_columns(names: Sequence[str], groups: Sequence[str] | None = None) -> dict[str, Column]:
    """The declarations of a result's own columns. A plain frame's `groups` are not known."""
    declared = COLUMNS | _EXPLODED if ROW_NUMBER in names else COLUMNS
    declared = EXPLANATION if _explains(names) else declared
    groups = group_columns(names) if groups is None else groups
    return {name: declared[name] for name in names if name in declared and name not in groups}


def is_declared(name: str) -> bool:
    return name in COLUMNS or name in _EXPLODED


def _explains(names: Sequence[str]) -> bool:
    return set(names) >= set(EXPLANATION) and set(names).isdisjoint([*_FIRST_OWN, "companion"])


def is_row_number(column: pl.Series) -> bool:
    """As `reset_index()` or a saved index leaves it, in a result and in the sales alike."""
    is_named = column.name in ("index", "level_0") or is_unnamed(column.name)
    return is_named and column.dtype.is_integer() and column.is_unique().all()
