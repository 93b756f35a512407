"""The files that `where` rules out by their partitions alone, and that need not be opened."""

from collections.abc import Sequence

import polars as pl

from ..frames.libraries import PolarsTable
from ..frames.tables import Bounds, MissingColumnError, glance_at, places_of
from ..inputs.expression import is_by_line
from ..inputs.layout import condition_of
from ..inputs.ranges import ruled_out
from ..options import DataOptions
from .dialect import Dialect
from .files import DataFile
from .pieces import Piece
from .sheets import Expected
from .tables import FileTable


def in_wanted_partitions(
    files: Sequence[DataFile], options: DataOptions, expected: Expected, dialect: Dialect
) -> list[DataFile]:
    """The last file shows what the other columns hold. One file stays in any case, for those."""
    if options.where is None or options.fill_down or not any(map(_partition_of, files)):
        return list(files)
    last = FileTable(Piece(files[-1]).sheets(expected, dialect), dialect)
    try:
        where = condition_of(last, options)
    except MissingColumnError:  # other files may have it
        return list(files)
    if where is None or not is_by_line(where.source):
        return list(files)
    head = glance_at(last, where.columns, 1000)
    stored = [] if files[-1].logged else last.sheets[0].columns  # which win over any folder
    values = [_partition_values(files, n) for n in where.columns if not places_of(n, stored)]
    known = {own.name: own for own in values if own.count()}
    # The condition must be typed by all the partitions, as it would be by all the rows.
    seen = pl.concat([known.get(c.name, c).to_frame() for c in head], how="horizontal_extend")
    where = condition_of(PolarsTable(seen, last.name), options) or where
    rows = pl.repeat(1, len(files), eager=True)
    ends = {c.name: known.get(c.name, c.clear(len(files))) for c in head}
    bounds = {name: Bounds(rows, end, end, end.is_not_null()) for name, end in ends.items()}
    is_out = ruled_out(where, bounds, options.date_format)
    return [file for file, no in zip(files, is_out, strict=True) if not no] or [files[-1]]


def _partition_values(files: Sequence[DataFile], column: str) -> pl.Series:
    def value_in(partition: dict[str, str | None]) -> str | None:
        places = places_of(column, list(partition))
        return list(partition.values())[places[0]] if places else None

    return pl.Series(column, [value_in(_partition_of(file)) for file in files], pl.String)


def _partition_of(file: DataFile) -> dict[str, str | None]:
    logged = [cell for cell in file.logged.row if cell.count()] if file.logged else []
    return {**file.folders, **{cell.name: cell.cast(pl.String).item() for cell in logged}}
