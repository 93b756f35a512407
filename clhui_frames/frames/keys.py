"""Group keys go back to the caller in the type and the order that they came in.

A *blank* is a column of the caller's with no rows: a pandas or Polars Series, or an Arrow array.
"""

from collections.abc import Sequence
from typing import Any

import polars as pl
import pyarrow as pa

from .ids import clean_ids, in_one_type, standard_spelling
from .series import fixed_offset, from_arrow, from_pandas, is_instance

_MIDNIGHT = " 00:00:00"


def clean_keys(column: pl.Series, table: str) -> pl.Series:
    """Like `clean_ids`, but times, fractions and truth values keep their type."""
    if column.dtype.is_float():
        return column.fill_nan(None)
    if column.dtype.is_temporal() or column.dtype.is_decimal() or column.dtype == pl.Boolean:
        return column
    return clean_ids(column, table)


def stacked(*pieces: pl.Series) -> pl.Series:
    """One column of ids or keys, from parts that may have given it different types."""
    filled = [piece for piece in pieces if piece.null_count() < len(piece)] or pieces
    dtypes = [piece.dtype for piece in filled]
    dtype: Any = None
    if len(set(dtypes)) == 1:
        dtype = dtypes[0]
    elif all(kind in (pl.Date, pl.Datetime) for kind in dtypes):
        zones = {getattr(kind, "time_zone", None) for kind in dtypes}
        if len(zones) == 1 or None not in zones:
            unit: Any = "ns" if any(kind == pl.Datetime("ns") for kind in dtypes) else "us"
            dtype = pl.Datetime(unit, zones.pop() if len(zones) == 1 else "UTC")
    elif any(kind.is_float() for kind in dtypes) and all(map(_fits_a_float, filled)):
        return pl.concat([as_float64(piece) for piece in pieces])
    if dtype is None:
        return pl.concat(in_one_type(*(clean_ids(piece, "A part") for piece in pieces)))
    return pl.concat([piece.cast(dtype) for piece in pieces])


def stacked_frames(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return pl.DataFrame([stacked(*pieces) for pieces in zip(*frames, strict=True)])


def _fits_a_float(numbers: pl.Series) -> bool:
    return numbers.dtype.is_numeric() and not (numbers.cast(pl.Float64).abs() >= 2**53).any()


def as_float64(numbers: pl.Series) -> pl.Series:
    """By way of text, the Float32 0.1 is the Float64 0.1."""
    return (numbers.cast(pl.String) if numbers.dtype == pl.Float32 else numbers).cast(pl.Float64)


def comparable(keys: pl.Series, others: pl.Series) -> list[pl.Series]:
    """Clean keys, and others that should name the same groups, in one type.

    The others may have been through a file, which turns dates into text and drops time zones.
    """
    others = clean_keys(others, "A result").alias(keys.name)
    if keys.dtype == others.dtype == pl.String and keys.str.ends_with(_MIDNIGHT).all():
        # A workbook's dates are read as this text.
        keys, others = keys.str.strip_suffix(_MIDNIGHT), others.str.strip_suffix(_MIDNIGHT)
    if keys.dtype in (pl.Date, pl.Datetime) and others.dtype == pl.String:
        iso = others.str.replace(r"^(\d{4}-\d\d-\d\d)$", "${1} 00:00:00").str.replace("T", " ")
        times = iso.str.to_datetime("%F %T%.f", strict=False)
        others = times if times.null_count() == others.null_count() else others
    if isinstance(keys.dtype, pl.Datetime) and others.dtype == pl.Datetime:
        if getattr(others.dtype, "time_zone", None) is None:
            others = others.dt.replace_time_zone(keys.dtype.time_zone, ambiguous="earliest")
        return [keys, others.cast(keys.dtype)]
    if keys.dtype.is_temporal() and others.dtype.is_temporal():
        return [keys, others.cast(keys.dtype)]
    if keys.dtype == pl.Boolean and others.dtype == pl.String:
        return [keys.cast(pl.String), others.str.to_lowercase()]
    if keys.dtype.is_float() or keys.dtype.is_decimal():
        numbers = others.cast(pl.Float32 if keys.dtype == pl.Float32 else pl.Float64, strict=False)
        if numbers.null_count() == others.null_count():
            return [keys.cast(numbers.dtype), numbers]
    ids = in_one_type(clean_ids(keys, "The sales"), clean_ids(others, "A result"))
    return list(map(standard_spelling, ids))


def ranks_of(keys: pl.Series, blank: Any) -> pl.Series:
    """What to sort clean keys by: their places among the categories, if their type has any."""
    categories = _categories(blank)
    return keys if categories is None else _places(keys, categories)


def restore_pandas(keys: pl.Series, blank: Any) -> Any:
    import pandas as pd

    dtype = blank.dtype
    if (categories := _categories(blank)) is not None:
        codes = _places(keys, categories).fill_null(-1).to_numpy()
        return pd.Series(pd.Categorical.from_codes(codes, dtype=dtype))
    if isinstance(dtype, pd.ArrowDtype):
        return pd.Series(restore_arrow(keys, pa.array(blank)), dtype=dtype)
    if isinstance(dtype, pd.DatetimeTZDtype) and fixed_offset(pa.array(blank).type) is not None:
        return keys.to_pandas().dt.tz_localize(dtype.tz).astype(dtype)
    if keys.has_nulls() and dtype.kind in "iu":  # NumPy's integers have no null
        dtype = blank.convert_dtypes().dtype
    return pd.Series(keys.to_list(), dtype=object).astype(dtype)


def restore_polars(keys: pl.Series, blank: pl.Series) -> pl.Series:
    if (categories := _categories(blank)) is not None:
        return categories.cast(blank.dtype).gather(_places(keys, categories)).alias(keys.name)
    return keys if isinstance(blank.dtype, pl.Object | pl.BaseExtension) else keys.cast(blank.dtype)


def restore_arrow(keys: pl.Series, blank: Any) -> Any:
    if (categories := _categories(blank)) is not None:
        places = _places(keys, categories).to_arrow().cast(blank.type.index_type)
        return pa.DictionaryArray.from_arrays(places, blank.dictionary, ordered=True)
    if offset := fixed_offset(blank.type):
        keys = keys - offset
    values = keys.to_arrow(compat_level=pl.CompatLevel.oldest())
    if pa.types.is_dictionary(blank.type):
        values = values.cast(blank.type.value_type).dictionary_encode()
    return values if isinstance(blank.type, pa.BaseExtensionType) else values.cast(blank.type)


def _categories(blank: Any) -> pl.Series | None:
    if isinstance(blank, pl.Series):
        return blank.dtype.categories if isinstance(blank.dtype, pl.Enum) else None
    if isinstance(blank, pa.DictionaryArray) and blank.type.ordered:
        return from_arrow(blank.dictionary)
    if is_instance(getattr(blank, "dtype", None), "pandas", "CategoricalDtype"):
        return from_pandas(blank.dtype.categories, is_amount=False)
    return None


def _places(keys: pl.Series, categories: pl.Series) -> pl.Series:
    known, wanted = (
        standard_spelling(clean_ids(column, "A key").cast(pl.String)).to_frame("key")
        for column in (categories, keys)
    )
    first = known.with_row_index().drop_nulls().unique("key", keep="first")
    return wanted.join(first, on="key", how="left", maintain_order="left")["index"].cast(pl.Int64)
