"""The sales that one question is about, and the means to answer it."""

from dataclasses import dataclass

from ..core.counting import Counts
from ..core.itemsets import Itemsets
from ..core.lists import Lists
from ..core.progress import Watch
from ..core.taxonomy import Taxonomy
from ..engine.sales import Sales
from ..inputs.amounts import Scale


@dataclass(frozen=True)
class Scope:
    sales: Sales
    """All of them, or one group's."""
    scale: Scale
    threads: int
    watch: Watch
    is_group: bool = False
    """A group's taxonomy may number the nodes in its own way: see `Taxonomy.own`."""

    @property
    def taxonomy(self) -> Taxonomy:
        return self.sales.taxonomy

    def count(self, itemsets: Lists) -> Counts:
        return self.sales.count(itemsets, self.threads, self.watch)

    def counted(self, itemsets: Lists) -> Itemsets:
        counts = self.count(itemsets)
        return Itemsets(itemsets, counts.utility, counts.baskets)
