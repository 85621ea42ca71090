"""The plugin's hooks as Claude Code runs them, and stand-ins for a desktop's own programs."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


def hook_command(event):
    hooks = json.loads((ROOT / "vault_kit/plugin/hooks.json").read_text())["hooks"]
    return hooks[event][0]["hooks"][0]["command"]


def hook(event, folder, payload=None, **env):
    given = {
        "CLAUDE_PLUGIN_ROOT": str(ROOT),
        "CLAUDE_PLUGIN_DATA": str(Path.home() / "plugin data"),
        "CLAUDE_PROJECT_DIR": str(folder),
    }
    done = subprocess.run(
        ["sh", "-c", hook_command(event)],
        input=json.dumps(payload or {}),
        env=os.environ | given | env,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def stand_in(monkeypatch, name, script=""):
    """Puts a program first on the PATH. Returns the file in which it notes each call."""
    program = Path.home() / "stand-ins" / name
    program.parent.mkdir(exist_ok=True)
    calls = program.with_name(f"{name}.calls")
    calls.touch()
    program.write_text(f'#!/bin/sh\necho "$*" >> "{calls}"\n{script}\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    return calls
