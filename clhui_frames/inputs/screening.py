"""What is done to the cells before they are checked: gaps filled, dates read, lines ruled out."""

import re
from collections.abc import Callable

import polars as pl

from ..errors import InputError
from ..frames.faults import hidden, refuse_rows
from ..frames.findings import Findings
from ..frames.keys import stacked
from ..frames.names import only
from ..frames.parsing import Cells
from ..frames.series import changes_in, with_gaps
from .dates import Spelling, days_in
from .first_lines import refuse_sorted
from .layout import SalesLayout

_FORMAT = "Say how they are spelled with date_format=, such as '%d/%m/%Y' or '%m/%d/%Y'."
_SERIALS = "If they are a spreadsheet's day numbers, format those cells as dates and save again. "


def screen(
    parts: list[Cells],
    layout: SalesLayout,
    above: pl.DataFrame | None,
    as_amounts: Callable[[pl.Series], pl.Series],
) -> tuple[list[Cells], Findings]:
    """`above` is the `last_values` before these parts."""
    filled = [part.rows for part in parts]
    has_gaps = layout.fill_down or any(_has_gaps(c[n]) for c in filled for n in layout.carried)
    for number, cells in enumerate(filled if has_gaps else []):
        _refuse_sorted(cells, layout)
        filled[number] = _filled_down(cells, layout, above)
        above = last_values(cells, layout, above)
        _refuse_stray_values(filled[number], layout)
    # Otherwise the date is read later, and only once a basket.
    dated = layout.dated if layout.where else layout.date_operands
    spellings = {name: spelling_of([cells[name] for cells in filled], layout) for name in dated}
    screened, findings = [], Findings()
    for part, cells in zip(parts, filled, strict=True):
        cells = cells.with_columns(s.read(cells[n]).alias(hidden(n)) for n, s in spellings.items())
        kept, is_line = None, cells[layout.item].is_not_null()
        if layout.where and not has_lists(cells, layout):
            kept = layout.where.values(cells, as_amounts)
            findings += Findings(left_out=int((is_line & ~kept).sum()))
        for name, spelling in spellings.items():
            counts = is_line if kept is None or name in layout.date_operands else is_line & kept
            text, dates = cells[[name, hidden(name)]].filter(counts)
            findings += Findings(date_doubt=check_dates(text, dates, spelling, layout, "row"))
        screened.append(Cells(part.sheet, cells, kept))
    return screened, findings


def spelling_of(parts: list[pl.Series], layout: SalesLayout) -> Spelling:
    if layout.spellings:
        return layout.spellings[parts[0].name]
    return Spelling.of(pl.concat(map(days_in, parts)), layout.date_format)


def check_dates(
    cells: pl.Series, dates: pl.Series, spelling: Spelling, layout: SalesLayout, noun: str
) -> str:
    """A date that was only found causes no error. It gives the reason to leave it unused."""
    unread = (
        dates.is_null() & with_gaps(cells).is_not_null() if dates.has_nulls() else dates.is_null()
    )
    if not (layout.context.is_date_named or cells.name in layout.date_operands):
        doubt = spelling.doubt or "some of its cells are no dates" * unread.any()
        return doubt and f"{cells.name} is left unused, as {doubt}"
    where = f"{layout.table} column {cells.name!r}"
    shown = None if cells.name in layout.personal else cells
    if spelling.doubt and cells.count():
        example = "dates" if shown is None else repr(shown.drop_nulls()[0])
        raise InputError(f"{where} has {example}, and {spelling.doubt}. {_FORMAT}")
    is_serial = re.fullmatch(r"[34]\d{4}([.,]\d+)?", str(cells.filter(unread).first()))
    problem = f"{where} has something other than a date"
    refuse_rows(unread, shown, problem, _SERIALS * bool(is_serial) + _FORMAT, noun)
    return ""


def has_lists(cells: pl.DataFrame, layout: SalesLayout) -> bool:
    """The first rows may have shown none."""
    return layout.has_lists or cells[layout.item].dtype.is_nested()


def last_values(
    cells: pl.DataFrame, layout: SalesLayout, above: pl.DataFrame | None
) -> pl.DataFrame | None:
    """The last row of the `gapped` columns, as filled."""
    return _filled(cells, layout, above).tail(1) if cells.height else above


def _has_gaps(column: pl.Series) -> bool:
    """Quickly, as most sales have none."""
    if column.dtype == pl.String:
        column = column.filter(~column.is_between(pl.lit("!"), pl.lit("~")).fill_null(False))
    return with_gaps(column).has_nulls()


def _refuse_sorted(cells: pl.DataFrame, layout: SalesLayout) -> None:
    """Of several filled columns, as a day and a number, the fullest marks each receipt's start."""
    if numbers := [name for name in layout.fill_down if name in layout.tid]:
        lines = cells.filter(cells[layout.item].is_not_null())
        fullest = max(only(lines, numbers), key=lambda own: with_gaps(own).count())
        products = [n for n in layout.product if n in cells.columns and n not in layout.fill_down]
        of_lines = only(lines, list(dict.fromkeys([*products, *layout.worth.amounts])))
        refuse_sorted(fullest, of_lines, layout.table)


def _filled_down(
    cells: pl.DataFrame, layout: SalesLayout, above: pl.DataFrame | None
) -> pl.DataFrame:
    """A row with no item, such as an empty one or a total, stays as it is."""
    for filled in only(_filled(cells, layout, above), [*layout.fill_down, *layout.carried]):
        is_line = cells[layout.item].is_not_null() | (filled.name == layout.item)
        is_kept = is_line | with_gaps(cells[filled.name]).is_not_null()
        cells = cells.with_columns(pl.when(is_kept).then(filled).alias(filled.name))
    return cells


def _refuse_stray_values(filled: pl.DataFrame, layout: SalesLayout) -> None:
    """A condition would keep only the line that has the receipt's value. In the first place it
    holds for all; where else it stands, it may as well be another receipt's."""
    for name in layout.where.columns if layout.where else []:
        if name in layout.carried and name not in layout.splitting:
            has_value = pl.col(name).is_not_null()
            is_cut = ~has_value & has_value.any().over([*layout.stored_tid, *layout.splitting])
            if 10 * filled.select(is_cut.sum()).item() > filled.height:
                raise InputError(
                    f"Many receipts of {layout.table} have their {name!r} on some lines only, so "
                    "where= would cut them up. Put it on every line, or on each receipt's first."
                )


def _filled(cells: pl.DataFrame, layout: SalesLayout, above: pl.DataFrame | None) -> pl.DataFrame:
    """A `carried` value goes no further than its receipt: the next one may be a guest's."""
    columns = [with_gaps(cells[name]) for name in layout.gapped]
    if above is not None:
        columns = [stacked(above[column.name], column) for column in columns]
    filled = pl.DataFrame(columns).with_columns(pl.col(layout.fill_down).forward_fill())
    if layout.carried:
        receipt = pl.Series(changes_in(*filled[layout.stored_tid]).cumsum())
        filled = filled.with_columns(pl.col(layout.carried).forward_fill().over(receipt))
    return filled.tail(cells.height)
