"""From `init` and `watch` on, the person only edits notes. The CLIs are the real ones."""

from tests.support.agents import connect, path_with, report, scripted, shell
from tests.support.dashboards import query_results
from tests.support.world import NoteFile, wait_for

# Claude is let go only once Codex has finished, which shows that they work side by side.
HOLD = "touch .council/holding; until [ -e .council/go ]; do sleep 0.1; done"


def needs_you(world):
    return [row[0] for row in query_results(world.vault, "Council/Dashboard.md")[0]["rows"]]


def test_three_tasks_go_from_notes_to_the_base_branch(make_world, tmp_path):
    world = make_world({"README.md": "hello\n", ".env": "TOKEN=tracked-secret\n"})
    said = world.council(
        *("init", "--vault", world.vault, "--repo", world.repo, "--name", "app"),
        env={"PATH": path_with("codex", "claude")},
    )
    assert "codex" in said
    assert "claude" in said
    with scripted(tmp_path / "openai") as openai, scripted(tmp_path / "anthropic") as anthropic:
        world.note("Council/Executors/codex.md").set(**connect("codex", openai))
        world.note("Council/Executors/claude.md").set(**connect("claude", anthropic))
        world.project.set(gates="test -f README.md", second_opinion=False)
        world.council("allow", "--yes")
        question = "question: Which colour?\\noptions: [red, blue]\\n"
        openai.play(
            shell(report("blocked", extra=question)),
            {"say": "I have asked."},
            shell(f"tail -1 .council/ANSWER.md > colour.txt; {report('done', 'Painted it.')}"),
            {"say": "Painted."},
        )
        anthropic.play(
            shell(f"{HOLD}; ls -A > listing.txt; echo hi > text.txt; {report('done', 'Wrote.')}"),
            {"say": "Written."},
            shell(f"echo HI > text.txt; {report('done', 'Louder now.')}"),
            {"say": "Rewritten."},
        )
        with world.watching():
            play(world, openai, anthropic)

    assert (world.repo / "both.txt").read_text() == "teal, please\nHI\n"
    assert set((world.repo / "listing.txt").read_text().split()) >= {".council", "README.md"}
    assert ".env" not in (world.repo / "listing.txt").read_text().split()
    assert world.git("status", "--porcelain") == ""
    assert world.git(
        "log",
        "--merges",
        "--format=%(trailers:key=Council-Task,key=Council-Executor,valueonly,separator=%x20)",
    ).split("\n") == ["T-003 codex", "T-001 claude", "T-002 codex"]
    assert world.note("Council/app/Memory.md").text.count("merged T-") == 3
    assert needs_you(world) == ["Nothing."]
    tasks = query_results(world.vault, "Council/app/Dashboard history.md")[0]["rows"]
    assert [": merged" in row for (row,) in tasks] == [True] * 3
    assert not world.leases()
    assert world.inbox("notice") == []


def play(world, openai, anthropic):
    write = world.task("1 Write", body="Write it.", assigned_to="claude", scope="[lt]*.txt")
    paint = world.task("2 Paint", body="Paint it.", assigned_to="codex", scope="colour.txt")
    join = world.task("3 Join", assigned_to="codex", depends_on=["[[2 Paint]]", "[[1 Write]]"])
    world.wait(paint, status="blocked")
    world.let_go("T-001")
    world.wait(write, status="review")
    world.wait(join, status="queued")
    assert "T-002 and T-001" in join["why"]
    assert len(needs_you(world)) == 2

    (question,) = world.inbox("question")
    assert "Which colour?" in question.text
    assert "- [ ] blue" in question.text
    question.replace("- [ ] Send", "teal, please\n\n- [x] Send")
    first = world.report(write)
    assert "> +hi" in first.text
    assert (first["tokens_in"], first["tokens_out"]) == ("2000", "100")
    first.append("Shout it.\n").tick("Reject")
    world.wait(paint, status="review", attempt="2")
    world.wait(write, status="review", attempt="2")

    # Both went on in the conversation that they had, and each attempt counts only its own use.
    assert "I have asked." in openai.requests()[-1]
    assert "teal, please" in openai.requests()[-1]
    assert "Written." in anthropic.requests()[-1]
    assert "Shout it." in anthropic.requests()[-1]
    assert world.report(paint)["tokens_in"] == "2000"
    assert world.report(write)["cost_usd"] == first["cost_usd"] != "0"
    world.wait(question, status="answered")

    openai.play(shell(f"cat colour.txt text.txt > both.txt; {report('done')}"), {"say": "Joined."})
    paint.set(status="approved")
    world.wait(paint, status="merged")
    world.report(write).tick("Approve")
    world.wait(join, status="review")
    world.report(join).tick("Approve")
    world.wait(join, status="merged")
    wait_for(lambda: NoteFile(world.report(join).path)["verdict"] == "merged")
    wait_for(lambda: not world.leases())
