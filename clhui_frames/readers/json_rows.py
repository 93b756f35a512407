"""JSON: an object on each line, or one array of objects."""

import io
import json
import re

import numpy as np
import polars as pl

from ..errors import InputError
from ..frames.series import from_objects
from ..frames.sheets import Sheet, sheet_of
from .dialect import Dialect
from .files import DataFile, unreadable
from .text import as_stream, open_text
from .traits import traits_of

MAX_DEPTH = 64
"""The time that Polars takes to find the types grows much faster than the depth."""

_NO_BRACKETS = bytes(set(range(256)) - set(b'[]{}"'))


def json_sheet(file: DataFile, dialect: Dialect) -> Sheet:
    content, doubt = open_text(file, dialect.encoding)
    with as_stream(content) as stream:
        text = stream.read().removeprefix(b"\xef\xbb\xbf").strip()
    if not text.startswith(b"["):  # each line stays on its line, for the messages
        text = b"[" + re.sub(rb"}(?=\s*[\r\n]\s*{)", b"},", text) + b"]"
    if _depth(text) > MAX_DEPTH:
        raise InputError(
            f"{file} is nested more than {MAX_DEPTH} deep. Export only the fields of the sales."
        )
    doubts = {str(file): doubt} if doubt else {}
    return sheet_of(
        _parse(text, file), str(file), file=traits_of(file, dialect, "."), doubts=doubts
    )


def _depth(text: bytes) -> int:
    unescaped = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NO_BRACKETS), np.uint8)
    is_quote = marks == ord('"')
    brackets = marks[~(np.logical_xor.accumulate(is_quote) | is_quote)]
    return int(np.where(np.isin(brackets, list(b"[{")), 1, -1).cumsum().max(initial=0))


def _parse(text: bytes, file: DataFile) -> pl.DataFrame:
    try:
        return pl.read_json(io.BytesIO(text), infer_schema_length=None)
    except pl.exceptions.PolarsError:
        # Polars fails on a column of mixed types, used or not, and says little of bad syntax.
        try:
            rows = json.loads(text)
        except ValueError as error:
            raise unreadable(file, error) from None
    if not all(isinstance(row, dict) for row in rows):
        raise InputError(f"{file} must hold an object for each line of the sales.")
    names = dict.fromkeys(name for row in rows for name in row)
    return pl.DataFrame(
        {name: from_objects([row.get(name) for row in rows], is_amount=False) for name in names}
    )
