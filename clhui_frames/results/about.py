"""What was read and asked, for the reader of a page or a workbook."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple, TypeAlias

CAVEAT = (
    "Rows can overlap, as one basket may count in several, so do not add their figures up. Being "
    "bought together is a pattern, not a cause: only a test shows what a promotion would add."
)

FEWEST_BASKETS_NAMED = 10
"""These files get mailed. A node in fewer baskets may be named after one person's order, so they
name it only where it is in the result's rows."""


class Fact(NamedTuple):
    value: str
    meaning: str = ""


Facts: TypeAlias = Mapping[str, Fact]
NO_FACTS: Facts = MappingProxyType({})
