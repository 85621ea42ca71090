"""Makes this machine a project's host. The notes sync, but jobs and git's refs stay behind."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from vault_council._core.facts import Facts, TaskFacts
from vault_council._core.wording import some_of
from vault_council._errors import CouncilError
from vault_council._git.repository import Repository, repository
from vault_council._notes.kinds import DEFAULT_BRANCH_PREFIX
from vault_council._snapshot.command_session import Session, refuse_newer
from vault_council._snapshot.find_vault import find_project
from vault_council._snapshot.git_facts import ProjectRepo, Repos
from vault_council._state.home import this_machine
from vault_council._tasks.rules.lifecycle import is_merged
from vault_kit.edit import set_properties

FETCH = (
    "git fetch OLD_REPO '+refs/heads/council/*:refs/heads/council/*' "
    "'+refs/council/*:refs/council/*'"
)


class _Risk(StrEnum):
    """A way in which work that is on the old host could be lost or done twice."""

    RUNNING = "running"
    MERGING = "merging"
    UNFETCHED = "unfetched"
    UNPULLED = "unpulled"


_WARNINGS = {
    _Risk.RUNNING: (
        "Still running on {host}: {ids}. Let that end, or cancel it. Otherwise it counts as "
        "interrupted and starts again here; what {host} has done stays there, unmerged."
    ),
    _Risk.MERGING: (
        "Approved, and {host} may be merging it: {ids}. Let that end. Otherwise it may be merged "
        "in both repos."
    ),
    _Risk.UNFETCHED: (
        "Work that this repo does not have: {ids}. Fetch it from {host} with `{fetch}`. Otherwise "
        "what is in review fails until you fetch it, and the rest goes on without its edits."
    ),
    _Risk.UNPULLED: (
        "Merged on {host}, but not on {base} here: {ids}. Pull {base}. Otherwise new tasks start "
        "without that work."
    ),
}


@dataclass(frozen=True)
class Takeover:
    """The result of a takeover, with a warning for each risk that `force` overrode."""

    project: str
    old_host: str
    new_host: str
    risks: list[str]


def take_over(session: Session, project: str | None, *, force: bool) -> Takeover:
    """Names this machine as the project's host. Unless forced, it refuses if work is at risk."""
    snapshot, machine = session.snapshot(), this_machine().name
    key = find_project(snapshot.catalog, snapshot.allowed, project)
    note, settings = snapshot.catalog.project_notes[key], snapshot.catalog.settings_of(key)
    refuse_newer(snapshot.catalog, key)
    if note.problem:
        raise CouncilError(f"{note.path} cannot be used: {note.problem}.")
    if settings.host == machine:
        return Takeover(key, machine, machine, [])
    if key not in snapshot.catalog.projects:
        raise CouncilError(
            f"{key} is not set up on this machine. In its repo, run "
            f"`council init --name {key}` and then `council allow`."
        )
    path = snapshot.allowed.repos[key]
    if not (
        found := Repos().facts(ProjectRepo(path, settings.base, settings.branch_prefix))
    ).base_exists:
        raise CouncilError(f"{path} cannot be used: {found.error or f'it has no {settings.base}'}.")
    at_risk = list(_at_risk(snapshot.facts, key, repository(path)))
    tasks = (each for each in snapshot.facts.live.values() if each.project == key)
    prefixes = sorted({each.branch_prefix for each in tasks} - {DEFAULT_BRANCH_PREFIX})
    fetch = " ".join([FETCH, *(f"'+refs/heads/{each}*:refs/heads/{each}*'" for each in prefixes)])
    names = {"host": settings.host or "another machine", "base": settings.base, "fetch": fetch}
    risks = [
        text.format(ids=some_of(ids), **names)
        for risk, text in _WARNINGS.items()
        if (ids := [id_ for each, id_ in at_risk if each == risk])
    ]
    if risks and not force:
        advice = "Nothing was changed. To go ahead all the same, add --force."
        raise CouncilError("\n".join([*risks, advice]))
    session.vault.update(note.path, lambda text: set_properties(text, {"host": machine}))
    return Takeover(key, settings.host, machine, risks)


def _at_risk(facts: Facts, key: str, repo: Repository) -> Iterator[tuple[_Risk, str]]:
    """Yields each risk in the project, with the id of its task, plan or meeting."""
    project = facts.projects[key].settings
    base, trailers = f"refs/heads/{project.base}", "--format=%(trailers:key=Council-Task,valueonly)"
    landed = set(repo.git("log", "--no-show-signature", trailers, base).line.split())
    for task in (each for each in facts.tasks.values() if each.project == key):
        if risk := _risk(task):
            yield risk, task.id
        # Under `merge: pr`, each attempt fetches the base.
        elif is_merged(task) and task.id not in landed and project.merge != "pr":
            commit = task.latest.report.commit if task.latest else ""
            if commit.isalnum() and not (repo.has(commit) and repo.contains(base, commit)):
                yield _Risk.UNPULLED, task.id
    for plan in facts.plans.values():
        if plan.project == key and not plan.run and plan.note.status == "planning":
            yield _Risk.RUNNING, plan.id
    for meeting in facts.meetings.values():
        if meeting.project == key and not meeting.run and meeting.note.status == "running":
            yield _Risk.RUNNING, meeting.id


def _risk(task: TaskFacts) -> _Risk | None:
    """Returns the risk to a task that is not merged yet, if there is one."""
    status, latest = task.note.status if task.note else None, task.latest
    # A task's note may sync before its report does.
    if not task.run and (status == "running" or (latest and latest.report.outcome == "running")):
        return _Risk.RUNNING
    if not (latest and latest.report.commit) or latest.report.verdict == "reverted":
        return None
    if is_merged(task) or status == "cancelled":
        return None
    # A commit by hand that failed its gates has no ref but the branch.
    by_hand = latest.report.outcome != "done" and task.branch.tip == latest.report.commit
    if task.branch.tip is None or (task.branch.last_attempt < task.started and not by_hand):
        return _Risk.UNFETCHED
    return _Risk.MERGING if status == "approved" or latest.review.approve else None
