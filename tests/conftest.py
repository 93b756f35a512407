import _thread
import os
import signal
import sys
import threading
import time
from contextlib import suppress

import psutil
import pytest

from tests.cases import KINDS

os.environ["MPLBACKEND"] = "agg"

MEMORY_CAP = 6 << 30


@pytest.fixture(params=KINDS)
def kind(request):
    """Turns a Polars frame into each kind of frame."""
    return KINDS[request.param]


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
