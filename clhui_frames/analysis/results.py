"""Itemsets become frames."""

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.itemsets import Itemsets
from ..core.lists import Lists
from ..core.taxonomy import Taxonomy
from ..inputs.amounts import Scale
from .measures import Measures, ratio


def itemset_frame(found: Itemsets, taxonomy: Taxonomy, scale: Scale) -> pl.DataFrame:
    members = found.members
    return pl.DataFrame(
        {
            "itemset": _of_members(members, taxonomy.ids),
            "utility": scale.to_amounts(found.utility),
            "levels": _of_members(members, pl.Series(taxonomy.level)),
        }
    )


def measured_frame(measures: Measures, scale: Scale, parts: Array | None = None) -> pl.DataFrame:
    """`parts` is the members' utilities, where they have been counted already."""
    found, taxonomy, totals = measures.found, measures.sales.taxonomy, measures.sales.totals
    members = found.members
    parts = measures.count(members).member_utility if parts is None else parts
    member_utility = members.to_series(scale.to_amounts(parts))
    # Members that share lines, as in a graph, have no parts that add up.
    adds_up = pl.Series(members.reduce(np.add, parts) == found.utility)
    return itemset_frame(found, taxonomy, scale).with_columns(
        length=members.lengths,
        baskets=found.baskets,
        support=_nullable(ratio(found.baskets, totals.basket_count)),
        share=_nullable(ratio(found.utility, totals.net)),
        member_utility=pl.when(adds_up).then(member_utility),
        labels=_of_members(members, taxonomy.labels),
        lift=_nullable(measures.lift),
        adjusted_lift=_nullable(measures.adjusted_lift),
        interest=_nullable(measures.interest),
    )


def rule_frame(measures: Measures, scale: Scale, min_confidence: float) -> pl.DataFrame:
    """For each itemset of two or more and each member, the rule from the others to that member."""
    found = measures.found.where(measures.found.members.lengths > 1)
    ids, totals = measures.sales.taxonomy.ids, measures.sales.totals
    rows, consequent = found.members.owners, found.members.values
    whole = found.members.take(rows)
    antecedents = whole.where(whole.values != consequent[whole.owners])
    both, before = found.baskets[rows], measures.count(antecedents).baskets
    apart = before * totals.baskets[consequent].astype(float)
    confidence = ratio(both, before)
    return pl.DataFrame(
        {
            "antecedents": _of_members(antecedents, ids),
            "consequents": _of_members(Lists.of_rows(consequent[:, None]), ids),
            "support": _nullable(ratio(both, totals.basket_count)),
            "confidence": _nullable(confidence),
            "lift": _nullable(ratio(both * float(totals.basket_count), apart)),
            "utility": scale.to_amounts(found.utility[rows]),
        }
    ).filter(pl.Series(np.nan_to_num(confidence) >= min_confidence))


def _of_members(members: Lists, by_node: pl.Series) -> pl.Series:
    """A list column with each member's value."""
    if by_node.dtype == pl.String:
        return members.to_series(by_node.gather(members.values.view(np.uint32)))
    # NumPy asks for huge pages, which makes its gather several times as fast for a large result.
    return members.to_series(by_node.to_numpy()[members.values])


def _nullable(values: Array) -> pl.Series:
    return pl.Series(values, nan_to_null=True)
