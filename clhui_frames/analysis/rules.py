"""Association rules within given itemsets."""

import numpy as np
import polars as pl

from ..core.lists import Lists
from ..options import RuleOptions
from .given import SOURCE_ROW
from .measures import ratio
from .results import nullable, of_members
from .scope import Scope


def find_rules(scope: Scope, itemsets: Lists, options: RuleOptions) -> pl.DataFrame:
    """For each itemset of two or more and each member, the rule from the others to that member."""
    sources = np.flatnonzero(itemsets.lengths > 1)
    found = scope.counted(itemsets.take(sources))
    ids, totals = scope.taxonomy.ids, scope.sales.totals
    rows, consequent = found.members.owners, found.members.values
    whole = found.members.take(rows)
    antecedents = whole.where(whole.values != consequent[whole.owners])
    both, before = found.baskets[rows], scope.count(antecedents).baskets
    apart = before * totals.baskets[consequent].astype(float)
    confidence = ratio(both, before)
    return pl.DataFrame(
        {
            SOURCE_ROW: sources[rows],
            "antecedents": of_members(antecedents, ids),
            "consequents": of_members(Lists.of_rows(consequent[:, None]), ids),
            "support": nullable(ratio(both, totals.basket_count)),
            "confidence": nullable(confidence),
            "lift": nullable(ratio(both * float(totals.basket_count), apart)),
            "utility": scope.scale.to_amounts(found.utility[rows]),
        }
    ).filter(pl.Series(np.nan_to_num(confidence) >= float(options.min_confidence)))
