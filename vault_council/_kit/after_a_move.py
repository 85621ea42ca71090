"""Makes the kit's files, and Obsidian's settings of templates, follow a move."""

import json
import re
from contextlib import suppress
from functools import partial

import yaml

from vault_council._kit import dashboards
from vault_council._kit.files import RULES, dashboards_of, kit_files
from vault_council._kit.installer import FileOutcome, KitInstaller, KitReport
from vault_council._notes.catalog import Catalog
from vault_council._notes.layout import Layout, deepest_around, is_inside
from vault_council._outputs.read import TEMPLATE_SETTINGS
from vault_council._snapshot.vault import Vault

_DAILY_TEMPLATE = ".obsidian/daily-notes.json", "template"
_QUOTED = re.compile(r"""(?<=["`])[^"`\\\n]+(?=["`\\])""")


def update_kit(vault: Vault, catalog: Catalog) -> None:
    """Rewrites the unedited files, and changes only the paths in the edited ones. It adds none."""
    layout, installer, report = vault.folders.layout, KitInstaller(vault), KitReport()
    files = kit_files(catalog) | dashboards_of(catalog, vault.index)
    present = {path: text for path, text in files.items() if (vault.home.vault / path).exists()}
    installer.install(present, report, restore=False)
    for path, outcome in report.outcomes.items():
        if outcome is FileOutcome.EDITED and (path == RULES or dashboards.is_dashboard(path)):
            vault.writer.update(path, partial(_with_new_paths, path, layout))
    for path, key in (*TEMPLATE_SETTINGS, _DAILY_TEMPLATE):
        with suppress(FileNotFoundError, ValueError):
            vault.writer.update(path, partial(_with_new_setting, key, layout))


def _with_new_paths(path: str, layout: Layout, text: str) -> str:
    """Returns an edited dashboard, or the rules, with the folders' present paths."""
    if path.endswith(".base"):
        return _base_with_new_paths(layout, text)
    text, council = _with_new_quoted_paths(layout, text), layout.council.folder
    own = deepest_around(path, layout.folders)
    for folder in layout.folders[1:] if own == council else filter(None, [own]):
        if not is_inside(folder, council):
            text = dashboards.also_reading(text, council, folder)
    return text


def _base_with_new_paths(layout: Layout, text: str) -> str:
    """Rewrites each YAML value that names a former folder, since a new name may need quoting."""
    try:
        values = [each for each in yaml.scan(text) if isinstance(each, yaml.ScalarToken)]
    except yaml.YAMLError:
        return text
    for token in reversed(values):
        new = _with_new_quoted_paths(layout, token.value)
        if "/" in new:  # a path by itself, as in `newItemFolder`
            new = _present(layout, new)
        if new != token.value:
            start, end = token.start_mark.index, token.end_mark.index
            end = start + len(text[start:end].rstrip())
            text = text[:start] + json.dumps(new, ensure_ascii=False) + text[end:]
    return text


def _with_new_quoted_paths(layout: Layout, text: str) -> str:
    def escaped(quoted: re.Match[str]) -> str:
        path, is_a_string = _present(layout, quoted[0]), text[quoted.start() - 1] == '"'
        return path.replace('"', '\\"') if is_a_string else path

    return _QUOTED.sub(escaped, text)


def _present(layout: Layout, path: str) -> str:
    """Returns a path as it is now, if it begins with a former folder in the same letter case."""
    old = path.rstrip("/")
    is_spelt_alike = any(f"{old}/".startswith(f"{each}/") for each in layout.former)
    return layout.current_path(old) + path[len(old) :] if is_spelt_alike else path


def _with_new_setting(key: str, layout: Layout, text: str) -> str:
    settings = json.loads(text)
    old = settings.get(key) if isinstance(settings, dict) else None
    if not isinstance(old, str) or layout.current_path(old.strip("/")) == old.strip("/"):
        return text
    settings[key] = layout.current_path(old.strip("/"))
    return json.dumps(settings, indent=2, ensure_ascii=False)
