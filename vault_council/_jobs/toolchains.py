"""Finds the programs under a hidden folder that a sandboxed job needs to see."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

_IN_HOME = (
    *(
        ".nvm",
        ".fnm",
        ".volta",
        ".pyenv",
        ".rbenv",
        ".rustup",
        ".asdf",
        ".sdkman",
        ".tool-versions",
    ),
    *(".local/bin", ".local/lib", ".local/pipx", ".local/share/pipx", ".local/share/fnm", "go/bin"),
    *(".local/share/uv/python", ".local/share/uv/tools", ".local/share/mise", ".config/mise"),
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


def toolchains(home: Path, env: Mapping[str, str], shared: Collection[Path]) -> Iterator[Path]:
    """`shared` folders hold more than a toolchain, so only parts of them are given."""
    yield from (home / name for name in _IN_HOME)
    yield from (Path(value) for name, value in env.items() if _VARIABLE.fullmatch(name))
    on_path = [Path(each) for each in env.get("PATH", "").split(os.pathsep) if each not in _SYSTEM]
    for folder in dict.fromkeys([*on_path, *home.glob(".*/bin")]):
        if folder.is_absolute():
            yield from install_parts(folder, home, shared)
            with suppress(OSError), os.scandir(folder) as listing:
                for link in [entry.path for entry in listing if entry.is_symlink()]:
                    yield from program_parts(Path(link), home, shared)


def program_parts(program: Path, home: Path, shared: Collection[Path]) -> Iterator[Path]:
    """What a program needs in order to start, through each link that leads to it."""
    for _ in range(8):
        yield program
        installed = program.parent.name in _BINS or "node_modules" in program.parts
        # A script among the person's documents does not lay open those beside it.
        if installed or not program.is_relative_to(home) or program.is_relative_to(home / ".local"):
            yield from install_parts(program.parent, home, shared)
        if not program.is_symlink():
            return
        program = Path(os.path.normpath(program.parent / os.readlink(program)))


def install_parts(folder: Path, home: Path, shared: Collection[Path]) -> list[Path]:
    if "node_modules" in folder.parts:
        return [Path(*folder.parts[: folder.parts.index("node_modules") + 1])]
    parent = folder.parent
    if folder.name not in _BINS or parent in shared:
        return [folder]
    parts = [parent / part for part in _PARTS_OF_AN_INSTALL if (parent / part).exists()]
    # A tool's dot folder may hold its token too, beside its code.
    is_dot_folder = parent.parent == home and parent.name.startswith(".")
    whole = parent / "pyvenv.cfg" in parts or (parts and not is_dot_folder)
    return [parent] if whole else [folder, *parts]


def paths_named(words: Sequence[str], home: Path) -> list[Path]:
    """The existing absolute paths in arguments or shell commands."""
    words = [_HOME.sub(lambda _: f"{home}/", word) for word in words]
    found = (path for word in words for path in (word, *_ABSOLUTE_PATH.findall(word)))
    return [Path(os.path.normpath(p)) for p in found if p.startswith("/") and os.path.exists(p)]


def is_program(path: Path) -> bool:
    return path.is_file() and (path.suffix in _SCRIPTS or os.access(path, os.X_OK))
