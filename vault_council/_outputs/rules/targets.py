"""Decides where a new output note goes, and which notes a task may never write."""

import posixpath
import re
from collections.abc import Collection

from vault_council._core.facts import OutputTarget, TaskFacts
from vault_council._notes.catalog import is_inside
from vault_council._notes.layout import Layout, deepest_around
from vault_kit.edit import Changes
from vault_kit.links import file_name, fold, wikilink

DECISIONS = "Decisions"

# The names that have a meaning in a project's folder.
_OUR_FOLDERS = ("archive", "inbox", "lessons", "meetings", "plans", "reports", "tasks")
_OUR_NOTES = (
    *("board.md", "board history.md", "dashboard.md", "dashboard history.md", "handoff.md"),
    *("memory.md", "plan.md", "savings.md"),
)
_INSTRUCTIONS = re.compile(
    r"(claude|agents?|gemini|qwen|crush|warp|skill|copilot-instructions)(\.local|\.override)?\.md"
    r"|.+\.(agent|chatmode|instructions|prompt)\.md"
)
_INSTRUCTION_FOLDERS = ("commands", "skills")
_STATUS_LINE = re.compile(r"^[\W_]*status[*_:\s]+(.*)", re.IGNORECASE | re.MULTILINE)
INSTRUCTS_AGENTS = "it instructs agents"
IS_A_TEMPLATE = "it is a template"
IS_OUTSIDE = "it is outside the vault"


def new_path(name: str, folder: str, layout: Layout) -> str:
    """Returns the path for a note that does not exist yet, given the project's folder."""
    path = layout.current_path(name if fold(name).endswith(".md") else f"{name}.md")
    if is_inside(path, folder):
        return folder + path[len(folder) :]
    return path if deepest_around(path, layout.folders) else f"{folder}/{path}"


def is_new_decision(target: OutputTarget, folder: str) -> bool:
    """Returns whether writing the target creates a decision, given the project's folder."""
    is_filed_as_one = not target.source and is_inside(target.path, f"{folder}/{DECISIONS}")
    return target.supersedes or is_filed_as_one


def status_in(body: str) -> str:
    """Returns what follows a note's first "Status" label or heading, as a decision record has."""
    found = _STATUS_LINE.search(body)
    return found[1] if found else ""


def refusal_of_name(name: str) -> str | None:
    """Returns why `output` cannot be this, whichever notes exist."""
    parts = re.split(r"[/\\]", name)
    if ".." in parts or re.match(r"[/\\~]|[A-Za-z]:[/\\]|\w+://", name):
        return f"{IS_OUTSIDE}, or is not named from the vault's top"
    return "it is hidden" if any(part.startswith(".") for part in parts) else None


def refusal_of_new(path: str, folder: str) -> str | None:
    """Returns why no note can be created at this path."""
    if not is_inside(path, folder):
        return f"a new note goes in {folder}"
    name = path[len(folder) + 1 : -len(".md")]
    if fold(name) == fold(DECISIONS):
        return f"it would bind every task at once. Name a note in the folder {DECISIONS}"
    if (fitting := "/".join(map(file_name, name.split("/")))) != name:
        return f"a note cannot have that name. Try {fitting}"
    if re.search(r"\.(pdf|png|jpe?g|svg|canvas|base|txt)$", name, re.IGNORECASE):
        return "only a Markdown note can be written"
    return None


def refusal(
    path: str, kind: str | None, project_folders: Collection[str], council: str
) -> str | None:
    """Returns why a model may not write the note at this path. `kind` is its `council` property."""
    *folders, name = fold(path).split("/")
    if any(part.startswith(".") for part in (*folders, name)):
        return "it is hidden"
    if _INSTRUCTIONS.fullmatch(name) or any(each in _INSTRUCTION_FOLDERS for each in folders):
        return INSTRUCTS_AGENTS
    if "templates" in (each.strip("_ 0123456789-") for each in folders):
        return IS_A_TEMPLATE
    if kind not in (None, "decision"):
        return f"it is one of vault-council's own notes ({kind})"
    own = deepest_around(path, [*project_folders, council])
    if own in (None, council):
        return "it is among vault-council's own notes" if own else None
    assert own
    first = fold(path).split("/")[own.count("/") + 1]
    if first in (*_OUR_FOLDERS, *_OUR_NOTES, f"{fold(posixpath.basename(own))}.md"):
        return "vault-council keeps its own notes under that name"
    return None


def same_output(merged: TaskFacts) -> Changes:
    """Returns the property with which a further task changes the note that this one wrote."""
    written = merged.latest.report.output if merged.latest else ""
    return {"output": wikilink(f"{written.removesuffix('.md')}.md")} if written else {}
