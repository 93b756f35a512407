"""A comparison's order, and which of its changes are firm. docs/page.md has the rules."""

from typing import NamedTuple

import polars as pl

from ...core.compiling import read_only
from ...core.floats import fewest_decimals
from ...results.columns import COLUMNS, Column
from ...results.display import printable
from ...results.result import Result
from ...results.time_order import names_time, sortable

FIRM = "firm"
LUCKY_SHARE = 0.05
"""Of the changes that are called firm, about this many at most are luck."""
FEWEST_TESTED = 10
"""In fewer baskets, on both sides together, the test is too rough."""
ROUNDED_DECIMALS = 4
LONGEST_IN_HEADING = 24

VERDICT = Column(
    "text",
    "Change in reach",
    "Whether the share of baskets that hold it changed by more than luck would give among so many "
    "rows. Traffic and spend are not tested. The CSV has the test's p-value in this column.",
)


class Firmness(NamedTuple):
    """Of a whole result, which the page may hold only in part."""

    highest_p: float
    rows: int

    @staticmethod
    def of(rows: pl.DataFrame) -> "Firmness":
        """By the procedure of Benjamini and Hochberg, proof against rounded or sifted rows."""
        tested = rows.filter(_why_untested(rows).is_null())["p_value"].cast(pl.Float64).sort()
        decimals = fewest_decimals(read_only(tested.to_numpy()))
        rounding = 0.5 / 10**decimals if decimals <= ROUNDED_DECIMALS and tested.sum() else 0
        # Rows that all pass a test each may be the lucky twentieth of those that were compared.
        is_sifted = len(tested) > 1 and tested[-1] <= LUCKY_SHARE
        tests = len(tested) / LUCKY_SHARE if is_sifted else len(tested)
        limits = pl.int_range(1, len(tested) + 1, eager=True) * LUCKY_SHARE / tests
        passing = (tested + rounding <= limits).arg_true()
        return Firmness(tested[passing[-1]], passing[-1] + 1) if len(passing) else Firmness(-1, 0)

    def verdicts(self, rows: pl.DataFrame) -> pl.Series:
        is_firm = pl.col("p_value") <= self.highest_p
        tested = pl.when(is_firm).then(pl.lit(FIRM)).otherwise(pl.lit("could be luck"))
        return rows.select(p_value=_why_untested(rows).fill_null(tested)).to_series()


def _why_untested(rows: pl.DataFrame) -> pl.Expr:
    p, now, then = map(pl.col, ["p_value", "utility", "baseline_utility"])
    baskets = pl.lit(FEWEST_TESTED)  # a result that was stored without its baskets
    if all(rows.schema.get(n, pl.Null).is_numeric() for n in ("baskets", "baseline_baskets")):
        now, then = pl.col("baskets"), pl.col("baseline_baskets")
        baskets = now + then
    # Stored results may have a p of 1, and not a null, where one side has no sales at all.
    has_one_side = (p == 1) & ((now == 0) != (then == 0))
    return (
        pl.when(p.is_null() | has_one_side)
        .then(pl.lit("not tested"))
        .when(baskets < FEWEST_TESTED)
        .then(pl.lit("too few baskets to tell"))
    )


def period_column(result: Result) -> str | None:
    """The group column that has several periods, in an order that can be told."""
    for keys in map(result.rows.get_column, reversed(result.groups)):
        if names_time(keys) and keys.n_unique() > 1 and sortable(keys) is not None:
            return keys.name
    return None


def series_of(result: Result, period: str) -> pl.Series:
    """For each row, a number that it shares with those that differ from it only in the period."""
    others = [name for name in result.groups if name != period]
    first_row = pl.int_range(pl.len()).alias("row")
    keys = result.rows[[*others, "itemset"]]
    keys.columns = [str(place) for place in range(keys.width)]
    return keys.with_columns(first_row).select(pl.min("row").over(keys.columns)).to_series()


def in_the_pictures_order(result: Result) -> Result:
    """The largest change first. With periods, each brings all of its series, in their order."""
    keys = result.rows.select(size=result.kind.importance, series=0, time=0)
    if period := period_column(result):
        keys = keys.with_columns(
            series=series_of(result, period), time=sortable(result.rows[period])
        ).with_columns(pl.max("size").over("series"))
    order = keys.with_row_index().sort(
        -pl.col("size"), "series", "time", nulls_last=True, maintain_order=True
    )
    return result._replace(rows=result.rows[order["index"]])


def reworded(columns: dict[str, Column | None], baseline: str | None) -> dict[str, Column | None]:
    """The change and its verdict come first. Each figure follows the baseline's, which is named."""
    named = {"baseline_utility": "Value", "baseline_baskets": "Baskets"}
    worded = {"change": COLUMNS["change"], "p_value": VERDICT}
    in_pairs = ["baseline_utility", "utility", "baseline_baskets", "baskets"]
    columns = worded | {n: columns[n] for n in in_pairs if n in columns} | columns | worded
    if baseline and len(baseline) <= LONGEST_IN_HEADING:
        for name in named.keys() & columns.keys():
            columns[name] = COLUMNS[name]._replace(
                heading=f"{named[name]} in {printable(baseline)}"
            )
    return columns
