"""Files as people save them, read as one table."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from ..errors import SHOWN, InputError, counted
from ..frames.ids import clean_ids, in_one_type
from ..frames.tables import Table, folded, places_of, warn_of_skipped
from ..inputs.amounts import check_numeric
from ..options import Names, listed
from .cells import integers_if_unchanged, parse_amounts, parse_ids, plain_numbers
from .delimited import TextSheet
from .dialect import Dialect
from .paths import Source, format_of, list_files
from .sheets import ExcelSheet, ParquetSheet, Sheet
from .text import open_text

SAMPLE_ROWS = 1000


def read_table(
    source: Source,
    *,
    ids: Names = (),
    amounts: Names = (),
    separator: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    required: Names = (),
    skip_incomplete: bool = False,
) -> pl.DataFrame:
    """Read the named columns of CSV, xlsx or Parquet files: ids as typed, amounts as numbers.

    The header is the row that has those names, whatever their case. The columns come back under
    the names given. Empty cells are null, and empty rows are dropped.

    Args:
        source: A file, folder or glob, or a list of them.
        ids: Columns to keep as they are typed: baskets, items, categories, names.
        amounts: Columns to read as numbers, such as `1.234,50 €` or `(3.50)`.
        separator: Between cells, where it is not one of `,` `;` tab `|`.
        encoding: Where it is not UTF-8, UTF-16 or Windows-1252.
        decimal: The decimal mark, where a column such as `1,234` fits both.
        sheet: The sheet, where several of a workbook have the columns.
        required: Columns that no row may leave empty. The error gives the line numbers.
        skip_incomplete: Drop such rows instead, with a warning. By default all columns count.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("till.csv").write_text("Receipt;Article;Total\\n1;007;1.234,50\\n")
        >>> read_table("till.csv", ids=["receipt", "article"], amounts="total").rows()
        [('1', '007', 1234.5)]
    """
    ids, amounts, required = listed(ids), listed(amounts), listed(required)
    names = list(dict.fromkeys([*ids, *amounts]))
    if not names:
        raise InputError("Name the columns to read, with ids= and amounts=.")
    dialect = Dialect(separator, encoding, decimal, sheet, skip_incomplete)
    table = FileTable(open_sheets(source, [[name] for name in names + required], dialect), dialect)
    column = {name: table.require(name, "ids= or amounts") for name in names + required}
    table.required = [column[name] for name in required or (names if skip_incomplete else [])]
    frame = table.read(
        [column[name] for name in ids + required], [column[name] for name in amounts]
    )
    warn_of_skipped(table.skipped_rows, table.name)
    return pl.DataFrame({name: frame[column[name]] for name in names})


class FileTable(Table):
    def __init__(
        self, sheets: Sequence[Sheet], dialect: Dialect, *, has_integer_ids: bool = False
    ) -> None:
        """With `has_integer_ids`, an id column becomes integers where that changes no id."""
        self.sheets, self.dialect, self.has_integer_ids = sheets, dialect, has_integer_ids
        self.name = self.name_of([sheet.name for sheet in sheets])
        self.columns = list(sheets[0].columns)
        for sheet in sheets[1:]:
            known = set(map(folded, self.columns))
            self.columns += [column for column in sheet.columns if folded(column) not in known]
        self.required: Sequence[str] = ()
        """The columns that a row must fill."""

    @staticmethod
    def name_of(files: Sequence[str]) -> str:
        return files[0] + (f" (and {counted(len(files) - 1, 'more file')})" if files[1:] else "")

    def is_numeric(self, column: str) -> bool:
        sheet = next(sheet for sheet in self.sheets if places_of(column, sheet.columns))
        cells = sheet.cells(places_of(column, sheet.columns)[:1], SAMPLE_ROWS).to_series()
        if cells.dtype != pl.String:
            return cells.dtype.is_numeric()
        # Mostly digits is enough: a stray word must not hide a column of prices.
        amounts = cells.str.contains(r"^\P{L}*\d\P{L}*$|^\D{1,4}[\d.,]*[.,]\d+$|^[\d., ]+\D{1,4}$")
        return amounts.sum() * 2 > cells.count()

    def read(self, ids: Sequence[str], amounts: Sequence[str] = ()) -> pl.DataFrame:
        names = list(dict.fromkeys([*ids, *amounts]))
        parts = [self._cells(sheet, names, amounts) for sheet in self.sheets]
        kept = self._complete_rows(parts)
        currencies: dict[str, list[str]] = {name: [] for name in amounts}
        parts = [
            self._parsed(*each, currencies) for each in zip(self.sheets, parts, kept, strict=True)
        ]
        columns = []
        for name in names:
            column = _joined([part[name] for part in parts], as_ids=name not in amounts)
            is_text = self.has_integer_ids and column.dtype == pl.String
            columns.append(integers_if_unchanged(column) if is_text else column)
        return pl.DataFrame(columns)

    def _cells(self, sheet: Sheet, names: Sequence[str], amounts: Sequence[str]) -> pl.DataFrame:
        """A sheet's columns under these names."""
        place = {name: _only_place(sheet, name) for name in names}
        types: dict[int, pl.DataType | None] = {}
        for name in amounts:
            first, numbers = sheet.cells([place[name]], SAMPLE_ROWS).to_series(), None
            if first.dtype == pl.String:
                decimal = self.dialect.decimal_for(first, sheet.usual_decimal)
                numbers = plain_numbers(first, decimal, sheet.usual_decimal)
            types[place[name]] = None if numbers is None else numbers.dtype
        frame = sheet.typed_cells(list(place.values()), types)
        frame = _without_headers(frame, [sheet.columns[at] for at in place.values()])
        frame.columns = list(names)
        return frame

    def _parsed(
        self, sheet: Sheet, cells: pl.DataFrame, kept: pl.Series, currencies: dict[str, list[str]]
    ) -> pl.DataFrame:
        def locate(bad: pl.Series) -> str:
            return _place(sheet, kept.arg_true().filter(bad))

        def parsed(text: pl.Series) -> pl.Series:
            if text.name not in currencies:
                return parse_ids(text, locate)
            decimal = self.dialect.decimal_for(text, sheet.usual_decimal)
            return parse_amounts(text, decimal, sheet.usual_decimal, currencies[text.name], locate)

        rows = cells if kept.all() else cells.filter(kept)
        return pl.DataFrame([parsed(c) if c.dtype == pl.String else c for c in rows])

    def _complete_rows(self, parts: Sequence[pl.DataFrame]) -> list[pl.Series]:
        """For each sheet, a mask of the rows to keep."""
        kept, skipped, first_place = [], 0, ""
        for sheet, part in zip(self.sheets, parts, strict=True):
            required = [name for name in self.required if name in part.columns]
            is_empty = part.select(pl.all_horizontal(pl.all().is_null())).to_series()
            gaps = [part[name].is_null() for name in required]
            is_incomplete = pl.select(pl.any_horizontal(is_empty, *gaps)).to_series() & ~is_empty
            if is_incomplete.any():
                skipped += int(is_incomplete.sum())
                empty = [n for n in required if part[n].filter(is_incomplete).has_nulls()]
                first_place = first_place or (
                    f"{_place(sheet, is_incomplete.arg_true())}: "
                    f"{' or '.join(map(repr, empty))} is empty"
                )
            kept.append(~(is_empty | is_incomplete))
        if skipped and not self.dialect.skip_incomplete:
            raise InputError(
                f"{first_place}. Complete the {counted(skipped, 'such row')}, or drop "
                "incomplete rows, such as totals, with skip_incomplete=True."
            )
        self.skipped_rows = skipped
        return kept


def open_sheets(source: Source, expected: Sequence[Sequence[str]], dialect: Dialect) -> list[Sheet]:
    """`expected` holds the possible names of each column by which a header is known."""
    return [open_sheet(path, expected, dialect) for path in list_files(source)]


def open_sheet(path: Path, expected: Sequence[Sequence[str]], dialect: Dialect) -> Sheet:
    match format_of(path):
        case "parquet":
            return ParquetSheet(path)
        case "excel":
            return ExcelSheet(path, expected, dialect)
        case "text":
            return TextSheet(open_text(path, dialect.encoding), str(path), expected, dialect)


def _only_place(sheet: Sheet, name: str) -> int:
    places = places_of(name, sheet.columns)
    if len(places) != 1:
        raise InputError(f"{sheet.name} has {len(places) or 'no'} columns named {name!r}.")
    return places[0]


def _without_headers(cells: pl.DataFrame, header: Sequence[str]) -> pl.DataFrame:
    """Empty the rows that repeat the header, as in exports that were joined end to end."""
    if cells.width < 2 or set(cells.dtypes) != {pl.String}:
        return cells
    names = ([name, f"\N{ZERO WIDTH NO-BREAK SPACE}{name}"] for name in header)
    matches = (pl.nth(place).is_in(spellings) for place, spellings in enumerate(names))
    is_header = cells.select(pl.all_horizontal(matches).fill_null(False)).to_series()
    if not is_header.any():
        return cells
    return cells.select(pl.when(~is_header).then(pl.all()).name.keep())


def _joined(pieces: Sequence[pl.Series], *, as_ids: bool) -> pl.Series:
    """One column from several files, which may have given it different types."""
    if len({piece.dtype for piece in pieces}) > 1:
        clean = clean_ids if as_ids else check_numeric
        pieces = [clean(piece, "A file") for piece in pieces]
        pieces = in_one_type(*pieces) if as_ids else pieces
    return pl.concat([piece.to_frame() for piece in pieces], how="vertical_relaxed").to_series()


def _place(sheet: Sheet, rows: pl.Series) -> str:
    numbers = ", ".join(map(str, sheet.numbers(rows.head(SHOWN).to_list())))
    noun = sheet.row_noun + "s" * (len(rows) > 1)
    return f"{sheet.name} {noun} {numbers}{', ...' if len(rows) > SHOWN else ''}"
