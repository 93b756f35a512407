"""All algorithms give one frame, so what tells them apart is which itemsets they visit."""

import pytest

from clhui_frames import mine_clhui
from clhui_frames.search import driver
from tests.cases import Shop, sample, tolerates_odd_shops


@pytest.fixture
def candidates(monkeypatch):
    search, efforts = driver.search, []

    def noting_the_effort(*arguments):
        efforts.append(search(*arguments))
        return efforts[-1]

    def candidates(*arguments, **keywords):
        mine_clhui(*arguments, n_jobs=1, **keywords)
        return efforts.pop().candidates

    monkeypatch.setattr(driver, "search", noting_the_effort)
    return candidates


@pytest.mark.parametrize(
    ("algorithm", "expected"), [("refine", 35), ("feacp", 31), ("feacp-lu", 38), ("clh-miner", 36)]
)
def test_candidates_in_the_running_example(candidates, algorithm, expected):
    assert candidates(*sample("clh_miner"), 40, algorithm=algorithm) == expected


@tolerates_odd_shops
def test_sub_tree_utility_prunes_more_than_local_utility_alone(candidates):
    saved = []
    for seed in range(40):
        shop = Shop(seed)
        arguments = shop.sales, shop.taxonomy, shop.threshold()
        both, local = (
            candidates(*arguments, algorithm=name, **shop.keywords)
            for name in ("feacp", "feacp-lu")
        )
        saved.append(local - both)
    assert min(saved) >= 0
    assert sum(map(bool, saved)) > 20
