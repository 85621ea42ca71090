"""The facts from which capture decides. Times are in seconds since the epoch."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from vault_council._capture.rules.lines import TaggedLine, TaggedLines
from vault_council._capture.rules.wording import LineVersion
from vault_council._core.facts import NoteVersion
from vault_council._notes.fields import Privacy


class ReadyByLine(StrEnum):
    """The property `ready_by_line`, which a task has only under `capture: ready`."""

    NEVER = ""
    DUE = "due"  # we set the task to ready once its line has stood
    SET = "set"  # we have done so


@dataclass(frozen=True)
class SourceNote:
    """A note of the person's that has tagged lines."""

    page: NoteVersion
    lines: TaggedLines
    projects: tuple[str, ...]  # those whose folders hold it
    privacy: Privacy = "internal"
    refusal: str = ""  # why nothing is captured from it, if that is so
    unchanged_since: Mapping[LineVersion, float] = field(default_factory=dict)
    link_paths: Mapping[str, str | None] = field(default_factory=dict)  # by our links' targets
    misplaced_links: Collection[int] = ()  # the lines on which our link hides a field
    is_clipped: bool = False  # it was saved from a web page

    @property
    def path(self) -> str:
        return self.page.path


class PlacedLine(NamedTuple):
    """An open line, in its note."""

    note: SourceNote
    line: TaggedLine

    @property
    def project(self) -> str | None:
        """The project that it is for, or None if that is unclear."""
        named = self.line.projects or self.note.projects
        possible = [key for key in named if key in self.note.projects]
        return possible[0] if len(possible) == 1 else None

    @property
    def may_be_a_strangers(self) -> bool:
        return self.line.is_quoted or self.note.is_clipped

    @property
    def unchanged_since(self) -> float:
        return self.note.unchanged_since.get(self.line.version, self.note.page.typed_at)


@dataclass(frozen=True)
class CapturedTask:
    """A task that was made from a line."""

    id: str
    project: str
    page: NoteVersion
    source: str  # the path of the note whose line it follows; empty if that is gone
    title: str  # of that line
    versions: tuple[LineVersion, ...]  # those that it has seen; it holds the last
    carried: tuple[str, ...] = ()  # what it took from the line's fields, as `name: value`
    privacy: Privacy = "internal"
    status: str = "draft"  # as its note says
    ready_by_line: ReadyByLine = ReadyByLine.NEVER
    has_started: bool = False
    is_merged: bool = False
    is_writable: bool = True  # its note is readable, and this machine's to change

    @property
    def follows_its_line(self) -> bool:
        return self.is_writable and not self.has_started and self.status != "cancelled"

    def knows_words(self, line: TaggedLine) -> bool:
        return any(each.words == line.version.words for each in self.versions)

    def has_seen(self, line: TaggedLine) -> bool:
        """Returns whether the line is no news. A roll-over may leave what is nested behind."""
        version = line.version
        return any(
            each.line == version.line and version.has_details_of(each) for each in self.versions
        )


@dataclass(frozen=True)
class CapturingProject:
    """A project for which this machine captures lines."""

    starts_lines: bool = False  # it has `capture: ready`
    earlier_words: Collection[str] = ()  # of the lines that were there before it captured any


@dataclass(frozen=True)
class CaptureFacts:
    """Everything that capture decides from."""

    projects: Mapping[str, CapturingProject]
    notes: tuple[SourceNote, ...]
    tasks: Mapping[str, CapturedTask]  # by id, the oldest first
    without_line: Collection[str] = ()  # the ids of tasks whose line had gone at an earlier look
    ticked: Collection[tuple[str, str]] = ()  # the task's id and the note's path, of our ticks
