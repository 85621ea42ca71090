"""The usual mistakes of a first hour. At each, the vault says what to do next."""


def test_before_the_daemon_has_run_the_inbox_says_so(world):
    assert "council watch" in world.inbox("notice")[0].text
    world.run()
    assert world.inbox("notice") == []


def test_a_misspelt_property_is_named_with_the_right_one(world):
    slip = world.note("Council/app/Tasks/Slip.md").write("---\nStauts: ready\ndue: 1\n---\nDo it.")
    world.project.set(gates=None, max_parallel=None, gate="false", max_paralel=1, colour="red")
    world.run()
    assert slip["why"].endswith("The property stauts is ignored; did you mean status?")
    [notice] = world.inbox("notice")
    assert all(each in notice.text for each in ("mean gates?", "mean max_parallel?"))


def test_a_misspelt_privacy_still_keeps_the_note_from_the_cloud(world):
    task = world.task("Payroll", "touch c", privcy="Local only")
    world.run()
    assert "may not see local-only" in task["why"]
