import subprocess
import sys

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
