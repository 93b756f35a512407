"""What users do with a result."""

from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, overload

import polars as pl

from ..analysis.frames import exploded, read_frame, read_itemsets
from ..errors import InputError
from ..export.formats import check_destination, write_frame
from ..export.page.contents import Contents
from ..export.page.document import Page
from ..options import RunOptions
from ..readers.paths import PathLike
from ..results.about import About
from ..results.columns import group_columns
from ..results.flat import joined
from .dataset import Dataset
from .keywords import AnyFrame, FrameT, Untyped


@overload
def explode_members(result: FrameT | pl.LazyFrame) -> FrameT: ...
@overload
def explode_members(result: Untyped) -> Any: ...
def explode_members(result: AnyFrame) -> Any:
    """One row for each member of each itemset, for joins in a BI tool.

    `itemset_id` numbers the result's rows from 1, and `itemset_key` is the members as text, which
    stays the same from one run to the next. The lists give way to `member`, `level` and,
    with the measures, `label` and `member_utility`. The other columns repeat on each member's row,
    so `utility` must not be added up.

    Examples:
        >>> import pandas as pd
        >>> sales = pd.DataFrame({"tid": 1, "item": ["tea", "jam"], "qty": [2, 4]})
        >>> explode_members(mine_clhui(sales, top_k=1))
           itemset_id member  utility  level itemset_key
        0           1    jam        6      1   jam | tea
        1           1    tea        6      1   jam | tea
    """
    frame, kind = read_itemsets(result)
    return kind.give(exploded(frame, _keys(frame["itemset"])), group_columns(frame.columns))


def _keys(itemsets: pl.Series) -> pl.Series:
    """The members' own order goes by their levels and their ids' type, which can both change."""
    return joined(itemsets.cast(pl.List(pl.String)).list.sort())


def write_results(
    result: AnyFrame,
    path: PathLike,
    *,
    decimal_comma: bool = False,
    dataset: Dataset[Any] | None = None,
    settings: Mapping[str, object] | None = None,
) -> None:
    """Write a result as .csv, .parquet, .xlsx, SPMF's lines (.txt) or a page (.html).

    An earlier file at that path stays intact until the new one is complete.

    Args:
        result: A frame from any function of this package.
        path: Its extension chooses the format.
        decimal_comma: Write CSV for an Excel that has decimal commas: `84,5` and `;` between cells.
        dataset: The `prepare`d data. A workbook then says what was read, and a page also gets the
            map, each node's sales and companions, and each row's figures in every group.
        settings: What was asked, for a workbook or a page to list.

    Examples:
        >>> import pandas as pd
        >>> sales = pd.DataFrame({"tid": 1, "item": ["tea", "jam"], "qty": [2, 4]})
        >>> write_results(mine_clhui(sales, top_k=1), "best.csv")
        >>> pd.read_csv("best.csv")
             itemset  utility levels
        0  jam | tea        6  1 | 1
    """
    if not isinstance(dataset, Dataset | None):
        raise InputError("dataset must be what prepare returns, and not the sales themselves.")
    frame, path = read_frame(result)[0], Path(path).expanduser()
    about = About.of(dataset._data if dataset else None, settings or {})
    if check_destination(path) != ".html":
        return write_frame(frame, path, about, decimal_comma=decimal_comma)
    with dataset._survey(RunOptions()) if dataset else nullcontext() as survey:
        page = Page(Contents.of_result(frame, about, survey))
    return page.save(path, decimal_comma=decimal_comma)
