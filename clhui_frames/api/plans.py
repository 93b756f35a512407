"""The questions that turn rows into a plan. They are built like those of `questions`."""

from typing import Any, Unpack, overload

from ..analysis.given import GivenItemsets
from ..options import (
    CoverOptions,
    CustomerOptions,
    DataOptions,
    Grouping,
    Nodes,
    listed,
    split_keywords,
)
from .dataset import ItemsetsLike
from .keywords import (
    BasketLists,
    DataAndCover,
    DataAndCustomers,
    FrameT,
    Taxonomies,
    Untyped,
    spelled_out,
)
from .opening import opened
from .questions import Sales, Typed


@overload
def cover_itemsets(
    itemsets: ItemsetsLike,
    df: Typed[FrameT],
    taxonomy_df: Taxonomies | None = None,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndCover],
) -> FrameT: ...
@overload
def cover_itemsets(
    itemsets: ItemsetsLike,
    df: Untyped | BasketLists,
    taxonomy_df: Taxonomies | None = None,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndCover],
) -> Any: ...
@spelled_out()
def cover_itemsets(
    itemsets: ItemsetsLike,
    df: Sales,
    taxonomy_df: Taxonomies | None = None,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndCover],
) -> Any:
    """What rows are worth together, with each line of the sales counted once.

    With `pick=k` it chooses up to k of the rows, each time the one that adds most.

    Args:
        itemsets: A result frame, or a list of lists of ids or labels. The rows of a grouped result
            are covered within their own groups.
        df: The sales, as for `mine_clhui`.
        taxonomy_df: The taxonomy, as for `mine_clhui`.
        by: Columns of `df`. All the itemsets are then covered in every group.

    Returns:
        `itemset`, `utility` and `levels`; `added_utility`, for the row's lines that no earlier row
            has; and `total_utility` and `total_baskets`, for the rows so far.

    Examples:
        >>> import pandas as pd
        >>> lines = [(1, "tea", 2), (1, "jam", 4), (1, "bun", 1), (2, "tea", 2), (2, "bun", 1)]
        >>> sales = pd.DataFrame(lines, columns=["tid", "item", "utility"])
        >>> cover_itemsets([["tea", "jam"], ["tea", "bun"]], sales).drop(columns="levels")
              itemset  utility  added_utility  total_utility  total_baskets
        0  (jam, tea)        6              6              6              1
        1  (bun, tea)        6              4             10              2
    """
    data, own = split_keywords(keywords, DataOptions, CoverOptions)
    options, by = CoverOptions(**own), listed(by)
    given: Any = GivenItemsets.of(itemsets)
    with opened(df, taxonomy_df, data, options, by, given) as dataset:
        return dataset.cover_itemsets(given, by=by, **vars(options))


@overload
def find_customers(
    itemset: Nodes,
    df: Typed[FrameT],
    taxonomy_df: Taxonomies | None = None,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndCustomers],
) -> FrameT: ...
@overload
def find_customers(
    itemset: Nodes,
    df: Untyped | BasketLists,
    taxonomy_df: Taxonomies | None = None,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndCustomers],
) -> Any: ...
@spelled_out()
def find_customers(
    itemset: Nodes,
    df: Sales,
    taxonomy_df: Taxonomies | None = None,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndCustomers],
) -> Any:
    """Who buys an itemset, the customer with the highest utility first. It needs `customer=`.

    Args:
        itemset: One id or label, or the list of an itemset's members.
        df: The sales, as for `mine_clhui`.
        taxonomy_df: The taxonomy, as for `mine_clhui`.
        by: Columns of `df` whose groups each get their own list.

    Returns:
        The customer's column; their `baskets` that hold the itemset, and its `utility` in those;
            and `last_date` if the sales have a date. Baskets with no customer are left out.

    Examples:
        >>> import pandas as pd
        >>> lines = [(1, "c1", "cat food", 4), (1, "c1", "litter", 6), (2, "c2", "cat food", 5)]
        >>> sales = pd.DataFrame(lines, columns=["tid", "card", "item", "utility"])
        >>> find_customers("cat food", sales, customer="card", lacking="litter")
          card  baskets  utility
        0   c2        1        5
    """
    data, own = split_keywords(keywords, DataOptions, CustomerOptions)
    options, by = CustomerOptions(**own), listed(by)
    with opened(df, taxonomy_df, data, options, by) as dataset:
        return dataset.find_customers(itemset, by=by, **vars(options))
