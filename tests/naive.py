"""The definitions, written with sets and fractions. It shares nothing with the package."""

from collections import Counter, defaultdict
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import combinations, takewhile


class Naive:
    def __init__(self, lines, edges):
        """`lines` are (tid, item, amount) and `edges` are (child, parent)."""
        self.parents = defaultdict(set)
        for child, parent in edges:
            self.parents[child].add(parent)
        baskets = defaultdict(Counter)
        for tid, item, amount in lines:
            baskets[tid][item] += Fraction(str(amount))
        self.baskets = list(baskets.values())
        self.total = sum(sum(basket.values()) for basket in self.baskets)
        self.sold = {item for basket in self.baskets for item in basket}
        for name in (
            "lineage",
            "level",
            "by_size",
            "expected",
            "baskets_with",
            "reach",
            "passes_one",
        ):
            setattr(self, name, cache(getattr(self, name)))

    def above(self, node):
        return {far for near in self.parents[node] for far in self.lineage(near)}

    def lineage(self, node):
        return {node} | self.above(node)

    def level(self, node):
        return 1 + max(map(self.level, self.parents[node]), default=0)

    def nodes_in(self, basket):
        return {node for item in basket for node in self.lineage(item)}

    @cached_property
    def contents(self):
        return [self.nodes_in(basket) for basket in self.baskets]

    def containing(self, itemset):
        return self.baskets_with(frozenset(itemset))

    def baskets_with(self, members):
        return [b for b, nodes in zip(self.baskets, self.contents, strict=True) if members <= nodes]

    def reach(self, itemset):
        return self.nodes_in(itemset), self.count(itemset)

    def count(self, itemset):
        return len(self.containing(itemset))

    def worth(self, nodes, basket):
        return sum(amount for item, amount in basket.items() if self.lineage(item) & set(nodes))

    def utility(self, itemset):
        return sum(self.worth(itemset, basket) for basket in self.containing(itemset))

    def member_utility(self, itemset):
        return [sum(self.worth([m], b) for b in self.containing(itemset)) for m in itemset]

    def ordered(self, itemset):
        return tuple(sorted(itemset, key=lambda node: (self.level(node), node)))

    @cached_property
    def everything(self):
        """Every itemset that some basket contains, with its utility, in the order of a result."""
        found = set()
        for nodes in self.contents:
            itemsets = [frozenset()]
            for node in nodes:
                itemsets += [
                    itemset | {node}
                    for itemset in itemsets
                    if not any(node in self.above(m) or m in self.above(node) for m in itemset)
                ]
            found.update(itemsets[1:])
        worths = {self.ordered(itemset): self.utility(itemset) for itemset in found}

        def order(itemset):
            return -worths[itemset], len(itemset), [(self.level(m), m) for m in itemset]

        return {itemset: worths[itemset] for itemset in sorted(worths, key=order)}

    def share_a_product(self, itemset):
        return any(len(self.lineage(item) & set(itemset)) > 1 for item in self.sold)

    def lift(self, itemset):
        if self.share_a_product(itemset):
            return None
        n = self.count
        lifts = (
            Fraction(n([a, b]) * len(self.baskets), n([a]) * n([b]))
            for a, b in combinations(itemset, 2)
        )
        return min(lifts, default=None)

    def by_size(self, *itemset):
        """How many baskets of each size contain it."""
        return Counter(map(len, self.containing(itemset) if itemset else self.baskets))

    def expected(self, first, second, *sizes):
        expected = 0
        for size in sizes or self.by_size():
            number = self.by_size()[size]
            p, q = (self.by_size(node)[size] / number for node in (first, second))
            a, b = (1 - (1 - share) ** (1 / size) for share in (p, q))
            expected += number * (p + q - 1 + max(0, 1 - a - b) ** size)
        return expected

    def adjusted_lift(self, itemset):
        pairs = () if self.share_a_product(itemset) else combinations(itemset, 2)
        return min((self.count(pair) / self.expected(*pair) for pair in pairs), default=None)

    def interest(self, itemset):
        n, values = self.count, []
        for member in itemset:
            others = set(itemset) - {member}
            for parent in self.parents[member]:
                if not any(parent in self.above(other) for other in others):
                    predicted = Fraction(n(others | {parent}) * n([member]), n([parent]))
                    values.append(n(itemset) / predicted)
        return min(values, default=None)

    def passes(self, itemset, **options):
        values = (tuple(value) if isinstance(value, list) else value for value in options.values())
        return all(map(partial(self.passes_one, tuple(itemset)), options, values))

    def passes_one(self, itemset, name, value):
        levels = [self.level(member) for member in itemset]

        def is_distinct(level):
            tops = [n for m in itemset for n in self.lineage(m) if self.level(n) == level]
            return len(set(tops)) == len(itemset)

        def reaches(measure, floor):
            return measure is None or measure >= Fraction(str(floor))

        tests = {
            "min_len": lambda least: len(itemset) >= least,
            "max_len": lambda most: len(itemset) <= most,
            "min_level": lambda least: min(levels) >= least,
            "max_level": lambda most: max(levels) <= most,
            "same_level": lambda wanted: not wanted or len(set(levels)) == 1,
            "must_contain": lambda nodes: set(nodes) <= self.nodes_in(itemset),
            "distinct_at_level": is_distinct,
            "min_baskets": lambda least: self.count(itemset) >= least,
            "min_adjusted_lift": lambda floor: (
                reaches(self.adjusted_lift(itemset), floor) and not self.share_a_product(itemset)
            ),
            "min_interest": lambda floor: reaches(self.interest(itemset), floor),
        }
        return tests[name](value)

    def mine(self, minutil=None, *, top_k=None, keep="all", **filters):
        """The rows of the result: (itemset, utility, levels)."""
        least = Fraction(str(minutil or 0))
        best = takewhile(lambda row: row[1] > 0 and row[1] >= least, self.everything.items())
        found = {itemset: utility for itemset, utility in best if self.passes(itemset, **filters)}
        if keep != "all":
            facts = {itemset: self.reach(itemset) for itemset in found}
            found = {
                itemset: utility
                for itemset, utility in found.items()
                if not any(
                    other != itemset
                    and set(itemset) <= reach
                    and (keep == "maximal" or baskets == facts[itemset][1])
                    for other, (reach, baskets) in facts.items()
                )
            }
        return [
            (itemset, float(found[itemset]), tuple(map(self.level, itemset)))
            for itemset in list(found)[:top_k]
        ]
