"""Text files as UTF-8."""

import codecs
import io
import re
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ..errors import InputError, warn
from .files import DataFile

PIECE_BYTES = 1 << 20


class Text(NamedTuple):
    content: Path | bytes
    """A path, where the file is UTF-8 as it lies."""
    doubt: str | None = None
    """A warning, if the encoding was assumed."""


def open_text(file: DataFile, encoding: str | None) -> Text:
    if file.path and not encoding:
        with file.open() as stream:
            pieces = iter(lambda: stream.read(PIECE_BYTES) + stream.readline(), b"")
            accented = (piece for piece in pieces if not piece.isascii())
            if all(_decoded(piece, None).original_encoding == "utf-8" for piece in accented):
                return Text(file.path)
    with file.open() as stream:
        return as_utf8(stream.read(), encoding, str(file))


def read_text(file: DataFile, encoding: str | None = None) -> bytes:
    text = open_text(file, encoding)
    if text.doubt:
        warn(text.doubt)
    with as_stream(text.content) as stream:
        return stream.read()


def as_stream(content: Path | bytes) -> BinaryIO:
    return content.open("rb") if isinstance(content, Path) else io.BytesIO(content)


def as_utf8(raw: bytes, encoding: str | None, name: str) -> Text:
    decoded = _decoded(raw or b"\n", encoding)
    used, marked = decoded.original_encoding, decoded.detector.sniffed_encoding
    if used == _ANY_BYTES or (marked and used != marked):
        expected = marked or encoding or "UTF-8 or Windows-1252"
        raise InputError(
            f"{name} has bytes that mean nothing in {expected}. Say how it was saved with "
            "encoding=, such as shift_jis or cp1250, or save it again as UTF-8."
        )
    text = decoded.unicode_markup or ""
    if encoding or used != "windows-1252":
        return Text(text.encode())
    sample = next(re.finditer(r"[^\x00-\x7f]", text)).start()
    before = text[max(sample - 20, 0) : sample].rpartition("\n")[2]
    return Text(
        text.encode(),
        f"{name} is not UTF-8, so it was read as Windows-1252. That gives "
        f"{before + text[sample : sample + 20].splitlines()[0]!r}. If that is garbled, say how "
        "it was saved with encoding=, such as cp1251 or mac_roman. If it is right, "
        "encoding=cp1252 says so.",
    )


_ANY_BYTES = "l1"
"""A name for Latin-1. It fits all bytes, so that no installed detector ever gets to guess."""


def _decoded(raw: bytes, encoding: str | None) -> Any:
    """A byte order mark comes first, then the first encoding that fits.

    Accents that are valid UTF-8 are nothing else, even beside files that need `encoding`.
    """
    from bs4.dammit import UnicodeDammit  # a twentieth of a second, which plain ASCII need not pay

    order = [codecs.lookup(encoding).name if encoding else "windows-1252", _ANY_BYTES]
    return UnicodeDammit(raw, user_encodings=["utf-8"] * (not (encoding and raw.isascii())) + order)
