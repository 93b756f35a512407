"""The keywords and frames as a type checker sees them. `options.py` says what each means."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypedDict, TypeVar, get_args

import polars as pl

from ..options import DECLARED, Algorithm, Every, Keep, Names, Nodes

Function = TypeVar("Function", bound=Callable[..., Any])


class ArrowStream(Protocol):
    """An Arrow table, a DuckDB relation, or anything else that exports Arrow batches."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


class DaskFrame(Protocol):
    def __dask_graph__(self) -> Any: ...


Untyped: TypeAlias = ArrowStream | DaskFrame
BasketLists: TypeAlias = Sequence[list[Any] | tuple[Any, ...] | set[Any] | frozenset[Any]]

if TYPE_CHECKING:  # importing pandas takes a third of a second, which Polars' users should not pay
    import pandas as pd
    import typing_extensions

    # The default is for a LazyFrame, which leaves the variable unsolved.
    FrameT = typing_extensions.TypeVar("FrameT", pl.DataFrame, pd.DataFrame, default=pl.DataFrame)
    AnyFrame: TypeAlias = pl.DataFrame | pl.LazyFrame | pd.DataFrame | ArrowStream | DaskFrame
    Prices: TypeAlias = Mapping[Any, Any] | pd.Series[Any] | AnyFrame
else:
    FrameT = TypeVar("FrameT")
    AnyFrame = pl.DataFrame | pl.LazyFrame | ArrowStream | DaskFrame
    Prices = Mapping | AnyFrame


Taxonomies: TypeAlias = AnyFrame | Sequence[AnyFrame]


class DataKeywords(TypedDict, total=False):
    tid: Names
    item: str | None
    qty: str | Literal[1] | None
    utility: str | pl.Expr | None
    unit_profit: str | Prices | None
    label: str | pl.Expr | None
    customer: str | None
    date: str | Literal[False] | None
    date_format: str | None
    within: Names | None
    fill_down: Names | None
    item_separator: str | None
    child: str
    parent: str
    levels: Names | None
    level_separator: str | None
    allow_multiple_parents: bool
    allow_category_sales: bool
    allow_split_baskets: bool
    allow_mixed_currencies: bool
    where: str | pl.Expr | None
    exclude: Nodes | None


class RunKeywords(TypedDict, total=False):
    every: Every | None
    window: int | None
    n_jobs: int | None
    progress: bool | None
    timeout: float | None


class FilterKeywords(RunKeywords, total=False):
    algorithm: Algorithm
    min_len: int | None
    max_len: int | None
    min_level: int | None
    max_level: int | None
    same_level: bool
    must_contain: Nodes | None
    distinct_at_level: int | None
    min_baskets: int | None
    min_adjusted_lift: float | None
    min_interest: float | None
    keep: Keep
    metrics: bool
    max_results: int | None


class SearchKeywords(FilterKeywords, total=False):
    top_k: int | None


class RuleKeywords(RunKeywords, total=False):
    min_confidence: float
    max_consequents: int


class CompanionKeywords(RunKeywords, total=False):
    min_level: int | None
    max_level: int | None
    min_baskets: int
    min_adjusted_lift: float


class CompareKeywords(RunKeywords, total=False):
    lag: int | None


class CoverKeywords(RunKeywords, total=False):
    pick: int | None


class CustomerKeywords(RunKeywords, total=False):
    lacking: Nodes | None


class DataAndCompare(DataKeywords, CompareKeywords): ...


class DataAndCover(DataKeywords, CoverKeywords): ...


class DataAndCustomers(DataKeywords, CustomerKeywords): ...


class DataAndCompanions(DataKeywords, CompanionKeywords): ...


class DataAndRun(DataKeywords, RunKeywords): ...


class DataAndFilters(DataKeywords, FilterKeywords): ...


class DataAndSearch(DataKeywords, SearchKeywords): ...


class DataAndRules(DataKeywords, RuleKeywords): ...


def spelled_out(**defaults: Any) -> Callable[[Function], Function]:
    """Put a function's `**keywords` in its signature and docstring, for `help` and notebooks."""

    def spell_out(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, keywords = signature.parameters.values()
        types = get_args(keywords.annotation)[0].__annotations__
        added = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=defaults.get(name, DECLARED[name].default),
                annotation=annotation,
            )
            for name, annotation in types.items()
        ]
        function.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
        meanings = "".join(f"\n    {name}: {DECLARED[name].metadata['meaning']}" for name in types)
        function.__doc__ = f"{inspect.getdoc(function)}\n\nKeyword Args:{meanings}"
        return function

    return spell_out
