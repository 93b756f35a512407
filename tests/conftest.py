import os

import pytest

from tests.cases import KINDS

os.environ["MPLBACKEND"] = "agg"


@pytest.fixture(params=KINDS)
def kind(request):
    """Turns a Polars frame into each kind of frame."""
    return KINDS[request.param]
