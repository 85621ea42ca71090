"""What a reviewer types reaches the executor, and the next report responds to it."""

import re

import pytest

from tests.support.seats import received, seat
from tests.support.world import commit
from vault_kit.body import Body
from vault_kit.note import parse

LINES = "".join(f"line {number}\n" for number in range(1, 21))
SHOW_BRIEF = "cp .council/TASK.md told.txt"


def section(note, title):
    body = Body(parse(note.text).body)
    return body.text_of(body.section(title)).replace("\u200b", "")


def give_feedback(report, text):
    return report.replace("## Feedback\n", f"## Feedback\n\n{text}\n")


def test_the_next_report_answers_each_comment_and_opens_with_what_changed(world):
    world.configure(gates="! grep -q broken c")
    script = r"""
        if grep -q '^### Attempt 2' .council/TASK.md; then printf 'one\ntwo\nthree\n' > c
        elif again; then echo broken >> c; echo three >> c
          report done; printf '## Replies\n1. It counts.\n' >> .council/REPORT.md
        else printf 'one\ntwo\n' > c; echo same > d; fi"""
    task = world.task("Count", script)
    world.run()
    first = world.report(task).replace("> +one\n", "> +one\n> +Why\n")
    first.replace("> +two\n", "> +two and three?\n")
    world.run()
    assert task["attempt"] == "1"  # nothing is sent until Reject is ticked

    first.tick("Reject")
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "3")  # the second failed its gate
    asked = section(world.report(task, 2), "What you asked for")
    assert "Comment 1, on `c`, line 1: +Why" in asked
    assert "Comment 2, on `c`, line 2: and three?" in asked
    report = world.report(task)
    one, two = section(report, "Your comments").split("\n\n")
    assert one.endswith("**Reply:** It counts.")
    assert "and three?" in two
    assert "**Unanswered.**" in two
    assert "1 comment unanswered" in report["warnings"]
    since = section(report, "Since your last review")
    assert "> +three" in since
    assert "+one" not in since
    assert "same" not in since
    assert report.text.index("## Since your last review") < report.text.index("## Summary")
    assert "> [!note]- c (+3" in section(report, "Changes")

    report.replace("It counts.\n", "It counts.\n> Not far enough.\n")
    report.replace("> +three\n", "> +three\nAnd four.\n").tick("Reject")  # in the newer diff
    world.run()
    asked = section(world.report(task), "What you asked for")
    assert "Comment 1, on the reply to comment 1, on `c`, line 1: Not far enough." in asked
    assert "Comment 2, on `c`, line 3: And four." in asked
    assert "Comment 3" not in asked
    assert "Unchanged since review" in world.report(task)["warnings"]


@pytest.mark.parametrize("how", ["moved", "rewritten", "rebased by hand"])
def test_the_diff_since_the_review_leaves_out_what_the_base_did(make_world, how):
    world = make_world({"a.txt": LINES})
    world.executor()
    commit(world.repo, {"dropped.txt": "from the base\n"})
    task = world.task("Add", "if again; then echo second >> a.txt; else echo first >> a.txt; fi")
    world.run()
    if how == "rewritten":
        world.git("reset", "--hard", "HEAD^")
    commit(world.repo, {"a.txt": f"from the base\n{LINES}", "new.txt": "from the base\n"})
    give_feedback(world.report(task), "One more.")
    if how == "rebased by hand":
        world.git("rebase", "main", "council/T-001")
        world.git("switch", "main")
        world.report(task).tick("Reject")
    else:
        task.set(status="ready")  # which catches up with the base
    world.run()
    since = section(world.report(task), "Since your last review")
    assert [line for line in since.split("\n") if line[:3] in ("> +", "> -")] == ["> +second"]
    assert "The base has moved" in since
    assert "new.txt" in world.files_on("council/T-001")


def test_links_and_images_in_feedback_comments_and_answers_are_attached(world):
    world.note("Notes/Style.md").write("Use the Oxford comma.\n")
    world.note("Notes/Units.md").write("Lengths are in metres.\n")
    world.note("Notes/Salaries.md").write("---\nprivacy: local-only\n---\nAnn earns 9.\n")
    for name in ("Pasted image 1.png", "Pasted image 2.png"):
        world.note(f"Files/{name}").write(name)
    script = """echo '[[Salaries]] [[Units]]' > '[[Units]]'
        if told 'Oxford'" comma" && [ ! -e .council/ANSWER.md ]; then ask Which; fi
        if again; then cat .council/TASK.md .council/knowledge/*.png > told.txt; fi"""
    task = world.task("Write", script)
    world.run()
    report = give_feedback(world.report(task), "Follow [[Style]], [[Salaries]] and [[Gone]].")
    report.replace("[[Units]]\n> ```", "[[Units]]\n> ![[Pasted image 1.png|300]]\n> ```")
    report.tick("Reject")
    world.run()
    knowledge = section(world.report(task), "Knowledge")
    assert re.search(r"Withheld.*Notes/Salaries", knowledge)
    assert "too large: Gone" in knowledge
    assert "Linked: [[Notes/Style|Style]]\n" in knowledge  # and nothing that the code links

    question = world.inbox("question")[0]
    question.replace("## Answer\n", "## Answer\n\nAs in [[Units]]: ![](Pasted%20image%202.png)\n")
    question.tick("Send")
    world.run()
    told = world.git("show", "council/T-001:told.txt")
    assert "Use the Oxford comma." in told
    assert "Lengths are in metres." in told
    assert told.endswith("Pasted image 1.pngPasted image 2.png")
    assert "Ann earns" not in told


def test_a_rejection_carries_the_opinion_and_the_next_reviewer_is_told_what_was_asked(world):
    script = "cat .council/TASK.md - | grep -c 'Check that this work does' | sed 's/^/Told: /'"
    reviewer = f"{script}; echo 'It leaks a handle.'; echo 'Verdict: concerns'"
    world.executor("critic", adapter="command", command=["sh", "-c", reviewer], roles=["review"])
    world.configure(second_opinion=True)
    task = world.task("Write", SHOW_BRIEF, assigned_to="shell")
    world.run()
    assert "Told: 0" in section(world.report(task), "Second opinion")
    give_feedback(world.report(task), "See the opinion.").tick("Reject")
    world.run()
    assert "It leaks a handle." in world.git("show", "council/T-001:told.txt")
    assert "Told: 0" not in section(world.report(task), "Second opinion")


def test_a_rejection_carries_the_panels_findings(world):
    unhappy = {"score": 3, "satisfied": False, "findings": [{"title": "It leaks a handle"}]}
    seat(world, "one", {"model": "gpt-5", "roles": "review"}, review=unhappy)
    task = world.task("Write", SHOW_BRIEF, review="panel", review_rounds=1)
    world.run()
    task.set(status="rejected", feedback="See the panel.")
    world.run()
    assert "It leaks a handle" in world.git("show", "council/T-001:told.txt")
    assert "The person said: See the panel." in received(world, by="one")[-1].whole


def test_widen_and_reject_in_one_save_keeps_the_edits_and_reworks_them(world):
    script = "if again; then echo two >> b.txt; else echo one >> a.txt; echo one >> b.txt; fi"
    task = world.task("Both", script, scope="a.txt")
    world.run()
    give_feedback(world.report(task), "Add two.").tick("Widen").tick("Reject")
    world.run()
    assert (task["status"], task["attempt"]) == ("review", "2")
    assert task["scope"] == ["a.txt", "/b.txt"]
    assert world.git("show", "council/T-001:b.txt") == "b\none\ntwo"


def test_words_that_another_box_leaves_behind_are_pointed_out(world):
    task = world.task("Both", "echo one >> a.txt; echo one >> b.txt", scope="a.txt")
    world.run()
    give_feedback(world.report(task), "Add two.").tick("Widen")
    world.run()
    assert "Feedback was not sent" in world.report(task)["warnings"]


def test_text_beside_approve_becomes_one_draft_and_text_after_the_merge_gets_a_hint(world):
    task = world.task("Add c", f"echo c >> c; {SHOW_BRIEF}")
    world.run()
    report = world.report(task).replace("> +c\n", "> +c and d?\n")
    give_feedback(report, "Document it, as in [[Style]]. <% run() %>").tick("Approve")
    world.run()
    world.run()
    (path,) = world.vault.glob("Council/app/Tasks/Follow up T-001 - Document it*.md")
    draft = world.note(path)
    assert (task["status"], draft["status"]) == ("merged", "draft")
    assert "as in [[Style]]" in draft.text
    assert "On `c`, line 1: and d?" in draft.text
    assert "<%" not in draft.text
    assert path.stem in report["follow_up"]
    assert "T-001 attempt 1" in draft["follows"]
    assert world.inbox("notice") == []

    report.append("- [x] Reject\n")  # where an earlier version left that box
    world.run()
    assert len(world.inbox("notice")) == 1
    report.replace("- [x] Reject\n", "\nIt is wrong after all.\n")
    world.run()
    (notice,) = world.inbox("notice")
    assert "set the task's status to ready" in notice.text
    task.set(status="ready")
    world.run()
    assert "It is wrong after all." in world.git("show", "council/T-001:told.txt")
    assert world.inbox("notice") == []


def test_a_remark_under_a_criterion_is_sent_and_one_under_the_summary_stays_out_of_git(world):
    task = world.task("Add c", f"echo c >> c; {SHOW_BRIEF}", body="- [ ] It is quick")
    world.run()
    world.report(task).replace("was given.\n", "was given.\n  - Time it.\n").tick("Reject")
    world.run()
    told = world.git("show", "council/T-001:told.txt")
    assert "Comment 1, on the report's Criteria section: - Time it." in told
    assert "Comment 2" not in told

    world.report(task).replace("> Did it.\n", "> Did it.\n\nAsk Legal about it.\n")
    world.merge(task)
    assert "Did it." in world.git("log", "-1", "main")
    assert "Legal" not in world.git("log", "--all")
    assert list(world.vault.glob("Council/app/Tasks/Follow up T-001 - Ask Legal*.md"))
    assert world.inbox("notice") == []


def test_the_feedback_property_beside_an_approval_becomes_a_draft(world):
    task = world.task("Add c", "echo c > c")
    world.run()
    task.set(status="approved", feedback="Document it too.")
    world.run()
    assert task["status"] == "merged"
    assert list(world.vault.glob("Council/app/Tasks/Follow up T-001 - Document it too*.md"))
    assert world.inbox("notice") == []


def test_words_at_the_end_of_a_line_of_code_outlast_a_failed_merge(world):
    task = world.task("Change a", "echo mine > a.txt")
    world.run()
    commit(world.repo, {"a.txt": "theirs\n"})
    world.report(task).replace("> +mine\n", "> +mine Capitalise it.\n")
    world.merge(task)
    assert world.report(task, 1)["verdict"] == "conflict"
    world.merge(task)
    assert task["status"] == "merged"
    assert len(list(world.vault.glob("Council/app/Tasks/Follow up T-001 - Capitalise*.md"))) == 1


def test_a_comment_typed_after_the_rejection_was_sent_is_pointed_out_and_sent_next(world):
    task = world.task(
        "Add c", f"if again && ! told 'Attempt'' 2'; then hold; fi; echo c >> c; {SHOW_BRIEF}"
    )
    world.run()
    first = give_feedback(world.report(task), "Longer.").tick("Reject")
    with world.watching():
        world.wait_until_holding("T-001")
        first.replace("> +c\n", "> +c\n> And capitals.\n")
        world.let_go("T-001")
        world.wait(task, status="review", attempt="2")
    assert "Feedback came too late" in world.report(task)["warnings"]
    give_feedback(world.report(task), "Again.").tick("Reject")
    world.run()
    assert "on `c`, line 1: And capitals." in world.git("show", "council/T-001:told.txt")


def test_a_rework_keeps_the_evidence_that_still_stands_and_says_whose_it_is(world):
    world.configure(gates="true")
    script = r"""
        if again; then echo more >> a.py; echo check_new > b.py; report done Reworked.
        else echo check_a > a.py; echo check_b > b.py
          report done "$(printf 'Ok.\n\n## Evidence\n\n1. check_a passes\n2. check_b passes')"
        fi"""
    task = world.task("Two", script, body="- [ ] It adds\n- [ ] It subtracts")
    world.run()
    for number in (2, 3):
        give_feedback(world.report(task), "Tidy up.").tick("Reject")
        world.run()
        assert task["attempt"] == str(number)
        assert section(world.report(task), "Criteria").strip().splitlines() == [
            "- It adds",
            "  - Claimed in attempt 1, and not repeated since: check_a passes",
            "- It subtracts",
            "  - No evidence was given.",
        ]
        assert "No evidence for 1 criterion" in world.report(task)["warnings"]
