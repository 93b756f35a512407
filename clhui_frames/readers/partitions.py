"""The files that `where` rules out by their folders alone, and that need not be opened."""

from collections.abc import Sequence
from functools import partial
from itertools import compress

import polars as pl

from ..errors import InputError, StorageError
from ..frames.faults import hidden
from ..frames.names import values_named
from ..frames.tables import Table
from ..inputs.conditions import Condition
from ..inputs.dates import Spelling, days_in
from ..inputs.readings import Profile, profiles_in, profiles_of
from ..options import DataOptions
from .dialect import Dialect
from .files import DataFile
from .headers import Expected
from .pieces import sheets_of
from .tables import table_of


def in_wanted_partitions(
    files: Sequence[DataFile], options: DataOptions, expected: Expected, dialect: Dialect
) -> list[DataFile]:
    """The last file shows what the other columns hold. One file stays in any case, for those."""
    if options.where is None or options.fill_down or not any(file.folders for file in files):
        return list(files)
    last = table_of(files[-1:], sheets_of(files[-1:], expected, dialect), dialect)
    try:
        is_wanted = _may_meet(files, last, options)
    except StorageError:
        raise
    except (InputError, pl.exceptions.PolarsError):  # all the files will show what is wrong
        return list(files)
    return list(compress(files, is_wanted)) or [files[-1]]


def _may_meet(files: Sequence[DataFile], last: Table, options: DataOptions) -> pl.Series:
    where, date_format = Condition.of(last, options), options.date_format
    assert where
    # A stored column wins over a folder.
    named = [n for n in where.columns if n in last.folders and not last.sheets[0].places(n)]
    if not named:
        return pl.repeat(True, len(files), eager=True)
    folders = pl.DataFrame([_values(files, name) for name in named])
    profile = partial(Profile.of, date_format=date_format)
    others = profiles_of(last, [name for name in where.columns if name not in named], profile)
    where = where.typed({**others, **profiles_in([folders], named, profile)})
    for name in set(named).intersection(where.dated):
        spelling = Spelling.of(days_in(folders[name]), date_format)
        dates = spelling.read(folders[name])
        if spelling.doubt or dates.count() < folders[name].count():
            return pl.repeat(True, len(files), eager=True)
        folders = folders.with_columns(dates.alias(hidden(name)))
    values = where.converted(folders, named, last.as_amounts)
    operands = values.select(where.operands(values.schema))
    clauses = where.clauses(operands.schema)
    own = [c for c in clauses if set(c.meta.root_names()) <= set(operands.columns)]
    is_met = operands.with_columns(pl.all_horizontal(True, *own).fill_null(False).alias(""))[""]
    return is_met | folders.select(pl.any_horizontal(pl.all().is_null())).to_series()


def _values(files: Sequence[DataFile], column: str) -> pl.Series:
    values = [next(iter(values_named(column, file.folders)), None) for file in files]
    return pl.Series(column, values, pl.String)
