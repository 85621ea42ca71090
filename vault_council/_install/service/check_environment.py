"""Finds what works in a shell but would not in the service, whose environment is smaller.

It runs itself as a program under that environment, and prints the gaps as JSON.
"""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from vault_council._executors.health import Probed
from vault_council._executors.probe import probe
from vault_council._install.service import folder_access
from vault_council._jobs.environment import read_by
from vault_council._notes.catalog import Catalog
from vault_council._notes.kinds import Executor
from vault_council._snapshot.command_session import open_session
from vault_council._state.home import VaultHome


def problems_under(
    env: dict[str, str], home: VaultHome, catalog: Catalog, unready: Collection[str]
) -> list[str]:
    """Returns each problem that the service would have under `env`, worded to follow its name.

    `unready` names the executors that do not work in the shell either, which are left out.
    """
    refused = folder_access.gaps(home)  # the subprocess has our access, not the service's
    command = [sys.executable, "-P", "-m", __name__, str(home.vault), *unready]
    done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        return [*refused, f"cannot start: {done.stderr.decode(errors='replace').strip()[-200:]}"]
    return [*refused, *_programs(catalog, env), *_variables(catalog, env), *json.loads(done.stdout)]


def _programs(catalog: Catalog, env: dict[str, str]) -> Iterator[str]:
    """Yields a problem for each needed program that is on our PATH, but not on the service's."""
    settings = [project.settings for project in catalog.projects.values()]
    lines = [line for each in settings for line in (*each.setup, *each.gates, *each.after_merge)]
    uses_github = any(each.merge == "pr" or each.issues_label for each in settings)
    ours = ("git", "bwrap", "gh") if uses_github else ("git", "bwrap")
    for program in sorted({*ours, *(word for line in lines for word in line.split()[:1])}):
        if shutil.which(program) and not shutil.which(program, path=env.get("PATH", os.defpath)):
            yield f"does not find {program} on its PATH"


def _variables(catalog: Catalog, env: dict[str, str]) -> Iterator[str]:
    """Yields a problem for each variable that an `env` reads, and that the service lacks."""
    users = [(name, executor.env) for name, executor in _enabled(catalog)]
    users += [(f"the project {key}", each.settings.env) for key, each in catalog.projects.items()]
    for name, settings in users:
        for variable in sorted(read_by(settings) & os.environ.keys() - env.keys()):
            yield f"is not given ${variable}, which {name} uses"


def _enabled(catalog: Catalog) -> list[tuple[str, Executor]]:
    """Returns the enabled executors that run on this machine."""
    executors = sorted(catalog.executors.items())
    return [(name, each) for name, each in executors if each.enabled and not each.queue]


def _unready(home: VaultHome, left_out: Collection[str]) -> Iterator[str]:
    """Probes each executor in this process's environment, and yields the problems."""
    with open_session(home) as session:
        executors = _enabled(session.snapshot().catalog)
    for name, executor in executors:
        if name not in left_out and (gap := Probed(at=0, found=probe(executor)).gap):
            yield f"finds that {name} {gap}"


if __name__ == "__main__":
    print(json.dumps(list(_unready(VaultHome(Path(sys.argv[1])), sys.argv[2:]))))
