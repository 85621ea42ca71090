"""Carries out the actions on a repeating task."""

from collections.abc import Callable
from functools import partial

from vault_council._calls.job_runner import JobRunner
from vault_council._core import actions as do
from vault_council._git.repository import repository
from vault_council._repeats.condition import advance_condition
from vault_council._repeats.record import ConditionRecord, ProgressRecord
from vault_council._repeats.rules.run_note import name_of_run, run_key, text_of_run
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.records import Records
from vault_council._snapshot.vault import Vault
from vault_council._tasks.start import project_context
from vault_kit.note import digest


def perform_repeat(
    vault: Vault,
    records: Records,
    job_runner: JobRunner,
    action: do.RepeatAction,
    snapshot: Snapshot,
    now: float,
) -> Callable[[], None] | None:
    """Does the quick part of the action, and returns the rest, to run on a thread."""
    if isinstance(action, do.AdvanceCondition):
        record = records.conditions.get(action.task_id) or _new_condition(action, snapshot, now)
        repo = snapshot.allowed.repos.get(record.project, record.context.repo)  # it may have moved
        stopping = record.stopping or action.stop
        record = record.replace(context=record.context.replace(repo=repo), stopping=stopping)
        records.conditions.put(action.task_id, record)
        return partial(advance_condition, job_runner, records, action.task_id)
    # The note comes first. After a crash it shows the progress, whereas a record alone is no run.
    if isinstance(action, do.MakeRun) and not _make_run(vault, action, snapshot):
        return None
    records.repeats.put(action.task_id, ProgressRecord(progress=action.progress))
    if isinstance(action, do.MakeRun) or action.ends_condition:
        records.conditions.remove(action.task_id)
    return None


def _new_condition(action: do.AdvanceCondition, snapshot: Snapshot, now: float) -> ConditionRecord:
    task = snapshot.facts.tasks[action.task_id]
    assert task.note
    context = project_context(task, snapshot)
    # A worker has not allowed the command, so it runs here.
    project = context.project.model_copy(update={"gates_queue": ""})
    return ConditionRecord(
        project=task.project,
        due=action.due,
        commands=task.note.only_if,
        commit=repository(context.repo).require_tip(project.trunk),
        context=context.replace(project=project),
        began=now,
    )


def _make_run(vault: Vault, action: do.MakeRun, snapshot: Snapshot) -> bool:
    """Writes the run's note unless it exists. Returns False if the repeating note has changed."""
    task, key = snapshot.facts.tasks[action.task_id], f'"{run_key(action.task_id, action.due)}"'
    # A run that is over or archived is not among the facts.
    if any(key in entry.properties_json for entry in vault.index.entries.values()):
        return True
    if digest(text := vault.index.text(task.page.path)) != task.page.digest:
        vault.refresh(task.page.path)
        return False
    folder = f"{snapshot.catalog.folder_of(task.project)}/Tasks"
    vault.create(folder, name_of_run(task, action.due), text_of_run(task, text, action.due))
    return True
