"""Text files as UTF-8."""

import gzip
import io
import zlib
from pathlib import Path
from typing import BinaryIO

from bs4.dammit import UnicodeDammit

from ..errors import InputError
from .paths import unreadable

PIECE_BYTES = 1 << 20


def open_text(path: Path, encoding: str | None) -> Path | bytes:
    """A text file, gzipped or not: its path if Polars can read it where it lies, else its bytes."""
    try:
        if path.suffix.lower() == ".gz":
            return as_utf8(gzip.decompress(path.read_bytes()), encoding, str(path))
        if path.is_file() and not encoding:
            with path.open("rb") as file:
                pieces = iter(lambda: file.read(PIECE_BYTES) + file.readline(), b"")
                if all(_decoded(piece).original_encoding == "utf-8" for piece in pieces):
                    return path
        return as_utf8(path.read_bytes(), encoding, str(path))
    except (OSError, EOFError, zlib.error) as error:
        raise unreadable(path, error) from None


def read_text(path: Path) -> bytes:
    with as_stream(open_text(path, None)) as stream:
        return stream.read()


def as_stream(text: Path | bytes) -> BinaryIO:
    return text.open("rb") if isinstance(text, Path) else io.BytesIO(text)


def as_utf8(raw: bytes, encoding: str | None, name: str) -> bytes:
    if encoding:
        try:
            return raw.decode(encoding).encode()
        except (UnicodeError, LookupError) as error:
            raise InputError(f"{name} cannot be read as {encoding}: {error}.") from None
    text = _decoded(raw or b"\n")
    if text.contains_replacement_characters and text.unicode_markup:
        raise InputError(f"{name} is not UTF-8, UTF-16 or Windows-1252 text. Set encoding=.")
    return (text.unicode_markup or "").encode()


def _decoded(raw: bytes) -> UnicodeDammit:
    # It goes by a byte order mark, then takes the first encoding that fits. A statistical detector
    # reads some valid UTF-8, such as a short column of euro amounts, as Windows-1252.
    return UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252"])
