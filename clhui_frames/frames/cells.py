"""Cells of text become ids and amounts."""

from collections.abc import Callable
from typing import NamedTuple, NoReturn, TypeAlias

import polars as pl

from ..errors import SHOWN, InputError, counted, some
from .column_roles import CURRENCY_SIGN

Locate: TypeAlias = Callable[[pl.Series], str]
"""Says where the rows of a mask are: `sales.csv lines 4, 9`."""

EXCEL_ROWS = 1_048_576

_PLAIN = "0123456789.,-"
_WIDE = [chr(ord(character) + 0xFEE0) for character in _PLAIN]
_MINUS = "[-\N{MINUS SIGN}\N{EN DASH}]"
_SPACER = "[\\s'\N{RIGHT SINGLE QUOTATION MARK}]"


class DecimalMark(NamedTuple):
    given: str | None = None
    usual: str | None = "."
    """One that the format implies. It settles a column that is plain numbers under it."""
    is_hint: bool = False
    """Whether it was given for other files, which may come from another system."""

    def given_for(self, text: pl.Series) -> str | None:
        is_overruled = self.is_hint and self.usual and not text.str.contains(",").any()
        return None if is_overruled else self.given


def stripped(column: pl.Expr) -> pl.Expr:
    """Text without its outer spaces, and null where nothing is left."""
    return column.str.strip_chars().replace("", None)


def parse_ids(text: pl.Series, locate: Locate) -> pl.Series:
    """Ids stay as typed, but for what programs put around a whole column: pandas' `7.0` for
    integers with a gap, and the `="007"` that keeps Excel from dropping zeros."""
    if len(text) <= EXCEL_ROWS:
        rounded = text.str.contains(r"^\d([.,]\d+)?[eE]\+\d\d$").fill_null(False)
        if rounded.any():
            raise InputError(  # it quotes none, as they may be the customers'
                f"{locate(rounded)}: column {text.name!r} has an id that a spreadsheet has rounded "
                f"in {counted(int(rounded.sum()), 'row')}, to the form 1.2E+17. Different ids may "
                "have merged. Export the column again, as text."
            )
    first = text.first(ignore_nulls=True)
    if str(first).endswith(".0") and text.str.contains(r"^-?\d+\.0$").all():
        return text.str.strip_suffix(".0")
    if str(first).startswith('="') and text.str.contains('^=".*"$').all():
        return text.str.strip_prefix('="').str.strip_suffix('"').replace("", None)
    return text


def integers_if_unchanged(text: pl.Series) -> pl.Series:
    """`7` is an integer, but a column with `007` stays text."""
    if (integers := _integers(text)) is None:
        return text
    suspects = text.filter(text < "1")  # only a sign or a zero in front can be lost
    return integers if suspects.cast(pl.Int64).cast(pl.String).equals(suspects) else text


def parse_amounts(
    text: pl.Series, decimal: DecimalMark, seen: list[str], locate: Locate
) -> pl.Series:
    """Read a column by one convention: Int64 if no cell has decimals, else Float64.

    `seen` gathers the column's currencies over all its files.
    """
    if (plain := plain_numbers(text, decimal)) is not None:
        return plain

    distinct = text.drop_nulls().unique(maintain_order=True)
    currencies = distinct.str.extract(f"({CURRENCY_SIGN})").drop_nulls().unique(maintain_order=True)
    readings = {mark: _read(distinct, mark) for mark in decimal.given_for(distinct) or ".,"}
    mark = min(readings, key=lambda mark: readings[mark].null_count())
    if readings[mark].has_nulls():
        unread = text.is_in(distinct.filter(readings[mark].is_null()).implode())
        remedy = f"Correct or remove those rows. Amounts were read with the decimal mark {mark!r}."
        _refuse(unread, text, locate, "something other than an amount", remedy)
    seen += [currency for currency in currencies if currency not in seen]
    if len(seen) > 1:
        foreign = text.str.extract(f"({CURRENCY_SIGN})") != seen[0]
        _refuse(
            foreign, text, locate, "another currency", f"Convert them: others are in {seen[0]}."
        )
    if len(readings) == 2 and not any(reading.has_nulls() for reading in readings.values()):
        differs = readings["."].cast(pl.Float64) != readings[","].cast(pl.Float64)
        if differs.any():
            _refuse(
                text.is_in(distinct.filter(differs).implode()),
                text,
                locate,
                "a mark that could set off thousands or decimals",
                "Say which is the decimal mark, with decimal='.' or decimal=','.",
            )
    numbers = _integers(readings[mark])
    numbers = readings[mark].cast(pl.Float64) if numbers is None else numbers
    return text.replace_strict(distinct, numbers, default=None)


def are_all_amounts(text: pl.Series) -> bool:
    """By some convention, which `parse_amounts` may yet find to be unclear."""
    if plain_numbers(text, DecimalMark()) is not None:
        return True
    return any(
        not (_read(text.head(20), mark).has_nulls() or _read(text, mark).has_nulls())
        for mark in ".,"
    )


def plain_numbers(text: pl.Series, decimal: DecimalMark) -> pl.Series | None:
    """The quick way, for a column of numbers as programs write them."""
    if (integers := _integers(text)) is not None:
        return integers
    # Without a known mark, 1.234 may be a thousand and more.
    given = decimal.given_for(text)
    if (given or decimal.usual) == "." or (given is None and _has_decimal_point(text)):
        floats = text.cast(pl.Float64, strict=False)
        if floats.null_count() == text.null_count() and floats.is_finite().all():
            return floats
    return None


def _has_decimal_point(text: pl.Series) -> bool:
    return text.head(1000).str.contains(r"\.(\d{1,2}|\d{4,})$").any()


def _integers(text: pl.Series) -> pl.Series | None:
    for part in (text.head(1000), text):
        integers = part.cast(pl.Int64, strict=False)
        if integers.null_count() > part.null_count():
            return None
    return integers


def _read(text: pl.Series, decimal: str) -> pl.Series:
    """Each cell as a plain number under this decimal mark, or null where it is none."""
    mark, thousands = (r"\.", ",") if decimal == "." else (",", r"\.")
    group = f"(?:{thousands}|{_SPACER})"
    whole = rf"[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}|\d+"
    number = rf"(?:(?:{whole})(?:{mark}\d*)?|{mark}\d+)(?:[eE][-+]?\d{{1,2}})?"
    cell = pl.first().str.replace_many(_WIDE, list(_PLAIN))
    cell = cell.str.replace(rf"^({CURRENCY_SIGN})\s*-$|^-\s*({CURRENCY_SIGN})$", "0")
    bare = cell.str.replace(rf"\s*(?:{CURRENCY_SIGN})\s*", "")
    bare = bare.str.replace(rf"(\d){mark}{_MINUS}+$", "${1}")  # 12,- is twelve, and no return
    is_negative = bare.str.contains(
        rf"^(?:{_MINUS}\s*{number}|{number}\s*{_MINUS}|\(\s*{number}\s*\))$"
    )
    digits = bare.str.extract(rf"({number})\D*$").str.replace_all(group, "").str.replace(mark, ".")
    signed = pl.when(is_negative).then("-" + digits).when(bare.str.contains(rf"^\+?{number}$"))
    # A currency stands before or after the digits, never among them. Other scripts' digits
    # match the patterns, but would not convert.
    is_split = cell.str.contains(rf"\d\s*(?:{CURRENCY_SIGN})\s*\d|[\d&&[^0-9]]")
    return text.to_frame().select(pl.when(~is_split).then(signed.then(digits))).to_series()


def _refuse(bad: pl.Series, text: pl.Series, locate: Locate, what: str, remedy: str) -> NoReturn:
    bad = bad.fill_null(False)
    examples = text.filter(bad).unique(maintain_order=True).head(SHOWN + 1)
    raise InputError(
        f"{locate(bad)}: column {text.name!r} has {what} in {counted(int(bad.sum()), 'row')}: "
        f"{some(examples)}. {remedy}"
    )
