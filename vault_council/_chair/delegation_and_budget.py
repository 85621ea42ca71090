"""Reads and sets how work is shared between the chair and the executors.

It also reports a project's budget, and summarises its repo.
"""

from collections import Counter
from collections.abc import Mapping
from posixpath import splitext

from vault_council._calls.rules.caps import project_cap_reached, spent_today
from vault_council._chair.rules import delegation
from vault_council._errors import CouncilError
from vault_council._executors.rules import routing
from vault_council._git.detect_commands import detect_commands
from vault_council._git.repository import repository
from vault_council._git.rules.scope import caseless_matcher, hidden_globs
from vault_council._notes.kinds import Project
from vault_council._snapshot.find_vault import find_project
from vault_council._snapshot.session import Session
from vault_kit import clock
from vault_kit.edit import set_properties

SETTINGS = ("delegation", "borderline", "plan_assist", "review_assist", "coder")
SAME_QUOTA = "A Claude coder spends the same quota as the chair."
_LANGUAGES = {
    ".py": "Python",
    ".js": "JavaScript",
    ".jsx": "JavaScript",
    ".mjs": "JavaScript",
    ".ts": "TypeScript",
    ".tsx": "TypeScript",
    ".go": "Go",
    ".rs": "Rust",
    ".java": "Java",
    ".kt": "Kotlin",
    ".swift": "Swift",
    ".c": "C",
    ".cpp": "C++",
    ".cc": "C++",
    ".cs": "C#",
    ".rb": "Ruby",
    ".php": "PHP",
    ".sh": "Shell",
    ".sql": "SQL",
    ".md": "Markdown",
    ".html": "HTML",
    ".css": "CSS",
    ".vue": "Vue",
    ".dart": "Dart",
    ".gd": "GDScript",
}


def settings(
    session: Session, project: str | None, changes: Mapping[str, str]
) -> dict[str, object]:
    """Writes the given settings to the project's note, and returns all of them.

    They take effect without `council allow`.
    """
    snapshot = session.snapshot()
    key = find_project(snapshot.catalog, snapshot.allowed, project)
    wanted = {name.replace("-", "_"): value for name, value in changes.items() if value}
    if unknown := wanted.keys() - set(SETTINGS):
        names = ", ".join(SETTINGS).replace("_", "-")
        raise CouncilError(f"There is no setting {min(unknown)}. Use {names}.")
    read, problem = Project.read(wanted)
    if problem or read is None:
        raise CouncilError(f"Nothing was changed, since {problem}.")
    has_claude = any(each.adapter == "claude" for each in snapshot.catalog.executors.values())
    if read.coder != "executors" and not has_claude:
        raise CouncilError("A Claude coder needs a Claude executor. Run `council setup` first.")
    values = {name: getattr(read, name) for name in wanted}
    path = snapshot.catalog.project_notes[key].path
    session.vault.update(path, lambda text: set_properties(text, values))
    return {name: getattr(snapshot.catalog.settings_of(key), name) for name in SETTINGS} | values


def should_delegate(
    session: Session, project: str | None, kind: delegation.WorkKind, lines: int, files: int
) -> dict[str, str]:
    """Returns the project's advice on delegating work of this kind and size."""
    snapshot = session.snapshot()
    key = find_project(snapshot.catalog, snapshot.allowed, project)
    advice, why = delegation.should_delegate(snapshot.catalog.settings_of(key), kind, lines, files)
    return {"advice": advice, "why": why}


def budget(session: Session, project: str | None) -> dict[str, object]:
    """Returns the project's spending today, its caps, and whether each executor can work."""
    snapshot, now = session.snapshot(), clock.now()
    facts, key = snapshot.facts, find_project(snapshot.catalog, snapshot.allowed, project)
    today = [spend for spend in spent_today(facts, now) if spend.project == key]
    caps = {"max_tokens", "max_usd", "daily_tokens", "daily_usd"}
    return {
        "today": {
            "tokens": sum(spend.tokens or 0 for spend in today),
            "usd": round(sum(spend.usd or 0 for spend in today), 4),
            "calls_of_unknown_cost": sum(spend.usd is None for spend in today),
        },
        "caps": facts.projects[key].settings.model_dump(include=caps, exclude_none=True),
        "held": project_cap_reached(key, facts, now),
        "executors": {
            name: routing.ineligible_reason(each, "public")
            or routing.unavailable_reason(each, facts, now)
            or "can work"
            for name, each in facts.executors.items()
        },
    }


def analyze(session: Session, project: str | None) -> dict[str, object]:
    """Summarises the languages, layout and likely gates of the project's base branch.

    Files that are never shared are not counted.
    """
    snapshot = session.snapshot()
    key = find_project(snapshot.catalog, snapshot.allowed, project)
    if key not in snapshot.catalog.projects:
        raise CouncilError(f"{key} is not set up on this machine. Run `council init` in its repo.")
    repo, settings = repository(snapshot.allowed.repos[key]), snapshot.catalog.settings_of(key)
    hidden = caseless_matcher(hidden_globs(settings.never_share))
    listing = repo.git("ls-tree", "-r", "--name-only", "-z", repo.require_tip(settings.base))
    paths = [path for path in listing.fields if not hidden(path)]
    languages = Counter(filter(None, (_LANGUAGES.get(splitext(path)[1]) for path in paths)))
    layout = Counter("".join(path.partition("/")[:2]) for path in paths)
    guessed = detect_commands(repo.path)
    return {
        "base": settings.base,
        "files_by_language": dict(languages.most_common(10)),
        "files_by_folder": dict(layout.most_common(30)),
        "gates": settings.gates,
        "likely_gates": guessed.gates,
        "likely_setup": guessed.setup,
    }
