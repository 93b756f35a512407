"""Where a file or a folder lies: on this machine, in an object store or on the web."""

import glob
import os
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from ..core.pool import Pool
from ..errors import InputError, StorageError, without_secrets
from ..options import StorageOptions
from .stores import DISK, WEB, failures, system_of

PathLike: TypeAlias = str | os.PathLike[str]
In = TypeVar("In")
Out = TypeVar("Out")

REQUESTS_AT_ONCE = 8
_SCHEME = re.compile(r"([a-z]\w+)://", re.IGNORECASE)


@dataclass(frozen=True, repr=False)
class Place:
    system: Any
    path: str
    """As the file system spells it. It is absolute, as workers may have another working folder."""
    scheme: str = ""
    """Empty on this machine."""
    working_folder: str = ""
    """What messages leave off the path, as the user did."""
    size: int | None = None
    """Known for a file that has been listed."""

    @staticmethod
    def of(name: PathLike, options: StorageOptions = None) -> "Place":
        if not isinstance(name, str | os.PathLike):
            raise InputError(f"A file is given by its path or URL, not as {type(name).__name__}.")
        if not (name := os.fspath(name)):
            raise InputError("A file's name is empty.")
        scheme = found[1].lower() if (found := _SCHEME.match(name)) else ""
        if scheme not in ("", "file"):
            return Place(*system_of(scheme + name[len(scheme) :], scheme, options), scheme)
        path = Path(os.path.expanduser(_path_in(name) if scheme else name))  # noqa: PTH111 - it never raises
        here = "" if path.is_absolute() else Path.cwd().as_posix().rstrip("/") + "/"
        return Place(DISK, path.absolute().as_posix(), "", here)

    def __repr__(self) -> str:
        """It holds no secret, since it goes into messages, Dask's logs and mailed files."""
        if self.scheme in WEB:
            return without_secrets(self.path.partition("?")[0])
        if self.scheme:
            return f"{self.scheme}://{self.path.lstrip('/')}"
        return str(Path(self._typed))

    @property
    def _typed(self) -> str:
        return self.path.removeprefix(self.working_folder)

    @property
    def local(self) -> Path | None:
        return None if self.scheme else Path(self.path)

    @property
    def name(self) -> str:
        return posixpath.basename(str(self) if self.scheme else self.path)

    @property
    def suffix(self) -> str:
        return posixpath.splitext(self.name)[1].lower()

    def at(self, path: str, size: int | None = None) -> "Place":
        """Another place on the same file system."""
        return replace(self, path=path, size=size)

    def is_same(self, other: "Place") -> bool:
        if self.local and other.local:
            return self.local.samefile(other.local)
        return type(self.system) is type(other.system) and self.path == other.path

    def before_pattern(self) -> "Place":
        """The folder in which a pattern begins."""
        return self.at(self.working_folder + re.sub(r"[^/]*[*?[].*", "", self._typed))

    @contextmanager
    def failures(self, verb: str = "read") -> Iterator[None]:
        if self.scheme:
            with failures(f"Cannot {verb} {self}", self.system.storage_options):
                yield
            return
        try:
            yield
        except OSError as error:
            culprit = self.at(error.filename) if isinstance(error.filename, str) else self
            raise StorageError(f"Cannot {verb} {culprit}: {error.strerror or error}.") from None

    def entries(self) -> dict["Place", bool]:
        """Itself, or else what it matches as a pattern; and whether each is a folder."""
        if self.scheme in WEB:  # which has no folders
            return {self: False}
        with self.failures():
            try:
                found = {self.path: self.system.info(self.path)}
            except (FileNotFoundError, NotADirectoryError):
                pattern = self._pattern
                found = self.system.glob(pattern, detail=True, **self._strictness(pattern))
        places = {self.at(p, i.get("size")): i["type"] == "directory" for p, i in found.items()}
        # An empty object may only mark the folder of its name.
        return {
            p: is_folder or bool(p.scheme and not p.size and p._has_files())
            for p, is_folder in places.items()
        }

    @property
    def _pattern(self) -> str:
        here, typed = self.working_folder, re.sub(r"(?<=[^/])\*\*|\*\*(?=[^/])", "*", self._typed)
        # Once the working folder is a pattern too, no listing would have a `..` to match.
        return (
            here + typed
            if glob.escape(here) == here
            else posixpath.normpath(glob.escape(here) + typed)
        )

    def _has_files(self) -> bool:
        return any(file.path != self.path for file in self.files())

    def exists(self) -> bool:
        """False too where the login may not look."""
        with self.failures(), suppress(FileNotFoundError, PermissionError):
            return bool(self.system.info(self.path))
        return False

    def files(self) -> list["Place"]:
        """All that are in a folder, at any depth."""
        with self.failures():
            found = self.system.find(self.path, detail=True, **self._strictness("**"))
        # Consoles and Hadoop mark a folder with an empty object of its name.
        folders = {posixpath.dirname(path) for path in found}
        own = (path for path in sorted(found) if path.rstrip("/") not in folders)
        return [self.at(path, found[path]["size"]) for path in own]

    def stream(self) -> Any:
        """It fetches just the bytes that are read."""
        stream = self.system.open(self.path, "rb", cache_type="none")
        if self.size not in (None, stream.size):
            raise StorageError(f"Cannot read {self}: it has changed since it was listed.")
        return stream

    def read(self) -> bytes:
        with self.failures():
            content: bytes = self.system.cat_file(self.path)
        return content

    def _strictness(self, pattern: str) -> dict[str, Any]:
        """On a disk, fsspec would pass over a folder that it may not read."""

        def refuse_if_wanted(error: OSError) -> None:
            parts = zip(
                error.filename.split("/"), pattern.partition("**")[0].split("/")[:-1], strict=False
            )
            if not isinstance(error, FileNotFoundError) and all(fnmatchcase(*p) for p in parts):
                raise error

        return {} if self.scheme else {"on_error": refuse_if_wanted}


def _path_in(file_url: str) -> str:
    from urllib.request import url2pathname

    return url2pathname(file_url.partition("://")[2])


def each(function: Callable[[In], Out], inputs: Sequence[In], place: Place) -> list[Out]:
    """Map over files that lie where `place` does. Elsewhere than here, most of that is waiting."""
    if place.local or len(inputs) < 2:
        return list(map(function, inputs))
    with Pool(REQUESTS_AT_ONCE) as pool:
        return list(pool.map(function, inputs))
