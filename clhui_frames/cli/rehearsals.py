"""Questions to a made-up shop that between them call every kernel, with each type it takes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from ..api.dataset import analyst_of
from ..api.questions import prepare
from ..core.pairs import Floors, PairTable
from ..engine.sales import LocalSales
from ..options import ALGORITHMS

BASKETS, ITEMS = 2000, 40


def _shop(*, price: float = 1.5, is_flat: bool = False, **keywords: Any) -> Any:
    """Items 0 and 1 are a bundle. The last is an only child, and one basket has its own store."""
    rng, tid = np.random.default_rng(0), pl.col("tid")
    items = rng.integers(2, ITEMS, (BASKETS, 4))
    items[::4, :2] = 0, 1
    sales = pl.DataFrame({"tid": np.arange(items.size) // 4, "item": items.ravel()})
    sales = sales.with_columns(utility=price, customer=tid // 2, store=tid == 0)
    taxonomy = pl.DataFrame({"child": range(ITEMS), "parent": ITEMS + np.arange(ITEMS) % 9})
    taxonomy[-1, "parent"] = 2 * ITEMS
    if keywords.get("allow_multiple_parents"):
        taxonomy = taxonomy.vstack(pl.DataFrame({"child": 5, "parent": ITEMS}))
    shuffled = sales.sample(fraction=1, shuffle=True, seed=0)
    return prepare(shuffled, None if is_flat else taxonomy, by="store", **keywords)


def _refinement(price: float, kind: str) -> None:
    _shop(price=price, is_flat=kind == "flat").mine("2%", top_k=5 if kind == "ranked" else None)


def _other_searches() -> None:
    for algorithm in ALGORITHMS[1:]:
        _shop().mine("5%", algorithm=algorithm)


def _questions() -> None:
    shop, pairs = _shop(customer="customer"), [[0, 1], [2, 3]]
    for keep in ("closed", "maximal"):
        mined = shop.mine("1%", keep=keep, algorithm="feacp", metrics=True)
    shop.association_rules(mined)
    shop.find_bundles(max_len=3, by="store")
    shop.find_bundles(same_level=True)
    shop.cover_itemsets(pairs)
    _shop(allow_multiple_parents=True).measure_itemsets([[5, ITEMS + 1]])

    sales = analyst_of(shop).data.sales  # as on Dask, where the pairs to count are given
    assert isinstance(sales, LocalSales)
    PairTable.of(np.arange(2), sales.indexed).pairs_of(range(2), Floors(), np.zeros(1, np.int64))


REHEARSALS: list[Callable[[], None]] = [
    _questions,
    *(partial(_refinement, p, kind) for p in (1.5, 1e10) for kind in ("tree", "ranked", "flat")),
    _other_searches,
]
