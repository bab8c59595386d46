import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from pd_hyper.engine import stored
from tests.receivers import KINDS, Receiver

DATA = Path(os.environ.get("PD_HYPER_DATA", Path(__file__).parents[2] / "shared" / "data"))

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "deep", settings.get_profile("quick"), derandomize=False, max_examples=400
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(params=KINDS)
def on(request, tmp_path, monkeypatch):
    """Runs a test on each receiver. Stores get tiny blocks, which stay separate parts."""
    monkeypatch.setattr(stored, "PART_BYTES", 20)
    return Receiver(request.param, tmp_path)


@pytest.fixture(scope="session")
def real_data():
    """A folder of real data sets, which are not part of the project."""
    if not DATA.is_dir():
        pytest.skip("the real data sets are absent")
    return DATA
