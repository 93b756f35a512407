"""A column of pandas, of Arrow or of Python objects as a Polars Series, with no value altered."""

import json
import sys
from collections.abc import Collection, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain
from math import floor, isfinite
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from ..core.compiling import Array
from ..core.lists import Lists

LIST_TYPES = (tuple, list, set, frozenset, np.ndarray)
TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)


def is_instance(value: object, module: str, class_name: str) -> bool:
    """`isinstance` that imports nothing: no object can come from a module that is not loaded."""
    return isinstance(value, getattr(sys.modules.get(module), class_name, ()))


def fixed_offset(arrow_type: Any) -> timedelta | None:
    """Polars knows only named time zones. Under a fixed offset such as +05:30, the time on the
    clock says as much as the instant does, so that is what we keep."""
    zone = (arrow_type.tz or "") if pa.types.is_timestamp(arrow_type) else ""
    return datetime.strptime(zone, "%z").utcoffset() if zone.startswith(("+", "-")) else None


def from_columns(table: Any) -> pl.DataFrame:
    """An Arrow table or record batch."""
    pairs = zip(table.schema, table.columns, strict=True)
    return pl.DataFrame({field.name: from_arrow(values, field.metadata) for field, values in pairs})


def from_arrow(values: Any, notes: Mapping[bytes, bytes] | None = None) -> pl.Series:
    """`notes` is the field's metadata, which names an extension type that is not registered."""
    if isinstance(values.type, pa.BaseExtensionType):
        freq, values = getattr(values.type, "freq", None), values.cast(values.type.storage_type)
        if freq:
            return _periods(values, freq)
    if notes and notes.get(b"ARROW:extension:name") == b"pandas.period":
        return _periods(values, json.loads(notes[b"ARROW:extension:metadata"])["freq"])
    if pa.types.is_dictionary(values.type) and not pa.types.is_string_view(values.type.value_type):
        values = values.cast(values.type.value_type)
    if (offset := fixed_offset(values.type)) is not None:
        return pl.Series(values.cast(pa.timestamp(values.type.unit))) + offset
    if pa.types.is_decimal256(values.type):  # more digits than Polars holds, or than are used
        values = values.cast(pa.float64())
    return pl.Series(values)


def from_pandas(values: Any, *, is_amount: bool) -> pl.Series:
    """`values` is a Series or an Index."""
    import pandas as pd

    if isinstance(values.dtype, pd.CategoricalDtype):
        categories = from_pandas(values.dtype.categories, is_amount=is_amount)
        return _decoded(pd.Categorical(values).codes, categories)
    if isinstance(values.dtype, pd.PeriodDtype | pd.IntervalDtype):
        values = values.astype("string")
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.to_numpy()
    if values.dtype == object:
        return from_objects(values, is_amount=is_amount)
    return from_arrow(pa.array(values, from_pandas=True))


def from_objects(values: Collection[Any], *, is_amount: bool) -> pl.Series:
    """Give objects the one type that they share. A mixture becomes text, or floats for amounts.

    Arrow would go by the first value, and read the id 1001 after a date as a time in 1970.
    """
    import pandas as pd

    cells = np.fromiter(values, object, len(values))
    is_filled = ~pd.isna(cells)
    filled = cells[is_filled]
    kinds = set(map(type, filled))
    if kinds and all(issubclass(kind, LIST_TYPES) for kind in kinds):
        lengths = np.fromiter(map(len, filled), np.int64, len(filled))
        members = from_objects(list(chain.from_iterable(filled)), is_amount=True)
        lists = Lists.of_lengths(lengths, lengths).to_series(members)
        if is_filled.all():
            return lists
        return _decoded(np.where(is_filled, np.cumsum(is_filled) - 1, -1), lists)
    if kinds == {dict}:  # no role takes records, but as text they would pass for ids
        return pl.Series(dtype=pl.Struct({})).clear(len(cells))
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:  # some cannot be hashed
        cells[is_filled] = list(map(str, filled))
        codes, distinct = pd.factorize(cells)
    return _decoded(codes, _typed(list(distinct), kinds, is_amount))


def with_plain_type(column: pl.Series, is_amount: bool) -> pl.Series:
    """A Polars column of Python objects or of an extension type, in one that can be computed on."""
    if column.dtype == pl.Object:
        return from_objects(column.to_list(), is_amount=is_amount)
    if isinstance(column.dtype, pl.BaseExtension):
        return from_columns(column.to_frame().to_arrow()).to_series()
    return column


def _periods(ordinals: Any, freq: str) -> pl.Series:
    """pandas stores the month 2026-01 as 672."""
    import pandas as pd

    numbers = ordinals.fill_null(np.iinfo(np.int64).min).to_numpy()  # the ordinal of NaT
    return from_pandas(pd.PeriodIndex.from_ordinals(numbers, freq=freq), is_amount=False)


def _typed(values: list[Any], kinds: set[type], is_amount: bool) -> pl.Series:
    def all_are(*bases: type) -> bool:
        return all(issubclass(kind, bases) for kind in kinds)

    if not values:
        return pl.Series(dtype=pl.Null)
    if all_are(bool, np.bool_):
        return pl.Series(map(bool, values))
    if all_are(Integral) and max(map(abs, map(int, values))) < 2**127:
        integers = pl.Series(list(map(int, values)), dtype=pl.Int128)
        narrow = integers.cast(pl.Int64, strict=False)
        return integers if narrow.has_nulls() else narrow
    if all_are(Decimal, int) and all(map(isfinite, values)):
        decimals = [Decimal(value) for value in values]
        if max(len(f"{value:f}") for value in decimals) < 38:
            return from_arrow(pa.array(decimals))
    if all_are(float) or (is_amount and all_are(Real, Decimal)):
        return pl.Series([float(str(v) if isinstance(v, np.floating) else v) for v in values])
    if len(kinds) == 1 and all_are(date, datetime, time, timedelta, bytes):
        return from_arrow(pa.array(values))
    return pl.Series(list(map(_as_text, values)), dtype=pl.String)


def _as_text(value: Any) -> str:
    is_whole = isinstance(value, Real | Decimal) and isfinite(value) and floor(value) == value
    return str(floor(value) if is_whole else value)


def _decoded(codes: Any, distinct: pl.Series) -> pl.Series:
    """The code -1 stands for an empty cell."""
    return pl.concat([distinct, distinct.clear(1)]).gather(codes)


def is_text(cells: pl.Series) -> bool:
    return cells.dtype in TEXT_TYPES


def with_gaps(column: pl.Series) -> pl.Series:
    """Null for blank text and NaN."""
    if column.dtype == pl.String:
        return column.set((column.str.strip_chars() == "").fill_null(False), None)
    return column.fill_nan(None) if column.dtype.is_float() else column


def changes_in(*columns: pl.Series) -> Array:
    """A mask of the rows that differ from the one above, as the first does."""
    differs = pl.any_horizontal(pl.lit(c[1:]).ne_missing(pl.lit(c[:-1])) for c in columns)
    changes = np.ones(len(columns[0]), bool)
    changes[1:] = pl.select(differs).to_series().to_numpy()
    return changes
