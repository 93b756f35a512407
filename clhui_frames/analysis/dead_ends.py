"""Why an answer is empty, or that of a group or a node."""

from collections.abc import Sequence
from typing import NamedTuple

from ..errors import SHOWN, counted
from ..results.about import Fact
from .groups import Groups

REASONS = {
    "unsold": "what was asked for is in no basket",
    "length": "a bundle needs room for two members and for must_contain, and max_len leaves none",
    "filters": "no pair reaches {floors}, under the other filters",
    "chance": "the {pairs} in enough baskets could be chance",
    "adjusted_lift": "of the {pairs} beyond chance, none reaches min_adjusted_lift",
    "interest": "the {pairs} beyond chance fell short of min_interest",
    "customers": "the {pairs} beyond chance came from too few customers",
    "parents": "the {pairs} left did no more than their categories do",
    "trip_lift": "the {pairs} left may only sell at the same times, in the same stores or to the "
    "same customers",
    "growth": "of the {pairs} bought together, none grew to meet min_len and must_contain within "
    "max_len",
}
"""By the step that dropped the last pairs. The scan lists none that the next two would drop, and
the steps that compare pairs always keep one."""

_BEYOND_CHANCE = "Some pairs meet more often than by chance, but"
_AS_THEIR_CATEGORIES = f"{_BEYOND_CHANCE} not clearly more often than their categories do."
_PLAINLY = {
    "unsold": "What was asked for is in no basket.",
    "length": "The settings leave no room for a bundle's members, so nothing was tested.",
    "chance": "Of the pairs in enough baskets to test, none meets clearly more often than by "
    "chance.",
    "adjusted_lift": f"{_BEYOND_CHANCE} by too little to be listed.",
    "interest": _AS_THEIR_CATEGORIES,
    "customers": f"{_BEYOND_CHANCE} among too few customers to be sure.",
    "parents": _AS_THEIR_CATEGORIES,
    "trip_lift": f"{_BEYOND_CHANCE} when, where or to whom they sell may be all the reason.",
    "growth": "Some pairs are bought together, but none has all the members that were asked for.",
}
"""The same for a page's reader."""
_UNTESTED = {
    "bundle": "No pair has the baskets and value that the settings ask for, so none was tested.",
    "companion": "Too few baskets to tell: no pair is in enough of them to be tested.",
}

_TERMS = {
    "bundle": ("pair", "minutil in min_baskets baskets"),
    "companion": ("candidate", "min_baskets"),
}


class DeadEnd(NamedTuple):
    step: str
    pairs: int
    """How many came to that step."""
    group: int
    node: object = None


def why_none(noun: str, ends: Sequence[DeadEnd]) -> Fact:
    """It names nothing, so a mailed file may hold it. It speaks of those that got furthest."""
    furthest = _by_step(ends)[0] if ends else []
    for_analysts = f"There is no {noun}: {_reason(noun, furthest)}."
    return Fact(plainly(noun, furthest[0].step if furthest else "filters"), for_analysts)


def plainly(noun: str, step: str) -> str:
    return _PLAINLY.get(step, _UNTESTED[noun])


def why_each_has_none(noun: str, ends: Sequence[DeadEnd], groups: Groups) -> str:
    def subject(end: DeadEnd) -> str:
        node = "" if end.node is None else f" of {end.node!r}"
        if end.group < 0:
            return node
        key = groups.name_of(end.group)
        return f"{node} in {'the blank group' if key is None else _quoted(key)}"

    sentences = []
    for alike in _by_step(ends):
        more = f", or in {len(alike) - SHOWN:,} more cases" * (len(alike) > SHOWN)
        subjects = " or".join(map(subject, alike[:SHOWN])) + more
        sentences.append(f"There is no {noun}{subjects}: {_reason(noun, alike)}.")
    return " ".join(sentences)


def _quoted(key: object) -> str:
    if isinstance(key, tuple):
        return f"({', '.join(map(_quoted, key))})"
    return repr(key) if isinstance(key, str) else str(key)


def _by_step(ends: Sequence[DeadEnd]) -> list[list[DeadEnd]]:
    ends = sorted(ends, key=lambda end: end.group)
    lists = ([end for end in ends if end.step == step] for step in reversed(REASONS))
    return [alike for alike in lists if alike]


def _reason(noun: str, alike: Sequence[DeadEnd]) -> str:
    (pair, floors), step = _TERMS[noun], alike[0].step if alike else "filters"
    return REASONS[step].format(floors=floors, pairs=counted(sum(e.pairs for e in alike), pair))
