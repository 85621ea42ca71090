"""Finds the problems that only the person can fix, which are reported in the inbox."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from vault_council._calls.rules.restriction import cannot_be_restricted
from vault_council._calls.sandbox_policy import SandboxPolicy
from vault_council._core.facts import Problem, TaskFacts
from vault_council._core.task_identity import Identities, TaskLocation
from vault_council._folders.problems import folder_problems
from vault_council._knowledge.rules.decisions_and_lessons import keeps_failing
from vault_council._notes.allowed_settings import Allowed
from vault_council._notes.catalog import Catalog, ParsedNote, pending
from vault_council._notes.kinds import FORMAT, Properties, Question, Report, Task
from vault_council._notes.knowledge_kinds import Decision, Lesson, Plan
from vault_council._notes.meeting_kinds import Meeting
from vault_council._notes.other_tools.ownership import id_property
from vault_council._notes.typos import likely_typos
from vault_council._snapshot.git_facts import RepoFacts
from vault_council._snapshot.notes_without_a_project import how_to_adopt
from vault_council._snapshot.vault import Vault
from vault_kit.links import title_of

_UNREADABLE = "Cannot be read"


@dataclass(frozen=True)
class ProjectProblem:
    """Why a project cannot work on this machine."""

    problem: str | None = None
    foreign: bool = False  # its notes are not ours to write
    blind: bool = False  # its repo cannot be read, so nothing is known of work already done

    def freezes(self, task: TaskFacts) -> str | None:
        frozen = self.foreign or (self.blind and task.started)
        return f"Left alone here, since {self.problem}." if frozen else None


def project_trouble(
    key: str, catalog: Catalog, repo: RepoFacts | None, machine: str, sandbox_policy: SandboxPolicy
) -> ProjectProblem:
    settings = catalog.settings_of(key)
    if settings.format > FORMAT:
        return ProjectProblem(
            "the project's format is from a newer vault-council; upgrade", foreign=True
        )
    if settings.host not in ("", machine):
        return ProjectProblem(f"the project's host is {settings.host}, not {machine}", foreign=True)
    if repo is None:
        fix = "run `council init` in its repo, then `council allow`"
        return ProjectProblem(f"the project is not set up on this machine; {fix}", blind=True)
    if repo.error:
        return ProjectProblem(f"the repo cannot be used; {repo.error.rstrip('.')}", blind=True)
    if not repo.base_exists and settings.merge == "pr":
        return ProjectProblem(
            f"the repo has no {settings.remote}/{settings.base}; push or fetch it once"
        )
    if not repo.base_exists:
        return ProjectProblem(f"the repo has no commit on the branch {settings.base}")
    if settings.sandbox == "required" and (failure := sandbox_policy.failure()):
        return ProjectProblem(f"the project requires the sandbox, and {failure}")
    has_workers = any(each.queue for each in catalog.executors.values())
    if settings.network == "restricted" and (settings.sandbox == "off" or not has_workers):
        why = sandbox_policy.cannot_restrict(settings)
        return ProjectProblem(why and cannot_be_restricted(why, settings))
    return ProjectProblem()


def problems(
    vault: Vault,
    catalog: Catalog,
    allowed: Allowed,
    identities: Identities,
    repeated: Sequence[ParsedNote[Properties]],
    troubles: Mapping[str, ProjectProblem],
    now: float,
) -> tuple[Problem, ...]:
    """Returns every problem. One that belongs to no project goes to the first project's inbox."""
    ours = sorted(key for key, trouble in troubles.items() if not trouble.foreign)
    found, of_folders = [], list(folder_problems(vault))
    text = "Another note has its id, so it is left alone. Clear its id, or delete it."
    copies = [_about(each, each.project, "Two notes with one id", text) for each in repeated]
    for problem in (
        *_of_notes(catalog, identities),
        *(each for each in of_folders if each.project),
        *_of_plans(catalog),
        *_of_lessons(catalog),
        *copies,
        *_of_settings(catalog, allowed, troubles),
    ):
        if problem.path:  # a half-typed property is not worth a notice
            entry = vault.index.entries[problem.path]
            edited = vault.since(entry, "all", entry.digest, now, body=False)
            problem = replace(problem, typed_at=edited)
        if problem.project in ours or (ours and not problem.project):
            found.append(replace(problem, project=problem.project or ours[0]))
    first = ours[0] if ours else ""
    found += [replace(each, project=first) for each in of_folders if not each.project]
    gone = allowed.repos.keys() - catalog.project_notes.keys() - vault.folders.located.strays.keys()
    for key in sorted(gone):
        text = f"The note of the project {key} is gone, so its tasks are left alone. Restore it."
        found += [Problem("", "A project is gone", text)] if _has_tasks(key, identities) else []
    return tuple(found)


def _has_tasks(project: str, identities: Identities) -> bool:
    return any(seen.project == project for seen in identities.locations.values())


def _of_notes(catalog: Catalog, identities: Identities) -> Iterator[Problem]:
    accounted_for = {seen.path for seen in identities.locations.values()} | {*identities.copies}
    for task in catalog.tasks:
        if task.entry.error:
            yield _unreadable(task, task.project)
        elif task_id := identities.copies.get(task.path):
            name = id_property(task.entry.properties)
            text = _advice_on_a_copy(task_id, identities.locations.get(task_id), name)
            yield _about(task, task.project, "Two notes with one id", text)
    for stray in (each for each in catalog.strays if each.path not in accounted_for):
        title = f"A {stray.kind} without a project"
        yield Problem(stray.named or "", title, how_to_adopt(stray, catalog), stray.path)
    attempts = Counter((r.note.task_id, r.note.attempt) for r in catalog.reports if r.note)
    # The original has the shortest path, and counts unless sync has brought it back unfinished.
    ranked = sorted(catalog.reports, key=lambda r: bool(r.note and r.note.outcome == "running"))
    for report in ranked[::-1]:
        if report.note and attempts[key := (report.note.task_id, report.note.attempt)] > 1:
            attempts[key] -= 1
            text = "It repeats another report, so what is ticked or typed in it does not count."
            yield _about(report, report.project, "A copy of a report", f"{text} Delete one.")
    for kind, notes in catalog.filed.items():
        if kind not in (Task, Meeting, Report, Question):  # the first two have a `why` to say it in
            yield from (_unreadable(each, each.project) for each in notes if each.problem)
    yield from (_unreadable(m, m.project) for m in catalog.of(Meeting) if m.entry.error)
    for ours in (*catalog.reports, *catalog.questions):
        if title_of(ours.path).startswith(_UNREADABLE):
            continue  # a notice about a notice could go on for ever
        if ours.entry.error or (ours.problem and "task_id" in ours.entry.properties):
            yield _unreadable(ours, ours.project)


def _advice_on_a_copy(task_id: str, original: TaskLocation | None, id_name: str) -> str:
    own = f"to make it a task of its own, clear its {id_name} and give it a name of its own."
    if original and original.missing_since is None:
        return f"It is a copy of {task_id}, so it is not run. Delete it; or, {own}"
    return (
        f"It was a copy of {task_id}, whose own note is missing, so it may be the only one left."
        f" It is not run. Restore the other note; or, {own}"
    )


def _of_plans(catalog: Catalog) -> Iterator[Problem]:
    for plan in catalog.of(Plan):
        status = plan.note.status if plan.note else "ready"
        if status != "ready" and get_close_matches(status, ["ready"], cutoff=0.8):
            yield _about(
                plan, plan.project, "An unknown status", f"Did you mean ready, not {status}?"
            )


def _of_lessons(catalog: Catalog) -> Iterator[Problem]:
    text = (
        "Most attempts that were given this lesson failed or were rejected, so it may be wrong. To"
        " stop giving it, set its `status` to `retired`. To go on giving it, set `keep: true`."
    )
    for lesson in catalog.of(Lesson):
        if lesson.note and keeps_failing(lesson.note):
            yield _about(lesson, lesson.project, "A lesson to retire", text)


def _of_settings(
    catalog: Catalog, allowed: Allowed, troubles: Mapping[str, ProjectProblem]
) -> Iterator[Problem]:
    for key, project in catalog.project_notes.items():
        if project.problem:
            yield _unreadable(project, key)
        if problem := troubles[key].problem:
            text = f"No work can start, since {problem}."
            yield Problem(key, "Work is held up", text, stops_project=True)
    for executor in catalog.executor_notes.values():
        if executor.problem:
            yield _unreadable(executor, None)
    yield from _of_spelling(catalog)
    for waiting in pending(catalog, allowed):
        names = ", ".join(f"`{change.field}`" for change in waiting.changes) or "this note"
        text = f"Not yet in effect: {names}. Run `council allow` in a terminal to accept that."
        key = waiting.name if waiting.kind != "executor" else ""
        yield Problem(key, "Settings to allow", text, waiting.path)


def _of_spelling(catalog: Catalog) -> Iterator[Problem]:
    """Yields likely typos in property names. A task reports its own in `why` instead."""
    others: list[ParsedNote[Properties]] = [*catalog.executor_notes.values()]
    others += [*catalog.of(Plan), *catalog.of(Meeting), *catalog.of(Decision)]
    for key, found in (*catalog.project_notes.items(), *((each.project, each) for each in others)):
        if found.note and (text := likely_typos(found.entry.properties, type(found.note))):
            yield _about(found, key, "An unknown property", f"{text} If not, rename it.")


def _unreadable(found: ParsedNote[Properties], project: str | None) -> Problem:
    text = f"{found.path} cannot be used, and is left untouched: {found.problem}."
    return _about(found, project, _UNREADABLE, text)


def _about(found: ParsedNote[Properties], project: str | None, title: str, text: str) -> Problem:
    return Problem(project or "", title, text, found.path)
