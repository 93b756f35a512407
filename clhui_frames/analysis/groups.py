"""Any question, asked of each group of baskets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.lists import Lists, batches
from ..core.threads import in_threads
from ..engine.loaded import Loaded
from ..errors import InputError, some
from ..frames.ids import factorize_rows
from ..frames.keys import comparable, ranks_of
from ..frames.kinds import FrameKind
from ..frames.names import places_of
from ..inputs.expression import are_alike, column_name, is_computed
from ..inputs.layout import COMPUTED
from .scope import Scope

Out = TypeVar("Out")

SMALL_GROUP_LINES = 1000


class Groups(NamedTuple):
    keys: pl.DataFrame
    """A row for each group, in the order of the results. It has no columns without `by`."""
    cells: Lists
    are_personal: bool = False
    """Whether the keys say who bought."""

    @staticmethod
    def of(data: Loaded, by: Sequence[object], kind: FrameKind) -> "Groups":
        """`by` is some of the columns that the data was prepared with."""
        columns = list(dict.fromkeys(_prepared_column(data, name) for name in by))
        if not columns:
            return Groups(pl.DataFrame(), Lists.grouping(np.zeros(0, np.int64)))
        group, keys = factorize_rows([data.cells[column] for column in columns])
        ranks = pl.DataFrame({f"_{c.name}": ranks_of(c, kind.blanks.get(c.name)) for c in keys})
        order = ranks.with_row_index().sort(ranks.columns, nulls_last=True)["index"].to_numpy()
        personal = {name.removesuffix(COMPUTED) for name in data.layout.sales.personal}
        return Groups(
            keys[order], Lists.grouping(group).take(order), not personal.isdisjoint(columns)
        )

    def name_of(self, group: int) -> object:
        """For a message, which names no customer."""
        if self.are_personal:
            return f"group {group + 1:,}"
        return self.keys[group, 0] if self.keys.width == 1 else self.keys.row(group)

    def with_keys(self, keys: pl.DataFrame) -> Array:
        """For each row of keys its group, or -1."""
        columns = [pl.concat(comparable(*pair)) for pair in zip(self.keys, keys, strict=True)]
        group = factorize_rows(columns)[0][self.keys.height :]
        return np.where(group < self.keys.height, group, -1)

    def keyed(self, rows: pl.DataFrame, heights: Sequence[int]) -> pl.DataFrame:
        """The rows of all groups, one after another, each behind its keys."""
        return self.keys[np.repeat(np.arange(len(heights)), np.array(heights, np.int64))].hstack(
            rows
        )

    def scope_of(self, group: int, whole: Scope, nodes: Array) -> Scope:
        """Its taxonomy has at least `nodes`. The group -1 has no baskets."""
        offsets, cells = self.cells
        own = cells[offsets[group] : offsets[group + 1]] if group >= 0 else cells[:0]
        sales = whole.sales.split_off(own, nodes.astype(np.int32))
        return replace(whole, sales=sales, is_group=True, group=group)

    def ask(
        self,
        whole: Scope,
        groups: Sequence[int],
        nodes: Callable[[int], Array],
        question: Callable[[Scope, int], Out],
    ) -> Iterator[Out]:
        """The answers for these groups, which share the threads. `nodes` are those asked about."""
        shared = replace(whole, threads=-(-whole.threads // max(len(groups), 1)))
        # Small groups spend their time in Python, where threads would only wait for each other.
        is_small = whole.sales.totals.line_count < SMALL_GROUP_LINES * len(groups)

        def answer(group: int) -> Out:
            return question(self.scope_of(group, shared, nodes(group)), group)

        def answer_all(run: Array) -> list[Out]:
            return [answer(groups[place]) for place in run.tolist()]

        runs, done = batches(len(groups), 64 if is_small else 1), 0
        for answers in in_threads(
            answer_all, runs, 1 if is_small else whole.threads, whole.progress
        ):
            done += len(answers)
            whole.progress.details["groups"] = f"{done:,} of {len(groups):,} groups done"
            yield from answers


def in_each_group(
    whole: Scope, groups: Groups, nodes: Array, question: Callable[[Scope], pl.DataFrame]
) -> pl.DataFrame:
    """Each group's answer under its keys; with no groups, the answer for all the sales."""
    if not groups.keys.width:
        return question(whole)
    empty = question(groups.scope_of(-1, whole, nodes)).clear()
    refuse_clash(groups.keys.columns, empty.columns)
    frames = list(
        groups.ask(
            whole, range(groups.cells.size), lambda _: nodes, lambda scope, _: question(scope)
        )
    )
    return groups.keyed(
        pl.concat([empty, *frames], rechunk=True), [frame.height for frame in frames]
    )


def refuse_clash(groups: Sequence[str], own: Sequence[str], keyword: str = "by") -> None:
    if taken := [column for column in groups if column in own]:
        raise InputError(
            f"{keyword}= names {some(taken)}, as the result names a column. Rename it."
        )


def _prepared_column(data: Loaded, source: object) -> str:
    prepared, name = data.cells.columns, column_name(source)
    if is_computed(source):
        known = data.layout.sales.computed.get(name + COMPUTED)
        if known is None or not are_alike(known.source, source):
            raise InputError(
                f"This Dataset was prepared without by={source}. Prepare it with that."
            )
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
