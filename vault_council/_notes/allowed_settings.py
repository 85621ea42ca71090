"""Stores the settings that `council allow` has accepted. Only those take effect on this machine."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from vault_council._errors import CouncilError
from vault_council._notes.kinds import Executor, Project, Settings
from vault_council._state.home import VaultHome

Kind = TypeVar("Kind", bound=Settings)


class Allowed(BaseModel):
    """This machine's accepted copy of the settings that can run a command or send data away."""

    repos: dict[str, Path] = {}  # by project key, like the next two
    bases: dict[str, str] = {}  # the branch that was checked out at `init`
    projects: dict[str, Project] = {}
    executors: dict[str, Executor] = {}
    checks: dict[str, tuple[str, ...]] = {}  # decisions' commands, by the note's path
    own_setup: list[str] = []  # the marks of meetings whose seats may use the person's own
    awaited_private: list[str] = []  # private notes that a move has not delivered; they stop work
    conditions: dict[str, list[tuple[str, ...]]] = {}  # tasks' `only_if`, by project

    def repo_of(self, project: str) -> Path:
        """Returns a project's repo. Raises CouncilError if this machine has none for it."""
        if project not in self.repos:
            fix = "Run `council init` in its repo."
            raise CouncilError(f"{project} is not set up on this machine. {fix}")
        return self.repos[project]

    def has_condition(self, project: str, commands: tuple[str, ...]) -> bool:
        """Returns whether a task of the project may run these commands as its `only_if`."""
        return not commands or commands in self.conditions.get(project, ())

    def check_in_effect(self, path: str, written: tuple[str, ...]) -> tuple[str, ...]:
        """Returns a decision's allowed commands. They stay allowed when its note is renamed."""
        return (
            written if not written or written in self.checks.values() else self.checks.get(path, ())
        )


@dataclass(frozen=True)
class SettingChange:
    """A setting that waits for `council allow`. `before` is None for a new note."""

    field: str
    before: object
    after: object


def load_allowed(home: VaultHome) -> Allowed:
    return home.store(Allowed).get("allowed") or Allowed()


def allowed_at(home: VaultHome) -> int | None:
    """Returns when the allowed settings last changed, or None if this vault was never set up."""
    return home.store(Allowed).modified_ns("allowed")


def save_allowed(home: VaultHome, allowed: Allowed) -> None:
    home.create()
    home.store(Allowed).put("allowed", allowed)


def in_effect(written: Kind | None, allowed: Kind) -> Kind:
    """Returns the note's settings, with each guarded field at its allowed value.

    If the note cannot be read, `written` is None and all the last allowed values hold.
    """
    if written is None:
        return allowed
    guarded = {name: getattr(allowed, name) for name in allowed.guarded_fields()}
    if isinstance(written, Project) and written.network == "restricted":
        del guarded["network"]  # only opening the network has to wait
    return written.model_copy(update=guarded)


def waiting(written: Kind, allowed: Kind | None) -> list[SettingChange]:
    """Returns the guarded settings in which the note differs from what is allowed."""
    changes = (
        SettingChange(name, getattr(allowed, name, None), getattr(written, name))
        for name in written.guarded_fields()
    )
    if allowed is None:
        return [change for change in changes if change.field in written.model_fields_set]
    return [change for change in changes if change.before != change.after]
