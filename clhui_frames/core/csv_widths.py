"""Counts the cells on each line of delimited text, which a fast CSV reader does not tell."""

import numpy as np

from .compiling import Array, kernel

NEWLINE, QUOTE = b'\n"'


@kernel
def count_cells(text: Array, separator: int) -> tuple[int, int]:
    """The fewest and the most cells on a line that is not blank.

    The most is -1 if some line ends inside quotes, as lines and rows are then not the same.
    """
    fewest, most = 2**31, 0
    separators = quotes = start = 0
    for place in range(np.uint64(len(text))):
        byte = text[place]
        quotes ^= byte == QUOTE
        separators += (byte == separator) > quotes
        if byte == NEWLINE:
            if quotes:
                return fewest, -1
            if np.int64(place) - start > separators + 1:  # the one is for a carriage return
                fewest, most = min(fewest, separators + 1), max(most, separators + 1)
            separators, start = 0, int(np.int64(place)) + 1
    return fewest, most
