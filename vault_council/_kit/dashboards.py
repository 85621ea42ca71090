"""Fits the dashboards to a vault's projects, and tells an unedited one from an edited one."""

import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import yaml

from vault_council._notes import earlier_versions
from vault_council._notes.catalog import Catalog
from vault_council._notes.layout import DEFAULT_COUNCIL_FOLDER as _SHIPPED
from vault_council._notes.layout import is_inside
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
_DATAVIEW_FOLDERS = f'FROM "{_SHIPPED}"'
_DATAVIEW_IS_INSIDE = 'startswith(file.path, this.file.folder + "/")'
_DATAVIEW_IS_OURS = f'startswith(file.path, "{_SHIPPED}/")'
_DATAVIEW_TEMPLATES = f'"{_SHIPPED}/Templates/"'
_DATAVIEW_ELSEWHERE = " OR project OR council_project\n"
_BASES_FOLDERS = f"""'file.inFolder("{_SHIPPED}")'"""
_BASES_TEMPLATES = f"""'!file.inFolder("{_SHIPPED}/Templates")'"""
_BASES_SUBFOLDER = """'file.path.lower().split("/")[2]'"""
_BASES_DATA = f"""'file("{_SHIPPED}/Dashboard data.md").properties'"""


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


def dashboard_files(projects: Sequence[ProjectPlaces], council: str = _SHIPPED) -> dict[str, str]:
    """Returns the text of each dashboard, for the whole vault and for each project, by path."""
    elsewhere = tuple(dict.fromkeys(each for project in projects for each in project.elsewhere))
    files: dict[str, str] = {}
    for places in (ProjectPlaces(council, elsewhere=elsewhere), *projects):
        shown = [each.folder for each in projects if places.folder in (council, each.folder)]
        files |= {f"{places.folder}/{name}": _page(name, places, council, shown) for name in _PAGES}
        files[f"{places.folder}/{_BASE}"] = _base(places, council, shown)
    return files


def also_reading(text: str, council: str, folder: str) -> str:
    """Returns a page with each Dataview query that reads the council folder reading another too."""
    ours, other = f"FROM {_quoted(council)}", _quoted(folder)
    lines = text.splitlines(keepends=True)
    return "".join(
        line if other in line else line.replace(ours, f"{ours} OR {other}") for line in lines
    )


def is_dashboard(path: str) -> bool:
    return path.rpartition("/")[2] in (*_PAGES, _BASE)


@lru_cache  # parsing a base is slow, and an install asks about the same text several times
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


def _page(name: str, places: ProjectPlaces, council: str, shown: Sequence[str]) -> str:
    """Returns a Dataview page on the projects in `shown`. Its queries read our folders only."""
    text = (resources("dataview") / name).read_text("utf-8")
    outside = [each for each in shown if not is_inside(each, council)]
    folders = " OR ".join(map(_quoted, (council, *outside, *places.elsewhere)))
    tests = [f"startswith(file.path, {_quoted(f'{each}/')})" for each in (council, *outside)]
    text = text.replace(_DATAVIEW_FOLDERS, f"FROM {folders}")
    text = text.replace(_DATAVIEW_IS_OURS, " OR ".join(tests))
    text = text.replace(_DATAVIEW_TEMPLATES, _quoted(f"{council}/Templates/"))
    if places.folder != council:
        text = text.replace(_DATAVIEW_ELSEWHERE, f"{_dataview_names_project(places)}\n")
    elif outside:
        either = " OR ".join([_DATAVIEW_IS_INSIDE, *tests[1:]])
        text = text.replace(_DATAVIEW_IS_INSIDE, f"({either})")
    return set_properties(text, {"written": _digest_of_words(parse(text).body)})


def _dataview_names_project(places: ProjectPlaces) -> str:
    if not places.elsewhere:
        return ""
    tests = ['contains(string(project), "[[" + this.file.folder + "/")']
    for name in places.names:
        tests.append(f"lower(string(council_project)) = {_quoted(name)}")
        tests.append(f"lower(string(project)) = {_quoted(name)}")
        tests.append(f"endswith(lower(string(project)), {_quoted(f'|{name}]]')})")
    return "".join(f"\n  OR {test}" for test in tests)


def _base(places: ProjectPlaces, council: str, shown: Sequence[str]) -> str:
    """Returns the Bases file for these places. Every project's has the executors too."""
    text = (resources("dataview") / _BASE).read_text("utf-8")
    outside = [each for each in shown if not is_inside(f"{each}/", places.folder)]
    tests = [f"file.inFolder({_quoted(each)})" for each in (places.folder, *outside)]
    if places.folder != council:
        tests.append('council == "executor"')
    tests += [
        f"(file.inFolder({_quoted(each)}) && {_bases_names_project(places)})"
        for each in places.elsewhere
    ]
    data = f"file({_quoted(f'{places.folder}/Dashboard data.md')}).properties"
    if places.folder != council:  # where the plus of a Kanban column puts its note
        text += f"newItemFolder: {_quoted(f'{places.folder}/Tasks')}\n"
    text = text.replace(_BASES_DATA, _quoted(data))
    not_a_template = f"!file.inFolder({_quoted(f'{council}/Templates')})"
    text = text.replace(_BASES_TEMPLATES, _quoted(not_a_template))
    text = text.replace(_BASES_SUBFOLDER, _quoted(_bases_subfolder(council, shown)))
    return text.replace(_BASES_FOLDERS, _quoted(" || ".join(tests)))


def _bases_subfolder(council: str, projects: Sequence[str]) -> str:
    """Returns a formula for the first name in a note's path below its project's folder."""
    usual = council.count("/") + 2
    depth = str(usual)
    for folder in projects:
        if (own := folder.count("/") + 1) != usual:
            depth = f"if(file.inFolder({_quoted(folder)}), {own}, {depth})"
    return f'file.path.lower().split("/")[{depth}]'


def _bases_names_project(places: ProjectPlaces) -> str:
    if not places.names:
        return "council"
    names = "|".join(re.sub(r"([^\w ])", r"\\\1", name) for name in places.names)
    pattern = rf"/(^|\[\[|\/)({names})(\.md)?(\||\]\]|$)/"
    named = "if(council_project, council_project, project)"
    return f"council && {named} && {pattern}.matches({named}.toString().lower())"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
