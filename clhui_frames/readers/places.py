"""Where a file or a folder lies: on this machine, in an object store or on the web."""

import io
import os
import posixpath
import re
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import IO, Any, TypeAlias, TypeVar
from urllib.parse import quote

from ..core.pool import Pool
from ..errors import InputError, StorageError, some, without_secrets
from ..options import StorageOptions
from .logins import settings_of
from .stores import KINDS, RETRIES, RETRY_SECONDS, WEB, AccessError, Store, download, failure

PathLike: TypeAlias = str | os.PathLike[str]
In = TypeVar("In")
Out = TypeVar("Out")

REQUESTS_AT_ONCE = 8
_SCHEME = re.compile(r"([a-z]\w+)://", re.IGNORECASE)


@dataclass(frozen=True, repr=False)
class Place:
    path: str
    """`bucket/key`, a link, or a path: absolute, as workers may have another working folder."""
    scheme: str = ""
    """Empty on this machine."""
    store: Store | None = None
    working_folder: str = ""
    """What messages leave off the path, as the user did."""
    # These three are known once it has been listed.
    is_folder: bool = field(default=False, compare=False)
    size: int | None = field(default=None, compare=False)
    version: str | None = field(default=None, compare=False)

    @staticmethod
    def of(name: PathLike, options: StorageOptions = None) -> "Place":
        if not isinstance(name, str | os.PathLike):
            raise InputError(f"A file is given by its path or URL, not as {type(name).__name__}.")
        if not (name := os.fspath(name)):
            raise InputError("A file's name is empty.")
        scheme = found[1].lower() if (found := _SCHEME.match(name)) else ""
        if scheme not in ("", "file"):
            return _remote(scheme, name.partition("://")[2], options or {})
        path = Path(os.path.expanduser(_path_in(name) if scheme else name))  # noqa: PTH111 - it never raises
        here = "" if path.is_absolute() else Path.cwd().as_posix().rstrip("/") + "/"
        return Place(path.absolute().as_posix(), working_folder=here)

    def __repr__(self) -> str:
        """It holds no secret, since it goes into messages, Dask's logs and mailed files."""
        if self.scheme in WEB:
            return without_secrets(self.path.partition("?")[0])
        return f"{self.scheme}://{self.path}" if self.scheme else str(Path(self._typed))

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

    @property
    def key(self) -> str:
        """Its name in its bucket."""
        return self.path.partition("/")[2]

    @property
    def identity(self) -> object:
        """Equal for all the spellings of one place."""
        if not self.store:
            return self.local.resolve() if self.local else self.path
        account = dict(self.store.settings).get("account_name")
        return self.store.kind, account, self.store.bucket.partition("@")[0], self.key

    @property
    def url(self) -> str:
        """For Polars, which takes each character of a name as it is."""
        return f"{self.store.url}/{self.key}" if self.store else self.path

    @property
    def polars_options(self) -> dict[str, Any]:
        if not self.store:
            return {}
        retries = {"max_retries": RETRIES, "retry_timeout_ms": RETRY_SECONDS * 1000}
        return {"storage_options": self._login(self.store) | retries, "credential_provider": None}

    @property
    def delta_url(self) -> str:
        """For deltalake, which decodes a URL."""
        return f"{self.store.url}/{quote(self.key)}" if self.store else self.path

    @property
    def delta_options(self) -> dict[str, str] | None:
        retries = {"max_retries": str(RETRIES), "retry_timeout": f"{RETRY_SECONDS}s"}
        return self._login(self.store) | retries if self.store else None

    def _login(self, store: Store) -> dict[str, str]:
        with self.failures():
            return store.connect()[1]

    def at(self, path: str) -> "Place":
        """Another place on the same disk, or in the same bucket."""
        return Place(path, self.scheme, self.store, self.working_folder)

    def is_same(self, other: "Place") -> bool:
        if self.local and other.local:
            return self.local.samefile(other.local)
        return self.identity == other.identity

    def before_pattern(self) -> "Place":
        """The folder in which a pattern begins."""
        return self.at(self.working_folder + re.sub(r"[^/]*[*?[].*", "", self._typed))

    @contextmanager
    def failures(self, verb: str = "read") -> Iterator[None]:
        """Elsewhere than on a disk, any error counts as the store's: each library has its own."""
        try:
            yield
        except (InputError, MemoryError):
            raise
        except Exception as error:
            if self.scheme:
                raise failure(f"Cannot {verb} {self}", error, self.store) from None
            if not isinstance(error, OSError):
                raise
            culprit = self.at(error.filename) if isinstance(error.filename, str) else self
            reason = error.strerror or str(error).partition("\n")[0]
            kind = AccessError if isinstance(error, PermissionError) else StorageError
            raise kind(f"Cannot {verb} {culprit}: {reason}.") from None

    def exists(self) -> bool:
        """False too where the login may not look."""
        with suppress(AccessError):
            return self._found() is not None
        return False

    def entries(self) -> list["Place"]:
        """Itself, or else what it matches as a pattern."""
        if itself := self._found():
            return [itself]
        top = self.before_pattern()
        if top == self:
            return []
        places, names = [replace(top, is_folder=True)], self.path.removeprefix(top.path).split("/")
        for number, name in enumerate(names, 1):
            if name != "**":
                places = [place for place in _inside(places) if fnmatchcase(place.name, name)]
                continue
            places = level = [place for place in places if place.is_folder]
            # At the end it needs no search, since a folder stands for all that is in it.
            while number < len(names) and (level := [p for p in _inside(level) if p.is_folder]):
                places = [*places, *level]
        return places

    def _found(self) -> "Place | None":
        with self.failures():
            if self.store:
                facts = self.store.find(self.key)
                return self._in_store(facts) if facts else None
            place = self._on_disk(self.path) if self.local else self
        return None if self.local and place.version is None else place

    def children(self) -> list["Place"]:
        """The files and folders right in it: none, if it is no folder."""
        with self.failures():
            if self.store:
                found = self.store.connect()[0].list_with_delimiter(self.key)
                folders = {*found["common_prefixes"]}
                markers = {*folders, self.key.rstrip("/")}
                files = [f for f in found["objects"] if f["size"] or f["path"] not in markers]
                return list(map(self._in_store, [*files, *({"path": f} for f in folders)]))
            with suppress(FileNotFoundError, NotADirectoryError):
                return [self._on_disk(path.as_posix()) for path in Path(self.path).iterdir()]
        return []

    def files(self) -> list["Place"]:
        """All that are in a folder, at any depth."""
        if not self.store:
            return [f for c in self.children() for f in (c.files() if c.is_folder else [c])]
        with self.failures():
            found = self.store.connect()[0].list(self.key).collect()
        # Consoles and Hadoop mark a folder with an empty object of its name.
        markers = {self.key.rstrip("/"), *(posixpath.dirname(file["path"]) for file in found)}
        return [self._in_store(f) for f in found if f["size"] or f["path"] not in markers]

    def _in_store(self, facts: Mapping[str, Any]) -> "Place":
        place = self.at(f"{self.path.partition('/')[0]}/{facts['path']}".rstrip("/"))
        if "size" not in facts:
            return replace(place, is_folder=True)
        return replace(place, size=facts["size"], version=_version(facts))

    def _on_disk(self, path: str) -> "Place":
        try:
            facts = Path(path).stat()
        except (FileNotFoundError, NotADirectoryError):  # also a link that leads nowhere
            return self.at(path)
        is_folder, version = stat.S_ISDIR(facts.st_mode), f"{facts.st_size} {facts.st_mtime_ns}"
        return replace(self.at(path), is_folder=is_folder, size=facts.st_size, version=version)

    def stream(self, ahead: int = 1) -> IO[bytes]:
        """A file that can seek. A store is asked for at least `ahead` bytes at a time."""
        if self.local:
            return self.local.open("rb")
        if not self.store:
            return io.BytesIO(self.read())
        with self.failures():
            listed = (
                self if self.version else self._in_store(self.store.connect()[0].head(self.key))
            )
        return io.BufferedReader(_Ranges(listed, self.store), ahead)

    def read(self) -> bytes:
        with self.failures():
            if self.scheme in WEB:
                return download(self.path)
            with self.stream() as stream:
                return stream.read()

    def changed(self) -> StorageError:
        return StorageError(f"Cannot read {self}: it has changed since it was listed.")


class _Ranges(io.RawIOBase):
    """An object as a file. obstore's own would mix the bytes of two versions."""

    def __init__(self, place: Place, store: Store) -> None:
        self.place, self.store, self.size, self.position = place, store, place.size or 0, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self.position = max(offset + (0, self.position, self.size)[whence], 0)
        return self.position

    def readinto(self, buffer: Any) -> int:
        content = self._fetch(len(buffer))
        buffer[: len(content)] = content
        return len(content)

    def readall(self) -> bytes:
        return self._fetch(self.size)

    def _fetch(self, count: int) -> bytes:
        span = self.position, min(self.position + count, self.size)
        if span[0] >= span[1]:
            return b""
        with self.place.failures():
            answer = self.store.connect()[0].get(self.place.key, options={"range": span})
            if _version(answer.meta) != self.place.version:
                raise self.place.changed()
            self.position = span[1]
            return bytes(answer.bytes())


def _version(facts: Mapping[str, Any]) -> str:
    """Azure quotes an etag in its headers, but not in its listings."""
    return (facts["e_tag"] or "").strip('"') or str(facts["size"])


def _inside(places: Sequence[Place]) -> list[Place]:
    folders = [place for place in places if place.is_folder]
    return list(chain(*each(Place.children, folders, folders[0]))) if folders else []


def _remote(scheme: str, rest: str, options: Mapping[str, Any]) -> Place:
    url = f"{scheme}://{rest}"
    shown = without_secrets(url.partition("?")[0])
    if not isinstance(options, Mapping):
        raise InputError("storage_options must be a dict, such as {'profile': 'sales'}.")
    if scheme in WEB:
        if options:
            raise InputError(f"{shown} is a link, which takes no storage_options: {some(options)}.")
        return Place(url, scheme)
    if (kind := KINDS.get(scheme)) is None:
        raise InputError(f"Cannot open {shown}: a URL starts with s3, gs, az, abfss or https.")
    if shown != url.partition("?")[0] or re.search(r"\?[\w-]+=", url):
        raise InputError(
            f"The URL {shown} has a login or a query. A store takes those from "
            "storage_options=; a signed link starts with https."
        )
    for package in ["obstore", "boto3"] if kind == "s3" else ["obstore"]:
        if find_spec(package) is None:
            raise InputError(f'{shown} needs {package}: install the "{kind}" extra.')
    path = re.sub("/+", "/", rest).strip("/")
    bucket = path.partition("/")[0]
    return Place(path, scheme, Store(kind, bucket, (*settings_of(kind, bucket, options).items(),)))


def _path_in(file_url: str) -> str:
    from urllib.request import url2pathname

    return url2pathname(file_url.partition("://")[2])


def each(function: Callable[[In], Out], inputs: Sequence[In], place: Place) -> list[Out]:
    """Map over files that lie where `place` does. Elsewhere than here, most of that is waiting."""
    if place.local or len(inputs) < 2:
        return list(map(function, inputs))
    with Pool(REQUESTS_AT_ONCE) as pool:
        return list(pool.map(function, inputs))
