"""What was asked, in words."""

from collections.abc import Sequence
from dataclasses import fields

from ..engine.loaded import Loaded
from ..errors import counted
from ..inputs.names import find_nodes
from ..options import Nodes, RunOptions, SearchOptions, Threshold, listed
from ..results.about import FEWEST_BASKETS_NAMED, Fact, Facts
from .itemsets import minutil_in_units

_ARGUMENTS = {
    "by": "Each {} has its own rows.",
    "of": "The question is about {}.",
    "baseline": "The baseline is {}.",
}


def search_settings(
    threshold: Threshold | None, options: SearchOptions, by: Sequence[str], data: Loaded
) -> Facts:
    if threshold is None:
        words = f"none, the top {options.top_k:,}"
    elif threshold.follows_nodes and options.must_contain:
        words = f"{threshold.written} of the baskets that hold those nodes"
    elif threshold.is_share and by:
        words = f"{threshold.written} of each group's total"
    else:
        words = f"{data.scale.to_decimal(minutil_in_units(threshold, data.sales, data.scale)):,f}"
        words += f" ({threshold.written} of the total)" * threshold.is_share
    least = Fact(
        words,
        f"A row has a value of at least {words}."
        if threshold
        else "There is no threshold of value.",
    )
    return {"threshold": least, **settings_of(options, data, by=by)}


def settings_of(options: RunOptions, data: Loaded, **arguments: object) -> Facts:
    """The arguments that were given, and the options that bear on which rows there are."""
    settings = {
        name: Fact(text := _joined(value), _ARGUMENTS[name].format(text))
        for name, value in arguments.items()
        if listed(value)
    }
    for declared in fields(options):
        name, value, about = declared.name, getattr(options, declared.name), declared.metadata
        if about["told"] and value and value != "all":
            value = discreetly(value, data, name) if about["takes"] == "NODES" else value
            settings[name.replace("_", " ")] = Fact(
                text := _joined(value), about["told"].format(text)
            )
    return settings


def discreetly(nodes: Nodes | None, data: Loaded, keyword: str) -> list[object]:
    """The names that a mailed file may repeat, and then the number of the others."""
    names, sales = listed(nodes), data.sales
    baskets = sales.totals.baskets[find_nodes(sales.taxonomy, names, keyword)]
    common = [name for name, n in zip(names, baskets, strict=True) if n >= FEWEST_BASKETS_NAMED]
    rare = len(names) - len(common)
    return common + [f"{counted(rare, 'rare one')}"] * bool(rare)


def _joined(values: object) -> str:
    return "yes" if values is True else ", ".join(map(str, listed(values)))
