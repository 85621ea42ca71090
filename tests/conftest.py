import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support import npm  # noqa: F401  (it notes the real environment before we clear it)
from tests.support.world import World
from vault_council._daemon import loop

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_KEPT = ("PATH", "LANG", "LC_ALL", "PYTEST_")


def pytest_configure(config):
    """A bare `pytest` leaves out the long proofs. Naming a file, or giving `-m`, runs them."""
    if config.args_source is config.ArgsSource.TESTPATHS and not config.option.markexpr:
        config.option.markexpr = "not long"


def pytest_sessionstart():
    """Makes garbage collection rare, as the `council` command does."""
    gc.set_threshold(50_000, 2, 2)


def pytest_collection_finish():
    """Spares later garbage collections the modules and tests, which live to the end."""
    gc.freeze()


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test, and no program that it starts, sees the real home folder or any token."""
    for name in [name for name in os.environ if not name.startswith(_KEPT)]:
        monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text("[user]\nname = test\nemail = test@localhost\n")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv(
        "TMPDIR", str(tmp_path_factory.mktemp("tmp"))
    )  # Codex's home may not be in it
    monkeypatch.setenv("COUNCIL_HOME", str(home / "state"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setattr(loop, "HOLD_SECONDS", 0.01)  # only for daemons in this process


@pytest.fixture
def make_world(tmp_path, isolated):
    """A world with no executor."""
    made = []

    def make(*args, **options):
        made.append(World(tmp_path, *args, **options))
        return made[-1]

    yield make
    for each in made:
        each.stop_jobs()


@pytest.fixture
def world(make_world):
    world = make_world()
    world.executor()
    return world
