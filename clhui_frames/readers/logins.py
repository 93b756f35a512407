"""`storage_options` as the settings that obstore, Polars and deltalake all take."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from ..errors import InputError

CONNECTION = ["allow_http", "connect_timeout", "read_timeout", "timeout", "proxy_url"]

# Each setting, with its other names in pandas and Polars. Polars and deltalake pass over a name
# that they do not know, and would then use the machine's own login or the real endpoint.
_NAMES = {
    "s3": {
        "access_key_id": ["key"],
        "secret_access_key": ["secret"],
        "session_token": ["token"],
        "profile": ["profile_name"],
        "region": ["region_name", "default_region"],
        "endpoint": ["endpoint_url"],
        "skip_signature": ["anon"],
        "request_payer": ["requester_pays"],
        "virtual_hosted_style_request": [],
    },
    "gcs": {
        "service_account": ["service_account_path"],
        "service_account_key": [],
        "application_credentials": [],
        "bearer_token": ["token"],
        "base_url": ["endpoint", "endpoint_url"],
        "skip_signature": ["anon"],
    },
    "azure": {
        "account_name": [],
        "account_key": ["access_key"],
        "sas_key": ["sas_token"],
        "token": ["bearer_token"],
        "tenant_id": [],
        "client_id": [],
        "client_secret": [],
        "use_azure_cli": [],
        "connection_string": [],
        "endpoint": ["endpoint_url"],
        "skip_signature": ["anon"],
    },
}
_PREFIXES = {"s3": "^aws_", "gcs": "^google_", "azure": "^azure_(storage_)?"}
_IN_CONNECTION_STRING = {
    "AccountName": "account_name",
    "AccountKey": "account_key",
    "SharedAccessSignature": "sas_key",
    "BlobEndpoint": "endpoint",
}
_AZURE_CREDENTIALS = {
    "account_key": "access_key",
    "sas_key": "sas_token",
    "client_secret": "client_secret",
}
_AMAZON = re.compile(r"https://s3(\.[\w-]+)?\.amazonaws\.com")


def settings_of(kind: str, bucket: str, options: Mapping[str, Any]) -> dict[str, str]:
    """What the user gave, under one name each and as text."""
    names: dict[str, list[str]] = {name: [] for name in CONNECTION} | _NAMES[kind]
    given, settings = dict(options), {}
    if isinstance(given.get("client_kwargs"), Mapping):
        given = {**given.pop("client_kwargs"), **given}
    for name, value in given.items():
        if value is None:
            continue
        bare = re.sub(_PREFIXES[kind], "", str(name).lower())
        own = next((own for own in names if bare == own or bare in names[own]), None)
        if own is None:
            raise InputError(
                f"storage_options has {name!r}, which {kind} does not take. "
                f"It takes {', '.join(names)}."
            )
        if not isinstance(value, str | bool | dict | os.PathLike):
            raise InputError(f"In storage_options, {name!r} cannot be {type(value).__name__}.")
        settings[own] = json.dumps(value) if isinstance(value, dict | bool) else str(value).strip()
    if kind == "gcs" and "bearer_token" in settings:
        settings |= _google_login(settings.pop("bearer_token"))
    return _azure_login(settings, bucket) if kind == "azure" else settings


def _google_login(token: str) -> dict[str, str]:
    """In pandas, `token` stands for every kind of login."""
    if token in ("google_default", "cloud"):
        return {}
    if token == "anon":
        return {"skip_signature": "true"}
    if token.startswith("{"):
        return {"service_account_key": token}
    return {"application_credentials" if token.endswith(".json") else "bearer_token": token}


def _azure_login(settings: dict[str, str], container: str) -> dict[str, str]:
    usual = "" if settings else os.environ.get("AZURE_STORAGE_CONNECTION_STRING", "")
    parts = dict(re.findall(r"(\w+)=([^;]*)", settings.pop("connection_string", usual)))
    if {"AccountName", "EndpointSuffix"} <= parts.keys():
        parts.setdefault(
            "BlobEndpoint", "https://{AccountName}.blob.{EndpointSuffix}".format(**parts)
        )
    settings = {own: parts[n] for n, own in _IN_CONNECTION_STRING.items() if n in parts} | settings
    for name, credential in _AZURE_CREDENTIALS.items():
        if name in settings:  # or a key in the environment would come first
            settings.setdefault("credential_type", credential)
    account = container.partition("@")[2].partition(".")[0]
    if account and settings.setdefault("account_name", account) != account:
        raise InputError(f"{container} is in another account than the login's account_name.")
    return settings


def with_aws_login(settings: dict[str, str], bucket: str) -> dict[str, str]:
    """Only boto3 looks everywhere that Amazon's tools do: `~/.aws`, single sign-on and roles."""
    import boto3
    from botocore import UNSIGNED, config

    settings, forced = dict(settings), os.environ.get("AWS_ENDPOINT_URL_S3")
    if forced and settings.get("endpoint", forced) != forced:
        raise InputError("AWS_ENDPOINT_URL_S3 would overrule endpoint_url. Give only one of them.")
    region = settings.get("region") or os.environ.get("AWS_REGION")
    session = boto3.Session(profile_name=settings.pop("profile", None), region_name=region)
    has_key = "access_key_id" in settings or "secret_access_key" in settings
    if not has_key and settings.get("skip_signature", "").lower() != "true":
        if (found := session.get_credentials()) is None:
            raise ValueError("no login was found; for a public bucket, give anon=true")
        key, secret, token, *_ = found.get_frozen_credentials()
        settings |= {"access_key_id": key, "secret_access_key": secret}
        settings |= {"session_token": token} if token else {}
    if "AWS_SESSION_TOKEN" in os.environ:  # which would be sent with any key
        settings.setdefault("session_token", "")
    endpoint = settings.get("endpoint") or os.environ.get("AWS_ENDPOINT")
    if not endpoint:
        unsigned = config.Config(signature_version=UNSIGNED)
        endpoint = session.client("s3", config=unsigned).meta.endpoint_url
    if not _AMAZON.fullmatch(endpoint):
        return {"endpoint": endpoint, "region": session.region_name or "us-east-1"} | settings
    return {"region": settings.get("region") or _region_of(f"{endpoint}/{bucket}")} | settings


def _region_of(bucket_url: str) -> str:
    """obstore follows no redirect to a bucket's region. S3 names it even as it refuses."""
    from urllib.error import HTTPError
    from urllib.request import Request, urlopen

    try:
        answer = urlopen(Request(bucket_url, method="HEAD"), timeout=10)
    except HTTPError as refusal:
        answer = refusal
    with answer:
        return str(answer.headers.get("x-amz-bucket-region", "us-east-1"))
