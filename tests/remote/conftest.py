import uuid

import pytest

from tests.support.cluster import Workers, temporal


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with temporal(tmp_path_factory.mktemp("temporal")) as address:
        yield address


@pytest.fixture
def store(tmp_path, isolated, monkeypatch):
    monkeypatch.setenv("COUNCIL_STORE", str(tmp_path / "store"))
    return tmp_path / "store"


@pytest.fixture
def queue(server, store, monkeypatch):
    """Returns a queue name that no other test uses."""
    monkeypatch.setenv("TEMPORAL_ADDRESS", server)
    return f"gpu-{uuid.uuid4().hex[:6]}"


@pytest.fixture
def workers(tmp_path, isolated):
    workers = Workers(tmp_path)
    yield workers
    workers.stop()
