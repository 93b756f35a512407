"""Valuable pairs and their measures as an analyst would compute them, with sparse products."""

import numpy as np
import pandas as pd
from scipy import sparse


def valuable_pairs(sales, products, levels, share):
    """For Complete Journey's tables, in pandas."""
    basket, _ = pd.factorize(sales["basket_id"])
    item, item_ids = pd.factorize(sales["product_id"])
    cents = (sales["sales_value"] * 100).round().to_numpy()
    lines = sparse.csr_array((cents, (basket, item)))
    bought = sparse.csr_array((np.ones(len(item)), (basket, item))).sign()
    under, parent = _hierarchy(products.set_index("product_id").reindex(item_ids), levels)

    minutil = share * cents.sum()
    holds = (bought @ under).sign()
    heavy = np.flatnonzero(holds.T @ lines.sum(axis=1) >= minutil)
    place = np.full(len(parent) + 1, -1)
    place[heavy] = np.arange(len(heavy))
    under, holds, parent = under[:, heavy], holds[:, heavy], place[parent[heavy]]
    one_side = (lines @ under).T @ holds
    together = (holds.T @ holds).tocsr()
    utility = sparse.triu(one_side + one_side.T, 1).tocoo()
    related = (under.T @ under).tocsr()
    a, b, worth = (part[utility.data >= minutil] for part in (*utility.coords, utility.data))
    a, b, worth = (part[related[a, b] == 0] for part in (a, b, worth))

    both, alone = together[a, b], together.diagonal()
    sizes, size_of, number = np.unique(bought.sum(axis=1), return_inverse=True, return_counts=True)
    by_size = sparse.csr_array((np.ones(len(size_of)), (size_of, np.arange(len(size_of)))))
    shares = (by_size @ holds).toarray().T / number
    draws = 1 - (1 - shares) ** (1 / sizes)
    neither = np.maximum(0, 1 - draws[a] - draws[b]) ** sizes
    interest = np.full(len(a), np.nan)
    for member, other in [(a, b), (b, a)]:
        above = parent[member]
        predicted = together[above, other] * alone[member] / alone[above]
        usable = (above >= 0) & (related[above, other] == 0)
        interest[usable] = np.fmin(interest[usable], both[usable] / predicted[usable])
    return pd.DataFrame(
        {
            "utility": worth / 100,
            "baskets": both,
            "lift": both * len(size_of) / (alone[a] * alone[b]),
            "adjusted_lift": both / ((shares[a] + shares[b] - 1 + neither) @ number),
            "interest": interest,
        }
    )


def _hierarchy(products, levels):
    """Items by nodes, with a 1 where the item is at or under the node; and each node's parent."""
    items = np.arange(len(products))
    rows, nodes, parents = [items], [items], []
    above, size = np.full(len(items), -1), len(items)
    for level in levels:
        filled = np.flatnonzero(products[level].notna())
        keys = pd.MultiIndex.from_arrays([above[filled], products[level].iloc[filled]])
        codes, distinct = keys.factorize()
        parents.append(distinct.get_level_values(0))
        above[filled], size = size + codes, size + len(distinct)
        rows.append(filled)
        nodes.append(above[filled])
    rows, nodes = np.concatenate(rows), np.concatenate(nodes)
    return sparse.csr_array((np.ones(len(rows)), (rows, nodes))), np.concatenate([above, *parents])
