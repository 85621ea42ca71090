"""Says which notes lines are captured from, and for which projects."""

import json
import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from vault_council._capture.rules.lines import TAG, TaggedLines, read_lines
from vault_council._core.task_identity import original_of
from vault_council._knowledge.privacy import OUTPUT_OF
from vault_council._notes.catalog import Catalog, is_inside
from vault_council._notes.fields import word
from vault_kit.entry import Entry
from vault_kit.index import Index
from vault_kit.links import fold, title_of

OWN_FOLDER = "."  # stands for the project's own folder, which may move
# The settings under `.obsidian` that name a template, or a folder of them.
_TEMPLATE_SETTINGS = {
    "templates.json": "folder",
    "daily-notes.json": "template",
    "plugins/templater-obsidian/data.json": "templates_folder",
}
_TEMPLATE_FOLDERS = ("template", "templates")


def has_tag(entry: Entry | None) -> bool:
    return entry is not None and TAG in entry.tags and TAG in entry.tags.split()


def is_clipped(entry: Entry) -> bool:
    """Returns whether a note names a web page as its source, as web clippers make it do."""
    sources = (entry.properties.get(name) for name in ("source", "url"))
    return any(str(each).lower().startswith(("http://", "https://")) for each in sources)


def folders_by_project(catalog: Catalog) -> dict[str, tuple[str, ...]]:
    """Returns each project's `folders`. Of a project on another machine, they are as written."""
    return {
        key: catalog.projects[key].settings.folders
        if key in catalog.projects
        else (found.note.folders if found.note else ())
        for key, found in catalog.project_notes.items()
    }


def obsidian_setting(index: Index, file: str, name: str) -> str:
    """Returns a path that one of Obsidian's settings names, or an empty string."""
    with suppress(OSError, ValueError, AttributeError):  # the format is the app's own business
        settings = json.loads((index.root / ".obsidian" / file).read_text("utf-8-sig"))
        return str(settings.get(name, "").strip("/ "))
    return ""


class LineSources:
    """Answers for one catalog. `folders` has those of each project."""

    def __init__(
        self, index: Index, catalog: Catalog, folders: Mapping[str, tuple[str, ...]]
    ) -> None:
        self._index, self._catalog, self._folders = index, catalog, folders

    def is_persons_note(self, entry: Entry) -> bool:
        """Returns False for a template, and for one of our notes, such as a task or a plan."""
        kind = self._catalog.kind_of(entry.path) or word(entry.properties.get("council"))
        return kind in (None, "", "project") and not self._is_template(entry.path)

    def folders_holding(self, path: str, project: str) -> Iterator[str]:
        """Yields those of a project's folders that hold the note."""
        if is_inside(path, self._catalog.folder_of(project)):
            yield OWN_FOLDER
        yield from (each for each in self._folders[project] if not each or is_inside(path, each))

    def projects_of(self, path: str) -> tuple[str, ...]:
        """Returns the projects that a line in this note may be for."""
        holding = {key: list(self.folders_holding(path, key)) for key in sorted(self._folders)}
        owners = [key for key, folders in holding.items() if OWN_FOLDER in folders]
        return tuple(owners or (key for key, folders in holding.items() if folders))

    def refusal(self, entry: Entry) -> str:
        """Returns why no line of this note is captured, or an empty string."""
        if not self.projects_of(entry.path):
            folder = entry.path.partition("/")[0] if "/" in entry.path else "/"
            return (
                f"Checkboxes in the folder {folder} are tagged `#{TAG}`. To make tasks of them, add"
                " that folder to `folders` in a project's note, and run `council allow`."
            )
        if entry.error:
            return f"The note cannot be read: {entry.error}."
        if original_of(entry.path) != entry.path:
            return "Sync made this copy in a conflict. Move the line to the original note."
        if entry.properties.get(OUTPUT_OF):
            return "A model has written in this note, so its lines start nothing. Move the line."
        return ""

    def lines_in(self, path: str, body: str) -> TaggedLines:
        return read_lines(body, lambda target: self._project_linked(target, path))

    def _project_linked(self, target: str, source: str) -> str | None:
        # As in a `project` property, a note of the person's own with the project's name will do.
        path, name = self._index.links.resolve(target, source), fold(target)
        for key, found in self._catalog.project_notes.items():
            if path == found.path or name in (fold(key), fold(title_of(found.path))):
                return key
        return None

    def _is_template(self, path: str) -> bool:
        names = fold(posixpath.dirname(path)).split("/")
        if any(name.lstrip("0123456789._- ") in _TEMPLATE_FOLDERS for name in names):
            return True
        return any(
            is_inside(path, each) or fold(path) in (fold(each), fold(f"{each}.md"))
            for each in self._templates
        )

    @cached_property
    def _templates(self) -> list[str]:
        named = (obsidian_setting(self._index, *each) for each in _TEMPLATE_SETTINGS.items())
        return list(filter(None, named))
