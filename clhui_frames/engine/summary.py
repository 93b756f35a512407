"""What was read, in figures that can be checked against the books."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from math import floor

from ..errors import counted

FEW_COMPARED = 0.5


def of_shoppers(compared_share: float) -> str:
    """How far trip lift holds the customer fixed, in words."""
    percent = floor(100 * compared_share + 1e-9)  # just under a half must not read as 50%
    words = f"{percent}% of the baskets can be compared with another of the same customer"
    if compared_share < FEW_COMPARED:
        return f"only {words}, so a bundle may be two things that the same people like"
    return words


@dataclass(frozen=True, repr=False)
class Summary:
    """Everything is counted after `where` and `exclude`. Amounts are exact, or NaN where they would
    add up several currencies."""

    baskets: int
    lines: int
    items: int
    """The distinct items sold."""
    nodes_by_level: dict[int, int]
    """The items and categories that have sales."""
    total_utility: Decimal
    utility_from: str
    negative_lines: int
    """The lines worth less than zero: returns, coupons, and sales at a loss."""
    negative_utility: Decimal
    return_lines: int
    """Those of them that are known to be returns, by a negative quantity."""
    items_outside_taxonomy: int
    utility_outside_taxonomy: Decimal
    left_out_lines: int | None
    """Those that `where` ruled out; None without it."""
    tid: list[str]
    """The columns that tell baskets apart, with those of `by` that do."""
    date: str | None
    """This and the next columns may have been found, and not named."""
    calendar: list[str]
    """The week or month that stands in for a date, with any year."""
    within: list[str]
    customer: str | None
    label: str | None
    currency: str | None
    currencies: list[str]
    first_day: datetime.date | None
    last_day: datetime.date | None
    date_doubt: str
    """Why a column that looks like the date is left unused."""
    remarks: Mapping[str, str]
    """On how the files were read."""
    compared_share: float | None = None
    """With a customer: the share of the baskets whose customer has another of about that size.
    Only those can show that the same people like two things."""

    def described(self) -> dict[str, str]:
        """Each fact in words, by its heading."""
        levels = [f"{nodes:,} at level {level}" for level, nodes in self.nodes_by_level.items()]
        negative = f"{counted(self.negative_lines, 'line')} worth {self.negative_utility:,f}"
        negative += f", including {counted(self.return_lines, 'return')}" * bool(self.return_lines)
        outside = counted(self.items_outside_taxonomy, "item")
        return {
            "baskets": f"{self.baskets:,}",
            "lines": f"{self.lines:,}",
            "items": f"{self.items:,}",
            "nodes": ", ".join(levels) or "none",
            "total utility": f"{self.total_utility:,f}, from {self.utility_from}",
            "below zero": negative if self.negative_lines else "none",
            "outside the taxonomy": f"{outside} worth {self.utility_outside_taxonomy:,f}"
            if self.items_outside_taxonomy
            else "none",
            **self.columns_in_use(),
        }

    def columns_in_use(self) -> dict[str, str]:
        days = f", from {self.first_day} to {self.last_day}" * bool(self.first_day)
        facts = {
            **self.remarks,
            "left out": self.left_out_lines is not None
            and f"{counted(self.left_out_lines, 'line')}, by a condition",
            "basket": len(self.tid) > 1 and ", ".join(self.tid),
            "date": self.date + days
            if self.date
            else self.date_doubt and f"none: {self.date_doubt}",
            "calendar": ", ".join(self.calendar),
            "within": ", ".join(self.within),
            "customer": self.customer,
            "shoppers": self.compared_share is not None and of_shoppers(self.compared_share),
            "label": self.label,
            "currency": self.currency and f"{self.currency}: {', '.join(self.currencies)}",
        }
        return {heading: text for heading, text in facts.items() if text}

    def __repr__(self) -> str:
        return "\n".join(f"{heading:<22}{text}" for heading, text in self.described().items())
