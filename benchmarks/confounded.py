"""Made-up shops in which when, where and who make products look bought together."""

from typing import NamedTuple

import numpy as np
import polars as pl

from clhui_frames import find_bundles

CAUSES = ["seasons", "launches", "store ranges", "dayparts", "segments"]
PRODUCTS = [f"{d}{c}{p}" for d in "abcdef" for c in range(5) for p in range(5)]
PLANTED = [("a00", "b11"), ("c22", "d33")]
"""The only pairs that go together. The second does so in only a quarter of the year."""


class Strength(NamedTuple):
    boost: int
    """How many times as well a favoured category sells."""
    stocked: float
    """The share of the products that a store has."""
    loyal: float
    """The share of baskets in the customer's own store. The others are in any store."""


LOYAL, ROAMING, STRONG = Strength(6, 0.7, 1), Strength(6, 0.7, 0.7), Strength(12, 0.5, 0)


class Outcome(NamedTuple):
    planted: int
    false: int


def shop(seed, causes, strength, baskets=20_000, baskets_a_customer=20):
    """Products are drawn independently, given the day, the hour, the store and the customer."""
    rng, products = np.random.default_rng(seed), len(PRODUCTS)
    day, hour = np.sort(rng.integers(364, size=baskets)), rng.integers(8, 20, baskets)
    customer, store = (rng.integers(n, size=baskets) for n in (baskets // baskets_a_customer, 6))
    store = np.where(rng.random(baskets) < strength.loyal, customer // 8 % 6, store)
    category, first_day = np.arange(products) // 5, rng.integers(-250, 300, products)

    def boosts(kinds):
        """Each kind of basket favours a tenth of the categories."""
        is_favoured = rng.random((kinds, category.max() + 1)) < 0.1
        return np.where(is_favoured, strength.boost, 1)[:, category]

    effects = {
        "seasons": boosts(7)[day // 56],
        "launches": (day[:, None] >= first_day) & (day[:, None] < first_day + 300),
        "store ranges": (rng.random((6, products)) < strength.stocked)[store],
        "dayparts": boosts(3)[(hour - 8) // 4],
        "segments": boosts(8)[customer % 8],
    }
    weights = rng.uniform(1, 4, products) * np.prod([effects[cause] for cause in causes], axis=0)
    rates = weights / weights.sum(axis=1, keepdims=True) * rng.choice([2, 4, 9], (baskets, 1))
    holds = rng.poisson(rates) > 0
    for pair, share in zip(PLANTED, (0.02, 0.08 * (day // 91 == 2)), strict=True):
        holds[np.ix_(rng.random(baskets) < share, list(map(PRODUCTS.index, pair)))] = True
    tid, product = np.nonzero(holds)
    times = np.datetime64("2026-01-05", "us") + (24 * day + hour).astype("m8[h]")
    contexts = pl.DataFrame({"date": times, "store": store, "customer_id": customer})[tid]
    return contexts.with_columns(tid=tid, item=pl.Series(PRODUCTS)[product], qty=1).with_columns(
        department=pl.col("item").str.head(1), category=pl.col("item").str.head(2)
    )


def outcome(sales, **keywords):
    """A planted pair is found if a row has its two products, or categories above them."""
    rows = find_bundles(sales, top_k=None, levels=["department", "category"], **keywords)["itemset"]
    stems = [tuple(member.split(" > ")[-1] for member in row) for row in rows]
    planted = sum(
        any(all(product.startswith(row) for product in pair) for row in stems) for pair in PLANTED
    )
    return Outcome(planted, len(rows) - planted)
