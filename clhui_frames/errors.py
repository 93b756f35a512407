"""The errors that a caller handles, and the wording that messages share."""

import re
import warnings
from collections.abc import Iterable
from inspect import currentframe
from itertools import islice
from traceback import walk_stack

PACKAGE = __name__.partition(".")[0]

SHOWN = 5
"""How many of the offending values a message quotes."""


class InputError(ValueError):
    """The data or an option cannot be used as given. The message says what to change."""


class StorageError(InputError):
    """A store failed to list, give or take a file. No answer may then rest on the other files."""


class TooManyResultsError(RuntimeError):
    """More itemsets reach the threshold than `max_results` allows."""


class TooManyCandidatesError(TooManyResultsError):
    """Too many itemsets would have to be recounted to tell how many are results."""


class InputWarning(UserWarning):
    """The answer was computed, but something in the data may not be what was meant."""


class NoSalesWarning(InputWarning):
    """No line is left to answer from. The command makes this an error."""


def some(values: Iterable[object], limit: int = SHOWN) -> str:
    """Quote the first few values: `'a', 'b', ...`."""
    first = list(islice(values, limit + 1))
    return ", ".join(map(repr, first[:limit])) + (", ..." if len(first) > limit else "")


def counted(number: int, noun: str) -> str:
    """Put a number before a noun: `1 row`, `1,200 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def without_secrets(text: str) -> str:
    """Each URL in a text, less its query and its login. Azure's `container@account` is no login."""
    text = re.sub(r"(\w://[^\s?]*)\?\S*[^\s'\",.:]", r"\1", text)
    return re.sub(
        r"(?<=\w://)[^\s/:]+:(?!\d+/)\S*@|(?:(?<=http://)|(?<=https://))[^\s/]*@", "", text
    )


def warn(message: str, category: type[InputWarning] = InputWarning) -> None:
    """Issue a warning that points at the caller's line, however deep we are."""
    # Other modules' frames, such as contextlib's, may lie between ours.
    frames = enumerate(walk_stack(currentframe()), 1)
    ours = [n for n, (f, _) in frames if f.f_globals.get("__name__", "").startswith(f"{PACKAGE}.")]
    warnings.warn(message, category, stacklevel=max(ours) + 1)
