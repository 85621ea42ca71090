"""The rules for a doubt: the inbox note which says that another note may be out of date."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from urllib.parse import quote, unquote

from vault_council._outdated.rules.findings import Removal, RemovalKind
from vault_kit.body import Body
from vault_kit.inert import printable

STILL_TRUE = "Still true"
DRAFT_AN_UPDATE = "Draft an update"
_NAMES_IN_A_SENTENCE = 3


class DoubtStatus(StrEnum):
    """The statuses that we write. Any other is the person's, and ends the doubt."""

    OPEN = "open"
    UPDATING = "updating"  # a task has been drafted; the note is doubtful until it changes
    CONFIRMED = "confirmed"  # the person says that it is still true
    RESOLVED = "resolved"  # it is over, and is kept only for what the person wrote in it


DOUBTFUL = (DoubtStatus.OPEN, DoubtStatus.UPDATING)
STANDING = (*DOUBTFUL, DoubtStatus.CONFIRMED)


class DoubtStep(Enum):
    """What is to be done about a doubt."""

    NOTHING = auto()
    WITHDRAW = auto()
    DRAFT_UPDATE = auto()
    SHOW_BOXES = auto()  # make its properties agree with its boxes
    REWRITE = auto()  # list the lines of its note as they are now


class NoteState(Enum):
    """What has become of a doubted note since it was checked."""

    UNCHANGED = auto()
    EDITED = auto()  # and it still has one of the names
    CORRECTED = auto()  # it has none of the names, or says that it is no longer in force


@dataclass(frozen=True)
class Boxes:
    """Which of a doubt's two boxes are ticked."""

    still_true: bool
    wants_update: bool

    @classmethod
    def of(cls, body: Body) -> "Boxes":
        """Reads the boxes. One counts even if the person has typed more on its line."""
        ticked = [box.words.casefold() for box in body.checkboxes if box.ticked and not box.quoted]
        return cls(
            any(words.startswith(STILL_TRUE.casefold()) for words in ticked),
            any(words.startswith(DRAFT_AN_UPDATE.casefold()) for words in ticked),
        )

    @property
    def status(self) -> DoubtStatus:
        if self.still_true:
            return DoubtStatus.CONFIRMED
        return DoubtStatus.UPDATING if self.wants_update else DoubtStatus.OPEN


def next_step(status: str, boxes: Boxes, *, has_task: bool, note: NoteState) -> DoubtStep:
    """Returns what to do about a doubt whose note still exists."""
    if status not in STANDING:
        return DoubtStep.NOTHING
    if boxes.wants_update and not has_task:
        return DoubtStep.DRAFT_UPDATE
    # "Still true" outlasts edits, or a later look at the history could raise the doubt again.
    if note is not NoteState.UNCHANGED and not boxes.still_true:
        # The dashboard no longer lists a doubt that has a task, so the update must end it.
        is_over = note is NoteState.CORRECTED or boxes.wants_update
        return DoubtStep.WITHDRAW if is_over else DoubtStep.REWRITE
    if status != boxes.status or has_task != boxes.wants_update:
        return DoubtStep.SHOW_BOXES
    return DoubtStep.NOTHING


def as_property(removals: Iterable[Removal]) -> list[str]:
    """Returns a line for each removal. Percent-encoding keeps a file's name from acting."""
    return [
        " | ".join(map(quote, filter(None, (each.kind, each.name, each.path, each.renamed_to))))
        for each in removals
    ]


def from_property(lines: Iterable[str]) -> tuple[Removal, ...]:
    """Reads what `as_property` wrote, and passes over a line that has been damaged."""
    removals = []
    for line in lines:
        with suppress(ValueError):
            kind, name, path, *new = (unquote(part.strip()) for part in line.split("|"))
            removals.append(Removal(RemovalKind(kind), name, path, "".join(new[:1])))
    return tuple(removals)


def warning_about(removals: Sequence[Removal]) -> str:
    """Returns the line that marks a note as doubtful for a model."""
    warning = f"This note is doubtful: it {in_words(removals)}. Check it against the code."
    return " ".join(printable(warning).split())


def in_words(removals: Sequence[Removal]) -> str:
    """Returns a phrase such as "names `a` (now `b`) and `c`, which the code no longer has"."""
    names = [
        f"`{each.name}` (now `{each.renamed_to}`)" if each.renamed_to else f"`{each.name}`"
        for each in removals[:_NAMES_IN_A_SENTENCE]
    ]
    if more := len(removals) - len(names):
        names.append(f"{more} more")
    listed = " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
    return f"names {listed}, which the code no longer has"
