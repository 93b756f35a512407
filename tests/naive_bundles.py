"""The rule for bundles, written with sets. It shares nothing with the package."""

from collections import Counter, defaultdict
from fractions import Fraction
from functools import cache, cached_property
from itertools import combinations
from math import ceil, log, log2, prod

from scipy.stats import poisson

from tests.naive import Naive


def tail(count, expected):
    return poisson.sf(count - 1, expected) if count > expected else 1


def evidence(count, lift):
    return float(f"{count * (log(lift) - 1 + 1 / lift):.9g}")


class NaiveBundles(Naive):
    def __init__(self, lines, edges, customer_of=None, timing=(), places=()):
        """`customer_of` and each context of `timing` and `places` give each tid's kind, or None."""
        super().__init__(lines, edges)
        tids = dict.fromkeys(tid for tid, *_ in lines)
        self.customers = [(customer_of or {}).get(tid) or ("nobody", tid) for tid in tids]
        self.timing, self.places, self.who = (
            [[kinds[tid] for tid in tids] for kinds in contexts]
            for contexts in (timing, places, [customer_of] if customer_of else [])
        )
        self.contexts = [*self.timing, *self.places, *self.who]
        self.expected, self.factors = cache(self.expected), cache(self.factors)
        self.loyalty = cache(self.loyalty)
        self.holders = defaultdict(set)
        for number, nodes in enumerate(self.contents):
            for node in nodes:
                self.holders[node].add(number)
        self.nodes = self.ordered(self.holders)

    def holding(self, itemset):
        return set.intersection(*(self.holders[node] for node in itemset))

    def containing(self, itemset):
        return [self.baskets[number] for number in self.holding(itemset)]

    def related(self, one, other):
        return one in self.lineage(other) or other in self.lineage(one)

    def sizes(self, numbers):
        return Counter(len(self.baskets[number]) for number in numbers)

    def would_hold(self, node, numbers, among):
        """How many of these baskets would, going by the others of their size in `among`."""
        with_node, all_of_them = self.by_size(node), self.sizes(among)
        return sum(
            n * with_node[size] / all_of_them[size] for size, n in self.sizes(numbers).items()
        )

    def by_customer(self, itemset):
        return Counter(self.customers[number] for number in self.holding(itemset))

    def factor(self, kinds, first, second):
        weighted = 0
        for band in {ceil(log2(size)) for size in self.by_size()}:
            sizes = [size for size in self.by_size() if ceil(log2(size)) == band]
            own = {n for n, basket in enumerate(self.baskets) if len(basket) in sizes}
            cells, with_a, with_b, with_both = (
                Counter(("alone", n) if kinds[n] is None else kinds[n] for n in own & numbers)
                for numbers in (own, *map(self.holding, ([first], [second], [first, second])))
            )
            if with_a and with_b:
                met = sum(
                    (with_a[cell] * with_b[cell] - with_both[cell]) / (m - 1)
                    for cell, m in cells.items()
                    if m > 1
                )
                ratio = len(own) * met / (with_a.total() * with_b.total())
                ratio += list(cells.values()).count(1) / len(own)
                weighted += self.expected(first, second, *sizes) * ratio
        return weighted / self.expected(first, second)

    def factors(self, *pair):
        """Those of the contexts, and then that of their gaps."""
        parts = [part for part in self.by_gaps if all(map(part.holders.get, pair))]
        parts = {part: own for part in parts if (own := part.expected(*pair)) > 1e-12}
        total = sum(parts.values())
        weighted = (
            sum(own * part.factor(part.contexts[n], *pair) for part, own in parts.items())
            for n in range(len(self.contexts))
        )
        return [
            *(factor / total if total else 1 for factor in weighted),
            total / self.expected(*pair),
        ]

    @cached_property
    def by_gaps(self):
        lines, contexts = defaultdict(list), [*self.timing, *self.places][::-1]
        lacking = [tuple(own[n] is None for own in contexts) for n in range(len(self.baskets))]
        counts = Counter(lacking)
        commonest = max(sorted(counts), key=counts.get)
        for number, basket in enumerate(self.baskets):
            gaps = lacking[number] if 20 * counts[lacking[number]] >= len(lacking) else commonest
            lines[gaps] += [(number, *line) for line in basket.items()]
        edges = [(child, parent) for child in self.parents for parent in self.parents[child]]
        return [NaiveBundles(own, edges, None, self.contexts) for own in lines.values()]

    def loyalty(self, place):
        visits = defaultdict(list)
        for customer, kind in zip(*self.who, self.places[place], strict=True):
            if None not in (customer, kind):
                visits[customer].append(kind)
        chances = [
            (own.count(kind) - 1) / (len(own) - 1)
            for own in visits.values()
            for kind in own
            if len(own) > 1
        ]
        return sum(chances) / len(chances) if chances else 1

    def expected_in_context(self, *pair):
        factors = (max(factor, 1) for factor in self.factors(*pair))
        timing, places, who = (
            [next(factors) for _ in of] for of in (self.timing, self.places, self.who)
        )
        audience = place = max(places, default=1)
        for customer in who:
            loyalty = self.loyalty(places.index(place)) if places else 1
            audience *= max(1, customer / (1 + loyalty * (place - 1)))
        return self.expected(*pair) * next(factors) * prod(timing) * audience

    def trip_lift(self, itemset):
        pairs = combinations(itemset, 2)
        return min(self.count(pair) / self.expected_in_context(*pair) for pair in pairs)

    def bundles(self, max_len=2, min_len=2, must_contain=(), **filters):
        wanted = self.containing(must_contain) if must_contain else self.baskets
        minutil = sum(sum(basket.values()) for basket in wanted) * Fraction(3, 10_000)

        def qualifies(itemset):
            return (
                not any(self.related(*pair) for pair in combinations(itemset, 2))
                and self.passes(itemset, min_baskets=10, must_contain=must_contain, **filters)
                and self.utility(itemset) >= minutil
            )

        mined = sorted(
            filter(qualifies, combinations(self.nodes, 2)), key=lambda p: -self.utility(p)
        )
        strong = [pair for pair in mined if self.is_strong(pair, len(mined))]
        real = [pair for pair in strong if self.is_real(pair, len(mined), len(strong))]
        kept = []
        for a, b in sorted(real, key=lambda p: -evidence(self.count(p), self.adjusted_lift(p))):
            ideas = [*kept, *(pair[::-1] for pair in kept)]
            if not any(self.related(a, c) and self.related(b, d) for c, d in ideas):
                kept.append((a, b))
        kept.sort(key=self.attach_value, reverse=True)

        rows = []
        for itemset in (self.grown(pair, max_len, len(kept), qualifies) for pair in kept):
            repeats = len(itemset) > 2 and any(
                sum(any(self.related(m, o) for o in row) for m in itemset) >= len(itemset) - 1
                for row in rows
                if len(row) > 2
            )
            if len(itemset) >= min_len and not repeats:
                rows.append(self.ordered(itemset))
        return rows

    def attach_value(self, itemset):
        return min(self.member_utility(itemset)) * (1 - 1 / self.trip_lift(itemset))

    def is_strong(self, pair, mined):
        return (
            self.passes(pair, min_adjusted_lift=1.5, min_interest=1.1)
            and tail(self.count(pair), self.expected(*pair)) <= 0.05 / mined
        )

    def is_real(self, pair, mined, strong, members=2):
        n = self.count(pair)
        repeats = Fraction(sum(own**2 for own in self.by_customer(pair).values()), n)
        from_parents = [
            self.would_hold(member, self.holding([parent, other]), self.holders[parent])
            for member, other in (pair, pair[::-1])[:members]
            for parent in self.parents[member]
            if parent not in self.lineage(other)
        ]
        in_context = [self.expected_in_context(*pair)] if self.contexts else []
        return tail(ceil(n / repeats), self.expected(*pair) / repeats) <= 0.05 / mined and all(
            tail(n, 1.1 * expected) <= 0.05 / strong for expected in from_parents + in_context
        )

    def grown(self, itemset, max_len, pairs, qualifies):
        while len(itemset) < max_len:
            own, scores = self.holding(itemset), {}
            for node in self.nodes:
                longer, n = (*itemset, node), len(own & self.holders[node])
                expected = self.would_hold(node, own, range(len(self.baskets)))
                if (
                    5 * n >= len(own)
                    and n >= 2 * expected
                    and tail(n, expected) <= 0.05 / (len(self.nodes) * pairs)
                    and qualifies(longer)
                    and self.passes(longer, min_adjusted_lift=1.5, min_interest=1.1)
                    and all(self.trip_lift([member, node]) >= 1.2 for member in itemset)
                ):
                    scores[node] = evidence(n, n / expected)
            if not scores:
                break
            itemset = (*itemset, max(scores, key=scores.get))
        return itemset

    def companions(self, node):
        """(companion, baskets, trip lift, extra utility), best first."""
        met = [o for o in self.nodes if not self.related(node, o) and self.count([node, o]) >= 10]
        strong = [
            other
            for other in met
            if self.adjusted_lift([node, other]) >= 1.5
            and tail(self.count([node, other]), self.expected(node, other)) <= 0.05 / len(met)
        ]
        real = [o for o in strong if self.is_real((o, node), len(met), len(strong), members=1)]
        rows = []
        for other in sorted(
            real, key=lambda o: -evidence(self.count([node, o]), self.adjusted_lift([node, o]))
        ):
            if not any(self.related(other, row[0]) for row in rows):
                lift = self.trip_lift([node, other])
                extra = self.member_utility([node, other])[1] * (1 - 1 / lift)
                rows.append((other, self.count([node, other]), lift, extra))
        return sorted(rows, key=lambda row: -row[3])
