"""What people do to a tagged line, under the real daemon and a virtual clock."""

import pytest

from tests.simulation import shortcuts
from tests.simulation.diarist import without_links
from tests.simulation.disk import property_of, with_property
from tests.simulation.person import PROJECT
from tests.simulation.world import simulate
from vault_kit.body import Body

MONDAY, TUESDAY = "Daily/2027-01-04.md", "Daily/2027-01-05.md"
LINE, DETAILS = "- [ ] Export orders #council\n", "\t- Do origin1 as CSV.\n"
PROJECT_NOTE = f"{PROJECT}/app.md"
STORIES = []


class Desk:
    def __init__(self, world):
        self.world, self.notes, self.wait = world, world.disk.notes, world.wait
        world.invariants.asks["ready", "origin1"] += 1
        world.wait(1)

    def save(self, path, text, then=4):
        self.world.disk.write(path, text)
        self.wait(then)

    def replace(self, path, old, new, then=4):
        assert old in self.notes[path]
        self.save(path, self.notes[path].replace(old, new), then)

    def set(self, name, value, path=None):
        path = path or self.path
        self.save(path, with_property(self.notes[path], name, value))

    def merge(self):
        self.set("status", "ready")
        self.wait(20)
        self.world.person.approve_all()
        self.wait(20)
        assert self["status"] == "merged"

    @property
    def names(self):
        return sorted(path.rpartition("/")[2][:-3] for path in self.notes if "/Tasks/" in path)

    @property
    def path(self):
        (path,) = (path for path in self.notes if "/Tasks/" in path)
        return path

    @property
    def body(self):
        return self.notes[self.path].partition("\n---\n")[2]

    @property
    def given(self):
        """The part of the task that a model is given."""
        return Body(self.body).without_comments()

    @property
    def notices(self):
        return "".join(t for t in self.notes.values() if property_of(t, "council") == "notice")

    def __getitem__(self, name):
        return property_of(self.notes[self.path], name)

    def is_linked(self, path):
        return f" [[{self.path[:-3]}|→ {self['id']}]]" in self.notes[path]


def story(starts=False):
    return lambda play: STORIES.append(pytest.param(play, starts, id=play.__name__))


@story()
def a_draft_waits_until_the_note_is_still(desk):
    for words in ("Exp", "Export or", "Export orders"):
        desk.save(MONDAY, f"- [ ] #council {words}", then=2)
    desk.wait(0.9)
    assert desk.names == []
    desk.wait(0.3)
    assert (desk.names, desk.is_linked(MONDAY)) == (["Export orders"], True)
    desk.wait(100)
    assert desk["status"] == "draft"


@story(starts=True)
def it_starts_when_the_line_has_stood_whatever_else_is_typed(desk):
    desk.save(MONDAY, LINE + DETAILS, then=20)
    desk.replace(MONDAY, "CSV", "JSON", then=4)
    for seconds in range(4, 34, 2):
        assert desk["attempt"] == ("1" if seconds > 30 else "")
        desk.save(MONDAY, desk.notes[MONDAY] + "\nMore of my day.", then=1.99)
    assert (desk["attempt"], "JSON" in desk.body) == ("1", True)


@story(starts=True)
def a_line_that_is_ticked_or_becomes_a_spec_starts_nothing(desk):
    desk.save(MONDAY, f"{LINE}{DETAILS}- [ ] Read the design #council")
    desk.replace(MONDAY, "[ ] Export", "[x] Export")
    desk.replace(MONDAY, "design #council", "design #council/spec", then=60)
    tasks = [text for path, text in desk.notes.items() if "/Tasks/" in path]
    assert [property_of(each, "status") for each in tasks] == ["draft", "draft"]


@story(starts=True)
def a_quotation_only_becomes_a_draft(desk):
    desk.save(MONDAY, f"Sam wrote:\n\n> {LINE}", then=60)
    assert desk["status"] == "draft"


@story(starts=True)
def a_queued_task_follows_its_line_and_waits_for_it_again(desk):
    desk.set("paused", "true", PROJECT_NOTE)
    desk.save(MONDAY, LINE + DETAILS, then=40)
    assert desk["status"] == "queued"
    desk.replace(MONDAY, "[ ]", "[-]")
    assert desk["status"] == "draft"
    desk.replace(MONDAY, "[-]", "[ ]", then=40)
    desk.replace(MONDAY, "CSV", "JSON", then=0)
    desk.set("paused", "false", PROJECT_NOTE)
    assert (desk["status"], "JSON" in desk.body) == ("queued", True)
    assert "its line" in desk["why"]
    desk.wait(30)
    assert desk["attempt"] == "1"


@story(starts=True)
def the_persons_own_status_holds(desk):
    desk.set("paused", "true", PROJECT_NOTE)
    desk.save(MONDAY, LINE + DETAILS, then=40)
    desk.set("status", "draft")
    desk.wait(100)
    assert (desk["status"], desk["ready_by_line"]) == ("draft", "")


@story()
def ready_set_just_after_an_edit_starts_with_that_edit(desk):
    desk.save(MONDAY, LINE + DETAILS)
    desk.replace(MONDAY, "CSV", "JSON", then=0.1)
    desk.set("status", "ready")
    assert (desk["attempt"], "JSON" in desk.body) == ("1", True)


@story()
def an_edit_renames_the_task_and_keeps_what_was_typed_in_it(desk):
    desk.save(MONDAY, "- [ ] Exp #council 🔽 📅 2027-02-01\n" + DETAILS)
    desk.save(desk.path, desk.notes[desk.path] + "\nMind the quotes.\n")
    desk.set("priority", "urgent")
    desk.replace(MONDAY, "Exp #", "Write a file #")
    desk.replace(MONDAY, " 📅 2027-02-01", "")
    assert (desk.names, desk.is_linked(MONDAY)) == (["Write a file"], True)
    assert desk.body == "Write a file\n\n- Do origin1 as CSV.\n\nMind the quotes.\n"
    assert (desk["priority"], desk["due"]) == ("urgent", "")
    desk.replace(desk.path, "as CSV", "as tidy CSV")
    desk.replace(MONDAY, "as CSV", "as JSON")
    assert all(words in desk.body for words in ("tidy CSV", "quotes", "as JSON"))


@story()
def an_edit_after_the_start_is_named_in_the_inbox(desk):
    desk.save(MONDAY, LINE + DETAILS)
    desk.set("status", "ready")
    desk.replace(MONDAY, "CSV", "JSON")
    assert ("JSON" in desk.body, "T-001 started before its line" in desk.notices) == (False, True)
    desk.wait(20)
    desk.world.person.approve_all()
    desk.wait(20)
    assert (desk.notes[MONDAY][:5], desk.notices) == ("- [x]", "")


@story()
def a_lost_link_is_put_back(desk):
    desk.save(MONDAY, LINE + DETAILS)
    desk.save(MONDAY, LINE + DETAILS)
    assert desk.is_linked(MONDAY)
    desk.save(MONDAY, "- [ ] Export the orders of a day #council\n" + DETAILS)
    assert (desk.names, desk.is_linked(MONDAY)) == (["Export the orders of a day"], True)


@story()
def a_line_rolled_over_without_link_or_details_is_the_same_task(desk):
    desk.save(MONDAY, LINE + DETAILS)
    desk.save(TUESDAY, LINE)
    desk.replace(TUESDAY, "Export orders #", "Write invoices #")
    assert desk.body == "Write invoices\n\n- Do origin1 as CSV.\n"
    assert desk["captured_from"] == f"[[{TUESDAY[:-3]}|2027-01-05]]"
    desk.merge()
    assert [desk.notes[day][:5] for day in (MONDAY, TUESDAY)] == ["- [x]", "- [x]"]


# Rollover Daily Todos copies each open checkbox as it is indented, and by default nothing else.
BOX, STRAY = "\t- [ ] Dates are ISO\n", "\t- [ ] Ring the dentist\n"
BUSY_DAY = f"{LINE}{DETAILS}{BOX}- Personal\n{STRAY}"


def roll_over(desk, source, target, deletes=False):
    lines = desk.notes[source].splitlines(keepends=True)
    boxes = [each for each in lines if "- [ ] " in each]
    desk.save(target, "".join(boxes), then=0)
    if deletes:
        desk.save(source, "".join(each for each in lines if each not in boxes), then=0)
    desk.wait(4)


def check_rolled_over_task(desk):
    assert all(desk.given.count(each) == 1 for each in ("as CSV", "Dates are ISO"))
    assert ("dentist" in desk.given, "dentist" in desk.body) == (False, True)
    desk.replace(TUESDAY, STRAY, "\t- [x] Ring the dentist ✅ 2027-01-05\n\t- [ ] Add a header\n")
    assert all(desk.given.count(each) == 1 for each in ("as CSV", "Dates are ISO", "a header"))
    assert "dentist" not in desk.given


@story()
def a_roll_over_neither_drops_details_nor_adds_other_checkboxes(desk):
    desk.save(MONDAY, BUSY_DAY)
    roll_over(desk, MONDAY, TUESDAY)
    check_rolled_over_task(desk)


@story()
def nor_does_one_that_deletes_the_original(desk):
    desk.save(MONDAY, BUSY_DAY)
    roll_over(desk, MONDAY, TUESDAY, deletes=True)
    check_rolled_over_task(desk)


@story()
def nor_does_one_before_the_line_was_captured(desk):
    desk.save(MONDAY, BUSY_DAY, then=1)
    roll_over(desk, MONDAY, TUESDAY)
    check_rolled_over_task(desk)


@story()
def what_is_typed_under_a_bare_copy_is_added_to_the_task(desk):
    desk.save(MONDAY, LINE + DETAILS)
    roll_over(desk, MONDAY, TUESDAY)
    desk.save(TUESDAY, f"{desk.notes[TUESDAY]}{BOX}\t- Keep the header.\n")
    assert all(each in desk.given for each in ("as CSV", "Dates are ISO", "the header"))


@story()
def a_roll_over_after_the_start_is_no_edit(desk):
    desk.save(MONDAY, LINE + DETAILS + BOX)
    desk.set("status", "ready")
    roll_over(desk, MONDAY, TUESDAY)
    assert desk.notices == ""
    desk.replace(TUESDAY, "]]", "]] 🔁 every week")
    assert "before its line was made to recur" in desk.notices


@story(starts=True)
def a_recurring_line_makes_a_repeating_task(desk):
    desk.save(MONDAY, "- [ ] Export orders #council 🔁 every day at 7:30 📅 2099-01-08\n", then=40)
    assert (desk["status"], desk["due"]) == ("ready", "")
    assert "2099-01-08T07:30" in desk["next_run"]
    line = desk.notes[MONDAY]  # a tick in the Tasks plugin puts the next occurrence above
    desk.save(MONDAY, line.replace("01-08", "01-09") + line.replace("[ ]", "[x]"), then=40)
    assert (desk.names, "2099-01-09T07:30" in desk["next_run"]) == (["Export orders"], True)
    desk.replace(MONDAY, "2099-01-09", "2020-01-09", then=20)
    assert (desk.names, "its line has just changed" in desk["why"]) == (["Export orders"], True)
    desk.replace(MONDAY, "[ ]", "[-]")
    assert desk["status"] == "draft"


@story(starts=True)
def a_web_clipping_only_becomes_a_draft(desk):
    desk.save(MONDAY, f"---\nsource: https://example.com/post\n---\n{LINE}", then=60)
    assert desk["status"] == "draft"


@story(starts=True)
def a_quotation_that_changes_a_task_does_not_start_it(desk):
    desk.save(MONDAY, LINE + DETAILS)
    desk.save(TUESDAY, f"> {LINE}> \t- Do origin1 as Sam says.\n", then=60)
    assert desk["status"] == "draft"


@story()
def a_line_whose_folder_was_renamed_is_named_in_the_inbox(desk):
    desk.save(MONDAY, LINE)
    desk.world.disk.rename(MONDAY, MONDAY.replace("Daily", "Journal"))
    desk.wait(30)
    assert all(each in desk.notices for each in ("folder Journal", "neither follow nor tick"))


@story()
def a_checkbox_in_a_table_is_named_in_the_inbox(desk):
    desk.save(MONDAY, text := "| To do |\n|---|\n| - [ ] Export orders #council |\n")
    assert (desk.names, desk.notes[MONDAY], "not in a table" in desk.notices) == ([], text, True)


@story()
def a_copy_that_is_edited_before_we_see_it_is_known_by_its_details(desk):
    desk.save(MONDAY, LINE + DETAILS, then=1)
    desk.save(TUESDAY, f"- [ ] Export old orders #council\n{DETAILS}", then=0)
    desk.save(MONDAY, f"{LINE}{DETAILS}\n")
    assert (desk.names, desk.is_linked(MONDAY)) == (["Export old orders"], True)
    desk.save("Daily/2027-01-06.md", f"- [ ] Export very old orders #council\n{DETAILS}")
    assert desk.names == ["Export very old orders"]
    for day in (MONDAY, TUESDAY, "Daily/2027-01-06.md"):
        desk.replace(day, "[ ]", "[>]")
    desk.save("Daily/2027-01-07.md", f"- [ ] Export orders #council\n{DETAILS}\t- Soon.\n")
    assert (desk.names, "Soon." in desk.body) == (["Export orders"], True)


@story()
def a_task_that_has_moved_unnoticed_is_not_made_again(desk):
    desk.save(MONDAY, LINE)
    desk.world.next_time.add("missed event")
    desk.world.disk.rename(desk.path, desk.path.replace("/Tasks/", "/Tasks/Later/"))
    desk.save(MONDAY, LINE)
    assert desk.is_linked(MONDAY)


@story()
def similar_work_on_another_day_is_another_task(desk):
    desk.save(MONDAY, "- [ ] Fix bug 12 #council\n\t- Add a test.\n")
    desk.save(TUESDAY, "- [ ] Fix bug 13 #council\n\t- Add a test.\n")
    desk.save("Daily/2027-01-06.md", "- [ ] Fix bug 12 on phones #council\n")
    assert desk.names == ["Fix bug 12", "Fix bug 12 on phones", "Fix bug 13"]


@story()
def a_line_replaced_by_a_similar_one_keeps_its_earlier_text_in_a_comment(desk):
    desk.save(MONDAY, LINE + DETAILS)
    desk.save(MONDAY, "- [ ] Export invoices #council\n")
    shown, _, comment = desk.body.partition("\n%%")
    assert (shown, "Export orders\n\n- Do origin1" in comment) == ("Export invoices\n", True)


@story()
def a_line_that_is_cut_and_pasted_much_later_is_the_same_task(desk):
    desk.save(MONDAY, LINE + DETAILS)
    desk.save(MONDAY, "", then=600)
    desk.save(TUESDAY, LINE + DETAILS)
    assert desk.is_linked(TUESDAY)


@story()
def a_similar_line_does_not_take_over_the_task_of_a_deleted_line(desk):
    desk.save(MONDAY, LINE)
    desk.save(MONDAY, "Done with that.\n")
    desk.save(MONDAY, "- [ ] Export invoices #council\n")
    assert desk.names == ["Export invoices", "Export orders"]


@story()
def a_duplicated_line_with_other_words_is_a_task_of_its_own(desk):
    desk.save(MONDAY, LINE)
    desk.save(MONDAY, desk.notes[MONDAY] * 2)
    assert desk.names == ["Export orders"]
    desk.save(MONDAY, desk.notes[MONDAY].replace("orders #", "invoices #", 1))
    assert desk.names == ["Export invoices", "Export orders"]
    assert [line[-7:-2] for line in desk.notes[MONDAY].splitlines()] == ["T-002", "T-001"]


@story()
def the_same_words_with_other_details_are_two_tasks(desk):
    desk.save(MONDAY, f"{LINE}\t- as CSV\n{LINE}\t- as JSON\n")
    assert desk.names == ["Export orders", "Export orders 2"]


@story()
def a_deleted_task_stays_deleted_until_the_link_is_removed(desk):
    desk.save(MONDAY, LINE)
    desk.world.disk.remove(desk.path)
    desk.save(TUESDAY, LINE, then=100)
    assert (desk.names, "its task has been deleted" in desk.notices) == ([], True)
    desk.save(MONDAY, without_links(desk.notes[MONDAY]))
    assert (desk["id"], desk.is_linked(TUESDAY), desk.notices) == ("T-002", True, "")


@story()
def after_a_merge_the_line_is_ticked_once_and_its_words_can_be_used_again(desk):
    desk.save(MONDAY, LINE + DETAILS)
    desk.merge()
    desk.save(MONDAY, LINE + DETAILS)  # sync brings back the first version
    assert (desk.notes[MONDAY][:5], desk.is_linked(MONDAY)) == ("- [x]", True)
    desk.save(TUESDAY, LINE)
    desk.replace(MONDAY, "[x]", "[ ]", then=100)
    assert (desk.names, desk.notes[MONDAY][:5]) == (["Export orders", "Export orders 2"], "- [ ]")
    desk.replace(MONDAY, "Export orders #", "Import users #")
    assert "T-001 has merged" in desk.notices


@story()
def a_conflict_copy_makes_no_task(desk):
    desk.save(MONDAY, LINE)
    desk.save(copy := MONDAY.replace(".md", ".sync-conflict-20270104-101010-PHONE.md"), LINE)
    assert (desk.notes[copy], desk.notices) == (LINE, "")
    desk.save(copy, f"{LINE}- [ ] Import users #council\n")
    assert (desk.names, "Sync made this copy" in desk.notices) == (["Export orders"], True)


@story()
def a_crash_before_the_link_and_lost_local_state_make_no_second_task(desk):
    desk.save(MONDAY, LINE, then=1)
    desk.world.disk.hint = lambda path: desk.world.next_time.add("crash")  # once it has written
    desk.world.clock.run(until=lambda: not desk.world.clock.threads)
    assert (desk.names, desk.notes[MONDAY]) == (["Export orders"], LINE)
    desk.save(MONDAY, edited := "- [ ] Export all orders #council\n", then=10)
    assert desk.is_linked(MONDAY)
    desk.world.disk.write(MONDAY, edited)
    desk.world.lose_machine_and_state()
    assert (desk.names, desk.is_linked(MONDAY)) == (["Export all orders"], True)


@story()
def a_dependency_typed_later_is_found(desk):
    desk.save(MONDAY, "- [ ] Export orders #council ⛔ schema ⏫ 🛫 2027-03-01\n")
    task = desk.path
    assert "depends_on:\n  - schema\n" in desk.notes[task]
    assert (desk["priority"], desk["not_before"]) == ("high", "2027-03-01")
    desk.save(TUESDAY, "- [ ] Define the schema #council 🆔 schema\n")
    assert "depends_on:\n  - T-002\n" in desk.notes[task]


@story()
def a_note_made_private_later_makes_its_task_private(desk):
    desk.save(MONDAY, LINE)
    desk.save(MONDAY, f"---\nprivacy: local-only\n---\n{desk.notes[MONDAY]}", then=0.5)
    assert desk["privacy"] == "local-only"


@story()
def a_full_disk_only_delays_it(desk):
    desk.world.disk.fill(10)
    desk.save(MONDAY, LINE, then=60)
    assert (desk.is_linked(MONDAY), desk.notices) == (True, "")


@pytest.mark.parametrize(("play", "starts"), STORIES)
def test_capture(play, starts):
    features = {"capture": True, "capture: ready": starts}
    with shortcuts.installed():
        outcome = simulate(0, features, story=lambda world: play(Desk(world)))
    assert not outcome.failure, outcome
