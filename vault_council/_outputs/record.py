"""What is stored about the note that an attempt writes. Texts are as a model is shown them."""

from vault_council._core.facts import OutputTarget
from vault_council._notes.fields import Privacy
from vault_council._state.record import Record


class OutputStart(Record):
    """The note, as it stood when an attempt began."""

    target: OutputTarget
    before: str = ""  # the text of the target's source
    given: str = ""  # what OUTPUT.md holds at first: that text, with any earlier attempt's changes
    earlier: str = ""  # an earlier attempt's text that no longer fits the note


class OutputResult(Record):
    """What an attempt has made of the note. Its report shows this."""

    text: str
    missing_paths: tuple[str, ...] = ()
    # These are filled in when the report is written.
    digest: str = ""  # of its proposal
    target: OutputTarget | None = None
    preview: str = ""  # a new note's body, exactly as it would be written
    remarks: tuple[str, ...] = ()


class ProposedNote(Record):
    """All that decides what approving a report writes."""

    task_id: str
    attempt: int
    target: OutputTarget
    privacy: Privacy
    before: str
    text: str  # the executor's
    after: str  # `text`, with whatever of the person's it may not remove
    links: tuple[str, ...] = ()  # the notes to which its wikilinks are live
