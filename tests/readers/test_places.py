"""What holds in each kind of store, and what is particular to each. All servers are on 127.0.0.1.

obstore speaks Google's XML interface, which is modelled on S3's, so moto stands in for that too.
"""

import base64
import hmac
import http.server
import json
import os
import pickle
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
import traceback
import uuid
from contextlib import contextmanager
from types import SimpleNamespace
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

import polars as pl
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from benchmarks.bucket import serving
from clhui_frames import InputError, mine_clhui, read_results, read_table, write_results
from clhui_frames.errors import StorageError
from clhui_frames.export.atomic import replacing
from clhui_frames.readers import logins, stores
from clhui_frames.readers.paths import list_files, refuse_changed
from clhui_frames.readers.places import Place
from tests.readers.test_folders import FRAME, LATER, MONDAY, TUESDAY

CLOSED = os.environ["AWS_ENDPOINT_URL"]
AZURE_KEY = base64.b64encode(b"made-up-key").decode()
ACCOUNTS = ["north", "south"]


@pytest.fixture(scope="module")
def moto():
    with serving() as server:
        yield server


@pytest.fixture(scope="module")
def azurite(tmp_path_factory):
    """Its address."""
    if not shutil.which("azurite-blob") and os.environ.get("CI") != "true":
        pytest.skip("Azurite is not installed")
    flags = "--disableTelemetry --inMemoryPersistence --skipApiVersionCheck --silent"
    with subprocess.Popen(
        ["azurite-blob", "--blobHost", "127.0.0.1", "--blobPort", "0", *flags.split()],
        env=os.environ | {"AZURITE_ACCOUNTS": ";".join(f"{a}:{AZURE_KEY}" for a in ACCOUNTS)},
        cwd=tmp_path_factory.mktemp("azurite"),
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield next(line for line in process.stdout if "listens on" in line).split()[-1]
        finally:
            process.kill()


def signed(fields, text):
    signature = hmac.digest(base64.b64decode(AZURE_KEY), "\n".join(text).encode(), "sha256")
    return urlencode(fields | {"sig": base64.b64encode(signature)})


def container_sas(container, rights):
    """A login for one container."""
    fields = {"sp": rights, "se": "2099-01-01T00:00:00Z", "sv": "2020-12-06", "sr": "c"}
    resource = f"/blob/north/{container}"
    return signed(
        fields, [rights, "", fields["se"], resource, "", "", "", fields["sv"], "c", *[""] * 7]
    )


def azure_put(address, account, path, content=b"", **query):
    fields = {"sp": "wc", "ss": "b", "srt": "co", "se": "2099-01-01T00:00:00Z", "sv": "2020-12-06"}
    sas = signed(fields, [account, "wc", "b", "co", "", fields["se"], "", "", fields["sv"], "", ""])
    url = f"{address}/{account}/{quote(path)}?{urlencode(query)}&{sas}"
    headers = {"x-ms-blob-type": "BlockBlob", "Content-Type": "application/octet-stream"}
    urlopen(Request(url, content, headers, method="PUT")).close()


def in_store(scheme, name, options, write):
    def put(contents):
        for key, content in contents.items():
            if isinstance(content, pl.DataFrame):
                content.write_parquet(buffer := pa.BufferOutputStream())
                content = buffer.getvalue().to_pybytes()
            write(key, content.encode() if isinstance(content, str) else content)

    def read(key, **changes):
        url = f"{scheme}://{name}/{key}"
        return read_table(url, ids="tid", storage_options=options | changes).height

    return SimpleNamespace(name=name, url=f"{scheme}://{name}", options=options, put=put, read=read)


@pytest.fixture
def s3(moto):
    moto.forget()
    moto.create(name := uuid.uuid4().hex)
    return in_store("s3", name, moto.options, lambda *file: moto.write(name, *file))


@pytest.fixture
def gcs(moto):
    moto.forget()
    moto.create(name := uuid.uuid4().hex)
    options = {"token": "made-up-token", "endpoint_url": moto.address}
    return in_store("gs", name, options, lambda *file: moto.write(name, *file))


@pytest.fixture
def azure(azurite):
    azure_put(azurite, "north", name := uuid.uuid4().hex, restype="container")
    options = {
        "account_name": "north",
        "account_key": AZURE_KEY,
        "azure_endpoint": f"{azurite}/north",
    }
    return in_store(
        "az", name, options, lambda key, data: azure_put(azurite, "north", f"{name}/{key}", data)
    )


@pytest.fixture(params=["s3", "gcs", pytest.param("azure", marks=pytest.mark.slow)])
def store(request):
    return request.getfixturevalue(request.param)


def by_polars(place):
    with place.failures():
        return pl.scan_parquet(place.url, glob=False, **place.polars_options).collect()


def by_deltalake(place):
    with place.failures():
        table = DeltaTable(place.delta_url, storage_options=place.delta_options)
        return pl.DataFrame(pa.table(table.scan()))


@pytest.fixture
def table(tmp_path):
    """A Delta table's files, by their names in it."""
    write_deltalake(folder := tmp_path / "table", FRAME.to_arrow())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}


def by_each_library(store, table, options):
    """Three ways to read the same rows with one login."""
    store.put({"s.parquet": FRAME} | {f"t/{name}": content for name, content in table.items()})
    file, folder = (Place.of(f"{store.url}/{name}", options) for name in ("s.parquet", "t"))
    return [
        lambda: pl.read_parquet(file.read()),
        lambda: by_polars(file),
        lambda: by_deltalake(folder),
    ]


def assert_all_read(store, table, options):
    for read in by_each_library(store, table, options):
        assert read().equals(FRAME)


NAMES = ["Old Town", "café=1", "50%", "A%2FB", "a#b+c"]


@pytest.mark.parametrize("name", NAMES)
def test_polars_and_deltalake_open_what_was_listed(store, table, name):
    store.put({f"{name}/s/0.parquet": FRAME} | {f"{name}/t/{n}": c for n, c in table.items()})
    (file,) = pickle.loads(pickle.dumps(list_files(f"{store.url}/{name}/s", store.options)))
    assert by_polars(file.place).equals(FRAME)
    assert by_deltalake(Place.of(f"{store.url}/{name}/t", store.options)).equals(FRAME)
    shown = repr([file, file.place, file.place.store, file.origin])
    assert "made-up" not in shown
    assert AZURE_KEY not in shown


@pytest.mark.parametrize("name", NAMES)
def test_and_on_a_disk(files, table, name):
    files({f"{name}/0.parquet": FRAME} | {f"{name}/t/{n}": c for n, c in table.items()})
    file = Place.of(f"{name}/0.parquet")
    assert (file.polars_options, file.delta_options) == ({}, None)
    assert by_polars(file).equals(FRAME)
    assert by_deltalake(Place.of(f"{name}/t")).equals(FRAME)
    with pytest.raises(StorageError, match="Cannot read lost.parquet: No such file"):
        by_polars(Place.of("lost.parquet"))


def test_local_files_import_no_driver(files):
    files({"s/1.csv": MONDAY})
    script = (
        "import sys, clhui_frames; clhui_frames.read_table('s', ids='tid'); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"obstore", "boto3", "botocore", "fsspec"}.isdisjoint(modules)


def test_markers_are_passed_over(store):
    markers = ["s", "s/_SUCCESS", "s/empty", "s/void/", "s/old.parquet", "s/old.parquet/"]
    store.put(dict.fromkeys(markers, "") | {"s/1.parquet": FRAME, "s/old.parquet/2.parquet": LATER})
    for source in ["s", "s/", "s/*", "s/**", "s/**/*.parquet", "*/*.parquet"]:
        assert store.read(source) == 4, source


def test_patterns_mean_the_same_on_a_disk_and_in_a_store(s3, files):
    contents = dict.fromkeys(
        ["a/1.csv", "a/b/2.csv", "a/b/c/3.csv", "d/b/4.csv", "[x].csv"], MONDAY
    )
    files(contents)
    s3.put(contents)
    for pattern, names in {
        "a/*.csv": "1",
        "*/b/*.csv": "24",
        "*/b": "234",
        "**/b/*.csv": "24",
        "a/**/[13].csv": "13",
        "**/c/**": "3",
        "a/**.csv": "1",
        "[x].csv": "[x]",
    }.items():
        for found in list_files(pattern), list_files(f"{s3.url}/{pattern}", s3.options):
            assert "".join(file.place.name.removesuffix(".csv") for file in found) == names


def test_results_go_there_and_back(store):
    result, url = mine_clhui(FRAME, minutil=1), f"{store.url}/out 1/best.parquet"
    write_results(result, url, storage_options=store.options)
    assert read_results(url, storage_options=store.options).equals(result)


def test_a_large_result_goes_up_in_parts(store):
    content, place = os.urandom(6 << 20), Place.of(f"{store.url}/large.csv", store.options)
    with replacing(place) as file:
        file.write(content)
    assert place.read() == content


def test_a_stream_seeks_and_is_of_one_version(store):
    store.put({"s/1.csv": "0123456789"})
    (file,) = list_files(f"{store.url}/s", store.options)
    with file.place.stream() as stream:
        assert (stream.read(2), stream.seek(-3, os.SEEK_END), stream.read()) == (b"01", 7, b"789")
        store.put({"s/1.csv": "9876543210"})
        stream.seek(2)
        with pytest.raises(StorageError, match="s/1.csv: it has changed"):
            stream.read(2)


@pytest.mark.parametrize("source", ["s", "s/*.csv", "s/2.csv"])
def test_a_file_that_was_replaced_is_refused(store, source):
    store.put({"s/1.csv": MONDAY, "s/2.csv": TUESDAY})
    listed = list_files(f"{store.url}/{source}", store.options)
    store.put({"s/3.csv": MONDAY})
    refuse_changed(listed)
    store.put({"s/2.csv": TUESDAY.replace("10", "99")})
    with pytest.raises(StorageError, match="s/2.csv: it has changed"):
        refuse_changed(listed)


def test_a_local_file_that_was_replaced_or_removed_is_refused(files, tmp_path):
    files({"s/1.csv": MONDAY, "s/2.csv": TUESDAY})
    os.utime("s/2.csv", (0, 0))
    refuse_changed(listed := list_files("s"))
    files({"s/2.csv": TUESDAY.replace("10", "99")})
    with pytest.raises(StorageError, match="2.csv: it has changed"):
        refuse_changed(listed)
    (tmp_path / "s" / "1.csv").unlink()
    with pytest.raises(StorageError, match="1.csv: it has changed"):
        refuse_changed(listed)


def test_a_folder_is_checked_for_changes_in_three_requests(s3, moto):
    s3.put({f"s/day={n}/0.csv": MONDAY for n in range(20)})
    listed = list_files(f"{s3.url}/s", s3.options)
    moto.forget()
    refuse_changed(listed)
    assert len(moto.requests()) == 3


def assert_all_fail(readers, said):
    for read in readers:
        start = time.monotonic()
        with pytest.raises(StorageError, match=f"^Cannot read \\w+://\\S+: {said}[^\n]*$") as error:
            read()
        assert time.monotonic() - start < 15
        assert not re.search("made-up|sig=|\x1b", "".join(traceback.format_exception(error.value)))


@pytest.mark.parametrize(
    ("fault", "said"), [("refuse", r"the login was refused \(403"), ("drop", ".*body error")]
)
def test_each_librarys_failure_is_one_line_with_no_secret(s3, moto, table, fault, said):
    moto.fail("GET .*parquet", fault)
    assert_all_fail(by_each_library(s3, table, s3.options), said)


@pytest.mark.slow
def test_a_store_that_is_down_fails_in_seconds(store, table):
    options = {name: CLOSED if "endpoint" in name else v for name, v in store.options.items()}
    assert_all_fail(by_each_library(store, table, options), "could not connect")


@pytest.mark.slow
def test_a_silent_store_is_given_up(s3, table):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}"
        options = s3.options | {"endpoint_url": address, "read_timeout": "100ms"}
        assert_all_fail(by_each_library(s3, table, options), ".*no answer came")


@pytest.mark.parametrize(
    ("url", "options", "name"),
    [
        ("s3://b/s.csv", {"azure_endpoint": "SECRET"}, "azure_endpoint"),
        ("s3://b/s.csv", {"client_kwargs": {"verify": "SECRET"}}, "verify"),
        ("gs://b/s.csv", {"project": "SECRET"}, "project"),
        ("gs://b/s.csv", {"token": object()}, "'token' cannot be object"),
        ("s3://b/s.csv", {"client_kwargs": "SECRET"}, "client_kwargs"),
        ("az://b/s.csv", {"acount_key": "SECRET"}, "acount_key"),
        ("abfss://b@north.dfs.core.windows.net/s.csv", {"account_name": "south"}, "account_name"),
        ("http://127.0.0.1:1/s.csv", {"token": "SECRET"}, "token"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused_by_name(url, options, name):
    with pytest.raises(InputError, match=name) as refusal:
        Place.of(url, options)
    assert "SECRET" not in str(refusal.value)


@pytest.mark.parametrize(("scheme", "kind"), [("s3", "s3"), ("gs", "gcs"), ("az", "azure")])
def test_obstore_knows_each_setting_that_is_passed_on(scheme, kind):
    from obstore.store import from_url

    for name in logins._NAMES[kind].keys() - {"profile", "connection_string"}:
        # The second name ends the call before anything is built, and the first error is reported.
        with pytest.raises(Exception, match="'unknown' is not valid"):
            from_url(f"{scheme}://b", config={name: "true", "unknown": ""})


def test_a_profile_gives_its_keys_region_and_endpoint(s3, moto, table, tmp_path, monkeypatch):
    (tmp_path / "config").write_text(
        f"[profile sales]\nregion = eu-north-1\nendpoint_url = {moto.address}\n"
        "aws_access_key_id = ann\naws_secret_access_key = made-up\n"
    )
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_SESSION_TOKEN", "another-logins")
    for name in ["AWS_ENDPOINT_URL", "AWS_DEFAULT_REGION", "AWS_ALLOW_HTTP"]:
        monkeypatch.delenv(name)
    assert_all_read(s3, table, {"profile": "sales"})
    assert all(re.search(r"=ann/\d+/eu-north-1/s3/aws4_request$", login) for login in moto.logins())
    with pytest.raises(StorageError, match=r"profile \(lost\) could not be found"):
        list_files(s3.url, {"profile": "lost"})


@contextmanager
def answering(answer):
    """A web server. `answer` takes a request, and gives a status, headers and a body."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answer(self)
            self.send_response(status)
            for header in ({"Content-Length": len(body)} | headers).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{site.server_port}"
        finally:
            site.shutdown()


def test_a_containers_role_or_no_login_at_all(s3, moto, table, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    monkeypatch.setenv("AWS_ENDPOINT_URL", moto.address)
    with pytest.raises(StorageError, match="no login was found"):
        list_files(s3.url)
    s3.put({"s.csv": MONDAY})
    assert len(list_files(s3.url, {"anon": True})) == 1
    assert moto.logins() == {""}
    moto.forget()
    role = {"AccessKeyId": "role", "SecretAccessKey": "made-up", "Token": "its-token"}
    body = json.dumps(role | {"Expiration": "2099-01-01T00:00:00Z"}).encode()
    with answering(lambda _: (200, {}, body)) as address:
        monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", address)
        assert_all_read(s3, table, None)
    assert all(re.search("=role/.* its-token$", login) for login in moto.logins())


def test_amazon_is_asked_for_a_buckets_region(monkeypatch):
    with answering(lambda _: (301, {"x-amz-bucket-region": "sa-east-1"}, b"")) as address:
        monkeypatch.setenv("AWS_ENDPOINT_URL", address)
        monkeypatch.setattr(logins, "_AMAZON", re.compile(address))
        assert Place.of("s3://b").delta_options["region"] == "sa-east-1"
        assert Place.of("s3://b", {"region": "eu-west-3"}).delta_options["region"] == "eu-west-3"


def test_an_endpoint_that_would_not_be_used_is_refused(s3, monkeypatch):
    with pytest.raises(StorageError, match="must start with https"):
        s3.read("s.csv", endpoint_url=CLOSED.removeprefix("http://"))
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", CLOSED)
    with pytest.raises(InputError, match="AWS_ENDPOINT_URL_S3 would overrule"):
        s3.read("s.csv")


@pytest.mark.parametrize("kind", ["s3", "gcs"])
def test_a_login_for_one_folder(kind, request, moto):
    store = request.getfixturevalue(kind)
    store.put({"lake/s/1.parquet": FRAME, "lake/s/2.parquet": LATER, "lake/t/1.csv": MONDAY})
    moto.fail(r"^(?!\w+ /\w+/lake/s/[^*]+$|GET .*prefix=lake%2Fs%2F)")
    assert store.read("lake/s") == store.read("lake/s/*.parquet") == 4
    result, url = mine_clhui(FRAME, minutil=1), f"{store.url}/lake/s/best.csv"
    write_results(result, url, storage_options=store.options)
    with pytest.raises(StorageError, match="the login was refused"):
        store.read("lake/t")


def test_a_login_that_may_only_list_is_not_told_that_there_is_no_file(s3, moto):
    s3.put({"s.csv": MONDAY})
    moto.fail("^HEAD")
    with pytest.raises(StorageError, match="the login was refused"):
        s3.read("s.csv")


@pytest.mark.parametrize(
    ("token", "settings"),
    [
        ("anon", {"skip_signature": "true"}),
        ("google_default", {}),
        ("key.json", {"application_credentials": "key.json"}),
        ({"type": "service_account"}, {"service_account_key": '{"type": "service_account"}'}),
    ],
)
def test_what_pandas_means_by_a_google_token(token, settings):
    assert dict(Place.of("gs://b", {"token": token}).store.settings) == settings


def test_googles_token_is_the_one_that_each_library_sends(gcs, moto, table):
    assert_all_read(gcs, table, gcs.options)
    assert moto.logins() == {"Bearer made-up-token"}


@pytest.mark.slow
def test_one_container_and_path_in_two_azure_accounts(azurite, monkeypatch, table):
    monkeypatch.setenv("AZURE_STORAGE_USE_EMULATOR", "true")
    monkeypatch.setenv("AZURITE_BLOB_STORAGE_URL", azurite)
    urls = [f"abfss://sales@{account}.dfs.core.windows.net/s.parquet" for account in ACCOUNTS]
    for account, frame in zip(ACCOUNTS, [FRAME, LATER], strict=True):
        azure_put(azurite, account, "sales", restype="container")
        frame.write_parquet(buffer := pa.BufferOutputStream())
        azure_put(azurite, account, "sales/s.parquet", buffer.getvalue().to_pybytes())
    options = {"account_key": AZURE_KEY}
    assert read_table(urls, ids="tid", storage_options=options).height == 4
    north, south = (file.place for file in list_files(urls, options))
    assert (by_polars(north).height, by_polars(south).height) == (3, 1)
    assert not north.is_same(south)
    assert north.is_same(Place.of("az://sales/s.parquet", options | {"account_name": "north"}))


@pytest.mark.slow
def test_an_azure_login_for_one_container(azure, table, monkeypatch):
    def login(rights):
        return azure.options | {"account_key": None, "sas_token": container_sas(azure.name, rights)}

    monkeypatch.setenv("AZURE_STORAGE_ACCOUNT_KEY", base64.b64encode(b"another").decode())
    assert_all_read(azure, table, login("rl"))
    azure.put({"s/1.parquet": FRAME, "s/2.parquet": LATER})
    assert azure.read("s", **login("rl")) == 4
    assert azure.read("s/1.parquet", **login("r")) == 3
    refuse_changed(list_files(f"{azure.url}/s/1.parquet", login("r")))
    result, url = mine_clhui(FRAME, minutil=1), f"{azure.url}/best.parquet"
    with pytest.raises(StorageError, match="Cannot write.*the login was refused"):
        write_results(result, url, storage_options=login("rl"))
    write_results(result, url, storage_options=login("cw"))
    assert read_results(url, storage_options=login("r")).equals(result)
    assert_all_fail(by_each_library(azure, table, login("cw")), "the login was refused")


@pytest.mark.slow
def test_an_azure_machine_with_no_identity_fails_in_seconds(azure, table):
    assert os.environ["AZURE_MSI_ENDPOINT"] == CLOSED
    readers = by_each_library(azure, table, azure.options | {"account_key": None})
    assert_all_fail(readers, "could not connect to get a login")


@pytest.mark.slow
def test_an_azure_connection_string(azure, azurite, table, monkeypatch):
    text = f"AccountName=north;AccountKey={AZURE_KEY};BlobEndpoint={azurite}/north;"
    assert_all_read(azure, table, {"connection_string": text})
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", text)
    assert_all_read(azure, table, None)


def test_a_link_is_sent_as_given():
    asked = []

    def answer(request):
        asked.append((request.path, request.headers["Authorization"]))
        return 200, {}, MONDAY.encode()

    signed_path = "/a%2Fb/%7Es.csv?sig=x%2Fy%3D%3d&se=10%3A00Z&all=a+b,*"
    with answering(answer) as address:
        assert read_table(address + signed_path, ids="tid").height == 3
        read_table(address.replace("//", "//ann:p%40ss@") + "/café 1.csv", ids="tid")
    basic = f"Basic {base64.b64encode(b'ann:p@ss').decode()}"
    assert asked == [(signed_path, None), ("/caf%C3%A9%201.csv", basic)]


@pytest.mark.parametrize(
    ("status", "headers", "said"),
    [
        (200, {"Content-Length": 999}, "IncompleteRead"),
        (403, {}, "the login was refused"),
        (500, {}, "the server answered 500"),
    ],
)
def test_a_link_that_fails_gives_no_rows(status, headers, said):
    with answering(lambda _: (status, headers, MONDAY.encode())) as address:
        link = f"{address}/s.csv?sig=made-up"
        assert_all_fail([lambda: read_table(link, ids="tid")], said)


def test_a_link_keeps_its_password_from_a_redirect_and_from_messages():
    with (
        answering(lambda r: (200, {}, str(r.headers["Authorization"]).encode())) as other,
        answering(lambda _: (302, {"Location": other}, b"")) as first,
    ):
        assert stores.download(first.replace("//", "//ann:made-up@")) == b"None"
    link = CLOSED.replace("//", "//127.0.0.1:made-up/x@") + "/s.csv"
    assert_all_fail([Place.of(link).read], "")
