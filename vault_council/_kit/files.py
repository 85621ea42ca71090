"""Gives the text of the kit's files, fitted to where the vault's folders are."""

from vault_council._kit import dashboards
from vault_council._meetings import chains
from vault_council._notes.catalog import Catalog
from vault_council._notes.layout import DEFAULT_COUNCIL_FOLDER, is_inside
from vault_council._plans import playbooks
from vault_council._resources import resources
from vault_kit.index import Index

RULES = ".claude/rules/council.md"  # not CLAUDE.md, which belongs to the user
_COMMANDS = ("status", "answer", "decide", "handoff", "plan", "task", "review", "ask")


def kit_files(catalog: Catalog) -> dict[str, str]:
    """Returns the text of the templates, chains, playbooks, commands and rules, by path."""
    council = catalog.council_folder
    files = {
        f"{council}/Templates/{file.name}": _for_folder(file.read_text("utf-8"), council)
        for file in (resources("templates") / "obsidian").iterdir()
    }
    for name, notes in (
        (chains.FOLDER, chains.built_in()),
        (playbooks.FOLDER, playbooks.built_in()),
    ):
        files |= {f"{council}/{name}/{title}.md": text for title, text in notes.items()}
    files |= {f".claude/commands/council-{name}.md": workflow(name) for name in _COMMANDS}
    return files | {RULES: _rules(catalog)}


def dashboards_of(catalog: Catalog, index: Index) -> dict[str, str]:
    """Returns the text of the dashboards of the projects that are set up here, by path."""
    places = [dashboards.places_of(catalog, index, key) for key in sorted(catalog.projects)]
    return dashboards.dashboard_files(places, catalog.council_folder)


def workflow(name: str) -> str:
    """Returns the text of the workflow template with this name."""
    return (resources("templates") / "workflows" / f"{name}.md").read_text("utf-8")


def _rules(catalog: Catalog) -> str:
    council = catalog.council_folder
    text = _for_folder((resources("templates") / "kit" / "rules.md").read_text("utf-8"), council)
    for folder in sorted(map(catalog.folder_of, catalog.project_notes)):
        if not is_inside(folder, council):
            text += f"- `{folder}/` is a project's folder too, and all this holds there.\n"
    return text


def _for_folder(text: str, council: str) -> str:
    return text.replace(f"{DEFAULT_COUNCIL_FOLDER}/", f"{council}/")
