"""The `clhui` command."""

import os
import sys
import warnings
from collections.abc import Sequence

from ..errors import InputError, TooManyResultsError
from .arguments import build_parser, in_flags


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    try:
        from .commands import run  # only now, so that --help loads no frame library

        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: _tell("warning", message)
            run(arguments)
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, TooManyResultsError, OSError) as error:
        _tell("error", error)
        return 2
    except KeyboardInterrupt:
        print("clhui: interrupted", file=sys.stderr, flush=True)
        os._exit(130)  # a normal exit would wait for a thread that is still compiling
    return 0


def _tell(severity: str, message: object) -> None:
    from .terminal import say

    say(f"clhui: {severity}: {in_flags(str(message))}")
