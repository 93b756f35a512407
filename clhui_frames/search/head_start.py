"""Where nothing has been compiled yet, the search is, on another core, while the sales load."""

from functools import cache

import numpy as np
import polars as pl

from ..core.aside import meanwhile
from ..core.compiling import compile_aside
from ..core.itemsets import Itemsets
from ..core.lists import Lists
from ..core.ordering import in_result_order
from ..core.progress import Progress
from ..core.taxonomy import Taxonomy
from .refine import likely_call


@cache
def get_search_ready(*, is_flat: bool, is_ranked: bool) -> None:
    if compile_aside(*likely_call(is_flat=is_flat, is_ranked=is_ranked)):
        # That takes longer than all else, so what follows the search is compiled meanwhile too.
        meanwhile(_order_one_row)


def _order_one_row() -> None:
    alone, one = Lists.of_rows(np.zeros((1, 1), np.int32)), np.ones(1, np.int64)
    taxonomy = Taxonomy(pl.Series(one), one, -one, alone, is_tree=True)
    in_result_order(Itemsets(alone, one, one), taxonomy, 1, Progress())
