"""An export's orders are held to the totals and the refunds that it states."""

import polars as pl

from ..errors import counted, some, warn
from .vendors import Export

_tid, _utility = pl.col("tid"), pl.col("utility")


def as_charged(
    lines: pl.DataFrame, export: Export, names: dict[str, str], table: str
) -> pl.DataFrame:
    """With each order's discount taken off, and no order above its stated total.

    `names` has the file's name for each of our columns.
    """
    if "status" in export.of_order:
        _warn_of_lost_first_lines(lines, table)
    lines = _less(lines, export.discount)
    charged = export.charged.sum().over(_tid)
    # Prices are rounded, in some currencies to whole units.
    slack = 0.01 * pl.col("qty").abs().fill_null(1).sum().over(_tid) + 0.002 * charged.abs()
    for stated in export.totals:
        if stated.column not in names:
            continue
        total = f"the {names[stated.column]!r}"
        if stated.is_least:
            what = f"the lines are short of {total}", "The file may have lost some lines"
            _warn_of(lines, stated.amount - charged, slack, table, *what)
        what = f"the lines are above {total}", "They are lowered to it"
        over = pl.when(charged > 0).then(charged - stated.amount)
        _warn_of(lines, over, slack, table, *what)
        is_over = over > slack
        lines = _less(lines, pl.when(is_over).then(_utility.sum().over(_tid) * over / charged))
    what = "a balance is outstanding though it is paid", "A line that was removed may still count"
    _warn_of(lines, export.unpaid, slack, table, *what)
    return lines


def less_refunds(lines: pl.DataFrame, export: Export) -> tuple[pl.DataFrame, str]:
    """(The lines without their shares of the refunds that name no line, those in words.)"""
    whole = _utility.sum().over(_tid)
    kept = _less(lines, whole * export.refunded_share.fill_nan(None).clip(0))
    shares = lines["utility"] - kept["utility"]
    return kept, _in_words(lines.select("currency", amount=shares).filter(shares != 0))


def _less(lines: pl.DataFrame, amount: pl.Expr) -> pl.DataFrame:
    """Share an amount of each order out among its lines, by their value and up to it.

    Shares are rounded as running totals, so that an order's whole cents add up.
    """
    if not lines.select((amount > 0).any()).item():
        return lines
    shared = lines.select(
        "utility",
        amount=amount.clip(0),
        whole=_utility.sum().over(_tid),
        running=_utility.cum_sum().over(_tid, order_by=["item", "utility"]),
    )
    amount, whole, running = map(pl.col, ["amount", "whole", "running"])

    def share_of(value: pl.Expr) -> pl.Expr:
        share = (amount * value.round(6) / whole).round(2)
        return pl.when(whole <= 0).then(0).when(amount > whole - 1e-6).then(value).otherwise(share)

    own = (share_of(running) - share_of(running - _utility)).fill_null(0)
    return lines.with_columns(shared.select(_utility - own))


def _warn_of_lost_first_lines(lines: pl.DataFrame, table: str) -> None:
    is_bare = pl.all_horizontal(pl.col("status", "subtotal", "total").is_null())
    if len(orders := lines.filter(is_bare & ~is_bare.all())["tid"].unique(maintain_order=True)):
        warn(
            f"{table} has no status or total for {counted(len(orders), 'order')}: {some(orders)}. "
            "Those are on an order's first line, which may have been lost. The other lines count "
            "in full, even if the order was cancelled or refunded."
        )


def _warn_of(
    lines: pl.DataFrame, amount: pl.Expr, slack: pl.Expr, table: str, what: str, meaning: str
) -> None:
    orders = lines.with_columns(amount=amount).filter(amount > slack)
    if (orders := orders.unique("tid", maintain_order=True)).height:
        warn(
            f"In {counted(orders.height, 'order')} of {table} {what}, by {_in_words(orders)} in "
            f"all: {some(orders['tid'])}. {meaning}."
        )


def _in_words(amounts: pl.DataFrame) -> str:
    """The sum of `amount`, in each `currency`."""
    sums = amounts.group_by("currency").agg(pl.sum("amount")).sort("currency")
    return " and ".join(
        f"{amount:,.2f} {currency or ''}".strip() for currency, amount in sums.rows()
    )
