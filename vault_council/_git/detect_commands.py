"""Guesses a repo's setup commands and gates from the files in its root folder."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

_NODE_INSTALLS = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
    "bun.lock": ("bun", "bun install --frozen-lockfile"),
    "package-lock.json": ("npm", "npm ci"),
}
_PYTHON_INSTALLS = {
    "uv.lock": ("uv run", "uv sync"),
    "poetry.lock": ("poetry run", "poetry install"),
}
_TESTS_BY_FILE = {"Cargo.toml": "cargo test", "go.mod": "go test ./...", "pom.xml": "mvn -q test"}


@dataclass
class DetectedCommands:
    """The setup commands and gates that were guessed for a repo."""

    setup: list[str] = field(default_factory=list)
    gates: list[str] = field(default_factory=list)


def detect_commands(repo: Path) -> DetectedCommands:
    """Returns the commands for each build tool whose files are in the repo's root folder."""
    detected = DetectedCommands()
    _add_node_commands(repo, detected)
    _add_python_commands(repo, detected)
    detected.gates += [gate for name, gate in _TESTS_BY_FILE.items() if (repo / name).exists()]
    if not detected.gates and re.search(r"^test:", _text(repo / "Makefile"), re.MULTILINE):
        detected.gates.append("make test")
    return detected


def _add_node_commands(repo: Path, detected: DetectedCommands) -> None:
    """Adds the install command and the lint, typecheck and test scripts of a Node project."""
    with suppress(ValueError, AttributeError, TypeError):  # a malformed file just gives no guess
        package = json.loads(_text(repo / "package.json"))
        locked = (each for name, each in _NODE_INSTALLS.items() if (repo / name).exists())
        tool, install = next(locked, ("npm", "npm install --no-package-lock"))
        is_monorepo = "workspaces" in package or (repo / "pnpm-workspace.yaml").exists()
        if is_monorepo or package.keys() & {"dependencies", "devDependencies"}:
            detected.setup.append(install)
        scripts = package.get("scripts", {})
        detected.gates += [
            f"{tool} run {name}"
            for name in ("lint", "typecheck", "test")
            if name in scripts and "no test specified" not in scripts[name]
        ]


def _add_python_commands(repo: Path, detected: DetectedCommands) -> None:
    """Adds the install command, ruff and pytest, where a Python project uses them."""
    locked = (each for name, each in _PYTHON_INSTALLS.items() if (repo / name).exists())
    run, install = next(locked, ("python3 -m", None))
    if install:
        detected.setup.append(install)
    project = _text(repo / "pyproject.toml")
    if "[tool.ruff" in project:
        detected.gates.append(f"{run} ruff check")
    if "pytest" in project or (repo / "pytest.ini").exists() or any(repo.glob("tests/test_*.py")):
        detected.gates.append(f"{run} pytest -q")


def _text(file: Path) -> str:
    """Returns the file's text, or an empty string if it is missing."""
    return file.read_text("utf-8-sig", errors="replace") if file.is_file() else ""
