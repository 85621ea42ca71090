"""The real Claude Code and Codex as the chair. Only the model is scripted."""

import json
import os
import shutil
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest

from tests.support.agents import connect, scripted, shell
from tests.support.hosts import ROOT
from tests.support.npm import REAL_ENVIRONMENT, needs
from tests.support.world import PATIENCE, git, make_repo
from vault_council._executors.scripted_model.server import blocks
from vault_council._mcp.server import TOOLS

COLOUR = "[ -e .council/ANSWER.md ] || ask Which?; grep -o teal .council/ANSWER.md > colour.txt"
PLUGIN = "mcp__plugin_council_council"
COMMANDS = "plan run status answer review merge ask compare offload chair accounts savings defect"
COMMANDS += " setup doctor debate convene"


@pytest.fixture
def model(tmp_path):
    with scripted(tmp_path / "model") as model:
        yield model


def environment(name, model):
    # On a busy machine the server may take longer to start than Claude Code waits by default.
    patience = dict.fromkeys(("MCP_TIMEOUT", "MCP_CONNECT_TIMEOUT_MS"), str(PATIENCE * 1000))
    return os.environ | patience | dict(each.split("=", 1) for each in connect(name, model)["env"])


def run(*command, env, cwd=None, given=""):
    done = subprocess.run(
        command, env=env, cwd=cwd, input=given, capture_output=True, text=True, timeout=3 * PATIENCE
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def chat(prompt, *options, env, cwd):
    """The session's first event, and the tools' results."""
    message = json.dumps({"type": "user", "message": {"role": "user", "content": prompt}})
    streams = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
    said = run("claude", "-p", *streams, *options, env=env, cwd=cwd, given=f"{message}\n")
    events = list(map(json.loads, said.splitlines()))
    parts = [b for e in events if e["type"] == "user" for b in e["message"]["content"]]
    results = [block for block in parts if "tool_use_id" in block]
    assert not any(block.get("is_error") for block in results), results
    start = next(event for event in events if event.get("subtype") == "init")
    return start, [json.loads(blocks(each["content"])[0]["text"]) for each in results]


def call(server, tool, **arguments):
    return {"tool": f"{server}__council_{tool}", "input": arguments}


def offline_uv():
    """The packages come from the cache that `uv sync` filled, and uv from behind any shim."""
    if not shutil.which("uv"):
        needs("uv")
    cache = run("uv", "cache", "dir", env=REAL_ENVIRONMENT).strip()
    uv = run("uv", "run", "--no-project", "sh", "-c", 'echo "$UV"', env=REAL_ENVIRONMENT).strip()
    (Path.home() / ".local/bin").mkdir(parents=True)
    (Path.home() / ".local/bin/uv").symlink_to(uv)
    return {"UV_CACHE_DIR": cache, "UV_OFFLINE": "1", "UV_PYTHON": os.path.realpath(sys.executable)}


def install_plugin(clone, url, env):
    """From a git URL, since Claude Code runs a copy of that, but reads a folder in place."""
    names = git(ROOT, "ls-files", "--cached", "--others", "--exclude-standard").splitlines()
    make_repo(clone, {name: (ROOT / name).read_bytes() for name in names if (ROOT / name).exists()})
    (clone / "vault_kit/plugin/bin/council").chmod(
        (ROOT / "vault_kit/plugin/bin/council").stat().st_mode
    )
    git(clone, "commit", "--quiet", "--all", "--message", "Keep the mode")
    git(clone, "config", "--global", f"url.{clone.as_uri()}.insteadOf", url)
    for manifest in (clone / ".claude-plugin").iterdir():
        run("claude", "plugin", "validate", "--strict", manifest, env=env)
    run("claude", "plugin", "marketplace", "add", url, env=env)
    run("claude", "plugin", "install", "council@vault-council", env=env)
    shutil.rmtree(clone)


def test_the_plugin_installs_and_chairs_a_task_from_plan_to_merge(world, model, tmp_path):
    env = environment("claude", model) | offline_uv()
    without_council = (p for p in env["PATH"].split(":") if not shutil.which("council", path=p))
    env["PATH"] = ":".join([f"{Path.home()}/.local/bin", *without_council])
    install_plugin(tmp_path / "clone", f"{model.url}/vault-council.git", env)

    card = {"title": "Colour", "body": f"```sh\n{COLOUR}\n```", "criteria": ["A colour is set"]}
    steps = [
        call(PLUGIN, "plan", cards=[card]),
        call(PLUGIN, "dispatch", tasks=["T-001"]),
        call(PLUGIN, "status", wait=40),
        call(PLUGIN, "answer", task="T-001", text="teal"),
        call(PLUGIN, "result", job="T-001"),
        call(PLUGIN, "review", task="T-001"),
        {"say": "Reviewed."},
    ]
    model.play(*steps)
    allowed = ("--allowedTools", f"{PLUGIN},Bash(council status:*)")
    start, results = chat("/council:plan a colour", *allowed, env=env, cwd=world.repo)
    assert {f"council:{name}" for name in COMMANDS.split()} <= set(start["slash_commands"])
    release = Path.home() / ".local/share/vault-council/venv/release"
    assert "/plugins/cache/" in release.read_text()
    assert "you chair app through the council_* tools" in model.requests()[0]
    assert "if nothing follows: a colour" in model.requests()[0]
    assert "Which?" in json.dumps(results[2])
    assert "+teal" in json.dumps(results[5])

    # A script cannot read a tool's result, so the verdict is given in a second turn.
    verdict = call(PLUGIN, "verdict", task="T-001", commit=results[5]["commit"], verdict="approve")
    merge, in_shell = call(PLUGIN, "merge", tasks=["T-001"]), shell("council status --json")
    model.play(*steps, verdict, merge, in_shell, {"say": "Merged."})
    (window,) = Path.home().glob(".claude/plugins/data/*/window")
    window.write_text(f"{int(time.time() - 3.6 * 3600)}\n")
    _, results = chat("Go on.", "--continue", *allowed, env=env, cwd=world.repo)
    assert [each["tasks"][0]["status"] for each in results[-2:]] == ["merged", "merged"]
    assert world.git("show", "main:colour.txt") == "teal"
    assert model.requests()[-1].count("usage window may end soon") == 1


def test_in_the_vault_a_claudian_command_unblocks_a_task(world, model):
    task = world.task("Colour", COLOUR)
    world.run()
    (question,) = world.inbox("question")
    model.play(call("mcp__council", "answer", task="T-001", text="teal"), {"say": "Answered."})
    linked = f'<linked_content path="{question.path.relative_to(world.vault)}" />'
    env = environment("claude", model)
    del env["COUNCIL_HOME"]  # an app started from the desktop has none of the shell's variables
    # Claudian bypasses permissions, which Claude Code refuses to do for root.
    options = ("--setting-sources", "project,local", "--allowedTools", "mcp__council")
    chat(f"/council-answer teal\n\n{linked}", *options, env=env, cwd=world.vault)
    assert "Answer a blocked task's question: teal" in model.requests()[0]
    assert "A daemon watches `Council/`" in model.requests()[0]
    world.wait(task, status="review")
    assert world.git("show", "council/T-001:colour.txt") == "teal"


def test_install_claude_connects_and_is_undone(world, model):
    env = environment("claude", model)
    assert "Would run claude mcp add-json" in world.council(
        "install", "claude", "--dry-run", env=env
    )
    assert not (Path.home() / ".claude.json").exists()
    world.council("install", "claude", env=env)
    assert "already installed" in world.council("install", "claude", env=env)
    world.council("install", "claude", "--vault", world.vault, env=env)
    assert f"--vault {world.vault}" in run("claude", "mcp", "list", env=env, cwd=world.folder)
    start, _ = chat("Hello.", env=env, cwd=world.folder)
    assert [(s["name"], s["status"]) for s in start["mcp_servers"]] == [("council", "connected")]
    world.council("install", "claude", "--undo", env=env)
    assert "council" not in run("claude", "mcp", "list", env=env, cwd=world.folder)


def ask_codex(method, env, cwd):
    opening = {"clientInfo": {"name": "test", "version": "0"}}
    messages = [
        {"id": 1, "method": "initialize", "params": opening},
        {"method": "initialized"},
        {"id": 2, "method": method, "params": {}},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["codex", "app-server"], env=env, cwd=cwd, text=True, **pipes) as codex:
        print(*map(json.dumps, messages), sep="\n", file=codex.stdin, flush=True)
        return next(each for each in map(json.loads, codex.stdout) if each.get("id") == 2)["result"]


def test_codex_lists_the_tools_and_expands_the_skill(world, model):
    env, config = environment("codex", model), Path.home() / ".codex/config.toml"
    before = tomllib.loads(config.read_text())
    world.council("install", "codex", env=env)
    assert "already installed" in world.council("install", "codex", env=env)
    (server,) = ask_codex("mcpServerStatus/list", env, world.repo)["data"]
    assert set(server["tools"]) == {tool.name for tool in TOOLS}
    listed = json.loads(run("codex", "mcp", "get", "council", "--json", env=env))
    assert listed["transport"]["env_vars"] == ["COUNCIL_EXECUTOR"]

    model.play({"say": "Nothing waits."})
    run("codex", "exec", "-", env=env, cwd=world.repo, given="$council status")
    assert "You are the chair: you plan" in model.requests()[0]

    world.council("install", "codex", "--undo", env=env)
    after = tomllib.loads(config.read_text())
    assert not after.get("mcp_servers")
    assert after | before == after
    assert not (Path.home() / ".agents/skills/council/SKILL.md").exists()

    world.council("install", "codex", env=env)
    (Path.home() / ".agents/skills/council/SKILL.md").write_text("Mine.")
    assert "which you have edited" in world.council("install", "codex", "--undo", env=env)
    assert (Path.home() / ".agents/skills/council/SKILL.md").read_text() == "Mine."
