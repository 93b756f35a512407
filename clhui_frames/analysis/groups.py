"""Any question, asked of each group of baskets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.lists import Lists
from ..core.threads import in_threads
from ..engine.loading import Loaded
from ..errors import InputError, TooManyResultsError, counted, some, warn
from ..frames.ids import factorize_rows
from ..frames.keys import ranks_of
from ..frames.kinds import Kind
from ..frames.tables import places_of
from .scope import Scope

Out = TypeVar("Out")


class Groups(NamedTuple):
    keys: pl.DataFrame
    """A row for each group, in the order of the results. It has no columns without `by`."""
    cells: Lists

    @staticmethod
    def of(data: Loaded, by: Sequence[str], kind: Kind) -> "Groups":
        """`by` is some of the columns that the data was prepared with."""
        columns = list(dict.fromkeys(_prepared_column(data, name) for name in by))
        if not columns:
            return Groups(pl.DataFrame(), Lists.grouping(np.zeros(0, np.int64)))
        group, keys = factorize_rows([data.cells[column] for column in columns])
        ranks = pl.DataFrame({f"_{c.name}": ranks_of(c, kind.blanks.get(c.name)) for c in keys})
        order = ranks.with_row_index().sort(ranks.columns, nulls_last=True)["index"].to_numpy()
        return Groups(keys[order], Lists.grouping(group).take(order))

    def name_of(self, group: int) -> object:
        return self.keys[group, 0] if self.keys.width == 1 else self.keys.row(group)

    def scope_of(self, group: int, whole: Scope) -> Scope:
        """The group -1 has no baskets."""
        cells = self.cells.take(np.array([group][: group >= 0], np.int64)).values
        return replace(whole, sales=whole.sales.split_off(cells))

    def ask(
        self, whole: Scope, groups: Sequence[int], question: Callable[[Scope, int], Out]
    ) -> Iterator[Out]:
        """The answers for these groups, which share the threads."""
        shared = replace(whole, threads=-(-whole.threads // max(len(groups), 1)))
        return in_threads(
            lambda group: question(self.scope_of(group, shared), group),
            groups,
            whole.threads,
            whole.watch,
        )


def in_each_group(
    whole: Scope,
    groups: Groups,
    question: Callable[[Scope], pl.DataFrame],
    *,
    needs_total: bool = False,
    max_rows: int | None = None,
) -> pl.DataFrame:
    """Each group's answer under its keys; with no groups, the answer for all the sales.

    With `needs_total`, the question is about shares, and groups that have none are skipped.
    """
    if not groups.keys.width:
        return question(whole)
    empty = question(groups.scope_of(-1, whole)).clear()
    refuse_clash(groups.keys.columns, empty.columns)

    def answer(scope: Scope, _: int) -> pl.DataFrame | None:
        return None if needs_total and not scope.sales.totals.has_shares else question(scope)

    frames, skipped, heights = [empty], [], np.zeros(groups.cells.size, np.int64)
    rows = 0
    for group, frame in enumerate(groups.ask(whole, range(groups.cells.size), answer)):
        if frame is None:
            skipped.append(groups.name_of(group))
            continue
        frames.append(frame)
        heights[group], rows = frame.height, rows + frame.height
        if max_rows is not None and rows > max_rows:
            raise TooManyResultsError(
                f"The groups have more than {max_rows:,} rows together. Raise minutil, or limit "
                "each group with top_k= or max_len=. max_results=None lifts the limit."
            )
    if skipped:
        warn(
            f"Skipped {counted(len(skipped), 'group')} whose total utility is not positive, so "
            f"that a share of it means nothing: {some(skipped, 20)}."
        )
    owners: Array = np.repeat(np.arange(len(heights)), heights)
    return groups.keys[owners].hstack(pl.concat(frames, rechunk=True))


def refuse_clash(groups: Sequence[str], own: Sequence[str]) -> None:
    if taken := [column for column in groups if column in own]:
        raise InputError(f"by= names {some(taken)}, as the result names a column. Rename it.")


def _prepared_column(data: Loaded, name: str) -> str:
    prepared = data.cells.columns
    for place in places_of(name, prepared):
        return prepared[place]
    if not places_of(name, data.layout.columns):
        raise InputError(
            f"by= names {name!r}, and the sales have only {some(data.layout.columns, 40)}."
        )
    raise InputError(
        f"This Dataset was prepared without {name!r}, so it cannot group on it. "
        f"Prepare it with by={[*prepared, name] if prepared else name!r}."
    )
