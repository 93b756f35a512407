"""CSV and its kin: finding the header, and splitting the rows under it."""

import copy
import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from ..core.csv_widths import count_cells
from ..core.pool import Pool
from ..errors import InputError
from ..frames.cells import stripped
from .cuts import cut_lines
from .dialect import Dialect
from .files import DataFile
from .sheets import Amounts, Expected, Header, Sheet
from .text import PIECE_BYTES, Text, as_stream

HEADER_BYTES = 1 << 18
BATCH_BYTES = 8 << 20

# It is the process's, and at 131,072 characters it would take a long note for an open quote.
csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))


class TextSheet(Sheet):
    row_noun = "line"

    def __init__(
        self, file: DataFile, text: Text, expected: Expected, dialect: Dialect, skipped: int = 0
    ) -> None:
        """`skipped` is how many lines of the file lie between its header and this text's rows."""
        self.file, self.name, self.skipped = file, str(file), skipped
        self.text, self.doubt = text
        with as_stream(self.text) as stream:
            self.head = stream.read(HEADER_BYTES) + stream.readline(PIECE_BYTES << 4)
        headers = {}
        for self.separator in dialect.separators:
            rows = (row for _, row in self._records(self.head, strict=False))
            headers[self.separator] = Header.find(rows, expected, exists=dialect.header)
        self.separator, header = min(headers.items(), key=lambda found: found[1].rank())
        header.require_cells(self.name)
        self.columns, self.header_rows = header.cells, header.rows
        # A cell in quotes may take several lines.
        above = islice(self._records(self.head, strict=False), self.header_rows)
        self.header_lines = max((line for line, _ in above), default=0)
        # Where commas part the cells, the locale is not one of decimal commas.
        self.usual_decimal = "." if self.separator == "," else None

    def cells(self, places: Sequence[int], rows: int | None = None) -> pl.DataFrame:
        frame = self._quick_cells(places, {}, rows)
        if frame is None:
            # People also type 12" PIZZA or a space before a quote, and end lines in other ways.
            picked = islice(self._picked(places), rows)
            frame = pl.DataFrame(picked, {str(place): pl.String for place in places}, orient="row")
            return frame.select(stripped(pl.all()))
        return frame

    def typed_cells(self, places: Sequence[int], amounts: Amounts) -> pl.DataFrame:
        types = {place: dtype for place, dtype in amounts.items() if dtype is not None}
        frame = self._quick_cells(places, types, None) if types else None
        return self.cells(places) if frame is None else frame

    def batches(self, places: Sequence[int]) -> Iterator[pl.DataFrame]:
        with as_stream(self.text) as stream:
            header = b"".join(islice(stream, self.header_lines))
            for span, skipped in [] if self._has_bare_returns else cut_lines(stream, BATCH_BYTES):
                stream.seek(span.start)
                batch = copy.copy(self)
                batch.text, batch.skipped = header + stream.read(len(span)), self.skipped + skipped
                yield batch.cells(places)
        if self._has_bare_returns:
            yield self.cells(places)

    def numbers(self, rows: Sequence[int]) -> list[int]:
        records = self._records(self.text, strict=False)
        ends = [self.header_lines]
        ends += [end for end, _ in islice(records, self.header_rows, self.header_rows + rows[-1])]
        # After text that the csv module cannot split, a row is taken to be one line.
        lines = (ends[row] if row < len(ends) else ends[-1] + row - len(ends) + 1 for row in rows)
        return [self.skipped + line + 1 for line in lines]

    @property
    def _has_bare_returns(self) -> bool:
        return re.search(rb"\r[^\n]", self.head) is not None

    def _quick_cells(
        self, places: Sequence[int], types: Mapping[int, pl.DataType], rows: int | None
    ) -> pl.DataFrame | None:
        """The cells by way of Polars, or None for a file that it might misread."""
        if self._has_bare_returns:
            return None
        width = len(self.columns)
        scan = pl.scan_csv(
            self.text,
            glob=False,
            has_header=False,
            separator=self.separator,
            skip_lines=self.header_lines,
            schema={str(place): types.get(place, pl.String) for place in range(width + 1)},
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            raise_if_empty=False,
            n_rows=rows,
        )
        texts = pl.nth([place for place in places if place not in types])
        is_odd = pl.any_horizontal(
            pl.nth(width).str.len_bytes() > 0,
            texts.str.starts_with(' "'),
            ~pl.nth(list(types)).is_finite(),
        )
        cleaned = scan.with_columns(stripped(texts), is_odd=is_odd).select(
            *map(str, places), "is_odd"
        )
        is_regular = Pool().submit(lambda: rows is not None or self._is_regular())
        try:
            frame = cleaned.collect()
        except pl.exceptions.PolarsError:
            return None
        return frame.drop("is_odd") if is_regular.result() and not frame["is_odd"].any() else None

    def _is_regular(self) -> bool:
        """Whether each line is one row, and all have as many cells.

        Two stray quotes would make one cell of all the lines between them, and a stray separator
        would push the cells after it along.
        """
        counts = set()
        with as_stream(self.text) as stream:
            for _ in range(self.header_lines):
                stream.readline()
            while piece := stream.read(PIECE_BYTES) + stream.readline():
                ended = piece if piece.endswith(b"\n") else piece + b"\n"
                fewest, most = count_cells(np.frombuffer(ended, np.uint8), ord(self.separator))
                counts |= {fewest, most} if most else set()
        return len(counts) <= 1

    def _picked(self, places: Sequence[int]) -> Iterator[list[str]]:
        width = len(self.columns)
        widths: dict[int, int] = {}  # for each number of cells, the first line
        split = None
        for line, row in islice(self._records(self.text, strict=True), self.header_rows, None):
            if any(cell.strip() for cell in row[width:]):
                self._refuse_shift(line, f"more cells than the header's {width}")
            if any(row) and [cell.strip() for cell in row[:width]] != self.columns:
                widths.setdefault(len(row), line)
            if len(row) == width > 2 and _SPLIT_AMOUNT.fullmatch(",".join(row[-2:])):
                split = split or line
            yield [row[place] if place < len(row) else "" for place in places]
        # A separator that ends every row is harmless. One that only some have has moved a cell.
        if len(full := sorted(count for count in widths if count >= width)) > 1:
            self._refuse_shift(widths[full[-1]], "more cells than other lines")
        if split and width - 1 in widths and width - 1 not in places and self.separator == ",":
            self._refuse_shift(split, "an amount that its comma seems to have cut in two")

    def _refuse_shift(self, line: int, what: str) -> None:
        raise InputError(
            f"{self.name} line {self.skipped + line} has {what}. "
            f"Put quotes around a cell that holds {self.separator!r}."
        )

    def _records(self, text: Path | bytes, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
        return split_rows(text, self.separator, self.name, self.skipped, strict=strict)


_SPLIT_AMOUNT = re.compile(r"\D{0,2}\d{1,3},\d{3}\.\d+")


def split_rows(
    text: Path | bytes, separator: str, name: str, skipped: int, *, strict: bool
) -> Iterator[tuple[int, list[str]]]:
    """Each row, after the number of its last line."""
    with io.TextIOWrapper(as_stream(text), "utf-8-sig", "replace", newline="") as lines:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
        line = 0
        try:
            for row in rows:
                line = rows.line_num
                yield line, row
        except csv.Error as error:
            if strict:
                raise InputError(
                    f"{name} line {skipped + line + 1} has a quote that is not closed at the end "
                    f"of its cell ({error}). Put the whole cell in quotes, and double the quotes "
                    'in it: CSV writes "" for one, not \\".'
                ) from None
