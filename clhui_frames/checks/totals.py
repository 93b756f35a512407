"""Totals that would count as sales: as rows of their own, or repeated on each line of a basket."""

from collections import Counter

import numpy as np
import polars as pl

from ..core.baskets import Baskets, Totals
from ..core.compiling import Array
from ..errors import InputError, some, warn
from ..frames.column_roles import TOTAL_NAME
from ..frames.series import changes_in
from ..inputs.layout import SalesLayout

NEARLY_ALL = 0.9
MANY_BASKETS = 10
SAMPLED_BASKETS = 2000


def warn_of_repeated_totals(head: pl.DataFrame, layout: SalesLayout) -> None:
    """`head` is the first rows of `read_rows`."""
    money = [name for name in layout.worth.amounts if name != layout.worth.quantity]
    if layout.is_export or not money:
        return
    if all(_repeats_a_total(head, layout.basket, name) for name in money):
        warn(
            f"{layout.table} column {money[0]!r} has one value on all lines of a basket, like an "
            "order's total. It then counts once for each line. Name each line's own value with "
            "utility=, or its price with unit_profit=."
        )


def _repeats_a_total(head: pl.DataFrame, basket: list[str], amount: str) -> bool:
    # Where most neighbours in a basket differ, as in nearly all sales, nothing need be grouped.
    goes_on = ~changes_in(*head[basket])
    if 2 * np.count_nonzero(changes_in(head[amount]) & goes_on) > np.count_nonzero(goes_on):
        return False
    lines = pl.DataFrame({"basket": head[basket].to_struct(), "amount": head[amount]})
    baskets = lines.group_by("basket").agg(
        pl.len(), pl.first("amount"), values=pl.col("amount").n_unique()
    )
    flat = baskets.filter(pl.col("len") > 1, values=1)
    # A shop with one price has few, even if it has raised it.
    is_varied = flat["amount"].n_unique() > max(1, min(flat.height / 2, MANY_BASKETS))
    has_evidence = is_varied and flat["len"].sum() - flat.height >= 3
    return has_evidence and flat.height >= NEARLY_ALL * int((baskets["len"] > 1).sum())


def count_sums(baskets: Baskets) -> Counter[tuple[int, bool]]:
    """In a sample of the baskets that could show it: each item, and whether it is worth all the
    other lines, or those before it."""
    long = np.flatnonzero(np.diff(baskets.offsets) > 2)
    offsets, item, units = baskets.take(long[:: len(long) // SAMPLED_BASKETS + 1])
    if not len(item):
        return Counter()
    starts, lengths = offsets[:-1], np.diff(offsets)

    def of_basket(fold: np.ufunc, values: Array) -> Array:
        return np.repeat(fold.reduceat(values, starts), lengths)

    before = np.cumsum(units) - units
    before -= np.repeat(before[starts], lengths)
    is_third = np.arange(len(item)) - np.repeat(starts, lengths) >= 2
    is_sum = (2 * units == of_basket(np.add, units)) | ((units == before) & is_third)
    # Where all else is worth the same, as units often are, a sum proves nothing.
    is_middling = (units > of_basket(np.minimum, units)) & (units < of_basket(np.maximum, units))
    counts = of_basket(np.logical_or, is_middling) & (units != 0)
    summing = np.bincount(item[counts & is_sum], minlength=item.max() + 1) > 0
    counts &= summing[item]
    return Counter(zip(item[counts].tolist(), is_sum[counts].tolist(), strict=True))


def refuse_total_rows(
    ids: pl.Series, items: Array, totals: Totals, sums: Counter[tuple[int, bool]], table: str
) -> None:
    """`items` are the nodes that were sold, and `sums` is from `count_sums`."""
    found = [
        item
        for (item, is_sum), baskets in sums.items()
        if is_sum and baskets >= max(MANY_BASKETS, NEARLY_ALL * (baskets + sums[item, False]))
    ]
    units = totals.utility[items]
    if totals.basket_count > MANY_BASKETS and totals.net and len(items) > 2:  # one closing total
        found += items[(totals.lines[items] == 1) & (2 * units == totals.net)].tolist()
    # Among few baskets it takes the name too, and is then rounded at will.
    if ids.dtype == pl.String:
        is_named = ids.gather(items).str.contains(TOTAL_NAME).to_numpy()
        others = int(units[~is_named].sum())
        # Twice as much, where each receipt has its total and the file has one too.
        is_sum = np.isclose(units[is_named, None], [others, 2 * others], 1e-4, 0).any(axis=1)
        if others and np.count_nonzero(~is_named) > 1:
            found += items[is_named][is_sum].tolist()
        # A spreadsheet's subtotals, such as "17 Total", are each sold once.
        is_subtotal = ids.gather(items).str.contains(r"(?i)\S (total|ergebnis)$").to_numpy()
        rest = int(units[~is_subtotal & ~is_named].sum())
        if is_subtotal.sum() > 1 and np.isclose(
            units[is_subtotal & ~is_named].sum(), rest, 1e-4, 0
        ):
            found += items[is_subtotal].tolist()
    if found:
        names = ids.gather(found).unique().sort().to_list()
        keyword = f"exclude={names!r}" if len(names) <= 10 else "a where= that leaves them out"
        raise InputError(
            f"{table} has rows of totals, which would count as sales of {some(names)}. Drop them, "
            f"or write {keyword}."
        )
