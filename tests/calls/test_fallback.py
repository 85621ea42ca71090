"""A queue finishes on whichever executors can work."""

import os
import time
from datetime import datetime

import pytest

from tests.support.world import AGENT, commit

pytestmark = pytest.mark.long

OUT_OF_QUOTA = ["sh", "-c", "echo half >> c; exit 75"]
PNG = r"\211PNG\r\n\032\n\0\0"


def test_a_quota_stop_moves_along_the_fallback_with_the_work_so_far(make_world):
    world = make_world()
    first = world.executor("a", command=OUT_OF_QUOTA, fallback="c")
    world.executor("b")
    world.executor("c", command=OUT_OF_QUOTA, fallback=["[[d]]"])
    world.executor("d", command=OUT_OF_QUOTA)
    task = world.task("Write", "echo rest >> c")
    world.run()
    assert [world.report(task, n)["executor"] for n in range(1, 5)] == ["a", "c", "d", "b"]
    assert (task["status"], world.report(task, 1)["outcome"]) == ("review", "quota")
    assert world.git("show", "council/T-001:c") == "half\nhalf\nhalf\nrest"
    assert 3500 < datetime.fromisoformat(first["cooldown_until"]).timestamp() - time.time() < 3602
    assert "a is cooling down" in world.report(task).text
    assert "a is cooling down" in world.council("why", "T-001")


def test_with_nobody_left_it_says_until_when_and_resumes_by_itself(make_world):
    world = make_world()
    only = world.executor(command=["sh", "-c", f"[ -e c ] || {{ touch c; exit 75; }}; {AGENT}"])
    task = world.task("Write", "touch d")
    world.run()
    assert task["status"] == "queued"
    assert only["cooldown_until"][11:16] in task["why"]
    with world.watching():
        only.set(cooldown_until=datetime.fromtimestamp(time.time() + 2).isoformat())
        world.wait(task, status="review")
        world.wait(only, cooldown_until=None)


def test_a_cooldown_holds_even_if_its_note_cannot_be_written(make_world):
    world = make_world()
    broken = world.executor("a", command=OUT_OF_QUOTA)
    world.executor("b")
    broken.replace("adapter:", "note: my: typo\nadapter:")
    task = world.task("Write", "touch d")
    world.run()
    assert (task["attempt"], task["executor"]) == ("2", "b")


def test_an_outage_that_keeps_returning_is_given_longer(make_world):
    world = make_world()
    only = world.executor(command=["sh", "-c", "echo Try again in 1s >&2; exit 75"])
    task = world.task("Write")
    with world.watching():
        world.wait(task, attempt="1")
        world.wait(world.report(task), retries="1", outcome="quota")
    started = datetime.fromisoformat(world.report(task)["started"]).timestamp()
    assert datetime.fromisoformat(only["cooldown_until"]).timestamp() >= started + 10


def test_local_only_work_never_falls_back_to_the_cloud(make_world):
    world = make_world()
    world.executor("local", command=OUT_OF_QUOTA, privacy="local-only", fallback="cloud")
    world.executor("cloud")
    task = world.task("Private", "touch d", privacy="local-only")
    world.run()
    task.set(privacy="public", assigned_to="cloud")  # its history is still private
    world.run()
    assert (task["status"], task["attempt"]) == ("queued", "1")
    assert "cloud may not see local-only" in task["why"]


def test_silence_is_an_outage_and_writing_about_limits_is_not(make_world):
    world = make_world()
    world.executor("a", command=["sh", "-c", "touch c; sleep 600"], silence_minutes=0.02)
    talker = world.executor("b")
    task = world.task("Write", "echo 'You have hit your usage limit: 429' | tee d >&2")
    world.run()
    assert world.report(task, 1)["outcome"] == "silence"
    assert (task["status"], talker["cooldown_until"]) == ("review", None)


def test_a_retry_moves_up_a_tier(make_world):
    world = make_world()
    world.executor("small", command=["false"], tier="cheap")
    world.executor("large", tier=2)
    task = world.task("Fix a typo", "touch c", scope="c")
    world.run()
    assert [world.report(task, n)["executor"] for n in (1, 2)] == ["small", "large"]


def test_a_dollar_cap_holds_and_an_unknown_price_is_not_free(world):
    world.configure(daily_usd="$3", max_parallel=1)
    script = "touch c; report done Done 'tokens_in: 1000000\\ntokens_out: 0\\n'"
    tasks = [world.task(f"Task {n}", script) for n in range(3)]
    world.run()
    assert "cost is unknown" in tasks[1]["why"]
    world.executor(price_in=2, price_out=8)
    world.run()
    assert [task["status"] for task in tasks] == ["review", "review", "queued"]
    assert "has used 4, and daily_usd is 3" in tasks[2]["why"]


def test_a_known_model_is_priced_from_the_list(world):
    world.executor(model="gpt-4o")
    script = "touch c; report done Done 'tokens_in: 1000000\\ntokens_out: 0\\n'"
    task = world.task("Priced", script)
    world.run()
    assert float(world.report(task)["cost_usd"]) == 2.5


def test_every_executor_is_given_the_repos_instructions(world):
    commit(world.repo, {"CLAUDE.md": "Use tabs.", "AGENTS.md": "No globals."})
    world.task("Any", "cat > c")
    world.run()
    assert "Use tabs." in world.git("show", "council/T-001:c")
    assert "No globals." in world.git("show", "council/T-001:c")


def test_a_new_image_is_shown_in_the_report_and_merges_intact(world):
    task = world.task("Draw", f"printf '{PNG}' > 'icon #1.png'; cp .council/TASK.md c", role="3d")
    world.run()
    (shown,) = world.vault.glob("Council/app/Reports/Images/*")
    assert f"![[{shown.relative_to(world.vault)}]]" in world.report(task).text
    world.merge(task)
    assert (
        (world.repo / "icon #1.png").read_bytes() == shown.read_bytes() == b"\x89PNG\r\n\x1a\n\0\0"
    )
    assert "Unreal is not installed. Deliver scripts" in (world.repo / "c").read_text()


def test_the_brief_says_to_run_headless_where_unreal_is_found(world):
    editor = world.folder / "UE/Engine/Binaries/Linux/UnrealEditor-Cmd"
    editor.parent.mkdir(parents=True)
    editor.touch(mode=0o755)
    world.task("Model", role="3d", status="draft")
    brief = world.council("context", "Model", env={"UE_ROOT": str(world.folder / "UE")})
    assert f"headless and keep what they make: `{editor}" in brief


def test_the_brief_says_to_run_headless_where_blender_is_found(world):
    blender = world.note("../bin/blender").write("").path
    blender.chmod(0o755)
    world.task("Model", role="3d", status="draft")
    path = f"{blender.parent.resolve()}{os.pathsep}{os.environ['PATH']}"
    brief = world.council("context", "Model", env={"PATH": path})
    assert f"`{blender.resolve()} --background --python SCRIPT`" in brief
