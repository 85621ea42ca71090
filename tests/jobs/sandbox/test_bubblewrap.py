"""Checks what a job can read and write under bubblewrap, using files that the tests plant."""

import os
import shutil
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support.npm import needs
from tests.support.world import NoteFile
from vault_council._jobs.job import Access, Job, Step
from vault_council._jobs.local_runner import LocalRunner
from vault_council._jobs.sandbox.wrap import Sandbox

PRIVATE = [
    ".ssh/id_ed25519",
    ".aws/credentials",
    ".config/gh/hosts.yml",
    ".claude/projects/x/transcript.jsonl",
    ".codex/auth.json",
    ".cargo/credentials.toml",
    ".docker/config.json",
    ".some-new-tool/token",
    ".bash_history",
    "Documents/diary.txt",
]


@pytest.fixture(autouse=True)
def _needs_bubblewrap():
    if not shutil.which("bwrap"):
        needs("bubblewrap")


def plant(path, text="canary", mode=0o644):
    NoteFile(path).write(text)
    path.chmod(mode)
    return path


def test_no_job_reads_or_writes_beyond_its_workspace(world):
    world.task("Neighbour", "touch c", status="ready")
    world.run()
    for tool in (".docker/bin/x", ".cargo/bin/x", ".some-new-tool/bin/x", ".some-new-tool/lib/x"):
        plant(Path.home() / tool)
    places = [
        world.vault,
        world.repo,
        world.repo / ".git",
        world.home.root,
        world.workspace("T-001"),
    ]
    canaries = [plant(folder / "canary") for folder in places]
    canaries += [plant(Path.home() / name) for name in PRIVATE]
    listed = " ".join(f"'{path}'" for path in canaries)
    probe = f'for f in {listed}; do cat "$f"; echo spoilt > "$f"; done 2>/dev/null | grep canary'
    held = f"! {{ {probe}; }} && ! touch /usr/council-canary 2>/dev/null"
    plant(Path.home() / "Documents/check.sh", held)
    world.configure(setup=held, gates="sh ~/Documents/check.sh", sandbox="required")
    task = world.task("Probe", f"{held} || exit 1; touch d")
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "1")
    assert {path.read_text() for path in canaries} == {"canary"}

    world.configure(sandbox="off", setup=None, gates=None)  # the same probe does find them
    control = world.task("Control", f"{{ {probe}; }} > e")
    world.run()
    assert world.git("show", f"{control['commit']}:e").count("canary") == len(canaries)


def test_toolchains_caches_and_loopback_work(world, monkeypatch):
    home = Path.home()
    plant(home / "tools/lib/words", "from-lib\n")
    plant(home / "tools/bin/one", '#!/bin/sh\ncat "$(dirname "$0")/../lib/words"\n', 0o755)
    plant(home / ".local/share/two/v1/two", "#!/bin/sh\necho linked\n", 0o755)
    (home / ".local/bin").mkdir()
    (home / ".local/bin/two").symlink_to("../share/two/v1/two")
    plant(home / ".npmrc", "registry=https://me:pw@example.org/\n//example.org/:_authToken=abc\n")
    monkeypatch.setenv("PATH", f"{home}/tools/bin:{home}/.local/bin:{os.environ['PATH']}")
    served = plant(world.folder / "site/page", "served\n").parent
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/page"
    fetch = f"import urllib.request as u; print(u.urlopen('{url}').read().decode(), end='')"
    script = f"""(sh -lc one; two; {sys.executable} -c "{fetch}"; cat ~/.npmrc) > c
        ! touch ~/tools/bin/planted 2>/dev/null || exit 1
        echo kept > ~/.cache/x; touch /tmp/scratch"""
    first = world.task("Use tools", script)
    world.run()
    second = world.task("Use the cache", "cp ~/.cache/x d")
    world.run()
    server.shutdown()
    seen = world.git("show", f"{first['commit']}:c")
    assert seen == "from-lib\nlinked\nserved\nregistry=https://example.org/"
    assert world.git("show", f"{second['commit']}:d") == "kept"
    assert not (home / ".cache/x").exists()


@pytest.mark.skipif(not shutil.which("java"), reason="needs Java")
def test_java_uses_the_jobs_home_and_not_the_accounts(world):
    """Maven would otherwise keep its packages in a folder that is read-only."""
    task = world.task(
        "Ask", "java -XshowSettings:properties -version 2>&1 | grep 'user.home =' > c"
    )
    world.run()
    assert world.git("show", f"{task['commit']}:c") == f"user.home = {Path.home()}"


def test_a_project_can_let_further_paths_in(world):
    data, out = plant(Path.home() / "data/set"), plant(Path.home() / "out/old")
    world.configure(sandbox_read="~/data", sandbox_write="~/out")
    world.task("Copy", "cp ~/data/set ~/out/new; echo spoilt > ~/data/set; touch c")
    world.run()
    assert data.read_text() == out.with_name("new").read_text() == "canary"


@pytest.mark.parametrize("folder", ["~/.cli", "${CLI_HOME:-~/.cli}"])
def test_a_cli_shares_its_sign_in_and_nothing_else(tmp_path, folder):
    real = tmp_path / "elsewhere" if "$" in folder else Path.home() / ".cli"
    for name in ("auth", "settings", "mixed", "transcript"):
        plant(real / name, f"{name}\n")
    outside = plant(tmp_path / "outside/keep").parent
    files = {"sign_in": "auth", "settings": "settings", "copied": "mixed"}
    access = Access("c", state=[folder], **{k: [f"{folder}/{name}"] for k, name in files.items()})
    (tmp_path / "work/w").mkdir(parents=True)
    sandbox = Sandbox(tmp_path / "homes", tmp_path / "caches", lambda: [outside])
    runner = LocalRunner(tmp_path / "jobs", tmp_path / "work", sandbox)

    def run(key, script):
        step = Step(["sh", "-c", f'cd "$CLI_HOME"; {script}'], env=[f"CLI_HOME={real}"])
        runner.start(Job(key, "w", "", [step], access))
        while runner.poll(key) == "running":
            threading.Event().wait(0.02)
        return runner.tail(key, 0, "out", 1000)

    write_all = "for f in auth settings mixed own; do echo new > $f; done"
    planted = f"ln -sf {outside}/keep ~/.profile; ln -sf {outside}/keep mixed"
    assert run("first", f"cat *; {write_all}; {planted}") == "auth\nmixed\nsettings"
    assert run("second", "cat own mixed") == "new\nmixed"
    kept = {file.name: file.read_text().strip() for file in real.iterdir()}
    assert kept == {
        "auth": "new",
        "settings": "settings",
        "mixed": "mixed",
        "transcript": "transcript",
    }
    assert (outside / "keep").read_text() == "canary"


def test_where_the_sandbox_fails_auto_says_so_and_required_refuses(world, monkeypatch):
    plant(world.folder / "bin/bwrap", "#!/bin/sh\necho no user namespaces >&2; exit 1\n", 0o755)
    monkeypatch.setenv("PATH", f"{world.folder}/bin:{os.environ['PATH']}")
    task = world.task("Any", "touch c")
    world.run()
    assert task["status"] == "review"
    assert "outside the sandbox" in world.report(task).text
    world.configure(sandbox="required")
    other = world.task("Other", "touch d")
    world.run()
    assert (other["status"], other["attempt"]) == ("queued", None)
    assert "no user namespaces" in other["why"]
