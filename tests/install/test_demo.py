"""Tests `council demo --live` and `--watch`. tests/test_install.py runs the plain demo."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.agents import connect, path_with, report, scripted, shell
from tests.support.world import NoteFile, git, wait_for

pytestmark = pytest.mark.long

DEMO = [sys.executable, "-m", "vault_council", "demo"]


def in_the_demo(pattern):
    (found,) = Path(os.environ["TMPDIR"]).glob(f"council-demo-*/{pattern}")
    return found


def test_live_has_the_real_codex_do_the_work(tmp_path):
    with scripted(tmp_path / "model") as model:
        connect("codex", model)
        # The demo writes its own executor note, so the key has to be given as a sign-in.
        config = Path.home() / ".codex/config.toml"
        config.write_text(config.read_text().replace('env_key = "MOCK_KEY"', ""))
        config.with_name("auth.json").write_text('{"OPENAI_API_KEY": "dummy"}')
        work = f"echo '# by codex' | tee -a hello.py farewell.py main.py; {report('done')}"
        model.play(*[shell(work), {"say": "Finished."}] * 2)
        env = {"PATH": path_with("codex"), "HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
        done = subprocess.run(
            [*DEMO, "--live"], env=os.environ | env, capture_output=True, text=True
        )
    assert done.returncode == 0, done.stdout + done.stderr
    for name in ("hello.py", "farewell.py", "main.py"):
        assert "# by codex" in git(in_the_demo("greeter"), "show", f"main:{name}")


def test_watch_links_to_a_draft_and_stays_up_to_run_it(tmp_path):
    printed = tmp_path / "printed"
    with printed.open("w") as out, subprocess.Popen([*DEMO, "--watch"], stdout=out) as demo:
        try:
            wait_for(lambda: "obsidian://open?" in printed.read_text(), printed.read_text)
            task = NoteFile(in_the_demo("vault/Council/greeter/Tasks/*Explain*"))
            task.set(status="ready")
            wait_for(lambda: task["status"] == "review", printed.read_text)
        finally:
            demo.terminate()
