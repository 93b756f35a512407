"""CSV and its kin: finding the header, and splitting the rows under it.

PyArrow splits them. It takes no rows of different lengths, and lets an open quote swallow the lines
after it. So such text is first mended or refused, row by row.
"""

import csv
import io
import mmap
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv

from ..core.pool import Pool
from ..errors import InputError
from ..frames.cells import DecimalMark, plain_numbers, stripped
from ..frames.sheets import Sheet, Wanted
from .cuts import cut_lines
from .dialect import Dialect
from .files import DataFile
from .headers import Expected, Header
from .text import Text, as_stream
from .traits import traits_of

HEADER_BYTES = 1 << 18
BATCH_BYTES = 8 << 20
BLOCK_BYTES = 4 << 20

_QUOTED = r'"(?:[^"]|"")*"'
_LOOSELY_QUOTED = r'"(?:[^"\r\n]|"")*"[^"MARK\r\n][^MARK\r\n]*'
_SPLIT_AMOUNT = re.compile(r"\D{0,2}\d{1,3},\d{3}\.\d+")

# It is the process's, and at 131,072 characters it would take a long note for an open quote.
csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))


def text_sheet(
    file: DataFile, text: Text, expected: Expected, dialect: Dialect, skipped: int = 0
) -> Sheet:
    """`skipped` is how many lines of the file lie between its header and this text's rows."""
    rows = Delimited.of(text.content, str(file), expected, dialect, skipped)
    # Where commas part the cells, the locale is not one of decimal commas.
    traits = traits_of(file, dialect, "." if rows.separator == "," else None)
    return Sheet(
        rows.name,
        rows.header.cells,
        lambda wanted: rows.cells(wanted, traits.decimal).lazy(),
        file=traits._replace(numbers=rows.line_numbers, row_noun="line", has_types=False),
        doubts={rows.name: text.doubt} if text.doubt else {},
        stream=rows.batches,
    )


@dataclass(frozen=True, repr=False)
class Delimited:
    content: Path | bytes
    name: str
    separator: str
    header: Header
    header_lines: int
    """A cell in quotes may take several."""
    start: int
    """The byte at which the rows begin."""
    width: int
    """The cells of the first row, or of the header if it has more."""
    skipped: int

    @staticmethod
    def of(
        content: Path | bytes, name: str, expected: Expected, dialect: Dialect, skipped: int = 0
    ) -> "Delimited":
        with as_stream(content) as stream:
            head = stream.read(HEADER_BYTES) + stream.readline(HEADER_BYTES << 6)

        def records(separator: str) -> Iterator[tuple[int, list[str]]]:
            return split_rows(head, separator, name, skipped, strict=False)

        headers = {
            mark: Header.find((row for _, row in records(mark)), expected, exists=dialect.header)
            for mark in dialect.separators
        }
        separator, header = min(headers.items(), key=lambda found: found[1].rank())
        header.require_cells(name)
        rows = records(separator)
        lines = max((line for line, _ in islice(rows, header.rows)), default=0)
        start = sum(map(len, head.splitlines(keepends=True)[:lines]))
        width = max(len(next((row for _, row in rows if row), [])), len(header.cells))
        return Delimited(content, name, separator, header, lines, start, width, skipped)

    def cells(self, wanted: Wanted, decimal: DecimalMark) -> pl.DataFrame:
        """As `stripped` text, but for the amounts that are all plain fractions."""
        floats = []  # PyArrow would read 0x1F as an integer, so those stay text
        for place in wanted.amounts:
            first = self.cells(Wanted([place], rows=1000), decimal).to_series()
            if (numbers := plain_numbers(first, decimal)) is not None and numbers.dtype.is_float():
                floats.append(place)
        text: Any
        with as_stream(self.content) as stream:
            if wanted.rows is not None:
                stream.seek(self.start)
                text, start = b"".join(islice(stream, wanted.rows)), 0
            elif isinstance(self.content, Path):
                text, start = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ), self.start
            else:
                text, start = self.content, self.start
        for own in [floats, []] if floats else [[]]:
            if (frame := self._split(text, start, wanted.places, own)) is not None:
                return frame.slice(0, wanted.rows)
        picked = islice(self._mended(wanted.places), wanted.rows)
        schema = dict.fromkeys(map(str, wanted.places), pl.String)
        return pl.DataFrame(picked, schema, orient="row").select(stripped(pl.all()))

    def batches(self, places: Sequence[int]) -> Iterator[pl.DataFrame]:
        with as_stream(self.content) as stream:
            header = stream.read(self.start)
            for span, skipped in cut_lines(stream, BATCH_BYTES):
                stream.seek(span.start)
                content = header + stream.read(len(span))
                batch = replace(self, content=content, skipped=self.skipped + skipped)
                yield batch.cells(Wanted(places), DecimalMark())

    def line_numbers(self, rows: Sequence[int]) -> list[int]:
        """The line on which each starts. An empty line is no row."""
        starts, end = list[int](), 0
        for number, (last, row) in enumerate(self._records(strict=False)):
            if row and number >= self.header.rows:
                starts.append(self.skipped + end + 1)
            if len(starts) > rows[-1]:
                break
            end = last
        return [starts[row] for row in rows]

    def _split(
        self, text: Any, start: int, places: Sequence[int], floats: Sequence[int]
    ) -> pl.DataFrame | None:
        """None for text that is not regular, or whose `floats` are not all numbers."""
        body, has_quotes = pa.py_buffer(text)[start:], text.find(b'"', start) >= 0
        is_strict = Pool().submit(_fits, body, self.separator, _QUOTED) if has_quotes else None
        names = list(map(str, places))
        # The column after the header's must be empty. Notes may stand beyond it.
        spare = [str(len(self.header.cells))] if self.width > len(self.header.cells) else []
        kinds = dict.fromkeys([*names, *spare], pa.large_string())
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                pa.BufferReader(body),
                pyarrow.csv.ReadOptions(
                    column_names=list(map(str, range(self.width))), block_size=BLOCK_BYTES
                ),
                pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=has_quotes),
                pyarrow.csv.ConvertOptions(
                    column_types=kinds | dict.fromkeys(map(str, floats), pa.float64()),
                    include_columns=[*names, *spare],
                    null_values=[""],
                    check_utf8=False,  # it has been decoded
                ),
            )
            frame = pl.DataFrame(pl.from_arrow(table, rechunk=False))
            frame = frame.with_columns(stripped(pl.col(pl.String)))
            are_finite = all(frame[str(place)].is_finite().all() for place in floats)
            has_spare = any(frame[name].count() for name in spare)
            if not are_finite or has_spare:
                return None
            if is_strict is None or is_strict.result() or self._is_harmless(body, frame):
                return frame.drop(spare)
        return None

    def _is_harmless(self, text: Any, cells: pl.DataFrame) -> bool:
        """Whether its odd quotes, as in `"Best" seller`, end on their lines and garble no cell."""
        texts = (column for column in cells if column.dtype == pl.String)
        if any(column.str.contains('"', literal=True).any() for column in texts):
            return False
        return _fits(text, self.separator, f"{_QUOTED}|{_LOOSELY_QUOTED}")

    def _mended(self, places: Sequence[int]) -> Iterator[list[str]]:
        """People leave off empty cells at the end of a row, and put a space before a quote."""
        columns, width = self.header.cells, len(self.header.cells)
        widths: dict[int, int] = {}  # for each number of cells, the first line
        split = None
        for line, row in islice(self._records(strict=True), self.header.rows, None):
            if not row:
                continue
            if any(cell.strip() for cell in row[width:]):
                self._refuse_shift(line, f"more cells than the header's {width}")
            if any(row) and [cell.strip() for cell in row[:width]] != columns:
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

    def _records(self, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
        return split_rows(self.content, self.separator, self.name, self.skipped, strict=strict)


def _fits(text: Any, separator: str, quoted: str) -> bool:
    """Whether each cell that starts with a quote matches that pattern."""
    from pyarrow.compute import match_substring_regex

    cell = rf'(?:{quoted}| *(?:[^" MARK\r\n][^MARK\r\n]*)?)'
    ends = pa.py_buffer(np.array([0, text.size], np.int64))
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, text])
    pattern = rf"\A(?:{cell}[MARK\r\n])*{cell}\z".replace("MARK", rf"\x{ord(separator):02x}")
    return bool(match_substring_regex(whole, pattern)[0].as_py())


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
