"""Files as people save them, read as one table."""

import copy
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl

from ..errors import SHOWN, InputError, counted
from ..frames.cells import integers_if_unchanged, parse_amounts, parse_ids, plain_numbers
from ..frames.counts import FLAGS, filled_cells
from ..frames.faults import remedy_for_gaps
from ..frames.findings import Findings, name_of
from ..frames.keys import stacked, stacked_frames
from ..frames.libraries import remember_files
from ..frames.tables import (
    FILE_COLUMN,
    ORIGIN,
    SAMPLE_ROWS,
    Bounds,
    Reading,
    Request,
    Slab,
    Table,
    folded,
    listing_of,
    places_of,
)
from ..inputs.amounts import stacked_amounts
from ..options import Names, StorageOptions, listed
from .dialect import Dialect
from .files import DataFile
from .parquet import ParquetSheet
from .paths import Source
from .pieces import open_sheets
from .places import each
from .sheets import Sheet

SAMPLE_SHEETS = 8

# As Spark, Dask, Hive, DuckDB, Polars and PyArrow name the parts of one table.
_PART = re.compile(r"part[-.]|\d{6}_\d|data_\d+\.p|0\d{7}\.p|[\da-f]{32}-\d")


def read_table(
    source: Source,
    *,
    ids: Names = (),
    amounts: Names = (),
    separator: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: Names | None = None,
    header: bool = True,
    required: Names = (),
    skip_incomplete: bool = False,
    storage_options: StorageOptions = None,
) -> pl.DataFrame:
    """Read named columns of CSV, JSON, Excel or Parquet files: ids as typed, amounts as numbers.

    The header is the row that has those names, whatever their case. The columns come back under
    the names given. Empty cells are null, and empty rows are dropped.

    Args:
        source: A file, folder or glob, as a path or a URL, or a list of them.
        ids: Columns to keep as they are typed: baskets, items, categories, names.
        amounts: Columns to read as numbers, such as `1.234,50 €` or `(3.50)`.
        separator: Between cells, where it is not one of `,` `;` tab `|`.
        encoding: Where it is not UTF-8, UTF-16 or Windows-1252.
        decimal: The decimal mark, where a column such as `1,234` fits both.
        sheet: The sheet or sheets, where several of a workbook have the columns.
        header: False for files with no header. Their columns are `column_1`, `column_2` and so on.
        required: Columns that no row may leave empty. The error gives the line numbers.
        skip_incomplete: Drop such rows instead, with a warning. By default all columns count.
        storage_options: The login and the like, for a URL.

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
    dialect = Dialect(separator, encoding, decimal, sheet, header, skip_incomplete, storage_options)
    table = FileTable(open_sheets(source, [[name] for name in names + required], dialect), dialect)
    column = {name: table.require(name, "ids= or amounts") for name in names + required}
    rows, findings = table.lines(
        Request(
            [column[name] for name in ids + required],
            [column[name] for name in amounts],
            others=[ORIGIN] * bool(table.origins),
            filled=[column[name] for name in required or (names if skip_incomplete else [])],
        )
    )
    (findings + Findings(table.doubts)).report()
    return remember_files(pl.DataFrame({name: rows[column[name]] for name in names}), table, rows)


class FileTable(Table):
    is_file = True

    def __init__(
        self, sheets: Sequence[Sheet], dialect: Dialect, *, has_integer_ids: bool = False
    ) -> None:
        """With `has_integer_ids`, an id column becomes integers where that changes no id."""
        self.dialect, self.has_integer_ids = dialect, has_integer_ids
        self.sheets = [sheet for sheet in sheets if sheet.columns]  # an empty JSON array has none
        self.name = name_of(list(dict.fromkeys(sheet.file.whole for sheet in sheets)))
        self.folders = folders = united([list(sheet.file.folders) for sheet in self.sheets])
        self.columns = united([*(sheet.columns for sheet in self.sheets), folders])
        if not self.columns:
            raise InputError(f"{self.name} is empty.")
        self.doubts = {sheet.name: sheet.doubt for sheet in self.sheets if sheet.doubt}
        self.origins = origins_of([sheet.file for sheet in self.sheets])

    def find(self, name: str) -> str | None:
        return find_column(self, name)

    def read(self, ids: Sequence[str], amounts: Sequence[str] = ()) -> pl.DataFrame:
        return self.lines(Request(ids, amounts)).rows

    def lines(self, request: Request) -> Reading:
        checked = list(dict.fromkeys([*request.ids, *request.amounts]))
        read = each(lambda s: self._cells(s, request), self.sheets, self.sheets[0].file.place)
        cells, ruled_in, findings = request.screen(read)
        kept, skipped = self._complete_rows(cells, ruled_in, checked, request)
        seen: dict[str, list[str]] = {name: [] for name in request.amounts}
        parts, currencies = [], dict[tuple[str, str], str]()
        for sheet, own, mask in zip(self.sheets, cells, kept, strict=True):
            parts.append(self._parsed(sheet, own, mask, checked, seen))
            currencies = {(n, c): sheet.name for n in seen for c in seen[n]} | currencies
        columns = [
            self._joined([part[name] for part in parts], name in seen, name in checked)
            for name in parts[0].columns
        ]
        return Reading(pl.DataFrame(columns), findings + Findings({}, skipped, currencies))

    def sample(self, columns: Sequence[str], rows: int = SAMPLE_ROWS) -> pl.DataFrame:
        """It takes the first rows of several files, which may differ."""
        spread = self.sheets[:: -(-len(self.sheets) // SAMPLE_SHEETS)]
        heads = each(lambda s: _head(s, columns, rows // len(spread)), spread, spread[0].file.place)
        unseen = [name for name in columns if not any(head[name].count() for head in heads)]
        for sheet in self.sheets:
            if sheet not in spread and any(places_of(name, sheet.columns) for name in unseen):
                if len(heads) == 2 * SAMPLE_SHEETS:
                    break
                heads.append(_head(sheet, columns, rows // SAMPLE_SHEETS))
        return stacked_frames(heads)

    def bounds(self, columns: Sequence[str], files: int | None = None) -> dict[str, Bounds] | None:
        if len(indexed := self._indexed) < len(self.sheets):
            return None
        return {n: Bounds.stacked([_bounds(s, n) for s in indexed[:files]]) for n in columns}

    def without(self, is_skipped: pl.Series) -> "FileTable":
        ends = accumulate(len(sheet.blocks) for sheet in self._indexed)
        sheets = [
            sheet.without(is_skipped[end - len(sheet.blocks) : end])
            for sheet, end in zip(self._indexed, ends, strict=True)
        ]
        table = copy.copy(self)
        table.sheets = [sheet for sheet in sheets if sheet.blocks] or [sheets[0]]  # for its types
        return table

    @property
    def _indexed(self) -> list[ParquetSheet]:
        return [sheet for sheet in self.sheets if isinstance(sheet, ParquetSheet)]

    def blank(self, column: str) -> Any:
        orders = [s.order(place) for s in self.sheets for place in places_of(column, s.columns)]
        texts = [order for order in orders if order is not None and order.dtype == pl.String]
        if not texts or len(texts) < len(self.sheets):
            return None
        return pl.Series(dtype=pl.Enum(pl.concat(texts).unique(maintain_order=True)))

    def as_amounts(self, text: pl.Series) -> pl.Series:
        usual = self.sheets[0].usual_decimal
        return parse_amounts(text, self.dialect.decimal, usual, [], lambda _: self.name)

    def slabs(self, keys: Sequence[str], items: Sequence[str]) -> Iterator[Slab]:
        number = {folded(item): place for place, item in enumerate(items)}
        number |= {item: place for place, item in enumerate(items)}
        for sheet in self.sheets:
            stored = [key for key in keys if places_of(key, sheet.columns)]
            places = [_only_place(sheet, key) for key in stored]
            own = [
                at
                for at, name in enumerate(sheet.columns)
                if at not in places and folded(name) in number
            ]
            names = [sheet.columns[place] for place in own]
            item = np.array([number.get(name, number[folded(name)]) for name in names])
            for batch in sheet.batches([*places, *own]):
                cells = batch[:, len(places) :]
                cells.columns = names
                ids = {key: batch[:, place] for place, key in enumerate(stored)}
                ids |= {key: _supplied(sheet, key, batch.height) for key in keys if key not in ids}
                filled = filled_cells(
                    cells, 0, sheet.name, self.dialect.decimal or sheet.usual_decimal
                )
                baskets = pl.DataFrame({key: ids[key] for key in keys})
                yield Slab(
                    batch.height,
                    baskets,
                    [part._replace(column=item[part.column]) for part in filled],
                )

    def _cells(self, sheet: Sheet, request: Request) -> pl.DataFrame:
        """A sheet's columns. A stored column wins over one from its place."""
        checked, amounts = [*request.ids, *request.amounts], request.amounts
        names = list(dict.fromkeys([*checked, *request.others]))
        stored = [name for name in names if places_of(name, sheet.columns)]
        place = {
            name: _only_place(sheet, name) if name in checked else places_of(name, sheet.columns)[0]
            for name in stored
        }
        types: dict[int, pl.DataType | None] = {}
        for name in (name for name in amounts if name in place):
            numbers = None
            if not sheet.has_types:
                first = sheet.cells([place[name]], 1000).to_series()
                if first.dtype == pl.String:
                    decimal = self.dialect.decimal_for(first, sheet.usual_decimal)
                    numbers = plain_numbers(first, decimal, sheet.usual_decimal)
            types[place[name]] = None if numbers is None else numbers.dtype
        frame = sheet.typed_cells(list(place.values()) or [0], types)
        frame = _without_headers(frame, [sheet.columns[at] for at in place.values()])
        columns = dict(zip(stored, frame, strict=False))
        is_empty = frame.select(pl.all_horizontal(pl.all().is_null())).to_series()
        for name in (name for name in names if name not in place):
            supplied = _supplied(sheet, name, frame.height, is_required=name in checked)
            columns[name] = supplied.set(is_empty, None) if is_empty.any() else supplied
        return pl.DataFrame({name: columns[name] for name in names})

    def _parsed(
        self,
        sheet: Sheet,
        cells: pl.DataFrame,
        kept: pl.Series,
        checked: Sequence[str],
        currencies: dict[str, list[str]],
    ) -> pl.DataFrame:
        def locate(bad: pl.Series) -> str:
            return _place(sheet, kept.arg_true().filter(bad))

        def parsed(text: pl.Series) -> pl.Series:
            if text.name not in currencies:
                return parse_ids(text, locate)
            if str(text.first(ignore_nulls=True)).lower() in ("true", "false"):
                text = text.str.to_lowercase().replace(FLAGS)  # the quantity of a melted table
            decimal = self.dialect.decimal_for(text, sheet.usual_decimal)
            return parse_amounts(text, decimal, sheet.usual_decimal, currencies[text.name], locate)

        rows = cells if kept.all() else cells.filter(kept)
        return pl.DataFrame(
            [parsed(c) if c.dtype == pl.String and c.name in checked else c for c in rows]
        )

    def _joined(self, pieces: Sequence[pl.Series], is_amount: bool, is_id: bool) -> pl.Series:
        """One column from several files, which may have given it different types."""
        if is_amount:
            return stacked_amounts(pieces, self.name)
        column = stacked(*pieces)
        is_folder = not places_of(column.name, self.sheets[0].columns)
        is_text = column.dtype == pl.String and is_id and (self.has_integer_ids or is_folder)
        return integers_if_unchanged(column) if is_text else column

    def _complete_rows(
        self,
        parts: Sequence[pl.DataFrame],
        ruled_in: Sequence[pl.Series | None],
        checked: Sequence[str],
        request: Request,
    ) -> tuple[list[pl.Series], Counter[str]]:
        """For each sheet, a mask of the rows to keep; and how many of each are incomplete."""
        kept, skipped, first = [], Counter[str](), None
        for sheet, part, is_in in zip(self.sheets, parts, ruled_in, strict=True):
            is_row = pl.select(
                pl.any_horizontal(part[n].is_not_null() for n in checked or request.others)
            ).to_series()
            is_row = is_row if is_in is None else is_row & is_in
            gaps = {name: part[name].is_null() & is_row for name in request.filled}
            is_incomplete = pl.select(pl.any_horizontal(False, *gaps.values())).to_series()
            if is_incomplete.any():
                skipped[sheet.name] = int(is_incomplete.sum())
                first = first or (sheet, is_incomplete, [n for n in gaps if gaps[n].any()])
            kept.append(is_row & ~is_incomplete)
        if first and not self.dialect.skip_incomplete:
            sheet, rows, empty = first
            remedy = (
                f"Complete the {counted(skipped.total(), 'such row')}, or drop incomplete rows, "
                "such as totals, with skip_incomplete=True."
            )
            raise InputError(
                f"{_place(sheet, rows.arg_true())}: {' or '.join(map(repr, empty))} is empty. "
                + remedy_for_gaps(rows, empty, request.tid, remedy)
            )
        return kept, skipped


def origins_of(files: Sequence[DataFile]) -> Any:
    """See `Table.origins`. The parts of one table may share baskets in any way."""
    own = [
        file for file in files if not (file.folders or file.logged or _PART.match(file.place.name))
    ]
    if len(own) < 2:
        return None
    return "tables" if own[0].format == "parquet" else "exports"


def united(headers: Sequence[Sequence[str]]) -> list[str]:
    """The columns of several files. One that only differs in case from an earlier is that one."""
    columns: list[str] = []
    for header in headers:
        known = set(map(folded, columns))
        columns += [column for column in header if folded(column) not in known]
    return columns


def find_column(files: Table, name: str) -> str | None:
    """`file` is not listed among the columns, but is there for whoever asks for it."""
    column = Table.find(files, name)
    return FILE_COLUMN if column is None and folded(name) == FILE_COLUMN else column


def _supplied(sheet: Sheet, name: str, rows: int, *, is_required: bool = True) -> pl.Series:
    """A column that comes from where the file lies."""
    if name == ORIGIN:
        return pl.repeat(sheet.name, rows, dtype=pl.Categorical, eager=True).alias(name)
    known = {FILE_COLUMN: " ".join([sheet.file.label, sheet.title]).strip(), **sheet.file.folders}
    for place in places_of(name, list(known)):
        return pl.repeat(list(known.values())[place], rows, dtype=pl.String, eager=True).alias(name)
    if not is_required:
        return pl.Series(name, dtype=pl.String).clear(rows)
    raise InputError(
        f"{sheet.name} has no column {name!r}, which other files have. Its columns seem to be "
        f"{listing_of(sheet.columns)}."
    )


def _bounds(sheet: ParquetSheet, name: str) -> Bounds:
    if places := places_of(name, sheet.columns):
        return sheet.bounds(sheet.columns[places[0]])
    return Bounds.of_constant(_supplied(sheet, name, 1, is_required=False), sheet.bounds(name).rows)


def _head(sheet: Sheet, names: Sequence[str], rows: int) -> pl.DataFrame:
    """Some rows as they are. A column that this sheet lacks is null."""
    place = {name: at[0] for name in names if (at := places_of(name, sheet.columns))}
    cells = sheet.cells(list(place.values()) or [0], rows)
    stored = dict(zip(place, cells, strict=False))
    return pl.DataFrame(
        {
            name: stored[name]
            if name in place
            else _supplied(sheet, name, cells.height, is_required=False)
            for name in names
        }
    )


def _only_place(sheet: Sheet, name: str) -> int:
    places = places_of(name, sheet.columns)
    if len(places) != 1:
        raise InputError(f"{sheet.name} has {len(places)} columns named {name!r}.")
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


def _place(sheet: Sheet, rows: pl.Series) -> str:
    numbers = ", ".join(map(str, sheet.numbers(rows.head(SHOWN).to_list())))
    noun = sheet.row_noun + "s" * (len(rows) > 1)
    return f"{sheet.name} {noun} {numbers}{', ...' if len(rows) > SHOWN else ''}"
