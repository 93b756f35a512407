"""What the sales add to a result, on a page whose reader cannot ask for more."""

from datetime import date
from decimal import Decimal
from typing import NamedTuple

import polars as pl

from ..frames.column_roles import is_named

USUAL_CAUSES = SHOPPERS, STORES, SEASONS = "shoppers", "stores", "seasons"


class Days(NamedTuple):
    first: date
    last: date
    name_months: bool
    """Whether each date only stands for its month."""
    undated_baskets: int
    """Those with no date, or a stray one."""


class Companions(NamedTuple):
    best: pl.DataFrame
    """The rows of `find_companions`."""
    by_node: pl.DataFrame
    """Each `node`, the `count` of all its companions and, where that is 0, `why_none`."""


class Backdrop(NamedTuple):
    baskets: int
    anonymous_baskets: int
    """Where the sales have customers, those with none."""
    days: Days | None
    total_utility: Decimal
    values: str
    """What they are, in words."""
    is_filtered: bool
    """Whether `where` or `exclude` left out any lines."""
    only: str
    """The groups whose sales these are, in words; empty for all the sales."""
    nodes: pl.DataFrame
    companions: Companions | None
    """None in a graph."""


class HeldFixed(NamedTuple):
    """What a trip lift allows for, beside the size of baskets."""

    contexts: list[str]
    """Any customer comes last."""
    causes: list[str]
    """The same in everyday words, such as `shoppers`."""
    missing: list[str]
    """The usual causes for which no column is in use."""
    shoppers: str = ""
    """With a customer: for how many of the baskets it could be allowed for."""

    @staticmethod
    def of(timing: list[str], places: list[str], customer: str | None) -> "HeldFixed":
        def cause(name: str) -> str:
            if name == customer or is_named(name, "customer"):
                return SHOPPERS
            return STORES if is_named(name, "store") else name

        audience = places if customer is None else [*places, customer]
        who_and_where = list(dict.fromkeys(map(cause, reversed(audience))))
        causes = who_and_where + [SEASONS] * bool(timing)
        # A column of some other name may well be the store or the shopper.
        usual = USUAL_CAUSES if set(who_and_where) <= {SHOPPERS, STORES} else [SEASONS]
        # Dates that were read from text have an hour, whether or not they spell one.
        timing = [name.replace("weekday and hour", "time of the week") for name in timing]
        return HeldFixed(timing + audience, causes, [c for c in usual if c not in causes])


class Breakdown(NamedTuple):
    """Some itemsets in each group that the result has rows for."""

    itemsets: pl.Series
    keys: pl.DataFrame
    figures: pl.DataFrame
    """The measures, with the places of the itemset and the group in `of` and `group`.

    Where it is known, `listed` says whether it is among the group's bundles, and why not.
    An itemset has no row for a group in which no basket holds it.
    """
    unnamed_groups: int = 0


class Trends(NamedTuple):
    """Some itemsets in each period of the sales."""

    itemsets: pl.Series
    every: str
    starts: pl.Series
    whole: range
    """The periods but for a partial first or last one."""
    figures: pl.DataFrame
    """For each itemset, whose place is in `of`, a row for each period."""
