"""The Tasks plugin's fields are read from the end of a line, in both of its formats."""

import pytest

from vault_kit.task_line import read_task_line

FIELDS = {"id": "csv", "dependson": "a, b", "priority": "high", "due": "2027-01-08"}


@pytest.mark.parametrize(
    "label",
    [
        "Export CSV #work 🆔 csv ⛔ a, b ⏫ 📅 2027-01-08 ^b1",
        "Export CSV ⏫\N{VARIATION SELECTOR-16} 📅2027-01-08 #work ⛔ a, b 🆔 csv",
        "Export CSV #work  [id:: csv]  [dependsOn:: a, b]  [priority:: high]  (due:: 2027-01-08)",
    ],
)
def test_fields_are_taken_off_the_end(label):
    line = read_task_line(label)
    assert (line.description, line.fields) == ("Export CSV #work", FIELDS)
    assert line.waits_for == ["a", "b"]


@pytest.mark.parametrize(
    "label", ["Show 📅 2027-01-08 in the header", "Upgrade react to ^18", "Fix #12", "A [k:: v]"]
)
def test_what_only_looks_like_a_field_is_kept(label):
    line = read_task_line(label)
    assert (line.description, line.fields) == (label, {})
