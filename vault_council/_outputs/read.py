"""Works out which note a task's `output` stands for, and whether the task may write it."""

import json
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from vault_council._core.facts import DecisionFacts, OutputTarget, TaskFacts
from vault_council._errors import CouncilError
from vault_council._notes import fields
from vault_council._notes.catalog import Catalog, is_inside
from vault_council._notes.kinds import Classified, Task
from vault_council._outputs.rules import targets
from vault_council._snapshot.vault import Vault
from vault_council._tasks.rules.lifecycle import is_merged
from vault_kit.body import Body
from vault_kit.entry import Entry
from vault_kit.links import LinkResolver, file_name, fold, title_of

# Obsidian's own templates and Templater's: the file of settings, and the key of the folder in it.
TEMPLATE_SETTINGS = (
    (".obsidian/templates.json", "folder"),
    (".obsidian/plugins/templater-obsidian/data.json", "templates_folder"),
)
_DECISION_FOLDER = re.compile(r"(^|/)(adrs?|decisions?)/")


class _Refused(CouncilError):
    """The task may not write this note. The message is a clause that says why."""


def with_output(
    task: TaskFacts,
    vault: Vault,
    catalog: Catalog,
    decisions: Sequence[DecisionFacts],
    now: float,
) -> TaskFacts:
    """Adds the note that the task writes, or else the reason why it may not.

    The task becomes as private as that note, so only an executor that may see the note gets it.
    """
    note = task.note
    if not (note and note.output) or (note.status == "merged" and is_merged(task)):
        return task
    try:
        _check_settings(note)
        target = _TargetFinder(task, vault, catalog, decisions).find(note.output)
    except _Refused as refused:
        return task.replace(problem=task.problem or f"it cannot write {note.output}: {refused}")
    if (entry := vault.index.entry(target.source) if target.source else None) is None:
        return task.replace(output=target)
    classified, _ = Classified.read(entry.properties)
    privacy = classified.privacy if classified else "local-only"
    return task.replace(
        output=target,
        output_typed_at=vault.page(entry, now).typed_at,
        inherited=fields.strictest(task.inherited, privacy),
    )


def _check_settings(note: Task) -> None:
    """Raises _Refused if the task has a property that only applies to commits."""
    if note.race > 1:
        raise _Refused("a race compares commits, and this task makes none. Remove `race`")
    if note.review == "panel":
        raise _Refused("a panel reviews a commit, and this task makes none. Remove `review`")
    if note.reverts:
        raise _Refused("a revert is a commit. Remove `reverts` or `output`")
    if note.stack:
        raise _Refused("only commits can be stacked. Remove `stack`")


class _TargetFinder:
    """Finds the target of one task."""

    def __init__(
        self, task: TaskFacts, vault: Vault, catalog: Catalog, decisions: Sequence[DecisionFacts]
    ) -> None:
        self._task, self._catalog, self._decisions = task, catalog, decisions
        self._vault, self._index, self._root = vault, vault.index, vault.home.vault
        self._folder = catalog.folder_of(task.project)

    def find(self, name: str) -> OutputTarget:
        """Returns the target, or raises _Refused."""
        if why := targets.refusal_of_name(name):
            raise _Refused(why)
        entry = self._existing(name)
        if entry is None or self._was_made_by_a_click(entry, name):
            path = targets.new_path(name, self._folder, self._vault.folders.layout)
            if (taken := self._existing(f"/{path}")) is None:
                self._check(path, None)
                if why := targets.refusal_of_new(path, self._folder):
                    raise _Refused(why)
                return OutputTarget(path, placeholder=entry.path if entry else "")
            entry = taken
        self._check(entry.path, entry)
        if folder := self._folder_for_successor(entry):
            return self._successor(entry, folder)
        return OutputTarget(entry.path, entry.path)

    def _existing(self, name: str) -> Entry | None:
        own = self._task.page.path
        path = self._index.links.resolve(name, own)
        # A task is often named after the note that it writes, and then a link finds the task first.
        if path and "/" not in name and self._catalog.kind_of(path) in ("task", "cached"):
            ending = fold(posixpath.basename(path))
            namesakes = {each for each in self._index.under("") if fold(each).endswith(ending)}
            other = LinkResolver(namesakes - {path, own}).resolve(name, f"{self._folder}/-")
            path = other if other or path == own else path
        return self._index.entry(path) if path else None

    def _was_made_by_a_click(self, entry: Entry, name: str) -> bool:
        """Returns whether this is the empty note that Obsidian makes for a click on a dead link."""
        places = ("", posixpath.dirname(self._task.page.path))
        return entry.is_empty and "/" not in name and posixpath.dirname(entry.path) in places

    def _folder_for_successor(self, entry: Entry) -> str | None:
        """Returns the folder of a project, if the note is an accepted decision."""
        for each in self._decisions:
            if each.page.path == entry.path:
                return self._catalog.folder_of(each.project) if each.status == "accepted" else None
        is_decision = self._kind(entry) == "decision" or _DECISION_FOLDER.search(fold(entry.path))
        return self._folder if is_decision and self._is_accepted(entry) else None

    def _is_accepted(self, entry: Entry) -> bool:
        if status := entry.properties.get("status"):
            return str(fields.word(status)) == "accepted"
        return self._vault.reading(entry, _says_it_is_accepted)

    def _successor(self, decision: Entry, folder: str) -> OutputTarget:
        name = file_name(re.sub(r" \([A-Z]-\d+\)$", "", title_of(decision.path)))
        path = f"{folder}/{targets.DECISIONS}/{name} ({self._task.id}).md"
        if (proposed := self._existing(f"/{path}")) is None:
            return OutputTarget(path, decision.path)
        if self._folder_for_successor(proposed):
            raise _Refused(f"{title_of(path)} is accepted. Make a new task to change that")
        self._check(proposed.path, proposed)
        return OutputTarget(proposed.path, proposed.path)

    def _kind(self, entry: Entry | None) -> str | None:
        if entry is None:
            return None
        declared = entry.properties.get("council")
        kind = str(fields.word(declared)) if declared else self._catalog.kind_of(entry.path)
        is_project = any(each.path == entry.path for each in self._catalog.project_notes.values())
        return "project" if is_project else kind

    def _check(self, path: str, entry: Entry | None) -> None:
        """Raises _Refused if the note may not be written, here or where a symbolic link leads."""
        folders = [self._catalog.folder_of(key) for key in self._catalog.project_notes]
        if why := targets.refusal(path, self._kind(entry), folders, self._catalog.council_folder):
            raise _Refused(why)
        real = self._real_path(path)
        if why := targets.refusal(
            real, self._kind(self._index.entry(real)), folders, self._catalog.council_folder
        ):
            raise _Refused(why)
        if any(is_inside(real, folder) for folder in _template_folders(self._root)):
            raise _Refused(targets.IS_A_TEMPLATE)
        if _is_read_by_agents(self._root, real):
            raise _Refused(targets.INSTRUCTS_AGENTS)
        if entry and entry.error:
            raise _Refused(f"it cannot be read ({entry.error})")

    def _real_path(self, path: str) -> str:
        """Returns the path without symbolic links. The project's own folder may be one."""
        real = Path(os.path.realpath(self._root / path))
        for prefix in (f"{self._folder}/", ""):
            if real.is_relative_to(top := os.path.realpath(self._root / prefix)):
                return prefix + real.relative_to(top).as_posix()
        raise _Refused(targets.IS_OUTSIDE)


def _says_it_is_accepted(body: Body) -> bool:
    return bool(re.match(r"\W*accepted\b", targets.status_in(body.text), re.IGNORECASE))


def _template_folders(root: Path) -> Iterator[str]:
    for file, key in TEMPLATE_SETTINGS:
        # The format is the app's own business, so anything unexpected means "none".
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            yield json.loads((root / file).read_bytes())[key].strip("/")


def _is_read_by_agents(root: Path, path: str) -> bool:
    """Returns whether a note is part of a skill or plugin, or of a CLAUDE.md or AGENTS.md."""
    file = Path(os.path.realpath(root / path))
    for folder in (root / each for each in Path(path).parents):
        is_plugin = folder.name == "agents" and (folder.parent / ".claude-plugin").is_dir()
        if is_plugin or (folder != root and (folder / "SKILL.md").is_file()):
            return True
        for name in ("CLAUDE.md", "AGENTS.md"):
            if file in _files_behind(folder / name):
                return True
    return False


def _files_behind(instructions: Path) -> list[Path]:
    """Returns the file that the path leads to, and those that it imports as `@path`."""
    try:
        text = instructions.read_text("utf-8", errors="replace")
    except OSError:
        return []
    imported = re.findall(r"(?<!\S)@((?:\\ |\S)+?\.md)\b", text)
    files = [instructions, *(instructions.parent / each.replace("\\ ", " ") for each in imported)]
    return [Path(os.path.realpath(each)) for each in files]
