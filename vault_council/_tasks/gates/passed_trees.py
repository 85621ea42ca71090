"""Remembers which trees have passed their gates, so that none is gated twice."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from vault_council._calls.record import ProjectContext
from vault_council._git.repository import repository
from vault_council._jobs.environment import named_variables
from vault_council._state.atomic_write import write_atomically
from vault_council._state.home import PASSED_TREES, VaultHome
from vault_council._state.record import Record
from vault_council._state.store import Cache
from vault_council._tasks.gates.clean_copy import lent_files
from vault_council._tasks.record import GateResult

# Every other guarded setting counts, so that a new one cannot be overlooked.
_SETTINGS_THAT_NO_GATE_SEES = {
    *("gates", "after_merge", "folders", "knowledge"),
    *("merge", "merge_style", "commit_message"),
}


class PassedTree(Record):
    """What a report would say about the run in which a tree passed."""

    checks: tuple[GateResult, ...]
    flags: tuple[str, ...] = ()


def inputs_digest(context: ProjectContext) -> str:
    """Returns a digest of what gates are given besides the code: settings, variables and files."""
    project = context.project
    names = set(project.guarded_fields()) - _SETTINGS_THAT_NO_GATE_SEES
    settings = project.model_dump(mode="json", include=names)
    files = {path: _content_digest(file) for path, file in lent_files(context).items()}
    return _digest([str(context.repo), settings, named_variables(project.env, os.environ), files])


class PassedTrees:
    """The trees that have passed under one set of inputs. Losing one only costs a run."""

    def __init__(self, home: VaultHome, context: ProjectContext, inputs: str) -> None:
        """`inputs` is the `inputs_digest` from before the gates began."""
        self._folder = home.root / PASSED_TREES
        self._context = context
        self._inputs = inputs

    def find(self, commit: str, base: str, commands: Sequence[str]) -> PassedTree | None:
        """Returns the run in which the commit's files passed these commands, if there was one."""
        return Cache(self._folder, PassedTree).get(self._name(commit, base, commands))

    def add(self, commit: str, base: str, commands: Sequence[str], passed: PassedTree) -> None:
        """Records a run that passed, unless the inputs changed while it ran."""
        if inputs_digest(self._context) != self._inputs:
            return
        file = self._folder / f"{self._name(commit, base, commands)}.json"
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            write_atomically(file, passed.model_dump_json().encode())  # not worth an fsync

    def _name(self, commit: str, base: str, commands: Sequence[str]) -> str:
        # The base counts, because a gate can ask git what has changed since then.
        sees_history = self._context.project.history == "full"
        names = (f"{commit}^{{tree}}", base if sees_history else f"{base}^{{tree}}")
        objects = repository(self._context.repo).git("rev-parse", *names).line.split()
        return _digest([self._inputs, objects, list(commands)])


def _content_digest(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
