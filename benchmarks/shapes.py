"""Made-up sales: journey at any size, and the shapes that are hardest on a miner."""

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

from benchmarks.datasets import load


def resampled_journey(lines, seed=0):
    """About this many lines of journey's baskets, drawn with replacement and numbered anew."""
    sales = load("journey").sales
    baskets = sales.group_by("basket_id", maintain_order=True).agg("product_id", "sales_value")
    drawn = baskets.sample(
        round(lines * len(baskets) / len(sales)), with_replacement=True, seed=seed
    )
    numbered = drawn.with_columns(basket_id=pl.int_range(len(drawn)) + seed * 10**9)
    return numbered.explode("product_id", "sales_value")


def longer_journey(times):
    """So many grocers like it, each with its own stores and households."""
    own = "basket_id", "store_id", "household_id"
    sales = load("journey").sales
    copies = (sales.with_columns(pl.col(own).cast(pl.Int64) * times + n) for n in range(times))
    return pl.concat(copies, rechunk=True)


def wider_journey(times):
    """Its baskets so many times over, with as many variants of each product, drawn at random."""
    sales, products, _ = load("journey")

    def copies(table, key):
        return pl.concat(table.with_columns(pl.col(key) * times + copy) for copy in range(times))

    variant = pl.Series(np.random.default_rng(0).integers(times, size=times * len(sales)))
    sales = copies(sales, "basket_id").with_columns(pl.col("product_id") * times + variant)
    return sales, copies(products, "product_id")


def _sales(lines, basket_size, items):
    """Each item's popularity is one over its rank."""
    rng = np.random.default_rng(0)
    popularity = 1 / np.arange(1, items + 1)
    return pl.DataFrame(
        {
            "tid": np.arange(lines) // basket_size,
            "item": rng.choice(items, lines, p=popularity / popularity.sum()),
            "qty": rng.integers(1, 10, lines),
        }
    )


def each_lacks_one(items):
    """And one basket has all, so every itemset is closed."""
    lines = [(tid, item, 1) for tid in range(items + 1) for item in range(items) if item != tid]
    return pl.DataFrame(lines, ["tid", "item", "qty"], orient="row")


def bulk_orders():
    """50,000 ordinary baskets, and 12 orders of the same 8,000 items."""
    rng, item = np.random.default_rng(0), pl.col("item")
    wanted = np.tile(rng.choice(20_000, 8000, replace=False), 12)
    orders = pl.DataFrame(
        {"tid": -1 - np.arange(len(wanted)) // 8000, "item": wanted, "qty": np.int64(5)}
    )
    sales = pl.concat([_sales(400_000, 8, 20_000), orders], how="vertical_relaxed")
    return {
        "df": sales.with_columns(aisle=item % 20, shelf=item % 400),
        "levels": ["aisle", "shelf"],
    }


def wide_category(size):
    items = 10_000 * size
    taxonomy = pl.DataFrame({"child": range(items), "parent": -1})
    return {"df": _sales(200_000 * size, 10, items), "taxonomy_df": taxonomy, "minutil": "1%"}


def deep_taxonomy(size):
    """A binary tree in heap order, whose 512 leaves are at level 10."""
    sales = _sales(200_000 * size, 3, 512).with_columns(pl.col("item") + 512)
    taxonomy = pl.DataFrame({"child": range(2, 1024)}).with_columns(parent=pl.col("child") // 2)
    return {"df": sales, "taxonomy_df": taxonomy, "minutil": "10%"}


def long_baskets(size, length=2000, baskets=100):
    """Each item is equally likely, so no bound on single items rules much out."""
    lines = length * baskets * size
    items = np.random.default_rng(0).integers(40 * length, size=lines)
    sales = _sales(lines, length, 1).with_columns(item=items)
    return {"df": sales, "minutil": "2%"}


def longer_baskets(size):
    return long_baskets(1, length=500 * size, baskets=100)


def one_hot(baskets, items=3600):
    """A sparse table of flags as mlxtend makes it, with about ten items a basket."""
    lines = _sales(10 * baskets, 10, items).unique(["tid", "item"])
    ones = np.ones(len(lines), bool), (lines["tid"].to_numpy(), lines["item"].to_numpy())
    matrix = sparse.csc_array(ones, (baskets, items))
    return pd.DataFrame.sparse.from_spmatrix(matrix, columns=[f"p{n}" for n in range(items)])


def text_ids(size):
    case = wide_category(size)

    def as_text(prefix, column):
        return pl.format(prefix + "{}", pl.col(column).cast(pl.String).str.zfill(12)).alias(column)

    return case | {
        "df": case["df"].with_columns(as_text("RECEIPT-2026-", "tid"), as_text("SKU-", "item")),
        "taxonomy_df": case["taxonomy_df"].with_columns(
            as_text("SKU-", "child"), parent=pl.lit("ALL")
        ),
    }


SHAPES = {
    "one category of 100,000 items": wide_category,
    "the same with text ids": text_ids,
    "10 levels": deep_taxonomy,
    "1,000 baskets of 2,000 lines": long_baskets,
    "100 baskets of 5,000 lines, against 500": longer_baskets,
}
