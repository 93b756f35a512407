"""Mined rows as an outline, each under the least valuable row that it refines.

A row *refines* another if each of its members is at or under one of the other's, and each of the
other's has one of its members at or under it. Its lines are then some of the other's.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, reduce
from operator import and_, or_
from typing import Any

import polars as pl

from ...results.columns import Column
from .figures import table_columns

SHARE_OF_ABOVE = {
    "of_above": Column(
        "share",
        "Of its parent row",
        "Its value as a share of the row that it lies under.",
    )
}


def outline_for_script(above: list[int | None], utility: pl.Series) -> dict[str, Any] | None:
    if all(row is None for row in above):
        return None
    whole = pl.lit(utility).gather(pl.Series(above, dtype=pl.UInt32))
    shares = pl.select(of_above=pl.when(whole > 0).then(utility / whole))
    return {"above": above, "columns": table_columns(shares, SHARE_OF_ABOVE, "")}


def rows_above(
    itemsets: Sequence[Sequence[int]],
    groups: Sequence[str],
    utility: pl.Series,
    lineage_of: Callable[[int], list[int]],
) -> list[int | None]:
    """For each row, the one of its own group that it lies under. Of equals, the more specific."""
    members = list(map(frozenset, itemsets))
    reaches = [frozenset().union(*map(lineage_of, own)) for own in members]
    keys = pl.DataFrame({"utility": utility, "generality": [-len(reach) for reach in reaches]})
    in_turn = keys.with_row_index().sort(keys.columns, maintain_order=True)["index"].to_list()

    # A set of rows is an integer, with a bit for each in turn.
    having = defaultdict[tuple[str, int], int](int)
    for turn, row in enumerate(in_turn):
        for node in members[row]:
            having[groups[row], node] |= 1 << turn

    @cache
    def covering(group: str, node: int) -> int:
        return reduce(or_, (having[group, above] for above in lineage_of(node)))

    def above(row: int) -> int | None:
        turns = _bits(reduce(and_, [covering(groups[row], node) for node in members[row]] or [0]))
        others = (in_turn[turn] for turn in turns)
        return next((other for other in others if reaches[other] < reaches[row]), None)

    return list(map(above, range(len(members))))


def _bits(number: int) -> Iterator[int]:
    while number:
        lowest = number & -number
        yield lowest.bit_length() - 1
        number ^= lowest
