"""Runs a note's Dataview queries with Dataview's own parser and a modelled executor."""

import json
import os
import subprocess
from pathlib import Path

from tests.support.npm import installed

_TOOL = Path(__file__).parent / "dataview"


def query_results(vault, note):
    modules = installed(json.loads((_TOOL / "package.json").read_text()))
    done = subprocess.run(
        ["node", _TOOL / "dataview-run.js", vault, note],
        env=os.environ | {"NODE_PATH": str(modules)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)["blocks"]
