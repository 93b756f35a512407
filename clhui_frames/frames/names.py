"""Finding a column by its name, and showing names in a message."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from ..errors import some
from .column_roles import look_like_data


class Places:
    """Looks up many names among many columns."""

    def __init__(self, columns: Iterable[str]) -> None:
        self.exact: dict[str, list[int]] = defaultdict(list)
        self.alike: dict[str, list[int]] = defaultdict(list)
        for place, column in enumerate(columns):
            self.exact[column].append(place)
            self.alike[folded(column)].append(place)

    def __call__(self, name: str) -> list[int]:
        """Where the columns of that name are, or else those that differ only in case and spaces."""
        return self.exact.get(name) or self.alike.get(folded(name), [])


def places_of(name: str, columns: Iterable[str]) -> list[int]:
    return Places(columns)(name)


def values_named(name: str, known: Mapping[str, str | None]) -> list[str | None]:
    """As for folders such as `store=7`, whose keys are found like columns."""
    values = list(known.values())
    return [values[place] for place in places_of(name, known)]


def folded(name: object) -> str:
    """A column's name without its case, outer spaces and line breaks."""
    return " ".join(str(name).split()).casefold()


def united(headers: Iterable[Sequence[str]]) -> list[str]:
    """The columns of several files. One that only differs in case from an earlier is that one."""
    columns, known = list[str](), set[str]()
    for header in headers:
        columns += [column for column in header if folded(column) not in known]
        known.update(map(folded, header))
    return columns


def is_unnamed(name: str) -> bool:
    """As the column that a saved pandas index becomes."""
    return name.strip() in ("", "Unnamed: 0")


def listing_of(columns: Sequence[str]) -> str:
    """What follows "Its columns are" in a message."""
    if look_like_data(columns):
        return f"not shown, as their {len(columns):,} names look like a row of data"
    return some((column[:40] for column in columns), 40)


def only(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """`select` would read a name such as `*` as a pattern, and `frame[[]]` is no rows."""
    return pl.DataFrame([frame[name] for name in names])
