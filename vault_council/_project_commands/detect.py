"""Reads a repo's base branch and this machine, and has the rules propose commands for them."""

import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from vault_council._git.repository import Repository
from vault_council._project_commands.rules.inputs import (
    InstalledTools,
    JavaScriptFile,
    ProposedCommands,
    RepoFiles,
)
from vault_council._project_commands.rules.propose import propose

_PROGRAMS = ("uv", "poetry", "pipx", "pdm", "pipenv", "pnpm", "yarn", "bun", "just", "mvn")
_MAX_FILE_BYTES = 5_000_000
# It compiles each file, and runs none.
_PARSE_WITH_NODE = """
const vm = require("vm"), failed = [];
for (const [path, text, isModule] of JSON.parse(require("fs").readFileSync(0, "utf8"))) {
  try {
    if (isModule) new vm.SourceTextModule(text);
    else vm.compileFunction(text.replace(/^#!.*/, ""), ["exports", "require", "module"]);
  } catch {
    failed.push(path);
  }
}
console.log(JSON.stringify(failed));
"""


def detect_commands(repo: Repository, base: str) -> ProposedCommands:
    """Returns the commands for what is committed on `base`, since a workspace has nothing else.

    It runs none of the repo's code.
    """
    if not (commit := repo.tip(base)):
        return ProposedCommands()
    blobs = {}
    for row in repo.git("ls-tree", "-r", "-l", "-z", commit).fields:
        details, _, path = row.partition("\t")
        _, kind, blob, size = details.split()
        if kind == "blob" and size.isdigit() and int(size) <= _MAX_FILE_BYTES:
            blobs[path] = blob
    return propose(RepoFiles(blobs, partial(_texts, repo, blobs)), _this_machine())


def _texts(repo: Repository, blobs: dict[str, str], paths: Sequence[str]) -> list[str]:
    """Returns the texts of these files, using one git process."""
    wanted = "".join(f"{blobs[path]}\n" for path in paths).encode()
    data = repo.git("cat-file", "--batch=%(objectsize)", stdin=wanted).data
    texts, at = [], 0
    for _ in paths:
        start = data.index(b"\n", at) + 1
        end = start + int(data[at:start])
        texts.append(data[start:end].decode("utf-8-sig", errors="replace"))
        at = end + 1
    return texts


def _this_machine() -> InstalledTools:
    machine = InstalledTools(
        frozenset(filter(shutil.which, _PROGRAMS)),
        is_windows=sys.platform == "win32",
        unparsable=_unparsable,
    )
    folder = Path(shutil.which("python3") or "").parent
    if folder.name != "shims" or not (versions := folder.with_name("versions")).is_dir():
        return machine
    chosen = folder.with_name("version")  # what `pyenv global` has set
    return replace(
        machine,
        pyenv_versions=tuple(each.name for each in versions.iterdir()),
        pyenv_global=tuple(chosen.read_text("utf-8").split()) if chosen.exists() else ("system",),
    )


def _unparsable(files: Sequence[JavaScriptFile]) -> list[str]:
    """Returns the paths of the files that Node cannot parse, which is all if it cannot be run."""
    command = ["node", "--experimental-vm-modules", "--eval", _PARSE_WITH_NODE]
    try:
        done = subprocess.run(
            command, input=json.dumps(files).encode(), capture_output=True, check=True, timeout=60
        )
        return list(json.loads(done.stdout))
    except (OSError, subprocess.SubprocessError, ValueError):
        return [each.path for each in files]
