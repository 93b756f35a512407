"""Where large delimited text can be cut into runs of whole rows."""

import io
from typing import IO, NamedTuple

MAX_CELL_BYTES = 1 << 17


class Cut(NamedTuple):
    span: range
    """Its bytes."""
    skipped: int
    """The lines of the cuts before it."""


def cut_lines(stream: IO[bytes], size: int) -> list[Cut]:
    """Cut the rest of a stream into runs of about `size` bytes. There is always at least one.

    A line break inside quotes is no place for a cut, so all quotes must be counted.
    """
    start, end = stream.tell(), stream.seek(0, io.SEEK_END)
    stream.seek(start)
    cuts, lines = [], 0
    # The last run is never tiny, since how amounts are written is judged from each run alone.
    while end - start > size + size // 2:
        block = stream.read(size) + stream.readline()
        quotes, breaks, stop = block.count(b'"'), block.count(b"\n"), stream.tell()
        more = 0
        while quotes % 2 and stream.tell() - stop < MAX_CELL_BYTES:
            if not (line := stream.readline()):
                break
            quotes, more = quotes + line.count(b'"'), more + 1
        if quotes % 2:  # it was a stray one, as in 12" PIZZA
            stream.seek(stop)
            more = 0
        cuts.append(Cut(range(start, stream.tell()), lines))
        start, lines = stream.tell(), lines + breaks + more
    return [*cuts, Cut(range(start, end), lines)]
