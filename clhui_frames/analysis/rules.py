"""Association rules within given itemsets."""

from itertools import combinations
from math import comb
from operator import mul

import numpy as np
import polars as pl

from ..core.compiling import Array
from ..core.lists import Lists
from ..errors import TooManyResultsError
from ..options import RuleOptions
from .expectations import ratio
from .frames import nullable, of_members
from .given import SOURCE_ROW
from .scope import Scope

MOST_RULES = 10_000_000
"""With several consequents. There are no more with one than the itemsets have members."""


def find_rules(scope: Scope, itemsets: Lists, options: RuleOptions) -> pl.DataFrame:
    """For each itemset and each few of its members, the rule from the others to those."""
    sources = np.flatnonzero(itemsets.lengths > 1)
    found = scope.counted(itemsets.take(sources))
    ids, totals = scope.taxonomy.ids, scope.sales.totals
    rows, is_consequent = _splits(found.members.lengths, options.max_consequents)
    whole = found.members.take(rows)
    antecedents, consequents = whole.where(~is_consequent), whole.where(is_consequent)
    both, before = found.baskets[rows], scope.baskets(antecedents)
    apart = before * scope.baskets(consequents).astype(float)
    confidence = ratio(both, before)
    return pl.DataFrame(
        {
            SOURCE_ROW: sources[rows],
            "antecedents": of_members(antecedents, ids),
            "consequents": of_members(consequents, ids),
            "support": nullable(ratio(both, totals.basket_count)),
            "confidence": nullable(confidence),
            "lift": nullable(ratio(both * float(totals.basket_count), apart)),
            "utility": scope.scale.to_amounts(found.utility[rows]),
        }
    ).filter(pl.Series(np.nan_to_num(confidence) >= float(options.min_confidence)))


def _splits(lengths: Array, most: int) -> tuple[Array, Array]:
    """Each rule's itemset; and for the members of all rules, end to end, which are consequents."""
    distinct, kind, counts = np.unique(lengths, return_inverse=True, return_counts=True)
    sizes = {length: range(1, min(most, length - 1) + 1) for length in distinct.tolist()}
    rules = [sum(comb(length, size) for size in own) for length, own in sizes.items()]
    if most > 1 and (total := sum(map(mul, rules, counts.tolist()))) > MOST_RULES:
        raise TooManyResultsError(
            f"These itemsets have {total:,} rules, and the limit is {MOST_RULES:,}. Lower "
            "max_consequents=, or give fewer or shorter itemsets."
        )
    masks = [
        place in chosen
        for length, own in sizes.items()
        for size in own
        for chosen in combinations(range(length), size)
        for place in range(length)
    ]
    rule_counts = np.array(rules, np.int64)
    by_length = Lists.of_lengths(rule_counts * distinct, np.array(masks, bool))
    return np.repeat(np.arange(len(lengths)), rule_counts[kind]), by_length.take(kind).values
