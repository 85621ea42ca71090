"""A worker that shares the daemon's $COUNCIL_HOME runs what the vault's settings allow, no more."""

import pytest

from vault_council._executors.driver import Call, Limits
from vault_council._knowledge.rules.decisions_and_lessons import PRIVATE_CHECK
from vault_council._notes.kinds import Executor
from vault_council._remote import allowlist
from vault_council._remote.messages import JobSpec

SETTINGS = {"adapter": "command", "command": ["true"], "queue": "gpu"}


def spec(executor=None, **fields):
    settings = Executor(**SETTINGS | (executor or {}))
    return JobSpec(lease="a", cache="a", name="far", executor=settings, **fields)


@pytest.fixture
def world(make_world):
    world = make_world()
    world.configure(gates="make test", setup="make", sandbox_read="/opt")
    world.executor("far", **SETTINGS)
    return world


def test_each_setting_that_could_run_something_must_be_allowed(world):
    commands = ("make test", f"{PRIVATE_CHECK}D-1\nmake")
    assert not allowlist.ask_for(spec({"model": "any"}, commands=commands, sandbox_read=("/opt",)))
    others = [
        *(spec({name: ["x"]}) for name in ("command", "args", "env")),
        *(spec({name: "x"}) for name in ("adapter", "endpoint", "queue")),
        spec({"privacy": "local-only"}),
        *(spec(**{name: (f"make; {name}",)}) for name in ("setup", "teardown", "commands")),
        spec(commands=(f"{PRIVATE_CHECK}D-1\nmake\nmore",)),
        spec(sandbox="off"),
        spec(sandbox="restricted", network_allow=("localhost:5432",)),
        spec(sandbox_read=("/",)),
        spec(sandbox_write=("/opt",)),
        spec(call=Call("", Limits(1, 1), own_setup=True)),
    ]
    assert [len(allowlist.ask_for(each)) for each in others] == [1] * len(others)


def test_allow_accepts_what_was_declined_and_a_vaults_entry_ends_with_its_setting(world):
    (lacking,) = allowlist.ask_for(spec(commands=("make other",)))
    assert lacking in world.council("allow", ok=False)
    assert allowlist.ask_for(spec(commands=("make other",)))
    world.council("allow", "--yes")
    assert not allowlist.ask_for(spec(commands=("make other",)))
    world.configure(gates="make check")
    assert allowlist.ask_for(spec(commands=("make test",)))
