"""A second machine: a name, a state folder and a clone of its own, and a vault that is given."""

import copy
import os
from contextlib import contextmanager
from unittest import mock

from tests.support.world import git
from vault_council._state.home import Machine, Store, VaultHome


@contextmanager
def on(machine):
    with mock.patch.dict(os.environ, COUNCIL_HOME=str(machine.folder / "state")):
        yield machine


def second_machine(world, vault=None, name="laptop"):
    other = copy.copy(world)
    other.folder, other.vault = world.folder / name, vault or world.vault
    other.repo, other.project = other.folder / "repo", other.note("Council/app/app.md")
    git(world.folder, "clone", "--quiet", world.repo, other.repo)
    Store(other.folder / "state", Machine).put("machine", Machine(name=name))
    with on(other):
        other.home = VaultHome(other.vault)
        other.add_project("app", other.repo)
        other.allow()
    return other
