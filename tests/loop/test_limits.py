"""Past a limit of docs/limits.md, the refusal names it and other work goes on."""

import pytest

from vault_council._errors import CouncilError
from vault_council._executors.claim import MAX_REPORT_BYTES
from vault_council._meetings import chains
from vault_council._rules.splitting import MAX_STEPS
from vault_kit._note import MAX_NOTE_BYTES
from vault_kit._properties import NoteError
from vault_kit._writer import Writer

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
