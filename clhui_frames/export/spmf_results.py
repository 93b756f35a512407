"""Results as SPMF's output lines."""

from typing import IO

import polars as pl

from ..errors import InputError, some
from ..readers.files import DataFile
from ..readers.spmf import as_numbers, read_lines, refuse_lines


def write_spmf_results(frame: pl.DataFrame, file: IO[bytes]) -> None:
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
    lines.write_csv(file, include_header=False, quote_style="never")


def read_spmf_results(path: DataFile) -> pl.DataFrame:
    lines, _ = read_lines(path)
    pattern = r"^(?<itemset>.+?)(?:\s+#\w+:\s*\S+)*?\s+#UTIL:\s*(?<utility>-?\d[\d.E+e-]*)(?:\s|$)"
    rows = lines.with_columns(pl.col("text").str.extract_groups(pattern).struct.unnest())
    refuse_lines(rows, pl.col("itemset").is_null(), path, "members #UTIL: utility")
    itemsets = rows["itemset"].str.extract_all(r"\S+")
    integers = itemsets.cast(pl.List(pl.Int64), strict=False)
    is_exact = integers.cast(pl.List(pl.String)).equals(itemsets)
    return pl.DataFrame([integers if is_exact else itemsets, as_numbers(rows["utility"])])
