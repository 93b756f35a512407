"""Where the header of a text file or a worksheet is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import TypeAlias

from ..errors import InputError
from ..frames.names import folded

HEADER_ROWS = 100
"""How far down a header is looked for."""

Expected: TypeAlias = Sequence[Sequence[str]]
"""The columns by which a header is known, each under any of its possible names."""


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
