"""Tests `doctor`, `setup`, `models` and `accounts`, with the real CLIs and no account."""

import json
import os
from pathlib import Path

from tests.support.agents import connect, path_with, scripted
from tests.support.world import NoteFile


def test_doctor_names_each_gap_and_its_fix(make_world, tmp_path):
    world = make_world()
    with scripted(tmp_path / "model") as model:
        offline = [f"HTTPS_PROXY={model.url}", "NO_PROXY=127.0.0.1"]
        codex = world.executor("codex", **connect("codex", model), model="gpt-0", roles="docs")
        claude = world.executor(
            "claude", adapter="claude", env=[f"PATH={path_with('claude')}", *offline]
        )
        world.executor("grok", adapter="grok")
        said = world.council("doctor")
        listed = json.loads(world.council("models", "--json"))
    for part in (
        "claude auth login",
        "npm install -g @xai",
        "gpt-0 is not listed",
        "sandbox: works",
    ):
        assert part in said
    assert "nobody takes implement" in said
    assert "cannot use the sandbox" not in said
    assert (codex["ready"], codex["version"], claude["ready"]) == ("true", "0.177.3", "false")
    assert codex["models"] == listed["codex"]["models"] != []
    task = world.task("Any", assigned_to="claude", role="3d")
    world.run()
    assert "claude is not signed in (fix: claude auth login)" in task["why"]


def test_setup_installs_with_npm_and_finds_what_is_off_the_path(make_world):
    """A fake npm puts a program where the user's real npm would."""
    world, target = make_world(), Path.home() / ".npm-global/bin"
    script = f'#!/bin/sh\nmkdir -p {target}; printf "#!/bin/sh\\necho 9.9 $3" > {target}/copilot\n'
    NoteFile(world.folder / "bin/npm").write(f"{script}chmod +x {target}/copilot").path.chmod(0o755)
    env = {"PATH": f"{world.folder}/bin:{os.environ['PATH']}"}
    assert "Added the executor copilot" in world.council("setup", "--install", "copilot", env=env)
    assert "@github/copilot" in (target / "copilot").read_text()
    note = world.note("Council/Executors/copilot.md")
    assert (note["prefers"], note["version"]) == (["docs"], "9.9")
    assert "No setting is waiting" in world.council("allow")


def test_a_verified_account_heads_claudes_fallback(make_world, tmp_path):
    world = make_world()
    with scripted(tmp_path / "model") as model:
        settings = connect("claude", model)
        claude = world.executor("claude", **settings, fallback="other", model="haiku")
        said = world.council("accounts", "add", "work")
        assert "claude auth login" in said
        assert "provider's terms" in said
        assert "not signed in" in world.council("accounts", "verify", "work", ok=False)
        made_up = {"accessToken": "dummy", "expiresAt": 4e12, "scopes": ["user:inference"]}
        profile = Path(os.environ["COUNCIL_HOME"], "accounts/work/.credentials.json")
        profile.write_text(json.dumps({"claudeAiOauth": made_up}))
        world.council("accounts", "verify", "work")
        assert claude["fallback"] == ["claude-work", "other"]
        assert "No setting is waiting" in world.council("allow")

        model.play({"shell": "touch c"}, {"say": "Done."})
        claude.set(cooldown_until="2099-01-01")
        task = world.task("Any", assigned_to="claude")
        world.run()
    assert (task["status"], task["executor"]) == ("review", "claude-work")
    assert "work: claude-work" in world.council("accounts", "list")


def test_a_claude_coder_takes_the_code_at_once_and_with_its_model(world, tmp_path):
    assert "needs a Claude executor" in world.council("chair", "coder", "sonnet", ok=False)
    with scripted(tmp_path / "model") as model:
        world.executor("claude", **connect("claude", model), model="haiku", last_resort=True)
        assert "same quota" in world.council("chair", "coder", "sonnet")
        model.play({"shell": "touch c"}, {"say": "Done."})
        code, docs = world.task("Code"), world.task("Docs", "touch d", role="docs")
        world.run()
    assert (code["executor"], docs["executor"]) == ("claude", "shell")
    assert "sonnet" in json.loads(model.requests()[-1])["model"]
