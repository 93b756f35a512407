"""Several tables about the products, joined into one."""

from collections.abc import Sequence

import polars as pl

from ..errors import InputError, counted, some, warn
from ..frames.column_roles import is_named, words
from ..frames.ids import clean_ids, standard_spelling
from ..frames.keys import stacked
from ..frames.libraries import as_table
from ..frames.tables import SAMPLE_ROWS, Frame, Table, folded
from ..options import DataOptions
from .amounts import stacked_amounts


def as_taxonomy(taxonomy_df: Frame, options: DataOptions) -> Table | None:
    """Tables with the same columns are stacked, and each other one is joined to those before."""
    frames = taxonomy_df if isinstance(taxonomy_df, list | tuple) else [taxonomy_df]
    alike: dict[frozenset[str], list[Table]] = {}
    for number, frame in enumerate(frames if taxonomy_df is not None else []):
        table = as_table(frame, f"taxonomy_df{f'[{number}]' * (len(frames) > 1)}", is_small=True)
        alike.setdefault(frozenset(map(folded, table.columns)), []).append(table)
    joined = None
    for number, tables in enumerate(alike.values(), 1):
        table = tables[0] if len(tables) == 1 else _Stacked(tables)
        joined = table if joined is None else _Joined(joined, table, number, options)
    return joined


class _Stacked(Table):
    def __init__(self, tables: Sequence[Table]) -> None:
        self.tables, self.columns, self.is_file = tables, tables[0].columns, tables[0].is_file
        self.name = " with ".join(table.name for table in tables)
        self.doubts = {file: doubt for table in tables for file, doubt in table.doubts.items()}

    def read(self, ids: Sequence[str], amounts: Sequence[str] = ()) -> pl.DataFrame:
        frames = [t.read(_names_in(t, ids), _names_in(t, amounts)) for t in self.tables]
        return self._stacked(frames, [*ids, *amounts], amounts)

    def sample(self, columns: Sequence[str], rows: int = SAMPLE_ROWS) -> pl.DataFrame:
        return self._stacked([t.sample(_names_in(t, columns)) for t in self.tables], columns)

    def _stacked(
        self, frames: Sequence[pl.DataFrame], names: Sequence[str], amounts: Sequence[str] = ()
    ) -> pl.DataFrame:
        return pl.DataFrame(
            {
                name: stacked_amounts(pieces, self.name) if name in amounts else stacked(*pieces)
                for name, *pieces in zip(dict.fromkeys(names), *frames, strict=True)
            }
        )


class _Joined(Table):
    """A left join. A name that is taken already gets the table's number: `name_2`."""

    def __init__(self, left: Table, right: Table, number: int, options: DataOptions) -> None:
        self.left, self.right, self.doubts = left, right, {**left.doubts, **right.doubts}
        self.name, self.is_file = f"{left.name} with {right.name}", left.is_file
        self.left_key, self.right_key = _find_key(left, right, options)
        self.added = {
            name if left.find(name) is None else f"{name}_{number}": name
            for name in right.columns
            if name != self.right_key
        }
        self.columns = [*left.columns, *self.added]

    def read(self, ids: Sequence[str], amounts: Sequence[str] = ()) -> pl.DataFrame:
        (own_ids, added_ids), (own_amounts, added_amounts) = map(self._parted, (ids, amounts))
        for name in filter(self.right.find, own_amounts):
            raise InputError(
                f"{self.left.name} and {self.right.name} both have {name!r}. Drop the one that is "
                "not meant."
            )
        left = self.left.read([self.left_key, *own_ids], own_amounts)
        right = self.right.read([self.right_key, *added_ids], added_amounts)
        right = right.unique(maintain_order=True)
        keys, known = _keys(left[self.left_key]), _keys(right[self.right_key])
        if len(
            twice := known.filter(known.is_duplicated()).drop_nulls().unique(maintain_order=True)
        ):
            raise InputError(
                f"{self.right.name} column {self.right_key!r} is the key that joins it, but has "
                f"{some(twice)} on rows that differ. Keep one row for each."
            )
        places = pl.int_range(len(known), eager=True).filter(known.is_not_null())
        rows = keys.replace_strict(known.drop_nulls(), places, default=None, return_dtype=pl.Int64)
        return pl.DataFrame(
            {
                name: right[self.added[name]].gather(rows) if name in self.added else left[name]
                for name in [*ids, *amounts]
            }
        )

    def sample(self, columns: Sequence[str], rows: int = SAMPLE_ROWS) -> pl.DataFrame:
        """The two tables side by side, unjoined."""
        own, added = self._parted(columns)
        cells = self.left.sample(own).to_dict() if own else {}
        others = self.right.sample(added) if added else pl.DataFrame()
        cells |= {name: others[self.added[name]] for name in columns if name in self.added}
        height = max(map(len, cells.values()))
        return pl.DataFrame(
            {n: cells[n].extend_constant(None, height - len(cells[n])) for n in columns}
        )

    def _parted(self, names: Sequence[str]) -> tuple[list[str], list[str]]:
        """Those of the left table, and those of the right under its own names."""
        own = [name for name in names if name not in self.added]
        return own, [self.added[name] for name in names if name in self.added]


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


def _names_in(table: Table, names: Sequence[str]) -> list[str]:
    return [table.require(name, "levels") for name in names]
