"""Floats as the decimal numbers that were meant."""

import numpy as np

from .compiling import Array, kernel

MAX_DECIMALS = 9


@kernel
def fewest_decimals(values: Array) -> int:
    """How many decimals hold every value; MAX_DECIMALS if some value has no short form."""
    decimals, power = 0, 1.0
    for value in values:
        # The constant part is what subtracting two larger amounts leaves behind.
        noise = 1e-10 + min(abs(value) * 2.0**-51, 1e-3)
        while abs(value * power - np.rint(value * power)) > noise * power:
            decimals, power = decimals + 1, power * 10
            if decimals == MAX_DECIMALS:
                return decimals
    return decimals


@kernel
def round_floats(values: Array, power: int, units: Array) -> None:
    """Fill `units` with the values times a power of ten."""
    for line in range(len(values)):
        # The whole part is scaled as an integer, where no digit is lost. The fraction is rounded
        # to the digits that a float of this size has, so that 19999999.99 gains no tail.
        value, step = values[line], 1
        while step * 100 < power and step < abs(value) * power * 2.0**-52:
            step *= 10
        whole = np.trunc(value)
        fraction = (value - whole) * power
        rounded = np.rint(fraction) if step == 1 else np.rint(fraction / step) * step
        units[line] = np.int64(whole) * power + np.int64(rounded)
