"""How a command line is adapted for Windows. These tests run on any system."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.npm import needs
from vault_council._jobs.start_process import for_windows


def plant(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.mark.parametrize("target", ["cli.js", "cli.exe"])
def test_a_shim_that_npm_wrote_is_run_without_cmd(tmp_path, target):
    if not (npm := shutil.which("npm")):
        needs("npm")
    program = tmp_path / "my tools/node_modules/agent" / target
    plant(tmp_path, program, "node/node.exe")
    program.write_text("#!/usr/bin/env node\n" if target == "cli.js" else "MZ")
    writer = Path(npm).resolve().parents[1] / "node_modules/cmd-shim"
    if not writer.exists():
        pytest.skip("this npm keeps its modules elsewhere")
    code = "require(process.argv[1])(...process.argv.slice(2))"
    subprocess.run(["node", "-e", code, writer, program, tmp_path / "my tools/agent"], check=True)
    path = os.pathsep.join([str(tmp_path / "my tools"), str(tmp_path / "node")])
    node = [str(tmp_path / "node/node.exe")] * (target == "cli.js")
    assert for_windows(["agent", '{"a": "b&c"}'], path) == [*node, str(program), '{"a": "b&c"}']


def test_another_batch_file_gets_only_arguments_that_stay_text(tmp_path):
    plant(tmp_path, "agent.bat")
    assert for_windows(["agent", "a b"], str(tmp_path)) == [str(tmp_path / "agent.bat"), "a b"]
    for argument in ("a&b", "%PATH%", 'a"b', "a\nb"):
        with pytest.raises(ValueError, match="batch file"):
            for_windows(["agent", argument], str(tmp_path))


@pytest.mark.parametrize("folder", ["cmd", "mingw64/bin"])
def test_the_shell_is_the_one_that_git_brings(tmp_path, folder):
    plant(tmp_path, f"Git/{folder}/git.exe", "Git/bin/sh.exe")
    found = for_windows(["sh", "-c", "true"], str(tmp_path / "Git" / folder))
    assert found == [str(tmp_path / "Git/bin/sh.exe"), "-c", "true"]


def test_a_program_is_never_taken_from_the_workspace(tmp_path, monkeypatch):
    plant(tmp_path, "agent.exe")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="not found"):
        for_windows(["agent"], os.pathsep.join(["", "."]))
