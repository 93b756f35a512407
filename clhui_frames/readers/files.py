"""One file of data: what it is called, what format it has, and its bytes."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import IO, Any, Literal, TypeAlias

import pyarrow as pa

from ..errors import InputError, without_secrets
from .places import Place

Format: TypeAlias = Literal["text", "json", "excel", "parquet", "delta"]

FORMATS: dict[str, Format] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], "text"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".parquet", ".parq", ".pq"], "parquet"),
}
CODECS = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4", ".xz": "xz"}
UNPACKED_BYTES = 4 << 20
"""Decompressing takes many small reads, which must not each be a request."""
FREE_BYTES, MAX_EXPANSION = 100_000_000, 500
"""Past so many bytes, an archive may expand to only so many times its size. Sales take 8 to 40."""

# zipfile raises RuntimeError for a password, and NotImplementedError, its child, for a method.
READ_ERRORS = (OSError, EOFError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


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
    content: bytes | None = field(default=None, repr=False)
    """The bytes at `place`, where those can only be had whole: from a pipe or the web."""
    origin: Place | None = field(default=None, repr=False)
    """The folder or the pattern whose listing it is from."""

    def __str__(self) -> str:
        return f"{self.place}/{self.member}" if self.member else str(self.place)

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
            stream = stored = stack.enter_context(self._stored(ahead))
            try:
                if self.member:
                    stream = stack.enter_context(self._archive(stream).open(self.member))
                if self.codec == "xz":
                    stream = stack.enter_context(lzma.open(stream))
                elif self.codec:
                    stream = stack.enter_context(pa.input_stream(stream, self.codec))
                yield io.BufferedReader(_Limited(self, stream, stored)) if self.codec else stream
            except READ_ERRORS as error:
                raise error if self.is_plain else unreadable(self, error) from None

    def _stored(self, ahead: int) -> IO[bytes]:
        if self.content is not None:
            return io.BytesIO(self.content)
        return self.place.stream(ahead if self.is_plain else UNPACKED_BYTES)

    def _archive(self, stored: IO[bytes]) -> zipfile.ZipFile:
        """zipfile gives no more of a member than the archive declares."""
        archive = zipfile.ZipFile(stored)
        declared = sum(member.file_size for member in archive.infolist())
        _refuse_expansion(self.place, declared, stored.seek(0, io.SEEK_END))
        return archive

    def source(self) -> Path | bytes:
        """Its path if that will do, else its bytes."""
        with self.open() as stream:
            source = self.path or stream.read()
            if self.format == "excel":  # most kinds of workbook are zip archives
                with suppress(zipfile.BadZipFile):
                    self._archive(io.BytesIO(source) if isinstance(source, bytes) else stream)
        return source


class _Limited(io.RawIOBase):
    """A codec declares no size, so what has come out is held against what has gone in."""

    def __init__(self, file: DataFile, unpacked: IO[bytes], packed: IO[bytes]) -> None:
        self.file, self.unpacked, self.packed, self.count = file, unpacked, packed, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        content = self.unpacked.read(len(buffer))
        self.count += len(content)
        _refuse_expansion(self.file, self.count, self.packed.tell())
        buffer[: len(content)] = content
        return len(content)


def _refuse_expansion(file: object, unpacked: int, packed: int) -> None:
    if unpacked > max(FREE_BYTES, MAX_EXPANSION * packed):
        raise InputError(
            f"{file} expands to over {FREE_BYTES // 10**6} MB and over {MAX_EXPANSION} times its "
            "size, which sales do not. If you trust it, unpack it or save it as CSV first."
        )


def kind_by_name(name: str) -> tuple[Format | None, str | None]:
    """(The format, the compression) that a name's extensions stand for."""
    path = PurePath(name.lower())
    if codec := CODECS.get(path.suffix):
        return FORMATS.get(path.with_suffix("").suffix, "text"), codec
    return FORMATS.get(path.suffix), None


def unreadable(file: object, error: BaseException) -> InputError:
    reason = getattr(error, "strerror", None) or str(error).partition("\n")[0]
    return InputError(f"Cannot read {file}: {without_secrets(reason).rstrip('.')}.")
