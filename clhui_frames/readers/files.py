"""One file of data: what it is called, what format it has, and its bytes."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import IO, Literal, TypeAlias

import pyarrow as pa

from ..errors import InputError

Format: TypeAlias = Literal["text", "json", "excel", "parquet", "delta"]

FORMATS: dict[str, Format] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], "text"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".parquet", ".parq", ".pq"], "parquet"),
}
CODECS = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4", ".xz": "xz"}

# zipfile raises RuntimeError for a password, and NotImplementedError, its child, for a method.
READ_ERRORS = (OSError, EOFError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class DataFile:
    path: Path
    format: Format
    codec: str | None = None
    member: str | None = None
    """Its name in the zip archive at `path`."""
    label: str = ""
    """Its name below the folder that was given, which is what the column `file` holds."""
    folders: Mapping[str, str | None] = field(default_factory=dict)
    """The values of the folders such as `store=7` that it is in."""
    typed: Path | None = None
    """Its path as the user wrote it, where `path` has been made absolute."""

    def __str__(self) -> str:
        return str((self.typed or self.path) / (self.member or ""))

    @property
    def is_plain(self) -> bool:
        """Whether a reader can be given the path."""
        return not (self.codec or self.member) and self.path.is_file()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Its bytes, decompressed."""
        try:
            with ExitStack() as stack:
                if self.member:
                    stream = stack.enter_context(zipfile.ZipFile(self.path)).open(self.member)
                else:
                    stream = self.path.open("rb")
                stack.enter_context(stream)
                if self.codec == "xz":
                    stream = lzma.open(stream)  # noqa: SIM115
                elif self.codec:
                    stream = pa.input_stream(stream, self.codec)
                yield stack.enter_context(stream)
        except READ_ERRORS as error:
            raise unreadable(self, error) from None

    def source(self) -> Path | bytes:
        """Its path if that will do, else its bytes."""
        if self.is_plain:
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
    return InputError(f"Cannot read {file}: {reason.rstrip('.')}.")
