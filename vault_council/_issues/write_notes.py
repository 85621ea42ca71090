"""Writes what GitHub answered into one project's notes. Every step is safe to repeat."""

from collections.abc import Callable
from functools import partial

from vault_council._core.facts import TaskFacts
from vault_council._core.user_input import QUIET_SECONDS
from vault_council._issues.rules import importing, text
from vault_council._issues.rules.importing import ImportedTask, Ledger
from vault_council._issues.rules.issue import GitHubAnswer, Issue, IssueAddress, NoSuchIssue
from vault_council._issues.rules.untrusted import IMPORTED
from vault_council._notes.fields import one, word
from vault_council._notes.other_tools.translate import as_ours, set_task_properties
from vault_council._resources import render
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.vault import Vault
from vault_kit.body import Body
from vault_kit.edit import append, new_note
from vault_kit.links import title_of
from vault_kit.note import digest, parse
from vault_kit.properties import NoteError

_LEDGER_KIND, _LEDGER_NAME = "imported-issues", "Imported issues"


def imported_tasks(vault: Vault, snapshot: Snapshot) -> list[ImportedTask]:
    """Returns every note that was imported from an issue, including archived and moved ones."""
    facts, found = snapshot.facts, []
    live = {task.page.path: task for task in facts.live.values()}
    for path, entry in vault.index.entries.items():
        if f'"{IMPORTED}"' not in entry.properties_json:
            continue
        values = as_ours(entry.properties)
        if address := IssueAddress.first_in(str(values.get(IMPORTED))):
            task = live.get(path) or facts.cached.by_path.get(path)
            found.append(
                ImportedTask(
                    path,
                    task.project if task and not entry.error else None,
                    address,
                    status=str(word(values.get("status"))),
                    state=str(word(values.get("issue_state")) or "open"),
                    digest=str(one(values.get("issue_digest")) or ""),
                    has_started=path in live and live[path].started > 0,
                )
            )
    return found


class IssueWriter:
    """Writes one answer. It leaves out the notes in which the person is typing."""

    def __init__(self, vault: Vault, snapshot: Snapshot, project: str, now: float) -> None:
        self.wrote = False
        self.error = ""
        self.waits_until = 0.0  # if set, the answer must be written again then
        self.refused: dict[str, str] = {}  # why an address was not expanded, by address
        self._vault, self._snapshot, self._project, self._now = vault, snapshot, project, now
        self._folder = snapshot.catalog.folder_of(project)

    def write(self, answer: GitHubAnswer) -> None:
        facts, waiting = self._snapshot.facts, set[IssueAddress]()
        ledger_path, ledger = self._read_ledger()
        for task in (each for each in facts.live.values() if each.project == self._project):
            if address := importing.address_to_expand(task, facts):
                waiting.add(address)
                self._expand(task, address, answer.asked.get(address), ledger)
        tasks, current = self._tasks(), importing.by_address(answer)
        for each in tasks:
            issue = each.project == self._project and current.get(each.address)
            if issue and (changes := importing.noted_changes(each, issue)):
                self._update(each.path, partial(set_task_properties, changes=changes))
        new = [e for e in importing.new_issues(answer, tasks, ledger) if e.address not in waiting]
        for issue in new:
            self._create(issue)
        # The tasks come first. After a crash here, they are what the next look adds to the ledger.
        if lines := ledger.lines_for([*importing.issues_with_tasks(answer, tasks), *new]):
            self._add_to_ledger(ledger_path, lines)

    def _tasks(self) -> list[ImportedTask]:
        return imported_tasks(self._vault, self._snapshot)

    def _create(self, issue: Issue) -> None:
        body = f"{text.source_link(issue.address)}\n\n{text.quoted(issue)}\n"
        note = new_note({"council": "task", **importing.import_properties(issue)}, body)
        self._vault.create(f"{self._folder}/Tasks", text.note_name(issue), note)
        self.wrote = True

    def _expand(
        self,
        task: TaskFacts,
        address: IssueAddress,
        issue: Issue | NoSuchIssue | None,
        ledger: Ledger,
    ) -> None:
        """Adds the issue's text to a task that holds only its address."""
        if not isinstance(issue, Issue):
            self.refused |= {address.url: issue.why} if issue else {}
            return
        others = (each for each in self._tasks() if each.path != task.page.path)
        addresses = {address, issue.address, ledger.first_address(issue)}
        if twin := next((e for e in others if e.address in addresses and not e.is_over), None):
            self.refused[address.url] = f"it already has the task {title_of(twin.path)}"
            return

        def expanded(note: str) -> str:
            if digest(note) != task.page.digest:
                self.waits_until = self._now + QUIET_SECONDS
                return note
            body = Body(parse(note).body).without_comments()
            link = "" if IssueAddress.first_in(body) else f"{text.source_link(issue.address)}\n\n"
            changes = importing.expansion_properties(task, issue)
            return append(set_task_properties(note, changes), f"\n{link}{text.quoted(issue)}\n")

        self._update(task.page.path, expanded)

    def _read_ledger(self) -> tuple[str, Ledger]:
        """Returns the path of the project's ledger, and the issues in all the vault's ledgers."""
        index, usual = self._vault.index, f"{self._folder}/{_LEDGER_NAME}.md"
        paths = sorted(
            path
            for path, entry in index.entries.items()
            if f'"{_LEDGER_KIND}"' in entry.properties_json or path == usual
        )
        own = [path for path in paths if self._snapshot.catalog.owners.get(path) == self._project]
        return min(own, key=len, default=usual), Ledger.parse("\n".join(map(index.text, paths)))

    def _add_to_ledger(self, path: str, lines: str) -> None:
        if path in self._vault.index.entries:
            self._update(path, partial(append, addition=lines))
        else:
            note = new_note({"council": _LEDGER_KIND}, render("notes/issue-ledger.md", lines=lines))
            self._vault.create(self._folder, _LEDGER_NAME, note)
            self.wrote = True

    def _update(self, path: str, change: Callable[[str], str]) -> None:
        typed_at = self._vault.page(self._vault.index.entries[path], self._now).typed_at
        if self._now < typed_at + QUIET_SECONDS:
            self.waits_until = max(self.waits_until, typed_at + QUIET_SECONDS)
            return
        try:
            self.wrote |= self._vault.update(path, change)
        except (OSError, NoteError) as error:  # it must not hold up the other notes
            self.error = f"{title_of(path)} cannot be updated: {error}."
