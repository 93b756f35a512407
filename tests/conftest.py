import _thread
import atexit
import csv
import os
import re
import shlex
import signal
import socket
import sys
import threading
import time
from collections import defaultdict
from contextlib import nullcontext, suppress

import dask.dataframe as dd
import psutil
import pytest

from clhui_frames.cli import commands, main
from tests.cases import KINDS

os.environ["MPLBACKEND"] = "agg"

# No test may reach a real store, or ask the machine for its login. Every endpoint is a port that we
# hold and never listen on, and so is the proxy for any address but our own.
_closed = socket.socket()
_closed.bind(("127.0.0.1", 0))
atexit.register(_closed.close)
CLOSED = f"http://127.0.0.1:{_closed.getsockname()[1]}"
for name in list(os.environ):
    if re.match(r"AWS_|AZUR|GOOGLE_|GCE_|SERVICE_ACCOUNT|IDENTITY_|\w+_PROXY$", name.upper()):
        del os.environ[name]
os.environ.update(
    HTTP_PROXY=CLOSED,
    HTTPS_PROXY=CLOSED,
    NO_PROXY="127.0.0.1,localhost",
    AWS_ACCESS_KEY_ID="made-up",
    AWS_SECRET_ACCESS_KEY="made-up",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_ENDPOINT_URL=CLOSED,
    AWS_ALLOW_HTTP="true",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_METADATA_ENDPOINT=CLOSED,
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    AZURE_STORAGE_ENDPOINT=CLOSED,
    AZURE_MSI_ENDPOINT=CLOSED,
    GOOGLE_BASE_URL=CLOSED,
    GOOGLE_BEARER_TOKEN="made-up",
    GCE_METADATA_HOST=CLOSED.removeprefix("http://"),
    GCE_METADATA_IP=CLOSED.removeprefix("http://"),
)

MEMORY_CAP = 6 << 30


def repeat(value):
    return pytest.param(value, marks=pytest.mark.repeat)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that takes a `seed` is quick for the first two, and a repeat for the others."""
    first = defaultdict(list)
    for item in items:
        seed = getattr(getattr(item, "callspec", None), "params", {}).get("seed")
        own = first[item.path, item.originalname]
        if seed is not None and seed not in own:
            own.append(seed) if len(own) < 2 else item.add_marker(pytest.mark.repeat)


@pytest.fixture(params=["first", repeat("other")])
def seeds(request):
    """Like `range`, in two runs: the first fifth, and then the others."""
    return lambda count: range(count // 5) if request.param == "first" else range(count // 5, count)


@pytest.fixture(params=KINDS)
def kind(request):
    """Turns a Polars frame into each kind of frame."""
    return KINDS[request.param]


@pytest.fixture(params=["polars", "lazy", "pandas", repeat("arrow"), "stream", repeat("dask")])
def any_kind(request):
    """Like `kind`, with those that are read once or in parts."""
    more = {
        "dask": lambda frame: dd.from_pandas(frame.to_pandas(), 3),
        "stream": lambda frame: frame.to_arrow().to_reader(max_chunksize=2),
    }
    return (KINDS | more)[request.param]


@pytest.fixture
def clhui(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def clhui(*arguments, status=0):
        try:
            returned = main(list(map(str, arguments)))
        except SystemExit as stop:
            returned = stop.code
        printed = capsys.readouterr()
        assert returned == status, printed.err
        return printed

    return clhui


@pytest.fixture(params=["here", repeat("dask")])
def mine(request, clhui, monkeypatch):
    """Runs `clhui mine --minutil 1`, in one process and in parts on Dask's default scheduler.

    It gives each itemset's utility; or with `refused`, checks the error. Warnings must be expected.
    """
    monkeypatch.setattr(commands, "scheduler", lambda _: nullcontext())
    where = ["--scheduler", "local"] * (request.param == "dask")

    def mine(flags, *, refused=None, warned=None):
        printed = clhui(
            "mine", *shlex.split(flags), "--minutil", 1, *where, status=2 * bool(refused)
        )
        said = [line for line in printed.err.splitlines() if line.startswith(("clhui:", "Try:"))]
        expected = refused or warned
        assert re.search(expected, "\n".join(said), re.DOTALL) if expected else not said, said
        if refused:
            return said[-1]
        assert len(said) == bool(warned), said
        rows = csv.reader(printed.out.splitlines()[1:])
        return {" ".join(row[:-2]).replace(" | ", "+"): float(row[-2]) for row in rows}

    return mine


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Writes files in the working folder, from text, bytes or a frame."""
    monkeypatch.chdir(tmp_path)

    def files(contents):
        for name, content in contents.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if hasattr(content, "write_parquet"):
                content.write_parquet(path)
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    return files


@pytest.fixture
def press_ctrl_c():
    """A shell's background job starts with SIGINT ignored, so the handler is set here."""
    inherited, timers = signal.signal(signal.SIGINT, signal.default_int_handler), []

    def press(after):
        timers.append(threading.Timer(after, _thread.interrupt_main))
        timers[-1].start()

    yield press
    for timer in timers:
        timer.cancel()
    signal.signal(signal.SIGINT, inherited)


@pytest.fixture(scope="session", autouse=True)
def cap_memory():
    """Ends the process, with its children, before a runaway test can fill the machine."""

    def watch(me):
        while True:
            time.sleep(0.5)
            with suppress(psutil.Error):
                family = [*me.children(recursive=True), me]
                if sum(process.memory_info().rss for process in family) > MEMORY_CAP:
                    test = os.environ.get("PYTEST_CURRENT_TEST")
                    print(f"{test} passed the cap on memory", file=sys.__stderr__, flush=True)
                    for process in family:
                        process.kill()

    threading.Thread(target=watch, args=[psutil.Process()], daemon=True).start()
