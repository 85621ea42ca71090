"""Recognises the CLI behind an ACP command, whose sign-in and settings the sandbox must show."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from vault_council._executors.manifest import Manifest, manifest_of, manifests
from vault_council._notes.kinds import Executor


def owner_of(executor: Executor) -> Manifest:
    """Returns the manifest whose `files` and `repo_hooks` apply to this executor."""
    known = manifests()
    if executor.adapter == "acp":
        for manifest in known.values():
            if manifest.program and _runs(executor.command, manifest.program):
                return manifest
    return manifest_of(executor)


def _runs(command: Sequence[str], program: str) -> bool:
    """Tells whether the command runs the program, directly or through an ACP bridge.

    An example of a bridge is `npx @agentclientprotocol/codex-acp`.
    """
    names = [PurePath(word).name for word in command]
    bridge = re.compile(rf"{re.escape(program)}(-\w+)?-acp(@.*)?")
    return names[:1] == [program] or any(map(bridge.fullmatch, names))
