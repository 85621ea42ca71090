"""Summarises a project's repo for a chair that is about to plan work on it."""

from collections import Counter
from posixpath import splitext

from vault_council._chair.rules.paging import most_common
from vault_council._git.repository import repository
from vault_council._git.rules.scope import caseless_matcher, hidden_globs
from vault_council._project_commands.detect import detect_commands
from vault_council._snapshot.command_session import Session
from vault_council._snapshot.find_vault import find_project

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


def analyze(session: Session, project: str | None) -> dict[str, object]:
    """Summarises the languages, layout and likely gates of the project's base branch.

    Files that are never shared are not counted.
    """
    snapshot = session.snapshot()
    key = find_project(snapshot.catalog, snapshot.allowed, project)
    repo, settings = repository(snapshot.allowed.repo_of(key)), snapshot.catalog.settings_of(key)
    hidden = caseless_matcher(hidden_globs(settings.never_share))
    listing = repo.git("ls-tree", "-r", "--name-only", "-z", repo.require_tip(settings.base))
    paths = [path for path in listing.fields if not hidden(path)]
    languages = Counter(filter(None, (_LANGUAGES.get(splitext(path)[1]) for path in paths)))
    layout = Counter("".join(path.partition("/")[:2]) for path in paths)
    guessed = detect_commands(repo, settings.base)
    return {
        "base": settings.base,
        "files_by_language": most_common(languages, 10),
        "files_by_folder": most_common(layout, 30),
        "gates": settings.gates,
        "likely_gates": guessed.gates,
        "likely_setup": guessed.setup,
    }
