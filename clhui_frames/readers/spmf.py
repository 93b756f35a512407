"""SPMF's text formats."""

import polars as pl

from ..errors import InputError, some
from ..options import StorageOptions
from .files import DataFile
from .paths import Source, one_file
from .text import read_text


def read_spmf(
    sales_path: Source,
    taxonomy_path: Source | None = None,
    *,
    encoding: str | None = None,
    storage_options: StorageOptions = None,
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """Read SPMF's `items:total:utilities` and `child,parent` files.

    Returns the sales, with `tid`, `item` and `utility`, and the taxonomy or None. Baskets are
    numbered from 1, and their stated totals are not used. Names from `@ITEM=id=name` lines become
    a `label` column. Where the lines have only items, each counts once.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("baskets.txt").write_text("1 2:8:5 3")
        >>> sales, taxonomy = read_spmf("baskets.txt")
        >>> sales.rows()
        [(1, 1, 5), (1, 2, 3)]
    """
    path = one_file(sales_path, storage_options, "SPMF's format")
    lines, labels = read_lines(path, encoding)
    fields = pl.col("text").str.split(":")
    baskets = lines.with_row_index("tid", 1).with_columns(
        pl.col("tid").cast(pl.Int64),
        item=fields.list.first().str.extract_all(r"\S+"),
        utility=fields.list.last().str.extract_all(r"\S+"),
    )
    has_utilities = lines["text"].str.contains(":", literal=True).any()
    if not has_utilities:
        baskets = baskets.with_columns(
            utility=pl.col("item").list.eval(pl.element().str.replace(".+", "1"))
        )
    is_basket = (fields.list.len() == (3 if has_utilities else 1)) & (
        pl.col("item").list.len() == pl.col("utility").list.len()
    )
    refuse_lines(baskets, ~is_basket, path, "items:total:utilities, with a utility for each item")
    sold = baskets.explode("item", "utility")
    is_number = pl.col("utility").cast(pl.Float64, strict=False).is_finite().fill_null(False)
    refuse_lines(sold, ~is_number, path, "utilities that are numbers")
    sales = sold.select("tid", _ids(sold, "item", path), as_numbers(sold["utility"]))
    if taxonomy_path is None:
        return _labelled(sales, "item", labels), None

    path = one_file(taxonomy_path, storage_options, "SPMF's format")
    lines, more_labels = read_lines(path, encoding)
    edges = lines.with_columns(
        pl.col("text")
        .str.extract_groups(r"^(?<child>\S+?)\s*,\s*(?<parent>[^\s,]+)$")
        .struct.unnest()
    )
    refuse_lines(edges, pl.col("child").is_null(), path, "child,parent")
    taxonomy = pl.DataFrame([_ids(edges, "child", path), _ids(edges, "parent", path)])
    labels = pl.concat([labels, more_labels]).unique("id", keep="first", maintain_order=True)
    if labels.height:  # a root needs a row of its own to carry its name
        roots = taxonomy.join(taxonomy, left_on="parent", right_on="child", how="anti")
        taxonomy = pl.concat(
            [taxonomy, roots.select(child="parent").unique().sort("child")], how="diagonal"
        )
    return _labelled(sales, "item", labels), _labelled(taxonomy, "child", labels)


def read_lines(path: DataFile, encoding: str | None = None) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The `line` number and `text` of each line that holds data; and each `id` with its `label`."""
    text = pl.Series("text", read_text(path, encoding).decode("utf-8-sig").splitlines(), pl.String)
    lines = text.str.strip_chars().to_frame().with_row_index("line", 1)
    names = lines["text"].str.extract_groups(r"^@ITEM=(?<id>\d+)=(?<label>.+)$").struct.unnest()
    labels = names.drop_nulls().with_columns(pl.col("id").cast(pl.Int64, strict=False))
    return lines.filter(pl.col("text").str.contains("^[^#%@]")), labels.unique("id", keep="first")


def _ids(rows: pl.DataFrame, column: str, path: DataFile) -> pl.Series:
    ids = rows[column].cast(pl.Int64, strict=False)
    refuse_lines(rows, ids.is_null(), path, "ids that are whole numbers")
    return ids


def as_numbers(text: pl.Series) -> pl.Series:
    integers = text.cast(pl.Int64, strict=False)
    return text.cast(pl.Float64) if integers.has_nulls() else integers


def _labelled(frame: pl.DataFrame, key: str, labels: pl.DataFrame) -> pl.DataFrame:
    if labels.is_empty():
        return frame
    return frame.join(labels, left_on=key, right_on="id", how="left", maintain_order="left")


def refuse_lines(
    rows: pl.DataFrame, bad: pl.Expr | pl.Series, path: DataFile, expected: str
) -> None:
    if len(lines := rows.filter(bad)["line"].unique(maintain_order=True)):
        raise InputError(f"{path} line {some(lines)}: SPMF's format has {expected}.")
