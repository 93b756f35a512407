"""What the customers' other baskets can show. docs/measures.md has the formulas."""

from operator import add

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.numbering import NO_KIND
from ..core.progress import Progress
from ..core.strata import band_of
from ..engine.sales import LocalSales, Sales

CERTAIN = 2**30
"""Chances are added up as whole numbers, so that the sum does not depend on their order."""


def compared_share(sales: Sales, progress: Progress) -> float:
    """The share of the baskets whose customer has another to set them against."""
    compared: int = sales.by_customer().fold(_compared_baskets, add, progress)
    return compared / sales.totals.basket_count


def _compared_baskets(part: LocalSales, _: Progress) -> int:
    customer = part.kinds[:, -1]
    band = band_of(np.diff(part.indexed.baskets.offsets))
    strata = pl.DataFrame({"customer": customer, "band": band, "gaps": part.gaps})
    return int(strata.filter(customer != NO_KIND).is_duplicated().sum())


def loyalties(sales: Sales, places: range, progress: Progress) -> Array:
    """For each of these contexts, the chance that another basket of one customer has its kind.

    It is the mean over the baskets of the customers who have several, and 1 if nobody has.
    """
    chances, baskets = sales.by_customer().fold(_loyalties, add, progress, places).T
    return np.where(baskets > 0, chances / np.maximum(baskets, 1) / CERTAIN, 1)


def _loyalties(part: LocalSales, _: Progress, places: range) -> Array:
    return np.array([_loyalty(part.kinds[:, -1], part.kinds[:, place]) for place in places])


def _loyalty(customer: Array, place: Array) -> tuple[int, int]:
    """(The sum of the baskets' chances, those baskets.)"""
    is_known = (customer != NO_KIND) & (place != NO_KIND)
    customer, place = customer[is_known].astype(np.int64), place[is_known]
    keys, there = np.unique(customer << 32 | place, return_counts=True)
    anywhere = np.bincount(customer)[keys >> 32]
    there, anywhere = there[anywhere > 1], anywhere[anywhere > 1]
    return int(there @ ((there - 1) * CERTAIN // (anywhere - 1))), int(there.sum())
