"""Amounts as exact 64-bit integers: the value times a power of ten."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from math import ceil
from typing import NamedTuple

import numpy as np
import polars as pl

from ..core.compiling import Array, read_only
from ..core.floats import MAX_DECIMALS, fewest_decimals, round_floats
from ..core.threads import side_by_side, slices_of
from ..errors import InputError

# Every sum and bound in the search is at most the sum of all lines' sizes, so none can wrap while
# that stays below 2**63. The margin covers adding it up in floats.
CAPACITY = 2.0**63 * (1 - 1e-12)


class Extent(NamedTuple):
    """What decides the scale of some lines. Each line is the product of one or two factors."""

    decimals: tuple[int, ...]
    """For each factor, the fewest decimals that hold it; MAX_DECIMALS if it has no short form."""
    magnitude: float
    """The sum of the lines without their signs."""
    integer_typed: bool

    @staticmethod
    def of(factors: Sequence[pl.Series]) -> "Extent":
        return Extent(
            tuple(map(_decimals_of, factors)),
            _magnitude(factors),
            all(factor.dtype.is_integer() for factor in factors),
        )

    def merged(self, other: "Extent") -> "Extent":
        return Extent(
            tuple(map(max, self.decimals, other.decimals)),
            self.magnitude + other.magnitude,
            self.integer_typed and other.integer_typed,
        )


@dataclass(frozen=True)
class Scale:
    """Converts between amounts and the integer *units* that are mined."""

    decimals: int
    factor_decimals: tuple[int, ...] | None
    """None when the lines have no short form, and are rounded."""
    integer_typed: bool

    @staticmethod
    def fit(extent: Extent, source: str, overlap: int) -> "Scale":
        """`overlap` is how many times a sum may count one line."""
        magnitude = extent.magnitude * overlap
        needed = sum(extent.decimals)
        decimals = min(needed, MAX_DECIMALS)
        # A float with 14 or more digits is all there is of a computed value, not a short form.
        computed = needed >= MAX_DECIMALS or (needed > 4 and extent.magnitude >= 1e13)
        while computed and decimals > 2 and magnitude * 10**decimals >= CAPACITY:
            decimals -= 1
        if not magnitude * 10**decimals < CAPACITY:
            raise InputError(
                f"The amounts ({source}) add up to {extent.magnitude:.3g}, which with {decimals} "
                "decimals is past 64 bits. Use a larger unit, such as thousands."
            )
        return Scale(
            decimals, extent.decimals if decimals == needed else None, extent.integer_typed
        )

    def to_units(self, factors: Sequence[pl.Series]) -> Array:
        has_long_factor = self.factor_decimals is None or MAX_DECIMALS in self.factor_decimals
        if self.factor_decimals and not has_long_factor:
            return reduce(np.multiply, map(_to_units, factors, self.factor_decimals))
        # Rounding a factor first would multiply its error.
        product = factors[0] if len(factors) == 1 else _float_product(factors)
        return _to_units(product, self.decimals)

    def at_least(self, amount: Fraction) -> int:
        """The fewest units that are worth the amount."""
        return ceil(amount * Fraction(10) ** self.decimals)

    def to_amounts(self, units: Array) -> Array:
        """Integers for integer-typed columns, else the float nearest to each exact amount."""
        if self.integer_typed:
            return units
        amounts: Array = units / 10.0**self.decimals
        large = np.abs(units) > 2**53  # these would be rounded twice
        amounts[large] = [value / 10**self.decimals for value in units[large].tolist()]
        return amounts

    def to_decimal(self, units: int) -> Decimal:
        return Decimal(f"{units}e-{self.decimals}")


def _float_product(factors: Sequence[pl.Series]) -> pl.Series:
    return reduce(pl.Series.__mul__, (factor.cast(pl.Float64) for factor in factors))


def _magnitude(factors: Sequence[pl.Series]) -> float:
    """In slices, so that no copy of a whole column is made."""

    def of_slice(at: slice) -> float:
        return float(_float_product([factor[at] for factor in factors]).abs().sum())

    return sum(map(of_slice, slices_of(len(factors[0]))))


def _decimals_of(column: pl.Series) -> int:
    if isinstance(column.dtype, pl.Decimal):
        digits, scale = column.to_physical().unique(), column.dtype.scale
        holds = (d for d in range(scale + 1) if (digits % _power(scale - d) == 0).all())
        return min(next(holds), MAX_DECIMALS)
    if column.dtype.is_integer():
        return 0
    slices = slices_of(len(column))
    return max(side_by_side(lambda at: fewest_decimals(read_only(column[at].to_numpy())), slices))


def _to_units(column: pl.Series, decimals: int) -> Array:
    if isinstance(column.dtype, pl.Decimal):
        spare = column.dtype.scale - decimals
        digits = column.round(decimals).to_physical()
        column = digits // _power(spare) if spare >= 0 else digits * _power(-spare)
        decimals = 0
    if column.dtype.is_integer():
        # Only a factor whose partner is zero can be out of range, since the total fits.
        units = column.cast(pl.Int64, wrap_numerical=True).to_numpy()
        return units * 10**decimals if decimals else read_only(units)
    units = np.empty(len(column), np.int64)
    side_by_side(
        lambda at: round_floats(read_only(column[at].to_numpy()), 10**decimals, units[at]),
        slices_of(len(column)),
    )
    return units


def _power(exponent: int) -> pl.Series:
    return pl.Series([10**exponent], dtype=pl.Int128)
