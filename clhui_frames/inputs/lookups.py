"""Several tables about the products, joined into one."""

from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from ..errors import InputError, counted, some, warn
from ..frames.column_roles import is_named, words
from ..frames.ids import clean_ids, standard_spelling
from ..frames.libraries import as_table
from ..frames.names import folded
from ..frames.sheets import Sheet, Wanted
from ..frames.tables import Frame, Table
from ..options import DataOptions


def as_taxonomy(taxonomy_df: Frame, options: DataOptions) -> Table | None:
    """Tables with the same columns are stacked, and each other one is joined to those before."""
    frames = taxonomy_df if isinstance(taxonomy_df, list | tuple) else [taxonomy_df]
    alike: dict[frozenset[str], list[Table]] = {}
    for number, frame in enumerate(frames if taxonomy_df is not None else []):
        table = as_table(frame, f"taxonomy_df{f'[{number}]' * (len(frames) > 1)}", is_small=True)
        alike.setdefault(frozenset(map(folded, table.columns)), []).append(table)
    joined = None
    for number, tables in enumerate(alike.values(), 1):
        name, sheets = " with ".join(t.name for t in tables), [s for t in tables for s in t.sheets]
        table = replace(tables[0], name=name, sheets=sheets)
        joined = table if joined is None else _joined(joined, table, number, options)
    return joined


def _joined(left: Table, right: Table, number: int, options: DataOptions) -> Table:
    """A left join. A name that is taken already gets the table's number: `name_2`."""
    left_key, right_key = _find_key(left, right, options)
    added = {
        name if left.find(name) is None else f"{name}_{number}": name
        for name in right.columns
        if name != right_key
    }
    columns, name = [*left.columns, *added], f"{left.name} with {right.name}"

    def parted(places: Iterable[int]) -> tuple[list[str], list[str]]:
        """The left table's columns, and the right one's under its own names."""
        names = [columns[place] for place in places]
        return [n for n in names if n not in added], [added[n] for n in names if n in added]

    def scan(wanted: Wanted) -> pl.LazyFrame:
        (own, others), (own_amounts, other_amounts) = parted(wanted.places), parted(wanted.amounts)
        if twice := next(filter(right.find, own_amounts), None):
            raise InputError(
                f"{left.name} and {right.name} both have {twice!r}. Drop the one that is not meant."
            )
        rows = left.read([left_key, *own], own_amounts)
        more = right.read([right_key, *others], other_amounts).unique(maintain_order=True)
        more = more[_matches(rows[left_key], more[right_key], right.name)]
        names = [columns[place] for place in wanted.places]
        joined = pl.LazyFrame({n: more[added[n]] if n in added else rows[n] for n in names})
        return joined.slice(0, wanted.rows)

    sheet = Sheet(name, columns, scan, doubts=left.doubts | right.doubts)
    return Table(name, [sheet], is_file=left.is_file)


def _matches(left: pl.Series, right: pl.Series, table: str) -> pl.Series:
    """For each key on the left, its row on the right, or null."""
    keys, known = _keys(left), _keys(right)
    if len(twice := known.filter(known.is_duplicated()).drop_nulls().unique(maintain_order=True)):
        raise InputError(
            f"{table} column {right.name!r} is the key that joins it, but has {some(twice)} on "
            "rows that differ. Keep one row for each."
        )
    places = known.is_not_null().arg_true()
    return keys.replace_strict(known.drop_nulls(), places, default=None, return_dtype=places.dtype)


def _find_key(left: Table, right: Table, options: DataOptions) -> tuple[str, str]:
    """The one column of both tables that is unique in the right one, and whose values match."""
    pairs = [
        (own, name) for name in dict.fromkeys(right.columns) if name and (own := left.find(name))
    ]
    child, item = left.find(options.child), right.find(options.item or "item")
    if child and item and not left.find(item):  # prices beside children and parents
        pairs.append((child, item))
    matching, unique, lacking = [], [], {}
    for pair in pairs:
        keys, known = (
            _keys(t.read([name]).to_series()).drop_nulls()
            for t, name in zip((left, right), pair, strict=True)
        )
        keys = keys.unique(maintain_order=True)
        lacking[pair] = keys.filter(~keys.is_in(known.implode()))
        if 2 * (len(keys) - len(lacking[pair])) >= max(min(len(keys), known.n_unique()), 1):
            matching.append(pair)
            unique += [pair] * (known.n_unique() == len(known))
    if len(chosen := unique or matching) != 1:
        raise InputError(
            f"{right.name} could be joined on any of {some(name for _, name in chosen)}. "
            "Drop or rename all but its key."
            if chosen
            else f"{right.name} ({right.listing()}) has no column whose name and values match one "
            f"of {left.name} ({left.listing()}). Give its key the same name in both."
        )
    (key,) = chosen
    _refuse_chance_match(left, right, *key)
    if len(lacking[key]) and key[0] != child:
        warn(
            f"{right.name} lacks {counted(len(lacking[key]), 'value')} of {key[0]!r}: "
            f"{some(lacking[key])}. Those rows of {left.name} get nothing from it."
        )
    return key


def _refuse_chance_match(left: Table, right: Table, own: str, key: str) -> None:
    """Any two tables that number their rows match on `id`, whatever the rows are."""
    if words(key) not in ("id", "key", "code", "index", "unnamed 0"):
        return
    known = _keys(right.read([key]).to_series()).implode()
    for name in (name for name in left.columns if name != own and is_named(name, "id")):
        values = _keys(left.read([name]).to_series()).drop_nulls()
        if len(values) and values.is_in(known).all():
            raise InputError(
                f"{right.name} column {key!r} matches both {own!r} and {name!r} of {left.name}. "
                f"To join on {name!r}, give it that name. To join on {own!r}, rename it in both, "
                "as to 'product_id'."
            )


def _keys(column: pl.Series) -> pl.Series:
    return standard_spelling(clean_ids(column, "The taxonomy").cast(pl.String))
