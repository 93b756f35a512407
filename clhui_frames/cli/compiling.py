"""`clhui compile`: every kernel, for any processor of this architecture."""

import compileall
import sys
import time
from pathlib import Path
from subprocess import PIPE, Popen

from ..core.aside import ENDS_WITH_PARENT, with_our_imports
from ..core.caching import writable_folder
from ..core.processors import ANY_PROCESSOR
from ..core.progress import Progress
from ..core.threads import in_threads
from ..errors import PACKAGE, InputError
from ..options import RunOptions
from .rehearsals import REHEARSALS
from .terminal import say


def compile_kernels() -> None:
    """In other processes, since Numba fixes its target when it is imported."""
    if (folder := writable_folder()) is None:
        raise InputError("There is no folder to write to. Set NUMBA_CACHE_DIR to one.")
    started, package = time.perf_counter(), Path(__file__).parents[1]
    environment = with_our_imports() | {"NUMBA_CPU_NAME": ANY_PROCESSOR, "NUMBA_CPU_FEATURES": ""}

    def rehearse(number: int) -> None:
        script = f"from {PACKAGE}.cli.rehearsals import REHEARSALS; REHEARSALS[{number}]()"
        command = [sys.executable, "-P", "-W", "ignore", "-c", ENDS_WITH_PARENT + script]
        with Popen(command, env=environment, stdin=PIPE, stderr=PIPE, text=True) as child:
            assert child.stderr
            said = child.stderr.read()
            if child.wait():
                raise RuntimeError(f"Compiling failed:\n{said}")

    say(f"Compiling for any {ANY_PROCESSOR} processor, which takes about a minute on two cores")
    list(in_threads(rehearse, range(len(REHEARSALS)), RunOptions().threads, Progress()))
    compileall.compile_dir(package, quiet=2)
    say(f"Compiled into {folder} in {time.perf_counter() - started:.0f} s")
