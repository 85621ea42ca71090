"""Finds the settings inside the toolchains that a job sees, so that they can be hidden.

This is done each time a job starts. So it lists only the top of each install, the folders of
settings there, and the folders in which version managers keep installs.
"""

import os
import re
from collections.abc import Iterable
from functools import lru_cache

from vault_council._jobs.sandbox import harmless_settings
from vault_council._jobs.sandbox.harmless_settings import HarmlessSettings
from vault_council._jobs.sandbox.paths import is_within, join, name
from vault_council._jobs.sandbox.tool_settings import text_of
from vault_council._jobs.sandbox.toolchains import listing

# Installs lie one or two levels below these folders, as in `versions/3.13` and `versions/node/v22`.
_INSTALL_PARENTS = (
    *("versions", "node-versions", "installation", "installs", "toolchains", "candidates"),
    *("envs", "venvs", "tools", "image", "plugins"),
)
_INSTALL_DEPTH = 2
_CODE_FOLDERS = ("lib", "lib64", "libexec", "share", "include", "node_modules")
_SETTINGS_FOLDERS = ("etc", "conf", "config", "condarc.d", "conda-meta")
_RECORD_FOLDERS = (".git", ".config", ".cache", "log", "logs")
_SETTINGS_FILE = re.compile(
    r"""\..+ | .+\.(conf|ini|toml|ya?ml) | (conda|mamba|npm|yarn|gem)rc | default-packages
    | (config|settings|credentials?|auth|tokens?|secrets?|hooks|pipx_metadata)
      (\.(json|xml|txt|cfg|properties))?""",
    re.VERBOSE | re.IGNORECASE,
)
_HARMLESS_FILE = re.compile(
    r"""\.(git(ignore|attributes|modules|keep)|(docker|npm)ignore|editorconfig|mailmap|lock|DS_Store)
    | \.(tool-versions|\w+-version|nvmrc|mise[.-].+) | pyproject\.toml""",
    re.VERBOSE,
)
# What programs need from a folder of settings: certificates, fonts, shell code, Java's own.
_HARMLESS_IN_SETTINGS_FOLDER = re.compile(
    r"""ssl | certs | pki | ca-certificates | openssl(@[\d.]+)? | fonts
    | profile\.d | bash_completion\.d | fish
    | security | logging | (logging|sound|jaxp)\.properties | toolchains\.xml""",
    re.VERBOSE,
)
_TOOL_BY_FILE = {
    **dict.fromkeys(("npmrc", ".npmrc"), harmless_settings.NPM),
    **dict.fromkeys(("condarc", ".condarc", "mambarc", ".mambarc"), harmless_settings.CONDA),
    "pip.conf": harmless_settings.PIP,
    "uv.toml": harmless_settings.UV,
    "settings.toml": harmless_settings.RUSTUP,
}
_NPMS_OWN_SETTINGS = "lib/node_modules/npm/npmrc"


class InstallSettings:
    """The real paths to hide in some toolchains, and the paths inside those that stay visible."""

    def __init__(self, real_paths: Iterable[str]) -> None:
        self.hidden: list[str] = []
        self.shown: list[str] = []
        self._listed: dict[str, list[os.DirEntry[str]]] = {}
        for path in real_paths:
            if name(path) in _INSTALL_PARENTS or path.endswith("/uv/python"):
                self._search_below(path, _INSTALL_DEPTH)
            if name(path) not in _CODE_FOLDERS:
                self._search(path)

    def _search_below(self, parent_folder: str, levels: int) -> None:
        """Searches the installs that lie up to `levels` levels below a version manager's folder."""
        for entry in listing(parent_folder):
            if entry.is_dir(follow_symlinks=False) and entry.name not in _CODE_FOLDERS:
                is_install = "bin" in (each.name for each in self._search(entry.path))
                if levels > 1 and not is_install:
                    self._search_below(entry.path, levels - 1)

    def _search(self, install: str) -> list[os.DirEntry[str]]:
        """Records the settings to hide at the top of an install, and returns its entries."""
        if install in self._listed:
            return self._listed[install]
        entries = self._listed[install] = listing(install)
        names = {entry.name for entry in entries}
        for entry in entries:
            if entry.name in _INSTALL_PARENTS and entry.is_dir(follow_symlinks=False):
                self._search(entry.path)
                self._search_below(entry.path, _INSTALL_DEPTH)
            elif entry.name in _SETTINGS_FOLDERS and os.path.isdir(entry):
                self._hide_folder(_real(entry))
            elif _holds_settings(entry) or (entry.name == "pkgs" and "conda-meta" in names):
                self.hidden.append(_real(entry))
        npmrc = join(install, _NPMS_OWN_SETTINGS)
        if "lib" in names and os.access(npmrc, os.F_OK) and not _is_clean(npmrc):
            self.hidden.append(os.path.realpath(npmrc))
        return entries

    def _hide_folder(self, folder: str) -> None:
        """Hides a folder of settings, except for the entries that are needed or harmless."""
        entries = listing(folder)
        kept = [each for each in entries if _is_needed(each) or _is_clean(each.path)]
        if len(kept) < len(entries):
            self.hidden.append(folder)
            # Showing a link shows what it leads to, which must not be outside the install.
            install = os.path.dirname(folder)
            self.shown += [e.path for e in kept if is_within(_real(e), [install])]


def _real(entry: os.DirEntry[str]) -> str:
    """Returns the real path of an entry in a folder that was listed by its real path."""
    return os.path.realpath(entry) if entry.is_symlink() else entry.path


def _holds_settings(entry: os.DirEntry[str]) -> bool:
    """Returns whether the entry may hold settings or logs that are not known to be harmless."""
    if entry.name in _RECORD_FOLDERS:
        return True
    if not _SETTINGS_FILE.fullmatch(entry.name) or _HARMLESS_FILE.fullmatch(entry.name):
        return False
    if entry.name in _TOOL_BY_FILE:
        return not _is_clean(entry.path)
    return os.path.isfile(entry) and not _is_program(entry.path)


def _is_program(file: str) -> bool:
    """Returns whether the file is a script or binary. On some disks every file is executable."""
    try:
        with open(file, "rb") as opened:
            start = opened.read(64)
    except OSError:
        return False
    return os.access(file, os.X_OK) and (start.startswith(b"#!") or b"\0" in start)


def _is_needed(entry: os.DirEntry[str]) -> bool:
    return bool(_HARMLESS_IN_SETTINGS_FOLDER.fullmatch(entry.name))


def _is_clean(file: str) -> bool:
    """Returns whether the file is of a known kind, and has only harmless settings."""
    if file.endswith("/conda-meta/history"):  # conda knows an environment by this file
        text = text_of(file)
        return text is not None and _has_only_harmless_urls(text)
    tool = harmless_settings.CONDA if "/condarc.d/" in file else _TOOL_BY_FILE.get(name(file))
    if tool is None or (text := text_of(file)) is None:
        return False
    return _is_clean_text(tool, text)


@lru_cache(maxsize=256)
def _is_clean_text(tool: HarmlessSettings, text: str) -> bool:
    return tool.is_clean(text)


@lru_cache(maxsize=256)
def _has_only_harmless_urls(history: str) -> bool:
    urls = set(re.findall(r"""\w+://[^\s"']+?(?=::|[\s"']|$)""", history))
    return all(harmless_settings.address(url) == url for url in urls)
