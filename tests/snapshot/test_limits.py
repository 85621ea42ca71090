"""Past a limit of docs/limits.md, the refusal names it and other work goes on."""

from pathlib import Path

import pytest

from vault_council._calls import job_runner
from vault_council._daemon import gc
from vault_council._errors import CouncilError
from vault_council._executors.report_file import MAX_REPORT_BYTES
from vault_council._git.rules import change_filter
from vault_council._jobs import log
from vault_council._knowledge import collect_notes
from vault_council._knowledge.lookup import filtered_notes
from vault_council._meetings import chains, seating
from vault_council._meetings.rules import engine
from vault_council._plans.rules.split_reply import MAX_QUESTIONS, MAX_STEPS
from vault_council._tasks import attempt_result
from vault_council._tasks.report import body as report_body
from vault_kit import links, yaml_properties
from vault_kit.note import MAX_NOTE_BYTES
from vault_kit.properties import NoteError
from vault_kit.writer import Writer

READY = "---\nstatus: ready\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


def test_each_note_that_is_past_a_limit_is_named_and_left_alone(world):
    refused = {
        "larger than 10 MB": f"{READY}---\n" + "x" * MAX_NOTE_BYTES,
        "nested more than 20 deep": f"{READY}a: {'[' * 100_000}\n---\n",
        "aliases are not read": f"{READY}{BOMB}---\n",
    }
    notes = {
        limit: world.note(f"Council/app/Tasks/Bad {number}.md").write(text)
        for number, (limit, text) in enumerate(refused.items())
    }
    items = "".join(f"- [ ] Step {number}\n" for number in range(MAX_STEPS + 1))
    plan = world.note("Council/app/Plans/Long.md").write(f"{READY}---\n{items}")
    globs = world.task("Globs", scope="*a" * 9)
    good = world.task("Good", "touch c", body="See [[Bad 0]].")
    world.run()
    assert good["status"] == "review"
    for limit, note in notes.items():
        assert note.text == refused[limit]
        assert any(limit in n.text and note.path.name in n.text for n in world.inbox("notice"))
    assert (plan["status"], globs["attempt"]) == ("failed", None)
    assert f"more than {MAX_STEPS} items" in plan["why"]
    assert "8 wildcards" in globs["why"]


@pytest.mark.parametrize(
    ("settings", "limit"), [(BOMB, "aliases are not read"), (f"a: {'[' * 900}\n", "20 deep")]
)
def test_the_settings_of_a_chains_stage_have_the_limits_of_properties(settings, limit):
    with pytest.raises(CouncilError, match=f"stage ask, .*{limit}"):
        chains._chain("mine", {}, f"## Ask\n```yaml\n{settings}```\n")


def test_a_report_or_a_diff_past_its_limit_is_cut_and_the_work_is_kept(world):
    long_report = f"report done Begun.; yes | head -c {2 * MAX_REPORT_BYTES} >> .council/REPORT.md"
    task = world.task("Wordy", f"seq 100000 > c; {long_report}")
    world.run()
    text = world.report(task).text
    assert (task["status"], world.files_on("council/T-001")) == ("review", {"a.txt", "b.txt", "c"})
    assert "over the limit of 100 kB" in text
    assert "too long to show here" in text
    assert "Begun." in text
    assert len(text) < MAX_REPORT_BYTES


def test_embeds_are_followed_one_step_even_in_a_circle(world):
    world.note("First.md").write("Alpha ![[Second]] ![[First]] ![[Circle]]")
    world.note("Second.md").write("Omega ![[First]]")
    world.task("Circle", body="![[First]] ![[Circle]]", status="draft")
    brief = world.council("context", "Circle")
    assert (brief.count("Alpha"), brief.count("Omega")) == (1, 0)


def test_we_never_write_a_note_that_we_could_not_read(tmp_path):
    (tmp_path / "Note.md").write_text("x")
    with pytest.raises(NoteError, match="larger than 10 MB"):
        Writer(tmp_path).update("Note.md", lambda text: text + "x" * MAX_NOTE_BYTES)
    assert (tmp_path / "Note.md").read_text() == "x"


def test_the_manual_states_the_limits_that_the_code_has():
    docs = Path(__file__).parents[2] / "docs"
    text = "".join((docs / name).read_text("utf-8") for name in ("limits.md", "reliability.md"))
    rows = [
        f"A note | {MAX_NOTE_BYTES // 10**6} MB |",
        f"Nesting in properties | {yaml_properties.MAX_DEPTH} deep |",
        f"An attachment in a brief | {collect_notes.MAX_ATTACHMENT_BYTES // 10**6} MB |",
        f"{filtered_notes.MAX_NOTES:,} notes or {filtered_notes.MAX_BYTES // 10**6} MB |",
        f"of notes | {gc.NOTES_DAYS} days, or beyond {gc.NOTES_BYTES >> 30} GiB",
        f"A file name that we make | {links._MAX_NAME_BYTES} bytes |",
        f"Tasks in a plan | {MAX_STEPS} |",
        f"a meeting's chair | {MAX_QUESTIONS};",
        f"Seats in a meeting | {seating.MAX_SEATS} |",
        f"Rounds of a meeting | {engine.MAX_ROUNDS} |",
        f"`REPORT.md` | {MAX_REPORT_BYTES // 1000} kB |",
        f"dissent or lesson | {attempt_result._MAX_TEXT_CHARACTERS:,} characters;",
        f"A changed file | {change_filter.MAX_FILE_BYTES >> 20} MiB",
        f"{attempt_result.MAX_DIFF_CHARACTERS:,} characters and {attempt_result.MAX_LISTED} files,",
        f"{attempt_result._MAX_IMAGES}, of {report_body._MAX_IMAGE_BYTES // 10**6} MB each |",
        f"A step's log | {log.MAX_BYTES >> 20} MiB | The first {log.HEAD_BYTES >> 20} MiB",
        f"and the last {log.TAIL_BYTES >> 20} MiB",
        f"events | {log.MAX_LINE_BYTES >> 20} MiB |",
        f"in a report | {job_runner.OUTPUT_BYTES:,} bytes |",
        f"Job logs | {gc.LOG_DAYS} days, or beyond {gc.LOG_BYTES >> 30} GiB",
        f"caches | {gc.CACHE_DAYS} days, or beyond {gc.CACHE_BYTES >> 30} GiB",
        f"merged tasks | {gc.BRANCH_DAYS} days",
        f"not-gated-twice) | {gc.HOME_DAYS} days",
        f"follow up a meeting | {gc.MEETING_DAYS} days",
        f"own logs | {gc.OWN_LOG_BYTES >> 20} MiB",
    ]
    assert not [row for row in rows if row not in text]
