"""JSON: an object on each line, or one array of objects."""

import io
import json
import re
from collections.abc import Sequence

import polars as pl

from ..errors import InputError
from ..frames.series import from_objects
from .dialect import Dialect
from .files import DataFile, unreadable
from .sheets import Sheet, tidied
from .text import as_stream, open_text


class JsonSheet(Sheet):
    def __init__(self, file: DataFile, dialect: Dialect) -> None:
        self.file, self.name = file, str(file)
        content, self.doubt = open_text(file, dialect.encoding)
        with as_stream(content) as stream:
            text = stream.read().removeprefix(b"\xef\xbb\xbf").strip()
        self.frame = self._parse(text if text.startswith(b"[") else _as_array(text))
        self.columns = self.frame.columns

    def cells(self, places: Sequence[int], rows: int | None = None) -> pl.DataFrame:
        return tidied(self.frame.slice(0, rows).select(pl.nth(places)))

    def numbers(self, rows: Sequence[int]) -> list[int]:
        return [row + 1 for row in rows]

    def _parse(self, text: bytes) -> pl.DataFrame:
        try:
            return pl.read_json(io.BytesIO(text), infer_schema_length=None)
        except pl.exceptions.PolarsError:
            # Polars fails on a column of mixed types, used or not, and says little of bad syntax.
            try:
                rows = json.loads(text)
            except json.JSONDecodeError as error:
                raise unreadable(self.file, error) from None
        if not all(isinstance(row, dict) for row in rows):
            raise InputError(f"{self.name} must hold an object for each line of the sales.")
        names = dict.fromkeys(name for row in rows for name in row)
        return pl.DataFrame(
            {name: from_objects([row.get(name) for row in rows], is_amount=False) for name in names}
        )


def _as_array(lines: bytes) -> bytes:
    """Each line stays on its line, for the messages."""
    return b"[" + re.sub(rb"}(?=\s*[\r\n]\s*{)", b"},", lines) + b"]"
