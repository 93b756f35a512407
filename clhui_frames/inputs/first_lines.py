"""Where only a receipt's first line has its number, the rows' order is all that joins them."""

from collections.abc import Iterable
from math import lgamma, log

import polars as pl

from ..errors import InputError
from ..frames.column_roles import plain_numbers_in
from ..frames.series import changes_in, with_gaps

LEAST_CHANCE = 1e-5
"""An order of the rows that chance would give less often is taken for a sort."""
FEW_RECEIPTS, FEW_GAPS = 5, 10
"""With fewer, a file may well end in its only receipt of several lines."""


def refuse_sorted(numbers: pl.Series, of_lines: Iterable[pl.Series], table: str) -> None:
    """`numbers` is the receipts' column, with its gaps. The others are products and amounts."""
    is_first = with_gaps(numbers).is_not_null()
    firsts, gaps = int(is_first.sum()), int((~is_first).sum())
    if not gaps:
        return
    remedy = "Only their place said which receipt they are in, so export it again."
    if firsts >= FEW_RECEIPTS and gaps >= min(firsts, FEW_GAPS) and is_first.head(firsts).all():
        raise InputError(
            f"{table} ends in {gaps:,} lines with no {numbers.name!r}, as if it had been sorted. "
            + remedy
        )
    # A sort would have mixed the numbers up. Breakfasts come before dinners without one.
    known = numbers.filter(is_first)
    if _rises_or_falls(known) or _rises_or_falls(known.cast(pl.String).str.pad_start(40)):
        return
    for column in of_lines:
        if not column.dtype.is_nested() and _is_sorted(with_gaps(column), is_first):
            raise InputError(
                f"{table} has been sorted by {column.name!r}, and {gaps:,} of its lines have no "
                f"{numbers.name!r}. {remedy}"
            )


def _is_sorted(column: pl.Series, is_first: pl.Series) -> bool:
    """Only the first lines are evidence, since a till may well sort each receipt's own.

    Programs sort text in many ways, but all of them put equal values together.
    """
    is_first, column = is_first.filter(column.is_not_null()), column.drop_nulls()
    if changes_in(column).sum() > 2 * column.n_unique():  # as in nearly all sales
        return False
    text = column.cast(pl.String).str.to_lowercase()
    orders = [column, text, plain_numbers_in(column)]
    is_in_order = any(map(_rises_or_falls, orders))
    if not is_in_order and changes_in(text).sum() > text.n_unique():
        return False
    counts = text.filter(is_first).unique_counts()
    ways = sum(lgamma(count + 1) for count in counts) + (not is_in_order) * lgamma(len(counts) + 1)
    return ways - lgamma(counts.sum() + 1) < log(LEAST_CHANCE)


def _rises_or_falls(values: pl.Series) -> bool:
    return not values.has_nulls() and (values.is_sorted() or values.is_sorted(descending=True))
