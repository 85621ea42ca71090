"""Writes the short summary that the plugin's hook gives a chair when its session starts.

Each line of the file is a folder, a tab, and text for a session in that folder.
"""

from collections import Counter
from collections.abc import Callable, Iterator

from vault_council._core.facts import Facts
from vault_council._executors.rules import routing
from vault_council._reporting.needs_attention import Need, needs
from vault_council._reporting.rules.morning import Morning
from vault_council._reporting.rules.savings import Savings
from vault_council._resources import render
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.vault import Vault
from vault_council._state.atomic_write import write_atomically

SavingsOf = Callable[[frozenset[str]], Savings]


def write(vault: Vault, snapshot: Snapshot, view: Morning, now: float, saved: SavingsOf) -> None:
    """Writes the digest, skipping the write if it is unchanged."""
    projects, ready = snapshot.catalog.projects, list(_ready(snapshot.facts, now))
    places: dict[str, list[str]] = {str(vault.home.vault): sorted(projects)} if projects else {}
    for key in sorted(projects):
        if (repo := snapshot.allowed.repos[key]) != vault.home.vault:
            places.setdefault(str(repo), []).append(key)
    lines = []
    for folder, keys in places.items():
        text = render(
            "views/digest.txt",
            policies={key: projects[key].settings.delegation for key in keys},
            ready=ready,
            needs=_counted(needs(vault, snapshot, view.of(keys).needs_you)),
            saved=saved(frozenset(keys)),
        )
        lines += [f"{folder}\t{line}\n" for line in text.splitlines()]
    file, content = vault.home.root / "digest.txt", "".join(lines).encode(errors="replace")
    if not file.exists() or file.read_bytes() != content:
        write_atomically(file, content)


def _ready(facts: Facts, now: float) -> Iterator[str]:
    for name, each in sorted(facts.executors.items()):
        if not (
            routing.ineligible_reason(each, "public")
            or routing.unavailable_reason(each, facts, now)
        ):
            yield name


def _counted(found: Iterator[Need]) -> list[str]:
    counts = Counter(need.text for need in found)
    return [text if count == 1 else f"{text} ({count} such)" for text, count in counts.items()]
