"""Gives an executor the note, and reads what it has made of it. It touches no note."""

import os
from collections.abc import Collection

from vault_council._core.secrets import count_secrets, without_secrets
from vault_council._core.wording import some_of
from vault_council._git.repository import repository
from vault_council._git.rules.change_filter import IGNORED
from vault_council._git.rules.scope import OUR_FOLDER
from vault_council._git.workspaces.collect_changes import Collected
from vault_council._git.workspaces.workspace import Workspace
from vault_council._outputs.record import OutputResult, OutputStart
from vault_council._outputs.rules.citations import missing_paths
from vault_council._outputs.rules.output_file import FILE, MAX_BYTES, parse_output, with_margins_of
from vault_council._tasks.attempt_result import MAX_LISTED
from vault_council._tasks.record import AttemptRecord, AttemptResult
from vault_kit.inert import printable

_EARLIER_FILE = "EARLIER_OUTPUT.md"


def output_files(start: OutputStart | None) -> dict[str, str]:
    """Returns the files for `.council/`, by name."""
    files = {FILE: start.given, _EARLIER_FILE: start.earlier} if start else {}
    return {name: text for name, text in files.items() if text}


def has_written(start: OutputStart | None, workspace: Workspace) -> bool:
    """Returns whether the executor has changed OUTPUT.md."""
    data = workspace.read(FILE, MAX_BYTES + 1) if start else None
    return bool(start and data and data.split() != start.given.encode().split())


def with_note(
    findings: AttemptResult,
    run: AttemptRecord,
    workspace: Workspace,
    collected: Collected,
    secrets: Collection[str],
) -> AttemptResult:
    """Adds the executor's note to the findings. Work without a usable note is not done."""
    assert run.output
    findings = _with_dropped_edits(findings, run, collected)
    data = workspace.read(FILE, MAX_BYTES + 1)
    parsed = parse_output((data or b"").decode("utf-8-sig", errors="replace"))
    if fault := _fault(workspace, data, parsed.text):
        why = f"{run.executor} left no note: {OUR_FOLDER}/{FILE} {fault}."
        is_done = findings.outcome == "done"
        return findings.replace(outcome="failed", why=why) if is_done else findings
    flags, before = list(findings.flags), run.output.before
    if parsed.dropped_properties:
        flags.append(f"Properties were dropped: {some_of(parsed.dropped_properties)}.")
    if count_secrets(parsed.text, secrets) > count_secrets(before, secrets):
        flags.append("A secret was masked in the note.")
    if run.output.given != before and parsed.text.split() == run.output.given.split():
        flags.append("The note is the same as in the last attempt.")
    text = with_margins_of(before, _masked(parsed.text, before, secrets))
    missing = missing_paths(text, repository(run.context.repo).paths(run.tree))
    output = OutputResult(text=text, missing_paths=tuple(map(printable, missing)))
    return findings.replace(output=output, flags=tuple(map(printable, flags)))


def _fault(workspace: Workspace, data: bytes | None, text: str) -> str | None:
    """Returns what is wrong with OUTPUT.md, as the end of a sentence."""
    if data is None:
        exists = os.path.lexists(workspace.path / OUR_FOLDER / FILE)
        return "is a link, or otherwise not a plain file" if exists else "is missing"
    if len(data) > MAX_BYTES:
        return f"is over the limit of {MAX_BYTES // 1000} kB"
    if b"\0" in data:
        return "is not UTF-8 text"
    return None if text else "is empty"


def _masked(text: str, before: str, secrets: Collection[str]) -> str:
    """Masks the secrets in the lines that the executor wrote."""
    own = set(before.split("\n"))
    lines = text.split("\n")
    return "\n".join(line if line in own else without_secrets(line, secrets) for line in lines)


def _with_dropped_edits(
    findings: AttemptResult, run: AttemptRecord, collected: Collected
) -> AttemptResult:
    changed = repository(run.context.repo).changes(run.tree, collected.tree)
    refused = (path for path, why in collected.left_out.items() if why != IGNORED)
    paths = sorted(map(printable, {*(each.path for each in changed), *refused}))
    if not paths:
        return findings
    flag = f"Edits to the repo were dropped: {some_of(paths)}."
    lines = [f"{path}: this task writes a note, and changes no file" for path in paths]
    if len(lines) > MAX_LISTED:
        lines[MAX_LISTED:] = [f"and {len(lines) - MAX_LISTED} more"]
    return findings.replace(flags=(*findings.flags, flag), left_out=tuple(lines))
