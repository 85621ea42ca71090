"""Tests that a set of summaries knows how it differs from any earlier one."""

from hypothesis import given
from hypothesis import strategies as st

from vault_council._core.summaries import TaskSummaries, TaskSummary


def summary(id_):
    blank = TaskSummary._make([()] * len(TaskSummary._fields))
    return blank._replace(id=id_, path=f"{id_}.md", status="draft")


@given(st.lists(st.sampled_from(["T-001", "T-002", "T-003"]), max_size=6))
def test_the_changes_since_any_earlier_version_are_known(toggled):
    versions = [TaskSummaries()]
    for id_ in toggled:
        last = versions[-1]
        known = last.tasks.get(id_)
        versions.append(last.changed(remove=[known]) if known else last.changed(add=[summary(id_)]))
    for earlier in versions:
        now = versions[-1].tasks
        differing = {id_ for id_ in toggled if now.get(id_) is not earlier.tasks.get(id_)}
        assert versions[-1].changed_since(earlier) == differing
