"""How people name a node: by its id, its label or the last part of its path."""

from collections.abc import Sequence
from difflib import get_close_matches
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.taxonomy import SEPARATOR, Taxonomy
from ..errors import InputError, some
from ..frames.ids import clean_ids, standard_spelling
from ..frames.series import from_objects

_SEVERAL = -2
_KNOWN: WeakKeyDictionary[Taxonomy, dict[int, dict[str, int]]] = WeakKeyDictionary()


def find_nodes(taxonomy: Taxonomy, names: Sequence[object], keyword: str) -> list[int]:
    """The nodes that a keyword names. A name that fits none, or several, is an error."""
    if not names:
        return []
    ids = clean_ids(from_objects(names, is_amount=False).alias(keyword), "The keyword")
    nodes = look_up(taxonomy, ids, keyword)
    for name in ids.filter(nodes < 0):
        raise InputError(f"{keyword} names {name!r}, which is no node.{suggest(taxonomy, name)}")
    return list(nodes.tolist())


def look_up(taxonomy: Taxonomy, ids: pl.Series, keyword: str, *, ids_only: bool = False) -> Array:
    """Like `find_nodes` for clean ids, with -1 where there is no such node."""
    names = ids.cast(pl.String).to_list()
    if not _nodes_by_name(taxonomy, 0).keys() >= set(names):
        names = standard_spelling(ids.cast(pl.String)).to_list()
    nodes = np.full(len(names), -1, np.int32)
    for tier in range(2 if ids_only else 4):
        for place in np.flatnonzero(nodes < 0).tolist():
            nodes[place] = _nodes_by_name(taxonomy, tier).get(names[place], -1)
            if nodes[place] == _SEVERAL:
                rivals = standard_spelling(_spellings(taxonomy, tier)) == names[place]
                raise InputError(
                    f"{keyword} names {names[place]!r}, which could be "
                    f"{some(taxonomy.ids.filter(rivals))}. Give one of those ids."
                )
    return nodes


def suggest(taxonomy: Taxonomy, name: object) -> str:
    """A sentence with the nearest names, if any is near."""
    ids, labels = taxonomy.ids, taxonomy.names
    spellings = pl.concat([_spellings(taxonomy, tier) for tier in (3, 2, 1, 0)]).str.to_lowercase()
    nodes = {text: place % taxonomy.size for place, text in enumerate(spellings)}
    nearest = [nodes[text] for text in get_close_matches(str(name).lower(), nodes)]
    names = [
        repr(ids[node]) + ("" if labels[node] == str(ids[node]) else f" ({labels[node]})")
        for node in dict.fromkeys(nearest)
    ]
    return f" The nearest names are {', '.join(names)}." if names else ""


def _nodes_by_name(taxonomy: Taxonomy, tier: int) -> dict[str, int]:
    known = _KNOWN.setdefault(taxonomy, {})
    if tier not in known:
        names = standard_spelling(_spellings(taxonomy, tier))
        nodes = np.where(names.is_duplicated(), _SEVERAL, np.arange(taxonomy.size))
        known[tier] = dict(zip(names.to_list(), nodes.tolist(), strict=True))
    return known[tier]


def _spellings(taxonomy: Taxonomy, tier: int) -> pl.Series:
    """Each node's name of one sort, the most binding first."""
    ids = taxonomy.ids.cast(pl.String)
    match tier:
        case 0:
            return ids
        case 1:  # an item's id in sales where it is under several categories
            parents = taxonomy.parent_ids.cast(pl.String)
            return pl.select(
                pl.concat_str(parents, ids, separator=SEPARATOR, ignore_nulls=True)
            ).to_series()
        case 2:
            return taxonomy.labels
    return ids.str.split(SEPARATOR).list.last()
