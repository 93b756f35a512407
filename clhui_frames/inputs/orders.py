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
    lines = _less(lines, export.discount)
    charged = export.charged.sum().over(_tid)
    # Prices are rounded, in some currencies to whole units.
    slack = 0.01 * pl.col("qty").abs().fill_null(1).sum().over(_tid) + 0.002 * charged.abs()
    for stated in export.totals:
        if stated.column not in names:
            continue
        its = f"its {names[stated.column]!r}"
        if stated.is_least:
            what = f"the lines are short of {its}", "The file may have lost some lines"
            _warn_of(lines, stated.amount - charged, slack, table, *what)
        what = f"the lines are above {its}", "They are lowered to it"
        _warn_of(lines, over := charged - stated.amount, slack, table, *what)
        is_over = over > slack
        lines = _less(lines, pl.when(is_over).then(_utility.sum().over(_tid) * over / charged))
    what = "a balance is outstanding though it is paid", "A line that was removed may still count"
    _warn_of(lines, export.unpaid, slack, table, *what)
    return lines


def less_refunds(lines: pl.DataFrame, export: Export) -> tuple[pl.DataFrame, str]:
    """(The lines without their shares of the refunds that name no line, those in words.)"""
    whole = _utility.sum().over(_tid)
    kept = _less(lines, whole * export.refunded_share.fill_nan(None).clip(0, 1))
    shares = lines["utility"] - kept["utility"]
    return kept, _in_words(lines.select("currency", amount=shares).filter(shares != 0))


def _less(lines: pl.DataFrame, amount: pl.Expr) -> pl.DataFrame:
    """Share an amount of each order out among its lines, by their value.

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
        is_everything = (whole - amount).abs() < 1e-6
        share = (amount * value.round(6) / whole).round(2)
        return pl.when(is_everything).then(value).when(whole > 0).then(share)

    own = (share_of(running) - share_of(running - _utility)).fill_null(0)
    return lines.with_columns(shared.select(_utility - own))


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
