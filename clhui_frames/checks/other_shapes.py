"""Tells what shape a table seems to have, once it is known not to be a long one. It never acts."""

import re
from typing import Any, TypeAlias

import polars as pl

from ..frames.tables import Table
from ..inputs.column_roles import are_flags, are_whole, is_basket_name

Suggestion: TypeAlias = tuple[str, dict[str, Any]]
"""A remark, and the command's flags for it."""


def other_shape(sales: Table, rows: pl.DataFrame) -> Suggestion | None:
    """`rows` is a sample."""
    if any(column.dtype.is_nested() for column in rows):
        return None
    counts = [c for c in rows if c.count() and (are_flags(c) or are_whole(c))]
    if _is_wide(rows, [column for column in counts if not is_basket_name(column.name)]):
        return _wide(sales, rows)
    return _misread(sales.columns, rows, has_counts=bool(counts)) if sales.is_file else None


def _is_wide(rows: pl.DataFrame, counts: list[pl.Series]) -> bool:
    with_zeros = sum(
        c.cast(pl.String).str.contains(r"^(?i)(0(\.0)?|false)$").any() or c.has_nulls()
        for c in counts
    )
    is_sparse = with_zeros * 2 >= len(counts) or all(map(are_flags, counts))
    return len(counts) >= max(2, rows.width - 1) and is_sparse


def _wide(sales: Table, rows: pl.DataFrame) -> Suggestion:
    remark = "It looks like a wide table, with a column for each item"
    if not sales.is_file:
        return f"{remark}: pass from_wide(df).", {}
    first = rows.to_series()
    is_basket = first.name != "tid" and not are_flags(first) and first.is_unique().all()
    return f"{remark}.", {"format": "wide"} | ({"tid": [first.name]} if is_basket else {})


def _misread(header: list[str], rows: pl.DataFrame, *, has_counts: bool) -> Suggestion | None:
    """For a file whose first row may be no header at all."""
    baskets = "It looks like a basket on each row.", {"format": "baskets"}
    if "\0" in "".join(header):
        return "It looks like UTF-16 with no byte order mark.", {"encoding": "utf-16-le"}
    if re.fullmatch(r"[\d ]+:[\d.]+:[\d. ]+", header[0]):
        return "It looks like one of SPMF's files.", {"format": "spmf"}
    if not rows.height or (len(header) == 1 and re.fullmatch(r"[\d ]+", header[0])):
        return baskets
    has_numbers = any(re.fullmatch(r"-?\d+([.,]\d+)?", name) for name in header)
    cells = [set(column.drop_nulls()) for column in rows]
    recurs = not set(header).isdisjoint(set().union(*cells))
    if any(column.has_nulls() for column in rows):
        return baskets if recurs or has_numbers or not has_counts else None
    are_apart = len(cells) > 1 and cells[0].isdisjoint(set().union(*cells[1:]))
    if len(header) > 1 and (has_numbers or (recurs and are_apart)):
        is_plain = len(header) == 2 or (len(header) == 3 and header[2].lstrip("-").isdigit())
        parts = ["tid", "item", "qty"][: len(header)] if is_plain else []
        names = {part: f"column_{number}" for number, part in enumerate(parts, 1)}
        return "It seems to have no header.", {"header": False, **names}
    return baskets if recurs else None
