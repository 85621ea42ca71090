"""Finds the programs under a hidden folder that a sandboxed job needs to see."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from vault_council._jobs.sandbox.paths import is_within, join, name, normal, parent

_IN_HOME = (
    *(".nvm", ".fnm", ".volta", ".pyenv", ".rbenv", ".asdf", ".sdkman", ".tool-versions"),
    *(".rustup/toolchains", ".rustup/update-hashes"),
    *(".local/bin", ".local/lib", ".local/pipx", ".local/share/pipx", ".local/share/fnm", "go/bin"),
    *(".local/share/uv/python", ".local/share/uv/tools", ".local/share/mise"),
)
_VARIABLE = re.compile(
    r"(JAVA|ANDROID|RUSTUP|VOLTA)_HOME|(PYENV|RBENV|DOTNET|UE)_ROOT|GOROOT|NVM_DIR"
    r"|(ASDF|MISE)_DATA_DIR|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|\w+_CA_BUNDLE"
)
_SYSTEM = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")
_BINS = ("bin", "sbin", "shims")
_PARTS_OF_AN_INSTALL = (
    *("lib", "lib64", "libexec", "share", "include", "versions", "installs", "toolchains"),
    "pyvenv.cfg",
)
_ABSOLUTE_PATH = re.compile(r"""(?<![\w/.:~])/[^\s'";|&<>()$`]+|(?<=["'])/[^"'\n]+""")
_HOME = re.compile(r"(?<![\w/])(?:~|\$HOME|\$\{HOME\})/")
_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".jar")


def toolchains(home: str, env: Mapping[str, str], shared: Collection[str]) -> Iterator[str]:
    """Yields the paths of the toolchains in the home folder, on PATH, and named by variables.

    A folder in `shared` holds more than a toolchain, so only parts of it are yielded.
    """
    yield from (join(home, each) for each in _IN_HOME)
    yield from (normal(value) for each, value in env.items() if _VARIABLE.fullmatch(each))
    on_path = [normal(each) for each in env.get("PATH", "").split(":") if each not in _SYSTEM]
    in_home = [join(e.path, "bin") for e in listing(home) if e.name.startswith(".")]
    folders = dict.fromkeys([*on_path, *filter(os.path.isdir, in_home)])
    for folder in [each for each in folders if each.startswith("/")]:
        for link in (entry.path for entry in listing(folder) if entry.is_symlink()):
            for program in _links_from(link):
                yield program
                if _is_installed(program, home):
                    folders[parent(program)] = None
    for folder in folders:
        if folder.startswith("/"):
            yield from _install_parts(folder, home, shared)


def program_parts(program: str, home: str, shared: Collection[str]) -> Iterator[str]:
    """Yields the paths that a program needs in order to start."""
    for each in _links_from(program):
        yield each
        if _is_installed(each, home):
            yield from _install_parts(parent(each), home, shared)


def _links_from(program: str) -> Iterator[str]:
    """Yields the program's path, and then each step of its chain of links."""
    for _ in range(8):
        yield program
        try:
            program = normal(os.path.join(parent(program), os.readlink(program)))
        except OSError:
            return


def _is_installed(program: str, home: str) -> bool:
    """Returns whether the program is part of an install, which may then be shown with it.

    A script among the person's documents is not, so the files beside it stay hidden.
    """
    if name(parent(program)) in _BINS or "node_modules" in program.split("/"):
        return True
    return not is_within(program, [home]) or is_within(program, [join(home, ".local")])


def _install_parts(folder: str, home: str, shared: Collection[str]) -> list[str]:
    """Returns the paths to show for a folder of programs: its whole install, or the safe parts."""
    before, modules, _ = f"{folder}/".partition("/node_modules/")
    if modules:
        return [f"{before}/node_modules"]
    top = parent(folder)
    if name(folder) not in _BINS or top in shared:
        return [folder]
    parts = [path for part in _PARTS_OF_AN_INSTALL if os.access(path := join(top, part), os.F_OK)]
    # A tool's dot folder may hold its token too, beside its code.
    is_dot_folder = parent(top) == home and name(top).startswith(".")
    whole = join(top, "pyvenv.cfg") in parts or (parts and not is_dot_folder)
    return [top] if whole else [folder, *parts]


def paths_named(words: Sequence[str], home: str) -> list[str]:
    """Returns the existing absolute paths that these arguments or shell commands mention."""
    words = [_HOME.sub(lambda _: f"{home}/", word) for word in words]
    found = (path for word in words for path in (word, *_ABSOLUTE_PATH.findall(word)))
    return [normal(path) for path in found if path.startswith("/") and os.path.exists(path)]


def is_program(path: str) -> bool:
    """Returns whether the path is an executable file, or has a script's suffix."""
    return os.path.isfile(path) and (path.endswith(_SCRIPTS) or os.access(path, os.X_OK))


def listing(folder: str) -> list[os.DirEntry[str]]:
    """Returns what is in a folder, or nothing if it cannot be listed."""
    with suppress(OSError), os.scandir(folder) as entries:
        return list(entries)
    return []
