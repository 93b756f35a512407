"""A product table, with one column a level, becomes a list of children and parents."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

import polars as pl

from ..core.taxonomy import SEPARATOR, refuse_depth
from ..errors import InputError, counted, some
from ..frames.faults import refuse_rows
from ..frames.ids import clean_ids, factorize_rows, in_one_spelling
from ..frames.tables import Table
from ..options import Names, listed

Path: TypeAlias = tuple[tuple[str, str], ...]
"""A category, as the (column, value) of each level that is filled, top first."""

_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def edge_table(table: Table, levels: Names, item: str | None, label: str | None) -> pl.DataFrame:
    """The rows of `taxonomy_from_columns`."""
    columns = [table.require(name, "levels") for name in listed(levels)]
    if not columns:
        raise InputError("levels must name at least one column.")
    key = columns.pop() if item is None else table.require(item, "item")
    label = table.find("label") if label is None else table.require(label, "label")
    rows = keyed_rows(table.read([key, *columns, *listed(label)]), key, table.name)
    rows = pl.DataFrame(in_one_spelling(*rows))
    edges, _ = edges_from_levels(rows, key, columns, table.name, leaves_by_path=item is None)
    refuse_relisted(edges, table.name)
    names = rows[label].cast(pl.String) if label else pl.Series(dtype=pl.String)
    return edges.with_columns(label=names.extend_constant(None, edges.height - len(names)))


def keyed_rows(frame: pl.DataFrame, key: str, table: str, amounts: Names = ()) -> pl.DataFrame:
    """Clean a taxonomy's ids. Empty rows go, and other rows need their key."""
    rows = pl.DataFrame([c if c.name in listed(amounts) else clean_ids(c, table) for c in frame])
    if rows[key].has_nulls():
        rows = rows.filter(~pl.all_horizontal(pl.all().is_null()))
        refuse_rows(
            rows[key].is_null(),
            rows,
            f"{table} column {key!r} is empty",
            "Fill it in, or drop those rows.",
        )
    return rows


def edges_from_levels(
    rows: pl.DataFrame,
    item: str,
    levels: Sequence[str],
    table: str,
    *,
    leaves_by_path: bool,
    separator: str | None = None,
) -> tuple[pl.DataFrame, dict[str, Path]]:
    """Text columns `child` and `parent`, with a row for each of `rows` and then the categories';
    and each category's path.

    With `leaves_by_path`, an item that appears under several categories is several nodes, each
    named by its path. Where there is one column of levels, it may hold a whole path.
    """
    refuse_depth(len(levels) + 1, table)
    if item in levels or len(set(levels)) < len(levels):
        raise InputError(
            f"levels must be different columns above the item {item!r}, not {some(levels)}. "
            "With item=None the last level is the item."
        )
    items = rows[item].cast(pl.String).alias("child")
    if not levels:
        return items.to_frame().with_columns(parent=pl.lit(None, pl.String)), {}
    codes, distinct = factorize_rows([rows[level] for level in levels])
    paths = [_path(levels, row, separator or SEPARATOR) for row in distinct.cast(pl.String).rows()]
    refuse_depth(max(map(len, paths), default=0) + 1, table)
    names = _name_categories(paths, items, table)
    parents = pl.Series([names.get(path) for path in paths], dtype=pl.String).gather(codes)
    products = pl.DataFrame({"child": items, "parent": parents})
    if leaves_by_path:
        is_repeated = pl.col("parent").n_unique().over("child") > 1
        path = pl.concat_str("parent", "child", separator=SEPARATOR, ignore_nulls=True)
        products = products.with_columns(child=pl.when(is_repeated).then(path).otherwise("child"))
    categories = [(name, names[path[:-1]]) for path, name in names.items() if len(path) > 1]
    edges = pl.concat([products, pl.DataFrame(categories, products.schema, orient="row")])
    return edges, {name: path for path, name in names.items()}


def _path(levels: Sequence[str], row: Sequence[str | None], separator: str) -> Path:
    if len(levels) == 1:
        parts = (part.strip() for part in (row[0] or "").split(separator))
        return tuple((levels[0], part) for part in parts if part)
    return tuple((level, part) for level, part in zip(levels, row, strict=True) if part is not None)


def parted_paths(paths: pl.Series, separator: str | None) -> pl.DataFrame:
    """A column of whole paths as `item`, their last parts, and `level`, all before those."""
    parts = paths.cast(pl.String).str.split(separator or SEPARATOR)
    above = parts.list.eval(pl.element().slice(0, pl.len() - 1)).list.join(separator or SEPARATOR)
    return pl.DataFrame({"item": parts.list.last().str.strip_chars(), "level": above})


def refuse_relisted(edges: pl.DataFrame, table: str) -> None:
    if edges["child"].n_unique() == edges.height:
        return
    places = edges.unique(maintain_order=True).filter(pl.col("child").is_duplicated())
    if places.height:
        products = places["child"].unique(maintain_order=True)
        categories = places.filter(child=products[0])["parent"]
        raise InputError(
            f"{table} lists {counted(len(products), 'product')} under different categories: "
            f"{some(products)}. {products[0]!r} is under {some(categories)}. Keep one category "
            "for each, or pass allow_multiple_parents=True to count its sales under all."
        )


def _name_categories(paths: Sequence[Path], items: pl.Series, table: str) -> dict[Path, str]:
    # A dict keeps its order, so each category comes after its parent.
    categories = dict.fromkeys(path[: n + 1] for path in paths for n in range(len(path)))
    parts = {path[-1] for path in categories}
    worded = {column for column, value in parts if not _NUMBER.fullmatch(value)}
    qualified = {path for path in categories if path[-1][0] not in worded}
    while True:
        names: dict[Path, str] = {}
        for path in categories:
            column, value = path[-1]
            part = f"{column}={value}" if path in qualified else value
            names[path] = names[path[:-1]] + SEPARATOR + part if len(path) > 1 else part
        uses = Counter(names.values())
        uses.update(items.filter(items.is_in(pl.Series(list(uses), dtype=pl.String).implode())))
        clashing = [path for path, name in names.items() if uses[name] > 1]
        if not clashing:
            return names
        plain = [path for path in clashing if path not in qualified]
        if not plain:
            raise InputError(
                f"{table} has different nodes that would all be named {names[clashing[0]]!r}. "
                "Rename one."
            )
        # Renaming the topmost may already set those under them apart.
        renamed = set(plain)
        qualified.update(path for path in plain if path[:-1] not in renamed)
