"""Files with a basket on each row, and no header."""

import re
from collections import Counter
from collections.abc import Sequence

import polars as pl
import pyarrow as pa

from ..errors import InputError
from ..frames.cells import parse_ids
from ..frames.column_roles import plain_numbers_in, words
from ..frames.findings import Findings, name_of
from ..frames.sheets import sheet_of
from ..frames.tables import SAMPLE_ROWS, Table
from ..inputs.shapes import basket_lines, padding_in, refuse_flags
from ..inputs.wide import ID_ROWS
from ..options import Names, StorageOptions
from .delimited import HEADER_BYTES, split_rows
from .dialect import Dialect
from .paths import Source
from .pieces import Piece, list_sales_files
from .text import as_stream

LONE_ROWS = 20
"""Among fewer baskets, the first may well be unlike the others."""

_NUMBERED = re.compile(r"(?:item|product|article|col(?:umn)?|v|x)?[ _.-]*(\d+)", re.IGNORECASE)
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}\b")
_TITLE = re.compile(r"(?i)\b(sales|report|export|baskets|orders|transactions|receipts|20\d\d)\b")
_HEADING = re.compile(r"tid|(item|product|transaction|basket|order)s?( id)?")


def read_baskets(
    source: Source,
    *,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: Names | None = None,
    storage_options: StorageOptions = None,
) -> pl.DataFrame:
    """Read files that have one basket on each row and no header, as `tid`, `item` and `qty`.

    Baskets are numbered by their rows, from 1. An item that repeats in a row adds up.

    Args:
        source: A text file or workbook, a folder or a glob, or a list of them.
        separator: Between items, where it is not `,` `;` tab `|`, or a space between numbers.
        encoding: Where it is not UTF-8, UTF-16 or Windows-1252.
        sheet: The sheet or sheets, where a workbook has several.
        storage_options: The login and the like, for a URL.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("baskets.csv").write_text("tea,jam,tea\\njam\\n")
        >>> read_baskets("baskets.csv").rows()
        [(1, 'tea', 2), (1, 'jam', 1), (2, 'jam', 1)]
    """
    dialect = Dialect(
        separator, encoding, sheet=sheet, header=False, storage_options=storage_options
    )
    pieces = [Piece(file) for file in list_sales_files(source, [], dialect)]
    table = basket_table(pieces, dialect)
    Findings(table.doubts).report()
    return table.read(table.columns)


def basket_table(
    pieces: Sequence[Piece], dialect: Dialect, *, has_integer_ids: bool = False, first: int = 1
) -> Table:
    """`first` is the number of the first basket."""
    name, doubts = name_of([str(piece.file) for piece in pieces]), dict[str, str]()
    baskets = [rows for piece in pieces for rows in _baskets(piece, dialect, doubts)]
    lines = basket_lines(pl.concat(map(_without_padding, baskets)), first, name)
    lines = lines.with_columns(parse_ids(lines["item"], lambda _: name))
    sheet = sheet_of(lines, name, doubts=doubts)
    return Table(name, [sheet], is_file=True, has_integer_ids=has_integer_ids)


def _baskets(piece: Piece, dialect: Dialect, doubts: dict[str, str]) -> list[pl.Series]:
    """It adds to `doubts`."""
    name = str(piece.file)
    if piece.file.format == "excel":
        grids = (sheet.cells(sheet.columns) for sheet in piece.sheets([], dialect))
        found = [grid.select(pl.concat_list(pl.all())).to_series() for grid in grids]
    elif piece.file.format == "text":
        content, doubt = piece.text(dialect.encoding)
        if doubt:
            doubts[name] = doubt
        with as_stream(content) as stream:
            separator = dialect.separator or _separator(stream.read(HEADER_BYTES))
        rows = split_rows(content, separator, name, piece.skipped, strict=True)
        found = [pl.Series(pa.array([row for _, row in rows], pa.large_list(pa.large_string())))]
    else:
        raise InputError(f"{name} has columns, so name its column of lists with item=.")
    for baskets in found if not piece.skipped else ():
        _refuse_wide(baskets, name)
        _refuse_table(head := baskets.head(SAMPLE_ROWS).to_list(), name)
        if piece.file.format == "text" and not dialect.separator:
            _refuse_spaces(head, name)
    return found


def _without_padding(baskets: pl.Series) -> pl.Series:
    """Rows that all have one width may have been padded to it."""
    padding = padding_in(baskets)
    return baskets.list.filter(~pl.element().is_in(padding)) if padding else baskets


def _separator(head: bytes) -> str:
    """The one that most lines have. Numbers may also be parted by spaces."""
    lines = re.sub(rb'"[^"]*"', b"", head).splitlines()
    counts = {
        mark: (sum(mark.encode() in line for line in lines), head.count(mark.encode()))
        for mark in "\t;|,"
    }
    # Names hold commas, and seldom one of the others.
    best = max(counts, key=lambda m: (m != "," and 3 * counts[m][0] >= len(lines), counts[m]))
    return " " if re.fullmatch(rb"(\xef\xbb\xbf)?[\d \r\n]+", head) else best


def _refuse_wide(baskets: pl.Series, file: str) -> None:
    """Flags, perhaps under a header; or counts under one. The first column may hold ids."""
    rows = baskets.head(SAMPLE_ROWS).filter(baskets.head(SAMPLE_ROWS).list.len() > 0)
    remedy = "Read it with --format wide, or in Python with from_wide."
    refuse_flags(rows[1:].list.slice(1), file, remedy)
    if len(rows) > 1 and rows.list.len().n_unique() == 1:
        parts = rows[:1], rows[1:].list.slice(1)
        header, counts = (plain_numbers_in(part.explode()) for part in parts)
        if not header.count() and not counts.has_nulls() and (counts == 0).any():
            raise InputError(
                f"{file} has counts under a header: it is in the wide format. {remedy}"
            )


def _refuse_table(baskets: list[list[str | None]], file: str) -> None:
    """A header, or a column of basket numbers, would pass for items."""
    rows = [
        cells for basket in baskets if (cells := [c.strip() for c in basket if c and c.strip()])
    ]
    if len(rows) < 2:
        return
    first, later = rows[0], {cell for row in rows[1:] for cell in row}
    has_gap = any(not any(basket) for basket in baskets[1:4])
    is_title = len(first) == 1 and bool(
        first[0].startswith(("sep=", "#", "```")) or (has_gap and _TITLE.search(first[0]))
    )
    numbers = [int(match[1]) for cell in first if (match := _NUMBERED.fullmatch(cell))]
    is_numbered = len(numbers) > 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    if all(map(str.isdigit, first)) and any(map(str.isdigit, later)):
        is_numbered = False  # the items are numbers
    is_named = any(_HEADING.fullmatch(words(cell)) for cell in first)
    is_widest = len(first) >= max(map(len, rows))
    looks_like_one = is_named or is_title or (is_numbered and is_widest and numbers[0] <= 1)
    if later.isdisjoint(first) and (looks_like_one or (is_widest and _stands_alone(rows))):
        raise InputError(
            f"{file} seems to start with a title or a header, and a file of baskets has none. "
            "Remove that row, and any column that holds no items."
        )
    if _starts_with_ids(rows):
        raise InputError(
            f"{file} has a number or a date before the items of each row, which would pass for an "
            "item. Remove that column."
        )
    if all(row[0].startswith("[") and row[-1].endswith("]") for row in rows):
        raise InputError(
            f"{file} has lists as Python prints them, whose brackets and quotes would pass for "
            "parts of names. Save it with each item in a cell of its own."
        )
    if all(len(row) == 1 for row in rows) and any("," in row[0] for row in rows):
        raise InputError(
            f"{file} has one cell on each row, with commas in it. Save it with each item in a "
            "cell of its own, and no quotes around the whole row."
        )


def _refuse_spaces(baskets: list[list[str]], file: str) -> None:
    has_spaces = any(" " in row[0].strip() for row in baskets if row)
    if has_spaces and all(len(row) < 2 for row in baskets):
        raise InputError(
            f"{file} has one cell on each row. If spaces part its items, write separator=' '."
        )


def _stands_alone(rows: list[list[str]]) -> bool:
    """Whether a first row that shares no word with the others is the only such row."""
    if len(rows) < LONE_ROWS or len(rows[0]) < 2 or any(map(str.isdigit, rows[0])):
        return False
    counts = Counter(cell for row in rows for cell in set(row))
    return all(any(counts[cell] > 1 for cell in row) for row in rows[1:] if len(row) > 1)


def _starts_with_ids(rows: list[list[str]]) -> bool:
    if any(len(row) < 2 for row in rows):
        return False
    if all(_DATE.match(row[0]) or (row[0].isdigit() and not row[1].isdigit()) for row in rows):
        return True
    firsts, others = {row[0] for row in rows}, {cell for row in rows for cell in row[1:]}
    are_own = len(firsts) == len(rows) and firsts.isdisjoint(others)
    has_numbered_items = any(re.search(r"\d", cell) for cell in others)
    are_alike = len({re.sub(r"\d+", "0", cell) for cell in firsts}) == 1  # as 7up and v8 are not
    is_sure = len(rows) >= (3 if are_alike and not has_numbered_items else ID_ROWS)
    return are_own and is_sure and all(re.search(r"\d", cell) for cell in firsts)
