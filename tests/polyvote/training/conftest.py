import pytest

from tests.workers.conftest import tiny  # noqa: F401


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    """Shared by these tests, so that each tiny model is converted once."""
    monkeypatch.setenv("POLYVOTE_CACHE", str(tmp_path_factory.getbasetemp() / "training-cache"))
