"""The privacy filter, through which all note text passes on its way to a model."""

import re
from dataclasses import dataclass
from functools import cached_property, partial

from vault_council._core.facts import Facts
from vault_council._executors.rules.routing import privacy_of
from vault_council._notes import earlier_versions, fields
from vault_council._notes.fields import Privacy, may_see, strictest
from vault_council._notes.kinds import Classified
from vault_council._notes.report_summary import summary_in
from vault_council._outdated.rules.report_privacy import without_private_entries
from vault_council._plans import playbooks
from vault_kit.body import Body
from vault_kit.generated_block import without_generated
from vault_kit.index import Index
from vault_kit.inert import restore, without_gaps
from vault_kit.links import link_targets
from vault_kit.properties import NoteError, Value
from vault_kit.search import without_comments

OUTPUT_OF = "output_of"  # the property that links a note to the tasks that wrote it
_ABOUT_EVERYTHING = ("memory", "notice", "backfill")  # these kinds name tasks of any class
# The line that names the notes withheld from a brief has this block id, whatever its wording.
_WITHHELD = re.compile(r"^.* \^withheld[ \t\r]*$\n?", re.MULTILINE)
# A plan embeds the view of its progress, which no model is given.
_PROGRESS = re.compile(r"^!\[\[.*/Reports/[\w-]+ progress\]\][ \t\r]*$\n?", re.MULTILINE)


@dataclass(frozen=True)
class Released:
    """A note's text that a model may see, with the note's privacy class."""

    body: Body  # without its comments
    privacy: Privacy


class PrivacyFilter:
    """Reads notes on behalf of a model, withholding those above its clearance."""

    def __init__(self, index: Index, facts: Facts, clearance: Privacy) -> None:
        self.clearance = clearance
        self._index = index
        self._facts = facts
        self.council_folder = facts.council_folder  # where the playbooks and chains are

    def release(self, path: str) -> Released | None:
        """Returns the text of a note, or None if it is unreadable or above this clearance."""
        if (permitted := self._read_if_permitted(path)) is None:
            return None
        body, privacy = permitted
        text = _PROGRESS.sub("", without_comments(body))
        if self.clearance != "local-only":
            # Even the name of a private note can give something away.
            text = earlier_versions.without_withheld(_WITHHELD.sub("", text))
        entry = self._index.entries.get(path)
        if entry and "task_id" in entry.properties:  # a report, and not a note of the person's
            may_name = partial(self._may_name, source=path, limit=privacy)
            text = without_private_entries(text, may_name)
        return Released(Body(text), privacy)

    def _may_name(self, link: str, source: str, limit: Privacy) -> bool:
        """Returns whether a link leads to a note that is no more private than `limit`."""
        path = self._index.links.resolve(link, source)
        permitted = self._read_if_permitted(path) if path else None
        return permitted is not None and may_see(limit, permitted[1])

    def may_release(self, path: str) -> bool:
        """Returns whether `release` would return the note, without the cost of parsing its body."""
        return self._read_if_permitted(path) is not None

    def _read_if_permitted(self, path: str) -> tuple[str, Privacy] | None:
        try:
            note = self._index.read(path)
        except (OSError, NoteError):
            return None
        privacy = self.class_of(path, note.properties)
        # A dissent note is only for the user.
        is_dissent = fields.word(note.properties.get("council")) == "dissent"
        if is_dissent or not may_see(self.clearance, privacy):
            return None
        return note.body, privacy

    def section(self, path: str, title: str) -> str:
        """Returns a section of a note that we wrote, with the escaping for Obsidian undone."""
        released = self.release(path)
        return restore(released.body.text_of(released.body.section(title))) if released else ""

    def summary(self, path: str) -> str:
        """Returns the summary in a report, without the comments that are typed around it."""
        released = self.release(path)
        return summary_in(released.body.text) if released else ""

    def own_words(self, path: str) -> str:
        """Returns only what someone has written around the generated part of a view."""
        try:
            note = self._index.read(path)
        except (OSError, NoteError):
            return ""
        if not may_see(
            self.clearance, self.class_of("", {"privacy": note.properties.get("privacy")})
        ):
            return ""
        return without_gaps(Body(without_generated(note.body)).without_comments())

    def class_of(self, path: str, properties: dict[str, Value]) -> Privacy:
        """Returns a note's privacy class.

        A derived note is at least as private as its source is now, even if that has since changed.
        """
        classified, _ = Classified.read(properties)
        own = classified.privacy if classified else "local-only"
        if fields.word(properties.get("council")) == "view":
            return "local-only"  # it may still name work that has since been deleted
        if fields.word(properties.get("council")) in _ABOUT_EVERYTHING:
            return strictest(own, *self._derived.values(), *self._facts.cached.classes())
        if named := link_targets(properties.get("playbook")):
            own = strictest(
                own, playbooks.privacy_of_playbook(self._index, self.council_folder, named[0])
            )
        for link in link_targets(properties.get(OUTPUT_OF)):
            task = self._index.links.resolve(link, path) or ""
            own = strictest(own, self._derived.get(task, "public"), self._class_from_summary(task))
        if "task_id" in properties and "output_digest" in properties:  # a report that quotes a note
            own = strictest(own, self._classes_of_outputs.get(self._task_of(path), "public"))
        return strictest(own, self._derived.get(path, "public"), self._class_from_summary(path))

    def _task_of(self, report: str) -> str:
        """Returns the path of the task that a report belongs to, or "" if there is none."""
        if summary := self._facts.cached.by_path.get(report):
            return summary.path
        tasks = self._facts.live.values()
        return next((t.page.path for t in tasks for a in t.attempts if a.page.path == report), "")

    @cached_property
    def _classes_of_outputs(self) -> dict[str, Privacy]:
        """Returns the `privacy` that each task's output note has now, by the task's path."""
        classes: dict[str, Privacy] = {}
        for path, entry in list(self._index.entries.items()):
            if f'"{OUTPUT_OF}"' in entry.properties_json:
                classified, _ = Classified.read(entry.properties)
                privacy = classified.privacy if classified else "local-only"
                for link in link_targets(entry.properties.get(OUTPUT_OF)):
                    if task := self._index.links.resolve(link, path):
                        classes[task] = strictest(privacy, classes.get(task, "public"))
        return classes

    def _class_from_summary(self, path: str) -> Privacy:
        """Returns the class of the summarised task that a note belongs to, or else "public"."""
        summary = self._facts.cached.by_path.get(path)
        return summary.privacy if summary else "public"

    @cached_property
    def _derived(self) -> dict[str, Privacy]:
        """Returns the class that each note inherits from its task, plan, meeting or source."""
        classes: dict[str, Privacy] = {}
        for task in self._facts.live.values():
            # If its note is gone, a task's class is the one that its reports recorded.
            gone = task.missing_since is not None
            recorded = strictest("public", *(each.report.privacy for each in task.attempts))
            pages = (task.page, *(a.page for a in task.attempts), *(q.page for q in task.questions))
            classes |= dict.fromkeys(
                (p.path for p in pages), recorded if gone else privacy_of(task)
            )
        for plan in self._facts.plans.values():
            pages = (
                plan.page,
                *(page for page, _ in plan.splits),
                *(each.page for each in plan.questions),
            )
            classes |= dict.fromkeys((page.path for page in pages), plan.privacy)
        for meeting in self._facts.meetings.values():
            pages = (*(page for page, _ in meeting.minutes), *(q.page for q in meeting.questions))
            classes |= dict.fromkeys((page.path for page in pages), meeting.note.privacy)
        for lesson in self._facts.lessons:
            sources = (
                classes.get(source) or self._class_from_summary(source) for source in lesson.sources
            )
            classes[lesson.page.path] = strictest("public", *sources)
        for decision in self._facts.decisions:
            if source := decision.source:
                classes[decision.page.path] = classes.get(source) or self._class_from_summary(
                    source
                )
        return classes
