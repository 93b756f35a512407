"""What a person sees in a terminal."""

import shutil
import sys
import textwrap
from itertools import zip_longest
from operator import call

import polars as pl

from ..core.taxonomy import Taxonomy
from ..results.columns import EXPLANATION
from ..results.display import as_text, printable
from ..results.result import Result

TERMINAL_ROWS = 20
MIN_WIDTH = 24
"""The widest column wraps to fit the terminal, but to no less than this."""
GAP = "  "


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def show(result: Result, taxonomy: Taxonomy) -> None:
    """Print the top rows, with their main figures and with names in place of ids."""
    own, height = result.own_columns, result.rows.height
    top = result.rows if own == EXPLANATION else result.rows.head(TERMINAL_ROWS)
    if own.get("companion"):
        top = top.with_columns(node="node_label", companion="companion_label")
    if own.get("itemset"):
        label = pl.element().replace_strict(taxonomy.ids, taxonomy.labels, default=pl.element())
        top = top.with_columns(pl.col("itemset").list.eval(label))
    shown = [c for c in top if c.name not in own or own[c.name].is_headline]
    texts = [[printable(c.name), *as_text(c, own.get(c.name))] for c in shown]
    widths = [max(map(len, cells)) for cells in texts]
    names = max(range(len(shown)), key=widths.__getitem__)
    spare = shutil.get_terminal_size().columns - sum(widths) - len(GAP) * (len(widths) - 1)
    widths[names] = min(widths[names], max(widths[names] + spare, MIN_WIDTH))
    aligns = [str.rjust if column.dtype.is_numeric() else str.ljust for column in shown]
    for row in zip(*texts, strict=True):
        for line in zip_longest(*map(textwrap.wrap, row, widths), fillvalue=""):
            print(GAP.join(map(call, aligns, line, widths)).rstrip())
    if height > top.height:
        which = "first" if result.groups else "top"
        say(f"These are the {which} {TERMINAL_ROWS}. Write all {height:,} with -o result.csv")
