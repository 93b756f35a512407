"""A table with a column for each item, as a table with a row for each line."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..errors import InputError, some
from ..frames.column_roles import TOTAL_NAME, are_flags, is_named, look_like_data, plain_numbers_in
from ..frames.counts import Filled, filled_cells
from ..frames.names import folded, is_unnamed, only
from ..frames.sheets import ORIGIN, Sheet, Wanted
from ..frames.tables import Opener, Table, glance_at
from ..options import DataOptions, Grouping, Names, listed
from .expression import names_in
from .shapes import PART_STRIDE

ID_ROWS = 10
"""From this many rows on, a column of whole numbers that all differ is taken for an id."""

_ROW = "\0row"


class Slab(NamedTuple):
    """Some rows of a wide table, without the cells that count nothing."""

    height: int
    keys: pl.DataFrame
    cells: list[Filled]


def basket_columns(table: Table, tid: Names | None) -> list[str]:
    """The columns that say which basket a row is. With none, its number does."""
    if listed(tid) not in ([], ["tid"]):
        return [table.require(name, "tid") for name in listed(tid)]
    if named := table.find("tid"):
        return [named]
    index = list(table.index_levels)
    first = table.columns[len(index) :][:1]
    if first and is_unnamed(first[0]):  # a saved index, which starts again in each file
        return [table.require("file", "tid"), *first] if table.is_file else first
    return index


def properties_in(table: Table) -> list[str]:
    """The columns that say when, where or who. A shop may sell dates, but not to every basket."""
    names = [
        name for name in table.columns if is_named(name, "date", "period", "store", "customer")
    ]
    return [
        cells.name
        for cells in glance_at(table, names)
        if cells.dtype != pl.Boolean
        if is_named(cells.name, "store", "customer")
        or not (are_flags(cells) or (plain_numbers_in(cells) == 0).any())
    ]


def _kept_columns(table: Table, options: DataOptions, by: Grouping | None) -> list[str]:
    """Those that a keyword names or reads, and the other properties."""
    read = [
        name for by in listed(by) for name in (names_in(by) if not isinstance(by, str) else [by])
    ]
    read += [] if options.where is None else names_in(options.where)
    named = [*listed(options.customer), *listed(options.date or None), *listed(options.within)]
    return [name for name in [*read, *named, *properties_in(table)] if name not in ("item", "qty")]


def looks_one_hot(table: Table, options: DataOptions, by: Grouping | None = None) -> bool:
    """Whether it has no item column, and its first rows hold only flags beside the basket's."""
    if options.item != "item" or table.find("item"):
        return False
    named = [*_kept_columns(table, options, by), *(n for n in listed(options.tid) if n != "tid")]
    if not all(map(table.find, named)):
        return False
    items = Wide(table, options.tid, named).items
    # A few columns are enough to tell most other tables, and `Wide` checks all the others.
    cells = glance_at(table, items[:20])
    return cells.height > 0 and all(map(are_flags, cells))


def as_long_table(
    table: Table, options: DataOptions, by: Grouping | None, *, flags_only: bool
) -> Table:
    return Wide(table, options.tid, _kept_columns(table, options, by), flags_only).as_table()


def _open_wide(part: Opener, *arguments: Any) -> Table:
    return Wide(part.open(), *arguments).as_table()


class Wide:
    def __init__(
        self,
        source: Table,
        tid: Names | None,
        kept: Sequence[str] = (),
        flags_only: bool = False,
        first_row: int = 0,
    ) -> None:
        """`kept` are other columns that are no items. `flags_only` refuses counts."""
        self.source, self.flags_only, self.first_row = source, flags_only, first_row
        self.name, self.tid = source.name, basket_columns(source, tid)
        self.is_tid_named = listed(tid) not in ([], ["tid"])
        self.kept = [source.require(name, "by") for name in kept]
        self.keys = list(dict.fromkeys([*self.tid, *self.kept]))
        skipped = {*self.keys, *source.index_levels}
        self.items = [
            name for name in source.columns if name not in skipped and not is_unnamed(name)
        ]
        own = self.keys if self.is_tid_named else ["tid", *self.kept]
        self.columns = list(dict.fromkeys([*own, "item", "qty"]))

    def as_table(self) -> Table:
        source, columns = self.source, [*self.columns, ORIGIN]

        def scan(wanted: Wanted) -> pl.LazyFrame:
            names = [columns[place] for place in wanted.places]
            if wanted.rows is not None:
                return only(self._sample(names, wanted.rows), names).lazy()
            return only(self.lines(with_origin=ORIGIN in names), names).lazy()

        def blank(place: int) -> Any:
            return source.blank(columns[place]) if columns[place] in self.keys else None

        return replace(
            source,
            sheets=[Sheet(self.name, columns, scan, doubts=source.doubts, blank=blank)],
            index_levels=(),
            folders=[name for name in source.folders if name in self.keys],
            has_integer_ids=False,
            parts=source.parts and self._parts,
        )

    def lines(self, *, with_origin: bool = False) -> pl.DataFrame:
        if twice := [name for name, times in Counter(self.items).items() if times > 1]:
            shown = "alike" if look_like_data(self.items) else some(twice)
            raise InputError(f"{self.name} has several columns named {shown}. Rename them.")
        parts, height, keys = [], 0, [*self.keys, ORIGIN] if with_origin else self.keys
        for slab in (slab for sheet in self.source.sheets for slab in self._slabs(sheet, keys)):
            parts.append(self._lines(slab, self.first_row + height))
            height += slab.height
        lines = pl.concat(
            parts or [self._lines(Slab(0, pl.DataFrame(), []), 0)], how="vertical_relaxed"
        )
        self._refuse_totals(lines)
        self._refuse_other_columns(lines, height)
        self._refuse_shared_index(lines)
        return lines.with_columns(item=pl.Series(self.items, dtype=pl.String).gather(lines["item"]))

    def _sample(self, columns: Sequence[str], rows: int) -> pl.DataFrame:
        """Only its properties, with a row for each basket: all else has a part already."""
        known = glance_at(self.source, [name for name in columns if name in self.keys], rows)
        others = {"tid": pl.int_range(known.height)}
        return known.with_columns(
            others.get(name, pl.lit(None)).alias(name) for name in columns if name not in self.keys
        )

    def _parts(self, _: Sequence[str]) -> list[Any]:
        from dask.delayed import delayed

        assert self.source.parts
        tid = tuple(self.tid) if self.is_tid_named else None
        kept = (*self.kept, *listed(self.source.find("tid")))  # so that no part may lack it
        return [
            delayed(Opener)(_open_wide, part, tid, kept, self.flags_only, number * PART_STRIDE)
            for number, part in enumerate(self.source.parts(self.source.columns))
        ]

    def _slabs(self, sheet: Sheet, keys: Sequence[str]) -> Iterator[Slab]:
        for key in keys:
            sheet.require(key)
        stored = {key: sheet.places(key)[0] for key in keys if sheet.places(key)}
        number = {folded(item): place for place, item in enumerate(self.items)}
        number |= {item: place for place, item in enumerate(self.items)}
        own = [
            place
            for place, name in enumerate(sheet.columns)
            if place not in stored.values() and folded(name) in number
        ]
        names = [sheet.columns[place] for place in own]
        item = np.array([number.get(name, number[folded(name)]) for name in names])

        def slab(height: int, ids: pl.DataFrame, cells: Iterator[Filled]) -> Slab:
            return Slab(height, ids, [part._replace(column=item[part.column]) for part in cells])

        if sheet.filled:
            height, cells = sheet.filled(own)
            yield slab(height, sheet.cells(keys), cells)
            return
        mark = sheet.file and (sheet.file.decimal.given or sheet.file.decimal.usual)
        for batch in sheet.batches([*stored.values(), *own]):
            ids = dict(zip(stored, batch, strict=False))
            ids |= {key: sheet.constant(key, batch.height) for key in keys if key not in ids}
            columns = batch[:, len(stored) :]
            columns.columns = names
            counts = filled_cells(columns, 0, sheet.name, mark if sheet.file else ".")
            yield slab(batch.height, pl.DataFrame(ids), counts)

    def _lines(self, slab: Slab, first_row: int) -> pl.DataFrame:
        nothing = np.zeros(0, np.int64)
        row = np.concatenate([nothing, *(cells.row for cells in slab.cells)])
        item = np.concatenate([nothing, *(cells.column for cells in slab.cells)])
        counts = [pl.Series(dtype=pl.Int64), *(cells.qty for cells in slab.cells)]
        dtype = pl.Float64 if any(count.dtype.is_float() for count in counts) else pl.Int64
        order = np.argsort(row, kind="stable")
        row, qty = row[order], pl.concat([count.cast(dtype) for count in counts]).gather(order)
        keys = {column.name: column.gather(row) for column in slab.keys}
        tid = number = pl.Series(row + first_row)
        if keys and len(self.tid) == 1:
            tid = keys[self.tid[0]]
        elif keys and self.tid and self.source.is_file and not self.is_tid_named:
            tid = keys[self.tid[0]] + " " + keys[self.tid[1]].cast(pl.String)
        columns = {"tid": tid} | keys | {"item": item[order], "qty": qty, _ROW: number}
        return pl.DataFrame(
            {
                name: columns.get(name, [])
                for name in [*self.columns, ORIGIN, _ROW]
                if name in columns or name != ORIGIN
            }
        )

    def _refuse_totals(self, lines: pl.DataFrame) -> None:
        """A cross table's margins. A product may be called Total, but it is not half of all."""
        qty, margins = lines["qty"], []
        for place, name in enumerate(self.items):
            if re.search(TOTAL_NAME, name) and np.isclose(
                2 * float(qty.filter(lines["item"] == place).sum()), float(qty.sum())
            ):
                margins.append(f"column {name!r}")
        ends = lines[self.columns[0]].gather([0, -1] if lines.height else []).cast(pl.String)
        for name in ends.filter(ends.str.contains(TOTAL_NAME)).unique():
            margins.append(f"row {name!r}")
        if margins:
            raise InputError(
                f"{self.name} has totals, which would count as sales. Drop the "
                f"{' and the '.join(margins)}."
            )

    def _refuse_shared_index(self, lines: pl.DataFrame) -> None:
        """An index may be a day or a store. Only rows of one item each are plainly lines."""
        if self.is_tid_named or self.source.find("tid") or not self.tid:
            return
        rows = lines.filter(pl.col(_ROW).ne_missing(pl.col(_ROW).shift()))
        shared = rows.filter(pl.struct(*dict.fromkeys(["tid", *self.kept])).is_duplicated())
        if shared.height and rows.height < lines.height:
            raise InputError(
                f"Rows of {self.name} share a value of the index. If such rows are one basket, "
                "pass the index's name as tid=. If each row is a basket, drop the index."
            )

    def _refuse_other_columns(self, lines: pl.DataFrame, height: int) -> None:
        counts = lines.filter(pl.col("qty") != 1)
        if counts.is_empty():
            return
        if self.flags_only:
            raise InputError(
                f"{self.name} has no column 'item', and {self.items[counts['item'][0]]!r} holds "
                "more than flags. If each column counts an item, pass from_wide(df)."
            )
        is_id = (pl.col("qty").n_unique() == pl.len()) & (pl.col("qty") % 1 == 0).all()
        # An id that starts at zero leaves one cell empty.
        ids = lines.group_by("item").agg(is_id=is_id & (pl.len() >= height - 1)).filter("is_id")
        for name in (self.items[place] for place in ids["item"].sort()):
            if height >= ID_ROWS or is_named(name, "id", "tid"):
                raise InputError(
                    f"{self.name} column {name!r} has a different whole number on each row, like "
                    "an id. If it is the basket, name it with tid=, and else drop it."
                )
