"""The kinds of result, each of which opens with an answer of its own."""

from typing import Literal, NamedTuple, TypeAlias

import polars as pl

from ..errors import InputError, some
from .columns import CHANGE_PARTS, COLUMNS, ROW_NUMBER, own_columns

KindName: TypeAlias = Literal["itemsets", "bundles", "changes", "companions", "rules", "table"]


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
        """Only a rule that no basket meets may lack a figure, and a comparison its test."""
        own, types = own_columns(frame.columns), frame.schema
        return (
            {*self.sides, *self.needs} <= set(own)
            and all((types[name] == pl.List) == bool(COLUMNS[name].each) for name in self.sides)
            and all(types[name].is_numeric() for name in self.needs)
            and (
                self is RULES or not any(frame[n].has_nulls() for n in {*self.needs} - {"p_value"})
            )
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


KINDS = {
    "changes": CHANGES,
    "itemsets": ITEMSETS,
    "bundles": BUNDLES,
    "companions": COMPANIONS,
    "rules": RULES,
    "table": TABLE,
}
"""Where several fit a frame, the first tells it. Bundles have the columns of measured itemsets."""


def kind_of(frame: pl.DataFrame, name: KindName | None) -> ResultKind:
    """The kind of that name, or else the one that the columns show."""
    if name is None:
        is_exploded = ROW_NUMBER in frame.columns
        return TABLE if is_exploded else next(kind for kind in KINDS.values() if kind.fits(frame))
    if name not in KINDS:
        raise InputError(f"kind must be one of {some(KINDS, 10)}, not {name!r}.")
    if not (kind := KINDS[name]).fits(frame):
        raise InputError(
            f"kind={name!r} needs the columns {some([*kind.sides, *kind.needs], 10)}, with no "
            f"figure missing. The result has {some(frame.columns, 40)}."
        )
    return kind
