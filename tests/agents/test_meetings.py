"""The real Codex and Claude Code take seats, on scripted models."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.agents import connect, programs, scripted
from tests.support.seats import meeting, minutes

SKILL = "---\nname: audit\ndescription: Counts the teaspoons.\n---\nCount them.\n"


def says(*texts):
    return [{"say": text} for text in texts]


def test_codex_and_claude_debate_each_in_one_conversation(make_world, tmp_path):
    world = make_world()
    with scripted(tmp_path / "one") as one, scripted(tmp_path / "two") as two:
        world.executor("codex", **connect("codex", one))
        world.executor("claude", **connect("claude", two))
        one.play(*says("Use flat files.", "Tables need a server.", "Flat it is.", "Draft: flat."))
        two.play(*says("Use tables.", "Files get torn.", "No server then.", '{"agree": true}'))
        note = meeting(world, "Where do teacups go?", procedure="debate", seats="codex, claude")
        note.set(reply_tokens=3000)
        world.run()
        assert note["outcome"] == "agreed", note.text
    for model, theirs in ((one, "Use tables."), (two, "Use flat files.")):
        first, *_, last = model.requests()
        assert len(model.requests()) == 4
        assert theirs not in first
        assert (last.count(theirs), last.count("Where do teacups go?")) == (1, 1)
        assert "your-reply" not in last
    assert two.entries()[0]["body"]["max_tokens"] == 3000
    written = minutes(world, note)
    assert (len(written["calls"]), written["tokens_out"]) == (8, "400")


def own_conversation(name, settings, folder):
    """Has the person's own CLI say something, outside the council. Returns its id."""
    argv = {
        "codex": ["exec", "--json", "--skip-git-repo-check", "-s", "read-only", "-"],
        "claude": ["-p", "--output-format", "stream-json", "--verbose"],
    }[name]
    env = {each: os.environ[each] for each in ("HOME", "TMPDIR")}
    env |= dict(each.split("=", 1) for each in settings["env"])
    done = subprocess.run(
        [programs(name) / name, *argv],
        input="Remember the walrus.",
        capture_output=True,
        text=True,
        cwd=folder,
        env=env,
    )
    first = json.loads(done.stdout.splitlines()[0])
    return first.get("thread_id") or first["session_id"]


@pytest.mark.parametrize("name", ["codex", "claude"])
def test_a_seat_continues_the_persons_conversation(make_world, tmp_path, name):
    world = make_world()
    with scripted(tmp_path / "model") as model:
        settings = connect(name, model)
        world.executor(name, **settings)
        model.play(*says("Noted.", "It was a walrus.", "With tusks."))
        session = own_conversation(name, settings, world.repo)
        note = meeting(world, "Which animal?", procedure="ask", continues=session)
        lost = meeting(world, name="Lost", continues="00000000-0000-4000-8000-000000000000")
        world.run()
        assert note["status"] == "done", note.text
        assert "cannot continue the conversation" in lost["why"]
        note.set(status="ready", follow_up="What did it have?")
        world.run()
    told = model.requests()[-1]
    assert [told.count(each) for each in ("Remember the walrus.", "Which animal?")] == [1, 1]
    assert "With tusks." in minutes(world, note).text


@pytest.mark.parametrize(("name", "folder"), [("codex", ".agents"), ("claude", ".claude")])
def test_own_setup_shows_a_seat_the_persons_skills(make_world, tmp_path, name, folder):
    world = make_world()
    skill = Path.home() / folder / "skills/audit/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text(SKILL)
    with scripted(tmp_path / "model") as model:
        meeting(world, procedure="ask", own_setup=True, skill="audit")
        world.executor(name, **connect(name, model))
        model.play(*says("Seven."))
        world.run()
    assert "Counts the teaspoons." in model.requests()[-1]


def test_a_seat_that_is_signed_out_is_sent_nothing(make_world, tmp_path):
    world = make_world()
    with scripted(tmp_path / "model") as model:
        settings = connect("claude", model)
        settings["env"].remove("ANTHROPIC_API_KEY=dummy")
        world.executor("claude", **settings)
        note = meeting(world, seats="claude")
        world.run()
    assert "claude is not signed in (run: claude auth login)" in note["why"]
    assert list(world.home.jobs.glob("*")) == []
