import pytest

from clhui_frames.search import proof, top_k


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    """Small sales are searched at once. Large ones go in steps, on a budget and with the proof."""
    if request.param == "large":
        monkeypatch.setattr(top_k, "FEW_LINES", 0)
        monkeypatch.setattr(proof, "FEW_LINES", 0)
        monkeypatch.setattr(top_k, "LEAST_BUDGET", 1)
