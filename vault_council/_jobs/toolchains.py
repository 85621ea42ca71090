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
_PARTS_OF_AN_INSTALL = ("lib", "libexec", "versions", "installs", "pyvenv.cfg")
_ABSOLUTE_PATH = re.compile(r"""(?<![\w/.:~])/[^\s'";|&<>()$`]+|(?<=["'])/[^"'\n]+""")
_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".jar")


def toolchains(home: Path, env: Mapping[str, str], shared: Collection[Path]) -> Iterator[Path]:
    """`shared` folders hold more than a toolchain, so only parts of them are given."""
    yield from (home / name for name in _IN_HOME)
    yield from (Path(value) for name, value in env.items() if _VARIABLE.fullmatch(name))
    on_path = [Path(each) for each in env.get("PATH", "").split(os.pathsep) if each not in _SYSTEM]
    for folder in dict.fromkeys([*on_path, *home.glob(".*/bin")]):
        if folder.is_absolute():
            yield install_root(folder, home, shared)
            with suppress(OSError), os.scandir(folder) as listing:
                for link in [entry.path for entry in listing if entry.is_symlink()]:
                    yield from program_parts(Path(link), home, shared)


def program_parts(program: Path, home: Path, shared: Collection[Path]) -> Iterator[Path]:
    """What a program needs in order to start, through each link that leads to it."""
    for _ in range(8):
        root = install_root(program.parent, home, shared)
        yield program if root in shared else root
        if not program.is_symlink():
            return
        program = Path(os.path.normpath(program.parent / os.readlink(program)))


def install_root(folder: Path, home: Path, shared: Collection[Path]) -> Path:
    if "node_modules" in folder.parts:
        return Path(*folder.parts[: folder.parts.index("node_modules") + 1])
    parent = folder.parent
    if folder.name not in ("bin", "sbin", "shims") or parent in shared:
        return folder
    is_dot_folder = parent.parent == home and parent.name.startswith(".")
    is_install = is_dot_folder or any((parent / part).exists() for part in _PARTS_OF_AN_INSTALL)
    return parent if is_install else folder


def paths_named(words: Sequence[str]) -> list[Path]:
    """The existing absolute paths in arguments or shell commands."""
    found = (path for word in words for path in (word, *_ABSOLUTE_PATH.findall(word)))
    return [Path(os.path.normpath(p)) for p in found if p.startswith("/") and os.path.exists(p)]


def is_program(path: Path) -> bool:
    return path.is_file() and (path.suffix in _SCRIPTS or os.access(path, os.X_OK))
