"""Every keyword, with its default and meaning. Checks, docstrings and flags come from here."""

import os
import re
import reprlib
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import Field, dataclass, field, fields, replace
from decimal import Decimal
from difflib import get_close_matches
from fractions import Fraction
from math import isfinite
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, Union, get_args

from .errors import InputError, some

if TYPE_CHECKING:  # `clhui --help` loads no frame library
    import pandas as pd
    import polars as pl

Names: TypeAlias = str | Iterable[str]
_Group: TypeAlias = Union[str, "pl.Expr", "pd.Grouper"]
Grouping: TypeAlias = _Group | Iterable[_Group]
Nodes: TypeAlias = str | int | Iterable[str | int]
Minutil: TypeAlias = int | float | Decimal | str
StorageOptions: TypeAlias = Mapping[str, Any] | None
Algorithm: TypeAlias = Literal["refine", "feacp", "feacp-lu", "clh-miner"]
Every: TypeAlias = Literal["day", "week", "month", "quarter", "year"]
Keep: TypeAlias = Literal["all", "closed", "maximal"]

Record = TypeVar("Record")

ALGORITHMS = get_args(Algorithm)

BUNDLE_MINUTIL = "0.03%"
BUNDLE_DEFAULTS: dict[str, Any] = {
    "top_k": 50,
    "min_len": 2,
    "max_len": 2,
    "min_baskets": 10,
    "min_adjusted_lift": 1.5,
    "min_interest": 1.1,
    "metrics": True,
}
ALL_PAIRS = {"top_k": None, "min_len": 2, "max_len": 2}
"""`explain_bundle` speaks of the list that these give, whatever the caller says."""

_TOLD_LIFT = "The adjusted lift is at least {}. Times chance allows for more, and may be lower."


def option(
    default: Any, group: str, takes: str | tuple[str, ...], meaning: str, told: str = ""
) -> Any:
    """Declare a keyword. `takes` is its choices, or the sort of value as `--help` names it.

    One that bears on which rows there are is `told` to a page's reader, with its value for `{}`.
    """
    about = {"group": group, "takes": takes, "meaning": meaning, "told": told}
    return field(default=default, metadata=about)


@dataclass(frozen=True)
class DataOptions:
    """The keywords that describe the data."""

    tid: Names = option(
        "tid",
        "columns",
        "COLUMNS",
        "The basket id: one column or several, such as receipt and trading_day.",
    )
    item: str | None = option("item", "columns", "COLUMN", "The product id.")
    qty: str | Literal[1] | None = option(
        None,
        "columns",
        "COLUMN",
        "The quantity, by default the column qty; 1 counts each line once.",
    )
    utility: "str | pl.Expr | None" = option(
        None, "columns", "COLUMN", "Each line's value: a column, or SQL such as 'sales - cost'."
    )
    unit_profit: Any = option(None, "columns", "COLUMN", "What the quantity is multiplied by.")
    label: "str | pl.Expr | None" = option(
        None, "columns", "COLUMN", "Display names, in either table."
    )
    customer: str | None = option(None, "columns", "COLUMN", "Who bought.")
    date: str | Literal[False] | None = option(
        None, "columns", "COLUMN", "When they bought. By default it is found by its type or name."
    )
    date_format: str | None = option(
        None, "columns", "TEXT", "How text spells its dates, such as %d/%m/%Y."
    )
    within: Names | None = option(
        None,
        "columns",
        "COLUMNS",
        "What else describes a basket. By default, stores and customers.",
    )
    fill_down: Names | None = option(
        None, "columns", "COLUMNS", "Columns whose empty cells repeat the cell above."
    )
    item_separator: str | None = option(
        None, "columns", "TEXT", "What joins the items, where a cell holds several."
    )
    child: str = option("child", "taxonomy", "COLUMN", "The taxonomy's nodes.")
    parent: str = option("parent", "taxonomy", "COLUMN", "Each node's parent.")
    levels: Names | None = option(
        None, "taxonomy", "COLUMNS", "The hierarchy as one column a level, top first."
    )
    level_separator: str | None = option(
        None, "taxonomy", "TEXT", "What joins a path in one column of levels, if not ' > '."
    )
    allow_multiple_parents: bool = option(
        False, "taxonomy", "", "Accept a graph in place of a tree."
    )
    allow_category_sales: bool = option(
        False, "taxonomy", "", "Accept lines sold on a node that has children."
    )
    allow_split_baskets: bool = option(
        False, "columns", "", "Merge a receipt's lines wherever they lie, and check nothing."
    )
    allow_mixed_currencies: bool = option(
        False, "columns", "", "The amounts are in one currency, whatever a currency column says."
    )
    where: "str | pl.Expr | None" = option(
        None, "filters", "SQL", "The lines to keep, such as: store = 'North' AND qty > 0."
    )
    exclude: Nodes | None = option(None, "filters", "NODES", "Drop these nodes' lines first.")

    def __post_init__(self) -> None:
        _check_values(self)
        if self.level_separator and len(listed(self.levels)) != 1:
            raise InputError("level_separator= parts a path, so levels= must name its one column.")


@dataclass(frozen=True)
class RunOptions:
    """The keywords of any question."""

    every: Every | None = option(
        None,
        "periods",
        get_args(Every),
        "Answer for each period, as a last group called period.",
        "Each period is a {}.",
    )
    window: int | None = option(
        None,
        "periods",
        "N",
        "Each group is its period with those before it, so many in all.",
        "A period's figures are those of a window of {}, which ends with it.",
    )
    n_jobs: int | None = option(-1, "search", "THREADS", "Threads; -1 is one for each core.")
    progress: bool | None = option(
        None, "search", "", "Show progress; by default on long work, as a bar or in the log."
    )
    timeout: float | None = option(None, "search", "SECONDS", "Past this, stop with an error.")

    def __post_init__(self) -> None:
        _check_values(self)
        for declared in fields(self):
            if (
                declared.metadata["group"] == "periods"
                and getattr(self, declared.name)
                and not self.every
            ):
                raise InputError(
                    f'{declared.name}= counts periods, so it needs every="week" or the like.'
                )

    @property
    def threads(self) -> int:
        """`n_jobs` as scikit-learn reads it: None is 1, -1 is all cores, -2 all but one."""
        jobs = self.n_jobs or 1
        affinity = getattr(os, "sched_getaffinity", None)
        cores = len(affinity(0)) if affinity else os.cpu_count() or 1
        return jobs if jobs > 0 else max(1, cores + 1 + jobs)


@dataclass(frozen=True)
class SearchOptions(RunOptions):
    """The keywords that describe the search."""

    top_k: int | None = option(
        None,
        "search",
        "N",
        "Only the best rows; needs no threshold.",
        "Each list was cut after its best {}.",
    )
    algorithm: Algorithm = option("refine", "search", ALGORITHMS, "All give the same rows.")
    min_len: int | None = option(
        None, "filters", "N", "The fewest members.", "A row has {} or more members."
    )
    max_len: int | None = option(
        None, "filters", "N", "The most members.", "A row has no more members than {}."
    )
    min_level: int | None = option(
        None,
        "filters",
        "N",
        "No member above this level.",
        "No member is broader than level {}, where 1 is the top.",
    )
    max_level: int | None = option(
        None,
        "filters",
        "N",
        "No member below this level.",
        "No member is finer than level {}, where 1 is the top.",
    )
    same_level: bool = option(
        False,
        "filters",
        "",
        "All members share one level.",
        "A row's members are all of one level.",
    )
    must_contain: Nodes | None = option(
        None,
        "filters",
        "NODES",
        "Some member is at or under each of these nodes.",
        "Each row has these, or something under them: {}.",
    )
    distinct_at_level: int | None = option(
        None,
        "filters",
        "N",
        "Members lie under different nodes of this level.",
        "A row's members are in different categories of level {}.",
    )
    min_baskets: int | None = option(
        None, "filters", "COUNT", "The fewest baskets.", "A row is in {} or more baskets."
    )
    min_adjusted_lift: float | None = option(
        None,
        "filters",
        "X",
        "A floor on lift with basket size held fixed.",
        _TOLD_LIFT,
    )
    min_interest: float | None = option(
        None,
        "filters",
        "X",
        "A floor on how far a row beats what its categories predict.",
        "Members meet at least {} times as often as their categories predict.",
    )
    keep: Keep = option(
        "all",
        "filters",
        get_args(Keep),
        "Drop rows that have a more specific one.",
        "Rows give way to more specific ones, by the rule called '{}'.",
    )
    metrics: bool = option(False, "search", "", "Add the measures as columns.")
    max_results: int | None = option(
        10_000_000, "search", "COUNT", "Past this many itemsets, stop with an error."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for low, high in [("min_len", "max_len"), ("min_level", "max_level")]:
            least, most = getattr(self, low), getattr(self, high)
            if least and most and least > most:
                raise InputError(f"{low}={least} is above {high}={most}, so no row could pass.")


@dataclass(frozen=True)
class RuleOptions(RunOptions):
    """The keywords of `association_rules`."""

    min_confidence: float = option(0.0, "filters", "X", "A floor on confidence, from 0 to 1.")
    max_consequents: int = option(1, "filters", "N", "The most members that a rule concludes.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.min_confidence <= 1:
            raise InputError(f"min_confidence must be from 0 to 1, not {self.min_confidence!r}.")


@dataclass(frozen=True)
class CompareOptions(RunOptions):
    """The keywords of `compare_itemsets`."""

    lag: int | None = option(
        None,
        "periods",
        "N",
        "How many periods back the baseline is. By default, one window.",
        "The baseline lies back by this many periods: {}.",
    )


@dataclass(frozen=True)
class CoverOptions(RunOptions):
    """The keywords of `cover_itemsets`."""

    pick: int | None = option(
        None,
        "search",
        "N",
        "Choose so many rows, each the one that adds most.",
        "Rows were picked, {} at most, each the one that added most to those before.",
    )


@dataclass(frozen=True)
class CustomerOptions(RunOptions):
    """The keywords of `find_customers`."""

    lacking: Nodes | None = option(
        None,
        "filters",
        "NODES",
        "Only the customers who never bought any of these.",
        "Only customers who never bought any of these are listed: {}.",
    )


@dataclass(frozen=True)
class CompanionOptions(RunOptions):
    """The keywords of `find_companions`."""

    top_k: int | None = option(
        10,
        "search",
        "N",
        "The most companions for each node.",
        "The companions of each were cut after the best {}.",
    )
    min_level: int | None = option(
        None,
        "filters",
        "N",
        "No companion above this level.",
        "No companion is broader than level {}, where 1 is the top.",
    )
    max_level: int | None = option(
        None,
        "filters",
        "N",
        "No companion below this level.",
        "No companion is finer than level {}, where 1 is the top.",
    )
    min_baskets: int = option(
        10, "filters", "COUNT", "The fewest baskets.", "A row is in {} or more baskets."
    )
    min_adjusted_lift: float = option(
        1.5,
        "filters",
        "X",
        "A floor on lift with basket size held fixed.",
        _TOLD_LIFT,
    )


_RECORDS = DataOptions, SearchOptions, RuleOptions, CompareOptions, CoverOptions, CustomerOptions
DECLARED = {f.name: f for record in _RECORDS for f in fields(record)}
"""Every keyword, by its name."""


@dataclass(frozen=True)
class Threshold:
    """`minutil`, exactly: an amount, or a share of the total."""

    value: Fraction
    is_share: bool
    written: str
    follows_nodes: bool = False
    """Whether a share is one of just the baskets that hold the nodes of `must_contain`."""

    @staticmethod
    def parse(minutil: object) -> "Threshold":
        # Going through text reads a float as it was typed: 0.1 is a tenth.
        written = str(minutil).strip()
        number = written.removesuffix("%").strip()
        if not re.fullmatch(r"[-+]?(\d+/[1-9]\d*|(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?)", number):
            raise InputError(
                f'minutil must be an amount such as 499.99 or a share such as "2%", '
                f"not {written[:40]!r}."
            )
        if Fraction(number) <= 0:
            raise InputError(f"minutil must be above zero, not {written}.")
        is_share = number != written
        return Threshold(Fraction(number) / (100 if is_share else 1), is_share, written)


def required_threshold(minutil: Minutil | None, options: SearchOptions) -> Threshold | None:
    """Parse `minutil`, which only `top_k` can do without."""
    if minutil is not None:
        return Threshold.parse(minutil)
    if options.top_k is None:
        raise InputError('Give a threshold, as minutil=500 or minutil="2%", or ask for top_k=100.')
    if options.keep != "all":
        raise InputError(f"keep={options.keep!r} needs minutil=: it compares all rows above it.")
    return None


def bundle_threshold(minutil: Minutil | None) -> Threshold:
    if minutil is None:
        return replace(Threshold.parse(BUNDLE_MINUTIL), follows_nodes=True)
    return Threshold.parse(minutil)


def bundle_options(keywords: Mapping[str, Any]) -> SearchOptions:
    """The defaults of `find_bundles`, under the keywords given."""
    longest = (
        {"max_len": max(2, keywords["min_len"])} if _is_number(keywords.get("min_len")) else {}
    )
    return options_of(SearchOptions, {**BUNDLE_DEFAULTS, **longest, **keywords})


def two_names(pair: Nodes) -> list[Any]:
    if len(names := listed(pair)) != 2:
        raise InputError(f"pair must be two products or categories, not {reprlib.repr(pair)}.")
    return names


def options_of(record: type[Record], keywords: Mapping[str, Any]) -> Record:
    """Check keywords that must all belong to one record."""
    return record(**split_keywords(keywords, record)[0])


def listed(value: Any) -> list[Any]:
    """None, one value or several, as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def split_keywords(keywords: Mapping[str, Any], *records: type) -> list[dict[str, Any]]:
    """Deal flat keywords out to the records that declare them."""
    declared = [[option.name for option in fields(record)] for record in records]
    known = [name for names in declared for name in names]
    for name in keywords:
        if name not in known:
            if name in {declared.name for declared in fields(DataOptions)}:
                raise TypeError(f"{name}= describes the data, so it goes to prepare.")
            nearest = get_close_matches(name, known, 1)
            hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
            raise TypeError(f"unexpected keyword argument {name!r}.{hint}")
    return [{name: keywords[name] for name in names if name in keywords} for names in declared]


def _check_values(record: Any) -> None:
    """Refuse bad values, and store the others as plain integers and lists."""
    for declared in fields(record):
        value, takes = getattr(record, declared.name), declared.metadata["takes"]
        if value is None and (declared.default is None or "None" in str(declared.type)):
            continue
        if takes in ("COLUMNS", "NODES"):
            value = listed(value)
        elif takes in ("N", "COUNT", "THREADS") and _is_number(value) and value == int(value):
            value = int(value)
        if expected := _violated(declared, value):
            raise InputError(f"{declared.name} must be {expected}, not {reprlib.repr(value)}.")
        object.__setattr__(record, declared.name, value)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool) and isfinite(value)


def _violated(declared: Field[Any], value: Any) -> str | None:
    """What the value should have been, if it is not."""
    is_whole = type(value) is int
    match declared.metadata["takes"]:
        case tuple(choices) if value not in choices:
            return f"one of {some(choices)}"
        case "" if value not in (True, False):
            return "True or False"
        case "N" if not (is_whole and value >= 1):
            return "a whole number from 1"
        case "COUNT" if not (is_whole and value >= 0):
            return "a whole number from 0"
        case "THREADS" if not (is_whole and value != 0):
            return "a number of threads, or -1 for one a core"
        case "X" if not _is_number(value):
            return "a number"
        case "COLUMN" if not isinstance(value, Hashable) and declared.name != "unit_profit":
            return "a column's name"
        case "COLUMN" if value is True:
            return "a column's name"
        case "SQL" if not (isinstance(value, str) or hasattr(value, "meta")):
            return "SQL text or a Polars expression"
        case "SECONDS" if not (_is_number(value) and value > 0):
            return "a number of seconds above zero"
        case "TEXT" if not (isinstance(value, str) and value):
            return "some text"
        case "COLUMNS" if any(hasattr(name, "meta") for name in listed(value)):
            return "names of columns, and no expression"
        case "COLUMNS" if not value and declared.name not in ("within", "fill_down"):
            return "a column or a list of columns"
    return None
