"""A newcomer follows the README, with the real Codex on a scripted model."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest

from tests.support.agents import path_with, report, shell, subscribed
from tests.support.npm import REAL_ENVIRONMENT, needs
from tests.support.world import NoteFile, git, make_repo, wait_for

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(page, language):
    return re.findall(f"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def run(script, cwd, env):
    done = subprocess.run(["sh", "-ec", script], cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def uv_and_its_settings():
    """It reaches packages as this machine does, and is taken from behind any shim."""
    if not shutil.which("uv"):
        needs("uv")
    ask = "uv cache dir; uv run --no-project sh -c 'echo \"$UV\"'"
    cache, program = run(ask, "/", REAL_ENVIRONMENT).splitlines()
    kept = r"^UV_.*INDEX|_CA_|SSL_CERT|_PROXY"
    settings = {k: v for k, v in REAL_ENVIRONMENT.items() if re.search(kept, k, re.IGNORECASE)}
    return program, settings | {
        "UV_CACHE_DIR": cache,
        "UV_PYTHON": os.path.realpath(sys.executable),
    }


@pytest.mark.long
def test_its_commands_take_its_task_to_its_report_and_to_a_merge(tmp_path):
    install, start = blocks("README.md", "sh")
    note, shown = blocks("README.md", "markdown")
    clone, vault, programs = tmp_path / "clone", tmp_path / "vault", Path.home() / ".local/bin"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns(".*", "*.egg-info", "__pycache__"))
    uv, settings = uv_and_its_settings()
    programs.mkdir(parents=True)
    (programs / "uv").symlink_to(uv)
    path = (
        each for each in path_with("codex").split(":") if not shutil.which("council", path=each)
    )
    env = os.environ | {"PATH": ":".join([str(programs), *path])}
    del env["COUNCIL_HOME"]
    assert run(install, clone, env | settings).count(": merged") == 3
    shutil.rmtree(clone)

    (vault / ".obsidian").mkdir(parents=True)
    known = json.dumps({"vaults": {"0": {"path": str(vault)}}})
    NoteFile(Path.home() / ".config/obsidian/obsidian.json").write(known)
    repo = make_repo(tmp_path / "shop", {"Makefile": "test:\n\ttrue\n"})
    init, doctor, watch = start.splitlines()
    with subscribed(tmp_path / "model") as model:
        model.server.sign_in_codex(Path.home())
        env |= model.server.env  # only this is not in the README: it leads to the scripted model
        run(init, repo, env)
        assert (vault / ".obsidian/snippets/council.css").exists()
        model.play(shell(f"echo hello > hello.txt; {report('done')}"), {"say": "Done."})
        assert "codex live: merge: merged" in run(doctor, repo, env)
        work = "mkdir auth; printf 'def locked(tries):\\n    return tries > 5\\n' > auth/lock.py"
        done = report("done", "The sixth try is now refused.")
        model.play(shell(f"{work}; {done}"), {"say": "Done."})
        with subprocess.Popen(["sh", "-c", f"exec {watch}"], cwd=repo, env=env) as daemon:
            try:
                task = NoteFile(vault / "Council/shop/Tasks/Lock accounts.md").write(note)
                wait_for(lambda: task["status"] == "review", lambda: task.text)
                written = NoteFile(vault / "Council/shop/Reports/T-001 attempt 1.md")
                lines = re.sub(r"\d+ s ", "2 s ", written.text).splitlines()
                assert [line for line in shown.splitlines() if line not in lines] == []
                written.tick("Approve")
                wait_for(lambda: task["status"] == "merged", lambda: task.text)
            finally:
                daemon.terminate()
    assert "tries > 5" in git(repo, "show", "main:auth/lock.py")
    assert not list(vault.glob("Council/shop/Inbox/*"))


def test_the_recipes_notes_are_understood(world):
    hunt, assets, overnight = blocks("docs/recipes.md", "markdown")
    steps = {"tasks": [{"key": "a", "title": "Step", "scope": ["a"], "criteria": ["Done"]}]}
    prompts = world.folder / "prompts"
    world.configure(sandbox="off")
    script = f"cat >> {prompts}; echo '{json.dumps(steps)}'"
    world.executor(command=["sh", "-c", script], price_in=1, price_out=1, max_parallel=1)
    world.project.replace("---\n", overnight.removesuffix("---\n"))
    plans = [world.note(f"Council/app/Plans/{n}.md").write(t) for n, t in enumerate((hunt, assets))]
    world.run()
    assert [plan["status"] for plan in plans] == ["review"] * 2, plans[1].text
    assert all(word in prompts.read_text() for word in ("hypothesis", "palette"))
    assert world.inbox("notice") == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_in_the_manual_leads_somewhere(page):
    prose = re.sub(r"^(`{3,}).*?^\1|`.*?`", "", page.read_text(), flags=re.M | re.S)
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / unquote(file) if file else page
        assert target.exists(), file
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
        slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
        assert not anchor or anchor in slugs, f"{file}#{anchor}"
