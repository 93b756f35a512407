"""The options that prune a search, resolved against a taxonomy."""

from dataclasses import dataclass

import numpy as np

from ..core.compiling import Array
from ..core.lists import Lists
from ..core.taxonomy import Taxonomy

UNLIMITED = 2**60
MOST_COVERED = 62


@dataclass(frozen=True)
class Query:
    algorithm: str
    level_ranges: list[range]
    """One search for each, over the nodes of those levels."""
    max_len: int
    min_baskets: int
    wanted: list[int]
    """The nodes of `must_contain`."""
    distinct_at_level: int | None
    threads: int
    partners: Lists | None = None
    """For each node, the only ones that may be in a row with it."""
    skips_unclosed: bool = False
    """Whether a row need not be found if a more specific one has the same baskets."""

    @property
    def levels(self) -> range:
        """Those of all its searches."""
        return range(self.level_ranges[0].start, self.level_ranges[-1].stop)

    def candidates(self, levels: range, taxonomy: Taxonomy) -> Array:
        """A mask of the nodes that can be members. One above a wanted node would shut it out."""
        allowed: Array = (taxonomy.level >= levels.start) & (taxonomy.level < levels.stop)
        if self.wanted and taxonomy.is_tree:
            parents = taxonomy.parent[self.wanted]
            allowed[taxonomy.lineage.take(parents[parents >= 0]).values] = False
        return allowed

    def departments(self, taxonomy: Taxonomy) -> Array:
        """Each node's ancestor at `distinct_at_level`; -1 where there is no such level."""
        if self.distinct_at_level is None:
            return np.full(taxonomy.size, -1)
        return taxonomy.ancestor_at(self.distinct_at_level)

    def covers(self, taxonomy: Taxonomy) -> tuple[Array, int]:
        """A bit for each wanted node: (those that each node is at or under; all of them).

        Past MOST_COVERED, and in a graph, the search prunes less and `accepts` does the rest.
        """
        covers = np.zeros(taxonomy.size, np.int64)
        wanted = self.wanted[:MOST_COVERED] if taxonomy.is_tree else []
        for bit, node in enumerate(wanted):
            covers[taxonomy.at_or_under([node])] |= 1 << bit
        return covers, (1 << len(wanted)) - 1

    def accepts(self, members: Lists, taxonomy: Taxonomy) -> Array:
        """Which itemsets meet `must_contain` and `distinct_at_level`."""
        passed = self.are_distinct(members, taxonomy)
        for node in self.wanted:
            passed &= members.reduce(np.logical_or, taxonomy.at_or_under([node])[members.values])
        return passed

    def are_distinct(self, members: Lists, taxonomy: Taxonomy) -> Array:
        passed = np.ones(members.size, bool)
        if self.distinct_at_level:
            ancestors = self.departments(taxonomy)[members.values]
            keys = np.sort(members.owners << 32 | ancestors)
            passed[keys[1:][keys[1:] == keys[:-1]] >> 32] = False
        return passed
