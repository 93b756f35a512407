"""A result's members, one by one."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from ..core.lists import Lists
from ..core.ordering import sort_members
from ..core.taxonomy import Taxonomy
from ..errors import InputError, counted, some, warn
from ..frames.ids import clean_ids, factorize
from ..frames.kinds import read_itemsets, to_kind
from ..frames.series import from_objects
from ..frames.tables import Frame, as_table
from ..options import listed

_SINGULAR = {"itemset": "member", "levels": "level", "labels": "label"}


def explode_members(result: Frame) -> Frame:
    """One row for each member of each itemset, for joins in a BI tool.

    `itemset_id` numbers the result's rows from 1. The lists give way to `member`, `level` and,
    with the measures, `label` and `member_utility`. The other columns repeat on each member's row,
    so `utility` must not be added up.
    """
    table = as_table(result, "result")
    frame, kind = read_itemsets(table), table.kind
    lists = [name for name in (*_SINGULAR, "member_utility") if name in frame.columns]
    if "member_utility" in lists:
        unknown = pl.lit(None).repeat_by(pl.col("itemset").list.len())
        frame = frame.with_columns(pl.col("member_utility").fill_null(unknown))
    if taken := {"itemset_id", *map(_SINGULAR.get, lists)} & set(frame.columns):
        raise InputError(f"result already has the column {some(taken)}. Rename it.")
    numbered = frame.select(pl.int_range(1, pl.len() + 1).alias("itemset_id"), pl.all())
    return to_kind(numbered.explode(lists).rename(_SINGULAR, strict=False), kind)


def resolve_itemsets(itemsets: Any, taxonomy: Taxonomy) -> tuple[Lists, Taxonomy]:
    """The nodes of a result frame or a list of itemsets, and a taxonomy that has them all."""
    is_frame = hasattr(itemsets, "collect_schema") or hasattr(itemsets, "columns")
    lengths, names = _flatten(_column_of(itemsets) if is_frame else itemsets)
    names = clean_ids(names.alias("itemset"), "itemsets")
    if names.has_nulls() or not np.all(lengths > 0):
        raise InputError("itemsets has an empty itemset or member. Drop it.")
    codes, distinct = factorize(names)
    # A result holds ids. One that is gone must not become another node that bears it as a label.
    nodes = taxonomy.look_up(distinct, "itemsets", ids_only=is_frame)
    if len(unknown := distinct.filter(nodes < 0)):
        # A product that has left the range is no mistake, but a typing error looks just the same.
        warn(
            f"The itemsets name {counted(len(unknown), 'node')} that neither the sales nor the "
            f"taxonomy have, and that no basket contains: {some(unknown)}."
            f"{taxonomy.suggest(unknown[0])}"
        )
        nodes[nodes < 0] = taxonomy.size + np.arange(len(unknown))
        taxonomy = taxonomy.with_items(unknown)
    members = sort_members(Lists.of_lengths(lengths, nodes[codes]), taxonomy)
    if len(bad := np.flatnonzero(taxonomy.has_related(members))):
        first = taxonomy.ids.gather(members.take(bad[:1]).values).to_list()
        raise InputError(
            f"itemsets has {counted(len(bad), 'row')} with one member twice or above another, "
            f"such as {first}. Its lines would count twice: keep one of the two."
        )
    return members, taxonomy


def _column_of(result: Frame) -> pl.Series:
    table = as_table(result, "itemsets")
    name = table.find("itemset") or table.find("itemsets")  # the plural is mlxtend's
    if name is None:
        raise InputError(f"itemsets has no column 'itemset', only {some(table.columns, 40)}.")
    return table.read([name]).to_series()


def _flatten(itemsets: Any) -> tuple[Any, pl.Series]:
    if isinstance(itemsets, pl.Series) and itemsets.dtype == pl.List:
        return itemsets.list.len().fill_null(0).to_numpy(), itemsets.explode()
    if isinstance(itemsets, str) or not isinstance(itemsets, Iterable):
        raise InputError(f"itemsets must be a result frame or a list of lists, not {itemsets!r}.")
    rows = [listed(itemset) for itemset in itemsets]
    names = from_objects([name for row in rows for name in row], is_amount=False)
    return np.array([len(row) for row in rows], np.int64), names
