"""Tests the real Claude Code and Codex as the chair. Only the model is scripted."""

import json
import os
import re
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
from tests.support.world import PATIENCE, commit, git, make_repo
from vault_council._executors.scripted_model.dialects import blocks
from vault_council._mcp.server import TOOLS

pytestmark = pytest.mark.long

COLOUR = "[ -e .council/ANSWER.md ] || ask Which?; grep -o teal .council/ANSWER.md > colour.txt"
LAUNCHER = "vault_kit/plugin/bin/council"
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
    """Runs a session, and returns its first event and the tools' results."""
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


def publish(clone, url):
    """Makes a repo of this checkout, which git finds at that URL."""
    names = git(ROOT, "ls-files", "--cached", "--others", "--exclude-standard").splitlines()
    make_repo(clone, {name: (ROOT / name).read_bytes() for name in names if (ROOT / name).exists()})
    (clone / LAUNCHER).chmod((ROOT / LAUNCHER).stat().st_mode)
    git(clone, "commit", "--quiet", "--all", "--message", "Keep the mode")
    git(clone, "config", "--global", f"url.{clone.as_uri()}.insteadOf", url)


def install_plugin(clone, url, env):
    """Installs from a git URL, for which Claude Code runs a copy. A folder is read in place."""
    publish(clone, url)
    for manifest in (clone / ".claude-plugin").iterdir():
        said = run("claude", "plugin", "validate", manifest, env=env)
        # We leave the version out, so that each commit counts as an update.
        assert "Found 1 warning:" in said
        assert "No version specified" in said
    run("claude", "plugin", "marketplace", "add", url, env=env)
    run("claude", "plugin", "install", "council@vault-council", env=env)
    shutil.rmtree(clone)


def test_each_commit_updates_the_plugin_and_its_launcher_runs_the_new_code(model, tmp_path):
    env = environment("claude", model) | offline_uv()
    env["PATH"] = f"{Path.home()}/.local/bin:{env['PATH']}"
    clone, url = tmp_path / "clone", f"{model.url}/vault-council.git"
    publish(clone, url)
    manifest, module = ".claude-plugin/plugin.json", "vault_council/__init__.py"
    released = json.loads((ROOT / manifest).read_text()) | {"version": "0.1.0"}
    commit(clone, {manifest: json.dumps(released)})
    run("claude", "plugin", "marketplace", "add", url, env=env)
    run("claude", "plugin", "install", "council@vault-council", env=env)

    for version in ("7.1", "7.2"):
        code = f'__version__ = "{version}"\n'
        commit(clone, {manifest: (ROOT / manifest).read_text(), module: code})
        run("claude", "plugin", "marketplace", "update", "vault-council", env=env)
        run("claude", "plugin", "update", "council@vault-council", env=env)
        plugins = json.loads(run("claude", "plugin", "list", "--json", env=env))
        (plugin,) = [each for each in plugins if each["id"] == "council@vault-council"]
        folder = Path(plugin["installPath"])
        assert run("sh", folder / LAUNCHER, "--version", env=env).split()[-1] == version

    # A plugin that was added by its path changes in place, at each `git pull`.
    (folder / module).write_text('__version__ = "7.3"\n')
    assert run("sh", folder / LAUNCHER, "--version", env=env).split()[-1] == "7.3"
    record = Path.home() / ".local/share/vault-council/venv/release"
    installed_at = record.stat().st_mtime_ns
    run("sh", folder / LAUNCHER, "--version", env=env)
    assert record.stat().st_mtime_ns == installed_at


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
    verdict["input"]["comments"] = [{"file": "colour.txt", "line": 1, "text": "A good choice."}]
    merge, in_shell = call(PLUGIN, "merge", tasks=["T-001"]), shell("council status --json")
    model.play(*steps, verdict, merge, in_shell, {"say": "Merged."})
    (window,) = Path.home().glob(".claude/plugins/data/*/window")
    window.write_text(f"{int(time.time() - 3.6 * 3600)}\n")
    _, results = chat("Go on.", "--continue", *allowed, env=env, cwd=world.repo)
    assert [each["tasks"][0]["status"] for each in results[-2:]] == ["merged", "merged"]
    assert world.git("show", "main:colour.txt") == "teal"
    assert "+teal\n> » A good choice." in world.note("Council/app/Reports/T-001 attempt 2.md").text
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
    assert "of a task, a plan or a meeting: teal" in model.requests()[0]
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
    assert "COUNCIL_EXECUTOR" in listed["transport"]["env_vars"]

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


def have_codex_call(tool, env, cwd):
    """Codex starts the server for a conversation, as it would for its model, and calls the tool."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["codex", "app-server"], env=env, cwd=cwd, text=True, **pipes) as codex:

        def ask(method, **params):
            message = {"id": method, "method": method, "params": params}
            print(json.dumps(message), file=codex.stdin, flush=True)
            reply = next(each for each in map(json.loads, codex.stdout) if each.get("id") == method)
            assert "result" in reply, reply
            return reply["result"]

        ask("initialize", clientInfo={"name": "test", "version": "0"})
        thread = ask("thread/start")["thread"]["id"]
        return ask("mcpServer/tool/call", threadId=thread, server="council", tool=tool)


def test_a_daemon_that_codex_starts_has_the_shells_variables(world, model):
    env, config = environment("codex", model), Path.home() / ".codex/config.toml"
    world.council("install", "codex", env=env)
    # The first release named one variable. The other is the person's own.
    released = 'env_vars = ["COUNCIL_EXECUTOR", "MY_OWN"]\nstartup_timeout_sec = 90'
    config.write_text(re.sub(r"env_vars = \[[^]]*\]", released, config.read_text()))

    # The executor names these only after the install, so its note is not why Codex passes them on.
    seen = ("OPENROUTER_API_KEY", "OLLAMA_HOST", "SSH_AUTH_SOCK", "TEMPORAL_ADDRESS", "MY_OWN")
    shell_has = {name: f"hush-{name}" for name in (*seen, "JAVA_HOME", "MY_KEY", "UNRELATED")}
    world.executor(env=["MY_KEY"])
    assert "variables that Codex" in world.council("install", "codex", env=env | shell_has)
    assert "hush" not in config.read_text()
    world.executor(env=["MY_KEY", *seen, "UNRELATED"])

    task = world.task("Look", "env | sed -n 's/=hush-.*//p' > names.txt")
    have_codex_call("council_status", env | shell_has, world.repo)
    world.wait(task, status="review")
    names = world.git("show", "council/T-001:names.txt").split()
    assert set(names) == {*seen, "JAVA_HOME", "MY_KEY"}

    world.council("install", "codex", "--vault", world.vault, env=env)
    assert "MY_OWN" in tomllib.loads(config.read_text())["mcp_servers"]["council"]["env_vars"]
