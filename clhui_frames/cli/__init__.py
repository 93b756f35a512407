"""The `clhui` command."""

import gc
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from ..errors import InputError, NoSalesWarning, TooManyResultsError
from .arguments import build_parser
from .wording import command_with, in_flags


def command() -> NoReturn:
    """As a process of its own. Its million objects are nearly all those of modules, and looking
    through them for garbage, as they are made and at the end, would take a fifth of a run."""
    gc.set_threshold(500_000)
    # Polars would fetch 256 KB of each Parquet file in a store, even of one that it then skips.
    os.environ.setdefault("POLARS_CLOUD_FOOTER_READ_SIZE", "16384")
    status = main()
    gc.freeze()
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    typed = sys.argv[1:] if argv is None else argv
    arguments = build_parser().parse_args(typed)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows lacks most characters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Only now, so that --help loads no frame library.
        from ..checks.suggestions import AdviceError
        from .commands import run
        from .terminal import say

        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            if arguments.command != "summary":  # an empty report must not replace the last one
                warnings.simplefilter("error", NoSalesWarning)
            warnings.showwarning = lambda message, *_, **__: say(
                f"clhui: warning: {in_flags(str(message))}"
            )
            run(arguments)
    except KeyboardInterrupt:
        print("clhui: interrupted", file=sys.stderr, flush=True)
        os._exit(130)  # a normal exit would wait for a thread that is still compiling
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, NoSalesWarning, TooManyResultsError, OSError) as error:
        problem = error.problem if isinstance(error, AdviceError) else str(error)
        problem = re.sub(r"^\[Errno \d+\] ", "", problem)
        say(f"clhui: error: {in_flags(problem)}")
        if isinstance(error, AdviceError):
            say(f"Try: {command_with(typed, error.keywords)}")
        return 2
    return 0
