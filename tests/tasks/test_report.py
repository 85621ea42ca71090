"""A report's first screen, its boxes, and where its summary goes."""

from vault_council._chair.review import review
from vault_council._snapshot.command_session import open_session
from vault_kit.body import Body
from vault_kit.note import parse

FIRST = "Added the parser, with handling of empty input. Fixes #12"


def open_boxes(world):
    bodies = (Body(parse(each.read_text()).body) for each in world.vault.glob("Council/app/*/*.md"))
    return sorted(box.label for body in bodies for box in body.checkboxes if not box.ticked)


def test_a_report_opens_with_its_worst_finding_and_the_chair_is_shown_the_same(world):
    script = (
        "mkdir -p src .cache; echo '*' > .cache/.gitignore; touch .cache/a .cache/b stray;"
        "seq 9 > src/a.lock; echo b > src/b.py; echo c > src/AGENTS.md;"
        "report done \"$(printf 'Did it.\\n\\n## Evidence\\n\\n1. I ran it')\""
    )
    task = world.task("Add b", script, body="- [ ] It runs\n- [ ] It is quick", scope=["src/"])
    world.run()
    report = world.report(task)

    opening = parse(report.text).body.partition("\n## ")[0]
    assert opening.startswith("### T-001: Add b\n\n> [!danger] Left out of the commit\n")
    assert "**Size:** 3 files, +11 \N{MINUS SIGN}0" in opening
    assert "- [ ] Approve (T-001)\n- [ ] Reject (T-001)\n" in opening
    assert report["problems"] == ["Left out of the commit"]
    assert "No evidence for 1 criterion" in report["warnings"]
    assert "> stray: outside the scope\n> 3 ignored by git: .cache/\n" in report.text
    files = ["src/AGENTS.md", "src/b.py", "src/a.lock"]
    assert sorted(files, key=lambda path: report.text.index(f"[!note]- {path}")) == files

    with open_session(world.home) as session:
        shown = review(session, "T-001", None, "internal")
    assert report["problems"][0] in shown["untrusted_headline"]
    assert list(shown["warnings"]) == report["warnings"]
    assert shown["untrusted_summary"] == "Did it."
    assert shown["criteria"] == (
        "- It runs\n  - The executor claims: I ran it\n- It is quick\n  - No evidence was given."
    )


def test_the_whole_summary_reaches_the_merge_and_dependants_and_spent_boxes_go(world):
    script = (
        "again || ask Which; echo x >> c;"
        f"if told 'Ren''ame the'; then report done 'Renamed it.'; else report done '{FIRST}'; fi"
    )
    task = world.task("Parse", script, body="## Criteria\n\n- [ ] It parses", fixes="T-000/1")
    later = world.task(
        "Use it", "cp .council/TASK.md brief", body="- [x] It is used", depends_on=["[[Parse]]"]
    )
    world.run()
    world.inbox("question")[0].tick("blue")
    world.run()
    world.report(task).append("Rename the class\n").tick("Reject")
    world.run()
    live = ["Approve", "Reject", "Remember this", "Send", "red"]
    assert open_boxes(world) == sorted(["It parses", *(f"{each} (T-001)" for each in live)])

    world.merge(task)

    assert world.git("log", "-1", "--format=%b", "main").startswith(
        f"{FIRST.replace('#', '#' + chr(0x200B))}\n\nIn a later attempt:\n\nRenamed it.\n\nCouncil-"
    )
    brief = world.git("show", f"{later['branch']}:brief")
    assert FIRST in brief
    assert "`## Evidence`" in brief
    assert "\n1. It is used\n" in brief
    assert "Renamed it." in brief
    assert open_boxes(world) == ["Approve (T-002)", "Reject (T-002)"]


def test_no_summary_enters_git_if_it_is_local_only_or_the_project_has_its_own_message(world):
    world.executor("local", privacy="local-only")
    private = world.task("Private", "touch c; report done Hush.", privacy="local-only")
    usual = world.task("Usual", "touch d; report done Hush.")
    world.run()
    world.merge(private)
    world.configure(commit_message="chore: {title}")
    world.merge(usual)

    assert (private["status"], usual["status"]) == ("merged", "merged")
    assert world.git("log", "-1", "--format=%B", "main").startswith("chore: Usual\n\nCouncil-Task")
    assert "Hush" not in world.git("log", "--all", "--format=%B")
