"""Names, in a merged task's report, the gates that passed at its merge only when run again."""

from vault_council._core.facts import AttemptFacts
from vault_council._merging.record import FlakyGatesRecord
from vault_council._resources import render
from vault_council._snapshot.vault import Vault
from vault_council._tasks.report import headline
from vault_council._tasks.rules.headline import FLAKY_GATE
from vault_kit.body import Body
from vault_kit.edit import add_section_before
from vault_kit.note import parse


def add_to_report(vault: Vault, report: AttemptFacts, flaky: FlakyGatesRecord | None) -> None:
    """Adds a section at the top of the report, unless a try before a crash has added it."""
    if flaky is None or flaky.commit != report.report.commit:
        return
    section = render("notes/flaky-at-merge.md", checks=flaky.checks)

    def add(text: str) -> str:
        headings = [line.strip() for line in Body(parse(text).body).lines if line.startswith("## ")]
        if section.partition("\n")[0] in headings:
            return text
        text = add_section_before(text, next(iter(headings), "").removeprefix("## "), section)
        return headline.amend(text, {}, [FLAKY_GATE])

    vault.update(report.page.path, add)
