"""Figures as the page shows them. Its CSV keeps every digit."""

import polars as pl

from ...results.columns import COLUMNS, Column
from ...results.display import as_text

LARGE_AMOUNT = 1000


def shown(figures: pl.Series, declared: Column | None = None) -> list[str]:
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
    return texts
