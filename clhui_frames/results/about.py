"""What was read and asked, for the reader of a page or a workbook."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import PurePath
from typing import NamedTuple

from ..analysis.itemsets import minutil_in_units
from ..engine.loading import Loaded
from ..options import RunOptions, SearchOptions, Threshold, listed

CAVEAT = (
    "Rows overlap, so their figures must not be added up. Being bought together is an "
    "association, not a cause: only a trial shows what a promotion would add."
)
_PLAINER = {"items": "products", "nodes": "hierarchy", "total utility": "total value"}


class Fact(NamedTuple):
    value: str
    meaning: str = ""


class About(NamedTuple):
    read: dict[str, Fact]
    asked: dict[str, Fact]

    @staticmethod
    def of(data: Loaded | None, settings: Mapping[str, object]) -> "About":
        asked = {
            str(name): value if isinstance(value, Fact) else Fact(str(value))
            for name, value in settings.items()
        }
        return About(_facts_of(data) if data else {}, asked)


def search_settings(
    threshold: Threshold | None, options: SearchOptions, by: Sequence[str], data: Loaded
) -> dict[str, Fact]:
    if threshold is None:
        words = f"none, the top {options.top_k:,}"
    elif threshold.follows_nodes and options.must_contain:
        words = f"{threshold.written} of the baskets that hold those nodes"
    elif threshold.is_share and by:
        words = f"{threshold.written} of each group's total"
    else:
        words = f"{data.scale.to_decimal(minutil_in_units(threshold, data.sales, data.scale)):,f}"
        words += f" ({threshold.written} of the total)" * threshold.is_share
    return {"threshold": Fact(words, "The least that a row is worth.")} | settings_of(
        options, by=by
    )


def settings_of(options: RunOptions, **arguments: object) -> dict[str, Fact]:
    """The arguments that were given, and the options that bear on which rows there are."""
    settings = {name: Fact(_joined(value)) for name, value in arguments.items() if listed(value)}
    for declared in fields(options):
        value = getattr(options, declared.name)
        if (declared.metadata["group"] == "filters" or declared.name == "top_k") and (
            value and value != "all"
        ):
            name = declared.name.replace("_", " ")
            settings[name] = Fact(_joined(value), declared.metadata["meaning"])
    return settings


def _facts_of(data: Loaded) -> dict[str, Fact]:
    layout = data.layout
    facts = {
        # These files get mailed, and the sender's folders are not the reader's business.
        "file": layout.file and PurePath(layout.file).name,
        **{_PLAINER.get(name, name): text for name, text in data.summary.described().items()},
        "basket column": _joined(layout.sales.basket),
        "customer column": layout.sales.customer,
        "excluded": _joined(layout.excluded),
    }
    return {name: Fact(str(value)) for name, value in facts.items() if value}


def _joined(values: object) -> str:
    return "yes" if values is True else ", ".join(map(str, listed(values)))
