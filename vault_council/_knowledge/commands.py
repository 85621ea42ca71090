"""What the front ends ask of the knowledge: to record a decision, or to search for a scope."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from vault_council._chair.note_access import sanitise_model_text
from vault_council._core.facts import DecisionFacts
from vault_council._errors import CouncilError
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._knowledge.rules.decisions_and_lessons import decisions_for
from vault_council._knowledge.search_scope import rankable
from vault_council._notes.fields import Privacy
from vault_council._notes.kinds import Task
from vault_council._notes.knowledge_kinds import Decision
from vault_council._ranking.history_table import Visible
from vault_council._ranking.rank import NoteRanking, Ranker, Wanted
from vault_council._snapshot.command_session import Session
from vault_council._snapshot.find_vault import find_project, projects_meant
from vault_kit import inert
from vault_kit.edit import Changes, new_note
from vault_kit.links import file_name, fold, link_targets, wikilink
from vault_kit.search import Hit


@dataclass(frozen=True)
class NewDecision:
    """What a model asks a new decision to be."""

    title: str
    text: str
    applies_to: Sequence[str] = ()
    accepted: bool = False
    supersedes: Sequence[str] = ()  # the ids, names or paths of decisions


@dataclass(frozen=True)
class RecordedDecision:
    """A decision's new note, and the earlier decisions that it affects."""

    path: str
    replaced: list[DecisionFacts]
    also_binding: list[DecisionFacts]  # accepted, and about some of the same files


def decide(
    session: Session, wanted: NewDecision, project: str | None, clearance: Privacy
) -> RecordedDecision:
    """Creates a decision note. It can supersede only the decisions that this clearance may see."""
    snapshot = session.snapshot()
    facts, key = snapshot.facts, find_project(snapshot.catalog, snapshot.allowed, project)
    privacy_filter = PrivacyFilter(session.vault.index, facts, clearance)
    visible = [
        each
        for each in facts.decisions
        if each.project == key and privacy_filter.may_release(each.page.path)
    ]
    replaced = [_find(visible, name) for name in wanted.supersedes]
    properties: Changes = {
        "council": "decision",
        "status": "accepted" if wanted.accepted else "proposed",
        "applies_to": wanted.applies_to or None,
        "supersedes": [wikilink(each.page.path) for each in replaced] or None,
    }
    note, problem = Decision.read(properties)
    if problem or note is None or not all(map(inert.is_plain, wanted.applies_to)):
        raise CouncilError("No decision was made. applies_to takes globs from the repo's root.")
    text = new_note(properties, f"{sanitise_model_text(session, snapshot, wanted.text)}\n")
    folder = f"{snapshot.catalog.folder_of(key)}/Decisions"
    binding = decisions_for(key, note.applies_to, facts)
    return RecordedDecision(
        session.vault.create(folder, file_name(wanted.title), text),
        replaced,
        [each for each in binding if each in visible and each not in replaced],
    )


def search_for_scope(
    session: Session,
    text: str,
    scope: Sequence[str],
    project: str | None,
    limit: int,
    clearance: Privacy = "local-only",
) -> list[Hit]:
    """Returns the best notes for a task with this text and scope, as its brief would rank them."""
    hits = [
        h for each in rankings(session, text, scope, project, clearance) for h in each.hits(limit)
    ]
    best: dict[str, Hit] = {}  # projects can share a note
    for hit in sorted(hits, key=lambda hit: (-hit.score, hit.path)):
        best.setdefault(hit.path, hit)
    return list(best.values())[:limit]


def rankings(
    session: Session, text: str, scope: Sequence[str], project: str | None, clearance: Privacy
) -> list[NoteRanking]:
    """Ranks the notes of each project that is meant, for a task with this text and scope."""
    snapshot, vault = session.snapshot(), session.vault
    globs = [_from_the_root(glob, snapshot.allowed.repos.values()) for glob in scope]
    task, problem = Task.read({"scope": globs})
    if problem or task is None:
        raise CouncilError(f"Nothing was searched, since {problem}.")
    facts, catalog = snapshot.facts, snapshot.catalog
    ranker = Ranker(vault.index, vault.search, vault.history, facts, snapshot.allowed.repos)
    privacy_filter = PrivacyFilter(vault.index, facts, clearance)
    return [
        ranker.rank(
            Wanted(text, task.scope, Visible(key, clearance)),
            rankable(vault.index, catalog, key, privacy_filter, clearance),
        )
        for key in projects_meant(catalog, snapshot.allowed, project)
    ]


def _from_the_root(glob: str, repos: Iterable[Path]) -> str:
    """Rewrites a full path into one of the repos, as a shell completes it, as a glob."""
    for repo in repos:
        if Path(glob).is_relative_to(repo):
            return f"/{Path(glob).relative_to(repo).as_posix()}"
    return glob


def _find(decisions: Sequence[DecisionFacts], name: str) -> DecisionFacts:
    wanted = fold(next(iter(link_targets(name)), "")).removesuffix(".md")
    found = [each for each in decisions if each.id and fold(each.id) == wanted] or [
        each for each in decisions if f"/{fold(each.page.path)}".endswith(f"/{wanted}.md")
    ]
    if len(found) != 1:
        raise CouncilError(
            f"No decision was made, since `supersedes` names {name}, which is not one decision of"
            " this project. Give its id or its path; council_search finds it."
        )
    if not found[0].id:
        raise CouncilError(
            f"No decision was made. {found[0].page.path} cannot be superseded as one decision."
            " Ask the person to edit it."
        )
    return found[0]
