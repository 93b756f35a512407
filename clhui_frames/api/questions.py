"""The functions that take the sales. Each opens them, and calls the Dataset's method.

Each has two overloads: pandas and Polars frames give their own kind back, and the libraries that
have no types of their own give `Any`. Options are checked before the sales are read.
"""

from typing import Any, TypeAlias, Unpack, overload

import polars as pl

from ..analysis.given import GivenItemsets
from ..errors import InputError
from ..options import (
    BUNDLE_DEFAULTS,
    DataOptions,
    Grouping,
    Minutil,
    RuleOptions,
    RunOptions,
    SearchOptions,
    listed,
    required_threshold,
    split_keywords,
)
from .dataset import Dataset, ItemsetsLike, analyst_of
from .keywords import (
    AnyFrame,
    BasketLists,
    DataAndFilters,
    DataAndRules,
    DataAndRun,
    DataAndSearch,
    DataKeywords,
    FrameT,
    Taxonomies,
    Untyped,
    spelled_out,
)
from .opening import bundle_keywords, expect_search, open_dataset, opened, refuse_misplaced_number

Typed: TypeAlias = FrameT | Dataset[FrameT] | pl.LazyFrame
Sales: TypeAlias = AnyFrame | BasketLists | Dataset[Any]


@overload
def mine_clhui(
    df: Typed[FrameT],
    taxonomy_df: Taxonomies | None = None,
    minutil: Minutil | None = None,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndSearch],
) -> FrameT: ...
@overload
def mine_clhui(
    df: Untyped | BasketLists,
    taxonomy_df: Taxonomies | None = None,
    minutil: Minutil | None = None,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndSearch],
) -> Any: ...
@spelled_out()
def mine_clhui(
    df: Sales,
    taxonomy_df: Taxonomies | None = None,
    minutil: Minutil | None = None,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndSearch],
) -> Any:
    """Find every combination of products and categories that is worth `minutil` or more.

    An itemset's utility is what its members earn in the baskets that contain them all. Rows
    overlap, so their utilities must not be added up.

    Args:
        df: The sales, a row for each line: a pandas, Polars or Dask frame, or an Arrow table.
            It may also be a table of flags with a column for each item, or a list of baskets.
        taxonomy_df: Children and parents, a product table with `levels=`, or a list of tables to
            join. Without a hierarchy, plain high-utility itemsets are mined.
        minutil: An amount, or a share of the total utility such as "2%".
        by: Columns of `df` whose groups (stores, months) are each mined on their own.

    Returns:
        A frame of the kind of `df` with `itemset`, `utility` and `levels`, highest utility first.

    Raises:
        InputError: The data or an option cannot be used as given.
        TooManyResultsError: More than `max_results` itemsets reach the threshold.

    Examples:
        >>> import pandas as pd
        >>> lines = [(1, "tea", 2), (1, "jam", 4), (2, "cola", 1), (2, "jam", 4)]
        >>> sales = pd.DataFrame(lines, columns=["tid", "item", "utility"])
        >>> edges = [("tea", "Drinks"), ("cola", "Drinks"), ("jam", None)]
        >>> taxonomy = pd.DataFrame(edges, columns=["child", "parent"])
        >>> mine_clhui(sales, taxonomy, minutil=6)
                 itemset  utility  levels
        0  (Drinks, jam)       11  (1, 1)
        1         (jam,)        8    (1,)
        2     (jam, tea)        6  (1, 2)
    """
    data, search = split_keywords(keywords, DataOptions, SearchOptions)
    refuse_misplaced_number(taxonomy_df, "minutil")
    options, by = SearchOptions(**search), listed(by)
    required_threshold(minutil, options)
    if not isinstance(df, Dataset):
        expect_search(options, has_hierarchy=taxonomy_df is not None or "levels" in data)
    with opened(df, taxonomy_df, data, options, by) as dataset:
        return dataset.mine(minutil, by=by, **vars(options))


@overload
def prepare(
    df: Typed[FrameT],
    taxonomy_df: Taxonomies | None = None,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataKeywords],
) -> Dataset[FrameT]: ...
@overload
def prepare(
    df: Untyped | BasketLists,
    taxonomy_df: Taxonomies | None = None,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataKeywords],
) -> Dataset[Any]: ...
@spelled_out()
def prepare(
    df: Sales,
    taxonomy_df: Taxonomies | None = None,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataKeywords],
) -> Dataset[Any]:
    """Check and convert the data once, to ask it many questions or to see its `summary()`.

    Args:
        df: The sales, as for `mine_clhui`.
        taxonomy_df: The taxonomy, as for `mine_clhui`.
        by: The columns or expressions that later questions may group on. A date, a period or a
            store also tells baskets apart: one receipt number in two stores is then two baskets.

    Examples:
        >>> import pandas as pd
        >>> lines = [("N", 1, "tea", 1), ("N", 1, "jam", 1), ("S", 2, "tea", 1)]
        >>> sales = pd.DataFrame(lines, columns=["store", "tid", "item", "qty"])
        >>> data = prepare(sales, by="store")
        >>> data.mine(top_k=1, by="store")
          store     itemset  utility  levels
        0     N  (jam, tea)        2  (1, 1)
        1     S      (tea,)        1    (1,)
    """
    (data,) = split_keywords(keywords, DataOptions)
    if isinstance(df, Dataset) and listed(by):
        raise InputError("df is prepared already, so 'by' cannot apply to it.")
    dataset = open_dataset(df, taxonomy_df, data, by)
    analyst_of(dataset).data.sales.keep_index()
    return dataset


@overload
def find_bundles(
    df: Typed[FrameT],
    taxonomy_df: Taxonomies | None = None,
    top_k: int | None = BUNDLE_DEFAULTS["top_k"],
    *,
    minutil: Minutil | None = None,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndFilters],
) -> FrameT: ...
@overload
def find_bundles(
    df: Untyped | BasketLists,
    taxonomy_df: Taxonomies | None = None,
    top_k: int | None = BUNDLE_DEFAULTS["top_k"],
    *,
    minutil: Minutil | None = None,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndFilters],
) -> Any: ...
@spelled_out(**BUNDLE_DEFAULTS)
def find_bundles(
    df: Sales,
    taxonomy_df: Taxonomies | None = None,
    top_k: int | None = BUNDLE_DEFAULTS["top_k"],
    *,
    minutil: Minutil | None = None,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndFilters],
) -> Any:
    """Find the most valuable combinations that are really bought together, with their measures.

    A bundle meets in more baskets than chance, their sizes, its members' categories, and the
    dates, stores and customers in the sales explain. Each idea appears once, at the levels where
    the evidence is strongest, and the highest `attach_value` comes first. A bundle is an
    association, not a cause. Give `customer=` if you can, so that no single regular makes one.
    `explain_bundle` says why a pair is missing.

    Args:
        df: The sales, as for `mine_clhui`.
        taxonomy_df: The taxonomy, as for `mine_clhui`.
        top_k: The most rows to return. There are fewer, or none, when fewer pass.
        minutil: The least that a bundle must be worth. By default it is 0.03% of the total, or with
            `must_contain` of the baskets that hold those nodes.
        by: Columns of `df` whose groups each get their own bundles.

    Examples:
        >>> import pandas as pd
        >>> baskets = [["tea", "jam"], ["milk", "eggs"], ["milk", "rice"], ["eggs", "rice"]] * 50
        >>> sales = pd.DataFrame({"tid": range(200), "item": baskets, "qty": 1}).explode("item")
        >>> find_bundles(sales)[["itemset", "baskets", "lift"]]
              itemset  baskets  lift
        0  (jam, tea)       50   4.0
    """
    data, options = bundle_keywords({**keywords, "top_k": top_k}, taxonomy_df, minutil)
    by = listed(by)
    with opened(df, taxonomy_df, data, options, by) as dataset:
        return dataset.find_bundles(minutil=minutil, by=by, **vars(options))


@overload
def measure_itemsets(
    itemsets: ItemsetsLike,
    df: Typed[FrameT],
    taxonomy_df: Taxonomies | None = None,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndRun],
) -> FrameT: ...
@overload
def measure_itemsets(
    itemsets: ItemsetsLike,
    df: Untyped | BasketLists,
    taxonomy_df: Taxonomies | None = None,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndRun],
) -> Any: ...
@spelled_out()
def measure_itemsets(
    itemsets: ItemsetsLike,
    df: Sales,
    taxonomy_df: Taxonomies | None = None,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndRun],
) -> Any:
    """The utility and measures of given itemsets in this data, in the order given.

    Args:
        itemsets: A result frame, or a list of lists of ids or labels. Each row of a grouped result
            is measured in its own group. A member that the data does not know is in no basket, and
            is named in a warning.
        df: The sales, as for `mine_clhui`.
        taxonomy_df: The taxonomy, as for `mine_clhui`.
        by: Columns of `df`. Every itemset is then measured in every group.

    Examples:
        >>> import pandas as pd
        >>> lines = [(1, "tea", 2), (1, "jam", 4), (2, "tea", 1)]
        >>> sales = pd.DataFrame(lines, columns=["tid", "item", "qty"])
        >>> measure_itemsets([["tea", "jam"]], sales)[["itemset", "utility", "support"]]
              itemset  utility  support
        0  (jam, tea)        6      0.5
    """
    data, run = split_keywords(keywords, DataOptions, RunOptions)
    options, by = RunOptions(**run), listed(by)
    given: Any = GivenItemsets.of(itemsets)  # read once, as it may be a stream
    with opened(df, taxonomy_df, data, options, by, given) as dataset:
        return dataset.measure_itemsets(given, by=by, **vars(options))


@overload
def association_rules(
    result: ItemsetsLike,
    df: Typed[FrameT],
    taxonomy_df: Taxonomies | None = None,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndRules],
) -> FrameT: ...
@overload
def association_rules(
    result: ItemsetsLike,
    df: Untyped | BasketLists,
    taxonomy_df: Taxonomies | None = None,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndRules],
) -> Any: ...
@spelled_out()
def association_rules(
    result: ItemsetsLike,
    df: Sales,
    taxonomy_df: Taxonomies | None = None,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndRules],
) -> Any:
    """For each row of a result and each member, the rule from the other members to that one.

    With `max_consequents` above 1, there are also rules to each set of up to that many members.

    Args:
        result: The itemsets, as for `measure_itemsets`.
        df: The sales, as for `mine_clhui`.
        taxonomy_df: The taxonomy, as for `mine_clhui`.
        by: Columns of `df`. Every rule is then measured in every group.

    Returns:
        mlxtend's `antecedents`, `consequents`, `support`, `confidence` and `lift`, and the whole
            itemset's `utility`.

    Examples:
        >>> import pandas as pd
        >>> lines = [(1, "tea", 2), (1, "jam", 4), (2, "tea", 1)]
        >>> sales = pd.DataFrame(lines, columns=["tid", "item", "qty"])
        >>> association_rules([["tea", "jam"]], sales)
          antecedents consequents  support  confidence  lift  utility
        0      (tea,)      (jam,)      0.5         0.5   1.0        6
        1      (jam,)      (tea,)      0.5         1.0   1.0        6
    """
    data, run = split_keywords(keywords, DataOptions, RuleOptions)
    options, by = RuleOptions(**run), listed(by)
    given: Any = GivenItemsets.of(result)
    with opened(df, taxonomy_df, data, options, by, given) as dataset:
        return dataset.association_rules(given, by=by, **vars(options))
