"""The functions that take the sales."""

from numbers import Number
from typing import Any

from ..engine.loading import load
from ..errors import InputError, some
from ..frames.tables import Frame, PartitionedTable, as_table
from ..inputs.layout import find_layout
from ..options import (
    BUNDLE_DEFAULTS,
    BUNDLE_MINUTIL,
    DataOptions,
    Minutil,
    Names,
    SearchOptions,
    bundle_options,
    listed,
    required_threshold,
    split_keywords,
    takes_keywords,
)
from .dataset import Dataset


@takes_keywords(DataOptions, SearchOptions)
def mine_clhui(
    df: Frame,
    taxonomy_df: Frame = None,
    minutil: Minutil | None = None,
    *,
    by: Names | None = None,
    **keywords: Any,
) -> Frame:
    """Find every combination of products and categories that is worth `minutil` or more.

    An itemset's utility is what its members earn in the baskets that contain them all. Rows
    overlap, so their utilities must not be added up.

    Args:
        df: The sales, a row for each line: a pandas, Polars or Dask frame, or an Arrow table.
        taxonomy_df: Children and parents, or a product table with `levels=`. Without either,
            plain high-utility itemsets are mined.
        minutil: An amount, or a share of the total utility such as "2%".
        by: Columns of `df` whose groups (stores, months) are each mined on their own.

    Returns:
        A frame of the kind of `df` with `itemset`, `utility` and `levels`, highest utility first.

    Raises:
        InputError: The data or an option cannot be used as given.
        TooManyResultsError: More than `max_results` itemsets reach the threshold.
    """
    data, search = split_keywords(keywords, DataOptions, SearchOptions)
    _refuse_misplaced_number(taxonomy_df, "minutil")
    options = SearchOptions(**search)
    required_threshold(minutil, options)  # fail before the sales are read
    return load_dataset(df, taxonomy_df, data, by).mine(minutil, **vars(options))


@takes_keywords(DataOptions)
def prepare(df: Frame, taxonomy_df: Frame = None, **keywords: Any) -> Dataset:
    """Check and convert the data once, to mine it many times or to see its `summary()`."""
    return load_dataset(df, taxonomy_df, *split_keywords(keywords, DataOptions))


@takes_keywords(DataOptions, SearchOptions, **BUNDLE_DEFAULTS)
def find_bundles(
    df: Frame,
    taxonomy_df: Frame = None,
    top_k: int | None = BUNDLE_DEFAULTS["top_k"],
    *,
    minutil: Minutil = BUNDLE_MINUTIL,
    by: Names | None = None,
    **keywords: Any,
) -> Frame:
    """Find the most valuable combinations that are really bought together, with their measures.

    A bundle meets in more baskets than their sizes, its members' categories or chance explain.
    Each idea appears once, at the levels where it is worth most. There are up to `top_k` rows, and
    none when there are none. A bundle is an association, not a cause.
    """
    data, search = split_keywords({**keywords, "top_k": top_k}, DataOptions, SearchOptions)
    _refuse_misplaced_number(taxonomy_df, "top_k")
    options = bundle_options(search)
    required_threshold(minutil, options)
    return load_dataset(df, taxonomy_df, data, by).find_bundles(minutil=minutil, **vars(options))


@takes_keywords(DataOptions)
def measure_itemsets(
    itemsets: Any, df: Frame, taxonomy_df: Frame = None, *, n_jobs: int | None = -1, **keywords: Any
) -> Frame:
    """The utility and measures of given itemsets in this data, in the order given.

    `itemsets` is a result frame, or a list of lists of ids or labels. A member that the data does
    not know is in no basket, and is named in a warning.
    """
    return prepare(df, taxonomy_df, **keywords).measure_itemsets(itemsets, n_jobs=n_jobs)


@takes_keywords(DataOptions)
def association_rules(
    result: Any,
    df: Frame,
    taxonomy_df: Frame = None,
    *,
    min_confidence: float = 0.0,
    n_jobs: int | None = -1,
    **keywords: Any,
) -> Frame:
    """For each row of a result and each member, the rule from the other members to that one.

    The columns are mlxtend's `antecedents`, `consequents`, `support`, `confidence` and `lift`, and
    the whole itemset's `utility`.
    """
    dataset = prepare(df, taxonomy_df, **keywords)
    return dataset.association_rules(result, min_confidence=min_confidence, n_jobs=n_jobs)


def load_dataset(
    df: Frame, taxonomy_df: Frame, data: dict[str, Any], by: Names | None = None
) -> Dataset:
    if isinstance(df, Dataset):
        given = [
            *data,
            *(["taxonomy_df"] * (taxonomy_df is not None)),
            *(["by"] * bool(listed(by))),
        ]
        if given:
            raise InputError(f"df is prepared already, so {some(given)} cannot apply to it.")
        return df
    options = DataOptions(**data)
    taxonomy_table = None
    if taxonomy_df is not None:
        taxonomy_table = as_table(taxonomy_df, "taxonomy_df", is_small=True)
    table = as_table(df, "df")
    layout = find_layout(table, taxonomy_table, options, by)
    if isinstance(table, PartitionedTable):
        from ..engine.cluster.loading import load_partitions

        return Dataset(load_partitions(table, taxonomy_table, layout, options), table.kind)
    return Dataset(load(table, taxonomy_table, layout, options), table.kind)


def _refuse_misplaced_number(taxonomy_df: object, keyword: str) -> None:
    is_share = isinstance(taxonomy_df, str) and taxonomy_df.strip().endswith("%")
    if isinstance(taxonomy_df, Number) or is_share:
        meant = f"{'minutil' if is_share else keyword}={taxonomy_df!r}"
        raise InputError(f"The second argument is the taxonomy. Did you mean {meant}?")
