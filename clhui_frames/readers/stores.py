"""The file system that a path or URL is on, and its failures in words that hold no secret."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from ..errors import InputError, StorageError, without_secrets
from ..options import StorageOptions

WEB = ("http", "https")
DRIVERS = {
    **dict.fromkeys(["s3", "s3a"], ("s3fs", "s3")),
    **dict.fromkeys(["gs", "gcs"], ("gcsfs", "gcs")),
    **dict.fromkeys(["az", "abfs", "abfss"], ("adlfs", "azure")),
    **dict.fromkeys(WEB, ("aiohttp", "http")),
}
"""For each scheme, the package that it needs and our extra that installs it."""
OBJECT_STORES = DRIVERS.keys() - WEB

# Polars' names for the options, less their prefix, where the drivers have others.
_PREFIX = re.compile(r"^(aws|google|azure(_storage)?)_")
_SPELLINGS = {
    "access_key_id": "key",
    "secret_access_key": "secret",
    "session_token": "token",
    "endpoint": "endpoint_url",
    "skip_signature": "anon",
    "service_account": "token",
    "service_account_path": "token",
    "access_key": "account_key",
    "sas_key": "sas_token",
}
_PUBLIC = ("endpoint_url", "region_name", "account_name", "profile")


class _Disk(LocalFileSystem):  # type: ignore[misc]
    def info(self, path: Any, **options: Any) -> Any:
        """fsspec would list a link to a folder as a file, and pass over what is in it."""
        is_linked = isinstance(path, os.DirEntry) and path.is_symlink() and os.path.exists(path)  # noqa: PTH110
        return super().info(os.fspath(path) if is_linked else path, **options)


DISK = _Disk()


def system_of(url: str, scheme: str, options: StorageOptions) -> tuple[Any, str]:
    """(The file system, the path on it.)"""
    shown = without_secrets(url)
    if scheme in DRIVERS and find_spec(DRIVERS[scheme][0]) is None:
        package, extra = DRIVERS[scheme]
        raise InputError(f'{shown} needs {package}: install the "{extra}" extra.')
    has_login = shown.partition("?")[0] != url.partition("?")[0]
    if scheme not in WEB and (has_login or re.search(r"\?[\w-]+=", url)):
        raise InputError(
            f"The URL {shown.partition('?')[0]} has a login or a query. A store takes those from "
            "storage_options=; a signed link starts with https."
        )
    own = _in_drivers_names(options or {})
    with failures(f"Cannot open {shown}", own):
        # A listing that was kept would miss the files that have come since.
        system, path = fsspec.url_to_fs(url, **{"use_listings_cache": False, **own})
    return system, path


@contextmanager
def failures(what: str, options: Mapping[str, Any]) -> Iterator[None]:
    """Each driver has errors of its own, and may quote its request in them."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        reason = without_secrets(str(error).strip().partition("\n")[0]).rstrip(".")
        for secret in _secrets_in(options):
            reason = reason.replace(secret, "...")
        if isinstance(error, FileNotFoundError):
            reason = "there is no such bucket or file"
        elif isinstance(error, PermissionError):
            reason = f"the login was refused ({reason})"
        raise StorageError(f"{what}: {reason or type(error).__name__}.") from None


def _in_drivers_names(options: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(options, Mapping):
        raise InputError("storage_options must be a dict, such as {'profile': 'sales'}.")
    own = {}
    for name, value in options.items():
        bare = _PREFIX.sub("", name.lower())
        is_flag = isinstance(value, str) and value.lower() in ("true", "false")
        own[_SPELLINGS.get(bare, bare)] = value.lower() == "true" if is_flag else value
    own.pop("allow_http", None)
    if region := own.pop("region", None):
        own["client_kwargs"] = {"region_name": region, **own.get("client_kwargs", {})}
    return own


def _secrets_in(options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        if isinstance(value, Mapping):
            yield from _secrets_in(value)
        elif isinstance(value, str) and len(value) > 3 and name not in _PUBLIC:
            yield value
