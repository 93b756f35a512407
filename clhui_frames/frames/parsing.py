"""The cells of sheets become one table. A file's text is parsed, and its gaps are pointed out."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl
import polars.selectors as cs

from ..errors import SHOWN, InputError, counted
from .cells import DecimalMark, parse_amounts, parse_ids, stripped
from .counts import FLAGS
from .faults import remedy_for_gaps
from .findings import Findings
from .keys import stacked
from .numbers import stacked_amounts
from .sheets import ROW, Sheet


class Request(NamedTuple):
    """Columns, by how they are to be read."""

    ids: Sequence[str] = ()
    amounts: Sequence[str] = ()
    others: Sequence[str] = ()
    """Taken as they are, so that they cause no error. Where a file lacks one, it is empty."""
    filled: Sequence[str] = ()
    """Those that no row may leave empty. A file can say on which lines they are."""
    tid: Sequence[str] = ()

    @property
    def checked(self) -> list[str]:
        return list(dict.fromkeys([*self.ids, *self.amounts]))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.checked, *self.others]))


class Cells(NamedTuple):
    """What one sheet holds."""

    sheet: Sheet
    rows: pl.DataFrame
    kept: pl.Series | None = None
    """A mask of the rows that count; None for all."""

    def locate(self, is_bad: pl.Series) -> str:
        """Where those of all the rows are, in words."""
        assert self.sheet.file
        rows = self.rows[ROW].filter(is_bad) if ROW in self.rows.columns else is_bad.arg_true()
        numbers = ", ".join(map(str, self.sheet.file.numbers(rows.head(SHOWN).to_list())))
        noun = self.sheet.file.row_noun + "s" * (len(rows) > 1)
        return f"{self.sheet.name} {noun} {numbers}{', ...' if len(rows) > SHOWN else ''}"


class Reading(NamedTuple):
    rows: pl.DataFrame
    findings: Findings


def parse(
    parts: Sequence[Cells], request: Request, table: str, *, skip_incomplete: bool
) -> Reading:
    parts = [part._replace(rows=tidied(part.rows, part.sheet)) for part in parts]
    parts, skipped = _complete_rows(parts, request, skip_incomplete)
    seen: dict[str, list[str]] = {name: [] for name in request.amounts}
    frames, currencies = [], dict[tuple[str, str], str]()
    for part in parts:
        frames.append(_parsed(part, request, seen))
        for name, signs in seen.items():
            for sign in signs:
                currencies.setdefault((name, sign), part.sheet.name)
    rows = frames[0]
    if len(frames) > 1:
        rows = pl.DataFrame(
            stacked_amounts(pieces, table) if pieces[0].name in seen else stacked(*pieces)
            for pieces in zip(*frames, strict=True)
        )
    return Reading(rows, Findings({}, skipped, currencies))


def tidied(cells: pl.DataFrame, sheet: Sheet) -> pl.DataFrame:
    """With a file's blanks as null."""
    if not (sheet.file and sheet.file.has_types):
        return cells
    text = cs.string() | cs.categorical() | cs.enum()
    return cells.with_columns(stripped(text.cast(pl.String)), cs.float().fill_nan(None))


def _complete_rows(
    parts: Sequence[Cells], request: Request, skip_incomplete: bool
) -> tuple[list[Cells], Counter[str]]:
    """(The parts without a file's empty and incomplete rows, how many of each are incomplete.)"""
    complete, skipped, first = [], Counter[str](), None
    for part in parts:
        if part.sheet.file is None:
            complete.append(part)
            continue
        has_cell = (part.rows[name].is_not_null() for name in request.checked or request.others)
        is_row = pl.select(pl.any_horizontal(has_cell)).to_series()
        is_row = is_row if part.kept is None else is_row & part.kept
        gaps = {name: part.rows[name].is_null() & is_row for name in request.filled}
        if empty := [name for name in gaps if gaps[name].any()]:
            is_incomplete = pl.select(pl.any_horizontal(gaps.values())).to_series()
            skipped[part.sheet.name] = int(is_incomplete.sum())
            first = first or (part, is_incomplete, empty)
            is_row &= ~is_incomplete
        complete.append(part._replace(kept=is_row))
    if first and not skip_incomplete:
        part, is_incomplete, empty = first
        remedy = (
            f"Complete the {counted(skipped.total(), 'such row')}, or drop incomplete rows, "
            "such as totals, with skip_incomplete=True."
        )
        raise InputError(
            f"{part.locate(is_incomplete)}: {' or '.join(map(repr, empty))} is empty. "
            + remedy_for_gaps(is_incomplete, empty, request.tid, remedy)
        )
    return complete, skipped


def _parsed(part: Cells, request: Request, currencies: dict[str, list[str]]) -> pl.DataFrame:
    sheet, rows, kept = part
    rows = rows if kept is None or kept.all() else rows.filter(kept)
    if sheet.file is None or kept is None:
        return rows
    file, decimal, checked = sheet.file, sheet.file.decimal, set(request.checked)

    def locate(is_bad: pl.Series) -> str:
        return part.locate(kept.clone().scatter(kept.arg_true(), is_bad))

    def parsed(text: pl.Series) -> pl.Series:
        if text.dtype != pl.String or text.name not in checked:
            return text
        if text.name not in currencies:
            return parse_ids(text, locate)
        if str(text.first(ignore_nulls=True)).lower() in ("true", "false"):
            text = text.str.to_lowercase().replace(FLAGS)  # the quantity of a melted table
        own = DecimalMark(decimal.given_for(text), None) if file.marks_numbers else decimal
        return parse_amounts(text, own, currencies[text.name], locate)

    return pl.DataFrame([parsed(column) for column in rows if column.name != ROW])
