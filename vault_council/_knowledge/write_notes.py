"""Writes lessons, decisions made from answers, and draft tasks that fix defects."""

import re
from datetime import datetime
from functools import partial

from vault_council._calls.shared_note_parts import privacy_property
from vault_council._core import user_input
from vault_council._core.actions import WriteLesson
from vault_council._core.facts import AttemptFacts, Facts, QuestionFacts, TaskFacts
from vault_council._executors.rules.routing import privacy_of
from vault_council._executors.rules.trust import new_defect
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._knowledge.rules.applicability import stands_alone
from vault_council._knowledge.rules.decisions_and_lessons import LEARNT, problem_fixed
from vault_council._outputs.rules.targets import same_output
from vault_council._resources import render
from vault_council._snapshot.vault import Vault
from vault_kit import inert
from vault_kit.edit import Changes, new_note, set_properties
from vault_kit.links import file_name, wikilink
from vault_kit.note import digest

_LINE_CHARACTERS = 300
_NAME_CHARACTERS = 60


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
        text = inert.without_gaps(attempt.report.lesson)
        if stands_alone(text):
            self._add_lesson(task, attempt, text)
        learnt = {"learnt": [*attempt.report.learnt, LEARNT]}
        self._vault.update(attempt.page.path, lambda note: set_properties(note, learnt))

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
            name = file_name(f"Fix a defect in {task.title}")
            self._vault.create(f"{self._folder}/Tasks", name, new_note(properties, body))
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

    def _add_lesson(self, task: TaskFacts, source: AttemptFacts, text: str) -> None:
        """Writes a new lesson, or adds a repeat to the old one, even if edited or retired."""
        note, privacy = task.note, privacy_of(task) if task.note else source.report.privacy
        key = "k" + digest(" ".join(re.findall(r"\w+", text.casefold())))
        same = (
            each
            for each in self._facts.lessons
            if (each.project, each.note.key, each.note.privacy) == (task.project, key, privacy)
        )
        scope = (note.scope if note else ()) or source.report.lesson_scope
        if (known := next(same, None)) is None:
            earlier = [
                each for each in task.attempts if each.report.attempt < source.report.attempt
            ]
            properties: Changes = {
                "council": "lesson",
                "status": "active",
                "taught_by": str(problem_fixed(task, earlier) or "executor"),
                "worded_by": inert.line(source.report.executor),
                "scope": scope or None,
                "sources": [wikilink(source.page.path)],
                "privacy": privacy_property(privacy),
                "key": key,
            }
            line = inert.line(_shortened(text, _LINE_CHARACTERS))
            name = file_name(_shortened(text, _NAME_CHARACTERS))
            self._vault.create(f"{self._folder}/Lessons", name, new_note(properties, f"{line}\n"))
        elif source.page.path not in known.sources:
            # An empty scope means any, which a repeat must not narrow.
            wider = (*known.note.scope, *scope) if known.note.scope and scope else ()
            changes: Changes = {
                "scope": list(dict.fromkeys(wider)) or None,
                "sources": [wikilink(each) for each in (*known.sources, source.page.path)],
            }
            self._vault.update(known.page.path, partial(set_properties, changes=changes))


def _shortened(text: str, characters: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= characters else f"{line[:characters].rsplit(' ', 1)[0]}…"
