"""Says in a line what a reviewer should know of a change before opening its report."""

from vault_council._notes.kinds import Report
from vault_council._notes.proof import Proof
from vault_council._tasks.rules.proof import PASSES_WITHOUT

_PROOFS = {
    Proof.FAILS_WITHOUT_CHANGE: "yes, its tests fail without the change",
    Proof.PASSES_WITHOUT_CHANGE: "none, as its tests also pass without the change",
    Proof.NO_TESTS: "none, as it has no tests",
    Proof.INCONCLUSIVE: "inconclusive",
}


def review_summary(report: Report) -> str:
    """Returns the change's size, its findings, the worst first, and its proof."""
    findings = [*report.problems, *report.warnings]
    if report.flagged and not (findings or report.size):
        findings = ["Flagged"]  # an earlier version kept its findings in the report's body
    # The proof's own sentence says that.
    sentences = [_size(report), *(each for each in findings if each != PASSES_WITHOUT)]
    if report.proof:
        sentences.append(f"Proof: {_PROOFS[report.proof]}")
    elif report.proof_due:
        sentences.append("Proof: still running")
    return " ".join(each if each.endswith((".", "…")) else f"{each}." for each in sentences)


def _size(report: Report) -> str:
    lines = "1 line" if report.lines == 1 else f"{report.lines} lines"
    if report.output_digest:
        return f"A note, {(report.size or lines).removeprefix('1 file, ')}"
    return report.size or lines
