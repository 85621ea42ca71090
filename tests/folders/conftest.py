import pytest

from vault_council._core import user_input
from vault_council._daemon import loop
from vault_council._folders import arrival, follow


@pytest.fixture
def no_waiting(monkeypatch):
    """Each run is a new daemon, which would otherwise wait after the last one's own writes."""
    modules = ("_daemon.decide", "_core.status_requests", "_reporting.generated_notes")
    for module in (*modules, "_folders.follow"):
        monkeypatch.setattr(f"vault_council.{module}.QUIET_SECONDS", 0)
    monkeypatch.setattr(user_input, "SETTLE_SECONDS", 0)
    monkeypatch.setattr(follow, "OBSIDIAN_SECONDS", 0)
    monkeypatch.setattr(arrival, "STILL_SECONDS", 0.05)
    monkeypatch.setattr(loop, "_POLL_SECONDS", 0.05)
