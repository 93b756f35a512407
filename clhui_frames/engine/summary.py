"""What was read, in figures that can be checked against the books."""

from dataclasses import dataclass
from decimal import Decimal

from ..errors import counted


@dataclass(frozen=True, repr=False)
class Summary:
    """Everything is counted after `exclude`. Amounts are exact."""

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
        }

    def __repr__(self) -> str:
        return "\n".join(f"{heading:<22}{text}" for heading, text in self.described().items())
