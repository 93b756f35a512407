"""Which reading of each column a condition in SQL needs.

A column keeps its first reading unless Polars refuses it. Polars also accepts much that nobody
means, as when it compares `'007'` with 7 or a flag with `'Y'` by their letters. So each operation
in Polars' own tree of the condition gets a verdict, from the kinds of value that it has as inputs.
"""

import operator
from collections import Counter
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import Any, NamedTuple, TypeAlias

import polars as pl

from .readings import CONTENTS, Content, Profile, Profiles

Contents: TypeAlias = Mapping[str, Content]

ORDERS = (operator.lt, operator.le, operator.gt, operator.ge)
EQUALITIES = (operator.eq, operator.ne, pl.Expr.eq_missing, pl.Expr.ne_missing)
_TYPES = {"text": pl.String, "amounts": pl.Float64, "dates": pl.Datetime, "flags": pl.Boolean}


class Verdict(Enum):
    FITS = auto()
    STRAINED = auto()
    """It can be computed, but another reading may be the one that was meant."""
    REFUSED = auto()


class Operation(NamedTuple):
    whole: pl.Expr
    inputs: list[pl.Expr]

    def is_one_of(self, *operators: Any) -> bool:
        """Polars tells an expression's inputs, but its operator only by comparing with another."""
        is_binary = len(self.inputs) == 2
        return is_binary and any(self.whole.meta.eq(own(*self.inputs)) for own in operators)

    def is_cast_to(self, dtype: Any) -> bool:
        return len(self.inputs) == 1 and self.whole.meta.eq(self.inputs[0].cast(dtype))


def operations_in(tree: pl.Expr) -> Iterator[Operation]:
    """Each comes before those that it takes as inputs."""
    waiting = [tree]
    while waiting:
        whole = waiting.pop()
        if inputs := whole.meta.pop()[::-1]:
            waiting += inputs
            yield Operation(whole, inputs)


def null_row(profiles: Profiles, contents: Contents) -> pl.DataFrame:
    """In the types that the columns are read as."""
    schema: Any = {name: profile.dtype for name, profile in profiles.items()}
    for name, content in contents.items():
        if not (content == "amounts" and schema[name].is_numeric()):
            schema[name] = _TYPES[content]
    return pl.DataFrame(schema=schema).clear(1)


class Chooser:
    def __init__(self, sql: str, columns: Mapping[str, str], profiles: Profiles) -> None:
        """`columns` has the column for each name in the condition."""
        self.columns, self.profiles = columns, profiles
        self.readings = {name: own.readings for name, own in profiles.items() if own.readings}
        # The whole must be true or false, just as the two sides of an AND must.
        self.operations = list(operations_in(pl.sql_expr(sql) & pl.lit(True)))[::-1]
        self.columns_of = [self._columns_in(operation.whole) for operation in self.operations]
        self.verdicts: dict[Any, Verdict] = {}

    def choose(self) -> tuple[Contents, bool]:
        """(The readings, whether no operation refuses them.)

        From the inside out, an operation that does not fit tries other readings for its columns:
        for each alone, and for all together. One that the cells do not allow is better than a
        refusal, since reading the rows will then show the cells that are in the way.
        """
        contents: Contents = {name: own[0] for name, own in self.readings.items()}
        for place, columns in enumerate(self.columns_of):
            if self._verdict(place, contents) is not Verdict.FITS:
                groups = [*([name] for name in columns), columns]
                others = (self._with(contents, group, c) for group in groups for c in CONTENTS)
                contents = min([contents, *others], key=self._faults)
        return contents, not self._faults(contents)[0]

    def _with(self, contents: Contents, columns: list[str], content: Content) -> Contents:
        def can_be(profile: Profile) -> bool:  # a number may stand for a day, as 20260131 does
            return profile.dtype == pl.String or content in ("amounts", "dates")

        names = [name for name in columns if name in contents and can_be(self.profiles[name])]
        return {**contents, **dict.fromkeys(names, content)}

    def _faults(self, contents: Contents) -> tuple[int, int, int]:
        """The gravest first."""
        verdicts = Counter(self._verdict(place, contents) for place in range(len(self.operations)))
        unfit = sum(content not in self.readings[name] for name, content in contents.items())
        return verdicts[Verdict.REFUSED], unfit, verdicts[Verdict.STRAINED]

    def _verdict(self, place: int, contents: Contents) -> Verdict:
        key = place, *(contents.get(name) for name in self.columns_of[place])
        if key not in self.verdicts:
            row = null_row(self.profiles, contents)
            probe = pl.DataFrame({name: row[column] for name, column in self.columns.items()})
            self.verdicts[key] = self._judge(self.operations[place], probe, contents)
        return self.verdicts[key]

    def _judge(self, operation: Operation, probe: pl.DataFrame, contents: Contents) -> Verdict:
        kinds = [kinds_of(value, probe) for value in operation.inputs]
        if None in kinds:  # it has been judged further in
            return Verdict.FITS
        sides = [own for own in kinds if own]
        if operation.is_one_of(operator.and_, operator.or_):
            return Verdict.FITS if all("flags" in own for own in sides) else Verdict.REFUSED
        if operation.is_cast_to(pl.Boolean) and sides:  # as NOT does
            return _AS_FLAGS[min(sides[0], key=CONTENTS.index)]
        if operation.is_cast_to(pl.String) and operation.inputs[0].meta.is_column():
            return Verdict.FITS if sides == [{"text"}] else Verdict.STRAINED
        is_pair = len(kinds) == len(sides) == 2
        shared = sides[0] & sides[1] if is_pair else None
        is_list = any(value.meta.is_literal() and _is_list(value) for value in operation.inputs)
        if is_pair and (is_list or operation.is_one_of(*ORDERS, *EQUALITIES)):
            if shared and "text" in shared:
                return self._of_letters(operation, probe, contents, "dates" in sides[0] | sides[1])
            if sides[0] | sides[1] == {"amounts", "flags"} and not is_list:
                return Verdict.STRAINED
            return Verdict.FITS if shared else Verdict.REFUSED
        if kinds_of(operation.whole, probe) is None:
            return Verdict.REFUSED
        return Verdict.STRAINED if is_pair and not shared else Verdict.FITS

    def _of_letters(
        self, operation: Operation, probe: pl.DataFrame, contents: Contents, is_beside_a_day: bool
    ) -> Verdict:
        """Of comparing text with text, where that may spell numbers or dates."""
        is_order, verdict = operation.is_one_of(*ORDERS), Verdict.FITS
        for value, other in (operation.inputs, operation.inputs[::-1]):
            texts = [name for name in self._columns_in(value) if contents.get(name) == "text"]
            for profile in map(self.profiles.__getitem__, texts):
                if is_beside_a_day and profile.has_dates and not profile.is_iso:
                    return Verdict.REFUSED
                if not (is_order and value.meta.is_column()):
                    continue
                if profile.has_numbers and not is_beside_a_day:
                    quoted = probe.select(other).item()
                    if profile.sorts_like_numbers(quoted):
                        continue
                    if not profile.has_codes or len(profile.widths) == 1:
                        return Verdict.REFUSED
                    verdict = Verdict.STRAINED
                elif profile.widths and (profile.has_dates or is_beside_a_day):
                    return Verdict.REFUSED
        return verdict

    def _columns_in(self, value: pl.Expr) -> list[str]:
        return list(dict.fromkeys(self.columns[name] for name in value.meta.root_names()))


_AS_FLAGS = {
    "flags": Verdict.FITS,
    "amounts": Verdict.STRAINED,
    "dates": Verdict.REFUSED,
    "text": Verdict.REFUSED,
}


def kinds_of(value: pl.Expr, probe: pl.DataFrame) -> set[Content] | None:
    """What it may stand for; None if it cannot be computed. In quotes, a day or `'true'` is more
    than text. Only a whole query compares a date with such a day, so that gives None too."""
    try:
        cells = probe.select(value).to_series()
    except pl.exceptions.PolarsError:
        return None
    is_quoted = not value.meta.root_names()
    cells = cells.explode() if is_quoted and cells.dtype == pl.List else cells
    if cells.dtype == pl.String:
        if is_quoted and cells.count() and cells.str.contains(r"^\d{4}-\d\d-\d\d").all():
            return {"text", "dates"}
        is_flag = is_quoted and cells.count() and cells.is_in(["true", "false"]).all()
        return {"text", "flags"} if is_flag else {"text"}
    if cells.dtype in (pl.Date, pl.Datetime):
        return {"dates"}
    if cells.dtype == pl.Boolean:
        return {"flags"}
    return {"amounts"} if cells.dtype.is_numeric() else set()


def _is_list(literal: pl.Expr) -> bool:
    return pl.select(literal).dtypes == [pl.List]
