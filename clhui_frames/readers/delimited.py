"""CSV and its kin: finding the header, and splitting the rows under it."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import polars as pl

from ..errors import InputError, some
from .cells import stripped
from .dialect import Dialect
from .sheets import Amounts, Header, Sheet
from .text import as_stream

HEADER_BYTES = 1 << 18


class TextSheet(Sheet):
    row_noun = "line"

    def __init__(
        self, text: Path | bytes, name: str, expected: Sequence[Sequence[str]], dialect: Dialect
    ) -> None:
        self.name, self.text = name, text
        with as_stream(text) as stream:
            self.head = stream.read(HEADER_BYTES)
        headers = {}
        for self.separator in dialect.separators:
            rows = (row for _, row in self._records(self.head, strict=False))
            headers[self.separator] = Header.find(rows, expected)
        self.separator, header = min(headers.items(), key=lambda found: found[1].rank())
        header.require(name)
        self.columns, self.header_rows = header.cells, header.row + 1
        # Where commas part the cells, the locale is not one of decimal commas.
        self.usual_decimal = "." if self.separator == "," else None

    @property
    def header_lines(self) -> int:
        """How many lines come before the first row. A cell in quotes may take several."""
        records = self._records(self.head, strict=False)
        return next(islice(records, self.header_rows - 1, None))[0]

    def cells(self, places: Sequence[int], rows: int | None = None) -> pl.DataFrame:
        if (frame := self._strict_cells(places, {}, rows)) is not None:
            return frame
        # People also type 12" PIZZA or a space before a quote, and end lines in other ways.
        picked = islice(self._picked(places), rows)
        frame = pl.DataFrame(picked, {str(place): pl.String for place in places}, orient="row")
        return frame.select(stripped(pl.all()))

    def typed_cells(self, places: Sequence[int], amounts: Amounts) -> pl.DataFrame:
        types = {place: dtype for place, dtype in amounts.items() if dtype is not None}
        frame = self._strict_cells(places, types, None) if types else None
        return self.cells(places) if frame is None else frame

    def _strict_cells(
        self, places: Sequence[int], types: Mapping[int, pl.DataType], rows: int | None
    ) -> pl.DataFrame | None:
        """The cells by way of Polars, or None for a file that it might misread."""
        if re.search(rb"\r[^\n]", self.head):
            return None
        width = len(self.columns)
        scan = partial(
            pl.scan_csv,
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
        texts = [pl.col(str(place)) for place in places if place not in types]
        is_odd = pl.any_horizontal(
            pl.col(str(width)).str.len_bytes() > 0,
            *(text.str.starts_with(' "') for text in texts),
            *(~pl.col(str(place)).is_finite() for place in types),
        )
        try:
            cleaned = scan().with_columns(*map(stripped, texts), is_odd=is_odd)
            frame = cleaned.select(*map(str, places), "is_odd").collect()
            # Two stray quotes would make one cell of all the lines between them.
            lines = frame.height
            if rows is None and self._has_quotes():
                lines = scan(quote_char=None).select(pl.len()).collect().item()
        except pl.exceptions.PolarsError:
            return None
        return None if frame["is_odd"].any() or lines != frame.height else frame.drop("is_odd")

    def numbers(self, rows: Sequence[int]) -> list[int]:
        records = self._records(self.text, strict=False)
        ends = [
            end for end, _ in islice(records, self.header_rows - 1, self.header_rows + rows[-1])
        ]
        # After a cell too long for the csv module, a row is taken to be one line.
        return [
            ends[row] + 1 if row < len(ends) else ends[-1] + row - len(ends) + 2 for row in rows
        ]

    def _has_quotes(self) -> bool:
        with as_stream(self.text) as stream:
            return any(b'"' in piece for piece in iter(partial(stream.read, HEADER_BYTES), b""))

    def _picked(self, places: Sequence[int]) -> Iterator[list[str]]:
        width = len(self.columns)
        for line, row in islice(self._records(self.text, strict=True), self.header_rows, None):
            if any(cell.strip() for cell in row[width:]):
                raise InputError(
                    f"{self.name} line {line} has more cells than the header's {width}: "
                    f"{some(row, 20)}. Put quotes around a cell that holds {self.separator!r}."
                )
            yield [row[place] if place < len(row) else "" for place in places]

    def _records(self, text: Path | bytes, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
        """Each row, after the number of its last line."""
        with io.TextIOWrapper(as_stream(text), "utf-8-sig", "replace", newline="") as lines:
            rows = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)
            line = 0
            try:
                for row in rows:
                    line = rows.line_num
                    yield line, row
            except csv.Error as error:
                if strict:
                    raise InputError(
                        f"{self.name} line {line + 1} has a quote that is not closed at the end of "
                        f"its cell ({error}). Put the whole cell in quotes, and double those in it."
                    ) from None
