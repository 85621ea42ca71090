"""Keeps the tagged lines and the captured tasks in memory, and reads only notes that change."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from vault_council._capture.rules import task_note
from vault_council._capture.rules.edit_line import hides_fields
from vault_council._capture.rules.facts import CapturedTask, ReadyByLine, SourceNote
from vault_council._capture.rules.lines import TaggedLines
from vault_council._capture.rules.wording import read_versions
from vault_council._capture.sources import LineSources, has_tag, is_clipped
from vault_council._core.facts import Facts, NoteVersion, TaskFacts
from vault_council._core.summaries import TaskSummary
from vault_council._core.task_identity import id_order
from vault_council._core.user_input import QUIET_SECONDS
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._notes.fields import listed, word
from vault_council._notes.kinds import Classified
from vault_council._snapshot.vault import Vault
from vault_council._tasks.rules.lifecycle import is_merged
from vault_kit.body import LINE
from vault_kit.entry import Entry
from vault_kit.inert import without_gaps
from vault_kit.links import link_targets
from vault_kit.note import digest, parse
from vault_kit.properties import NoteError

_MARK = f'"{task_note.VERSIONS}"'


class CaptureReader:
    """The index tells it of each changed note, so a round in which none has costs nothing."""

    def __init__(self, vault: Vault) -> None:
        self._vault, self._index = vault, vault.index
        self._notes: dict[str, SourceNote] = {}
        self._tasks: dict[str, CapturedTask] = {}  # by path, and without what only a round knows
        self._changed = set[str]()
        self.has_lost_a_task = False  # a captured task's note has been deleted or moved
        self.read_all_again()
        self._index.listeners.append(self._take_change)

    @property
    def has_changes(self) -> bool:
        return bool(self._changed)

    def read_all_again(self) -> None:
        self._changed.update(filter(self._matters, self._index.entries))

    def catch_up(self, sources: LineSources, facts: Facts, now: float) -> None:
        """Reads the notes that have changed."""
        privacy_filter = PrivacyFilter(self._index, facts, "local-only")
        changed, self._changed = self._changed, set()
        for path in changed:
            entry = self._index.entries.get(path)
            if self._tasks.pop(path, None) and entry is None:
                self.has_lost_a_task = True
            if entry and _MARK in entry.properties_json and (task := _task_in(entry)):
                self._tasks[path] = task
            if entry and (has_tag(entry) or path in self._notes) and sources.is_persons_note(entry):
                self._notes[path] = self._read_note(entry, sources, privacy_filter, now)
            else:
                self._notes.pop(path, None)

    def notes(self, now: float) -> tuple[SourceNote, ...]:
        """Returns the notes with tagged lines, and any that has just lost its last."""
        for path, note in list(self._notes.items()):
            entry, is_empty = self._index.entries.get(path), note.lines == TaggedLines()
            if entry is None or (is_empty and note.page.typed_at + QUIET_SECONDS <= now):
                del self._notes[path]
            elif note.lines.open or note.page.typed_at > now:  # or the clock was set back
                links = {line.link.target for line in note.lines.open if line.link}
                self._notes[path] = replace(
                    note,
                    page=replace(note.page, typed_at=min(now, note.page.typed_at)),
                    link_paths={each: self._index.links.resolve(each, path) for each in links},
                    unchanged_since={v: min(now, at) for v, at in note.unchanged_since.items()},
                )
        return tuple(self._notes[path] for path in sorted(self._notes))

    def live_tasks(self, facts: Facts) -> list[CapturedTask]:
        """Returns the captured tasks that are not cached. Only they change between rounds."""
        live = facts.live.values() if self._tasks else ()
        return [self._live(task) for task in live if task.page.path in self._tasks]

    def tasks(self, facts: Facts, now: float) -> dict[str, CapturedTask]:
        found = [*self.live_tasks(facts), *self._cached_tasks(facts.cached.by_path, now)]
        return {task.id: task for task in sorted(found, key=lambda task: id_order(task.id))}

    def _matters(self, path: str) -> bool:
        entry = self._index.entries.get(path)
        is_known = path in self._notes or path in self._tasks
        return is_known or (
            entry is not None and (has_tag(entry) or _MARK in entry.properties_json)
        )

    def _take_change(self, path: str) -> None:
        if self._matters(path):
            self._changed.add(path)

    def _read_note(
        self, entry: Entry, sources: LineSources, privacy_filter: PrivacyFilter, now: float
    ) -> SourceNote:
        path, before = entry.path, self._notes.get(entry.path)
        page = replace(self._vault.page(entry, now), properties={})
        try:
            text = self._index.text(path)
            body = parse(text).body
        except (OSError, NoteError):
            text = body = ""
        if digest(text) != entry.digest and not entry.error:  # it has been saved again
            self._changed.add(path)
            self._vault.refresh(path)
            page = replace(page, typed_at=now)
        lines = before.lines if before and entry.error else sources.lines_in(path, body)
        known = before.unchanged_since if before else {}
        raw_lines: list[str] = LINE.findall(body) if lines.open else []
        return SourceNote(
            page,
            lines,
            sources.projects_of(path),
            privacy_filter.class_of(path, entry.properties),
            sources.refusal(entry),
            {line.version: known.get(line.version, page.typed_at) for line in lines.open},
            misplaced_links={n for n, line in enumerate(raw_lines) if hides_fields(line)},
            is_clipped=is_clipped(entry),
        )

    def _live(self, task: TaskFacts) -> CapturedTask:
        known = self._tasks[task.page.path]
        return replace(
            known,
            id=task.id,
            project=task.project,
            page=task.page,
            source=self._index.links.resolve(known.source, task.page.path) or "",
            status=task.note.status if task.note else "",
            has_started=bool(task.started),
            is_merged=is_merged(task),
            is_writable=bool(task.note) and not (task.frozen or task.empty),
        )

    def _cached_tasks(
        self, summaries: Mapping[str, TaskSummary], now: float
    ) -> Iterator[CapturedTask]:
        for path, known in self._tasks.items():
            if (summary := summaries.get(path)) is None:
                continue
            is_draft, page, source = summary.status == "draft", known.page, ""
            if is_draft:
                page = self._vault.page(self._index.entries[path], now)
                source = self._index.links.resolve(known.source, path) or ""
            yield replace(
                known,
                id=summary.id,
                project=summary.project,
                page=page,
                source=source,
                status=summary.status,
                has_started=bool(summary.attempt),
                is_merged=summary.status == "merged",
            )


def _task_in(entry: Entry) -> CapturedTask | None:
    """Reads what a task's note says of its line. `source` is still the link's target."""
    properties = entry.properties
    if not (versions := read_versions(str(properties[task_note.VERSIONS]))):
        return None
    classified, _ = Classified.read(properties)
    ready_by_line = word(properties.get("ready_by_line"))
    return CapturedTask(
        id="",
        project="",
        page=NoteVersion(entry.path, entry.digest),
        source=next(iter(link_targets(properties.get(task_note.SOURCE))), ""),
        title=without_gaps(str(properties.get(task_note.TITLE) or "")),
        versions=versions,
        carried=tuple(map(str, listed(properties.get(task_note.CARRIED) or []))),
        privacy=classified.privacy if classified else "local-only",
        ready_by_line=next((e for e in ReadyByLine if e == ready_by_line), ReadyByLine.NEVER),
    )
