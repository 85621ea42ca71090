"""Runs `only_if` as a gate is run, in a clean copy of the base. It writes to no note."""

from functools import partial

from vault_council._calls.job_runner import JobRunner
from vault_council._calls.wait_for_jobs import Wait, Waiting, try_step
from vault_council._core.repeat_facts import ConditionResult
from vault_council._core.secrets import without_secrets
from vault_council._core.wording import cut_to
from vault_council._jobs.job import Result, label_of
from vault_council._repeats.record import ConditionRecord
from vault_council._snapshot.records import Records
from vault_council._tasks.gates.clean_copy import GateRun
from vault_council._tasks.gates.shell import tries
from vault_council._tasks.rules.gates import failure_in
from vault_kit.inert import printable
from vault_kit.note import digest

_CANNOT_RUN = (126, 127)  # a shell's exit codes for a program that it cannot run, or find
_OUTPUT_CHARACTERS = 200


def advance_condition(job_runner: JobRunner, records: Records, task_id: str) -> None:
    """Takes the run on until it has to wait or has ended. One that was stopped is forgotten."""
    record = records.conditions.get(task_id)
    assert record
    name = f"{task_id}-only-if"  # not the task's id, under which its workspaces could be released
    key = f"{name}-{digest(f'{record.began} {record.due}')[:8]}"
    run = GateRun(job_runner, key, name, record.commit, record.commit, record.context)
    step = partial(_wind_up if record.stopping else _result, job_runner, run, record)
    ended = try_step(job_runner.runner, step, stop=record.stopping)
    if isinstance(ended, Wait):
        records.conditions.put(task_id, record.replace(awaited=ended.jobs))
    elif ended is None:
        records.conditions.remove(task_id)
    else:
        records.conditions.put(task_id, record.replace(awaited=(), result=ended))


def _wind_up(job_runner: JobRunner, run: GateRun, record: ConditionRecord) -> None:
    if running := [job for job in record.awaited if job_runner.runner.is_running(job.key)]:
        raise Waiting(*running)
    run.wait_for_jobs()
    run.wind_up()


def _result(job_runner: JobRunner, run: GateRun, record: ConditionRecord) -> ConditionResult:
    if (failure := failure_in(run.run(record.commands))) is None:
        return ConditionResult()
    last_line = failure.output.strip().rpartition("\n")[2] if record.context.project.diffs else ""
    said = cut_to(without_secrets(printable(last_line), run.secrets()), _OUTPUT_CHARACTERS)
    said = said and f" ({said})"
    if failure.command not in map(label_of, record.commands):
        return ConditionResult(f"the setup for `only_if` failed{said}", needs_fixing=True)
    if failure.cut_off:
        return ConditionResult(f"`only_if` was cut off{said}", needs_fixing=True)
    results = [job_runner.runner.poll(key) for key in tries(run.key)]
    codes = [code for each in results if isinstance(each, Result) for code in each.exit_codes]
    if codes and codes[-1] in _CANNOT_RUN:
        return ConditionResult(f"`only_if` could not be run{said}", needs_fixing=True)
    return ConditionResult(f"`only_if` did not succeed{said}")
