import shutil
import subprocess
import sys

import pytest

from tests.support.world import commit, git, make_repo
from vault_council._git.repository import repository
from vault_council._project_commands.detect import detect_commands


def test_only_what_is_committed_on_the_base_counts(tmp_path):
    package = '\ufeff{"scripts": {"test": "x"},\r\n"dependencies": {}}'
    repo = make_repo(tmp_path / "repo", {"package.json": package, "lost.gif": "GIF"})
    (repo / "package-lock.json").write_text("{}")
    blob = git(repo, "rev-parse", "HEAD:lost.gif")
    (repo / ".git/objects" / blob[:2] / blob[2:]).unlink()  # as in a partial clone
    assert detect_commands(repository(repo), "main").setup == ["npm install --no-package-lock"]
    assert detect_commands(repository(repo), "unborn").gates == []


def test_the_python_syntax_gate_fails_on_a_file_that_no_test_imports(tmp_path):
    repo = make_repo(tmp_path / "repo", {"setup.py": "", "app/a.py": "", "{{name}}/b.py": "{% %}"})
    gate = detect_commands(repository(repo), "main").gates[0]
    command = gate.partition("&& python")[2]

    def passes():
        return not subprocess.run(f"'{sys.executable}' {command}", shell=True, cwd=repo).returncode

    assert passes()
    commit(repo, {"app/unused.py": "def broken(\n"})
    assert not passes()


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_the_javascript_syntax_gate_skips_what_node_cannot_parse_today(tmp_path):
    files = {"package.json": '{"main": "a.js", "type": "module"}', "a.js": "export default 1"}
    files |= {"old/package.json": "{}", "old/b.js": "#!/bin/node\nreturn", "newer.js": "let x := 1"}
    repo = make_repo(tmp_path / "repo", files)
    gate = detect_commands(repository(repo), "main").gates[0]
    assert gate == "git ls-files -z '*.js' '*.[cm]js' ':!newer.js' | xargs -0 -n1 node --check"
    assert subprocess.run(gate, shell=True, cwd=repo).returncode == 0
    commit(repo, {"unused.js": "function broken("})
    assert subprocess.run(gate, shell=True, cwd=repo).returncode != 0
