"""The questions that follow a list of bundles. They are built like those of `questions`."""

from typing import Any, Unpack, overload

from ..analysis.given import GivenItemsets
from ..export.page.document import Page
from ..options import (
    ALL_PAIRS,
    BUNDLE_DEFAULTS,
    CompanionOptions,
    CompareOptions,
    DataOptions,
    Grouping,
    Minutil,
    Nodes,
    RunOptions,
    listed,
    split_keywords,
    two_names,
)
from .dataset import COMPANION_DEFAULTS, ItemsetsLike
from .keywords import (
    BasketLists,
    DataAndCompanions,
    DataAndCompare,
    DataAndFilters,
    DataAndRun,
    DataAndSearch,
    FrameT,
    Taxonomies,
    Untyped,
    spelled_out,
)
from .opening import bundle_keywords, opened, refuse_misplaced_number
from .questions import Sales, Typed


@overload
def find_companions(
    nodes: Nodes | None,
    df: Typed[FrameT],
    taxonomy_df: Taxonomies | None = None,
    top_k: int | None = CompanionOptions.top_k,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndCompanions],
) -> FrameT: ...
@overload
def find_companions(
    nodes: Nodes | None,
    df: Untyped | BasketLists,
    taxonomy_df: Taxonomies | None = None,
    top_k: int | None = CompanionOptions.top_k,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndCompanions],
) -> Any: ...
@spelled_out(**COMPANION_DEFAULTS)
def find_companions(
    nodes: Nodes | None,
    df: Sales,
    taxonomy_df: Taxonomies | None = None,
    top_k: int | None = CompanionOptions.top_k,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndCompanions],
) -> Any:
    """What goes with each of these products or categories, by the rule of `find_bundles`.

    Args:
        nodes: One id or label, or a list. None stands for every node.
        df: The sales, as for `mine_clhui`.
        taxonomy_df: The taxonomy, as for `mine_clhui`.
        top_k: The most companions for each node, by `extra_utility`.
        by: Columns of `df` whose groups each get their own companions.

    Examples:
        >>> baskets = [["tea", "jam"], ["milk", "eggs"], ["milk", "rice"], ["eggs", "rice"]] * 50
        >>> find_companions("tea", baskets)[["node", "companion", "baskets", "attach_rate"]]
          node companion  baskets  attach_rate
        0  tea       jam       50          1.0
    """
    data, own = split_keywords({**keywords, "top_k": top_k}, DataOptions, CompanionOptions)
    refuse_misplaced_number(taxonomy_df, "top_k")
    options, by = CompanionOptions(**own), listed(by)
    with opened(df, taxonomy_df, data, options, by) as dataset:
        return dataset.find_companions(nodes, by=by, **vars(options))


@overload
def explain_bundle(
    pair: Nodes,
    df: Typed[FrameT],
    taxonomy_df: Taxonomies | None = None,
    *,
    minutil: Minutil | None = None,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndSearch],
) -> FrameT: ...
@overload
def explain_bundle(
    pair: Nodes,
    df: Untyped | BasketLists,
    taxonomy_df: Taxonomies | None = None,
    *,
    minutil: Minutil | None = None,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndSearch],
) -> Any: ...
@spelled_out(**BUNDLE_DEFAULTS)
def explain_bundle(
    pair: Nodes,
    df: Sales,
    taxonomy_df: Taxonomies | None = None,
    *,
    minutil: Minutil | None = None,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndSearch],
) -> Any:
    """Why a pair is or is not a bundle, under the keywords of `find_bundles`.

    Every step passes exactly when `find_bundles(top_k=None, max_len=2)` has the pair, so `top_k`,
    `min_len` and `max_len` change nothing here.

    Args:
        pair: The ids or labels of two products or categories.
        df: The sales, as for `mine_clhui`.
        taxonomy_df: The taxonomy, as for `mine_clhui`.
        minutil: The least that a bundle must be worth, as for `find_bundles`.
        by: Columns of `df` whose groups each get their own explanation.

    Returns:
        A row for each `step` of the rule: the pair's `figure`, the one `needed`, whether it
            `passed`, and the `reason` in words.

    Examples:
        >>> baskets = [["tea", "jam"], ["milk", "eggs"], ["milk", "rice"], ["eggs", "rice"]] * 50
        >>> steps = explain_bundle(["tea", "jam"], baskets, min_baskets=60)
        >>> steps.loc[~steps["passed"], ["step", "figure", "needed"]]
              step  figure  needed
        1  baskets    50.0    60.0
    """
    data, options = bundle_keywords({**keywords, **ALL_PAIRS}, taxonomy_df, minutil)
    names, by = two_names(pair), listed(by)
    with opened(df, taxonomy_df, data, options, by) as dataset:
        return dataset.explain_bundle(names, minutil=minutil, by=by, **vars(options))


@overload
def compare_itemsets(
    itemsets: ItemsetsLike,
    df: Typed[FrameT],
    taxonomy_df: Taxonomies | None = None,
    *,
    by: Grouping | None = None,
    baseline: object = None,
    **keywords: Unpack[DataAndCompare],
) -> FrameT: ...
@overload
def compare_itemsets(
    itemsets: ItemsetsLike,
    df: Untyped | BasketLists,
    taxonomy_df: Taxonomies | None = None,
    *,
    by: Grouping | None = None,
    baseline: object = None,
    **keywords: Unpack[DataAndCompare],
) -> Any: ...
@spelled_out()
def compare_itemsets(
    itemsets: ItemsetsLike,
    df: Sales,
    taxonomy_df: Taxonomies | None = None,
    *,
    by: Grouping | None = None,
    baseline: object = None,
    **keywords: Unpack[DataAndCompare],
) -> Any:
    """How much more or less each itemset earns in each group than in another, and why.

    The `change` has three parts that add up to it: `from_traffic`, `from_reach` and `from_spend`.
    `p_value` says whether the change in reach could be noise.

    Args:
        itemsets: A result frame, or a list of lists of ids or labels.
        df: The sales, as for `mine_clhui`.
        taxonomy_df: The taxonomy, as for `mine_clhui`.
        by: Columns of `df` that give the groups, such as the store. With `every=`, each period is
            set against an earlier one of its own group.
        baseline: The group to compare with, as a tuple for several columns. By default the first.
            With `every=` it is a day, and fixes that day's period as the baseline.

    Examples:
        >>> import pandas as pd
        >>> lines = [(1, 2025, "tea", 2), (1, 2025, "jam", 1)]
        >>> lines += [(2, 2026, "tea", 3), (3, 2026, "tea", 3)]
        >>> sales = pd.DataFrame(lines, columns=["tid", "year", "item", "qty"])
        >>> changes = compare_itemsets([["tea"]], sales, by="year")
        >>> changes[["year", "change", "from_traffic", "from_reach", "from_spend"]]
           year  change  from_traffic  from_reach  from_spend
        0  2026       4           2.0         0.0         2.0
    """
    data, run = split_keywords(keywords, DataOptions, CompareOptions)
    options, by = CompareOptions(**run), listed(by)
    given: Any = GivenItemsets.of(itemsets)
    with opened(df, taxonomy_df, data, options, by) as dataset:
        return dataset.compare_itemsets(given, by=by, baseline=baseline, **vars(options))


@overload
def find_baskets(
    itemset: Nodes,
    df: Typed[FrameT],
    taxonomy_df: Taxonomies | None = None,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndRun],
) -> FrameT: ...
@overload
def find_baskets(
    itemset: Nodes,
    df: Untyped | BasketLists,
    taxonomy_df: Taxonomies | None = None,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndRun],
) -> Any: ...
@spelled_out()
def find_baskets(
    itemset: Nodes,
    df: Sales,
    taxonomy_df: Taxonomies | None = None,
    *,
    by: Grouping | None = None,
    **keywords: Unpack[DataAndRun],
) -> Any:
    """The baskets that hold an itemset, with what it earns in each, highest first.

    Their utilities add up to the itemset's.

    Args:
        itemset: Its members' ids or labels.
        df: The sales, as for `mine_clhui`.
        taxonomy_df: The taxonomy, as for `mine_clhui`.
        by: Columns of `df` to show before the `tid` columns. A Dataset shows all that it has.

    Examples:
        >>> import pandas as pd
        >>> lines = [(1, "tea", 2), (1, "jam", 4), (2, "tea", 1), (3, "jam", 6), (3, "tea", 1)]
        >>> find_baskets(["tea", "jam"], pd.DataFrame(lines, columns=["tid", "item", "qty"]))
           tid  utility
        0    3        7
        1    1        6
    """
    data, run = split_keywords(keywords, DataOptions, RunOptions)
    options, by = RunOptions(**run), listed(by)
    with opened(df, taxonomy_df, data, options, by) as dataset:
        return dataset.find_baskets(itemset, by=by, **vars(options))


@spelled_out(**BUNDLE_DEFAULTS)
def explore(
    df: Sales,
    taxonomy_df: Taxonomies | None = None,
    top_k: int | None = None,
    *,
    minutil: Minutil | None = None,
    by: Grouping | None = None,
    unit: str | None = None,
    **keywords: Unpack[DataAndFilters],
) -> Page:
    """One page about these sales and their bundles, for someone who does not run Python.

    It opens with the best bundles, and has a table of them all, a map of where the money sits, and
    a search for any category or common product. It shows in a notebook, and `save` writes it as
    one file that needs no server. It holds totals only, and names no basket, and no group or rare
    product that is not in its rows.

    Args:
        df: The sales, as for `mine_clhui`.
        taxonomy_df: The taxonomy, as for `mine_clhui`.
        top_k: The most bundles to list. By default it is all of them.
        minutil: The least that a bundle must be worth, as for `find_bundles`.
        by: Columns of `df`. Each group then has its own bundles too, and each bundle shows how
            it does in the groups that have any.
        unit: What to show with each amount, such as `"$"` or `"kg"`.

    Examples:
        >>> baskets = [["tea", "jam"], ["milk", "eggs"], ["milk", "rice"], ["eggs", "rice"]] * 50
        >>> explore(baskets).save("bundles.html")
    """
    data, options = bundle_keywords({**keywords, "top_k": top_k}, taxonomy_df, minutil)
    by = listed(by)
    with opened(df, taxonomy_df, data, options, by) as dataset:
        return dataset.explore(minutil=minutil, by=by, unit=unit, **vars(options))
