"""What the sales add to a result, on a page whose reader cannot ask for more."""

from decimal import Decimal
from typing import NamedTuple

import polars as pl


class Backdrop(NamedTuple):
    baskets: int
    total_utility: Decimal
    utility_from: str
    only: str
    """The groups whose sales these are, in words; empty for all the sales."""
    nodes: pl.DataFrame
    companions: pl.DataFrame | None
    """None in a graph."""


class Breakdown(NamedTuple):
    """Some itemsets in each group that the result has rows for."""

    itemsets: pl.Series
    keys: pl.DataFrame
    figures: pl.DataFrame
    """The measures, with the places of the itemset and the group in `of` and `group`.

    An itemset has no row for a group in which no basket holds it.
    """
    unnamed_groups: int
