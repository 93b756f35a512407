"""Miners of plain high-utility itemsets. This runs in their own environment, without ours.

Each function takes an SPMF file and a threshold, and gives the seconds and the itemsets found.
"""

import time
from pathlib import Path


def rusket(path, minutil):
    from rusket import HUPM

    baskets = [line.split(":") for line in Path(path).read_text().splitlines()]
    items = [list(map(int, basket[0].split())) for basket in baskets]
    utilities = [list(map(float, basket[2].split())) for basket in baskets]
    start = time.perf_counter()
    found = HUPM(items, utilities, minutil).mine()
    return time.perf_counter() - start, len(found)


def pami(path, minutil):
    from PAMI.highUtilityPattern.basic.EFIM import EFIM

    miner = EFIM(path, minutil, sep=" ")
    start = time.perf_counter()
    miner.mine()
    return time.perf_counter() - start, len(miner.getPatterns())
