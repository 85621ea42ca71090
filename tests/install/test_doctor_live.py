"""Tests `doctor --live` and `doctor --json`."""

import json
import os
from pathlib import Path

import pytest

from tests.support.agents import by_subscription, report, scripted, shell, subscribed

pytestmark = pytest.mark.long


def test_live_takes_a_task_through_each_executor_and_names_each_fix(world, tmp_path):
    with subscribed(tmp_path / "openai") as openai, subscribed(tmp_path / "anthropic") as anthropic:
        openai.server.sign_in_codex(Path.home(), seconds_left=-60)
        openai.play(shell(f"echo hello > hello.txt; {report('done')}"), {"say": "Done."})
        codex = world.executor("codex", **by_subscription("codex", openai))
        codex.set(cooldown_until="2099-01-01", fallback="shell")
        anthropic.server.sign_in_claude(Path.home())
        ended = {"type": "permission_error", "message": "OAuth token has been revoked"}
        anthropic.server.reply = lambda request: (403, {"type": "error", "error": ended})
        world.executor("claude", **by_subscription("claude", anthropic))
        world.executor("idle", command=["true"], enabled=False)
        world.executor("lazy", command=["sh", "-c", f"echo run >> {tmp_path}/runs"])
        world.executor("astray", command=["sh", "-c", f"echo bye > hello.txt; {report('done')}"])
        world.configure(sandbox_write=str(tmp_path))
        states = set(world.home.root.parent.iterdir())

        said = world.council("doctor", "--live", ok=False)

    steps = [line.split(": ")[1] for line in said.splitlines() if "ok      codex live" in line]
    assert steps == ["start", "model", "edit", "gate", "merge"]
    assert "2,100 tokens, paid by your subscription" in said
    assert "ok      shell live: merge: merged" in said
    assert "problem claude live: model: claude is not signed in" in said
    assert "→ claude auth login" in said
    assert "problem lazy live: edit: lazy changed nothing" in said
    assert "problem astray live: edit: it did not write hello to hello.txt." in said
    assert (tmp_path / "runs").read_text() == "run\n"  # a failure is not paid for again
    assert "idle live" not in said
    assert codex["cooldown_until"] is None
    assert set(world.home.root.parent.iterdir()) == states
    assert world.git("branch", "--format=%(refname:short)") == "main"
    assert not list(Path(os.environ["TMPDIR"]).glob("council-live-*"))


def test_json_leaves_out_the_password_of_an_endpoint(make_world, tmp_path):
    world = make_world()
    with scripted(tmp_path / "model") as model:
        model.play({"error": {"status": 401}})
        endpoint = model.url.replace("://", "://dev:pelican-password@") + "/v1"
        world.executor("chat", adapter="chat", endpoint=endpoint, model="scripted")
        printed = world.council("doctor", "--live", "--json", ok=False)
    assert "HTTP 401" in printed
    assert "pelican-password" not in printed


def test_json_has_versions_and_no_secret_or_note_text(world):
    world.executor("keyed", command=["no-such-program", "x"], env="MY_TOKEN")
    world.note("Council/app/Tasks/Acquire Pelican Ltd.md").write("---\nstatus: [ready\n---\n")
    env = {"MY_TOKEN": "no-such-program"}
    assert "Pelican" in world.council("doctor", env=env, ok=False)

    printed = world.council("doctor", "--json", env=env, ok=False)
    for private in ("Pelican", "no-such-program", str(world.vault), str(Path.home())):
        assert private not in printed
    findings = {each["subject"]: each for each in json.loads(printed)}
    assert set(findings["sandbox"]) == {"level", "subject", "text", "fix"}
    assert all(word in findings["versions"]["text"] for word in ("vault-council", "Python", "git"))
    assert os.uname().machine in findings["platform"]["text"]
