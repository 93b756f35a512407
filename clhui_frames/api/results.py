"""What users do with a result."""

from collections.abc import Mapping
from typing import Any, overload

import polars as pl

from ..analysis.analyst import Analyst
from ..analysis.members import ITEM, with_products
from ..analysis.survey import Survey
from ..errors import InputError
from ..export.formats import destination
from ..options import RunOptions, StorageOptions
from ..readers.places import PathLike
from ..results.about import Fact
from ..results.kinds import KindName
from ..results.reading import read_frame, read_itemsets
from ..results.result import Result
from .dataset import Dataset, analyst_of
from .keywords import AnyFrame, FrameT, Untyped
from .reports import write


@overload
def explode_members(
    result: FrameT | pl.LazyFrame, dataset: Dataset[Any] | None = None
) -> FrameT: ...
@overload
def explode_members(result: Untyped, dataset: Dataset[Any] | None = None) -> Any: ...
def explode_members(result: AnyFrame, dataset: Dataset[Any] | None = None) -> Any:
    """One row for each member of each itemset, for joins in a BI tool.

    `itemset_id` numbers the result's rows from 1, and `itemset_key` is the members as text, which
    stays the same from one run to the next. The lists give way to `member`, `level` and,
    with the measures, `label` and `member_utility`. The other columns repeat on each member's row,
    so `utility` must not be added up.

    Args:
        result: A frame with `itemset` and `utility`.
        dataset: The `prepare`d data. Each member then gets `item`, its id as the sales have it or
            null for a category, and a column for each level: those of `levels=`, or else `level_1`
            and so on.

    Examples:
        >>> import pandas as pd
        >>> sales = pd.DataFrame({"tid": 1, "item": ["tea", "jam"], "qty": [2, 4]})
        >>> explode_members(mine_clhui(sales, top_k=1))
           itemset_id member  utility  level itemset_key
        0           1    jam        6      1   jam | tea
        1           1    tea        6      1   jam | tea
    """
    rows, frame_kind = read_itemsets(result)
    exploded = Result.of_frame(rows).exploded()
    if (analyst := _analyst_if_any(dataset)) is None:
        return frame_kind.give(exploded.rows, exploded.groups)
    sales_kind = analyst.frame_kind.as_library(frame_kind.library)
    frame_kind = frame_kind.typing(ITEM, sales_kind.blanks.get(analyst.data.layout.sales.item))
    return frame_kind.give(with_products(exploded, analyst.data).rows, [*exploded.groups, ITEM])


def write_results(
    result: AnyFrame,
    path: PathLike,
    *,
    decimal_comma: bool = False,
    dataset: Dataset[Any] | None = None,
    settings: Mapping[str, object] | None = None,
    kind: KindName | None = None,
    unit: str | None = None,
    storage_options: StorageOptions = None,
) -> None:
    """Write a result as .csv, .parquet, .xlsx, SPMF's lines (.txt) or a page (.html).

    An earlier file at that path stays intact until the new one is complete.

    Args:
        result: A frame from any function of this package.
        path: A path or URL. Its extension chooses the format.
        decimal_comma: Write CSV for an Excel that has decimal commas: `84,5` and `;` between cells.
        dataset: The `prepare`d data. A workbook then says what was read, and a page also gets the
            map, each node's sales and companions, and each row's figures in its groups. If the rows
            are those of only some groups, all this is about those groups' sales.
        settings: What was asked, for a workbook or a page to list.
        kind: What a page calls the rows, where the columns do not tell: `"bundles"`, since those
            have the columns of any measured itemsets.
        unit: What a page shows with each amount, such as `"$"` or `"kg"`.
        storage_options: The login and the like, for a URL.

    Examples:
        >>> import pandas as pd
        >>> sales = pd.DataFrame({"tid": 1, "item": ["tea", "jam"], "qty": [2, 4]})
        >>> write_results(mine_clhui(sales, top_k=1), "best.csv")
        >>> pd.read_csv("best.csv")
             itemset  utility levels
        0  jam | tea        6  1 | 1
    """
    analyst = _analyst_if_any(dataset)
    asked = {str(name): Fact(str(value)) for name, value in (settings or {}).items()}
    rows = Result.of_frame(read_frame(result)[0], kind)._replace(settings=asked)
    place = destination(path, storage_options)
    if place.suffix not in (".html", ".xlsx") or analyst is None:
        return write(rows, place, None, decimal_comma=decimal_comma, unit=unit)
    with analyst.scope(RunOptions()) as whole:
        survey = Survey(analyst, whole).behind(rows)
        return write(rows, place, survey, decimal_comma=decimal_comma, unit=unit)


def _analyst_if_any(dataset: object) -> Analyst | None:
    if not isinstance(dataset, Dataset | None):
        raise InputError("dataset must be what prepare returns, and not the sales themselves.")
    return None if dataset is None else analyst_of(dataset)
