"""The kinds of result, each of which opens with an answer of its own."""

from typing import NamedTuple

import polars as pl

from ...analysis.columns import CHANGE_PARTS, COLUMNS, ROW_NUMBER, own_columns
from ...options import BUNDLE_DEFAULTS


class Genre(NamedTuple):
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
        own, types = own_columns(frame.columns), frame.schema
        return (
            {*self.sides, *self.needs} <= set(own)
            and all(types[name].is_numeric() for name in self.needs)
            and all((types[name] == pl.List) == bool(COLUMNS[name].each) for name in self.sides)
        )


_MEMBERS: dict[str, str | None] = {"itemset": "labels"}

BUNDLES = Genre(
    "bundle",
    "What sells together",
    _MEMBERS,
    ("attach_value", "utility", "baskets", "adjusted_lift"),
)
ITEMSETS = Genre("combination", "What earns most when bought together", _MEMBERS, ("utility",))
CHANGES = Genre(
    "comparison",
    "What changed",
    _MEMBERS,
    ("change", "utility", "baseline_utility", *CHANGE_PARTS, "p_value"),
)
COMPANIONS = Genre(
    "companion",
    "What goes with what",
    {"node": "node_label", "companion": "companion_label"},
    ("extra_utility", "baskets", "attach_rate", "adjusted_lift"),
)
RULES = Genre(
    "rule",
    "What else is in the basket",
    {"antecedents": None, "consequents": None},
    ("lift", "confidence"),
)
TABLE = Genre("row", "The result", {}, ())


def genre_of(frame: pl.DataFrame) -> Genre:
    """A frame does not say which function made it. Rows that pass as bundles are told as such."""
    if ROW_NUMBER in frame.columns:
        return TABLE
    if BUNDLES.fits(frame):
        lift = frame["adjusted_lift"].fill_null(0) >= BUNDLE_DEFAULTS["min_adjusted_lift"]
        if (lift & (frame["baskets"] >= BUNDLE_DEFAULTS["min_baskets"])).all():
            return BUNDLES
    return next(
        genre for genre in (CHANGES, ITEMSETS, COMPANIONS, RULES, TABLE) if genre.fits(frame)
    )
