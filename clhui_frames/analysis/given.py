"""Itemsets that the caller gives, and questions about each of them in its group."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.forks import refuse_fork
from ..core.lists import Lists
from ..core.ordering import sort_members
from ..core.taxonomy import Taxonomy
from ..errors import InputError, counted, some, warn
from ..frames.ids import clean_ids, factorize, in_one_type
from ..frames.kinds import FrameKind
from ..frames.libraries import as_table
from ..frames.names import places_of
from ..frames.series import from_objects
from ..inputs.names import look_up, suggest
from ..options import listed
from ..results.columns import COLUMNS, PERIOD, group_columns, is_row_number
from ..results.reading import refuse_joined
from .groups import Groups, in_each_group, refuse_clash
from .scope import Scope

SOURCE_ROW, _PLACE = "\0source", "\0place"

Question: TypeAlias = Callable[[Scope, Lists], pl.DataFrame]
"""It gives a row for each itemset, or else says in SOURCE_ROW which one each row is about."""


class GivenItemsets(NamedTuple):
    names: pl.Series
    """The members of all itemsets, end to end."""
    lengths: Array
    leading: pl.DataFrame
    """The columns before `itemset`, if the itemsets are a result."""
    kind: FrameKind | None
    """None for a list, which may name members by their labels."""

    @staticmethod
    def of(itemsets: Any) -> "GivenItemsets":
        refuse_fork()
        if isinstance(itemsets, GivenItemsets):
            return itemsets
        if not (hasattr(itemsets, "collect_schema") or hasattr(itemsets, "columns")):
            return GivenItemsets(*_flatten(itemsets), pl.DataFrame(), None)
        table = as_table(itemsets, "itemsets")
        name = table.find("itemset") or table.find("itemsets")  # the plural is mlxtend's
        if name is None:
            raise InputError(f"itemsets has no column 'itemset', only {table.listing()}.")
        named = ["itemset" if c == table.find("itemset") else c for c in table.columns]
        leading = [c for c in group_columns(named) if c not in ("utility", "levels")]
        frame = table.read([*leading, name])
        refuse_joined(frame[name])
        kept = pl.DataFrame([frame[column] for column in leading])
        return GivenItemsets(*_flatten(frame[name]), kept, FrameKind.of(table, leading))

    @staticmethod
    def of_one(itemset: Any) -> "GivenItemsets":
        is_row = "itemset" in getattr(itemset, "keys", tuple)()
        if is_row or hasattr(itemset, "columns"):
            raise InputError(
                "itemset must be one row's members, and not the row or the frame. Give its cell, "
                "such as result['itemset'][0]."
            )
        return GivenItemsets.of([itemset])

    def groups_among(self, columns: Sequence[str]) -> list[str]:
        """The result's group columns: those before `itemset` that the sales have too."""
        return [c.name for c in self.leading if places_of(c.name, columns) and not is_row_number(c)]

    def resolved(self, scope: Scope) -> tuple[Lists, Scope]:
        """The itemsets as nodes, and the sales under a taxonomy that has them all."""
        scope.progress.begin("Measuring")
        codes, distinct = factorize(self.names)
        taxonomy = scope.taxonomy
        # A result holds ids. One that is gone must not become a node that bears it as a label.
        nodes = look_up(taxonomy, distinct, "itemsets", ids_only=self.kind is not None)
        if len(unknown := distinct.filter(nodes < 0)):
            # A product that has left the range is no mistake, but a typing error looks the same.
            warn(
                f"The itemsets name {counted(len(unknown), 'node')} that neither the sales nor the "
                f"taxonomy have, and that no basket contains: {some(unknown)}."
                f"{suggest(taxonomy, unknown[0])}"
            )
            nodes[nodes < 0] = taxonomy.size + np.arange(len(unknown))
            taxonomy = taxonomy.with_ids(pl.concat(in_one_type(taxonomy.ids, unknown)))
            scope = replace(scope, sales=scope.sales.under(taxonomy))
        members = sort_members(Lists.of_lengths(self.lengths, nodes[codes]), taxonomy)
        _refuse_related(members, taxonomy)
        return members, scope


def in_every_group(
    given: GivenItemsets, whole: Scope, groups: Groups, question: Question
) -> pl.DataFrame:
    """Ask about every itemset in every group."""
    members, whole = given.resolved(whole)
    if given.leading.width:  # a grouped result has an itemset once for each of its groups
        members = members.distinct()
    return in_each_group(
        whole,
        groups,
        members.values,
        lambda scope: question(scope, _own(members, scope)).drop(SOURCE_ROW, strict=False),
    )


def in_own_groups(
    given: GivenItemsets, own: Sequence[str], whole: Scope, groups: Groups, question: Question
) -> pl.DataFrame:
    """Ask about each itemset in the group that its `own` columns name, in the order given."""
    members, whole = given.resolved(whole)

    def answer(scope: Scope, rows: Array) -> pl.DataFrame:
        frame = question(scope, _own(members.take(rows), scope))
        sources = frame[SOURCE_ROW].to_numpy() if SOURCE_ROW in frame.columns else slice(None)
        # A group's answer keeps its own order, in the places of the rows that it is about.
        places = {SOURCE_ROW: rows[sources], _PLACE: np.sort(rows[sources])}
        return frame.with_columns(**places)

    if own and members.size:
        group = _groups_of(given.leading[list(own)], groups)
        offsets, rows = Lists.grouping(group + 1)

        def rows_of(one: int) -> Array:
            return rows[offsets[one + 1] : offsets[one + 2]]

        frames = groups.ask(
            whole,
            np.unique(group).tolist(),
            lambda one: members.take(rows_of(one)).values,
            lambda scope, one: answer(scope, rows_of(one)),
        )
        frame = pl.concat(frames).sort(_PLACE, maintain_order=True)
    else:
        frame = answer(whole, np.arange(members.size))

    refuse_clash(own, frame.columns)
    kept = [name for name in given.leading.columns if name in own or name not in COLUMNS]
    if foreign := [
        name for name in kept if name not in own and not is_row_number(given.leading[name])
    ]:
        warn(
            f"The itemsets have {some(foreign)} before 'itemset', and the sales have no such "
            "column. It is kept, but the figures are not split by it."
            + " For figures by period, give every= again."
            * (PERIOD in foreign)
        )
    leading = [given.leading[name].gather(frame[SOURCE_ROW]) for name in kept]
    return pl.DataFrame([*leading, *frame.drop(SOURCE_ROW, _PLACE)])


def _own(members: Lists, scope: Scope) -> Lists:
    return members.holding(scope.taxonomy.own(members.values))


def _groups_of(keys: pl.DataFrame, groups: Groups) -> Array:
    """Each row's group, or -1 where the sales have none with its keys."""
    group = groups.with_keys(keys)
    if (is_unknown := group < 0).any():
        unknown = keys.filter(is_unknown).unique(maintain_order=True)
        which = "" if groups.are_personal else f": {some(unknown.iter_rows(named=True))}"
        warn(
            f"The sales have no baskets in {counted(unknown.height, 'group')} of the itemsets"
            f"{which}. Those rows count zero. To measure them in other groups, drop those columns "
            "or pass by=."
        )
    return group


def _flatten(itemsets: Any) -> tuple[pl.Series, Array]:
    if isinstance(itemsets, pl.Series) and itemsets.dtype == pl.List:
        lengths = itemsets.list.len().fill_null(0).cast(pl.Int64).to_numpy()
        names = itemsets.filter(lengths > 0).explode()
    elif isinstance(itemsets, str) or not isinstance(itemsets, Iterable):
        raise InputError(f"itemsets must be a result frame or a list of lists, not {itemsets!r}.")
    else:
        rows = [listed(itemset) for itemset in itemsets]
        lengths = np.array([len(row) for row in rows], np.int64)
        names = from_objects([name for row in rows for name in row], is_amount=False)
    names = clean_ids(names.alias("itemset"), "itemsets")
    if names.has_nulls() or not np.all(lengths > 0):
        raise InputError("itemsets has an empty itemset or member. Drop it.")
    return names, lengths


def _refuse_related(members: Lists, taxonomy: Taxonomy) -> None:
    if len(bad := np.flatnonzero(taxonomy.has_related(members))):
        first = taxonomy.ids.gather(members.take(bad[:1]).values).to_list()
        raise InputError(
            f"itemsets has {counted(len(bad), 'row')} with one member twice or above another, "
            f"such as {first}. Its lines would count twice: keep one of the two."
        )
