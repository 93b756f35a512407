"""Figures as the page shows them. Its CSV keeps every digit."""

import unicodedata
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import polars as pl

from ...results.columns import COLUMNS, Column
from ...results.display import as_text, printable

LARGE_AMOUNT = 1000


def shown(figures: pl.Series, unit: str, declared: Column | None = None) -> list[str]:
    """Beside large amounts a third decimal says nothing, and could pass for thousands."""
    declared = declared or COLUMNS[figures.name]
    if (
        declared.holds == "amount"
        and figures.dtype.is_float()
        and (figures.abs() >= LARGE_AMOUNT).any()
    ):
        figures = figures.round(2)
    texts = as_text(figures, declared)
    if declared.holds == "chance":
        return ["<0.001" if text == "0.000" else text for text in texts]
    return _with_unit(texts, unit) if unit and declared.holds in ("amount", "estimate") else texts


def amount(value: float, unit: str) -> str:
    return shown(pl.Series("utility", [value]), unit)[0]


def day_in_words(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def in_series(words: Sequence[str], last: str = "and") -> str:
    """As in `shoppers, stores and seasons`."""
    return printable(f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]])))


def _with_unit(texts: list[str], unit: str) -> list[str]:
    """A currency's sign goes before the digits, and any other unit after them."""
    if unicodedata.category(unit[-1]) != "Sc":
        return [text and f"{text}\N{NO-BREAK SPACE}{unit}" for text in texts]
    return [text and (f"-{unit}{text[1:]}" if text[0] == "-" else unit + text) for text in texts]


def table_columns(
    rows: pl.DataFrame,
    columns: Mapping[str, Column | None],
    unit: str,
    parted_by: str | None = None,
) -> list[dict[str, Any]]:
    """Each column's texts, and the ranks of its exact figures, for the script to sort by.

    Args:
        rows: One table, or several.
        columns: Each with its declaration, unless it is the user's own.
        unit: That of the amounts.
        parted_by: The column that tells several tables apart. Their ranks then stay short.
    """

    def ranks(name: str) -> list[int]:
        cells = pl.nth(rows.get_column_index(name))  # a user's name may read as a pattern
        rank = (cells.fill_nan(None) if rows[name].dtype.is_float() else cells).rank("dense")
        return rows.select(rank.over(parted_by) if parted_by else rank).to_series().to_list()

    return [
        {
            "name": name,
            "heading": column.heading if column else printable(name),
            "meaning": column.meaning if column else "",
            "texts": shown(rows[name], unit, column) if column else as_text(rows[name], None),
            "ranks": ranks(name) if rows[name].dtype.is_numeric() else None,
        }
        for name, column in columns.items()
    ]


def tables_for_script(rows: pl.DataFrame, figures: list[str], unit: str) -> dict[str, Any]:
    """Many small tables as one, whose column `of` says whose each row is."""
    columns = table_columns(rows, {name: COLUMNS[name] for name in figures}, unit, "of")
    return {"of": rows["of"].to_list(), "columns": columns}


def coded(texts: pl.Series) -> dict[str, Any]:
    """A column of a few long texts, each of which is then in the page once."""
    words = texts.unique(maintain_order=True)
    codes = texts.replace_strict(words, range(len(words)), return_dtype=pl.Int64)
    return {"words": words.to_list(), "codes": codes.to_list()}
