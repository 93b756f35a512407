"""All that a page shows, as frames."""

from typing import Any, NamedTuple

import polars as pl

from ...errors import counted
from ...frames.column_roles import is_named
from ...results.about import NO_FACTS, Facts
from ...results.backdrop import USUAL_CAUSES, Backdrop, Breakdown, Companions, HeldFixed, Trends
from ...results.display import printable
from ...results.kinds import CHANGES, ITEMSETS, TABLE, ResultKind
from ...results.result import Result
from .comparisons import Firmness, in_the_pictures_order, period_column
from .figures import amount, day_in_words, in_series

MOST_ROWS = 5000
CHART_ROWS = 10


class Excerpt(NamedTuple):
    """The rows of one result that fit on the page, in its order."""

    result: Result
    total: int
    firmness: Firmness | None = None
    """For a comparison."""

    @staticmethod
    def of(result: Result) -> "Excerpt":
        """Each group keeps its best rows, so that a large store does not crowd out the others."""
        whole = Excerpt(result, result.rows.height)
        if result.kind is CHANGES:
            whole = Excerpt(in_the_pictures_order(result), whole.total, Firmness.of(result.rows))
        if whole.total <= MOST_ROWS or whole.period:  # which keeps its series whole
            return whole.holding(whole.rows.head(MOST_ROWS))
        rank = result.kind.importance.rank("ordinal", descending=True)
        turns = whole.rows.select(
            own=rank.over(whole.groups) if whole.groups else rank, overall=rank
        )
        kept = turns.with_row_index().bottom_k(MOST_ROWS, by=["own", "overall"])["index"].sort()
        return whole.holding(whole.rows[kept])

    @property
    def rows(self) -> pl.DataFrame:
        return self.result.rows

    @property
    def groups(self) -> list[str]:
        """A plain table shows its group columns like any other."""
        return [] if self.result.kind is TABLE else self.result.groups

    @property
    def group_count(self) -> int:
        return self.rows[self.groups].n_unique() if self.total and self.groups else 0

    @property
    def period(self) -> str | None:
        """The column of a comparison's periods."""
        return period_column(self.result) if self.firmness else None

    @property
    def best_first(self) -> pl.DataFrame:
        return self.rows.sort(self.result.kind.importance, descending=True, maintain_order=True)

    @property
    def pictured(self) -> "Excerpt":
        """What the page opens with. A department alone would outweigh any combination."""
        rows = self.best_first
        if self.result.kind is ITEMSETS:
            combinations = rows.filter(pl.col("itemset").list.len() > 1)
            rows = combinations if combinations.height else rows
        return self.holding(rows.head(CHART_ROWS))

    @property
    def times_chance(self) -> str | None:
        """The column for that. Results that were stored without a trip lift have another."""
        types = self.rows.schema
        lifts = (n for n in ("trip_lift", "adjusted_lift") if n in self.result.own_columns)
        return next((name for name in lifts if types[name].is_numeric()), None)

    def holding(self, rows: pl.DataFrame) -> "Excerpt":
        return self._replace(result=self.result._replace(rows=rows))


class Contents(NamedTuple):
    excerpts: list[Excerpt]
    """One result; or the answer for all the sales, and then that of each group."""
    read: Facts = NO_FACTS
    backdrop: Backdrop | None = None
    breakdown: Breakdown | None = None
    trends: Trends | None = None
    group_count: int = 0
    held_fixed: HeldFixed | None = None
    touched: float | None = None
    """The value of the lines of the pictured rows."""
    unit: str = ""

    def in_unit(self, unit: str | None) -> "Contents":
        return self._replace(unit=printable(str(unit or "")).strip())

    @property
    def kind(self) -> ResultKind:
        return self.excerpts[0].result.kind

    @property
    def opening(self) -> Excerpt:
        return next((excerpt for excerpt in self.excerpts if excerpt.total), self.excerpts[0])

    @property
    def span(self) -> str:
        """The days of the sales, in words."""
        if not (self.backdrop and (days := self.backdrop.days)):
            return ""
        if days.name_months:
            return f"in the months from {days.first:%b %Y} to {days.last:%b %Y}"
        first, last = day_in_words(days.first), day_in_words(days.last)
        return f"on {first}" if first == last else f"from {first} to {last}"

    @property
    def has_currencies(self) -> bool:
        """Whether the groups' amounts are in several, as far as that is known."""
        if self.read:
            return self.backdrop is None
        rows, groups = self.opening.rows, self.opening.groups
        return any(is_named(name, "currency") and rows[name].n_unique() > 1 for name in groups)

    @property
    def all_sales(self) -> dict[str, Any] | None:
        if self.backdrop is None:
            return None
        total, baskets = self.backdrop.total_utility, self.backdrop.baskets
        exact = float(total) if "." in f"{total:f}" else int(total)
        return {"utility": amount(exact, self.unit), "worth": exact, "baskets": baskets}

    @property
    def causes(self) -> str:
        """What the trip lift allows for, as far as that is known."""
        return in_series(self.held_fixed.causes if self.held_fixed else USUAL_CAUSES)

    @property
    def companions(self) -> Companions | None:
        return self.backdrop.companions if self.backdrop else None

    @property
    def is_tree(self) -> bool:
        """Whether each node is known to have one place, which a map and departments need."""
        return self.companions is not None

    @property
    def subject(self) -> str:
        first, *others = (counted(excerpt.total, self.kind.noun) for excerpt in self.excerpts)
        return first + "".join(f", and {rows} in groups" for rows in others)
