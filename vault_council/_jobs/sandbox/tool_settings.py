"""Makes the copies of tools' settings that a sandboxed job finds in its private home folder."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from vault_council._jobs.sandbox import harmless_settings
from vault_council._jobs.sandbox.harmless_settings import HarmlessSettings
from vault_council._jobs.sandbox.paths import is_within, join, normal, parent, resolver
from vault_council._jobs.sandbox.settings_formats import ParsedSettings
from vault_council._jobs.sandbox.toolchains import listing

_MAX_BYTES = 1_000_000
_IN_HOME = {
    ".npmrc": harmless_settings.NPM,
    ".yarnrc": harmless_settings.YARN,
    ".yarnrc.yml": harmless_settings.YARN_BERRY,
    ".condarc": harmless_settings.CONDA,
    ".cargo/config.toml": harmless_settings.CARGO,
    ".rustup/settings.toml": harmless_settings.RUSTUP,
    ".config/go/env": harmless_settings.GO,
    ".pip/pip.conf": harmless_settings.PIP,
    ".config/pip/pip.conf": harmless_settings.PIP,
    ".config/uv/uv.toml": harmless_settings.UV,
    ".config/mise/config.toml": harmless_settings.MISE,
    ".config/mise/config.local.toml": harmless_settings.MISE,
    ".config/mise/mise.toml": harmless_settings.MISE,
}
_MAVEN_COPY = ".m2/global-settings.xml"
# Maven stops at a global settings file that it may not read, so it is pointed at the copy.
_MAVENRC = f'set -- --global-settings "$HOME/{_MAVEN_COPY}" "$@"\n'


@dataclass(frozen=True)
class _InInstall:
    """A settings file in a toolchain, whose harmless part is merged into a file in the home."""

    tool: HarmlessSettings
    path: str  # a folder of such files if it ends with a slash
    # the file in the private home that it is merged into
    merged_into: str
    overrides: bool = False  # whether the tool prefers it to the person's own file


_IN_INSTALL = (
    _InInstall(harmless_settings.NPM, "etc/npmrc", ".npmrc"),
    _InInstall(harmless_settings.CONDA, "condarc.d/", ".condarc"),
    _InInstall(harmless_settings.CONDA, "condarc", ".condarc"),
    _InInstall(harmless_settings.CONDA, ".condarc", ".condarc"),
    _InInstall(harmless_settings.PIP, "pip.conf", ".config/pip/pip.conf", overrides=True),
    _InInstall(harmless_settings.MAVEN, "conf/settings.xml", _MAVEN_COPY),
)


def cleaned_copies(home: str, env: Mapping[str, str]) -> dict[str, bytes]:
    """Returns the cleaned content of each settings file, by the path at which its tool looks."""
    # For each copy, its tool and the files that it is made of. The later file wins.
    sources = {name: (tool, [join(home, name)]) for name, tool in _IN_HOME.items()}
    for file in _files_at(join(home, ".config/mise/conf.d/")):
        sources[os.path.relpath(file, home)] = harmless_settings.MISE, [file]
    installs = list(_installs_on_path(home, env))
    for each in _IN_INSTALL:
        found = (_files_at(join(install, each.path)) for install in installs)
        in_use = next(filter(None, found), [])
        tool, own = sources.get(each.merged_into, (each.tool, []))
        sources[each.merged_into] = tool, [*own, *in_use] if each.overrides else [*in_use, *own]
    copies = {}
    for name, (tool, files) in sources.items():
        if texts := tuple(text for text in map(text_of, files) if text is not None):
            copies[join(home, name)] = _cleaned(tool, texts)
    if join(home, _MAVEN_COPY) in copies:
        copies[join(home, ".mavenrc")] = _MAVENRC.encode()
    return copies


def text_of(file: str) -> str | None:
    """Returns a file's text, or None if it is unreadable or too large to be settings."""
    with suppress(OSError):
        if os.path.isfile(file) and os.path.getsize(file) <= _MAX_BYTES:
            with open(file, encoding="utf-8-sig", errors="replace") as opened:
                return opened.read()
    return None


def _installs_on_path(home: str, env: Mapping[str, str]) -> Iterator[str]:
    """Yields the installs on PATH whose settings the sandbox hides, in the order of PATH."""
    real = resolver()
    for folder in dict.fromkeys(env.get("PATH", "").split(":")):
        if not folder.startswith("/") or (install := real(parent(normal(folder)))) == home:
            continue
        if is_within(install, [home]) or os.path.exists(join(install, "pyvenv.cfg")):
            yield install


def _files_at(path: str) -> list[str]:
    """Returns the file if it exists, or the TOML and YAML files of a path that ends in `/`."""
    if path.endswith("/"):
        entries = listing(path)
        return sorted(
            each.path for each in entries if each.name.endswith((".toml", ".yml", ".yaml"))
        )
    return [path] if os.access(path, os.F_OK) else []


@lru_cache(maxsize=64)  # parsing takes longer than all the rest of laying out a sandbox
def _cleaned(tool: HarmlessSettings, texts: tuple[str, ...]) -> bytes:
    """Returns one file with the harmless settings of all the texts. Later texts win."""
    settings: ParsedSettings = {}
    for text in texts:
        settings = _merged(settings, tool.read(text))
    return tool.format.write(settings).encode(errors="replace")


def _merged(earlier: ParsedSettings, later: ParsedSettings) -> ParsedSettings:
    """Returns the later settings over the earlier. Lists are joined, as conda joins channels."""
    merged = earlier | later
    for key in earlier.keys() & later.keys():
        if isinstance(earlier[key], dict) and isinstance(later[key], dict):
            merged[key] = _merged(earlier[key], later[key])
        elif isinstance(earlier[key], list) and isinstance(later[key], list):
            merged[key] = [*later[key], *(each for each in earlier[key] if each not in later[key])]
    return merged
