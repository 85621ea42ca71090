"""Notes of ours that only resemble another tool's go on working under our own names."""

import pytest

from tests.other_tools.test_reading import BACKLOG, TASKNOTES, properties, read
from vault_council._notes.other_tools import task_changes
from vault_council._notes.other_tools.ownership import is_labelled_for_us

STAMPED = "council: task\nwhy: Queued.\n"


@pytest.mark.parametrize("extra", ["tags: [task]", "dateCreated: 2027-01-05\npriority: low"])
def test_an_id_that_the_person_chose_is_the_task_s_id(extra):
    assert read(f"id: login\nstatus: ready\n{extra}").id == "login"


@pytest.mark.parametrize("header", [BACKLOG, f"{TASKNOTES}id: TASK-1\n"])
@pytest.mark.parametrize("status", ["queued", "approved", "failed"])
def test_a_note_that_an_earlier_version_took_over_keeps_its_id_and_request(header, status):
    text = f"{header}{STAMPED}status: {status}"
    assert (read(text).id, read(text).status) == ("TASK-1", status)
    assert task_changes(properties(text), {"status": "running"}) == {"status": "running"}


def test_an_unknown_status_on_a_task_of_ours_is_still_unknown():
    assert read(f"{STAMPED}id: T-001\ntags: [task]\nattempt: 1\nstatus: lgtm").status == "lgtm"


@pytest.mark.parametrize(
    "text",
    [
        "status: active\ntags: [council]\ndateModified: 2027-01-05",
        f"{BACKLOG.replace('labels: []', 'labels: [council tax]')}status: To Do",
    ],
)
def test_the_word_council_alone_hands_nothing_over(text):
    assert not is_labelled_for_us(properties(text))


def test_a_label_is_read_whole():
    assert read("labels: [age restricted]").network == "open"
    assert read("labels: web, restricted").network == "restricted"
    assert read("labels: [Local only]").privacy == "local-only"


@pytest.mark.parametrize("value", ["none", "[None]", "n/a", "nothing"])
def test_a_word_for_no_dependencies_names_no_task(value):
    assert read(f"dependencies: {value}").depends_on == ()


def test_a_tagged_plan_is_still_a_plan(world):
    plan = world.note("Council/app/Plans/Launch.md")
    plan.write("---\nid: launch\nstatus: ready\ntags: [council, task]\n---\n- [ ] Step\n")
    world.run()
    assert (plan["council"], plan["council_id"], plan["status"]) == ("plan", None, "review")
