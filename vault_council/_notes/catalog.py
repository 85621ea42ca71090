"""Sorts the vault's notes by project and kind."""

import posixpath
from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from vault_council._notes import fields
from vault_council._notes.allowed_settings import Allowed, SettingChange, in_effect, waiting
from vault_council._notes.kinds import Executor, Project, Properties, Question, Report, Task
from vault_council._notes.knowledge_kinds import (
    Backfill,
    Decision,
    DoubtProperties,
    Lesson,
    Plan,
    Split,
)
from vault_council._notes.layout import (
    DEFAULT_COUNCIL_FOLDER,
    Layout,
    Located,
    deepest_around,
    is_filed_in,
    path_within,
)
from vault_council._notes.layout import is_inside as is_inside
from vault_council._notes.meeting_kinds import Meeting, Minutes
from vault_council._notes.not_tasks import is_only_filed_there
from vault_council._notes.other_tools import as_ours
from vault_council._notes.other_tools.ownership import is_labelled_for_us, is_other_tools_task
from vault_kit.edit import comment_after
from vault_kit.entry import Entry
from vault_kit.index import Index
from vault_kit.links import fold, link_targets, title_of
from vault_kit.properties import Value

SPEC_TAG = "council/spec"
# The value of `council`: its properties, and the names in a project's folder that imply it.
_KINDS: dict[str | None, tuple[type[Properties], tuple[str, ...]]] = {
    "task": (Task, ("tasks",)),
    "report": (Report, ("reports",)),
    "question": (Question, ("inbox",)),
    "plan": (Plan, ("plans", "plan.md")),
    "split": (Split, ()),
    "decision": (Decision, ("decisions", "decisions.md")),
    "lesson": (Lesson, ("lessons",)),
    "outdated": (DoubtProperties, ()),
    "backfill": (Backfill, ()),
    "meeting": (Meeting, ("meetings",)),
    "minutes": (Minutes, ()),
}
_IMPLIED_KINDS = {name: kind for kind, (_, names) in _KINDS.items() for name in names}

Kind = TypeVar("Kind", bound=Properties, covariant=True)


@dataclass(frozen=True)
class ParsedNote(Generic[Kind]):
    """A note of a known kind. `note` is None if it cannot be read; `problem` says why."""

    entry: Entry
    note: Kind | None
    problem: str | None
    project: str | None = None  # its key; None for a note outside every project's folders

    @property
    def path(self) -> str:
        return self.entry.path

    @property
    def mark(self) -> str:
        """Returns a key for this path and body, so that a permission does not outlast the text."""
        return f"{self.path} {self.entry.body_digest}"


@dataclass(frozen=True)
class BoundProject:
    """A project that is set up on this machine."""

    key: str
    path: str
    settings: Project  # those in effect


@dataclass(frozen=True)
class Stray:
    """A task, plan or meeting that is ready, and belongs to no project."""

    path: str
    kind: str
    named: str | None  # the project that it names, but whose folders do not hold it


@dataclass
class Catalog:
    """The parsed notes of a vault, by project and kind."""

    council_folder: str = DEFAULT_COUNCIL_FOLDER  # it holds the executors and the kit
    project_notes: dict[str, ParsedNote[Project]] = field(default_factory=dict)
    executor_notes: dict[str, ParsedNote[Executor]] = field(default_factory=dict)
    projects: dict[str, BoundProject] = field(default_factory=dict)
    executors: dict[str, Executor] = field(default_factory=dict)  # settings in effect
    filed: dict[type[Properties], list[ParsedNote[Any]]] = field(default_factory=dict)
    notices: list[tuple[str, Entry]] = field(default_factory=list)  # each with its project
    dissents: list[tuple[str, Entry]] = field(default_factory=list)
    strays: list[Stray] = field(default_factory=list)
    specs: dict[str, str | None] = field(default_factory=dict)  # path -> project; None for all
    owners: dict[str, str] = field(default_factory=dict)  # path -> project
    kinds: dict[str, str | None] = field(default_factory=dict)  # by path
    ignored: set[str] = field(default_factory=set)  # copies of notes that are in their places
    cached: Container[str] = ()  # the notes of cached tasks, which are in none of the above

    def of(self, kind: type[Kind]) -> list[ParsedNote[Kind]]:
        return self.filed.get(kind, [])

    @property
    def tasks(self) -> list[ParsedNote[Task]]:
        return self.of(Task)

    @property
    def reports(self) -> list[ParsedNote[Report]]:
        return self.of(Report)

    @property
    def questions(self) -> list[ParsedNote[Question]]:
        return self.of(Question)

    def folder_of(self, project: str) -> str:
        return posixpath.dirname(self.project_notes[project].path)

    def kind_of(self, path: str) -> str | None:
        return "cached" if path in self.cached else self.kinds.get(path)

    def settings_of(self, project: str) -> Project:
        """Returns the settings in effect. A project not set up here has only the unguarded ones."""
        if project in self.projects:
            return self.projects[project].settings
        return in_effect(self.project_notes[project].note, Project())


@dataclass(frozen=True)
class PendingSettings:
    """A note with settings that wait for `council allow`."""

    kind: Literal["project", "executor", "decision", "meeting", "task"]
    name: str
    path: str
    changes: list[SettingChange]


def pending(catalog: Catalog, allowed: Allowed) -> list[PendingSettings]:
    """Returns the notes whose settings wait for `council allow`."""
    found = [
        PendingSettings("project", key, each.path, waiting(note, allowed.projects.get(key)))
        for key, each in catalog.project_notes.items()
        if key in allowed.repos and (note := _if_valid(each))
    ]
    found += [
        PendingSettings("executor", name, each.path, waiting(executor, allowed.executors.get(name)))
        for name, each in catalog.executor_notes.items()
        if (executor := _if_valid(each))
    ]
    for each in catalog.of(Decision):
        if (decision := _if_valid(each)) and each.project:
            before = allowed.check_in_effect(each.path, decision.check)
            if before != decision.check:
                changes = [SettingChange("check", before or None, decision.check)]
                found.append(PendingSettings("decision", each.project, each.path, changes))
    found += [
        PendingSettings(
            "meeting", each.project, each.path, [SettingChange("own_setup", None, True)]
        )
        for each in catalog.of(Meeting)
        if (meeting := _if_valid(each)) and each.project
        if meeting.own_setup and each.mark not in allowed.own_setup
    ]
    found += [
        PendingSettings("task", project, path, [SettingChange("only_if", None, commands)])
        for project, path, commands in conditions_in(catalog)
        if not allowed.has_condition(project, commands)
    ]
    new_projects = allowed.repos.keys() - allowed.projects.keys()
    return [
        each
        for each in found
        if each.changes or (each.kind == "project" and each.name in new_projects)
    ]


def conditions_in(catalog: Catalog) -> list[tuple[str, str, tuple[str, ...]]]:
    """Returns the project, the path and the `only_if` of each repeating task that has one."""
    return [
        (each.project, each.path, each.note.only_if)
        for each in catalog.tasks
        if each.note and each.note.only_if and each.note.repeat and each.project
    ]


class Cataloguer:
    """Builds the catalog. It remembers what it has parsed, and parses only changed notes."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._properties: dict[str, dict[str, Value]] = {}  # of the notes that may be ours
        self._parsed: dict[str, ParsedNote[Properties]] = {}
        self._last: tuple[Allowed, Catalog] | None = None
        self._folders = Located(Layout(), {}, {}, {})
        self._prefixes: tuple[str, ...] = ()

    def use(self, folders: Located) -> None:
        """Sorts by these folders from now on. Notes in a new one must be passed to `update`."""
        self._folders, self._last = folders, None
        self._prefixes = tuple(fold(f"{each}/") for each in folders.layout.folders)

    def update(self, paths: set[str]) -> bool:
        """Takes in changed paths, and tells whether any of them may be ours."""
        ours = False
        for path in paths:
            self._parsed.pop(path, None)
            ours |= self._properties.pop(path, None) is not None
            entry = self._index.entries.get(path)
            marked = entry and _is_marked(entry)
            if entry and (marked or fold(path).startswith(self._prefixes)):
                self._properties[path] = entry.properties
                ours = True
            elif entry and '"status": ' in entry.properties_json:  # a task may wait for it
                ours = ours or is_other_tools_task(entry.properties)
        self._last = None if paths else self._last  # a link may reach another note now
        return ours

    def set_aside(self, paths: Iterable[str]) -> None:
        """Leaves these notes out of the catalog until they are passed to `update`."""
        for path in paths:
            self._parsed.pop(path, None)
            self._properties.pop(path, None)
            self._last = None

    def read_aside(
        self, paths: Iterable[str], kind: type[Kind], project: str
    ) -> list[ParsedNote[Kind]]:
        """Parses notes that were set aside, without adding them to the catalog."""
        entries = filter(None, map(self._index.entries.get, paths))
        found = [self._parse(entry, entry.properties, kind, project) for entry in entries]
        return [each for each in found if each.note]

    def catalog(self, allowed: Allowed) -> Catalog:
        if self._last is None or self._last[0] != allowed:
            self._last = allowed, self._sort(allowed)
        return self._last[1]

    def _sort(self, allowed: Allowed) -> Catalog:
        layout = self._folders.layout
        catalog = Catalog(layout.council.folder)
        if layout.former or self._folders.copies:
            catalog.ignored = set(filter(self._is_a_copy, self._properties))
        paths = sorted(self._properties.keys() - catalog.ignored, key=_originals_first)
        project_notes = {path: key for key, path in self._folders.project_notes.items()}
        for path in paths:
            if path in project_notes:
                catalog.project_notes[project_notes[path]] = self._found(path, Project)
            else:
                self._add_executor(catalog, path)
        for key, project in catalog.project_notes.items():
            if key in allowed.projects:
                settings = in_effect(_last_read(project, Project), allowed.projects[key])
                settings = settings.model_copy(
                    update={
                        "base": settings.base or allowed.bases[key],
                        "folders": tuple(map(self._followed, settings.folders)),
                        "knowledge": tuple(map(self._followed, settings.knowledge)),
                    }
                )
                catalog.projects[key] = BoundProject(key, project.path, settings)
        for name, executor in catalog.executor_notes.items():
            if name in allowed.executors:
                catalog.executors[name] = in_effect(
                    _last_read(executor, Executor), allowed.executors[name]
                )
        for path in paths:
            self._add_work(catalog, path)
        return catalog

    def _followed(self, folder: str) -> str:
        """Returns where a listed folder is now, if it has moved along with one of ours."""
        present = self._folders.layout.current_path(folder)
        return folder if present == folder or self._index.under(folder) else present

    def _declared_kind(self, path: str, implied: str | None = None) -> str | None:
        """Returns the kind that a note names, or else its folder implies, or else its label."""
        kind = fields.word(self._properties[path].get("council"))
        if kind and isinstance(kind, str):
            return kind
        return implied or ("task" if is_labelled_for_us(self._properties[path]) else None)

    def _add_executor(self, catalog: Catalog, path: str) -> None:
        council, kind = catalog.council_folder, self._declared_kind(path)
        first, *rest = fold(path_within(path, council)).split("/")
        if not is_inside(path, council) or not rest or first == "templates":
            return
        if kind == "executor" or (not kind and first == "executors"):
            catalog.executor_notes.setdefault(title_of(path), self._found(path, Executor))

    def _is_a_copy(self, path: str) -> bool:
        """Returns whether a note is in a copy of a project's folder, or was left by a move."""
        layout, copies = self._folders.layout, self._folders.copies
        if copies and (copy := deepest_around(path, [*copies, *layout.folders])) in copies:
            return is_filed_in(path, copy or "")
        return (present := layout.current_path(path)) != path and present in self._index.entries

    def _add_work(self, catalog: Catalog, path: str) -> None:
        if is_inside(path, f"{catalog.council_folder}/Templates"):
            return
        project, implied = self._project_of(catalog, path)
        if implied and is_only_filed_there(path, self._properties[path], implied):
            implied = None
        kind, entry = self._declared_kind(path, implied), self._index.entries[path]
        if SPEC_TAG in entry.tags.split():
            named = link_targets(self._properties[path].get("project"))
            owners = [
                p.key for p in catalog.projects.values() for n in named if self._names(p, n, path)
            ]
            if project or owners or not named:
                catalog.specs[path] = project or next(iter(owners), None)
        catalog.kinds[path] = kind
        if kind in _KINDS and (project is not None or kind == "task"):
            model = _KINDS[kind][0]
            catalog.filed.setdefault(model, []).append(self._found(path, model, project))
        if project is None:
            self._add_stray(catalog, path, kind)
            return
        catalog.owners[path] = project
        if kind in ("notice", "dissent"):
            (catalog.notices if kind == "notice" else catalog.dissents).append((project, entry))

    def _add_stray(self, catalog: Catalog, path: str, kind: str | None) -> None:
        properties = self._properties[path]
        status = fields.word((as_ours(properties) if kind == "task" else properties).get("status"))
        if kind in ("task", "plan", "meeting") and status == "ready":
            named = self._named_by(path, catalog.projects.values())
            catalog.strays.append(Stray(path, kind, named))

    def _project_of(self, catalog: Catalog, path: str) -> tuple[str | None, str | None]:
        """Returns the project that a note belongs to, and the kind that its folder implies."""
        keys = {catalog.folder_of(key): key for key in reversed(catalog.project_notes)}
        if (folder := deepest_around(path, [*keys, catalog.council_folder]) or "") in keys:
            return keys[folder], _IMPLIED_KINDS.get(fold(path_within(path, folder)).split("/")[0])
        if self._declared_kind(path) in ("report", "question"):  # these follow their task
            links = link_targets(self._properties[path].get("task"))
            task = next((self._index.links.resolve(link, path) for link in links), None)
            if task in self._properties and self._declared_kind(task or "") in (
                "task",
                "plan",
                "meeting",
            ):
                return self._project_of(catalog, task or "")[0], None
        return self._project_by_folders(catalog, path), None

    def _project_by_folders(self, catalog: Catalog, path: str) -> str | None:
        """Returns the project that lists the note's folder, and that the note names.

        Another tool's task need not name the only one, since that tool has projects of its own.
        """
        properties = self._properties[path]
        listing = [
            project
            for project in catalog.projects.values()
            if any(is_inside(path, folder) for folder in project.settings.folders)
        ]
        if named := self._named_by(path, listing):
            return named
        if len(listing) != 1 or not is_other_tools_task(properties):
            return None
        # One of ours that it names may not be set up on this machine.
        ours = (
            BoundProject(key, each.path, Project()) for key, each in catalog.project_notes.items()
        )
        return None if self._named_by(path, ours) else listing[0].key

    def _named_by(self, path: str, projects: Iterable[BoundProject]) -> str | None:
        """Returns the first of these that the note names in `project`, or TaskNotes' `projects`."""
        properties = self._properties[path]
        names = link_targets(properties.get("project") or properties.get("projects"))
        return next((p.key for p in projects for n in names if self._names(p, n, path)), None)

    def _names(self, project: BoundProject, name: str, source: str) -> bool:
        # People often have a note of their own under the project's name, so the name is enough.
        by_name = fold(name) in (fold(project.key), fold(title_of(project.path)))
        return by_name or self._index.links.resolve(name, source) == project.path

    def _as_typed(self, path: str, properties: dict[str, Value]) -> dict[str, Value]:
        """Restores the text that YAML drops as a comment, as in `answer: option #2`."""
        for name in properties.keys() & {"answer", "feedback", "follow_up"}:
            with suppress(OSError, ValueError):
                if rest := comment_after(self._index.text(path), name):
                    properties = properties | {name: f"{properties[name] or ''} {rest}".strip()}
        return properties

    def _found(self, path: str, kind: type[Kind], project: str | None = None) -> ParsedNote[Kind]:
        entry, known = self._index.entries[path], self._parsed.get(path)
        if (
            known
            and known.entry is entry
            and known.project == project
            and isinstance(known.note, kind)
        ):
            return known  # type: ignore[return-value]
        self._parsed[path] = found = self._parse(entry, self._properties[path], kind, project)
        return found

    def _parse(
        self, entry: Entry, properties: dict[str, Value], kind: type[Kind], project: str | None
    ) -> ParsedNote[Kind]:
        if entry.error:
            return ParsedNote(entry, None, entry.error, project)
        return ParsedNote(entry, *kind.read(self._as_typed(entry.path, properties)), project)


def _is_marked(entry: Entry) -> bool:
    """Tells whether a note says that it is ours, wherever it is."""
    if '"council": ' in entry.properties_json or SPEC_TAG in entry.tags:
        return True
    return "council" in entry.properties_json.lower() and is_labelled_for_us(entry.properties)


def _originals_first(path: str) -> tuple[int, str]:
    return len(path), path


def _last_read(found: ParsedNote[Kind], kind: type[Kind]) -> Kind | None:
    """Returns a note as it was last readable, so that a typo cannot undo `enabled: false`."""
    return found.note or (kind.read(found.entry.properties)[0] if found.entry.properties else None)


def _if_valid(found: ParsedNote[Kind]) -> Kind | None:
    return None if found.problem else found.note
