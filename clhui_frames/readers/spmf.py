"""SPMF's text formats."""

from pathlib import Path

import polars as pl

from ..errors import SHOWN, InputError, some
from .paths import Source, list_files
from .text import read_text


def read_spmf(
    sales_path: Source, taxonomy_path: Source | None = None
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """Read SPMF's `items:total:utilities` and `child,parent` files.

    Returns the sales, with `tid`, `item` and `utility`, and the taxonomy or None. Baskets are
    numbered from 1, and their stated totals are not used. Names from `@ITEM=id=name` lines become
    a `label` column.
    """
    path = _one_file(sales_path)
    lines, labels = _read_lines(path)
    fields = pl.col("text").str.split(":")
    baskets = lines.with_row_index("tid", 1).with_columns(
        pl.col("tid").cast(pl.Int64),
        item=fields.list.first().str.extract_all(r"\S+"),
        utility=fields.list.last().str.extract_all(r"\S+"),
    )
    is_basket = (fields.list.len() == 3) & (
        pl.col("item").list.len() == pl.col("utility").list.len()
    )
    _refuse(baskets, ~is_basket, path, "items:total:utilities, with a utility for each item")
    sold = baskets.explode("item", "utility")
    is_number = pl.col("utility").cast(pl.Float64, strict=False).is_finite().fill_null(False)
    _refuse(sold, ~is_number, path, "utilities that are numbers")
    sales = sold.select("tid", _ids(sold, "item", path), _numbers(sold["utility"]))
    if taxonomy_path is None:
        return _labelled(sales, "item", labels), None

    path = _one_file(taxonomy_path)
    lines, more_labels = _read_lines(path)
    edges = lines.with_columns(
        pl.col("text")
        .str.extract_groups(r"^(?<child>\S+?)\s*,\s*(?<parent>[^\s,]+)$")
        .struct.unnest()
    )
    _refuse(edges, pl.col("child").is_null(), path, "child,parent")
    taxonomy = pl.DataFrame([_ids(edges, "child", path), _ids(edges, "parent", path)])
    labels = pl.concat([labels, more_labels]).unique("id", keep="first", maintain_order=True)
    if labels.height:  # a root needs a row of its own to carry its name
        roots = taxonomy.join(taxonomy, left_on="parent", right_on="child", how="anti")
        taxonomy = pl.concat(
            [taxonomy, roots.select(child="parent").unique().sort("child")], how="diagonal"
        )
    return _labelled(sales, "item", labels), _labelled(taxonomy, "child", labels)


def write_spmf_results(frame: pl.DataFrame, path: Path) -> None:
    """Write `7 8 #UTIL: 84` lines."""
    if frame.columns[:2] != ["itemset", "utility"]:
        raise InputError(
            f"SPMF's lines hold an itemset and its utility, but this result starts with "
            f"{some(frame.columns[:2])}. Write .csv, .xlsx or .parquet."
        )
    ids = frame["itemset"].explode().cast(pl.String)
    if len(unfit := ids.filter(ids.str.contains(r"\s|^[#%@]")).unique(maintain_order=True)):
        raise InputError(
            f"SPMF's lines cannot hold ids with spaces or a leading #, % or @: {some(unfit)}. "
            "Write .csv, .xlsx or .parquet."
        )
    members = pl.col("itemset").cast(pl.List(pl.String)).list.join(" ")
    lines = frame.select(members + " #UTIL: " + pl.col("utility").cast(pl.String))
    lines.write_csv(path, include_header=False, quote_style="never")


def read_spmf_results(path: Path) -> pl.DataFrame:
    lines, _ = _read_lines(path)
    pattern = r"^(?<itemset>.+?)(?:\s+#\w+:\s*\S+)*?\s+#UTIL:\s*(?<utility>-?\d[\d.E+e-]*)(?:\s|$)"
    rows = lines.with_columns(pl.col("text").str.extract_groups(pattern).struct.unnest())
    _refuse(rows, pl.col("itemset").is_null(), path, "members #UTIL: utility")
    itemsets = rows["itemset"].str.extract_all(r"\S+")
    integers = itemsets.cast(pl.List(pl.Int64), strict=False)
    is_exact = integers.cast(pl.List(pl.String)).equals(itemsets)
    return pl.DataFrame([integers if is_exact else itemsets, _numbers(rows["utility"])])


def _one_file(source: Source) -> Path:
    files = list_files(source)
    if len(files) > 1:
        raise InputError(f"SPMF's format is read one file at a time, not {some(map(str, files))}.")
    return files[0]


def _read_lines(path: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The `line` number and `text` of each line that holds data; and each `id` with its `label`."""
    text = pl.Series("text", read_text(path).decode("utf-8-sig").splitlines(), pl.String)
    lines = text.str.strip_chars().to_frame().with_row_index("line", 1)
    names = lines["text"].str.extract_groups(r"^@ITEM=(?<id>\d+)=(?<label>.+)$").struct.unnest()
    labels = names.drop_nulls().with_columns(pl.col("id").cast(pl.Int64, strict=False))
    return lines.filter(pl.col("text").str.contains("^[^#%@]")), labels.unique("id", keep="first")


def _ids(rows: pl.DataFrame, column: str, path: Path) -> pl.Series:
    ids = rows[column].cast(pl.Int64, strict=False)
    _refuse(rows, ids.is_null(), path, "ids that are whole numbers")
    return ids


def _numbers(text: pl.Series) -> pl.Series:
    integers = text.cast(pl.Int64, strict=False)
    return text.cast(pl.Float64) if integers.has_nulls() else integers


def _labelled(frame: pl.DataFrame, key: str, labels: pl.DataFrame) -> pl.DataFrame:
    if labels.is_empty():
        return frame
    return frame.join(labels, left_on=key, right_on="id", how="left", maintain_order="left")


def _refuse(rows: pl.DataFrame, bad: pl.Expr | pl.Series, path: Path, expected: str) -> None:
    lines = rows.filter(bad).select("line", "text").unique(maintain_order=True).head(SHOWN + 1)
    if lines.height:
        raise InputError(
            f"{path} line {some(lines['line'])}: SPMF's format has {expected}, "
            f"not {lines['text'][0][:80]!r}."
        )
