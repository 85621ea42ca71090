"""Writes lessons, decisions made from answers, and draft tasks that fix defects."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from vault_council._calls.shared_note_parts import privacy_property
from vault_council._core import user_input
from vault_council._core.actions import WriteLesson
from vault_council._core.facts import AttemptFacts, Facts, QuestionFacts, TaskFacts
from vault_council._executors.rules.routing import privacy_of
from vault_council._executors.rules.trust import new_defect
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._notes import earlier_versions
from vault_council._notes.fields import Privacy
from vault_council._outputs.rules.targets import same_output
from vault_council._resources import render
from vault_council._snapshot.vault import Vault
from vault_kit import inert
from vault_kit.edit import Changes, new_note, set_properties
from vault_kit.links import file_name, title_of, wikilink
from vault_kit.note import digest

_LINE_CHARACTERS = 300
_NAME_CHARACTERS = 60


@dataclass(frozen=True)
class _Taught:
    """The text of a new lesson, and the executor that it is about."""

    kind: str
    text: str
    author: str
    same_as: str = ""  # what makes two of these one lesson, if not their text


class Learner:
    """Writes what can be learnt from attempts into one project's folder."""

    def __init__(self, vault: Vault, folder: str, facts: Facts) -> None:
        self._vault = vault
        self._folder = folder
        self._facts = facts
        # What is read here stays in the vault, so nothing is withheld.
        self._notes = PrivacyFilter(vault.index, facts, "local-only")

    def learn(self, action: WriteLesson) -> None:
        """Writes the lesson of an attempt, and marks its report so that this happens once."""
        task = self._facts.tasks[action.task_id]
        attempt = next(each for each in task.attempts if each.report.attempt == action.attempt)
        taught = self._taught(task, attempt, action)
        if taught.text:
            self._add_lesson(task, attempt, taught)
        learnt = {"learnt": [*attempt.report.learnt, action.kind]}
        self._vault.update(attempt.page.path, lambda text: set_properties(text, learnt))

    def record_defect(self, task: TaskFacts, now: float) -> None:
        """Drafts a fix for a new defect, and counts the defect in the merged report."""
        defect = new_defect(task)
        assert task.note
        assert defect
        merged = [each for each in task.attempts if each.report.verdict == "merged"][-1]
        mark = f"{task.id}/{sum(len(each.report.defects) for each in task.attempts) + 1}"
        if not any(each.page.properties.get("fixes") == mark for each in self._facts.live.values()):
            properties: Changes = {
                "council": "task",
                "status": "draft",
                "fixes": mark,
                "role": task.note.role,
                "scope": task.note.scope or None,
                **same_output(task),
                "privacy": privacy_property(privacy_of(task)),
            }
            body = render("notes/fix.md", task=task.page.path, defect=defect)
            name = file_name(f"Fix a defect in {title_of(task.page.path)}")
            self._vault.create(f"{self._folder}/Tasks", name, new_note(properties, body))
        if defect.lower() not in ("true", "yes"):
            self._add_lesson(
                task, merged, _Taught("defect", defect, _author(task, merged.report.attempt))
            )
        moments = [datetime.fromtimestamp(at) for at in (*merged.report.defects, now)]
        counted = {"defects": [each.isoformat(timespec="milliseconds") for each in moments]}
        counted["defect_texts"] = [*merged.report.defect_texts, inert.line(defect)]
        self._vault.update(merged.page.path, lambda text: set_properties(text, counted))

    def remember(self, asked: QuestionFacts) -> None:
        """Writes an answer as a decision. A corrected answer supersedes the earlier decision."""
        path, answer = asked.page.path, user_input.answer_to(asked)
        earlier = [each.page for each in self._facts.decisions if each.source == path]
        receipt = answer.receipts[0]
        made = next((e.path for e in earlier if e.properties.get("remembered") == receipt), None)
        if made is None:
            question = self._notes.section(path, "Question")
            properties: Changes = {
                "council": "decision",
                "status": "accepted",
                "question": wikilink(path),
                "privacy": privacy_property(
                    self._notes.class_of(path, dict(asked.page.properties))
                ),
                "remembered": receipt,
            }
            body = render("notes/decision.md", question=question, answer=answer.text)
            name = file_name(_shortened(question, _NAME_CHARACTERS))
            made = self._vault.create(f"{self._folder}/Decisions", name, new_note(properties, body))
        for each in earlier:
            status = "accepted" if each.path == made else "superseded"
            self._vault.update(each.path, partial(set_properties, changes={"status": status}))
        changes = {"decision": wikilink(made), "remembered": receipt}
        self._vault.update(path, partial(set_properties, changes=changes))

    def _taught(self, task: TaskFacts, attempt: AttemptFacts, action: WriteLesson) -> _Taught:
        report, section = attempt.report, partial(self._notes.section, attempt.page.path)
        if action.kind == "rejection":
            feedback = inert.without_gaps(report.asked_for) or earlier_versions.asked_for(section)
            return _Taught("rejection", feedback, _author(task, report.attempt - 1))
        if action.kind == "executor":
            return _Taught("executor", inert.without_gaps(report.lesson), report.executor)
        gate, output = map(inert.without_gaps, (report.failed_gate, report.failed_gate_output))
        if not gate:
            gate, output = earlier_versions.failed_gate(section)
        if not gate:
            return _Taught("gate", "", report.executor)
        text = f"Before you finish, make sure that this gate passes: {gate}."
        if output:
            text += f" It said: {output}"
        return _Taught("gate", text, report.executor, same_as=gate)

    def _add_lesson(self, task: TaskFacts, source: AttemptFacts, taught: _Taught) -> None:
        """Writes a new lesson, or adds a repeat to the old one, even if edited or retired."""
        note, privacy = task.note, privacy_of(task) if task.note else source.report.privacy
        key = "k" + digest(" ".join(re.findall(r"\w+", (taught.same_as or taught.text).casefold())))
        same = (
            each
            for each in self._facts.lessons
            if (each.project, each.note.key, each.note.privacy) == (task.project, key, privacy)
        )
        known, scope = next(same, None), note.scope if note else ()
        about = {
            "executor": [inert.line(taught.author)] if taught.author else [],
            "role": [source.report.role],
            "scope": list(scope),
            "sources": [wikilink(source.page.path)],
        }
        if known is None:
            self._create_lesson(taught, key, privacy, about)
        elif source.page.path not in known.sources:
            had = {name: getattr(known.note, name) for name in ("executor", "role", "scope")}
            # An empty list means any, which a repeat must not narrow.
            wider = {n: [*had[n], *about[n]] if had[n] and about[n] else [] for n in had}
            wider["sources"] = [*map(wikilink, known.sources), *about["sources"]]
            changes = {name: list(dict.fromkeys(values)) or None for name, values in wider.items()}
            self._vault.update(known.page.path, lambda text: set_properties(text, changes))

    def _create_lesson(
        self, taught: _Taught, key: str, privacy: Privacy, about: dict[str, list[str]]
    ) -> None:
        properties = {
            "council": "lesson",
            "status": "active",
            "taught_by": taught.kind,
            **{name: values or None for name, values in about.items()},
            "privacy": privacy_property(privacy),
            "key": key,
        }
        line = inert.line(_shortened(taught.text, _LINE_CHARACTERS))
        name = file_name(_shortened(taught.same_as or taught.text, _NAME_CHARACTERS))
        self._vault.create(f"{self._folder}/Lessons", name, new_note(properties, f"{line}\n"))


def _author(task: TaskFacts, up_to: int) -> str:
    """Returns the last executor that worked on the task, up to the given attempt."""
    earlier = (each.report for each in task.attempts[::-1] if each.report.attempt <= up_to)
    return next((report.author for report in earlier if report.author), "")


def _shortened(text: str, characters: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= characters else f"{line[:characters].rsplit(' ', 1)[0]}…"
