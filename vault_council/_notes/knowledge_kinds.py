"""The properties of plans, playbooks, decisions and lessons."""

from typing import Annotated, Literal

from vault_council._notes import fields as f
from vault_council._notes.kinds import Classified, Metered, Status


class Plan(Classified):
    id: f.TaskId | None = None
    status: Status = "draft"
    playbook: f.Link = "feature"
    split: Annotated[Literal["checklist", "model"], f.AsWord] | None = None
    assigned_to: f.Link = ""
    attempt: f.Number = 0


class Playbook(Classified):
    overlap: f.Switch = False  # whether independent tasks may share files


class Split(Metered):
    """The record of one round of planning."""

    plan_id: f.TaskId
    attempt: f.Count
    outcome: f.Word
    plan: f.Link = ""
    why: f.FreeText = ""


class Decree(Classified):
    """A decision note."""

    id: f.Text = ""
    status: f.Word = ""
    applies_to: f.Globs = ()
    check: f.Lines = ()
    supersedes: f.Links = ()
    question: f.Link = ""


class Lesson(Classified):
    status: f.Word = "active"
    executor: f.Names = ()
    role: f.Words = ()
    scope: f.Globs = ()
    sources: f.Links = ()  # reports
    key: f.Text = ""  # of its first wording, so that a repeat is known after an edit


class Backfill(Classified):
    merges: f.Lines = ()  # "task id | role | changed lines | executor"
