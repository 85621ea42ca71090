"""The properties of plans, playbooks, decisions and lessons."""

from difflib import get_close_matches
from typing import Annotated, Literal

from pydantic import AfterValidator

from vault_council._notes import fields as f
from vault_council._notes.kinds import Classified, Metered, NoteStatus, Numbered
from vault_council._notes.network import Network


class Plan(Numbered):
    """A plan note."""

    status: NoteStatus = "draft"
    playbook: f.Link = "feature"
    network: Network = "open"  # for its planner, and for the tasks that it makes
    split: Annotated[Literal["checklist", "model"], f.AsWord] | None = None
    assigned_to: f.Link = ""
    attempt: f.Number = 0


class Playbook(Classified):
    """A note that tells a planner how to split one kind of plan."""

    overlap: f.Switch = False  # whether independent tasks may share files


class Split(Metered):
    """The record of one round of planning."""

    plan_id: f.TaskId
    attempt: f.Count
    outcome: f.Word
    plan: f.Link = ""
    why: f.FreeText = ""


def _decision_status(status: str) -> str:
    """Validates a status. People have their own, so only a near miss of ours is an error."""
    ours = ("proposed", "accepted", "superseded")
    if status not in ours and (near := get_close_matches(status, ours, n=1, cutoff=0.8)):
        raise ValueError(f"did you mean {near[0]}?")
    return "accepted" if status in ("approved", "decided") else status


class Decision(Classified):
    """A decision note."""

    id: f.Text = ""
    status: Annotated[f.Word, AfterValidator(_decision_status)] = ""
    applies_to: f.Globs = ()
    check: f.Lines = ()
    supersedes: f.Links = ()
    question: f.Link = ""


class Lesson(Classified):
    """A lesson note."""

    status: f.Word = "active"
    executor: f.Names = ()
    role: f.Words = ()
    scope: f.Globs = ()
    sources: f.Links = ()  # reports
    key: f.Text = ""  # of its first wording, so that a repeat is known after an edit
    taught_by: f.Word = ""  # empty if the person wrote it
    worded_by: f.Text = ""  # the executor that fixed the problem; an earlier version set none
    # how the attempts that were given it ended
    then_merged: f.Number = 0
    then_failed: f.Number = 0
    keep: f.Switch = False  # never propose its retirement


class DoubtProperties(Classified):
    """The inbox note which says that another note names something gone from the code."""

    status: f.Word = "open"
    note: f.Link
    gone: f.Lines = ()  # "kind | name | path | new name"
    checked: f.Text = ""  # the digest of that note's body
    task: f.Link = ""  # the one drafted to update it


class Backfill(Classified):
    """The note that lists the merges which `council savings --backfill` found in git."""

    merges: f.Lines = ()  # "task id | role | changed lines | executor"
