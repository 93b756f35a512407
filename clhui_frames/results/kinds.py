"""The kinds of result, each of which opens with an answer of its own."""

from typing import NamedTuple

import polars as pl

from ..analysis.evidence import is_beyond_chance
from ..analysis.given import is_row_number
from ..analysis.measures import ratio
from ..options import BUNDLE_DEFAULTS
from .columns import CHANGE_PARTS, COLUMNS, ROW_NUMBER, group_columns, own_columns


class ResultKind(NamedTuple):
    noun: str
    """What one row is. It also names the answer's macro in answers.html."""
    title: str
    sides: dict[str, str | None]
    """The columns that name nodes, each with the column that has their labels."""
    needs: tuple[str, ...]
    """The figures that the answer speaks of. The first says which rows matter most."""

    @property
    def importance(self) -> pl.Expr:
        if not self.needs:
            return -pl.int_range(pl.len())
        lead = pl.col(self.needs[0]).cast(pl.Float64).fill_nan(None)
        return (lead.abs() if self is CHANGES else lead).fill_null(float("-inf"))

    def fits(self, frame: pl.DataFrame) -> bool:
        """Only a rule that no basket meets may lack a figure."""
        own, types = own_columns(frame.columns), frame.schema
        return (
            {*self.sides, *self.needs} <= set(own)
            and all((types[name] == pl.List) == bool(COLUMNS[name].each) for name in self.sides)
            and all(types[name].is_numeric() for name in self.needs)
            and (self is RULES or not any(frame[name].has_nulls() for name in self.needs))
        )


_MEMBERS: dict[str, str | None] = {"itemset": "labels"}

BUNDLES = ResultKind(
    "bundle",
    "What sells together",
    _MEMBERS,
    ("attach_value", "utility", "baskets", "adjusted_lift"),
)
ITEMSETS = ResultKind("combination", "What earns most when bought together", _MEMBERS, ("utility",))
CHANGES = ResultKind(
    "comparison",
    "What changed",
    _MEMBERS,
    ("change", "utility", "baseline_utility", *CHANGE_PARTS, "p_value"),
)
COMPANIONS = ResultKind(
    "companion",
    "What goes with what",
    {"node": "node_label", "companion": "companion_label"},
    ("extra_utility", "baskets", "attach_rate", "adjusted_lift"),
)
RULES = ResultKind(
    "rule",
    "What else is in the basket",
    {"antecedents": None, "consequents": None},
    ("lift", "confidence"),
)
TABLE = ResultKind("row", "The result", {}, ())


def genre_of(frame: pl.DataFrame) -> ResultKind:
    """A frame does not say which function made it, but its columns and its order do."""
    if ROW_NUMBER in frame.columns:
        return TABLE
    if BUNDLES.fits(frame) and _are_bundles(frame):
        return BUNDLES
    return next(
        genre for genre in (CHANGES, ITEMSETS, COMPANIONS, RULES, TABLE) if genre.fits(frame)
    )


def groups_in(frame: pl.DataFrame) -> list[str]:
    return [name for name in group_columns(frame.columns) if not is_row_number(frame[name])]


def _are_bundles(frame: pl.DataFrame) -> bool:
    """Mining gives its rows by utility. A few bundles may be in that order too, by chance."""
    groups = groups_in(frame)

    def is_ordered_by(name: str) -> bool:
        rises = pl.col(name).diff().over(groups) if groups else pl.col(name).diff()
        return not frame.select((rises > 0).any()).item()

    baskets, lifts = frame.select("baskets", "adjusted_lift").cast(pl.Float64).to_numpy().T
    is_strong = (baskets >= BUNDLE_DEFAULTS["min_baskets"]) & (
        lifts >= BUNDLE_DEFAULTS["min_adjusted_lift"]
    )
    if is_ordered_by("utility"):
        return is_ordered_by("attach_value") and bool(is_strong.all())
    # Under lower floors a bundle is still no luck, which rows that a user chose may well be.
    return bool((is_strong | is_beyond_chance(baskets, ratio(baskets, lifts), tests=1)).all())
