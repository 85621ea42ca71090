"""Reads the REPORT.md that an executor leaves in its workspace."""

from dataclasses import replace
from io import BytesIO, TextIOWrapper

from vault_council._core.call_outcome import ExecutorReport
from vault_council._git.workspaces.workspace import Workspace
from vault_council._replies.report import parse_report

MAX_REPORT_BYTES = 100_000


def read_report(workspace: Workspace) -> ExecutorReport | None:
    """Returns the executor's report, or None unless it is a regular file inside the workspace."""
    if (read := workspace.read("REPORT.md", MAX_REPORT_BYTES + 1)) is None:
        return None
    data, more = read[:MAX_REPORT_BYTES], read[MAX_REPORT_BYTES:]
    text = TextIOWrapper(BytesIO(data), "utf-8-sig", "replace").read()
    claim = replace(parse_report(text + "\n"), text=text)
    cut = f"REPORT.md is over the limit of {MAX_REPORT_BYTES // 1000} kB; the rest was not read."
    return replace(claim, summary=f"{cut}\n\n{claim.summary}") if more else claim
