"""Whether one receipt number stands for several baskets, or one basket is there twice.

A *part* is some adjacent lines of one receipt. Where numbers start again, a receipt has several
parts, and some column is constant within each part and differs between them. Returns are set aside,
since one may quote its receipt on any day and in any store.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..errors import InputError, some, warn
from ..frames.column_roles import is_named, named_like
from ..frames.faults import hidden
from ..frames.libraries import SpentStreamError
from ..frames.names import is_unnamed, only
from ..frames.series import changes_in
from ..frames.sheets import FILE_COLUMN
from ..frames.tables import Table, glance_at
from ..inputs.dates import Spelling
from ..inputs.layout import SalesLayout
from ..inputs.trading_days import TRADING_DAY
from ..options import DataOptions
from .suggestions import AdviceError

# Columns of the runs, beside the properties.
BASKET, PART, STARTS_PART, DIRECTION = map(hidden, ["#basket", "#part", "#starts", "#direction"])

MANY = 0.1
"""The share of the receipts from which a thing is a pattern, and not an accident."""
ONE_SITTING = timedelta(hours=12)
"""Times of one receipt number that are nearer than this may well be of one order."""
_MEANT = "If each number is one basket, write allow_split_baskets=True."


@dataclass(frozen=True)
class Spread:
    """How the receipts' lines lie. Counts of sales that share no receipt add up."""

    counts: Counter[str] = field(default_factory=Counter)
    by_name: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Receipts, by what holds of them and by column or file."""

    def __add__(self, other: "Spread") -> "Spread":
        return Spread(self.counts + other.counts, self.by_name + other.by_name)

    @staticmethod
    def of(
        runs: pl.DataFrame,
        varying: Mapping[str, pl.DataFrame],
        bounds: Array,
        node: Array,
        units: Array,
        layout: SalesLayout,
    ) -> "Spread":
        """`varying` has, for some columns, the runs of the baskets in which they vary."""
        spread, context = Spread(), layout.context
        is_sale, lengths = runs[DIRECTION].to_numpy() >= 0, np.diff(bounds)
        parts = np.bincount(runs[BASKET].to_numpy()[runs[STARTS_PART].to_numpy() & is_sale])
        spread.counts.update(
            lines=int(lengths[is_sale].sum()),
            parts=int(parts.sum()),
            receipts=int(np.count_nonzero(parts)),
            split=int(np.count_nonzero(parts > 1)),
        )
        for name in [*context.describing, *layout.suspects]:
            if hidden(name) in varying:
                spread._compare(name, varying[hidden(name)], is_date=name == context.date)
        for name in layout.suspects:  # one that follows from the product is a shelf or a brand
            pairs = runs[hidden(name)].gather(np.repeat(np.arange(runs.height), lengths))
            spread.by_name["pairs", name] = pl.DataFrame([pairs, pl.Series(node)]).n_unique()
            spread.by_name["products", name] = len(np.unique(node))
        if varying and not _is_sorted(runs, layout.own_tid):
            spread.counts["unsorted"] = 1
        if context.origin:
            spread._compare_files(runs.filter(is_sale), hidden(context.origin))
        if spread.counts["split"] and spread.is_in_order:
            # Equal lines give equal sums in any order. The products wrap, as a hash's do.
            marks = (node * np.int64(0x2545F4914F6CDD1D) + units + 1) * (node + 2 * units + 7)
            marked = runs.with_columns(mark=np.add.reduceat(marks, bounds[:-1]), lines=lengths)
            is_split = np.append(parts > 1, np.zeros(runs.height, bool))[runs[BASKET].to_numpy()]
            spread._find_repeats(marked.filter(is_sale & is_split), context.origin)
        return spread

    @property
    def is_in_order(self) -> bool:
        """Whether lines come receipt by receipt. Among few, shuffled ones often meet by chance."""
        counts = self.counts
        by_chance = min(max(3 / max(counts["receipts"], 1), 0.1), 0.4)
        adjacent = counts["lines"] - counts["parts"]
        return not self.is_many(counts["split"]) or adjacent >= by_chance * counts["lines"]

    def is_many(self, receipts: int) -> bool:
        return receipts > 0 and receipts >= MANY * self.counts["receipts"]

    def those(self, what: str, names: Sequence[str]) -> list[str]:
        return [name for name in names if self.is_many(self.by_name[what, name])]

    def telling_apart(self, names: Sequence[str]) -> list[str]:
        """The columns that are constant within the parts, and differ between many."""
        return [name for name in self.those("apart", names) if not self.those("mixed", [name])]

    def _compare(self, name: str, runs: pl.DataFrame, *, is_date: bool) -> None:
        exact = pl.col(hidden(name))
        value = exact.dt.date() if is_date else exact
        # An order may run past midnight.
        is_mixed = exact.max() - exact.min() >= timedelta(1) if is_date else exact.n_unique() > 1
        known = runs.filter(pl.col(DIRECTION) >= 0, exact.is_not_null())
        receipts = (
            known.group_by(BASKET, PART)
            .agg(value=value.min(), mixed=is_mixed)
            .group_by(BASKET)
            .agg(pl.col("mixed").any(), differs=pl.col("value").n_unique() > 1)
            .with_columns(apart=pl.col("differs") & ~pl.col("mixed"))
            .with_columns(varies=pl.col("differs") | pl.col("mixed"))
        )
        for what in ("apart", "mixed", "varies"):
            self.by_name[what, name] = int(receipts[what].sum())
        if is_date:
            steps = known.select(exact.sort().diff().over(BASKET)).to_series()
            self.counts["ticking"] = _count_ticks(steps)

    def _compare_files(self, runs: pl.DataFrame, origin: str) -> None:
        pairs = runs.select(BASKET, file=pl.col(origin).cast(pl.String)).drop_nulls()
        if self.counts["split"]:
            pairs = pairs.unique()
            for file, count in (
                pairs.filter(pl.col(BASKET).is_duplicated())["file"].value_counts().rows()
            ):
                self.by_name["shared", file] = count
        for file, count in pairs["file"].value_counts().rows():
            self.by_name["held", file] = count

    def _find_repeats(self, runs: pl.DataFrame, origin: str | None) -> None:
        file = pl.col(hidden(origin)).first() if origin else pl.lit(None)
        parts = runs.group_by(BASKET, PART).agg(pl.sum("mark", "lines"), file=file)
        twins = parts.group_by(BASKET, "mark", "lines").agg(
            pl.len(), files=pl.col("file").drop_nulls().n_unique()
        )
        self.counts["repeated"] = twins.filter(pl.col("len") > 1)[BASKET].n_unique()
        self.counts["copied"] = twins.filter(pl.col("files") > 1, pl.col("lines") > 1).height


def _is_sorted(runs: pl.DataFrame, tid: Sequence[str]) -> bool:
    """By some column of the receipt's number, up or down, as numbers or as text."""
    for numbers in only(runs.sort(PART), tid):
        text = numbers.cast(pl.String)
        for keys in (numbers, text, text.str.zfill(40)):
            if keys.is_sorted() or keys.is_sorted(descending=True):
                return True
    return False


def check_receipts(
    spread: Spread,
    table: Table,
    layout: SalesLayout,
    options: DataOptions,
    spread_with: Callable[[list[str]], Spread],
) -> None:
    """`spread_with` reads the sales again, with these unused columns beside the others."""
    numbers = [name for name in layout.tid if name not in layout.context.periods]
    is_customer = numbers and layout.personal.issuperset(numbers)
    if options.allow_split_baskets or is_customer or layout.is_export:
        return None
    _warn_of_cut_orders(table, layout, numbers)
    counts, is_in_order = spread.counts, spread.is_in_order
    known = [name for name in layout.context.describing if name != layout.trading_date]
    if is_in_order and (apart := spread.telling_apart(known)):
        raise _merged(apart, spread, layout)
    if counts["copied"] > 1:
        raise _doubled(counts["copied"], layout)
    if is_in_order or table.origins == "exports":
        _refuse_shared_files(spread, layout)

    is_meant = options.date is False or options.within == []
    if is_in_order and spread.is_many(counts["split"]):
        if not is_meant and (apart := _unused_that_tell_apart(table, layout, spread_with)):
            return warn(
                f"Many receipts of {layout.table} have their lines in several places, with "
                f"a different {some(apart)} in each. So their numbers seem to start again, and "
                f"different baskets were merged: write tid={[*layout.tid, apart[0]]}. {_MEANT}"
            )
        if spread.is_many(counts["repeated"]) and counts["repeated"] > 1:
            raise _doubled(counts["repeated"], layout)

    could_hide_parts = not (is_in_order and counts["unsorted"])
    if could_hide_parts and (varying := spread.those("varies", known)):
        warn(
            f"Many receipts of {layout.table} have lines with different {some(varying)}. If their "
            f"numbers start again, different baskets were merged: write "
            f"tid={_tid_with(varying, spread, layout)}. If it only differs among the lines of one "
            f"order, {_without(varying, layout)}."
        )
    return None


def _warn_of_cut_orders(table: Table, layout: SalesLayout, numbers: list[str]) -> None:
    """For a `tid` of an order's number and a time, where each line has its own time."""
    date = layout.context.date
    if date is None or date not in layout.tid or not named_like("tid", numbers):
        return
    head = glance_at(table, [*numbers, date])
    is_same = ~changes_in(*head[numbers])
    steps = Spelling().read(head[date]).diff().abs().filter(is_same)
    if _count_ticks(steps) >= max(MANY * np.count_nonzero(~is_same), 1):
        warn(
            f"Many receipts of {layout.table} have lines with different times in {date!r}, so tid= "
            f"cuts them up. Write tid={[*numbers, TRADING_DAY]}. If each time is a basket of its "
            "own, write allow_split_baskets=True."
        )


def _count_ticks(steps: pl.Series) -> int:
    return int(steps.is_between(timedelta(0), ONE_SITTING, closed="none").sum())


def _merged(apart: list[str], spread: Spread, layout: SalesLayout) -> InputError:
    # A customer tells receipts apart too, but guests have none.
    added = [n for n in apart if n != layout.customer and not is_named(n, "customer")] or apart
    tid = _tid_with(added, spread, layout)
    return AdviceError(
        f"{max(spread.by_name['apart', name] for name in apart):,} of the "
        f"{spread.counts['receipts']:,} receipts of {layout.table} have their lines in several "
        f"places, with a different {some(apart)} in each. So their numbers start again, and "
        f"different baskets would be merged. Write tid={tid}. If each number is one basket, "
        f"{_without(apart, layout)}.",
        {"tid": tid},
    )


def _tid_with(names: list[str], spread: Spread, layout: SalesLayout) -> list[str]:
    """A time that differs among the lines of one order would cut it up."""
    if spread.counts["ticking"]:
        names = [TRADING_DAY if name == layout.context.date else name for name in names]
    return [*layout.tid, *names]


def _without(names: list[str], layout: SalesLayout) -> str:
    """How to say that these columns do not describe baskets."""
    context, keywords = layout.context, []
    if any(name in names for name in [context.date, *context.calendar]):
        keywords.append("date=False")
    if any(name in context.within for name in names):
        others = [name for name in context.within if name not in names and name != layout.customer]
        keywords.append(f"within={others}")
    remedy = f"write {' and '.join(keywords)}"
    return f"leave out customer= and {remedy}" if layout.customer in names else remedy


def _doubled(receipts: int, layout: SalesLayout) -> InputError:
    return InputError(
        f"{receipts:,} receipts of {layout.table} are there twice, line for line, as where "
        "two exports overlap. They would count twice: remove the overlap. If they are different "
        f"baskets, add the column that tells them apart to tid=. {_MEANT}"
    )


def _refuse_shared_files(spread: Spread, layout: SalesLayout) -> None:
    for (what, file), shared in sorted(spread.by_name.items(), reverse=True):
        if what == "shared" and shared >= MANY * spread.by_name["held", file]:
            raise InputError(
                f"Many receipts of {file} are in other files too. If their numbers start again in "
                f"each file, different baskets would be merged: write "
                f"tid={[FILE_COLUMN, *layout.tid]}, with 'file' among the columns read. "
                f"If the files overlap, remove the overlap. {_MEANT}"
            )


def _unused_that_tell_apart(
    table: Table, layout: SalesLayout, spread_with: Callable[[list[str]], Spread]
) -> list[str]:
    unused = [name for name in table.columns if name not in layout.used and not is_unnamed(name)]
    if not unused:
        return []
    # The first rows rule out most columns, so that few are read in full.
    head = glance_at(table, [*layout.stored_tid, *unused])
    goes_on = ~changes_in(*head[layout.stored_tid])
    suspects = [
        cells.name
        for cells in head
        if cells.name in unused and not cells.dtype.is_nested()
        if 100 * changes_in(cells)[goes_on].sum() < goes_on.sum()
    ]
    if not suspects:
        return []
    try:
        spread = spread_with(suspects)
    except SpentStreamError:
        return []
    counts, by_name = spread.counts, spread.by_name
    return [
        name
        for name in spread.telling_apart(suspects)
        if by_name["pairs", name] > 1.02 * by_name["products", name]
        or counts["lines"] < 2 * by_name["products", name]
    ]
