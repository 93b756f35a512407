"""`clhui compile`: every kernel, for any processor of this architecture."""

import compileall
import subprocess
import sys
import time
from pathlib import Path

from ..core.aside import with_our_imports
from ..core.caching import writable_folder
from ..core.pool import Pool
from ..core.processors import ANY_PROCESSOR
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
        command = [sys.executable, "-P", "-W", "ignore", "-c", script]
        run = subprocess.run(command, env=environment, capture_output=True, text=True)
        if run.returncode:
            raise RuntimeError(f"Compiling failed:\n{run.stderr}")

    say(f"Compiling for any {ANY_PROCESSOR} processor, which takes about a minute on two cores")
    with Pool(RunOptions().threads) as pool:
        list(pool.map(rehearse, range(len(REHEARSALS))))
    compileall.compile_dir(package, quiet=2)
    say(f"Compiled into {folder} in {time.perf_counter() - started:.0f} s")
