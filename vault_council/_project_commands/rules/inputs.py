"""Defines what the rules are given, and the proposal that they return."""

import json
import re
import tomllib
from collections.abc import Callable, Collection, Sequence
from configparser import ConfigParser
from configparser import Error as IniError
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml


class JavaScriptFile(NamedTuple):
    """A file for Node to parse, as an ES module or as CommonJS."""

    path: str
    text: str
    is_module: bool


@dataclass(frozen=True)
class InstalledTools:
    """The optional tools that this machine has."""

    programs: frozenset[str] = frozenset()
    # Both are empty unless pyenv chooses which Python runs.
    pyenv_versions: tuple[str, ...] = ()
    pyenv_global: tuple[str, ...] = ()
    is_windows: bool = False
    # Returns the paths of the files that this machine's Node cannot parse.
    unparsable: Callable[[Sequence[JavaScriptFile]], Collection[str]] = lambda files: ()


@dataclass
class ProposedCommands:
    """The setup commands and gates for a repo."""

    setup: list[str] = field(default_factory=list)
    gates: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # what was left out, and why

    def add(self, other: "ProposedCommands") -> None:
        self.setup += other.setup
        self.gates += other.gates
        self.remarks += other.remarks


class RepoFiles:
    """The files of one commit. A file that is missing or malformed reads as empty."""

    def __init__(self, paths: Collection[str], read: Callable[[Sequence[str]], list[str]]) -> None:
        self.paths = sorted(paths)
        self._files = set(paths)
        self._read = read
        self._texts: dict[str, str] = {}

    def __contains__(self, path: str) -> bool:
        return path in self._files

    def has_folder(self, folder: str) -> bool:
        return any(path.startswith(f"{folder}/") for path in self.paths)

    def first(self, *paths: str) -> str:
        """Returns the first of the paths that exists, or an empty string."""
        return next((path for path in paths if path in self), "")

    def matching(self, pattern: str) -> list[str]:
        """Returns the paths that the regular expression matches whole."""
        return list(filter(re.compile(pattern).fullmatch, self.paths))

    def under(self, folder: str) -> "RepoFiles":
        """Returns the files in a folder, by their paths from there."""
        prefix = f"{folder}/"
        inside = [path.removeprefix(prefix) for path in self.paths if path.startswith(prefix)]
        return RepoFiles(inside, lambda paths: self._read([prefix + path for path in paths]))

    def texts(self, paths: Sequence[str]) -> dict[str, str]:
        """Returns the texts of several files by path, which is quicker than reading each."""
        if unread := [path for path in paths if path in self and path not in self._texts]:
            for path, text in zip(unread, self._read(unread), strict=True):
                self._texts[path] = text.replace("\r\n", "\n")
        return {path: self._texts.get(path, "") for path in paths}

    def text(self, path: str) -> str:
        return self.texts([path])[path]

    def json(self, path: str) -> dict[str, Any]:
        return _parsed(json.loads, self.text(path))

    def toml(self, path: str) -> dict[str, Any]:
        return _parsed(tomllib.loads, self.text(path))

    def yaml(self, path: str) -> dict[str, Any]:
        return _parsed(yaml.safe_load, self.text(path))

    def ini(self, path: str) -> dict[str, Any]:
        return ini_sections(self.text(path))


def ini_sections(text: str) -> dict[str, Any]:
    """Returns the settings of an INI file by section, or nothing if it is malformed."""
    parser = ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except IniError:
        return {}
    return {name: dict(parser[name]) for name in parser.sections()}


def table(data: object, *keys: str) -> dict[str, Any]:
    """Returns the nested mapping at these keys, or an empty one if anything else is there."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return {str(key): value for key, value in data.items()} if isinstance(data, dict) else {}


def items(value: object) -> list[Any]:
    """Returns a list as it is, and any other value as a list of one, or of none for None."""
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def strings(value: object) -> list[str]:
    """Returns the strings in a list, or the one string that was given in place of a list."""
    return [each for each in items(value) if isinstance(each, str)]


def _parsed(parse: Callable[[str], object], text: str) -> dict[str, Any]:
    try:
        return table(parse(text))
    except (ValueError, yaml.YAMLError, RecursionError):
        return {}
