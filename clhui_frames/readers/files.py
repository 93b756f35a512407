"""One file of data: what it is called, what format it has, and its bytes."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import IO, Literal, NamedTuple, TypeAlias

import polars as pl
import pyarrow as pa

from ..errors import InputError, without_secrets
from .places import Place

Format: TypeAlias = Literal["text", "json", "excel", "parquet"]

FORMATS: dict[str, Format] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], "text"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".parquet", ".parq", ".pq"], "parquet"),
}
CODECS = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4", ".xz": "xz"}
UNPACKED_BYTES = 4 << 20
"""Decompressing takes many small reads, which must not each be a request."""

# zipfile raises RuntimeError for a password, and NotImplementedError, its child, for a method.
READ_ERRORS = (OSError, EOFError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


class Logged(NamedTuple):
    """What a Delta table's log says of one of its files."""

    table: str
    """The table's path."""
    row: pl.DataFrame
    """One row with all the table's columns: the file's partition, and else null."""
    alive: pl.Series | None
    """Which rows have not been deleted."""


@dataclass(frozen=True)
class DataFile:
    place: Place
    format: Format
    codec: str | None = None
    member: str | None = None
    """Its name in the zip archive at `place`."""
    label: str = ""
    """Its name below the folder that was given, which is what the column `file` holds."""
    folders: Mapping[str, str | None] = field(default_factory=dict)
    """The values of the folders such as `store=7` that it is in."""
    logged: Logged | None = field(default=None, repr=False)
    content: bytes | None = field(default=None, repr=False)
    """The bytes at `place`, where those can only be had whole: from a pipe or the web."""
    origin: Place | None = field(default=None, repr=False)
    """The folder or the pattern whose listing it is from."""

    def __str__(self) -> str:
        return f"{self.place}/{self.member}" if self.member else str(self.place)

    @property
    def whole(self) -> str:
        """What to call the table that it is a part of."""
        return str(self.place.at(self.logged.table) if self.logged else self)

    @property
    def is_plain(self) -> bool:
        """Whether any part of it can be read from its place."""
        return not (self.codec or self.member) and self.content is None

    @property
    def path(self) -> Path | None:
        """For a library that can read it by itself."""
        return self.place.local if self.is_plain else None

    @contextmanager
    def open(self, ahead: int = 1 << 12) -> Iterator[IO[bytes]]:
        """Its bytes, decompressed. A store is asked for at least `ahead` of them at a time."""
        with self.place.failures(), ExitStack() as stack:
            stream = stack.enter_context(self._stored(ahead))
            try:
                if self.member:
                    stream = stack.enter_context(zipfile.ZipFile(stream).open(self.member))
                if self.codec == "xz":
                    stream = lzma.open(stream)  # noqa: SIM115
                elif self.codec:
                    stream = pa.input_stream(stream, self.codec)
                yield stack.enter_context(stream)
            except READ_ERRORS as error:
                raise error if self.is_plain else unreadable(self, error) from None

    def _stored(self, ahead: int) -> IO[bytes]:
        if self.content is not None:
            return io.BytesIO(self.content)
        return self.place.stream(ahead if self.is_plain else UNPACKED_BYTES)

    def source(self) -> Path | bytes:
        """Its path if that will do, else its bytes."""
        if self.path:
            return self.path
        with self.open() as stream:
            return stream.read()


def kind_by_name(name: str) -> tuple[Format | None, str | None]:
    """(The format, the compression) that a name's extensions stand for."""
    path = PurePath(name.lower())
    if codec := CODECS.get(path.suffix):
        return FORMATS.get(path.with_suffix("").suffix, "text"), codec
    return FORMATS.get(path.suffix), None


def unreadable(file: object, error: BaseException) -> InputError:
    reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
    return InputError(f"Cannot read {file}: {without_secrets(reason).rstrip('.')}.")
