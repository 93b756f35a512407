"""What `keep` adds to refinement: it leaves out itemsets that a more specific one outdoes.

A node is *everywhere* in a step if all the step's baskets have it, and none at a loss. Whatever
the step could lead to without it has the same baskets with it, and is worth no less. So a branch
that has passed it by holds no closed row, and no maximal one. Not every other row is closed:
`core.specific` drops the rest.
"""

from ..core.compiling import Array, inner_kernel
from .bins import Scratch

NO_NODE = -1


@inner_kernel
def closure_of(
    rows: Array, spans: Array, scratch: Scratch, touched: int, base: int, is_refining: bool
) -> tuple[int, bool]:
    """(The highest node that is everywhere; whether the branch's earlier turns are all outdone.)

    They are if it is a sibling, which they lack. If it is a child, they hold its parent frozen, and
    are outdone if the children that are everywhere have all of the parent's worth.
    """
    baskets = worth = without_parent = 0
    for row in rows:
        baskets, worth = baskets + row.baskets, worth + row.utility
    for span in spans[: len(spans) * is_refining]:
        without_parent += span.utility
    before = without_parent if is_refining else worth
    highest, after = NO_NODE, before
    for node in scratch.touched[:touched]:
        tally = scratch.bins[node]
        if tally.counts >> 32 == baskets and (tally.utility - before) % base == 0:
            highest, after = max(highest, node), after + tally.utility - before
    return highest, highest != NO_NODE and (after == worth or not is_refining)
