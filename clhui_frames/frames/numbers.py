"""Columns that must hold numbers."""

from collections.abc import Sequence

import polars as pl

from ..errors import InputError
from .faults import refuse_rows
from .series import is_text


def check_numeric(column: pl.Series, table: str) -> pl.Series:
    """The column as integers, Decimal or Float64. Text is refused, and NaN becomes null."""
    if column.dtype == pl.Float64:
        return column.fill_nan(None) if column.is_nan().any() else column
    if column.dtype.is_float():
        return _widen(column.fill_nan(None))
    if column.dtype.is_numeric():
        return column
    if column.null_count() == len(column):
        return pl.repeat(None, len(column), dtype=pl.Int64, eager=True).alias(column.name)
    where = f"{table} column {column.name!r}"
    if not is_text(column):
        raise InputError(f"{where} holds {column.dtype} values. An amount must be a number.")
    text = column.cast(pl.String)
    remedy = "Convert it to numbers; read_table does so for amounts such as '$1,234.50' in a file."
    unparsed = text.str.strip_chars().cast(pl.Float64, strict=False).is_null() & text.is_not_null()
    refuse_rows(unparsed, text, f"{where} has text for an amount", remedy)
    refuse_rows(text.is_not_null(), text, f"{where} has a number stored as text", remedy)
    raise AssertionError("a column with a value has a bad row")


def stacked_amounts(pieces: Sequence[pl.Series], table: str) -> pl.Series:
    """One column, from tables that may have given it different types of number."""
    if len({piece.dtype for piece in pieces}) > 1:
        pieces = [check_numeric(piece, table) for piece in pieces]
    frames = [piece.to_frame(pieces[0].name) for piece in pieces]
    return pl.concat(frames, how="vertical_relaxed").to_series()


def _widen(column: pl.Series) -> pl.Series:
    """Float32 as the number that was meant: 2.39, not 2.3900001."""
    shortest = column.cast(pl.String).cast(pl.Float64)
    rounded = shortest.round_sig_figs(6)
    is_noise = (rounded - shortest).abs() <= (shortest.abs() * 2**-22).clip(upper_bound=1e-3)
    return rounded.zip_with(is_noise.fill_null(False), shortest)
