"""A task whose result is a note, from `ready` to the note in the vault."""

import shutil

import pytest

from tests.support.agents import connect, scripted
from vault_council._chair.review import review
from vault_council._chair.verdict import ReviewComment, give_verdict
from vault_council._core import user_input
from vault_council._errors import CouncilError
from vault_council._reporting.queries import search
from vault_council._snapshot.command_session import open_session
from vault_council._tasks import commands
from vault_council._tasks.new_note import NewTask
from vault_council._tasks.report import write as report_writing
from vault_kit.body import Body, inline_tags
from vault_kit.inert import without_gaps
from vault_kit.note import parse

OUT = ".council/OUTPUT.md"
NOTE = """---
aliases: [caching] # mine
---

# Cache

%% Ask about the budget. %%
It calls `put()`. #design

```dataview
LIST
```

Entries last an hour.

%% Or longer? %%
"""
RENAME = f"sed -i.old 's/put()/store()/' {OUT}"


@pytest.fixture(autouse=True)
def _nobody_is_typing(monkeypatch):
    """Each run is a new daemon, which would otherwise wait after the last one's own writes."""
    for module in ("_daemon.decide", "_core.status_requests", "_reporting.generated_notes"):
        monkeypatch.setattr(f"vault_council.{module}.QUIET_SECONDS", 0)
    monkeypatch.setattr(user_input, "SETTLE_SECONDS", 0)


def writes(text):
    return f"printf '%b' {text!r} > {OUT}"


def test_a_new_note_is_reviewed_written_and_given_to_dependants(world):
    world.configure(gates=["false"], merge="auto", diffs=False)
    world.note("Council/app/Glossary.md").write("Words\n")
    text = (
        "---\ntags: x\n---\n# Cache\nSee `a.txt`, `src/gone.py`, [[Glossary]], [[Nope]]. #x a:: b"
    )
    script = f"{writes(text)}; echo more >> a.txt; touch c.txt"
    task = world.task("Design", script, output="[[Cache design]]", scope=["a.txt"])
    after = world.task(
        "Build", "grep -q 'src/gone''.py' .council/TASK.md || exit 1", depends_on="[[Design]]"
    )
    refs = world.git("for-each-ref")
    world.run()

    report, note = world.report(task), world.note("Council/app/Cache design.md")
    assert (task["status"], task["branch"], task["commit"]) == ("review", None, None)
    assert world.git("for-each-ref") == refs
    assert not note.path.exists()
    for said in (
        "> # Cache\n",
        "paths that the repo lacks: src/gone.py.",
        "notes that were not found: Nope.",
        "Properties were dropped: tags.",
        "Edits to the repo were dropped: a.txt, c.txt.",
        "`merge: auto` never applies",
    ):
        assert said in report.text
    assert "## Gates" not in report.text

    world.configure(gates=None)
    world.merge(task)
    assert (task["status"], task["why"]) == ("merged", "Its note is in the vault.")
    assert note.properties == {"output_of": ["[[Council/app/Tasks/Design|T-001 attempt 1]]"]}
    body = parse(note.text).body
    assert all(f"> {line}" in report.text for line in body.splitlines())
    assert (Body(body).links(), inline_tags(body)) == (["Glossary"], [])
    assert "::" not in body
    assert "merged T-001" in world.note("Council/app/Memory.md").text
    assert after["status"] == "review"
    assert "Council/app/Cache design|" in world.report(after).text
    with open_session(world.home) as session, pytest.raises(CouncilError, match="no commit to"):
        commands.revert(session, "T-001")


def test_a_file_that_holds_no_note_fails_the_attempt_and_the_next_is_told(world):
    (world.folder / "secret").write_text("Not for the vault")
    faults = {
        "is missing": "touch OUTPUT.md",
        "is empty": f"echo > {OUT}",
        "is over the limit": f"head -c 100001 /dev/zero | tr '\\0' a > {OUT}",
        "is a link": f"ln -s '{world.folder}/secret' {OUT}",
    }
    good = writes("Fine")
    tasks = {
        fault: world.task(
            f"Try {n}", f"if told 'left no'' note'; then {good}; else {script}; fi", output=f"N{n}"
        )
        for n, (fault, script) in enumerate(faults.items())
    }
    world.run()
    for fault, task in tasks.items():
        assert (task["status"], task["attempt"]) == ("review", "2")
        assert f"OUTPUT.md {fault}" in world.report(task, 1)["why"]
        assert "Not for the vault" not in world.report(task, 1).text


def test_an_update_keeps_what_is_the_persons_and_their_edits_meanwhile(world):
    note = world.note("Ideas/Cache.md").write("\ufeff" + NOTE.replace("\n", "\r\n"))
    task = world.task("Update", f"! grep -rq 'the budge''t' .council && {RENAME}", output="Cache")
    world.run()
    report = without_gaps(world.report(task).text)
    assert "> -It calls `put()`. #design\n> +It calls `store()`. #design\n" in report
    assert "the budget" not in report
    assert "search does not cover this note" in report

    note.replace("an hour", "a day").replace("#design", "#design %% Sure? %%")
    note.path.rename(note.path.with_name("Caching.md"))
    task.set(output="[[Caching]]", status="approved")
    world.run()
    expected = (
        NOTE.replace("It calls `put()`", "%% Sure? %%\nIt calls `store()`")
        .replace("an hour", "a day")
        .replace("mine\n", 'mine\noutput_of:\n  - "[[Council/app/Tasks/Update|T-001 attempt 1]]"\n')
    )
    assert world.note("Ideas/Caching.md").text == "\ufeff" + expected.replace("\n", "\r\n")
    assert task["status"] == "merged"


def test_a_real_conflict_writes_nothing_and_is_redrafted(world):
    note = world.note("Council/app/Cache.md").write(NOTE)
    script = f"{RENAME}; ! again || grep -q store .council/EARLIER_OUTPUT.md || exit 1"
    task = world.task("Update", script, output="Cache")
    world.run()
    edited = note.replace("It calls", "It always calls").text
    world.merge(task)
    assert note.text == edited
    assert 'edited Cache meanwhile, at "It calls `put()`.' in world.report(task, 1).text
    assert (task["status"], task["attempt"]) == ("review", "2")
    world.merge(task)
    assert "It always calls `store()`. #design\n" in note.text


def test_a_chair_reviews_comments_and_approves_by_the_digest(world):
    draft = writes("AB\nC")
    script = f"if told 'line 2: Say'' why'; then echo Because >> {OUT}; else {draft}; fi"
    task = world.task("Design", script, output="Cache")
    world.run()

    def verdict(commit, choice, comments=()):
        with open_session(world.home) as session:
            give_verdict(session, "T-001", commit, choice, feedback="", comments=comments, entry="")

    def reviewed():
        with open_session(world.home) as session:
            return review(session, "T-001", None, "internal")

    first = reviewed()
    assert "> AB\n> C" in first["untrusted_note"]
    with pytest.raises(CouncilError, match="no line 9"):
        verdict(first["commit"], "reject", [ReviewComment("Cache.md", "Say why", 9)])
    verdict(first["commit"], "reject", [ReviewComment("Cache.md", "Say why", 2)])
    world.run()
    for stale in (first["commit"], ""):
        with pytest.raises(CouncilError, match="Review it again"):
            verdict(stale, "approve")
    second = reviewed()
    assert "1 file has changed since attempt 1" in second["untrusted_since_your_last_review"]
    verdict(second["commit"], "approve", [ReviewComment("OUTPUT.md", "Add an example", 1)])
    world.run()
    (follow_up,) = world.vault.glob("Council/app/Tasks/Follow up*")
    assert world.note(follow_up)["output"] == "[[Council/app/Cache|Cache]]"
    assert parse(world.note("Council/app/Cache.md").text).body == "AB\nC\nBecause\n"
    assert task["status"] == "merged"


def test_it_is_written_once_across_lost_state_a_crash_and_an_old_report(world, monkeypatch):
    note = world.note("Council/app/Cache.md").write("One\n")
    task = world.task("Extend", f"echo Two >> {OUT}", output="Cache")
    world.run()
    shutil.rmtree(world.home.root)
    world.add_project("app", world.repo)
    world.allow()
    approved = world.report(task).tick("Approve").text

    def crash(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(report_writing, "record_merge", crash)
        world.run()
    written = note.replace("One\nTwo\n", "One\nMy own two\n").text
    world.run()
    assert (task["status"], note.text) == ("merged", written)

    world.report(task).write(approved)  # as sync may
    world.run()
    assert (task["status"], task["attempt"], note.text) == ("merged", "1", written)
    assert world.note("Council/app/Memory.md").text.count("merged T-001") == 1
    assert not list(world.vault.glob("Council/app/Reports/.proposals/*"))


def test_a_proposal_that_was_changed_after_the_review_is_not_written(world):
    task = world.task("Design", writes("Reviewed"), output="Cache")
    world.run()
    (stored,) = world.vault.glob("Council/app/Reports/.proposals/*")
    stored.write_text(stored.read_text().replace("Reviewed", "Swapped"))
    world.merge(task)
    assert not world.note("Council/app/Cache.md").path.exists()
    assert (task["status"], task["attempt"]) == ("review", "2")


def test_a_change_to_an_accepted_decision_is_proposed_as_its_successor(world):
    decision = world.note("Council/app/Decisions/Use put.md")
    world.note("Diary.md").write("Mine\n")
    decision.write("---\nstatus: accepted\napplies_to: a.txt, b.txt\n---\nCall `put()`.\n")
    task = world.task("Update", f"{RENAME}; echo '[''[Diary]]' >> {OUT}", output="[[Use put]]")
    world.run()
    before = decision.text
    world.merge(task)
    successor = world.note("Council/app/Decisions/Use put (T-001).md")
    assert decision.text == before
    assert (successor["status"], successor["applies_to"]) == ("proposed", ["a.txt", "b.txt"])
    # A meeting on a decision follows its links, so one to a note that was not given is dead.
    assert parse(successor.text).body == "Call `store()`.\n[\u200b[Diary]]\n"
    successor.set(status="accepted")
    world.run()
    assert (decision["status"], task["status"]) == ("superseded", "merged")


def test_a_private_note_waits_for_a_cleared_executor_and_private_sources_carry_over(world):
    world.note("Council/app/Salaries.md").write("---\nprivacy: local-only\n---\nCall `put()`.\n")
    shared = world.note("Council/app/Shared.md").write("Call `put()`.\n")
    private = world.task("Update", RENAME, output="Salaries")
    world.run()
    assert "shell may not see local-only notes" in private["why"]

    world.executor(privacy="local-only")
    derived = world.task("Derive", RENAME, "From [[Salaries]].", output="Shared")
    world.note("Clicked.md").write("")
    new = world.task("Sum up", writes("Sum"), "From [[Salaries]].", output="[[Clicked]]")
    world.run()
    assert world.report(private)["privacy"] == "local-only"
    assert "The note becomes local-only" in world.report(derived).text
    world.merge(derived, new)
    assert shared["privacy"] == world.note("Council/app/Clicked.md")["privacy"] == "local-only"
    assert not world.note("Clicked.md").path.exists()


def test_a_note_made_private_later_takes_the_reports_that_quote_it_along(world):
    task = world.task("Research", writes("The margin is zebra"), output="Prices")
    world.run()
    world.merge(task)

    def seen_by_a_chair():
        with open_session(world.home) as session:
            return [hit.path for hit in search(session, "zebra", None, 10, "internal")]

    assert "Council/app/Reports/T-001 attempt 1.md" in seen_by_a_chair()
    world.note("Council/app/Prices.md").set(privacy="local-only")
    assert seen_by_a_chair() == ["Council/app/Tasks/Research.md"]  # its script has the word
    with open_session(world.home) as session, pytest.raises(CouncilError, match="local-only"):
        review(session, "T-001", None, "internal")


def test_a_dependant_gets_a_note_that_is_too_long_for_its_brief(world):
    world.note("Ideas/Cache.md").write("Call `put()`.\n" + "Some more words.\n" * 1500)
    task = world.task("Update", RENAME, output="Cache")
    check = "grep -q 'store()' .council/knowledge/Cache.md && cp .council/TASK.md brief.txt"
    after = world.task("Build", check, depends_on="[[Update]]")
    world.run()
    world.merge(task)
    given = world.git("show", f"council/{after['id']}:brief.txt")
    assert "from Ideas/Cache.md, which a dependency wrote" in given


def test_council_new_makes_one_and_no_pull_request_is_opened(world):
    world.git("remote", "add", "origin", str(world.repo))
    world.git("fetch", "--quiet", "origin")
    world.configure(merge="pr")
    world.council("new", "Design", "--output", "Cache", "--vault", world.vault)
    task = world.note("Council/app/Tasks/Design.md").append(f"```sh\n{writes('Text')}\n```\n")
    assert task["output"] == "[[Cache]]"
    task.set(status="ready")
    world.run()
    assert "No pull request is opened" in world.report(task).text
    world.merge(task)
    assert task["status"] == "merged"
    assert world.note("Council/app/Cache.md").text.endswith("---\nText\n")


def test_text_cut_off_at_a_limit_can_be_reviewed_as_it_is(world):
    task = world.task("Design", f"{writes('Half')}; sleep 60", output="Cache", max_minutes=0.02)
    world.run()
    world.inbox("question")[0].tick("Review it as it is")
    world.run()
    assert "It is unfinished" in world.report(task).text
    world.merge(task)
    assert world.note("Council/app/Cache.md").text.endswith("---\nHalf\n")


def test_a_chair_can_only_name_a_note_that_is_open_to_it(world):
    world.note("Diary.md").write("Mine\n")
    world.note("Council/app/Design/Cache.md").write("Ours\n")
    with open_session(world.home) as session:
        cards = (NewTask(f"Write {n}", output=n, by_person=False) for n in ("Diary", "cache"))
        paths = [commands.new_task(session, card)[1] for card in cards]
    outputs = [world.note(path)["output"] for path in paths]
    assert outputs == ["[[Council/app/Diary]]", "[[Council/app/Design/Cache]]"]


@pytest.mark.long
def test_claude_code_edits_the_note_with_its_own_tools(make_world, tmp_path):
    world = make_world()
    note = world.note("Council/app/Cache.md").write(NOTE)
    with scripted(tmp_path / "model") as model:
        world.executor("claude", **connect("claude", model))
        edit = {"file_path": OUT, "old_string": "put()", "new_string": "store()"}
        read = {"tool": "Read", "input": {"file_path": OUT}}
        model.play(read, {"tool": "Edit", "input": edit}, {"say": "I renamed the function."})
        task = world.task("Update", output="Cache")
        world.run()
        assert "the budget" not in "".join(model.requests())
    world.merge(task)
    assert parse(note.text).body == parse(NOTE).body.replace("put()", "store()")
