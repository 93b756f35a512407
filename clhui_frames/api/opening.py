"""What a caller passes as `df` becomes a Dataset."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Number
from typing import Any

from ..analysis.analyst import Analyst
from ..analysis.given import GivenItemsets
from ..checks.suggestions import with_advice
from ..checks.worth import ask_about_worth
from ..core.progress import tracking
from ..engine.loading import load
from ..errors import InputError, some
from ..frames.kinds import FrameKind
from ..frames.tables import Frame, MissingColumnError
from ..inputs.layout import COMPUTED, find_layout
from ..inputs.lookups import as_taxonomy
from ..inputs.shapes import as_sales_table
from ..inputs.wide import as_long_table, looks_one_hot
from ..options import (
    DataOptions,
    Grouping,
    Minutil,
    RunOptions,
    SearchOptions,
    bundle_options,
    bundle_threshold,
    listed,
    split_keywords,
)
from ..search.head_start import get_search_ready
from .dataset import Dataset


def open_dataset(
    df: Frame,
    taxonomy_df: Frame,
    data: Mapping[str, Any],
    by: Grouping | None = None,
    given: GivenItemsets | None = None,
) -> Dataset[Any]:
    """`data` is the keywords that describe it. Without `by`, the groups are those of `given`."""
    if isinstance(df, Dataset):
        if late := [*data, *(["taxonomy_df"] * (taxonomy_df is not None))]:
            raise InputError(f"df is prepared already, so {some(late)} cannot apply to it.")
        return df
    return Dataset(open_sales(df, taxonomy_df, data, by, given))


def open_sales(
    df: Frame,
    taxonomy_df: Frame,
    data: Mapping[str, Any],
    by: Grouping | None = None,
    given: GivenItemsets | None = None,
) -> Analyst:
    options, by = DataOptions(**data), listed(by)
    taxonomy_table, table = as_taxonomy(taxonomy_df, options), as_sales_table(df)
    if given and not listed(by):
        by = given.groups_among(table.columns)
    if not table.is_file and looks_one_hot(table, options, by):
        table = as_long_table(table, options, by, flags_only=True)
    try:
        layout = find_layout(table, taxonomy_table, options, by)
        ask_about_worth(table, taxonomy_table, layout, options)
    except MissingColumnError as error:
        raise with_advice(error, table, taxonomy_table, options) from None
    with tracking(show=None) as progress:
        if table.parts:
            from ..engine.cluster.loading import load_partitions

            loaded = load_partitions(table, taxonomy_table, layout, options, progress)
        else:
            loaded = load(table, taxonomy_table, layout, options, progress)
    # A computed group has a type of its own, even where it takes the name of a `tid` column.
    own, computed = layout.sales, layout.sales.computed
    ids = [*own.by, *own.stored_tid, own.item, *listed(own.customer)]
    stored = [name for name in ids if not {name, name + COMPUTED} & {*computed}]
    return Analyst(loaded, FrameKind.of(table, stored))


@contextmanager
def opened(
    df: Frame,
    taxonomy_df: Frame,
    data: Mapping[str, Any],
    run: RunOptions,
    by: Grouping | None = None,
    given: GivenItemsets | None = None,
) -> Iterator[Dataset[Any]]:
    """`open_dataset` for one question, whose progress and timeout then cover the loading too."""
    with tracking(run.progress, run.timeout, run.threads):
        yield open_dataset(df, taxonomy_df, data, by, None if run.every else given)


def expect_search(options: SearchOptions, *, has_hierarchy: bool) -> None:
    """Call it before the sales are read."""
    if options.algorithm == "refine" and options.threads > 1:
        is_ranked = bool(options.top_k) and options.keep == "all"
        get_search_ready(is_flat=not has_hierarchy, is_ranked=is_ranked)


def bundle_keywords(
    keywords: Mapping[str, Any], taxonomy_df: object, minutil: Minutil | None
) -> tuple[dict[str, Any], SearchOptions]:
    """Those that describe the data, and the search's; checked before any sales are read."""
    data, search = split_keywords(keywords, DataOptions, SearchOptions)
    refuse_misplaced_number(taxonomy_df, "top_k")
    options = bundle_options(search)
    bundle_threshold(minutil)
    return data, options


def refuse_misplaced_number(taxonomy_df: object, keyword: str) -> None:
    is_share = isinstance(taxonomy_df, str) and taxonomy_df.strip().endswith("%")
    if isinstance(taxonomy_df, Number) or is_share:
        meant = f"{'minutil' if is_share else keyword}={taxonomy_df!r}"
        raise InputError(f"The second argument is the taxonomy. Did you mean {meant}?")
