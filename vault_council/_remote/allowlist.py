"""Limits a worker to what `council allow` has accepted in the worker's own $COUNCIL_HOME.

Each entry is one line of text for the person to read. A setting is allowed if one of this machine's
vaults allows it, or if the person accepted it after a worker had declined it.
"""

import json
from collections.abc import Iterable, Iterator

from pydantic import BaseModel

from vault_council._knowledge.rules.decisions_and_lessons import PRIVATE_CHECK
from vault_council._notes.allowed_settings import load_allowed
from vault_council._notes.kinds import Executor, Project
from vault_council._remote.messages import JobSpec
from vault_council._state.home import Store, VaultHome, council_home, this_machine
from vault_kit.note import digest


class AllowlistEntry(BaseModel):
    """One command, executor or sandbox setting, in the words that `council allow` shows."""

    text: str


def ask_for(spec: JobSpec) -> list[str]:
    """Returns the entries that a job needs and lacks, and records them for `council allow`."""
    needed = dict.fromkeys(_needed(spec))
    granted = {*_of_vaults(), *(each.text for each in _store("allowed").all().values())}
    lacking = [text for text in needed if text not in granted]
    for text in lacking:
        if not _store("declined").get(digest(text)):
            _store("declined").put(digest(text), AllowlistEntry(text=text))
    return lacking


def declined() -> list[str]:
    """Returns the entries for which a worker declined a job, and which are still not allowed."""
    return sorted({each.text for each in _store("declined").all().values()} - set(_of_vaults()))


def grant(shown: Iterable[str]) -> None:
    """Allows the entries that the person was shown.

    An entry that a vault allows is not stored here too, so that it lapses when the note changes.
    """
    of_vaults = set(_of_vaults())
    for text in (*shown, *of_vaults):
        if text not in of_vaults:
            _store("allowed").put(digest(text), AllowlistEntry(text=text))
        _store("declined").remove(digest(text))


def _store(name: str) -> Store[AllowlistEntry]:
    return Store(council_home() / "worker" / name, AllowlistEntry)


def _needed(spec: JobSpec) -> Iterator[str]:
    """Yields the entries that must be allowed before this job can run."""
    if spec.executor:
        yield _executor(spec.name, spec.executor)
    if spec.call and spec.call.own_setup:
        yield _entry("own_setup, for a meeting's seat", spec.name)
    yield from _sandbox(spec)
    yield from (_entry("env", setting) for setting in spec.env)
    for command in (*spec.setup, *spec.commands, *spec.teardown):
        # Its first line is a comment that names the check.
        named = command.startswith(PRIVATE_CHECK)
        yield _entry("command", command.partition("\n")[2] if named else command)


def _of_vaults() -> Iterator[str]:
    """Yields the entries that this machine's vaults allow."""
    for allowed in (load_allowed(VaultHome(vault)) for vault in this_machine().vaults):
        yield from (_executor(name, each) for name, each in allowed.executors.items())
        commands = [command for check in allowed.checks.values() for command in check]
        for project in allowed.projects.values():
            yield from _sandbox(project)
            yield from (_entry("env", setting) for setting in project.env)
            commands += (*project.setup, *project.gates, *project.after_merge, *project.teardown)
        yield from (_entry("command", command) for command in commands)


def _executor(name: str, executor: Executor) -> str:
    settings = executor.model_dump(include=set(executor.guarded_fields()), exclude_defaults=True)
    return _entry(f"executor {json.dumps(name)}", settings)


def _sandbox(settings: JobSpec | Project) -> Iterator[str]:
    if settings.sandbox == "off":
        yield _entry("sandbox", "off")
    yield from (_entry("sandbox_read", path) for path in settings.sandbox_read)
    yield from (_entry("sandbox_write", path) for path in settings.sandbox_write)
    yield from (_entry("network_allow", host) for host in settings.network_allow)


def _entry(what: str, value: object) -> str:
    """Returns an entry's text. The value is JSON, so line breaks and invisible characters show."""
    return f"{what}: {json.dumps(value)}"
