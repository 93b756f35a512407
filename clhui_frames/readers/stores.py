"""Requests to object stores and the web, and their failures in words that hold no secret."""

import base64
import glob
import os
import re
import string
import time
from dataclasses import dataclass, field
from datetime import timedelta
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote_to_bytes, urlsplit

from ..errors import StorageError, without_secrets
from .logins import CONNECTION, with_aws_login

WEB = ("http", "https")
KINDS = {
    **dict.fromkeys(["s3", "s3a"], "s3"),
    **dict.fromkeys(["gs", "gcs"], "gcs"),
    **dict.fromkeys(["az", "abfs", "abfss"], "azure"),
}
"""Each scheme's kind of store, which is also the name of our extra for it."""
RETRIES, RETRY_SECONDS, SILENT_SECONDS = 3, 10, 20

_SECRET = re.compile("key|secret|token", re.IGNORECASE)


class AccessError(StorageError):
    """The login may not do that."""


@dataclass(frozen=True)
class Store:
    """A bucket, and what was given to log in to it. Each process logs in by itself."""

    kind: str
    bucket: str
    settings: tuple[tuple[str, str], ...] = field(repr=False)

    @property
    def url(self) -> str:
        scheme = {"s3": "s3", "gcs": "gs", "azure": "abfss" if "@" in self.bucket else "az"}
        return f"{scheme[self.kind]}://{self.bucket}"

    def connect(self) -> tuple[Any, dict[str, str]]:
        """(obstore's client, the whole login.) Renewed each minute, as a role's keys expire."""
        return _connect(self, frozenset(os.environ.items()), time.monotonic() // 60)

    def find(self, key: str) -> dict[str, Any] | None:
        """What the store says of an object; for a folder, only its path."""
        from obstore.exceptions import PermissionDeniedError

        client, file, refusal = self.connect()[0], None, None
        try:
            file = client.head(key) if key else None
        except FileNotFoundError:
            pass
        except PermissionDeniedError as error:  # a login for one folder may only look inside it
            refusal = error
        # An empty object may only mark the folder of its name.
        if not (file and file["size"]) and any(client.list(key, chunk_size=1)):
            return {"path": key}
        if refusal and glob.escape(key) == key:
            raise refusal
        return file


@lru_cache(maxsize=16)
def _connect(store: Store, _environment: object, _minute: float) -> tuple[Any, dict[str, str]]:
    import obstore.store

    login = dict(store.settings)
    if store.kind == "s3":
        login = with_aws_login(login, store.bucket)
    if endpoint := login.get("endpoint") or login.get("base_url"):
        if urlsplit(endpoint).scheme not in WEB:
            raise ValueError("the endpoint must start with https:// or http://")
        login.setdefault("allow_http", str(endpoint.startswith("http:")).lower())
    # A large file may take long, but a silent store may not.
    login = {
        "timeout": "1day",
        "connect_timeout": "5s",
        "read_timeout": f"{SILENT_SECONDS}s",
    } | login
    config: Any = {name: value for name, value in login.items() if name not in CONNECTION}
    connection: Any = {name: value for name, value in login.items() if name in CONNECTION}
    client = obstore.store.from_url(
        store.url,
        config=config,
        client_options=connection,
        retry_config={"max_retries": RETRIES, "retry_timeout": timedelta(seconds=RETRY_SECONDS)},
    )
    return client, login


def download(link: str) -> bytes:
    """Only what HTTP cannot carry is escaped, since any other change breaks a signature."""
    from http.client import InvalidURL
    from urllib.error import HTTPError
    from urllib.request import Request, urlopen

    login = urlsplit(link).netloc.rpartition("@")[0]
    request = Request(quote(link.replace(f"//{login}@", "//", 1), safe=string.punctuation))
    if login:
        pair = unquote_to_bytes(login if ":" in login else f"{login}:")
        request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(pair).decode()}")
    try:
        with urlopen(request, timeout=SILENT_SECONDS) as answer:
            return bytes(answer.read())
    except HTTPError as refusal:
        with refusal:  # which holds the connection
            raise
    except InvalidURL:  # which may quote a part of the password
        raise ValueError("the link is not valid") from None


def failure(what: str, error: Exception, store: Store | None) -> StorageError:
    """The libraries tell a status only in their text. A store's answer may quote the login."""
    text = " ".join(re.sub(r"\x1b\[\d+m|↳", "", str(error)).partition("Debug source")[0].split())
    found = re.search(r"(?:status code|HTTP Error):? (\d{3})(?:.*<Code>(\w+))?", text)
    status, answer = (found[1], " ".join(filter(None, found.groups()))) if found else (None, None)
    for name, value in [*(store.settings if store else ()), *os.environ.items()]:
        if _SECRET.search(name) and len(value) > 3:
            text = text.replace(value, "...")
    reason = without_secrets(text).rstrip(".") or type(error).__name__
    if status in ("401", "403") or isinstance(error, PermissionError):
        return AccessError(f"{what}: the login was refused ({answer or reason}).")
    if status == "404":
        reason = "there is no such bucket or file"
    elif status:
        reason = f"the server answered {answer}"
    elif "error sending request" in text:
        asked = "to get a login" if "token request" in text.lower() else "to the store"
        reason = f"could not connect {asked}, or no answer came"
    return StorageError(f"{what}: {reason}.")
