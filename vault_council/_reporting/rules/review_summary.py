"""Says in a line what a reviewer should know of a change before opening its report."""

from vault_council._notes.kinds import Report

_PROOFS = {
    "fails-without-change": "its tests fail without the change",
    "passes-without-change": "its tests also pass without the change",
    "no-tests": "no tests",
    "inconclusive": "inconclusive",
}


def review_summary(report: Report) -> str:
    """Returns the change's size, its findings, the worst first, and its proof."""
    sentences = [report.size or _size_in_lines(report)]
    if findings := [*report.problems, *report.warnings]:
        sentences += findings
    elif report.flagged and not report.size:  # an earlier version kept its findings in the body
        sentences.append("Flagged")
    if report.proof in _PROOFS:
        sentences.append(f"Proof: {_PROOFS[report.proof]}")
    return " ".join(
        each if each.endswith((".", "…")) else f"{each}." for each in dict.fromkeys(sentences)
    )


def _size_in_lines(report: Report) -> str:
    return "1 line" if report.lines == 1 else f"{report.lines} lines"
