"""The notes that we install in a vault for the person to use and change."""

import json

from vault_council._knowledge import playbooks
from vault_council._notes.catalog import ROOT
from vault_council._resources import resources


def kit_files(project_folders: list[str]) -> dict[str, str]:
    """By path in the vault."""
    dashboard, base = (
        (resources("dataview") / f"Dashboard.{kind}").read_text("utf-8") for kind in ("md", "base")
    )
    templates = (resources("templates") / "obsidian").iterdir()
    files = {f"{ROOT}/Templates/{file.name}": file.read_text("utf-8") for file in templates}
    files |= {f"{playbooks.FOLDER}/{name}.md": text for name, text in playbooks.built_in().items()}
    files |= {f"{ROOT}/Dashboard.md": dashboard, f"{ROOT}/Dashboard.base": base}
    for folder in project_folders:
        files[f"{folder}/Dashboard.md"] = _narrowed_dashboard(dashboard)
        files[f"{folder}/Dashboard.base"] = _narrowed_base(base, folder)
    return files


def _narrowed_dashboard(text: str) -> str:
    """To the notes in the dashboard's own folder, and those elsewhere that name its project."""
    within = (
        'WHERE startswith(file.path, this.file.folder + "/") OR council = "executor"'
        ' OR startswith(default(project.file.path, ""), this.file.folder + "/")'
    )
    return text.replace("\nWHERE ", f"\n{within}\nWHERE ")


def _narrowed_base(text: str, folder: str) -> str:
    within = f'file.inFolder({json.dumps(folder, ensure_ascii=False)}) || council == "executor"'
    return text.replace("views:\n", f"    - {json.dumps(within, ensure_ascii=False)}\nviews:\n", 1)
