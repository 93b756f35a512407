"""Ids of any type, in the one form under which they match across tables."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ..core.compiling import Array, read_only
from ..core.lists import Lists
from ..core.numbering import number_integers
from ..core.threads import look_up, side_by_side, slices_of
from ..errors import InputError
from .faults import refuse_rows

MANY_ROWS = 20_000

_WIDE_NUMBER = "^[\uff10-\uff19]+$"
_NO_WIDTH = "[\u00ad\u200b\u200e\u200f\u2060\ufeff]"


def clean_ids(column: pl.Series, table: str) -> pl.Series:
    """Integers where the type holds integers, else text without outer spaces. Blanks are null."""
    dtype = column.dtype
    if dtype.is_nested():
        held = "records" if dtype == pl.Struct else "lists"
        raise InputError(
            f"{table} column {column.name!r} holds {held}, and an id is a number or text. "
            "Give each value a row of its own."
        )
    if dtype.is_float() or dtype.is_decimal():
        return _from_fractional(column, table)
    if dtype.is_integer() or dtype == pl.Null:
        return _as_integers(column)
    if dtype == pl.Datetime:  # with as many decimals as it needs, whatever its unit
        return column.dt.to_string("%F %T%.f" + "%:z" * bool(getattr(dtype, "time_zone", None)))
    if dtype.is_temporal():
        return column.dt.to_string()
    if dtype == pl.Binary:
        try:
            column = column.cast(pl.String)
        except pl.exceptions.PolarsError:  # a UUID or a hash
            column = column.bin.encode("hex")
    text = column.cast(pl.String).str.strip_chars()
    blank = text == ""
    return text.set(blank.fill_null(False), None) if blank.any() else text


def standard_spelling(ids: pl.Series) -> pl.Series:
    """Text without the differences that nobody sees or means: how an accent is encoded, the sort
    of space, marks of no width, wide digits, and the `.0` that pandas puts after whole numbers."""
    if ids.dtype != pl.String:
        return ids
    if ids.str.len_bytes().sum() != ids.str.len_chars().sum():
        ids = ids.str.normalize("NFC").str.replace_all(_NO_WIDTH, "")
        ids = ids.str.replace_all(r"\p{Zs}", " ").str.strip_chars()
        ids = ids.str.normalize("NFKC").zip_with(
            ids.str.contains(_WIDE_NUMBER).fill_null(False), ids
        )
    if ids.str.ends_with("0").any() and ids.str.contains(".0", literal=True).any():
        ids = ids.str.replace(r"^(0|-?[1-9]\d*)\.0+$", "${1}")
    return ids


def in_one_spelling(*columns: pl.Series) -> list[pl.Series]:
    """Clean id columns, with the standard spelling for each id that they spell in several ways.

    An id with one spelling keeps it, so that a result joins back to the caller's tables.
    """
    if not any(c.dtype == pl.String and not standard_spelling(c).equals(c) for c in columns):
        return list(columns)
    typed = pl.concat([column.cast(pl.String) for column in columns]).unique()
    standard = standard_spelling(typed)
    old, new = (text.filter(standard.is_duplicated()) for text in (typed, standard))
    return [column.replace(old, new) if column.dtype == pl.String else column for column in columns]


def in_one_type(*columns: pl.Series) -> list[pl.Series]:
    """Clean id columns as integers if one integer type holds them all, else as text."""
    filled = [column for column in columns if column.null_count() < len(column)] or columns
    dtypes = {column.dtype for column in filled}
    if len(dtypes) == 1:
        dtype = dtypes.pop()
    elif pl.String not in dtypes and not any((column < 0).any() for column in filled):
        dtype = pl.UInt64()
    else:
        dtype = pl.String()
    return [column.cast(dtype) for column in columns]


def factorize(column: pl.Series) -> tuple[Array, pl.Series]:
    """Number the distinct values, null included, in order of appearance: (codes, values)."""
    if column.dtype == pl.Int64 and len(column) > MANY_ROWS and not column.has_nulls():
        if all((part[1:] > part[:-1]).all() for part in (column[:100], column)):  # as baskets may
            return np.arange(len(column), dtype=np.int32), column
        return _factorize_integers(column)
    # String views are faster, but PyArrow encodes a null among them as "".
    layout = pl.CompatLevel.oldest() if column.has_nulls() else pl.CompatLevel.newest()
    encoded = column.to_arrow(compat_level=layout).dictionary_encode(null_encoding="encode")
    return pl.Series(encoded.indices).to_numpy(), pl.Series(column.name, encoded.dictionary)


def _factorize_integers(column: pl.Series) -> tuple[Array, pl.Series]:
    """Each slice numbers its own values, and then takes the numbers that they have in all."""
    codes, slices = np.empty(len(column), np.int32), slices_of(len(column))
    owns = side_by_side(
        lambda at: number_integers(read_only(column[at].to_numpy()), codes[at]), slices
    )
    if len(owns) == 1:
        return codes, pl.Series(column.name, owns[0])
    offsets, values = Lists.of_lengths(np.array(list(map(len, owns))), np.concatenate(owns))
    distinct = number_integers(read_only(values), numbers := np.empty(len(values), np.int32))
    side_by_side(
        lambda at, first: look_up(numbers[first:], codes[at], codes[at]),
        slices,
        offsets[:-1].tolist(),
    )
    return codes, pl.Series(column.name, distinct)


def factorize_rows(columns: Sequence[pl.Series]) -> tuple[Array, pl.DataFrame]:
    """Number the distinct rows of some columns in order of appearance: (codes, rows)."""
    codes, distinct = factorize(columns[0])
    rows = distinct.to_frame()
    for column in columns[1:]:
        column_codes, values = factorize(column)
        width = max(1, len(values))
        codes, pairs = factorize(pl.Series(codes.astype(np.int64) * width + column_codes))
        rows = rows[pairs // width].with_columns(values.gather(pairs % width))
    return codes, rows


def _as_integers(column: pl.Series) -> pl.Series:
    for dtype in (pl.Int64, pl.UInt64):
        integers = column.cast(dtype, strict=False)
        if integers.null_count() == column.null_count():
            return integers
    return column.cast(pl.String)


def _from_fractional(column: pl.Series, table: str) -> pl.Series:
    if column.dtype.is_float():
        column = column.fill_nan(None)
        refuse_rows(
            column.abs() > 2 ** (53 if column.dtype == pl.Float64 else 24),
            None,
            f"{table} column {column.name!r} has a float too large to be an exact id",
            "Different ids may have merged. Read the column as integers or text.",
        )
    whole = column.cast(pl.Int128)
    is_whole = (column % 1 == 0).fill_null(True)
    if is_whole.all():
        return _as_integers(whole)
    return whole.cast(pl.String).zip_with(is_whole, column.cast(pl.String))
