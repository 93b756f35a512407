"""One file as named columns, before ids and amounts are made of its cells."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import ClassVar, TypeAlias

import polars as pl
import polars.selectors as cs

from ..errors import InputError
from ..frames.cells import stripped
from ..frames.tables import folded
from .files import DataFile

HEADER_ROWS = 100
"""How far down a header is looked for."""

Amounts: TypeAlias = Mapping[int, pl.DataType | None]
"""The places of amounts, each with its type if its first cells are plain numbers."""

Expected: TypeAlias = Sequence[Sequence[str]]
"""The columns by which a header is known, each under any of its possible names."""


class Sheet(ABC):
    file: DataFile
    name: str
    columns: list[str]
    title = ""
    """Its name in a workbook of which several sheets are read."""
    doubt: str | None = None
    """See `Text`."""
    usual_decimal: str | None = "."
    has_types = False
    row_noun: ClassVar[str] = "row"

    @abstractmethod
    def cells(self, places: Sequence[int], rows: int | None = None) -> pl.DataFrame:
        """The columns at these places, under the header. Text is `stripped`."""

    def typed_cells(self, places: Sequence[int], amounts: Amounts) -> pl.DataFrame:
        """Like `cells`, for a format that can gain from knowing which columns are amounts."""
        return self.cells(places)

    def batches(self, places: Sequence[int]) -> Iterator[pl.DataFrame]:
        """Like `cells`, in pieces that each fit in memory."""
        yield self.cells(places)

    def order(self, place: int) -> pl.Series | None:
        """The categories of a column that has been read, if it was stored with an order."""
        return None

    @abstractmethod
    def numbers(self, rows: Sequence[int]) -> list[int]:
        """The numbers by which a person finds these rows of `cells`, given in rising order."""


@dataclass(frozen=True)
class Header:
    rows: int
    """How many rows there are before the first one of data."""
    cells: list[str]
    missing: int
    """How many of the expected columns are not among the cells."""
    edge: int | None = None
    """The first column after the table that is empty throughout. Notes may stand beyond it."""

    @staticmethod
    def find(rows: Iterable[Sequence[str | None]], expected: Expected, *, exists: bool) -> "Header":
        """The first row that has all expected columns, or else the most of them and of cells."""
        headers = [Header(0, [], len(expected))]
        for number, row in enumerate(islice(rows, HEADER_ROWS), 1):
            cells = [(cell or "").strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            present = set(map(folded, cells))
            missing = sum(present.isdisjoint(map(folded, names)) for names in expected)
            headers.append(Header(number, cells, missing))
            if exists and expected and not missing:
                break
        if not exists:
            width = max(len(header.cells) for header in headers)
            return Header(0, [f"column_{place + 1}" for place in range(width)], 0)
        filled = {place for header in headers for place, cell in enumerate(header.cells) if cell}
        edge = next(place for place in count(min(filled, default=0)) if place not in filled)
        return min((replace(header, edge=edge) for header in headers), key=Header.rank)

    def rank(self) -> tuple[int, int, int]:
        return self.missing, -len(self.cells[: self.edge]), self.rows

    def require_cells(self, file: str) -> None:
        if not self.cells:
            raise InputError(f"{file} is empty.")


def tidied(cells: pl.DataFrame) -> pl.DataFrame:
    """The cells of a format with types, with blanks as null."""
    text = cs.string() | cs.categorical() | cs.enum()
    return cells.with_columns(stripped(text.cast(pl.String)), cs.float().fill_nan(None))
