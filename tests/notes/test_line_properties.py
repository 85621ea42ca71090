import pytest

from vault_council._notes.line_properties import properties_of_line
from vault_kit.task_line import read_task_line


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("Export", {}),
        ("Export 🔺", {"priority": "urgent"}),
        ("Export 🔼", {"priority": "normal"}),
        ("Export ⏬", {"priority": "low"}),
        ("Export  [priority:: Lowest]", {"priority": "low"}),
        ("Export  [priority:: soonish]", {"priority": "soonish"}),
        ("Export ⏫ 📅 2027-01-08", {"priority": "high", "due": "2027-01-08"}),
        ("Export 🛫 2027-01-05 ⏳ 2027-01-03", {"not_before": "2027-01-05"}),
        ("Export\u00a0⏳\u00a02027-01-03", {"not_before": "2027-01-03"}),
        ("Export  [scheduled:: 2027-01-03]  [start:: ]", {"not_before": "2027-01-03"}),
    ],
)
def test_a_line_s_fields_become_properties(label, expected):
    unset = {"priority": None, "due": None, "not_before": None}
    assert properties_of_line(read_task_line(label)) == unset | expected
