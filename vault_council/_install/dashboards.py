"""Fits the dashboards to a vault's projects, and tells an unedited one from an edited one."""

import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

import yaml

from vault_council._notes import earlier_versions
from vault_council._notes.catalog import ROOT, Catalog, is_inside
from vault_council._resources import resources
from vault_kit.edit import set_properties
from vault_kit.index import Index
from vault_kit.links import title_of
from vault_kit.note import digest, parse

_PAGES = ("Dashboard.md", "Dashboard history.md")
_BASE = "Dashboard.base"
_UNREADABLE = (yaml.YAMLError, ValueError, TypeError)
_OWN_PROPERTIES = {"council", "view", "written"}
# The parts of the shipped files that stand for "every project's notes".
_DATAVIEW_FOLDERS = f'FROM "{ROOT}"'
_DATAVIEW_ELSEWHERE = " OR project\n"
_BASES_FOLDERS = f"""'file.inFolder("{ROOT}")'"""
_BASES_DATA = f"""'file("{ROOT}/Dashboard data.md").properties'"""


@dataclass(frozen=True)
class ProjectPlaces:
    """Where a project's notes may be."""

    folder: str
    names: tuple[str, ...] = ()  # by which a note elsewhere may name it in `project`
    elsewhere: tuple[str, ...] = ()  # its `folders`


def places_of(catalog: Catalog, index: Index, key: str) -> ProjectPlaces:
    """Returns a project's places, spelt as on disk, since both plugins heed letter case."""
    names = dict.fromkeys([key.lower(), title_of(catalog.project_notes[key].path).lower()])
    spelt = (
        next((path[: len(each)] for path in index.entries if is_inside(path, each)), each)
        for each in catalog.settings_of(key).folders
    )
    return ProjectPlaces(catalog.folder_of(key), tuple(names), tuple(spelt))


def dashboard_files(projects: Sequence[ProjectPlaces]) -> dict[str, str]:
    """Returns the text of each dashboard, for the whole vault and for each project, by path."""
    elsewhere = tuple(dict.fromkeys(each for project in projects for each in project.elsewhere))
    files: dict[str, str] = {}
    for places in (ProjectPlaces(ROOT, elsewhere=elsewhere), *projects):
        files |= {f"{places.folder}/{name}": _page(name, places) for name in _PAGES}
        files[f"{places.folder}/{_BASE}"] = _base(places)
    return files


def is_dashboard(path: str) -> bool:
    return path.rpartition("/")[2] in (*_PAGES, _BASE)


def fingerprint(path: str, text: str) -> str:
    """Returns a digest that stays the same when Obsidian saves a base in its own layout."""
    if path.endswith(_BASE):
        with suppress(*_UNREADABLE):
            return digest(json.dumps(yaml.safe_load(text), sort_keys=True, default=str))
    return digest(text)


def is_unedited(path: str, text: str, installed: Collection[str]) -> bool:
    """Returns whether a dashboard is as we once wrote it. `installed` has our fingerprints.

    It may have moved with its project's folder, or have been installed by another machine.
    """
    if fingerprint(path, text) in installed:
        return True
    with suppress(*_UNREADABLE):
        if path.endswith(_BASE):
            return earlier_versions.is_released_base(yaml.safe_load(text))
        note = parse(text)
        words = _digest_of_words(note.body)
        is_ours = words in (note.properties.get("written"), *earlier_versions.RELEASED_DASHBOARDS)
        return is_ours and note.properties.keys() <= _OWN_PROPERTIES
    return False


def _digest_of_words(body: str) -> str:
    return digest(" ".join(body.split()))


def _page(name: str, places: ProjectPlaces) -> str:
    """Returns a Dataview page whose queries read `Council` and the further folders only."""
    text = (resources("dataview") / name).read_text("utf-8")
    folders = " OR ".join(map(_quoted, (ROOT, *places.elsewhere)))
    text = text.replace(_DATAVIEW_FOLDERS, f"FROM {folders}")
    if places.folder != ROOT:
        text = text.replace(_DATAVIEW_ELSEWHERE, f"{_dataview_names_project(places)}\n")
    return set_properties(text, {"written": _digest_of_words(parse(text).body)})


def _dataview_names_project(places: ProjectPlaces) -> str:
    if not places.elsewhere:
        return ""
    tests = ['contains(string(project), "[[" + this.file.folder + "/")']
    for name in places.names:
        tests.append(f"lower(string(project)) = {_quoted(name)}")
        tests.append(f"endswith(lower(string(project)), {_quoted(f'|{name}]]')})")
    return "".join(f"\n  OR {test}" for test in tests)


def _base(places: ProjectPlaces) -> str:
    """Returns the Bases file for these places. Every project's has the executors too."""
    text = (resources("dataview") / _BASE).read_text("utf-8")
    tests = [f"file.inFolder({_quoted(places.folder)})"]
    if places.folder != ROOT:
        tests.append('council == "executor"')
    tests += [
        f"(file.inFolder({_quoted(each)}) && {_bases_names_project(places)})"
        for each in places.elsewhere
    ]
    data = f"file({_quoted(f'{places.folder}/Dashboard data.md')}).properties"
    if places.folder != ROOT:  # where the plus of a Kanban column puts its note
        text += f"newItemFolder: {_quoted(f'{places.folder}/Tasks')}\n"
    text = text.replace(_BASES_DATA, _quoted(data))
    return text.replace(_BASES_FOLDERS, _quoted(" || ".join(tests)))


def _bases_names_project(places: ProjectPlaces) -> str:
    if not places.names:
        return "council"
    names = "|".join(re.sub(r"([^\w ])", r"\\\1", name) for name in places.names)
    pattern = rf"/(^|\[\[|\/)({names})(\.md)?(\||\]\]|$)/"
    return f"council && project && {pattern}.matches(project.toString().lower())"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
