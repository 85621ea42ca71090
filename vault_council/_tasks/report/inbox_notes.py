"""Writes the notes that an attempt leaves in the inbox: its question and its dissent."""

from vault_council._calls.shared_note_parts import (
    NoteOrigin,
    write_question,
)
from vault_council._core.facts import TaskFacts
from vault_council._resources import render
from vault_council._snapshot.vault import Vault
from vault_council._tasks.record import AttemptRecord
from vault_kit.edit import (
    new_note,
)


def ask(vault: Vault, folder: str, task: TaskFacts, run: AttemptRecord) -> str:
    """Returns the path of the attempt's question, and writes it unless it exists."""
    for asked in task.questions:
        if asked.question.attempt == run.number:
            return asked.page.path
    return write_question(
        vault,
        folder,
        origin_of(task, run),
        asker=run.executor,
        question=run.findings.question,
        options=run.findings.options,
        may_remember=run.findings.outcome == "blocked",
    )


def tell_dissent(vault: Vault, folder: str, task: TaskFacts, run: AttemptRecord) -> None:
    """Writes the dissent in a note of its own, which unlike a report no model is ever given."""
    text = new_note(
        {**origin_of(task, run).properties("dissent"), "status": "open"},
        render("notes/dissent.md", run=run, task=task.page.path),
    )
    path = f"{folder}/Inbox/{task.id} dissent in attempt {run.number}.md"
    vault.writer.create(path, text)
    vault.refresh(path)


def origin_of(task: TaskFacts, run: AttemptRecord) -> NoteOrigin:
    return NoteOrigin(task.id, task.page.path, run.number, run.context.privacy)
