import pytest

from pd_hyper.engine import stored


@pytest.fixture(autouse=True)
def _separate_parts(monkeypatch, tmp_path):
    """Blocks stay separate parts, and files are written to an empty working folder."""
    monkeypatch.setattr(stored, "PART_BYTES", 20)
    monkeypatch.chdir(tmp_path)
