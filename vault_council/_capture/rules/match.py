"""Works out which task each open line stands for, so that no line makes a second one."""

from collections import defaultdict
from dataclasses import dataclass, field

from vault_council._capture.rules.facts import CapturedTask, CaptureFacts, PlacedLine
from vault_council._capture.rules.lines import TaggedLine
from vault_council._capture.rules.task_note import line_id_of
from vault_council._capture.rules.wording import LineVersion, is_continued, is_reworded

_Marks = tuple[str, LineVersion, str | None]  # a line's title, its version and its Tasks id


@dataclass
class LineMatches:
    """The open lines, by what they stand for."""

    of_task: defaultdict[str, list[PlacedLine]] = field(default_factory=lambda: defaultdict(list))
    new: list[PlacedLine] = field(default_factory=list)
    # Lines without our link, each with a line of the same words whose task has been deleted.
    like_deleted: list[tuple[PlacedLine, PlacedLine]] = field(default_factory=list)
    closed: set[str] = field(default_factory=set)  # the ids of the tasks with a closed line

    def has_line(self, task: CapturedTask) -> bool:
        return task.id in self.of_task or task.id in self.closed


def match_lines(facts: CaptureFacts) -> LineMatches:
    """Goes by our link, then by the same words, and last by the words of a line that has gone."""
    return _LineMatcher(facts).match()


class _LineMatcher:
    def __init__(self, facts: CaptureFacts) -> None:
        self._facts = facts
        self._found = LineMatches()
        self._at_path = {task.page.path: task for task in facts.tasks.values()}
        self._deleted: dict[tuple[str | None, str], PlacedLine] = {}  # by project and words

    def match(self) -> LineMatches:
        found = self._found
        notes = [note for note in self._facts.notes if not note.refusal]
        found.closed.update(*(note.lines.closed for note in notes))
        lines = [PlacedLine(note, line) for note in notes for line in note.lines.open]
        unlinked = [each for each in lines if not self._match_by_link(each)]
        if not unlinked:
            return found
        by_words = self._tasks_by_words()
        unknown = [each for each in unlinked if not self._match_by_words(each, by_words)]
        just_gone = [task for task in self._facts.tasks.values() if self._has_just_gone(task)]
        unknown = [each for each in unknown if not self._match_as_edit(each, just_gone)]
        found.new = [each for each in unknown if not self._match_as_copy(each)]
        return found

    def _match_by_link(self, placed: PlacedLine) -> bool:
        if placed.line.link is None:
            return False
        if (task := self._linked_task(placed)) is None:
            self._deleted[placed.project, placed.line.version.words] = placed
        elif _is_rewritten_copy(placed, task):
            return False
        else:
            self._found.of_task[task.id].append(placed)
        return True

    def _linked_task(self, placed: PlacedLine) -> CapturedTask | None:
        """Returns the task that our link is for. An id, like a name, may have been given again."""
        note, line = placed
        assert line.link
        at_target = self._at_path.get(note.link_paths.get(line.link.target) or "")
        if (task := self._facts.tasks.get(line.link.task_id)) and (
            task is at_target
            or task.knows_words(line)
            or is_reworded(task.title, line.title)
            or (task.source == note.path and at_target is None and not self._is_linked(task))
        ):
            return task
        return at_target if at_target and at_target.knows_words(line) else None

    def _is_linked(self, task: CapturedTask) -> bool:
        return any(task.page.path in note.link_paths.values() for note in self._facts.notes)

    def _tasks_by_words(self) -> dict[tuple[str | None, str], list[CapturedTask]]:
        """Returns the tasks that a line without our link may stand for, by project and words."""
        by_words = defaultdict[tuple[str | None, str], list[CapturedTask]](list)
        for task in self._facts.tasks.values():
            words = {each.line.version.words for each in self._found.of_task.get(task.id, ())}
            if self._has_just_gone(task):  # an undo may have brought back any earlier wording
                words.update(each.words for each in task.versions)
            elif not task.is_merged:  # work that has merged may be wanted again
                words.add(task.versions[-1].words)
            for each in words:
                by_words[task.project, each].append(task)
        return by_words

    def _match_by_words(
        self, placed: PlacedLine, by_words: dict[tuple[str | None, str], list[CapturedTask]]
    ) -> bool:
        key = placed.project, placed.line.version.words
        tasks = [task for task in by_words.get(key, ()) if not self._is_other_work(placed, task)]
        if tasks:
            best = min(tasks, key=lambda task: (task.is_merged, not task.has_seen(placed.line)))
            self._found.of_task[best.id].append(placed)
        elif key in self._deleted:
            self._found.like_deleted.append((placed, self._deleted[key]))
        return bool(tasks) or key in self._deleted

    def _is_other_work(self, placed: PlacedLine, task: CapturedTask) -> bool:
        """Returns whether a line has details of its own, in a note that has the task's line too."""
        note, line = placed
        if not line.details or any(each.details == line.version.details for each in task.versions):
            return False
        return any(each is not line and each.version in task.versions for each in note.lines.open)

    def _has_just_gone(self, task: CapturedTask) -> bool:
        return not self._found.has_line(task) and task.id not in self._facts.without_line

    def _match_as_edit(self, placed: PlacedLine, just_gone: list[CapturedTask]) -> bool:
        """Matches a line that lost our link and was edited too, as when an editor saves over it."""
        for task in just_gone:
            if task.project != placed.project or task.is_merged:
                continue
            others = self._found.of_task.get(task.id, [])
            if any(each.line.version.words != placed.line.version.words for each in others):
                continue
            is_in_place = task.source == placed.note.path and task.follows_its_line
            details = placed.line.version.details
            is_likely = is_in_place or (details and details == task.versions[-1].details)
            if (is_reworded if is_likely else is_continued)(task.title, placed.line.title):
                self._found.of_task[task.id].append(placed)
                return True
        return False

    def _match_as_copy(self, placed: PlacedLine) -> bool:
        """Matches a line that was copied without our link, and edited before we could add one."""
        for task in self._facts.tasks.values() if placed.line.details or placed.line.fields else ():
            lines = self._found.of_task.get(task.id, ())
            may_be_copy = (lines or not task.is_merged) and task.project == placed.project
            if may_be_copy and all(each.note is not placed.note for each in lines):
                known = [(task.title, each, line_id_of(task)) for each in task.versions]
                known += [_marks(each.line) for each in lines]
                if any(_is_alike(_marks(placed.line), each) for each in known):
                    self._found.of_task[task.id].append(placed)
                    return True
        return False


def is_edited_copy(first: PlacedLine, second: PlacedLine) -> bool:
    """Returns whether one line was copied to another note, and one of the two edited since."""
    is_elsewhere = first.note is not second.note
    is_alike = is_elsewhere and _is_alike(_marks(first.line), _marks(second.line))
    return is_alike and first.project == second.project


def _marks(line: TaggedLine) -> _Marks:
    return line.title, line.version, line.fields.get("id")


def _is_alike(first: _Marks, second: _Marks) -> bool:
    """Similar words alone are not enough, since people often ask for similar work."""
    (title, version, line_id), (other_title, other_version, other_id) = first, second
    if line_id and line_id == other_id:
        return is_reworded(title, other_title)
    # `Fix bug 12` and `Fix bug 13` may have the same steps, so no word may have been replaced.
    has_same_start = version.first_detail == other_version.first_detail != ""
    return has_same_start and is_continued(title, other_title)


def _is_rewritten_copy(placed: PlacedLine, task: CapturedTask) -> bool:
    """Returns whether a line was duplicated, link and all, and then given other words."""
    note, line = placed
    if task.knows_words(line):
        return False
    beside = (each for each in note.lines.open if each.link and each.link.task_id == task.id)
    is_beside_ticked = task.is_merged and task.id in note.lines.closed
    return is_beside_ticked or any(map(task.knows_words, beside))
